//! Keys as OpenSSL writes them, in each form and under a passphrase, and ours as it reads them.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_kit::Scratch;

const FORMS: [&str; 6] = [
    "seed-priv",
    "priv-only",
    "oqskeypair",
    "seed-only",
    "bare-seed",
    "bare-priv",
];
/// Each takes `key` or `leaf.pem`, and is followed by where to write and the passphrase.
const WRITERS: [&str; 8] = [
    "pkey -in key -aes256",
    "pkcs8 -topk8 -in key -scrypt -outform DER",
    "pkcs8 -topk8 -in key -v2 des3 -v2prf hmacWithSHA512",
    "pkcs12 -export -inkey key -in leaf.pem -certfile ca.pem",
    "pkcs12 -export -inkey key -in leaf.pem -legacy",
    "pkcs12 -export -inkey key -in leaf.pem -macalg sha512 -nomaciter",
    "pkcs12 -export -inkey key -in leaf.pem -macalg sha224 -keypbe NONE",
    "pkcs12 -export -inkey key -in leaf.pem -nomac -certpbe aes-128-cbc",
];
const VERIFY: &str = "cert verify --ca ca.pem --passphrase-file passphrase";

pub(super) fn check(kemlane: &Path, openssl: &Path) -> Result<()> {
    let desk = Desk {
        dir: Scratch::new()?,
        kemlane,
        openssl,
    };
    fs::write(desk.dir.path("passphrase"), "pässword 🔑\n")?;
    desk.openssl("req -x509 -newkey ED25519 -noenc -subj /CN=ca -keyout ca.key -out ca.pem")?;
    for family in [
        ["ML-DSA-44", "ML-DSA-65", "ML-DSA-87"],
        ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"],
    ] {
        for algorithm in family {
            desk.forms(algorithm).context(algorithm)?;
        }
        println!("ok  we read {family:?} in OpenSSL's six forms");
    }
    for algorithm in [
        "ML-DSA-65",
        "ML-KEM-768",
        "SLH-DSA-SHA2-128f",
        "RSA",
        "EC -pkeyopt group:P-256",
        "ED25519",
    ] {
        desk.encrypted(algorithm).context(algorithm)?;
        println!("ok  {algorithm} passes both ways as encrypted PKCS#8 and as PKCS#12");
    }
    Ok(())
}

struct Desk<'a> {
    dir: Scratch,
    kemlane: &'a Path,
    openssl: &'a Path,
}

impl Desk<'_> {
    fn openssl(&self, words: &str) -> Result<String> {
        Ok(self.dir.run(self.openssl, words)?.stdout)
    }

    fn kemlane(&self, words: &str) -> Result<()> {
        self.dir.run(self.kemlane, words).map(drop)
    }

    fn make_leaf(&self, algorithm: &str) -> Result<()> {
        self.openssl(&format!(
            "genpkey -algorithm {algorithm} -out key -outpubkey pub"
        ))?;
        let ca = "-CA ca.pem -CAkey ca.key";
        self.openssl(&format!(
            "x509 -new -force_pubkey pub -subj /CN=leaf {ca} -out leaf.pem"
        ))?;
        Ok(())
    }

    fn forms(&self, algorithm: &str) -> Result<()> {
        self.make_leaf(algorithm)?;
        let family = algorithm[.."ML-DSA".len()].to_lowercase();
        for form in FORMS {
            let choice = format!("-provparam {family}.output_formats={form}");
            self.openssl(&format!("pkey -in key {choice} -out {form}"))?;
            self.kemlane(&format!("{VERIFY} leaf.pem --key {form}"))?;
        }
        Ok(())
    }

    fn encrypted(&self, algorithm: &str) -> Result<()> {
        self.make_leaf(algorithm)?;
        for writer in WRITERS {
            self.openssl(&format!("{writer} -out theirs -passout file:passphrase"))?;
            let chain = if writer.contains("leaf.pem") {
                "theirs"
            } else {
                "leaf.pem"
            };
            (self.kemlane(&format!("{VERIFY} {chain} --key theirs"))).context(writer)?;
        }

        let export = "cert export --key key --passphrase-file passphrase --force";
        self.kemlane(&format!("{export} --out ours.key"))?;
        self.kemlane(&format!("{export} --cert leaf.pem --out ours.p12"))?;
        let passphrase = "-passin file:passphrase";
        // `-clcerts` takes only the certificate that is paired with the key.
        self.openssl(&format!(
            "pkcs12 -in ours.p12 {passphrase} -noenc -clcerts -out unpacked"
        ))?;
        let expected = fs::read_to_string(self.dir.path("pub"))?;
        for words in [
            &format!("pkey -in ours.key {passphrase} -pubout"),
            "pkey -in unpacked -pubout",
            "x509 -in unpacked -pubkey -noout",
        ] {
            ensure!(
                self.openssl(words)? == expected,
                "{words} gives another key"
            );
        }
        Ok(())
    }
}
