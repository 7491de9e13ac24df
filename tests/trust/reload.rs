//! A catalog that follows its config, keys and volumes.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use celpack::ErrorKind;
use celpack::catalog::Catalog;
use celpack::config::{Config, Handle, Reloader, Snapshot};
use celpack::files::Digest;
use serde_json::{Value, json};

use crate::double::{BUNDLE_KEY, Double, Manner, Response, TAG_KEY};
use crate::site::{FAILED_POD, Key, Site, sample_digest};
use crate::support::eventually;

pub(crate) async fn follow(site: &Site, config: Value) -> (Handle, Reloader) {
    let config = Config::from_path(site.configure(config)).unwrap();
    config.follow(Duration::from_millis(20)).await.unwrap()
}

/// The summary of each finding on a failed pod, by rule. Those of [`Site::pack`] are its version.
pub(crate) fn summaries(catalog: &Catalog) -> Vec<String> {
    let pod = catalog
        .projection()
        .object_from_slice(FAILED_POD.as_bytes())
        .unwrap();
    let mut report = json!(catalog.detect(&pod, SystemTime::now()));
    let findings = report["findings"].as_array_mut().unwrap();
    findings.sort_by_key(|finding| finding["rule"].to_string());
    findings
        .iter()
        .map(|f| f["summary"].as_str().unwrap().to_owned())
        .collect()
}

/// For each entry, the version that serves or `-`, and `!` if it has an error.
fn states(snapshot: &Snapshot) -> String {
    let states = snapshot.packs().iter().map(|status| {
        let version = status
            .active()
            .map_or("-", |pack| pack.manifest().version());
        format!("{version}{}", status.error().map_or("", |_| "!"))
    });
    Vec::from_iter(states).join(" ")
}

#[track_caller]
fn reaches(handle: &Handle, expected: &str) -> Snapshot {
    let snapshot = eventually(expected, || {
        Some(handle.snapshot()).filter(|s| states(s) == expected)
    });
    let active = snapshot.packs().iter().filter_map(|pack| pack.active());
    assert_eq!(snapshot.catalog().packs().len(), active.count());
    snapshot
}

/// Updates a volume as the kubelet does. `edit` may change the signed files first.
fn publish_with(site: &Site, name: &str, version: &str, key: &Key, edit: impl Fn(&str)) -> Digest {
    let (volume, directory) = (site.path(name), format!("{name}/..{version}"));
    let digest = site.pack(&directory, name, version);
    site.sign(&directory, key);
    edit(&directory);
    let old = fs::read_link(volume.join("..data"));
    symlink(format!("..{version}"), volume.join("..data_tmp")).unwrap();
    fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
    if let Ok(old) = old {
        fs::remove_dir_all(volume.join(old)).unwrap();
    }
    digest
}

fn publish(site: &Site, name: &str, version: &str, key: &Key) -> Digest {
    publish_with(site, name, version, key, |_| {})
}

fn tamper(site: &Site, name: &str, version: &str, key: &Key) {
    publish_with(site, name, version, key, |at| {
        site.write(&format!("{at}/more.yaml"), "")
    });
}

/// Volumes `a` and `b` at 1.0.0, each signed by a key of its own, and the config for them.
fn two_packs() -> (Site, [Key; 2], Value) {
    let site = Site::new();
    let keys = ["ann", "bob"].map(|name| site.key(name));
    publish(&site, "a", "1.0.0", &keys[0]);
    publish(&site, "b", "1.0.0", &keys[1]);
    let packs = ["a", "b"].map(|name| json!({"volume": name, "name": name}));
    let config = json!({"trust": keys.each_ref().map(Key::signer), "packs": packs});
    (site, keys, config)
}

#[tokio::test]
async fn a_bad_update_keeps_the_last_good_version_and_holds_back_no_other_pack() {
    let (site, [ann, bob], config) = two_packs();
    let (handle, _reloader) = follow(&site, config).await;
    assert_eq!(states(&handle.snapshot()), "1.0.0 1.0.0");

    tamper(&site, "a", "2.0.0", &ann);
    publish(&site, "b", "2.0.0", &bob);
    let snapshot = reaches(&handle, "1.0.0! 2.0.0");
    assert_eq!(
        summaries(snapshot.catalog()),
        ["1.0.0", "1.0.0", "2.0.0", "2.0.0"]
    );

    publish_with(&site, "a", "3.0.0", &ann, |at| {
        site.write(&format!("{at}/more.yaml"), "kind: Nonsense");
        site.build(at);
        site.sign(at, &ann);
    });
    publish(&site, "b", "3.0.0", &bob);
    let error = reaches(&handle, "1.0.0! 3.0.0").check().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    publish(&site, "a", "4.0.0", &ann);
    reaches(&handle, "4.0.0 3.0.0");
}

#[tokio::test]
async fn the_last_good_version_goes_with_its_signer_its_digest_or_its_pin() {
    for withdrawal in ["entry", "file", "scope", "digest", "version"] {
        let (site, [ann, bob], mut config) = two_packs();
        let digest = publish(&site, "a", "1.1.0", &ann);
        let (handle, _reloader) = follow(&site, config.clone()).await;
        tamper(&site, "a", "2.0.0", &ann);
        reaches(&handle, "1.1.0! 1.0.0");

        match withdrawal {
            "entry" => config["trust"] = json!([bob.signer()]),
            "file" => fs::remove_file(site.path("ann.pub")).unwrap(),
            "scope" => config["trust"][0]["packs"] = json!(["other"]),
            "digest" => config["revoked"] = json!([digest]),
            _ => config["packs"][0]["minVersion"] = "2.0.0".into(),
        }
        site.configure(config);
        reaches(&handle, "-! 1.0.0");
    }
}

#[tokio::test]
async fn the_last_good_version_loses_a_withdrawn_action_and_gains_none_meant_for_another() {
    let site = Site::new();
    let key = site.key("ann");
    let action = "{kind: Action, name: pause, description: Pauses., \
                  resource: {apiVersion: apps/v1, kind: Deployment}, \
                  patch: [setBoolean: {path: spec.paused, value: true}]}";
    site.write("a/action.yaml", action);
    let digest = site.pack("a", "a", "1.0.0");
    site.sign("a", &key);
    let pack = json!({"volume": "a", "name": "a", "contentDigest": digest, "actions": ["pause"]});
    let mut config = json!({"trust": [key.signer()], "packs": [pack]});
    let (handle, reloader) = follow(&site, config.clone()).await;
    handle.snapshot().check().unwrap();
    assert_eq!(handle.catalog().actions().count(), 1);

    site.write("a/more.yaml", "");

    let mut reload_with = async |key: &str, value: Value| {
        config["packs"][0][key] = value;
        site.configure(config.clone());
        let snapshot = reloader.reload().await.unwrap();
        format!(
            "{} with {}",
            states(&snapshot),
            snapshot.catalog().actions().count()
        )
    };
    assert_eq!(reload_with("actions", json!([])).await, "1.0.0! with 0");

    fs::remove_file(site.path("a/more.yaml")).unwrap();
    assert_eq!(reload_with("volume", json!("a")).await, "1.0.0 with 0");
    assert_eq!(
        reload_with("volume", json!("elsewhere")).await,
        "1.0.0! with 0"
    );
    assert_eq!(
        reload_with("actions", json!(["pause"])).await,
        "1.0.0! with 0"
    );
}

#[tokio::test]
async fn the_last_good_version_takes_no_terms_meant_for_another() {
    let site = Site::new();
    let key = site.key("ann");
    let action = "{kind: Action, name: scale, resource: {apiVersion: apps/v1, kind: Deployment}, \
                  patch: [setInteger: {path: spec.replicas, value: 2, min: 1, max: 10}]}";
    site.write("a/action.yaml", action);
    let digest = site.pack("a", "a", "1.0.0");
    site.sign("a", &key);
    let config = |volume: &str, max: u32| {
        let actions = json!([{"name": "scale", "bounds": {"max": max}}]);
        let pack =
            json!({"volume": volume, "name": "a", "contentDigest": digest, "actions": actions});
        json!({"trust": [key.signer()], "packs": [pack]})
    };
    let (_, reloader) = follow(&site, config("a", 3)).await;

    // The second is wider than the old grant, and the third than the old files allow.
    for (max, actions) in [(3, 1), (10, 0), (20, 0)] {
        site.configure(config("next", max));
        let snapshot = reloader.reload().await.unwrap();
        assert_eq!(states(&snapshot), "1.0.0!", "{max}");
        assert_eq!(snapshot.catalog().actions().count(), actions, "{max}");
    }
}

#[tokio::test]
async fn a_moved_pack_takes_its_new_options_once_it_arrives() {
    let (site, _, mut config) = two_packs();
    let (_, reloader) = follow(&site, config.clone()).await;
    config["packs"] = json!([{"volume": "moved", "name": "a", "disable": ["first"]}]);
    site.configure(config);
    let waiting = reloader.reload().await.unwrap();
    assert_eq!(summaries(waiting.catalog()).len(), 2);

    fs::rename(site.path("a"), site.path("moved")).unwrap();
    let arrived = reloader.reload().await.unwrap();
    assert_eq!(states(&arrived), "1.0.0");
    assert_eq!(summaries(arrived.catalog()).len(), 1);
}

#[tokio::test]
async fn a_mistake_in_one_entry_leaves_its_pack_serving() {
    let registry = Double::honest();
    let good = registry.config(TAG_KEY);
    let (_, reloader) = Config::from_value(&good)
        .unwrap()
        .follow(Duration::MAX)
        .await
        .unwrap();
    for (key, mistake) in [
        ("image", json!(format!("{}/sample:latest", registry.host))),
        ("settings", json!({"unknown": 1})),
        ("disable", json!(["unknown"])),
        ("actions", json!(["unknown"])),
    ] {
        let mut config = good.clone();
        config["packs"][0][key] = mistake;
        let snapshot = reloader
            .replace(Config::from_value(&config).unwrap())
            .await
            .unwrap();
        assert_eq!(states(&snapshot), "1.2.0!", "{key}");
    }
}

#[tokio::test]
async fn the_same_config_again_makes_no_new_catalog() {
    let config = || Config::from_value(&json!({"packs": [{"builtin": "workloads"}]})).unwrap();
    let (handle, reloader) = config().follow(Duration::MAX).await.unwrap();
    let first = handle.snapshot().generation();
    assert_eq!(
        reloader.replace(config()).await.unwrap().generation(),
        first
    );
    assert_eq!(
        reloader
            .replace(Config::default())
            .await
            .unwrap()
            .generation(),
        first + 1
    );
}

#[tokio::test]
async fn a_broken_config_leaves_the_last_good_one_following_its_keys() {
    let (site, _, config) = two_packs();
    let (handle, reloader) = follow(&site, config.clone()).await;
    site.write("celpack.yaml", "packs: [");
    let snapshot = reloader.reload().await.unwrap();
    assert_eq!(
        (states(&snapshot).as_str(), snapshot.config_errors().len()),
        ("1.0.0 1.0.0", 1)
    );

    let rotated = site.key("ann");
    reaches(&handle, "-! 1.0.0");
    publish(&site, "a", "2.0.0", &rotated);
    site.configure(config);
    assert_eq!(reloader.reload().await.unwrap().check(), Ok(()));
}

#[tokio::test]
async fn a_new_pack_cannot_push_out_the_one_that_has_its_name() {
    let (site, [ann, _], mut config) = two_packs();
    let (handle, _reloader) = follow(&site, config.clone()).await;
    site.pack("usurper", "b", "9.0.0");
    site.sign("usurper", &ann);
    config["packs"][0] = json!({"volume": "usurper", "name": "b"});
    site.configure(config);
    reaches(&handle, "-! 1.0.0");
}

#[tokio::test]
async fn a_stalled_pull_holds_back_neither_the_old_image_nor_its_revocation() {
    let next = Digest::of("next");
    let registry = Double::start(move |request| {
        request
            .has(&next.hex())
            .then(|| Response::new(200, "").sent(Manner::Silent))
    });
    let (site, mut config) = (Site::new(), registry.config(TAG_KEY));
    config["registries"][0]["timeout"] = "1h".into();
    let (handle, _reloader) = follow(&site, config.clone()).await;

    config["packs"][0]["image"] = format!("{}/sample@{next}", registry.host).into();
    site.configure(config.clone());
    reaches(&handle, "1.2.0!");
    config["revoked"] = json!([sample_digest()]);
    site.configure(config);
    let error = reaches(&handle, "-!").check().unwrap_err().to_string();
    assert!(
        error.contains("still being pulled") && error.contains("is revoked"),
        "{error}"
    );
}

#[tokio::test]
async fn an_image_is_pulled_again_only_for_a_signature_that_its_copy_lacks() {
    let listings = AtomicUsize::new(0);
    let registry = Double::start(move |request| {
        let is_first = request.has("/referrers/") && listings.fetch_add(1, Ordering::SeqCst) == 0;
        is_first.then(|| Response::index(&[]))
    });
    let config = |key| Config::from_value(&registry.config(key)).unwrap();
    let pulls = || registry.seen().iter().filter(|r| r.is_for_layer()).count();
    let (_, reloader) = config(TAG_KEY).follow(Duration::MAX).await.unwrap();
    for (key, expected) in [(TAG_KEY, 1), (BUNDLE_KEY, 2), (TAG_KEY, 2)] {
        let snapshot = reloader.replace(config(key)).await.unwrap();
        assert_eq!(snapshot.packs()[0].active().unwrap().signers(), [key]);
        assert_eq!(pulls(), expected);
    }
}

#[tokio::test]
async fn a_watcher_hears_of_changes_and_only_of_changes() {
    let (site, [ann, _], config) = two_packs();
    let (mut handle, reloader) = follow(&site, config).await;
    let first = handle.snapshot().generation();
    reloader.reload().await.unwrap();

    tamper(&site, "a", "2.0.0", &ann);
    let snapshot = handle.changed().await.unwrap();
    assert_eq!(
        (states(&snapshot).as_str(), snapshot.generation()),
        ("1.0.0! 1.0.0", first)
    );
    publish(&site, "a", "3.0.0", &ann);
    assert_eq!(handle.changed().await.unwrap().generation(), first + 1);

    drop(reloader);
    assert!(handle.changed().await.is_none());
    assert_eq!(states(&handle.snapshot()), "3.0.0 1.0.0");
}

#[tokio::test]
async fn no_reader_sees_a_missing_or_mixed_catalog_in_a_thousand_reloads() {
    let (site, [ann, _], config) = two_packs();
    let (handle, reloader) = follow(&site, config).await;
    let read = |mut handle: Handle| {
        let mut versions = vec![0];
        // Until the reloader is gone, which it also is if the test fails.
        while !matches!(
            futures_util::FutureExt::now_or_never(handle.changed()),
            Some(None)
        ) {
            let snapshot = handle.snapshot();
            let version = snapshot.packs()[0].active().unwrap().manifest().version();
            assert_eq!(
                summaries(snapshot.catalog()),
                [version, version, "1.0.0", "1.0.0"]
            );
            versions.push(version["1.0.".len()..].parse::<u32>().unwrap());
            std::thread::sleep(Duration::from_micros(500));
        }
        versions.dedup();
        versions
    };
    let readers = [(); 4]
        .map(|()| handle.clone())
        .map(|h| std::thread::spawn(move || read(h)));

    for patch in 1..=1000 {
        if patch % 10 == 0 {
            tamper(&site, "a", &format!("0.0.{patch}"), &ann);
            reloader.reload().await.unwrap().check().unwrap_err();
        }
        publish(&site, "a", &format!("1.0.{patch}"), &ann);
        assert_eq!(
            states(&reloader.reload().await.unwrap()),
            format!("1.0.{patch} 1.0.0")
        );
    }
    drop(reloader);
    for versions in readers.map(|reader| reader.join().unwrap()) {
        assert!(versions.is_sorted() && versions.len() > 10, "{versions:?}");
    }
}

#[tokio::test]
async fn a_reload_logs_digests_and_signers() {
    let (site, registry) = (Site::new(), Double::honest());
    // Global, since the loader has a thread of its own.
    tracing_subscriber::fmt()
        .with_env_filter("celpack::load::reload=info")
        .with_writer(fs::File::create(site.path("log")).unwrap())
        .init();
    let (handle, _reloader) = follow(&site, registry.config(TAG_KEY)).await;
    let content = handle.snapshot().packs()[0]
        .active()
        .unwrap()
        .content_digest();
    let expected = format!(
        r#"content_digest={content} manifest_digest={} signers=["{TAG_KEY}"]"#,
        sample_digest()
    );
    let log = fs::read_to_string(site.path("log")).unwrap();
    assert!(log.contains(&expected), "{log}");
}
