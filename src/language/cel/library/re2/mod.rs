//! Regular expressions with RE2's syntax and meaning, whose worst case is paid for in advance.
//!
//! A search takes up to the pattern's width times the text's length, and the `regex` crate does
//! not tell which searches will. So its engines are used directly: a DFA, where a small one
//! exists, costs only the length, and the PikeVM costs the product.

mod class;
mod parse;

use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson::{self, backtrack::BoundedBacktracker, pikevm::PikeVM};
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{Capture, Dot, Hir, Look, Repetition};

pub(super) use class::unicode_class;

const MAX_PATTERN_BYTES: usize = 16 << 10;
/// For groups and repetitions. Compiling recurses on both.
const MAX_NESTING: usize = 32;
const MAX_NFA_BYTES: usize = 4 << 20;
const MAX_DFA_BYTES: usize = 64 << 10;
/// The longest text to search with the backtracker, which first clears a bit for each state at each
/// byte. Its worst case is the PikeVM's, and it is usually several times as quick.
const MAX_BACKTRACKED_BYTES: usize = 512;

/// A thread keeps its compiler for the next pattern, unless that has built more than this.
const KEPT_BYTES: usize = 64 << 10;

thread_local! {
    /// Setting one up takes longer than compiling a usual pattern.
    static SPARE: Cell<Option<thompson::Compiler>> = const { Cell::new(None) };
}

/// Why a pattern is refused.
pub(crate) type Invalid = &'static str;
const TOO_LARGE: Invalid = "it is too large";

/// Whether a search must tell what each group matched, which makes it slower.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Groups {
    Ignored,
    Captured,
}

/// A compiled pattern.
#[derive(Debug)]
pub(crate) struct Regex {
    vm: PikeVM,
    /// Built at the first search, since most rules never get that far on most objects.
    dfa: OnceLock<Option<dense::DFA<Vec<u32>>>>,
    width: usize,
    /// How much its groups multiply the work of a search.
    weight: usize,
    captures: usize,
}

impl Regex {
    /// Compiles `pattern`, and adds the work that it took to `cost`, even if it fails.
    pub(crate) fn new(pattern: &str, groups: Groups, cost: &mut usize) -> Result<Self, Invalid> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(TOO_LARGE);
        }
        let mut classes = class::Classes::default();
        let parsed = parse::parse(pattern, groups, &mut classes);
        *cost += 32 * pattern.len() + classes.work;
        let (parse::Node { hir, width, .. }, captures) = parsed?;

        // A search keeps the bounds of every group for every state.
        let weight = 1 + captures / 2;
        let config = thompson::Config::new()
            .utf8(false)
            .nfa_size_limit(Some(MAX_NFA_BYTES / weight));
        let mut compiler = SPARE.take().unwrap_or_else(thompson::Compiler::new);
        let nfa = compiler
            .configure(config)
            .build_from_hir(&anchored(hir))
            .ok();
        let bytes = nfa.as_ref().map_or(MAX_NFA_BYTES, |nfa| nfa.memory_usage());
        SPARE.set((bytes <= KEPT_BYTES).then_some(compiler));
        *cost += 2000 + bytes;
        Ok(Self {
            vm: nfa
                .and_then(|nfa| PikeVM::new_from_nfa(nfa).ok())
                .ok_or(TOO_LARGE)?,
            dfa: OnceLock::new(),
            width: width + 2,
            weight,
            captures,
        })
    }

    /// The memory that it may come to take.
    pub(crate) fn bytes(&self) -> usize {
        let has_dfa = !matches!(self.dfa.get(), Some(None));
        self.vm.get_nfa().memory_usage() + if has_dfa { MAX_DFA_BYTES } else { 0 }
    }

    /// For a pattern that is used once, and would not repay a DFA.
    pub(crate) fn without_dfa(self) -> Self {
        let dfa = OnceLock::from(None);
        Self { dfa, ..self }
    }

    #[inline]
    pub(crate) fn is_match<E>(
        &self,
        text: &str,
        mut charge: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<bool, E> {
        let input = Input::new(text).anchored(Anchored::Yes).earliest(true);
        if let Some(dfa) = self.dfa() {
            charge(dfa_cost(text.len()))?;
            return Ok(matches!(dfa.try_search_fwd(&input), Ok(Some(_))));
        }
        charge(self.vm_cost(text.len()))?;
        Ok(self.vm.is_match(&mut self.vm.create_cache(), input))
    }

    /// The first match that starts at or after `from`.
    pub(crate) fn find<E>(
        &self,
        text: &str,
        from: usize,
        charge: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Option<Range<usize>>, E> {
        let mut slots = [None; 4];
        self.search(text, from, &mut slots, charge)?;
        Ok(bounds(&slots).next().flatten())
    }

    /// As [`Self::find`], followed by what each group matched, if it took part.
    pub(crate) fn captures<E>(
        &self,
        text: &str,
        from: usize,
        charge: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Vec<Option<Range<usize>>>, E> {
        let mut slots = vec![None; 4 + 2 * self.captures];
        self.search(text, from, &mut slots, charge)?;
        Ok(bounds(&slots).collect())
    }

    fn search<E>(
        &self,
        text: &str,
        from: usize,
        slots: &mut [Option<NonMaxUsize>],
        mut charge: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut input = Input::new(text).range(from..).anchored(Anchored::Yes);
        if let Some(dfa) = self.dfa() {
            let (end, scanned) = scan(dfa, &input).unwrap_or_default();
            charge(dfa_cost(scanned))?;
            match end {
                Some(end) => input.set_end(end),
                None => return Ok(()),
            }
        }
        charge(self.vm_cost(input.get_span().len()))?;
        if self.backtrack(&input, slots).is_none() {
            self.vm
                .search_slots(&mut self.vm.create_cache(), &input, slots);
        }
        Ok(())
    }

    /// Searches, unless the text is too long for that.
    fn backtrack(&self, input: &Input<'_>, slots: &mut [Option<NonMaxUsize>]) -> Option<()> {
        if input.get_span().len() > MAX_BACKTRACKED_BYTES {
            return None;
        }
        let engine = BoundedBacktracker::new_from_nfa(self.vm.get_nfa().clone()).ok()?;
        let found = engine.try_search_slots(&mut engine.create_cache(), input, slots);
        found.ok().map(drop)
    }

    #[inline]
    fn dfa(&self) -> Option<&dense::DFA<Vec<u32>>> {
        let build = || {
            let config = dense::Config::new()
                .start_kind(StartKind::Anchored)
                .dfa_size_limit(Some(MAX_DFA_BYTES))
                .determinize_size_limit(Some(MAX_DFA_BYTES));
            dense::Builder::new()
                .configure(config)
                .build_from_nfa(self.vm.get_nfa())
                .ok()
        };
        self.dfa.get_or_init(build).as_ref()
    }

    fn vm_cost(&self, bytes: usize) -> usize {
        let setup = 32 + self.vm.get_nfa().states().len();
        let work = self.width.saturating_mul(bytes + 1).saturating_add(setup);
        work.saturating_mul(self.weight)
    }
}

/// The match and then each group. The first two slots include what [`anchored`] skips.
fn bounds(slots: &[Option<NonMaxUsize>]) -> impl Iterator<Item = Option<Range<usize>>> {
    let pairs = slots.as_chunks().0.iter().skip(1);
    pairs.map(|&[start, end]| Some(start?.get()..end?.get()))
}

fn dfa_cost(bytes: usize) -> usize {
    1 + bytes / 4
}

/// Gives where the first match ends, and how many bytes it took to be sure.
///
/// The second may be far more than the first, which makes finding all matches quadratic.
fn scan(dfa: &dense::DFA<Vec<u32>>, input: &Input<'_>) -> Option<(Option<usize>, usize)> {
    let mut state = dfa.start_state_forward(input).ok()?;
    let mut end = None;
    let rest = input.haystack().get(input.start()..)?;
    for (scanned, &byte) in rest.iter().enumerate() {
        state = dfa.next_state(state, byte);
        if dfa.is_match_state(state) {
            end = Some(input.start() + scanned);
        } else if dfa.is_dead_state(state) {
            return Some((end, scanned));
        }
    }
    let at_end = dfa.is_match_state(dfa.next_eoi_state(state));
    Some((at_end.then_some(input.end()).or(end), rest.len()))
}

/// Rewrites a pattern as `.*?(pattern)`, to be run anchored.
///
/// The engines' own prefix skips bytes, and `\B` would then match inside a character.
fn anchored(pattern: Hir) -> Hir {
    let properties = pattern.properties();
    let skip = if properties.look_set_prefix().contains(Look::Start) {
        Hir::empty()
    } else if properties.look_set().contains(Look::WordAsciiNegate) {
        Hir::dot(Dot::AnyChar)
    } else {
        Hir::dot(Dot::AnyByte)
    };
    let (skip, sub) = (Box::new(skip), Box::new(pattern));
    Hir::concat(vec![
        Hir::repetition(Repetition {
            min: 0,
            max: None,
            greedy: false,
            sub: skip,
        }),
        Hir::capture(Capture {
            index: 1,
            name: None,
            sub,
        }),
    ])
}

/// What remains of a pattern.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.0.chars().next()?;
        self.take(next.len_utf8()).map(|_| next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.0.starts_with(prefix) && self.take(prefix.len()).is_some()
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let taken;
        (taken, self.0) = self.0.split_at_checked(bytes)?;
        Some(taken)
    }

    /// Takes the text before `end`, and `end` itself.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let taken;
        (taken, self.0) = self.0.split_once(end)?;
        Some(taken)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;
    use crate::base::seeded;

    fn patterns() -> impl Strategy<Value = String> {
        let atoms =
            Vec::from_iter(r"a b . \w \d [^a] ^ $ \b \B a* b+ .*? a? (?i)A (?m)".split(' '));
        let atom = select(atoms).prop_map(str::to_owned);
        atom.prop_recursive(3, 8, 2, |inner| {
            let shapes = select(&["<>", "<|>", "(<)>", "(<)*>", "<(>){1,2}", "(?:<|>)"][..]);
            (shapes, inner.clone(), inner)
                .prop_map(|(shape, a, b)| shape.replace('<', &a).replace('>', &b))
        })
    }

    proptest! {
        #![proptest_config(seeded(600))]

        /// On ASCII text and this much syntax, RE2 and the `regex` crate mean the same.
        #[test]
        fn all_engines_agree_with_the_regex_crate(pattern in patterns(), text in "[ab1 \n]{6}", from in 0..=6_usize) {
            let oracle = regex::bytes::RegexBuilder::new(&pattern).unicode(false).build().unwrap();
            let free = |_| Ok::<_, ()>(());
            let compile = |groups| Regex::new(&pattern, groups, &mut 0).unwrap();
            for regex in [compile(Groups::Ignored), compile(Groups::Ignored).without_dfa()] {
                let expected = oracle.find_at(text.as_bytes(), from).map(|m| m.range());
                prop_assert_eq!(regex.find(&text, from, free), Ok(expected));
                prop_assert_eq!(regex.is_match(&text, free), Ok(oracle.is_match(text.as_bytes())));
                let long = text.clone() + &" ".repeat(MAX_BACKTRACKED_BYTES);
                let expected = oracle.find_at(long.as_bytes(), from).map(|m| m.range());
                prop_assert_eq!(regex.find(&long, from, free), Ok(expected));
            }
            let captures = oracle.captures_at(text.as_bytes(), from);
            let group = |index| Some(captures.as_ref()?.get(index)?.range());
            let expected = (0..oracle.captures_len()).map(group).collect();
            prop_assert_eq!(compile(Groups::Captured).captures(&text, from, free), Ok(expected));
        }
    }
}
