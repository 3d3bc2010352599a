//! A `Connector`, with rustls's servers and with our own.

use std::io;

use kemlane_net::{Connector, Error, Groups, Negotiated, Protocol};
use rustls::sign::SingleCertAndKey;
use rustls::{ServerConfig, SupportedProtocolVersion};
use tokio::io::duplex;
use tokio_rustls::TlsAcceptor;

use super::*;
use crate::{EVERY_WAY, Pki, ROOMY, ends};

const FOR_TLS12: &str = "X25519:ECDSA-P256:ECDSA-P256:ECDSA-P256";

fn connect(
    connector: &Connector,
    pipe: tokio::io::DuplexStream,
) -> JoinHandle<Result<Negotiated, Error>> {
    let connector = connector.clone();
    tokio::spawn(async move {
        let mut stream = connector.connect("localhost", pipe).await?;
        greet(&mut stream).await;
        Ok(stream.negotiated().clone())
    })
}

struct Client {
    connector: Connector,
    sizes: Sizes,
}

impl Client {
    fn new(pki: &Pki, engine: Engine, batching: Batching) -> Self {
        let (mut options, sizes) = (pki.options(Protocol::Tls13, engine).0, Sizes::default());
        options.tls.batching = sizes.watch(batching);
        let connector = Connector::new(options).unwrap();
        Self { connector, sizes }
    }

    /// A handshake that stays under way, so that the next one has company.
    async fn stalled(&self) -> impl Sized + use<> {
        let (near, mut far) = duplex(ROOMY);
        connect(&self.connector, near);
        far.read_u8().await.unwrap();
        assert_eq!(self.sizes.take(BatchStep::Offer), [1]);
        far
    }

    async fn burst(
        &self,
        servers: &[TlsAcceptor],
        pipe_len: usize,
    ) -> Vec<(Result<Negotiated, Error>, io::Result<()>)> {
        let (mut connecting, mut accepting) = (Vec::new(), Vec::new());
        for server in servers {
            let (near, far) = duplex(pipe_len);
            connecting.push(connect(&self.connector, near));
            let handshake = server.accept(far);
            accepting.push(tokio::spawn(async {
                greet(&mut handshake.await?).await;
                Ok(())
            }));
        }
        let connected = all(&mut connecting).await.into_iter();
        connected.zip(all(&mut accepting).await).collect()
    }
}

fn server(pki: &Pki, version: &'static SupportedProtocolVersion, group: KxGroup) -> TlsAcceptor {
    let identity = pki.files("server").load().unwrap().for_rustls.unwrap();
    let identity = SingleCertAndKey::from(kemlane_rustls::certified_key(identity));
    let builder = ServerConfig::builder_with_provider(provider(&[group]));
    let builder = builder.with_protocol_versions(&[version]).unwrap();
    let mut config = builder
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(identity));
    config.send_tls13_tickets = 0;
    Arc::new(config).into()
}

#[tokio::test]
async fn every_protocol_works_in_batches_at_both_ends() {
    const LEN: usize = 6;
    for (profile, protocol, engine) in EVERY_WAY {
        let (pki, sizes) = (Pki::new(profile), Sizes::default());
        let (mut client, mut server) = pki.options(protocol, engine);
        for tls in [&mut client.tls, &mut server.tls] {
            tls.batching = sizes.watch(Batching::default());
            tls.groups = Groups::new(&[HYBRID, &Group::MLKEM768], true).unwrap();
        }
        let (connector, acceptor) = ends((client, server));
        let (mut connecting, mut accepting) = (Vec::new(), Vec::new());
        for _ in 0..LEN {
            let ((near, far), acceptor) = (duplex(ROOMY), acceptor.clone());
            connecting.push(connect(&connector, near));
            accepting.push(tokio::spawn(async move {
                greet(&mut acceptor.accept(far).await.unwrap()).await;
            }));
        }
        all(&mut accepting).await;
        assert!(all(&mut connecting).await.iter().all(Result::is_ok));
        for &step in BatchStep::ALL {
            let sizes = sizes.take(step);
            if step == BatchStep::Sign && (engine == Engine::Rustls || protocol == Protocol::Kemtls)
            {
                assert!(sizes.is_empty());
                continue;
            }
            let context = format!("{protocol} on {engine}, {step:?}: {sizes:?}");
            assert!(sizes.iter().any(|&len| len >= LEN - 2), "{context}");
        }
    }
}

#[tokio::test]
async fn a_batched_offer_survives_whatever_the_server_chooses() {
    let pki = Pki::new(FOR_TLS12);
    let tls13 = |group| server(&pki, &rustls::version::TLS13, kx(group));
    for engine in ENGINES {
        let client = Client::new(&pki, engine, Batching::default());
        let _stalled = client.stalled().await;
        let mut expected = vec![
            (HYBRID, "tls13", false),
            (&Group::X25519, "tls13", false),
            (&Group::MLKEM1024, "tls13", true),
            (HYBRID, "tls13", false),
        ];
        let mut servers = Vec::from_iter(expected.iter().map(|it| tls13(it.0)));
        if engine == Engine::Rustls {
            servers.push(server(&pki, &rustls::version::TLS12, kx(&Group::X25519)));
            expected.push((&Group::X25519, "tls12", false));
        }
        // The narrow pipe cuts each ServerHello into pieces.
        for pipe_len in [ROOMY, 700] {
            let outcomes = client.burst(&servers, pipe_len).await.into_iter();
            let settled = outcomes.map(|(client, _)| client.unwrap());
            let settled = settled.map(|it| (it.group().unwrap(), it.protocol_name(), it.retried()));
            assert_eq!(Vec::from_iter(settled), expected);
            assert_eq!(client.sizes.take(BatchStep::Offer)[0], servers.len());
        }
    }
}

#[tokio::test]
async fn a_bad_answer_in_any_place_fails_alone_and_as_it_would_without_a_batch() {
    const LEN: usize = 9;
    let pki = Pki::new("KDDD");
    let server = |group| server(&pki, &rustls::version::TLS13, group);
    for engine in ENGINES {
        let [client, single] =
            [Batching::default(), Batching::off()].map(|it| Client::new(&pki, engine, it));
        let _stalled = client.stalled().await;
        for damage in [ZERO_POINT, POINT_OF_ORDER_4, TOO_SHORT, TOO_LONG] {
            let refusal = |(client, server): (Result<_, Error>, io::Result<()>)| {
                let error = client.unwrap_err();
                (
                    error.kind(),
                    error.to_string(),
                    server.unwrap_err().to_string(),
                )
            };
            let (good, bad) = (server(kx(HYBRID)), server(damaging(damage)));
            let expected = refusal(
                single
                    .burst(std::slice::from_ref(&bad), ROOMY)
                    .await
                    .remove(0),
            );
            for place in 0..LEN {
                let mut servers = vec![good.clone(); LEN];
                servers[place] = bad.clone();
                let mut outcomes = client.burst(&servers, ROOMY).await;
                assert_eq!(refusal(outcomes.remove(place)), expected);
                assert!(outcomes.iter().all(|it| it.0.is_ok() && it.1.is_ok()));
                assert_eq!(client.sizes.take(BatchStep::Finish), [LEN]);
            }
        }
    }
}

#[cfg(debug_assertions)]
#[tokio::test]
async fn the_engine_sends_the_batchs_offer_and_makes_none_of_its_own() {
    let pki = Pki::new("KDDD");
    for engine in ENGINES {
        let client = Client::new(&pki, engine, Batching::default());
        let _stalled = client.stalled().await;
        let [(mut first, _pipe), (mut second, mut pipe)] = [(); 2].map(|()| {
            let (near, far) = duplex(ROOMY);
            (Box::pin(client.connector.connect("localhost", near)), far)
        });
        poll_once(&mut first);
        poll_once(&mut second);
        poll_once(&mut first);
        assert_eq!(client.sizes.take(BatchStep::Offer), [2]);
        kemlane_suite::faults::with("offer X25519MLKEM768", || poll_once(&mut second));
        assert_eq!(pipe.read_u8().await.unwrap(), 22);
    }
}
