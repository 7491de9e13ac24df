//! The rights that the supervisor needs for itself.

use serde_json::{Value, json};

use super::{archive, lease, queue, reports, storage};
use crate::Error;
use crate::engine::policy::{APPROVALS, Roles, ServiceAccount};
use crate::runtime::cluster::http::namespace_path;

impl Roles {
    /// Adds what `account` needs to run a supervisor that keeps its state in `namespace`.
    ///
    /// With an `actor`, it may impersonate that account, and there is a Role `celpack-approver`, to
    /// bind to whoever may approve plans.
    ///
    /// # Errors
    ///
    /// If `namespace` cannot be the name of one.
    pub fn with_supervisor(
        mut self,
        namespace: &str,
        account: &ServiceAccount,
        actor: Option<&ServiceAccount>,
    ) -> Result<Self, Error> {
        namespace_path(namespace)?;
        let mut written = Vec::from_iter(archive::names());
        written.extend([storage::ACTIONS, queue::NAME, APPROVALS].map(String::from));
        // A name limits `create` too, since these are made by a PUT or a server-side apply.
        let own = [
            named(
                "coordination.k8s.io",
                "leases",
                &[lease::NAME],
                &["create", "get", "update"],
            ),
            named("", "configmaps", &[archive::RELEASED], &["get"]),
            named("", "configmaps", &written, &["create", "get", "patch"]),
        ];
        self.allow(&own, "state", Some(namespace), account);

        // The name limits a list too, which selects by it.
        let reports = json!({
            "apiGroups": [reports::GROUP],
            "resources": [reports::CLUSTER_SCOPED, reports::NAMESPACED],
            "resourceNames": [reports::name(namespace)],
            "verbs": ["create", "delete", "get", "list", "patch"],
        });
        // What stands between a Pod and its owner.
        let verbs = ["list", "watch"];
        let controllers = ["daemonsets", "deployments", "replicasets", "statefulsets"];
        let everywhere = [
            json!({"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create"]}),
            reports,
            json!({"apiGroups": ["apps"], "resources": controllers, "verbs": verbs}),
            json!({"apiGroups": ["batch"], "resources": ["cronjobs", "jobs"], "verbs": verbs}),
        ];
        self.allow(&everywhere, "report", None, account);

        if let Some(actor) = actor {
            let rule = named("", "serviceaccounts", &[actor.name()], &["impersonate"]);
            self.allow(&[rule], "impersonate", Some(actor.namespace()), account);
            self.push(json!({
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "Role",
                "metadata": {"namespace": namespace, "name": "celpack-approver"},
                "rules": [
                    named("", "configmaps", &[queue::NAME], &["get"]),
                    named("", "configmaps", &[APPROVALS], &["get", "patch"]),
                ],
            }));
        }
        Ok(self)
    }
}

fn named(group: &str, resource: &str, names: &[impl serde::Serialize], verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": [resource], "resourceNames": names, "verbs": verbs})
}
