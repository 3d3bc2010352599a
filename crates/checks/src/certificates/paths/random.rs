//! Random paths. Each dwells on a few topics, so that many are valid and most others have one fault.

use fastrand::Rng;

use super::draft::{
    Case, Draft, IN_DATE, UTF8, ca_constraints, extension, id, name, policy, sequence, tlv,
};

/// What a path has that may explain a disagreement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Wildcard,
    LastSecond,
    AnyPurposeInRoot,
    UnknownCriticalInRoot,
    MapsUnderInhibitedAny,
    StaleCrlBesideOtherKeys,
    NoCrlBesideOtherKeys,
    LeafOnlyEnciphers,
}

const PRINTABLE: u8 = 0x13;
const COMMON_NAME: u8 = 3;
const ORGANISATION: u8 = 10;
const ORGANISATIONS: [&str; 2] = ["Acme Inc", "Acme"];

const EXPIRED: [&str; 2] = [IN_DATE[0], "291231235959Z"];
const EARLY: [&str; 2] = ["300101000001Z", IN_DATE[1]];
const FIRST_SECOND: [&str; 2] = ["300101000000Z", IN_DATE[1]];
const LAST_SECOND: [&str; 2] = [IN_DATE[0], "300101000000Z"];
const SINCE_1950: [&str; 2] = ["500101000000Z", IN_DATE[1]];

/// A GeneralName's tag, some constraints, and names on either side of them.
type Form = (u8, &'static [&'static [u8]], &'static [&'static [u8]]);

#[rustfmt::skip]
const FORMS: [Form; 4] = [
    (0x82, &[b"example", b"a.example", b".a.example", b"x.a.example"],
           &[b"a.example", b"X.A.example", b"y.x.a.example", b"xa.example", WILDCARD]),
    (0x81, &[b"a.example", b".example", b".a.example", b"ann@a.example"],
           &[b"ann@a.example", b"ann@A.EXAMPLE", b"Ann@a.example", b"bob@x.a.example"]),
    (0x86, &[b"a.example", b".example", b".a.example"],
           &[b"https://a.example/p", b"https://x.A.example:8443/", b"spiffe://b.example"]),
    (0x87, &[&[10, 0, 0, 0, 255, 0, 0, 0], &[10, 1, 0, 0, 255, 255, 128, 0], &[0; 32]],
           &[&[10, 1, 127, 255], &[10, 1, 128, 0], &[11, 0, 0, 1], &[0xfd; 16]]),
];
const WILDCARD: &[u8] = b"*.a.example";

type Topic = fn(&mut Maker);

pub(super) fn case(seed: u64) -> (Case, Vec<Mark>) {
    let mut maker = Maker {
        rng: Rng::with_seed(seed),
        line: Vec::new(),
        issuers: Vec::new(),
        marks: Vec::new(),
    };
    maker.holders();
    maker.basic_constraints();
    let topics: [(u8, Topic); _] = [
        (35, Maker::name_constraints),
        (40, Maker::policies),
        (15, Maker::key_usages),
        (15, Maker::purposes),
        (15, Maker::dates),
        (5, Maker::unknown_extension),
    ];
    for (percent, topic) in topics {
        if maker.chance(percent) {
            topic(&mut maker);
        }
    }
    (maker.finish(), maker.marks)
}

struct Maker {
    rng: Rng,
    /// From the root to the leaf.
    line: Vec<Draft>,
    /// How each holder's name is spelt in what it issues.
    issuers: Vec<Vec<u8>>,
    marks: Vec<Mark>,
}

impl Maker {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn mark(&mut self, mark: Mark, holds: bool) {
        self.marks.extend(holds.then_some(mark));
    }

    fn leaf(&self) -> usize {
        self.line.len() - 1
    }

    fn holders(&mut self) {
        let (leaf, mut number, mut organisation) = (self.rng.usize(1..=5), 0, ORGANISATIONS[0]);
        for index in 0..=leaf {
            let is_rollover = (1..leaf).contains(&index) && self.chance(20);
            if !is_rollover {
                (number, organisation) = (index, ORGANISATIONS[usize::from(self.chance(15))]);
            }
            let spell = |tag, common: String| {
                name(tag, &[(ORGANISATION, organisation), (COMMON_NAME, &common)])
            };
            let subject = spell(UTF8, format!("holder {number}"));
            let issuer = match self.chance(10) {
                true => spell(PRINTABLE, format!(" HOLDER  {number}")),
                false => subject.clone(),
            };
            self.issuers.push(issuer);
            self.line.push(Draft::new(&mut self.rng, subject));
        }
    }

    fn basic_constraints(&mut self) {
        let has_limits = self.chance(20);
        for index in 0..self.leaf() {
            let limit = (has_limits && self.chance(50)).then(|| self.rng.u8(..3));
            let constraints = match self.chance(1) {
                true => sequence([]),
                false => ca_constraints(limit),
            };
            self.line[index].add(id::BASIC_CONSTRAINTS, constraints);
        }
    }

    fn name_constraints(&mut self) {
        let forms = [self.pick(&FORMS), self.pick(&FORMS)];
        let forms = &forms[..self.rng.usize(1..=2)];
        for index in 0..=self.leaf() {
            if index == self.leaf() || self.chance(15) {
                let names = forms.iter().map(|&(tag, _, names)| {
                    let name = self.pick(names);
                    self.mark(Mark::Wildcard, name == WILDCARD);
                    tlv(tag, name)
                });
                let names = extension(id::NAMES, false, sequence(names));
                self.line[index].extensions.push(names);
            }
            let lists = [0xa0, 0xa1].map(|tag| self.chance(30).then(|| self.subtrees(tag, forms)));
            if index < self.leaf() && lists.iter().any(Option::is_some) {
                self.line[index].add(id::NAME_CONSTRAINTS, sequence(lists.into_iter().flatten()));
            }
        }
    }

    fn subtrees(&mut self, list: u8, forms: &[Form]) -> Vec<u8> {
        let count = self.rng.usize(1..=2);
        let subtree = |_| {
            let ((tag, bases, _), organisation) = (self.pick(forms), self.pick(&ORGANISATIONS));
            let directory = name(PRINTABLE, &[(ORGANISATION, &organisation.to_uppercase())]);
            sequence([match self.chance(20) {
                true => tlv(0xa4, directory),
                false => tlv(tag, self.pick(bases)),
            }])
        };
        tlv(list, Vec::from_iter((0..count).flat_map(subtree)))
    }

    fn policies(&mut self) {
        let mut is_any_limited = false;
        for index in 0..=self.leaf() {
            let own = Vec::from_iter((0..=3).filter(|_| self.chance(55)));
            if !own.is_empty() {
                let list = sequence(own.iter().map(|&it| sequence([policy(it)])));
                let policies = extension(id::POLICIES, self.rng.bool(), list);
                self.line[index].extensions.push(policies);
            }
            if index < self.leaf() && self.chance(40) {
                let (count, least) = (self.rng.usize(1..=3), u8::from(self.chance(95)));
                let pair = |_| sequence([(); 2].map(|()| policy(self.rng.u8(least..=3))));
                let pairs = sequence((0..count).map(pair));
                self.line[index].add(id::POLICY_MAPPINGS, pairs);
                self.mark(
                    Mark::MapsUnderInhibitedAny,
                    is_any_limited && own.contains(&0),
                );
            }
            let [required, unmapped, no_any] = [(0x80, 50), (0x81, 25), (2, 25)]
                .map(|(tag, percent)| self.chance(percent).then(|| tlv(tag, [self.rng.u8(..3)])));
            if required.is_some() || unmapped.is_some() {
                let limits = sequence(required.into_iter().chain(unmapped));
                self.line[index].add(id::POLICY_CONSTRAINTS, limits);
            }
            if let Some(count) = no_any {
                is_any_limited |= index > 0;
                self.line[index].add(id::INHIBIT_ANY_POLICY, count);
            }
        }
    }

    fn key_usages(&mut self) {
        let [signs, enciphers, certifies, revokes] = [0x80_u8, 0x20, 0x04, 0x02];
        let both = certifies | revokes;
        for index in 0..=self.leaf() {
            let bits = match index == self.leaf() {
                true => self.pick(&[signs, signs, signs | enciphers, enciphers, revokes]),
                false => self.pick(&[both, both, both | signs, both | signs, certifies, revokes]),
            };
            self.mark(Mark::LeafOnlyEnciphers, bits == enciphers);
            let unused = bits.trailing_zeros() as u8;
            self.line[index].add(id::KEY_USAGE, tlv(3, [unused, bits]));
        }
    }

    fn purposes(&mut self) {
        let [server, client] = [1, 2].map(|arc| tlv(6, [43, 6, 1, 5, 5, 7, 3, arc]));
        let any = tlv(6, [85, 29, id::PURPOSES, 0]);
        let both = [&client[..], &server].concat();
        for index in 0..=self.leaf() {
            if self.chance(50) {
                let listed = self.pick(&[&server, &server, &both, &both, &client, &any]);
                self.mark(Mark::AnyPurposeInRoot, index == 0 && *listed == any);
                self.line[index].add(id::PURPOSES, tlv(0x30, listed));
            }
        }
    }

    fn dates(&mut self) {
        let index = self.rng.usize(..self.line.len());
        let dates = self.pick(&[EXPIRED, EARLY, FIRST_SECOND, LAST_SECOND, SINCE_1950]);
        self.mark(Mark::LastSecond, dates == LAST_SECOND);
        self.line[index].dates = dates;
    }

    fn unknown_extension(&mut self) {
        let index = self.rng.usize(..self.line.len());
        let is_critical = self.rng.bool();
        self.mark(Mark::UnknownCriticalInRoot, is_critical && index == 0);
        let unknown = extension(id::UNASSIGNED, is_critical, tlv(5, []));
        self.line[index].extensions.push(unknown);
    }

    fn finish(&mut self) -> Case {
        let mut case = Case::default();
        let has_crls = self.chance(30);
        for index in (1..=self.leaf()).rev() {
            let (own, issuer) = (&self.line[index], &self.line[index - 1]);
            let mut certificate = own.certificate(issuer, &self.issuers[index - 1]);
            self.damage(&mut certificate, 1);
            case.chain.push(certificate);
            if has_crls {
                case.crls.extend(self.crl_for(index));
            }
        }
        self.rng.shuffle(&mut case.chain[1..]);
        let root = &self.line[0];
        case.roots.push(root.certificate(root, &root.subject));
        case
    }

    fn crl_for(&mut self, index: usize) -> Option<Vec<u8>> {
        let issuer = &self.line[index - 1].subject;
        let has_other_keys = self.line.iter().filter(|it| it.subject == *issuer).count() > 1;
        if !self.chance(95) {
            self.mark(Mark::NoCrlBesideOtherKeys, has_other_keys);
            return None;
        }
        let dates = match self.chance(7) {
            true => self.pick(&[EXPIRED, EARLY]),
            false => IN_DATE,
        };
        self.mark(
            Mark::StaleCrlBesideOtherKeys,
            has_other_keys && dates != IN_DATE,
        );
        let listed = self.line[index].serial ^ u32::from(self.chance(90));
        let mut crl = self.line[index - 1].crl(dates, &[listed]);
        self.damage(&mut crl, 3);
        Some(crl)
    }

    fn damage(&mut self, signed: &mut [u8], percent: u8) {
        signed[signed.len() - 40] ^= u8::from(self.chance(percent));
    }
}
