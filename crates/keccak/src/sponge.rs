//! One hash whose input and output come in pieces.

use kemlane_cpu::{Backend, Secret, dispatch};

use crate::Function;
use crate::lanes::{Jobs, Lane, Lanes, Progress};
use crate::state::WORDS;

type State = [u8; 8 * WORDS];

/// The sponge of FIPS 202 algorithm 8: it absorbs, and then it is squeezed. Wiped on drop.
///
/// ```
/// use kemlane_keccak::{Backend, Function, Sponge};
///
/// let (mut sponge, mut digest) = (Sponge::new(Backend::selected()?, Function::Sha3_256), [0; 32]);
/// sponge.absorb(b"a");
/// sponge.absorb(b"bc");
/// sponge.squeeze(&mut digest);
/// assert_eq!(digest[..4], [0x3a, 0x98, 0x5d, 0xa7]);
/// # Ok::<(), kemlane_keccak::BackendError>(())
/// ```
#[derive(Clone)]
pub struct Sponge {
    backend: Backend,
    function: Function,
    state: Secret<State>,
    /// The bytes of this block that have been absorbed, or squeezed.
    used: usize,
    is_padded: bool,
}

impl Sponge {
    /// An empty message.
    pub fn new(backend: Backend, function: Function) -> Self {
        Self {
            backend,
            function,
            state: Secret::ZERO,
            used: 0,
            is_padded: false,
        }
    }

    /// Appends `input` to the message.
    ///
    /// # Panics
    /// If the sponge has been squeezed.
    pub fn absorb(&mut self, mut input: &[u8]) {
        assert!(!self.is_padded, "a sponge absorbs before it is squeezed");
        let rate = self.function.rate();
        while !input.is_empty() {
            let (head, rest) = input.split_at(input.len().min(rate - self.used));
            for (byte, input) in self.state[self.used..].iter_mut().zip(head) {
                *byte ^= input;
            }
            self.used += head.len();
            input = if self.used == rate {
                self.permute(rest)
            } else {
                rest
            };
        }
    }

    /// Fills `out` with the next bytes of output. A SHA-3 digest is the first 32 or 64.
    pub fn squeeze(&mut self, mut out: &mut [u8]) {
        let rate = self.function.rate();
        if !self.is_padded {
            self.state[self.used] ^= self.function.suffix();
            self.state[rate - 1] ^= 0x80;
            (self.used, self.is_padded) = (rate, true);
        }
        while !out.is_empty() {
            if self.used == rate {
                self.permute(&[]);
            }
            let (head, rest) = out.split_at_mut(out.len().min(rate - self.used));
            head.copy_from_slice(&self.state[self.used..][..head.len()]);
            self.used += head.len();
            out = rest;
        }
    }

    /// Ends this block, absorbs the whole blocks of `following`, and returns what is left of it.
    fn permute<'a>(&mut self, following: &'a [u8]) -> &'a [u8] {
        let job = &mut Blocks {
            state: &mut self.state,
            rate: self.function.rate(),
            following,
            ready: true,
        };
        dispatch!(self.backend, Lanes::run, job);
        self.used = 0;
        job.following
    }
}

/// Keeps a state in its lane for as long as there are whole blocks.
struct Blocks<'s, 'a> {
    state: &'s mut State,
    rate: usize,
    following: &'a [u8],
    ready: bool,
}

impl Jobs for Blocks<'_, '_> {
    type Job = ();

    #[inline(always)]
    fn start(&mut self) -> Option<()> {
        core::mem::take(&mut self.ready).then_some(())
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, (): (), block: usize, lane: &mut Lane<'_, N>) {
        if block == 0 {
            return lane.xor_words(0, self.state);
        }
        let (whole, rest) = self.following.split_at(self.rate);
        lane.xor_words(0, whole);
        self.following = rest;
    }

    #[inline(always)]
    fn squeeze<const N: usize>(&mut self, (): &mut (), _: usize, lane: &Lane<N>) -> Progress {
        if self.following.len() >= self.rate {
            return Progress::Continue;
        }
        lane.squeeze(self.state);
        Progress::Done
    }
}
