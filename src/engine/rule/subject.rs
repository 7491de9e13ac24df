//! One object, and what surrounds its evaluation.

use std::time::{Instant, SystemTime};

use super::Recorder;
use super::meters::Meters;
use crate::engine::query::Resource;
use crate::engine::report::ObjectReport;
use crate::engine::scope::{Access, Frame, Permissions, Scope, Stop, Surroundings, Tally, Usage};
use crate::language::cel::Arena;
use crate::language::object::Object;

/// When a watcher first saw the finding with this id.
pub(crate) type FirstSeen<'m> = &'m (dyn Fn(&str) -> Option<SystemTime> + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub(crate) object: &'s Object,
    pub(crate) is_secret: bool,
    pub(crate) surroundings: &'s Surroundings<'s>,
    pub(crate) tally: &'s Tally<'s>,
    /// Whether each evaluation is timed.
    pub(crate) is_profiled: bool,
    pub(crate) first_seen: Option<FirstSeen<'s>>,
    /// Whether findings open before their `for` has run out.
    pub(crate) skips_waiting: bool,
    /// Kinds of controller that the catalog lists anyway, and so can name the owner of.
    pub(crate) controllers: &'s [Resource],
}

impl<'s> Subject<'s> {
    #[inline]
    pub(super) fn frame(
        self,
        arena: &'s Arena,
        scope: &'s Scope,
        permissions: &'s Permissions,
    ) -> Frame<'s> {
        Frame::new(
            arena,
            scope,
            self.surroundings,
            permissions,
            self.object.into(),
        )
    }

    #[inline]
    pub(super) fn recorder(
        self,
        rule: &'s str,
        permissions: &'s Permissions,
        meters: &'s Meters,
        results: &'s mut ObjectReport,
    ) -> Recorder<'s> {
        Recorder {
            rule,
            object: self.object,
            permissions,
            meters,
            results,
            tally: self.tally,
            output: Usage::NONE,
            begun: self.is_profiled.then(Instant::now),
        }
    }

    /// How much the rules have said or stopped for so far. One that leaves it as it is was silent.
    #[inline]
    pub(crate) fn said(self, results: &ObjectReport) -> usize {
        results.len() + self.surroundings.stops()
    }

    /// Whether a pack with these permissions may look at the object at all.
    #[inline]
    pub(super) fn permit(self, permissions: &Permissions) -> Result<(), Stop> {
        if self.is_secret {
            permissions.require(Access::SecretMetadata)
        } else {
            Ok(())
        }
    }
}
