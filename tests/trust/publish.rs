//! What `build` and `push` publish, and what they leave out.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicUsize, Ordering};

use celpack::source::read_directory;
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use serde_json::json;

use crate::cosign::{Lab, tool};
use crate::double::{Double, Request, Response};
use crate::site::{Expect, Site, fixture, sample_digest};
use crate::support::registry::Registry;
use crate::support::{Outcome, Run, repo};

const STRAY: [&str; 7] = [
    ".env",
    ".DS_Store",
    "rules/.first.yaml.swp",
    "rules/first.yaml~",
    "rules/#first.yaml#",
    "notes.local",
    "scratch/a.txt",
];

/// A pack in which an author has been at work, and the digest that it has without the litter.
fn littered() -> (Site, String) {
    let site = Site::new();
    let digest = site.pack("pack", "sample", "1.0.0");
    for path in STRAY {
        site.write(&format!("pack/{path}"), "{ a secret");
    }
    symlink("ann@host", site.path("pack/rules/.#first.yaml")).unwrap();
    site.write("pack/.gitignore", "scratch/\npack.sum\n*.sig\n");
    site.write(".gitignore", "*.local\n");
    fs::create_dir(site.path(".git")).unwrap();
    (site, format!("{digest}\n"))
}

/// A registry that takes every upload, but for what `script` says.
fn taking(script: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> Double {
    Double::start(move |request| {
        script(request).or(Some(match &*request.method {
            "HEAD" => Response::new(404, ""),
            "POST" => Response::new(202, "").with("location", "/up?state=hunter2"),
            _ => Response::new(201, "").with("location", "/stored"),
        }))
    })
}

fn push(site: &Site, host: &str) -> Outcome {
    site.celpack(&format!("push pack {host}/sample --plain-http"))
        .run()
}

#[test]
fn build_leaves_out_what_has_strayed_and_names_it() {
    let (site, digest) = littered();
    let build = || site.celpack("build pack").run();
    let named = STRAY.map(|path| path.trim_end_matches("/a.txt"));
    assert_eq!(build().fails(0, &named).stdout, digest);

    // Outside a repository, only the pack's own rules apply.
    fs::remove_dir(site.path(".git")).unwrap();
    build().fails(0, &["scratch"]);
    let sum = fs::read_to_string(site.path("pack/pack.sum")).unwrap();
    assert!(sum.contains("notes.local") && !sum.contains("scratch"));
}

#[test]
fn yaml_that_build_leaves_out_is_not_parsed_unless_the_sum_lists_it() {
    let site = Site::new();
    site.celpack("new pack").run().exits(0);
    for path in [".github/workflows/ci.yaml", ".golangci.yml", "crds/.a.yaml"] {
        site.write(&format!("pack/{path}"), "{ not YAML");
    }
    for command in ["lint pack", "test pack", "verify --pack pack"] {
        site.celpack(command).run().exits(0);
    }

    // The first release listed every file.
    let sum = read_directory(site.path("pack")).unwrap().sum();
    site.write("pack/pack.sum", &sum);
    site.celpack("verify --pack pack")
        .run()
        .fails(2, &[".github/workflows/ci.yaml"]);
    site.celpack("build pack").run().exits(0);
    site.celpack("verify --pack pack").run().exits(0);
}

#[test]
fn a_pack_is_not_published_without_rules_that_git_ignores() {
    let (site, registry) = (Site::new(), taking(|_| None));
    site.pack("pack", "sample", "1.0.0");
    for (pattern, path) in [
        ("*.yaml", "pack.yaml"),
        ("second.yaml", "rules/second.yaml"),
        ("rules/", "rules/first.yaml"),
    ] {
        site.write("pack/.gitignore", pattern);
        let said = format!("Git ignores pack/{path}");
        site.celpack("build pack").run().fails(2, &[&said]);
        push(&site, &registry.host).fails(2, &[&said]);
    }
    assert!(registry.seen().is_empty());
}

#[test]
fn a_pack_that_was_signed_with_stray_files_still_loads() {
    let site = Site::new();
    let key = site.key("a");
    site.write("pack/.env", "A=1");
    site.pack("pack", "sample", "1.0.0");
    site.sign("pack", &key);
    let packs = json!([{"volume": "pack", "name": "sample"}]);
    site.verify(json!({"trust": [key.signer()], "packs": packs}))
        .exits(0);

    let registry = taking(|_| None);
    push(&site, &registry.host).fails(2, &["left out", "`.env` is missing", "celpack build"]);
    assert!(registry.seen().is_empty());
}

#[test]
#[ignore = "needs a registry"]
fn push_publishes_nothing_stray() {
    let ((site, _), registry) = (littered(), Registry::start());
    site.sign("pack", &site.key("a"));
    let image = push(&site, registry.host()).fails(0, &[".env"]).stdout;
    site.celpack(&format!("pull {image} out --key a.pub --plain-http"))
        .run()
        .exits(0);
    let pulled = read_directory(site.path("out")).unwrap();
    assert_eq!(
        Vec::from_iter(pulled.iter().map(|(path, _)| path)),
        [
            "a.sig",
            "pack.sum",
            "pack.yaml",
            "rules/first.yaml",
            "rules/second.yaml"
        ]
    );
}

#[tokio::test]
#[ignore = "needs a registry"]
async fn oci_client_pulls_what_we_publish_under_the_digest_that_it_has_always_had() {
    let (site, registry) = (Site::new(), Registry::start());
    site.copy(&fixture("pack"), "pack");
    let image = push(&site, registry.host()).exits(0).stdout;
    assert_eq!(
        image,
        format!("{}/sample@{}\n", registry.host(), sample_digest())
    );

    let client = oci_client::Client::new(ClientConfig {
        protocol: ClientProtocol::Http,
        ..ClientConfig::default()
    });
    let (image, layer) = (
        image.trim().parse().unwrap(),
        oci_client::manifest::IMAGE_LAYER_GZIP_MEDIA_TYPE,
    );
    let pulled = client
        .pull(&image, &RegistryAuth::Anonymous, vec![layer])
        .await
        .unwrap();
    let layer = flate2::read::GzDecoder::new(&pulled.layers[0].data[..]);
    tar::Archive::new(layer).unpack(site.path("out")).unwrap();
    let [ours, theirs] = ["pack", "out"].map(|it| read_directory(site.path(it)).unwrap());
    assert!(ours.iter().eq(theirs.iter()));
}

#[test]
fn a_failed_upload_is_retried_or_told_without_the_registrys_words() {
    let site = Site::new();
    site.pack("pack", "sample", "1.0.0");
    let refusal = r#"{"errors": [{"code": "DENIED", "message": "hunter2"}]}"#;
    for (status, times, code, said) in [
        (503, 2, 0, ""),
        (503, 99, 4, "answered 503"),
        (403, 99, 2, "access is denied"),
        (400, 99, 2, "400 Bad Request (DENIED)"),
    ] {
        let puts = AtomicUsize::new(0);
        let registry = taking(move |request| {
            let fails = request.method == "PUT" && puts.fetch_add(1, Ordering::SeqCst) < times;
            fails.then(|| Response::new(status, refusal))
        });
        let outcome = push(&site, &registry.host).fails(code, &[said]);
        assert!(!outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
    }

    let stored = format!("/v2/sample/manifests/{}", sample_digest());
    let rewriting = taking(move |request| {
        request
            .has("/manifests/")
            .then(|| Response::new(201, "").with("location", &stored))
    });
    push(&site, &rewriting.host).fails(3, &["the registry stored"]);
    let relative = taking(|request| {
        (request.method == "POST").then(|| Response::new(202, "").with("location", "up"))
    });
    push(&site, &relative.host).exits(0);
    let seen = relative.seen();
    assert!(seen.iter().any(|it| it.has("/blobs/uploads/up?digest=")));
}

#[test]
#[ignore = "needs cosign and a registry"]
fn a_push_takes_a_bundle_of_authorities_and_says_when_the_system_has_none() {
    let lab = Lab::start(true);
    let (site, host) = (&lab.site, lab.registry.host());
    let new = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=other -keyout other.key";
    let other = tool(site, new).stdout;
    site.write(
        "all.pem",
        other + &fs::read_to_string(site.path("ca.pem")).unwrap(),
    );
    site.log_in("docker/config.json", host, Registry::LOGIN);
    let mut push = site.celpack(&format!("push pack {host}/sample --ca-file all.pem"));
    push.run().exits(0);
    push.env("SSL_CERT_FILE", "none")
        .env("SSL_CERT_DIR", "none");
    push.run().fails(2, &["SSL_CERT_FILE"]);
    push.env("SSL_CERT_FILE", "all.pem").run().exits(0);
}

#[test]
#[ignore = "needs actionlint"]
fn the_manuals_workflow_passes_actionlint() {
    let manual = fs::read_to_string(repo("docs/signing.md")).unwrap();
    let (_, rest) = manual.split_once("```yaml\n# .github/workflows/").unwrap();
    let (workflow, _) = rest.split_once("```").unwrap();
    let site = Site::new();
    site.write("release.yml", format!("# {workflow}"));
    tool(&site, "actionlint release.yml");
}
