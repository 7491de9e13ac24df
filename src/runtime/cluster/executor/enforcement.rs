//! Finds out whether the admission policies are in force, before there is anything to write.

use std::collections::BTreeMap;

use kube::Client;
use serde_json::Value;

use super::Stop;
use super::target::Target;
use crate::Error;
use crate::base::json::items_at;
use crate::engine::action::{Action, Execution, Reason};
use crate::engine::catalog::Catalog;
use crate::engine::report::ObjectRef;
use crate::runtime::cluster::http::{escape, root};
use crate::runtime::cluster::request;

/// How many objects of a kind are tried, since the first may be on its way out.
const CANDIDATES: usize = 5;

/// What the canary showed of one kind's policy.
#[derive(Debug)]
pub enum Proof {
    /// The policy for exactly these grants denied it.
    Enforced,
    /// It was admitted, or denied by something else.
    Unenforced(String),
    /// The canary is a patch, and there is no object to try one on.
    Untried,
}

/// Sends the canary through `actor` for each kind with a granted action, to an object that `reader`
/// finds within `scope`. It is sent even if the config would write without a policy.
pub async fn prove(
    reader: &Client,
    actor: &Client,
    catalog: &Catalog,
    execution: &Execution,
    scope: Option<&str>,
) -> BTreeMap<String, Result<Proof, Error>> {
    let mut proofs = BTreeMap::new();
    for action in catalog.actions() {
        let kind = format!("{}.{}", action.plural(), action.resource().group());
        let kind = kind.trim_end_matches('.').to_owned();
        // Another action on the kind may be granted in a namespace that has an object.
        if matches!(proofs.get(&kind), None | Some(Ok(Proof::Untried))) {
            let proof = async {
                let objects = candidates(reader, action, scope).await?;
                try_on(&objects, actor, catalog, action, execution).await
            };
            proofs.insert(kind, proof.await);
        }
    }
    proofs
}

async fn candidates(
    reader: &Client,
    action: &Action,
    scope: Option<&str>,
) -> Result<Vec<ObjectRef>, Error> {
    let namespaces = match action.namespaces() {
        Some(granted) => Vec::from_iter(granted.map(Some)),
        None => vec![scope],
    };
    for namespace in namespaces {
        let place = namespace.map(|name| format!("/namespaces/{}", escape(name)));
        let (root, plural) = (root(&action.resource().api_version()), action.plural());
        let path = format!(
            "{root}{}/{plural}?limit={CANDIDATES}",
            place.unwrap_or_default()
        );
        let list = match request::get(reader, &path).await {
            // No rule sees the kind, so none can propose a plan for it.
            Err(error) if error.http_status() == Some(403) => continue,
            list => list?.unwrap_or_default(),
        };
        let objects = Vec::from_iter(items_at(&list, "/items").map(ObjectRef::from_json));
        if !objects.is_empty() {
            return Ok(objects);
        }
    }
    Ok(Vec::new())
}

async fn try_on(
    objects: &[ObjectRef],
    actor: &Client,
    catalog: &Catalog,
    action: &Action,
    execution: &Execution,
) -> Result<Proof, Error> {
    for object in objects {
        let proving = async {
            let target = Target::new(actor, catalog, action, object.namespace(), object.name())?;
            let (_, revision) = target.read(None).await?;
            target.send_canary(execution, &revision).await
        };
        match proving.await {
            Ok(()) => return Ok(Proof::Enforced),
            Err(Stop::Refused(why)) if why.reason() == Reason::Unenforced => {
                return Ok(Proof::Unenforced(why.message().to_owned()));
            }
            Err(Stop::Refused(_)) => {}
            Err(Stop::Failed(error)) => return Err(error),
        }
    }
    Ok(Proof::Untried)
}

/// Whether the cluster holds a policy or a binding, and it says all that `manifest` does.
pub async fn is_installed(client: &Client, manifest: &Value) -> Result<Option<bool>, Error> {
    let named = ObjectRef::from_json(manifest);
    let plural = match named.kind() {
        "ValidatingAdmissionPolicy" => "validatingadmissionpolicies",
        _ => "validatingadmissionpolicybindings",
    };
    let path = format!("{}/{plural}/{}", root(named.api_version()), named.name());
    let stored = request::get(client, &path).await?;
    Ok(stored.map(|stored| includes(stored.get("spec"), manifest.get("spec"))))
}

/// The server adds defaults to what it is given.
fn includes(stored: Option<&Value>, given: Option<&Value>) -> bool {
    match (stored, given) {
        (Some(Value::Object(stored)), Some(Value::Object(given))) => {
            (given.iter()).all(|(key, value)| includes(stored.get(key), Some(value)))
        }
        (Some(Value::Array(stored)), Some(Value::Array(given))) => {
            let mut pairs = stored.iter().zip(given);
            stored.len() == given.len() && pairs.all(|(a, b)| includes(Some(a), Some(b)))
        }
        _ => stored == given,
    }
}
