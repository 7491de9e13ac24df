//! `celpack scan`.

mod explain;
mod markdown;
mod page;
mod progress;
mod question;
mod stats;
mod table;
mod watch;

use std::num::NonZeroU16;
use std::time::Duration;

use celpack::catalog::Catalog;
use celpack::cluster::prometheus::Prometheus;
use celpack::cluster::watch::Watcher;
use celpack::config::Config;
use celpack::internal::{self, Narrowed, Novelty, Question, check_namespace_name};
use celpack::query::Reader;
use celpack::report::{Report, Severity};
use celpack::scan::Scan;
use celpack::{Error, ErrorKind};

use self::page::{Options, Page};
use self::question::QuestionArgs;
use self::table::Table;
use crate::args::catalog::CatalogArgs;
use crate::args::cluster::ClusterArgs;
use crate::args::input::InputArgs;
use crate::args::prometheus::PrometheusArgs;
use crate::args::time::TimeArgs;
use crate::output;
use crate::{Status, invalid};

#[derive(clap::Args)]
#[command(mut_args(only_on_a_cluster))]
pub(crate) struct Args {
    #[command(flatten)]
    files: InputArgs,

    #[command(flatten)]
    catalog: CatalogArgs,

    /// Read a live cluster in place of files
    #[arg(long, conflicts_with = "inputs")]
    cluster: bool,

    /// Keep watching the cluster, and print each finding as it opens, changes and resolves
    #[arg(short, long, conflicts_with_all = ["now", "explain", "fail_on"])]
    watch: bool,

    #[command(flatten)]
    time: TimeArgs,

    /// Count every rule's `for` as run out; what opens early gets no plan
    #[arg(long, conflicts_with = "watch")]
    no_wait: bool,

    /// Show each rule's evaluations, cost and time, on standard error
    #[arg(long, conflicts_with = "watch")]
    stats: bool,

    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroU16>,

    /// Exit with 1 for a finding at least this severe
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    fail_on: Threshold,

    /// Show why this rule did or did not fire on each object
    #[arg(long, value_name = "RULE")]
    explain: Option<String>,

    /// How to print the report
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Layout,

    #[command(flatten)]
    question: QuestionArgs,

    #[command(flatten)]
    connection: ClusterArgs,

    #[command(flatten)]
    prometheus: PrometheusArgs,
}

/// clap waives `requires` beside a flag that conflicts with what is required, so both are needed.
fn only_on_a_cluster(flag: clap::Arg) -> clap::Arg {
    match flag.get_id().as_str() {
        "watch" | "kubeconfig" | "context" | "request_timeout" | "all_namespaces"
        | "chunk_size" => flag
            .requires("cluster")
            .conflicts_with_all(["inputs", "complete", "logs"]),
        _ => flag,
    }
}

/// The values of `--output`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Layout {
    /// Each problem with its root and its cause
    #[value(alias = "text")]
    Table,
    /// The same, with every finding in full
    Wide,
    /// For a ticket
    #[value(alias = "md")]
    Markdown,
    /// For programs
    Json,
    /// The same, as YAML
    Yaml,
}

/// The least severity that fails a scan, if any does.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Info,
    Warning,
    Critical,
    #[value(alias = "none")]
    Never,
}

impl Threshold {
    fn is_met_by(self, severity: Severity) -> bool {
        match self {
            Self::Info => severity >= Severity::Info,
            Self::Warning => severity >= Severity::Warning,
            Self::Critical => severity >= Severity::Critical,
            Self::Never => false,
        }
    }
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        if self.output == Layout::Markdown && (self.watch || self.explain.is_some()) {
            let why = "`-o markdown` prints a report, so it cannot go with --watch or --explain";
            return Err(invalid(why));
        }
        self.start_threads()?;
        let config = self.catalog.config()?;
        let stats = self.stats.then(stats::Stats::record).transpose()?;
        let mut catalog = config.load().await?;
        if self.stats {
            catalog = internal::profiled(catalog);
        }
        if self.no_wait {
            catalog = catalog.without_waiting();
        }
        if let Some(rule) = &self.explain {
            catalog = internal::explaining(&catalog, rule)?;
        }
        let mut question = self.question.question();
        catalog = internal::asking(&catalog, &question)?;
        let baseline = self.question.baseline()?;

        let prometheus = self.prometheus.connect(&config)?;
        if self.watch {
            return self.watch(config, prometheus, &question).await;
        }
        let mut report = if self.cluster {
            self.scan_cluster(&catalog, &prometheus, &mut question)
                .await?
        } else {
            question.namespace.clone_from(&self.connection.namespace);
            self.scan_files(&catalog, &prometheus).await?
        };
        if let Some(baseline) = baseline {
            baseline.compare(&mut report);
        }
        let narrowed = question.narrow(report)?;
        self.print(&narrowed)?;
        if let Some(stats) = stats {
            stats.print();
        }
        let status = self.status(&narrowed.report);
        // Exiting frees these at once.
        std::mem::forget((catalog, narrowed));
        Ok(status)
    }

    fn print(&self, narrowed: &Narrowed) -> Result<(), Error> {
        let report = &narrowed.report;
        let page = || Page::new(narrowed, &self.options());
        match (self.output, &self.explain) {
            (Layout::Json, _) => output::json(report),
            (Layout::Yaml, _) => output::yaml(report),
            (_, Some(rule)) => {
                output::write(|out| explain::print(out, rule, report, &self.options()))
            }
            (Layout::Markdown, None) => output::write(|out| markdown::print(out, &page())),
            (Layout::Table | Layout::Wide, None) => {
                output::write(|out| Table::new(out).page(&page()))
            }
        }
    }

    fn options(&self) -> Options {
        let config = self.catalog.config.iter();
        let config = config.map(|path| ("--config", path.display().to_string()));
        Options {
            is_wide: self.output == Layout::Wide || self.explain.is_some(),
            room: table::room(),
            apply_flags: config.chain(self.connection.flags()).collect(),
        }
    }

    fn start_threads(&self) -> Result<(), Error> {
        const MAX_JOBS: u16 = 256;

        let Some(jobs) = self.jobs else {
            return Ok(());
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.get().min(MAX_JOBS).into());
        let failed = |error| {
            Error::new(
                ErrorKind::Retry,
                format!("cannot start {jobs} threads: {error}"),
            )
        };
        pool.build_global().map_err(failed)
    }

    async fn watch(
        &self,
        config: Config,
        prometheus: Option<Prometheus>,
        question: &Question,
    ) -> Result<Status, Error> {
        const RELOAD_INTERVAL: Duration = Duration::from_secs(2);

        let (cluster, namespace) = self.connection.connect().await?;
        // A missing namespace may yet be created, but not one with an impossible name.
        namespace.as_deref().map_or(Ok(()), check_namespace_name)?;
        let (handle, _reloader) = config.follow(RELOAD_INTERVAL).await?;
        let mut watcher = Watcher::new(cluster, handle).with_reader(prometheus);
        if let Some(name) = namespace {
            watcher = watcher.with_namespace(name);
        }
        let printer = watch::Printer::new(self.output, self.options(), question);
        printer.print(watcher.start()).await?;
        Ok(Status::Clean)
    }

    async fn scan_cluster(
        &self,
        catalog: &Catalog,
        reader: &impl Reader,
        question: &mut Question,
    ) -> Result<Report, Error> {
        let (cluster, mut namespace) = self.connection.connect().await?;
        let mut catalog = catalog.clone();
        if let Some(target) = question.target.take() {
            let (target, is_namespaced) = internal::resolve_target(&cluster, target).await?;
            // What follows from a node may be anywhere, and a scan of one namespace does not list it.
            namespace = namespace.filter(|_| is_namespaced);
            question.target = Some(target);
            catalog = internal::asking(&catalog, question)?;
        }
        question.namespace.clone_from(&namespace);
        let bar = progress::Bar::new();
        let mut scan = cluster.scan(&catalog, self.time.now());
        if let Some(name) = namespace {
            scan = scan.with_namespace(name);
        }
        internal::with_progress(scan, |progress| bar.show(progress))
            .run(reader)
            .await
    }

    async fn scan_files(&self, catalog: &Catalog, reader: &impl Reader) -> Result<Report, Error> {
        let mut scan = Scan::new(catalog, self.time.now());
        if let Some(name) = &self.connection.namespace {
            scan = scan.with_namespace(name);
        }
        if !self.time.is_given() {
            scan = scan.at_capture_time();
        }
        self.files.run(scan, reader).await
    }

    fn status(&self, report: &Report) -> Status {
        let problems = report.problems().iter();
        let mut news = problems.filter(|it| internal::novelty(it) != Some(Novelty::Unchanged));
        if news.any(|it| self.fail_on.is_met_by(it.severity())) {
            Status::Failed
        } else if report.errors().is_empty() {
            Status::Clean
        } else {
            Status::Incomplete
        }
    }
}
