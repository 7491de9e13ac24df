//! `build`, `push` and `pull`, as an author or an init container runs them.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use celpack::files::Digest;
use celpack::source::read_directory;
use serde_json::{Value, json};

use crate::double::{BUNDLE_KEY, Double, TAG_KEY};
use crate::site::{Expect, Site, fixture, sample_digest, sample_signer};
use crate::support::{Outcome, Run};

fn pull(site: &Site, registry: &Double, flags: &str) -> Outcome {
    let pem = fs::read_to_string(fixture(&format!("keys/{TAG_KEY}.pub"))).unwrap();
    let mut command = site.celpack(&format!("pull {} --plain-http {flags}", registry.image()));
    command.args(["--key", &pem]).run()
}

fn holds_the_sample(site: &Site, directory: &str) -> bool {
    let [pulled, sample] =
        [site.path(directory), fixture("pack")].map(|d| read_directory(d).unwrap());
    pulled.iter().eq(sample.iter())
}

#[test]
fn a_new_directory_appears_whole_and_readable_or_not_at_all() {
    let (site, registry) = (Site::new(), Double::honest());
    pull(&site, &registry, "a/out --threshold 2").fails(3, &["threshold is 2"]);
    pull(&site, &registry, "a/out --name other").fails(3, &["`other` is expected"]);
    assert!(!site.path("a").exists());

    pull(&site, &registry, "a/out").fails(0, &["will not load as a volume"]);
    assert!(holds_the_sample(&site, "a/out"));
    assert_eq!(fs::read_dir(site.path("a")).unwrap().count(), 1);
    site.write("plain/file", "");
    let mode = |path| fs::metadata(site.path(path)).unwrap().permissions().mode();
    assert_eq!(
        ["a/out", "a/out/pack.sum"].map(mode),
        ["plain", "plain/file"].map(mode)
    );
}

#[test]
fn a_mount_point_is_filled_in_place_and_again_after_a_restart() {
    let (site, registry) = (Site::new(), Double::honest());
    fs::create_dir_all(site.path("out/lost+found")).unwrap();
    let inode = || fs::metadata(site.path("out")).unwrap().ino();
    let mounted = inode();
    pull(&site, &registry, "out").exits(0);
    pull(&site, &registry, "out").exits(0);

    // As a kill would leave it.
    fs::remove_file(site.path("out/pack.sum")).unwrap();
    site.write("out/..celpack-abc/pack.sum", "half");
    pull(&site, &registry, "out").exits(0);
    assert!(holds_the_sample(&site, "out"));
    assert_eq!(inode(), mounted);
}

#[test]
fn an_earlier_version_is_replaced_but_nobodys_work_is() {
    let (site, registry) = (Site::new(), Double::honest());
    site.pack("out", "sample", "1.0.0");
    site.sign("out", &site.key("old"));
    site.write("out/notes.txt", "mine");
    pull(&site, &registry, "out").fails(2, &["holds `notes.txt`"]);
    pull(&site, &registry, "out --layout").fails(2, &["not from an earlier pull"]);

    fs::remove_file(site.path("out/notes.txt")).unwrap();
    pull(&site, &registry, "out").exits(0);
    assert!(holds_the_sample(&site, "out") && !site.path("out/rules").exists());
    site.write("out/rules.yaml", "edited");
    pull(&site, &registry, "out").fails(2, &["holds `rules.yaml`"]);
}

#[test]
fn a_layout_keeps_every_registry_signature() {
    let (site, registry) = (Site::new(), Double::honest());
    fs::create_dir(site.path("mounted")).unwrap();
    for directory in ["new", "mounted", "mounted"] {
        pull(&site, &registry, &format!("{directory} --layout")).exits(0);
        let pack = json!({"layout": directory, "digest": sample_digest(), "threshold": 2});
        let trust = [TAG_KEY, BUNDLE_KEY].map(sample_signer);
        site.verify(json!({"trust": trust, "packs": [pack]}))
            .exits(0);
    }
    let index = |directory| fs::read(site.path(directory).join("index.json")).unwrap();
    assert_eq!(index("new"), index("mounted"));

    site.write("new/index.json", "{cut short");
    pull(&site, &registry, "new --layout").fails(2, &["index.json: not an OCI"]);
    assert_eq!(index("new"), b"{cut short");
}

#[test]
fn the_search_of_a_layout_is_bounded_and_keeps_what_it_found() {
    let site = Site::new();
    site.copy(&fixture("layout"), "layout");
    let large = vec![0; 4 << 20];
    let digest = Digest::of(&large);
    site.write(&format!("layout/blobs/sha256/{}", digest.hex()), large);
    let index = fs::read(site.path("layout/index.json")).unwrap();
    let index: Value = serde_json::from_slice(&index).unwrap();
    let honest = &index["manifests"].as_array().unwrap()[..];
    let padding = &vec![json!({"digest": digest}); 20][..];

    let verify = |entries: [&[Value]; 2]| {
        let index = json!({"manifests": entries.concat()});
        site.write("layout/index.json", index.to_string());
        let pack = json!({"layout": "layout", "digest": sample_digest()});
        site.verify(json!({"trust": [sample_signer(BUNDLE_KEY)], "packs": [pack]}))
    };
    verify([honest, padding]).exits(0);
    verify([padding, honest]).fails(3, &["cannot finish the search", "64 MiB"]);
}

#[test]
fn a_configs_trust_and_pins_apply_to_a_pull() {
    let (site, registry) = (Site::new(), Double::honest());
    let pull = |image: &str, flags| site.celpack(&format!("pull {image} out {flags}")).run();
    let mut config = registry.config(BUNDLE_KEY);
    site.configure(config.clone());
    pull(&registry.image(), "--config celpack.yaml").exits(0);
    pull(&registry.image(), "--plain-http").fails(2, &["--key"]);
    let tagged = format!("{}/sample:latest", registry.host);
    pull(&tagged, "--config celpack.yaml").fails(3, &["not pinned by digest"]);

    config["packs"][0]["minVersion"] = "2.0.0".into();
    site.configure(config);
    pull(&registry.image(), "--config celpack.yaml").fails(3, &["minVersion"]);
}

#[test]
fn build_writes_the_sum_and_tells_of_signatures_that_it_outdates() {
    let site = Site::new();
    let digest = site.pack("pack", "sample", "1.0.0");
    fs::remove_file(site.path("pack/pack.sum")).unwrap();
    let build = || site.celpack("build pack").run();
    assert_eq!(build().exits(0).stdout, format!("{digest}\n"));

    site.sign("pack", &site.key("a"));
    assert_eq!(build().exits(0).stderr, "");
    site.write("pack/README.md", "More.");
    build().fails(0, &["a.sig no longer signs it"]);
    site.write(
        "pack/cosign.key",
        "-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----\n",
    );
    build().fails(2, &["pack/cosign.key is a private key"]);
}

#[test]
fn a_pack_that_is_stale_or_broken_is_not_pushed() {
    let (site, registry) = (Site::new(), Double::honest());
    let push = || {
        site.celpack(&format!("push pack {}/a --plain-http", registry.host))
            .run()
    };
    site.pack("pack", "sample", "1.0.0");
    let rule = fs::read_to_string(site.path("pack/rules/first.yaml")).unwrap();

    site.write("pack/rules/first.yaml", rule.replace("?phase", "?phaze"));
    push().fails(
        2,
        &["pack.sum is out of date", "`rules/first.yaml` has changed"],
    );
    site.build("pack");
    push().fails(1, &["phaze"]);

    site.write("pack/rules/first.yaml", rule);
    let pod = crate::site::FAILED_POD;
    let test = format!("{{kind: Test, name: quiet, objects: [{pod}], expect: {{findings: []}}}}");
    site.write("pack/tests.yaml", &test);
    site.build("pack");
    push().fails(1, &["test `quiet`"]);
    site.write("pack/tests.yaml", test.replace("Failed", "Running"));
    site.build("pack");
    push().fails(1, &["no test expects this rule to fire"]);
    assert!(registry.seen().is_empty());
}
