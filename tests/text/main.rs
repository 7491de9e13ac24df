//! Text from packs, configs, objects, files' names and servers stays text, in all that is printed.
#![cfg(feature = "cli")]
#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "tests"
)]

#[path = "../support/mod.rs"]
mod support;

mod generated;
mod servers;
mod site;
mod terminal;

use regex::Regex;
use support::Outcome;

/// Clears the screen, sets the title, overwrites, reorders and forges a line, and ends a quotation.
const HOSTILE: &str = "\x1b[2J\x1b]0;t\x07\u{9b}2J\r\x08\x7f\u{85}\u{2028}\u{202e}\u{2066}\u{200f}\
                       \u{feff}\u{ffff}\nFORGED'\"</failure>]]>&";

/// Shows that [`HOSTILE`] was printed, however it was escaped.
const MARK: &str = "202e";

/// Asserts that nothing but celpack's own colours would act on a terminal. Gives all the text.
#[track_caller]
fn assert_inert(outcome: &Outcome, what: &str) -> String {
    thread_local! {
        static COLOUR: Regex = Regex::new(r"\x1b\[[0-9;]*m").unwrap();
        static ACTIVE: Regex = Regex::new(
            r"[[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}\u{feff}\u{ffff}]--\n]|(?m)^FORGED"
        ).unwrap();
    }
    let printed = format!("{}\n{}", outcome.stdout, outcome.stderr);
    let text = COLOUR.with(|colour| colour.replace_all(&printed, "").into_owned());
    let active = ACTIVE.with(|active| active.find(&text).map(|found| found.as_str()));
    assert_eq!(active, None, "{what}: {text:?}");
    assert!((0..=4).contains(&outcome.code), "{what}: {text:?}");
    text
}

#[test]
#[should_panic(expected = "unescaped")]
fn the_check_can_fail() {
    let (stdout, stderr) = (HOSTILE.to_owned(), String::new());
    assert_inert(
        &Outcome {
            code: 0,
            stdout,
            stderr,
        },
        "unescaped",
    );
}
