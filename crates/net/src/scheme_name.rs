//! What reports and logs call a signature scheme or a KEM.

use kemlane_suite::Scheme;
use rustls::SignatureScheme;

pub(crate) fn scheme_name(scheme: SignatureScheme) -> String {
    let known = Scheme::by_code_point(scheme.into());
    known.map_or("unknown", |known| known.name).into()
}
