//! The traces that `CELPACK_LOG` asks for.

use std::env;
use std::io::{self, Write};

use celpack::Error;
use celpack::internal::printable;
use celpack::redact::redact;
use tracing_subscriber::EnvFilter;

use crate::{invalid, output};

const VARIABLE: &str = "CELPACK_LOG";

/// A daemon has nothing but its log to speak through, so it needs no asking.
pub(crate) fn start(is_daemon: bool) -> Result<(), Error> {
    let asked = env::var_os(VARIABLE).filter(|it| !it.is_empty());
    let Some(filter) = asked.or(is_daemon.then(|| "celpack=info".into())) else {
        return Ok(());
    };
    let filter = EnvFilter::try_new(filter.to_string_lossy()).map_err(|error| {
        invalid(format!("{VARIABLE}: {error}"))
            .with_hint("write a level, as in `debug` or `celpack=debug`")
    })?;
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(|| Line)
        .init();
    Ok(())
}

/// Takes one event at a time. Other crates log what a server said, so each is made one safe line.
struct Line;

impl Write for Line {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        output::remark(printable(&redact(text.trim_end())));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
