//! A pack, a config, objects and a CRD, full of hostile text, in a directory with a hostile name.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use crate::HOSTILE;
use crate::support::{Outcome, Run, celpack, repo};

pub(crate) struct Site {
    parent: TempDir,
    files: Value,
}

impl Site {
    pub(crate) fn new() -> Self {
        let files: Value = serde_saphyr::from_str(include_str!("site.yaml")).unwrap();
        let inside = |text: &str| Value::from(text).to_string().split_off(1);
        let mut json = files.to_string().replace("HOSTILE\"", &inside(HOSTILE));
        json = json.replace("DEMO", repo("testdata/demo").to_str().unwrap());
        let site = Self {
            parent: TempDir::new().unwrap(),
            files: json.parse().unwrap(),
        };
        for (name, documents) in site.files.as_object().unwrap() {
            site.write(name, documents);
        }
        site
    }

    /// The documents that a file began with.
    pub(crate) fn documents(&self, name: &str) -> &Value {
        &self.files[name]
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.parent.path().join(HOSTILE.replace('/', "")).join(name)
    }

    /// Writes a list of documents, in ASCII so that the parser lets them through.
    pub(crate) fn write(&self, name: &str, documents: &Value) {
        let escape = |c: char| match c {
            ' '..='~' => c.to_string(),
            _ => format!("\\u{:04x}", u32::from(c)),
        };
        let line = |document: &Value| String::from_iter(document.to_string().chars().map(escape));
        let lines = Vec::from_iter(documents.as_array().unwrap().iter().map(line));
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, lines.join("\n---\n")).unwrap();
    }

    /// Runs the words of `line`, in which `@NAME` is a file of the site.
    ///
    /// Colour is on, since celpack strips escape sequences from what is not a terminal.
    pub(crate) fn run(&self, line: &str) -> Outcome {
        let mut command = celpack();
        for word in line.split(' ') {
            match word.strip_prefix('@') {
                Some(name) => command.arg(self.path(name)),
                None => command.arg(word.replace("HOSTILE", HOSTILE)),
            };
        }
        command
            .env_clear()
            .env("DOCKER_CONFIG", self.path("docker"));
        command
            .env("CLICOLOR_FORCE", "1")
            .env("CELPACK_LOG", "trace")
            .run()
    }
}

/// Each copy of `value` in which `text` has been put after one string or key.
pub(crate) fn spoilt(value: &Value, text: &str) -> Vec<Value> {
    let mut copies = Vec::new();
    let mut change = |edit: &dyn Fn(&mut Value)| {
        let mut copy = value.clone();
        edit(&mut copy);
        copies.push(copy);
    };
    match value {
        Value::String(old) if !old.contains(text) => {
            change(&|it| *it = format!("{old}{text}").into())
        }
        Value::Array(elements) => {
            for (at, element) in elements.iter().enumerate() {
                for new in spoilt(element, text) {
                    change(&|it| it[at] = new.clone());
                }
            }
        }
        Value::Object(entries) => {
            for (key, entry) in entries {
                for new in spoilt(entry, text) {
                    change(&|it| it[key] = new.clone());
                }
            }
            if let Some((key, entry)) = entries.iter().next() {
                change(&|it| it[format!("{key}{text}")] = entry.clone());
            }
        }
        _ => {}
    }
    copies
}
