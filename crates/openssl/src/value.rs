use std::ffi::CStr;

/// What we give OpenSSL under a parameter's name.
#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Integer(i64),
    /// OpenSSL may keep the pointer.
    Text(&'static CStr),
    Bytes(&'a [u8]),
}

impl Value<'_> {
    pub(crate) fn count(count: impl TryInto<i64>) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}
