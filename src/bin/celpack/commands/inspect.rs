//! `celpack inspect`.

use std::io::{self, Write};

use celpack::Error;
use celpack::action::Action;
use celpack::catalog::{Catalog, Pack};
use celpack::internal::{self, Summary, printable};
use serde::Serialize;
use serde_json::Value;

use crate::Status;
use crate::args::catalog::CatalogArgs;
use crate::output::{BOLD, DIM, Format};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    catalog: CatalogArgs,

    /// How to print it
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
}

#[derive(Serialize)]
struct Inspection<'c> {
    packs: Vec<PackView<'c>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PackView<'c> {
    name: &'c str,
    version: &'c str,
    description: &'c str,
    content_digest: String,
    signers: &'c [String],
    requires: Vec<&'c str>,
    #[serde(flatten)]
    summary: Summary,
    actions: Vec<ActionView<'c>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ActionView<'c> {
    action: &'c str,
    description: &'c str,
    granted: bool,
    api_version: String,
    kind: &'c str,
    namespaces: Option<Vec<&'c str>>,
    irreversible: bool,
    needs_approval: bool,
    params: &'c Value,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    path: String,
    bounds: String,
}

impl Args {
    pub(crate) async fn run(self) -> Result<Status, Error> {
        let catalog = self.catalog.load().await?;
        let packs = catalog
            .packs()
            .iter()
            .map(|pack| PackView::new(pack, &catalog));
        let inspection = Inspection {
            packs: packs.collect(),
        };
        self.output.print(&inspection, |out| {
            inspection.packs.iter().try_for_each(|pack| pack.print(out))
        })?;
        Ok(Status::Clean)
    }
}

impl<'c> PackView<'c> {
    fn new(pack: &'c Pack, catalog: &'c Catalog) -> Self {
        let manifest = pack.manifest();
        let granted = catalog
            .actions()
            .map(|action| ActionView::new(action, true));
        let actions = granted.chain(
            internal::ungranted_actions(catalog).map(|action| ActionView::new(action, false)),
        );
        Self {
            name: manifest.name(),
            version: manifest.version(),
            description: manifest.description(),
            content_digest: pack.content_digest().to_string(),
            signers: pack.verified().signers(),
            requires: manifest.requires().collect(),
            summary: internal::summary(catalog, pack),
            actions: actions
                .filter(|it| it.action.split('/').next() == Some(manifest.name()))
                .collect(),
        }
    }

    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "{BOLD}{} {}{BOLD:#}  {}",
            self.name,
            self.version,
            printable(self.description.trim())
        )?;
        let mut row = |label: &str, text: &str| match text {
            "" => Ok(()),
            _ => writeln!(out, "  {DIM}{label:<10}{DIM:#}{}", printable(text)),
        };
        row("content", &self.content_digest)?;
        row("signed by", &self.signers.join(", "))?;
        row("requires", &self.requires.join(", "))?;
        row(
            "rules",
            &self.summary.rules().collect::<Vec<_>>().join(", "),
        )?;
        for read in self.summary.reads() {
            row("reads", &format!("{} {}", read.api_version(), read.kind()))?;
            read.fields()
                .try_for_each(|field| row("", &format!("  {field}")))?;
        }
        for template in self.summary.promql() {
            row(
                "promql",
                &template.split_whitespace().collect::<Vec<_>>().join(" "),
            )?;
        }
        for (access, granted) in self.summary.grants() {
            row("may need", &format!("{access} ({})", standing(granted)))?;
        }
        for action in &self.actions {
            row("changes", &action.headline())?;
            action
                .changes
                .iter()
                .try_for_each(|it| row("", &format!("  {}: {}", it.path, it.bounds)))?;
        }
        writeln!(out)
    }
}

impl<'c> ActionView<'c> {
    fn new(action: &'c Action, granted: bool) -> Self {
        Self {
            action: action.id(),
            description: action.description(),
            granted,
            api_version: action.resource().api_version(),
            kind: action.resource().kind(),
            namespaces: action.namespaces().map(Iterator::collect),
            irreversible: action.is_irreversible(),
            needs_approval: action.needs_approval(),
            params: action.params_schema(),
            changes: internal::limits_in_words(action)
                .map(|(path, bounds)| Change { path, bounds })
                .collect(),
        }
    }

    fn headline(&self) -> String {
        let mut terms = vec![standing(self.granted).to_owned()];
        terms.extend(
            self.namespaces
                .iter()
                .map(|names| format!("only in {}", names.join(", "))),
        );
        terms.extend(self.irreversible.then(|| "irreversible".to_owned()));
        terms.extend(self.needs_approval.then(|| "needs approval".to_owned()));
        format!(
            "{} {}, through {} ({})",
            self.api_version,
            self.kind,
            self.action,
            terms.join("; ")
        )
    }
}

fn standing(granted: bool) -> &'static str {
    if granted { "granted" } else { "not granted" }
}
