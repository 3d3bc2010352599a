//! Gives the linker cortex-m-rt's script, which includes `memory.x`.

fn main() {
    println!("cargo::rustc-link-search={}", env!("CARGO_MANIFEST_DIR"));
    // `kem-bench` needs more for ML-DSA-87.
    let is_bench = std::env::var_os("CARGO_FEATURE_BENCH").is_some();
    let stack_kib = if is_bench { 64 } else { 48 };
    println!("cargo::rustc-link-arg-bins=--defsym=_stack_len={stack_kib}K");
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    println!("cargo::rerun-if-changed=memory.x");
}
