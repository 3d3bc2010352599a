//! Each side cross-signs the other's CA, and both verify the result.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_kit::{Scratch, process};

/// Names get BMPStrings, which we would not choose.
const ODD_CA: &str = "[req]\ndistinguished_name = dn\nx509_extensions = ca\nstring_mask = MASK:0x800\n\
    [dn]\n[ca]\nbasicConstraints = critical, CA:TRUE\nkeyUsage = critical, keyCertSign, cRLSign\n";
const THEIRS: &str = "-config odd.cnf -utf8 -subj /C=DE/O=Müller+OU=PKI/CN=Theirs";
const CA: &str = "basicConstraints = critical, CA:TRUE\nkeyUsage = critical, keyCertSign\n";

struct Bench<'a> {
    desk: Scratch,
    kemlane: &'a Path,
    openssl: &'a Path,
}

pub(super) fn check(kemlane: &Path, openssl: &Path) -> Result<()> {
    let by_us = "--ca ours.pem --ca-key ours.key --out cross.pem";
    let by_them = "-CA theirs.pem -CAkey theirs.key -out cross.pem";
    let odd_id = "-addext subjectKeyIdentifier=0102030405";
    #[rustfmt::skip]
    let ways: [(&str, &str, &str, &[&str]); 7] = [
        ("we cross-sign OpenSSL's certificate", "theirs", odd_id, &[
            &format!("kemlane cert cross-sign {by_us} --cert theirs.pem"),
        ]),
        ("we cross-sign OpenSSL's bare request", "theirs", "", &[
            "openssl x509 -x509toreq -in theirs.pem -key theirs.key -out csr",
            &format!("kemlane cert issue {by_us} --csr csr --purpose ca"),
        ]),
        ("we cross-sign OpenSSL's request for a key identifier", "theirs", odd_id, &[
            &format!("openssl req -new {THEIRS} -key theirs.key {odd_id} -out csr"),
            &format!("kemlane cert issue {by_us} --csr csr --purpose ca"),
        ]),
        ("we cross-sign with the key of OpenSSL's CA", "ours", odd_id, &[
            "kemlane cert cross-sign --ca theirs.pem --ca-key theirs.key --cert ours.pem --out cross.pem",
        ]),
        ("OpenSSL cross-signs our certificate", "ours", odd_id, &[
            &format!("openssl x509 -in ours.pem {by_them}"),
        ]),
        ("OpenSSL cross-signs our bare request", "ours", odd_id, &[
            "kemlane cert csr --key ours.key --subject /C=DE/O=Bücher/CN=Ours --out csr",
            &format!("openssl x509 -req -in csr -extfile ca.ext {by_them}"),
        ]),
        ("OpenSSL cross-signs our request for a key identifier", "ours", odd_id, &[
            "kemlane cert csr --key ours.key --cert ours.pem --out csr",
            &format!("openssl x509 -req -in csr -copy_extensions copy -extfile ca.ext {by_them}"),
        ]),
    ];
    for (way, signed, key_id, lines) in ways {
        let bench = Bench::new(kemlane, openssl, key_id)?;
        bench.cross_sign(lines, signed).context(way)?;
        println!("ok  {way}, and both verify the chain");
    }
    Bench::new(kemlane, openssl, "")?.constrain()?;
    println!("ok  OpenSSL reads our name constraints and CRL URL, and enforces the constraints");
    Ok(())
}

impl<'a> Bench<'a> {
    /// The roots `ours` and `theirs`, each with a leaf.
    fn new(kemlane: &'a Path, openssl: &'a Path, key_id: &str) -> Result<Self> {
        let desk = Scratch::new()?;
        fs::write(desk.path("odd.cnf"), ODD_CA)?;
        fs::write(desk.path("ca.ext"), CA)?;
        let bench = Self {
            desk,
            kemlane,
            openssl,
        };
        bench.run(&[
            &format!(
                "openssl req -x509 {THEIRS} -newkey rsa:2048 -noenc {key_id} \
                 -keyout theirs.key -out theirs.pem"
            ),
            "kemlane cert keygen --key ours.key",
            "kemlane cert issue --root --ca-key ours.key --subject /C=DE/O=Bücher/CN=Ours --out ours.pem",
            "kemlane cert keygen --alg ML-DSA-44 --key leaf.key",
            "kemlane cert csr --key leaf.key --name a.example --out leaf.csr",
            "kemlane cert issue --ca ours.pem --ca-key ours.key --csr leaf.csr --out under-ours.pem",
            "openssl x509 -req -in leaf.csr -copy_extensions copy -CA theirs.pem -CAkey theirs.key \
             -out under-theirs.pem",
        ])?;
        Ok(bench)
    }

    /// Returns what the last line printed.
    fn run(&self, lines: &[&str]) -> Result<String> {
        lines.iter().try_fold(String::new(), |_, line| {
            let output = match line.split_once(' ').context("an empty line")? {
                ("kemlane", words) => self.desk.run(self.kemlane, words),
                (_, words) => self.desk.run(self.openssl, words),
            };
            Ok(output?.stdout)
        })
    }

    fn cross_sign(&self, lines: &[&str], signed: &str) -> Result<()> {
        self.run(lines)?;
        let root = if signed == "ours" { "theirs" } else { "ours" };
        let show = |file: &str, what: &str| {
            let flags = "-noout -nameopt dump_all,dump_der,sep_comma_plus";
            let text = self.run(&[&format!("openssl x509 -in {file}.pem {flags} {what}")])?;
            anyhow::Ok(text.replace("issuer=", "subject="))
        };
        let holder = "-subject -ext subjectKeyIdentifier";
        ensure!(
            show("cross", holder)? == show(signed, holder)?,
            "the name or the key identifier has changed"
        );
        ensure!(
            show("cross", "-issuer")? == show(root, "-subject")?,
            "the issuer's name has changed"
        );

        let [leaf, cross] =
            [&format!("under-{signed}.pem"), "cross.pem"].map(|it| fs::read(self.desk.path(it)));
        fs::write(self.desk.path("chain.pem"), [leaf?, cross?].concat())?;
        self.run(&[
            &format!("openssl verify -CAfile {root}.pem -untrusted cross.pem chain.pem"),
            &format!("kemlane cert verify --ca {root}.pem --host a.example chain.pem"),
        ])?;
        Ok(())
    }

    fn constrain(&self) -> Result<()> {
        let cross_sign = "kemlane cert cross-sign --ca ours.pem --ca-key ours.key --cert theirs.pem \
            --force --out cross.pem";
        let verify = "verify -CAfile ours.pem -untrusted cross.pem under-theirs.pem";
        let shown = self.run(&[
            &format!(
                "{cross_sign} --permit a.example --permit 10.0.0.0/8 --permit email:.a.example \
                 --exclude URI:b.example --exclude DN:O=Acme,C=DE --crl-url http://a.example/crl"
            ),
            &format!("openssl {verify}"),
            "openssl x509 -in cross.pem -noout -ext nameConstraints,crlDistributionPoints",
        ])?;
        for part in [
            "Name Constraints: critical",
            "IP:10.0.0.0/255.0.0.0",
            "email:.a.example",
            "URI:b.example",
            "DirName:C = DE, O = Acme",
            "URI:http://a.example/crl",
        ] {
            ensure!(shown.contains(part), "no {part} in {shown}");
        }
        self.run(&[&format!("{cross_sign} --permit b.example")])?;
        process::fails(&mut self.desk.command(self.openssl, verify), 2)?
            .require("permitted subtree violation")
    }
}
