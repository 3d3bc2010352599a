//! liboqs's known answers for XMSS and XMSS^MT: one key and one signature for each set.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kemlane_xmss::{Backend, ParameterSet, hazmat};

use super::{entries, report};

/// Keys that take more hashes than this are not generated again.
const MOST_KEYGEN_HASHES: u64 = 8_000_000;

struct Case {
    set: ParameterSet,
    public_key: Vec<u8>,
    secret_key: Vec<u8>,
    message: Vec<u8>,
    signature: Vec<u8>,
}

pub(super) fn check(dir: &Path) -> Result<()> {
    let files = entries(&dir.join("xmss"), |name| name.ends_with(".rsp"))?;
    let read = |path: &Path| Case::read(path).with_context(|| path.display().to_string());
    let cases: Vec<_> = files.iter().map(|path| read(path)).collect::<Result<_>>()?;
    for backend in Backend::available() {
        let (mut refused, mut reproduced) = (0, 0);
        for case in &cases {
            let context = || format!("{} on backend {backend}", case.set);
            refused += case.verify(backend).with_context(context)?;
            if case.set.keygen_hashes() <= MOST_KEYGEN_HASHES {
                case.reproduce(backend).with_context(context)?;
                reproduced += 1;
            }
        }
        println!("backend {backend}");
        report("XMSS signatures verified", cases.len())?;
        report(
            "XMSS signatures, messages and keys refused once damaged",
            refused,
        )?;
        report("XMSS keys and signatures made from their seeds", reproduced)?;
    }
    Ok(())
}

impl Case {
    fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path)?;
        let field = |name: &str| {
            let mut fields = text.lines().filter_map(|line| line.split_once(" = "));
            let found = fields.find(|(key, _)| *key == name);
            anyhow::Ok(hex::decode(found.with_context(|| format!("no {name}"))?.1)?)
        };
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Self {
            set: ParameterSet::by_name(&name).context("no parameter set has this name")?,
            public_key: field("pk")?,
            secret_key: field("sk")?,
            message: field("msg")?,
            signature: field("sm")?,
        })
    }

    /// Returns how many damaged inputs were refused.
    fn verify(&self, backend: Backend) -> Result<usize> {
        let family = self.set.family();
        let named = ParameterSet::of_public_key(family, &self.public_key)?;
        ensure!(named == self.set, "its id is that of {named}");
        let verify = |[key, message, signature]: &[Vec<u8>; 3]| {
            hazmat::verify(backend, family, key, message, signature)
        };
        let good = [&self.public_key, &self.message, &self.signature].map(Vec::clone);
        verify(&good)?;
        let mut refused = 0;
        for (part, bytes) in good.iter().enumerate() {
            let last = bytes.len() - 1;
            for byte in (0..last).step_by(last / 8).chain([last]) {
                let mut damaged = good.clone();
                damaged[part][byte] ^= 1 << (byte % 8);
                ensure!(
                    verify(&damaged).is_err(),
                    "byte {byte} of input {part} is ignored"
                );
                refused += 1;
            }
        }
        Ok(refused)
    }

    /// The secret key is the id, the index, S_XMSS, SK_PRF, the root, SEED and a traversal state.
    fn reproduce(&self, backend: Backend) -> Result<()> {
        let root_and_seed = &self.public_key[4..];
        let n = root_and_seed.len() / 2;
        let mut windows = self.secret_key.windows(2 * n);
        let end = windows.position(|window| window == root_and_seed);
        let start = end.and_then(|end| end.checked_sub(2 * n));
        let start = start.context("the secret key does not hold the public key")?;
        let seeds = [&self.secret_key[start..][..2 * n], &root_and_seed[n..]].concat();
        let (public_key, signature) =
            hazmat::generate_and_sign(backend, self.set, &seeds, 0, &self.message)?;
        ensure!(public_key == self.public_key, "the public key differs");
        ensure!(signature == self.signature, "the signature differs");
        Ok(())
    }
}
