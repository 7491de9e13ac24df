//! The cache, when the registry is down, the disk is damaged, or writers collide or are killed.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::double::{BUNDLE_KEY, Double, Response, TAG_KEY, sample_manifest};
use crate::site::{Expect, Site, sample_digest};

struct Cached {
    site: Site,
    registry: Double,
    is_down: Arc<AtomicBool>,
}

impl Cached {
    fn new() -> Self {
        let is_down = Arc::new(AtomicBool::new(false));
        let switch = is_down.clone();
        let outage = || Response::new(503, "").with("retry-after", "3600");
        Self {
            site: Site::new(),
            registry: Double::start(move |_| switch.load(Ordering::SeqCst).then(outage)),
            is_down,
        }
    }

    fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, Ordering::SeqCst);
    }

    fn config(&self, key: &str) -> Value {
        let mut config = self.registry.config(key);
        config["cache"] = "cache".into();
        config
    }

    fn blobs(&self) -> PathBuf {
        self.site.path(&format!(
            "cache/sha256-{}/blobs/sha256",
            sample_digest().hex()
        ))
    }

    fn spawn(&self) -> Child {
        let mut command = self.site.celpack("verify --config celpack.yaml");
        command.stdout(Stdio::null()).spawn().unwrap()
    }
}

#[test]
fn a_cached_pack_loads_while_the_registry_is_down_but_is_verified_again() {
    let cached = Cached::new();
    let site = &cached.site;
    site.verify(cached.config(TAG_KEY)).exits(0);
    cached.set_down(true);
    for key in [TAG_KEY, BUNDLE_KEY] {
        assert_eq!(site.verify(cached.config(key)).signers(), json!([key]));
    }
    site.verify(cached.config("cosign3-blob-p256"))
        .fails(3, &["in the cache", "also tried"]);
    let mut revoking = cached.config(TAG_KEY);
    revoking["revoked"] = json!([sample_digest()]);
    site.verify(revoking).fails(3, &["is revoked"]);
}

#[test]
fn a_damaged_entry_is_never_served_and_is_mended() {
    let cached = Cached::new();
    let verify = || cached.site.verify(cached.config(TAG_KEY));
    verify().exits(0);
    let layer = sample_manifest()["layers"][0]["digest"].as_str().unwrap()[7..].to_owned();
    for file in [layer, sample_digest().hex(), "../../index.json".into()] {
        fs::write(cached.blobs().join(file), "damage").unwrap();
        cached.set_down(true);
        verify().fails(4, &["also tried the cache"]);
        cached.set_down(false);
        verify().exits(0);
        cached.set_down(true);
        verify().exits(0);
    }
}

#[test]
fn an_entry_of_a_later_version_is_neither_served_nor_overwritten() {
    let cached = Cached::new();
    let verify = || cached.site.verify(cached.config(TAG_KEY));
    verify().exits(0);
    let marker = cached.blobs().join("../../oci-layout");
    fs::write(marker, r#"{"imageLayoutVersion":"2.0.0"}"#).unwrap();
    verify().exits(0);
    cached.set_down(true);
    verify().fails(
        4,
        &["the cache: this celpack reads OCI layouts of version 1"],
    );
}

#[test]
fn a_cache_that_cannot_be_written_does_not_fail_the_load() {
    let cached = Cached::new();
    cached.site.write("cache", "a file");
    cached.site.verify(cached.config(TAG_KEY)).exits(0);
}

#[test]
fn writers_may_collide() {
    let cached = Cached::new();
    cached.site.configure(cached.config(BUNDLE_KEY));
    for mut writer in [(); 8].map(|()| cached.spawn()) {
        assert!(writer.wait().unwrap().success());
    }
    cached.set_down(true);
    cached.site.verify(cached.config(BUNDLE_KEY)).exits(0);
}

#[test]
fn a_killed_writer_leaves_a_whole_entry_or_none() {
    let cached = Cached::new();
    let verify = || cached.site.verify(cached.config(BUNDLE_KEY));
    cached.site.configure(cached.config(BUNDLE_KEY));
    for files_written in 1..=12 {
        let _ = fs::remove_dir_all(cached.site.path("cache"));
        let mut writer = cached.spawn();
        let written = || fs::read_dir(cached.blobs()).map_or(0, Iterator::count);
        while written() < files_written && writer.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        writer.kill().unwrap();
        writer.wait().unwrap();

        cached.set_down(true);
        let offline = verify();
        let is_absent = offline.code == 4 && !offline.stderr.contains("the cache");
        assert!(offline.code == 0 || is_absent, "{offline:?}");
        cached.set_down(false);
        verify().exits(0);
    }
}
