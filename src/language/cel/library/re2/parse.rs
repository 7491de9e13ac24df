//! RE2's syntax, as Go reads it, into the tree that Rust's regex engines compile.
//!
//! Rust's own parser differs in too many places to patch the text: Unicode `\w` and `\b`, set
//! operators and nesting in classes, no `\Q`, no octal, no literal `{`, and other flags.

use regex_syntax::hir::{Capture, Class, ClassUnicode, Dot, Hir, Look, Repetition};

use super::class::Classes;
use super::{Cursor, Groups, Invalid, MAX_NESTING};
use crate::base::quantity::split_digits;

/// RE2's bound on a repeat count, and on the product of nested ones.
const MAX_REPEAT: u32 = 1000;
const MAX_CAPTURES: usize = 16;

/// A parsed pattern or a part of one.
pub(super) struct Node {
    pub(super) hir: Hir,
    /// How many places in it a search may be at once.
    pub(super) width: usize,
    repeats: u32,
    height: usize,
}

/// Also gives the number of groups that capture. They have the indexes from 2 on.
pub(super) fn parse(
    pattern: &str,
    groups: Groups,
    classes: &mut Classes,
) -> Result<(Node, usize), Invalid> {
    let mut parser = Parser {
        text: Cursor(pattern),
        classes,
        groups,
        captures: 0,
    };
    let node = parser.alternation(Flags::default(), 0)?;
    match parser.text.0 {
        "" => Ok((node, parser.captures)),
        _ => Err("unexpected )"),
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multi_line: bool,
    dot_all: bool,
    lazy: bool,
}

struct Parser<'a> {
    text: Cursor<'a>,
    classes: &'a mut Classes,
    groups: Groups,
    captures: usize,
}

impl Parser<'_> {
    /// Reads up to the end, or to a `)`.
    fn alternation(&mut self, mut flags: Flags, depth: usize) -> Result<Node, Invalid> {
        if depth > MAX_NESTING {
            return Err(TOO_DEEP);
        }
        let (mut branches, mut sequence) = (Vec::new(), Vec::new());
        while !self.text.0.is_empty() && !self.text.0.starts_with(')') {
            if let Some((min, max)) = self.repeat() {
                let greedy = self.text.eat("?") == flags.lazy;
                let operand: Node = sequence.pop().ok_or("nothing to repeat")?;
                sequence.push(operand.repeated(min, max, greedy)?);
                if self.repeat().is_some() {
                    return Err("a repetition cannot be repeated");
                }
            } else if self.text.eat("|") {
                branches.push(Node::joined(std::mem::take(&mut sequence), Hir::concat));
            } else if self.text.eat(r"\Q") {
                let literal = self.text.until(r"\E");
                for c in literal
                    .unwrap_or_else(|| std::mem::take(&mut self.text.0))
                    .chars()
                {
                    sequence.push(Node::class(
                        self.classes.literal(c.into(), flags.ignore_case)?,
                    ));
                }
            } else if self.text.eat("(") {
                sequence.extend(self.group(&mut flags, depth)?);
            } else {
                sequence.push(self.atom(flags)?);
            }
        }
        branches.push(Node::joined(sequence, Hir::concat));
        Ok(Node::joined(branches, Hir::alternation))
    }

    /// Reads what follows a `(`. A group such as `(?i)` only changes `outer`.
    fn group(&mut self, outer: &mut Flags, depth: usize) -> Result<Option<Node>, Invalid> {
        let mut flags = *outer;
        let mut captures = self.groups == Groups::Captured;
        if self.text.eat("?P<") || self.text.eat("?<") {
            let name = self.text.until(">").unwrap_or_default();
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                return Err(UNSUPPORTED_GROUP);
            }
        } else if self.text.eat("?") {
            captures = false;
            self.flags(&mut flags, true);
            if self.text.eat("-") && !self.flags(&mut flags, false) {
                return Err(UNSUPPORTED_GROUP);
            }
            if self.text.eat(")") {
                *outer = flags;
                return Ok(None);
            } else if !self.text.eat(":") {
                return Err(UNSUPPORTED_GROUP);
            }
        }
        self.captures += usize::from(captures);
        if self.captures > MAX_CAPTURES {
            return Err("it captures more than 16 groups; `(?:` begins one that does not count");
        }
        let index = self.captures as u32 + 1;
        let mut node = self.alternation(flags, depth + 1)?;
        if captures {
            let sub = Box::new(node.hir);
            node.hir = Hir::capture(Capture {
                index,
                name: None,
                sub,
            });
            node.width += 2;
        }
        self.text.eat(")").then_some(Some(node)).ok_or("missing )")
    }

    /// Sets each flag that comes next to `value`, and says whether there was one.
    fn flags(&mut self, flags: &mut Flags, value: bool) -> bool {
        let rest = self.text.0.trim_start_matches(['i', 'm', 's', 'U']);
        let letters = self.text.0.strip_suffix(rest).unwrap_or_default();
        for letter in letters.chars() {
            match letter {
                'i' => flags.ignore_case = value,
                'm' => flags.multi_line = value,
                's' => flags.dot_all = value,
                _ => flags.lazy = value,
            }
        }
        self.text.0 = rest;
        !letters.is_empty()
    }

    fn atom(&mut self, flags: Flags) -> Result<Node, Invalid> {
        let (start, end) = if flags.multi_line {
            (Look::StartLF, Look::EndLF)
        } else {
            (Look::Start, Look::End)
        };
        let assertions = [
            ("^", start),
            ("$", end),
            (r"\A", Look::Start),
            (r"\z", Look::End),
            (r"\b", Look::WordAscii),
            (r"\B", Look::WordAsciiNegate),
        ];
        if let Some((_, look)) = assertions.into_iter().find(|(text, _)| self.text.eat(text)) {
            return Ok(Node::leaf(Hir::look(look), 1));
        }
        if self.text.eat(".") {
            let dot = if flags.dot_all {
                Dot::AnyChar
            } else {
                Dot::AnyCharExceptLF
            };
            return Ok(Node::leaf(Hir::dot(dot), 1));
        }
        let class = self.classes.parse(&mut self.text, flags.ignore_case)?;
        Ok(Node::class(class))
    }

    /// Takes a repetition operator. A `{` that does not begin a well-formed one is a literal.
    fn repeat(&mut self) -> Option<(u32, Option<u32>)> {
        let mut text = self.text;
        let bounds = match text.next()? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => {
                let min = count(&mut text)?;
                let max = if !text.eat(",") {
                    Some(min)
                } else if text.0.starts_with('}') {
                    None
                } else {
                    Some(count(&mut text)?)
                };
                text.eat("}").then_some((min, max))?
            }
            _ => return None,
        };
        self.text = text;
        Some(bounds)
    }
}

const TOO_DEEP: Invalid = "it nests too deeply";
const UNSUPPORTED_GROUP: Invalid = "unknown flag or kind of group (RE2 has no look-around)";

fn count(text: &mut Cursor<'_>) -> Option<u32> {
    let digits;
    (digits, text.0) = split_digits(text.0);
    let valid = digits == "0" || digits.starts_with(|c| c != '0');
    valid.then(|| digits.parse().unwrap_or(u32::MAX))
}

impl Node {
    fn leaf(hir: Hir, width: usize) -> Self {
        Self {
            hir,
            width,
            repeats: 1,
            height: 0,
        }
    }

    fn class(class: ClassUnicode) -> Self {
        // A large class compiles to many branches.
        let width = 1 + class.ranges().len() / 16;
        Self::leaf(Hir::class(Class::Unicode(class)), width)
    }

    fn joined(nodes: Vec<Self>, join: fn(Vec<Hir>) -> Hir) -> Self {
        Self {
            width: nodes.iter().map(|node| node.width).sum::<usize>().max(1),
            repeats: nodes.iter().map(|node| node.repeats).max().unwrap_or(1),
            height: nodes.iter().map(|node| node.height).max().unwrap_or(0),
            hir: join(nodes.into_iter().map(|node| node.hir).collect()),
        }
    }

    fn repeated(self, min: u32, max: Option<u32>, greedy: bool) -> Result<Self, Invalid> {
        let copies = max.unwrap_or(min).max(1);
        let repeats = self.repeats.saturating_mul(copies);
        if repeats > MAX_REPEAT || max.is_some_and(|max| max < min) {
            return Err("invalid repeat count");
        }
        if self.height >= MAX_NESTING {
            return Err(TOO_DEEP);
        }
        let sub = Box::new(self.hir);
        Ok(Self {
            hir: Hir::repetition(Repetition {
                min,
                max,
                greedy,
                sub,
            }),
            width: (self.width + 1) * copies as usize,
            repeats,
            height: self.height + 1,
        })
    }
}
