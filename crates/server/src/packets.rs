//! Sending fewer packets, each of which costs the kernel more than a record costs us.
//!
//! These calls fail only on a dead socket, which the next read or write reports better.

use std::future::poll_fn;
use std::mem;
use std::pin::pin;

use crate::meter::Metered;

/// Runs `work`, which follows a handshake. Whatever it writes without a pause shares packets, and
/// leaves when it pauses or ends.
pub(crate) async fn gathered<F: Future>(socket: &Metered, work: F) -> F::Output {
    let (mut work, mut is_first) = (pin!(work), true);
    poll_fn(|cx| {
        cork(socket, true);
        let polled = work.as_mut().poll(cx);
        cork(socket, false);
        if mem::take(&mut is_first) && polled.is_pending() {
            acknowledge(socket);
        }
        polled
    })
    .await
}

/// While corked, a packet that is not full waits for more, or for the FIN (TCP_CORK in tcp(7)).
#[cfg_attr(
    not(any(target_os = "linux", target_os = "android")),
    expect(unused_variables)
)]
pub(crate) fn cork(socket: &Metered, is_corked: bool) {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    (socket2::SockRef::from(&*socket.tcp()).set_tcp_cork(is_corked)).ok();
}

/// If nothing answers a client's Finished, Nagle's algorithm holds its request for 40 ms.
#[cfg_attr(
    not(any(target_os = "linux", target_os = "android")),
    expect(unused_variables)
)]
pub(crate) fn acknowledge(socket: &Metered) {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    (socket2::SockRef::from(&*socket.tcp()).set_tcp_quickack(true)).ok();
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use socket2::SockRef;
    use tokio::net::{TcpListener, TcpStream};
    use tokio::task::yield_now;

    use super::*;

    #[tokio::test]
    async fn nothing_is_held_back_or_unacknowledged_while_the_work_waits() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let tcp = TcpStream::connect(listener.local_addr().unwrap()).await;
        let socket = Metered::new(tcp.unwrap());
        let is_corked = || SockRef::from(&*socket.tcp()).tcp_cork().unwrap();
        (SockRef::from(&*socket.tcp()).set_tcp_quickack(false)).unwrap();
        let work = async {
            assert!(is_corked());
            yield_now().await;
            assert!(is_corked());
        };
        let meanwhile = async {
            assert!(!is_corked());
            assert!(SockRef::from(&*socket.tcp()).tcp_quickack().unwrap());
        };
        tokio::join!(biased; gathered(&socket, work), meanwhile);
        assert!(!is_corked());
    }
}
