//! No process uses a key that another has.

use kemlane_suite::key_pool::{self, Status};

use crate::pause::during_refill;
use crate::process::{Birth, Child, isolated};
use crate::{KeyId, PLENTY, assert_distinct, draw, draw_many, fill, waiting};

const CHILDREN: usize = 64;

fn child(birth: Birth, work: impl FnOnce() -> Vec<KeyId>) -> Child {
    Child::start(birth, || work().into_flattened())
}

fn keys_of(child: Child) -> Vec<KeyId> {
    child.finish().as_chunks().0.into()
}

fn full_pool_and_children(birth: Birth) {
    isolated(|| {
        let mut keys = fill();
        let children: Vec<_> = (0..CHILDREN).map(|_| child(birth, fill)).collect();
        keys.extend(children.into_iter().flat_map(keys_of));
        assert!(waiting() > 0, "the parent lost its keys");
        keys.extend(draw_many(PLENTY));
        assert!(keys.len() > CHILDREN * PLENTY);
        assert_distinct(&keys);
    });
}

#[test]
fn forked_children_share_no_key() {
    full_pool_and_children(Birth::Fork);
}

#[test]
fn children_of_a_raw_clone_share_no_key() {
    full_pool_and_children(Birth::RawClone);
}

#[test]
fn grandchildren_share_no_key_whether_or_not_the_child_used_the_pool() {
    isolated(|| {
        let mut keys = fill();
        for birth in [Birth::Fork, Birth::RawClone] {
            keys.extend(keys_of(child(birth, || keys_of(child(birth, fill)))));
            keys.extend(keys_of(child(birth, || {
                [fill(), keys_of(child(birth, fill)), fill()].concat()
            })));
        }
        keys.extend(fill());
        assert_distinct(&keys);
    });
}

#[test]
fn a_child_born_during_a_refill_has_an_empty_pool_that_works() {
    // From before the seeds are drawn until the first key is being taken.
    for allocations in 0..6 {
        isolated(|| {
            let mut keys = Vec::new();
            let earlier = during_refill(allocations, || {
                for birth in [Birth::Fork, Birth::RawClone] {
                    keys.extend(keys_of(child(birth, || {
                        assert_eq!(key_pool::status(), Status::default());
                        let keys = fill();
                        key_pool::release();
                        assert_eq!(waiting(), 0);
                        keys
                    })));
                }
                // The shard is indeed held: this caller starts on another, and does not wait.
                let single = key_pool::status().single;
                keys.push(draw());
                assert_eq!(key_pool::status().single, single + 1);
            });
            assert_distinct(&[earlier, keys, draw_many(PLENTY)].concat());
        });
    }
}

#[test]
fn a_single_use_key_serves_no_child() {
    isolated(|| {
        let group = kemlane_suite::Group::by_name("MLKEM512TRH").unwrap();
        let mut offer = Some(group.offer().unwrap());
        let (share, sent) = group.answer(offer.as_ref().unwrap().share()).unwrap();
        let mut finish = || offer.take().unwrap().finish(&share);
        let child = Child::start(Birth::Fork, || finish().unwrap_err().to_string().into());
        assert!(child.finish().ends_with(b"this is a fork"));
        assert_eq!(finish().unwrap().expose_secret(), sent.expose_secret());
    });
}
