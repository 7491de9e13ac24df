//! `--now`.

use std::time::SystemTime;

#[derive(clap::Args)]
pub(crate) struct TimeArgs {
    /// The time that expressions see, such as 2026-01-01T00:00:00Z [default: when a bundle was captured, or the present]
    #[arg(long, value_name = "TIME", value_parser = parse)]
    now: Option<SystemTime>,
}

impl TimeArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.now.is_some()
    }

    pub(crate) fn now(&self) -> SystemTime {
        self.now.unwrap_or_else(SystemTime::now)
    }
}

fn parse(text: &str) -> Result<SystemTime, &'static str> {
    let time = text.parse::<jiff::Timestamp>().and_then(TryInto::try_into);
    time.map_err(|_| "expected a time such as 2026-01-01T00:00:00Z")
}
