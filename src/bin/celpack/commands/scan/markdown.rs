//! Prints a page as Markdown, for a ticket.
//!
//! All that came from a cluster is set as code. A backslash would not do: GitHub and GitLab look for
//! mentions, references and bare URLs in the text that is left after escapes are undone.

use std::io::{self, Write};

use celpack::internal::printable;

use super::page::{Body, Page, Section};

pub(super) fn print(out: &mut dyn Write, page: &Page) -> io::Result<()> {
    writeln!(out, "# Cluster report\n\n{}.", page.totals)?;
    for block in &page.blocks {
        let (subject, cause) = (code(&block.subject), prose(&block.cause));
        writeln!(out, "\n## {}: {subject}: {cause}", block.severity)?;
        block.sections.iter().try_for_each(|it| section(out, it))?;
    }
    if !page.footer.is_empty() {
        writeln!(out, "\n## Notes")?;
    }
    page.footer.iter().try_for_each(|it| section(out, it))
}

fn section(out: &mut dyn Write, section: &Section) -> io::Result<()> {
    let label = match section.label.split_at_checked(1) {
        Some((initial, rest)) => format!("**{}{rest}:** ", initial.to_uppercase()),
        None => String::new(),
    };
    let (language, lines) = match &section.body {
        Body::Prose(text) => return writeln!(out, "\n{label}{}", prose(text)),
        Body::Link(url) => return writeln!(out, "\n{label}{}", link(url)),
        Body::Lines(lines) => match &lines[..] {
            [only] => return writeln!(out, "\n{label}{}", code(&only.text)),
            _ => (
                "text",
                Vec::from_iter(lines.iter().map(|it| format!("{}{}", it.margin, it.text))),
            ),
        },
        Body::Break => return writeln!(out, "\n---"),
        Body::Diff(diff) => ("diff", diff.lines().map(str::to_owned).collect()),
        Body::Commands(commands) => ("sh", commands.clone()),
    };
    if !label.is_empty() {
        writeln!(out, "\n{}", label.trim_end())?;
    }
    let text = Vec::from_iter(lines.iter().map(|it| printable(it))).join("\n");
    let fence = fence(&text, 3);
    writeln!(out, "\n{fence}{language}\n{text}\n{fence}")
}

/// A pack's words. What it has between backticks stays code, and any but a plain word becomes code.
fn prose(text: &str) -> String {
    let mut written = String::new();
    for (position, part) in text.split('`').enumerate() {
        let is_quoted = position % 2 == 1;
        for piece in part.split_inclusive(|c: char| !is_quoted && c.is_whitespace()) {
            let rest = piece.trim_start_matches('(');
            let word = rest.trim_end_matches(|c: char| c.is_whitespace() || ").,:;?".contains(c));
            let is_plain = |c: char| c.is_alphanumeric() || "'-…".contains(c);
            if !is_quoted && word.chars().all(is_plain) {
                written += piece;
                continue;
            }
            let word = if is_quoted { piece } else { word };
            let (before, after) = piece.split_once(word).unwrap_or_default();
            written += before;
            // Two spans side by side would read as one longer fence.
            if written.ends_with('`') {
                written.push(' ');
            }
            written += &code(word);
            written += after;
        }
    }
    printable(&Vec::from_iter(written.split_whitespace()).join(" ")).into_owned()
}

fn link(url: &str) -> String {
    if url
        .chars()
        .all(|c| c.is_ascii_graphic() && !"<>".contains(c))
    {
        format!("<{url}>")
    } else {
        code(url)
    }
}

fn code(text: &str) -> String {
    let text = printable(text);
    let fence = fence(&text, 1);
    let padding = if text.is_empty() || text.contains('`') {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// More backticks than `text` has in a row, so that nothing in it can end the code.
fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packs_words_keep_their_code_and_gain_nothing_else() {
        for (text, written) in [
            (
                "Run `kubectl get po`, then wait.",
                "Run `kubectl get po`, then wait.",
            ),
            ("It failed. (pack/rule)", "It failed. (`pack/rule`)"),
            (
                "Ask @all, or www.a.example.",
                "Ask `@all`, or `www.a.example`.",
            ),
            ("![a](b) <img\nsrc=c>", "`![a](b`) `<img` `src=c>`"),
            ("@a`@b`@c ` @d", "`@a` `@b` `@c` ` @d`"),
        ] {
            assert_eq!(prose(text), written);
        }
    }
}
