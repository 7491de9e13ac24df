//! Input: a signature file, a bundle, a signed payload or a public key. It is tried as each.
#![no_main]

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use celpack::fuzzing::{Keys, Listing};
use celpack::{Error, ErrorKind};
use celpack_fuzz::{assert_printable, sha256};
use serde_json::{Value, json};
use sigstore_crypto::KeyPair;

macro_rules! fixture {
    ($path:literal) => {
        include_str!(concat!("../../testdata/signatures/", $path))
    };
}

const IMAGE: &str = fixture!("digest").trim_ascii();
const BUNDLE: &str = fixture!("in-band/cosign3-blob-p256.sigstore.json");

/// Keys whose real signatures, of the pack and of `IMAGE`, are among the seeds.
static COSIGN: LazyLock<Keys> = LazyLock::new(|| {
    let keys = Keys::from_pem(&[
        fixture!("keys/cosign2-old-p256.pub"),
        fixture!("keys/cosign3-blob-p256.pub"),
        fixture!("keys/cosign3-blob-rsa.pub"),
        fixture!("keys/cosign3-detached-p256.pub"),
        fixture!("keys/cosign3-referrer-ed25519.pub"),
        fixture!("keys/cosign3-referrer-p256.pub"),
    ]);
    let keys = keys.unwrap();
    keys.verify_files(&signed(pack(), BUNDLE.as_bytes()))
        .unwrap();
    keys
});

/// A trusted key that signs whatever it is given, so that the input gets past the signature.
static CARELESS: LazyLock<(KeyPair, Keys)> = LazyLock::new(|| {
    let pair = KeyPair::generate_ecdsa_p256().unwrap();
    let keys = Keys::from_pem(&[&pair.public_key_der().unwrap().to_pem()]);
    (pair, keys.unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // No input can name a digest that is made from it.
    let other_image = format!("sha256:{}", sha256(input));
    let mut other_pack = pack();
    other_pack[0]
        .1
        .extend(format!("{}  z\n", sha256(b"")).bytes());
    other_pack.push(("z".into(), Vec::new()));

    assert!(!accepts(COSIGN.verify_files(&signed(other_pack, input))));
    assert!(!accepts(COSIGN.verify_image(
        &pack(),
        &other_image,
        input,
        None
    )));
    if let Ok(payload) = serde_json::from_slice(input) {
        as_payload(input, &payload, &other_image);
    }
    as_key(input);
});

/// A good signature counts exactly when what it signs vouches for this image.
fn as_payload(input: &[u8], payload: &Value, other_image: &str) {
    let (pair, keys) = &*CARELESS;
    let sign = |message: &[u8]| STANDARD.encode(pair.sign(message).unwrap().as_bytes());

    let kind = "application/vnd.in-toto+json";
    let header = format!("DSSEv1 {} {kind} {} ", kind.len(), input.len());
    let bundle = json!({"dsseEnvelope": {
        "payloadType": kind,
        "payload": STANDARD.encode(input),
        "signatures": [{"sig": sign(&[header.as_bytes(), input].concat())}],
    }});
    let (bundle, simple) = (bundle.to_string(), sign(input));

    for image in [IMAGE, other_image] {
        let mut subjects = payload["subject"].as_array().into_iter().flatten();
        let vouches = payload["predicateType"] == "https://sigstore.dev/cosign/sign/v1"
            && subjects.any(|subject| subject["digest"]["sha256"] == image["sha256:".len()..]);
        let result = keys.verify_image(&pack(), image, bundle.as_bytes(), None);
        assert_eq!(accepts(result), vouches);

        let vouches = payload["critical"]["type"] == "cosign container image signature"
            && payload["critical"]["image"]["docker-manifest-digest"] == image;
        let result = keys.verify_image(&pack(), image, input, Some(simple.clone()));
        assert_eq!(accepts(result), vouches);
    }
    assert!(!accepts(
        keys.verify_files(&signed(pack(), bundle.as_bytes()))
    ));
}

/// No key verifies another's signature. The input is PEM, or the DER to go in it.
fn as_key(input: &[u8]) {
    static SIGNATURE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let signature = CARELESS.0.sign(&pack()[0].1).unwrap();
        STANDARD.encode(signature.as_bytes()).into()
    });
    let der = STANDARD.encode(input);
    let wrapped = format!("-----BEGIN PUBLIC KEY-----\n{der}\n-----END PUBLIC KEY-----\n");
    for pem in [&*wrapped, &String::from_utf8_lossy(input)] {
        if let Ok(keys) = Keys::from_pem(&[pem]).inspect_err(assert_printable) {
            assert!(!accepts(keys.verify_files(&signed(pack(), &SIGNATURE))));
        }
    }
}

#[track_caller]
fn accepts(result: Result<(), Error>) -> bool {
    if let Err(error) = &result {
        assert_eq!(error.kind(), ErrorKind::Untrusted, "{error}");
        assert_printable(error);
    }
    result.is_ok()
}

fn pack() -> Listing {
    vec![
        ("pack.sum".into(), fixture!("pack/pack.sum").into()),
        ("pack.yaml".into(), fixture!("pack/pack.yaml").into()),
        ("rules.yaml".into(), fixture!("pack/rules.yaml").into()),
    ]
}

fn signed(mut pack: Listing, signature: &[u8]) -> Listing {
    pack.push(("pack.sig".into(), signature.into()));
    pack
}
