//! The flags that choose what `scan` shows.

use std::path::PathBuf;

use celpack::Error;
use celpack::internal::{self, Baseline, LabelSelector, Question, Target};
use celpack::report::Severity;

#[derive(clap::Args)]
#[command(next_help_heading = "What to show")]
pub(super) struct QuestionArgs {
    /// Only the problems that touch this object or what it owns, such as deploy/web
    #[arg(long = "for", value_name = "KIND/NAME", conflicts_with_all = ["watch", "explain"])]
    target: Option<Target>,
    /// Only findings on objects with these labels, such as app=web,tier!=db
    #[arg(short = 'l', long, value_name = "LABELS", conflicts_with_all = ["watch", "explain"])]
    selector: Option<LabelSelector>,
    /// Only findings with this detection or diagnosis, or those of PACK/*; repeatable
    #[arg(
        long = "rule",
        value_name = "RULE",
        value_delimiter = ',',
        conflicts_with = "explain"
    )]
    rules: Vec<String>,
    /// Only findings that are at least this severe
    #[arg(long, value_name = "SEVERITY", conflicts_with = "explain")]
    min_severity: Option<Least>,
    /// Compare with what an earlier `-o json` printed; only new problems give status 1
    #[arg(long, value_name = "REPORT.json", conflicts_with_all = ["watch", "explain"])]
    baseline: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Least {
    Info,
    Warning,
    Critical,
}

impl QuestionArgs {
    pub(super) fn question(&self) -> Question {
        Question {
            target: self.target.clone(),
            namespace: None,
            selector: self.selector.clone(),
            rules: self.rules.clone(),
            min_severity: self.min_severity.map(|least| match least {
                Least::Info => Severity::Info,
                Least::Warning => Severity::Warning,
                Least::Critical => Severity::Critical,
            }),
        }
    }

    pub(super) fn baseline(&self) -> Result<Option<Baseline>, Error> {
        self.baseline
            .as_deref()
            .map(internal::read_baseline)
            .transpose()
    }
}
