//! Times on the command line.

use std::time::SystemTime;

/// Parses a time such as `2026-01-01T00:00:00Z`.
pub(crate) fn parse(text: &str) -> Result<SystemTime, jiff::Error> {
    text.parse::<jiff::Timestamp>()?.try_into()
}
