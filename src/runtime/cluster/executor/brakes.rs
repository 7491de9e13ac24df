//! The admin's limits on how much changes: a pause, a pace, and an end to failing fixes.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::base::time::Moment;
use crate::engine::action::{Execution, Plan, Reason};
use crate::engine::policy::short_hash;

const HOUR: Duration = Duration::from_hours(1);

/// The most starts, and the most failing fixes, that are remembered.
const MAX_REMEMBERED: usize = 4096;

/// What the brakes count. One that is not set counts nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Brakes {
    /// When each change of the last hour began.
    starts: Vec<Moment>,
    /// By [`fix`].
    failures: BTreeMap<String, Failures>,
}

/// The failed checks of one fix since it last passed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Failures {
    count: u32,
    last: Moment,
}

impl Brakes {
    pub(super) fn is_empty(&self) -> bool {
        self.starts.is_empty() && self.failures.is_empty()
    }

    /// Why no change at all may start now.
    pub(super) fn holding(
        &self,
        execution: &Execution,
        under_check: usize,
        now: SystemTime,
    ) -> Option<(Reason, String)> {
        if execution.paused {
            return Some((Reason::Paused, "`execution.paused` is set".to_owned()));
        }
        if let Some(most) = execution.max_concurrent
            && under_check >= most.get() as usize
        {
            let message = format!("`execution.maxConcurrent` allows {most} under check at once");
            return Some((Reason::MaxConcurrent, message));
        }
        let most = MAX_REMEMBERED.min(execution.max_per_hour?.get() as usize);
        let recent = self.starts.iter().filter(|start| is_recent(**start, now));
        (recent.count() >= most).then(|| {
            let message = format!("`execution.maxPerHour` allows {most} in an hour");
            (Reason::MaxPerHour, message)
        })
    }

    /// How often the plan's fix has failed, if that is too often to try it again unasked.
    pub(super) fn given_up(&self, execution: &Execution, plan: &Plan) -> Option<u32> {
        let count = self.failures.get(&fix(plan))?.count;
        (count >= execution.max_reverts?.get()).then_some(count)
    }

    pub(super) fn count_start(&mut self, execution: &Execution, at: Moment) {
        self.starts.retain(|start| is_recent(*start, at.0));
        if execution.max_per_hour.is_some() {
            self.starts.push(at);
        }
    }

    /// Takes back the start of a write that certainly did not happen.
    pub(super) fn cancel_start(&mut self, at: Moment) {
        if let Some(position) = self.starts.iter().rposition(|start| *start == at) {
            self.starts.remove(position);
        }
    }

    pub(super) fn count_failure(&mut self, execution: &Execution, plan: &Plan, now: SystemTime) {
        if execution.max_reverts.is_none() {
            return;
        }
        let (fix, last) = (fix(plan), Moment(now));
        let before = self.failures.get(&fix).map_or(0, |it| it.count);
        let count = before.saturating_add(1);
        self.failures.insert(fix, Failures { count, last });

        // Nothing says when a target has been deleted, so the oldest gives way.
        if self.failures.len() > MAX_REMEMBERED
            && let Some((oldest, _)) = self.failures.iter().min_by_key(|(_, it)| it.last)
        {
            self.failures.remove(&oldest.clone());
        }
    }

    pub(super) fn forget_failures(&mut self, plan: &Plan) {
        self.failures.remove(&fix(plan));
    }
}

fn is_recent(start: Moment, now: SystemTime) -> bool {
    start.after(HOUR).0 > now
}

/// One version of an action, on the same fields of one object. The values are left out, or a rule
/// that proposes another each time would never be given up.
fn fix(plan: &Plan) -> String {
    let fields = Vec::from_iter(plan.fields());
    let uid = plan.target().uid();
    short_hash(&serde_json::json!([plan.action(), plan.pack_digest(), uid, fields]).to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn execution(keys: Value) -> Execution {
        serde_json::from_value(keys).unwrap()
    }

    fn plan(pointer: &str, value: impl Into<Value>) -> Plan {
        let state = include_str!("../../../../testdata/released/operator/executor-state.json");
        let mut plan = serde_json::from_str::<Value>(state).unwrap()["running"][0]["plan"].take();
        *plan.pointer_mut(pointer).unwrap() = value.into();
        serde_json::from_value(plan).unwrap()
    }

    fn minute(number: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_mins(number)
    }

    #[test]
    fn the_hour_slides_and_a_cancelled_write_does_not_count() {
        let (two, mut brakes) = (execution(json!({"maxPerHour": 2})), Brakes::default());
        let holding = |brakes: &Brakes, at| brakes.holding(&two, 0, minute(at)).map(|it| it.0);
        brakes.count_start(&two, Moment(minute(0)));
        brakes.count_start(&two, Moment(minute(30)));
        assert_eq!(holding(&brakes, 59), Some(Reason::MaxPerHour));
        assert_eq!(holding(&brakes, 60), None);
        brakes.cancel_start(Moment(minute(30)));
        assert_eq!(holding(&brakes, 59), None);
    }

    #[test]
    fn brakes_that_are_not_set_neither_hold_nor_count() {
        let (none, mut brakes) = (Execution::default(), Brakes::default());
        brakes.count_start(&none, Moment(minute(0)));
        brakes.count_failure(&none, &plan("/diff", ""), minute(0));
        assert!(brakes.is_empty() && brakes.holding(&none, 63, minute(0)).is_none());
    }

    #[test]
    fn a_fix_is_given_up_whatever_its_values_but_only_for_that_pack_and_target() {
        let (two, mut brakes) = (execution(json!({"maxReverts": 2})), Brakes::default());
        let to = |replicas: i64| plan("/params/replicas", replicas);
        brakes.count_failure(&two, &to(3), minute(0));
        assert_eq!(brakes.given_up(&two, &to(4)), None);
        brakes.count_failure(&two, &to(4), minute(1));
        assert_eq!(brakes.given_up(&two, &to(5)), Some(2));
        assert_eq!(brakes.given_up(&two, &plan("/packDigest", "new")), None);
        assert_eq!(brakes.given_up(&two, &plan("/target/uid", "other")), None);
        brakes.forget_failures(&to(5));
        assert!(brakes.is_empty());
    }

    #[test]
    fn a_fix_that_a_release_gave_up_stays_given_up() {
        let state = include_str!("../../../../testdata/released/supervisor/celpack-actions.json");
        let queue = include_str!("../../../../testdata/released/supervisor/celpack-plans.json");
        let [state, queue] = [state, queue].map(|it| it.parse::<Value>().unwrap());
        let brakes = Brakes::deserialize(&state["brakes"]).unwrap();
        let plan = Plan::deserialize(&queue["plans"][0]).unwrap();
        let defaults = Execution::default().with_default_brakes();
        assert_eq!(brakes.given_up(&defaults, &plan), Some(2));
    }

    #[test]
    fn only_the_oldest_failure_gives_way() {
        let (one, mut brakes) = (execution(json!({"maxReverts": 1})), Brakes::default());
        let on = |number: usize| plan("/target/uid", number.to_string());
        for number in 0..=MAX_REMEMBERED {
            brakes.count_failure(&one, &on(number), minute(number as u64));
        }
        let given_up = [0, 1].map(|number| brakes.given_up(&one, &on(number)));
        assert_eq!(given_up, [None, Some(1)]);
    }
}
