//! Static types. A type is the set of all that a value might be, and an operation is wrong only if
//! it fits none of them.

use std::fmt;
use std::rc::Rc;

use crate::language::schema::Schema;

/// The most nodes in a type. A larger one, which only an expression built for it has, is `dyn`.
const MAX_NODES: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Dyn,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Timestamp,
    Duration,
    /// A value that only functions look into, such as a quantity.
    Opaque(&'static str),
    List(Rc<Type>),
    Map(Rc<MapType>),
    Optional {
        value: Rc<Type>,
        /// Known not to be empty.
        filled: bool,
    },
    /// Any of these, none of which is `Dyn` or `OneOf`. With none, the element of an empty list.
    OneOf(Rc<[Type]>),
}

/// A map or an object.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapType {
    /// Fields that are sure to be there.
    pub(super) known: Vec<(String, Type)>,
    pub(super) rest: Rest,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Rest {
    /// Part of a Kubernetes object, of the settings or of the parameters.
    Schema(Schema),
    /// The keys and values of a map that an expression built.
    Entries(Type, Type),
}

impl Type {
    pub(crate) fn list(element: Self) -> Self {
        Self::List(Rc::new(element)).bounded()
    }

    pub(crate) fn map(key: Self, value: Self) -> Self {
        Self::with_known(Vec::new(), Rest::Entries(key, value))
    }

    /// An object of the schema `rest` that is sure to have the fields `known`.
    pub(crate) fn record(known: Vec<(String, Self)>, rest: Schema) -> Self {
        Self::with_known(known, Rest::Schema(rest))
    }

    pub(super) fn with_known(known: Vec<(String, Self)>, rest: Rest) -> Self {
        Self::Map(Rc::new(MapType { known, rest })).bounded()
    }

    pub(crate) fn optional(value: Self) -> Self {
        Self::optional_if(true, value)
    }

    pub(super) fn optional_if(may_be_empty: bool, value: Self) -> Self {
        let (value, filled) = (Rc::new(value), !may_be_empty);
        Self::Optional { value, filled }.bounded()
    }

    pub(crate) fn one_of(types: impl IntoIterator<Item = Self>) -> Self {
        let mut members = Vec::new();
        for member in types.into_iter().flat_map(|ty| ty.members().to_vec()) {
            if member == Self::Dyn || members.len() > MAX_NODES {
                return Self::Dyn;
            } else if !members.contains(&member) {
                members.push(member);
            }
        }
        match <[Self; 1]>::try_from(members) {
            Ok([only]) => only,
            Err(members) => Self::OneOf(members.into()).bounded(),
        }
    }

    pub(super) fn nothing() -> Self {
        Self::OneOf(Rc::new([]))
    }

    pub(crate) fn members(&self) -> &[Self] {
        match self {
            Self::OneOf(members) => members,
            other => std::slice::from_ref(other),
        }
    }

    /// Whether nothing can be said against any use of it.
    pub(super) fn is_unknown(&self) -> bool {
        matches!(self.members(), [] | [Self::Dyn])
    }

    /// Applies `step` to each member. `None` if it fits none of them.
    pub(super) fn project(&self, step: impl FnMut(&Self) -> Option<Self>) -> Option<Self> {
        if self.is_unknown() {
            return Some(self.clone());
        }
        let results: Vec<_> = self.members().iter().filter_map(step).collect();
        (!results.is_empty()).then(|| Self::one_of(results))
    }

    pub(crate) fn element(&self) -> Option<Self> {
        self.project(|member| match member {
            Self::List(element) => Some(Self::clone(element)),
            _ => None,
        })
    }

    /// What an optional holds.
    pub(super) fn content(&self) -> Option<Self> {
        self.project(|member| match member {
            Self::Optional { value, .. } => Some(Self::clone(value)),
            _ => None,
        })
    }

    /// The type itself or, for an optional, what it holds.
    pub(crate) fn unwrapped(&self) -> Self {
        let unwrap = |member: &Self| member.content().unwrap_or_else(|| member.clone());
        Self::one_of(self.members().iter().map(unwrap))
    }

    pub(super) fn is_optional(&self) -> bool {
        !self.is_unknown() && self.content().is_some()
    }

    pub(super) fn may_be_empty(&self) -> bool {
        let mut members = self.members().iter();
        members.any(|member| matches!(member, Self::Optional { filled: false, .. }))
    }

    /// Whether some value has both types.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.meets(other, &|left, right| left == right)
    }

    /// Whether `==` could be true, or is a test for null.
    pub(super) fn is_comparable_with(&self, other: &Self) -> bool {
        self.meets(other, &|left, right| {
            left == right
                || left.is_number() && right.is_number()
                || [left, right].contains(&&Self::Null)
        })
    }

    fn meets(&self, other: &Self, leaves_meet: &dyn Fn(&Self, &Self) -> bool) -> bool {
        let members_meet = |left: &Self, right: &Self| match (left, right) {
            (Self::List(left), Self::List(right))
            | (Self::Optional { value: left, .. }, Self::Optional { value: right, .. }) => {
                left.meets(right, leaves_meet)
            }
            (Self::Map(_), Self::Map(_)) => true,
            _ => leaves_meet(left, right),
        };
        let has_partner = |left| {
            other
                .members()
                .iter()
                .any(|right| members_meet(left, right))
        };
        self.is_unknown() || other.is_unknown() || self.members().iter().any(has_partner)
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self, Self::Int | Self::Uint | Self::Double)
    }

    /// Types share their parts, so a few `let`s could otherwise build one of exponential size.
    fn bounded(self) -> Self {
        if self.nodes() > MAX_NODES {
            Self::Dyn
        } else {
            self
        }
    }

    fn nodes(&self) -> usize {
        1 + match self {
            Self::List(inner) | Self::Optional { value: inner, .. } => inner.nodes(),
            Self::OneOf(members) => members.iter().map(Self::nodes).sum(),
            Self::Map(map) => {
                let known: usize = map.known.iter().map(|(_, field)| field.nodes()).sum();
                match &map.rest {
                    Rest::Schema(_) => known,
                    Rest::Entries(key, value) => known + key.nodes() + value.nodes(),
                }
            }
            _ => 0,
        }
    }
}

impl MapType {
    pub(super) fn key(&self) -> Type {
        match &self.rest {
            Rest::Schema(_) => Type::String,
            Rest::Entries(key, _) => key.clone(),
        }
    }

    /// The value under a key that is not known beforehand.
    pub(super) fn value(&self) -> Type {
        match &self.rest {
            Rest::Schema(Schema::Map(values)) => Type::from(&**values),
            Rest::Schema(_) => Type::Dyn,
            Rest::Entries(_, value) => value.clone(),
        }
    }
}

impl From<&Schema> for Type {
    fn from(schema: &Schema) -> Self {
        match schema {
            Schema::Any => Self::Dyn,
            Schema::Boolean => Self::Bool,
            Schema::Int32 | Schema::Int64 => Self::Int,
            Schema::Number => Self::one_of([Self::Double, Self::Int]),
            Schema::String | Schema::Enum(_) | Schema::Time => Self::String,
            Schema::Quantity => Self::one_of([Self::String, Self::Int, Self::Double]),
            Schema::IntOrString => Self::one_of([Self::Int, Self::String]),
            Schema::List(list) => Self::list(Self::from(&list.element)),
            Schema::Map(_) | Schema::Object(_) => Self::record(Vec::new(), schema.clone()),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dyn => "dyn",
            Self::Null => "null",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Timestamp => "timestamp",
            Self::Duration => "duration",
            Self::Opaque(name) => name,
            Self::List(element) if element.is_unknown() => "list",
            Self::List(element) => return write!(f, "list({element})"),
            Self::Optional { value, .. } => return write!(f, "optional({value})"),
            Self::Map(map) if matches!(map.rest, Rest::Schema(Schema::Object(_))) => "object",
            Self::Map(_) => "map",
            Self::OneOf(members) if members.is_empty() => "dyn",
            Self::OneOf(members) => {
                let mut names: Vec<_> = members.iter().map(Self::to_string).collect();
                names.dedup();
                return f.write_str(&names.join(" or "));
            }
        })
    }
}
