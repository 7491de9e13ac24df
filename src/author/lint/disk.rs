//! Reads what lint needs from disk.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Error;
use crate::author::Review;
use crate::base::disk::{self, failed};
use crate::language::schema::Schemas;
use crate::supply::files::has_extension;
use crate::supply::source::read_directory;

/// Bytes in one file. An add-on's whole install manifest fits.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Entries in a directory and those below it.
const MAX_ENTRIES: usize = 10_000;

/// Lints the pack in `directory`.
///
/// # Errors
///
/// If there is no such directory.
pub fn lint_directory(directory: &Path, schemas: &Schemas) -> Result<Review, Error> {
    match read_directory(directory) {
        Ok(files) => Ok(super::lint(&files, schemas)),
        // The directory is there, so the fault is the pack's: a link, or too many files.
        Err(error) if directory.is_dir() => Ok(Review::of(vec![error])),
        Err(error) => Err(error),
    }
}

/// Reads the CRDs in a file, or in every YAML and JSON file under a directory. Documents of other
/// kinds are passed over.
///
/// # Errors
///
/// If a file cannot be read or parsed, or there is no CRD at all.
pub fn read_crds(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Schemas, Error> {
    let mut all = Schemas::new();
    for path in paths {
        let path = path.as_ref();
        let mut schemas = Schemas::new();
        for file in files_under(path)? {
            let bytes = disk::read(&file, MAX_FILE_BYTES)?;
            schemas.add_crd_file(file.display().to_string(), bytes);
        }

        let found: Vec<_> = schemas.added().collect::<Result<_, _>>()?;
        if found.iter().all(|definitions| definitions.is_empty()) {
            let message = format!("{} holds no CustomResourceDefinition", path.display());
            return Err(Error::invalid(message));
        }
        all.extend(&schemas);
    }
    Ok(all)
}

fn files_under(root: &Path) -> Result<Vec<PathBuf>, Error> {
    if !root.is_dir() {
        return Ok(vec![root.to_owned()]);
    }

    let mut files = Vec::new();
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    for (count, entry) in walk.filter_entry(|it| !disk::is_hidden(it)).enumerate() {
        let entry = entry.map_err(|error| failed("read", root)(error.into()))?;
        if count > MAX_ENTRIES {
            let message = format!("{} has over {MAX_ENTRIES} entries", root.display());
            return Err(Error::invalid(message));
        }
        if !entry.file_type().is_dir() && has_extension(entry.path(), &["json", "yaml", "yml"]) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}
