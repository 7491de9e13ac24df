//! Catalogs for a particular question, and the rules that a person names.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Catalog;
use crate::Error;
use crate::base::error::did_you_mean;
use crate::engine::rule::Rule;
use crate::engine::select::{Question, names_rule};

impl Catalog {
    /// A catalog whose reports `question` can narrow.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if it names a rule that there is not.
    pub(crate) fn asking(&self, question: &Question) -> Result<Self, Error> {
        for rule in &question.rules {
            self.rules_named(rule)?;
        }
        let mut catalog = self.clone();
        if question.target.is_some() || question.selector.is_some() {
            let mut source = self.linked.source.clone();
            source.question = question.clone();
            catalog.linked = Arc::new(source.link());
        }
        Ok(catalog)
    }

    /// A catalog whose reports also show how `rule` came out on each object that it looks at.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) unless `rule` is the `pack/name` of a detection or a
    /// diagnosis, or a name that only one of them has.
    pub(crate) fn explaining(&self, rule: &str) -> Result<Self, Error> {
        match self.rules_named(rule)?[..] {
            [id] => Ok(Self {
                explained: Some(id.into()),
                ..self.clone()
            }),
            ref all => Err(Error::invalid(format!(
                "`{rule}` could be any of {}",
                all.join(", ")
            ))),
        }
    }

    /// The ids of the detections and diagnoses that `written` names, or an error if there are none.
    pub(crate) fn rules_named(&self, written: &str) -> Result<Vec<&str>, Error> {
        let ids: BTreeSet<_> = self.rules().flat_map(Rule::ids).collect();
        let meant = ids.iter().copied().filter(|id| names_rule(written, id));
        let meant: Vec<_> = meant.collect();
        if !meant.is_empty() {
            return Ok(meant);
        }
        let hint = if ids.iter().any(|id| names_rule(&format!("{written}/*"), id)) {
            Some(format!(
                "for all the rules of that pack, write `{written}/*`"
            ))
        } else {
            let name = |id| str::rsplit(id, '/').next().unwrap_or_default();
            did_you_mean(written, ids.iter().flat_map(|&id| [id, name(id)]))
        };
        let error = Error::invalid(format!("no rule is named `{written}`"));
        Err(hint.into_iter().fold(error, Error::with_hint))
    }
}
