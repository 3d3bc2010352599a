//! Runs any number of signatures or verifications through a few workers that share the lanes.

use kemlane_keccak::lanes::{Jobs, Lane, Lanes, Progress};

/// The most workers: one for each lane of the widest backend.
const WORKERS: usize = 8;

/// The memory and the state of one operation at a time.
pub(super) trait Worker {
    type Item;
    type Job: Copy;

    /// Takes on `item`, and may finish it at once. Any job of the last item is forgotten.
    fn begin(&mut self, item: Self::Item);
    fn is_idle(&self) -> bool;
    /// Does the arithmetic whose inputs are there, which may finish the item, and names a hash that it waits for.
    fn start_urgent(&mut self) -> Option<Self::Job>;
    /// A hash for a lane that no worker needs urgently.
    fn start_spare(&mut self) -> Option<Self::Job>;
    /// False if the job has no input for this block. Most have none, and this spares them some branches.
    fn absorbs(job: &Self::Job, block: usize) -> bool;
    fn absorb<const N: usize>(&mut self, job: Self::Job, block: usize, lane: &mut Lane<N>);
    fn squeeze<const N: usize>(
        &mut self,
        job: &mut Self::Job,
        block: usize,
        lane: &Lane<N>,
    ) -> Progress;
}

/// Finishes every item. A worker that finishes one takes the next. Only a batch has more than one.
#[inline(always)]
pub(super) fn run<const IS_BATCH: bool, W: Worker>(
    lanes: impl Lanes,
    workers: &mut [W],
    items: &mut dyn Iterator<Item = W::Item>,
) {
    lanes.run(&mut Queue::<W, IS_BATCH> {
        workers,
        items: Some(items),
        turns: [0; WORKERS],
    });
}

struct Queue<'a, W: Worker, const IS_BATCH: bool> {
    workers: &'a mut [W],
    /// `None` once they have run out.
    items: Option<&'a mut dyn Iterator<Item = W::Item>>,
    /// How many items each worker has finished. A job outlives its item by one step at most.
    turns: [u8; WORKERS],
}

#[derive(Clone, Copy)]
struct Ticket<J> {
    worker: u8,
    turn: u8,
    job: J,
}

impl<W: Worker, const IS_BATCH: bool> Queue<'_, W, IS_BATCH> {
    #[inline(always)]
    fn start_urgent(&mut self, i: usize) -> Option<W::Job> {
        let worker = &mut self.workers[i];
        loop {
            while worker.is_idle() {
                let Some(item) = self.items.as_mut()?.next() else {
                    self.items = None;
                    return None;
                };
                worker.begin(item);
            }
            let job = worker.start_urgent();
            if !worker.is_idle() {
                return job;
            }
            self.turns[i] = self.turns[i].wrapping_add(1);
        }
    }

    #[inline(always)]
    fn ticket(&self, i: usize, job: W::Job) -> Ticket<W::Job> {
        Ticket {
            worker: i as u8,
            turn: self.turns[i],
            job,
        }
    }

    /// The ticket's worker, unless that has finished the item.
    #[inline(always)]
    fn holder(&mut self, ticket: &Ticket<W::Job>) -> Option<&mut W> {
        if !IS_BATCH {
            return self.workers.first_mut();
        }
        let i = usize::from(ticket.worker);
        (self.turns[i] == ticket.turn).then(|| &mut self.workers[i])
    }
}

impl<W: Worker, const IS_BATCH: bool> Jobs for Queue<'_, W, IS_BATCH> {
    const IS_BATCH: bool = IS_BATCH;
    type Job = Ticket<W::Job>;

    #[inline(always)]
    fn start(&mut self) -> Option<Self::Job> {
        for i in 0..self.workers.len() {
            if let Some(job) = self.start_urgent(i) {
                return Some(self.ticket(i, job));
            }
        }
        let (i, job) = (self.workers.iter_mut().enumerate())
            .find_map(|(i, worker)| Some((i, worker.start_spare()?)))?;
        Some(self.ticket(i, job))
    }

    #[inline(always)]
    fn is_over(&self) -> bool {
        self.items.is_none() && self.workers.iter().all(W::is_idle)
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, ticket: Self::Job, block: usize, lane: &mut Lane<N>) {
        if W::absorbs(&ticket.job, block)
            && let Some(worker) = self.holder(&ticket)
        {
            worker.absorb(ticket.job, block, lane);
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(
        &mut self,
        ticket: &mut Self::Job,
        block: usize,
        lane: &Lane<N>,
    ) -> Progress {
        match self.holder(ticket) {
            Some(worker) => worker.squeeze(&mut ticket.job, block, lane),
            None => Progress::Done,
        }
    }
}
