//! Which variables each kind of document has.
//!
//! The compiler gives each of them a binding, and lint a type. Both take them from here, in one
//! order, so a name means the same to both.

use super::variables::MAX_VARIABLES;
use crate::base::yaml::Ordered;
use crate::supply::pack::action::ActionDocument;
use crate::supply::pack::check::CheckDocument;
use crate::supply::pack::detection::DetectionDocument;
use crate::supply::pack::diagnosis::DiagnosisDocument;
use crate::supply::pack::{Cel, Name};

/// Where a variable gets its value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'d> {
    Object,
    Now,
    Settings,
    /// Each element of this list.
    Item(&'d Cel),
    Params,
    /// The object as it was when the patch was applied.
    Before,
    AppliedAt,
    /// Evaluated when the patch is applied, whether or not it is used.
    Capture(&'d Cel),
    Let(&'d Cel),
    /// The answer to the query of this name.
    With(&'d Name),
}

/// The variables that one document adds to a scope. They may use each other in any order.
#[derive(Debug)]
pub(crate) struct Declarations<'d> {
    /// Those that its kind gives it.
    pub(super) standard: Vec<(&'static str, Source<'d>)>,
    /// Those that its author named.
    pub(super) own: Vec<(&'d Name, Source<'d>)>,
}

impl<'d> Declarations<'d> {
    /// What every scope starts with.
    pub(crate) fn root() -> Self {
        Self {
            standard: vec![("object", Source::Object), ("now", Source::Now)],
            own: Vec::new(),
        }
    }

    /// What any document of a pack sees. A diagnosis of another pack's detection adds this again,
    /// and so sees its own pack's settings.
    pub(crate) fn of_pack() -> Self {
        Self {
            standard: vec![("settings", Source::Settings)],
            own: Vec::new(),
        }
    }

    pub(crate) fn of_detection(document: &'d DetectionDocument) -> Self {
        let mut all = Self::of_pack().with(&document.lets, &document.with);
        if let Some(list) = &document.for_each {
            all.standard.push(("item", Source::Item(list)));
        }
        all
    }

    /// These extend the scope of each detection that it explains.
    pub(crate) fn of_diagnosis(document: &'d DiagnosisDocument) -> Self {
        Self::of_pack().with(&document.lets, &document.with)
    }

    pub(crate) fn of_action(document: &'d ActionDocument) -> Self {
        let mut all = Self::of_pack().with(&document.lets, &document.with);
        all.standard.push(("params", Source::Params));
        all
    }

    pub(crate) fn of_check(document: &'d CheckDocument) -> Self {
        let mut all = Self::of_pack();
        all.standard.extend([
            ("params", Source::Params),
            ("before", Source::Before),
            ("appliedAt", Source::AppliedAt),
        ]);
        for (name, text) in &document.capture {
            all.own.push((name, Source::Capture(text)));
        }
        all.with(&document.lets, &document.with)
    }

    /// In the order of their slots.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'d str, Source<'d>)> {
        let own = self
            .own
            .iter()
            .map(|&(name, source)| (name.as_str(), source));
        self.standard.iter().copied().chain(own)
    }

    pub(crate) fn is_too_long(&self) -> bool {
        self.own.len() > MAX_VARIABLES
    }

    fn with(mut self, lets: &'d Ordered<Cel>, queries: &'d Ordered<Name>) -> Self {
        for (name, text) in lets {
            self.own.push((name, Source::Let(text)));
        }
        for (name, query) in queries {
            self.own.push((name, Source::With(query)));
        }
        self
    }
}
