//! Welch's t-test on two classes of timings, cropped as in dudect.

/// Interruptions only ever add time, so each test keeps some fastest share of the samples.
const PERCENTILES: [usize; 7] = [10, 25, 50, 75, 90, 99, 100];

pub(super) struct Sample {
    pub(super) class: bool,
    pub(super) ns: f64,
}

pub(super) struct Difference {
    /// Welch's |t|.
    pub(super) t: f64,
    /// Between the means.
    pub(super) ns: f64,
}

/// The most significant difference between the classes, over all crops.
pub(super) fn difference(mut samples: Vec<Sample>) -> Option<Difference> {
    // Stable, so that equal timings stay in their random order of class.
    samples.sort_by(|a, b| a.ns.total_cmp(&b.ns));
    let crops = PERCENTILES.map(|percentile| &samples[..samples.len() * percentile / 100]);
    let differences = crops.into_iter().map(welch).filter(|d| !d.t.is_nan());
    differences.max_by(|a, b| a.t.total_cmp(&b.t))
}

fn welch(samples: &[Sample]) -> Difference {
    let [(mean_a, error_a), (mean_b, error_b)] = [false, true].map(|class| {
        let times = || samples.iter().filter(|s| s.class == class).map(|s| s.ns);
        let n = times().count() as f64;
        let mean = times().sum::<f64>() / n;
        let variance = times().map(|ns| (ns - mean).powi(2)).sum::<f64>() / (n - 1.0);
        (mean, variance / n)
    });
    let ns = (mean_a - mean_b).abs();
    let t = ns / (error_a + error_b).sqrt();
    Difference { t, ns }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(times: impl IntoIterator<Item = u32>) -> Vec<Sample> {
        let classes = [false, true].into_iter().cycle();
        let sample = |(class, ns): (bool, u32)| Sample {
            class,
            ns: ns.into(),
        };
        classes.zip(times).map(sample).collect()
    }

    #[test]
    fn t_matches_a_worked_example() {
        // Means 2 and 6, variances 1 and 4.
        let Difference { t, ns } = welch(&samples([1, 4, 2, 6, 3, 8]));
        assert_eq!(ns, 4.0);
        assert!((t - 4.0 / (5.0f64 / 3.0).sqrt()).abs() < 1e-12);
    }

    #[test]
    fn cropping_finds_a_shift_that_outliers_hide() {
        let times = |shift: u32| {
            let outlier = |i: u32| u32::from(i.is_multiple_of(101)) * 1_000_000;
            samples((0..10_000).map(move |i: u32| i % 37 + i % 2 * shift + outlier(i)))
        };
        assert!(welch(&times(5)).t < 1.0);
        assert!(difference(times(5)).unwrap().t > 10.0);
        assert!(difference(times(0)).unwrap().t < 1.0);
    }
}
