//! A signed pack that containerd mounts as an image volume.

use std::fs;

use serde_json::{Value, json};

use crate::harness::Node;
use crate::images::install_program;
use crate::support::repo;

#[test]
#[ignore = "needs a real node"]
fn short_scan_with_a_pack_from_an_image_volume() {
    let node = Node::boot();
    let root = node.path("root");
    install_program(env!("CARGO_BIN_EXE_celpack"), &root, "/celpack");
    let config = json!({
        "apiVersion": "celpack.dev/v1",
        "kind": "Config",
        "trust": [{"name": "acme", "key": node.public_key()}],
        "packs": [{"volume": "/pack", "name": "acme-queue"}],
    });
    fs::write(root.join("celpack.json"), config.to_string()).unwrap();
    fs::copy(repo("testdata/demo/cluster.yaml"), root.join("dump.yaml")).unwrap();
    let image = node.push_image("celpack", None, &root, &["--user=65532"]);

    let pack = node.path("pack");
    fs::create_dir(&pack).unwrap();
    for file in ["pack.yaml", "rules.yaml"] {
        fs::copy(repo("testdata/demo/acme-queue").join(file), pack.join(file)).unwrap();
    }
    node.sign_pack(&pack);

    let scan = "/celpack scan --config /celpack.json /dump.yaml --no-wait -o json";
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "scan"},
        "spec": {
            "restartPolicy": "Never",
            "containers": [{
                "name": "scan",
                "image": image,
                "command": Vec::from_iter(scan.split(' ')),
                "volumeMounts": [{"name": "pack", "mountPath": "/pack"}],
            }],
            "volumes": [{"name": "pack", "image": {"reference": node.push_pack("pack", &pack)}}],
        },
    });
    node.plane.apply(&pod.to_string());
    node.until("the scan's end", || {
        let pod = node.find("default", "pod/scan")?;
        let ended = &pod["status"]["containerStatuses"][0]["state"]["terminated"];
        ended["exitCode"].as_i64()
    });
    let report: Value = serde_json::from_str(&node.kubectl("logs scan")).unwrap();
    assert_eq!(
        report["findings"][0]["rule"], "acme-queue/backlog",
        "{report}"
    );
}
