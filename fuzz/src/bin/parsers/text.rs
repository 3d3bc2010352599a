//! What users type: the values of flags, a PIN's file, OpenSSL's configuration and the lab's TOML.

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

use kemlane_hsm::{Pin, TokenUri};
use kemlane_lab::{Link, WhatIf};
use kemlane_net::Alpn;
use kemlane_openssl_setup::{Config, GroupName, Openssl, Options};
use kemlane_pki::Name;
use kemlane_pki::ca::{KeyAlgorithm, Level, Profile, Reason, Serial, Subject};
use kemlane_server::{Endpoint, Target as Url};

use crate::files::{holding, in_crates};
use crate::{Target, told};

pub(crate) const ARGUMENTS: Target = Target {
    name: "arguments",
    seeds: || VALUES.map(Vec::from).into(),
    parse: arguments,
};

pub(crate) const OPENSSL_CONF: Target = Target {
    name: "openssl-conf",
    seeds: || vec![CONFIGURATION.into()],
    parse: openssl_conf,
};

pub(crate) const WHAT_IF: Target = Target {
    name: "what-if",
    seeds: || vec![fs::read(in_crates("lab/src/what_if/built_in.toml")).unwrap()],
    parse: |input| _ = told(WhatIf::default().read(holding(input))),
};

const VALUES: [&str; 14] = [
    "example.com:443",
    "https://[2001:db8::1]:8443/path?query",
    "DNS:*.example.com",
    "spiffe://example.com/billing",
    "email:a@example.com",
    "CN=Billing\\, Inc.,O=Example,C=NL",
    "KDFF-DF",
    "X25519MLKEM768:ML-DSA-44:Falcon-512:XMSSMT-SHA2_20/2_256",
    "0a:1b:2c",
    "key-compromise",
    "fast:rtt=30ms:rate=10Mbit:loss=1%:mtu=1400:initcwnd=20",
    "pkcs11:token=a%20b;id=%01;type=private?module-path=/m.so",
    "\u{feff}a PIN\r\n",
    "\u{feff}",
];

const CONFIGURATION: &str = "openssl_conf = init\n.pragma dollarid:on\nname = providers\n\
    [init]\nproviders = ${name}\nalg_section = algorithms\nssl_conf = \"ssl\" # quoted\n\
    [providers]\ndefault = on\n[on]\nactivate = 1\n\
    [algorithms]\ndefault_properties = ?fips=no, \\\n provider!=legacy\n\
    [ssl]\nsystem_default = all\n[all]\n1.Groups = *X25519/P-256:$(default::name)\n";

fn arguments(input: &[u8]) {
    told(Pin::read(holding(input)));
    let Ok(text) = str::from_utf8(input) else {
        return;
    };
    reads_back::<Endpoint>(text);
    reads_back::<Name>(text);
    reads_back::<Serial>(text);
    reads_back::<TokenUri>(text);
    told(text.parse::<Url>());
    told(text.parse::<Alpn>());
    told(text.parse::<Reason>());
    told(text.parse::<Link>());
    told(text.parse::<GroupName>());
    told(KeyAlgorithm::by_name(text));
    told(Subject::new(Some(text), &[]));
    let level = told(text.parse::<Level>()).unwrap_or_else(|| "3".parse().unwrap());
    told(Profile::new(text, level));
}

/// What is printed can be typed again, and means the same.
fn reads_back<T: FromStr<Err: Display> + Display>(text: &str) {
    if let Some(printed) = told(text.parse::<T>()).map(|value| value.to_string()) {
        let again = told(printed.parse::<T>()).map(|value| value.to_string());
        assert_eq!(again, Some(printed));
    }
}

fn openssl_conf(input: &[u8]) {
    static OPENSSL: LazyLock<Openssl> =
        LazyLock::new(|| Openssl::find(Path::new("openssl")).unwrap());
    // The fuzzer must not choose files to open, even with the word broken over lines.
    let letters = input.iter().copied().filter(u8::is_ascii_alphabetic);
    if String::from_iter(letters.map(char::from)).contains("include") {
        return;
    }
    let file = holding(input);
    let options = Options {
        base: Some(file.into()),
        // Only its path is used.
        module: Some(file.into()),
        groups: vec!["X25519MLKEM768".parse().unwrap()],
        experimental: input.len() % 2 == 1,
    };
    if let Some(config) = told(Config::new(&OPENSSL, &options)) {
        let merged = config.for_stdout().unwrap();
        assert!(merged.starts_with(input), "the base was changed");
        holding(merged);
        let again = Config::new(&OPENSSL, &options).unwrap();
        assert!(again.for_stdout().unwrap() == merged, "it never settles");
    }
}
