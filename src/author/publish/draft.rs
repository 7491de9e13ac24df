//! Chooses the files of an author's directory that are published.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use walkdir::WalkDir;

use crate::Error;
use crate::base::disk::failed;
use crate::base::text::first_few;
use crate::supply::files::{Files, MANIFEST, MAX_FILES, SUM, is_signature, is_stray};
use crate::supply::pack::holds_documents;
use crate::supply::source::read_chosen;
use crate::supply::trust::Verified;

/// Files that are named as left out.
const MAX_NAMED: usize = 20;

/// The pack in an author's directory, without what has strayed there.
#[derive(Clone, Debug)]
pub struct Draft {
    pub(super) directory: PathBuf,
    pub(super) pack: Verified,
    left_out: Vec<String>,
}

impl Draft {
    /// Reads all but what is hidden, ignored by Git, or an editor's backup. Those are not opened.
    ///
    /// # Errors
    ///
    /// If the directory is not a pack, would publish a private key, or has rules that Git ignores.
    pub fn read(directory: &Path) -> Result<Self, Error> {
        let unignored = unignored(directory)?;
        let mut left_out = Vec::new();
        let files = read_chosen(directory, &mut |path| {
            // These are made from the rest, so a repository may well ignore them.
            let is_made = path == SUM || is_signature(path);
            let is_chosen = !is_stray(path) && (is_made || unignored.contains(Path::new(path)));
            if !is_chosen {
                left_out.push(path.to_owned());
            }
            is_chosen
        })?;
        left_out.sort();

        // The other commands read such a file, so what was tried would not be what is published.
        if let Some(path) = left_out.iter().find_map(|it| first_document(directory, it)) {
            let message = format!(
                "Git ignores {}, which is part of the pack",
                files.label(&path)
            );
            return Err(Error::invalid(message).with_hint(
                "narrow the rule that `git check-ignore -v` names, or move the file out of the pack",
            ));
        }
        if let Some(path) = private_key_in(&files) {
            let message = format!(
                "{} is a private key, and would be published",
                files.label(path)
            );
            return Err(Error::invalid(message).with_hint("move it out of the pack's directory"));
        }
        Ok(Self {
            directory: directory.to_owned(),
            pack: Verified::dangerously_unsigned(files)?,
            left_out,
        })
    }

    /// The names of what was left out, if anything was.
    pub fn left_out(&self) -> Option<String> {
        (!self.left_out.is_empty()).then(|| first_few(&self.left_out, MAX_NAMED))
    }
}

/// The first file at or below `path` that is no stray, and would be loaded as documents.
fn first_document(directory: &Path, path: &str) -> Option<String> {
    let walk = WalkDir::new(directory.join(path))
        .follow_root_links(false)
        .sort_by_file_name();
    let entries = walk
        .into_iter()
        .filter_entry(|it| !is_stray(&it.file_name().to_string_lossy()));
    entries.flatten().take(2 * MAX_FILES).find_map(|entry| {
        let parts = entry.path().strip_prefix(directory).ok()?.iter();
        let path = Vec::from_iter(parts.map(|it| it.to_string_lossy())).join("/");
        (entry.file_type().is_file() && (path == MANIFEST || holds_documents(&path)))
            .then_some(path)
    })
}

/// The paths within `directory` that are not hidden, and that Git would not ignore.
fn unignored(directory: &Path) -> Result<HashSet<PathBuf>, Error> {
    let root = fs::canonicalize(directory).map_err(failed("read", directory))?;
    // Outside a repository, as in an unpacked archive, only the pack's own .gitignore files count.
    let is_in_git = root.ancestors().any(|folder| folder.join(".git").exists());
    let walk = WalkBuilder::new(&root)
        .ignore(false)
        .parents(is_in_git)
        .git_global(is_in_git)
        .require_git(is_in_git)
        .filter_entry(|entry| !is_stray(&entry.file_name().to_string_lossy()))
        .build();
    // What cannot be listed, and a pack with more than these, is refused when it is read.
    let entries = walk.flatten().take(2 * MAX_FILES + 2);
    let within = |path: &Path| Some(path.strip_prefix(&root).ok()?.to_owned());
    Ok(entries.filter_map(|entry| within(entry.path())).collect())
}

/// `cosign generate-key-pair` writes to the working directory, which is often the pack's.
fn private_key_in(files: &Files) -> Option<&str> {
    let is_key = |bytes: &[u8]| {
        let first_line = bytes
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        first_line.starts_with(b"-----BEGIN ")
            && first_line.trim_ascii_end().ends_with(b"PRIVATE KEY-----")
    };
    files
        .iter()
        .find_map(|(path, bytes)| is_key(bytes).then_some(path))
}
