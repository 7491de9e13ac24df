//! ValidatingAdmissionPolicies: one for each kind, since the server ANDs policies together.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::tree::{BASE, Pairing, Tree};
use super::{ServiceAccount, Validation, literal, short_hash};
use crate::Error;
use crate::engine::action::{Action, Execution, Path};
use crate::engine::catalog::Catalog;

/// Every policy denies a change of this annotation. The executor tries one in a dry run.
pub(crate) const CANARY: &str = "celpack.dev/canary";

const API_VERSION: &str = "admissionregistration.k8s.io/v1";

/// The policies and bindings that hold `account` to the catalog's granted actions.
///
/// # Errors
///
/// If one of the exempt paths in `execution` would void the bounds of an action.
pub fn admission(
    catalog: &Catalog,
    account: &ServiceAccount,
    execution: &Execution,
) -> Result<Vec<Value>, Error> {
    let mut manifests = Vec::new();
    for (group, plural) in resources(catalog) {
        let policy = KindPolicy::new(catalog, execution, group, plural)?;
        let mark = policy.mark();
        let marked = policy.validations.into_iter().map(|validation| Validation {
            message: format!("{} {mark}", validation.message),
            ..validation
        });
        let name = format!("celpack-{}.{plural}.{group}", account.id());
        let resources = [plural.to_owned(), format!("{plural}/*")];
        manifests.extend(bound_policy(
            name.trim_end_matches('.'),
            account,
            group,
            &resources,
            marked,
        ));
    }
    Ok(manifests)
}

/// A policy and binding that deny `account` every write to a kind with no granted action, whatever
/// roles it comes to hold. It suits only an account that does nothing but act.
pub fn catch_all(catalog: &Catalog, account: &ServiceAccount) -> Vec<Value> {
    let mut covered = Vec::from_iter(
        resources(catalog)
            .iter()
            .map(|(group, plural)| format!("{group}/{plural}")),
    );
    // `kubectl auth` asks its questions by creating these, which are never stored.
    covered.extend(
        [
            "authentication.k8s.io/selfsubjectreviews",
            "authorization.k8s.io/selfsubjectaccessreviews",
            "authorization.k8s.io/selfsubjectrulesreviews",
        ]
        .map(String::from),
    );
    let validation = Validation {
        expression: format!(
            r#"request.resource.group + "/" + request.resource.resource in {}"#,
            literal(&covered)
        ),
        message: "no granted action changes this kind".to_owned(),
    };
    let name = format!("celpack-{}", account.id());
    bound_policy(&name, account, "*", &["*/*".to_owned()], [validation]).into()
}

/// What one resource's policy checks, whichever account it is for.
pub(crate) struct KindPolicy {
    validations: Vec<Validation>,
    grants_hash: String,
}

impl KindPolicy {
    pub(crate) fn new(
        catalog: &Catalog,
        execution: &Execution,
        group: &str,
        plural: &str,
    ) -> Result<Self, Error> {
        let mut actions = Vec::from_iter(
            catalog
                .actions()
                .filter(|action| resource_of(action) == (group, plural)),
        );
        actions.sort_by_key(|action| action.id());

        // A path means something else in another version, so each version has a tree of its own.
        let mut versions = BTreeMap::<_, Vec<_>>::new();
        for action in &actions {
            let (version, kind) = (action.resource().version(), action.resource().kind());
            let guard = format!(
                "request.resource.version == {} && request.kind.kind == {}",
                literal(version.unwrap_or_default()),
                literal(kind)
            );
            versions.entry(guard).or_default().push(*action);
        }

        let guards = Vec::from_iter(versions.keys().map(String::as_str));
        let trees = versions.values().map(|actions| tree(actions, execution));
        let trees = trees.collect::<Result<Vec<_>, _>>()?;
        let validations = |pairing| {
            let mut validations = gates(&guards.join(" || "));
            validations.extend(namespace_gates(catalog, &actions));
            for (guard, tree) in guards.iter().zip(&trees) {
                for mut validation in tree.validations(pairing) {
                    if versions.len() > 1 {
                        validation.expression = format!("!({guard}) || {}", validation.expression);
                    }
                    validations.push(validation);
                }
            }
            validations
        };
        let marked = validations(Pairing::Indexed).into_iter();
        let marked = Vec::from_iter(marked.map(|validation| validation.expression));
        Ok(Self {
            validations: validations(Pairing::Counted),
            grants_hash: short_hash(&literal(&marked)),
        })
    }

    /// Ends every denial. It is a hash of all that the policy checks, and so of the grants.
    pub(crate) fn mark(&self) -> String {
        format!("[celpack grants {}]", self.grants_hash)
    }
}

/// What must hold before fields are worth comparing.
fn gates(is_granted_version: &str) -> Vec<Validation> {
    let metadata = |object: &str| format!(r#"dyn({object})[?"metadata"]"#);
    let canary = |object| {
        format!(
            r#"{}[?"annotations"][?{}]"#,
            metadata(object),
            literal(CANARY)
        )
    };
    let is_tracked = |object| format!(r#"{}[?"managedFields"].hasValue()"#, metadata(object));
    [
        (
            r#"request.operation == "UPDATE" && request.?subResource.orValue("") == """#.to_owned(),
            "this account may only update the main resource",
        ),
        (
            is_granted_version.to_owned(),
            "no action is granted for this API version",
        ),
        (
            format!("{} == {}", canary("object"), canary("oldObject")),
            "the canary is always denied",
        ),
        (
            format!("{} || !{}", is_tracked("object"), is_tracked("oldObject")),
            "metadata.managedFields may not be cleared",
        ),
    ]
    .map(|(expression, message)| Validation {
        expression,
        message: message.to_owned(),
    })
    .into()
}

/// These are validations, not selectors of the binding: what a binding does not select is allowed.
fn namespace_gates(catalog: &Catalog, actions: &[&Action]) -> Vec<Validation> {
    let mut gates = Vec::new();
    let excluded = catalog.excluded_namespaces();
    if !excluded.is_empty() {
        gates.push(Validation {
            expression: format!("!(variables.ns in {})", literal(excluded)),
            message: "this namespace is excluded".to_owned(),
        });
    }
    if let Some(granted) = actions
        .iter()
        .map(|action| action.namespaces())
        .collect::<Option<Vec<_>>>()
    {
        let granted = BTreeSet::from_iter(granted.into_iter().flatten());
        gates.push(Validation {
            expression: format!("variables.ns in {}", literal(&granted)),
            message: "no action is granted in this namespace".to_owned(),
        });
    }
    gates
}

/// The tree for actions on one kind in one version.
fn tree(actions: &[&Action], execution: &Execution) -> Result<Tree, Error> {
    let mut tree = Tree::default();
    for action in actions {
        tree.grant(action);
    }
    let is_about = |group: Option<&str>, kind: &str| {
        let mut resources = actions.iter().map(|action| action.resource());
        resources.any(|of| of.kind() == kind && group.is_none_or(|group| of.group() == group))
    };

    // The server writes these itself, before admission.
    let mut own = vec!["metadata.generation", "metadata.managedFields"];
    if is_about(Some("apps"), "DaemonSet") {
        own.push(r#"metadata.annotations["deprecated.daemonset.template.generation"]"#);
    }
    for path in own {
        tree.exempt(&Path::parse(path).map_err(Error::invalid)?);
    }

    let exemptions = execution.exempt_paths.iter();
    for exemption in exemptions.filter(|e| e.kind.as_ref().is_none_or(|kind| is_about(None, kind)))
    {
        let path = &exemption.path;
        let is_voided =
            |action: &&&Action| action.steps().iter().any(|step| step.path.overlaps(path));
        if let Some(action) = actions.iter().find(is_voided) {
            let message = format!(
                "the exempt path {path} would void the bounds of {}",
                action.id()
            );
            return Err(Error::invalid(message)
                .with_hint("exempt only the very field that the webhook changes"));
        }
        tree.exempt(path);
    }
    Ok(tree)
}

fn resources(catalog: &Catalog) -> BTreeSet<(&str, &str)> {
    catalog.actions().map(resource_of).collect()
}

fn resource_of(action: &Action) -> (&str, &str) {
    (action.resource().group(), action.plural())
}

/// A policy that matches every operation of `account`, in every version, and its binding.
fn bound_policy(
    name: &str,
    account: &ServiceAccount,
    group: &str,
    resources: &[String],
    validations: impl IntoIterator<Item = Validation>,
) -> [Value; 2] {
    let validations = Vec::from_iter(validations.into_iter().map(|validation| {
        json!({"expression": validation.expression, "message": validation.message, "reason": "Forbidden"})
    }));
    let is_account = format!(
        "request.userInfo.username == {}",
        literal(&account.username())
    );
    let spec = json!({
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [
            {"apiGroups": [group], "apiVersions": ["*"], "operations": ["*"], "resources": resources},
        ]},
        "matchConditions": [{"name": "acting-account", "expression": is_account}],
        "variables": [
            {"name": "ns", "expression": r#"string(dyn(request)[?"namespace"].orValue(""))"#},
            {"name": "digits", "expression": literal(&Vec::from_iter(0..BASE))},
        ],
        "validations": validations,
    });
    policy_and_binding(name, account, spec)
}

/// The policy with this `spec`, and the binding that has the server deny what fails it.
pub(super) fn policy_and_binding(name: &str, account: &ServiceAccount, spec: Value) -> [Value; 2] {
    let manifest = |kind, spec| json!({"apiVersion": API_VERSION, "kind": kind, "metadata": account.metadata(name), "spec": spec});
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    [
        manifest("ValidatingAdmissionPolicy", spec),
        manifest("ValidatingAdmissionPolicyBinding", binding),
    ]
}
