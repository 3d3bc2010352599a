//! The cause of a failure, and what the user can do about it.

use std::io;

use kemlane_pki::{Ground, Refusal};
use rustls::AlertDescription::{CertificateRequired, HandshakeFailure, ProtocolVersion};
use rustls::Error::{AlertReceived, PeerIncompatible};
use rustls::PeerIncompatible::ServerTlsVersionIsDisabledByOurConfig;

use super::ProbeOptions;
use crate::explain::{explain, explain_refusal, tls_error};

pub(super) fn advise_on_chain(refusal: &Refusal) -> String {
    let advice = match refusal.ground() {
        Ground::UnknownIssuer => "; name its CA's certificate with --ca",
        Ground::Host => "; ask for another with --servername",
        _ => "",
    };
    explain_refusal(refusal, "server") + advice
}

pub(super) fn advise(error: &io::Error, options: &ProbeOptions) -> String {
    let advice = match tls_error(error) {
        Some(AlertReceived(CertificateRequired)) if options.identity.is_some() => {
            "; ours was not sent, as the server accepts no signature that its key makes \
             (a post-quantum key also needs TLS 1.3)"
        }
        Some(AlertReceived(CertificateRequired)) => "; give one with --cert and --key",
        Some(
            AlertReceived(HandshakeFailure | ProtocolVersion)
            | PeerIncompatible(ServerTlsVersionIsDisabledByOurConfig),
        ) if options.groups.all_post_quantum() => "; only post-quantum groups were offered",
        Some(AlertReceived(HandshakeFailure)) if options.ca_file.is_none() => {
            "; Falcon is offered only with --ca"
        }
        None if matches!(error.kind(), io::ErrorKind::TimedOut | io::ErrorKind::Other) => {
            return error.to_string();
        }
        _ => "",
    };
    explain(error, "server") + advice
}
