//! The lines of docs/migration.md, while old and new clients keep connecting to one server.

use std::net::SocketAddr;
use std::os::unix::fs::symlink;
use std::path::{Path, absolute};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use kemlane_kit::Scratch;

use crate::process::{self, Output, Process};
use crate::workspace;

const ADDRESS: &str = "127.0.0.1:8443";
const OLD_ROOT: &str = "rsa-ca.pem";
const NEW_ROOT: &str = "pq-ca.pem";

struct Site<'a> {
    desk: Scratch,
    kemlane: &'a Path,
    openssl: &'a Path,
    old_openssl: &'a Path,
}

pub(super) fn check(kemlane: &Path, openssl: &Path, old_openssl: &Path) -> Result<()> {
    let page = fs::read_to_string(workspace::root().join("docs/migration.md"))?;
    let blocks = page.split("```sh\n").skip(1);
    let blocks = Vec::from_iter(blocks.filter_map(|rest| Some(rest.split_once("```")?.0)));
    let [start, serve, steps @ ..] = &blocks[..] else {
        anyhow::bail!("the page lacks its commands");
    };
    let site = Site::new(kemlane, openssl, old_openssl)?;
    process::run(&mut site.shell(start))?;
    let serve = format!("exec {}", serve.replace(ADDRESS, "127.0.0.1:0"));
    let server = Process::start(&mut site.shell(&serve))?;
    let address = server.address()?;

    let is_over = AtomicBool::new(false);
    let rounds = thread::scope(|scope| {
        let clients = scope.spawn(|| {
            let rounds = (0..).take_while(|_| !is_over.load(Relaxed));
            let each = rounds.map(|_| site.visit(address, OLD_ROOT).map(|_| 1));
            each.sum::<Result<u32>>()
        });
        let walked = site.walk(steps, address);
        is_over.store(true, Relaxed);
        let rounds = clients.join().expect("no client panics");
        walked.and(rounds.context("a client that trusts the RSA root was not served"))
    })?;
    server.require_running()?;
    ensure!(rounds > 0, "no client connected meanwhile");
    site.check_the_end(address)?;
    println!("ok  docs/migration.md, with three clients served {rounds} times each meanwhile");
    Ok(())
}

impl<'a> Site<'a> {
    fn new(kemlane: &'a Path, openssl: &'a Path, old_openssl: &'a Path) -> Result<Self> {
        let desk = Scratch::new()?;
        fs::create_dir(desk.path("bin"))?;
        symlink(absolute(kemlane)?, desk.path("bin/kemlane"))?;
        // The RSA CA is older than ML-DSA.
        symlink(absolute(old_openssl)?, desk.path("bin/openssl"))?;
        fs::write(desk.path("passphrase.txt"), "a throwaway passphrase\n")?;
        Ok(Self {
            desk,
            kemlane,
            openssl,
            old_openssl,
        })
    }

    fn shell(&self, lines: &str) -> Command {
        let mut command = self.desk.command("sh", "-ec");
        let (bin, rest) = (self.desk.path("bin"), env::var("PATH").unwrap_or_default());
        command.arg(lines).env("NO_COLOR", "1");
        command.env("PATH", format!("{}:{rest}", bin.display()));
        command
    }

    /// New clients get RSA until the first reload, and ML-DSA from then on.
    fn walk(&self, steps: &[&str], address: SocketAddr) -> Result<()> {
        let mut has_moved = false;
        for step in steps {
            process::run(&mut self.shell(&step.replace(ADDRESS, &address.to_string())))?;
            has_moved |= step.contains("kemlane reload");
            for report in self.visit(address, OLD_ROOT)? {
                ensure!(
                    report.stdout.contains("mldsa44") == has_moved,
                    "after {step}{report}"
                );
            }
        }
        ensure!(has_moved, "the page reloads nothing");
        Ok(())
    }

    /// The old client trusts the RSA root, and the new ones `root`. Returns their reports.
    fn visit(&self, address: SocketAddr, root: &str) -> Result<[Output; 2]> {
        let s_client = |root| {
            format!(
                "s_client -connect {address} -servername app.example -verify_hostname app.example \
                 -no-CApath -no-CAstore -CAfile {root} -verify_return_error"
            )
        };
        let old = self.desk.run(self.old_openssl, &s_client(OLD_ROOT))?;
        old.require("Peer signature type: RSA-PSS")?;
        let connect =
            format!("connect {address} --servername app.example --ca {root} --get / --json");
        Ok([
            self.desk.run(self.openssl, &s_client(root))?,
            self.desk.run(self.kemlane, &connect)?,
        ])
    }

    fn check_the_end(&self, address: SocketAddr) -> Result<()> {
        let [theirs, _] = self.visit(address, NEW_ROOT)?;
        theirs.require("Peer signature type: mldsa44")?;
        let renewed = fs::read_to_string(self.desk.path("new.pem"))?;
        theirs.require(renewed.split("-----END").next().unwrap_or(&renewed))?;
        let key = fs::read_to_string(self.desk.path("pq-ca.key"))?;
        ensure!(
            key.contains("ENCRYPTED PRIVATE KEY"),
            "the new CA's key is in the clear"
        );
        let inspection = self.desk.run(self.kemlane, "cert inspect --json new.pem")?;
        inspection.require("\"warnings\": []")?;
        let unmoved = format!("verify -CAfile {NEW_ROOT} -untrusted rsa-by-pq.pem old.pem");
        self.desk.run(self.openssl, &unmoved).map(drop)
    }
}
