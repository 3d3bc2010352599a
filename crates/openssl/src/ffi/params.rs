//! `OSSL_PARAM` lists: reading them, answering them and making them (OSSL_PARAM(3)).

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::marker::PhantomData;
use std::ptr::{self, null, null_mut};

use super::buffer;
use crate::error::{Error, Reason, Result};
use crate::value::Value;

const INTEGER: c_uint = 1;
const UNSIGNED_INTEGER: c_uint = 2;
const UTF8_STRING: c_uint = 4;
const OCTET_STRING: c_uint = 5;
const UTF8_PTR: c_uint = 6;
const OCTET_PTR: c_uint = 7;
const UNMODIFIED: usize = usize::MAX;

/// `OSSL_PARAM`. Its `data` is null, or valid for `size` bytes of its `kind`.
#[repr(C)]
pub(super) struct Param {
    name: *const c_char,
    kind: c_uint,
    data: *mut c_void,
    size: usize,
    returned_size: usize,
}

// SAFETY: the only ones in statics are descriptions: a static name, and no data.
unsafe impl Sync for Param {}

/// Descriptions, for the lists of what can be got and set.
impl Param {
    pub(super) const END: Self = Self {
        name: null(),
        ..Self::new(c"", 0, 0)
    };

    pub(super) const fn integer(name: &'static CStr) -> Self {
        Self::new(name, INTEGER, size_of::<c_int>())
    }

    pub(super) const fn counter(name: &'static CStr) -> Self {
        Self::new(name, UNSIGNED_INTEGER, size_of::<u64>())
    }

    pub(super) const fn text(name: &'static CStr) -> Self {
        Self::new(name, UTF8_STRING, 0)
    }

    pub(super) const fn static_text(name: &'static CStr) -> Self {
        Self::new(name, UTF8_PTR, 0)
    }

    pub(super) const fn bytes(name: &'static CStr) -> Self {
        Self::new(name, OCTET_STRING, 0)
    }

    const fn new(name: &'static CStr, kind: c_uint, size: usize) -> Self {
        Self {
            name: name.as_ptr(),
            kind,
            data: null_mut(),
            size,
            returned_size: UNMODIFIED,
        }
    }
}

impl Param {
    fn name(&self) -> &CStr {
        // SAFETY: only the end of a list has no name, and no reference to that is made.
        unsafe { CStr::from_ptr(self.name) }
    }

    fn mistyped(&self) -> Error {
        Reason::Parameter.because(format_args!("{:?} has the wrong type or size", self.name()))
    }

    fn as_bytes(&self) -> Result<&[u8]> {
        let data = match self.kind {
            OCTET_STRING => self.data.cast(),
            // SAFETY: this kind's data is a pointer to the bytes.
            OCTET_PTR if !self.data.is_null() => unsafe { *self.data.cast() },
            _ => return Err(self.mistyped()),
        };
        // SAFETY: `size` is the length of the bytes.
        unsafe { buffer::input(data, self.size) }
    }

    /// Whether an integer of any width is other than zero.
    fn as_flag(&self) -> Result<bool> {
        if !matches!(self.kind, INTEGER | UNSIGNED_INTEGER) || self.size == 0 {
            return Err(self.mistyped());
        }
        // SAFETY: `size` is the width of the integer.
        let bytes = unsafe { buffer::input(self.data.cast(), self.size) }?;
        Ok(bytes.iter().any(|&byte| byte != 0))
    }

    fn set(&mut self, value: Value) -> Result<()> {
        match (value, self.kind, self.size) {
            (Value::Bytes(bytes), OCTET_STRING, _) => self.write(bytes),
            (Value::Text(text), UTF8_STRING, size) => {
                // The NUL goes in if there is room, and is not counted.
                let len = text.count_bytes();
                self.write(&text.to_bytes_with_nul()[..len + usize::from(size > len)])?;
                self.returned_size = len;
                Ok(())
            }
            (Value::Text(text), UTF8_PTR, _) => {
                if !self.data.is_null() {
                    // SAFETY: this kind's data is room for a pointer.
                    unsafe { *self.data.cast() = text.as_ptr() };
                }
                self.returned_size = text.count_bytes();
                Ok(())
            }
            // None that we are asked for is negative, so both kinds have the same bytes.
            (Value::Integer(number), INTEGER | UNSIGNED_INTEGER, size) => {
                match (size, i32::try_from(number)) {
                    (4, Ok(number)) => self.write(&number.to_ne_bytes()),
                    (0 | 8, _) => self.write(&number.to_ne_bytes()),
                    _ => Err(self.mistyped()),
                }
            }
            _ => Err(self.mistyped()),
        }
    }

    /// Without a buffer, the caller is asking for the size.
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.returned_size = bytes.len();
        if self.data.is_null() {
            return Ok(());
        }
        // SAFETY: `size` is the room at `data`.
        unsafe { buffer::output(bytes, self.data.cast(), self.size, None) }
    }
}

/// The parameters of a list that is null or terminated.
fn walk(list: *mut Param) -> impl Iterator<Item = *mut Param> {
    let params = (0..).map(move |index| list.wrapping_add(index));
    // SAFETY: nothing is read past the parameter that ends the list.
    params.take_while(move |&param| !list.is_null() && !unsafe { (*param).name }.is_null())
}

/// A list that OpenSSL gives us to read. Names that we do not know are ignored, as it expects.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(super) struct Given<'a>(*const Param, PhantomData<&'a Param>);

impl<'a> Given<'a> {
    pub(super) fn has(self, name: &CStr) -> bool {
        self.find(name).is_some()
    }

    pub(super) fn bytes(self, name: &CStr) -> Result<Option<&'a [u8]>> {
        self.find(name).map(Param::as_bytes).transpose()
    }

    pub(super) fn flag(self, name: &CStr) -> Result<Option<bool>> {
        self.find(name).map(Param::as_flag).transpose()
    }

    /// Whether it is there with a text. A null one takes back an earlier setting.
    pub(super) fn has_text(self, name: &CStr) -> Option<bool> {
        self.find(name).map(|param| !param.data.is_null())
    }

    fn find(self, name: &CStr) -> Option<&'a Param> {
        // SAFETY: the list outlives the call that it came with.
        let mut params = walk(self.0.cast_mut()).map(|param| unsafe { &*param });
        params.find(|param| param.name() == name)
    }
}

/// A list that OpenSSL gives us to fill in.
#[repr(transparent)]
pub(super) struct Asked<'a>(*mut Param, PhantomData<&'a mut Param>);

impl Asked<'_> {
    /// Leaves alone each parameter that has no value.
    pub(super) fn answer<'v>(self, value_of: impl Fn(&CStr) -> Option<Value<'v>>) -> Result<bool> {
        for param in walk(self.0) {
            // SAFETY: the list is ours to change during the call that it came with.
            let param = unsafe { &mut *param };
            value_of(param.name()).map_or(Ok(()), |value| param.set(value))?;
        }
        Ok(true)
    }
}

/// `OSSL_CALLBACK`. The list is valid only during the call.
pub(super) type Callback = unsafe extern "C" fn(Given, *mut c_void) -> c_int;

/// Passes `values` to a callback, and returns whether that succeeded.
///
/// # Safety
/// `argument` must be the one that came with `callback`.
pub(super) unsafe fn send(
    values: &[(&'static CStr, Value)],
    callback: Option<Callback>,
    argument: *mut c_void,
) -> bool {
    let param = |(name, value): &(&'static CStr, Value)| {
        let (kind, data, size) = match value {
            Value::Integer(number) => (INTEGER, ptr::from_ref(number).cast(), size_of::<i64>()),
            Value::Text(text) => (UTF8_STRING, text.as_ptr().cast(), text.count_bytes()),
            Value::Bytes(bytes) => (OCTET_STRING, bytes.as_ptr(), bytes.len()),
        };
        Param {
            data: data.cast_mut().cast(),
            ..Param::new(name, kind, size)
        }
    };
    let list: Vec<_> = values.iter().map(param).chain([Param::END]).collect();
    let list = Given(list.as_ptr(), PhantomData);
    // SAFETY: the list is terminated, and points into `values`, which the callback only reads.
    callback.is_some_and(|callback| unsafe { callback(list, argument) } > 0)
}

/// # Safety
/// If `ask` returns 1, it must have left the pointer null or set it to a string.
pub(super) unsafe fn ask_for_text(
    name: &'static CStr,
    ask: impl FnOnce(*mut Param) -> c_int,
) -> Option<String> {
    let mut text: *const c_char = null();
    let mut list = [Param::static_text(name), Param::END];
    list[0].data = (&raw mut text).cast();
    let is_answered = ask(list.as_mut_ptr()) == 1 && !text.is_null();
    // SAFETY: the caller's promise.
    is_answered.then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the buffer and the size reported, or `None` on failure.
    fn ask(kind: c_uint, room: Option<usize>, value: Value) -> Option<(Vec<u8>, usize)> {
        let mut buffer = vec![0xEE; room.unwrap_or(0)];
        let mut list = [Param::new(c"name", kind, buffer.len()), Param::END];
        list[0].data = room.map_or(null_mut(), |_| buffer.as_mut_ptr().cast());
        let asked = Asked(list.as_mut_ptr(), PhantomData);
        asked.answer(|_| Some(value)).ok()?;
        Some((buffer, list[0].returned_size))
    }

    #[test]
    fn answers_fit_the_callers_buffer_or_fail() {
        let (bytes, text) = (Value::Bytes(b"ab"), Value::Text(c"ab"));
        assert_eq!(ask(OCTET_STRING, None, bytes), Some((vec![], 2)));
        assert_eq!(
            ask(OCTET_STRING, Some(3), bytes),
            Some((b"ab\xEE".into(), 2))
        );
        assert_eq!(ask(OCTET_STRING, Some(1), bytes), None);
        assert_eq!(ask(UTF8_STRING, Some(3), text), Some((b"ab\0".into(), 2)));
        assert_eq!(ask(UTF8_STRING, Some(2), text), Some((b"ab".into(), 2)));
        assert_eq!(ask(UTF8_STRING, Some(1), text), None);
        assert_eq!(ask(UTF8_STRING, Some(8), bytes), None);

        let (small, large) = (Value::Integer(768), Value::Integer(1 << 40));
        assert_eq!(
            ask(INTEGER, Some(4), small).unwrap().0,
            768_i32.to_ne_bytes()
        );
        assert_eq!(
            ask(INTEGER, Some(8), small).unwrap().0,
            768_i64.to_ne_bytes()
        );
        assert_eq!(ask(INTEGER, Some(4), large), None);
    }

    #[test]
    fn what_is_sent_can_be_read_as_its_own_type_only() {
        extern "C" fn read(list: Given, _: *mut c_void) -> c_int {
            assert_eq!(list.bytes(c"pub").unwrap(), Some(&b"key"[..]));
            assert_eq!(list.flag(c"mu").unwrap(), Some(true));
            assert_eq!(list.bytes(c"priv").unwrap(), None);
            (list.bytes(c"mu").is_err() && list.flag(c"pub").is_err()).into()
        }
        let values = [(c"pub", Value::Bytes(b"key")), (c"mu", Value::Integer(256))];
        // SAFETY: `read` ignores its argument.
        assert!(unsafe { send(&values, Some(read), null_mut()) });
        assert!(!Given(null(), PhantomData).has(c"pub"));
    }
}
