//! As much of OpenSSL as a handshake in memory and a signature need. It is loaded at run time, so
//! that one build measures any installation.
#![allow(unsafe_code)]

mod functions;

use std::ffi::{CStr, CString, c_int, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};

use self::functions::{FUNCTIONS, Functions, Object, Parameter};
pub use self::key_pair::KeyPair;

const OPENSSL_INIT_NO_LOAD_CONFIG: u64 = 0x80;
const OSSL_PARAM_UNSIGNED_INTEGER: c_uint = 2;
const SSL_CTRL_SET_SESS_CACHE_MODE: c_int = 44;
const SSL_CTRL_SET_GROUPS_LIST: c_int = 92;
const SSL_CTRL_GET_NEGOTIATED_GROUP: c_int = 134;
const SSL_ERROR_NONE: c_int = 0;
const SSL_ERROR_WANT_READ: c_int = 2;
const SSL_FILETYPE_PEM: c_int = 1;
const SSL_VERIFY_PEER: c_int = 1;
/// Several times the longest flight.
pub const FLIGHT_CAPACITY: usize = 64 * 1024;

macro_rules! call {
    ($name:ident($($argument:expr),*)) => {
        (FUNCTIONS.get().expect("libssl is loaded first").$name)($($argument),*)
    };
}

// After the macro, which it uses.
mod key_pair;

/// Loads `libssl.so`, without the system's configuration.
pub fn load(file: &Path) -> Result<()> {
    // SAFETY: the user has named this file as OpenSSL's libssl. It stays open for good.
    unsafe {
        let library = libc::dlopen(c_path(file)?.as_ptr(), libc::RTLD_NOW);
        ensure!(!library.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
        ensure!(FUNCTIONS.set(Functions::find(library)?).is_ok());
        require(call!(OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, null_mut())) == 1)
    }
}

fn c_path(path: &Path) -> Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

fn require(success: bool) -> Result<()> {
    if !success {
        // SAFETY: the stream is checked, and never closed.
        unsafe {
            let stderr = libc::fdopen(libc::STDERR_FILENO, c"w".as_ptr());
            ensure!(!stderr.is_null(), "OpenSSL failed");
            call!(ERR_print_errors_fp(stderr));
            libc::fflush(stderr);
        }
    }
    ensure!(success, "OpenSSL failed");
    Ok(())
}

fn non_null(object: Object) -> Result<Object> {
    require(!object.is_null()).map(|()| object)
}

/// A library context, which is never freed.
#[derive(Clone, Copy)]
pub struct Library {
    context: Object,
    kemlane: Option<Object>,
}

impl Library {
    pub fn configured_by(file: &Path) -> Result<Self> {
        let name = c"kemlane".as_ptr();
        // SAFETY: the context is checked, and the strings outlive the calls.
        unsafe {
            let context = non_null(call!(OSSL_LIB_CTX_new()))?;
            require(call!(OSSL_LIB_CTX_load_config(context, c_path(file)?.as_ptr())) == 1)?;
            let kemlane = (call!(OSSL_PROVIDER_available(context, name)) == 1)
                .then(|| non_null(call!(OSSL_PROVIDER_load(context, name))));
            Ok(Self {
                context,
                kemlane: kemlane.transpose()?,
            })
        }
    }

    /// One of the provider's counters, which cover the process. Without the provider it is 0.
    pub fn counter(self, name: &CStr) -> Result<u64> {
        let mut value = 0_u64;
        let mut request = [
            Parameter(
                name.as_ptr(),
                OSSL_PARAM_UNSIGNED_INTEGER,
                (&raw mut value).cast(),
                8,
                0,
            ),
            Parameter(null(), 0, null_mut(), 0, 0),
        ];
        if let Some(kemlane) = self.kemlane {
            // SAFETY: the request is terminated, and what it points to outlives the call.
            let result = unsafe { call!(OSSL_PROVIDER_get_params(kemlane, request.as_mut_ptr())) };
            require(result == 1)?;
        }
        Ok(value)
    }

    /// Without a group, it keeps the configuration's list.
    fn settings(self, group: Option<&str>) -> Result<Object> {
        // SAFETY: the object is checked, and the strings outlive the calls.
        unsafe {
            let new = non_null(call!(SSL_CTX_new_ex(
                self.context,
                null(),
                call!(TLS_method())
            )))?;
            require(
                call!(SSL_CTX_set_ciphersuites(
                    new,
                    c"TLS_AES_128_GCM_SHA256".as_ptr()
                )) == 1,
            )?;
            require(call!(SSL_CTX_set_num_tickets(new, 0)) == 1)?;
            call!(SSL_CTX_ctrl(new, SSL_CTRL_SET_SESS_CACHE_MODE, 0, null()));
            if let Some(group) = group.map(CString::new).transpose()? {
                require(
                    call!(SSL_CTX_ctrl(
                        new,
                        SSL_CTRL_SET_GROUPS_LIST,
                        0,
                        group.as_ptr()
                    )) == 1,
                )?;
            }
            Ok(new)
        }
    }

    pub fn client(self, group: Option<&str>, root: &Path) -> Result<Settings> {
        let object = self.settings(group)?;
        // SAFETY: the object is live, and the string outlives the call.
        unsafe {
            require(call!(SSL_CTX_load_verify_file(object, c_path(root)?.as_ptr())) == 1)?;
            call!(SSL_CTX_set_verify(object, SSL_VERIFY_PEER, null_mut()));
        }
        Ok(Settings {
            object,
            serves: false,
        })
    }

    pub fn server(self, group: Option<&str>, leaf: &Path, key: &Path) -> Result<Settings> {
        let (object, leaf, key) = (self.settings(group)?, c_path(leaf)?, c_path(key)?);
        // SAFETY: the object is live, and the strings outlive the calls.
        unsafe {
            require(call!(SSL_CTX_use_certificate_chain_file(object, leaf.as_ptr())) == 1)?;
            require(
                call!(SSL_CTX_use_PrivateKey_file(
                    object,
                    key.as_ptr(),
                    SSL_FILETYPE_PEM
                )) == 1,
            )?;
        }
        Ok(Settings {
            object,
            serves: true,
        })
    }
}

/// An `SSL_CTX`, which is never freed.
#[derive(Clone, Copy)]
pub struct Settings {
    object: Object,
    serves: bool,
}

pub struct Connection {
    object: Object,
    serves: bool,
}

impl Connection {
    pub fn new(Settings { object, serves }: Settings) -> Result<Self> {
        // SAFETY: each new object is checked. The connection takes over its buffers.
        unsafe {
            let object = non_null(call!(SSL_new(object)))?;
            let buffer = || non_null(call!(BIO_new(call!(BIO_s_mem()))));
            call!(SSL_set_bio(object, buffer()?, buffer()?));
            Ok(Self { object, serves })
        }
    }

    /// Reads the peer's flight from `wire`, and leaves the reply there. Says whether it is done.
    pub fn answer(&mut self, wire: &mut Vec<u8>) -> Result<bool> {
        let ssl = self.object;
        // SAFETY: the connection is live. `BIO_read` fills as much of the capacity as it returns.
        let outcome = unsafe {
            call!(BIO_write(
                call!(SSL_get_rbio(ssl)),
                wire.as_ptr(),
                wire.len().try_into()?
            ));
            let result = if self.serves {
                call!(SSL_accept(ssl))
            } else {
                call!(SSL_connect(ssl))
            };
            let outcome = call!(SSL_get_error(ssl, result));
            wire.clear();
            wire.reserve(FLIGHT_CAPACITY);
            let output = call!(SSL_get_wbio(ssl));
            let length = call!(BIO_read(
                output,
                wire.as_mut_ptr(),
                FLIGHT_CAPACITY as c_int
            ));
            wire.set_len(length.try_into().unwrap_or(0));
            outcome
        };
        require(matches!(outcome, SSL_ERROR_NONE | SSL_ERROR_WANT_READ))?;
        Ok(outcome == SSL_ERROR_NONE)
    }

    pub fn has_group(&self, name: &str) -> bool {
        // SAFETY: the connection is live, and its settings own the name.
        unsafe {
            let id = call!(SSL_ctrl(
                self.object,
                SSL_CTRL_GET_NEGOTIATED_GROUP,
                0,
                null_mut()
            ));
            let group = call!(SSL_group_to_name(self.object, id as c_int));
            !group.is_null()
                && CStr::from_ptr(group)
                    .to_bytes()
                    .eq_ignore_ascii_case(name.as_bytes())
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: nothing else has the pointer.
        unsafe { call!(SSL_free(self.object)) }
    }
}
