//! What the property tests share.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs `test` on the same `cases` values every time, and shrinks one on which it panics.
#[track_caller]
pub(crate) fn check<S: Strategy>(cases: u32, values: S, test: impl Fn(S::Value)) {
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let result = runner.run(&values, |value| {
        test(value);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

/// `text` after up to `edits` edits, each of which puts some `noise` in place of a `cut` of bytes.
pub(crate) fn damaged(
    text: Vec<u8>,
    edits: usize,
    cut: impl Strategy<Value = usize>,
    noise: Vec<Vec<u8>>,
) -> impl Strategy<Value = Vec<u8>> {
    let edits = prop::collection::vec((any::<Index>(), cut, select(noise)), 1..=edits);
    edits.prop_map(move |edits| {
        let mut text = text.clone();
        for (at, cut, noise) in edits {
            let at = at.index(text.len() + 1);
            text.splice(at..text.len().min(at + cut), noise);
        }
        text
    })
}
