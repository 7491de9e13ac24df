//! The real cosign 2 and 3, a real registry, and the tools that copy and unpack images.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::site::{Expect, FAILED_POD, Site};
use crate::support::registry::Registry;
use crate::support::{Outcome, Run};

const COSIGNS: [&str; 2] = ["cosign2", "cosign"];
const KEYS: [(&str, &str); 4] = [
    ("p256", "EC -pkeyopt ec_paramgen_curve:P-256"),
    ("p384", "EC -pkeyopt ec_paramgen_curve:P-384"),
    ("rsa", "RSA -pkeyopt rsa_keygen_bits:3072"),
    ("ed25519", "ED25519"),
];
pub(crate) const TAG: &str = "--new-bundle-format=false";
pub(crate) const BUNDLE: &str = "--new-bundle-format";

/// A site with a registry, a built pack, and the key `p256`.
pub(crate) struct Lab {
    pub(crate) site: Site,
    pub(crate) registry: Registry,
}

impl Lab {
    pub(crate) fn start(is_secure: bool) -> Self {
        let site = Site::new();
        let registry = if is_secure {
            Registry::start_secure(&site.path(""))
        } else {
            Registry::start()
        };
        let lab = Self { site, registry };
        lab.site.pack("pack", "sample", "1.0.0");
        lab.make_key(KEYS[0]);
        lab
    }

    fn make_key(&self, (name, algorithm): (&str, &str)) {
        tool(
            &self.site,
            &format!("openssl genpkey -algorithm {algorithm} -out {name}.pem"),
        );
        tool(
            &self.site,
            &format!("cosign import-key-pair -y --key {name}.pem -o {name}"),
        );
    }

    /// Pushes the pack, and gives its pinned reference.
    pub(crate) fn push(&self, repository: &str) -> String {
        let push = format!(
            "push pack {}/{repository} --plain-http",
            self.registry.host()
        );
        self.site
            .celpack(&push)
            .run()
            .exits(0)
            .stdout
            .trim()
            .to_owned()
    }

    pub(crate) fn sign(&self, cosign: &str, command: &str, key: &str, rest: &str) {
        let offline = if cosign == "cosign" {
            "--use-signing-config=false"
        } else {
            ""
        };
        let line =
            format!("{cosign} {command} -y --key {key}.key --tlog-upload=false {offline} {rest}");
        tool(&self.site, &line);
    }

    pub(crate) fn verify(&self, key: &str, pack: Value) -> Outcome {
        self.site.verify(json!({
            "trust": [{"name": key, "key": format!("{key}.pub")}],
            "packs": [pack],
            "registries": [{"host": self.registry.host(), "plainHttp": true}],
        }))
    }

    /// The findings of the config that was last verified.
    fn scan(&self) -> Value {
        let mut command = self.site.celpack("scan -o json --config celpack.yaml -");
        command.feed(FAILED_POD).exits(1).json()["findings"].take()
    }
}

#[track_caller]
pub(crate) fn tool(site: &Site, line: &str) -> Outcome {
    let mut words = line.split_whitespace();
    let mut command = site.isolate(Command::new(words.next().unwrap()));
    command
        .args(words)
        .env("COSIGN_PASSWORD", "")
        .env("COSIGN_EXPERIMENTAL", "1");
    let outcome = command.env("SSL_CERT_FILE", site.path("ca.pem")).run();
    assert_eq!(outcome.code, 0, "{line}\n{}", outcome.stderr);
    outcome
}

#[test]
#[ignore = "needs cosign and a registry"]
fn every_version_form_and_key_verifies() {
    let lab = Lab::start(false);
    KEYS[1..].iter().for_each(|&key| lab.make_key(key));
    let referred = format!("{TAG} --registry-referrers-mode=oci-1-1");
    for (cosign, (key, _)) in COSIGNS.into_iter().flat_map(|c| KEYS.map(|key| (c, key))) {
        for (number, form) in [TAG, BUNDLE, &referred].into_iter().enumerate() {
            let image = lab.push(&format!("{cosign}/{key}/{number}"));
            lab.sign(cosign, "sign", key, &format!("{form} {image}"));
            assert_eq!(
                lab.verify(key, json!({"image": image})).signers(),
                json!([key])
            );
        }

        // cosign crashes when asked to sign a blob with an Ed25519 key.
        if key == "ed25519" {
            continue;
        }
        for (form, file) in [
            (format!("{TAG} --output-signature"), "pack/a.sig"),
            (format!("{TAG} --bundle"), "pack/a.sigstore.json"),
            (format!("{BUNDLE} --bundle"), "pack/a.sigstore.json"),
        ] {
            lab.sign(
                cosign,
                "sign-blob",
                key,
                &format!("{form} {file} pack/pack.sum"),
            );
            let volume = json!({"volume": "pack", "name": "sample"});
            assert_eq!(lab.verify(key, volume).signers(), json!([key]));
            fs::remove_file(lab.site.path(file)).unwrap();
        }
    }
}

#[test]
#[ignore = "needs openssl"]
fn the_schemes_of_other_signers_verify_too() {
    let site = Site::new();
    site.pack("pack", "sample", "1.0.0");
    for ((_, algorithm), digest) in [
        (KEYS[1], "-digest sha256"),
        (KEYS[3], ""),
        // As Azure's Key Vault and Google's KMS sign.
        (KEYS[2], "-digest sha384"),
        (
            ("rsa", "RSA -pkeyopt rsa_keygen_bits:4096"),
            "-digest sha512",
        ),
    ] {
        tool(
            &site,
            &format!("openssl genpkey -algorithm {algorithm} -out a.pem"),
        );
        tool(&site, "openssl pkey -in a.pem -pubout -out a.pub");
        tool(
            &site,
            &format!(
                "openssl pkeyutl -sign -rawin {digest} -inkey a.pem -in pack/pack.sum -out raw"
            ),
        );
        tool(&site, "openssl base64 -in raw -out pack/a.sig");
        let packs = json!([{"volume": "pack", "name": "sample"}]);
        site.verify(json!({"trust": [{"name": "a", "key": "a.pub"}], "packs": packs}))
            .exits(0);
    }
}

#[test]
#[ignore = "needs cosign, a registry and umoci"]
fn a_pack_finds_the_same_whether_pulled_or_mounted() {
    let lab = Lab::start(false);
    let site = &lab.site;
    site.write(
        "sc.json",
        r#"{"mediaType":"application/vnd.dev.sigstore.signingconfig.v0.2+json"}"#,
    );
    site.write(
        "tr.json",
        r#"{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#,
    );
    for (number, signing) in [
        "cosign2 sign-blob --tlog-upload=false",
        "cosign sign-blob --signing-config sc.json --trusted-root tr.json",
    ]
    .into_iter()
    .enumerate()
    {
        tool(
            site,
            &format!("{signing} -y --key p256.key --bundle pack/pack.sigstore.json pack/pack.sum"),
        );
        let image = lab.push("sample:v1");
        assert_eq!(lab.push("again").split('@').nth(1), image.split('@').nth(1));
        lab.verify("p256", json!({"image": image})).exits(0);
        let pulled = lab.scan();
        assert_eq!(pulled.as_array().unwrap().len(), 2);

        tool(
            site,
            &format!("oras cp --from-plain-http --to-oci-layout {image} theirs{number}:sample"),
        );
        let pull = format!("pull {image} ours{number} --layout --key p256.pub --plain-http");
        site.celpack(&pull).run().exits(0);
        for layout in ["theirs", "ours"].map(|whose| format!("{whose}{number}")) {
            tool(
                site,
                &format!("umoci unpack --rootless --image {layout}:sample {layout}-bundle"),
            );
            let volume = format!("{layout}-bundle/rootfs");
            lab.verify("p256", json!({"volume": volume, "name": "sample"}))
                .exits(0);
            assert_eq!(lab.scan(), pulled);
        }
    }
}

#[test]
#[ignore = "needs cosign and a registry"]
fn no_signature_another_key_and_an_attestation_are_told_apart() {
    let lab = Lab::start(false);
    lab.site.key("other");
    lab.site.write("predicate.json", "{}");
    for (cosign, form) in [("cosign2", TAG), ("cosign2", BUNDLE), ("cosign", BUNDLE)] {
        let image = lab.push(&format!("{cosign}/{}", form.len()));
        let verify = |key| lab.verify(key, json!({"image": image}));
        verify("p256").fails(3, &["is unsigned", ".sig: found 0", "tried key `p256`"]);
        lab.sign(
            cosign,
            "attest",
            "p256",
            &format!("{form} --predicate predicate.json {image}"),
        );
        verify("p256").fails(3, &["only an attestation"]);
        lab.sign(cosign, "sign", "p256", &format!("{form} {image}"));
        verify("other").fails(3, &["not by a trusted key", "tried key `other`"]);
        verify("p256").exits(0);
    }
}

#[test]
#[ignore = "needs cosign, crane, oras and a registry"]
fn a_copy_verifies_or_says_that_it_lost_its_signature() {
    let lab = Lab::start(false);
    let host = lab.registry.host();
    for (cosign, form) in [("cosign2", TAG), ("cosign", BUNDLE)] {
        let image = lab.push(&format!("{cosign}:v1"));
        lab.sign(cosign, "sign", "p256", &format!("{form} {image}"));
        let (from, digest) = image.split_once('@').unwrap();
        let to = |name| format!("{host}/{cosign}-{name}");
        let pulled = |name| json!({"image": format!("{}@{digest}", to(name))});
        let saved = |name| json!({"layout": format!("{cosign}-{name}"), "digest": digest});
        let oras = "oras cp -r --from-plain-http";
        for (copy, pack, keeps) in [
            (
                format!("crane cp -a {from} {}", to("all")),
                pulled("all"),
                true,
            ),
            (
                format!("crane cp {from}:v1 {}", to("one")),
                pulled("one"),
                false,
            ),
            (
                format!("{cosign} copy {from}:v1 {}", to("copy")),
                pulled("copy"),
                form == TAG,
            ),
            (
                format!("{oras} --to-plain-http {image} {}:v1", to("oras")),
                pulled("oras"),
                form == BUNDLE,
            ),
            (
                format!("{oras} --to-oci-layout {image} {cosign}-dir:v1"),
                saved("dir"),
                form == BUNDLE,
            ),
            (
                format!("{cosign} save --dir {cosign}-save {image}"),
                saved("save"),
                form == TAG,
            ),
        ] {
            tool(&lab.site, &copy);
            if keeps {
                lab.verify("p256", pack).exits(0)
            } else {
                lab.verify("p256", pack)
                    .fails(3, &["may have lost its signature"])
            };
        }
    }
}

#[test]
#[ignore = "needs cosign and a registry"]
fn a_registry_with_tls_and_a_password() {
    let lab = Lab::start(true);
    let (site, host) = (&lab.site, lab.registry.host());
    let push = |flags| {
        site.celpack(&format!("push pack {host}/sample {flags}"))
            .run()
    };
    push("").fails(4, &["certificate", "--ca-file"]);
    push("--ca-file ca.pem").fails(2, &["access is denied", "sent no login"]);
    site.log_in("docker/config.json", host, Registry::LOGIN);
    let image = push("--ca-file ca.pem").exits(0).stdout.trim().to_owned();
    lab.sign("cosign", "sign", "p256", &image);

    site.log_in("docker/config.json", host, "ann:wrong");
    let mut config = json!({
        "trust": [{"name": "a", "key": "p256.pub"}],
        "packs": [{"image": image}],
        "registries": [{"host": host, "caFile": "ca.pem"}],
    });
    site.verify(config.clone())
        .fails(2, &["access is denied", "sent the login"]);
    site.log_in("secret/.dockerconfigjson", host, Registry::LOGIN);
    config["registries"][0]["pullSecret"] = "secret".into();
    site.verify(config).exits(0);

    // As in an image built from scratch, where the system has no certificates.
    let flags = "--key p256.pub --ca-file ca.pem --pull-secret secret --layout";
    let mut pull = site.celpack(&format!("pull {image} out {flags}"));
    pull.env("SSL_CERT_FILE", "none")
        .env("SSL_CERT_DIR", "none")
        .run()
        .exits(0);
}

#[test]
#[ignore = "needs a registry"]
fn a_registry_without_tls_needs_to_be_named_as_such() {
    let lab = Lab::start(false);
    let push = format!("push pack {}/sample", lab.registry.host());
    lab.site.celpack(&push).run().fails(4, &["--plain-http"]);
}
