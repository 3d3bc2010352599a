use std::fs;
use std::path::{Path, PathBuf};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};

/// A CA that writes `NAME.pem` and `NAME.key` into a directory.
pub(crate) struct Ca {
    dir: PathBuf,
    issuer: CertifiedIssuer<'static, KeyPair>,
}

impl Ca {
    pub(crate) fn new(dir: impl AsRef<Path>, name: &str) -> Self {
        Self::new_with(dir, name, |_| {})
    }

    pub(crate) fn new_with(
        dir: impl AsRef<Path>,
        name: &str,
        edit: fn(&mut CertificateParams),
    ) -> Self {
        let mut params = CertificateParams::new(["localhost".into()]).unwrap();
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        edit(&mut params);
        let issuer = CertifiedIssuer::self_signed(
            params,
            KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap(),
        )
        .unwrap();
        let ca = Self {
            dir: dir.as_ref().into(),
            issuer,
        };
        ca.write(name, &ca.issuer.pem(), ca.issuer.key());
        ca
    }

    /// A CA below this one.
    pub(crate) fn delegate(&self, name: &str, usages: Vec<KeyUsagePurpose>) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, name);
        (params.is_ca, params.key_usages) = (IsCa::Ca(BasicConstraints::Unconstrained), usages);
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let issuer = CertifiedIssuer::signed_by(params, key, &self.issuer).unwrap();
        self.write(name, &issuer.pem(), issuer.key());
        let dir = self.dir.clone();
        Self { dir, issuer }
    }

    /// A P-256 certificate for `host`, with `name` as its common name.
    pub(crate) fn issue(&self, name: &str, host: &str) {
        self.issue_with(name, host, |_, _| {});
    }

    pub(crate) fn issue_with(
        &self,
        name: &str,
        host: &str,
        edit: impl Fn(&mut CertificateParams, &mut KeyPair),
    ) {
        let mut key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let mut params = CertificateParams::new([host.into()]).unwrap();
        params.distinguished_name.push(DnType::CommonName, name);
        edit(&mut params, &mut key);
        self.write(
            name,
            &params.signed_by(&key, &self.issuer).unwrap().pem(),
            &key,
        );
    }

    fn write(&self, name: &str, certificate: &str, key: &KeyPair) {
        fs::write(self.dir.join(format!("{name}.pem")), certificate).unwrap();
        fs::write(self.dir.join(format!("{name}.key")), key.serialize_pem()).unwrap();
    }
}
