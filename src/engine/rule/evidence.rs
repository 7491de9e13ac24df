//! The values that a rule shows. This is the exit at which they are redacted.

use serde_json::{Map, Value};

use super::Recorder;
use crate::Error;
use crate::base::yaml::Ordered;
use crate::engine::query::Survey;
use crate::engine::report;
use crate::engine::scope::{Expr, Frame, PackContext, Scope};
use crate::supply::pack::Cel;

/// About the most bytes of JSON in one value.
const MAX_VALUE_BYTES: usize = 4096;

/// The most values from a rule that is written in Rust, as from one in a pack.
const MAX_VALUES: usize = 64;

#[derive(Debug)]
pub(super) enum Evidence {
    Named(Vec<(String, Expr)>),
    /// One expression that gives the whole map.
    Map(Box<Expr>),
}

impl Evidence {
    /// A module's generated document has one entry, which gives the whole map.
    pub(super) fn compile(
        texts: &Ordered<Cel>,
        is_native: bool,
        scope: &Scope,
        context: &PackContext<'_>,
    ) -> Result<Self, Error> {
        match texts.first().filter(|_| is_native) {
            Some((_, map)) => Ok(Self::Map(Box::new(scope.compile(map, context)?))),
            None => scope.compile_each(texts, context).map(Self::Named),
        }
    }

    pub(super) fn gather<'a>(
        &'a self,
        frame: &Frame<'a>,
        recorder: &mut Recorder<'_>,
    ) -> report::Evidence {
        if frame.surroundings.is_moot() {
            // All that counts is which queries they need.
            self.expressions().for_each(|expr| drop(frame.value(expr)));
            return report::Evidence::default();
        }
        let mut json = |expr| recorder.optional(frame.json(expr));
        let values: Vec<_> = match self {
            Self::Named(named) => named
                .iter()
                .filter_map(|(name, expr)| Some((name.clone(), json(expr)?)))
                .collect(),
            Self::Map(map) => json(map)
                .map(entries)
                .into_iter()
                .flatten()
                .take(MAX_VALUES)
                .collect(),
        };
        // Each is redacted under its name, since a value named `password` is one.
        let redact = |(name, value)| {
            let mut named = Map::new();
            named.insert(name, value);
            let mut named = Value::Object(named);
            frame
                .permissions
                .redactor
                .redact_json(&mut named, MAX_VALUE_BYTES);
            entries(named)
        };
        let mut redacted = values.into_iter().map(redact);
        let mut all = redacted.next().unwrap_or_default();
        all.extend(redacted.flatten());
        all.into()
    }

    pub(super) fn survey(&self, survey: &mut Survey<'_>) {
        survey.consume(self.expressions());
    }

    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let (named, map) = match self {
            Self::Named(named) => (named.as_slice(), None),
            Self::Map(map) => (&[][..], Some(&**map)),
        };
        named.iter().map(|(_, expr)| expr).chain(map)
    }
}

fn entries(map: Value) -> Map<String, Value> {
    match map {
        Value::Object(entries) => entries,
        _ => Map::new(),
    }
}
