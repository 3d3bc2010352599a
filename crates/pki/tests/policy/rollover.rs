//! CAs with more than one key.

use rcgen::KeyUsagePurpose::{CrlSign, KeyCertSign};
use rcgen::{BasicConstraints, CertificateParams, IsCa, date_time_ymd};

use crate::crls::{crl, plain};
use crate::support::{Edit, Holder, case, damaged};

fn numbered(serial: &'static str) -> impl FnOnce(&mut CertificateParams) {
    |it| it.serial_number = Some(serial.as_bytes().to_vec().into())
}

#[test]
fn a_rollover_does_not_count_towards_a_path_length() {
    let root = Holder::root("root", |it| {
        it.is_ca = IsCa::Ca(BasicConstraints::Constrained(0))
    });
    let new = root.ca("root", |_| {});
    case(&[&root.der], &[&new.leaf(|_| {}).der, &new.der]).accepted();
    let ca = new.ca("ca", |_| {});
    (case(&[&root.der], &[&ca.leaf(|_| {}).der, &ca.der, &new.der])).refused("this chain has 1");
}

#[test]
fn key_identifiers_lead_through_many_rollovers() {
    let hinted: Edit = |it| it.use_authority_key_identifier_extension = true;
    let mut keys = vec![Holder::root("ca", hinted)];
    for last in 0..6 {
        keys.push(keys[last].ca("ca", hinted));
    }
    keys.push(keys[6].leaf(hinted));
    let ders = Vec::from_iter(keys.iter().map(|it| &it.der[..]));
    case(&ders[..1], &ders[1..]).accepted();
    // Without a leaf, the newest key is the one to verify.
    (case(&ders[..1], &[ders[1], &damaged(ders[2])])).refused("certificate 2 (CN=ca) has a bad");
}

#[test]
fn either_key_of_a_rollover_may_sign_the_crl() {
    let old = Holder::root("ca", |_| {});
    let new = old.ca("ca", numbered("new"));
    for (issuer, signer) in [(&old, &new), (&new, &old), (&new, &new)] {
        let leaf = issuer.leaf(|_| {}).der;
        let chain = || case(&[&old.der], &[&leaf, &new.der]);
        assert!(chain().crls(&[&plain(signer, &[])]).accepted().is_empty());
        (chain().crls(&[&plain(signer, &["leaf"])])).refused("1 (CN=leaf) was revoked");
        (chain().crls(&[&plain(signer, &["new"])])).refused("2 (CN=ca) was revoked");
    }
}

#[test]
fn another_keys_crl_revokes_but_does_not_stand_in_for_a_stale_one() {
    let old = Holder::root("ca", |_| {});
    let (new, leaf) = (old.ca("ca", numbered("new")), old.leaf(|_| {}).der);
    let chain = || case(&[&old.der], &[&leaf, &new.der]);
    (chain().crls(&[&plain(&old, &[]), &plain(&new, &["leaf"])])).refused("was revoked");
    let stale = crl(&old, &[], |it| it.next_update = date_time_ymd(2029, 6, 1));
    let fresh = crl(&new, &[], |it| it.crl_number = 2.into());
    chain().crls(&[&stale, &fresh]).refused("has expired");
}

#[test]
fn a_key_kept_for_crls_must_be_sound_and_from_the_path() {
    let root = Holder::root("root", |_| {});
    let ca = root.ca("ca", |it| it.key_usages = vec![KeyCertSign]);
    let (leaf, upper) = (ca.leaf(|_| {}).der, plain(&root, &["revoked"]));
    let signer = |issuer: &Holder, edit: Edit| {
        let mut signer = issuer.ca("ca", |it| {
            (it.is_ca, it.key_usages) = (IsCa::ExplicitNoCa, vec![CrlSign]);
            edit(it);
        });
        signer.params.key_usages.clear();
        (plain(&signer, &[]), signer.der)
    };
    let (list, sound) = signer(&root, |_| {});
    let lists = [&upper[..], &list];
    (case(&[&root.der], &[&sound, &leaf, &ca.der]).crls(&lists)).accepted();
    (case(&[&root.der, &sound], &[&leaf, &ca.der]).crls(&lists)).accepted();
    let stranger = "is from another key, which";
    (case(&[&root.der], &[&leaf, &ca.der]).crls(&lists)).refused(stranger);

    let branch = root.ca("branch", |_| {});
    let cases: [(_, Edit, _); _] = [
        (
            &root,
            |it| numbered("revoked")(it),
            "count: certificate 3 (CN=ca) was revoked",
        ),
        (
            &root,
            |it| it.not_after = date_time_ymd(2029, 1, 1),
            "3 (CN=ca) has expired",
        ),
        (&root, |it| it.key_usages = vec![KeyCertSign], stranger),
        (&root, |it| it.key_usages.clear(), stranger),
        (&Holder::root("root", |_| {}), |_| {}, stranger),
        (&branch, |_| {}, stranger),
    ];
    for (issuer, edit, refusal) in cases {
        let (list, signer) = signer(issuer, edit);
        let chain = case(&[&root.der], &[&leaf, &ca.der, &signer, &branch.der]);
        chain.crls(&[&upper, &list]).refused(refusal);
    }
}

#[test]
fn a_peer_cannot_hide_the_key_whose_crl_revokes_it() {
    let old = Holder::root("ca", |_| {});
    let (new, leaf) = (old.ca("ca", numbered("new")), old.leaf(|_| {}).der);
    let lists = [&plain(&old, &[])[..], &plain(&new, &["leaf"])];
    (case(&[&old.der], &[&leaf]).crls(&lists)).refused("lists its serial number");
    let decoys = [(); 8].map(|()| Holder::root("ca", |_| {}).der);
    let chain = Vec::from_iter([&leaf].into_iter().chain(&decoys).map(Vec::as_slice));
    (case(&[&old.der, &new.der], &chain).crls(&lists)).refused("was revoked");
}
