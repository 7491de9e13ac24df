//! What a report tells a person, and in what order. The table and Markdown both print this page.
//!
//! Its text is not yet escaped: that is for whatever prints it.

mod block;
mod evidence;
mod fix;
mod footer;
mod incident;
mod tree;
pub(super) mod words;

use std::collections::{HashMap, HashSet};

use celpack::internal::{self, Narrowed, Novelty};
use celpack::report::{Finding, Severity};

pub(super) use block::{details, guidance};
pub(super) use footer::{gaps, totals};

use self::incident::Incident;

/// How many blocks have their details, and how many have at least their title.
const DETAILED_BLOCKS: usize = 8;
const TITLED_BLOCKS: usize = 24;

pub(super) struct Page {
    pub(super) blocks: Vec<Block>,
    pub(super) footer: Vec<Section>,
    pub(super) totals: String,
}

/// One problem, or several that are alike.
pub(super) struct Block {
    pub(super) severity: Severity,
    pub(super) subject: String,
    /// With whether it is pending, new or unchanged.
    pub(super) cause: String,
    pub(super) sections: Vec<Section>,
}

pub(super) struct Section {
    pub(super) label: &'static str,
    pub(super) body: Body,
}

pub(super) enum Body {
    /// Our words or a pack's, and nothing from a cluster.
    Prose(String),
    Lines(Vec<Line>),
    Diff(String),
    Commands(Vec<String>),
    Link(String),
    /// A gap between two findings of one block.
    Break,
}

/// Text after a margin. Where it is wrapped, it goes on after `next_margin`.
pub(super) struct Line {
    pub(super) margin: String,
    pub(super) next_margin: String,
    pub(super) text: String,
}

/// How to compose a page.
pub(super) struct Options {
    /// Whether nothing is folded or left out.
    pub(super) is_wide: bool,
    /// How wide a line of a block can be. Lists name fewer members to fit in it.
    pub(super) room: usize,
    /// The flags that take `celpack apply` to the same config and cluster as the scan.
    pub(super) apply_flags: Vec<(&'static str, String)>,
}

/// What every block of one page needs.
struct Context<'r> {
    options: &'r Options,
    touching: &'r HashSet<String>,
    by_id: HashMap<&'r str, &'r Finding>,
}

impl Page {
    pub(super) fn new(narrowed: &Narrowed, options: &Options) -> Self {
        let report = &narrowed.report;
        let all = [report.findings(), report.pending(), report.silenced()];
        let context = Context {
            options,
            touching: &narrowed.touching,
            by_id: all.into_iter().flatten().map(|it| (it.id(), it)).collect(),
        };
        let pending = internal::pending_problems(report);
        let incidents = Incident::list(report, &pending);
        let has_worse_than_info = incidents.iter().any(|it| it.severity() > Severity::Info);
        let mut groups = if options.is_wide {
            incidents.into_iter().map(|it| vec![it]).collect()
        } else {
            Incident::fold(incidents)
        };
        let untitled = groups.split_off(options.limit(TITLED_BLOCKS).min(groups.len()));

        let mut blocks = Vec::new();
        for (position, alike) in groups.iter().enumerate() {
            let is_aside = alike.iter().any(|it| {
                it.novelty() == Some(Novelty::Unchanged)
                    || (it.severity() == Severity::Info && has_worse_than_info)
            });
            let is_detailed = options.is_wide || (position < DETAILED_BLOCKS && !is_aside);
            blocks.extend(Block::new(alike, is_detailed, &context));
        }
        let untitled = untitled.iter().map(Vec::len).sum();
        Self {
            blocks,
            footer: footer::sections(narrowed, untitled, options),
            totals: totals(report),
        }
    }
}

impl Options {
    /// How many of something to show, where a table has room for `most`.
    fn limit(&self, most: usize) -> usize {
        if self.is_wide { usize::MAX } else { most }
    }
}

impl Context<'_> {
    /// Whether `--for` asks about this finding. Such a one is named before others.
    fn touches(&self, finding: &Finding) -> bool {
        self.touching.contains(finding.id())
    }
}

impl Section {
    const BREAK: Self = Self {
        label: "",
        body: Body::Break,
    };

    fn prose(label: &'static str, text: impl Into<String>) -> Self {
        let body = Body::Prose(text.into());
        Self { label, body }
    }

    fn lines(label: &'static str, lines: Vec<Line>) -> Self {
        let body = Body::Lines(lines);
        Self { label, body }
    }

    /// One paragraph that may hold text from a cluster.
    pub(super) fn text(label: &'static str, text: impl Into<String>) -> Self {
        Self::lines(label, vec![Line::new("", "", text)])
    }
}

impl Line {
    fn new(margin: &str, next_margin: &str, text: impl Into<String>) -> Self {
        Self {
            margin: margin.to_owned(),
            next_margin: next_margin.to_owned(),
            text: text.into(),
        }
    }
}
