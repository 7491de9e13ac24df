//! The kinds and fields that no action may touch, whatever the admin grants.

use super::path::{Path, Segment};

/// Groups in which every kind decides who may do what. Their subdomains count too.
const GROUPS: &[&str] = &[
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "apiserver.k8s.io",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "celpack.dev",
    "certificates.k8s.io",
    "gatekeeper.sh",
    "kyverno.io",
    "node.k8s.io",
    "policy.networking.k8s.io",
    "policy.sigstore.dev",
    "security.istio.io",
    "security.openshift.io",
];

const CORE_RESOURCES: &[&str] = &["configmaps", "namespaces", "secrets", "serviceaccounts"];

/// Field names, in lower case and without `_` or `-`.
const FIELDS: &[&str] = &[
    "allowprivilegeescalation",
    "arguments",
    "capabilities",
    "cmd",
    "entrypoint",
    "ephemeralcontainers",
    "finalizers",
    "hostaliases",
    "hostipc",
    "hostnetwork",
    "hostpath",
    "hostpid",
    "hostport",
    "hostprocess",
    "hostusers",
    "lifecycle",
    "nodename",
    "ownerreferences",
    "privileged",
    "runtimeclassname",
    "selector",
    "shareprocessnamespace",
    "volumeclaimtemplates",
    "volumedevices",
    "volumename",
];

/// The same, as the end of a name, which finds a custom resource's `sidecarImage` or `extraEnv`.
const FIELD_ENDINGS: &[&str] = &[
    "annotations",
    "args",
    "command",
    "commands",
    "env",
    "envfrom",
    "environment",
    "envs",
    "envvars",
    "image",
    "imagename",
    "images",
    "labels",
    "metadata",
    "secret",
    "secretname",
    "secretref",
    "secrets",
    "volumemounts",
    "volumes",
];

/// The same, anywhere in a name.
const FIELD_PARTS: &[&str] = &[
    "imagepull",
    "imagetag",
    "runas",
    "securitycontext",
    "serviceaccount",
];

/// Parts of annotation keys whose mere presence can switch a protection off.
const ANNOTATION_PARTS: &[&str] = &[
    "apparmor",
    "argoproj.io/",
    "celpack.dev/canary",
    "fluxcd.io/",
    "inject",
    "k8s.io/",
    "kubernetes.io/",
    "seccomp",
    "security",
];

/// Further parts of keys whose value can grant a right, open a network, or be run as code.
const VALUED_ANNOTATION_PARTS: &[&str] = &[
    "amazonaws.com/",
    "auth",
    "celpack.dev/",
    "cilium.io/",
    "cni.",
    "helm.sh/",
    "iam.",
    "io.kubernetes.",
    "istio.io/",
    "linkerd.io/",
    "openshift.io/",
    "role",
    "snippet",
];

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

/// Takes the plural as well as the kind, since the plural is what a role names.
pub(super) fn is_security_kind(group: &str, kind: &str, plural: &str) -> bool {
    let in_group = |listed: &&str| {
        let subdomain = group.strip_suffix(listed);
        subdomain.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    GROUPS.iter().any(in_group)
        || group.is_empty() && CORE_RESOURCES.contains(&plural)
        || kind.ends_with("NetworkPolicy")
        || plural.ends_with("networkpolicies")
}

/// Checks the path of a primitive that sets a value.
pub(super) fn check_path(path: &Path, is_builtin: bool) -> Result<(), String> {
    check_root(path)?;
    let is_excused = !is_builtin && is_size_of_own_volume(path);
    check_fields(
        path.fields()
            .filter(|&name| !(is_excused && name == "volumes")),
    )
}

/// Whether the path ends as `volumes[id=$id].size` does. A pod's volume has no such field.
fn is_size_of_own_volume(path: &Path) -> bool {
    let [
        ..,
        Segment::Field(list),
        Segment::Element { .. },
        Segment::Field(last),
    ] = path.segments()
    else {
        return false;
    };
    let says_any = |name, words: [&str; 2]| words.iter().any(|word| folded(name).contains(word));
    list == "volumes"
        && path.fields().filter(|name| name == list).count() == 1
        && says_any(last, ["size", "capacity"])
        && !path
            .fields()
            .any(|name| says_any(name, ["pod", "template"]))
}

/// Checks the path of a `setAnnotation`. A pod template's annotations are out of its reach, since
/// runtimes, networks and injectors act on their values.
pub(super) fn check_annotation_path(path: &Path) -> Result<(), String> {
    let fields = Vec::from_iter(path.fields());
    let (&["metadata", "annotations", key], 3) = (&fields[..], path.segments().len()) else {
        return Err(
            r#"the path of a `setAnnotation` must be `metadata.annotations["KEY"]`"#.into(),
        );
    };
    let lower = key.to_lowercase();
    let mut parts = ANNOTATION_PARTS.iter().chain(VALUED_ANNOTATION_PARTS);
    if parts.any(|part| lower.contains(part)) {
        return Err(format!(
            "`{key}` is a reserved or security annotation, which no action may set"
        ));
    }
    check_fields(key.rsplit('/').take(1))
}

/// Checks the path of a stamp, which may lead into any annotations.
pub(super) fn check_stamp_path(path: &Path) -> Result<(), String> {
    check_root(path)?;
    let mut fields = path.fields();
    let (key, map) = (fields.next_back().unwrap_or_default(), fields.next_back());
    if !map.is_some_and(|map| folded(map).ends_with("annotations")) {
        return Err(r#"a stamp's path must end in `annotations["KEY"]`"#.into());
    }
    let lower = key.to_lowercase();
    if key != RESTARTED_AT && ANNOTATION_PARTS.iter().any(|part| lower.contains(part)) {
        return Err(format!(
            "`{key}` is a reserved or security annotation, which no action may stamp"
        ));
    }
    let mut above = fields.rev().peekable();
    above.next_if(|name| folded(name).ends_with("metadata"));
    check_fields(above)
}

fn check_root(path: &Path) -> Result<(), String> {
    match path.fields().next() {
        Some(root @ ("apiVersion" | "kind" | "status")) => {
            Err(format!("no action may change `{root}`"))
        }
        _ => Ok(()),
    }
}

fn check_fields<'a>(mut fields: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let is_sensitive = |name: &&str| {
        let name = folded(name);
        FIELDS.contains(&&*name)
            || FIELD_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || FIELD_PARTS.iter().any(|part| name.contains(part))
    };
    match fields.find(is_sensitive) {
        Some(name) => Err(format!(
            "`{name}` is a security path, which no action may change"
        )),
        None => Ok(()),
    }
}

fn folded(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}
