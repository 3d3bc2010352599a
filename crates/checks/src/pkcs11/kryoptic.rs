//! Post-quantum keys in kryoptic.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::mechanism::Mechanism;
use cryptoki::object::{Attribute, MlDsaParameterSetType};
use cryptoki::session::UserType;
use cryptoki::types::AuthPin;

use super::site::{PIN, Site};
use crate::process::{self, Signal};
use crate::server::Server;

const PROTOCOLS: [&str; 3] = ["kemtls", "kemtls-pdk", "pqlim"];
const ML_DSA: [(&str, MlDsaParameterSetType); 3] = [
    ("ML-DSA-44", MlDsaParameterSetType::ML_DSA_44),
    ("ML-DSA-65", MlDsaParameterSetType::ML_DSA_65),
    ("ML-DSA-87", MlDsaParameterSetType::ML_DSA_87),
];

pub(super) fn check(module: PathBuf, openssl: &Path) -> Result<()> {
    let site = Site::new(module)?;
    let conf = "[[slots]]\nslot = 1\ndbtype = \"sqlite\"\ndbargs = \"token.sql\"\n";
    fs::write(site.path("token.conf"), conf)?;
    let mut initialise = site.command(env::current_exe()?, "pkcs11 --initialise --module");
    process::run(initialise.arg(&site.module))?;
    site.make_files()?;

    for kem in ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"] {
        site.serve_from_token(kem)?;
        println!("ok  {kem}: made in the token, certified, and served over {PROTOCOLS:?}");
    }
    site.refusals()?;
    println!("ok  a wrong PIN, a wrong, missing or ambiguous key, and a taken name are refused");
    for (name, _) in ML_DSA {
        site.sign_as_ca(name, openssl).context(name)?;
        (site.sign_as_server(name, openssl, &["-tls1_3"])).context(name)?;
        println!("ok  {name} in kryoptic signs as a CA, and as a server on both engines");
    }
    Ok(())
}

/// It also makes the ML-DSA keys, which OpenSC's tool cannot.
pub(super) fn initialise(module: &Path) -> Result<()> {
    let module = Pkcs11::new(module)?;
    module.initialize(CInitializeArgs::new(CInitializeFlags::OS_LOCKING_OK))?;
    let slot = *module.get_all_slots()?.first().context("no slot")?;
    // Initialising erases a token, so it must be the one in our own database.
    let token = module.get_token_info(slot)?;
    ensure!(
        token.manufacturer_id().contains("Kryoptic") && !token.token_initialized(),
        "the module's token is not a new one of kryoptic's"
    );
    let pin = AuthPin::from(PIN);
    module.init_token(slot, &pin, "check")?;
    let session = module.open_rw_session(slot)?;
    session.login(UserType::So, Some(&pin))?;
    session.init_pin(&pin)?;
    session.logout()?;
    session.login(UserType::User, Some(&pin))?;
    for (name, set) in ML_DSA {
        let kept = [Attribute::Token(true), Attribute::Label(name.into())];
        let public = [&kept[..], &[Attribute::ParameterSet(set.into())]].concat();
        let private = [&kept[..], &[Attribute::Sign(true)]].concat();
        session.generate_key_pair(&Mechanism::MlDsaKeyPairGen, &public, &private)?;
    }
    Ok(())
}

impl Site {
    fn serve_from_token(&self, kem: &str) -> Result<()> {
        let uri = self.uri(&format!("object={kem}"));
        self.run(&format!(
            "hsm keygen --alg {kem} --token {uri} --pub {kem}.pub"
        ))?;
        self.run(&format!(
            "cert issue --ca ca.pem --ca-key ca.key --pub {kem}.pub --name localhost --out {kem}.pem"
        ))?;
        let (cert, protocols) = (format!("{kem}.pem"), PROTOCOLS.join(","));
        let flags = format!("--cert {cert} --key {uri} --protocol {protocols}");
        let server = Server::start(self.command(&self.kemlane, ""), &flags)?;
        let connect = format!("connect {} --servername localhost --get /", server.address);
        let scheme = kem.to_lowercase().replace('-', "");
        let fetch = |protocol: &str| {
            let trust = match protocol {
                "kemtls-pdk" => format!("--server-cert {cert}"),
                _ => "--ca ca.pem".into(),
            };
            let output = self.run(&format!("{connect} {trust} --protocol {protocol} --json"))?;
            let report: serde_json::Value = serde_json::from_str(&output.stdout)?;
            let is_good = report["status"] == 200 && report["authentication"] == scheme;
            ensure!(is_good && report["protocol"] == protocol, "{output}");
            Ok(())
        };
        PROTOCOLS.into_iter().try_for_each(fetch)?;
        // A reload opens the key again while the old session is still in use.
        server.process.signal(Signal::HUP)?;
        server.process.wait_for_text("reloaded")?;
        fetch("kemtls")
    }

    fn refusals(&self) -> Result<()> {
        let serve = |key: &str| {
            let key = self.uri(key);
            format!("serve --listen 0 --protocol kemtls --cert ML-KEM-768.pem --key {key}")
        };
        let keygen = |key: &str| format!("hsm keygen --token {}", self.uri(key));
        self.run(&keygen("object=other"))?.require("PUBLIC KEY")?;
        self.refuses(&[
            (serve("object=ML-KEM-768"), "wrong", "refuses the PIN"),
            (serve("object=other"), PIN, "not that of the certificate"),
            (
                serve("object=ML-KEM-512"),
                PIN,
                "not that of the certificate",
            ),
            (serve("object=none"), PIN, "0 ML-KEM keys match"),
            (serve("type=private"), PIN, "4 ML-KEM keys match"),
            (serve("serial=none"), PIN, "0 tokens match"),
            (keygen("object=other"), PIN, "already has a key"),
            (keygen("object=other;id=%01"), PIN, "already has a key"),
            (keygen("type=private"), PIN, "must name the new key"),
        ])
    }
}
