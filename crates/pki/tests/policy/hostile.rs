//! Chains that are made to cost much.

use rcgen::CertificateParams;

use crate::constraints::{dns, limit, naming};
use crate::policies::{has, judge, maps, requires};
use crate::support::{Holder, case};

#[test]
fn cas_that_all_certify_one_another_end_the_search() {
    let cas = ["a", "b", "c", "d", "e", "f"].map(|name| Holder::root(name, |_| {}));
    let cross = |ca: &Holder, by: &Holder| {
        (ca.params.signed_by(&ca.key, &by.issuer()).unwrap().der()).to_vec()
    };
    let pairs = (0..6).flat_map(|ca| (0..6).filter(move |by| *by != ca).map(move |by| (ca, by)));
    let mesh = Vec::from_iter(pairs.map(|(ca, by)| cross(&cas[ca], &cas[by])));
    let (leaf, stranger) = (cas[0].leaf(|_| {}).der, Holder::root("z", |_| {}).der);
    let mut chain = vec![&leaf[..]];
    chain.extend(mesh.iter().map(Vec::as_slice));
    case(&[&cas[5].der], &chain).accepted();
    case(&[&stranger], &chain).refused("too many possible issuers");
    // a and b alone make a loop.
    case(&[&stranger], &[&leaf, &mesh[0], &mesh[5]]).refused("nothing is known of its issuer");
}

#[test]
fn among_many_trusted_namesakes_only_a_key_identifier_finds_the_last() {
    let roots = Vec::from_iter((0..100).map(|_| Holder::root("ca", |_| {})));
    let ders = Vec::from_iter(roots.iter().map(|it| &it.der[..]));
    let leaf = |index: usize, is_hinted| {
        let hint =
            |it: &mut CertificateParams| it.use_authority_key_identifier_extension = is_hinted;
        roots[index].leaf(hint).der
    };
    case(&ders, &[&leaf(99, true)]).accepted();
    case(&ders, &[&leaf(15, false)]).accepted();
    case(&ders, &[&leaf(16, false)]).refused("too many possible issuers");
}

/// RFC 5280's tree would have 60 to the sixth power of nodes.
#[test]
fn policies_that_all_map_to_one_another_do_not_multiply() {
    let all = Vec::from_iter(0..60);
    let pairs = Vec::from_iter((0..60 * 60).map(|pair| [pair / 60, pair % 60]));
    let ca = &[has(&all), maps(&pairs), requires(0)][..];
    for (policy, refusal) in [(59, None), (60, Some("has no certificate policy"))] {
        judge(
            "abcdef",
            &[ca, ca, ca, ca, ca, ca, &[has(&[policy])]],
            refusal,
        );
    }
}

#[test]
fn names_meet_constraints_only_so_many_times() {
    let hosts = |count, domain| Vec::from_iter((0..count).map(|it| dns(&format!("{it}.{domain}"))));
    let root = Holder::root("root", limit(0xa1, &hosts(500, "b.example")));
    // The subject is a name too.
    let leaf = |count| root.leaf(naming(&hosts(count, "a.example"))).der;
    case(&[&root.der], &[&leaf(499)]).accepted();
    case(&[&root.der], &[&leaf(500)]).refused("the limit is 250000 comparisons");
}
