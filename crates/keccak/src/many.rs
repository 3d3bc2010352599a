//! Independent messages, as jobs.

use kemlane_cpu::dispatch;

use crate::lanes::{Jobs, Lane, Lanes, Progress};
use crate::{Backend, Function};

/// Hashes each `(message, output)` pair, filling the whole output. Lengths may all differ.
///
/// # Panics
/// If the output for a SHA-3 function is not the size of its digest.
pub fn hash_many(backend: Backend, function: Function, pairs: &mut [(&[u8], &mut [u8])]) {
    if let Some(len) = function.digest_len() {
        let fits = pairs.iter().all(|(_, output)| output.len() == len);
        assert!(fits, "a {function:?} digest has {len} bytes");
    }
    let jobs = &mut Messages {
        function,
        pairs,
        started: 0,
    };
    dispatch!(backend, Lanes::run, jobs);
}

struct Messages<'a, 'm, 'o> {
    function: Function,
    pairs: &'a mut [(&'m [u8], &'o mut [u8])],
    started: usize,
}

#[derive(Clone, Copy)]
struct Message {
    index: usize,
    squeezed: usize,
}

impl Jobs for Messages<'_, '_, '_> {
    const IS_BATCH: bool = true;
    type Job = Message;

    fn start(&mut self) -> Option<Message> {
        let index = self.started;
        self.pairs.get(index)?;
        self.started += 1;
        Some(Message { index, squeezed: 0 })
    }

    fn absorb<const N: usize>(&mut self, job: Message, block: usize, lane: &mut Lane<'_, N>) {
        lane.absorb(self.function, block, &[], self.pairs[job.index].0);
    }

    fn squeeze<const N: usize>(
        &mut self,
        job: &mut Message,
        block: usize,
        lane: &Lane<'_, N>,
    ) -> Progress {
        let ((message, output), rate) = (&mut self.pairs[job.index], self.function.rate());
        if (block + 1) * rate <= message.len() {
            return Progress::Continue;
        }
        let end = output.len().min(job.squeezed + rate);
        lane.squeeze(&mut output[job.squeezed..end]);
        job.squeezed = end;
        Progress::done_if(end == output.len())
    }
}
