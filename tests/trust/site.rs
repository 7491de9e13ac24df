//! A directory for one test's packs, keys and config, and the signed sample in `testdata`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use celpack::files::Digest;
use celpack::source::read_directory;
use serde_json::{Value, json};
use sigstore_crypto::KeyPair;

use crate::support::{self, Outcome, Run};

pub(crate) const FAILED_POD: &str =
    r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"status":{"phase":"Failed"}}"#;

pub(crate) fn fixture(path: &str) -> PathBuf {
    support::repo("testdata/signatures").join(path)
}

/// The digest of the sample's image.
pub(crate) fn sample_digest() -> Digest {
    let text = fs::read_to_string(fixture("digest")).unwrap();
    text.trim().parse().unwrap()
}

/// The entry of `trust` for one of the keys that signed the sample.
pub(crate) fn sample_signer(name: &str) -> Value {
    json!({"name": name, "key": fixture(&format!("keys/{name}.pub"))})
}

pub(crate) struct Site(tempfile::TempDir);

impl Site {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Replaces a file in one step.
    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let (path, staged) = (self.path(path), self.path("staged"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&staged, bytes).unwrap();
        fs::rename(staged, path).unwrap();
    }

    pub(crate) fn copy(&self, from: &Path, to: &str) {
        for (path, bytes) in read_directory(from).unwrap().iter() {
            self.write(&format!("{to}/{path}"), bytes);
        }
    }

    /// Writes a built pack with a detection in each of two files, whose summary is the version.
    pub(crate) fn pack(&self, directory: &str, name: &str, version: &str) -> Digest {
        let manifest = json!({
            "apiVersion": "celpack.dev/v1", "kind": "Pack",
            "name": name, "version": version, "description": "A test.",
        });
        self.write(&format!("{directory}/pack.yaml"), manifest.to_string());
        for rule in ["first", "second"] {
            let detection = json!({
                "kind": "Detection", "name": rule, "resource": {"apiVersion": "v1", "kind": "Pod"},
                "when": "object.?status.?phase.orValue('') == 'Failed'",
                "severity": "warning", "reason": "Failed", "summary": version,
            });
            self.write(
                &format!("{directory}/rules/{rule}.yaml"),
                detection.to_string(),
            );
        }
        self.build(directory)
    }

    pub(crate) fn build(&self, directory: &str) -> Digest {
        let sum = read_directory(self.path(directory)).unwrap().sum();
        self.write(&format!("{directory}/pack.sum"), &sum);
        Digest::of(sum)
    }

    /// Makes a key, for tests that are not about cosign's formats, and writes `NAME.pub`.
    pub(crate) fn key(&self, name: &'static str) -> Key {
        let pair = KeyPair::generate_ecdsa_p256().unwrap();
        self.write(
            &format!("{name}.pub"),
            pair.public_key_der().unwrap().to_pem(),
        );
        Key { name, pair }
    }

    pub(crate) fn sign(&self, directory: &str, key: &Key) {
        let sum = fs::read(self.path(directory).join("pack.sum")).unwrap();
        self.write(&format!("{directory}/{}.sig", key.name), key.sign(&sum));
    }

    pub(crate) fn configure(&self, mut config: Value) -> PathBuf {
        config["apiVersion"] = "celpack.dev/v1".into();
        config["kind"] = "Config".into();
        self.write("celpack.yaml", format!("{config:#}"));
        self.path("celpack.yaml")
    }

    /// A program that sees none of the machine's logins or proxies.
    pub(crate) fn isolate(&self, mut command: Command) -> Command {
        for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        command.current_dir(self.path(""));
        command.env("DOCKER_CONFIG", self.path("docker"));
        command
    }

    /// The binary, with arguments that hold no spaces.
    pub(crate) fn celpack(&self, arguments: &str) -> Command {
        let mut command = self.isolate(support::celpack());
        command.args(arguments.split_whitespace());
        command
    }

    pub(crate) fn verify(&self, config: Value) -> Outcome {
        self.configure(config);
        self.celpack("verify -o json --config celpack.yaml").run()
    }

    /// Gives Docker's config, or a pull secret, a login.
    pub(crate) fn log_in(&self, file: &str, host: &str, login: &str) {
        let config = json!({"auths": {host: {"auth": STANDARD.encode(login)}}});
        self.write(file, config.to_string());
    }
}

pub(crate) struct Key {
    name: &'static str,
    pair: KeyPair,
}

impl Key {
    pub(crate) fn sign(&self, message: &[u8]) -> String {
        STANDARD.encode(self.pair.sign(message).unwrap().as_bytes())
    }

    /// Its entry of `trust`.
    pub(crate) fn signer(&self) -> Value {
        json!({"name": self.name, "key": format!("{}.pub", self.name)})
    }
}

pub(crate) trait Expect {
    /// Asserts the exit status, and that standard error has each phrase.
    fn fails(self, code: i32, phrases: &[&str]) -> Self;

    /// Asserts that `verify` passed, and gives the first pack's signers.
    fn signers(self) -> Value;
}

impl Expect for Outcome {
    #[track_caller]
    fn fails(self, code: i32, phrases: &[&str]) -> Self {
        for phrase in phrases {
            assert!(
                self.stderr.contains(phrase),
                "no `{phrase}` in:\n{}",
                self.stderr
            );
        }
        self.exits(code)
    }

    #[track_caller]
    fn signers(self) -> Value {
        self.exits(0).json()["packs"][0]["signers"].take()
    }
}
