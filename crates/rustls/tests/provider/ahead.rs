//! A result that was made ahead reaches the share that it was made for, once, and nothing else.

use std::pin::pin;
use std::task::{Context, Waker};

use kemlane_rustls::ahead::{with_answer, with_offer};
use kemlane_rustls::kx_group::{MLKEM768, X25519MLKEM768};
use kemlane_suite::{Group, Offer, batch, faults};

const GROUP: &Group = &Group::X25519MLKEM768;

/// Whether rustls gets an answer to each share in turn, when only a batch's can be had.
fn answers(made_for: &Offer, shares: &[&Offer], is_too_late: bool) -> Vec<bool> {
    let answer = batch::answer(vec![(GROUP, made_for.share().into())]).pop();
    let ask = || {
        let ask = |offer: &&Offer| X25519MLKEM768.start_and_complete(offer.share()).is_ok();
        faults::with("answer X25519MLKEM768", || shares.iter().map(ask).collect())
    };
    if is_too_late {
        with_answer(answer, || ());
        return ask();
    }
    with_answer(answer, ask)
}

#[test]
fn an_answer_serves_its_own_hello_once() {
    let [own, other] = [(); 2].map(|()| GROUP.offer().unwrap());
    assert_eq!(answers(&own, &[&own, &own], false), [true, false]);
    assert_eq!(answers(&own, &[&other], false), [false]);
    assert_eq!(answers(&own, &[&own], true), [false]);
}

#[test]
fn an_offer_serves_one_hello_of_its_own_group() {
    let offer = GROUP.offer().unwrap();
    let share = offer.share().to_vec();
    let start = || [MLKEM768, X25519MLKEM768, X25519MLKEM768].map(|it| it.start().unwrap());
    let (started, _) = with_offer(offer, start);
    assert_eq!(
        started.map(|it| it.pub_key() == share),
        [false, true, false]
    );

    let offer = GROUP.offer().unwrap();
    let share = offer.share().to_vec();
    with_offer(offer, || ());
    assert_ne!(X25519MLKEM768.start().unwrap().pub_key(), share);
}

#[test]
fn a_finished_offer_takes_no_other_share() {
    for is_same in [true, false] {
        let start = || X25519MLKEM768.start().unwrap();
        let (active, finisher) = with_offer(GROUP.offer().unwrap(), start);
        let [(share, secret), (other, _)] =
            [(); 2].map(|()| GROUP.answer(active.pub_key()).unwrap());
        let finish = async |offer| batch::finish(vec![(offer, share.clone())]).pop();
        let polled = pin!(finisher.finish(finish)).poll(&mut Context::from_waker(Waker::noop()));
        assert!(polled.is_ready());
        let completed = active.complete(if is_same { &share } else { &other }).ok();
        assert_eq!(
            completed.as_ref().map(|it| it.secret_bytes()),
            is_same.then_some(secret.expose_secret())
        );
    }
}
