//! Which files of a directory are read.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::cannot_read;
use crate::Error;
use crate::base::disk::is_hidden;
use crate::supply::files::has_extension;

const EXTENSIONS: [&str; 5] = ["json", "jsonl", "ndjson", "yaml", "yml"];

/// The files under `root`, sorted by path, and an error for each entry that cannot be looked at.
///
/// Links are followed, but nothing is listed twice.
pub(super) fn files(root: &Path) -> Result<Vec<Result<PathBuf, Error>>, Error> {
    let is_wanted = |path: &Path| has_extension(path, &EXTENSIONS);
    let mut seen = HashSet::new();
    let admits = |entry: &DirEntry| {
        let path = entry.path();
        !is_hidden(entry)
            && (entry.file_type().is_dir() || is_wanted(path))
            && seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()))
    };

    let mut found = Vec::new();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(admits) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => found.push(Ok(entry.into_path())),
            Err(error) => {
                let path = error.path().unwrap_or(root);
                // An error with no cause is a link to a directory above it.
                match error.io_error() {
                    Some(cause) if path == root => return Err(cannot_read(root.display(), cause)),
                    Some(cause) if is_wanted(path) || !path.is_symlink() => {
                        found.push(Err(cannot_read(path.display(), cause)));
                    }
                    _ => {}
                }
            }
        }
    }
    if found.is_empty() {
        let (root, extensions) = (root.display(), EXTENSIONS.join(", ."));
        let error = Error::invalid(format!("{root}: no file's name ends in .{extensions}"));
        return Err(error.with_hint("a file that is given by name is read whatever it is called"));
    }
    Ok(found)
}
