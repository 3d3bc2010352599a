//! With Kemlane preferred, the `openssl` commands must do what they did before.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::comparison::Comparison;
use super::installation::{Installation, ML_DSA, Setup};

const ML_KEM: [&str; 3] = ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"];
const QUICK_SLH_DSA: &str = "SLH-DSA-SHA2-128f";
/// Seed, expanded and both, and then OpenSSL's other forms.
const FORMS: [&str; 6] = [
    "seed-only",
    "priv-only",
    "seed-priv",
    "oqskeypair",
    "bare-seed",
    "bare-priv",
];
const SIGN: &str = "pkeyutl -sign -rawin -in message -out signature -inkey key";
const SIGN_ALIKE: &str =
    "pkeyutl -sign -rawin -in message -out out -pkeyopt deterministic:1 -inkey";
const VERIFY: &str = "pkeyutl -verify -rawin -sigfile signature -pubin -inkey pub -in";

pub(super) fn classical(openssl: &Installation, ours: Setup) -> Result<String> {
    let both = Comparison::new(openssl, ours)?;
    for algorithm in [
        "RSA -pkeyopt rsa_keygen_bits:1024",
        "EC -pkeyopt ec_paramgen_curve:P-256",
    ] {
        let generate = format!("genpkey -algorithm {algorithm} -out key");
        both.crosswise(&generate, "pkey -check -in key")?;
        describe(&both)?;
        for key in containers(&both, "")? {
            both.same(&format!("pkey -text -in {key}"))?;
        }
        signatures(&both, None)?;
        certificates(&both, None)?;
        both.crosswise(
            "cms -encrypt -aes128 -in message -out out cert",
            "cms -decrypt -in out -inkey key -recip cert",
        )?;
    }
    Ok(both.summary())
}

pub(super) fn ml_kem(openssl: &Installation, examples: &Path) -> Result<String> {
    let both = Comparison::new(openssl, Setup::Kemlane)?;
    for name in ML_KEM {
        let group = &name.replace('-', "");
        generation(&both, name, 64)?;
        let fixed = format!("-pkeyopt hexikme:{}", "5a".repeat(32));
        let encapsulate = "pkeyutl -encap -pubin -inkey pub -out out -secret out2";
        both.same(&format!("{encapsulate} {fixed}"))?
            .ran("encapsulate", group)?
            .keep_result_as("ciphertext")?;
        both.refused(&format!("{encapsulate} -pkeyopt hexikme:5a"))?;
        let decapsulate = "pkeyutl -decap -secret out -in ciphertext -inkey";
        stored_forms(&both, name, decapsulate, ("decapsulate", group))?;

        // Implicit rejection gives the same secret too.
        let mut ciphertext = both.folder.read("ciphertext")?;
        ciphertext[0] ^= 1;
        fs::write(both.folder.file("ciphertext"), ciphertext)?;
        both.same(&format!("{decapsulate} key"))?;
        both.refused("pkeyutl -decap -secret out -in message -inkey key")?;
    }
    // A KEM's key cannot sign, so a CA puts it in a certificate.
    both.stock(
        "req -x509 -newkey ML-DSA-44 -noenc -keyout ca.key -out ca \
         -subj /CN=ca -addext basicConstraints=CA:TRUE",
    )?;
    both.crosswise(
        "x509 -new -subj /CN=kem -force_pubkey pub -CA ca -CAkey ca.key -out cert",
        "verify -CAfile ca cert",
    )?;
    both.same("x509 -in cert -text -pubkey")?;
    if openssl.is_at_least(3, 6) {
        both.crosswise(
            "cms -encrypt -aes256 -in message -out out cert",
            "cms -decrypt -in out -inkey key -recip cert",
        )?
        .ran("decapsulate", "MLKEM1024")?;
    }
    bad_keys(&both, examples)?;

    let speed = both
        .folder
        .run(Setup::Kemlane, "speed -seconds 1 ML-KEM-768")?;
    speed.require("decaps/s")?;
    ensure!(!speed.stderr.contains("error"), "{speed}");
    both.ran("decapsulate", "MLKEM768")?;
    Ok(both.summary())
}

pub(super) fn ml_dsa(openssl: &Installation, ours: Setup, examples: &Path) -> Result<String> {
    let both = Comparison::new(openssl, ours)?;
    for name in ML_DSA {
        generation(&both, name, 32)?;
        stored_forms(&both, name, SIGN_ALIKE, ("sign", name))?;
        signing_options(&both, name, &["mu:1"], 32)?;
        signatures(&both, Some(name))?;
        certificates(&both, Some(name))?;
    }
    both.refused("pkeyutl -sign -rawin -in pub -out out -inkey key -pkeyopt mu:1")?;
    signing_rules(&both)?;
    bad_keys(&both, examples)?;
    Ok(both.summary())
}

/// The sets differ only in what [`slh_dsa_sets`] compares, so the quickest stands for all.
pub(super) fn slh_dsa(openssl: &Installation, ours: Setup) -> Result<String> {
    let both = Comparison::new(openssl, ours)?;
    let generate = format!("genpkey -algorithm {QUICK_SLH_DSA}");
    both.refused(&format!("{generate} -pkeyopt hexseed:c3"))?;
    both.crosswise(&format!("{generate} -out key"), "pkey -check -in key")?;
    describe(&both)?;
    for key in containers(&both, "")? {
        both.same(&format!("{SIGN_ALIKE} {key}"))?
            .ran("sign", QUICK_SLH_DSA)?;
    }
    signing_options(&both, QUICK_SLH_DSA, &[], 16)?;
    signatures(&both, Some(QUICK_SLH_DSA))?;
    certificates(&both, Some(QUICK_SLH_DSA))?;
    signing_rules(&both)?;
    Ok(both.summary())
}

/// One seed gives the same key, and the key the same deterministic signature.
pub(super) fn slh_dsa_sets(openssl: &Installation, hash: &str) -> Result<String> {
    let both = Comparison::new(openssl, Setup::Kemlane)?;
    let mut names = Vec::new();
    for (bits, speed) in [128, 192, 256]
        .into_iter()
        .flat_map(|it| [(it, 's'), (it, 'f')])
    {
        let name = format!("SLH-DSA-{hash}-{bits}{speed}");
        let seed: String = (0..3 * bits / 8)
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let generate = format!("genpkey -algorithm {name} -pkeyopt hexseed:{seed}");
        both.same(&format!("{generate} -out out -outpubkey pub"))?
            .keep_result_as("key")?;
        both.same(&format!("{SIGN_ALIKE} key"))?
            .ran("sign", &name)?
            .keep_result_as("signature")?;
        both.same(&format!("{VERIFY} message"))?
            .ran("verify", &name)?;
        both.refused(&format!("{VERIFY} other-message"))?;
        names.push(format!("{bits}{speed}"));
    }
    Ok(names.join(", "))
}

/// Before 3.5 there is nothing to replace, so `peer` judges the files, and makes them too.
pub(super) fn added_signatures(openssl: &Installation, peer: &Installation) -> Result<String> {
    let both = Comparison::new(openssl, Setup::Kemlane)?.against(peer);
    for name in ML_DSA.into_iter().chain([QUICK_SLH_DSA]) {
        both.crosswise(
            &format!("genpkey -algorithm {name} -out key"),
            "pkey -check -in key",
        )?;
        describe(&both)?;
        for key in containers(&both, "")? {
            both.same(&format!("{SIGN_ALIKE} {key}"))?
                .ran("sign", name)?;
        }
        signatures(&both, Some(name))?;
        certificates(&both, Some(name))?;
    }
    Ok(both.summary())
}

/// Each option changes the signature as it does stock's. `n` is the length of the randomness.
fn signing_options(both: &Comparison, name: &str, more: &[&str], n: usize) -> Result<()> {
    for option in ["context-string:abc", "message-encoding:0"]
        .iter()
        .chain(more)
    {
        both.same(&format!("{SIGN_ALIKE} key -pkeyopt {option}"))?
            .ran("sign", name)?
            .keep_result_as("signature")?;
        both.same(&format!("{VERIFY} message -pkeyopt {option}"))?
            .ran("verify", name)?;
        both.refused(&format!("{VERIFY} message"))?;
    }
    both.same(&format!(
        "pkeyutl -sign -rawin -in message -out out -inkey key -pkeyopt hextest-entropy:{}",
        "5a".repeat(n)
    ))
    .map(drop)
}

/// What FIPS 204 and FIPS 205 both ask of a signer.
fn signing_rules(both: &Comparison) -> Result<()> {
    both.refused(&format!(
        "{SIGN} -pkeyopt context-string:{}",
        "a".repeat(256)
    ))?;
    both.refused(&format!("{SIGN} -pkeyopt hextest-entropy:5a"))?;
    both.refused(&format!("{SIGN} -digest sha256"))?;
    let hedged = || {
        both.ours(SIGN)?;
        both.folder.read("signature")
    };
    ensure!(hedged()? != hedged()?, "signing is deterministic unasked");
    Ok(())
}

fn provider_option(algorithm: &str, setting: &str) -> String {
    format!("-provparam {}.{setting}", algorithm[..6].to_lowercase())
}

/// Leaves a key with its seed in `key`, and its public key in `pub`.
fn generation(both: &Comparison, name: &str, seed_len: usize) -> Result<()> {
    let generate = format!("genpkey -algorithm {name}");
    both.crosswise(&format!("{generate} -out key"), "pkey -check -in key")?;
    let from_seed = format!("{generate} -pkeyopt hexseed:{}", "c3".repeat(seed_len));
    both.refused(&format!("{from_seed}00"))?;
    both.same(&format!(
        "{generate} -text -pkeyopt seed:{}",
        "s".repeat(seed_len)
    ))?;
    for setting in [
        "retain_seed=no",
        "output_formats=seed-only",
        "output_formats=priv-only",
    ] {
        both.same(&format!("{from_seed} {}", provider_option(name, setting)))?;
    }
    both.same(&format!("{from_seed} -out out -outpubkey out2"))?
        .keep_result_as("key")?;
    for setting in ["retain_seed=no", "prefer_seed=no"] {
        both.same(&format!("pkey -in key {}", provider_option(name, setting)))?;
    }
    describe(both)
}

/// Leaves the public key of `key` in `pub`.
fn describe(both: &Comparison) -> Result<()> {
    both.same("pkey -in key -check -text")?;
    both.same("pkey -in key -pubout -out out")?
        .keep_result_as("pub")?;
    both.same("pkey -pubin -in pub -pubcheck -text")?;
    both.same("pkey -pubin -in pub -outform DER -out out")
        .map(drop)
}

/// Stores `key` as PEM, as DER and encrypted, and returns the arguments that read each.
fn containers(both: &Comparison, options: &str) -> Result<[&'static str; 3]> {
    both.same(&format!("pkey -in key -out out {options}"))?
        .keep_result_as("key.pem")?;
    both.same(&format!("pkey -in key -out out -outform DER {options}"))?
        .keep_result_as("key.der")?;
    // Where the provider writes the keys, it leaves encrypting them to `pkcs8`.
    let encrypt = match both.is_within_one_version() {
        true => "pkey -aes128",
        false => "pkcs8 -topk8",
    };
    both.crosswise(
        &format!("{encrypt} -in key -passout pass:word -out key.enc {options}"),
        "pkey -in key.enc -passin pass:word -check",
    )?;
    Ok(["key.pem", "key.der", "key.enc -passin pass:word"])
}

/// Reads and uses `key` in each form. The middle level also takes each container and rare form.
fn stored_forms(both: &Comparison, name: &str, usage: &str, event: (&str, &str)) -> Result<()> {
    let thorough = name == ML_KEM[1] || name == ML_DSA[1];
    for (index, form) in FORMS.iter().enumerate().take(if thorough { 6 } else { 3 }) {
        let option = provider_option(name, &format!("output_formats={form}"));
        let keys = if thorough && index < 3 {
            containers(both, &option)?.to_vec()
        } else {
            both.stock(&format!("pkey -in key -out key.pem {option}"))?;
            vec!["key.pem"]
        };
        for key in keys {
            both.same(&format!("pkey -check -text -in {key}"))
                .context(*form)?;
            both.same(&format!("{usage} {key}"))
                .context(*form)?
                .ran(event.0, event.1)?;
        }
    }
    Ok(())
}

/// `ours` names the algorithm if Kemlane must be the one that signs and verifies.
fn signed(both: &Comparison, ours: Option<&str>, sign: &str, verify: &str) -> Result<()> {
    both.crosswise(sign, verify)?;
    if let Some(name) = ours {
        both.ran("sign", name)
            .and_then(|both| both.ran("verify", name))
            .context(sign.to_owned())?;
    }
    Ok(())
}

fn signatures(both: &Comparison, ours: Option<&str>) -> Result<()> {
    signed(both, ours, SIGN, &format!("{VERIFY} message"))?;
    both.refused(&format!("{VERIFY} other-message"))?;
    let verify = "dgst -verify pub -signature out";
    signed(
        both,
        ours,
        "dgst -sign key -out out message",
        &format!("{verify} message"),
    )?;
    both.refused(&format!("{verify} other-message"))
}

/// Leaves a certificate for `key` in `cert`.
fn certificates(both: &Comparison, ours: Option<&str>) -> Result<()> {
    for (sign, verify) in [
        (
            "req -x509 -key key -subj /CN=ca -addext basicConstraints=CA:TRUE -out ca",
            "verify -check_ss_sig -CAfile ca ca",
        ),
        (
            "req -new -key key -subj /CN=leaf -out csr",
            "req -in csr -verify -noout",
        ),
        (
            "x509 -req -in csr -CA ca -CAkey key -out cert",
            "verify -CAfile ca cert",
        ),
    ] {
        signed(both, ours, sign, verify)?;
    }
    // Before 3.5, CMS asks every signature to take a digest.
    if both.is_within_one_version() {
        let sign = "cms -sign -md sha512 -nodetach -in message -signer cert -inkey key -out out";
        signed(both, ours, sign, "cms -verify -in out -CAfile ca")?;
    }
    both.same("x509 -in cert -text -pubkey")?;
    both.crosswise(
        "pkcs12 -export -in cert -inkey key -certfile ca -passout pass:word -out bundle",
        "pkcs12 -in bundle -passin pass:word -noenc -out unpacked",
    )?;
    both.same("pkcs12 -in bundle -passin pass:word -noenc")?;
    both.same("pkcs8 -topk8 -nocrypt -in unpacked")?;
    both.crosswise(
        "pkcs8 -topk8 -in key -passout pass:word -outform DER -out wrapped",
        "pkcs8 -in wrapped -inform DER -passin pass:word",
    )?;
    both.same("pkcs8 -in wrapped -inform DER -passin pass:word")
        .map(drop)
}

/// The inconsistent private keys in the IETF's examples.
fn bad_keys(both: &Comparison, examples: &Path) -> Result<()> {
    let mut count = 0;
    for entry in examples
        .read_dir()
        .context("cannot list the example keys")?
    {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with("bad-") {
            fs::copy(entry.path(), both.folder.file(&name))?;
            both.refused(&format!("pkey -check -noout -in {name}"))?;
            count += 1;
        }
    }
    ensure!(count > 0, "{} has no bad keys", examples.display());
    Ok(())
}
