//! The syntax tree, with macros already lowered.

use std::ops::Range;
use std::sync::Arc;

use super::Definition;

/// A parsed expression. Its depth is bounded, so it is safe to walk by recursion.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ast {
    pub(crate) source: Arc<str>,
    pub(crate) root: Expr,
    /// The bytes of the source, and of a body for each call of a [`Definition`].
    pub(crate) expanded_bytes: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Expr {
    pub(crate) kind: Kind,
    /// The bytes of the whole subexpression, with any parentheses around it.
    pub(crate) span: Range<usize>,
    /// The nodes on the longest way down, this one included.
    pub(crate) height: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Literal(Literal),
    /// A variable or a type. A leading dot, which looks past a macro's variables, is kept.
    Ident(String),
    /// `operand.field` or `operand.?field`.
    Select {
        operand: Box<Expr>,
        field: Name,
        optional: bool,
    },
    /// `has(operand.field)`.
    Has {
        operand: Box<Expr>,
        field: Name,
    },
    /// `operand[index]` or `operand[?index]`.
    Index {
        operand: Box<Expr>,
        index: Box<Expr>,
        optional: bool,
    },
    /// `target.function(args)` or `function(args)`. A library function with a dotted name, such as
    /// `math.ceil`, has no target.
    Call {
        target: Option<Box<Expr>>,
        function: Name,
        args: Vec<Expr>,
    },
    /// A call of a function that is written in CEL, with an argument for each of its inputs.
    Apply {
        definition: Arc<Definition>,
        args: Vec<Expr>,
    },
    List(Vec<Element>),
    /// Keys and values.
    Map(Vec<(Expr, Element)>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary {
        operator: Operator,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Two or more terms.
    And(Vec<Expr>),
    /// Two or more terms.
    Or(Vec<Expr>),
    Conditional {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Comprehension(Box<Comprehension>),
    /// `cel.bind(variable, value, body)`, `value.optMap(variable, body)` or `optFlatMap`.
    Bind {
        form: BindForm,
        variable: Name,
        value: Box<Expr>,
        body: Box<Expr>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(String),
    Bytes(Vec<u8>),
}

/// The name of a field, a function or a macro's variable.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) span: Range<usize>,
}

/// A value in a list or map literal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Element {
    pub(crate) value: Expr,
    /// Marked with `?`: the value is an optional, and is left out if empty.
    pub(crate) optional: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
}

/// A loop over a list or a map.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Comprehension {
    pub(crate) form: LoopForm,
    pub(crate) range: Expr,
    /// Alone, a list's element or a map's key. With `second`, a list's index or a map's key.
    pub(crate) first: Name,
    /// A list's element or a map's value.
    pub(crate) second: Option<Name>,
    /// The optional condition of `map` and the `transform` macros.
    pub(crate) filter: Option<Expr>,
    pub(crate) body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopForm {
    All,
    Exists,
    ExistsOne,
    /// The body is the condition.
    Filter,
    /// `map` and `transformList`.
    Map,
    TransformMap,
    TransformMapEntry,
    SortBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BindForm {
    Bind,
    OptMap,
    OptFlatMap,
}

impl Expr {
    pub(super) fn new(kind: Kind, span: Range<usize>) -> Self {
        let mut below = 0;
        kind.for_each_child(|child| below = below.max(child.height));
        // An argument is evaluated where the body reads it, which may be at its deepest.
        if let Kind::Apply { definition, .. } = &kind {
            below += definition.body.root.height + 1;
        }
        Self {
            kind,
            span,
            height: below + 1,
        }
    }

    /// Visits the definition of each function that is called, also by way of another.
    pub(crate) fn for_each_definition(&self, visit: &mut dyn FnMut(&Definition)) {
        if let Kind::Apply { definition, .. } = &self.kind {
            visit(definition);
            definition.body.root.for_each_definition(visit);
        }
        self.kind
            .for_each_child(|child| child.for_each_definition(visit));
    }

    /// The names that it reads and that no macro within it declares, each once.
    pub(crate) fn free_names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.add_free_names(&mut Vec::new(), &mut names);
        names
    }

    fn add_free_names<'e>(&'e self, locals: &mut Vec<&'e str>, names: &mut Vec<&'e str>) {
        let outer = locals.len();
        match &self.kind {
            Kind::Ident(name) if locals.contains(&name.as_str()) => {}
            Kind::Ident(name) => {
                let name = name.trim_start_matches('.');
                names.extend((!names.contains(&name)).then_some(name));
            }
            Kind::Comprehension(each) => {
                each.range.add_free_names(locals, names);
                locals.push(&each.first.text);
                locals.extend(each.second.iter().map(|it| it.text.as_str()));
                for part in each.filter.iter().chain([&each.body]) {
                    part.add_free_names(locals, names);
                }
            }
            Kind::Bind {
                variable,
                value,
                body,
                ..
            } => {
                value.add_free_names(locals, names);
                locals.push(&variable.text);
                body.add_free_names(locals, names);
            }
            other => other.for_each_child(|child| child.add_free_names(locals, names)),
        }
        locals.truncate(outer);
    }

    /// `a.b.c` as text, if this is nothing but an identifier and plain selections.
    pub(crate) fn dotted_name(&self) -> Option<String> {
        match &self.kind {
            Kind::Ident(name) => Some(name.clone()),
            Kind::Select {
                operand,
                field,
                optional: false,
            } => Some(operand.dotted_name()? + "." + &field.text),
            _ => None,
        }
    }
}

impl Kind {
    /// Visits the direct subexpressions in source order.
    pub(crate) fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        match self {
            Self::Literal(_) | Self::Ident(_) => {}
            Self::Select { operand, .. }
            | Self::Has { operand, .. }
            | Self::Not(operand)
            | Self::Negate(operand) => visit(operand),
            Self::Index {
                operand: left,
                index: right,
                ..
            }
            | Self::Binary { left, right, .. }
            | Self::Bind {
                value: left,
                body: right,
                ..
            } => [&**left, right].into_iter().for_each(visit),
            Self::Call { target, args, .. } => {
                target.as_deref().into_iter().chain(args).for_each(visit);
            }
            Self::Apply { args, .. } => args.iter().for_each(visit),
            Self::List(elements) => elements.iter().for_each(|element| visit(&element.value)),
            Self::Map(entries) => entries
                .iter()
                .flat_map(|(key, element)| [key, &element.value])
                .for_each(visit),
            Self::And(terms) | Self::Or(terms) => terms.iter().for_each(visit),
            Self::Conditional {
                condition,
                then,
                otherwise,
            } => [&**condition, then, otherwise].into_iter().for_each(visit),
            Self::Comprehension(each) => {
                visit(&each.range);
                each.filter.iter().chain([&each.body]).for_each(visit);
            }
        }
    }
}

impl Operator {
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::In => "in",
        }
    }
}
