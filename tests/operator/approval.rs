//! The queue of plans, and who may approve one.

use std::path::Path;

use serde_json::{Value, json};

use crate::site::Site;
use crate::support::{Run, eventually};
use crate::widgets::{widget, writes};

pub(crate) fn only_an_approver_approves_and_in_no_other_name(site: &Site, mut config: Value) {
    config["packs"][0]["actions"] = json!([{"name": "set-size", "approval": "required"}]);
    site.configure(&config);
    site.kubectl("create role editor --verb=* --resource=widgets");
    let [ann, eve] = [("ann", "celpack-approver"), ("eve", "editor")].map(|(name, role)| {
        site.kubectl(&format!("create serviceaccount {name}"));
        site.kubectl(&format!(
            "create rolebinding {name} --role={role} --serviceaccount=approval:{name}"
        ));
        site.plane.kubeconfig_of("approval", name)
    });
    site.create([widget(site, "kept", "good"), widget(site, "mended", "good")]);
    let replica = site.replica("a");
    let plans = await_plans(site, 2);
    replica.await_metric("celpack_plans_waiting 2");
    let approve = |who: &Path, name: &str| {
        let plan = plans
            .iter()
            .find(|it| it["target"]["name"] == name)
            .unwrap();
        let args = format!("approve {} -n NS", plan["id"].as_str().unwrap());
        site.celpack(who, &args).run()
    };
    let listed = site.celpack(&ann, "plans -n NS").run().exits(0).stdout;
    let id = plans[0]["id"].as_str().unwrap();
    assert!(
        listed.contains(id) && listed.contains("+ spec.size: 2"),
        "{listed}"
    );

    // While anybody could have written the name, an approval does not count, nor does it later.
    assert!(
        approve(&ann, "kept")
            .exits(0)
            .stderr
            .contains("will discard")
    );
    replica.await_log(&["discarding the approvals"]);
    await_no_approvals(site);
    site.install_policy();
    replica.await_metric("celpack_policy_enforced 1");

    assert!(approve(&eve, "kept").exits(2).stderr.contains("forbidden"));
    for (map, why) in [
        ("approvals", "name of who gives it"),
        ("actions", "forbidden"),
        ("plans", "forbidden"),
    ] {
        let mut kubectl = site.plane.kubectl();
        kubectl
            .env("KUBECONFIG", &ann)
            .args(["-n", "approval", "patch", "configmap"]);
        kubectl.args([
            &format!("celpack-{map}"),
            r#"--patch={"data": {"a": "admin"}}"#,
        ]);
        assert!(kubectl.run().exits(1).stderr.contains(why));
    }
    assert_eq!(writes(site, "kept"), 0);

    site.kubectl(r#"patch widget/mended --type=merge --patch={"spec":{"size":5}}"#);
    assert_eq!(await_plans(site, 1)[0]["target"]["name"], "kept");
    assert!(approve(&ann, "mended").exits(2).stderr.contains("no plan"));

    let refusals = replica.log().matches("refused=approval").count();
    assert_eq!(refusals, 2, "a plan is not tried again while it waits");

    // The queue and the approval outlive the supervisor.
    drop(replica);
    assert_eq!(approve(&ann, "kept").exits(0).stderr, "");
    let replica = site.replica("a");
    let name = "system:serviceaccount:approval:ann";
    assert!(site.await_told("kept", "ActionApplied by a").contains(name));
    replica.await_log(&[r#"outcome="passed""#, &format!(r#"approver="{name}""#)]);
    await_plans(site, 0);
    await_no_approvals(site);
    assert_eq!(writes(site, "kept"), 1);
}

/// What `celpack plans` lists, once that is `count` plans.
pub(crate) fn await_plans(site: &Site, count: usize) -> Vec<Value> {
    eventually(&format!("{count} waiting plans"), || {
        let listed = Some(site.as_admin("plans -n NS -o json").run()).filter(|it| it.code == 0)?;
        let plans = listed.json()["plans"].as_array()?.clone();
        (plans.len() == count).then_some(plans)
    })
}

fn await_no_approvals(site: &Site) {
    let data = || site.get("configmap/celpack-approvals")["data"].take();
    eventually("the approvals to go", || data().is_null().then_some(()));
}
