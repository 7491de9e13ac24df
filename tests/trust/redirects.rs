//! A registry that sends us to other hosts, which may want a login or be out of reach.

use std::fs;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;

use crate::double::{BUNDLE_KEY, Double, Manner, Request, Response, TAG_KEY};
use crate::site::{Expect, Site, fixture, sample_signer};
use crate::support::Run;

fn basic(login: &str) -> String {
    format!("Basic {}", STANDARD.encode(login))
}

fn redirect(host: &str, target: &str) -> Response {
    Response::new(307, "").with("location", format!("http://{host}{target}"))
}

/// Serves `upstream/sample` for a token, which it gives to anybody or only to `login`.
fn upstream(login: Option<&str>) -> Double {
    let wanted = login.map(basic);
    Double::start(move |request| {
        if request.has("/token?scope=repository%3Aupstream%2Fsample%3Apull") {
            let status = if request.login() == wanted.as_deref() {
                200
            } else {
                401
            };
            return Some(Response::new(status, r#"{"token": "theirs"}"#));
        }
        let challenge = format!(r#"Bearer realm="http://{}/token""#, request.headers["host"]);
        (request.login() != Some("Bearer theirs"))
            .then(|| Response::new(401, "").with("www-authenticate", challenge))
    })
}

#[test]
fn a_second_registry_gets_its_own_login_or_none() {
    for (wanted, given, code) in [
        (None, None, 0),
        (Some("bob:two"), Some("bob:two"), 0),
        (Some("ann:one"), None, 2),
    ] {
        let (site, second) = (Site::new(), upstream(wanted));
        let host = second.host.clone();
        let first = Double::start(move |request| {
            Some(if request.login() == Some(&basic("ann:one")) {
                redirect(&host, &request.target.replace("/v2/", "/v2/upstream/"))
            } else {
                Response::new(401, "").with("www-authenticate", "Basic realm=x")
            })
        });
        let entry = |login: Option<&str>| json!({"auth": login.map(|it| STANDARD.encode(it))});
        let auths = json!({&first.host: entry(Some("ann:one")), &second.host: entry(given)});
        site.write("secret", json!({"auths": auths}).to_string());
        let mut config = first.config(BUNDLE_KEY);
        config["registries"][0]["pullSecret"] = "secret".into();

        let outcome = site.verify(config).exits(code);
        assert_eq!(outcome.stderr.contains("sent no login"), code != 0);
        let seen = second.seen();
        assert!(seen.iter().all(|it| it.login() != Some(&basic("ann:one"))));
        assert_eq!(seen.iter().filter(|it| it.has("/token")).count(), 1);
    }
}

/// GHCR, behind a firewall that drops what is sent to the host of its referrers.
fn with_blocked_referrers() -> (Double, Double) {
    let blocked = Double::start(|_| Some(Response::new(200, "").sent(Manner::Silent)));
    let host = blocked.host.clone();
    let registry = Double::start(move |request| {
        request
            .has("/referrers/")
            .then(|| redirect(&host, &request.target))
    });
    (registry, blocked)
}

#[test]
fn blocked_referrers_do_not_hold_up_a_signature_that_is_elsewhere() {
    let (site, (registry, blocked)) = (Site::new(), with_blocked_referrers());
    site.verify(registry.config(TAG_KEY)).exits(0);
    // Had the request been waited out, it would have been tried again.
    assert_eq!(blocked.seen().len(), 1);

    let pull = format!(
        "pull {} out --layout --config celpack.yaml",
        registry.image()
    );
    site.celpack(&pull)
        .run()
        .fails(0, &["may lack a further signature"]);

    let mut config = registry.config(BUNDLE_KEY);
    config["registries"][0]["timeout"] = "6s".into();
    site.verify(config)
        .fails(4, &["cannot finish the search", "referrers API"]);
}

#[test]
fn a_pack_that_is_signed_in_band_needs_no_search() {
    let (site, signer) = (Site::new(), "cosign3-blob-p256");
    let mut tar = tar::Builder::new(Vec::new());
    tar.append_dir_all(".", fixture("pack")).unwrap();
    let bundle = fixture(&format!("in-band/{signer}.sigstore.json"));
    tar.append_file("a.sigstore.json", &mut fs::File::open(bundle).unwrap())
        .unwrap();
    let (registry, image) = Double::serving(tar.into_inner().unwrap());

    let mut config = registry.config(signer);
    config["packs"][0]["image"] = image.into();
    assert_eq!(site.verify(config.clone()).signers(), json!([signer]));
    let is_search = |request: &Request| request.has("/referrers/") || request.has("/sha256-");
    assert!(!registry.seen().iter().any(is_search));

    config["trust"] = json!([sample_signer(signer), sample_signer(TAG_KEY)]);
    config["packs"][0]["threshold"] = 2.into();
    site.verify(config).fails(3, &["threshold is 2"]);
    assert!(registry.seen().iter().any(is_search));
}
