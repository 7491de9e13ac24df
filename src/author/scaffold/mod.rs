//! Starts a pack that already lints and passes its test.

mod starter;
mod subject;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::schemas::SchemaFormat;
use crate::Error;
use crate::base::disk::failed;
use crate::base::text::is_dns_label;
use crate::base::yaml;
use crate::language::schema::Schemas;
use crate::supply::files::{Files, MANIFEST, SUM};
use subject::{Subject, subjects};

const TEMPLATES: [(&str, &str); 5] = [
    (MANIFEST, include_str!("templates/pack.yaml")),
    (
        "rules.yaml",
        "# yaml-language-server: $schema=pack.schema.json\n%RULES%",
    ),
    ("tests.yaml", include_str!("templates/tests.yaml")),
    ("fixtures/objects.yaml", "%OBJECTS%"),
    ("README.md", include_str!("templates/README.md")),
];

/// Each placeholder, the template that each subject fills for it, and what goes between them.
const REPEATED: [(&str, &str, &str); 4] = [
    ("RULES", include_str!("templates/rule.yaml"), "---\n"),
    ("OBJECTS", include_str!("templates/objects.yaml"), "---\n"),
    ("FINDINGS", "    - {rule: %RULE%, name: broken}", "\n"),
    (
        "ROWS",
        "| `%RULE%` | the %KIND_IN_TEXT% %COMPLAINT% |",
        "\n",
    ),
];

/// The text for each `%NAME%` in a template.
type Placeholders = Vec<(&'static str, String)>;

/// Writes a new pack, named after `directory`, and returns its files.
///
/// It has one rule for each kind in the files `crds`, or for Deployments if there is no file.
///
/// # Errors
///
/// If `directory` holds anything but `.git` or cannot be written, or a file holds no usable CRD.
pub fn scaffold(directory: &Path, crds: &[PathBuf]) -> Result<Files, Error> {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    if entries.any(|entry| entry.file_name() != ".git") {
        let error = Error::invalid(format!("{} is not empty", directory.display()));
        return Err(error.with_hint("name a new directory"));
    }

    let origin = directory.display().to_string();
    let mut contents = contents(&pack_name(directory)?, &subjects(crds)?)?;
    let files = Files::new(&origin, contents.clone())?;
    if let Some(error) = super::lint::lint(&files, &Schemas::new()).errors().first() {
        return Err(Error::invalid(error.message()).context("the CRD makes no valid pack"));
    }
    contents.push((SUM.to_owned(), files.sum().into_bytes()));
    for (path, bytes) in &contents {
        let path = directory.join(path);
        let parent = path.parent().unwrap_or(directory);
        fs::create_dir_all(parent).map_err(failed("create", parent))?;
        fs::write(&path, bytes).map_err(failed("write", &path))?;
    }
    Files::new(&origin, contents)
}

/// The directory's name, as a DNS label: `My_Pack` gives `my-pack`.
fn pack_name(directory: &Path) -> Result<String, Error> {
    let absolute = std::path::absolute(directory).map_err(failed("find", directory))?;
    let given = absolute
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let words = given.split(|c: char| !c.is_ascii_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    if is_dns_label(&name) {
        Ok(name)
    } else {
        Err(
            Error::invalid(format!("`{given}` makes no name for a pack"))
                .with_hint("name the directory with up to 63 letters, digits and hyphens"),
        )
    }
}

fn contents(pack: &str, subjects: &[Subject]) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let has_several = subjects.len() > 1;
    let each = subjects
        .iter()
        .map(|subject| placeholders(subject, has_several));
    let each: Vec<_> = each.collect::<Result<_, _>>()?;
    let (test, described) = match subjects {
        [only] => (only.starter.rule.clone(), format!("each {}", only.kind)),
        _ => (
            "first-rules".to_owned(),
            format!("{} kinds of object", subjects.len()),
        ),
    };
    let api_versions = BTreeSet::from_iter(subjects.iter().map(|it| it.api_version.as_str()));
    let mut values = vec![
        ("PACK", scalar(pack)?),
        ("PACK_IN_TEXT", pack.to_owned()),
        ("SUBJECTS", described),
        ("TEST", test),
        ("API_VERSIONS", Vec::from_iter(api_versions).join(", ")),
    ];
    for (name, template, between) in REPEATED {
        let parts: Vec<_> = each.iter().map(|values| fill(template, values)).collect();
        values.push((name, parts.join(between)));
    }

    let mut contents = vec![(
        "pack.schema.json".to_owned(),
        SchemaFormat::Pack.schema().into_bytes(),
    )];
    for (path, template) in TEMPLATES {
        contents.push((path.to_owned(), fill(template, &values).into_bytes()));
    }
    for subject in subjects {
        if let Some(bytes) = &subject.file {
            contents.push((format!("crds/{}.yaml", subject.label), bytes.clone()));
        }
    }
    Ok(contents)
}

fn placeholders(subject: &Subject, has_several: bool) -> Result<Placeholders, Error> {
    let starter = &subject.starter;
    let rule = if has_several {
        format!("{:.63}", format!("{}-{}", subject.label, starter.rule))
    } else {
        starter.rule.clone()
    };
    let namespace = if subject.is_namespaced {
        "\n  namespace: default"
    } else {
        ""
    };
    Ok(vec![
        ("API_VERSION", subject.api_version.clone()),
        ("KIND", scalar(&subject.kind)?),
        ("KIND_IN_TEXT", subject.kind.clone()),
        ("NAMESPACE", namespace.to_owned()),
        ("RULE", rule),
        ("REASON", starter.reason.clone()),
        ("COMPLAINT", starter.complaint.clone()),
        ("ASSUMPTION", starter.assumption.replace('\n', "\n# ")),
        ("WHEN", starter.when.clone()),
        ("EVIDENCE", starter.evidence.join("\n  ")),
        ("BROKEN", starter.broken.clone()),
        ("HEALTHY", starter.healthy.clone()),
    ])
}

fn fill(template: &str, values: &Placeholders) -> String {
    let mut text = template.to_owned();
    for (name, value) in values {
        text = text.replace(&format!("%{name}%"), value);
    }
    text
}

/// A pack called `123`, or a kind called `No`, needs quotes.
fn scalar(text: &str) -> Result<String, Error> {
    yaml::to_string(&text).map(|yaml| yaml.trim_end().to_owned())
}
