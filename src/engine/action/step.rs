//! Compiles one primitive, and checks it against its kind's schema.

use serde_json::Value;

use super::bounds::{self, Bounds, Factor, Range};
use super::params::Params;
use super::{Path, Segment, security};
use crate::Error;
use crate::base::error::did_you_mean;
use crate::base::yaml::Spanned;
use crate::language::schema::Schema;
use crate::supply::pack::action::StepDocument;

/// Fields of built-in kinds that the API server stores as absent when they are zero or false.
const ZERO_IS_ABSENT: &[&str] = &[
    "initialDelaySeconds",
    "minReadySeconds",
    "paused",
    "publishNotReadyAddresses",
    "start",
    "stdin",
    "stdinOnce",
    "tty",
    "unschedulable",
];

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) path: Path,
    pub(crate) source: Source,
    pub(crate) bounds: Bounds,
    /// What an absent field stands for.
    pub(crate) default: Option<Value>,
    /// Whether writing the default makes the field vanish.
    pub(crate) default_is_absent: bool,
}

/// Where a step's new value comes from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Param(String),
    Literal(Value),
    Now,
}

/// What a step is checked against.
pub(super) struct Context<'a> {
    pub(super) params: &'a Params,
    pub(super) schema: &'a Schema,
    pub(super) is_builtin: bool,
}

impl Step {
    pub(super) fn compile(document: &StepDocument, context: &Context<'_>) -> Result<Self, Error> {
        let annotation;
        let (text, value, default) = match document {
            StepDocument::SetInteger(set) => (&set.path, Some(&set.value), &set.default),
            StepDocument::SetQuantity(set) => (&set.path, Some(&set.value), &set.default),
            StepDocument::SetBoolean(set) => (&set.path, Some(&set.value), &set.default),
            StepDocument::SetEnum(set) => (&set.path, Some(&set.value), &set.default),
            StepDocument::SetAnnotation(set) => {
                annotation = set.value.clone().map(Value::String);
                (&set.path, Some(&annotation), &None)
            }
            StepDocument::StampAnnotation(stamp) => (&stamp.path, None, &None),
        };
        let bounds = Bounds::compile(document)?;
        let path = compile_path(text, &bounds, context)?;
        let source = match value {
            Some(value) => Source::compile(value, &bounds, context.params)?,
            None => Source::Now,
        };

        let name = path.fields().next_back().unwrap_or_default();
        let zero = match bounds {
            Bounds::Integer { .. } => Some(Value::from(0)),
            Bounds::Boolean => Some(Value::from(false)),
            _ => None,
        };
        let zero = zero.filter(|_| context.is_builtin && ZERO_IS_ABSENT.contains(&name));
        let declared = default.as_ref().map(|default| {
            let mistyped = |_| default.error(format!("`default` must be {}", bounds.noun()));
            bounds.coerce(default).map_err(mistyped)
        });
        Ok(Self {
            default_is_absent: zero.is_some(),
            default: zero.or(declared.transpose()?),
            path,
            source,
            bounds,
        })
    }
}

impl Bounds {
    fn compile(document: &StepDocument) -> Result<Self, Error> {
        fn read<T, U>(
            at: &Spanned<T>,
            parse: impl FnOnce(&T) -> Result<U, String>,
        ) -> Result<U, Error> {
            parse(at).map_err(|why| at.error(why))
        }

        Ok(match document {
            StepDocument::SetInteger(set) => Self::Integer {
                range: read(&set.min, |min| Range::new(*min, set.max, set.direction))?,
                max_step: set
                    .max_step
                    .as_ref()
                    .map(|at| read(at, |n| bounds::step(*n)))
                    .transpose()?,
            },
            StepDocument::SetQuantity(set) => {
                let max = read(&set.max, bounds::limit)?;
                Self::Quantity {
                    range: read(&set.min, |min| {
                        Range::new(bounds::limit(min)?, max, set.direction)
                    })?,
                    max_factor: set
                        .max_factor
                        .as_ref()
                        .map(|at| read(at, |n| Factor::new(*n)))
                        .transpose()?,
                }
            }
            StepDocument::SetBoolean(_) => Self::Boolean,
            StepDocument::SetEnum(set) => {
                Self::Enum(read(&set.values, |values| bounds::choices(values))?)
            }
            StepDocument::SetAnnotation(set) => {
                Self::Annotation(read(&set.values, |values| bounds::choices(values))?)
            }
            StepDocument::StampAnnotation(_) => Self::Stamp,
        })
    }

    /// Checks that a field of this type can hold every value within the bounds.
    fn check_type(&self, field: &Schema) -> Result<(), String> {
        match (self, field) {
            (Self::Integer { range, .. }, Schema::Int32) => i32::try_from(range.min)
                .and(i32::try_from(range.max))
                .map(|_| ())
                .map_err(|_| "the bounds do not fit the field's 32 bits".into()),
            (Self::Enum(values), Schema::Enum(known)) => {
                match values.iter().find(|value| !known.contains(value)) {
                    Some(value) => Err(format!(
                        "the field cannot be `{value}`, only {}",
                        known.join(", ")
                    )),
                    None => Ok(()),
                }
            }
            (_, Schema::Any)
            | (Self::Integer { .. }, Schema::Int64 | Schema::Number | Schema::IntOrString)
            | (Self::Quantity { .. }, Schema::Quantity | Schema::IntOrString | Schema::String)
            | (Self::Boolean, Schema::Boolean)
            | (Self::Enum(_), Schema::String | Schema::IntOrString)
            | (Self::Annotation(_) | Self::Stamp, Schema::String) => Ok(()),
            _ => Err(format!(
                "the field is {field}, but the step writes {}",
                self.noun()
            )),
        }
    }
}

impl Source {
    fn compile(value: &Spanned<Value>, bounds: &Bounds, params: &Params) -> Result<Self, Error> {
        let Some(name) = value.as_str().and_then(|text| text.strip_prefix('$')) else {
            let literal = bounds
                .coerce(value)
                .and_then(|new| bounds.check_value(&new).map(|()| new));
            return literal
                .map(Self::Literal)
                .map_err(|why| value.error(why.message));
        };
        let types: &[&str] = match bounds {
            Bounds::Integer { .. } => &["integer", "number"],
            Bounds::Quantity { .. } => &["string", "integer", "number"],
            Bounds::Boolean => &["boolean"],
            Bounds::Enum(_) | Bounds::Annotation(_) | Bounds::Stamp => &["string"],
        };
        params.require(name, types, value)?;
        Ok(Self::Param(name.to_owned()))
    }
}

fn compile_path(
    text: &Spanned<String>,
    bounds: &Bounds,
    context: &Context<'_>,
) -> Result<Path, Error> {
    let path = Path::parse(text).map_err(|why| text.error(why))?;
    match bounds {
        Bounds::Stamp => security::check_stamp_path(&path),
        Bounds::Annotation(_) => security::check_annotation_path(&path),
        _ => security::check_path(&path, context.is_builtin),
    }
    .map_err(|why| text.error(why))?;

    if let [.., Segment::Element { key, .. }, Segment::Field(name)] = path.segments()
        && key == name
    {
        return Err(text.error(format!(
            "a step cannot change `{key}`, which picks its element"
        )));
    }
    for name in path.params() {
        context.params.require(name, &["string", "integer"], text)?;
    }

    let field = type_at(&path, text, context.schema)?;
    // A CRD may call a quantity a string. No built-in kind does.
    if context.is_builtin && matches!(bounds, Bounds::Quantity { .. }) && field != Schema::Quantity
    {
        return Err(text.error(format!("the field is {field}, not a quantity")));
    }
    bounds.check_type(&field).map_err(|why| text.error(why))?;
    Ok(path)
}

fn type_at(path: &Path, text: &Spanned<String>, root: &Schema) -> Result<Schema, Error> {
    let field = |parent: &Schema, name: &str| {
        parent.field(name).map(|field| field.schema).ok_or_else(|| {
            let error = text.error(format!("there is no field `{name}` in this place"));
            match (parent, did_you_mean(name, parent.field_names())) {
                (Schema::List(_), _) => {
                    error.with_hint("pick an element first, as in `[name=$container]`")
                }
                (_, Some(hint)) => error.with_hint(hint),
                _ => error,
            }
        })
    };
    path.segments()
        .iter()
        .try_fold(root.clone(), |parent, segment| match segment {
            Segment::Field(name) => field(&parent, name),
            Segment::Element { key, .. } => {
                let not_a_list = || text.error(format!("`[{key}=...]` needs a list, not {parent}"));
                let element = parent.element().ok_or_else(not_a_list)?;
                match field(&element, key)? {
                    other @ (Schema::Boolean
                    | Schema::List(_)
                    | Schema::Map(_)
                    | Schema::Object(_)) => {
                        Err(text.error(format!("`{key}` is {other}, and cannot pick an element")))
                    }
                    _ => Ok(element),
                }
            }
        })
}
