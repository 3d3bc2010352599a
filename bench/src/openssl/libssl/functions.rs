//! The functions that we take from libssl and its libcrypto.

use std::ffi::{c_char, c_int, c_long, c_uint, c_void};
use std::sync::OnceLock;

use anyhow::{Result, ensure};

pub type Object = *mut c_void;
type Text = *const c_char;

/// `OSSL_PARAM`.
#[repr(C)]
pub struct Parameter(pub Text, pub c_uint, pub Object, pub usize, pub usize);

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Functions {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            /// # Safety
            /// `library` must be an open libssl, 3.0 or later.
            pub unsafe fn find(library: Object) -> Result<Self> {
                Ok(Self {$(
                    // SAFETY: the name ends in a zero, and the type is the one in OpenSSL's headers.
                    $name: unsafe {
                        let name = concat!(stringify!($name), "\0");
                        let address = libc::dlsym(library, name.as_ptr().cast());
                        ensure!(!address.is_null(), "libssl has no {}", stringify!($name));
                        std::mem::transmute::<
                            Object,
                            unsafe extern "C" fn($($argument),*) $(-> $result)?,
                        >(address)
                    },
                )*})
            }
        }
    };
}

functions! {
    BIO_new(Object) -> Object;
    BIO_read(Object, *mut u8, c_int) -> c_int;
    BIO_s_mem() -> Object;
    BIO_write(Object, *const u8, c_int) -> c_int;
    ERR_print_errors_fp(*mut libc::FILE);
    EVP_DigestSign(Object, *mut u8, *mut usize, *const u8, usize) -> c_int;
    EVP_DigestSignInit(Object, Object, Object, Object, Object) -> c_int;
    EVP_DigestVerify(Object, *const u8, usize, *const u8, usize) -> c_int;
    EVP_DigestVerifyInit(Object, Object, Object, Object, Object) -> c_int;
    EVP_MD_CTX_free(Object);
    EVP_MD_CTX_new() -> Object;
    EVP_PKEY_CTX_free(Object);
    EVP_PKEY_CTX_new_from_name(Object, Text, Text) -> Object;
    EVP_PKEY_free(Object);
    EVP_PKEY_generate(Object, *mut Object) -> c_int;
    EVP_PKEY_get_raw_public_key(Object, *mut u8, *mut usize) -> c_int;
    EVP_PKEY_keygen_init(Object) -> c_int;
    OPENSSL_init_ssl(u64, Object) -> c_int;
    OSSL_LIB_CTX_load_config(Object, Text) -> c_int;
    OSSL_LIB_CTX_new() -> Object;
    OSSL_PROVIDER_available(Object, Text) -> c_int;
    OSSL_PROVIDER_get_params(Object, *mut Parameter) -> c_int;
    OSSL_PROVIDER_load(Object, Text) -> Object;
    SSL_CTX_ctrl(Object, c_int, c_long, Text) -> c_long;
    SSL_CTX_load_verify_file(Object, Text) -> c_int;
    SSL_CTX_new_ex(Object, Text, Object) -> Object;
    SSL_CTX_set_ciphersuites(Object, Text) -> c_int;
    SSL_CTX_set_num_tickets(Object, usize) -> c_int;
    SSL_CTX_set_verify(Object, c_int, Object);
    SSL_CTX_use_PrivateKey_file(Object, Text, c_int) -> c_int;
    SSL_CTX_use_certificate_chain_file(Object, Text) -> c_int;
    SSL_accept(Object) -> c_int;
    SSL_connect(Object) -> c_int;
    SSL_ctrl(Object, c_int, c_long, Object) -> c_long;
    SSL_free(Object);
    SSL_get_error(Object, c_int) -> c_int;
    SSL_get_rbio(Object) -> Object;
    SSL_get_wbio(Object) -> Object;
    SSL_group_to_name(Object, c_int) -> Text;
    SSL_new(Object) -> Object;
    SSL_set_bio(Object, Object, Object);
    TLS_method() -> Object;
}

pub static FUNCTIONS: OnceLock<Functions> = OnceLock::new();
