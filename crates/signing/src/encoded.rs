//! M′ (FIPS 204 algorithms 2 and 4, FIPS 205 algorithms 22 and 23).

use crate::PreHash;

/// The context's prefix, then the hash's OID if there is one, then the body.
#[derive(Clone, Copy, Debug)]
pub struct Encoded<'a> {
    context: Option<&'a [u8]>,
    hash: Option<PreHash>,
    body: &'a [u8],
}

/// Why a message has no encoding.
#[allow(missing_docs, reason = "each scheme's error explains it")]
pub enum Refusal {
    ContextLength { actual: usize },
    DigestLength { expected: usize, actual: usize },
}

impl<'a> Encoded<'a> {
    /// M′ itself.
    #[inline]
    pub fn raw(body: &'a [u8]) -> Self {
        let (context, hash) = (None, None);
        Self {
            context,
            hash,
            body,
        }
    }

    /// A whole message, with an empty context.
    #[inline]
    pub fn plain(message: &'a [u8]) -> Self {
        Self {
            context: Some(&[]),
            ..Self::raw(message)
        }
    }

    /// A whole message, or with `hash` its digest.
    pub fn new(hash: Option<PreHash>, body: &'a [u8], context: &'a [u8]) -> Result<Self, Refusal> {
        let actual = body.len();
        let expected = hash.map_or(actual, PreHash::digest_len);
        match context.len() {
            _ if expected != actual => Err(Refusal::DigestLength { expected, actual }),
            actual @ 256.. => Err(Refusal::ContextLength { actual }),
            _ => Ok(Self {
                context: Some(context),
                hash,
                body,
            }),
        }
    }

    /// Calls `read` with the parts of `head ‖ M′`.
    #[inline(always)]
    pub fn parts<T>(&self, head: &[u8], read: impl FnOnce(&[&[u8]]) -> T) -> T {
        let prefix =
            (self.context).map(|context| [self.hash.is_some().into(), context.len() as u8]);
        let oid = self.hash.map(PreHash::oid);
        read(&[
            head,
            prefix.as_slice().as_flattened(),
            self.context.unwrap_or_default(),
            oid.as_slice().as_flattened(),
            self.body,
        ])
    }
}
