//! ExpandA (algorithm 32): an entry to a lane, and the rows handed on in order.
//!
//! The rows pass through a ring. A key that is kept has room for them all. Otherwise a row is
//! multiplied while the next ones are sampled, and its room is used again.

use kemlane_keccak::Function::Shake128;
use kemlane_keccak::lanes::Digest;
use kemlane_keccak::lanes::{Jobs, Lane, Progress};
#[cfg(feature = "alloc")]
use {super::encoding::t1_column, kemlane_cpu::Backend, kemlane_cpu::dispatch};

use super::set::Set;
use crate::field::Q;
use crate::kernels::{CANDIDATES, Kernels, Poly};

/// How many rows keep `lanes` lanes busy, when `sharing` matrices are expanded at once.
pub(super) fn rows_to_buffer(set: &Set, lanes: usize, sharing: usize) -> usize {
    let entries = sharing * set.l;
    1 + usize::from(entries < 3 * lanes) + usize::from(entries < lanes)
}

/// A row, and where the ring holds it.
#[derive(Clone, Copy, Default)]
struct Cursor {
    row: usize,
    at: usize,
}

impl Cursor {
    /// The ring wraps where another row would not fit.
    fn advance(&mut self, set: &Set, ring_len: usize) {
        let next = self.at + set.row_len();
        self.at = if next + set.row_len() > ring_len {
            0
        } else {
            next
        };
        self.row += 1;
    }
}

/// How far the expansion has come. Each call is given the same ring.
pub(super) struct Matrix<'a> {
    set: &'static Set,
    rho: &'a [u8],
    starting: Cursor,
    column: usize,
    oldest: Cursor,
    finished_entries: [u8; 8],
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    row: u8,
    column: u8,
    at: u8,
    filled: u16,
}

impl<'a> Matrix<'a> {
    /// `key` is public or private: both start with ρ.
    pub(super) fn new(set: &'static Set, key: &'a [u8]) -> Self {
        Self {
            set,
            rho: &key[..32],
            starting: Cursor::default(),
            column: 0,
            oldest: Cursor::default(),
            finished_entries: [0; 8],
        }
    }

    #[inline(always)]
    pub(super) fn start(&mut self, ring: &[Poly]) -> Option<Entry> {
        let Cursor { row, at } = self.starting;
        if row == self.set.k || (row > self.oldest.row && at == self.oldest.at) {
            return None;
        }
        let entry = Entry {
            row: row as u8,
            column: self.column as u8,
            at: (at + self.column) as u8,
            filled: 0,
        };
        self.column += 1;
        if self.column == self.set.l {
            self.column = 0;
            self.starting.advance(self.set, ring.len());
        }
        Some(entry)
    }

    #[inline(always)]
    pub(super) fn absorb<const N: usize>(&self, entry: Entry, block: usize, lane: &mut Lane<N>) {
        if block == 0 {
            lane.absorb(Shake128, 0, &self.rho[..32], &[entry.column, entry.row]);
        }
    }

    /// One block of RejNTTPoly (algorithm 30). It branches on Â, which is public.
    #[inline(always)]
    pub(super) fn squeeze<const N: usize>(
        &mut self,
        kernels: impl Kernels,
        entry: &mut Entry,
        lane: &Lane<N>,
        ring: &mut [Poly],
    ) -> Progress {
        let rest = &mut ring[usize::from(entry.at)][entry.filled.into()..];
        entry.filled += sample(kernels, lane, rest) as u16;
        let is_done = entry.filled == 256;
        self.finished_entries[usize::from(entry.row)] += u8::from(is_done);
        Progress::done_if(is_done)
    }

    /// The next row with its number, once it is whole. Its last polynomial is the caller's to fill.
    #[inline(always)]
    pub(super) fn next_row<'r>(&mut self, ring: &'r mut [Poly]) -> Option<(usize, &'r mut [Poly])> {
        let Cursor { row, at } = self.oldest;
        if usize::from(*self.finished_entries.get(row)?) != self.set.l {
            return None;
        }
        self.oldest.advance(self.set, ring.len());
        Some((row, &mut ring[at..][..self.set.row_len()]))
    }
}

/// Puts as many of a block's coefficients in `out` as fit, and returns their number.
#[inline(always)]
fn sample<const N: usize>(kernels: impl Kernels, block: &Lane<N>, out: &mut [i32]) -> usize {
    let mut spare = [0; CANDIDATES];
    let (room, fits) = (out.len(), out.len() >= CANDIDATES);
    let candidates = out.first_chunk_mut().unwrap_or(&mut spare);
    let mut count = CANDIDATES;
    // One block in twenty has a candidate to reject.
    if !kernels.candidates(block, candidates) {
        count = reject(candidates);
    }
    if !fits {
        out.copy_from_slice(&spare[..room]);
    }
    count.min(room)
}

/// Moves the candidates that are below q to the front, and returns their number.
#[cold]
fn reject(candidates: &mut [i32; CANDIDATES]) -> usize {
    let mut count = CANDIDATES;
    while let Some(i) = candidates[..count].iter().position(|&x| x >= Q) {
        candidates.copy_within(i + 1.., i);
        count -= 1;
    }
    count
}

/// Calls `use_row` on each row of the matrix of `key`, with another hash in a lane beside them.
pub(super) fn for_each_row<B: Kernels>(
    kernels: B,
    set: &'static Set,
    key: &[u8],
    ring: &mut [Poly],
    beside: Option<Digest>,
    use_row: &mut dyn FnMut(usize, &mut [Poly]),
) {
    kernels.run(&mut Rows {
        kernels,
        matrix: Matrix::new(set, key),
        ring,
        beside,
        use_row,
    });
}

/// Fills in every row of the matrix of a public key, and returns tr.
#[cfg(feature = "alloc")]
pub(crate) fn expand_public(
    backend: Backend,
    set: &'static Set,
    public: &[u8],
    rows: &mut [Poly],
) -> [u8; 64] {
    fn run(kernels: impl Kernels, set: &'static Set, public: &[u8], rows: &mut [Poly], tr: Digest) {
        let use_row = &mut |i, row: &mut [Poly]| t1_column(kernels, public, i, &mut row[set.l]);
        for_each_row(kernels, set, public, rows, Some(tr), use_row);
    }
    let mut tr = [0; 64];
    let digest = Digest::new(kemlane_keccak::Function::Shake256, [&[], public], &mut tr);
    dispatch!(backend, run, set, public, rows, digest);
    tr
}

struct Rows<'a, 'd, B> {
    kernels: B,
    matrix: Matrix<'a>,
    ring: &'a mut [Poly],
    beside: Option<Digest<'d>>,
    use_row: &'a mut dyn FnMut(usize, &mut [Poly]),
}

impl<B: Kernels> Jobs for Rows<'_, '_, B> {
    /// `None` is the hash beside.
    type Job = Option<Entry>;

    #[inline(always)]
    fn start(&mut self) -> Option<Self::Job> {
        while let Some((i, row)) = self.matrix.next_row(self.ring) {
            (self.use_row)(i, row);
        }
        match self.beside.as_mut().and_then(Digest::start) {
            Some(()) => Some(None),
            None => self.matrix.start(self.ring).map(Some),
        }
    }

    #[inline(always)]
    fn absorb<const N: usize>(&mut self, job: Self::Job, block: usize, lane: &mut Lane<N>) {
        match (job, &mut self.beside) {
            (Some(entry), _) => self.matrix.absorb(entry, block, lane),
            (None, Some(digest)) => digest.absorb((), block, lane),
            (None, None) => {}
        }
    }

    #[inline(always)]
    fn squeeze<const N: usize>(
        &mut self,
        job: &mut Self::Job,
        block: usize,
        lane: &Lane<N>,
    ) -> Progress {
        match (job, &mut self.beside) {
            (Some(entry), _) => self.matrix.squeeze(self.kernels, entry, lane, self.ring),
            (None, Some(digest)) => digest.squeeze(&mut (), block, lane),
            (None, None) => Progress::Done,
        }
    }
}
