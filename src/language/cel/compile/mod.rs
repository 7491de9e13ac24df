//! From a syntax tree to operations: resolves names, fuses paths and folds constants.

mod calls;
mod defined;
mod names;
mod operators;

use std::mem;

use super::ast::{Ast, BindForm, Comprehension, Element, Expr, Kind, Literal, LoopForm, Name};
use super::context::BYTES_PER_COST;
use super::ops::{self, Eval, Frame, Node, Op, Path, Root, Selector, Test};
use super::{Arena, Constant, Context, Halt, Issue, Limits, Value};
use crate::language::object::Key;

/// What folding may spend for each byte of source, so that loading stays linear in a pack's size.
const FOLDING_COST_PER_BYTE: u64 = 64;
const FOLDING_MEMORY_PER_BYTE: usize = 256;

/// One turn of a loop, without its body.
const TURN_COST: u64 = 3;

pub(super) struct Compiled {
    pub(super) root: Node,
    pub(super) cost: u64,
    pub(super) load_bytes: usize,
}

pub(super) fn compile(ast: &Ast, expr: &Expr, variables: &[&str]) -> Result<Compiled, Issue> {
    let mut compiler = Compiler {
        source: &ast.source,
        variables,
        arguments: &[],
        locals: Vec::new(),
        cost: 0,
        folding: Limits::default()
            .with_cost(FOLDING_COST_PER_BYTE * ast.expanded_bytes as u64)
            .with_memory(FOLDING_MEMORY_PER_BYTE * ast.expanded_bytes),
        preparing: Limits::default(),
    };
    Ok(Compiled {
        root: compiler.node(expr)?,
        cost: compiler.cost,
        load_bytes: Limits::default().memory - compiler.preparing.memory,
    })
}

type Emitted<T = Op> = Result<T, Issue>;

struct Compiler<'e> {
    source: &'e str,
    variables: &'e [&'e str],
    /// In the body of a function, what its call passes for each variable.
    arguments: &'e [Node],
    /// The variables of each enclosing macro, the innermost last.
    locals: Vec<(&'e Name, Option<&'e Name>)>,
    /// The cost so far of the innermost loop's body, or else of the program.
    cost: u64,
    /// What is left of the budgets for work at load.
    folding: Limits,
    preparing: Limits,
}

impl<'e> Compiler<'e> {
    fn node(&mut self, expr: &'e Expr) -> Emitted<Node> {
        self.cost += 1;
        Ok(Node {
            op: self.op(expr)?,
            span: (&expr.span).into(),
        })
    }

    fn op(&mut self, expr: &'e Expr) -> Emitted {
        match &expr.kind {
            Kind::Literal(literal) => Ok(Op::Constant(literal.into())),
            Kind::Ident(name) => self.identifier(name, expr),
            Kind::Select {
                operand,
                field,
                optional,
            } => match self.dotted(expr) {
                Some(op) => Ok(op),
                None => self
                    .select(operand, &field.text, *optional, expr)
                    .map(Op::Path),
            },
            Kind::Has { operand, field } => {
                (self.select(operand, &field.text, true, expr)).map(|path| test(ops::Has(path)))
            }
            Kind::Index {
                operand,
                index,
                optional,
            } => self.index(operand, index, *optional, expr),
            Kind::Call {
                target,
                function,
                args,
            } => self.call(target.as_deref(), function, args, expr),
            Kind::Apply { definition, args } => self.apply(definition, args, expr),
            Kind::List(elements) => self.list(elements, expr),
            Kind::Map(entries) => self.map(entries, expr),
            Kind::Not(operand) => self.node(operand).map(|operand| test(ops::Not(operand))),
            Kind::Negate(operand) => self.negate(operand, expr),
            Kind::Binary {
                operator,
                left,
                right,
            } => self.binary(*operator, left, right, expr),
            Kind::And(terms) => self.junction(terms, false),
            Kind::Or(terms) => self.junction(terms, true),
            Kind::Conditional {
                condition,
                then,
                otherwise,
            } => self.conditional(condition, then, otherwise),
            Kind::Comprehension(each) => self.comprehension(each, expr),
            Kind::Bind {
                form,
                variable,
                value,
                body,
            } => self.bind(*form, variable, value, body),
        }
    }

    fn select(
        &mut self,
        operand: &'e Expr,
        key: &str,
        optional: bool,
        whole: &Expr,
    ) -> Emitted<Path> {
        let operand = self.node(operand)?;
        let mut path = match operand.op {
            Op::Path(path) => path,
            _ => Path {
                root: Root::Node(Box::new(operand)),
                selectors: Vec::new(),
            },
        };
        // A small map is scanned, and each of its keys may be as long as this one.
        let key = Key::new(key);
        let text_cost = 5 + key.as_str().len() / BYTES_PER_COST * 16;
        self.cost += if key.is_common() { 1 } else { text_cost as u64 };
        path.selectors.push(Selector {
            key,
            is_optional: optional || path.is_optional(),
            span: (&whole.span).into(),
        });
        Ok(path)
    }

    fn index(
        &mut self,
        operand: &'e Expr,
        index: &'e Expr,
        is_optional: bool,
        whole: &Expr,
    ) -> Emitted {
        if let Kind::Literal(Literal::String(key)) = &index.kind {
            return self.select(operand, key, is_optional, whole).map(Op::Path);
        }
        let index = ops::Index {
            operand: self.node(operand)?,
            index: self.node(index)?,
            is_optional,
        };
        Ok(eval(placed(index, whole)))
    }

    fn list(&mut self, elements: &'e [Element], whole: &Expr) -> Emitted {
        let before = self.cost;
        let mut nodes = Vec::with_capacity(elements.len());
        for Element { value, optional } in elements {
            nodes.push((self.node(value)?, *optional));
        }
        let is_constant = are_constant(nodes.iter().map(|(node, _)| node));
        Ok(self.fold_if(is_constant, eval(ops::ListLiteral(nodes)), before, whole))
    }

    fn map(&mut self, entries: &'e [(Expr, Element)], whole: &Expr) -> Emitted {
        let before = self.cost;
        let mut nodes = Vec::with_capacity(entries.len());
        for (key, Element { value, optional }) in entries {
            nodes.push((self.node(key)?, (self.node(value)?, *optional)));
        }
        let is_constant = are_constant(nodes.iter().flat_map(|(key, (value, _))| [key, value]));
        Ok(self.fold_if(
            is_constant,
            eval(placed(ops::MapLiteral(nodes), whole)),
            before,
            whole,
        ))
    }

    fn junction(&mut self, terms: &'e [Expr], decisive: bool) -> Emitted {
        let terms = self.nodes(terms)?;
        Ok(test(ops::Junction { terms, decisive }))
    }

    fn conditional(&mut self, condition: &'e Expr, then: &'e Expr, otherwise: &'e Expr) -> Emitted {
        Ok(eval(ops::Conditional {
            condition: self.node(condition)?,
            then: self.node(then)?,
            otherwise: self.node(otherwise)?,
        }))
    }

    fn each(&mut self, source: &'e Comprehension) -> Emitted<ops::Loop> {
        let range = self.node(&source.range)?;
        let outer_cost = mem::replace(&mut self.cost, TURN_COST);
        self.locals.push((&source.first, source.second.as_ref()));
        let each = ops::Loop {
            range,
            has_two_variables: source.second.is_some(),
            filter: self.nodes(&source.filter)?.pop(),
            body: self.node(&source.body)?,
            turn_cost: mem::replace(&mut self.cost, outer_cost + 1),
        };
        self.locals.pop();
        Ok(each)
    }

    fn comprehension(&mut self, source: &'e Comprehension, whole: &Expr) -> Emitted {
        let each = self.each(source)?;
        Ok(match source.form {
            LoopForm::All => test(ops::Quantifier {
                each,
                decisive: false,
            }),
            LoopForm::Exists => test(ops::Quantifier {
                each,
                decisive: true,
            }),
            LoopForm::ExistsOne => test(ops::ExistsOne(each)),
            form => eval(placed(ops::Collect { each, form }, whole)),
        })
    }

    fn bind(
        &mut self,
        form: BindForm,
        variable: &'e Name,
        value: &'e Expr,
        body: &'e Expr,
    ) -> Emitted {
        let value = self.node(value)?;
        self.locals.push((variable, None));
        let body = self.node(body)?;
        self.locals.pop();
        Ok(match form {
            BindForm::Bind => eval(ops::Bind { value, body }),
            _ => Op::Maybe(Box::new(ops::OptionalMap {
                optional: value,
                body,
                is_flat: form == BindForm::OptFlatMap,
            })),
        })
    }

    fn nodes(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Emitted<Vec<Node>> {
        let mut nodes = Vec::new();
        for expr in exprs {
            nodes.push(self.node(expr)?);
        }
        Ok(nodes)
    }

    fn fold_if(&mut self, is_constant: bool, op: Op, cost_before: u64, whole: &Expr) -> Op {
        if is_constant {
            self.fold(op, cost_before, whole).0
        } else {
            op
        }
    }

    /// Evaluates `op`, whose operands are constants. If that fails, it is left to fail at run
    /// time, where it may never be reached, and the error is given too.
    fn fold(&mut self, op: Op, cost_before: u64, whole: &Expr) -> (Op, Option<Issue>) {
        let node = Node {
            op,
            span: (&whole.span).into(),
        };
        let arena = Arena::default();
        let cx = Context::new(&arena, &self.folding);
        let no_variables: [Value<'_>; 0] = [];
        let (constant, issue) = match node.eval(&Frame::new(&cx, &no_variables, self.source)) {
            Ok(value) => (Constant::capture(value, &cx), None),
            Err(Halt::Error(fault)) => (None, Some(Issue::new(whole.span.clone(), fault.cause()))),
            Err(_) => (None, None),
        };
        self.folding = cx.remaining();
        match constant {
            Some(constant) => {
                self.cost = cost_before;
                (Op::Constant(constant), None)
            }
            None => (node.op, issue),
        }
    }
}

fn are_constant<'n>(nodes: impl IntoIterator<Item = &'n Node>) -> bool {
    nodes.into_iter().all(|node| node.constant().is_some())
}

/// For an operation that raises errors of its own, and not only its operands'.
fn placed<T>(op: T, whole: &Expr) -> ops::Placed<T> {
    ops::Placed(op, (&whole.span).into())
}

fn eval(op: impl Eval + 'static) -> Op {
    Op::Eval(Box::new(op))
}

fn test(op: impl Test + 'static) -> Op {
    Op::Test(Box::new(op))
}
