//! `pack.sum`: the list of files that a signature vouches for.

use std::collections::{BTreeMap, BTreeSet};

use super::{Digest, Files, MANIFEST, SUM, is_signature, is_stray};
use crate::Error;
use crate::base::text::first_few;

/// Differences from `pack.sum` that one error names.
const MAX_NAMED: usize = 10;

impl Files {
    /// The `pack.sum` that these files should have.
    pub fn sum(&self) -> String {
        let line = |(path, digest): (_, Digest)| format!("{}  {path}\n", digest.hex());
        self.digests().map(line).collect()
    }

    /// The digest of [`sum`](Self::sum), which identifies a pack whatever its source and signers.
    pub fn content_digest(&self) -> Digest {
        Digest::of(self.sum())
    }

    /// The `pack.sum` that these files do have.
    pub(crate) fn stored_sum(&self) -> Result<&[u8], Error> {
        self.get(SUM).ok_or_else(|| {
            Error::untrusted(format!("{SUM} is missing, so the files are unsigned"))
                .with_hint("`celpack build DIR` writes it, and cosign signs it")
        })
    }

    /// Checks that the stored `pack.sum` describes exactly these files.
    ///
    /// It must equal [`sum`](Self::sum) byte for byte. Were other spellings admitted, one pack
    /// could have many digests, and revoking one would mean nothing.
    pub(crate) fn check_sum(&self) -> Result<(), Error> {
        let stored = self.stored_sum()?;
        if stored != self.sum().as_bytes() {
            return Err(self.explain_mismatch(stored));
        }
        match self.get(MANIFEST) {
            Some(_) => Ok(()),
            None => Err(Error::untrusted(format!("{SUM} does not list {MANIFEST}"))),
        }
    }

    /// The files that the stored `pack.sum` does not explain, and so may be somebody's only copy.
    pub(crate) fn unaccounted(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let stored = self.get(SUM).map(String::from_utf8_lossy);
        self.iter().filter(move |&(path, bytes)| {
            let line = format!("{}  {path}", Digest::of(bytes).hex());
            stored.as_ref().is_none_or(|stored| {
                path != SUM && !is_signature(path) && !stored.lines().any(|other| other == line)
            })
        })
    }

    /// The files, without the strays that `celpack build` leaves out.
    ///
    /// A stray that the stored `pack.sum` lists stays, so a signed pack never loses a file.
    pub(crate) fn without_strays(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let stored = self.get(SUM).and_then(|sum| str::from_utf8(sum).ok());
        let lines = stored.unwrap_or_default().lines();
        let listed = BTreeSet::from_iter(lines.filter_map(|line| Some(line.split_once("  ")?.1)));
        self.iter()
            .filter(move |(path, _)| !is_stray(path) || listed.contains(path))
    }

    fn digests(&self) -> impl Iterator<Item = (&str, Digest)> {
        self.iter()
            .filter(|(path, _)| *path != SUM && !is_signature(path))
            .map(|(path, bytes)| (path, Digest::of(bytes)))
    }

    fn explain_mismatch(&self, stored: &[u8]) -> Error {
        let malformed = |fault: &str| {
            Error::untrusted(format!("{SUM} {fault}"))
                .with_hint("write it with `celpack build DIR`, and sign it again")
        };
        let stored = String::from_utf8_lossy(stored);
        let mut listed = BTreeMap::new();
        for (number, line) in (1..).zip(stored.lines()) {
            let entry = line.split_once("  ");
            match entry.and_then(|(hex, path)| Some((path, Digest::from_hex(hex)?))) {
                Some((path, digest)) => listed.insert(path, digest),
                None => return malformed(&format!("line {number} is not `HEX  PATH`")),
            };
        }

        let mut faults = Vec::new();
        for (path, digest) in self.digests() {
            match listed.remove(path) {
                Some(expected) if expected == digest => {}
                Some(_) => faults.push(format!("`{path}` has changed")),
                None => faults.push(format!("`{path}` was added, and is not listed")),
            }
        }
        faults.extend(listed.keys().map(|path| match self.get(path) {
            Some(_) => format!("`{path}` must not be listed"),
            None => format!("`{path:.255}` is missing"),
        }));
        if faults.is_empty() {
            return malformed("must list each file once, sorted bytewise, with Unix line ends");
        }
        let faults = first_few(faults, MAX_NAMED);
        Error::untrusted(format!("the files do not match {SUM}: {faults}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACK: [(&str, &str); 3] = [("pack.yaml", "abc"), ("a/b.sig", ""), ("a.yaml", "")];

    fn check(files: &[(&str, &str)], sum: &str) -> Result<(), String> {
        let files = Files::new("", files.iter().copied().chain([(SUM, sum)])).unwrap();
        files.check_sum().map_err(|e| e.to_string())
    }

    fn sum() -> String {
        Files::new("", PACK).unwrap().sum()
    }

    #[test]
    fn the_sum_is_what_sha256sum_prints() {
        let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
        let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let expected = format!("{empty}  a.yaml\n{empty}  a/b.sig\n{abc}  pack.yaml\n");
        assert_eq!(sum(), expected);
    }

    #[test]
    fn signatures_in_the_root_are_not_listed() {
        let signed = [&PACK[..], &[("x.sig", ""), ("x.sigstore.json", "")]].concat();
        assert_eq!(check(&signed, &sum()), Ok(()));
    }

    #[test]
    fn each_difference_is_named() {
        let files = [("pack.yaml", "abd"), ("a.yaml", ""), (".b.yaml", "")];
        assert_eq!(
            check(&files, &sum()).unwrap_err(),
            "the files do not match pack.sum: `.b.yaml` was added, and is not listed, \
             `pack.yaml` has changed, `a/b.sig` is missing"
        );
    }

    #[test]
    fn another_spelling_of_the_same_list_is_refused() {
        let sum = sum();
        let reversed = sum.split_inclusive('\n').rev().collect();
        for other in [reversed, sum.repeat(2), sum.replace('\n', "\r\n")] {
            assert!(check(&PACK, &other).unwrap_err().contains("sorted"));
        }
        let binary_mode = sum.replace("  ", " *");
        assert!(check(&PACK, &binary_mode).unwrap_err().contains("line 1"));
        assert!(check(&[], "").unwrap_err().contains("pack.yaml"));
    }
}
