//! From the parser's events to trees, within limits.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::Copies;
use super::node::{Content, Node};
use super::scalar::Plain;
use super::span::{Source, Span, Style};
use crate::base::encoding::decode;
use crate::{Error, Location};

const MAX_BYTES: usize = 16 << 20;
/// Scalars, lists and maps that a file spells out.
const MAX_NODES: usize = 1_000_000;
/// Lists and maps inside one another. Everything that walks a tree recurses this deep.
pub(super) const MAX_DEPTH: usize = 100;

const QUOTE_IT: &str = "if this is one text or expression, put it in quotes, or under `>-`";

/// Whose YAML is being read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// A pack's or a config's.
    Authored,
    /// An object's, which is read as kubectl reads it, and may hold secrets.
    Cluster,
}

/// Every document of a file but the empty ones.
pub(crate) fn documents(file: &str, bytes: &[u8]) -> Result<Vec<Node>, Error> {
    documents_within(&mut Copies::default(), file, bytes)
}

/// As [`documents`], paying for aliases out of `copies`.
pub(crate) fn documents_within(
    copies: &mut Copies,
    file: &str,
    bytes: &[u8],
) -> Result<Vec<Node>, Error> {
    documents_in(Dialect::Authored, copies, file, bytes)
}

pub(super) fn documents_in(
    dialect: Dialect,
    copies: &mut Copies,
    file: &str,
    bytes: &[u8],
) -> Result<Vec<Node>, Error> {
    if bytes.len() > MAX_BYTES {
        let message = format!("the file is larger than {} MiB", MAX_BYTES >> 20);
        return Err(Error::invalid(message).at(Location::unquoted(file, 1, 1)));
    }
    let source = Arc::new(Source::new(file, decode(file, bytes)?));
    Builder::new(&source, dialect, copies).documents()
}

/// The document of a file that must hold exactly one.
pub(crate) fn document(file: &str, bytes: &[u8]) -> Result<Node, Error> {
    let mut documents = documents(file, bytes)?.into_iter();
    match (documents.next(), documents.next()) {
        (Some(only), None) => Ok(only),
        (_, Some(second)) => Err(second.error("this file may hold only one document")),
        (None, _) => Err(Error::invalid("the file is empty").at(Location::unquoted(file, 1, 1))),
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    source: &'a Arc<Source>,
    dialect: Dialect,
    anchors: HashMap<usize, Node>,
    nodes: usize,
    copies: &'a mut Copies,
}

impl<'a> Builder<'a> {
    fn new(source: &'a Arc<Source>, dialect: Dialect, copies: &'a mut Copies) -> Self {
        let options = granit_parser::options! {
            emit_comments: false,
            block_scalar_eof_without_line_feed: true,
        };
        Self {
            parser: Parser::new_from_str_with_options(&source.text, options),
            source,
            dialect,
            anchors: HashMap::default(),
            nodes: 0,
            copies,
        }
    }

    fn documents(mut self) -> Result<Vec<Node>, Error> {
        if let Some(at) = memchr::memchr(0, self.source.text.as_bytes()) {
            // The parser would take it for the end of the file, and drop the rest in silence.
            return Err(self
                .span(at..at + 1)
                .error("the text holds a NUL character"));
        }
        let mut documents = Vec::new();
        while let Some(node) = self.node(0)? {
            if !node.is_null() {
                documents.push(node);
            }
        }
        Ok(documents)
    }

    /// The next node, or none at the end of the enclosing list, map or file.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Error> {
        let Some((event, mut span)) = self.event()? else {
            return Ok(None);
        };
        let anchor = event.anchor_id();
        self.count(depth, &span)?;

        let content = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, depth, &span).map(Some),
            Event::Scalar {
                value, style, tag, ..
            } => {
                span.style = match style {
                    ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
                    ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
                    _ => Style::Bare,
                };
                let meaning = match (is_typed(style, tag.as_deref()), self.dialect) {
                    (false, _) => Plain::Text,
                    (true, Dialect::Authored) => Plain::resolve(&value),
                    (true, Dialect::Cluster) => Plain::resolve_as_kubectl(&value),
                };
                Content::Scalar(value.into(), meaning)
            }
            Event::SequenceStart { .. } => {
                let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                Content::List(items.collect::<Result<_, _>>()?)
            }
            _ => Content::Map(self.entries(depth + 1)?),
        };
        let node = Node {
            span: with_first_child(span, &content),
            content,
        };
        if let Some(id) = anchor {
            pay_for_copy(self.copies, &node, depth, &node.span)?;
            self.anchors.insert(id, node.clone());
        }
        Ok(Some(node))
    }

    /// The next event that starts a node, or none for one that ends a list, a map or the file.
    fn event(&mut self) -> Result<Option<(Event<'a>, Span)>, Error> {
        while let Some(next) = self.parser.next_event() {
            let (event, place) = next.map_err(|error| self.syntax_error(&error))?;
            if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                break;
            }
            if !event.is_node() {
                continue;
            }
            if event.tag().is_some_and(|tag| !is_standard(tag)) {
                // Dropping the tag would turn `when: ! ready` into its opposite.
                let tag = place.tag_span().unwrap_or(place);
                let span = self.span(tag.byte_range().unwrap_or_default());
                let message = "a value that starts with `!` is a YAML tag, which is not supported";
                return Err(span.error(message).with_hint(QUOTE_IT));
            }
            let span = self.span(place.byte_range().unwrap_or_default());
            return Ok(Some((event, span)));
        }
        Ok(None)
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<(Node, Node)>, Error> {
        let mut entries = Vec::new();
        while let Some(key) = self.node(depth)?
            && let Some(value) = self.node(depth)?
        {
            if !matches!(key.content, Content::Scalar(..)) {
                let error = key.error("a key must be text, not a list or a map");
                return Err(error.with_hint(QUOTE_IT));
            }
            entries.push((key, value));
        }
        if let Some((first, second)) = duplicate_key(&entries) {
            return Err(self.duplicate_error(first, second));
        }

        let is_merge = |key: &Node| key.key() == "<<" && key.span.style == Style::Bare;
        if let Some(at) = entries.iter().position(|(key, _)| is_merge(key)) {
            let (_, inherited) = entries.remove(at);
            merge(&mut entries, &inherited)?;
        }
        Ok(entries)
    }

    fn alias(&mut self, id: usize, depth: usize, span: &Span) -> Result<Node, Error> {
        let Some(node) = self.anchors.get(&id) else {
            return Err(span.error("an alias cannot be used inside its own anchor"));
        };
        pay_for_copy(self.copies, node, depth, span)?;
        Ok(node.clone())
    }

    fn count(&mut self, depth: usize, blame: &Span) -> Result<(), Error> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(blame.error(format!("the YAML has more than {MAX_NODES} values")));
        }
        check_depth(depth, blame)
    }

    fn duplicate_error(&self, first: &Node, second: &Node) -> Error {
        let error = match self.dialect {
            Dialect::Cluster => second.error("duplicate key"),
            Dialect::Authored => second
                .error(format!("duplicate key `{}`", second.key()))
                .with_note(format!("the first is on line {}", first.location().line())),
        };
        error.with_hint("remove one of the two, or start a new document with `---`")
    }

    fn syntax_error(&self, error: &ScanError) -> Error {
        let at = error.marker().byte_offset().unwrap_or_default();
        let span = self.span(at..at + 1);
        // The parser often notices only on the line after the one to blame.
        let (head, tail) = self
            .source
            .text
            .split_at(self.source.text.floor_char_boundary(at));
        let mut nearby = head.rsplit('\n').take(2).chain(tail.lines().take(1));
        let hint = match error.kind() {
            ErrorKind::RecursionLimitExceeded => return span.error(too_deep()),
            _ if nearby.clone().any(|line| line.contains('\u{a0}')) => {
                "there is a no-break space here, as in text from a web page: use a plain one"
            }
            _ if nearby.any(|line| line.starts_with('\t')) => "indent with spaces",
            ErrorKind::UnexpectedCharacter { character: '`', .. } => {
                "remove any Markdown fence, or quote the text"
            }
            ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar
            | ErrorKind::TabAtBlockScalarStart => "indent with spaces",
            ErrorKind::UnclosedQuotedScalar
            | ErrorKind::UnclosedFlowCollection { .. }
            | ErrorKind::DocumentIndicatorInQuotedScalar => "close the quote or bracket",
            ErrorKind::UnknownQuotedScalarEscape => "in single quotes, a backslash is plain text",
            ErrorKind::InvalidIndentation
            | ErrorKind::SimpleKeyExpected
            | ErrorKind::ExpectedBlockSequenceEntry => "check the indentation, and the `:` of keys",
            _ => &format!("check the indentation; {QUOTE_IT}"),
        };
        span.error(format!("invalid YAML: {}", error.kind()))
            .with_hint(hint)
    }

    fn span(&self, range: std::ops::Range<usize>) -> Span {
        Span {
            source: Arc::clone(self.source),
            range,
            style: Style::Bare,
        }
    }
}

fn pay_for_copy(copies: &mut Copies, node: &Node, depth: usize, blame: &Span) -> Result<(), Error> {
    check_depth(depth, blame)?;
    copies
        .spend(node.key().len())
        .map_err(|why| blame.error(why))?;
    let mut pay = |child| pay_for_copy(copies, child, depth + 1, blame);
    match &node.content {
        Content::List(items) => items.iter().try_for_each(pay),
        Content::Map(entries) => entries
            .iter()
            .try_for_each(|(key, value)| pay(key).and_then(|()| pay(value))),
        Content::Scalar(..) => Ok(()),
    }
}

fn check_depth(depth: usize, blame: &Span) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        Err(blame.error(too_deep()))
    } else {
        Ok(())
    }
}

fn too_deep() -> String {
    format!("lists and maps are nested more than {MAX_DEPTH} deep")
}

fn is_standard(tag: &Tag) -> bool {
    let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
    tag.is_yaml_core_schema() || matches!(name.as_deref(), Some("binary" | "timestamp" | "merge"))
}

/// Whether a scalar may be something other than text.
fn is_typed(style: ScalarStyle, tag: Option<&Tag>) -> bool {
    match tag {
        Some(tag) => matches!(tag.core_suffix(), Some("null" | "bool" | "int" | "float")),
        None => matches!(style, ScalarStyle::Plain { .. }),
    }
}

/// Gives a list or a map, whose own span may be empty, something to underline.
fn with_first_child(mut span: Span, content: &Content) -> Span {
    let first = match content {
        Content::Scalar(..) => None,
        Content::List(items) => items.first(),
        Content::Map(entries) => entries.first().map(|(key, _)| key),
    };
    if let Some(first) = first {
        span.range.end = span.range.end.max(first.span.range.end);
    }
    span
}

fn duplicate_key(entries: &[(Node, Node)]) -> Option<(&Node, &Node)> {
    /// Up to here, comparing every pair is quicker than hashing.
    const FEW: usize = 16;

    let keys = || entries.iter().map(|(key, _)| key);
    let mut seen = HashSet::default();
    keys().enumerate().find_map(|(index, key)| {
        if entries.len() > FEW && seen.insert(key.key()) {
            return None;
        }
        let first = keys().take(index).find(|other| other.key() == key.key())?;
        Some((first, key))
    })
}

/// Adds the keys of `<<`'s maps. A key written out wins, and then the earliest map.
fn merge(entries: &mut Vec<(Node, Node)>, inherited: &Node) -> Result<(), Error> {
    let mut seen: HashSet<String> = entries.iter().map(|(key, _)| key.key().into()).collect();
    let maps = inherited.as_list();
    for map in maps.unwrap_or(std::slice::from_ref(inherited)) {
        let Some(more) = map.as_map() else {
            return Err(map.error("`<<` takes a map, or a list of maps"));
        };
        let unseen = more.iter().filter(|(key, _)| seen.insert(key.key().into()));
        entries.extend(unseen.cloned());
    }
    Ok(())
}
