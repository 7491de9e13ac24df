//! One expression, outside any pack.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::{Arena, Context, Evaluation, Halt, Limits, Origin, Program, Reads, Variables, parse};
use crate::Error;
use crate::language::object::{Fields, Object, Projection};

/// The variables, in the order of their slots.
const VARIABLES: [&str; 2] = ["object", "now"];
const OBJECT: usize = 0;

/// A compiled CEL expression over the variables `object` and `now`.
///
/// ```
/// use std::time::SystemTime;
/// use celpack::cel::Expression;
///
/// let stuck = Expression::compile("object.status.phase in ['Pending', 'Unknown']")?;
/// let json = br#"{"apiVersion": "v1", "kind": "Pod", "spec": {}, "status": {"phase": "Pending"}}"#;
///
/// // Only the fields that the expression reads are built.
/// let pod = Expression::projection([&stuck]).object_from_slice(json)?;
/// assert!(pod.to_json().get("spec").is_none());
/// assert!(stuck.test(&pod, SystemTime::now())?);
/// # Ok::<(), celpack::Error>(())
/// ```
#[derive(Debug)]
pub struct Expression {
    program: Program,
    reads: Fields,
    /// A projection's fields that are known to cover `reads`, so that most objects need no check.
    admitted: OnceLock<Arc<Fields>>,
    limits: Limits,
}

impl Expression {
    /// Compiles with the default [`Limits`].
    ///
    /// # Errors
    ///
    /// For bad syntax, an unknown variable or function, or a literal regex, duration or timestamp
    /// that is invalid. The error underlines the cause.
    pub fn compile(source: &str) -> Result<Self, Error> {
        Self::compile_with(source, Limits::default())
    }

    /// Compiles with other limits, which also bound each evaluation.
    ///
    /// # Errors
    ///
    /// As [`Self::compile`].
    pub fn compile_with(source: &str, limits: Limits) -> Result<Self, Error> {
        let locate = |issue: super::Issue| issue.into_error(source);
        let ast = parse(source, &limits).map_err(locate)?;
        let program = Program::compile(&ast, &VARIABLES).map_err(locate)?;

        let mut reads = Reads::default();
        let result = reads.follow(&ast, &|name| match name {
            "object" => Origin::root(OBJECT),
            _ => Origin::default(),
        });
        reads.consume(&result);
        Ok(Self {
            program,
            reads: reads.fields(OBJECT),
            admitted: OnceLock::new(),
            limits,
        })
    }

    /// The projection that keeps, of every kind, what any of `expressions` can read.
    pub fn projection<'e>(expressions: impl IntoIterator<Item = &'e Self>) -> Projection {
        let mut fields = Fields::identity();
        (expressions.into_iter()).for_each(|expression| fields.merge(&expression.reads));
        Projection::uniform(fields)
    }

    /// Evaluates to JSON. Bytes become base64, an empty optional null, and whatever else JSON
    /// lacks, such as a timestamp, its usual text.
    ///
    /// # Errors
    ///
    /// If the evaluation fails or passes a limit, or if `object` is needed and is `None` or was
    /// built without fields that the expression reads. The error is redacted; the result is not.
    pub fn evaluate(
        &self,
        object: Option<&Object>,
        now: SystemTime,
    ) -> Result<serde_json::Value, Error> {
        self.admit(object)?;
        let arena = Arena::default();
        let cx = Context::new(&arena, &self.limits);
        let value = self.program.evaluate(&Inputs { object, now }, &cx);
        value
            .and_then(|value| cx.to_json(value))
            .map_err(Halt::to_error)
    }

    /// Evaluates a condition. This seldom allocates.
    ///
    /// # Errors
    ///
    /// As [`Self::evaluate`], or if the result is not a bool.
    pub fn test(&self, object: &Object, now: SystemTime) -> Result<bool, Error> {
        let object = Some(object);
        self.admit(object)?;
        let arena = Arena::default();
        let cx = Context::new(&arena, &self.limits);
        (self.program.test(&Inputs { object, now }, &cx)).map_err(Halt::to_error)
    }

    #[inline]
    fn admit(&self, object: Option<&Object>) -> Result<(), Error> {
        let Some(kept) = object.map(Object::fields) else {
            return Ok(());
        };
        if self
            .admitted
            .get()
            .is_some_and(|known| Arc::ptr_eq(known, kept))
        {
            return Ok(());
        }
        if !kept.covers(&self.reads) {
            return Err(Error::invalid(
                "the object was built without fields that the expression reads",
            ));
        }
        self.admitted.get_or_init(|| Arc::clone(kept));
        Ok(())
    }
}

struct Inputs<'a> {
    object: Option<&'a Object>,
    now: SystemTime,
}

impl<'a> Variables<'a> for Inputs<'a> {
    fn get(&self, slot: usize, cx: &Context<'a>) -> Evaluation<'a> {
        match (slot, self.object) {
            (OBJECT, Some(object)) => Ok(object.into()),
            (OBJECT, None) => Err(cx.error("the expression reads `object`, and none was given")),
            _ => Ok(self.now.into()),
        }
    }
}
