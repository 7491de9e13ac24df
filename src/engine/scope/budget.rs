//! Bounds what a whole pack may use, so that it cannot stall the others or fill the memory.
//!
//! A pack has an allowance for each object that it looks at, and one reserve for all that it uses
//! beyond those. What it draws from the reserve only grows, so whether it runs out does not depend
//! on the order of the objects, and is known as soon as it happens.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Permissions;
use crate::language::cel::Limits;

/// Amounts of the three things that are bounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// In units of about one operator.
    pub(crate) cost: u64,
    /// Findings and errors.
    pub(crate) findings: u64,
    /// The memory that those take, with their diagnoses.
    pub(crate) bytes: u64,
}

impl Usage {
    pub(crate) const NONE: Self = Self {
        cost: 0,
        findings: 0,
        bytes: 0,
    };

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            cost: operation(self.cost, other.cost),
            findings: operation(self.findings, other.findings),
            bytes: operation(self.bytes, other.bytes),
        }
    }

    fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    fn beyond(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }
}

/// What one pack may use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    per_object: Usage,
    reserve: Usage,
}

impl Allowance {
    const PER_OBJECT: Usage = Usage {
        cost: 100_000,
        findings: 16,
        bytes: 16 << 10,
    };
    const RESERVE: Usage = Usage {
        cost: 200_000_000,
        findings: 50_000,
        bytes: 128 << 20,
    };

    /// The default times `factor`. An admin who has raised the cost of one evaluation has raised the
    /// pack's with it.
    pub(crate) fn new(factor: u64, limits: &Limits) -> Self {
        let scale = Usage {
            cost: factor.saturating_mul(limits.cost.div_ceil(Limits::default().cost).max(1)),
            findings: factor,
            bytes: factor,
        };
        Self {
            per_object: Self::PER_OBJECT.combine(scale, u64::saturating_mul),
            reserve: Self::RESERVE.combine(scale, u64::saturating_mul),
        }
    }
}

/// What the packs have drawn from their reserves, in one pass or in one watcher.
#[derive(Debug, Default)]
pub(crate) struct Budget {
    /// By the pack's position. It stays empty while every pack keeps to its allowance.
    accounts: Mutex<Vec<Account>>,
    cut_off: AtomicUsize,
}

#[derive(Clone, Copy, Debug, Default)]
struct Account {
    drawn: Usage,
    is_cut_off: bool,
}

/// What one pack has drawn from its reserve for one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Draw {
    pack: usize,
    amount: Usage,
    /// Whether it covers the next evaluation of the object too. It does unless the pack itself
    /// asked for that, so that one pack's queries cannot multiply what another pays.
    carries_over: bool,
}

impl Budget {
    /// How many packs have been cut off.
    pub(crate) fn cut_off_count(&self) -> usize {
        self.cut_off.load(Ordering::Relaxed)
    }

    #[inline]
    pub(crate) fn is_cut_off(&self, pack: usize) -> bool {
        self.cut_off_count() > 0 && self.accounts().get(pack).is_some_and(|it| it.is_cut_off)
    }

    /// Gives back what was drawn for an object whose results are being replaced.
    pub(crate) fn refund(&self, draws: &[Draw]) {
        for draw in draws {
            if let Some(account) = self.accounts().get_mut(draw.pack) {
                account.drawn = account.drawn.beyond(draw.amount);
            }
        }
    }

    #[cold]
    fn draw(&self, pack: &Permissions, amount: Usage) {
        let mut accounts = self.accounts();
        let length = accounts.len().max(pack.position + 1);
        accounts.resize(length, Account::default());
        if let Some(account) = accounts.get_mut(pack.position) {
            account.drawn = account.drawn.plus(amount);
            if !account.is_cut_off && account.drawn.beyond(pack.allowance.reserve) != Usage::NONE {
                account.is_cut_off = true;
                self.cut_off.fetch_add(1, Ordering::Relaxed);
            }
        }
    }

    fn accounts(&self) -> MutexGuard<'_, Vec<Account>> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the packs use in one evaluation of one object.
#[derive(Debug)]
pub(crate) struct Tally<'b> {
    budget: &'b Budget,
    packs: RefCell<Vec<(Usage, Draw)>>,
}

impl<'b> Tally<'b> {
    /// `earlier` is what the object's last evaluation in this pass drew.
    pub(crate) fn new(budget: &'b Budget, earlier: &[Draw]) -> Self {
        let carried = earlier.iter().filter(|draw| draw.carries_over);
        let packs = RefCell::new(carried.map(|draw| (Usage::NONE, *draw)).collect());
        Self { budget, packs }
    }

    #[inline]
    pub(crate) fn is_cut_off(&self, pack: &Permissions) -> bool {
        self.budget.is_cut_off(pack.position)
    }

    #[inline]
    pub(crate) fn spend(&self, pack: &Permissions, usage: Usage) {
        self.update(pack, |used, draw| {
            *used = used.plus(usage);
            let more = used.beyond(pack.allowance.per_object).beyond(draw.amount);
            if more != Usage::NONE {
                draw.amount = draw.amount.plus(more);
                self.budget.draw(pack, more);
            }
        });
    }

    /// What all packs have spent on work so far.
    pub(crate) fn cost(&self) -> u64 {
        let packs = self.packs.borrow();
        (packs.iter()).fold(0, |sum, (used, _)| sum.saturating_add(used.cost))
    }

    /// Notes that one of the pack's rules has stopped for a query.
    pub(crate) fn waited(&self, pack: &Permissions) {
        self.update(pack, |_, draw| draw.carries_over = false);
    }

    pub(crate) fn finish(self) -> Vec<Draw> {
        let packs = self.packs.borrow();
        let draws = packs.iter().map(|(_, draw)| *draw);
        draws.filter(|draw| draw.amount != Usage::NONE).collect()
    }

    #[inline]
    fn update(&self, pack: &Permissions, change: impl FnOnce(&mut Usage, &mut Draw)) {
        let mut packs = self.packs.borrow_mut();
        if !packs
            .iter()
            .rev()
            .any(|(_, draw)| draw.pack == pack.position)
        {
            let draw = Draw {
                pack: pack.position,
                amount: Usage::NONE,
                carries_over: true,
            };
            packs.push((Usage::NONE, draw));
        }
        if let Some((used, draw)) = packs
            .iter_mut()
            .rfind(|(_, draw)| draw.pack == pack.position)
        {
            change(used, draw);
        }
    }
}
