//! Dumps of any size, made of the objects in `testdata/bench`.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

/// The day after the objects were made.
pub(crate) const NOW: &str = "2026-01-01T00:00:00Z";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    Lines,
    List,
    CompactList,
    YamlList,
}

/// Objects of five kinds, no two of the same name.
pub(crate) fn mixed() -> impl Iterator<Item = Value> {
    let mut random = Rng::with_seed(1);
    let objects = corpus().into_iter().cycle().enumerate();
    objects.map(move |(number, mut object)| {
        let name = format!("{}-{number}", object["metadata"]["name"].as_str().unwrap());
        object["metadata"]["name"] = name.into();
        individualise(&mut object, &mut random);
        object
    })
}

/// The Pods of ReplicaSets that have `replicas` each, in the order of a list. Those of one
/// ReplicaSet differ as real ones do: in their names, uids, nodes, addresses, times, container ids,
/// and the name of the token's volume.
pub(crate) fn pods(replicas: usize) -> impl Iterator<Item = Value> {
    let mut random = Rng::with_seed(1);
    let mut models = corpus();
    models.retain(|object| object["kind"] == "Pod");
    let models = models.into_iter().cycle().enumerate();
    models.flat_map(move |(number, mut model)| {
        model["metadata"]["ownerReferences"][0]["uid"] = uid(&mut random).into();
        let app = model["spec"]["containers"][0]["name"].as_str().unwrap();
        let template = model.to_string().replace(app, &format!("{app}-{number}"));
        let replica = |_| {
            let volume = format!("kube-api-access-{}", suffix(&mut random));
            let text = template.replace("kube-api-access", &volume);
            let mut pod: Value = text.parse().unwrap();
            let stem = pod["metadata"]["generateName"].as_str().unwrap();
            pod["metadata"]["name"] = format!("{stem}{}", suffix(&mut random)).into();
            individualise(&mut pod, &mut random);
            pod
        };
        Vec::from_iter((0..replicas).map(replica))
    })
}

/// Draws anew each value that a cluster would not repeat from one object to the next.
fn individualise(object: &mut Value, random: &mut Rng) {
    fn walk(value: &mut Value, key: &str, random: &mut Rng) {
        match value {
            Value::Object(entries) => {
                for (key, value) in entries {
                    walk(value, key, random);
                }
            }
            Value::Array(elements) => {
                for element in elements {
                    walk(element, key, random);
                }
            }
            Value::String(text) => match key {
                "containerID" => *text = format!("containerd://{}", hex(64, random)),
                "hostIP" | "podIP" => *text = address(random),
                "nodeName" => *text = format!("node-{}", random.u32(..5000)),
                "resourceVersion" => *text = random.u32(..).to_string(),
                _ if text.starts_with("20") && text.ends_with('Z') && text.len() == NOW.len() => {
                    let seconds = format!("{:02}:{:02}Z", random.u8(..60), random.u8(..60));
                    text.replace_range(NOW.len() - seconds.len().., &seconds);
                }
                _ => {}
            },
            _ => {}
        }
    }
    walk(object, "", random);
    object["metadata"]["uid"] = uid(random).into();
}

pub(crate) fn uid(random: &mut Rng) -> String {
    [8, 4, 4, 4, 12].map(|digits| hex(digits, random)).join("-")
}

pub(crate) fn address(random: &mut Rng) -> String {
    format!("10.{}.{}.{}", random.u8(..), random.u8(..), random.u8(..))
}

/// What a controller adds to a name. It is longer than a real one, so that no two are the same.
pub(crate) fn suffix(random: &mut Rng) -> String {
    (0..8).map(|_| random.lowercase()).collect()
}

fn hex(digits: usize, random: &mut Rng) -> String {
    (0..digits).map(|_| random.digit(16)).collect()
}

/// Lists have `items` before `kind`, as kubectl's do.
pub(crate) fn write(
    path: PathBuf,
    format: Format,
    objects: impl IntoIterator<Item = Value>,
) -> PathBuf {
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
    let mut file = BufWriter::new(File::create(&path).unwrap());
    for (index, object) in objects.into_iter().enumerate() {
        let before = if index == 0 { head } else { separator };
        write!(file, "{before}{}", item(&object, format)).unwrap();
    }
    file.write_all(tail.as_bytes()).unwrap();
    // Or the kernel would write it out during the measurements.
    file.into_inner().unwrap().sync_all().unwrap();
    path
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

fn corpus() -> Vec<Value> {
    let text = testdata("objects.jsonl");
    text.lines().map(|line| line.parse().unwrap()).collect()
}

pub(crate) fn testdata(name: &str) -> String {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/bench");
    fs::read_to_string(directory.join(name)).unwrap()
}
