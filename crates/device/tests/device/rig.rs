//! The core on a platform that a test can watch and steer. The fuzzer uses it too.

use std::cell::RefCell;
use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use kemlane_crypto::pure::AesGcm;
use kemlane_crypto::record::{NONCE_LEN, TAG_LEN};
use kemlane_crypto::{Aead, CipherSuite, Error};
use kemlane_device::{Command, Countermeasure, Kind, Platform, RamStore, Session, Slot, frame};
use rand_core::{TryCryptoRng, TryRng, utils};

use crate::host::{Host, PIN};

thread_local! {
    /// A test's own, since its device runs on its thread.
    pub(crate) static SEEN: RefCell<Seen> = RefCell::default();
}

#[derive(Default)]
pub(crate) struct Seen {
    /// All random bytes, keys and nonces.
    pub(crate) secrets: Vec<Vec<u8>>,
    pub(crate) answers: Vec<Vec<u8>>,
    sealed_under: HashSet<(Vec<u8>, [u8; NONCE_LEN])>,
    pub(crate) repeated_nonces: usize,
}

pub(crate) struct WatchedAead(Vec<u8>, AesGcm);

impl Aead for WatchedAead {
    fn new(suite: CipherSuite, key: &[u8]) -> Result<Self, Error> {
        SEEN.with_borrow_mut(|seen| seen.secrets.push(key.into()));
        Ok(Self(key.into(), AesGcm::new(suite, key)?))
    }

    fn seal(
        &self,
        nonce: [u8; NONCE_LEN],
        aad: &[u8],
        text: &mut [u8],
    ) -> Result<[u8; TAG_LEN], Error> {
        SEEN.with_borrow_mut(|seen| {
            seen.secrets.push(nonce.into());
            let is_new = seen.sealed_under.insert((self.0.clone(), nonce));
            seen.repeated_nonces += usize::from(!is_new);
        });
        self.1.seal(nonce, aad, text)
    }

    fn open(
        &self,
        nonce: [u8; NONCE_LEN],
        aad: &[u8],
        text: &mut [u8],
        tag: &[u8; TAG_LEN],
    ) -> Result<(), Error> {
        self.1.open(nonce, aad, text, tag)
    }
}

pub(crate) struct WatchedRng {
    generator: fastrand::Rng,
    /// It gives the same bytes each time.
    pub(crate) is_stuck: bool,
}

impl TryRng for WatchedRng {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Infallible> {
        if self.is_stuck {
            self.generator.seed(0);
        }
        self.generator.fill(output);
        SEEN.with_borrow_mut(|seen| seen.secrets.push(output.into()));
        Ok(())
    }
}

impl TryCryptoRng for WatchedRng {}

pub(crate) struct Bench {
    pub(crate) store: RamStore,
    pub(crate) rng: Option<WatchedRng>,
    pub(crate) now: u64,
    pub(crate) uptime: Duration,
    pub(crate) countermeasure: Countermeasure,
}

impl Platform for Bench {
    type Aead = WatchedAead;
    type Store = RamStore;

    fn kind(&self) -> Kind {
        Kind::Firmware
    }

    fn countermeasure(&self) -> Countermeasure {
        self.countermeasure
    }

    fn rng(&mut self) -> Option<&mut impl TryCryptoRng> {
        self.rng.as_mut()
    }

    fn now(&mut self) -> u64 {
        self.now
    }

    fn uptime(&mut self) -> Duration {
        self.uptime
    }

    fn with_store<T>(&mut self, work: impl FnOnce(&mut RamStore) -> T) -> T {
        work(&mut self.store)
    }
}

/// A device that has a PIN.
pub(crate) struct Rig(Arc<Mutex<Bench>>);

impl Rig {
    pub(crate) const SLOTS: usize = 48;

    pub(crate) fn new() -> Self {
        SEEN.take();
        let rng = WatchedRng {
            generator: fastrand::Rng::with_seed(1),
            is_stuck: false,
        };
        let rig = Self(Arc::new(Mutex::new(Bench {
            store: RamStore::EMPTY,
            rng: Some(rng),
            now: 1000,
            uptime: Duration::from_secs(100),
            countermeasure: Countermeasure::None,
        })));
        rig.connect(0).call(Command::Initialise, PIN).unwrap();
        rig
    }

    pub(crate) fn bench(&self) -> MutexGuard<'_, Bench> {
        self.0.lock().unwrap()
    }

    pub(crate) fn connect(&self, owner: u32) -> Host {
        self.serve(Session::new(owner, [Slot::EMPTY; Self::SLOTS]))
    }

    pub(crate) fn connect_by_serial_line(&self) -> Host {
        self.serve(Session::on_serial_line(0, [Slot::EMPTY; Self::SLOTS]))
    }

    fn serve(&self, mut session: Session<WatchedAead, [Slot<WatchedAead>; Self::SLOTS]>) -> Host {
        let (rig, mut output) = (Self(self.0.clone()), [0; frame::MAX_LEN]);
        Host(Box::new(move |request| {
            let len = session.answer(&mut *rig.bench(), request, &mut output);
            SEEN.with_borrow_mut(|seen| seen.answers.push(output[..len].into()));
            output[..len].into()
        }))
    }
}

impl Seen {
    /// Whether an answer holds any 12 bytes that start a secret, or a later piece of one.
    pub(crate) fn has_leak(&self) -> bool {
        let pieces = self
            .secrets
            .iter()
            .flat_map(|it| it.chunks_exact(NONCE_LEN));
        let pieces: HashSet<_> = pieces.collect();
        // Looking two bytes up first keeps this quick in a debug build.
        let mut starts = vec![false; 1 << 16];
        let start = |piece: &[u8]| (piece[0] as usize) << 8 | piece[1] as usize;
        pieces.iter().for_each(|piece| starts[start(piece)] = true);
        let mut windows = self.answers.iter().flat_map(|it| it.windows(NONCE_LEN));
        windows.any(|window| starts[start(window)] && pieces.contains(window))
    }
}
