//! A CA that signs whatever it is told to.

use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use der::asn1::{AnyRef, BitStringRef};
use der::{Decode, Encode};
use kemlane_crypto::{Alert, Presented, Verifier};
use kemlane_pki::{Chain, Demand, Policy, Roots};
use rcgen::{
    BasicConstraints, CertificateParams, CustomExtension, DistinguishedName, DnType, IsCa, Issuer,
    KeyPair, SigningKey, date_time_ymd,
};
use tempfile::TempDir;

pub(crate) type Edit = fn(&mut CertificateParams);

/// A certificate and its key.
pub(crate) struct Holder {
    pub(crate) der: Vec<u8>,
    pub(crate) params: CertificateParams,
    pub(crate) key: KeyPair,
}

impl Holder {
    pub(crate) fn root(name: &str, edit: impl FnOnce(&mut CertificateParams)) -> Self {
        Self::new(name, true, None, edit)
    }

    pub(crate) fn ca(&self, name: &str, edit: impl FnOnce(&mut CertificateParams)) -> Self {
        Self::new(name, true, Some(self), edit)
    }

    /// For `a.example`.
    pub(crate) fn leaf(&self, edit: impl FnOnce(&mut CertificateParams)) -> Self {
        Self::new("leaf", false, Some(self), edit)
    }

    fn new(
        name: &str,
        is_ca: bool,
        issuer: Option<&Self>,
        edit: impl FnOnce(&mut CertificateParams),
    ) -> Self {
        Self::with_key(&rcgen::PKCS_ECDSA_P256_SHA256, name, is_ca, issuer, edit)
    }

    pub(crate) fn with_key(
        algorithm: &'static rcgen::SignatureAlgorithm,
        name: &str,
        is_ca: bool,
        issuer: Option<&Self>,
        edit: impl FnOnce(&mut CertificateParams),
    ) -> Self {
        let hosts = Vec::from_iter((!is_ca).then(|| "a.example".into()));
        let mut params = CertificateParams::new(hosts).unwrap();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(DnType::CommonName, name);
        params.serial_number = Some(name.as_bytes().to_vec().into());
        if is_ca {
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        }
        edit(&mut params);
        let key = KeyPair::generate_for(algorithm).unwrap();
        let certificate = match issuer {
            Some(issuer) => params.signed_by(&key, &issuer.issuer()),
            None => params.self_signed(&key),
        };
        let der = certificate.unwrap().der().to_vec();
        Self { der, params, key }
    }

    pub(crate) fn issuer(&self) -> Issuer<'_, &KeyPair> {
        Issuer::from_params(&self.params, &self.key)
    }

    /// Changes the fields in the body of a certificate or a CRL, and signs it again.
    pub(crate) fn resign(&self, der: &[u8], edit: impl FnOnce(&mut Vec<Vec<u8>>)) -> Vec<u8> {
        let mut parts = fields(der);
        let mut body = fields(&parts[0]);
        edit(&mut body);
        parts[0] = sequence(&body);
        let signature = self.key.sign(&parts[0]).unwrap();
        let signature = BitStringRef::from_bytes(&signature).unwrap();
        parts[2] = signature.to_der().unwrap();
        sequence(&parts)
    }
}

pub(crate) fn fields(der: &[u8]) -> Vec<Vec<u8>> {
    let fields = Vec::<AnyRef<'_>>::from_der(der).unwrap();
    fields.iter().map(|field| field.to_der().unwrap()).collect()
}

pub(crate) fn sequence(fields: &[Vec<u8>]) -> Vec<u8> {
    tlv(0x30, fields.concat())
}

pub(crate) fn tlv(tag: u8, contents: impl AsRef<[u8]>) -> Vec<u8> {
    let value = AnyRef::new(der::Tag::Sequence, contents.as_ref()).unwrap();
    let mut der = value.to_der().unwrap();
    der[0] = tag;
    der
}

/// A critical extension of 2.5.29.
pub(crate) fn extension(arc: u64, value: Vec<u8>) -> CustomExtension {
    let mut extension = CustomExtension::from_oid_content(&[2, 5, 29, arc], value);
    extension.set_criticality(true);
    extension
}

/// A name with one attribute of 2.5.4 at each level: its arc, and its encoded value.
pub(crate) fn name(levels: &[(u8, Vec<u8>)]) -> Vec<u8> {
    let level = |(arc, value): &(u8, Vec<u8>)| {
        tlv(0x31, sequence(&[tlv(6, [0x55, 4, *arc]), value.clone()]))
    };
    sequence(&Vec::from_iter(levels.iter().map(level)))
}

/// The places of a version 3 certificate's fields.
pub(crate) mod field {
    pub(crate) const SERIAL: usize = 1;
    pub(crate) const ALGORITHM: usize = 2;
    pub(crate) const ISSUER: usize = 3;
    pub(crate) const VALIDITY: usize = 4;
    pub(crate) const SUBJECT: usize = 5;
    pub(crate) const KEY: usize = 6;
    pub(crate) const EXTENSIONS: usize = 7;
}

pub(crate) fn pem(label: &str, documents: &[&[u8]]) -> String {
    let block = |der: &&[u8]| der::pem::encode_string(label, Default::default(), der).unwrap();
    documents.iter().map(block).collect()
}

pub(crate) fn damaged(der: &[u8]) -> Vec<u8> {
    let mut der = der.to_vec();
    *der.last_mut().unwrap() ^= 1;
    der
}

pub(crate) fn year(year: i32) -> SystemTime {
    date_time_ymd(year, 1, 1).into()
}

/// What to verify, in 2030.
pub(crate) struct Case<'a> {
    roots: Vec<&'a [u8]>,
    chain: Vec<&'a [u8]>,
    crls: Vec<&'a [u8]>,
    exempt: Vec<String>,
    demand: Demand,
}

pub(crate) fn case<'a>(roots: &[&'a [u8]], chain: &[&'a [u8]]) -> Case<'a> {
    Case {
        roots: roots.into(),
        chain: chain.into(),
        crls: Vec::new(),
        exempt: Vec::new(),
        demand: Demand::at(year(2030)),
    }
}

impl<'a> Case<'a> {
    pub(crate) fn demanding(mut self, edit: impl FnOnce(&mut Demand)) -> Self {
        edit(&mut self.demand);
        self
    }

    pub(crate) fn crls(mut self, crls: &[&'a [u8]]) -> Self {
        self.crls = crls.into();
        self
    }

    pub(crate) fn exempting(mut self, ca: &str) -> Self {
        self.exempt.push(ca.into());
        self
    }

    /// Requires acceptance, and returns the subjects that no CRL covered.
    #[track_caller]
    pub(crate) fn accepted(&self) -> Vec<String> {
        self.run().unwrap()
    }

    #[track_caller]
    pub(crate) fn refused(&self, message: &str) {
        let error = self.run().expect_err(message);
        assert!(error.contains(message), "no {message:?} in: {error}");
    }

    /// The verdict on a server's chain in a handshake.
    pub(crate) fn in_handshake(&self) -> Result<(), Alert> {
        let chain: Vec<_> = self.chain.iter().map(|der| der.to_vec()).collect();
        let now = self.demand.time.duration_since(UNIX_EPOCH).unwrap();
        let checked =
            self.load()
                .unwrap()
                .0
                .verify_chain(&Presented::new(&chain, Some("a.example"), now));
        checked.map(drop).map_err(|rejection| rejection.alert)
    }

    fn load(&self) -> Result<(Policy, Chain), String> {
        let dir = TempDir::new().unwrap();
        let save = |name: &str, contents: &[u8]| {
            fs::write(dir.path().join(name), contents).unwrap();
            dir.path().join(name)
        };
        let certificates = |name, ders| save(name, pem("CERTIFICATE", ders).as_bytes());
        let crls = self.crls.iter().enumerate();
        let crls: Vec<_> = crls
            .map(|(i, crl)| save(&format!("{i}.crl"), crl))
            .collect();
        let roots = Roots::read(&certificates("roots", &self.roots)).unwrap();
        let policy = Policy::new(roots, &crls).map_err(|error| error.to_string())?;
        let chain = Chain::read(&certificates("chain", &self.chain));
        Ok((
            policy.exempting(&self.exempt),
            chain.map_err(|error| error.to_string())?,
        ))
    }

    fn run(&self) -> Result<Vec<String>, String> {
        let (policy, chain) = self.load()?;
        let verified = policy.verify(&chain, &self.demand);
        let verified = verified.map_err(|refusal| refusal.to_string())?;
        let uncovered = verified.without_crl().iter();
        Ok(uncovered.map(|link| link.certificate().subject()).collect())
    }
}
