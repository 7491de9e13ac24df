//! `promql`: the samples of an instant query.

use std::sync::Arc;
use std::time::Duration;

use super::Arguments;
use super::target::CANDIDATE_COST;
use crate::Error;
use crate::base::yaml::Ordered;
use crate::engine::query::promql::{Filling, Promql, Template};
use crate::engine::query::{Need, Sample, StandIn, Survey};
use crate::engine::scope::{Expr, Frame, Stop};
use crate::language::cel::{Context, Evaluation, Halt, ListBuilder, Origin, Value};
use crate::supply::pack::{Cel, query};

/// The most bytes in a template, and the most entries in `params` and in `match`.
const MAX_TEMPLATE: usize = 16 << 10;
const MAX_ARGUMENTS: usize = 32;

/// PromQL's numbers are doubles, which hold every integer up to this.
const MAX_EXACT: u64 = 1 << 53;

#[derive(Debug)]
pub(in crate::engine) struct Metrics {
    name: String,
    source: String,
    template: Template,
    params: Vec<(String, Expr)>,
    matching: Vec<(String, Expr)>,
    required: bool,
}

impl Metrics {
    pub(super) fn compile(
        name: &str,
        form: &query::Promql,
        args: &Arguments<'_>,
    ) -> Result<Self, Error> {
        let compile = |texts: &Ordered<Cel>| match texts.get(MAX_ARGUMENTS) {
            Some((name, _)) => {
                Err(name.error(format!("this map holds at most {MAX_ARGUMENTS} entries")))
            }
            None => texts
                .iter()
                .map(|(name, text)| Ok((name.to_string(), args.required(text)?)))
                .collect(),
        };
        if form.template.len() > MAX_TEMPLATE {
            return Err(form.template.error("a template has at most 16 KiB"));
        }
        let holes: Vec<_> = form.params.iter().map(|(name, _)| name.as_str()).collect();
        let template = Template::parse(&form.template, &holes)
            .map_err(|(span, why)| form.template.error_within(span, why))?;
        Ok(Self {
            name: name.to_owned(),
            source: form.template.to_string(),
            template,
            params: compile(&form.params)?,
            matching: compile(&form.matching)?,
            required: form.required,
        })
    }

    pub(super) fn answer<'a>(&'a self, frame: &Frame<'a>) -> Evaluation<'a> {
        let query = self.fill(frame)?;
        let mut labels = Vec::new();
        for (label, expr) in &self.matching {
            // To Prometheus, a missing label and an empty one are the same.
            labels.push((label.as_str(), frame.text(Some(expr))?.unwrap_or_default()));
        }

        let samples = self
            .look_up(frame, query, &labels)
            .map_err(|stop| frame.halt(stop))?;
        if samples.is_empty() && self.required {
            let why = format!("Prometheus has no data for the query `{}`", self.name);
            return Err(frame.halt(Stop::Skipped(why)));
        }
        let mut list = ListBuilder::new(&frame.cx);
        for sample in samples {
            list.push(to_value(sample, &frame.cx)?)?;
        }
        list.finish()
    }

    fn fill<'a>(&'a self, frame: &Frame<'a>) -> Result<String, Halt<'a>> {
        let mut values = Vec::new();
        for (_, expr) in &self.params {
            values.push(match frame.argument(expr)?.unwrap_or(Value::NONE) {
                Value::String(text) => Filling::Text(text),
                Value::Int(int) if int.unsigned_abs() <= MAX_EXACT => Filling::Number(int as f64),
                Value::Uint(uint) if uint <= MAX_EXACT => Filling::Number(uint as f64),
                Value::Int(_) | Value::Uint(_) => {
                    let why = "PromQL would round this integer: pass `string(x)` or `double(x)`";
                    return Err(frame.cx.error(why));
                }
                Value::Double(double) => Filling::Number(double),
                Value::Duration(nanos) => match u64::try_from(nanos) {
                    Ok(nanos) => Filling::Duration(Duration::from_nanos(nanos)),
                    Err(_) => {
                        return Err(frame.cx.error("a duration in PromQL cannot be negative"));
                    }
                },
                other => return Err(frame.cx.expected("a string, a number or a duration", other)),
            });
        }
        let query = self.template.fill(&values).map_err(|(param, why)| {
            let name = self.params.get(param).map_or("", |(name, _)| name);
            frame.cx.fail(format_args!("${name}: {why}"))
        })?;
        frame.cx.reserve(query.len())?;
        Ok(query)
    }

    fn look_up<'a>(
        &self,
        frame: &Frame<'a>,
        query: String,
        labels: &[(&str, &str)],
    ) -> Result<Vec<&'a Sample>, Stop> {
        let facts = frame.surroundings.facts()?;
        let (mut samples, lenient): (Vec<_>, _) = match facts.stand_in(&self.name) {
            // A test need not spell out labels that it has no use for.
            Some(StandIn::Metrics(samples)) => (samples.iter().collect(), true),
            _ => {
                frame.surroundings.read_clock();
                let asker = &frame.permissions.pack;
                let excluded = Arc::clone(&frame.permissions.excluded);
                let query = Promql {
                    text: query,
                    excluded,
                };
                let vector = frame.surroundings.open(
                    |facts| facts.metrics(&query, asker),
                    || Need::Metrics(query.clone(), asker.clone()),
                )?;
                (vector.candidates(labels), false)
            }
        };
        let cost = frame.cx.charge(samples.len() as u64 * CANDIDATE_COST);
        cost.map_err(|halt| frame.explain("", halt))?;
        samples.retain(|sample| {
            labels
                .iter()
                .all(|&(label, wanted)| match sample.labels.get(label) {
                    Some(value) => value == wanted,
                    None => lenient || wanted.is_empty(),
                })
        });
        Ok(samples)
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = &Expr> {
        self.params
            .iter()
            .chain(&self.matching)
            .map(|(_, expr)| expr)
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) -> Origin {
        survey.consume(self.arguments());
        survey.footprint.promql.insert(self.source.clone());
        Origin::default()
    }
}

fn to_value<'a>(sample: &'a Sample, cx: &Context<'a>) -> Evaluation<'a> {
    let labels = sample.labels.iter();
    let labels =
        cx.map(labels.map(|(label, value)| (Value::String(label), Value::String(value))))?;
    cx.map([
        (Value::String("labels"), labels),
        (Value::String("value"), Value::Double(sample.value)),
    ])
}
