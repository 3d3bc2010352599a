//! Taking a ClientHello, and asking for another (RFC 8446, sections 4.1.2 and 4.1.4).

use alloc::vec::Vec;

use kemlane_crypto::record::MAX_CONTENT_LEN;
use kemlane_crypto::{Protocol, Side, Vault};

use super::choice::{Choice, choose};
use super::{Cx, Expect, Next, flight};
use crate::Error;
use crate::error::{illegal, require};
use crate::message::{ClientHello, Message, RETRY_RANDOM, ServerHello};

pub(super) struct ExpectClientHello {
    /// After a retry, the answer to the first hello and its session id.
    first: Option<(Choice, Vec<u8>)>,
}

impl ExpectClientHello {
    pub(super) const FIRST: Self = Self { first: None };

    pub(super) async fn handle<V: Vault>(
        self,
        cx: &mut Cx<'_, V>,
        message: Message<'_>,
    ) -> Next<V> {
        let hello: ClientHello<'_> = message.parse()?;
        if cx.link.input.has_more {
            return Err(Error::Unexpected("message after a ClientHello"));
        }
        match &self.first {
            None => note_first(cx, &hello),
            Some((choice, session_id)) => check_second(cx, &hello, choice, session_id)?,
        }
        let choice = choose(cx.config, &hello, cx.link.now)?;
        require(
            self.first
                .as_ref()
                .is_none_or(|(first, _)| *first == choice),
            "the second ClientHello offers something else than the first",
        )?;
        let negotiated = &mut cx.link.negotiated;
        (negotiated.protocol, negotiated.suite) = (choice.protocol, choice.suite);
        negotiated.group = choice.group;
        negotiated.alpn = choice
            .alpn
            .map(|index| cx.config.settings.alpn[index].clone());
        cx.note_scheme(Side::Server, choice.scheme);
        cx.link.input.early_records = early_records(cx, &hello)?;
        cx.link.input.pass_over_early_data(hello.early_data);

        let share = match choice.protocol {
            Protocol::Pqlim => Some(&[][..]),
            _ => share_for(&hello, &choice)?,
        };
        let Some(share) = share else {
            return retry(cx, message, &hello, choice).await;
        };
        if self.first.is_none() {
            cx.link.transcript = choice.suite.hash().start();
        }
        cx.link.transcript.update(message.bytes());
        flight::send(cx, choice, &hello, share).await
    }
}

fn note_first<V: Vault>(cx: &mut Cx<'_, V>, hello: &ClientHello<'_>) {
    cx.link.client_random = *hello.random;
    cx.link.negotiated.server_name = hello.server_name.map(Into::into);
}

fn check_second<V: Vault>(
    cx: &Cx<'_, V>,
    hello: &ClientHello<'_>,
    choice: &Choice,
    session_id: &[u8],
) -> Result<(), Error> {
    require(
        matches!(hello.shares.as_deref(), Some(&[(group, _)]) if group == choice.group.code_point()),
        "the second ClientHello does not have exactly the key share that we asked for",
    )?;
    require(
        *hello.random == cx.link.client_random
            && hello.session_id == session_id
            && hello.server_name == cx.link.negotiated.server_name.as_deref()
            && !hello.early_data
            && hello.cookie.is_none(),
        "the second ClientHello differs from the first",
    )
}

/// They may be passed over unread, so they must be no more than one message could fill.
fn early_records<V: Vault>(cx: &Cx<'_, V>, hello: &ClientHello<'_>) -> Result<u16, Error> {
    let records = hello.early_auth.unwrap_or(0);
    let most = cx.config.settings.max_message_len / MAX_CONTENT_LEN + 2;
    require(
        usize::from(records) <= most,
        "the client's early Certificate is over the limit for a message",
    )?;
    Ok(records)
}

fn share_for<'a>(hello: &ClientHello<'a>, choice: &Choice) -> Result<Option<&'a [u8]>, Error> {
    let shares = hello.shares.iter().flatten();
    let mut shares = shares.filter(|(group, _)| *group == choice.group.code_point());
    match (shares.next(), shares.next()) {
        (first, None) => Ok(first.map(|&(_, share)| share)),
        _ => Err(illegal("the client sent two key shares for one group")),
    }
}

async fn retry<V: Vault>(
    cx: &mut Cx<'_, V>,
    message: Message<'_>,
    hello: &ClientHello<'_>,
    choice: Choice,
) -> Next<V> {
    cx.restart_for_retry(choice.suite.hash(), message.bytes());
    cx.send(ServerHello {
        stored_key: false,
        ..choice.server_hello(RETRY_RANDOM, hello.session_id, &[])
    })?;
    cx.link.output.flush(cx.vault()).await?;
    cx.link.output.owes_change_cipher_spec = !hello.session_id.is_empty();
    cx.link.output.change_cipher_spec();
    let first = Some((choice, hello.session_id.into()));
    Expect::ClientHello(ExpectClientHello { first }).next()
}
