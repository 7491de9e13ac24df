//! The example operator delivers the images that its custom resource lists.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::cache_operator::CacheOperator;
use crate::harness::{Node, REGISTRY_IN_POD, is_ready};
use crate::images::install_program;
use crate::support::Run;

/// This cluster has image volumes, so the first stands for them.
const MODES: [&str; 3] = ["Auto", "Pull", "Copy"];

#[test]
#[ignore = "needs a real node"]
fn listed_images_reach_the_pods_in_each_mode() {
    let node = Node::boot();
    let lab = Lab::new(&node);
    let operator = CacheOperator::start(&node.plane, &lab.image);
    node.kubectl("-n caches delete deployment operator");

    let [first, second] = ["1.0.0", "2.0.0"].map(|version| lab.publish("a", version));
    let other = lab.publish("b", "1.0.0");
    for list in [&[&first, &other][..], &[&second]] {
        for mode in MODES {
            lab.declare(mode, mode, list);
        }
        for mode in MODES {
            lab.assert_delivered(mode, mode, list);
        }
    }

    // The volume keeps its name, and becomes another kind of volume.
    lab.declare("Copy", "Auto", &[&first]);
    lab.assert_delivered("Copy", "Auto", &[&first]);

    a_forged_pack_stops_the_rollout(&lab, &second);
    operator.stop();
}

fn a_forged_pack_stops_the_rollout(lab: &Lab<'_>, running: &Pack) {
    fs::write(running.directory.join("note.txt"), "forged").unwrap();
    lab.node
        .celpack("build")
        .arg(&running.directory)
        .run()
        .exits(0);
    let forged = Pack {
        image: lab.node.push_pack("forged", &running.directory),
        ..running.clone()
    };
    lab.declare("Pull", "Pull", &[&forged]);
    let (ended, pods) = lab.node.until("the refusal", || {
        let pods = lab.pods("Pull");
        let mut statuses = pods
            .iter()
            .map(|it| &it["status"]["initContainerStatuses"][0]);
        let ended = statuses.find_map(|it| it.pointer("/lastState/terminated"))?;
        Some((ended.clone(), pods))
    });
    assert_eq!(ended["exitCode"], 3, "{ended}");
    assert!(
        ended["message"].as_str().unwrap().contains("sign"),
        "{ended}"
    );
    let ready = Vec::from_iter(pods.iter().filter(|it| is_ready(it)));
    assert!(matches!(ready[..], [old] if names(old, &running.image)));
}

/// A signed pack, as two images.
#[derive(Clone)]
struct Pack {
    name: &'static str,
    version: &'static str,
    directory: PathBuf,
    image: String,
    /// This one has `cp`, and the files in `/extension`.
    copying_image: String,
}

impl Pack {
    fn image_for(&self, mode: &str) -> &str {
        match mode {
            "Copy" => &self.copying_image,
            _ => &self.image,
        }
    }
}

struct Lab<'n> {
    node: &'n Node,
    /// It has `celpack` and a shell, and serves as both the operator's image and the server's.
    image: String,
    config: Value,
}

impl<'n> Lab<'n> {
    fn new(node: &'n Node) -> Self {
        let root = node.path("root");
        install_program(env!("CARGO_BIN_EXE_celpack"), &root, "/bin/celpack");
        let flags = ["--user=65532", "--entrypoint=sleep", "--cmd=inf"];
        let image = node.push_image("server", Some("busybox"), &root, &flags);
        let config = json!({
            "apiVersion": "celpack.dev/v1",
            "kind": "Config",
            "trust": [{"name": "acme", "key": node.public_key()}],
            "registries": [{"host": REGISTRY_IN_POD, "plainHttp": true, "timeout": "5m"}],
        });
        let trust = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "trust"},
            "data": {"celpack.yaml": config.to_string()},
        });
        node.plane.apply(&trust.to_string());
        Self {
            node,
            image,
            config,
        }
    }

    fn publish(&self, name: &'static str, version: &'static str) -> Pack {
        let label = format!("{name}-{version}");
        let root = self.node.path(&label);
        let directory = root.join("extension");
        write_pack(&directory, name, version);
        self.node.sign_pack(&directory);
        let copying = format!("{label}-copying");
        Pack {
            name,
            version,
            image: self.node.push_pack(&label, &directory),
            copying_image: self.node.push_image(&copying, Some("busybox"), &root, &[]),
            directory,
        }
    }

    fn declare(&self, cache: &str, mode: &str, list: &[&Pack]) {
        let entry = |it: &&Pack| json!({"name": it.name, "image": it.image_for(mode)});
        let extensions = Vec::from_iter(list.iter().map(entry));
        let cache = json!({
            "apiVersion": "example.com/v1",
            "kind": "Cache",
            "metadata": {"name": cache.to_lowercase()},
            "spec": {"image": self.image, "memory": "256Mi", "extensions": extensions, "delivery": mode},
        });
        self.node.plane.apply(&cache.to_string());
    }

    /// Those that are not being deleted.
    fn pods(&self, cache: &str) -> Vec<Value> {
        let label = format!("example.com/cache={}", cache.to_lowercase());
        let list = self.node.kubectl(&format!("get pods -l {label} -o json"));
        let mut pods = list.parse::<Value>().unwrap()["items"]
            .as_array()
            .unwrap()
            .clone();
        pods.retain(|it| it["metadata"]["deletionTimestamp"].is_null());
        pods
    }

    /// Waits until one new pod has replaced any other. In it, exactly `list` must verify.
    fn assert_delivered(&self, cache: &str, mode: &str, list: &[&Pack]) {
        let pod = self.node.until(&format!("a pod with {mode}"), || {
            let [pod] = <[Value; 1]>::try_from(self.pods(cache)).ok()?;
            let is_new = list.iter().all(|it| names(&pod, it.image_for(mode)));
            (is_new && is_ready(&pod)).then_some(pod)
        });
        let program = pod["spec"]["initContainers"][0]["command"][0].as_str();
        let expected = [
            ("Auto", None),
            ("Pull", Some("celpack")),
            ("Copy", Some("cp")),
        ];
        assert!(expected.contains(&(mode, program)), "{pod}");

        let shell = |script: &str, input: &str| {
            let mut exec = self.node.plane.kubectl();
            exec.args(["exec", "-i", pod["metadata"]["name"].as_str().unwrap()]);
            exec.args(["--", "sh", "-c", script]).feed(input)
        };

        let folders = shell("ls /extensions", "").exits(0).stdout;
        let listed = Vec::from_iter(list.iter().map(|it| it.name));
        assert_eq!(Vec::from_iter(folders.lines()), listed, "{mode}");
        let refusal = shell("touch /extensions/a/new", "").exits(1).stderr;
        assert!(
            refusal.contains("Read-only file system"),
            "{mode}: {refusal}"
        );

        let mut config = self.config.clone();
        config["packs"] = json!(CacheOperator::packs(
            &self.node.plane,
            &cache.to_lowercase()
        ));
        let verify = "cat >/tmp/config && celpack verify --config /tmp/config -o json";
        let verified = shell(verify, &config.to_string()).exits(0).json();
        let found = verified["packs"].as_array().unwrap().iter();
        let found = found.map(|it| json!([it["name"], it["version"], it["signers"]]));
        let expected = list.iter().map(|it| json!([it.name, it.version, ["acme"]]));
        assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{mode}");
    }
}

fn names(pod: &Value, image: &str) -> bool {
    pod["spec"].to_string().contains(image)
}

fn write_pack(directory: &Path, name: &str, version: &str) {
    let manifest = json!({
        "apiVersion": "celpack.dev/v1", "kind": "Pack",
        "name": name, "version": version, "description": "Is delivered.",
    });
    let rule = json!({
        "kind": "Detection", "name": "any", "resource": {"apiVersion": "v1", "kind": "Pod"},
        "when": "object.metadata.name == 'a'", "severity": "info", "reason": "Any", "summary": "It is there.",
    });
    fs::create_dir_all(directory.join("rules")).unwrap();
    fs::write(directory.join("pack.yaml"), manifest.to_string()).unwrap();
    fs::write(directory.join("rules/any.yaml"), rule.to_string()).unwrap();
}
