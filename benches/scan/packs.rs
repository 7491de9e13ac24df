//! The packs under measurement.

use celpack::catalog::{Catalog, Pack, PackOptions};
use celpack::files::Files;
use celpack::source::Builtins;
use celpack::trust::Verified;
use serde_json::Value;

use crate::data::testdata;

const MANIFEST: &str = "\
apiVersion: celpack.dev/v1
kind: Pack
name: generated
version: 1.0.0
description: Many variations of a few rules.
";

pub(crate) fn built_in() -> Vec<Files> {
    let packs = Builtins::standard();
    packs
        .names()
        .map(|name| packs.files(name).unwrap())
        .collect()
}

pub(crate) fn catalog(packs: impl IntoIterator<Item = Files>) -> Catalog {
    let builder = packs
        .into_iter()
        .fold(Catalog::builder(), |builder, files| {
            let verified = Verified::dangerously_unsigned(files).unwrap();
            builder.pack(Pack::compile(&verified, &PackOptions::unrestricted()).unwrap())
        });
    builder.build().unwrap()
}

/// Rules made of the expressions in `testdata/bench`, no two with the same condition.
pub(crate) struct Generated {
    yaml: String,
    pub(crate) expressions: Vec<String>,
}

impl Generated {
    pub(crate) fn on_corpus_kinds(count: usize) -> Self {
        Self::new(count, |_, kind| {
            let api_version = match kind {
                "Deployment" => "apps/v1",
                "HorizontalPodAutoscaler" => "autoscaling/v2",
                "Certificate" => "cert-manager.io/v1",
                _ => "v1",
            };
            format!("{{apiVersion: {api_version}, kind: {kind}}}")
        })
    }

    pub(crate) fn on_other_kinds(count: usize) -> Self {
        Self::new(count, |index, _| {
            format!("{{apiVersion: example.com/v1, kind: Other{index}}}")
        })
    }

    fn new(count: usize, resource: impl Fn(usize, &str) -> String) -> Self {
        let mut models: Vec<Value> = serde_json::from_str(&testdata("exprs.json")).unwrap();
        // Its value is a list, and so no condition.
        models.retain(|model| model["name"] != "map_images");

        let (mut yaml, mut expressions) = (String::new(), Vec::new());
        for (index, model) in models.iter().cycle().take(count).enumerate() {
            let [kind, condition] = ["kind", "expr"].map(|key| model[key].as_str().unwrap());
            let when = format!("{condition} && object.metadata.name != 'exempt-{index}'");
            let evidence = "object.metadata.creationTimestamp";
            yaml += &format!(
                "---\nkind: Detection\nname: rule-{index}\nresource: {}\nwhen: >-\n  {when}\n\
                 severity: warning\nreason: Generated\nsummary: Rule {index} found something.\n\
                 evidence:\n  created: {evidence}\n",
                resource(index, kind)
            );
            expressions.extend([when, evidence.to_owned()]);
        }
        Self { yaml, expressions }
    }

    pub(crate) fn files(&self) -> Files {
        Files::new(
            "generated",
            [("pack.yaml", MANIFEST), ("rules.yaml", &self.yaml)],
        )
        .unwrap()
    }
}
