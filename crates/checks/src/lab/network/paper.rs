//! Figures from Thom Wiggers, "Post-Quantum TLS experiments" (2023).

use crate::lab::row::Row;

const FAST_RTT_MS: f64 = 30.9;

/// Milliseconds until the client has its response on the fast link: one-way and then mutual, each
/// without the intermediate and then with it.
const RESPONSE_MS: [(u8, &str, [[f64; 2]; 2]); 12] = [
    (1, "errr", [[97.0, 97.2], [100.3, 100.4]]),
    (1, "KDDD", [[94.8, 95.0], [95.8, 96.0]]),
    (1, "KFFF", [[95.8, 96.1], [97.9, 98.2]]),
    (1, "KDFF", [[94.8, 95.2], [96.0, 96.3]]),
    (3, "errr", [[97.0, 97.2], [100.3, 100.4]]),
    (3, "KDDD", [[95.1, 125.8], [96.6, 127.2]]),
    (3, "KFFF", [[97.6, 98.1], [101.4, 102.2]]),
    (3, "KDFF", [[95.4, 96.1], [97.2, 97.8]]),
    (5, "errr", [[97.0, 97.2], [100.3, 100.4]]),
    (5, "KDDD", [[95.6, 127.0], [97.5, 129.0]]),
    (5, "KFFF", [[97.5, 98.2], [101.4, 102.1]]),
    (5, "KDFF", [[95.7, 96.4], [97.7, 98.5]]),
];

pub(super) const ROWS: usize = 4 * RESPONSE_MS.len();

/// The paper's time for a row, and its round trips. These rows work for far less than one.
pub(super) fn figures(row: &Row) -> Option<(f64, u32)> {
    let is_row = |it: &&(u8, &str, _)| (it.0, it.1) == (row.level, &row.profile);
    let (.., times) = RESPONSE_MS.iter().find(is_row)?;
    let ms = times[usize::from(row.mutual)][usize::from(row.intermediate)];
    (row.link == "fast").then_some((ms, (ms / FAST_RTT_MS) as u32))
}
