//! Finds private keys, even where a log has lost their first or last lines.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

/// Base64 this long is taken for a line of a key, whose full lines have 64 or 70 characters.
const MIN_LINE_BYTES: usize = 40;
/// The longest `-----BEGIN ... ` before `PRIVATE KEY`, and the longest rest after it.
const MAX_LABEL_BYTES: usize = 32;

static LABEL: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("PRIVATE KEY"));

pub(super) fn find(text: &[u8], spans: &mut Vec<Range<usize>>) {
    let mut open = None;
    let mut previous_end = 0;
    for marker in LABEL.find_iter(text).filter_map(|at| Marker::at(text, at)) {
        if marker.begins {
            open.get_or_insert(marker.span.start);
        } else {
            let lost_start = || body_start(text, previous_end..marker.span.start);
            spans.push(open.take().unwrap_or_else(lost_start)..marker.span.end);
            previous_end = marker.span.end;
        }
    }
    // Lines may carry any prefix, and other output may come between them, so nothing tells where a
    // key without its last line stops.
    spans.extend(open.map(|start| start..text.len()));
}

/// The first or last line of a key.
struct Marker {
    begins: bool,
    span: Range<usize>,
}

impl Marker {
    fn at(text: &[u8], label: usize) -> Option<Self> {
        let from = label.saturating_sub(MAX_LABEL_BYTES);
        let head = text.get(from..label)?;
        let (begin, end) = (
            memmem::rfind(head, b"-BEGIN "),
            memmem::rfind(head, b"-END "),
        );
        let word = from + begin.max(end)?;
        let is_dash = |byte: &&u8| **byte == b'-';
        let leading = text.get(..word)?.iter().rev().take(4).take_while(is_dash);

        let after = label + LABEL.needle().len();
        let after = after
            + if text.get(after..)?.starts_with(b" BLOCK") {
                6
            } else {
                0
            };
        let trailing = text.get(after..)?.iter().take(5).take_while(is_dash);
        Some(Self {
            begins: begin > end,
            span: word - leading.count()..after + trailing.count(),
        })
    }
}

/// Where a key with no first line starts: at the first long run of base64 in `before` its last
/// line, or failing that, a line earlier, since the line before the last may be short.
fn body_start(text: &[u8], before: Range<usize>) -> usize {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let head = text.get(before.clone()).unwrap_or_default();
    let mut at = before.start;
    for run in head.split(|byte| !is_base64(byte)) {
        if run.len() >= MIN_LINE_BYTES {
            return at;
        }
        at += run.len() + 1;
    }
    let mut line_breaks = memchr::memrchr_iter(b'\n', head);
    before.start + line_breaks.nth(1).map_or(0, |at| at + 1)
}
