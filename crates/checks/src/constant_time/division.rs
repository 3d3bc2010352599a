//! Looks for division, whose time depends on its operands and which Valgrind does not report.
//!
//! Machine code does not say what is secret, so no division is allowed but in [`LENGTHS_ONLY`].

use anyhow::{Context, Result, ensure};

use crate::harness::{Build, SECRET_CRATES};
use crate::process;

const PLANTED: [&str; 2] = [
    "kemlane_harness::planted::division",
    "kemlane_harness::planted::wide_division",
];

/// These divide a slice's length by its chunks' and read no element. `chacha20` uses them to load a
/// key, and whether a copy outlives inlining depends on how the compiler splits the crate.
const LENGTHS_ONLY: [&str; 2] = [
    "<core::slice::iter::ChunksExact<u8> as \
     core::iter::adapters::zip::TrustedRandomAccessNoCoerce>::size",
    "<core::iter::adapters::zip::Zip<core::slice::iter::ChunksExact<u8>, \
     core::slice::iter::IterMut<u32>> as core::iter::adapters::zip::ZipImpl<\
     core::slice::iter::ChunksExact<u8>, core::slice::iter::IterMut<u32>>>::new",
];

pub(super) fn check(build: Build, backends: &[&str]) -> Result<()> {
    let artifacts = build.plain(&["--lib"])?;
    let (mut found, mut total) = (Vec::new(), 0);
    for name in SECRET_CRATES {
        let mut objdump = build.tool("objdump");
        objdump
            .args([
                "--disassemble",
                "--reloc",
                "--demangle",
                "--no-show-raw-insn",
            ])
            .arg(artifacts.library(name)?);
        let listing = process::run(&mut objdump).context("this needs binutils for the target")?;
        let code = parse(&listing.stdout);
        if matches!(name, "kemlane-keccak" | "kemlane-mlkem" | "kemlane-mldsa") {
            for backend in backends {
                let is_its = |line: &Line| line.function.to_lowercase().contains(backend);
                ensure!(
                    code.iter().any(is_its),
                    "{build}: {name} has no {backend} code"
                );
            }
        }
        total += code.len();
        let divisions = (code.iter())
            .filter(|line| divides(line.text) && !LENGTHS_ONLY.contains(&line.function));
        found.extend(divisions.map(|line| format!("{name}: {}: {}", line.function, line.text)));
    }

    for planted in PLANTED {
        let caught = found.extract_if(.., |line| line.contains(&format!(": {planted}: ")));
        ensure!(caught.count() > 0, "{build}: the scan missed {planted}");
    }
    ensure!(found.is_empty(), "{build} divides: {found:#?}");
    let backends = backends.join(", ");
    println!(
        "ok      division, {build}, {backends}: nothing but lengths and the planted ones in {total} lines"
    );
    Ok(())
}

/// An instruction, or a relocation, which is where an object file names what it calls.
pub(crate) struct Line<'a> {
    pub(crate) function: &'a str,
    pub(crate) text: &'a str,
}

pub(crate) fn parse(listing: &str) -> Vec<Line<'_>> {
    let (mut function, mut code) = ("", Vec::new());
    for line in listing.lines() {
        if line.starts_with([' ', '\t']) {
            code.extend(line.split_once(':').map(|(_, text)| Line {
                function,
                text: text.trim(),
            }));
        } else if let Some((_, name)) = line.strip_suffix(">:").and_then(|l| l.split_once(" <")) {
            function = name;
        }
    }
    code
}

pub(crate) fn divides(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let (first, second) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
    match first.starts_with("R_") {
        true => ["__div", "__udiv", "__mod", "__umod", "fmod"]
            .iter()
            .any(|helper| second.starts_with(helper)),
        false => first.contains("div") || first.starts_with("fprem"),
    }
}

#[cfg(test)]
mod tests {
    use super::divides;

    #[test]
    fn every_form_of_division_is_seen() {
        for text in [
            "div    %ecx",
            "idivq  0x8(%rsp)",
            "vdivps %ymm0,%ymm1,%ymm2",
            "udiv\tw0, w0, w8",
            "sdiv\tx0, x0, x8",
            "R_X86_64_GOTPCREL\t__umodti3-0x4",
            "R_AARCH64_CALL26\t__divti3",
        ] {
            assert!(divides(text), "{text}");
        }
        assert!(!divides("jmp    10 <core::num::div_ceil+0x10>"));
    }
}
