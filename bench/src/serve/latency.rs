//! The 99th percentile of a connection's time, when clients come at random and wait for nobody.

use std::time::Duration;

use anyhow::Result;

use super::client::Checks;
use super::cpu::BURST;
use super::servers::{Algorithms, Program, Rig, Server};
use crate::harness::{Label, Measurement};
use crate::report::Layout;

const LOADS: [f64; 3] = [0.1, 0.5, 0.9];
/// Long enough for a queue to build at 90%, and within the usual limit of 1024 descriptors.
const TURN: usize = 500;
const CALIBRATION_BURSTS: usize = 4;

pub const LAYOUT: Layout = Layout {
    operations: &["10% load", "50% load", "90% load"],
    baseline: |label| Label {
        implementation: Program::ServeSingly.name().into(),
        ..label.clone()
    },
    notes: "\
The time from when a connection is due to begin until its answer has come, as a median and a 99th percentile.
In brackets is the speed-up that batching brings. Arrivals are a Poisson process, the same for both servers.
100% is the rate at which the busy server without batching would fill its core. The client has one other
core, so it makes its hellos beforehand and checks no signature. Its own queue is part of every figure.",
};

pub fn measure(rig: &Rig, connections: usize) -> Result<Vec<Measurement>> {
    const PROGRAMS: [Program; 2] = [Program::ServeSingly, Program::Serve];
    let mut measurements = Vec::new();
    for algorithms in [Algorithms::Hybrid, Algorithms::PostQuantum] {
        let [singly, batching] = PROGRAMS.map(|it| rig.start(it, algorithms, Checks::NoSignatures));
        let servers = [singly?, batching?];
        for (operation, load) in LAYOUT.operations.iter().zip(LOADS) {
            let (mut latencies, mut order) = ([Vec::new(), Vec::new()], [0, 1]);
            for _ in 0..connections.div_ceil(TURN) {
                // Anew for each turn, since a shared machine's speed drifts.
                let times = arrivals(busy_cost(&servers[0])?.div_f64(load));
                for which in order {
                    latencies[which].extend(servers[which].client.visit(&times)?);
                }
                order.reverse();
            }
            for (program, mut latencies) in PROGRAMS.into_iter().zip(latencies) {
                latencies.sort();
                measurements.extend([("p50", 50), ("p99", 99)].map(|(mode, percent)| {
                    Measurement {
                        label: Label::new(algorithms.name(), operation, mode, program.name()),
                        ns: latencies[latencies.len() * percent / 100].as_nanos() as f64,
                    }
                }));
            }
        }
    }
    Ok(measurements)
}

fn busy_cost(server: &Server) -> Result<Duration> {
    let before = server.cpu_time()?;
    (0..CALIBRATION_BURSTS).try_for_each(|_| server.client.visit_together(BURST))?;
    Ok((server.cpu_time()? - before) / (CALIBRATION_BURSTS * BURST) as u32)
}

/// One turn of a Poisson process.
fn arrivals(mean_gap: Duration) -> Vec<Duration> {
    let mut time = Duration::ZERO;
    let next = |_| {
        time += mean_gap.mul_f64((1.0 / (1.0 - fastrand::f64())).ln());
        time
    };
    (0..TURN).map(next).collect()
}
