//! ML-KEM in every implementation, on the same inputs and the caller's coins.

mod aws_lc;
mod kemlane;
mod libcrux;
mod pqcrypto;
mod rustcrypto;

use std::array;
use std::hint::black_box;
use std::num::NonZero;
use std::rc::Rc;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::harness::{Harness, Label, Measurement};
use crate::report::Layout;

/// Enough keys that the branch predictor cannot learn the rejection sampling.
const KEYS: usize = 32;

/// The largest sizes of FIPS 203, table 3, for the C libraries' output buffers.
const MAX_EK_LEN: usize = 1568;
const MAX_DK_LEN: usize = 3168;
const MAX_CT_LEN: usize = 1568;

pub const LAYOUT: Layout = Layout {
    operations: &["keygen", "encaps", "decaps"],
    baseline: |label| Label::new(&label.algorithm, &label.operation, "single", "aws-lc"),
    notes: "\
In brackets is the speed-up over aws-lc's single operation.
single: bytes in, bytes out, with FIPS 203's modulus check in encaps and its hash check in decaps.
        pqcrypto offers neither check, so it does less work.
parsed: the key was parsed and checked beforehand. aws-lc and pqcrypto keep only a key's bytes.
spread: the widest gap in the row between the slowest and the fastest start.",
};

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Parameter sets
    #[arg(long, value_delimiter = ',', default_value = "512,768,1024")]
    levels: Vec<Level>,
    /// Contenders
    #[arg(long, value_delimiter = ',')]
    #[arg(default_value = "kemlane,aws-lc,libcrux,pqcrypto,ml-kem")]
    implementations: Vec<Implementation>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    #[value(name = "512")]
    MlKem512 = 512,
    #[value(name = "768")]
    MlKem768 = 768,
    #[value(name = "1024")]
    MlKem1024 = 1024,
}

#[derive(Clone, Copy, ValueEnum)]
enum Implementation {
    Kemlane,
    AwsLc,
    Libcrux,
    Pqcrypto,
    MlKem,
}

pub fn measure(options: &Options, rounds: NonZero<usize>) -> Result<Vec<Measurement>> {
    let mut harness = Harness::default();
    for &level in &options.levels {
        let mut rng = fastrand::Rng::with_seed(level as u64);
        let vectors = Rc::new(array::from_fn(|_| Vector::generate(level, &mut rng)));
        for &implementation in &options.implementations {
            let name = implementation.to_possible_value().expect("none is hidden");
            let entry = &mut Entry {
                harness: &mut harness,
                name: name.get_name(),
                level,
                vectors: &vectors,
            };
            match implementation {
                Implementation::Kemlane => kemlane::enter(entry)?,
                Implementation::AwsLc => aws_lc::enter(entry),
                Implementation::Libcrux => libcrux::enter(entry),
                Implementation::Pqcrypto => pqcrypto::enter(entry),
                Implementation::MlKem => rustcrypto::enter(entry),
            }
        }
    }
    Ok(harness.run(rounds))
}

/// The inputs and outputs of all three operations.
struct Vector {
    seed: [u8; 64],
    m: [u8; 32],
    ek: Vec<u8>,
    dk: Vec<u8>,
    ct: Vec<u8>,
    secret: Vec<u8>,
}

impl Vector {
    /// Draws the inputs, and takes the outputs from the baseline.
    fn generate(level: Level, rng: &mut fastrand::Rng) -> Self {
        let seed = array::from_fn(|_| rng.u8(..));
        let m = array::from_fn(|_| rng.u8(..));
        let copy = |first: &[u8], second: &[u8]| (first.to_vec(), second.to_vec());
        let (ek, dk) = aws_lc::keygen(level, &seed, copy);
        let (ct, secret) = aws_lc::encaps(level, &ek, &m, copy);
        Self {
            seed,
            m,
            ek,
            dk,
            ct,
            secret,
        }
    }
}

#[derive(Clone, Copy)]
enum Operation {
    Keygen,
    Encaps,
    Decaps,
}

impl Operation {
    fn name(self) -> &'static str {
        LAYOUT.operations[self as usize]
    }

    fn outputs(self, vector: &Vector) -> Vec<&[u8]> {
        match self {
            Self::Keygen => vec![&vector.ek, &vector.dk],
            Self::Encaps => vec![&vector.ct, &vector.secret],
            Self::Decaps => vec![&vector.secret],
        }
    }
}

/// Takes an operation's outputs where they lie, so that nobody pays for a copy.
type Sink<'a> = &'a mut dyn FnMut(&[&[u8]]);

/// Where one implementation enters its operations at one level.
struct Entry<'a> {
    harness: &'a mut Harness,
    name: &'a str,
    level: Level,
    vectors: &'a Rc<[Vector; KEYS]>,
}

impl Entry<'_> {
    /// Enters an operation that starts from the vector's bytes.
    fn single(&mut self, operation: Operation, run: impl Fn(&Vector, Sink) + 'static) {
        self.add(operation, "single", |_| (), move |(), v, sink| run(v, sink));
    }

    /// Enters an operation on a key that `parse` makes before the clock starts.
    fn parsed<K: 'static>(
        &mut self,
        operation: Operation,
        parse: impl Fn(&Vector) -> K,
        run: impl Fn(&K, &Vector, Sink) + 'static,
    ) {
        self.add(operation, "parsed", parse, run);
    }

    /// Compares the operation's outputs with every vector's, then has it timed.
    fn add<K: 'static>(
        &mut self,
        operation: Operation,
        mode: &str,
        prepare: impl Fn(&Vector) -> K,
        run: impl Fn(&K, &Vector, Sink) + 'static,
    ) {
        let (name, vectors) = (self.name, Rc::clone(self.vectors));
        let algorithm = format!("ML-KEM-{}", self.level as u32);
        let label = Label::new(&algorithm, operation.name(), mode, name);
        let keys: Vec<K> = vectors.iter().map(prepare).collect();
        for (key, vector) in keys.iter().zip(vectors.iter()) {
            let mut agrees = false;
            run(key, vector, &mut |outputs| {
                agrees = outputs == operation.outputs(vector);
            });
            assert!(
                agrees,
                "{name} disagrees with aws-lc in {algorithm} {mode} {}",
                label.operation
            );
        }
        self.harness.add(label, move |index| {
            let (key, vector) = black_box((&keys[index % KEYS], &vectors[index % KEYS]));
            run(key, vector, &mut |outputs| {
                black_box(outputs);
            });
        });
    }
}
