//! What is admitted and what is refused, on signatures that cosign made earlier.

use std::fs;

use serde_json::{Value, json};

use crate::double::{BUNDLE_KEY, TAG_KEY};
use crate::site::{Expect, Site, fixture, sample_digest, sample_signer};

fn names_in(directory: &str) -> Vec<String> {
    let entries = fs::read_dir(fixture(directory)).unwrap();
    entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

fn volume(trust: Value) -> Value {
    json!({"trust": trust, "packs": [{"volume": "pack", "name": "sample"}]})
}

fn layout(trust: Value) -> Value {
    json!({"trust": trust, "packs": [{"layout": fixture("layout"), "digest": sample_digest()}]})
}

/// The sample, as a volume with every in-band signature.
fn signed_sample() -> Site {
    let site = Site::new();
    site.copy(&fixture("pack"), "pack");
    site.copy(&fixture("in-band"), "pack");
    site
}

#[test]
fn each_form_verifies_with_its_own_key_among_the_others() {
    let (site, keys) = (signed_sample(), names_in("keys"));
    assert_eq!(keys.len(), 16);
    for name in keys.iter().map(|file| file.trim_end_matches(".pub")) {
        let trust = json!([sample_signer(name)]);
        let (in_band, attached) = (
            site.verify(volume(trust.clone())),
            site.verify(layout(trust)),
        );
        let (good, bad) = match name.split('-').nth(1).unwrap() {
            "attestation" => {
                attached.fails(3, &["is an attestation"]);
                continue;
            }
            "tag" | "referrer" => (attached, in_band),
            _ => (in_band, attached),
        };
        assert_eq!(good.signers(), json!([name]));
        bad.fails(3, &["not by a trusted key", &format!("tried key `{name}`")]);
    }
}

#[test]
fn every_source_gives_the_same_content_digest() {
    let (site, trust) = (
        signed_sample(),
        ["cosign3-blob-p256", TAG_KEY].map(sample_signer),
    );
    let expected = celpack::files::Digest::of(fs::read(fixture("pack/pack.sum")).unwrap());
    for config in [volume(json!(trust)), layout(json!(trust))] {
        assert_eq!(
            site.verify(config).json()["packs"][0]["contentDigest"],
            json!(expected)
        );
    }
}

#[test]
fn a_changed_added_or_missing_file_is_named() {
    let verify = |site: &Site| site.verify(volume(json!([sample_signer("cosign3-blob-p256")])));

    let site = signed_sample();
    site.write("pack/rules.yaml", "{ not even YAML");
    verify(&site).fails(3, &["`rules.yaml` has changed"]);
    site.build("pack");
    verify(&site).fails(3, &["has changed since it was signed"]);

    let site = signed_sample();
    site.write("pack/more/.hidden.sig", "");
    verify(&site).fails(3, &["`more/.hidden.sig` was added"]);

    let site = signed_sample();
    fs::remove_file(site.path("pack/rules.yaml")).unwrap();
    verify(&site).fails(3, &["`rules.yaml` is missing"]);
    fs::remove_file(site.path("pack/pack.sum")).unwrap();
    verify(&site).fails(3, &["pack.sum is missing"]);
}

#[test]
fn nothing_is_parsed_before_it_is_signed() {
    let site = Site::new();
    let key = site.key("a");
    site.write("pack/pack.yaml", "{ not even YAML");
    site.build("pack");
    let config = volume(json!([key.signer()]));
    site.verify(config.clone())
        .fails(3, &["is unsigned", "looked in the pack's root"]);
    site.sign("pack", &key);
    site.verify(config).fails(2, &["pack/pack.yaml:1"]);
}

#[test]
fn malformed_signatures_do_not_block_a_good_one() {
    let site = Site::new();
    let key = site.key("z");
    site.pack("pack", "sample", "1.0.0");
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    let junk = ["", "{", "{}", "!", r#"{"base64Signature":7}"#, &deep];
    for (number, junk) in junk.iter().enumerate() {
        site.write(&format!("pack/{number}.sigstore.json"), junk);
    }
    let config = volume(json!([key.signer()]));
    site.verify(config.clone())
        .fails(3, &["signature is malformed"]);
    site.sign("pack", &key);
    assert_eq!(site.verify(config).signers(), json!(["z"]));
}

#[test]
fn a_signature_of_one_image_does_not_serve_another() {
    let site = Site::new();
    site.copy(&fixture("layout"), "layout");
    let other = format!("{} ", crate::double::sample_manifest());
    let digest = celpack::files::Digest::of(&other);
    site.write(&format!("layout/blobs/sha256/{}", digest.hex()), other);

    // The .sig tag is renamed, and the bundles are listed under the fallback tag.
    let name = "org.opencontainers.image.ref.name";
    let fallback = json!({"manifests": crate::double::sample_referrers()}).to_string();
    let at = celpack::files::Digest::of(&fallback);
    site.write(&format!("layout/blobs/sha256/{}", at.hex()), fallback);
    let index = fs::read_to_string(fixture("layout/index.json")).unwrap();
    let index = index.replace(
        &format!("-{}", sample_digest().hex()),
        &format!("-{}", digest.hex()),
    );
    let mut index: Value = serde_json::from_str(&index).unwrap();
    let entry = json!({"digest": at, "annotations": {name: format!("sha256-{}", digest.hex())}});
    index["manifests"].as_array_mut().unwrap().push(entry);
    site.write("layout/index.json", index.to_string());

    for key in [TAG_KEY, BUNDLE_KEY] {
        let packs = json!([{"layout": format!("layout@{digest}")}]);
        let config = json!({"trust": [sample_signer(key)], "packs": packs});
        site.verify(config).fails(3, &["is for another image"]);
    }
}

#[test]
fn a_threshold_counts_distinct_keys_in_scope() {
    let site = Site::new();
    let (a, b) = (site.key("a"), site.key("b"));
    site.pack("pack", "sample", "1.0.0");
    let verify = |trust: Value| {
        let mut config = volume(trust);
        config["packs"][0]["threshold"] = 2.into();
        site.verify(config)
    };

    site.sign("pack", &a);
    fs::rename(site.path("pack/a.sig"), site.path("pack/again.sig")).unwrap();
    site.sign("pack", &a);
    let alias = json!({"name": "alias", "key": fs::read_to_string(site.path("a.pub")).unwrap()});
    verify(json!([a.signer(), alias, b.signer()])).fails(3, &["threshold is 2", "has 1"]);

    site.sign("pack", &b);
    assert_eq!(
        verify(json!([a.signer(), b.signer()])).signers(),
        json!(["a", "b"])
    );
    let scoped = json!({"name": "b", "key": "b.pub", "packs": ["acme-*"]});
    verify(json!([a.signer(), scoped]))
        .fails(3, &["`b` signed it, but may vouch only for [acme-*]"]);
}

#[test]
fn scopes_pins_and_revocations_apply_to_a_good_signature() {
    let site = Site::new();
    let content = celpack::files::Digest::of(fs::read(fixture("pack/pack.sum")).unwrap());
    let with = |list: &str, key: &str, value: Value| {
        let mut config = layout(json!([sample_signer(TAG_KEY)]));
        match list {
            "" => config[key] = value,
            _ => config[list][0][key] = value,
        }
        site.verify(config)
    };

    with("trust", "packs", json!(["other", "sam*"])).exits(0);
    with("trust", "packs", json!(["sam"])).fails(3, &["scope"]);
    with("trust", "packs", json!([])).fails(3, &["scope"]);
    with("packs", "name", json!("other")).fails(3, &["`other` is expected"]);
    with("packs", "minVersion", json!("1.2.0")).exits(0);
    with("packs", "minVersion", json!("1.10.0")).fails(3, &["minVersion is 1.10.0"]);
    with("packs", "contentDigest", json!(content)).exits(0);
    with("packs", "contentDigest", json!(sample_digest())).fails(3, &["contentDigest"]);
    for digest in [content, sample_digest()] {
        with("", "revoked", json!([digest])).fails(3, &[&format!("{digest} is revoked")]);
    }
}
