//! Sets `cfg(cortex_m4)` for ARMv7E-M, whose features stable Rust does not show.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(cortex_m4)");
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("thumbv7em-")) {
        println!("cargo::rustc-cfg=cortex_m4");
    }
}
