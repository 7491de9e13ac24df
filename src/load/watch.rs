//! A value that one thread publishes and any task can wait for, whatever its runtime.

use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::Poll;
use std::thread;

use arc_swap::ArcSwap;
use futures_util::task::AtomicWaker;

use crate::Error;

/// What the main thread gets, so that an expression compiles as well here as there.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct Watch<T> {
    value: ArcSwap<T>,
    is_closed: AtomicBool,
    /// Weak, so that a wait which is given up leaves nothing that grows.
    waiters: Mutex<Vec<Weak<AtomicWaker>>>,
}

impl<T> Watch<T> {
    pub(super) fn channel(value: T) -> (Publisher<T>, Arc<Self>) {
        let watch = Arc::new(Self {
            value: ArcSwap::from_pointee(value),
            is_closed: AtomicBool::new(false),
            waiters: Mutex::default(),
        });
        (Publisher(watch.clone()), watch)
    }

    /// Takes no lock.
    pub(super) fn get(&self) -> Arc<T> {
        self.value.load_full()
    }

    /// What `pick` first finds in a value, or `None` once the publisher is gone.
    pub(super) async fn wait<U>(&self, pick: impl Fn(&T) -> Option<U>) -> Option<U> {
        let waker = Arc::new(AtomicWaker::new());
        {
            let mut waiters = self.waiters();
            waiters.retain(|waiter| waiter.strong_count() > 0);
            waiters.push(Arc::downgrade(&waker));
        }
        poll_fn(|context| {
            waker.register(context.waker());
            // Read before the value, so that the last one published is not missed.
            let is_closed = self.is_closed.load(Ordering::SeqCst);
            match pick(&self.get()) {
                None if !is_closed => Poll::Pending,
                found => Poll::Ready(found),
            }
        })
        .await
    }

    fn wake(&self) {
        let waiters = self.waiters().clone();
        waiters
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|waker| waker.wake());
    }

    fn waiters(&self) -> MutexGuard<'_, Vec<Weak<AtomicWaker>>> {
        self.waiters.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Publisher<T>(Arc<Watch<T>>);

impl<T> Publisher<T> {
    pub(super) fn publish(&self, value: T) {
        self.0.value.store(Arc::new(value));
        self.0.wake();
    }
}

impl<T> Drop for Publisher<T> {
    fn drop(&mut self) {
        self.0.is_closed.store(true, Ordering::SeqCst);
        self.0.wake();
    }
}

/// Waits for work that is done on a thread of its own.
pub(super) async fn on_thread<T: Clone + Send + Sync + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let (publisher, outcome) = Watch::channel(None);
    spawn(move || publisher.publish(Some(work())))?;
    outcome.wait(Clone::clone).await.ok_or_else(stopped)
}

pub(super) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    let thread = thread::Builder::new().name("celpack-load".into());
    match thread.stack_size(STACK_BYTES).spawn(work) {
        Ok(_) => Ok(()),
        Err(error) => Err(Error::retry(format!("cannot start a thread: {error}"))),
    }
}

pub(super) fn stopped() -> Error {
    Error::retry("the thread that loads packs has stopped")
}
