//! One expression, outside any pack.

use std::cell::Cell;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::{
    Arena, Context, Environment, Evaluation, Halt, Input, Limits, Origin, Program, Reads,
    Variables, is_identifier, parse,
};
use crate::Error;
use crate::language::object::{Cursor, Fields, Object, Projection};

/// The variables in the first slots. Those of an [`Environment`] follow.
const VARIABLES: [&str; 2] = ["object", "now"];
const OBJECT: usize = 0;
const NOW: usize = 1;

/// A compiled CEL expression over the variables `object` and `now`. An [`Environment`] adds more.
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
    environment: Environment,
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
        Self::compile_in(Environment::new().with_limits(limits), source)
    }

    pub(super) fn compile_in(environment: Environment, source: &str) -> Result<Self, Error> {
        let (mut names, mut objects) = (VARIABLES.to_vec(), vec!["object"]);
        for variable in &environment.variables {
            let name = variable.name.as_str();
            if names.contains(&name) || !is_identifier(name) {
                let error = Error::invalid(format!("`{name}` cannot be the name of a variable"));
                return Err(error.with_hint("use an identifier that no other variable has"));
            }
            names.push(name);
            objects.extend(variable.is_object.then_some(name));
        }
        let locate = |issue: super::Issue| issue.into_error(source);
        let ast = parse(source, &environment.limits).map_err(locate)?;
        let program = Program::compile(&ast, &names).map_err(locate)?;

        // One projection builds all the objects, so they count as one.
        let mut reads = Reads::default();
        let result = reads.follow(&ast, &|name| {
            if objects.contains(&name) {
                Origin::root(OBJECT)
            } else {
                Origin::default()
            }
        });
        reads.consume(&result);
        Ok(Self {
            program,
            reads: reads.fields(OBJECT),
            admitted: OnceLock::new(),
            environment,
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
        self.evaluate_with(object, now, &[])
    }

    /// As [`Self::evaluate`], with an input for each variable of its [`Environment`].
    ///
    /// # Errors
    ///
    /// As [`Self::evaluate`], or if the inputs are not those that were declared.
    pub fn evaluate_with(
        &self,
        object: Option<&Object>,
        now: SystemTime,
        inputs: &[Input<'_>],
    ) -> Result<serde_json::Value, Error> {
        self.admit_all(object, inputs)?;
        let arena = Arena::default();
        let cx = Context::new(&arena, &self.environment.limits);
        let value = self.program.evaluate(&Given::new(object, now, inputs), &cx);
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
        self.test_with(Some(object), now, &[])
    }

    /// As [`Self::test`], with an input for each variable of its [`Environment`].
    ///
    /// # Errors
    ///
    /// As [`Self::evaluate_with`], or if the result is not a bool.
    #[inline]
    pub fn test_with(
        &self,
        object: Option<&Object>,
        now: SystemTime,
        inputs: &[Input<'_>],
    ) -> Result<bool, Error> {
        self.admit_all(object, inputs)?;
        let arena = Arena::default();
        let cx = Context::new(&arena, &self.environment.limits);
        let holds = self.program.test(&Given::new(object, now, inputs), &cx);
        holds.map_err(Halt::to_error)
    }

    #[inline]
    fn admit_all(&self, object: Option<&Object>, inputs: &[Input<'_>]) -> Result<(), Error> {
        if !inputs.is_empty() || !self.environment.variables.is_empty() {
            self.admit_inputs(inputs)?;
        }
        object.map_or(Ok(()), |object| self.admit(object))
    }

    fn admit_inputs(&self, inputs: &[Input<'_>]) -> Result<(), Error> {
        let variables = &self.environment.variables;
        if inputs.len() != variables.len() {
            let (wanted, given) = (variables.len(), inputs.len());
            return Err(Error::invalid(format!(
                "the expression takes {wanted} inputs, not {given}"
            )));
        }
        for (variable, input) in variables.iter().zip(inputs) {
            let refuse = |wanted| {
                Err(Error::invalid(format!(
                    "`{}` takes {wanted}",
                    variable.name
                )))
            };
            match (input.as_object(), variable.is_object) {
                (Some(object), true) => self.admit(object)?,
                (None, false) => {}
                (None, true) => return refuse("an object"),
                // The projection does not cover what is read of it.
                (Some(_), false) => return refuse("a scalar or JSON"),
            }
        }
        Ok(())
    }

    #[inline]
    fn admit(&self, object: &Object) -> Result<(), Error> {
        let kept = object.fields();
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

struct Given<'a> {
    object: Option<&'a Object>,
    now: SystemTime,
    inputs: &'a [Input<'a>],
    /// The value of each input that was read. It is allocated on first use.
    known: Cell<&'a [Cell<Option<Evaluation<'a>>>]>,
}

impl<'a> Given<'a> {
    #[inline]
    fn new(object: Option<&'a Object>, now: SystemTime, inputs: &'a [Input<'a>]) -> Self {
        Self {
            object,
            now,
            inputs,
            known: Cell::new(&[]),
        }
    }

    #[inline(never)]
    fn input(&self, index: usize, cx: &Context<'a>) -> Evaluation<'a> {
        if self.known.get().is_empty() {
            self.known
                .set(cx.bump().alloc_slice_fill_default(self.inputs.len()));
        }
        let (Some(input), Some(known)) = (self.inputs.get(index), self.known.get().get(index))
        else {
            return Err(Halt::Stopped);
        };
        let value = known.get().unwrap_or_else(|| input.value(cx));
        known.set(Some(value));
        value
    }
}

impl<'a> Variables<'a> for Given<'a> {
    fn get(&self, slot: usize, cx: &Context<'a>) -> Evaluation<'a> {
        match (slot, self.object) {
            (OBJECT, Some(object)) => Ok(object.into()),
            (OBJECT, None) => Err(cx.error("the expression reads `object`, and none was given")),
            (NOW, _) => Ok(self.now.into()),
            _ => self.input(slot - VARIABLES.len(), cx),
        }
    }

    #[inline]
    fn object(&self) -> Option<Cursor<'a>> {
        self.object.map(Object::cursor)
    }
}
