//! Signing and verifying, for every algorithm (provider-signature(7)).

use std::ffi::{c_char, c_int, c_void};

use kemlane_suite::Family;
use zeroize::Zeroizing;

use super::host::{Host, Object, Provider, with, with_mut};
use super::key_manager::KeyObject;
use super::params::{Asked, Given, Param};
use super::{Dispatch, buffer, dispatch, free};
use crate::catalogue::{SignatureEntry, Terms};
use crate::error::{Reason, Result};
use crate::signature::{Operation, Options};
use crate::trace::Event;
use crate::value::Value;

macro_rules! table {
    ($($more:tt)*) => {
        dispatch![
            1 => new,
            3 => sign,
            5 => verify,
            8 => digest_init,
            11 => sign,
            12 => digest_init,
            15 => verify,
            16 => free::<Context>,
            17 => dup,
            18 => get_params,
            19 => gettable_params,
            20 => set_params,
            27 => init,
            30 => init,
            $($more)*
        ]
    };
}

/// Programs choose their calls by what an algorithm has, so a stand-in has just what OpenSSL's has.
pub(super) fn table(entry: &SignatureEntry, terms: Terms) -> &'static [Dispatch] {
    static SLH_DSA: [Dispatch; 16] = table![21 => settable_params::<2>,];
    static ML_DSA: [Dispatch; 20] = table![
        21 => settable_params::<0>,
        28 => update,
        29 => sign_final,
        31 => update,
        32 => verify_final,
    ];
    // The commands before 3.5 know only these older calls, and so does oqs-provider.
    static NEWCOMER: [Dispatch; 26] = table![
        2 => init,
        4 => init,
        9 => update,
        10 => sign_final,
        13 => update,
        14 => digest_verify_final,
        21 => settable_params::<0>,
        28 => update,
        29 => sign_final,
        31 => update,
        32 => verify_final,
    ];
    match (entry.stands_in(terms), entry.signer.family) {
        (false, _) => &NEWCOMER,
        (true, Family::MlDsa(_)) => &ML_DSA,
        (true, _) => &SLH_DSA,
    }
}

type Context = Object<Operation>;

extern "C" fn new(provider: Option<&Provider>, _properties: *const c_char) -> Option<Box<Context>> {
    provider?.beget(|| Ok(Operation::default()))
}

extern "C" fn dup(context: Option<&Context>) -> Option<Box<Context>> {
    context.cloned().map(Box::new)
}

extern "C" fn init(context: Option<&mut Context>, key: Option<&KeyObject>, params: Given) -> c_int {
    digest_init(context, None, key, params)
}

/// `digest` is the first letter of a digest's name. OpenSSL passes none, or an empty name.
extern "C" fn digest_init(
    context: Option<&mut Context>,
    digest: Option<&c_char>,
    key: Option<&KeyObject>,
    params: Given,
) -> c_int {
    with_mut(context, |operation, _| {
        operation.start(key.map(|key| &key.inner))?;
        if digest.is_some_and(|&letter| letter != 0) {
            let name = operation.algorithm()?;
            return Err(Reason::NotAllowed.because(format_args!("{name} takes no digest")));
        }
        set(operation, params)
    })
}

extern "C" fn set_params(context: Option<&mut Context>, params: Given) -> c_int {
    with_mut(context, |operation, _| set(operation, params))
}

fn set(operation: &mut Operation, params: Given) -> Result<()> {
    let bytes = |name| params.bytes(name).map(|bytes| bytes.map(Vec::from));
    let old = operation.options().clone();
    let new = Options {
        context: bytes(c"context-string")?.unwrap_or(old.context),
        test_entropy: bytes(c"test-entropy")?
            .map(Zeroizing::new)
            .or(old.test_entropy),
        is_deterministic: params
            .flag(c"deterministic")?
            .unwrap_or(old.is_deterministic),
        is_encoded: params
            .flag(c"message-encoding")?
            .map_or(old.is_encoded, |encode| !encode),
        is_mu: params.flag(c"mu")?.unwrap_or(old.is_mu),
        signature: bytes(c"signature")?.unwrap_or(old.signature),
    };
    operation.set_options(new)
}

/// OpenSSL's SLH-DSA lacks the first two.
extern "C" fn settable_params<const SKIPPED: usize>(
    _: *mut c_void,
    _: *mut c_void,
) -> *const Param {
    static LIST: [Param; 7] = [
        Param::integer(c"mu"),
        Param::bytes(c"signature"),
        Param::bytes(c"context-string"),
        Param::bytes(c"test-entropy"),
        Param::integer(c"deterministic"),
        Param::integer(c"message-encoding"),
        Param::END,
    ];
    LIST[SKIPPED..].as_ptr()
}

extern "C" fn get_params(context: Option<&Context>, params: Asked) -> c_int {
    with(context, |operation, _| {
        let id = operation.algorithm_id()?;
        params.answer(|name| (name == c"algorithm-id").then_some(Value::Bytes(&id)))
    })
}

extern "C" fn gettable_params(_: *mut c_void, _: *mut c_void) -> *const Param {
    static LIST: [Param; 2] = [Param::bytes(c"algorithm-id"), Param::END];
    LIST.as_ptr()
}

unsafe extern "C" fn update(context: Option<&mut Context>, piece: *const u8, len: usize) -> c_int {
    with_mut(context, |operation, _| {
        // SAFETY: the length is the buffer's.
        operation.update(unsafe { buffer::input(piece, len) }?)
    })
}

unsafe extern "C" fn sign(
    context: Option<&Context>,
    signature: *mut u8,
    signature_len: Option<&mut usize>,
    room: usize,
    message: *const u8,
    message_len: usize,
) -> c_int {
    // SAFETY: each length is its buffer's.
    with(context, |operation, host| unsafe {
        // A query for the size may come with a length and no message.
        let message = (!signature.is_null()).then(|| buffer::input(message, message_len));
        sign_into(
            operation,
            host,
            message.transpose()?,
            signature,
            room,
            signature_len,
        )
    })
}

unsafe extern "C" fn sign_final(
    context: Option<&Context>,
    signature: *mut u8,
    signature_len: Option<&mut usize>,
    room: usize,
) -> c_int {
    // SAFETY: `room` is the buffer's length.
    with(context, |operation, host| unsafe {
        sign_into(operation, host, None, signature, room, signature_len)
    })
}

/// # Safety
/// Unless it is null, which asks for the size, `output` must be writable for `room` bytes.
unsafe fn sign_into(
    operation: &Operation,
    host: &Host,
    message: Option<&[u8]>,
    output: *mut u8,
    room: usize,
    len: Option<&mut usize>,
) -> Result<bool> {
    if output.is_null() {
        buffer::report(operation.signature_len()?, len);
        return Ok(true);
    }
    let signature = operation.sign(message)?;
    // SAFETY: the caller's promise.
    unsafe { buffer::output(&signature, output, room, len) }?;
    host.trace.record(Event::Sign, operation.algorithm()?);
    Ok(true)
}

unsafe extern "C" fn verify(
    context: Option<&Context>,
    signature: *const u8,
    signature_len: usize,
    message: *const u8,
    message_len: usize,
) -> c_int {
    // SAFETY: each length is its buffer's.
    with(context, |operation, host| unsafe {
        let message = buffer::input(message, message_len)?;
        check(
            operation,
            host,
            Some(message),
            buffer::input(signature, signature_len)?,
        )
    })
}

extern "C" fn verify_final(context: Option<&Context>) -> c_int {
    with(context, |operation, host| {
        check(operation, host, None, &operation.options().signature)
    })
}

unsafe extern "C" fn digest_verify_final(
    context: Option<&Context>,
    signature: *const u8,
    len: usize,
) -> c_int {
    with(context, |operation, host| {
        // SAFETY: the length is the buffer's.
        check(operation, host, None, unsafe {
            buffer::input(signature, len)
        }?)
    })
}

/// As in OpenSSL, a wrong signature is an answer, and puts no error on the queue.
fn check(
    operation: &Operation,
    host: &Host,
    message: Option<&[u8]>,
    signature: &[u8],
) -> Result<bool> {
    let is_valid = operation.verify(message, signature)?;
    if is_valid {
        host.trace.record(Event::Verify, operation.algorithm()?);
    }
    Ok(is_valid)
}
