//! Least-privilege roles: one for reading, and others for acting.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::ServiceAccount;
use crate::Error;
use crate::engine::catalog::Catalog;
use crate::engine::query::Resource;
use crate::language::object::is_custom_group;
use crate::language::schema::{self, Schemas};

const GROUP: &str = "rbac.authorization.k8s.io";

/// The roles and bindings that a catalog needs.
#[derive(Clone, Debug)]
pub struct Roles {
    manifests: Vec<Value>,
    notes: BTreeSet<String>,
}

/// The verbs for each group and resource.
#[derive(Default)]
struct Rules(BTreeMap<(String, String), BTreeSet<&'static str>>);

/// Turns kinds into the resources that roles name.
struct Resolver<'a> {
    catalog: &'a Catalog,
    crds: &'a Schemas,
    notes: BTreeSet<String>,
}

/// A resource, as a role names it.
struct Resolved {
    group: String,
    plural: String,
    namespaced: bool,
}

/// The roles that let `reader` scan and watch, and `actor` apply and check the granted actions.
///
/// No role has a wildcard, so a rule for any custom resource is given the kinds in `crds` only.
///
/// # Errors
///
/// If a CRD is malformed.
pub fn roles(
    catalog: &Catalog,
    reader: &ServiceAccount,
    actor: &ServiceAccount,
    crds: &Schemas,
) -> Result<Roles, Error> {
    let mut resolver = Resolver {
        catalog,
        crds,
        notes: BTreeSet::new(),
    };
    let mut reading = Rules::default();
    for resource in catalog.subjects().union(catalog.queried()) {
        for found in resolver.resolve(resource)? {
            reading.allow(&found.group, &found.plural, &["get", "list", "watch"]);
        }
    }
    if catalog.reads_logs() {
        reading.allow_logs();
    }

    // The ClusterRole is printed even if it is empty, so that it replaces a wider one.
    let mut acting = BTreeMap::from([(None, Rules::default())]);
    for action in catalog.actions() {
        let scopes = match action.namespaces() {
            Some(namespaces) => namespaces.map(Some).collect(),
            None => vec![None],
        };
        let (queried, reads_logs) = catalog.action_reads(action.id());
        let stays_home = !catalog.action_leaves_namespace(action.id());
        for scope in scopes {
            let rules = acting.entry(scope).or_default();
            rules.allow(
                action.resource().group(),
                action.plural(),
                &["get", "patch"],
            );

            let read_scope = scope.filter(|_| stays_home);
            if reads_logs {
                acting.entry(read_scope).or_default().allow_logs();
            }
            for resource in &queried {
                for found in resolver.resolve(resource)? {
                    let rules = acting
                        .entry(read_scope.filter(|_| found.namespaced))
                        .or_default();
                    rules.allow(&found.group, &found.plural, &["list"]);
                }
            }
        }
    }

    let mut manifests = Vec::from(reading.bound("read", None, reader));
    for (namespace, rules) in acting {
        manifests.extend(rules.bound("act", namespace, actor));
    }
    Ok(Roles {
        manifests,
        notes: resolver.notes,
    })
}

impl Roles {
    /// The roles, each followed by its binding.
    pub fn manifests(&self) -> &[Value] {
        &self.manifests
    }

    /// What an admin should know before applying them, one line each.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().map(String::as_str)
    }

    /// The roles that `account` is given.
    #[cfg(feature = "cli")]
    pub(crate) fn bound_to(&self, account: &ServiceAccount) -> impl Iterator<Item = &Value> {
        let subjects = json!([account.subject()]);
        let pairs = self.manifests.iter().zip(self.manifests.iter().skip(1));
        let own = pairs.filter(move |(_, binding)| binding.get("subjects") == Some(&subjects));
        own.map(|(role, _)| role)
    }

    /// Adds a role with `rules` and its binding, in one namespace or in all.
    #[cfg(feature = "kube")]
    pub(crate) fn allow(
        &mut self,
        rules: &[Value],
        purpose: &str,
        namespace: Option<&str>,
        account: &ServiceAccount,
    ) {
        (self.manifests).extend(bind(rules, purpose, namespace, account));
    }

    /// Adds a role that the admin is to bind.
    #[cfg(feature = "kube")]
    pub(crate) fn push(&mut self, role: Value) {
        self.manifests.push(role);
    }

    /// Lets `account` follow the Services of one namespace, and the named Secrets.
    #[cfg(feature = "plugins")]
    pub(crate) fn allow_discovery(
        &mut self,
        namespace: &str,
        secrets: &[String],
        account: &ServiceAccount,
    ) {
        let verbs = ["list", "watch"];
        let rules = match secrets {
            // An empty `resourceNames` would mean every Secret.
            [] => Vec::new(),
            _ => vec![
                json!({"apiGroups": [""], "resources": ["services"], "verbs": verbs}),
                json!({"apiGroups": [""], "resources": ["secrets"], "verbs": verbs, "resourceNames": secrets}),
            ],
        };
        self.manifests
            .extend(bind(&rules, "plugins", Some(namespace), account));
    }
}

impl Resolver<'_> {
    fn resolve(&mut self, resource: &Resource) -> Result<Vec<Resolved>, Error> {
        if resource.is_generic() {
            return self.expand(resource);
        }
        if resource.is_secret() {
            let note = "Rules see only the metadata of Secrets, but a role cannot say so: the account can read their values.";
            self.notes.insert(note.to_owned());
        }

        // Each pack's word counts, so that one cannot blind another with a false CRD.
        let sources = self
            .catalog
            .packs()
            .iter()
            .map(|pack| pack.schemas())
            .chain([self.crds]);
        let answers =
            sources.map(|schemas| schemas.resource(&resource.api_version(), resource.kind()));
        let mut answers = answers.collect::<Result<Vec<_>, _>>()?;
        // A guess in a built-in group could turn the kind `SECRET` into `secrets`.
        if !is_custom_group(resource.group()) || answers.iter().any(|answer| !answer.guessed) {
            answers.retain(|answer| !answer.guessed);
        }
        if answers.is_empty() {
            self.notes.insert(format!(
                "{resource} is not a built-in kind, and gets no role."
            ));
        }
        Ok(answers
            .into_iter()
            .map(|answer| Resolved::new(resource.group(), answer))
            .collect())
    }

    /// The kinds of the admin's CRDs that a generic rule may read.
    fn expand(&mut self, pattern: &Resource) -> Result<Vec<Resolved>, Error> {
        let is_open = |group: &str| {
            let named = self
                .catalog
                .generic_groups()
                .filter(|_| pattern.group() == "*");
            is_custom_group(group) && named.is_none_or(|groups| groups.contains(group))
        };
        let mut found = Vec::new();
        for definitions in self.crds.added() {
            let matching = definitions?
                .iter()
                .filter(|it| pattern.is(&it.group, &it.kind) && is_open(&it.group));
            for definition in matching {
                let api_version = format!("{}/{}", definition.group, definition.version);
                found.push(Resolved::new(
                    &definition.group,
                    self.crds.resource(&api_version, &definition.kind)?,
                ));
            }
        }
        if found.is_empty() {
            self.notes.insert(format!(
                "A rule reads `{pattern}`, and no role has a wildcard. Give the CRDs of the kinds that it should see (`--crds`)."
            ));
        }
        Ok(found)
    }
}

impl Resolved {
    fn new(group: &str, resource: schema::Resource) -> Self {
        Self {
            group: group.to_owned(),
            plural: resource.plural,
            namespaced: resource.namespaced,
        }
    }
}

impl Rules {
    fn allow(&mut self, group: &str, resource: &str, verbs: &[&'static str]) {
        self.0
            .entry((group.to_owned(), resource.to_owned()))
            .or_default()
            .extend(verbs);
    }

    fn allow_logs(&mut self) {
        self.allow("", "pods/log", &["get"]);
    }

    /// A role with these rules and its binding, in one namespace or in all.
    fn bound(self, purpose: &str, namespace: Option<&str>, account: &ServiceAccount) -> [Value; 2] {
        let mut merged = BTreeMap::<_, Vec<_>>::new();
        for ((group, resource), verbs) in self.0 {
            merged.entry((group, verbs)).or_default().push(resource);
        }
        let rules = Vec::from_iter(merged.into_iter().map(|((group, verbs), resources)| {
            json!({"apiGroups": [group], "resources": resources, "verbs": verbs})
        }));
        bind(&rules, purpose, namespace, account)
    }
}

fn bind(
    rules: &[Value],
    purpose: &str,
    namespace: Option<&str>,
    account: &ServiceAccount,
) -> [Value; 2] {
    let name = format!("celpack-{}-{purpose}", account.id());
    let mut metadata = account.metadata(&name);
    if let Some((namespace, fields)) = namespace.zip(metadata.as_object_mut()) {
        fields.insert("namespace".into(), namespace.into());
    }
    let kind = if namespace.is_some() {
        "Role"
    } else {
        "ClusterRole"
    };
    let api_version = format!("{GROUP}/v1");
    [
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": api_version,
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": GROUP, "kind": kind, "name": name},
            "subjects": [account.subject()],
        }),
    ]
}
