//! Packs that are compiled into the program.

use std::collections::BTreeMap;
use std::fmt;

use include_dir::{Dir, DirEntry};

use crate::Error;
use crate::base::error::did_you_mean;
use crate::supply::files::{Builder, Files};

/// Compiles in each subdirectory of a directory as a pack of that name, giving [`Builtins`].
///
/// Cargo does not notice a file that is added there, so have a `build.rs` print
/// `cargo::rerun-if-changed=packs`.
///
/// ```
/// let ours = celpack::include_packs!("$CARGO_MANIFEST_DIR/packs");
/// assert!(ours.names().any(|name| name == "workloads"));
/// ```
#[macro_export]
macro_rules! include_packs {
    ($directory:tt) => {{
        use $crate::source::__include_dir as include_dir;
        static PACKS: include_dir::Dir<'static> = include_dir::include_dir!($directory);
        $crate::source::Builtins::__new(&PACKS)
    }};
}

/// Packs that are compiled into the program, and so are trusted as its code is.
///
/// [`include_packs!`] makes them, for celpack and for an application alike.
#[derive(Clone)]
pub struct Builtins(BTreeMap<&'static str, &'static Dir<'static>>);

impl Builtins {
    /// The packs that ship with celpack.
    pub fn standard() -> Self {
        include_packs!("$CARGO_MANIFEST_DIR/packs")
    }

    #[doc(hidden)]
    pub fn __new(packs: &'static Dir<'static>) -> Self {
        let named = |pack: &'static Dir<'_>| Some((pack.path().to_str()?, pack));
        Self(packs.dirs().filter_map(named).collect())
    }

    /// Adds `more`, whose packs replace any of the same name.
    #[must_use]
    pub(crate) fn and(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|all| all.0.values().map(|&pack| std::ptr::from_ref(pack)));
        ours.eq(theirs)
    }

    /// The packs' names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.keys().copied()
    }

    /// One pack's files.
    ///
    /// # Errors
    ///
    /// If there is no such pack, or it exceeds a limit.
    pub fn files(&self, name: &str) -> Result<Files, Error> {
        let pack = self.0.get(name).ok_or_else(|| {
            let all = || format!("there are: {}", Vec::from_iter(self.names()).join(", "));
            Error::invalid(format!("no pack `{name}` is built in"))
                .with_hint(did_you_mean(name, self.names()).unwrap_or_else(all))
        })?;

        let mut builder = Builder::default();
        let mut pending = Vec::from_iter(pack.entries());
        while let Some(entry) = pending.pop() {
            let parts = entry.path().iter().skip(1);
            let path = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
            match entry {
                _ if entry.path().ends_with(".git") => {}
                DirEntry::Dir(directory) => pending.extend(directory.entries()),
                DirEntry::File(file) => builder.add(&path, file.contents())?,
            }
        }
        let mut files = builder.finish(&format!("builtin:{name}"))?;
        files.is_standard = (Self::standard().0.values()).any(|it| std::ptr::eq(*it, *pack));
        Ok(files)
    }
}

impl fmt::Debug for Builtins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::supply::source::read_directory;

    #[test]
    fn a_compiled_in_pack_has_the_digest_of_its_directory() {
        let builtins = Builtins::standard();
        assert!(builtins.names().count() >= 2);
        for name in builtins.names() {
            let on_disk = read_directory(format!("packs/{name}")).unwrap();
            assert_eq!(builtins.files(name).unwrap().sum(), on_disk.sum());
        }
    }

    #[test]
    fn only_the_packs_that_ship_with_celpack_are_known_to_compile() {
        let is_standard = |packs: Builtins| packs.files("nodes").unwrap().is_standard;
        assert!(is_standard(Builtins::standard()));
        let of_an_application = include_packs!("$CARGO_MANIFEST_DIR/packs");
        assert!(!is_standard(Builtins::standard().and(of_an_application)));
    }

    #[test]
    fn a_misspelt_name_gets_a_hint() {
        let error = Builtins::standard().files("workload").unwrap_err();
        assert_eq!(error.hint(), Some("did you mean `workloads`?"));
    }
}
