//! Input: `pack.sum`, and then paths and contents, with `|` between them all. In `pack.sum`, `$0`
//! to `$9` stand for the digests of the files, which no fuzzer could guess.
#![no_main]

use celpack::ErrorKind;
use celpack::fuzzing::{Listing, check_sum};
use celpack_fuzz::{assert_printable, sha256};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.split(|byte| *byte == b'|');
    let mut pattern = parts.next().unwrap_or_default();
    let mut files = Listing::new();
    while let (Some(path), Some(content)) = (parts.next(), parts.next()) {
        files.push((String::from_utf8_lossy(path).into(), content.into()));
    }

    let mut sum = Vec::new();
    while let [byte, rest @ ..] = pattern {
        pattern = match (byte, rest) {
            (b'$', [n @ b'0'..=b'9', rest @ ..]) if usize::from(n - b'0') < files.len() => {
                sum.extend(sha256(&files[usize::from(n - b'0')].1).bytes());
                rest
            }
            _ => {
                sum.push(*byte);
                rest
            }
        };
    }

    let is_valid = describes(&sum, &files);
    files.push(("pack.sum".into(), sum.clone()));
    match check_sum(&files) {
        Some(Ok(digest)) => assert!(is_valid && digest == sha256(&sum)),
        Some(Err(error)) => {
            assert!(!is_valid, "{error}");
            assert_eq!(error.kind(), ErrorKind::Untrusted);
            assert!(error.message().chars().count() < 4096);
            assert_printable(&error);
        }
        None => {}
    }
});

/// The format as docs/signing.md gives it, read from the list's side.
fn describes(sum: &[u8], files: &Listing) -> bool {
    let is_signature = |path: &str| {
        !path.contains('/') && (path.ends_with(".sig") || path.ends_with(".sigstore.json"))
    };
    let listable = || files.iter().filter(|(path, _)| !is_signature(path));
    let listed = sum.split_inclusive(|byte| *byte == b'\n').map(|line| {
        let (hex, path) = str::from_utf8(line)
            .ok()?
            .strip_suffix('\n')?
            .split_once("  ")?;
        let (_, content) = listable().find(|(name, _)| name == path)?;
        (sha256(content) == hex).then_some(path)
    });
    listed.collect::<Option<Vec<_>>>().is_some_and(|listed| {
        listed.is_sorted_by(|a, b| a < b)
            && listed.len() == listable().count()
            && listed.contains(&"pack.yaml")
    })
}
