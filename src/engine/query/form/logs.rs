//! `logs`: the last lines that a container wrote.

use super::Arguments;
use super::target::{self, Target, is_dns_name};
use crate::Error;
use crate::engine::query::{LogsRequest, Need, StandIn, Survey};
use crate::engine::scope::{Access, Expr, Frame, Stop};
use crate::language::cel::{Evaluation, Halt, ListBuilder, Origin, Value};
use crate::supply::pack::query;

const DEFAULT_LINES: u32 = 50;
const MAX_LINES: u32 = 1000;

#[derive(Debug)]
pub(in crate::engine) struct Logs {
    name: String,
    pub(super) of: Option<Expr>,
    pub(super) container: Option<Expr>,
    previous: bool,
    tail_lines: u32,
}

impl Logs {
    pub(super) fn compile(
        name: &str,
        form: &query::Logs,
        args: &Arguments<'_>,
    ) -> Result<Self, Error> {
        let tail_lines = match &form.tail_lines {
            Some(lines) if (1..=MAX_LINES).contains(&**lines) => **lines,
            Some(lines) => return Err(lines.error(format!("`tailLines` is from 1 to {MAX_LINES}"))),
            None => DEFAULT_LINES,
        };
        Ok(Self {
            name: name.to_owned(),
            of: args.optional(form.of.as_ref())?,
            container: args.optional(form.container.as_ref())?,
            previous: form.previous,
            tail_lines,
        })
    }

    pub(super) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        target::require(frame, Access::Logs)?;
        let text = self.text(frame)?;
        frame.cx.charge(text.len() as u64)?;

        // Redact before taking the tail: a secret may start on an earlier line.
        let lines = frame
            .permissions
            .redactor
            .redact_lines(&text.lines().collect::<Vec<_>>());
        let mut tail = ListBuilder::new(&frame.cx);
        for line in lines
            .iter()
            .skip(lines.len().saturating_sub(self.tail_lines as usize))
        {
            tail.push(Value::String(frame.cx.concat(&[line])?))?;
        }
        tail.finish()
    }

    fn text<'a>(&'a self, frame: &Frame<'a>) -> Result<&'a str, Halt<'a>> {
        let Some(pod) = Target::of(frame, self.of.as_ref())? else {
            return Ok("");
        };
        if pod.permitted(frame)?.kind != "Pod" {
            return Err(frame.cx.error("only a Pod has logs"));
        }
        let container = frame.text(self.container.as_ref())?;
        if self.container.is_some() && container.is_none() {
            return Ok("");
        }
        self.look_up(frame, pod, container)
            .map_err(|stop| frame.halt(stop))
    }

    fn look_up<'a>(
        &self,
        frame: &Frame<'a>,
        pod: Target<'a>,
        container: Option<&str>,
    ) -> Result<&'a str, Stop> {
        let facts = frame.surroundings.facts()?;
        if let Some(StandIn::Logs(text)) = facts.stand_in(&self.name) {
            return Ok(text);
        }
        let Some(namespace) = pod.namespace else {
            return Err(Stop::Skipped(
                "a Pod with no namespace has no logs".to_owned(),
            ));
        };
        if ![namespace, pod.name]
            .into_iter()
            .chain(container)
            .all(is_dns_name)
        {
            return Ok("");
        }

        let request = LogsRequest {
            namespace: namespace.to_owned(),
            pod: pod.name.to_owned(),
            container: container.map(str::to_owned),
            previous: self.previous,
            tail_lines: self.tail_lines,
        };
        frame.surroundings.read_clock();
        let asker = &frame.permissions.pack;
        frame
            .surroundings
            .open(
                |facts| facts.logs(&request, asker),
                || Need::Logs(request.clone(), asker.clone()),
            )
            .map(String::as_str)
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        survey.identify(&self.of);
        survey.consume(&self.container);
        survey.footprint.access.insert(Access::Logs);
        Origin::default()
    }
}
