//! The `Query` document.

use schemars::JsonSchema;
use serde::Deserialize;

use super::resource::ResourceName;
use super::{Cel, Name};
use crate::Error;
use crate::base::yaml::{Ordered, Spanned};

super::kind!(Query);

/// Reads something beyond the object. It has exactly one of the six forms.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct QueryDocument {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub(crate) name: Name,
    get: Option<Get>,
    list: Option<List>,
    owner: Option<Owner>,
    events: Option<Events>,
    logs: Option<Logs>,
    promql: Option<Promql>,
    /// Where there is no such source, the answer is empty and the rule is not skipped.
    #[serde(default)]
    pub(crate) optional: bool,
}

/// What a query asks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form<'a> {
    Get(Named<'a>),
    Referenced(Referenced<'a>),
    List(&'a List),
    Owner(&'a Owner),
    Events(&'a Events),
    Logs(&'a Logs),
    Promql(&'a Promql),
}

impl<'a> Form<'a> {
    /// The API version and the kind of each sort of object that it may give.
    pub(crate) fn kinds(self) -> Vec<(&'a Spanned<String>, &'a Spanned<String>)> {
        match self {
            Self::Get(get) => vec![(get.api_version, get.kind)],
            Self::Referenced(get) => get
                .kinds
                .iter()
                .map(|it| (&it.api_version, &it.kind))
                .collect(),
            Self::List(list) => vec![(&list.api_version, &list.kind)],
            Self::Owner(owner) => vec![(&owner.api_version, &owner.kind)],
            Self::Events(_) | Self::Logs(_) | Self::Promql(_) => Vec::new(),
        }
    }

    pub(crate) fn expressions(self) -> Vec<&'a Cel> {
        let given = |texts: &[&'a Option<Cel>]| texts.iter().copied().flatten().collect();
        match self {
            Self::Get(get) => get.namespace.into_iter().chain([get.name]).collect(),
            Self::Referenced(get) => vec![get.reference],
            Self::List(it) => given(&[
                &it.namespace,
                &it.labels,
                &it.selector,
                &it.owned_by,
                &it.filter,
            ]),
            Self::Owner(Owner { of, .. }) | Self::Events(Events { of }) => given(&[of]),
            Self::Logs(logs) => given(&[&logs.of, &logs.container]),
            Self::Promql(it) => it
                .params
                .iter()
                .chain(&it.matching)
                .map(|(_, text)| text)
                .collect(),
        }
    }
}

impl QueryDocument {
    pub(crate) fn form(&self) -> Result<Form<'_>, Error> {
        let get = self.get.as_ref().map(|get| get.form(&self.name));
        let forms = [
            get.transpose()?,
            self.list.as_ref().map(Form::List),
            self.owner.as_ref().map(Form::Owner),
            self.events.as_ref().map(Form::Events),
            self.logs.as_ref().map(Form::Logs),
            self.promql.as_ref().map(Form::Promql),
        ];
        let mut given = forms.into_iter().flatten();
        match (given.next(), given.next()) {
            (Some(form), None) => Ok(form),
            _ => Err(self
                .name
                .error("a query has exactly one of get, list, owner, events, logs and promql")
                .with_hint("a form with no fields is written `events: {}`")),
        }
    }
}

/// Gives an optional object: by `apiVersion`, `kind` and `name`, or by `reference` and `kinds`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(extend("oneOf" = [
    {"required": ["apiVersion", "kind", "name"]},
    {"required": ["reference", "kinds"]},
]))]
struct Get {
    api_version: Option<Spanned<String>>,
    kind: Option<Spanned<String>>,
    /// CEL for the name. An empty optional gives no object.
    name: Option<Cel>,
    /// CEL for the namespace. The default is the object's.
    namespace: Option<Cel>,
    /// CEL for a map with a `name` and a `kind`, such as a `scaleTargetRef`.
    reference: Option<Cel>,
    /// The kinds that the reference may name. Any other skips the rule.
    kinds: Option<Vec<ResourceName>>,
}

/// A `get` by name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Named<'a> {
    pub(crate) api_version: &'a Spanned<String>,
    pub(crate) kind: &'a Spanned<String>,
    pub(crate) name: &'a Cel,
    pub(crate) namespace: Option<&'a Cel>,
}

/// A `get` by a reference.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Referenced<'a> {
    pub(crate) reference: &'a Cel,
    pub(crate) kinds: &'a [ResourceName],
}

impl Get {
    fn form(&self, query: &Name) -> Result<Form<'_>, Error> {
        let by_name = (
            &self.api_version,
            &self.kind,
            &self.name,
            self.namespace.as_ref(),
        );
        match (by_name, &self.reference, &self.kinds) {
            ((Some(api_version), Some(kind), Some(name), namespace), None, None) => {
                Ok(Form::Get(Named {
                    api_version,
                    kind,
                    name,
                    namespace,
                }))
            }
            ((None, None, None, None), Some(reference), Some(kinds)) => {
                Ok(Form::Referenced(Referenced { reference, kinds }))
            }
            _ => Err(query.error(
                "a `get` needs `apiVersion`, `kind` and `name`, or else `reference` and `kinds`",
            )),
        }
    }
}

/// Gives a list of objects, ordered by namespace and name.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct List {
    pub(crate) api_version: Spanned<String>,
    pub(crate) kind: Spanned<String>,
    /// CEL for the namespace. The default is the object's, and `''` is all of them.
    pub(crate) namespace: Option<Cel>,
    /// CEL for a map of labels. An empty map selects nothing.
    pub(crate) labels: Option<Cel>,
    /// CEL for a LabelSelector. An empty one selects everything, and an empty optional nothing.
    pub(crate) selector: Option<Cel>,
    /// CEL for the object that must be a direct owner.
    pub(crate) owned_by: Option<Cel>,
    /// CEL that is true for each `candidate` to keep.
    #[serde(rename = "where")]
    pub(crate) filter: Option<Cel>,
}

/// Follows owner references, and gives an optional object.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Owner {
    pub(crate) api_version: Spanned<String>,
    pub(crate) kind: Spanned<String>,
    /// CEL for the object to start from. The default is `object`.
    pub(crate) of: Option<Cel>,
    /// The kinds that may lie in between. The default is the built-in workload controllers.
    pub(crate) through: Option<Vec<ResourceName>>,
}

/// Gives Events, newest first.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Events {
    /// CEL for the object that they are about. The default is `object`.
    pub(crate) of: Option<Cel>,
}

/// Gives the last lines of a container's log, redacted.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Logs {
    /// CEL for the Pod. The default is `object`.
    pub(crate) of: Option<Cel>,
    /// CEL for the container's name. It may be left out for a Pod with one container.
    pub(crate) container: Option<Cel>,
    /// Read the log of the run before this one.
    #[serde(default)]
    pub(crate) previous: bool,
    /// From 1 to 1,000. The default is 50.
    pub(crate) tail_lines: Option<Spanned<u32>>,
}

/// Gives a list of `{labels, value}` from an instant query.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Promql {
    /// PromQL in which `$name` stands for a whole label value or a number.
    pub(crate) template: Spanned<String>,
    /// CEL for each hole.
    #[serde(default)]
    pub(crate) params: Ordered<Cel>,
    /// CEL for the value that each of these labels must have.
    #[serde(default, rename = "match")]
    pub(crate) matching: Ordered<Cel>,
    /// Skip the rule where there is no sample.
    #[serde(default)]
    pub(crate) required: bool,
}
