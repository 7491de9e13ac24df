//! The custom resource, and what follows from it. Nothing here makes a request.

use celpack::cluster::delivery::Extension;
use celpack::supervisor::{Findings, Waiting};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{CustomResource, Resource, ResourceExt};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::controller::Result;
use super::extensions::{Method, Modes};

/// A cache server.
#[derive(Clone, Debug, CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.com", version = "v1", kind = "Cache")]
#[kube(namespaced, status = "Status")]
pub(crate) struct Spec {
    pub(crate) image: String,
    /// The server's memory limit, such as `128Mi`.
    pub(crate) memory: String,
    /// Images whose files the server finds in `/extensions/NAME`.
    #[serde(default)]
    pub(crate) extensions: Vec<Extension>,
    #[serde(default)]
    pub(crate) delivery: Method,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Status {
    // With k8s-openapi's `schemars` feature, they would have a schema of their own.
    #[schemars(schema_with = "any_objects")]
    pub(crate) conditions: Vec<Condition>,
    /// The fixes that wait for `celpack approve`.
    pub(crate) waiting: Vec<Waiting>,
    /// Why the spec is not being rolled out.
    pub(crate) refused: Option<String>,
}

fn any_objects(_: &mut SchemaGenerator) -> Schema {
    let item = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json_schema!({"type": "array", "items": item})
}

impl Cache {
    pub(crate) fn next_status(&self, findings: &Findings) -> Status {
        let previous = self.status.iter().flat_map(|status| &status.conditions);
        let under = findings.under(self);
        Status {
            conditions: vec![under.condition("Healthy", previous)],
            waiting: under.waiting().to_vec(),
            refused: None,
        }
    }

    pub(crate) fn deployment(&self, modes: &Modes) -> Result<Value> {
        let labels = json!({"example.com/cache": self.name_any()});
        let server = json!({
            "name": "server",
            "image": self.spec.image,
            "resources": {"limits": {"memory": self.spec.memory}},
        });
        let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [server]}});
        let mut template: PodTemplateSpec = serde_json::from_value(template)?;
        let delivery = modes.delivery(self.spec.delivery);
        delivery.apply(&self.spec.extensions, &mut template)?;
        Ok(json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {
                "namespace": self.namespace(),
                "name": self.name_any(),
                "ownerReferences": [self.controller_owner_ref(&())],
            },
            "spec": {"selector": {"matchLabels": labels}, "template": template},
        }))
    }
}
