//! Masks what configures a program, before any rule sees it: arguments, variables and files.

use std::ops::Range;

use super::assignments::is_name_byte;
use super::{MASK, is_secret_name, masked, secret_spans, value};

/// `text` without what the base patterns find in it, if they find anything.
pub(crate) fn mask_setting(text: &str) -> Option<String> {
    let secrets = secrets(text);
    (!secrets.is_empty()).then(|| masked(text, &secrets, |_| MASK.into()))
}

/// The position and the masked text of each argument that holds a secret.
///
/// They are searched as one command line, since `-a` gives a password only after `redis-cli`.
pub(crate) fn mask_arguments<'a>(
    arguments: impl Iterator<Item = &'a str> + Clone,
) -> Vec<(usize, String)> {
    let mut line = String::with_capacity(arguments.clone().map(|it| it.len() + 1).sum());
    line.extend(arguments.clone().flat_map(|argument| [argument, " "]));
    let secrets = secrets(line.trim_end());

    let mut changed = Vec::new();
    let (mut start, mut previous) = (0, "");
    for (index, argument) in arguments.enumerate() {
        let end = start + argument.len();
        let first = secrets.partition_point(|secret| secret.end <= start);
        let mut within = Vec::new();
        for secret in secrets.iter().skip(first).take_while(|it| it.start < end) {
            within.push(secret.start.max(start) - start..secret.end.min(end) - start);
        }
        if let Some(value) = secret_value(previous, argument) {
            // No shell splits an argument, so all the rest of it is the secret.
            within.clear();
            within.push(argument.len() - value.len()..argument.len());
        }
        if !within.is_empty() && !argument.is_empty() {
            changed.push((index, masked(argument, &within, |_| MASK.into())));
        }
        (start, previous) = (end + 1, argument);
    }
    changed
}

/// Whether a value gives nothing away, whatever its name.
pub(crate) fn is_placeholder(text: &str) -> bool {
    text.is_empty() || value::is_one_of(text.as_bytes(), value::PLACEHOLDERS)
}

/// Whether the next argument is a secret.
pub(super) fn is_secret_flag(argument: &str) -> bool {
    argument.starts_with('-') && !argument.contains(['=', ' ']) && is_secret_name(argument)
}

/// The end of `argument` that is the value of a secret-looking flag.
fn secret_value<'a>(previous: &str, argument: &'a str) -> Option<&'a str> {
    let (flag, value) = if argument.starts_with('-') {
        argument.split_once('=')?
    } else {
        (previous, argument)
    };
    (is_secret_flag(flag) && !is_placeholder(value) && !is_reference(value)).then_some(value)
}

fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets = secret_spans(text, &[]);
    secrets.retain(|secret| !text.get(secret.clone()).is_some_and(is_reference));
    secrets
}

/// Kubernetes puts a variable in place of `$(NAME)`, which is how a secret is kept out of a spec.
fn is_reference(text: &str) -> bool {
    let name = text.strip_prefix("$(").and_then(|it| it.strip_suffix(')'));
    name.is_some_and(|name| name.as_bytes().iter().all(is_name_byte))
}
