//! Delivery into pods: the edit itself, a real control plane, and the init containers' commands.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::indexing_slicing,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod cluster;
mod commands;
mod edit;

use celpack::cluster::delivery::{Delivery, Extension, Mode, Puller};
use celpack::files::Digest;
use k8s_openapi::api::core::v1::PodTemplateSpec;
use serde_json::json;

/// Only its shape matters, where no signature is checked.
const KEY: &str = "-----BEGIN PUBLIC KEY-----\nAAAA\n-----END PUBLIC KEY-----\n";

fn puller() -> Puller {
    Puller::new("registry.example/operator:1")
}

fn modes() -> [Mode; 3] {
    let puller = puller()
        .with_key(KEY)
        .with_config_map("trust")
        .with_pull_secret("login");
    [Mode::ImageVolume, Mode::Pull(puller), Mode::copy("/plugin")]
}

fn extension(name: &str, version: &str) -> Extension {
    Extension::new(
        name,
        format!("registry.example/{name}@{}", Digest::of(version)),
    )
}

/// A template that meets the restricted level, with nothing at the pod's level to lean on.
fn template() -> PodTemplateSpec {
    let container = |name| {
        json!({
            "name": name,
            "image": "registry.example/db:1",
            "volumeMounts": [{"name": "data", "mountPath": "/data"}],
            "securityContext": {
                "runAsNonRoot": true,
                "allowPrivilegeEscalation": false,
                "capabilities": {"drop": ["ALL"]},
                "seccompProfile": {"type": "RuntimeDefault"},
            },
        })
    };
    let spec = json!({
        "initContainers": [container("migrate")],
        "containers": [container("db")],
        "volumes": [{"name": "data", "emptyDir": {}}],
    });
    serde_json::from_value(json!({ "spec": spec })).unwrap()
}

fn delivered(delivery: &Delivery, extensions: &[Extension]) -> PodTemplateSpec {
    let mut template = template();
    delivery.apply(extensions, &mut template).unwrap();
    template
}
