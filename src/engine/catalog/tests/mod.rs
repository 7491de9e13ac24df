//! The engine, from documents to reports.

mod budgeting;
mod compiling;
mod detecting;
mod diagnosing;
mod functions;
mod linking;
mod planning;
mod querying;
mod redacting;
mod referring;
mod remembering;
mod scaling;
mod scanning;
mod silencing;
mod wording;

use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::{Catalog, Pack, PackOptions};
use crate::Error;
use crate::engine::query::{
    Answer, LogsRequest, MetricsRequest, ObjectsRequest, Reader, Sample, Snapshot,
};
use crate::engine::report::Report;
use crate::language::object::Object;
use crate::supply::files::Files;
use crate::supply::trust::Verified;

/// 2026-01-01T00:00:00Z.
fn now() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_767_225_600)
}

fn compile(name: &str, rules: &str, options: &PackOptions) -> Result<Pack, Error> {
    let manifest = format!(
        "{{apiVersion: celpack.dev/v1, kind: Pack, name: {name}, version: 1.0.0, description: A test,
          settings: {{factor: {{type: number, default: 2, maximum: 3}}}}}}"
    );
    let files = Files::new(
        "p",
        [("pack.yaml", manifest.as_str()), ("rules.yaml", rules)],
    )?;
    Pack::compile(&Verified::dangerously_unsigned(files)?, options)
}

fn link(packs: impl IntoIterator<Item = Result<Pack, Error>>) -> Catalog {
    let packs = packs
        .into_iter()
        .map(|pack| pack.unwrap_or_else(|error| panic!("{error:#}")));
    packs
        .fold(Catalog::builder(), |all, pack| all.pack(pack))
        .build()
        .unwrap()
}

/// A catalog of one pack, `p`, with every grant.
fn catalog(rules: &str) -> Catalog {
    link([compile("p", rules, &PackOptions::unrestricted())])
}

/// A detection on `kind`, with further lines of YAML.
fn detection(name: &str, kind: &str, more: &str) -> String {
    let api_version = api_version(kind);
    format!(
        "---\nkind: Detection\nname: {name}\nresource: {{apiVersion: '{api_version}', kind: '{kind}'}}\n\
         severity: warning\nreason: Broken\nsummary: It is broken.\n{more}\n"
    )
}

fn diagnosis(name: &str, explains: &str, more: &str) -> String {
    format!(
        "---\nkind: Diagnosis\nname: {name}\nexplains: [{explains}]\ncause: Cause\nsummary: Why.\n{more}\n"
    )
}

fn query(name: &str, form: &str) -> String {
    format!("---\nkind: Query\nname: {name}\n{form}\n")
}

fn api_version(kind: &str) -> &'static str {
    match kind {
        "Deployment" | "ReplicaSet" => "apps/v1",
        "Widget" => "acme.example/v1",
        "*" => "*",
        _ => "v1",
    }
}

/// An object named `namespace/name` or `name`, whose uid is its name.
fn object(kind: &str, path: &str, mut fields: Value) -> Value {
    let (namespace, name) = path
        .split_once('/')
        .map_or((None, path), |(a, b)| (Some(a), b));
    fields["apiVersion"] = api_version(kind).into();
    fields["kind"] = kind.into();
    fields["metadata"]["namespace"] = namespace.into();
    fields["metadata"]["name"] = name.into();
    fields["metadata"]["uid"] = name.into();
    fields
}

fn owned_by(kind: &str, name: &str) -> Value {
    let reference = json!({"apiVersion": api_version(kind), "kind": kind, "name": name, "uid": name, "controller": true});
    json!({"metadata": {"ownerReferences": [reference]}})
}

fn project(catalog: &Catalog, objects: &[Value]) -> Vec<Object> {
    objects
        .iter()
        .map(|it| catalog.projection().object_from_value(it).unwrap())
        .collect()
}

/// Examines a complete cluster of `objects`.
fn examine(catalog: &Catalog, objects: &[Value]) -> Report {
    examine_with(catalog, objects, &())
}

/// The same, where `reader` answers first.
fn examine_with(catalog: &Catalog, objects: &[Value], reader: &impl Reader) -> Report {
    let objects = project(catalog, objects);
    let snapshot = Snapshot::from_iter(objects.clone()).complete();
    catalog
        .examine(&objects, &(reader, snapshot), now())
        .now_or_never()
        .unwrap()
}

/// Each finding as `rule name`, with its key if it has one.
fn found(report: &Report) -> Vec<String> {
    let findings = report.findings().iter();
    let line = |it: &crate::engine::report::Finding| {
        format!(
            "{} {} {}",
            it.rule(),
            it.object().name(),
            it.key().unwrap_or_default()
        )
        .trim_end()
        .to_owned()
    };
    findings.map(line).collect()
}

fn to_json(report: &Report) -> Value {
    serde_json::to_value(report).unwrap()
}

/// A reader with fixed answers, which notes what it is asked.
#[derive(Default)]
struct Canned {
    forbidden: Option<&'static str>,
    log: Option<&'static str>,
    samples: Option<Vec<Sample>>,
    asked: Mutex<Vec<String>>,
}

impl Canned {
    fn note<T>(&self, request: String, answer: Option<T>) -> Answer<T> {
        self.asked.lock().unwrap().push(request);
        answer.map_or(Answer::Unavailable("no source".to_owned()), Answer::Found)
    }

    fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

impl Reader for Canned {
    async fn objects(&self, request: &ObjectsRequest) -> Answer<Vec<Object>> {
        let kind = request.resource().kind();
        if self.forbidden == Some(kind) {
            Answer::Failed(Error::invalid(format!("{kind} is forbidden")))
        } else {
            self.note(
                format!("{kind} in {}", request.namespace().unwrap_or("all")),
                None,
            )
        }
    }

    async fn logs(&self, request: &LogsRequest) -> Answer<String> {
        self.note(
            format!("log of {}", request.pod()),
            self.log.map(str::to_owned),
        )
    }

    async fn metrics(&self, request: &MetricsRequest) -> Answer<Vec<Sample>> {
        self.note(request.query().to_owned(), self.samples.clone())
    }
}
