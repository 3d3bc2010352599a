//! An `Acceptor`, with rustls's clients.

use std::collections::HashSet;
use std::io;
use std::pin::Pin;

use kemlane_net::{Acceptor, AcceptorOptions, Error, Identities, Localhost, Negotiated};
use kemlane_pki::Roots;
use rustls::version::TLS12;
use rustls::{ClientConfig, ClientConnection, RootCertStore, SupportedProtocolVersion};
use tempfile::TempDir;
use tokio::io::{DuplexStream, duplex};
use tokio_rustls::TlsConnector;

use super::*;
use crate::ROOMY;

type Accepting = Pin<Box<dyn Future<Output = Result<Negotiated, Error>> + Send>>;

struct Server {
    acceptor: Acceptor,
    sizes: Sizes,
    roots: RootCertStore,
}

impl Server {
    fn new(engine: Engine, batching: Batching) -> Self {
        let (dir, sizes) = (TempDir::new().unwrap(), Sizes::default());
        let localhost = Localhost::new(dir.path());
        let ca_file = localhost.ca_file();
        let mut options = AcceptorOptions::new(Identities::Localhost(localhost));
        (options.tls.engine, options.tls.batching) = (Some(engine), sizes.watch(batching));
        Self {
            acceptor: Acceptor::new(options).unwrap(),
            sizes,
            roots: Roots::read(&ca_file).unwrap().anchors().collect(),
        }
    }

    fn client(&self, groups: &[KxGroup]) -> Arc<ClientConfig> {
        self.client_of(rustls::ALL_VERSIONS, groups)
    }

    fn client_of(
        &self,
        versions: &[&'static SupportedProtocolVersion],
        groups: &[KxGroup],
    ) -> Arc<ClientConfig> {
        let builder = ClientConfig::builder_with_provider(provider(groups));
        let builder = builder.with_protocol_versions(versions).unwrap();
        let builder = builder.with_root_certificates(self.roots.clone());
        builder.with_no_client_auth().into()
    }

    fn hello(&self) -> Vec<u8> {
        let (config, mut hello) = (self.client(&[kx(HYBRID)]), Vec::new());
        let mut client = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
        client.write_tls(&mut hello).unwrap();
        hello
    }

    fn accept(&self, pipe: DuplexStream) -> Accepting {
        let acceptor = self.acceptor.clone();
        Box::pin(async move {
            let mut stream = acceptor.accept(pipe).await?;
            greet(&mut stream).await;
            Ok(stream.negotiated().clone())
        })
    }

    /// A connection whose client has sent `hello`, and will send no more.
    async fn receive(&self, hello: &[u8]) -> (DuplexStream, Accepting) {
        let (mut near, far) = duplex(ROOMY);
        near.write_all(hello).await.unwrap();
        (near, self.accept(far))
    }

    /// A handshake that stays under way, so that the next one has company.
    async fn stalled(&self) -> impl Sized + use<> {
        let (mut near, mut accepting) = self.receive(&self.hello()).await;
        poll_once(&mut accepting);
        near.read_u8().await.unwrap();
        assert_eq!(self.answers(), [1]);
        (near, accepting)
    }

    /// The outcome at each end, when all have sent their hellos before the server reads one.
    async fn burst(
        &self,
        clients: &[Arc<ClientConfig>],
    ) -> Vec<(io::Result<()>, Result<Negotiated, Error>)> {
        let (mut connecting, mut pipes) = (Vec::new(), Vec::new());
        for config in clients {
            let (near, far) = duplex(ROOMY);
            let name = "localhost".try_into().unwrap();
            let handshake = TlsConnector::from(config.clone()).connect(name, near);
            connecting.push(tokio::spawn(async {
                greet(&mut handshake.await?).await;
                Ok(())
            }));
            pipes.push(far);
        }
        let mut accepting =
            Vec::from_iter(pipes.into_iter().map(|it| tokio::spawn(self.accept(it))));
        let connected = all(&mut connecting).await.into_iter();
        connected.zip(all(&mut accepting).await).collect()
    }

    async fn serves(&self, clients: &[Arc<ClientConfig>]) -> Vec<Negotiated> {
        let outcomes = self.burst(clients).await.into_iter();
        (outcomes.map(|(client, server)| client.map(|()| server.unwrap()).unwrap())).collect()
    }

    fn answers(&self) -> Vec<usize> {
        self.sizes.take(BatchStep::Answer)
    }
}

/// The share in the ServerHello that comes out of `pipe`.
async fn server_share(pipe: &mut DuplexStream) -> Vec<u8> {
    let mut flight = Vec::with_capacity(ROOMY);
    let read = timeout(PATIENCE, pipe.read_buf(&mut flight));
    read.await.unwrap().unwrap();
    let share = kemlane_tls::peek::server_share(&flight[5..], HYBRID.code_point());
    share.unwrap().into()
}

#[tokio::test]
async fn a_lone_hello_is_answered_in_the_poll_that_reads_it() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        // Neither a silent client nor a handshake that has ended is company.
        let (_silent, mut waiting) = server.receive(&[]).await;
        poll_once(&mut waiting);
        for _ in 0..2 {
            drop(server.stalled().await);
        }
    }
}

#[tokio::test]
async fn a_stalled_client_keeps_nobody_waiting() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        let _stalled = server.stalled().await;
        server.serves(&[server.client(&[kx(HYBRID)])]).await;
        assert_eq!(server.answers(), [1]);
    }
}

#[tokio::test]
async fn without_batching_each_works_alone() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::off());
        server.serves(&vec![server.client(&[kx(HYBRID)]); 5]).await;
        assert_eq!(server.answers(), [1; 5]);
    }
}

#[tokio::test]
async fn batches_have_a_limit_and_equal_hellos_get_keys_of_their_own() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        let (hello, mut connections) = (server.hello(), Vec::new());
        for _ in 0..40 {
            connections.push(server.receive(&hello).await);
        }
        let (pipes, accepting): (Vec<_>, Vec<_>) = connections.into_iter().unzip();
        let tasks = Vec::from_iter(accepting.into_iter().map(tokio::spawn));
        let mut parts = HashSet::new();
        for pipe in &mut { pipes } {
            let mut ciphertext = server_share(pipe).await;
            let point = ciphertext.split_off(1088);
            assert!(parts.insert(ciphertext) && parts.insert(point));
        }
        assert_eq!(server.answers(), [1, 16, 16, 7]);
        tasks.iter().for_each(JoinHandle::abort);
    }
}

#[tokio::test]
async fn groups_mix_and_the_slow_ones_stay_out() {
    let names = "X25519MLKEM768 X25519 secp384r1 MLKEM768 MLKEM512 X25519MLKEM768 \
                 SecP256r1MLKEM768 MLKEM1024 X25519 MLKEM768";
    let groups = Vec::from_iter(names.split(' ').map(|name| Group::by_name(name).unwrap()));
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        let _stalled = server.stalled().await;
        let client = |group| server.client_of(&[&rustls::version::TLS13], &[kx(group)]);
        let clients = Vec::from_iter(groups.iter().copied().map(client));
        let served = server.serves(&clients).await;
        assert_eq!(
            Vec::from_iter(served.iter().flat_map(Negotiated::group)),
            groups
        );
        assert_eq!(server.answers(), [8]);
    }
}

#[derive(Debug)]
struct FirstGroup;

impl rustls::client::KeyShareSelector for FirstGroup {
    fn select_key_shares(
        &self,
        _: Option<usize>,
        _: &[KxGroup],
    ) -> rustls::client::KeyShareSelection {
        rustls::client::KeyShareSelection::new().with(0)
    }
}

#[tokio::test]
async fn a_retry_is_answered_for_its_second_hello() {
    for (engine, answers) in [(Engine::Rustls, &[2][..]), (Engine::Native, &[4])] {
        let server = Server::new(engine, Batching::default());
        let _stalled = server.stalled().await;
        let mut retrying = server.client(&[kx(&Group::X25519), kx(HYBRID)]);
        Arc::make_mut(&mut retrying).kx_selector = &FirstGroup;
        let direct = server.client(&[kx(HYBRID)]);
        let clients = [&retrying, &direct, &retrying, &direct].map(Arc::clone);
        for (index, tls) in server.serves(&clients).await.iter().enumerate() {
            assert_eq!((tls.group(), tls.retried()), (Some(HYBRID), index % 2 == 0));
        }
        assert_eq!(server.answers(), answers);
    }
}

#[tokio::test]
async fn resumed_sessions_join_a_batch_and_tls12_passes_it_by() {
    let server = Server::new(Engine::Rustls, Batching::default());
    let new = || server.client(&[kx(HYBRID)]);
    let old = || server.client_of(&[&TLS12], &[kx(&Group::X25519), kx(&Group::SECP256R1)]);
    let known = [new()];
    server.serves(&known).await;
    server.answers();

    let _stalled = server.stalled().await;
    let served = server
        .serves(&[new(), old(), known[0].clone(), new()])
        .await;
    let kinds = Vec::from_iter(served.iter().map(|it| (it.protocol_name(), it.resumed())));
    let expected = [
        ("tls13", false),
        ("tls12", false),
        ("tls13", true),
        ("tls13", false),
    ];
    assert_eq!(kinds, expected);
    assert_eq!(server.answers(), [3]);
}

#[tokio::test]
async fn a_bad_share_in_any_place_fails_alone_and_as_it_would_without_a_batch() {
    const LEN: usize = 9;
    for engine in ENGINES {
        let [server, single] =
            [Batching::default(), Batching::off()].map(|it| Server::new(engine, it));
        let _stalled = server.stalled().await;
        for damage in [
            ZERO_POINT,
            POINT_OF_ORDER_4,
            COEFFICIENT_OUT_OF_RANGE,
            TOO_SHORT,
            TOO_LONG,
        ] {
            let refusal = |(client, server): (io::Result<()>, Result<_, Error>)| {
                let error = server.unwrap_err();
                (alert(&client.unwrap_err()), error.kind(), error.to_string())
            };
            let mut alone = single.burst(&[single.client(&[damaging(damage)])]).await;
            let expected = refusal(alone.remove(0));
            assert_eq!(expected.0, Some(AlertDescription::IllegalParameter));
            for place in 0..LEN {
                let mut clients = vec![server.client(&[kx(HYBRID)]); LEN];
                clients[place] = server.client(&[damaging(damage)]);
                let mut outcomes = server.burst(&clients).await;
                assert_eq!(refusal(outcomes.remove(place)), expected);
                assert!(outcomes.iter().all(|it| it.0.is_ok() && it.1.is_ok()));
                assert_eq!(server.answers(), [LEN]);
            }
        }
    }
}

#[tokio::test]
async fn a_handshake_that_is_dropped_or_never_polled_again_stalls_no_other() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        let _stalled = server.stalled().await;
        let clients = vec![server.client(&[kx(HYBRID)]); 3];
        let mut waiting = Vec::new();
        for _ in 0..3 {
            let (pipe, mut accepting) = server.receive(&server.hello()).await;
            poll_once(&mut accepting);
            waiting.push((pipe, accepting));
        }
        assert!(server.answers().is_empty());

        // The first to wait is dropped, and its share is not worked on. The others' are.
        drop(waiting.remove(0));
        server.serves(&clients).await;
        assert_eq!(server.answers(), [2 + 3]);

        // One is dropped with its answer made. The other finds its own, and no later one gets any.
        drop(waiting.remove(0));
        let (pipe, accepting) = &mut waiting[0];
        poll_once(accepting);
        server_share(pipe).await;
        assert!(server.answers().is_empty());
        server.serves(&clients).await;
        assert_eq!(server.answers(), [3]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn each_thread_gets_a_part_of_the_waiting_handshakes() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        let _stalled = server.stalled().await;
        let mut waiting = Vec::new();
        for _ in 0..12 {
            let (pipe, mut accepting) = server.receive(&server.hello()).await;
            poll_once(&mut accepting);
            waiting.push((pipe, accepting));
        }
        for (pipe, accepting) in &mut waiting {
            poll_once(accepting);
            server_share(pipe).await;
        }
        assert_eq!(server.answers(), [3; 4]);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn threads_share_batches_while_handshakes_are_cancelled() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        let (hello, clients) = (server.hello(), vec![server.client(&[kx(HYBRID)]); 24]);
        for _ in 0..8 {
            let mut doomed = Vec::new();
            for _ in 0..12 {
                let (pipe, accepting) = server.receive(&hello).await;
                doomed.push((pipe, tokio::spawn(accepting)));
            }
            let cancel = async { doomed.iter().for_each(|(_, task)| task.abort()) };
            tokio::join!(server.serves(&clients), cancel);
        }
        let answers = server.answers();
        assert!(answers.iter().sum::<usize>() >= 8 * 24);
        assert!(answers.iter().all(|&len| len <= Batching::MAX_LEN));
    }
}

#[cfg(debug_assertions)]
#[tokio::test]
async fn the_engine_sends_the_batchs_answer_and_makes_none_of_its_own() {
    for engine in ENGINES {
        let server = Server::new(engine, Batching::default());
        let _stalled = server.stalled().await;
        let (_pipe, mut first) = server.receive(&server.hello()).await;
        let (mut pipe, mut second) = server.receive(&server.hello()).await;
        poll_once(&mut first);
        poll_once(&mut second);
        poll_once(&mut first);
        assert_eq!(server.answers(), [2]);
        kemlane_suite::faults::with("answer X25519MLKEM768", || poll_once(&mut second));
        server_share(&mut pipe).await;
    }
}
