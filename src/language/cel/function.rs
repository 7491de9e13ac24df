//! What the compiler, the checker and the reads analysis know about a named function.

use super::{Context, Evaluation, Value};

/// Takes the receiver, if any, and then the arguments. It pays for work that grows with their
/// size, and answers types that it does not take with [`Context::no_overload`].
pub(crate) type Run = for<'a> fn(&Context<'a>, &[Value<'a>]) -> Evaluation<'a>;

/// A [`Run`] that holds something made at load, such as a regex. It still gets every argument.
pub(crate) type Prepared =
    Box<dyn for<'a> Fn(&Context<'a>, &[Value<'a>]) -> Evaluation<'a> + Send + Sync>;

/// Gets the arguments that are constant, and the budget for loading the whole expression. An error
/// refuses the expression.
pub(crate) type Prepare =
    for<'a> fn(&Context<'a>, &[Option<Value<'a>>]) -> Result<Option<Prepared>, super::Halt<'a>>;

/// One name in one style, with all its overloads. Every function is pure.
#[derive(Clone, Copy)]
pub(crate) struct Function {
    /// Such as `size` or `math.ceil`.
    pub(crate) name: &'static str,
    pub(crate) style: Style,
    pub(crate) signatures: &'static [Signature],
    pub(crate) body: Body,
    pub(crate) prepare: Option<Prepare>,
    pub(crate) reads: Reading,
    /// The last parameter may be repeated.
    pub(crate) is_variadic: bool,
    /// A call on constants that fails refuses the expression, instead of failing when evaluated.
    pub(crate) is_checked_at_load: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Style {
    /// `f(a, b)`.
    Global,
    /// `a.f(b)`.
    Receiver,
}

#[derive(Clone, Copy)]
pub(crate) enum Body {
    Run(Run),
    /// The compiler emits these itself, since they are lazy or need no optional to be built.
    HasValue,
    Value,
    Or,
    OrValue,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Signature {
    /// The receiver, if any, comes first.
    pub(crate) params: &'static [Type],
    pub(crate) result: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Dyn,
    /// The same type wherever it occurs in one signature.
    A,
    /// A second such type.
    B,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Timestamp,
    Duration,
    /// The result of `type(x)`.
    Meta,
    List(&'static Type),
    Map(&'static Type, &'static Type),
    Optional(&'static Type),
    /// An extension, by its type's name.
    Extension(&'static str),
}

/// How much of its arguments a function looks at. Optionals count as what they hold.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reading {
    /// All of them. This is always safe.
    Whole,
    /// Only their types, and the content of scalars.
    Surface,
    /// Their surfaces, and how many children they have.
    Size,
    /// Their surfaces; it returns one of them.
    Passes,
    /// Their sizes; it returns one of them.
    PassesBySize,
    /// Their sizes; it returns an element of one.
    Element,
    /// Their sizes; it returns a list of their elements.
    Elements,
    /// It takes apart the lists in the first, as deep as the second says.
    Flattens,
    /// It reads `needs` of the first argument whole, and returns one of `returns`. Paths are
    /// dotted, and `*` is any element. The other arguments are read whole.
    Paths {
        needs: &'static [&'static str],
        returns: &'static [&'static str],
    },
    /// For each argument, the paths that it reads whole. It returns no part of any.
    Needs(&'static [&'static [&'static str]]),
}

impl Function {
    pub(crate) const fn global(
        name: &'static str,
        signatures: &'static [Signature],
        run: Run,
    ) -> Self {
        Self::new(name, Style::Global, signatures, Body::Run(run))
    }

    pub(crate) const fn receiver(
        name: &'static str,
        signatures: &'static [Signature],
        run: Run,
    ) -> Self {
        Self::new(name, Style::Receiver, signatures, Body::Run(run))
    }

    pub(crate) const fn new(
        name: &'static str,
        style: Style,
        signatures: &'static [Signature],
        body: Body,
    ) -> Self {
        Self {
            name,
            style,
            signatures,
            body,
            prepare: None,
            reads: Reading::Whole,
            is_variadic: false,
            is_checked_at_load: false,
        }
    }

    pub(crate) const fn prepared_by(mut self, prepare: Prepare) -> Self {
        self.prepare = Some(prepare);
        self
    }

    pub(crate) const fn reading(mut self, reads: Reading) -> Self {
        self.reads = reads;
        self
    }

    pub(crate) const fn variadic(mut self) -> Self {
        self.is_variadic = true;
        self
    }

    pub(crate) const fn checked_at_load(mut self) -> Self {
        self.is_checked_at_load = true;
        self
    }

    /// Whether it takes this many arguments, counting the receiver.
    pub(crate) fn takes(&self, count: usize) -> bool {
        let mut counts = self
            .signatures
            .iter()
            .map(|signature| signature.params.len());
        counts.any(|params| params == count || (self.is_variadic && params < count))
    }
}

impl Style {
    pub(crate) fn of_call(has_target: bool) -> Self {
        if has_target {
            Self::Receiver
        } else {
            Self::Global
        }
    }
}

pub(crate) const fn signature(params: &'static [Type], result: Type) -> Signature {
    Signature { params, result }
}
