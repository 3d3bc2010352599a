//! Keccak-f\[1600\] in SIMD lanes.
