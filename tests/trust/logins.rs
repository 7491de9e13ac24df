//! Bearer tokens, credential helpers, and where a login may go.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::double::{BUNDLE_KEY, Double, Manner, Request, Response, TAG_KEY};
use crate::site::{Expect, Site};
use crate::support::{Outcome, Run};

const LOGIN: &str = "ann:hunter2";
const BASIC: &str = "Basic YW5uOmh1bnRlcjI=";
const DOCKER: &str = "docker/config.json";

fn challenge(request: &Request, realm_host: Option<&str>) -> Response {
    let host = realm_host.unwrap_or(&request.headers["host"]);
    let header = format!(r#"Bearer realm="http://{host}/token",service="double""#);
    Response::new(401, "").with("www-authenticate", header)
}

/// Gives the token `good` for the right password or identity token.
fn token_service(request: &Request) -> Response {
    let asked = format!("{} {}", request.target, request.body);
    assert!(asked.contains("scope=repository%3Asample%3Apull&service=double"));
    match (&*request.method, request.login()) {
        ("GET", Some(BASIC)) => Response::new(200, r#"{"token": "good"}"#),
        ("POST", None) if asked.contains("refresh_token=hunter2") => {
            Response::new(200, r#"{"access_token": "good"}"#)
        }
        _ => Response::new(401, format!("{request:?}")),
    }
}

fn bearer(realm_host: Option<String>) -> Double {
    Double::start(move |request| match request.login() {
        _ if request.has("/token") => Some(token_service(request)),
        Some("Bearer good") => None,
        _ => Some(challenge(request, realm_host.as_deref())),
    })
}

/// Verifies with every log on, and checks that no form of the password is shown.
fn verify(site: &Site, config: Value) -> Outcome {
    site.configure(config);
    let path = format!("{}:/bin", site.path("bin").display());
    let mut command = site.celpack("verify --config celpack.yaml");
    let outcome = command.env("CELPACK_LOG", "trace").env("PATH", path).run();
    for secret in ["hunter", "YW5uOmh1", "Bearer good"] {
        assert!(
            !format!("{outcome:?}").contains(secret),
            "{}",
            outcome.stderr
        );
    }
    outcome
}

fn helper(site: &Site, script: &str) {
    site.write(
        "bin/docker-credential-test",
        format!("#!/bin/sh\ncat > /dev/null\n{script}\n"),
    );
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(site.path("bin/docker-credential-test"), executable).unwrap();
}

#[test]
fn one_token_serves_a_whole_pull() {
    let (site, registry) = (Site::new(), bearer(None));
    verify(&site, registry.config(BUNDLE_KEY)).fails(2, &["access is denied", "sent no login"]);
    site.log_in(DOCKER, &registry.host, "ann:hunter3");
    verify(&site, registry.config(BUNDLE_KEY)).fails(2, &["access is denied", "sent the login"]);
    site.log_in(DOCKER, &registry.host, LOGIN);
    verify(&site, registry.config(BUNDLE_KEY)).exits(0);
    assert_eq!(
        registry.seen().iter().filter(|r| r.has("/token")).count(),
        3
    );

    site.write(
        DOCKER,
        json!({"auths": {&registry.host: {"identitytoken": "hunter2"}}}).to_string(),
    );
    verify(&site, registry.config(BUNDLE_KEY)).exits(0);
}

#[test]
fn a_secret_that_serves_the_kubelet_serves_a_pull() {
    let (site, registry) = (Site::new(), bearer(None));
    let host = &registry.host;
    let mut config = registry.config(TAG_KEY);
    config["registries"][0]["pullSecret"] = "secret".into();
    let [good, bad] = ["hunter2", "hunter3"]
        .map(|password| json!({"auth": "", "username": "ann", "password": password}));
    let tokens = || registry.seen().iter().filter(|r| r.has("/token")).count();
    for (auths, tries) in [
        (json!({format!("{host}/"): good}), 1),
        (json!({host.replace("127.", "*."): good}), 1),
        (
            json!({host: bad, format!("{host}/sample"): good, format!("{host}/z"): bad}),
            1,
        ),
        // The kubelet goes on to the next login that fits.
        (json!({host: good, format!("{host}/sample"): bad}), 2),
    ] {
        site.write(
            "secret/.dockerconfigjson",
            json!({"auths": auths}).to_string(),
        );
        let before = tokens();
        verify(&site, config.clone()).exits(0);
        assert_eq!(tokens() - before, tries, "{auths}");
    }

    let elsewhere = json!({"auths": {format!("{host}/other"): good}});
    site.write("secret/.dockerconfigjson", elsewhere.to_string());
    verify(&site, config.clone()).fails(2, &["sent no login"]);
    fs::remove_file(site.path("secret/.dockerconfigjson")).unwrap();
    site.write("secret/.dockercfg", json!({host: good}).to_string());
    verify(&site, config).exits(0);
}

#[test]
fn an_anonymous_token_is_renewed_when_it_expires() {
    let valid = Mutex::new(0);
    let registry = Double::start(move |request| {
        let mut valid = valid.lock().unwrap();
        if request.has("/token") {
            return Some(Response::new(
                200,
                json!({"token": valid.to_string()}).to_string(),
            ));
        }
        if request.login() != Some(&format!("Bearer {valid}")) {
            return Some(challenge(request, None));
        }
        *valid += u8::from(request.is_for_manifest());
        None
    });
    verify(&Site::new(), registry.config(TAG_KEY)).exits(0);
    assert_eq!(
        registry.seen().iter().filter(|r| r.has("/token")).count(),
        2
    );
}

#[test]
fn a_bad_token_is_an_error() {
    for (body, manner, code, fault) in [
        (r#"{"token": "a\nb"}"#, Manner::Whole, 4, "no usable token"),
        ("<html>", Manner::Whole, 4, "no usable token"),
        ("", Manner::Endless, 3, "exceeds the limit"),
    ] {
        let registry = Double::start(move |request| {
            if request.has("/token") {
                Some(Response::new(200, body).sent(manner))
            } else {
                Some(challenge(request, None))
            }
        });
        verify(&Site::new(), registry.config(TAG_KEY)).fails(code, &[fault]);
    }
}

#[test]
fn a_token_service_on_another_host_gets_the_login_only_if_it_is_listed() {
    let (site, service) = (
        Site::new(),
        Double::start(|request| Some(token_service(request))),
    );
    let registry = bearer(Some(service.host.replace("127.0.0.1", "localhost")));
    site.log_in(DOCKER, &registry.host, LOGIN);
    let mut config = registry.config(TAG_KEY);
    verify(&site, config.clone()).fails(2, &["`tokenHosts` does not list"]);
    assert_eq!(
        Vec::from_iter(service.seen().iter().map(Request::login)),
        [None]
    );

    let pull = format!("pull {} out --config celpack.yaml", registry.image());
    site.celpack(&pull)
        .run()
        .fails(2, &["--token-host localhost"]);
    site.celpack(&format!("{pull} --token-host localhost"))
        .run()
        .exits(0);

    config["registries"][0]["tokenHosts"] = json!(["localhost"]);
    verify(&site, config).exits(0);
}

#[test]
fn a_redirect_carries_no_login_even_if_its_target_asks() {
    let unauthorized = || Response::new(401, "").with("www-authenticate", "Basic realm=x");
    for (asks, code) in [(false, 0), (true, 2)] {
        let storage = Double::start(move |_| asks.then(unauthorized));
        let host = storage.host.clone();
        let registry = Double::start(move |request| match request.login() {
            Some(BASIC) => request.has("/blobs/").then(|| {
                Response::new(307, "").with("location", format!("http://{host}{}", request.target))
            }),
            _ => Some(unauthorized()),
        });
        let site = Site::new();
        site.log_in(DOCKER, &registry.host, LOGIN);
        verify(&site, registry.config(TAG_KEY)).exits(code);
        let seen = storage.seen();
        assert!(!seen.is_empty() && seen.iter().all(|request| request.login().is_none()));
    }
}

#[test]
fn docker_may_name_a_helper_but_a_pull_secret_may_not() {
    let (site, registry) = (Site::new(), bearer(None));
    let naming = json!({"auths": {}, "credHelpers": {&registry.host: "test"}}).to_string();
    site.write(DOCKER, &naming);
    let mut config = registry.config(TAG_KEY);

    helper(&site, "echo hunter2; echo hunter2 >&2; exit 1");
    verify(&site, config.clone()).fails(2, &["docker-credential-test gave none"]);
    helper(&site, r#"echo '{"Username": "ann", "Secret": "hunter2"}'"#);
    verify(&site, config.clone()).exits(0);

    config["registries"][0]["pullSecret"] = "secret".into();
    site.write("secret/.dockerconfigjson", &naming);
    verify(&site, config.clone()).fails(2, &["sent no login"]);
    site.write("secret/.dockerconfigjson", "hunter2");
    verify(&site, config.clone()).fails(2, &["is not a pull secret"]);
    site.log_in(
        "secret/.dockerconfigjson",
        &format!("https://{}/v2/", registry.host),
        LOGIN,
    );
    verify(&site, config).exits(0);
}

#[test]
fn a_helper_that_hangs_is_given_up_on() {
    let (site, registry) = (Site::new(), bearer(None));
    site.write(DOCKER, r#"{"credsStore": "test"}"#);
    helper(&site, "while echo; do sleep 0.1; done");
    let mut config = registry.config(TAG_KEY);
    config["registries"][0]["timeout"] = "2s".into();
    verify(&site, config).fails(4, &["timed out"]);
}

#[test]
fn a_push_asks_for_a_token_that_can_push() {
    let registry = Double::start(|request| {
        Some(match (&*request.method, request.login()) {
            (_, Some(BASIC)) if request.has("%3Apull%2Cpush") => {
                Response::new(200, r#"{"token": "good"}"#)
            }
            ("HEAD", Some("Bearer good")) => Response::new(404, ""),
            ("POST", Some("Bearer good")) => Response::new(202, "").with("location", "/up?state=1"),
            ("PUT", Some("Bearer good")) => Response::new(201, ""),
            _ => challenge(request, None),
        })
    });
    let site = Site::new();
    site.pack("pack", "sample", "1.0.0+a");
    site.log_in(DOCKER, &registry.host, LOGIN);
    let push = format!("push pack {}/sample --plain-http", registry.host);
    let pinned = site.celpack(&push).run().fails(0, &["has no tests"]).stdout;

    let seen = registry.seen();
    assert_eq!(
        seen.iter()
            .filter(|r| r.has("/up?state=1&digest=sha256"))
            .count(),
        2
    );
    let manifest = seen.last().unwrap();
    assert_eq!(manifest.target, "/v2/sample/manifests/1.0.0_a");
    let digest = celpack::files::Digest::of(&manifest.body);
    assert_eq!(pinned, format!("{}/sample@{digest}\n", registry.host));
}

#[test]
fn a_push_that_is_redirected_twice_keeps_its_login_and_checks_the_digest() {
    let storage = Double::start(|request| {
        Some(match &*request.target {
            "/first" => Response::new(307, "").with("location", "/second"),
            _ => Response::new(404, ""),
        })
    });
    let first = format!("http://{}/first", storage.host);
    let registry = Double::start(move |request| {
        Some(match (&*request.method, request.login()) {
            (_, None) => Response::new(401, "").with("www-authenticate", r#"Basic realm="r""#),
            ("HEAD", _) => Response::new(307, "").with("location", first.clone()),
            ("POST", _) => Response::new(202, "").with("location", "relative"),
            _ if request.has("/manifests/") => {
                let other = celpack::files::Digest::of("another manifest");
                Response::new(200, "").with("docker-content-digest", other.to_string())
            }
            _ => Response::new(201, ""),
        })
    });
    let site = Site::new();
    site.pack("pack", "sample", "1.0.0");
    site.log_in(DOCKER, &registry.host, LOGIN);
    let push = format!("push pack {}/sample --plain-http", registry.host);
    site.celpack(&push).run().fails(3, &["the registry stored"]);

    let seen = storage.seen();
    assert!(seen.iter().any(|it| it.target == "/second"));
    assert!(seen.iter().all(|it| it.login().is_none()), "{seen:?}");
}

#[tokio::test]
async fn a_rotated_pull_secret_is_picked_up() {
    let (site, registry) = (Site::new(), bearer(None));
    let mut config = registry.config(TAG_KEY);
    config["registries"][0]["pullSecret"] = "secret.json".into();
    site.log_in("secret.json", &registry.host, "ann:expired");
    let (handle, _reloader) = crate::reload::follow(&site, config).await;
    assert!(handle.snapshot().check().is_err());

    site.log_in("secret.json", &registry.host, LOGIN);
    crate::support::eventually("a retry", || handle.snapshot().check().ok());
}
