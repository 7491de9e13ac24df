//! Which files of a directory are read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::cannot_read;
use crate::Error;
use crate::supply::files::has_extension;

const EXTENSIONS: [&str; 5] = ["json", "jsonl", "ndjson", "yaml", "yml"];

/// The files under `root`, sorted by path, and an error for each entry that cannot be looked at.
///
/// Links are followed, but nothing is listed twice. Hidden entries are passed over, which covers
/// `.git` and the `..data` of a mounted volume, whose files are also linked from the top.
pub(super) fn files(root: &Path) -> Result<Vec<Result<PathBuf, Error>>, Error> {
    let mut walk = Walk::default();
    walk.enter(root)
        .map_err(|error| cannot_read(root.display(), &error))?;
    while let Some(path) = walk.pending.pop() {
        if let Err(error) = walk.enter(&path) {
            walk.found.push(Err(cannot_read(path.display(), &error)));
        }
    }
    if walk.found.is_empty() {
        let (root, extensions) = (root.display(), EXTENSIONS.join(", ."));
        let error = Error::invalid(format!("{root}: no file's name ends in .{extensions}"));
        return Err(error.with_hint("a file that is given by name is read whatever it is called"));
    }
    Ok(walk.found)
}

#[derive(Default)]
struct Walk {
    /// The next path is the last.
    pending: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
    found: Vec<Result<PathBuf, Error>>,
}

impl Walk {
    fn enter(&mut self, path: &Path) -> io::Result<()> {
        let is_wanted = has_extension(path, &EXTENSIONS);
        let metadata = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() || is_wanted => metadata,
            Err(error) if is_wanted || !path.is_symlink() => return Err(error),
            _ => return Ok(()),
        };
        if !self.seen.insert(fs::canonicalize(path)?) {
            return Ok(());
        }
        if metadata.is_file() {
            self.found.push(Ok(path.to_owned()));
            return Ok(());
        }
        if !metadata.is_dir() {
            // Opening a pipe could wait for ever.
            return Err(io::Error::other("not a regular file"));
        }

        let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        self.pending
            .extend(entries.iter().rev().map(fs::DirEntry::path));
        Ok(())
    }
}
