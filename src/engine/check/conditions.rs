//! Conditions that say, in the pack's own words, why they decided as they did.

use crate::Error;
use crate::engine::scope::{Expr, Frame, PackContext, Scope, Stop};
use crate::supply::pack::conditions::Conditions as Written;

const MAX_MESSAGE_BYTES: usize = 512;

/// Each expression, with its message. No cluster data gets into a message.
#[derive(Debug)]
pub(crate) struct Conditions(Vec<(Expr, String)>);

impl Conditions {
    /// `unworded` is the message of a bare expression.
    pub(crate) fn compile(
        written: Option<&Written>,
        unworded: &str,
        scope: &Scope,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        let mut conditions = Vec::new();
        for (text, message) in written.into_iter().flat_map(Written::iter) {
            let words = message.map_or(unworded, |message| message.trim());
            if let Some(message) = message
                && !(1..=MAX_MESSAGE_BYTES).contains(&words.len())
            {
                return Err(message.error(format!("a message has 1 to {MAX_MESSAGE_BYTES} bytes")));
            }
            conditions.push((scope.compile(text, context)?, words.to_owned()));
        }
        Ok(Self(conditions))
    }

    pub(crate) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.0.iter().map(|(expr, _)| expr)
    }

    /// The message of the first condition that is `wanted`. Those after it are not evaluated.
    pub(crate) fn first_that_is<'a>(
        &'a self,
        wanted: bool,
        frame: &Frame<'a>,
    ) -> Result<Option<&'a str>, Stop> {
        for (expr, message) in &self.0 {
            if frame.test(expr)? == wanted {
                return Ok(Some(message));
            }
        }
        Ok(None)
    }
}
