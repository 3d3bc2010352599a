//! A token's library.
//!
//! It is loaded once for the whole process, and is never unloaded: a reload opens its key while the
//! old one is still in use.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::error::{Error, RvError};

use super::Fault;

/// A restart costs the module's other keys their sessions, so a token that stays away gets few.
const RESTART_PAUSE: Duration = Duration::from_secs(5);

pub(super) struct Module {
    path: PathBuf,
    api: Mutex<Option<Pkcs11>>,
    /// Calls share it, and a restart has it alone.
    era: RwLock<Era>,
}

/// When the module was last restarted. A handle from another era may stand for anything.
pub(super) type Era = Option<Instant>;

impl Module {
    pub(super) fn at(path: &Path) -> &'static Self {
        static KNOWN: Mutex<Vec<&Module>> = Mutex::new(Vec::new());
        let mut known = lock(&KNOWN);
        // The system loads a file once, by whatever name.
        let real = |path: &Path| path.canonicalize().ok();
        let is_same = |it: &&Module| {
            it.path == path || real(&it.path).is_some_and(|it| Some(it) == real(path))
        };
        let found = known.iter().copied().find(is_same);
        found.unwrap_or_else(|| {
            let module = &*Box::leak(Box::new(Self {
                path: path.into(),
                api: Mutex::default(),
                era: RwLock::default(),
            }));
            known.push(module);
            module
        })
    }

    /// To be held during any call.
    pub(super) fn enter(&self) -> RwLockReadGuard<'_, Era> {
        self.era.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Loads and initialises it, as far as needed.
    pub(super) fn api(&self) -> Result<Pkcs11, Fault> {
        let failed = |cause| Fault::Module(self.path.clone(), cause);
        let mut loaded = lock(&self.api);
        let api = loaded.clone().map_or_else(|| Pkcs11::new(&self.path), Ok);
        let api = loaded.insert(api.map_err(failed)?);
        match api.initialize(CInitializeArgs::new(CInitializeFlags::OS_LOCKING_OK)) {
            Ok(()) | Err(Error::Pkcs11(RvError::CryptokiAlreadyInitialized, _)) => Ok(api.clone()),
            Err(cause) => Err(failed(cause)),
        }
    }

    /// Some modules see a token that has come back only after C_Finalize. This does nothing, and
    /// says so, during a call or soon after the last restart.
    pub(super) fn restart(&self) -> bool {
        let era = self.era.try_write().ok();
        let Some(mut era) = era.filter(|it| it.is_none_or(|it| it.elapsed() >= RESTART_PAUSE))
        else {
            return false;
        };
        *era = Some(Instant::now());
        lock(&self.api).clone().map(Pkcs11::finalize).is_some()
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
