//! A kind, by any of the names that kubectl takes for it.

use serde::Deserialize;

/// The short names of Kubernetes' own kinds.
const SHORT_NAMES: [(&str, &str); 26] = [
    ("cj", "cronjob"),
    ("cm", "configmap"),
    ("crd", "customresourcedefinition"),
    ("crds", "customresourcedefinition"),
    ("csr", "certificatesigningrequest"),
    ("deploy", "deployment"),
    ("ds", "daemonset"),
    ("ep", "endpoints"),
    ("hpa", "horizontalpodautoscaler"),
    ("ing", "ingress"),
    ("limits", "limitrange"),
    ("netpol", "networkpolicy"),
    ("no", "node"),
    ("ns", "namespace"),
    ("pc", "priorityclass"),
    ("pdb", "poddisruptionbudget"),
    ("po", "pod"),
    ("pv", "persistentvolume"),
    ("pvc", "persistentvolumeclaim"),
    ("quota", "resourcequota"),
    ("rc", "replicationcontroller"),
    ("rs", "replicaset"),
    ("sa", "serviceaccount"),
    ("sc", "storageclass"),
    ("sts", "statefulset"),
    ("svc", "service"),
];

/// Such as `Deployment`, `deployments`, `deploy` or `deployments.v1.apps`.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct KindName {
    /// Singular or plural, in lower case.
    name: String,
    /// The group, perhaps after a version.
    qualifier: Option<String>,
}

impl KindName {
    pub(crate) fn is(&self, group: &str, kind: &str) -> bool {
        let kind = kind.to_ascii_lowercase();
        let is_kind = matches!(self.name.strip_prefix(&kind), Some("" | "s" | "es"))
            || (kind.strip_suffix('y')).is_some_and(|it| self.name.strip_suffix("ies") == Some(it));
        is_kind
            && self
                .qualifier
                .as_deref()
                .is_none_or(|it| is_group(it, group))
    }
}

fn is_group(qualifier: &str, group: &str) -> bool {
    let (version, rest) = qualifier.split_once('.').unwrap_or((qualifier, ""));
    let is_version = (version.strip_prefix('v')).is_some_and(|it| it.starts_with(char::is_numeric));
    qualifier == group || (is_version && rest == group)
}

impl From<String> for KindName {
    fn from(text: String) -> Self {
        let text = text.to_ascii_lowercase();
        let (name, qualifier) = match text.split_once('.') {
            Some((name, qualifier)) => (name, Some(qualifier.to_owned())),
            None => (text.as_str(), None),
        };
        let long = SHORT_NAMES.iter().find(|(short, _)| *short == name);
        let name = long.map_or(name, |(_, long)| long).to_owned();
        Self { name, qualifier }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_has_the_names_that_kubectl_gives_it() {
        for (written, group, kind, is) in [
            ("Deployment", "apps", "Deployment", true),
            ("deploy", "apps", "Deployment", true),
            ("deployments.apps", "apps", "Deployment", true),
            ("deployments.v1.apps", "apps", "Deployment", true),
            ("ingresses", "networking.k8s.io", "Ingress", true),
            (
                "networkpolicies",
                "networking.k8s.io",
                "NetworkPolicy",
                true,
            ),
            ("gateways", "gateway.networking.k8s.io", "Gateway", true),
            ("svc", "", "Service", true),
            ("svc", "", "ServiceAccount", false),
            ("service.serving.knative.dev", "", "Service", false),
            ("pv", "", "PersistentVolumeClaim", false),
        ] {
            let name = KindName::from(written.to_owned());
            assert_eq!(name.is(group, kind), is, "{written}");
        }
    }
}
