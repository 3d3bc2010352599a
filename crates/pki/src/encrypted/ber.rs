//! The two liberties of BER that NSS and Bouncy Castle take in PKCS#12: indefinite lengths, and
//! OCTET STRINGs in pieces (X.690, sections 8.1.3.6 and 8.7.3).

use der::asn1::{AnyRef, OctetStringRef};
use der::{Decode, Encode, ErrorKind, Length};
use zeroize::Zeroizing;

/// A certificate's bag is 8 deep.
const MAX_DEPTH: usize = 24;
const CONSTRUCTED: u8 = 0x20;
const OCTET_STRING: u8 = 0x04;
const INDEFINITE: u8 = 0x80;
const END: &[u8] = &[0, 0];

/// The value at the start of `ber` without those liberties, and what follows it.
pub(super) fn to_der(ber: &[u8]) -> der::Result<(Zeroizing<Vec<u8>>, &[u8])> {
    // No header grows by as much as it had, so no copy is left behind by growing.
    let mut der = Zeroizing::new(Vec::with_capacity(2 * ber.len()));
    let rest = copy(ber, &mut der, MAX_DEPTH)?;
    Ok((der, rest))
}

/// The bytes of an OCTET STRING under an implicit tag, which [`to_der`] could not tell as one.
pub(super) fn implicit_octets(value: AnyRef<'_>) -> der::Result<Vec<u8>> {
    match der::Tagged::tag(&value).is_constructed() {
        true => joined(value.value()),
        false => Ok(value.value().into()),
    }
}

fn copy<'a>(ber: &'a [u8], der: &mut Vec<u8>, depth: usize) -> der::Result<&'a [u8]> {
    let (depth, start) = (
        depth.checked_sub(1).ok_or(ErrorKind::NestingDepth)?,
        der.len(),
    );
    let (tag, rest) = match *ber {
        [tag, INDEFINITE, ..] if tag & CONSTRUCTED != 0 => {
            let mut inside = &ber[2..];
            while !inside.starts_with(END) {
                inside = copy(inside, der, depth)?;
            }
            (tag, &inside[END.len()..])
        }
        _ => {
            let (tag, mut inside, rest) = split(ber)?;
            while tag & CONSTRUCTED != 0 && !inside.is_empty() {
                inside = copy(inside, der, depth)?;
            }
            der.extend(inside);
            (tag, rest)
        }
    };
    let is_in_pieces = tag == OCTET_STRING | CONSTRUCTED;
    if is_in_pieces {
        let whole = Zeroizing::new(joined(&der[start..])?);
        der.splice(start.., whole.iter().copied());
    }
    let len = Length::try_from(der.len() - start)?.to_der()?;
    let tag = if is_in_pieces { OCTET_STRING } else { tag };
    der.splice(start..start, [tag].into_iter().chain(len));
    Ok(rest)
}

/// A value of definite length: its tag, its contents, and what follows.
fn split(ber: &[u8]) -> der::Result<(u8, &[u8], &[u8])> {
    let cut = || der::Error::incomplete(Length::try_from(ber.len()).unwrap_or(Length::MAX));
    let (&tag, rest) = ber.split_first().ok_or_else(cut)?;
    let (len, rest) = Length::from_der_partial(rest)?;
    let (inside, rest) = rest.split_at_checked(len.try_into()?).ok_or_else(cut)?;
    Ok((tag, inside, rest))
}

fn joined(mut pieces: &[u8]) -> der::Result<Vec<u8>> {
    let mut whole = Vec::with_capacity(pieces.len());
    while !pieces.is_empty() {
        let (piece, rest) = <&OctetStringRef>::from_der_partial(pieces)?;
        whole.extend(piece.as_bytes());
        pieces = rest;
    }
    Ok(whole)
}
