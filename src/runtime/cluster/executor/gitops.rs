//! Tells whether an object's source of truth is in Git.

use serde_json::Value;

use super::target::managed_fields;

/// A tool, the labels or annotations that it tracks objects by, and its field managers.
///
/// `app.kubernetes.io/instance`, which older Argo CD uses, is left out: every Helm chart sets it.
const TOOLS: [(&str, &[&str], &[&str]); 2] = [
    (
        "Argo CD",
        &[
            "argocd.argoproj.io/tracking-id",
            "argocd.argoproj.io/instance",
        ],
        &["argocd-controller", "argocd-application-controller"],
    ),
    (
        "Flux",
        &[
            "kustomize.toolkit.fluxcd.io/name",
            "helm.toolkit.fluxcd.io/name",
        ],
        &["kustomize-controller", "helm-controller"],
    ),
];

/// The tool that manages `object`, if any.
pub(super) fn tool(object: &Value) -> Option<&'static str> {
    let has_key = |key: &&str| {
        let mut maps = ["/metadata/labels", "/metadata/annotations"].into_iter();
        maps.any(|map| {
            object
                .pointer(map)
                .is_some_and(|map| map.get(key).is_some())
        })
    };
    let has_manager = |name: &&str| {
        managed_fields(object)
            .any(|entry| entry.get("manager").is_some_and(|manager| manager == name))
    };
    let found = TOOLS
        .iter()
        .find(|(_, keys, managers)| keys.iter().any(has_key) || managers.iter().any(has_manager));
    found.map(|(name, ..)| *name)
}
