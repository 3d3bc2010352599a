//! Looking on the client's side for the secrets that the server has logged.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use aws_lc_rs::hkdf::{HKDF_SHA384, KeyType, Prk};

use super::Hsm;
use super::tap::tap;
use crate::proxy::pass;
use crate::support::flows::{KEM_SERVER, SIGNING_SERVER, both_chains};
use crate::support::{Server, accept, kemlane, listener};

const PLAINTEXT: &[u8] = b"the host can read this";

type Needle = (String, Vec<u8>);

struct Len(usize);

impl KeyType for Len {
    fn len(&self) -> usize {
        self.0
    }
}

/// HKDF-Expand-Label with no context (RFC 8446, section 7.1), by another library.
fn expand(secret: &[u8], label: &str, len: usize) -> Vec<u8> {
    let head = [0, len as u8, 6 + label.len() as u8];
    let info = [&head[..], b"tls13 ", label.as_bytes(), &[0]];
    let (key, mut output) = (Prk::new_less_safe(HKDF_SHA384, secret), vec![0; len]);
    (key.expand(&info, Len(len)).unwrap().fill(&mut output)).unwrap();
    output
}

/// Each logged secret with its key and its IV, and the plaintext.
fn needles(key_log: &str) -> Vec<Needle> {
    let mut needles = vec![("plaintext".into(), PLAINTEXT.into())];
    for line in key_log.lines() {
        let fields: Vec<_> = line.split(' ').collect();
        let (label, secret) = (fields[0], hex::decode(fields[2]).unwrap());
        assert_eq!(secret.len(), 48, "the suite is not TLS_AES_256_GCM_SHA384");
        needles.push((format!("{label} key"), expand(&secret, "key", 32)));
        needles.push((format!("{label} iv"), expand(&secret, "iv", 12)));
        needles.push((label.into(), secret));
    }
    assert!(needles.len() > 4 * 3, "too few secrets were logged");
    needles
}

fn found(needles: &[Needle], haystack: &[u8]) -> BTreeSet<String> {
    let is_there = |(_, bytes): &&Needle| memchr::memmem::find(haystack, bytes).is_some();
    let there = needles.iter().filter(is_there);
    there.map(|(name, _)| name.clone()).collect()
}

/// Every writable page of our own child: its heap, its stacks and its data.
fn dump(client: &Server) -> Vec<u8> {
    let folder = format!("/proc/{}", client.process.id());
    let memory = File::open(format!("{folder}/mem")).unwrap();
    let maps = fs::read_to_string(format!("{folder}/maps")).unwrap();
    let mut dump = Vec::new();
    for (range, _) in maps.lines().filter_map(|line| line.split_once(" rw")) {
        let (start, end) = range.split_once('-').unwrap();
        let [start, end] = [start, end].map(|it| u64::from_str_radix(it, 16).unwrap());
        let mut pages = vec![0; (end - start) as usize];
        memory.read_exact_at(&mut pages, start).unwrap();
        dump.append(&mut pages);
    }
    dump
}

/// The needles of one connection through a tunnel, and the tunnel's memory while it is open.
fn observe(flags: &str) -> (Vec<Needle>, Vec<u8>) {
    let (dir, (upstream, address)) = (both_chains(), listener());
    let args = format!(
        "serve --listen 0 --protocol tls13,kemtls,kemtls-pdk,pqlim {KEM_SERVER} {SIGNING_SERVER} \
         --upstream {address}"
    );
    let mut command = kemlane(&dir, &args);
    command.env("SSLKEYLOGFILE", "keys.log");
    let server = Server::spawn(dir, command);
    let tunnel = server.tunnel(&format!("--engine native --groups MLKEM768 {flags}"));
    let (mut client, mut far_end) = (tunnel.tcp(), accept(&upstream));
    pass(PLAINTEXT, &mut client, &mut far_end);
    pass(PLAINTEXT, &mut far_end, &mut client);
    let memory = dump(&tunnel);
    pass(b"it is still open", &mut client, &mut far_end);
    let key_log = fs::read_to_string(server.dir.path().join("keys.log")).unwrap();
    (needles(&key_log), memory)
}

fn secrets_are_found_only_without_an_hsm(protocol: &str) {
    let (needles, memory) = observe(&format!("--protocol {protocol}"));
    let in_memory = found(&needles, &memory);
    for side in ["CLIENT", "SERVER"] {
        for part in ["", " key", " iv"] {
            let name = format!("{side}_TRAFFIC_SECRET_0{part}");
            assert!(in_memory.contains(&name), "no {name} in {in_memory:?}");
        }
    }

    let hsm = Hsm::start();
    let link = tap(&hsm);
    let flags = hsm.flags_via("tap.sock");
    let (needles, memory) = observe(&format!("--protocol {protocol} {flags}"));
    let [commands, answers] = link.map(|bytes| bytes.lock().unwrap().clone());
    for haystack in [memory, commands, answers] {
        assert_eq!(found(&needles, &haystack), ["plaintext".into()].into());
    }
}

#[test]
fn in_pq3tls() {
    secrets_are_found_only_without_an_hsm("pqlim");
}

#[test]
fn in_kemtls() {
    secrets_are_found_only_without_an_hsm("kemtls");
}

#[test]
fn in_pdk() {
    secrets_are_found_only_without_an_hsm("kemtls-pdk --server-cert k/server.pem");
}

#[test]
fn in_tls13() {
    secrets_are_found_only_without_an_hsm("tls13");
}
