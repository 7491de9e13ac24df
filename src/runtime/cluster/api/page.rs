//! Turns the bytes of one page of a list into objects.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Error;
use crate::base::retry::quote;
use crate::engine::query::Resource;
use crate::language::object::{Fields, Object, Projection};
use crate::runtime::cluster::http::{JSON, METADATA_ONLY};

#[derive(Deserialize)]
pub(super) struct Page<'b> {
    #[serde(default)]
    pub(super) metadata: Position,
    /// It may be null, but an answer without it is not a list, and must not pass for an empty one.
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    pub(super) items: Option<Vec<&'b RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Position {
    pub(super) resource_version: String,
    #[serde(rename = "continue")]
    pub(super) next: Option<String>,
}

/// Builds the items of one kind's list.
pub(super) struct Items<'a> {
    resource: &'a Resource,
    projection: &'a Projection,
    is_metadata_only: bool,
    /// Begins with the type, which the items of a built-in kind do not state.
    buffer: Vec<u8>,
    type_length: usize,
}

impl<'a> Items<'a> {
    pub(super) fn new(resource: &'a Resource, projection: &'a Projection) -> Self {
        let mut metadata = Fields::identity();
        metadata.add(&["metadata"]);
        let wanted = projection.fields(resource.group(), resource.kind());

        let [api_version, kind] = [&*resource.api_version(), resource.kind()].map(Value::from);
        let buffer = format!(r#"{{"apiVersion":{api_version},"kind":{kind},"#).into_bytes();
        Self {
            resource,
            projection,
            is_metadata_only: metadata.covers(wanted),
            type_length: buffer.len(),
            buffer,
        }
    }

    /// What to ask for. Where no rule reads more, as of Secrets, only metadata leaves the server.
    pub(super) fn accept(&self) -> &'static str {
        if self.is_metadata_only {
            METADATA_ONLY
        } else {
            JSON
        }
    }

    pub(super) fn build(&mut self, item: &RawValue) -> Result<Object, Error> {
        self.parse(item.get()).map_err(|error| {
            match serde_json::from_str::<Item<Named>>(item.get()) {
                Ok(Item { metadata }) => error.context(quote(&metadata.path())),
                Err(_) => error,
            }
        })
    }

    fn parse(&mut self, item: &str) -> Result<Object, Error> {
        let nameless = || Error::invalid("it is not an object with a name");
        let members = item.strip_prefix('{').ok_or_else(nameless)?;
        self.buffer.truncate(self.type_length);
        if self.is_metadata_only {
            // The item calls itself a PartialObjectMetadata.
            let item: Item<&RawValue> = serde_json::from_str(item).map_err(|_| nameless())?;
            for part in [r#""metadata":"#, item.metadata.get(), "}"] {
                self.buffer.extend_from_slice(part.as_bytes());
            }
        } else if members.trim_ascii_start().starts_with('}') {
            return Err(nameless());
        } else {
            self.buffer.extend_from_slice(members.as_bytes());
        }

        match self.projection.object_from_slice(&self.buffer)? {
            object if object.name().is_empty() => Err(nameless()),
            object if self.resource.includes(&object) => Ok(object),
            _ => Err(Error::invalid("it is of another kind")),
        }
    }
}

#[derive(Deserialize)]
struct Item<M> {
    metadata: M,
}

#[derive(Deserialize)]
struct Named {
    namespace: Option<String>,
    name: String,
}

impl Named {
    fn path(self) -> String {
        match self.namespace {
            Some(namespace) => format!("{namespace}/{}", self.name),
            None => self.name,
        }
    }
}
