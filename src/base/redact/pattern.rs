//! A pack's own pattern, which is not trusted to be quick.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use regex_automata::Input;
use regex_automata::hybrid::dfa;
use regex_automata::hybrid::regex::{Cache, Regex};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;

use crate::Error;
use crate::base::yaml::Spanned;

const MAX_PATTERN_BYTES: usize = 1024;
const MAX_COMPILED_BYTES: usize = 128 << 10;
/// The memory for a pattern's states, in each direction. Filling it ends the search.
const MAX_STATE_BYTES: usize = 1 << 20;
/// How often a pattern may read each byte. One search is linear, but the searches for all matches
/// of a pattern such as `a.*b|a` each read to the end.
const MAX_PASSES: usize = 16;
/// Short texts are spared that limit.
const FREE_BYTES: usize = 64 << 10;

/// A regular expression whose matches are hidden. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Pattern(Arc<Compiled>);

struct Compiled {
    regex: Regex,
    idle_caches: Mutex<Vec<Cache>>,
}

impl Pattern {
    /// Classes such as `\w` and `\b` are ASCII, as in RE2. `^` and `$` match at every line, so that
    /// a line is hidden in a log if it would be hidden alone.
    pub(crate) fn compile(source: &Spanned<String>) -> Result<Self, Error> {
        if source.len() > MAX_PATTERN_BYTES {
            let message = format!("a pattern may be at most {MAX_PATTERN_BYTES} bytes long");
            return Err(source.error(message));
        }
        let syntax = syntax::Config::new()
            .unicode(false)
            .utf8(false)
            .multi_line(true)
            .crlf(true);
        let parsed = syntax::parse_with(source, &syntax).map_err(|e| syntax_error(source, &e))?;
        if parsed.properties().minimum_len() == Some(0) {
            let error = source.error("the pattern can match empty text");
            return Err(error.with_hint("use `+` in place of `*` or `?`, or add a fixed prefix"));
        }
        if parsed.properties().look_set().contains_word_unicode() {
            return Err(source.error(r"`\b` is not supported under `(?u)`"));
        }

        let states = dfa::Config::new()
            .cache_capacity(MAX_STATE_BYTES)
            .minimum_cache_clear_count(Some(0));
        let program = thompson::Config::new()
            .utf8(false)
            .nfa_size_limit(Some(MAX_COMPILED_BYTES));
        let built = Regex::builder()
            .syntax(syntax)
            .thompson(program)
            .dfa(states)
            .build(source);
        let regex = built.map_err(|_| {
            let limit = MAX_COMPILED_BYTES >> 10;
            let error = source.error(format!("the pattern compiles to more than {limit} KiB"));
            error.with_hint("lower its repetition counts")
        })?;
        Ok(Self(Arc::new(Compiled {
            regex,
            idle_caches: Mutex::default(),
        })))
    }

    /// Adds the matches in `text`. What the pattern is too slow to search is hidden too.
    pub(super) fn find(&self, text: &str, spans: &mut Vec<Range<usize>>) {
        let Compiled { regex, idle_caches } = &*self.0;
        let idle = || idle_caches.lock().unwrap_or_else(PoisonError::into_inner);
        let used = idle().pop();

        // States left by other texts must not change the result, so only a fresh cache may fail.
        let known = spans.len();
        for mut cache in used
            .into_iter()
            .chain(std::iter::once_with(|| regex.create_cache()))
        {
            spans.truncate(known);
            match search(regex, &mut cache, text, spans) {
                Ok(()) => return idle().push(cache),
                Err(unsearched) => spans.push(unsearched),
            }
        }
    }
}

/// Adds matches until the text ends, or gives the part that was not searched.
fn search(
    regex: &Regex,
    cache: &mut Cache,
    text: &str,
    spans: &mut Vec<Range<usize>>,
) -> Result<(), Range<usize>> {
    let bytes_read = |cache: &Cache| cache.as_parts().0.search_total_len();
    let limit = bytes_read(cache).saturating_add(FREE_BYTES + MAX_PASSES * text.len());
    let mut rest = 0..text.len();
    while bytes_read(cache) <= limit {
        match regex.try_search(cache, &Input::new(text).range(rest.clone())) {
            Ok(None) => return Ok(()),
            Ok(Some(found)) => {
                spans.push(found.range());
                rest.start = found.end();
            }
            Err(_) => break,
        }
    }
    Err(rest)
}

fn syntax_error(source: &Spanned<String>, error: &regex_syntax::Error) -> Error {
    let (span, cause) = match error {
        regex_syntax::Error::Parse(error) => (error.span(), error.kind().to_string()),
        regex_syntax::Error::Translate(error) => (error.span(), error.kind().to_string()),
        _ => return source.error("invalid pattern"),
    };
    let message = format!("invalid pattern: {cause}");
    source
        .error_within(span.start.offset..span.end.offset, message)
        .with_hint("the syntax is RE2's; start with `(?u)` to use classes beyond ASCII")
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pattern").finish_non_exhaustive()
    }
}
