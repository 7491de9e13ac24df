//! Builds an object straight from JSON bytes, passing over the fields that no rule reads.

use std::sync::Arc;

use super::builder::Builder;
use super::edits::Edits;
use super::fields::Fields;
use super::node::Node;
use super::scanner::Scanner;
use super::tape::Tape;
use super::template::Blanks;
use super::{Key, MAX_BYTES, Object, Problem, Projection, group_of, mask};
use crate::Error;

/// With `blanks`, it also notes what it takes to use the object as a template.
pub(super) fn object(
    projection: &Projection,
    json: &[u8],
    mut blanks: Option<&mut Blanks>,
) -> Result<Object, Error> {
    if json.len() > MAX_BYTES {
        return Err(Problem::TooLarge.into());
    }
    let mut build = |fields: &Arc<Fields>| -> Result<Object, Error> {
        let mut parser = Parser::new(json);
        parser.blanks = blanks.as_deref_mut();
        let tape = parser.document(fields).map_err(|problem| {
            Error::invalid(format!("{problem} at byte {}", parser.scanner.at))
        })?;
        Ok(Object::new(tape, fields)?)
    };

    // If this fails, so will building, with a better account of why.
    let guess =
        (Parser::new(json).guess_fields(projection)).unwrap_or_else(|_| projection.fields("", ""));
    let object = build(guess)?;
    // The guess is wrong only if `apiVersion` or `kind` comes twice.
    match projection.fields(object.group(), object.kind()) {
        fields if Arc::ptr_eq(fields, guess) => Ok(object),
        fields => build(fields),
    }
}

struct Parser<'j> {
    scanner: Scanner<'j>,
    scratch: Vec<u8>,
    blanks: Option<&'j mut Blanks>,
}

impl<'j> Parser<'j> {
    fn new(json: &'j [u8]) -> Self {
        Self {
            scanner: Scanner::new(json),
            scratch: Vec::new(),
            blanks: None,
        }
    }

    /// Reads just far enough to learn the kind, which is usually two keys.
    fn guess_fields<'p>(&mut self, projection: &'p Projection) -> Result<&'p Arc<Fields>, Problem> {
        let Self {
            scanner, scratch, ..
        } = self;
        let (mut api_version, mut api_version_scratch) = (None, Vec::new());
        let (mut kind, mut kind_scratch) = (None, Vec::new());
        let mut has_more = scanner.peek()? == b'{' && scanner.enter(b'}')?;
        while has_more && (api_version.is_none() || kind.is_none()) {
            match (scanner.key(scratch)?, scanner.peek()?) {
                (b"apiVersion", b'"') => {
                    api_version = Some(scanner.string(&mut api_version_scratch)?)
                }
                (b"kind", b'"') => kind = Some(scanner.string(&mut kind_scratch)?),
                _ => scanner.skip(1)?,
            }
            has_more = scanner.has_more(b'}')?;
        }
        let [api_version, kind] = [api_version, kind]
            .map(|text| str::from_utf8(text.unwrap_or_default()).unwrap_or_default());
        Ok(projection.fields(group_of(api_version), kind))
    }

    fn document(&mut self, fields: &Fields) -> Result<Tape, Problem> {
        if let Some(blanks) = &mut self.blanks {
            blanks.clear();
        }
        let mut builder = Builder::for_object();
        let root = self.value(&mut builder, fields, 0)?;
        match self.scanner.peek() {
            Ok(_) => Err(Problem::TrailingText),
            Err(_) => Ok(Tape {
                // So that what is read of a template is noted too.
                edits: self.blanks.as_ref().map(|_| Edits::default()),
                ..builder.finish(root)?
            }),
        }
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
            b'"' => self.string(builder),
            b'{' => self.map(builder, fields, depth),
            b'[' => self.list(builder, fields, depth),
            _ => self.scanner.scalar(),
        }
    }

    #[inline(always)]
    fn string(&mut self, builder: &mut Builder) -> Result<Node, Problem> {
        let start = self.scanner.at;
        let node = builder.string(self.scanner.string(&mut self.scratch)?);
        Ok(match &mut self.blanks {
            Some(blanks) => node.in_slot(blanks.string(start, self.scanner.at)),
            None => node,
        })
    }

    #[inline(always)]
    fn skip(&mut self, depth: usize) -> Result<(), Problem> {
        let start = self.scanner.at;
        self.scanner.skip(depth)?;
        if let Some(blanks) = &mut self.blanks {
            blanks.skipped(start, self.scanner.at, depth);
        }
        Ok(())
    }

    fn map(
        &mut self,
        builder: &mut Builder,
        fields: &Fields,
        depth: usize,
    ) -> Result<Node, Problem> {
        let first = builder.open(depth)?;
        let (start, mut is_fixed) = (self.scanner.at, false);
        let mut has_more = self.scanner.enter(b'}')?;
        while has_more {
            match builder.admit(self.scanner.key(&mut self.scratch)?, fields) {
                Some((label, fields)) => {
                    // What decides which fields are kept, or what is masked, cannot be a blank.
                    let decides =
                        |_: &mut _| label.is(Key::API_VERSION) || mask::reads_under(label);
                    let paused = self.blanks.take_if(decides);
                    let node = self.value(builder, fields, depth + 1)?;
                    builder.push(node.labelled(label))?;
                    if paused.is_some() {
                        self.blanks = paused;
                        is_fixed |= mask::reads_beside(label);
                    }
                }
                None => self.skip(depth + 1)?,
            }
            has_more = self.scanner.has_more(b'}')?;
        }
        if is_fixed && let Some(blanks) = &mut self.blanks {
            blanks.forget_from(start);
        }
        Ok(builder.close_map(first))
    }

    fn list(
        &mut self,
        builder: &mut Builder,
        fields: &Fields,
        depth: usize,
    ) -> Result<Node, Problem> {
        let first = builder.open(depth)?;
        let Some(fields) = fields.of_elements() else {
            self.scanner.skip(depth)?;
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
}
