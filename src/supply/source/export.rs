//! Writes a pulled pack to a directory, which may be a mount point or hold an earlier pull.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::directory::{DATA_LINK, shows_nothing};
use super::oci::{Image, layout};
use super::read_directory;
use crate::Error;
use crate::base::disk::{self, TEMPORARY, failed};
use crate::supply::files::{Files, SUM, parents};

/// Writes the files themselves.
pub(crate) fn files(files: &Files, target: &Path) -> Result<(), Error> {
    let write_all = |root: &Path| {
        let mut all = files.iter();
        all.try_for_each(|(path, bytes)| disk::write(&root.join(path), bytes))
    };
    if !target.exists() {
        return create(target, write_all);
    }

    disk::remove_temporaries(target, Duration::ZERO);
    let old = read_directory(target)?;
    if target.join(DATA_LINK).is_symlink() {
        return Err(occupied(target, DATA_LINK));
    }
    let mut unaccounted = old.unaccounted();
    if let Some((path, _)) = unaccounted.find(|(path, bytes)| files.get(path) != Some(bytes)) {
        return Err(occupied(target, path));
    }

    // A mount point cannot be renamed over, so the files move in one at a time. Until pack.sum has
    // followed them the directory does not verify, and a second attempt can account for each file.
    let staging = staging_in(target)?;
    write_all(staging.path())?;
    for (path, _) in old.iter().filter(|(path, _)| files.get(path).is_none()) {
        fs::remove_file(target.join(path)).map_err(failed("remove", &target.join(path)))?;
        for parent in Vec::from_iter(parents(path)).into_iter().rev() {
            // This fails, as it should, for a directory that is still in use.
            let _ = fs::remove_dir(target.join(parent));
        }
    }
    let others = files
        .iter()
        .map(|(path, _)| path)
        .filter(|path| *path != SUM);
    others.chain([SUM]).try_for_each(|path| {
        let destination = target.join(path);
        fs::create_dir_all(destination.parent().unwrap_or(target))
            .and_then(|()| fs::rename(staging.path().join(path), &destination))
            .map_err(failed("write", &destination))
    })
}

/// Writes an OCI layout, or adds to one.
pub(crate) fn layout(image: &Image, name: &str, target: &Path) -> Result<(), Error> {
    if !target.exists() {
        return create(target, |root| layout::write(root, image, name));
    }
    for directory in layout::directories(target) {
        disk::remove_temporaries(&directory, Duration::ZERO);
    }
    if target.join(layout::INDEX_FILE).exists() {
        // One that cannot be read would be replaced, and its other images lost.
        layout::entries(target).map_err(|error| error.context(target.display()))?;
    }
    if !target.join(layout::MARKER_FILE).exists() {
        for entry in fs::read_dir(target)
            .map_err(failed("read", target))?
            .flatten()
        {
            let name = entry.file_name();
            if name != layout::BLOBS && !shows_nothing(&entry.path()) {
                return Err(occupied(target, &name.to_string_lossy()));
            }
        }
    }
    layout::write(target, image, name)
}

/// Makes `target` appear in one step, with all that `fill` writes.
fn create(target: &Path, fill: impl FnOnce(&Path) -> Result<(), Error>) -> Result<(), Error> {
    let target = std::path::absolute(target).map_err(failed("write", target))?;
    let parent = target.parent().unwrap_or(&target);
    fs::create_dir_all(parent).map_err(failed("create", parent))?;
    let staging = staging_in(parent)?;
    // One level down, since only its owner can read a temporary directory.
    let root = staging.path().join("pack");
    fill(&root)?;
    fs::rename(root, &target).map_err(failed("write", &target))
}

fn staging_in(directory: &Path) -> Result<tempfile::TempDir, Error> {
    let staging = tempfile::Builder::new()
        .prefix(TEMPORARY)
        .tempdir_in(directory);
    staging.map_err(failed("write to", directory))
}

fn occupied(target: &Path, path: &str) -> Error {
    let target = target.display();
    Error::invalid(format!(
        "{target} holds `{path}`, which is not from an earlier pull"
    ))
    .with_hint("pull into a new or empty directory")
}
