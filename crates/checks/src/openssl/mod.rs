//! The OpenSSL provider, on each given installation of OpenSSL.

mod acvp;
mod alerts;
mod chains;
mod commands;
mod comparison;
mod configured;
mod groups;
mod handshakes;
mod installation;
mod lifecycle;
mod module;
mod node;
mod schemes;
mod speed;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use self::chains::Chains;
use self::handshakes::Peer;
use self::installation::{Installation, Setup};
use crate::report::Report;
use crate::vectors::Data;
use crate::workspace::Build;

#[derive(Args)]
pub struct Options {
    /// A folder with OpenSSL's bin/, include/ and lib/. Give one below 3.5 and one from 3.5 on
    #[arg(long = "prefix", value_name = "DIR", required = true, num_args = 1..)]
    prefixes: Vec<PathBuf>,
    /// Run only the checks whose name has this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    #[command(flatten)]
    data: Data,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let vectors = &options.data.folder()?;
    let build = &Build::release()?;
    let prepare = |prefix: &PathBuf| {
        Installation::prepare(prefix, build)
            .with_context(|| format!("cannot use the OpenSSL in {}", prefix.display()))
    };
    let installations: Vec<_> = options
        .prefixes
        .iter()
        .map(prepare)
        .collect::<Result<_>>()?;
    let find = |new| (installations.iter()).find(|openssl| openssl.has_ml_kem() == new);
    let (Some(old), Some(peer)) = (find(false), find(true)) else {
        bail!("give one --prefix with OpenSSL below 3.5, and one with 3.5 or later");
    };
    peer.build_composed_provider()?;
    let chains = &Chains::by(&build.kemlane);

    let mut checks = Checks::default();
    // The longest goes first, so that the others run beside it.
    checks.add(peer, "memory over 100,000 handshakes", lifecycle::memory);
    checks.add(peer, "the module's libraries and symbols", |_| {
        module::linkage(&build.module)
    });
    checks.add(peer, "threads of every size", lifecycle::stack_sizes);
    for hash in ["SHAKE", "SHA2"] {
        let what = format!("SLH-DSA-{hash}, byte for byte");
        checks.add(peer, &what, |openssl| commands::slh_dsa_sets(openssl, hash));
    }
    for openssl in &installations {
        checks.add(openssl, "loading, and the code points", module::loading);
        checks.add(openssl, "each group and role, against OpenSSL", |openssl| {
            handshakes::every_group(openssl, Peer::OpenSsl(peer))
        });
        checks.add(openssl, "each group and role, against rustls", |openssl| {
            handshakes::every_group(openssl, Peer::Rustls(&build.kemlane))
        });
        checks.add(openssl, "HQC in each role, against rustls", |openssl| {
            handshakes::hqc(openssl, &build.kemlane)
        });
        checks.add(openssl, "other groups, and TLS 1.2", handshakes::others);
        checks.add(openssl, "a server without TLS 1.3", |openssl| {
            configured::tls12_server(openssl, peer)
        });
        checks.add(openssl, "a missing module", move |openssl| {
            configured::missing_module(openssl, [old, peer])
        });
        checks.add(openssl, "Node, under `config` and `exec`", node::check);
        checks.add(openssl, "Boehm's collector", lifecycle::collector);
        checks.add(openssl, "alerts for damaged shares", alerts::check);
        checks.add(openssl, "64 threads, and unloading", lifecycle::threads);
        checks.add(openssl, "forked workers", lifecycle::forks);
        checks.add(openssl, "async jobs", lifecycle::async_jobs);
        checks.add(openssl, "reusable keys", groups::reusable_keys);
        checks.add(openssl, "single-use keys", groups::single_use_keys);
        checks.add(openssl, "`openssl speed`", speed::check);
        if openssl.takes_signatures() {
            checks.add(openssl, "ML-DSA certificates in each role", |openssl| {
                handshakes::ml_dsa(openssl, peer)
            });
        }
        if openssl.has_ml_kem() {
            checks.add(openssl, "ML-DSA's ACVP cases", |openssl| {
                acvp::check(openssl, &vectors.join("acvp"))
            });
            checks.add(openssl, "commands on ML-KEM keys", |openssl| {
                commands::ml_kem(openssl, &vectors.join("lamps/ml-kem"))
            });
        }
        checks.add_commands(openssl, peer, vectors);
        checks.add_signatures(openssl, chains, vectors);
    }
    checks.run(options.only.as_deref().unwrap_or_default())
}

/// Returns a few words on what it saw.
type Check<'a> = Box<dyn FnOnce() -> Result<String> + Send + 'a>;

#[derive(Default)]
struct Checks<'a>(Vec<(String, Check<'a>)>);

impl<'a> Checks<'a> {
    fn add(
        &mut self,
        openssl: &'a Installation,
        what: &str,
        check: impl FnOnce(&Installation) -> Result<String> + Send + 'a,
    ) {
        let name = format!("{:<7} {what}", openssl.version);
        self.0.push((name, Box::new(move || check(openssl))));
    }

    fn add_commands(&mut self, openssl: &'a Installation, peer: &'a Installation, data: &'a Path) {
        for (ours, flag) in [
            (Setup::Kemlane, ""),
            (Setup::Experimental, ", experimental"),
        ] {
            let on = |keys| format!("commands on {keys} keys{flag}");
            self.add(openssl, &on("RSA and EC"), move |openssl| {
                commands::classical(openssl, ours)
            });
            if openssl.has_ml_kem() {
                self.add(openssl, &on("ML-DSA"), move |openssl| {
                    commands::ml_dsa(openssl, ours, &data.join("lamps/ml-dsa"))
                });
                self.add(openssl, &on("SLH-DSA"), move |openssl| {
                    commands::slh_dsa(openssl, ours)
                });
            }
        }
        if openssl.takes_signatures() && !openssl.has_ml_kem() {
            self.add(openssl, "commands on keys that it lacks", |openssl| {
                commands::added_signatures(openssl, peer)
            });
        }
    }

    fn add_signatures(&mut self, openssl: &'a Installation, chains: &'a Chains, data: &'a Path) {
        if !openssl.takes_signatures() {
            return self.add(openssl, "signature schemes", schemes::too_old);
        }
        self.add(openssl, "signature schemes", schemes::switch);
        self.add(openssl, "signature schemes, under a policy", |openssl| {
            schemes::policy(openssl, chains.all()?)
        });
        self.add(openssl, "signatures in each chain and role", |openssl| {
            chains::handshakes(openssl, chains.all()?)
        });
        self.add(
            openssl,
            "signatures of public Falcon certificates",
            |openssl| chains::public_falcon(openssl, &data.join("hackathon")),
        );
    }

    fn run(mut self, only: &str) -> Result<()> {
        self.0.retain(|(name, _)| name.contains(only));
        ensure!(!self.0.is_empty(), "no check has {only:?} in its name");
        let queue = Mutex::new(self.0.into_iter());
        let next = || queue.lock().expect("taking a check cannot panic").next();
        let report = Report::default();
        let work = || {
            while let Some((name, check)) = next() {
                let start = Instant::now();
                let timed = check().map(|seen| format!("{seen} ({:.0?})", start.elapsed()));
                report.tell(&name, timed);
            }
        };
        // One more than the cores, since a check often waits for its programs.
        let workers = thread::available_parallelism()?.get() + 1;
        thread::scope(|scope| (0..workers).for_each(|_| _ = scope.spawn(work)));
        report.finish()
    }
}
