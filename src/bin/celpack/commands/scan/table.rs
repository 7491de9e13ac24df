//! Prints a page on a terminal, within its width.

use std::io::{self, Write};

use anstyle::Style;
use celpack::internal::printable;
use celpack::report::Severity;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::page::{Block, Body, Page, Section};
use crate::output::{self, BLUE, BOLD, DIM, GREEN, RED, YELLOW};

/// The width of a label, and how far those of a block are indented.
const LABEL: usize = 10;
const INDENT: usize = 2;

pub(super) struct Table<'o> {
    out: &'o mut dyn Write,
    width: usize,
}

impl<'o> Table<'o> {
    pub(super) fn new(out: &'o mut dyn Write) -> Self {
        let width = output::width();
        Self { out, width }
    }

    pub(super) fn page(&mut self, page: &Page) -> io::Result<()> {
        let mut blocks = page.blocks.iter().peekable();
        while let Some(block) = blocks.next() {
            self.block(block)?;
            // Bare titles stand together.
            let is_bare = |it: &Block| it.sections.is_empty();
            if !is_bare(block) || !blocks.peek().is_some_and(|next| is_bare(next)) {
                writeln!(self.out)?;
            }
        }
        self.footer(&page.footer, &page.totals)
    }

    pub(super) fn footer(&mut self, sections: &[Section], totals: &str) -> io::Result<()> {
        sections.iter().try_for_each(|it| self.section(it, 0))?;
        for line in wrap(totals, self.width, self.width) {
            writeln!(self.out, "{line}")?;
        }
        Ok(())
    }

    fn block(&mut self, block: &Block) -> io::Result<()> {
        let title = format!("{}: {}", block.subject, block.cause);
        let (style, room) = (style(block.severity), self.width - LABEL);
        let mut label = block.severity.to_string();
        for line in wrap(&printable(&title), room, room) {
            let label = std::mem::take(&mut label);
            writeln!(
                self.out,
                "{style}{label:<LABEL$}{style:#}{BOLD}{line}{BOLD:#}"
            )?;
        }
        self.details(&block.sections)
    }

    pub(super) fn details(&mut self, sections: &[Section]) -> io::Result<()> {
        sections.iter().try_for_each(|it| self.section(it, INDENT))
    }

    fn section(&mut self, section: &Section, indent: usize) -> io::Result<()> {
        let style = match section.label {
            "error" => RED,
            "gone" | "fix" => GREEN,
            _ => DIM,
        };
        if matches!(section.body, Body::Break) {
            return writeln!(self.out);
        }
        let mut label = section.label;
        for line in rows(&section.body, self.width - indent - LABEL) {
            let label = std::mem::take(&mut label);
            writeln!(
                self.out,
                "{:indent$}{style}{label:<LABEL$}{style:#}{}",
                "",
                line.trim_end()
            )?;
        }
        Ok(())
    }
}

/// How wide a line of a block can be.
pub(super) fn room() -> usize {
    output::width() - INDENT - LABEL
}

pub(super) fn style(severity: Severity) -> Style {
    match severity {
        Severity::Critical => RED,
        Severity::Warning => YELLOW,
        _ => BLUE,
    }
}

/// The escaped lines of `body`. Only a link or a command's argument can be wider than `room`.
fn rows(body: &Body, room: usize) -> Vec<String> {
    let mut rows = Vec::new();
    let mut add = |margin: &str, next_margin: &str, text: &str| {
        let [first, next] = [margin, next_margin].map(|it| room.saturating_sub(it.width()));
        let mut margin = margin;
        for line in wrap(&printable(text), first, next) {
            rows.push(format!("{margin}{line}"));
            margin = next_margin;
        }
    };
    match body {
        Body::Prose(text) => add("", "", &Vec::from_iter(text.split_whitespace()).join(" ")),
        Body::Lines(lines) => {
            for line in lines {
                add(&line.margin, &line.next_margin, &line.text);
            }
        }
        Body::Diff(diff) => diff.lines().for_each(|line| add("", "    ", line)),
        Body::Commands(commands) => {
            for command in commands {
                rows.extend(wrap_command(&printable(command), room));
            }
        }
        Body::Link(url) => rows.push(printable(url).into_owned()),
        Body::Break => {}
    }
    rows
}

/// Breaks at spaces, and within a word only if that is longer than a line.
fn wrap(mut text: &str, first_room: usize, next_room: usize) -> Vec<&str> {
    /// Margins may take all of a narrow terminal.
    const MIN_ROOM: usize = 8;

    let (mut lines, mut room) = (Vec::new(), first_room.max(MIN_ROOM));
    let next_room = next_room.max(MIN_ROOM);
    while let Some(end) = overflow(text, room) {
        let (fitting, rest) = text.split_at(end);
        let space = fitting.rfind(' ').filter(|_| !rest.starts_with(' '));
        let space = space.filter(|&at| {
            let (before, after) = text.split_at(at + 1);
            let word = after.split(' ').next().unwrap_or_default();
            !before.trim().is_empty() && overflow(word, next_room).is_none()
        });
        // An image, a URL or JSON is easier to read if it breaks between its parts.
        let joint = fitting.rfind(['/', ',']).map(|at| at + 1);
        let joint = joint.filter(|&at| at > end / 2 && !rest.starts_with(' '));
        let (line, rest) = text.split_at(space.or(joint).unwrap_or(end));
        lines.push(line);
        (text, room) = (rest.trim_start_matches(' '), next_room);
    }
    if !text.is_empty() || lines.is_empty() {
        lines.push(text);
    }
    lines
}

/// Where the first character that does not fit in `room` begins.
fn overflow(text: &str, room: usize) -> Option<usize> {
    let mut used = 0;
    text.find(|c: char| {
        used += c.width().unwrap_or(0);
        used > room
    })
}

/// Breaks with a backslash between words, so that it can still be pasted into a shell.
fn wrap_command(command: &str, room: usize) -> Vec<String> {
    let (mut quote, mut is_escaped) = (None, false);
    let words = command.split(|c| {
        let is_literal = std::mem::take(&mut is_escaped);
        match (quote, c) {
            _ if is_literal => {}
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '\'' | '"') => quote = Some(c),
            // A comment runs to the end.
            (None, '#') => quote = Some('\n'),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
        c == ' ' && quote.is_none() && !is_literal
    });
    let (mut lines, mut line) = (Vec::new(), String::new());
    let mut words = words.peekable();
    while let Some(word) = words.next() {
        // A flag stays with its value.
        let word = match words.next_if(|next| word.starts_with('-') && !next.starts_with('-')) {
            Some(value) => format!("{word} {value}"),
            None => word.to_owned(),
        };
        if line.is_empty() {
            line = word;
        } else if line.width() + word.width() + " ".len() + " \\".len() > room {
            lines.push(format!("{line} \\"));
            line = format!("  {word}");
        } else {
            line = format!("{line} {word}");
        }
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_breaks_between_words_where_it_can() {
        assert_eq!(wrap("one two three four", 9, 10), ["one two", "three four"]);
        assert_eq!(wrap("at abcdefghijkl", 8, 8), ["at abcde", "fghijkl"]);
        assert_eq!(
            wrap("  日本語のログです", 9, 9),
            ["  日本語", "のログで", "す"]
        );
        assert_eq!(wrap("r.example/app:1", 12, 12), ["r.example/", "app:1"]);
        assert_eq!(wrap("", 8, 8), [""]);
    }

    #[test]
    fn a_command_never_breaks_within_quotes() {
        let lines = wrap_command(r#"echo 'a b'\''c d' "e \" f" g\ h # i j"#, 8);
        let words = [
            "echo \\",
            r"  'a b'\''c d' \",
            r#"  "e \" f" \"#,
            r"  g\ h \",
            "  # i j",
        ];
        assert_eq!(lines, words);
    }
}
