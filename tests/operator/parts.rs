//! The supervisor as a library, with its parts left out, replaced, or taken from it.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::time::Duration;

use celpack::Error;
use celpack::cluster::executor::Outcome;
use celpack::config::Config;
use celpack::supervisor::{Approvals, Builder, Findings, Supervisor, Waiting};
use futures_util::future::{BoxFuture, pending, ready};
use kube::CustomResource;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::site::Site;
use crate::support::control_plane::client;
use crate::support::eventually;
use crate::widgets::{widget, writes};

#[derive(Clone, Debug, CustomResource, Deserialize, Serialize)]
#[kube(group = "example.test", version = "v1", kind = "Widget")]
#[kube(namespaced, schema = "disabled")]
struct Spec {}

/// Approves whatever waits.
struct Robot;

impl Approvals for Robot {
    fn approvers<'a>(
        &'a self,
        waiting: &'a [Waiting],
    ) -> BoxFuture<'a, Result<BTreeMap<String, String>, Error>> {
        let all = waiting.iter().map(|it| (it.ticket(), "robot".to_owned()));
        Box::pin(ready(Ok(all.collect())))
    }
}

/// Runs a supervisor as `account` until the runtime is dropped. It may act only if `adjust` says so.
fn start(
    site: &Site,
    account: &str,
    config: &Value,
    adjust: impl FnOnce(Builder, kube::Client) -> Builder,
) -> (Runtime, Findings) {
    let [own, actor] = [account, "actor"].map(|it| site.plane.kubeconfig_of(site.namespace, it));
    let runtime = Runtime::new().unwrap();
    let supervisor = runtime.block_on(async {
        let builder = Supervisor::builder(client(&own).await, Config::from_value(config).unwrap());
        let builder = adjust(builder.in_namespace(site.namespace), client(&actor).await);
        builder.build().await.unwrap()
    });
    let findings = supervisor.findings();
    runtime.spawn(supervisor.run(pending()));
    (runtime, findings)
}

fn await_reason(findings: &Findings, widget: &Widget, reason: &str) {
    let has_reason = || findings.under(widget).condition("Healthy", None).reason == reason;
    eventually(reason, || has_reason().then_some(()));
}

pub(crate) fn each_part_can_go(site: &Site, mut config: Value) {
    site.create([widget(site, "w", "good")]);
    site.install_policy();
    let small: Widget = serde_json::from_value(site.get("widget/w")).unwrap();
    let bare = |builder: Builder| builder.without_lease().without_storage().without_events();

    // An account that may not list the kind sees nothing, which is not health.
    site.kubectl("create serviceaccount blind");
    let (runtime, findings) = start(site, "blind", &config, |builder, _| bare(builder));
    await_reason(&findings, &small, "WatchFailed");
    site.kubectl("create clusterrole sighted --verb=list,watch --resource=widgets");
    site.kubectl(
        "create clusterrolebinding sighted --clusterrole=sighted --serviceaccount=parts:blind",
    );
    await_reason(&findings, &small, "Undersized");
    drop(runtime);
    await_reason(&findings, &small, "Stopped");
    assert_eq!(writes(site, "w"), 0);

    let granted = config.clone();
    config["packs"][0]["actions"][0] = json!({"name": "set-size", "approval": "required"});
    let (sender, records) = mpsc::channel();
    let (runtime, findings) = start(site, "reader", &config, |builder, actor| {
        let builder = bare(builder).watching_only("parts").acting_as(actor);
        let builder = builder.with_approvals(Robot).with_retry(None);
        builder.on_record(move |record| sender.send(record.clone()).unwrap())
    });
    let told = [(); 3].map(|()| records.recv_timeout(Duration::from_mins(2)).unwrap());
    assert_eq!(
        told.each_ref().map(|it| (it.outcome(), it.approver())),
        [
            (Outcome::Refused, None),
            (Outcome::Applied, Some("robot")),
            (Outcome::Passed, Some("robot"))
        ]
    );
    await_reason(&findings, &small, "NoFindings");
    let mut elsewhere = small;
    elsewhere.metadata.namespace = Some("default".to_owned());
    await_reason(&findings, &elsewhere, "NamespaceExcluded");
    assert_eq!(site.kubectl("get configmaps,leases,events -o=name"), "");
    drop(runtime);

    a_leader_obeys_what_another_has_written(site, &granted);
}

fn a_leader_obeys_what_another_has_written(site: &Site, config: &Value) {
    let (_runtime, _) = start(site, "reader", config, |builder, actor| {
        builder.with_identity("a").acting_as(actor)
    });
    site.await_leader("a");
    eventually("the state", || {
        site.kubectl("get configmaps")
            .contains("celpack-plans")
            .then_some(())
    });

    // Behind its back, another has used up the hour. Its own copy must not be saved over that.
    let starts = vec![jiff::Timestamp::now(); 20];
    let mut state = site.stored("celpack-actions");
    state["brakes"] = json!({"starts": starts, "failures": {}});
    let patch = json!({"data": {"state.json": state.to_string()}});
    site.kubectl(&format!("patch configmap/celpack-actions --patch={patch}"));
    site.create([widget(site, "late", "good")]);
    assert!(
        site.await_told("late", "ActionRefused by a")
            .starts_with("maxPerHour")
    );
    assert_eq!(writes(site, "late"), 0);

    // Unlike the program, it stands by when deposed, and leads again once the other falls silent.
    site.kubectl(r#"patch lease/celpack-operator --patch={"spec":{"holderIdentity":"b"}}"#);
    site.await_leader("a");
}
