//! A pack in a directory: an author's, an image volume, an emptyDir or a ConfigMap.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::base::disk::{self, failed};
use crate::supply::files::{Builder, Files, MANIFEST};

/// The link that the kubelet swaps to update a ConfigMap, Secret or projected volume.
pub(super) const DATA_LINK: &str = "..data";
/// Times that a directory is read while it keeps being swapped.
const MAX_READS: usize = 8;

/// Reads a pack's files from a directory, without verifying them.
///
/// A ConfigMap's `..data` link is followed, and a swap of it never gives a mix of two versions.
/// `.git` and an empty `lost+found` are left out.
///
/// # Errors
///
/// If the directory cannot be read, holds any other link or a special file, or exceeds a limit.
pub fn read_directory(path: impl AsRef<Path>) -> Result<Files, Error> {
    read_chosen(path.as_ref(), &mut |_| true)
}

/// Reads only the files and directories whose paths within the pack `is_chosen` accepts.
pub(crate) fn read_chosen(
    path: &Path,
    is_chosen: &mut dyn FnMut(&str) -> bool,
) -> Result<Files, Error> {
    let origin = path.display().to_string();
    for _ in 0..MAX_READS {
        let version = current_version(path)?;
        let mut builder = Builder::default();
        let outcome = walk(&version, "", &mut builder, is_chosen);
        // The old version is deleted after a swap, so even a read that worked may lack files.
        if current_version(path)? == version {
            outcome.map_err(|error| match version.join(MANIFEST).symlink_metadata() {
                Ok(_) => error.context(&origin),
                Err(_) => (error.context(&origin)).with_hint(format!(
                    "it has no {MANIFEST}: is this the pack's directory?"
                )),
            })?;
            return builder.finish(&origin);
        }
    }
    Err(Error::retry(format!(
        "{origin} kept changing while it was read"
    )))
}

/// The real directory that holds the files at this moment.
pub(super) fn current_version(path: &Path) -> Result<PathBuf, Error> {
    let root = fs::canonicalize(path).map_err(failed("read", path))?;
    let Ok(target) = fs::read_link(root.join(DATA_LINK)) else {
        return Ok(root);
    };
    let version = root.join(target);
    let is_child = version.file_name().is_some() && version.parent() == Some(&root);
    if !is_child || version.is_symlink() {
        return Err(Error::invalid(format!(
            "{} must link to a directory beside it",
            path.join(DATA_LINK).display()
        )));
    }
    Ok(version)
}

fn walk(
    directory: &Path,
    prefix: &str,
    builder: &mut Builder,
    is_chosen: &mut dyn FnMut(&str) -> bool,
) -> Result<(), Error> {
    for entry in fs::read_dir(directory).map_err(failed("read", directory))? {
        let entry = entry.map_err(failed("read", directory))?;
        let (real, name) = (entry.path(), entry.file_name());
        let name = name
            .to_str()
            .ok_or_else(|| Error::invalid(format!("the name `{}` is not UTF-8", name.display())))?;
        let path = format!("{prefix}{name}");
        if name == ".git" || (path == "lost+found" && shows_nothing(&real)) || !is_chosen(&path) {
            continue;
        }

        let kind = entry.file_type().map_err(failed("read", &real))?;
        if kind.is_dir() {
            builder.add_directory(&path)?;
            walk(&real, &format!("{path}/"), builder, is_chosen)?;
        } else if kind.is_file() {
            builder.add(&path, disk::open(&real).map_err(failed("read", &real))?)?;
        } else {
            return Err(not_regular(&path, kind.is_symlink()));
        }
    }
    Ok(())
}

/// Whether a directory is empty or closed to us, as a persistent volume's `lost+found` is.
pub(super) fn shows_nothing(directory: &Path) -> bool {
    match fs::read_dir(directory) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
    }
}

pub(super) fn not_regular(path: &str, is_link: bool) -> Error {
    let kind = if is_link { "link" } else { "special file" };
    Error::invalid(format!(
        "`{path:.255}` is a {kind}, and a pack holds only regular files"
    ))
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::os::unix::fs::symlink;
    use std::os::unix::net::UnixListener;

    use super::*;

    /// Publishes a version as the kubelet does.
    fn publish(volume: &Path, version: usize) {
        let name = format!("..2026_{version}");
        fs::create_dir_all(volume.join(&name).join("sub")).unwrap();
        for file in ["a", "b", "sub/c"] {
            fs::write(volume.join(&name).join(file), version.to_string()).unwrap();
        }
        symlink(&name, volume.join("..data_tmp")).unwrap();
        fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
        match version.checked_sub(1) {
            Some(old) => fs::remove_dir_all(volume.join(format!("..2026_{old}"))).unwrap(),
            None => symlink("..data/a", volume.join("a")).unwrap(),
        }
    }

    #[test]
    fn a_swapped_config_map_is_never_read_as_a_mix() {
        let volume = tempfile::tempdir().unwrap();
        publish(volume.path(), 0);
        std::thread::scope(|scope| {
            let kubelet = scope.spawn(|| (1..300).for_each(|n| publish(volume.path(), n)));
            while !kubelet.is_finished() {
                match read_directory(&volume) {
                    Ok(files) => {
                        let seen = Vec::from_iter(files.iter().map(|(_, bytes)| bytes));
                        assert_eq!(seen, [seen[0]; 3]);
                    }
                    Err(error) => assert_eq!(error.kind(), crate::ErrorKind::Retry, "{error}"),
                }
            }
        });
        let files = read_directory(&volume).unwrap();
        assert_eq!(files.get("sub/c"), Some(&b"299"[..]));
    }

    #[test]
    fn links_and_special_files_are_refused() {
        let refusal = |make: &dyn Fn(&Path)| {
            let volume = tempfile::tempdir().unwrap();
            make(volume.path());
            read_directory(&volume).unwrap_err().to_string()
        };
        assert!(refusal(&|dir| symlink("b", dir.join("a")).unwrap()).contains("`a` is a link"));
        let socket = |dir: &Path| drop(UnixListener::bind(dir.join("a")).unwrap());
        assert!(refusal(&socket).contains("special file"));
        for target in ["..", "../other", "a/b", "/", "."] {
            let link = |dir: &Path| symlink(target, dir.join("..data")).unwrap();
            assert!(refusal(&link).contains("beside it"), "{target}");
        }
    }

    #[test]
    fn git_and_an_empty_lost_and_found_are_left_out() {
        let volume = tempfile::tempdir().unwrap();
        fs::create_dir(volume.path().join("lost+found")).unwrap();
        fs::write(volume.path().join(".git"), "gitdir: elsewhere").unwrap();
        assert_eq!(read_directory(&volume).unwrap().iter().count(), 0);
        fs::write(volume.path().join("lost+found/a.yaml"), "").unwrap();
        assert_eq!(read_directory(&volume).unwrap().iter().count(), 1);
    }
}
