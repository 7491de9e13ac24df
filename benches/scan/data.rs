//! Dumps of any size, made of the objects in `testdata/bench`.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

/// Stands in each name and uid for the number of the copy.
const COPY: &str = "copynumber";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    Lines,
    List,
    CompactList,
    YamlList,
}

pub(crate) struct Corpus {
    name: &'static str,
    objects: Vec<Value>,
}

impl Corpus {
    pub(crate) fn mixed() -> Self {
        let text = testdata("objects.jsonl");
        let mut objects: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
        for object in &mut objects {
            for key in ["name", "uid"] {
                let field = &mut object["metadata"][key];
                *field = format!("{}-{COPY}", field.as_str().unwrap()).into();
            }
        }
        Self {
            name: "mixed",
            objects,
        }
    }

    pub(crate) fn pods() -> Self {
        let mut objects = Self::mixed().objects;
        objects.retain(|object| object["kind"] == "Pod");
        Self {
            name: "pods",
            objects,
        }
    }

    /// Writes `count` objects, no two of the same name. Lists have `items` before `kind`.
    pub(crate) fn write(&self, directory: &Path, format: Format, count: usize) -> PathBuf {
        let (head, separator, tail) = match format {
            Format::Lines => ("", "\n", "\n"),
            Format::CompactList => (
                r#"{"apiVersion":"v1","items":["#,
                ",",
                r#"],"kind":"List"}"#,
            ),
            Format::List => (
                "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ",
                ",\n        ",
                "\n    ],\n    \"kind\": \"List\"\n}\n",
            ),
            Format::YamlList => ("apiVersion: v1\nitems:\n- ", "\n- ", "\nkind: List\n"),
        };
        let texts: Vec<String> = self
            .objects
            .iter()
            .map(|object| item(object, format))
            .collect();

        let path = directory.join(format!("{}-{count}-{format:?}", self.name));
        let mut file = BufWriter::new(File::create(&path).unwrap());
        for (index, text) in texts.iter().cycle().take(count).enumerate() {
            let before = if index == 0 { head } else { separator };
            let copy = (index / texts.len()).to_string();
            write!(file, "{before}{}", text.replace(COPY, &copy)).unwrap();
        }
        file.write_all(tail.as_bytes()).unwrap();
        // Or the kernel would write it out during the measurements.
        file.into_inner().unwrap().sync_all().unwrap();
        path
    }
}

fn item(object: &Value, format: Format) -> String {
    match format {
        Format::Lines | Format::CompactList => object.to_string(),
        Format::List => {
            let mut json = Vec::new();
            let formatter = PrettyFormatter::with_indent(b"    ");
            object
                .serialize(&mut Serializer::with_formatter(&mut json, formatter))
                .unwrap();
            String::from_utf8(json).unwrap().replace('\n', "\n        ")
        }
        Format::YamlList => {
            // As kubectl, which never writes `>`.
            let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
            let yaml = serde_saphyr::to_string_with_options(object, options).unwrap();
            yaml.trim_end().replace('\n', "\n  ")
        }
    }
}

pub(crate) fn testdata(name: &str) -> String {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/bench");
    fs::read_to_string(directory.join(name)).unwrap()
}
