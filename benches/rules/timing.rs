//! Timing that holds up on a busy machine.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Samples are short, so that some escape interruption.
const SAMPLE: Duration = Duration::from_micros(500);
const SAMPLES: usize = 150;

/// One way to do a job for each of some inputs.
pub(crate) struct Contender<'c> {
    inputs: usize,
    pass: Box<dyn Fn() + 'c>,
}

impl<'c> Contender<'c> {
    pub(crate) fn new<I, O>(inputs: &'c [I], run: impl Fn(&I) -> O + 'c) -> Self {
        let pass = move || {
            inputs
                .iter()
                .for_each(|input| drop(black_box(run(black_box(input)))))
        };
        Self {
            inputs: inputs.len(),
            pass: Box::new(pass),
        }
    }

    /// Nanoseconds for each input, with warm caches.
    fn sample(&self) -> f64 {
        (self.pass)();
        let (start, mut passes) = (Instant::now(), 0);
        loop {
            (self.pass)();
            passes += 1;
            let elapsed = start.elapsed();
            if elapsed >= SAMPLE {
                return elapsed.as_secs_f64() * 1e9 / (passes * self.inputs) as f64;
            }
        }
    }
}

/// Each contender's best sample. They take turns, so that a slow spell falls on all alike.
pub(crate) fn race<const N: usize>(contenders: [Contender<'_>; N]) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for _ in 0..SAMPLES {
        for (best, contender) in best.iter_mut().zip(&contenders) {
            *best = best.min(contender.sample());
        }
    }
    best
}

pub(crate) fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}
