//! Times every case for a short slice per round, in shuffled order, so that a
//! noisy neighbour or a change of clock speed touches all of them alike.

use std::num::NonZero;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

const SLICE: Duration = Duration::from_micros(400);
const MIN_CALLS_PER_SLICE: u32 = 4;
const CALIBRATION_CALLS: u32 = 16;

/// What a figure is a figure of.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub algorithm: String,
    pub operation: String,
    pub mode: String,
    pub implementation: String,
}

impl Label {
    pub fn new(algorithm: &str, operation: &str, mode: &str, implementation: &str) -> Self {
        Self {
            algorithm: algorithm.into(),
            operation: operation.into(),
            mode: mode.into(),
            implementation: implementation.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub label: Label,
    /// Per operation.
    pub ns: f64,
}

/// Performs a number of operations, and adds their time to one total per label.
type Body = Box<dyn FnMut(u32, &mut [Duration])>;

struct Case {
    labels: Vec<Label>,
    body: Body,
    calls_per_slice: u32,
    samples: Vec<Vec<f64>>,
}

impl Case {
    fn run(&mut self, calls: u32) -> Vec<Duration> {
        let mut spent = vec![Duration::ZERO; self.labels.len()];
        (self.body)(calls, &mut spent);
        spent
    }

    fn calibrate(&mut self) {
        self.run(CALIBRATION_CALLS);
        let per_call = self.run(CALIBRATION_CALLS).iter().sum::<Duration>() / CALIBRATION_CALLS;
        self.calls_per_slice = MIN_CALLS_PER_SLICE.max(SLICE.div_duration_f64(per_call) as u32);
    }

    fn sample(&mut self) {
        // The case before this one has evicted our code from the caches.
        self.run(1);
        let spent = self.run(self.calls_per_slice);
        for (samples, spent) in self.samples.iter_mut().zip(spent) {
            samples.push(spent.as_nanos() as f64 / f64::from(self.calls_per_slice));
        }
    }
}

#[derive(Default)]
pub struct Harness {
    cases: Vec<Case>,
}

impl Harness {
    /// Adds an operation, which gets a running index with which to vary its input.
    pub fn add(&mut self, label: Label, mut operation: impl FnMut(usize) + 'static) {
        let mut indices = 0..;
        self.push(vec![label], move |calls, spent| {
            let slice = indices.by_ref().take(calls as usize);
            timed(&mut spent[0], || slice.for_each(&mut operation));
        });
    }

    /// Adds an operation that times its own parts, one per label.
    pub fn add_parts<const N: usize>(
        &mut self,
        labels: [Label; N],
        mut operation: impl FnMut() -> [Duration; N] + 'static,
    ) {
        self.push(labels.into(), move |calls, spent| {
            for _ in 0..calls {
                for (total, part) in spent.iter_mut().zip(operation()) {
                    *total += part;
                }
            }
        });
    }

    fn push(&mut self, labels: Vec<Label>, body: impl FnMut(u32, &mut [Duration]) + 'static) {
        self.cases.push(Case {
            samples: vec![Vec::new(); labels.len()],
            labels,
            body: Box::new(body),
            calls_per_slice: MIN_CALLS_PER_SLICE,
        });
    }

    /// Returns each label's median over the rounds, in the order they were added.
    pub fn run(mut self, rounds: NonZero<usize>) -> Vec<Measurement> {
        self.cases.iter_mut().for_each(Case::calibrate);
        let mut order: Vec<_> = self.cases.iter_mut().collect();
        for _ in 0..rounds.get() {
            fastrand::shuffle(&mut order);
            order.iter_mut().for_each(|case| case.sample());
        }
        self.cases
            .into_iter()
            .flat_map(|case| case.labels.into_iter().zip(case.samples))
            .map(|(label, samples)| Measurement {
                label,
                ns: median(&samples),
            })
            .collect()
    }
}

/// Runs `work` and adds its time to `total`.
pub fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

pub fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}

/// Takes the last core, since the first one tends to serve the interrupts.
pub fn pin_to_one_core() {
    let core = core_affinity::get_core_ids().and_then(|mut cores| cores.pop());
    if !core.is_some_and(core_affinity::set_for_current) {
        eprintln!("warning: cannot pin this process to a core, so expect more noise");
    }
}
