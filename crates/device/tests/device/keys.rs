//! Keys and handles that must be refused.

use kemlane_device::Command::*;
use kemlane_device::Purpose::Server;
use kemlane_device::Refusal::*;
use kemlane_device::{NO_END, Reply};

use crate::host::misuse::{self, CIPHERTEXT};
use crate::host::{DAY, SET, generation};
use crate::rig::Rig;

#[test]
fn misuse_is_refused() {
    for check in misuse::CHECKS {
        check(&mut Rig::new().connect(0).logged_in());
    }
}

#[test]
fn a_key_expires_on_the_second() {
    let rig = Rig::new();
    let mut host = rig.connect(0).logged_in();
    let (id, _) = host.generate(Server, DAY);
    rig.bench().now += u64::from(DAY) - 1;
    host.make(Decapsulate(id), CIPHERTEXT);
    rig.bench().now += 1;
    host.refuses(Decapsulate(id), CIPHERTEXT, Expired);
}

#[test]
fn an_expired_key_is_kept_and_can_be_extended_but_not_cut_short() {
    let rig = Rig::new();
    let mut host = rig.connect(0).logged_in();
    let (id, public) = host.generate(Server, 1);
    rig.bench().now += 1000;
    for (lifetime, left) in [(DAY, DAY), (1, DAY), (NO_END, NO_END), (DAY, NO_END)] {
        let Ok((Reply::Key(key), data)) = host.call(Extend { id, lifetime }, &[]) else {
            panic!("no key");
        };
        assert_eq!((key.seconds_left, &data), (left, &public));
        host.make(Decapsulate(id), CIPHERTEXT);
    }
}

#[test]
fn a_key_may_have_no_end() {
    let rig = Rig::new();
    let mut host = rig.connect(0).logged_in();
    let (id, _) = host.generate(Server, NO_END);
    rig.bench().now += 2 * u64::from(NO_END);
    host.make(Decapsulate(id), CIPHERTEXT);
}

#[test]
fn another_clients_keys_and_handles_do_not_exist() {
    let rig = Rig::new();
    let [mut host, mut other] = [1, 2].map(|owner| rig.connect(owner).logged_in());
    let key = host.generate(Server, DAY);
    other.refuses(Decapsulate(key.0), CIPHERTEXT, NoSuchKey);
    other.refuses(Destroy(key.0), &[], NoSuchKey);
    let (id, lifetime) = (key.0, NO_END);
    other.refuses(Extend { id, lifetime }, &[], NoSuchKey);
    assert_eq!(other.keys(), []);
    misuse::handles_of_another_session(&mut host, &mut other);
    assert_eq!(rig.connect(1).logged_in().keys(), [key]);
}

#[test]
fn a_full_device_refuses_until_there_is_room() {
    let mut host = Rig::new().connect(0).logged_in();
    let ids = [(); 16].map(|()| host.generate(Server, DAY).0);
    host.refuses(generation(Server, DAY), &[], Full);
    host.call(Destroy(ids[3]), &[]).unwrap();
    assert_eq!(host.generate(Server, DAY).0, 17);

    let offers = [(); Rig::SLOTS].map(|()| host.make(Offer(SET), &[]).0);
    host.refuses(Offer(SET), &[], Full);
    host.call(Release, &offers[3].0.to_be_bytes()).unwrap();
    host.make(Offer(SET), &[]);
}
