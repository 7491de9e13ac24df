//! Reading a config, and loading what it names.

use celpack::catalog::{Pack, PackOptions};
use celpack::config::Config;
use celpack::files::{Digest, Files};
use celpack::source::{Builtins, read_directory};
use celpack::trust::Verified;
use celpack::{ErrorKind, include_packs};
use serde_json::json;

use crate::double::TAG_KEY;
use crate::site::{Expect, Site, fixture, sample_digest, sample_signer};
use crate::support::{Outcome, Run};

#[test]
fn each_mistake_in_an_entry_is_located_and_explained() {
    let site = Site::new();
    let digest = sample_digest();
    for (pack, code, fault) in [
        (json!({"layout": "dir"}), 3, "not pinned by digest"),
        (
            json!({"volume": "dir"}),
            2,
            "needs a `name` or a `contentDigest`",
        ),
        (
            json!({"volume": "dir", "name": "a", "actions": ["b"]}),
            2,
            "need its `contentDigest`",
        ),
        (
            json!({"volume": "dir", "name": "a", "digest": digest}),
            2,
            "only with `layout`",
        ),
        (
            json!({"volume": "dir", "builtin": "workloads"}),
            2,
            "exactly one of",
        ),
        (
            json!({"builtin": "workloads", "signatureRepository": "a.example/b"}),
            2,
            "only with `image`",
        ),
        (
            json!({"image": format!("a.example/b@{digest}"), "signatureRepository": "a.example/b:1"}),
            2,
            "no scheme, tag or digest",
        ),
        (
            json!({"builtin": "workloads", "threshold": 2}),
            2,
            "has no signers",
        ),
        (
            json!({"builtin": "workloads", "minVersion": "1"}),
            2,
            "three numbers",
        ),
        (
            json!({"volume": "dir", "name": "a", "threshold": 0}),
            2,
            "nonzero",
        ),
        (json!({"volum": "dir"}), 2, "did you mean `volume`?"),
        (json!({"unsigned": "dir"}), 2, "unknown field"),
        (
            json!({"builtin": "workloads", "hasEveryGrant": true}),
            2,
            "unknown field",
        ),
        (
            json!({"builtin": "workloads", "grants": ["everything"]}),
            2,
            "unknown value",
        ),
    ] {
        site.verify(json!({"packs": [pack]}))
            .fails(code, &["celpack.yaml:", fault]);
    }
}

#[test]
fn verify_finds_mistakes_under_the_other_keys_and_still_loads_the_packs() {
    let packs = json!([{"builtin": "workloads", "actions": ["set-memory-limit"]}]);
    for (key, value, fault) in [
        (
            "plugins",
            json!({"enabled": [{"name": "A b"}]}),
            "DNS label",
        ),
        (
            "plugins",
            json!({"enabled": [{"name": "a", "address": "a"}]}),
            "HOST:PORT",
        ),
        (
            "execution",
            json!({"exemptPaths": [{"path": "spec.template"}]}),
            "would void the bounds",
        ),
        ("registries", json!([{"host": "https://a.io"}]), "no scheme"),
        (
            "registries",
            json!([{"host": "a.io", "mirrors": ["b.io/"]}]),
            "HOST/PREFIX",
        ),
        (
            "exclude",
            json!({"namespaces": ["kube-*"]}),
            "excludes nothing",
        ),
    ] {
        let outcome = Site::new().verify(json!({"packs": packs, key: value}));
        assert_eq!(
            outcome.fails(2, &[fault]).json()["packs"][0]["active"],
            true
        );
    }
}

#[test]
fn a_tag_alone_is_refused_before_the_registry_is_asked() {
    let registry = crate::double::Double::honest();
    let mut config = registry.config(crate::double::TAG_KEY);
    config["packs"][0]["image"] = format!("{}/sample:pack", registry.host).into();
    Site::new()
        .verify(config)
        .fails(3, &["not pinned by digest"]);
    assert!(registry.seen().is_empty());
}

#[test]
fn a_signer_that_cannot_be_used_fails_the_load() {
    let site = Site::new();
    let good = site.key("a").signer();
    let pem = std::fs::read_to_string(site.path("a.pub")).unwrap();
    for (signer, fault) in [
        (json!({"name": "b"}), "exactly one of `key` and `keyless`"),
        (
            json!({"name": "b", "key": "gone.pub"}),
            "cannot read gone.pub",
        ),
        (json!({"name": "b", "key": "celpack.yaml"}), "not a PEM"),
        (json!({"name": "b", "key": pem.repeat(2)}), "several keys"),
        (
            json!({"name": "b", "keyless": {"issuer": "i"}}),
            "`subject`",
        ),
        (
            json!({"name": "b", "keyless": {"issuer": "i", "subjectPattern": "("}}),
            "pattern",
        ),
        (good.clone(), "another signer has this name"),
    ] {
        site.verify(json!({"trust": [good, signer]}))
            .fails(2, &[fault]);
    }
}

#[test]
fn a_scope_that_was_emptied_does_not_become_everything() {
    let site = Site::new();
    site.copy(&fixture("pack"), "pack");
    site.sign("pack", &site.key("a"));
    let config = "apiVersion: celpack.dev/v1\nkind: Config\npacks: [{volume: pack, name: sample}]\n\
                  trust:\n- name: a\n  key: a.pub\n  packs:\n  # - sample\n";
    site.write("celpack.yaml", config);
    assert_ne!(site.celpack("verify --config celpack.yaml").run().code, 0);
}

#[test]
fn no_error_or_debug_output_repeats_a_credential() {
    let private = r"-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----";
    for body in [
        format!(r#"trust: [{{name: a, key: "{private}"}}]"#),
        "registries: [{host: a, proxy: 'http://me:hunter2@p', typo: 1}]".to_owned(),
        "prometheus: {url: u, headers: {Authorization: hunter2}, typo: 1}".to_owned(),
        "registries: [{host: a, auth: hunter2}]".to_owned(),
        "packs: [{image: 'me:hunter2@a.example/b'}]".to_owned(),
    ] {
        let config =
            Config::from_yaml(&format!("apiVersion: celpack.dev/v1\nkind: Config\n{body}"));
        let error = config
            .and_then(|config| config.load_blocking())
            .unwrap_err();
        assert!(
            !format!("{error:#} {error:?}").contains("hunter2"),
            "{error:#}"
        );
        assert_eq!(error.location().unwrap().line(), 3);
    }
    let prometheus = json!({"url": "http://me:hunter2@p", "headers": {"a": "hunter2"}});
    let config = Config::from_value(&json!({"prometheus": prometheus})).unwrap();
    assert!(!format!("{config:?}").contains("hunter2"));
}

#[test]
fn paths_are_relative_to_the_file() {
    let site = Site::new();
    let key = site.key("a");
    site.pack("pack", "sample", "1.0.0");
    site.sign("pack", &key);
    let packs = json!([{"volume": "pack", "name": "sample"}]);
    let path = site.configure(json!({"trust": [key.signer()], "packs": packs}));
    let catalog = Config::from_path(path).unwrap().load_blocking().unwrap();
    assert_eq!(crate::reload::summaries(&catalog), ["1.0.0", "1.0.0"]);
}

#[tokio::test]
async fn an_application_compiles_in_packs_of_its_own() {
    let spec = json!({"packs": [{"builtin": "workloads", "name": null}, {"builtin": "pack", "name": "sample"}]});
    let config = Config::from_value(&spec).unwrap();
    assert_eq!(config.load().await.unwrap_err().kind(), ErrorKind::Invalid);

    let config = config.with_builtins(include_packs!("$CARGO_MANIFEST_DIR/testdata/signatures"));
    let snapshot = tokio::spawn(async move { config.load_each().await })
        .await
        .unwrap()
        .unwrap();
    snapshot.check().unwrap();
    let sum = std::fs::read(fixture("pack/pack.sum")).unwrap();
    assert_eq!(
        snapshot.packs()[1].active().unwrap().content_digest(),
        celpack::files::Digest::of(sum)
    );
}

#[test]
fn verify_reports_on_every_pack_and_exits_for_the_gravest() {
    let site = Site::new();
    site.pack("pack", "sample", "1.0.0");
    let packs = json!([{"builtin": "workloads"}, {"builtin": "workloads"}, {"volume": "pack", "name": "sample"}]);
    let report = site.verify(json!({"packs": packs})).exits(3).json();
    let states =
        [0, 1, 2].map(|n| json!([report["packs"][n]["active"], report["packs"][n]["reason"]]));
    assert_eq!(
        json!(states),
        json!([[true, null], [false, "Invalid"], [false, "Untrusted"]])
    );
}

#[test]
fn a_star_stands_for_each_builtin_that_no_other_entry_names() {
    let site = Site::new();
    let all = Vec::from_iter(Builtins::standard().names());
    let names = |outcome: Outcome| {
        let packs = outcome.exits(0).json()["packs"].take();
        let packs = packs.as_array().unwrap().iter();
        let mut names = Vec::from_iter(packs.map(|it| it["name"].as_str().unwrap().to_owned()));
        names.sort();
        names
    };
    let star = json!({"builtin": "*", "grants": ["logs"]});
    assert_eq!(names(site.verify(json!({"packs": [star]}))), all);

    let key = site.key("a");
    site.pack("own", all[0], "9.0.0");
    site.sign("own", &key);
    let packs = json!([{"volume": "own", "name": all[0]}, star, {"builtin": all[1]}]);
    let replaced = site.verify(json!({"trust": [key.signer()], "packs": packs}));
    assert_eq!(names(replaced), all);

    site.verify(json!({"packs": [{"builtin": "*", "actions": ["a"]}]}))
        .fails(2, &["celpack.yaml:", "takes only `grants`"]);
    site.verify(json!({"packs": [star, {}]}))
        .fails(2, &["entry 2 of `packs`"]);

    let flagged = |flags: &str| names(site.celpack(&format!("verify -o json {flags}")).run());
    site.pack("more", "zz", "1.0.0");
    assert_eq!(flagged("--pack more"), ["zz"]);
    assert_eq!(
        flagged("--pack more --pack own --builtins"),
        [&all[..], &["zz"]].concat()
    );
}

#[test]
fn signed_files_in_memory_are_verified_under_the_configs_trust() {
    let site = Site::new();
    site.copy(&fixture("pack"), "pack");
    site.copy(&fixture("in-band"), "pack");
    let files = read_directory(site.path("pack")).unwrap();
    let config = |signer, revoked: &[Digest]| {
        Config::from_value(&json!({"trust": [sample_signer(signer)], "revoked": revoked})).unwrap()
    };
    let signer = "cosign3-blob-p256";
    let trusting = config(signer, &[]);
    let pack = trusting.verify("sample", files.clone()).unwrap();
    assert_eq!(pack.signers(), [signer]);

    let added = Files::new("memory", files.iter().chain([("more.yaml", &b""[..])])).unwrap();
    let revoking = config(signer, &[pack.content_digest()]);
    for (config, name, files, fault) in [
        (&trusting, "other", &files, "`other` is expected"),
        (&trusting, "sample", &added, "`more.yaml` was added"),
        (&revoking, "sample", &files, "is revoked"),
        (&config(TAG_KEY, &[]), "sample", &files, "not by a trusted"),
    ] {
        let error = config.verify(name, files.clone()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Untrusted);
        assert!(error.message().contains(fault), "{error}");
    }
}

#[test]
fn options_are_granted_one_by_one() {
    let files = read_directory(crate::support::repo("testdata/demo/acme-queue")).unwrap();
    let pack = Verified::dangerously_unsigned(files).unwrap();
    let report = |options: PackOptions| {
        let pack = Pack::compile(&pack, &options).unwrap();
        let catalog = celpack::Catalog::builder().pack(pack).build().unwrap();
        let queue = json!({
            "apiVersion": "acme.example/v1", "kind": "Queue",
            "metadata": {"name": "a", "namespace": "shop"},
            "spec": {"consumers": 4}, "status": {"waiting": 48210, "busy": 4},
        });
        let queue = catalog
            .projection()
            .object_from_slice(queue.to_string().as_bytes());
        let report = catalog.detect(&queue.unwrap(), std::time::SystemTime::now());
        (report.findings().len(), report.plans().count())
    };
    let none = PackOptions::default;
    let within = |namespace| {
        let terms = json!({"name": "set-consumers", "namespaces": [namespace]});
        none().with_narrowed_action(&terms).unwrap()
    };
    assert_eq!(report(none()), (1, 0));
    assert_eq!(report(none().with_action("set-consumers")), (1, 1));
    assert_eq!(report(within("shop")), (1, 1));
    assert_eq!(report(within("other")), (1, 0));
    assert_eq!(report(none().without_rule("backlog")), (0, 0));
    let twice = none()
        .with_setting("backlog", 1)
        .with_setting("backlog", 50_000);
    assert_eq!(report(twice), (0, 0));
    assert!(none().with_narrowed_action(&json!({"nme": "a"})).is_err());
}
