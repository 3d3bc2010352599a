//! A KEMTLS server whose key is in a PKCS#11 token: kryoptic, on a database made for the check.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use cryptoki::context::{CInitializeArgs, CInitializeFlags, Pkcs11};
use cryptoki::session::UserType;
use cryptoki::types::AuthPin;
use tempfile::TempDir;

use crate::process::{self, Signal};
use crate::server::Server;
use crate::workspace;

const PIN: &str = "a PIN for the check";
const PROTOCOLS: [&str; 3] = ["kemtls", "kemtls-pdk", "pqlim"];

#[derive(clap::Args)]
pub struct Options {
    /// kryoptic's library, with its post-quantum mechanisms
    #[arg(long, value_name = "FILE", env = "KEMLANE_PKCS11_MODULE")]
    module: PathBuf,

    /// Only set the token up. The module finds it through its process's environment.
    #[arg(long, hide = true)]
    initialise: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let module = std::path::absolute(&options.module)?;
    if options.initialise {
        return initialise(&module);
    }
    let site = Site::new(module)?;
    for kem in ["ML-KEM-512", "ML-KEM-768", "ML-KEM-1024"] {
        site.serve_from_token(kem)?;
        println!("ok  {kem}: made in the token, certified, and served over {PROTOCOLS:?}");
    }
    site.refusals()?;
    println!("ok  a wrong PIN, a wrong, missing or ambiguous key, and a taken name are refused");
    Ok(())
}

fn initialise(module: &Path) -> Result<()> {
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
    Ok(session.init_pin(&pin)?)
}

struct Site {
    dir: TempDir,
    module: PathBuf,
    kemlane: PathBuf,
}

impl Site {
    fn new(module: PathBuf) -> Result<Self> {
        let site = Self {
            dir: TempDir::new()?,
            module,
            kemlane: workspace::release_binary()?,
        };
        let conf = "[[slots]]\nslot = 1\ndbtype = \"sqlite\"\ndbargs = \"token.sql\"\n";
        fs::write(site.dir.path().join("token.conf"), conf)?;
        let mut initialise = site.command(&env::current_exe()?, "pkcs11 --initialise --module");
        process::run(initialise.arg(&site.module))?;
        site.run("cert keygen --alg ML-DSA-44 --key ca.key")?;
        site.run("cert issue --root --ca-key ca.key --subject CN=ca --out ca.pem")?;
        Ok(site)
    }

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
        for (args, pin, message) in [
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
        ] {
            let mut command = self.command(&self.kemlane, &args);
            process::fails(command.env("KEMLANE_PIN", pin), 1)?.require(message)?;
        }
        Ok(())
    }

    fn uri(&self, key: &str) -> String {
        let bytes = self.module.as_os_str().as_encoded_bytes().iter();
        let module: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
        format!("pkcs11:token=check;{key}?module-path={module}")
    }

    fn run(&self, args: &str) -> Result<process::Output> {
        process::run(&mut self.command(&self.kemlane, args))
    }

    fn command(&self, program: &Path, args: &str) -> Command {
        let mut command = process::command(&self.dir, program, args);
        command.env("KEMLANE_PIN", PIN);
        command.env("KEMLANE_STATE_DIR", self.dir.path().join("state"));
        command.env("KRYOPTIC_CONF", self.dir.path().join("token.conf"));
        command
    }
}
