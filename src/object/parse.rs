//! Builds an object straight from JSON bytes, passing over the fields that no rule reads.

use std::sync::Arc;

use super::builder::Builder;
use super::fields::Fields;
use super::scanner::Scanner;
use super::tape::{Node, Tag, Tape};
use super::{API_VERSION, KIND, MAX_BYTES, Object, Problem, Projection};

/// What lies at the front of some JSON.
#[derive(Debug)]
pub(crate) enum Front {
    /// An object, and the offset just past it.
    Object(Object, usize),
    /// A map with an array of `items`, and with no `kind` before that but one that ends in `List`.
    List,
}

/// Why some JSON is not an object. [`Problem::Incomplete`] asks for more input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Malformed {
    pub(crate) problem: Problem,
    /// The byte to blame.
    pub(crate) offset: usize,
    /// The offset just past the JSON value, if that is sound and only the object is not.
    pub(crate) end: Option<usize>,
}

/// The `apiVersion` and `kind` of a typed list's items, which do not state their own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Implied<'a> {
    pub(crate) api_version: &'a str,
    pub(crate) kind: &'a str,
}

impl Projection {
    /// Reads one object from the front of `json`, after any white space.
    pub(crate) fn parse_front(
        &self,
        json: &[u8],
        implied: Option<Implied<'_>>,
    ) -> Result<Front, Malformed> {
        let mut parser = Parser::new(json);
        let fields = match parser.guess_fields(self, implied) {
            Ok(Some(fields)) => fields,
            Ok(None) => return Ok(Front::List),
            Err(problem) => return Err(parser.blame(problem)),
        };
        let (object, end) = self.parse_object(json, fields, implied)?;
        Ok(Front::Object(object, end))
    }

    /// As [`Self::parse_front`], but the JSON is all one object, whatever fields it has.
    pub(super) fn parse_whole(&self, json: &[u8]) -> Result<Object, Malformed> {
        let guess = Parser::new(json).guess_fields(self, None).ok().flatten();
        let (object, end) = self.parse_object(json, guess.unwrap_or(self.fallback()), None)?;
        let mut rest = Scanner::new(json);
        rest.at = end;
        match rest.peek() {
            Err(_) => Ok(object),
            Ok(_) => Err(Malformed {
                problem: Problem::TrailingText,
                offset: rest.at,
                end: None,
            }),
        }
    }

    fn parse_object(
        &self,
        json: &[u8],
        guess: &Arc<Fields>,
        implied: Option<Implied<'_>>,
    ) -> Result<(Object, usize), Malformed> {
        let build = |fields: &Arc<Fields>| {
            let mut parser = Parser::new(json);
            let tape = (parser.tape(fields, implied)).map_err(|problem| parser.blame(problem))?;
            let end = parser.scanner.at;
            let object = Object::new(tape, fields).map_err(|problem| Malformed {
                problem,
                offset: json.len() - json.trim_ascii_start().len(),
                end: Some(end),
            })?;
            Ok((object, end))
        };
        let (object, end) = build(guess)?;
        // The guess is wrong if `kind` comes twice, or late in an item of a typed list.
        let fields = self.fields(object.group(), object.kind());
        match Arc::ptr_eq(fields, guess) {
            true => Ok((object, end)),
            false => build(fields),
        }
    }
}

struct Parser<'j> {
    scanner: Scanner<'j>,
    scratch: Vec<u8>,
    is_cut_short: bool,
}

impl<'j> Parser<'j> {
    fn new(json: &'j [u8]) -> Self {
        Self {
            scanner: Scanner::new(json.get(..MAX_BYTES).unwrap_or(json)),
            scratch: Vec::new(),
            is_cut_short: json.len() > MAX_BYTES,
        }
    }

    /// Reads just far enough to learn the kind, which is usually two keys. `None` is a list.
    fn guess_fields<'p>(
        &mut self,
        projection: &'p Projection,
        implied: Option<Implied<'_>>,
    ) -> Result<Option<&'p Arc<Fields>>, Problem> {
        let Self {
            scanner, scratch, ..
        } = self;
        let (mut api_version_scratch, mut kind_scratch) = (Vec::new(), Vec::new());
        let (mut api_version, mut kind): (Option<&[u8]>, Option<&[u8]>) = (None, None);
        let may_be_list = |kind: Option<&[u8]>| kind.is_none_or(|kind| kind.ends_with(b"List"));

        let mut has_more = scanner.peek()? == b'{' && scanner.enter(b'}')?;
        while has_more && (api_version.is_none() || may_be_list(kind)) {
            match (scanner.key(scratch)?, scanner.peek()?) {
                (b"apiVersion", b'"') => {
                    api_version = Some(scanner.string(&mut api_version_scratch)?)
                }
                (b"kind", b'"') => kind = Some(scanner.string(&mut kind_scratch)?),
                _ if implied.is_some() => break,
                (b"items", b'[') if may_be_list(kind) => return Ok(None),
                _ => scanner.skip(1, scratch)?,
            }
            has_more = scanner.has_more(b'}')?;
        }

        let text = |bytes| str::from_utf8(bytes).ok();
        let api_version = (api_version.and_then(text)).or(implied.map(|it| it.api_version));
        let kind = kind.and_then(text).or(implied.map(|it| it.kind));
        let group = super::group_of(api_version.unwrap_or_default());
        Ok(Some(projection.fields(group, kind.unwrap_or_default())))
    }

    fn tape(&mut self, fields: &Fields, implied: Option<Implied<'_>>) -> Result<Tape, Problem> {
        let mut builder = Builder::for_object();
        if self.scanner.peek()? != b'{' {
            self.scanner.skip(0, &mut self.scratch)?;
            return builder.finish(Node::scalar(Tag::Null, 0));
        }

        let first = builder.open(0)?;
        // These come first, so that the object's own take their place.
        if let Some(Implied { api_version, kind }) = implied {
            for (key, text) in [(API_VERSION, api_version), (KIND, kind)] {
                let node = builder.string(text.as_bytes());
                let label = builder.label_for(key);
                builder.push(node.labelled(label))?;
            }
        }
        self.entries(&mut builder, fields, 1)?;
        let root = builder.close_map(first);
        builder.finish(root)
    }

    /// Reads the next value, which lies within `depth` containers.
    #[inline(always)]
    fn value(
        &mut self,
        builder: &mut Builder,
        fields: &Fields,
        depth: usize,
    ) -> Result<Node, Problem> {
        match self.scanner.peek()? {
            b'"' => Ok(builder.string(self.scanner.string(&mut self.scratch)?)),
            b'{' => self.map(builder, fields, depth),
            b'[' => self.list(builder, fields, depth),
            _ => self.scanner.scalar(),
        }
    }

    fn map(
        &mut self,
        builder: &mut Builder,
        fields: &Fields,
        depth: usize,
    ) -> Result<Node, Problem> {
        let first = builder.open(depth)?;
        self.entries(builder, fields, depth + 1)?;
        Ok(builder.close_map(first))
    }

    fn entries(
        &mut self,
        builder: &mut Builder,
        fields: &Fields,
        depth: usize,
    ) -> Result<(), Problem> {
        let mut has_more = self.scanner.enter(b'}')?;
        while has_more {
            match builder.admit(self.scanner.key(&mut self.scratch)?, fields) {
                Some((label, fields)) => {
                    let node = self.value(builder, fields, depth)?;
                    builder.push(node.labelled(label))?;
                }
                None => self.scanner.skip(depth, &mut self.scratch)?,
            }
            has_more = self.scanner.has_more(b'}')?;
        }
        Ok(())
    }

    fn list(
        &mut self,
        builder: &mut Builder,
        fields: &Fields,
        depth: usize,
    ) -> Result<Node, Problem> {
        let first = builder.open(depth)?;
        let Some(fields) = fields.of_elements() else {
            self.scanner.skip(depth, &mut self.scratch)?;
            return Ok(builder.close_list(first));
        };
        let mut has_more = self.scanner.enter(b']')?;
        while has_more {
            let node = self.value(builder, fields, depth + 1)?;
            builder.push(node)?;
            has_more = self.scanner.has_more(b']')?;
        }
        Ok(builder.close_list(first))
    }

    fn blame(&self, problem: Problem) -> Malformed {
        Malformed {
            problem: match problem {
                Problem::Incomplete if self.is_cut_short => Problem::TooLarge,
                _ => problem,
            },
            offset: self.scanner.at,
            end: None,
        }
    }
}
