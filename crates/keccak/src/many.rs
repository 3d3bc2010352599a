//! Independent messages, as jobs.

use crate::backend::Token;
use crate::lanes::{Jobs, Lane, Lanes, Progress};
use crate::{Backend, Function};

/// Hashes each `(message, output)` pair, filling the whole output. Lengths may all differ.
pub fn hash_many(backend: Backend, function: Function, pairs: &mut [(&[u8], &mut [u8])]) {
    let jobs = &mut Messages {
        function,
        pairs,
        started: 0,
    };
    match backend.token() {
        Token::Portable(lanes) => lanes.run(jobs),
        #[cfg(target_arch = "x86_64")]
        Token::Avx2(lanes) => lanes.run(jobs),
    }
}

struct Messages<'a, 'm, 'o> {
    function: Function,
    pairs: &'a mut [(&'m [u8], &'o mut [u8])],
    started: usize,
}

impl Jobs for Messages<'_, '_, '_> {
    type Job = usize;

    fn start(&mut self) -> Option<usize> {
        self.pairs.get(self.started)?;
        self.started += 1;
        Some(self.started - 1)
    }

    fn absorb<const N: usize>(&mut self, job: usize, block: usize, lane: &mut Lane<'_, N>) {
        lane.absorb(self.function, block, &[], self.pairs[job].0);
    }

    fn squeeze<const N: usize>(
        &mut self,
        job: &mut usize,
        block: usize,
        lane: &Lane<'_, N>,
    ) -> Progress {
        let (message, output) = &mut self.pairs[*job];
        let Some(squeezed) = block.checked_sub(self.function.last_block(message.len())) else {
            return Progress::Continue;
        };
        let rate = self.function.rate();
        let end = output.len().min((squeezed + 1) * rate);
        lane.squeeze(&mut output[squeezed * rate..end]);
        Progress::done_if(end == output.len())
    }
}
