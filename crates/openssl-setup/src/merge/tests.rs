use super::*;

const OLD: Version = Version(3, 0);
const NEW: Version = Version(3, 5);
const MODULE: &str = "/lib/ours.so";
const INIT: &str = "openssl_conf = init\n[init]\n";

fn goal(version: Version) -> Goal<'static> {
    Goal {
        version,
        module: MODULE,
        groups: &[],
        experimental: false,
        portable: false,
    }
}

fn parse(text: &[u8]) -> Conf {
    Conf::parse(text, Path::new("base")).unwrap()
}

/// Every merge must keep the base, and leave a second one nothing to do.
fn merged(base: impl AsRef<[u8]>, goal: &Goal) -> (Conf, Vec<String>) {
    let base = base.as_ref();
    let (text, warnings) = merge(base, &parse(base), goal).unwrap();
    assert!(text.starts_with(base));
    let conf = parse(&text);
    assert_eq!(merge(&text, &conf, goal).unwrap().0, text);
    let settings = Settings::of(&conf, goal.version).unwrap();
    let ours = settings.provider(PROVIDER).unwrap();
    assert!(ours.active);
    assert_eq!(ours.module.unwrap().value, goal.module);
    (conf, warnings)
}

fn refusal(base: &str, version: Version) -> String {
    let result = merge(base.as_bytes(), &parse(base.as_bytes()), &goal(version));
    result.unwrap_err().to_string()
}

fn active(base: &str, version: Version) -> (String, usize) {
    let (conf, warnings) = merged(base, &goal(version));
    let providers = Settings::of(&conf, version).unwrap().providers;
    let active = providers.iter().filter(|provider| provider.active);
    let names: Vec<_> = active.map(|provider| provider.name).collect();
    (names.join(" "), warnings.len())
}

fn with_algorithms(line: &str) -> String {
    format!("{INIT}alg_section = evp\n[evp]\n{line}\n")
}

fn with_tls(lines: &str) -> String {
    format!(
        "{INIT}ssl_conf = ssl\n[ssl]\nsystem_default = tls\n[tls]\nMinProtocol = TLSv1.2\n{lines}"
    )
}

fn lists(lines: &str, goal: &Goal) -> Vec<String> {
    let (conf, _) = merged(with_tls(lines), goal);
    let settings = Settings::of(&conf, goal.version).unwrap();
    assert_eq!(settings.tls, Some("tls"));
    settings
        .groups
        .iter()
        .map(|entry| entry.value.clone())
        .collect()
}

#[test]
fn sections_that_an_earlier_merge_left_behind_stay_out_of_force() {
    let left = "[kemlane_provider]\nidentity = fips\n[kemlane_provider_2]\nidentity = fips\n\
                [kemlane_tls]\nMaxProtocol = TLSv1.2\n";
    assert_eq!(active(left, OLD), ("default kemlane".into(), 0));
    let (conf, _) = merged(left, &goal(OLD));
    assert!(Settings::of(&conf, OLD).unwrap().max_protocol.is_none());
}

#[test]
fn default_is_activated_only_where_it_was_implicit() {
    let listed = |list| format!("{INIT}providers = p\n[on]\nactivate = 1\n[off]\n[p]\n{list}");
    for (base, expected, warnings) in [
        (String::new(), "default kemlane", 0),
        (listed("default = off"), "default kemlane", 0),
        (listed("kemlane = on"), "kemlane default", 0),
        (
            listed("legacy = on\ndefault = on"),
            "legacy default kemlane",
            0,
        ),
        (listed("default = off\npkcs11 = on"), "pkcs11 kemlane", 1),
        (
            listed("x = y\n[y]\nidentity = default\nactivate = 1"),
            "default kemlane",
            0,
        ),
    ] {
        assert_eq!(active(&base, NEW), (expected.into(), warnings), "{base}");
    }
    let zero = listed("legacy = zero\n[zero]\nactivate = 0");
    assert_eq!(active(&zero, OLD).0, "legacy kemlane");
    assert_eq!(active(&zero, NEW).0, "default kemlane");
}

#[test]
fn other_properties_stay() {
    for (version, before, after) in [
        (NEW, "", "?provider=kemlane"),
        (
            NEW,
            "?fips=no, fips2=no",
            "?fips=no,fips2=no,?provider=kemlane",
        ),
        (NEW, "-fips", "-fips,?provider=kemlane"),
        (NEW, "fips!=yes", "fips!=yes,?provider=kemlane"),
        (NEW, "provider=kemlane", "?provider=kemlane"),
        (OLD, "?provider=pkcs11", "?provider=pkcs11"),
    ] {
        let base = with_algorithms(&format!("default_properties = {before}"));
        let (conf, _) = merged(base, &goal(version));
        assert_eq!(conf.get("evp", "default_properties").unwrap().value, after);
    }
}

#[test]
fn a_query_that_excludes_us_is_refused() {
    for (line, message) in [
        ("default_properties = fips=yes", "FIPS-validated"),
        (
            "default_properties = \"?a=b, FIPS = 'yes'\"",
            "FIPS-validated",
        ),
        ("default_properties = fips", "FIPS-validated"),
        ("default_properties = ?fips=yes", "FIPS-validated"),
        ("fips_mode = yes", "FIPS-validated"),
        ("default_properties = provider=default", "excludes Kemlane"),
        ("default_properties = provider!=kemlane", "excludes Kemlane"),
        ("default_properties = ?provider=pkcs11", "leaves no room"),
    ] {
        let error = refusal(&with_algorithms(line), NEW);
        assert!(error.starts_with("base, line 5: "), "{error}");
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_active_fips_provider_is_not_displaced() {
    let base = format!("{INIT}providers = p\n[on]\nactivate = 1\n[p]\nfips = on\nbase = on");
    assert!(refusal(&base, NEW).contains("FIPS-validated"));
}

#[test]
fn openssl_4_0_is_told_that_our_line_is_no_extension() {
    let extensions = |base, version| {
        let (conf, _) = merged(base, &goal(version));
        conf.get(DEFAULT_SECTION, "extensions")
            .map(|entry| entry.value.clone())
    };
    assert_eq!(
        extensions("", Version(4, 0)).unwrap(),
        "kemlane_no_extensions"
    );
    assert_eq!(
        extensions("extensions = own", Version(4, 0)).unwrap(),
        "own"
    );
    assert_eq!(extensions("", NEW), None);
}

#[test]
fn a_missing_section_is_refused() {
    assert!(refusal("openssl_conf = gone", OLD).contains("[gone], which is missing"));
    let base = format!("{INIT}providers = p\n[p]\ndefault = gone");
    assert!(refusal(&base, OLD).contains("line 5: `default` names the section [gone]"));
}

#[test]
fn before_3_5_the_hybrid_leads_the_existing_groups() {
    let old = &goal(OLD);
    for base in ["", "Groups ="] {
        assert_eq!(lists(base, old), [format!("?{HYBRID}:{OLD_DEFAULT}")]);
    }
    for (before, first, classical) in [
        (
            "Curves = P-384:brainpoolP256r1",
            HYBRID,
            "secp384r1:brainpoolP256r1",
        ),
        ("groups = X448:X25519MLKEM768", HYBRID, "X448"),
        ("Groups = MLKEM1024:X448", "MLKEM1024", "X448"),
        ("kemlane.Groups = P-521\nGroups = X448", HYBRID, "X448"),
        (
            "Groups = *?x25519/?none:P-256:prime256v1:X448:-x448",
            HYBRID,
            "X25519:secp256r1",
        ),
    ] {
        assert_eq!(
            lists(before, old),
            [classical, &format!("?{first}:{classical}")]
        );
    }
    let both = lists("Groups = X448\n2.Groups = *X25519", old);
    assert_eq!(both, ["X448", "X448", "?X25519MLKEM768:X448"]);
}

#[test]
fn from_3_5_the_list_stays_unless_other_versions_read_it() {
    let tiers = "*X25519MLKEM768/*X25519";
    assert!(lists("", &goal(NEW)).is_empty());
    assert_eq!(lists(&format!("Groups = {tiers}"), &goal(NEW)), [tiers]);
    let portable = &Goal {
        portable: true,
        ..goal(NEW)
    };
    assert_eq!(
        lists(&format!("Groups = {tiers}"), portable),
        ["X25519", "?X25519MLKEM768:X25519"]
    );
    assert_eq!(lists("", portable), lists("", &goal(OLD)));
}

#[test]
fn from_3_5_a_group_that_only_we_have_becomes_optional() {
    let base = "Groups = *p256_mlkem512 : MLKEM768 / hqc1:?*hqc3:X25519\nCurves = X448";
    let marked = "?*p256_mlkem512 : MLKEM768 / ?hqc1:?*hqc3:X25519";
    assert_eq!(lists(base, &goal(NEW)), [marked, "X448"]);
    let recent = lists("Groups = MLKEM512X25519:MLKEM512", &goal(NEW));
    assert_eq!(recent, ["?MLKEM512X25519:MLKEM512"]);
}

#[test]
fn node_gets_kemlane_and_none_of_the_shared_settings() {
    let base = format!(
        "{INIT}providers = p\nssl_conf = s\n[p]\ndefault = on\nlegacy = on\n[on]\nactivate = 1\n\
         [s]\nsystem_default = t\n[t]\nMaxProtocol = TLSv1.2\nGroups = X448"
    );
    for version in [OLD, NEW] {
        let (conf, _) = merged(&base, &goal(version));
        let node = Settings::under(NODE_ROOT, &conf, version).unwrap();
        assert!(node.is_active(PROVIDER) && node.is_active("default") && !node.is_active("legacy"));
        assert_eq!(node.properties.unwrap().value, properties::PREFERENCE);
        assert_eq!(node.groups[0].value, format!("?{HYBRID}:{OLD_DEFAULT}"));
        assert!(node.max_protocol.is_none());
    }
}

#[test]
fn nodes_own_settings_stay() {
    let base = "nodejs_conf = n\n[n]\nssl_conf = s\n[s]\nsystem_default = t\n[t]\nGroups = X448";
    for base in [base.into(), format!("openssl_conf = n\n{base}")] {
        let (conf, _) = merged(base, &goal(NEW));
        let node = Settings::under(NODE_ROOT, &conf, NEW).unwrap();
        assert!(node.is_active(PROVIDER) && node.init == Some("n"));
        assert_eq!(node.groups.last().unwrap().value, "?X25519MLKEM768:X448");
    }
    let fips = "nodejs_conf = n\n[n]\nalg_section = a\n[a]\ndefault_properties = fips=yes";
    let (conf, warnings) = merged(fips, &goal(NEW));
    assert!(
        !Settings::under(NODE_ROOT, &conf, NEW)
            .unwrap()
            .is_active(PROVIDER)
    );
    assert!(warnings[0].starts_with("Node stays without Kemlane"));
}

#[test]
fn a_limit_on_dtls_is_none_on_tls() {
    for (lines, limit) in [
        (
            "TLS.MaxProtocol = TLSv1.3\nDTLS.MaxProtocol = DTLSv1.2",
            Some("TLSv1.3"),
        ),
        (
            "TLS.MaxProtocol = TLSv1.2\nDTLS.MaxProtocol = DTLSv1.2",
            Some("TLSv1.2"),
        ),
        ("MaxProtocol = DTLSv1", None),
    ] {
        let base = format!("{INIT}ssl_conf = s\n[s]\nsystem_default = t\n[t]\n{lines}");
        let conf = parse(base.as_bytes());
        let found = Settings::of(&conf, OLD).unwrap().max_protocol;
        assert_eq!(found.map(|entry| entry.value.as_str()), limit);
    }
}

#[test]
fn chosen_groups_override() {
    let groups = &["ml-kem-768", "p-256", "MLKEM768"].map(|name| name.parse().unwrap());
    for version in [OLD, NEW] {
        let chosen = Goal {
            groups,
            ..goal(version)
        };
        assert_eq!(
            lists("Groups = X448", &chosen),
            ["secp256r1", "?MLKEM768:secp256r1"]
        );
        let post_quantum = Goal {
            groups: &groups[..1],
            ..chosen
        };
        let earlier = "Groups = X448\nkemlane.Groups = ?MLKEM512:X448";
        assert_eq!(lists(earlier, &post_quantum), [NO_GROUP, "?MLKEM768"]);
    }
    let classical = Goal {
        groups: &groups[1..2],
        ..goal(NEW)
    };
    assert!(merged("", &classical).1[0].contains("no post-quantum"));
}

#[test]
fn a_group_that_may_not_exist_gets_a_warning() {
    let base = format!("{INIT}ssl_conf = s\n[s]\nsystem_default = t\n[t]\nGroups = X2551");
    assert!(merged(base, &goal(OLD)).1[0].contains("X2551"));
}

#[test]
fn any_ending_and_encoding_of_the_base_survives() {
    for base in [
        &b"name = value"[..],
        b"name = value\\",
        b"name = value\\\n",
        b"name = value\n# a comment \\\n",
        b"# caf\xE9\nname = value\n[req]\nopenssl_conf = misplaced\n",
        b"\xEF\xBB\xBFname = value\r\n",
    ] {
        let (conf, _) = merged(base, &goal(OLD));
        assert_eq!(conf.get(DEFAULT_SECTION, "name").unwrap().value, "value");
    }
    let base = b"a = b\r\n";
    let (text, _) = merge(base, &parse(base), &goal(OLD)).unwrap();
    assert!(
        !String::from_utf8(text)
            .unwrap()
            .replace("\r\n", "")
            .contains('\n')
    );
}

#[test]
fn any_path_reads_back() {
    for module in [
        "/a b/m ",
        "/$HOME/${x}",
        "/a#b",
        "/it's \"so\"`",
        "/a\\n\\",
        "/é\t",
    ] {
        merged(
            "",
            &Goal {
                module,
                ..goal(OLD)
            },
        );
    }
    let broken = Goal {
        module: "/a\nb",
        ..goal(OLD)
    };
    let error = merge(b"", &parse(b""), &broken).unwrap_err();
    assert!(error.cause().contains("line break"));
}

fn experimental(version: Version) -> Goal<'static> {
    Goal {
        experimental: true,
        ..goal(version)
    }
}

fn merged_text(base: &str, goal: &Goal) -> Vec<u8> {
    let base = base.as_bytes();
    merge(base, &parse(base), goal).unwrap().0
}

#[test]
fn experimental_signatures_are_on_only_while_asked_for() {
    let switches = |conf: &Conf| {
        [SHARED_ROOT, NODE_ROOT].map(|root| {
            let settings = Settings::under(root, conf, NEW).unwrap();
            assert!(settings.signature_lists.is_empty());
            let switch = settings.provider(PROVIDER).unwrap().experimental;
            switch.map_or("unset".into(), |entry| entry.value.clone())
        })
    };
    assert_eq!(switches(&merged("", &goal(NEW)).0), ["unset"; 2]);
    assert_eq!(switches(&merged("", &experimental(NEW)).0), ["1"; 2]);
    let (off, warnings) = merged(merged_text("", &experimental(NEW)), &goal(NEW));
    assert_eq!(switches(&off), ["0"; 2]);
    assert!(matches!(&warnings[..], [only] if only.contains("now off")));
}

#[test]
fn a_list_of_signatures_gains_ours_only_while_asked_for() {
    let base = with_tls(
        "SignatureAlgorithms = ed448\n2.signaturealgorithms = ECDSA+SHA256:?MLDSA65\n\
         ClientSignatureAlgorithms = ed25519",
    );
    let ours = |conf: &Conf| {
        ["SignatureAlgorithms", "ClientSignatureAlgorithms"].map(|command| {
            let list = conf.get("tls", &format!("kemlane.{command}"));
            list.map_or("unset".into(), |entry| entry.value.clone())
        })
    };
    for unchanged in [goal(NEW), experimental(Version(3, 1))] {
        assert_eq!(ours(&merged(&base, &unchanged).0), ["unset"; 2]);
    }
    let [server, client] = ours(&merged(&base, &experimental(NEW)).0);
    assert!(server.starts_with("ECDSA+SHA256:?MLDSA65:?mldsa44:?mldsa87:?slhdsa_sha2_128s:"));
    assert!(client.starts_with("ed25519:?mldsa44:?mldsa65:"));
    assert!(client.ends_with(":?slhdsa_shake_256f:?falcon512:?falcon1024"));

    let on = merged_text(&base, &experimental(NEW));
    let theirs = ["ECDSA+SHA256:?MLDSA65", "ed25519"];
    let (off, warnings) = merged(&on, &goal(NEW));
    assert_eq!(ours(&off), theirs);
    let count = |text| warnings.iter().filter(|it| it.contains(text)).count();
    assert_eq!(count("is left from --experimental"), 2);
    assert_eq!(count("SignatureAlgorithms has no post-quantum"), 1);

    let portable = Goal {
        portable: true,
        ..experimental(NEW)
    };
    let (conf, _) = merged(&on, &portable);
    let commands = conf.section("tls").unwrap().iter().map(|it| it.command());
    let last: Vec<_> = commands.rev().take(3).collect();
    let expected = ["ClientSignatureAlgorithms", "SignatureAlgorithms", "Groups"];
    assert_eq!(last, expected);
}
