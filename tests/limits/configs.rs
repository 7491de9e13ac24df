//! The config, and the files that it names.

use crate::{Bench, laughs, refused, times};

const VERIFY: &str = "verify --config c.yaml";

pub(crate) fn config(keys: &str) -> Bench {
    Bench::new().with(
        "c.yaml",
        format!("apiVersion: celpack.dev/v1\nkind: Config\n{keys}"),
    )
}

#[test]
fn a_config_past_a_limit_is_refused() {
    let list = |key, entry: &str| config(&format!("{key}: [{}]", entry.repeat(1025)));
    let root = "trust: [{name: a, keyless: {issuer: i, subject: s, trustedRoot: big}}]";
    let plugins = times(65, |n| format!("name: p{n},"));
    refused(
        VERIFY,
        2,
        [
            (Bench::new().with_huge("c.yaml"), "limit of 1 MiB"),
            (
                config(&format!("a: {}", laughs(40))),
                "aliases expand to more than 16 MiB",
            ),
            (
                list("packs", "builtin: workloads,"),
                "`packs` has more than 1024",
            ),
            (list("trust", "name: a,"), "`trust` has more than 1024"),
            (
                list("registries", "host: a,"),
                "`registries` has more than 1024",
            ),
            (
                config(&format!("plugins: {{enabled: [{plugins}]}}")),
                "more than 64 plugins",
            ),
            (
                config("trust: [{name: a, key: big}]").with_huge("big"),
                "limit of 1 MiB",
            ),
            (
                config("trust: [{name: a, key: /dev/zero}]"),
                "not a regular file",
            ),
            (config(root).with_huge("big"), "limit of 1 MiB"),
        ],
    );
    refused(
        "verify --config /dev/zero",
        2,
        [(Bench::new(), "limit of 1 MiB")],
    );
}

#[test]
fn a_signature_past_a_limit_is_refused() {
    let volume = || config("packs: [{volume: p, name: p}]").with("p/pack.sum", "");
    refused(
        VERIFY,
        2,
        [(volume().with_huge("p/a.sig"), "limit of 4 MiB")],
    );

    let signatures = [r#"{"sig":""}"#; 9].join(",");
    let many = format!(
        r#"{{"dsseEnvelope":{{"payload":"","payloadType":"","signatures":[{signatures}]}}}}"#
    );
    let deep = format!(
        r#"{{"verificationMaterial":{{"publicKey":{}"#,
        "[".repeat(100_000)
    );
    refused(
        VERIFY,
        3,
        [
            (
                volume().with("p/a.sigstore.json", many),
                "no usable signature",
            ),
            (volume().with("p/a.sigstore.json", deep), "recursion limit"),
        ],
    );
}
