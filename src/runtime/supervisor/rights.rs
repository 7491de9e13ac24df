//! Asks the API server which of the rights in some roles an account lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use kube::Client;
use serde_json::{Value, json};

use crate::base::json::items_at;
use crate::engine::policy::{Roles, ServiceAccount};
use crate::language::object::is_custom_group;
use crate::runtime::cluster::http::escape;
use crate::runtime::cluster::request::{self, Write};
use crate::{Error, printable};

const REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

/// One verb on one resource.
#[derive(Clone, Debug)]
pub(super) struct Right {
    verb: String,
    pub(super) group: String,
    resource: String,
    name: Option<String>,
    namespace: Option<String>,
}

/// What `roles` allow `account`. The first name in a rule stands for the others.
pub(super) fn given(roles: &Roles, account: &ServiceAccount) -> Vec<Right> {
    let mut rights = Vec::new();
    for role in roles.bound_to(account) {
        let namespace = role.pointer("/metadata/namespace").and_then(Value::as_str);
        for rule in items_at(role, "/rules") {
            let texts = |key| {
                items_at(rule, key)
                    .filter_map(Value::as_str)
                    .map(String::from)
            };
            for resource in texts("/resources") {
                rights.extend(texts("/verbs").map(|verb| Right {
                    verb,
                    group: texts("/apiGroups").next().unwrap_or_default(),
                    resource: resource.clone(),
                    name: texts("/resourceNames").next(),
                    namespace: namespace.map(String::from),
                }));
            }
        }
    }
    rights
}

/// Those of `rights` that `client` lacks.
///
/// Custom resources that the cluster does not serve are left out. Nothing is lost without them, and
/// their plural may be only a guess.
pub(super) async fn lacking(client: &Client, rights: &[Right]) -> Result<Vec<Right>, Error> {
    let (mut lacking, mut served) = (Vec::new(), BTreeMap::new());
    for right in rights {
        let group = right.group.as_str();
        if is_custom_group(group) && !served.contains_key(group) {
            served.insert(group, resources(client, group).await?);
        }
        let is_served = (served.get(group)).is_none_or(|all| all.contains(&right.resource));
        if is_served && !right.is_held(client).await? {
            lacking.push(right.clone());
        }
    }
    Ok(lacking)
}

/// The plurals that any version of `group` has.
async fn resources(client: &Client, group: &str) -> Result<BTreeSet<String>, Error> {
    let (path, mut plurals) = (format!("/apis/{}", escape(group)), BTreeSet::new());
    let described = request::get(client, &path).await?.unwrap_or_default();
    for version in items_at(&described, "/versions").filter_map(|it| it.get("version")?.as_str()) {
        plurals.extend(request::served(client, group, version).await?);
    }
    Ok(plurals)
}

impl Right {
    async fn is_held(&self, client: &Client) -> Result<bool, Error> {
        let (resource, subresource) = self.resource.split_once('/').unzip();
        let review = json!({"spec": {"resourceAttributes": {
            "verb": self.verb,
            "group": self.group,
            "resource": resource.unwrap_or(&self.resource),
            "subresource": subresource,
            "name": self.name,
            "namespace": self.namespace,
        }}});
        let answer = request::write(client, Write::Create, REVIEWS, &review).await?;
        Ok(answer.pointer("/status/allowed") == Some(&Value::Bool(true)))
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resource = format!("{}.{}", self.resource, self.group);
        write!(
            f,
            "{} {}",
            self.verb,
            printable(resource.trim_end_matches('.'))
        )?;
        if let Some(name) = &self.name {
            write!(f, "/{name}")?;
        }
        match &self.namespace {
            Some(namespace) => write!(f, " in {namespace}"),
            None => Ok(()),
        }
    }
}
