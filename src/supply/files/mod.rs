//! A pack's files: in memory, bounded, and the same from every source.

mod digest;
mod sum;

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub use digest::Digest;

use crate::Error;
use crate::base::disk;

/// The path of a pack's manifest.
pub(crate) const MANIFEST: &str = "pack.yaml";
/// The path of a pack's list of files.
pub(crate) const SUM: &str = "pack.sum";

/// Files in one pack, and likewise directories.
pub(crate) const MAX_FILES: usize = 1024;
/// Bytes in one file. The largest CRDs are under half of this.
pub(crate) const MAX_FILE_BYTES: u64 = 4 << 20;
/// Bytes in all of a pack's files.
pub(crate) const MAX_TOTAL_BYTES: u64 = 32 << 20;
const MAX_PATH_BYTES: usize = 255;
const MAX_PATH_PARTS: usize = 8;

/// The files of one pack, by relative path. Nothing about them has been verified.
///
/// They are read once, so the bytes that are hashed are the bytes that are compiled. Cloning is
/// cheap.
#[derive(Clone, PartialEq, Eq)]
pub struct Files {
    origin: Arc<str>,
    entries: Arc<BTreeMap<String, Vec<u8>>>,
    /// Whether they are a pack that ships with celpack, whose tests show that it compiles.
    pub(crate) is_standard: bool,
}

impl Files {
    /// Gathers files that are already in memory. `origin` tells a person where they came from.
    ///
    /// # Errors
    ///
    /// If a path is repeated or could escape a directory, or the files exceed a limit.
    pub fn new(
        origin: &str,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Result<Self, Error> {
        let mut builder = Builder::default();
        for (path, bytes) in files {
            builder.add(path.as_ref(), bytes.as_ref())?;
        }
        builder.finish(origin)
    }

    /// Where the files came from.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// What a message should call the file at `path`.
    pub(crate) fn label(&self, path: &str) -> String {
        match self.origin.trim_end_matches('/') {
            "" | "." => path.to_owned(),
            origin => format!("{origin}/{path}"),
        }
    }

    /// One file's bytes.
    pub fn get(&self, path: &str) -> Option<&[u8]> {
        self.entries.get(path).map(Vec::as_slice)
    }

    /// Every path and its bytes, sorted bytewise by path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.entries.iter().map(|(path, bytes)| (&**path, &**bytes))
    }

    /// The in-band signatures.
    pub(crate) fn signatures(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.iter().filter(|(path, _)| is_signature(path))
    }
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Files")
            .field("origin", &self.origin)
            .field("paths", &self.entries.keys())
            .finish()
    }
}

/// Whether a file's name ends in one of `extensions`, in any case.
pub(crate) fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let extension = path.as_ref().extension().unwrap_or_default();
    extensions
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

pub(crate) fn is_signature(path: &str) -> bool {
    !path.contains('/') && (path.ends_with(".sigstore.json") || path.ends_with(".sig"))
}

/// Whether a file is hidden, is in a hidden directory, or is an editor's backup.
pub(crate) fn is_stray(path: &str) -> bool {
    path.split('/').any(|name| {
        name.starts_with('.')
            || name.ends_with('~')
            || name.ends_with(".swp")
            || (name.starts_with('#') && name.ends_with('#'))
    })
}

/// Enforces the limits while files are still being read.
#[derive(Default)]
pub(crate) struct Builder {
    entries: BTreeMap<String, Vec<u8>>,
    directories: usize,
    bytes: u64,
}

impl Builder {
    pub(crate) fn add(&mut self, path: &str, content: impl Read) -> Result<(), Error> {
        check_path(path)?;
        if self.entries.len() == MAX_FILES {
            return Err(over_limit(format_args!("{MAX_FILES} files")));
        }
        let bytes = disk::read_at_most(content, MAX_FILE_BYTES)
            .map_err(|error| Error::invalid(format!("cannot read `{path}`: {error}")))?;
        self.bytes += bytes.len() as u64;
        if self.bytes > MAX_TOTAL_BYTES {
            return Err(over_limit(format_args!("{} MiB", MAX_TOTAL_BYTES >> 20)));
        }
        match self.entries.insert(path.to_owned(), bytes) {
            Some(_) => Err(Error::invalid(format!("`{path}` appears twice"))),
            None => Ok(()),
        }
    }

    /// Counts a directory, which leaves no other trace.
    pub(crate) fn add_directory(&mut self, path: &str) -> Result<(), Error> {
        self.directories += 1;
        if self.directories > MAX_FILES {
            return Err(over_limit(format_args!("{MAX_FILES} directories")));
        }
        check_path(path)
    }

    pub(crate) fn finish(self, origin: &str) -> Result<Files, Error> {
        let is_file = |path: &&str| self.entries.contains_key(*path);
        if let Some(path) = self.entries.keys().flat_map(|it| parents(it)).find(is_file) {
            return Err(Error::invalid(format!(
                "`{path}` is both a file and a directory"
            )));
        }

        Ok(Files {
            origin: origin.into(),
            entries: Arc::new(self.entries),
            is_standard: false,
        })
    }
}

/// The directories above `path`, outermost first.
pub(crate) fn parents(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').filter_map(|(at, _)| path.get(..at))
}

fn over_limit(limit: fmt::Arguments<'_>) -> Error {
    Error::invalid(format!("the pack exceeds the limit of {limit}"))
}

/// Admits only paths that mean the same in an archive, on a disk and in `pack.sum`.
fn check_path(path: &str) -> Result<(), Error> {
    let has_part = |test: fn(&str) -> bool| path.split('/').any(test);
    let fault = if path.len() > MAX_PATH_BYTES {
        format!("is longer than {MAX_PATH_BYTES} bytes")
    } else if path.starts_with('/') {
        "is absolute".into()
    } else if path.contains(|c: char| c.is_control() || c == '\\') {
        "has a control character or a backslash".into()
    } else if has_part(|part| matches!(part, "" | ".") || part.starts_with("..")) {
        "has a part that is empty, is `.` or starts with `..`".into()
    } else if has_part(|part| part.starts_with(".wh.")) {
        "is a whiteout, which a container runtime would not unpack".into()
    } else if has_part(|part| part == ".git") {
        "belongs to Git".into()
    } else if path.split('/').count() > MAX_PATH_PARTS {
        format!("is more than {MAX_PATH_PARTS} levels deep")
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "the path `{path:.MAX_PATH_BYTES$}` {fault}"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> String {
        Files::new("test", files).unwrap_err().to_string()
    }

    #[test]
    fn a_path_that_could_mean_two_things_is_refused() {
        for (path, fault) in [
            ("/etc/passwd", "absolute"),
            ("../a", "`..`"),
            ("a/../b", "`..`"),
            ("..data/a", "`..`"),
            ("./a", "`.`"),
            ("a//b", "empty"),
            ("a\nb", "control"),
            ("a\\b", "backslash"),
            ("a/.wh.b", "whiteout"),
            (".git/config", "Git"),
            ("a/b/c/d/e/f/g/h/i", "deep"),
            (&"a".repeat(256), "longer"),
        ] {
            assert!(refusal([(path, "")]).contains(fault), "{path}");
        }
        assert!(refusal([("a", "1"), ("a", "2")]).contains("twice"));
        assert!(refusal([("a", ""), ("a/b", "")]).contains("both"));
    }

    #[test]
    fn sizes_and_counts_are_bounded() {
        let largest = vec![0; MAX_FILE_BYTES as usize];
        let copies = |n, bytes| (0..n).map(move |i: usize| (i.to_string(), bytes));
        assert!(Files::new("test", copies(8, &largest[..])).is_ok());
        assert!(refusal(copies(9, &largest)).contains("32 MiB"));
        assert!(refusal(copies(1025, &[])).contains("1024 files"));
        assert!(refusal([("a", [&largest[..], b"!"].concat())]).contains("4 MiB"));
    }
}
