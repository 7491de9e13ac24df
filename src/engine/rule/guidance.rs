//! What a rule offers whoever is on call: a runbook, labels, and commands to run.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::Recorder;
use crate::Error;
use crate::base::text::is_dns_label;
use crate::base::yaml::{Ordered, Spanned};
use crate::engine::query::Survey;
use crate::engine::report;
use crate::engine::scope::{Expr, Frame, PackContext, Scope, Stop};
use crate::supply::pack::Cel;

const MAX_LABELS: usize = 16;
const MAX_LABEL_BYTES: usize = 63;
const MAX_COMMANDS: usize = 8;
/// Of a runbook's URL, and of a command.
const MAX_LINE_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 253;

/// A hole, or `$$` for a dollar sign.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static HOLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(\$|[A-Za-z_][A-Za-z0-9_]*)").unwrap());

#[derive(Debug)]
pub(super) struct Guidance {
    /// All but the commands.
    fixed: report::Guidance,
    commands: Vec<Command>,
}

#[derive(Debug)]
struct Command {
    template: String,
    holes: Vec<Expr>,
}

impl Guidance {
    pub(super) fn compile(
        runbook: Option<&Spanned<String>>,
        labels: &Ordered<Spanned<String>>,
        commands: &[Spanned<String>],
        scope: &Scope,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        if let Some((extra, _)) = labels.get(MAX_LABELS) {
            return Err(extra.error(format!("a rule has at most {MAX_LABELS} labels")));
        }
        if let Some(extra) = commands.get(MAX_COMMANDS) {
            return Err(extra.error(format!("a rule has at most {MAX_COMMANDS} commands")));
        }
        let labels = labels
            .iter()
            .map(|(name, value)| Ok((label(name)?, label(value)?)));
        let commands = commands
            .iter()
            .map(|it| Command::compile(it, scope, context));
        Ok(Self {
            fixed: report::Guidance {
                runbook: runbook.map(url).transpose()?,
                labels: labels.collect::<Result<_, Error>>()?,
                commands: Vec::new(),
            },
            commands: commands.collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) {
        survey.consume(self.commands.iter().flat_map(|it| &it.holes));
    }

    pub(super) fn fill<'a>(
        &'a self,
        frame: &Frame<'a>,
        recorder: &mut Recorder<'_>,
    ) -> report::Guidance {
        let commands = self.commands.iter();
        report::Guidance {
            commands: commands
                .filter_map(|it| recorder.optional(it.fill(frame)))
                .collect(),
            ..self.fixed.clone()
        }
    }
}

impl Command {
    fn compile(
        text: &Spanned<String>,
        scope: &Scope,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        let template = text.trim().to_owned();
        if !(1..=MAX_LINE_BYTES).contains(&template.len()) || template.contains(char::is_control) {
            return Err(text.error(format!(
                "a command is one line of at most {MAX_LINE_BYTES} bytes"
            )));
        }
        let mut holes = Vec::new();
        for (_, name) in command_holes(&template) {
            if scope.slot(name).is_none() && !matches!(name, "name" | "namespace") {
                return Err(text
                    .error(format!("`${name}` is not a variable"))
                    .with_hint("declare it under `let`, or write `$$` for a dollar sign"));
            }
            let source = hole_source(text, name, scope.slot(name).is_some());
            holes.push(scope.compile(&source, context)?);
        }
        Ok(Self { template, holes })
    }

    /// `None` unless every hole has a name to fill it, since people paste these into a shell.
    fn fill<'a>(&'a self, frame: &Frame<'a>) -> Result<Option<String>, Stop> {
        let mut names = Vec::new();
        for hole in &self.holes {
            let Some(value) = frame.value(hole)?.present() else {
                return Ok(None);
            };
            let name = value
                .as_str()
                .ok_or_else(|| frame.expected(hole, "a string", value))?;
            let is_name = name.len() <= MAX_NAME_BYTES && name.split('.').all(is_dns_label);
            if !is_name || frame.permissions.redactor.redact(name) != name {
                return Ok(None);
            }
            names.push(name);
        }
        let mut names = names.into_iter();
        let filled = HOLE.replace_all(&self.template, |hole: &regex::Captures<'_>| {
            match hole.extract() {
                (_, ["$"]) => "$",
                _ => names.next().unwrap_or_default(),
            }
        });
        Ok(Some(filled.into_owned()))
    }
}

/// The name in each of a command's holes, with its offset, in order.
pub(crate) fn command_holes(template: &str) -> impl Iterator<Item = (usize, &str)> {
    let names = HOLE.captures_iter(template).filter_map(|it| it.get(1));
    names
        .map(|it| (it.start(), it.as_str()))
        .filter(|(_, name)| *name != "$")
}

fn hole_source(command: &Spanned<String>, name: &str, is_variable: bool) -> Cel {
    command.clone().map(|_| {
        if is_variable {
            name.to_owned()
        } else {
            format!("object.?metadata[?'{name}']")
        }
    })
}

fn url(text: &Spanned<String>) -> Result<Arc<str>, Error> {
    let rest = text
        .strip_prefix("https://")
        .or_else(|| text.strip_prefix("http://"));
    let is_plain = |c: char| c.is_ascii_graphic() && !"<>\"`\\".contains(c);
    if rest.is_some_and(|it| !it.is_empty() && it.chars().all(is_plain))
        && text.len() <= MAX_LINE_BYTES
    {
        return Ok(text.as_str().into());
    }
    Err(text.error(format!(
        "a runbook is an http or https URL of at most {MAX_LINE_BYTES} bytes"
    )))
}

fn label(text: &Spanned<String>) -> Result<Arc<str>, Error> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    if (1..=MAX_LABEL_BYTES).contains(&text.len()) && text.chars().all(is_plain) {
        return Ok(text.as_str().into());
    }
    Err(text.error(format!(
        "a label's name and value each have 1 to {MAX_LABEL_BYTES} letters, digits, `-`, `_`, `.` and `/`"
    )))
}
