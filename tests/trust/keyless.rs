//! Keyless bundles from Sigstore's conformance suite.
//!
//! They sign a text file, which here stands in for `pack.sum`. The files are compared with
//! `pack.sum` only once a signature on it is trusted, so that refusal is the sign of success.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::site::{Expect, Site};
use crate::support::{self, Outcome};

const ISSUER: &str = "https://token.actions.githubusercontent.com";
const SUBJECT: &str = "https://github.com/sigstore-conformance/extremely-dangerous-public-oidc-beacon\
                       /.github/workflows/extremely-dangerous-oidc-beacon.yml@refs/heads/main";
const TRUSTED: &[&str] = &["pack.sum line 1 is not"];

fn data(path: &str) -> PathBuf {
    support::repo("../shared/data/sigstore").join(path)
}

fn signed(case: &str) -> Site {
    let site = Site::new();
    site.write("pack/pack.sum", fs::read(data("a.txt")).unwrap());
    let bundle = fs::read(data(case).join("bundle.sigstore.json")).unwrap();
    site.write("pack/pack.sigstore.json", bundle);
    site
}

fn verify(site: &Site, kind: &str, credential: Value) -> Outcome {
    let signer = json!({"name": "ci", kind: credential});
    site.verify(json!({"trust": [signer], "packs": [{"volume": "pack", "name": "a"}]}))
}

fn identity(case: &str) -> Value {
    let root = Some(data(case).join("trusted_root.json")).filter(|root| root.exists());
    json!({"issuer": ISSUER, "subject": SUBJECT, "trustedRoot": root})
}

#[test]
#[ignore = "needs ../shared"]
fn each_version_of_the_bundle_verifies_offline() {
    let versions =
        ["v0.1", "v0.2", "v0.3", "v0.3-new-mediaType"].map(|v| format!("happy-path-{v}"));
    for case in versions
        .iter()
        .map(String::as_str)
        .chain(["rekor2-happy-path"])
    {
        verify(&signed(case), "keyless", identity(case)).fails(3, TRUSTED);
    }
    for case in ["managed-key-happy-path", "managed-key-and-trusted-root"] {
        verify(&signed(case), "key", json!(data(case).join("key.pub"))).fails(3, TRUSTED);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn another_identity_root_or_file_is_refused() {
    let site = signed("happy-path-v0.3");
    let matching = |pattern| json!({"issuer": ISSUER, "subjectPattern": pattern});
    let whole = matching(r"https://github\.com/sigstore-conformance/.*");
    verify(&site, "keyless", whole.clone()).fails(3, TRUSTED);
    for other in [
        matching(r"https://github\.com/sigstore-conformance"),
        json!({"issuer": ISSUER, "subject": format!("{SUBJECT}x")}),
        json!({"issuer": "https://accounts.google.com", "subject": SUBJECT}),
    ] {
        verify(&site, "keyless", other).fails(3, &["who is not trusted", SUBJECT]);
    }
    verify(&site, "keyless", identity("rekor2-happy-path")).fails(3, &["could not be verified"]);
    let key = json!(data("managed-key-happy-path/key.pub"));
    verify(&site, "key", key).fails(3, &["no identity is trusted"]);

    site.write("pack/pack.sum", "other");
    verify(&site, "keyless", whole.clone()).fails(3, &["changed since it was signed"]);
    // With the bundle's unsigned digest changed to match, only the signature can tell.
    let path = site.path("pack/pack.sigstore.json");
    let mut bundle: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    bundle["messageSignature"]["messageDigest"]["digest"] =
        "2SmKENGwc1g33EvYXaxkGw887yekfl1TpU8vP1svz/o=".into();
    fs::write(path, bundle.to_string()).unwrap();
    verify(&site, "keyless", whole).fails(3, &["could not be verified"]);
}

#[test]
#[ignore = "needs ../shared"]
fn a_keyless_attestation_is_not_a_signature() {
    for case in ["happy-path-intoto-in-dsse-v3", "rekor2-dsse-happy-path"] {
        verify(&signed(case), "keyless", identity(case)).fails(3, &["only an attestation"]);
    }
}

#[test]
fn an_old_keyless_signature_gets_advice() {
    use crate::double::{Double, Response};

    let registry = Double::start(|request| {
        let mut response = Response::honest(request);
        if request.has(".sig") {
            let mut manifest: Value = serde_json::from_slice(&response.body).unwrap();
            manifest["layers"][0]["annotations"]["dev.sigstore.cosign/certificate"] = "PEM".into();
            response.body = manifest.to_string().into();
        }
        Some(response)
    });
    let mut config = registry.config("");
    config["trust"] = json!([{"name": "ci", "keyless": {"issuer": ISSUER, "subject": SUBJECT}}]);
    Site::new()
        .verify(config)
        .fails(3, &["old format", "sign it again with cosign 3"]);
}
