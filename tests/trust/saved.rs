//! Configs, keys and signatures as people save and paste them, and packs that Git has touched.

use std::fs;
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::site::{Expect, Site, fixture};
use crate::support::Run;

const SIGNER: &str = "cosign3-blob-p256";
const BUNDLE: &str = "in-band/cosign3-blob-p256.sigstore.json";

fn text(path: &str) -> String {
    fs::read_to_string(fixture(path)).unwrap()
}

/// What Notepad and Windows PowerShell's `>` make of a text.
fn from_windows(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.into_bytes(), utf16]
}

fn signed() -> Site {
    let site = Site::new();
    site.copy(&fixture("pack"), "pack");
    site.write("pack/pack.sigstore.json", text(BUNDLE));
    site
}

fn trusting(key: impl serde::Serialize) -> Value {
    json!({"trust": [{"name": "a", "key": key}], "packs": [{"volume": "pack", "name": "sample"}]})
}

#[test]
fn a_config_a_key_and_a_signature_may_come_from_windows() {
    let detached = "in-band/cosign3-detached-p256.sig";
    for (signer, signature) in [(SIGNER, BUNDLE), ("cosign3-detached-p256", detached)] {
        let site = signed();
        let config = fs::read_to_string(site.configure(trusting("a.pub"))).unwrap();
        for encoding in 0..2 {
            for (path, text) in [
                ("celpack.yaml", format!("# Ours\n---\n{config}\n---\n")),
                ("a.pub", text(&format!("keys/{signer}.pub"))),
                ("pack/pack.sigstore.json", text(signature)),
            ] {
                site.write(path, &from_windows(&text)[encoding]);
            }
            let verified = site.celpack("verify -o json --config celpack.yaml").run();
            assert_eq!(verified.signers(), json!(["a"]));
        }
    }
}

#[test]
fn a_key_may_be_pasted_in_any_shape() {
    let (site, pem) = (signed(), text(&format!("keys/{SIGNER}.pub")));
    for key in [
        format!("# The platform's, whose PRIVATE KEY is in the vault\n{pem}\nThanks!"),
        pem.replace('\n', "\n    "),
        pem.replace('\n', "\n\n"),
        pem.replace('\n', " "),
        pem.replace('\n', r"\n"),
    ] {
        assert_eq!(site.verify(trusting(key)).signers(), json!(["a"]));
    }
}

#[test]
fn what_is_given_in_place_of_a_key_is_named_and_not_quoted() {
    let (site, pem) = (signed(), text(&format!("keys/{SIGNER}.pub")));
    let labelled = |label| pem.replace("PUBLIC KEY", label);
    let body = pem.lines().nth(1).unwrap();
    for (key, cause) in [
        (labelled("ENCRYPTED SIGSTORE PRIVATE KEY"), "a private key"),
        (labelled("CERTIFICATE"), "a certificate"),
        (pem[..100].to_owned(), "cut short"),
        (STANDARD.encode(&pem), "base64 -d"),
    ] {
        site.write("a.pub", &from_windows(&key)[1]);
        for key in [&key, "a.pub"] {
            let refusal = site.verify(trusting(key)).fails(2, &[cause]);
            assert!(!refusal.stderr.contains(body), "{refusal:?}");
        }
    }
}

#[test]
fn converted_line_ends_are_given_as_the_hint() {
    let config = trusting(fixture(&format!("keys/{SIGNER}.pub")));
    for path in ["pack.sum", "rules.yaml"] {
        let (site, unix) = (signed(), text(&format!("pack/{path}")));
        site.write(&format!("pack/{path}"), unix.replace('\n', "\r\n"));
        let hint = format!("hint: the line ends of `{path}`");
        site.verify(config.clone()).fails(3, &[&hint]);
    }

    let site = signed();
    site.write("pack/rules.yaml", "# another text\r\n");
    assert!(!site.verify(config).exits(3).stderr.contains("line ends"));

    let (key, unix) = (site.key("a"), text("pack/rules.yaml"));
    site.write("pack/rules.yaml", unix.replace('\n', "\r\n"));
    site.build("pack");
    site.sign("pack", &key);
    site.write("pack/rules.yaml", unix);
    site.verify(trusting("a.pub"))
        .fails(3, &["line ends of `rules.yaml`"]);
}

#[test]
#[ignore = "needs git"]
fn a_checkout_with_autocrlf_is_refused_until_the_hint_is_followed() {
    let config = trusting(fixture(&format!("keys/{SIGNER}.pub")));
    let site = signed();
    let git = |arguments: &str| {
        let mut git = site.isolate(Command::new("git"));
        git.args(["-c", "core.autocrlf=true"])
            .args(arguments.split(' '));
        git.run().exits(0);
    };
    let check_out = || {
        fs::remove_dir_all(site.path("pack")).unwrap();
        git("checkout -- pack");
    };
    git("init");
    git("add pack");
    check_out();
    site.verify(config.clone())
        .fails(3, &["core.autocrlf", "`* -text`"]);

    site.write(".gitattributes", "* -text\n");
    check_out();
    assert_eq!(site.verify(config).signers(), json!(["a"]));
}
