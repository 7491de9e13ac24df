//! Writes to standard output and standard error, in colour on a terminal.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstyle::{AnsiColor, Style};
use celpack::{Error, ErrorKind};
use serde::Serialize;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BLUE: Style = AnsiColor::Blue.on_default().bold();

/// Runs `print` on standard output. A reader that has left, as `head` does, is no error.
pub(crate) fn write(print: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match print(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(
            ErrorKind::Retry,
            format!("cannot write the output: {error}"),
        )),
        _ => Ok(()),
    }
}

pub(crate) fn line(text: impl Display) -> Result<(), Error> {
    write(|out| writeln!(out, "{text}"))
}

pub(crate) fn json(value: &impl Serialize) -> Result<(), Error> {
    write(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })
}

pub(crate) fn error(error: &Error) {
    remark(format_args!("{RED}error:{RED:#} {error:#}"));
}

/// Writes a line to standard error.
pub(crate) fn remark(text: impl Display) {
    // With standard error gone, there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{text}");
}
