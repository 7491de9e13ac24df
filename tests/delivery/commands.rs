//! Runs each init container's command as a process, with folders for its mounts, and loads what it
//! leaves. No kubelet or container runtime is involved.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use celpack::cluster::delivery::{Delivery, Extension, Mode};
use celpack::config::Config;
use celpack::{Error, ErrorKind};
use k8s_openapi::api::core::v1::Container;
use serde_json::json;
use tempfile::TempDir;

use crate::support::registry::Registry;
use crate::support::{Outcome, Run};
use crate::{delivered, extension, puller};

const SIGN: &str = "-y --key cosign.key --use-signing-config=false --tlog-upload=false";

/// A scratch folder that stands for a node: `volumes/NAME` is a volume, and `image` an image's root.
struct Node(TempDir);

impl Node {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(match program {
            "celpack" => env!("CARGO_BIN_EXE_celpack"),
            other => other,
        });
        command
            .current_dir(self.path(""))
            .env("HOME", self.path(""));
        command.env("DOCKER_CONFIG", self.path("no-login"));
        command
    }

    /// Runs one of the publisher's tools, which alone are given the registry's login.
    #[track_caller]
    fn tool(&self, line: &str) -> String {
        let (program, args) = line.split_once(' ').unwrap();
        let mut command = self.command(program);
        command.args(args.split(' ')).env("COSIGN_PASSWORD", "");
        command
            .env("DOCKER_CONFIG", self.path("login"))
            .env("SSL_CERT_FILE", self.path("ca.pem"));
        command.run().exits(0).stdout.trim().to_owned()
    }

    /// Publishes the packs `inband` and `registry`, each with only that kind of signature.
    fn publish(&self, registry: &Registry, flag: &str) -> [Extension; 2] {
        self.tool("cosign generate-key-pair");
        ["inband", "registry"].map(|name| {
            let manifest =
                "apiVersion: celpack.dev/v1\nkind: Pack\nversion: 1.0.0\ndescription: A.";
            self.write(
                &format!("{name}/pack.yaml"),
                &format!("{manifest}\nname: {name}\n"),
            );
            self.tool(&format!("celpack build {name}"));
            if name == "inband" {
                let files = "--bundle inband/pack.sigstore.json inband/pack.sum";
                self.tool(&format!("cosign sign-blob {SIGN} {files}"));
            }
            let image = self.tool(&format!(
                "celpack push {name} {}/{name} {flag}",
                registry.host()
            ));
            if name == "registry" {
                self.tool(&format!("cosign sign {SIGN} {image}"));
            }
            Extension::new(name, image)
        })
    }

    fn key(&self) -> String {
        fs::read_to_string(self.path("cosign.pub")).unwrap()
    }

    /// Where a path of `container` lies on the node.
    fn locate(&self, container: &Container, path: &str) -> PathBuf {
        for mount in container.volume_mounts.iter().flatten() {
            if let Ok(rest) = Path::new(path).strip_prefix(&mount.mount_path) {
                let volume = self.path("volumes").join(&mount.name);
                fs::create_dir_all(&volume).unwrap();
                return volume.join(rest);
            }
        }
        format!("{}{path}", self.path("image").display()).into()
    }

    /// Runs the init container of the one `extension`.
    fn init(&self, delivery: &Delivery, extension: &Extension) -> Outcome {
        let pod = delivered(delivery, std::slice::from_ref(extension))
            .spec
            .unwrap();
        let container = &pod.init_containers.unwrap()[0];
        let (program, args) = container.command.as_ref().unwrap().split_first().unwrap();
        let args = args.iter().map(|arg| match arg.split_once('/') {
            Some((flag, path))
                if flag.is_empty() || flag.ends_with('=') && !flag.contains('\n') =>
            {
                format!(
                    "{flag}{}",
                    self.locate(container, &format!("/{path}")).display()
                )
            }
            _ => arg.clone(),
        });
        self.command(program).args(args).run()
    }

    /// Loads the one `extension` as the pod's main container would, and gives the pack's name.
    fn load(&self, delivery: &Delivery, extension: &Extension) -> Result<String, Error> {
        let list = std::slice::from_ref(extension);
        let container = &delivered(delivery, list).spec.unwrap().containers[0];
        let mut entry = delivery.packs(list).unwrap().remove(0);
        let source = if entry["layout"].is_null() {
            "volume"
        } else {
            "layout"
        };
        let folder = self.locate(container, entry[source].as_str().unwrap());
        assert_world_readable(&folder);
        entry[source] = json!(folder);

        let config = json!({"trust": [{"name": "publisher", "key": self.key()}], "packs": [entry]});
        let catalog = Config::from_value(&config)?.load_blocking()?;
        Ok(catalog.packs()[0].manifest().name().to_owned())
    }
}

/// The main container may run as another user than the init container.
fn assert_world_readable(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        assert_ne!(
            path.metadata().unwrap().permissions().mode() & 0o004,
            0,
            "{path:?}"
        );
        if path.is_dir() {
            assert_world_readable(&path);
        }
    }
}

#[test]
#[ignore = "needs cosign and a registry"]
fn a_pulled_pack_loads_with_either_signature_and_no_registry() {
    let (node, registry) = (Node::new(), Registry::start());
    let packs = node.publish(&registry, "--plain-http");
    let puller = puller().with_key(node.key()).with_plain_http();
    let delivery = Delivery::new("packs", "/packs", Mode::Pull(puller));
    // Twice, as when the pod's sandbox is made again and the emptyDir is kept.
    for pack in packs.iter().chain(&packs) {
        node.init(&delivery, pack).exits(0);
    }
    node.init(&delivery, &Extension::new("swapped", packs[0].image()))
        .exits(3);

    let stranger = Node::new();
    stranger.tool("cosign generate-key-pair");
    let puller = crate::puller().with_key(stranger.key()).with_plain_http();
    stranger
        .init(
            &Delivery::new("packs", "/packs", Mode::Pull(puller)),
            &packs[1],
        )
        .exits(3);

    drop(registry);
    for pack in &packs {
        assert_eq!(node.load(&delivery, pack).unwrap(), pack.name());
    }
    let mispinned = packs[1]
        .clone()
        .with_content_digest(format!("sha256:{}", "0".repeat(64)));
    assert_eq!(
        node.load(&delivery, &mispinned).unwrap_err().kind(),
        ErrorKind::Untrusted
    );
}

#[test]
#[ignore = "needs cosign and a registry"]
fn a_puller_names_token_hosts_and_a_repository_of_signatures() {
    let (node, registry) = (Node::new(), Registry::start());
    let [_, signed] = node.publish(&registry, "--plain-http");
    let (_, digest) = signed.image().split_once('@').unwrap();
    let (signatures, copy) = (
        signed.image().split('@').next().unwrap(),
        format!("{}/copy", registry.host()),
    );
    node.tool(&format!("crane cp {} {copy}:v1", signed.image()));
    let pack = Extension::new("registry", format!("{copy}@{digest}"));

    let plain = puller().with_key(node.key()).with_plain_http();
    let pulling = |puller| Delivery::new("packs", "/packs", Mode::Pull(puller));
    node.init(&pulling(plain.clone()), &pack).exits(3);
    let delivery = pulling(
        plain
            .with_signature_repository(signatures)
            .with_token_host("a.example"),
    );
    node.init(&delivery, &pack).exits(0);
    let template = json!(delivered(&delivery, &[pack]));
    assert!(template.to_string().contains("--token-host=a.example"));
}

#[test]
#[ignore = "needs cosign, openssl and a registry"]
fn a_config_map_and_a_pull_secret_reach_a_private_registry() {
    let node = Node::new();
    let registry = Registry::start_secure(&node.path(""));
    let (username, password) = Registry::LOGIN.split_once(':').unwrap();
    let login = json!({"auths": {registry.host(): {"username": username, "password": password}}});
    node.write("login/config.json", &login.to_string());
    let [_, pack] = node.publish(&registry, "--ca-file=ca.pem");

    let config = json!({
        "apiVersion": "celpack.dev/v1",
        "kind": "Config",
        "trust": [{"name": "publisher", "key": node.key()}],
        "registries": [{"host": registry.host(), "caFile": node.path("ca.pem")}],
    });
    node.write(
        "volumes/celpack-packs--config/celpack.yaml",
        &config.to_string(),
    );
    node.write(
        "volumes/celpack-packs--registry/.dockerconfigjson",
        &login.to_string(),
    );

    let pulling = |puller| Delivery::new("packs", "/packs", Mode::Pull(puller));
    let anonymous = puller().with_config_map("trust");
    assert_ne!(node.init(&pulling(anonymous.clone()), &pack).code, 0);
    let delivery = pulling(anonymous.with_pull_secret("login"));
    node.init(&delivery, &pack).exits(0);
    assert_eq!(node.load(&delivery, &pack).unwrap(), "registry");
}

#[test]
#[ignore = "needs cosign, oras, umoci and a registry"]
fn a_mounted_or_copied_pack_needs_an_in_band_signature() {
    let (node, registry) = (Node::new(), Registry::start());
    let mounting = Delivery::new("mount", "/packs", Mode::ImageVolume);
    let copying = Delivery::new("copy", "/packs", Mode::copy("/pack"));

    for pack in node.publish(&registry, "--plain-http") {
        let (name, image) = (pack.name(), pack.image());
        node.tool(&format!(
            "oras cp --from-plain-http --to-oci-layout {image} layout:{name}"
        ));
        node.tool(&format!(
            "umoci unpack --rootless --image layout:{name} {name}-bundle"
        ));
        node.tool("rm -rf image");
        node.tool("mkdir -p image volumes");
        node.tool(&format!("cp -R {name}-bundle/rootfs image/pack"));
        node.tool(&format!(
            "mv {name}-bundle/rootfs volumes/celpack-mount-{name}"
        ));
        node.init(&copying, &pack).exits(0);

        for delivery in [&mounting, &copying] {
            let loaded = node.load(delivery, &pack).map_err(|error| error.kind());
            match name {
                "inband" => assert_eq!(loaded.as_deref(), Ok(name)),
                _ => assert_eq!(loaded, Err(ErrorKind::Untrusted)),
            }
        }
    }
}

#[test]
fn a_copy_takes_the_whole_folder_and_can_be_repeated() {
    let node = Node::new();
    let files = ["auth.jar", ".hidden", "-rf", "lib/a b.jar"];
    for file in files {
        node.write(&format!("image/opt/auth/{file}"), file);
    }
    node.write("image/opt/shared.jar", "link.jar");
    symlink("../shared.jar", node.path("image/opt/auth/link.jar")).unwrap();

    let delivery = Delivery::new("jars", "/jars", Mode::copy("/plugin"));
    let missing = extension("auth", "1");
    assert_ne!(node.init(&delivery, &missing).code, 0);
    let jars = missing.with_folder("/opt/auth");
    for _ in 0..2 {
        node.init(&delivery, &jars).exits(0);
    }
    for file in files.into_iter().chain(["link.jar"]) {
        let copy = node.path("volumes/celpack-jars-auth").join(file);
        assert_eq!(fs::read_to_string(copy).unwrap(), file);
    }
}
