//! The edit of a template, with no cluster.

use celpack::cluster::delivery::{Delivery, Extension, Mode, Puller};
use celpack::files::Digest;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::repo;
use crate::{KEY, delivered, extension, modes, puller, template};

/// Some extensions, in any order, each in one of two versions.
fn lists() -> impl Strategy<Value = Vec<Extension>> {
    let names = subsequence(&["a", "b", "config", "registry"], 0..=4).prop_shuffle();
    (names, vec(select(&["1", "2"]), 4)).prop_map(|(names, versions)| {
        let pairs = names.into_iter().zip(versions);
        pairs
            .map(|(name, version)| extension(name, version))
            .collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_result_depends_on_the_last_list_and_mode_alone(
        edits in vec((lists(), select(modes().to_vec())), 1..10),
    ) {
        let mut edited = template();
        for (mut list, mode) in edits {
            let delivery = Delivery::new("packs", "/packs", mode);
            delivery.apply(&list, &mut edited).unwrap();
            list.reverse();
            assert_eq!(edited, delivered(&delivery, &list));
            assert_eq!(edited == template(), list.is_empty());
        }
    }
}

#[test]
fn two_deliveries_leave_each_other_alone() {
    let [_, pull, copy] = modes();
    let packs = Delivery::new("packs", "/packs", pull);
    let jars = Delivery::new("pack", "/jars", copy);
    let list = [extension("a", "1")];

    let mut both = delivered(&packs, &list);
    jars.apply(&list, &mut both).unwrap();
    let settled = both.clone();
    packs.apply(&list, &mut both).unwrap();
    assert_eq!(both, settled);
    jars.apply(&[], &mut both).unwrap();
    assert_eq!(both, delivered(&packs, &list));
}

#[test]
fn files_are_there_before_the_chosen_containers_start() {
    let [.., copy] = modes();
    let delivery = Delivery::new("jars", "/jars", copy).with_containers(["migrate"]);
    let spec = json!(delivered(&delivery, &[extension("auth", "1")]).spec);

    assert_eq!(spec["initContainers"][0]["name"], "celpack-jars-auth");
    assert_eq!(
        spec["initContainers"][1]["volumeMounts"][0],
        json!({"name": "celpack-jars-auth", "mountPath": "/jars/auth", "readOnly": true})
    );
    assert_eq!(spec["containers"], json!(template().spec)["containers"]);
}

#[test]
fn init_containers_never_run_as_root() {
    let [.., copy] = modes();
    let delivery = Delivery::new("jars", "/jars", copy);
    for (delivery, pod_user, user) in [
        (delivery.clone(), Some(1000), json!(1000)),
        (delivery.clone(), Some(0), json!(65532)),
        (delivery.clone(), None, json!(65532)),
        (delivery.with_assigned_user(), None, Value::Null),
    ] {
        let mut template = template();
        let pod = template.spec.as_mut().unwrap();
        pod.security_context.get_or_insert_default().run_as_user = pod_user;
        delivery
            .apply(&[extension("a", "1")], &mut template)
            .unwrap();
        assert_eq!(
            json!(template.spec)["initContainers"][0]["securityContext"]["runAsUser"],
            user
        );
    }
}

#[track_caller]
fn assert_refused(delivery: &Delivery, list: &[Extension], cause: &str) {
    let mut edited = template();
    let error = delivery.apply(list, &mut edited).unwrap_err();
    assert!(error.message().contains(cause), "{error}");
    assert_eq!(edited, template());
}

#[test]
fn a_user_s_text_cannot_become_syntax() {
    let good = extension("a", "1");
    let named = |name| Extension::new(name, good.image());
    let from = |repository: &str| {
        Extension::new("a", good.image().replace("registry.example/a", repository))
    };
    let mut cases = vec![
        (
            vec![good.clone(), good.clone()],
            "entry 2: `a` is listed twice",
        ),
        (vec![good.clone(); 65], "more than 64"),
        (
            vec![Extension::new("a", "registry.example/a:1")],
            "not pinned",
        ),
        (vec![good.clone().with_content_digest("1")], "digest"),
        (
            vec![from(&format!("{}.example/a", "a".repeat(512)))],
            "longer than 512",
        ),
        (
            vec![good.clone().with_folder("/a".repeat(129))],
            "at most 256",
        ),
    ];
    for name in ["", "-a", "../a", "a b", "$(A)", &"a".repeat(41)] {
        cases.push((vec![named(name)], "DNS label"));
    }
    for repository in [
        "--config=/a",
        "-x.example/a",
        "a; b",
        "a/$(B)",
        "a\n",
        "$(A).example/a",
        "a:$(B)",
        "a:-b",
        "a.example/../b",
        "a\0",
    ] {
        cases.push((vec![from(repository)], "image"));
    }
    for folder in [
        "", "/", "-t", "/a/../b", "/a b", "/$(A)", "/*", "/a;b", "/..", "/a\n", "//a",
    ] {
        cases.push((vec![good.clone().with_folder(folder)], "absolute path"));
    }
    for mode in modes() {
        let delivery = Delivery::new("packs", "/packs", mode);
        for (list, cause) in &cases {
            assert_refused(&delivery, list, cause);
        }
    }
}

#[test]
fn an_operator_s_mistake_changes_nothing() {
    let mounting = |id, path| Delivery::new(id, path, Mode::ImageVolume);
    let pulling = |puller| Delivery::new("a", "/a", Mode::Pull(puller));
    let private = KEY.replace("PUBLIC", "PRIVATE");
    let list = [extension("a", "1")];
    for (delivery, cause) in [
        (mounting("a-b", "/a"), "delivery's id"),
        (mounting("fifteenletters1", "/a"), "delivery's id"),
        (mounting("a", "a"), "the mount path"),
        (
            mounting("a", "/a").with_containers(["bd"]),
            "no container `bd`",
        ),
        (pulling(puller()), "no key and no config"),
        (
            pulling(puller().with_key("/etc/key.pub")),
            "not one public key",
        ),
        (
            pulling(puller().with_key(format!("{KEY}{private}"))),
            "not one public key",
        ),
    ] {
        assert_refused(&delivery, &list, cause);
    }
    let with_folder = [extension("a", "1").with_folder("/lib")];
    assert_refused(&mounting("a", "/a"), &with_folder, "nothing is copied");

    let mut taken = delivered(&mounting("a", "/a"), &list);
    let error = mounting("b", "/a").apply(&list, &mut taken).unwrap_err();
    assert!(
        error
            .message()
            .contains("already mounts `celpack-a-a` at /a/a"),
        "{error}"
    );
}

#[test]
fn the_kubelet_finds_no_variable_to_expand() {
    let puller = puller().with_key(format!("{KEY}$(TOKEN)"));
    let delivery = Delivery::new("a", "/a", Mode::Pull(puller));
    let spec = json!(delivered(&delivery, &[extension("a", "1")]).spec);
    assert!(
        spec["initContainers"][0]["command"]
            .to_string()
            .contains("$$(TOKEN)")
    );
}

#[test]
fn the_operator_s_other_names_never_reach_the_command() {
    let command = |name: &str| {
        let puller = Puller::new(name)
            .with_config_map(name)
            .with_pull_secret(name);
        let delivery = Delivery::new("a", "/a", Mode::Pull(puller));
        json!(delivered(&delivery, &[extension("a", "1")]).spec)["initContainers"][0]["command"]
            .take()
    };
    assert_eq!(command("--key=/../$(A); b"), command("plain"));
}

/// A custom resource's list, and the template that each mode made of it.
fn released() -> Value {
    let path = repo("testdata/released/delivery.json");
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn an_upgrade_rolls_no_pod_and_owns_what_the_first_release_delivered() {
    let stored = released();
    let list: Vec<Extension> = serde_json::from_value(stored["list"].clone()).unwrap();
    let pinned = extension("a", "1").with_content_digest(Digest::of("").to_string());
    assert_eq!(list, [pinned, extension("b", "1").with_folder("/lib")]);

    for (mode, name) in modes().into_iter().zip(["imageVolume", "pull", "copy"]) {
        let list = &list[..if name == "copy" { 2 } else { 1 }];
        let delivery = Delivery::new("packs", "/packs", mode);
        let mut edited = serde_json::from_value(stored[name].clone()).unwrap();
        delivery.apply(list, &mut edited).unwrap();
        assert_eq!(json!(edited), stored[name]);
        delivery.apply(&[], &mut edited).unwrap();
        assert_eq!(edited, template());
    }
}

#[test]
fn a_field_of_a_later_version_is_not_ignored() {
    let mut entry = released()["list"][0].take();
    entry["signer"] = "platform".into();
    let delivery = Delivery::new("a", "/a", Mode::ImageVolume);
    let list = [serde_json::from_value(entry).unwrap()];
    assert_refused(&delivery, &list, "entry 1: unknown field `signer`");
}
