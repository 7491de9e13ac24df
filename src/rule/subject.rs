//! One object, and what surrounds its evaluation.

use std::time::SystemTime;

use super::Recorder;
use super::meters::Meters;
use crate::cel::Arena;
use crate::object::Object;
use crate::query::{Access, Clearance, Frame, Resource, Scope, Stop, World};
use crate::report::Outcome;

/// When a watcher first saw the finding with this id.
pub(crate) type FirstSeen<'m> = &'m (dyn Fn(&str) -> Option<SystemTime> + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Subject<'s> {
    pub(crate) object: &'s Object,
    pub(crate) is_secret: bool,
    pub(crate) world: &'s World<'s>,
    pub(crate) first_seen: Option<FirstSeen<'s>>,
    /// Kinds of controller that the catalog lists anyway, and so can name the owner of.
    pub(crate) controllers: &'s [Resource],
}

impl<'s> Subject<'s> {
    #[inline]
    pub(super) fn frame(
        self,
        arena: &'s Arena,
        scope: &'s Scope,
        clearance: &'s Clearance,
    ) -> Frame<'s> {
        Frame::new(arena, scope, self.world, clearance, self.object.into())
    }

    #[inline]
    pub(super) fn recorder(
        self,
        rule: &'s str,
        clearance: &'s Clearance,
        meters: &'s Meters,
        outcome: &'s mut Outcome,
    ) -> Recorder<'s> {
        Recorder {
            rule,
            object: self.object,
            clearance,
            meters,
            outcome,
        }
    }

    /// Whether a pack with this clearance may look at the object at all.
    #[inline]
    pub(super) fn permit(self, clearance: &Clearance) -> Result<(), Stop> {
        match self.is_secret {
            true => clearance.require(Access::SecretMetadata),
            false => Ok(()),
        }
    }
}
