//! Assembles a [`Tape`], children before their parent.

use std::cell::Cell;
use std::mem;

use super::fields::Fields;
use super::key::{self, Key};
use super::node::{Label, Node, Tag};
use super::tape::{Cursor, Tape};
use super::{MAX_BYTES, MAX_DEPTH, MAX_VALUES, Problem, mask};

/// A thread keeps its buffers for the next object, unless they have grown past this.
const KEPT_BYTES: usize = 1 << 20;

thread_local! {
    static SPARE: Cell<Buffers> = Cell::default();
}

#[derive(Default)]
struct Buffers {
    /// The children so far of each open container, the innermost last.
    open: Vec<Node>,
    closed: Vec<Node>,
    text: Vec<u8>,
}

pub(super) struct Builder {
    buffers: Buffers,
    /// A cluster's object has its nulls dropped and its secrets masked. Other data is kept as it is.
    is_object: bool,
    has_masked: bool,
}

impl Builder {
    pub(super) fn for_object() -> Self {
        Self::new(true)
    }

    pub(super) fn for_data() -> Self {
        Self::new(false)
    }

    fn new(is_object: bool) -> Self {
        Self {
            buffers: SPARE.try_with(Cell::take).unwrap_or_default(),
            is_object,
            has_masked: false,
        }
    }

    #[inline]
    pub(super) fn label(&mut self, key: &[u8]) -> Label {
        Label::new(key::number(key), key, &mut self.buffers.text)
    }

    #[inline]
    pub(super) fn label_for(&mut self, key: &Key) -> Label {
        Label::new(
            key.number(),
            key.as_str().as_bytes(),
            &mut self.buffers.text,
        )
    }

    #[inline]
    pub(super) fn string(&mut self, utf8: &[u8]) -> Node {
        let text = &mut self.buffers.text;
        let start = text.len();
        text.extend_from_slice(utf8);
        Node::spanning(Tag::String, start..text.len())
    }

    /// Starts a container. The result is for [`Self::close_list`] or [`Self::close_map`].
    #[inline]
    pub(super) fn open(&self, depth: usize) -> Result<usize, Problem> {
        if depth < MAX_DEPTH {
            Ok(self.buffers.open.len())
        } else {
            Err(Problem::TooDeep)
        }
    }

    /// Adds a child to the innermost open container.
    #[inline]
    pub(super) fn push(&mut self, node: Node) -> Result<(), Problem> {
        let Buffers { open, closed, text } = &mut self.buffers;
        open.push(node);
        if open.len() + closed.len() > MAX_VALUES || text.len() > MAX_BYTES {
            Err(Problem::TooLarge)
        } else {
            Ok(())
        }
    }

    pub(super) fn close_list(&mut self, first: usize) -> Node {
        self.close_as_it_is(Tag::List, first)
    }

    fn close_as_it_is(&mut self, tag: Tag, first: usize) -> Node {
        let Buffers { open, closed, .. } = &mut self.buffers;
        let start = closed.len();
        closed.extend_from_slice(open.get(first..).unwrap_or_default());
        open.truncate(first);
        Node::spanning(tag, start..closed.len())
    }

    pub(super) fn close_map(&mut self, first: usize) -> Node {
        let Buffers { open, closed, text } = &mut self.buffers;
        let entries = open.get_mut(first..).unwrap_or_default();
        let order = |a: &Node, b: &Node| a.label().compare(b.label(), text);
        let is_kept = |node: &&Node| node.tag() != Tag::Null || !self.is_object;

        let start = closed.len();
        let (mut is_plain, mut may_mask, mut least) = (true, false, 0);
        for node in &*entries {
            // Numbers are in the order of their keys.
            is_plain &= node.key >= least && node.label().number().is_some() && is_kept(&node);
            may_mask |= mask::looks_at(node);
            least = node.key.wrapping_add(1);
        }
        if is_plain {
            closed.extend_from_slice(entries);
        } else if entries.is_sorted_by(|a, b| order(a, b).is_lt()) {
            closed.extend(entries.iter().filter(is_kept));
        } else {
            // The sort is stable, so the last of equal keys wins, as in serde_json and in Go.
            entries.sort_by(order);
            let runs = entries.chunk_by(|a, b| order(a, b).is_eq());
            closed.extend(runs.filter_map(<[Node]>::last).filter(is_kept));
        }
        open.truncate(first);

        if self.is_object && may_mask {
            self.has_masked |= mask::apply(closed, start, text);
        }
        Node::spanning(Tag::Map, start..closed.len())
    }

    /// Adds the parts of `json` that `fields` asks for.
    pub(super) fn json(
        &mut self,
        json: &serde_json::Value,
        fields: &Fields,
        depth: usize,
    ) -> Result<Node, Problem> {
        use serde_json::Value as Json;
        Ok(match json {
            Json::Null => Node::scalar(Tag::Null, 0),
            Json::Bool(bool) => Node::scalar(Tag::Bool, u64::from(*bool)),
            Json::Number(number) => match number.as_i64() {
                Some(int) => Node::scalar(Tag::Int, int.cast_unsigned()),
                None => Node::scalar(Tag::Double, number.as_f64().unwrap_or(f64::NAN).to_bits()),
            },
            Json::String(text) => self.string(text.as_bytes()),
            Json::Array(elements) => {
                let first = self.open(depth)?;
                if let Some(fields) = fields.of_elements() {
                    for element in elements {
                        let node = self.json(element, fields, depth + 1)?;
                        self.push(node)?;
                    }
                }
                self.close_list(first)
            }
            Json::Object(entries) => {
                let first = self.open(depth)?;
                for (key, value) in entries {
                    if let Some((label, fields)) = self.admit(key.as_bytes(), fields) {
                        let node = self.json(value, fields, depth + 1)?;
                        self.push(node.labelled(label))?;
                    }
                }
                self.close_map(first)
            }
        })
    }

    /// Adds the parts of another tape's value that `fields` asks for. They are already sorted,
    /// masked and within the limits.
    #[inline(always)]
    fn copy(&mut self, value: Cursor<'_>, fields: &Fields) -> Node {
        match value.node.tag() {
            Tag::List | Tag::Map => self.copy_container(value, fields),
            Tag::String => self.string(value.unedited()).in_slot(value.node.slot()),
            _ => *value.node,
        }
    }

    fn copy_container(&mut self, value: Cursor<'_>, fields: &Fields) -> Node {
        let (tag, first) = (value.node.tag(), self.buffers.open.len());
        if tag == Tag::Map {
            for child in value.cursors() {
                let (label, key) = (child.node.label(), child.key_bytes());
                if let Some((_, fields)) = fields.of_entry(key) {
                    let label = Label::new(label.number(), key, &mut self.buffers.text);
                    let node = self.copy(child, fields);
                    self.buffers.open.push(node.labelled(label));
                }
            }
        } else if let Some(fields) = fields.of_elements() {
            for child in value.cursors() {
                let node = self.copy(child, fields);
                self.buffers.open.push(node);
            }
        }
        self.close_as_it_is(tag, first)
    }

    /// The label of a map's entry and what to keep of its value, if `fields` wants it at all.
    #[inline(always)]
    pub(super) fn admit<'f>(
        &mut self,
        key: &[u8],
        fields: &'f Fields,
    ) -> Option<(Label, &'f Fields)> {
        let (prepared, fields) = fields.of_entry(key)?;
        match prepared {
            Some(key) => Some((self.label_for(key), fields)),
            None => Some((self.label(key), fields)),
        }
    }

    pub(super) fn finish(mut self, root: Node) -> Result<Tape, Problem> {
        if self.has_masked {
            self.forget_unused_text();
        }
        let text = str::from_utf8(&self.buffers.text).map_err(|_| Problem::NotUtf8)?;
        if text.len() > MAX_BYTES {
            return Err(Problem::TooLarge);
        }
        Ok(Tape {
            root,
            nodes: self.buffers.closed.as_slice().into(),
            text: text.into(),
            edits: None,
        })
    }

    /// A masked secret should not live on in a cache, even out of reach.
    fn forget_unused_text(&mut self) {
        let Buffers { closed, text, .. } = &mut self.buffers;
        let old = mem::take(text);
        for node in closed {
            let label = node.label();
            if node.tag() == Tag::String {
                let start = text.len();
                text.extend_from_slice(old.get(node.range()).unwrap_or_default());
                *node = Node::spanning(Tag::String, start..text.len()).in_slot(node.slot());
            }
            *node = node.labelled(Label::new(label.number(), label.bytes(&old), text));
        }
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        let Buffers { open, closed, text } = &mut self.buffers;
        let node_bytes = (open.capacity() + closed.capacity()) * size_of::<Node>();
        if node_bytes + text.capacity() <= KEPT_BYTES {
            open.clear();
            closed.clear();
            text.clear();
            // A thread that is ending has no use for them.
            let _ = SPARE.try_with(|spare| spare.set(mem::take(&mut self.buffers)));
        }
    }
}

impl Tape {
    /// Holds data that is not a cluster's object: nulls stay, and nothing is masked.
    pub(crate) fn from_json(json: &serde_json::Value) -> Result<Self, crate::Error> {
        let mut builder = Builder::for_data();
        let root = builder.json(json, &Fields::all(), 0)?;
        Ok(builder.finish(root)?)
    }
}

impl Cursor<'_> {
    /// The parts of this value that `fields` asks for.
    pub(crate) fn json_of(self, fields: &Fields) -> Result<serde_json::Value, crate::Error> {
        // Only a key that is not a string could make this fail.
        Ok(serde_json::to_value(self.narrowed(fields)?.root().item()).unwrap_or_default())
    }

    pub(super) fn narrowed(self, fields: &Fields) -> Result<Tape, Problem> {
        let mut builder = Builder::for_data();
        let root = builder.copy(self, fields);
        let mut tape = builder.finish(root)?;
        tape.edits = self.tape.edits.clone();
        Ok(tape)
    }
}
