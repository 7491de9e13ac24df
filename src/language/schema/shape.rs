//! The type of one field, and how to step from it to the next.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::builtin::BuiltinType;

/// What a field holds. Cloning is cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Schema {
    /// Anything: preserved unknown fields, raw extensions and unions.
    Any,
    Boolean,
    Int32,
    Int64,
    /// A JSON number, which is an integer whenever it is written as one.
    Number,
    String,
    /// One of these strings.
    Enum(Arc<[String]>),
    /// An RFC 3339 string.
    Time,
    /// A string such as `64Mi`, or a number.
    Quantity,
    IntOrString,
    List(Arc<List>),
    /// Any string key, and values of one type.
    Map(Arc<Schema>),
    Object(Properties),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct List {
    pub(crate) element: Schema,
    /// The fields that tell the elements apart (`x-kubernetes-list-map-keys`), if any.
    pub(crate) keys: Vec<String>,
}

/// The named fields of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Properties {
    Builtin(BuiltinType),
    Declared(Arc<Declared>),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Declared {
    pub(super) fields: BTreeMap<String, Field>,
    /// The type of every other field, if others are kept.
    pub(super) others: Option<Schema>,
}

/// One field of an object, or one entry of a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub(crate) schema: Schema,
    /// Whether it is there whenever its parent is: required, or filled in by the API server.
    pub(crate) always_present: bool,
}

impl Schema {
    /// The field `name` of an object, a map or anything. `None` if there can be no such field.
    pub(crate) fn field(&self, name: &str) -> Option<Field> {
        match self {
            Self::Any => Some(Field::optional(Self::Any)),
            Self::Map(values) => Some(Field::optional(Self::clone(values))),
            Self::Object(Properties::Builtin(builtin)) => builtin.field(name),
            Self::Object(Properties::Declared(declared)) => {
                let found = declared.fields.get(name).cloned();
                found.or_else(|| declared.others.clone().map(Field::optional))
            }
            _ => None,
        }
    }

    /// The names that an object declares, to suggest one.
    pub(crate) fn field_names(&self) -> Vec<&str> {
        match self {
            Self::Object(Properties::Builtin(builtin)) => builtin.field_names().collect(),
            Self::Object(Properties::Declared(declared)) => {
                declared.fields.keys().map(String::as_str).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The elements of a list or of anything.
    pub(crate) fn element(&self) -> Option<Self> {
        match self {
            Self::Any => Some(Self::Any),
            Self::List(list) => Some(list.element.clone()),
            _ => None,
        }
    }

    pub(super) fn list(element: Self, keys: Vec<String>) -> Self {
        Self::List(Arc::new(List { element, keys }))
    }

    pub(crate) fn object(fields: Vec<(String, Field)>, others: Option<Self>) -> Self {
        let fields = BTreeMap::from_iter(fields);
        Self::Object(Properties::Declared(Arc::new(Declared { fields, others })))
    }
}

/// Completes "the field is ...".
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "of any type",
            Self::Boolean => "a boolean",
            Self::Int32 | Self::Int64 => "an integer",
            Self::Number => "a number",
            Self::String | Self::Enum(_) => "a string",
            Self::Time => "a time",
            Self::Quantity => "a quantity",
            Self::IntOrString => "an integer or a string",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
        })
    }
}

impl Field {
    pub(crate) fn present(schema: Schema) -> Self {
        Self {
            schema,
            always_present: true,
        }
    }

    pub(crate) fn optional(schema: Schema) -> Self {
        Self {
            schema,
            always_present: false,
        }
    }
}
