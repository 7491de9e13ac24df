//! celpack's results as part of an application's custom resource.

use std::time::SystemTime;

use celpack::action::Plan;
use celpack::cluster::executor::Record;
use celpack::config::{Config, PackStatus};
use celpack::query::Snapshot;
use celpack::report::Finding;
use celpack::supervisor::Waiting;
use kube::{CustomResource, CustomResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::site::Site;
use crate::support::Run;
use crate::widgets::widget;

#[derive(Clone, Debug, CustomResource, Deserialize, Serialize, JsonSchema)]
#[kube(group = "example.test", version = "v1", kind = "Holder", namespaced)]
struct Results {
    findings: Vec<Finding>,
    plan: Option<Plan>,
    records: Vec<Record>,
    packs: Vec<PackStatus>,
    waiting: Vec<Waiting>,
}

pub(crate) fn results_fit_in_a_status(site: &Site, mut config: Value) {
    site.create([json!(Holder::crd()), widget(site, "w", "bad")]);
    site.install_policy();
    let widget = site.get("widget/w");
    let actor = site.plane.kubeconfig_of(site.namespace, "actor");
    let apply = r#"apply widgets/set-size w -n NS --config CONFIG --wait --params={"size":2}"#;
    let record = site.celpack(&actor, apply).run().exits(1).json();
    assert_eq!(
        record["revertDiff"],
        "- spec.size: 2\n+ spec.size: 1\n- spec.grown: true\n"
    );

    // With the grant a finding has a plan, and without it a refusal.
    let granted = Config::from_value(&config).unwrap();
    config["packs"][0]["actions"].take();
    config["packs"]
        .as_array_mut()
        .unwrap()
        .push(json!({"builtin": "absent"}));
    let (mut findings, mut packs) = (Vec::new(), Vec::new());
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        for config in [granted, Config::from_value(&config).unwrap()] {
            let snapshot = config.load_each().await.unwrap();
            let catalog = snapshot.catalog();
            let objects = [catalog.projection().object_from_value(&widget).unwrap()];
            let report = catalog
                .examine(&objects, &Snapshot::default(), SystemTime::now())
                .await;
            findings.extend(report.findings().iter().cloned());
            packs.extend(snapshot.packs().iter().cloned());
        }
    });
    assert!(findings[1].diagnoses()[0].refused().is_some());
    let queue = include_str!("../../testdata/released/supervisor/celpack-plans.json");
    let results = json!({
        "plan": findings[0].diagnoses()[0].plan().unwrap(),
        "findings": findings,
        "records": [record],
        "packs": packs,
        "waiting": serde_json::from_str::<Value>(queue).unwrap()["plans"],
    });

    // The server prunes nothing, and reading loses nothing.
    site.kubectl("wait --for=condition=Established crd --all");
    let metadata = json!({"namespace": site.namespace, "name": "h"});
    site.create([json!({"apiVersion": "example.test/v1", "kind": "Holder", "metadata": metadata, "spec": results})]);
    let holder: Holder = serde_json::from_value(site.get("holder/h")).unwrap();
    assert_eq!(json!(holder.spec), results);
}
