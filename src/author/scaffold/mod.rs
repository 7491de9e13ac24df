//! Starts a pack that already lints and passes its test.

mod starter;

use std::fs;
use std::path::Path;

use crate::Error;
use crate::base::disk::{self, failed};
use crate::base::text::is_dns_label;
use crate::base::yaml;
use crate::language::schema::{Definition, Schemas};
use crate::supply::files::{Files, MANIFEST, MAX_FILE_BYTES, SUM};
use starter::Starter;

const TEMPLATES: [(&str, &str); 5] = [
    (MANIFEST, include_str!("templates/pack.yaml")),
    ("rules.yaml", include_str!("templates/rules.yaml")),
    ("tests.yaml", include_str!("templates/tests.yaml")),
    (
        "fixtures/objects.yaml",
        include_str!("templates/objects.yaml"),
    ),
    ("README.md", include_str!("templates/README.md")),
];

/// Writes a new pack, named after `directory`, and returns its files.
///
/// Its one rule is about the first kind in the file `crd`, or about Deployments without one.
///
/// # Errors
///
/// If `directory` holds anything but `.git` or cannot be written, or `crd` holds no usable CRD.
pub fn scaffold(directory: &Path, crd: Option<&Path>) -> Result<Files, Error> {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    if entries.any(|entry| entry.file_name() != ".git") {
        let error = Error::invalid(format!("{} is not empty", directory.display()));
        return Err(error.with_hint("name a new directory"));
    }

    let origin = directory.display().to_string();
    let mut contents = contents(&pack_name(directory)?, crd)?;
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

fn contents(name: &str, crd: Option<&Path>) -> Result<Vec<(String, Vec<u8>)>, Error> {
    let mut contents = Vec::new();
    let mut schemas = Schemas::new();
    let (kinds, condition) = match crd {
        Some(path) => {
            let bytes = disk::read(path, MAX_FILE_BYTES)?;
            schemas.add_crd_file(path.display().to_string(), bytes.clone());
            let kinds = schemas.added().next().transpose()?.unwrap_or_default();
            let file = kinds.first().map(|kind| kind.kind.to_lowercase());
            contents.extend(file.map(|file| (format!("crds/{file}.yaml"), bytes)));
            (kinds.to_vec(), "Ready")
        }
        None => (schemas.definitions("apps", "Deployment")?, "Available"),
    };
    let Some(kind) = kinds.first() else {
        return Err(Error::invalid("the file holds no CustomResourceDefinition"));
    };

    let namespaced = schemas.resource(&api_version(kind), &kind.kind)?.namespaced;
    let values = placeholders(
        name,
        kind,
        namespaced,
        Starter::for_schema(&kind.schema, condition),
    )?;
    for (path, template) in TEMPLATES {
        let fill =
            |text: String, (key, value): &(&str, String)| text.replace(&format!("%{key}%"), value);
        contents.push((
            path.to_owned(),
            values.iter().fold(template.to_owned(), fill).into_bytes(),
        ));
    }
    contents.push((
        "pack.schema.json".to_owned(),
        super::schemas::SchemaFormat::Pack.schema().into_bytes(),
    ));
    Ok(contents)
}

fn placeholders(
    pack: &str,
    kind: &Definition,
    namespaced: bool,
    starter: Starter,
) -> Result<Vec<(&'static str, String)>, Error> {
    // A pack called `123`, or a kind called `No`, needs quotes.
    let scalar = |text: &str| yaml::to_string(&text).map(|yaml| yaml.trim_end().to_owned());
    Ok(vec![
        ("PACK", scalar(pack)?),
        ("PACK_IN_TEXT", pack.to_owned()),
        ("API_VERSION", api_version(kind)),
        ("KIND", scalar(&kind.kind)?),
        ("KIND_IN_TEXT", kind.kind.clone()),
        (
            "NAMESPACE",
            if namespaced {
                "\n  namespace: default"
            } else {
                ""
            }
            .to_owned(),
        ),
        ("RULE", starter.rule),
        ("REASON", starter.reason),
        ("COMPLAINT", starter.complaint),
        ("WHEN", starter.when),
        ("EVIDENCE", starter.evidence.join("\n  ")),
        ("BROKEN", starter.broken),
        ("HEALTHY", starter.healthy),
    ])
}

fn api_version(kind: &Definition) -> String {
    format!("{}/{}", kind.group, kind.version)
}
