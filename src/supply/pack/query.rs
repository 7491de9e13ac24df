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
}

/// What a query asks.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Form<'a> {
    Get(&'a Get),
    List(&'a List),
    Owner(&'a Owner),
    Events(&'a Events),
    Logs(&'a Logs),
    Promql(&'a Promql),
}

impl<'a> Form<'a> {
    pub(crate) fn expressions(self) -> Vec<&'a Cel> {
        let given = |texts: &[&'a Option<Cel>]| texts.iter().copied().flatten().collect();
        match self {
            Self::Get(get) => get.namespace.iter().chain([&get.name]).collect(),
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
        let forms = [
            self.get.as_ref().map(Form::Get),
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

/// Gives an optional object.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Get {
    pub(crate) api_version: Spanned<String>,
    pub(crate) kind: Spanned<String>,
    /// CEL for the name. An empty optional gives no object.
    pub(crate) name: Cel,
    /// CEL for the namespace. The default is the object's.
    pub(crate) namespace: Option<Cel>,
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
