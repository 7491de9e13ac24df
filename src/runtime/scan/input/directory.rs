//! Which files of a directory are read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use super::cannot_read;
use super::layout::{EXTENSIONS, Role};
use crate::Error;
use crate::base::disk::is_hidden;

pub(super) struct Found {
    pub(super) path: PathBuf,
    /// What the file is for, or why it cannot be looked at.
    pub(super) role: io::Result<Role>,
}

/// The files under `root` that are of use, sorted by path. Links are followed, but nothing is
/// listed twice.
pub(super) fn files(root: &Path) -> Result<Vec<Found>, Error> {
    // `root` may be a part of a bundle, whose layout shows only in the whole path.
    let role_of = |path: &Path| Role::of(&std::path::absolute(path).ok()?.to_string_lossy());
    let mut seen = HashSet::new();
    let admits = |entry: &DirEntry| {
        let path = entry.path();
        !is_hidden(entry)
            && (entry.file_type().is_dir() || role_of(path).is_some())
            && seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()))
    };

    let mut found = Vec::new();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(admits) {
        let (path, role) = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => (entry.path().to_owned(), role_of(entry.path()).map(Ok)),
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                // An error with no cause is a link to a directory above it.
                match error.into_io_error() {
                    Some(cause) if path == root => return Err(cannot_read(root.display(), &cause)),
                    _ if path.is_symlink() && role_of(&path).is_none() => continue,
                    cause => (path, cause.map(Err)),
                }
            }
        };
        found.extend(role.map(|role| Found { path, role }));
    }
    if !found
        .iter()
        .any(|it| matches!(it.role, Ok(Role::Objects) | Err(_)))
    {
        let (root, extensions) = (root.display(), EXTENSIONS.join(", ."));
        let error = Error::invalid(format!("{root}: no file's name ends in .{extensions}"));
        return Err(error.with_hint("a file that is given by name is read whatever it is called"));
    }
    Ok(found)
}
