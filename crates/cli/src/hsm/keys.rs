//! `kemlane hsm keygen`, `keys`, `pub` and `destroy`.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kemlane_hsm::{Device, DeviceKey, NO_END, Side, TokenKey, TokenUri};
use kemlane_pki::{Existing, Output, check_outputs, kem_public_key_pem, write_files};
use kemlane_suite::Kem;
use serde_json::json;

use super::pin::PinArgs;
use super::{Access, Login};
use crate::args::UsageError;
use crate::kem::Force;
use crate::terminal::print;

#[derive(clap::Args)]
pub(crate) struct KeygenArgs {
    /// The daemon's Unix socket, or the device's serial port
    #[arg(long, value_name = "PATH", visible_alias = "socket")]
    #[arg(required_unless_present = "token")]
    hsm: Option<PathBuf>,

    /// Make a server's key in a PKCS#11 token instead: pkcs11:object=NAME?module-path=FILE
    // Parsed later: clap would repeat a bad value, and any PIN in it.
    #[arg(long, value_name = "URI", conflicts_with_all = ["hsm", "purpose", "lifetime"])]
    token: Option<String>,

    #[command(flatten)]
    pin: PinArgs,

    /// ML-KEM-512, ML-KEM-768 or ML-KEM-1024
    #[arg(long, default_value = "ML-KEM-768", value_parser = algorithm)]
    alg: &'static Kem,

    /// The side of a connection that the key may prove
    #[arg(
        long,
        value_name = "SIDE",
        default_value = "server",
        ignore_case = true
    )]
    #[arg(value_parser = PossibleValuesParser::new(["server", "client"]).map(side))]
    purpose: Side,

    #[command(flatten)]
    lifetime: Lifetime,

    #[command(flatten)]
    output: PublicFile,
}

#[derive(clap::Args)]
pub(crate) struct Lifetime {
    /// After this time the device refuses the key, whatever its certificate says [default: never]
    #[arg(long, value_name = "TIME", value_parser = lifetime)]
    lifetime: Option<Duration>,
}

impl Lifetime {
    fn get(&self) -> Duration {
        self.lifetime.unwrap_or(Duration::MAX)
    }
}

#[derive(clap::Args)]
pub(crate) struct KeyArgs {
    /// The key, as `kemlane hsm keys` lists it
    #[arg(value_parser = id)]
    id: u32,

    #[command(flatten)]
    access: Access,
}

#[derive(clap::Args)]
pub(crate) struct PublicFile {
    /// Where to write the public key, for `kemlane cert issue --pub`
    #[arg(long = "pub", value_name = "FILE", visible_alias = "out")]
    public: Option<PathBuf>,

    #[command(flatten)]
    force: Force,
}

pub(super) fn generate(args: KeygenArgs) -> anyhow::Result<()> {
    let (file, existing) = (args.output.public.as_deref(), args.output.force.into());
    check_outputs(file.as_slice(), &[], existing)?;
    if let Some(uri) = &args.token {
        return generate_in_token(uri, &args.pin, args.alg, file, existing);
    }
    let device = Device::new(&args.hsm.unwrap_or_default())?;
    let login = Login::new(device, || args.pin.read())?;
    let key = (login.device).generate(args.alg, args.purpose, args.lifetime.get())?;
    let (id, kem, side) = (key.id, key.kem, key.side);
    print(&format!(
        "Made hsm:{id}, a {side}'s {} key, {}.\n",
        kem.name(),
        validity(&key)
    ))?;
    let written = file.map_or(Ok(()), |file| {
        write(&pem(kem, &key.public)?, file, existing)
    });
    written.with_context(|| format!("get the public key with `kemlane hsm pub {id}`"))
}

/// The public key is printed unless a file takes it, since no command fetches it later.
fn generate_in_token(
    uri: &str,
    pin: &PinArgs,
    kem: &'static Kem,
    file: Option<&Path>,
    existing: Existing,
) -> anyhow::Result<()> {
    let uri: TokenUri = uri.parse().map_err(|why| UsageError(format!("{why}")))?;
    let pin = pin.read_for_token_by_default()?;
    let pem = pem(kem, &TokenKey::generate(&uri, &pin, kem)?)?;
    match file.map(|file| write(&pem, file, existing)) {
        Some(Ok(())) => print(&format!("Made an {} key in the token.\n", kem.name())),
        Some(failed) => {
            print(&pem).and(failed.context("the key was made; its public half is above"))
        }
        None => print(&pem),
    }
}

pub(super) fn list(access: &Access, as_json: bool) -> anyhow::Result<()> {
    let keys = access.log_in()?.device.keys()?;
    if as_json {
        let object = |key: &DeviceKey| {
            json!({
                "id": key.id,
                "algorithm": key.kem.name(),
                "purpose": key.side.to_string(),
                "expired": key.time_left.is_zero(),
                "seconds_left": key.time_left.as_secs(),
            })
        };
        let list: serde_json::Value = keys.iter().map(object).collect();
        return print(&format!("{list:#}\n"));
    }
    let line = |id: &str, kem: &str, side: &str, until: &str| {
        format!("{id:<7} {kem:<13}{side:<9}{until}\n")
    };
    let mut table = line("Id", "Algorithm", "Purpose", "Valid until");
    for key in &keys {
        let (id, side) = (key.id.to_string(), key.side.to_string());
        table += &line(&id, key.kem.name(), &side, &expiry(key));
    }
    print(&table)
}

pub(super) fn export(args: &KeyArgs, output: PublicFile) -> anyhow::Result<()> {
    let key = args.access.log_in()?.device.key(args.id)?;
    let pem = pem(key.kem, &key.public)?;
    match output.public {
        Some(file) => write(&pem, &file, output.force.into()),
        None => print(&pem),
    }
}

pub(super) fn extend(args: &KeyArgs, lifetime: &Lifetime) -> anyhow::Result<()> {
    let key = args
        .access
        .log_in()?
        .device
        .extend(args.id, lifetime.get())?;
    print(&format!("hsm:{} is {}.\n", key.id, validity(&key)))
}

pub(super) fn destroy(args: &KeyArgs) -> anyhow::Result<()> {
    args.access.log_in()?.device.destroy(args.id)?;
    print(&format!("Destroyed hsm:{}.\n", args.id))
}

fn write(pem: &str, file: &Path, existing: Existing) -> anyhow::Result<()> {
    let outputs = [Output::public(file, pem.as_bytes())];
    Ok(write_files(&outputs, &[], existing)?)
}

fn pem(kem: &'static Kem, public: &[u8]) -> anyhow::Result<String> {
    kem_public_key_pem(kem, public).context("cannot encode the public key")
}

fn is_endless(key: &DeviceKey) -> bool {
    key.time_left.as_secs() == u64::from(NO_END)
}

fn validity(key: &DeviceKey) -> String {
    match is_endless(key) {
        true => "valid with no end".into(),
        false => format!("valid until {}", expiry(key)),
    }
}

fn expiry(key: &DeviceKey) -> String {
    match key.time_left {
        Duration::ZERO => "expired".into(),
        _ if is_endless(key) => "no end".into(),
        left => humantime::format_rfc3339_seconds(SystemTime::now() + left).to_string(),
    }
}

fn algorithm(name: &str) -> Result<&'static Kem, &'static str> {
    let kem = Kem::by_name(name).ok();
    kem.filter(|kem| kemlane_hsm::has_kem(kem))
        .ok_or("an HSM keeps ML-KEM-512, ML-KEM-768 and ML-KEM-1024 keys, and does not sign")
}

fn side(name: String) -> Side {
    match name.eq_ignore_ascii_case("client") {
        true => Side::Client,
        false => Side::Server,
    }
}

/// A unit is required, as in `cert issue`.
fn lifetime(text: &str) -> Result<Duration, &'static str> {
    let fits = |time: &Duration| (1..=u32::MAX.into()).contains(&time.as_secs());
    (Some(crate::args::lifetime(text)?).filter(fits))
        .ok_or("expected a time with a unit, from 1s to 136y, such as 12h or 90d")
}

fn id(text: &str) -> Result<u32, &'static str> {
    let number = text.strip_prefix("hsm:").unwrap_or(text);
    number.parse().or(Err("expected an id, such as 1 or hsm:1"))
}
