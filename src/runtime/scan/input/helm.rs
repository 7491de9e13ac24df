//! Passes over what `helm install --dry-run` and `helm get all` print around a release's objects.

use super::split::{Splitter, starts_document};
use super::window::LINE_START_BYTES;

const MANIFEST: &[u8] = b"MANIFEST:";
const NOTES: &[u8] = b"NOTES:";

impl Splitter<'_> {
    /// Consumes the part of Helm's report that starts here, if one does.
    pub(super) fn skip_helm_report(&mut self) -> bool {
        let text = self.window.peek(LINE_START_BYTES);
        if starts_release(text) || is_line(text, MANIFEST) {
            // Helm prints `{}` where a release has no values.
            self.window.skip_to_line(|line| {
                is_line(line, NOTES) || starts_document(line) && !is_line(line, b"{}")
            });
        } else if is_line(text, NOTES) {
            // Notes are prose with no end mark, so whatever may be an object ends them.
            self.window.skip_to_line(|line| {
                let starts_array = is_line(line, b"[") || line.starts_with(b"[{");
                starts_array
                    || line.starts_with(b"apiVersion:")
                    || starts_document(line) && !line.starts_with(b"`")
            });
        } else {
            return false;
        }
        true
    }
}

/// Whether a line ends the object before it, for which Helm prints no `---`.
pub(super) fn resumes_report(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'M' | b'N' | b'R'))
        && (is_line(line, MANIFEST) || is_line(line, NOTES) || starts_release(line))
}

fn starts_release(text: &[u8]) -> bool {
    let mut lines = text.split(|&byte| byte == b'\n');
    text.starts_with(b"Release \"")
        || text.starts_with(b"NAME: ")
            && lines
                .nth(1)
                .is_some_and(|it| it.starts_with(b"LAST DEPLOYED: "))
}

fn is_line(text: &[u8], line: &[u8]) -> bool {
    matches!(text.strip_prefix(line), Some([] | [b'\r' | b'\n', ..]))
}
