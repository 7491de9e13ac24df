//! Tells when a pack was refused because something, nearly always Git, converted its line ends.

use std::collections::HashSet;

use crate::supply::files::{Digest, Files, SUM};
use crate::{Error, ErrorKind};

/// Gives `refusal` that cause as its hint, if the files show it.
pub(super) fn explain(refusal: Error, files: &Files) -> Error {
    match converted_file(files).filter(|_| refusal.kind() == ErrorKind::Untrusted) {
        Some(path) => refusal.with_hint(format!(
            "the line ends of `{path}` were converted, as Git does with core.autocrlf: put \
             `* -text` in .gitattributes, and restore the files as they were signed"
        )),
        None => refusal,
    }
}

fn converted_file(files: &Files) -> Option<&str> {
    let sum = str::from_utf8(files.get(SUM)?).ok()?;
    if sum.contains("\r\n") {
        return Some(SUM);
    }
    let lines: HashSet<_> = sum.lines().filter_map(|it| it.split_once("  ")).collect();
    files.iter().find_map(|(path, bytes)| {
        let is_listed = |text: &str| lines.contains(&(Digest::of(text).hex().as_str(), path));
        let text = str::from_utf8(bytes).ok().filter(|text| !is_listed(text))?;
        let unix = text.replace("\r\n", "\n");
        (is_listed(&unix) || is_listed(&unix.replace('\n', "\r\n"))).then_some(path)
    })
}
