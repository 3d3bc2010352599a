//! Times every case for a short slice per round, in shuffled order, so that a
//! noisy neighbour or a change of clock speed touches all of them alike.

use std::num::NonZero;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

const SLICE: Duration = Duration::from_micros(400);
const MIN_OPERATIONS_PER_SLICE: u32 = 4;
const CALIBRATION_OPERATIONS: u32 = 16;

/// The median of means of n geometric times lies about 0.3/n below their mean: 7% for a slice of 4,
/// and 0.2% for these 128.
const SIGNATURES_PER_SLICE: u32 = 32;
const SIGNING_SLICES_PER_MEAN: usize = 4;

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

/// Makes a number of calls, and adds their time to one total per label.
type Body = Box<dyn FnMut(u32, &mut [Duration])>;

pub struct Case {
    labels: Vec<Label>,
    body: Body,
    operations_per_call: u32,
    fewest_operations: u32,
    calls_per_slice: u32,
    slices_per_mean: usize,
    samples: Vec<Vec<f64>>,
}

impl Case {
    /// Says that each operation makes an ML-DSA signature, whose number of attempts is geometric.
    pub fn signs_ml_dsa(&mut self) {
        self.fewest_operations = self.fewest_operations.max(SIGNATURES_PER_SLICE);
        self.slices_per_mean = SIGNING_SLICES_PER_MEAN;
    }

    fn run(&mut self, calls: u32) -> Vec<Duration> {
        let mut spent = vec![Duration::ZERO; self.labels.len()];
        (self.body)(calls, &mut spent);
        spent
    }

    fn calibrate(&mut self) {
        let calls = CALIBRATION_OPERATIONS.div_ceil(self.operations_per_call);
        self.run(calls);
        let per_call = self.run(calls).iter().sum::<Duration>() / calls;
        let fewest = self.fewest_operations.div_ceil(self.operations_per_call);
        self.calls_per_slice = fewest.max(SLICE.div_duration_f64(per_call) as u32);
    }

    fn sample(&mut self) {
        // The case before this one has evicted our code and inputs from the caches.
        self.run(1);
        let spent = self.run(self.calls_per_slice);
        let operations = self.calls_per_slice * self.operations_per_call;
        for (samples, spent) in self.samples.iter_mut().zip(spent) {
            samples.push(spent.as_nanos() as f64 / f64::from(operations));
        }
    }

    fn medians(self) -> impl Iterator<Item = Measurement> {
        let mean = |slices: &[f64]| slices.iter().sum::<f64>() / slices.len() as f64;
        (self.labels.into_iter().zip(self.samples)).map(move |(label, samples)| Measurement {
            label,
            ns: median(&Vec::from_iter(
                samples.chunks(self.slices_per_mean).map(mean),
            )),
        })
    }
}

#[derive(Default)]
pub struct Harness {
    cases: Vec<Case>,
}

impl Harness {
    /// Adds a call that performs so many `operations`.
    pub fn add(
        &mut self,
        label: Label,
        operations: u32,
        mut call: impl FnMut() + 'static,
    ) -> &mut Case {
        self.push(vec![label], operations, move |calls, spent| {
            timed(&mut spent[0], || (0..calls).for_each(|_| call()));
        })
    }

    /// Adds a call that prepares so many `operations` off the clock, and returns their time.
    pub fn add_self_timed(
        &mut self,
        label: Label,
        operations: u32,
        mut call: impl FnMut() -> Duration + 'static,
    ) {
        self.push(vec![label], operations, move |calls, spent| {
            (0..calls).for_each(|_| spent[0] += call());
        });
    }

    /// Adds an operation that times its own parts, one per label.
    pub fn add_parts<const N: usize>(
        &mut self,
        labels: [Label; N],
        mut operation: impl FnMut() -> [Duration; N] + 'static,
    ) -> &mut Case {
        self.push(labels.into(), 1, move |calls, spent| {
            for _ in 0..calls {
                for (total, part) in spent.iter_mut().zip(operation()) {
                    *total += part;
                }
            }
        })
    }

    /// The same for an operation whose time evens out only over `period` calls.
    pub fn add_uneven_parts<const N: usize>(
        &mut self,
        labels: [Label; N],
        period: u32,
        operation: impl FnMut() -> [Duration; N] + 'static,
    ) {
        self.add_parts(labels, operation).fewest_operations = period;
    }

    fn push(
        &mut self,
        labels: Vec<Label>,
        operations_per_call: u32,
        body: impl FnMut(u32, &mut [Duration]) + 'static,
    ) -> &mut Case {
        self.cases.push_mut(Case {
            samples: vec![Vec::new(); labels.len()],
            labels,
            body: Box::new(body),
            operations_per_call,
            fewest_operations: MIN_OPERATIONS_PER_SLICE,
            calls_per_slice: 1,
            slices_per_mean: 1,
        })
    }

    /// Returns each label's median over the rounds, in the order they were added.
    pub fn run(mut self, rounds: NonZero<usize>) -> Vec<Measurement> {
        self.cases.iter_mut().for_each(Case::calibrate);
        let mut order: Vec<_> = self.cases.iter_mut().collect();
        for _ in 0..rounds.get() {
            fastrand::shuffle(&mut order);
            order.iter_mut().for_each(|case| case.sample());
        }
        self.cases.into_iter().flat_map(Case::medians).collect()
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
