//! libcrypto's own signatures, on whole messages.

use std::ffi::CString;
use std::ptr::{null, null_mut};

use anyhow::Result;

use super::functions::{FUNCTIONS, Object};
use super::{non_null, require};

/// An `EVP_PKEY` of the default library context.
pub struct KeyPair(Object);

/// An `EVP_MD_CTX`.
struct Operation(Object);

impl KeyPair {
    pub fn generate(algorithm: &str) -> Result<Self> {
        let (name, mut key) = (CString::new(algorithm)?, null_mut());
        // SAFETY: the context is checked, and the string outlives the calls.
        unsafe {
            let context = call!(EVP_PKEY_CTX_new_from_name(
                null_mut(),
                name.as_ptr(),
                null()
            ));
            let is_made = call!(EVP_PKEY_keygen_init(non_null(context)?)) == 1
                && call!(EVP_PKEY_generate(context, &raw mut key)) == 1;
            call!(EVP_PKEY_CTX_free(context));
            require(is_made).map(|()| Self(key))
        }
    }

    pub fn public_key(&self) -> Result<Vec<u8>> {
        // SAFETY: the key is live, and `output` gives a buffer of the length that it states.
        output(|bytes, len| unsafe { call!(EVP_PKEY_get_raw_public_key(self.0, bytes, len)) } == 1)
    }

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        let (operation, none) = (Operation::new()?, null_mut());
        let (message, message_len) = (message.as_ptr(), message.len());
        // SAFETY: both objects are live, and each length is its buffer's.
        unsafe {
            require(call!(EVP_DigestSignInit(operation.0, none, none, none, self.0)) == 1)?;
            output(|bytes, len| {
                call!(EVP_DigestSign(
                    operation.0,
                    bytes,
                    len,
                    message,
                    message_len
                )) == 1
            })
        }
    }

    pub fn verifies(&self, message: &[u8], signature: &[u8]) -> bool {
        let none = null_mut();
        // SAFETY: both objects are live, and each length is its buffer's.
        Operation::new().is_ok_and(|operation| unsafe {
            call!(EVP_DigestVerifyInit(operation.0, none, none, none, self.0)) == 1
                && call!(EVP_DigestVerify(
                    operation.0,
                    signature.as_ptr(),
                    signature.len(),
                    message.as_ptr(),
                    message.len()
                )) == 1
        })
    }
}

/// Calls `fill` with no buffer for the size, and then with one.
fn output(fill: impl Fn(*mut u8, *mut usize) -> bool) -> Result<Vec<u8>> {
    let mut len = 0;
    require(fill(null_mut(), &raw mut len))?;
    let mut bytes = vec![0; len];
    require(fill(bytes.as_mut_ptr(), &raw mut len))?;
    bytes.truncate(len);
    Ok(bytes)
}

impl Drop for KeyPair {
    fn drop(&mut self) {
        // SAFETY: the key is ours, and live.
        unsafe { call!(EVP_PKEY_free(self.0)) }
    }
}

impl Operation {
    fn new() -> Result<Self> {
        // SAFETY: the call has no preconditions.
        non_null(unsafe { call!(EVP_MD_CTX_new()) }).map(Self)
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and live.
        unsafe { call!(EVP_MD_CTX_free(self.0)) }
    }
}
