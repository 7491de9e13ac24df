//! Writes to standard output and standard error, in colour on a terminal.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::{AnsiColor, Style};
use celpack::internal::{printable_json, to_yaml};
use celpack::{Error, ErrorKind};
use serde::Serialize;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BLUE: Style = AnsiColor::Blue.on_default().bold();

static CLOSED: AtomicBool = AtomicBool::new(false);

/// The values of `--output`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    #[value(alias = "text")]
    Table,
    /// For programs
    Json,
    /// The same, as YAML
    Yaml,
}

impl Format {
    /// Prints `value`, or for people what `table` writes.
    pub(crate) fn print(
        self,
        value: &impl Serialize,
        table: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        match self {
            Self::Table => write(table),
            Self::Json => json(value),
            Self::Yaml => yaml(value),
        }
    }
}

/// Runs `print` on standard output. A reader that has left, as `head` does, is no error.
pub(crate) fn write(print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    outcome(print(&mut out).and_then(|()| out.flush()))
}

fn outcome(written: io::Result<()>) -> Result<(), Error> {
    match written {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
            CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        Err(error) => Err(Error::new(
            ErrorKind::Retry,
            format!("cannot write the output: {error}"),
        )),
    }
}

/// Whether a write has found that the reader of standard output has left.
pub(crate) fn is_closed() -> bool {
    CLOSED.load(Ordering::Relaxed)
}

pub(crate) fn line(text: impl Display) -> Result<(), Error> {
    write(|out| writeln!(out, "{text}"))
}

pub(crate) fn json(value: &impl Serialize) -> Result<(), Error> {
    // It has no colours to strip.
    let mut out = BufWriter::with_capacity(64 << 10, PrintableJson(io::stdout().lock()));
    let written = serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from);
    outcome(
        written
            .and_then(|()| writeln!(out))
            .and_then(|()| out.flush()),
    )
}

/// Passes on JSON as [`printable_json`] does. No write may end within a character.
struct PrintableJson<W>(W);

impl<W: Write> Write for PrintableJson<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let json = str::from_utf8(bytes).map_err(io::Error::other)?;
        self.0.write_all(printable_json(json).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub(crate) fn json_line(value: &impl Serialize) -> Result<(), Error> {
    write(|out| writeln!(out, "{}", printable_json(&serde_json::to_string(value)?)))
}

pub(crate) fn yaml(value: &impl Serialize) -> Result<(), Error> {
    let text = to_yaml(value)?;
    write(|out| out.write_all(text.as_bytes()))
}

/// Each document starts with `---`: kubectl takes a stream that starts with `{` for JSON.
pub(crate) fn yaml_stream(values: &[impl Serialize]) -> Result<(), Error> {
    values
        .iter()
        .try_for_each(|value| line("---").and_then(|()| yaml(value)))
}

/// How many columns a table may take: `COLUMNS`, or else what the terminal has.
pub(crate) fn width() -> usize {
    const WITHOUT_TERMINAL: usize = 100;
    const NARROWEST: usize = 40;

    let asked = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok());
    let actual = || Some(terminal_size::terminal_size_of(io::stdout())?.0.0.into());
    asked
        .or_else(actual)
        .unwrap_or(WITHOUT_TERMINAL)
        .max(NARROWEST)
}

/// `1 object`, `2 objects`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One word to a POSIX shell, for a command that is meant to be pasted.
pub(crate) fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:@".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub(crate) fn error(error: &Error) {
    remark(format_args!("{RED}error:{RED:#} {error:#}"));
}

pub(crate) fn warning(text: impl Display) {
    remark(format_args!("{YELLOW}warning:{YELLOW:#} {text:#}"));
}

/// Writes a line to standard error.
pub(crate) fn remark(text: impl Display) {
    // With standard error gone, there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{text}");
}
