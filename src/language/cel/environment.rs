//! Variables of the caller's own, for an [`Expression`].

use std::time::{Duration, SystemTime};

use super::{Context, Evaluation, Expression, Limits, Value};
use crate::Error;
use crate::language::object::Object;

/// Declares the variables that expressions see beside `object` and `now`.
///
/// An evaluation takes one [`Input`] for each, in the order of their declaration.
///
/// ```
/// use std::time::SystemTime;
/// use celpack::cel::{Environment, Expression};
/// use serde_json::json;
///
/// let environment = Environment::new().with_object("old").with_value("step");
/// let gentle = environment.compile("object.spec.replicas - old.spec.replicas <= step")?;
///
/// let projection = Expression::projection([&gentle]);
/// let with_replicas = |count: i64| {
///     let spec = json!({"replicas": count});
///     projection.object_from_value(&json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}))
/// };
/// let (old, new) = (with_replicas(3)?, with_replicas(9)?);
/// assert!(!gentle.test_with(Some(&new), SystemTime::now(), &[(&old).into(), 2.into()])?);
/// # Ok::<(), celpack::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub(super) variables: Vec<Declared>,
    pub(super) limits: Limits,
}

#[derive(Clone, Debug)]
pub(super) struct Declared {
    pub(super) name: String,
    pub(super) is_object: bool,
}

impl Environment {
    /// Only `object` and `now`, with the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a variable whose input is an [`Object`]. What is read of it joins the
    /// [projection](Expression::projection).
    #[must_use]
    pub fn with_object(self, name: impl Into<String>) -> Self {
        self.with(name.into(), true)
    }

    /// Adds a variable whose input is a scalar or JSON.
    #[must_use]
    pub fn with_value(self, name: impl Into<String>) -> Self {
        self.with(name.into(), false)
    }

    /// Sets the limits of compiling, and of each evaluation.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Compiles an expression over these variables.
    ///
    /// # Errors
    ///
    /// As [`Expression::compile`], or if a variable's name is taken or is no identifier.
    pub fn compile(&self, source: &str) -> Result<Expression, Error> {
        Expression::compile_in(self.clone(), source)
    }

    fn with(mut self, name: String, is_object: bool) -> Self {
        self.variables.push(Declared { name, is_object });
        self
    }
}

/// The value of one variable of an [`Environment`]. Make it with `into()`.
///
/// An [`Object`] or a scalar is used where it lies. The lists and maps of JSON are copied once for
/// each evaluation that reads them, within its limits, and its nulls stay.
#[derive(Clone, Copy)]
pub struct Input<'a>(Content<'a>);

#[derive(Clone, Copy)]
enum Content<'a> {
    Object(&'a Object),
    Json(&'a serde_json::Value),
    Duration(Duration),
    Scalar(Value<'a>),
}

impl<'a> Input<'a> {
    pub(super) fn as_object(self) -> Option<&'a Object> {
        match self.0 {
            Content::Object(object) => Some(object),
            _ => None,
        }
    }

    pub(super) fn value(self, cx: &Context<'a>) -> Evaluation<'a> {
        match self.0 {
            Content::Object(object) => Ok(object.into()),
            Content::Json(json) => cx.borrow_json(json),
            Content::Duration(duration) => i64::try_from(duration.as_nanos())
                .map(Value::Duration)
                .map_err(|_| cx.error("a duration is at most 292 years")),
            Content::Scalar(value) => Ok(value),
        }
    }
}

/// Shows no content, which may be a secret.
impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

macro_rules! inputs {
    ($($source:ty => $content:expr,)+) => {$(
        impl<'a> From<$source> for Input<'a> {
            fn from(value: $source) -> Self {
                Self($content(value))
            }
        }
    )+};
}

inputs! {
    &'a Object => Content::Object,
    &'a serde_json::Value => Content::Json,
    Duration => Content::Duration,
    SystemTime => |time| Content::Scalar(Value::from(time)),
    &'a str => |text| Content::Scalar(Value::String(text)),
    bool => |bool| Content::Scalar(Value::Bool(bool)),
    i64 => |int| Content::Scalar(Value::Int(int)),
    f64 => |double| Content::Scalar(Value::Double(double)),
}
