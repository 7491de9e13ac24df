//! Builds the tree from tokens, by precedence climbing.

use std::mem;
use std::ops::Range;

use super::lexer::{Lexer, Token, out_of_range};
use super::macros;
use crate::language::cel::ast::{Ast, Element, Expr, Kind, Literal, Name, Operator};
use crate::language::cel::{Functions, Issue, Limits};

/// Words that CEL keeps for itself. They may still name a field.
const RESERVED: [&str; 17] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "namespace",
    "package",
    "return",
    "var",
    "void",
    "while",
];

type Parsed<T = Expr> = Result<T, Issue>;

pub(super) fn parse(source: &str, limits: &Limits, functions: &Functions) -> Parsed<Ast> {
    let mut lexer = Lexer::new(source);
    let (token, span) = lexer.next()?;
    let mut parser = Parser {
        source,
        lexer,
        token,
        span,
        previous_end: 0,
        depth: 0,
        expanded_bytes: source.len(),
        limits,
        functions,
    };
    let root = parser.expression()?;
    match parser.token {
        Token::End => Ok(Ast {
            source: source.into(),
            root,
            expanded_bytes: parser.expanded_bytes,
        }),
        _ => Err(parser.expected("an operator")),
    }
}

struct Parser<'s> {
    source: &'s str,
    lexer: Lexer<'s>,
    /// The next token, and its place.
    token: Token<'s>,
    span: Range<usize>,
    previous_end: usize,
    /// The parser's own recursion. Parentheses deepen it but not the tree; chains do the reverse.
    depth: usize,
    expanded_bytes: usize,
    limits: &'s Limits,
    functions: &'s Functions,
}

impl<'s> Parser<'s> {
    fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let condition = parser.binary(0)?;
            if parser.eat(b'?')? {
                parser.conditional(condition)
            } else {
                Ok(condition)
            }
        })
    }

    fn conditional(&mut self, condition: Expr) -> Parsed {
        let start = condition.span.start;
        let then = self.binary(0)?;
        self.expect(b':')?;
        let kind = Kind::Conditional {
            condition: condition.into(),
            then: then.into(),
            otherwise: self.expression()?.into(),
        };
        self.node(start, kind)
    }

    /// Parses operands joined by operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed {
        let mut left = self.unary()?;
        while precedence(&self.token) > floor {
            left = self.nested(|parser| parser.infix(left))?;
        }
        Ok(left)
    }

    fn infix(&mut self, left: Expr) -> Parsed {
        let start = left.span.start;
        let level = precedence(&self.token);
        let token = self.advance()?;
        let right = self.binary(level)?;
        if let Token::Operator(operator) = token {
            let kind = Kind::Binary {
                operator,
                left: left.into(),
                right: right.into(),
            };
            return self.node(start, kind);
        }

        let mut terms = vec![left, right];
        while self.token == token {
            self.advance()?;
            terms.push(self.binary(level)?);
        }
        match token {
            Token::And => self.node(start, Kind::And(terms)),
            _ => self.node(start, Kind::Or(terms)),
        }
    }

    fn unary(&mut self) -> Parsed {
        let operand = match self.token {
            Token::Mark(b'!') | Token::Operator(Operator::Subtract) => self.prefixed(),
            _ => self.primary(),
        };
        self.suffixes(operand?)
    }

    fn prefixed(&mut self) -> Parsed {
        let start = self.span.start;
        let kind = match (self.advance()?, &self.token) {
            (Token::Mark(_), _) => Kind::Not(self.nested(Self::unary)?.into()),
            // The least int has no positive twin, so the sign belongs to the literal.
            (_, &Token::Int(magnitude)) => {
                self.advance()?;
                let int = 0_i64.checked_sub_unsigned(magnitude);
                let int = int.ok_or_else(|| out_of_range(start..self.previous_end))?;
                Kind::Literal(Literal::Int(int))
            }
            _ => Kind::Negate(self.nested(Self::unary)?.into()),
        };
        self.node(start, kind)
    }

    fn primary(&mut self) -> Parsed {
        let start = self.span.start;
        let kind = match self.token {
            Token::Mark(b'(') => return self.parenthesised(),
            Token::Mark(b'[') => self.sequence(b']', Self::element).map(Kind::List),
            Token::Mark(b'{') => self.sequence(b'}', Self::entry).map(Kind::Map),
            Token::Mark(b'.') | Token::Ident(_) => self.identifier_or_call(),
            _ => self.literal().map(Kind::Literal),
        };
        self.node(start, kind?)
    }

    fn parenthesised(&mut self) -> Parsed {
        let start = self.span.start;
        self.advance()?;
        let mut inner = self.expression()?;
        self.expect(b')')?;
        inner.span = start..self.previous_end;
        Ok(inner)
    }

    fn literal(&mut self) -> Parsed<Literal> {
        let literal = match &mut self.token {
            Token::Literal(literal) => mem::replace(literal, Literal::Null),
            Token::Int(int) => {
                Literal::Int(i64::try_from(*int).map_err(|_| out_of_range(self.span.clone()))?)
            }
            _ => return Err(self.expected("an expression")),
        };
        self.advance()?;
        Ok(literal)
    }

    fn identifier_or_call(&mut self) -> Parsed<Kind> {
        let is_rooted = self.eat(b'.')?;
        let name = self.name()?;
        if RESERVED.contains(&&*name.text) {
            let message = format!("`{}` is a reserved word", name.text);
            return Err(Issue::new(name.span, message));
        }
        match self.token {
            Token::Mark(b'(') => self.call(None, name),
            _ if is_rooted => Ok(Kind::Ident(format!(".{}", name.text))),
            _ => Ok(Kind::Ident(name.text)),
        }
    }

    fn suffixes(&mut self, mut operand: Expr) -> Parsed {
        let start = operand.span.start;
        loop {
            let kind = match self.token {
                Token::Mark(b'.') => self.member(operand),
                Token::Mark(b'[') => self.index(operand),
                _ => return Ok(operand),
            };
            operand = self.node(start, kind?)?;
        }
    }

    fn member(&mut self, operand: Expr) -> Parsed<Kind> {
        self.advance()?;
        let optional = self.eat(b'?')?;
        let field = self.name()?;
        if self.token == Token::Mark(b'(') && !optional {
            return self.call(Some(operand), field);
        }
        Ok(Kind::Select {
            operand: operand.into(),
            field,
            optional,
        })
    }

    fn index(&mut self, operand: Expr) -> Parsed<Kind> {
        self.advance()?;
        let Element { value, optional } = self.element()?;
        self.expect(b']')?;
        Ok(Kind::Index {
            operand: operand.into(),
            index: value.into(),
            optional,
        })
    }

    fn call(&mut self, target: Option<Expr>, function: Name) -> Parsed<Kind> {
        let args = self.sequence(b')', Self::expression)?;
        let span = function.span.clone();
        let kind = self
            .functions
            .link(macros::lower(target, function, args)?)?;
        if let Kind::Apply { definition, .. } = &kind {
            self.expand(definition.body.expanded_bytes, span)?;
        }
        Ok(kind)
    }

    /// Counts the body of the function that is called at `span` as part of the expression.
    fn expand(&mut self, bytes: usize, span: Range<usize>) -> Parsed<()> {
        self.expanded_bytes += bytes;
        if self.expanded_bytes <= self.limits.source_bytes {
            return Ok(());
        }
        let message = format!(
            "with its functions written out the expression has {} bytes, and the limit is {}",
            self.expanded_bytes, self.limits.source_bytes
        );
        Err(Issue::new(span, message))
    }

    fn element(&mut self) -> Parsed<Element> {
        Ok(Element {
            optional: self.eat(b'?')?,
            value: self.expression()?,
        })
    }

    fn entry(&mut self) -> Parsed<(Expr, Element)> {
        let key = self.element()?;
        self.expect(b':')?;
        let element = Element {
            value: self.expression()?,
            optional: key.optional,
        };
        Ok((key.value, element))
    }

    /// Parses from an opening bracket to `close`. Only a literal may have a trailing comma.
    fn sequence<T>(&mut self, close: u8, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.advance()?;
        let mut items = Vec::new();
        while self.token != Token::Mark(close) || (close == b')' && !items.is_empty()) {
            items.push(item(self)?);
            if !self.eat(b',')? {
                break;
            }
        }
        self.expect(close)?;
        Ok(items)
    }

    fn name(&mut self) -> Parsed<Name> {
        let (Token::Ident(text) | Token::Escaped(text)) = self.token else {
            return Err(self.expected("a name"));
        };
        let name = Name {
            text: text.to_owned(),
            span: self.span.clone(),
        };
        self.advance()?;
        Ok(name)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth >= self.limits.depth {
            return Err(self.too_deep(self.span.clone()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// The node that reaches from `start` to the last token taken.
    fn node(&self, start: usize, kind: Kind) -> Parsed {
        let node = Expr::new(kind, start..self.previous_end);
        if node.height > self.limits.depth {
            Err(self.too_deep(node.span))
        } else {
            Ok(node)
        }
    }

    fn advance(&mut self) -> Parsed<Token<'s>> {
        let (token, span) = self.lexer.next()?;
        self.previous_end = mem::replace(&mut self.span, span).end;
        Ok(mem::replace(&mut self.token, token))
    }

    fn eat(&mut self, mark: u8) -> Parsed<bool> {
        let found = matches!(self.token, Token::Mark(next) if next == mark);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, mark: u8) -> Parsed<()> {
        if self.eat(mark)? {
            Ok(())
        } else {
            Err(self.expected(&format!("`{}`", char::from(mark))))
        }
    }

    fn expected(&self, wanted: &str) -> Issue {
        let found = match (&self.token, self.source.get(self.span.clone())) {
            (Token::Literal(Literal::String(_) | Literal::Bytes(_)), _) => "a string".to_owned(),
            (Token::End, _) | (_, None) => "the end of the expression".to_owned(),
            (_, Some(text)) => format!("`{text}`"),
        };
        let hint = match self.token {
            Token::Ident("and") => Some("did you mean `&&`?".to_owned()),
            Token::Ident("or") => Some("did you mean `||`?".to_owned()),
            _ => None,
        };
        let message = format!("expected {wanted}, found {found}");
        Issue::new(self.span.clone(), message).with_hint(hint)
    }

    fn too_deep(&self, span: Range<usize>) -> Issue {
        let message = format!("the expression nests more than {} deep", self.limits.depth);
        Issue::new(span, message).with_hint("name some of its parts under `let`".to_owned())
    }
}

/// How tightly an infix operator binds; 0 for any other token.
fn precedence(token: &Token<'_>) -> u8 {
    match token {
        Token::Or => 1,
        Token::And => 2,
        Token::Operator(Operator::Add | Operator::Subtract) => 4,
        Token::Operator(Operator::Multiply | Operator::Divide | Operator::Remainder) => 5,
        Token::Operator(_) => 3,
        _ => 0,
    }
}
