//! What a file in a directory or an archive is for, going by where the tools that make bundles
//! put it: Troubleshoot, `oc adm must-gather` and `kubectl cluster-info dump`.

use std::path::Path;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use crate::runtime::scan::logs::LogName;
use crate::supply::files::has_extension;

pub(super) const EXTENSIONS: [&str; 5] = ["json", "jsonl", "ndjson", "yaml", "yml"];

/// A zip that was made on Windows may have either.
pub(super) const SEPARATORS: [char; 2] = ['/', '\\'];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Role {
    Objects,
    Log(LogName),
    /// The logs of all of a Pod's containers, each under a title.
    DumpedLogs,
    /// When a must-gather started and ended.
    Timestamps,
    Archive,
}

impl Role {
    /// Only the end of `path` counts, so a bundle may lie anywhere.
    pub(super) fn of(path: &str) -> Option<Self> {
        let parts: Vec<_> = path.split(SEPARATORS).collect();
        let file = *parts.last()?;
        match parts[..] {
            [.., "cluster-resources", "pods", "logs", namespace, pod, _]
                if file.ends_with(".log") && !file.ends_with("-logs-errors.log") =>
            {
                LogName::of_file(namespace, pod, file, "-previous").map(Self::Log)
            }
            [
                ..,
                "namespaces",
                namespace,
                "pods",
                pod,
                _,
                container,
                "logs",
                "current.log" | "previous.log",
            ] => Some(Self::Log(LogName {
                is_previous: file == "previous.log",
                has_timestamps: true,
                ..LogName::new(namespace, pod, container)
            })),
            [.., "logs.txt"] => Some(Self::DumpedLogs),
            [.., "timestamp"] => Some(Self::Timestamps),
            _ => {
                let unzipped = Path::new(file.strip_suffix(".gz").unwrap_or(file));
                if has_extension(unzipped, &EXTENSIONS) {
                    return Some(Self::Objects);
                }
                has_extension(unzipped, &["tar", "tgz", "zip"]).then_some(Self::Archive)
            }
        }
    }
}

/// When a bundle says that it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Capture {
    pub(crate) time: Timestamp,
    /// If not, the time was read as UTC.
    pub(crate) has_zone: bool,
}

impl Capture {
    /// The last time in a must-gather's `timestamp`, whose lines are as Go prints them:
    /// `2026-01-01 09:30:00.5 +0100 CET m=+0.1`.
    pub(super) fn in_timestamps(text: &str) -> Option<Self> {
        let parse = |line: &str| {
            let words: Vec<_> = line.split(' ').take(3).collect();
            Timestamp::strptime("%Y-%m-%d %H:%M:%S%.f %z", words.join(" ")).ok()
        };
        Some(Self {
            time: text.lines().filter_map(parse).max()?,
            has_zone: true,
        })
    }

    /// The time in the name of the support bundle that holds `path`.
    ///
    /// That is a local time with no zone. When the file was `written`, which a tar archive records
    /// in UTC, shows the zone.
    pub(super) fn in_path(path: &str, written: Option<Timestamp>) -> Option<Self> {
        /// Every zone is a multiple of this away from UTC, and most collections take less.
        const ZONE_STEP_SECONDS: i64 = 15 * 60;
        const FARTHEST_ZONE: SignedDuration = SignedDuration::from_hours(15);

        let (_, named) = path.rsplit_once("support-bundle-")?;
        let local = named.get(.."2026-01-01T00_00_00".len())?;
        let local = DateTime::strptime("%Y-%m-%dT%H_%M_%S", local).ok()?;
        let time = Offset::UTC.to_timestamp(local).ok()?;

        let lag = written.map(|written| written.duration_since(time));
        let lag = lag.filter(|lag| lag.abs() < FARTHEST_ZONE);
        let steps = lag
            .unwrap_or_default()
            .as_secs()
            .div_euclid(ZONE_STEP_SECONDS);
        let zone = SignedDuration::from_secs(steps * ZONE_STEP_SECONDS);
        Some(Self {
            time: time.checked_add(zone).ok()?,
            has_zone: lag.is_some(),
        })
    }
}
