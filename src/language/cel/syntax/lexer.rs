//! Splits text into tokens.

use std::ops::Range;

use super::quoted;
use crate::language::cel::Issue;
use crate::language::cel::ast::{Literal, Operator};

#[derive(Debug, PartialEq)]
pub(super) enum Token<'s> {
    Ident(&'s str),
    /// A field name in backticks.
    Escaped(&'s str),
    /// Its range depends on whether a minus comes before it.
    Int(u64),
    Literal(Literal),
    Operator(Operator),
    And,
    Or,
    /// One of `()[]{}.,:?!`.
    Mark(u8),
    End,
}

pub(super) struct Lexer<'s> {
    source: &'s str,
    at: usize,
}

impl<'s> Lexer<'s> {
    pub(super) fn new(source: &'s str) -> Self {
        Self { source, at: 0 }
    }

    pub(super) fn next(&mut self) -> Result<(Token<'s>, Range<usize>), Issue> {
        let previous_end = self.at;
        self.skip_blanks();
        let start = self.at;
        let token = match self.rest() {
            [] => return Ok((Token::End, previous_end..previous_end)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'"' | b'\'', ..] => self.quoted("")?,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.word()?,
            [b'`', ..] => self.escaped()?,
            _ => self.symbol()?,
        };
        Ok((token, start..self.at))
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take_while(|byte| byte.is_ascii_whitespace());
            if !self.rest().starts_with(b"//") {
                return;
            }
            self.take_while(|byte| byte != b'\n');
        }
    }

    fn number(&mut self) -> Result<Token<'s>, Issue> {
        let start = self.at;
        let (digits, radix) = match self.rest() {
            [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => {
                self.at += 2;
                (self.take_while(|byte| byte.is_ascii_hexdigit()), 16)
            }
            _ => (self.take_while(|byte| byte.is_ascii_digit()), 10),
        };
        let token = if radix == 10 && self.take_fraction_and_exponent() {
            let double = self.since(start).parse::<f64>().ok();
            let finite = double.filter(|double| double.is_finite());
            finite.map(|double| Token::Literal(Literal::Double(double)))
        } else if let [b'u' | b'U', ..] = self.rest() {
            self.at += 1;
            let uint = u64::from_str_radix(digits, radix).ok();
            uint.map(|uint| Token::Literal(Literal::Uint(uint)))
        } else {
            u64::from_str_radix(digits, radix).ok().map(Token::Int)
        };
        token.ok_or_else(|| out_of_range(start..self.at))
    }

    /// Says whether there was either.
    fn take_fraction_and_exponent(&mut self) -> bool {
        let start = self.at;
        if let [b'.', b'0'..=b'9', ..] = self.rest() {
            self.at += 1;
            self.take_while(|byte| byte.is_ascii_digit());
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] =
            self.rest()
        {
            self.at += 2;
            self.take_while(|byte| byte.is_ascii_digit());
        }
        self.at > start
    }

    fn word(&mut self) -> Result<Token<'s>, Issue> {
        let word = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if matches!(self.rest(), [b'"' | b'\'', ..]) && quoted::is_prefix(word) {
            return self.quoted(word);
        }
        Ok(match word {
            "true" => Token::Literal(Literal::Bool(true)),
            "false" => Token::Literal(Literal::Bool(false)),
            "null" => Token::Literal(Literal::Null),
            "in" => Token::Operator(Operator::In),
            _ => Token::Ident(word),
        })
    }

    fn quoted(&mut self, prefix: &str) -> Result<Token<'s>, Issue> {
        let (literal, end) = quoted::read(self.source, self.at, prefix)?;
        self.at = end;
        Ok(Token::Literal(literal))
    }

    fn escaped(&mut self) -> Result<Token<'s>, Issue> {
        let start = self.at;
        self.at += 1;
        let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-/ ".contains(&byte));
        if name.is_empty() || !self.rest().starts_with(b"`") {
            let message = "expected letters, digits or `_.-/ ` and then a closing backtick";
            return Err(Issue::new(start..self.at, message));
        }
        self.at += 1;
        Ok(Token::Escaped(name))
    }

    fn symbol(&mut self) -> Result<Token<'s>, Issue> {
        let (token, length) = match self.rest() {
            [b'&', b'&', ..] => (Token::And, 2),
            [b'|', b'|', ..] => (Token::Or, 2),
            [b'=', b'=', ..] => (Token::Operator(Operator::Equal), 2),
            [b'!', b'=', ..] => (Token::Operator(Operator::NotEqual), 2),
            [b'<', b'=', ..] => (Token::Operator(Operator::LessOrEqual), 2),
            [b'>', b'=', ..] => (Token::Operator(Operator::GreaterOrEqual), 2),
            [b'<', ..] => (Token::Operator(Operator::Less), 1),
            [b'>', ..] => (Token::Operator(Operator::Greater), 1),
            [b'+', ..] => (Token::Operator(Operator::Add), 1),
            [b'-', ..] => (Token::Operator(Operator::Subtract), 1),
            [b'*', ..] => (Token::Operator(Operator::Multiply), 1),
            [b'/', ..] => (Token::Operator(Operator::Divide), 1),
            [b'%', ..] => (Token::Operator(Operator::Remainder), 1),
            [mark, ..] if b"()[]{}.,:?!".contains(mark) => (Token::Mark(*mark), 1),
            _ => return Err(self.stray()),
        };
        self.at += length;
        Ok(token)
    }

    fn stray(&self) -> Issue {
        let span = self.at..self.source.ceil_char_boundary(self.at + 1);
        let stray = self.source.get(span.clone()).unwrap_or_default();
        let hint = matches!(stray, "=" | "&" | "|");
        Issue::new(span, format!("unexpected character `{stray}`"))
            .with_hint(hint.then(|| format!("did you mean `{stray}{stray}`?")))
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'s str {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.since(start)
    }

    fn since(&self, start: usize) -> &'s str {
        self.source.get(start..self.at).unwrap_or_default()
    }

    fn rest(&self) -> &'s [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }
}

pub(super) fn out_of_range(span: Range<usize>) -> Issue {
    Issue::new(span, "the number is out of range")
}
