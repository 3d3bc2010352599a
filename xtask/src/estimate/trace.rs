//! Unrolls a disassembled function into the instructions that one call executes.
//!
//! `llvm-mca` follows no branch. A kernel's branches depend only on loop counters, so a few integer
//! instructions are enough to follow them here.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};

/// Several times the longest kernel.
const MAX_STEPS: usize = 50_000;

pub(super) struct Function {
    symbol: String,
    /// Addresses, and text in Intel syntax.
    instructions: Vec<(u64, String)>,
}

impl Function {
    /// Reads `llvm-objdump`'s output.
    pub(super) fn parse_all(disassembly: &str) -> Vec<Self> {
        let mut functions: Vec<Self> = Vec::new();
        for line in disassembly.lines() {
            if let Some((_, symbol)) = line.strip_suffix(">:").and_then(|l| l.split_once(" <")) {
                let (symbol, instructions) = (symbol.into(), Vec::new());
                functions.push(Self {
                    symbol,
                    instructions,
                });
            } else if let Some((address, text)) = line.split_once(':')
                && let Ok(address) = u64::from_str_radix(address.trim(), 16)
                && let Some(function) = functions.last_mut()
            {
                let text = text.split(['#', '<']).next().unwrap_or_default();
                function.instructions.push((address, text.trim().into()));
            }
        }
        functions
    }

    /// Whether the symbol holds each fragment of `pattern`, and its last path ends with the last one.
    pub(super) fn is_named(&self, pattern: &str) -> bool {
        let symbol = self.symbol.split(" (.llvm").next().unwrap_or_default();
        let (first, last) = pattern.split_once('*').unwrap_or(("", pattern));
        let ends = |end: &str| symbol.ends_with(end);
        symbol.contains(first) && (ends(last) || symbol.contains(&format!("{last}::<")))
    }

    /// Leaves out jumps and calls. It ends at the return, or at a jump to another function.
    /// A closure loads its slices from memory, and each has this `length`.
    pub(super) fn trace(&self, length: Option<u64>) -> Result<Vec<&str>> {
        let (mut machine, mut next, mut trace) = (Machine::new(length), 0, Vec::new());
        for _ in 0..MAX_STEPS {
            let (_, text) = self.instructions.get(next).context("ran off the end")?;
            let (mnemonic, operands) = text.split_once('\t').unwrap_or((text, ""));
            next += 1;
            match mnemonic {
                "ret" => return Ok(trace),
                "ud2" | "int3" => bail!("reached a panic"),
                "call" | "nop" | "vzeroupper" => {}
                _ if mnemonic.starts_with('j') => {
                    if machine
                        .takes(mnemonic)
                        .with_context(|| format!("cannot follow {text}"))?
                    {
                        let is_target =
                            |(address, _): &(u64, _)| Some(*address) == number(operands);
                        match self.instructions.iter().position(is_target) {
                            Some(target) => next = target,
                            None => return Ok(trace),
                        }
                    }
                }
                _ => {
                    machine.execute(mnemonic, &operands.split(", ").collect::<Vec<_>>());
                    trace.push(text.as_str());
                }
            }
        }
        bail!("did not return in {MAX_STEPS} steps")
    }
}

/// The integer registers whose values are known, and the last comparison.
struct Machine {
    registers: HashMap<String, u64>,
    compared: Option<(u64, u64)>,
    /// Every integer that is loaded from outside the stack. It passes as a pointer too.
    loaded: Option<u64>,
}

impl Machine {
    /// Arguments are large, so they pass as pointers and as lengths.
    fn new(loaded: Option<u64>) -> Self {
        let arguments = [
            ("di", 1 << 20),
            ("si", 2 << 20),
            ("d", 3 << 20),
            ("c", 4 << 20),
        ];
        Self {
            registers: arguments.map(|(name, value)| (name.into(), value)).into(),
            compared: None,
            loaded,
        }
    }

    fn execute(&mut self, mnemonic: &str, operands: &[&str]) {
        let [a, b] = [0, 1].map(|i| operands.get(i).and_then(|operand| self.value(operand)));
        let result = match mnemonic {
            "cmp" => return self.compared = a.zip(b),
            "test" => return self.compared = a.zip(b).map(|(a, b)| (a & b, 0)),
            "mov" | "movzx" => b,
            "sete" => self.takes("je").map(u64::from),
            _ if mnemonic.starts_with("cmov") => {
                let moves = self.takes(&mnemonic.replace("cmov", "j"));
                moves.and_then(|moves| if moves { b } else { a })
            }
            "lea" => self.address(operands[1]),
            "xor" if operands[0] == operands[1] => Some(0),
            "add" => a.zip(b).map(|(a, b)| a.wrapping_add(b)),
            "sub" => a.zip(b).map(|(a, b)| a.wrapping_sub(b)),
            "shl" => a.zip(b).map(|(a, b)| a << b),
            "shr" => a
                .zip(b.or(Some(1).filter(|_| operands.len() == 1)))
                .map(|(a, b)| a >> b),
            "and" => a.zip(b).map(|(a, b)| a & b),
            "or" => a.zip(b).map(|(a, b)| a | b),
            "neg" => a.map(u64::wrapping_neg),
            "inc" => a.map(|a| a.wrapping_add(1)),
            "dec" => a.map(|a| a.wrapping_sub(1)),
            _ => None,
        };
        if !mnemonic.starts_with(['v', 'k', 'm', 'l', 'c']) && mnemonic != "sete" {
            self.compared = result.map(|result| (result, 0));
        }
        match result {
            Some(value) => self.registers.insert(register(operands[0]).into(), value),
            None => self.registers.remove(register(operands[0])),
        };
    }

    fn takes(&self, jump: &str) -> Option<bool> {
        if jump == "jmp" {
            return Some(true);
        }
        let (a, b) = self.compared?;
        match jump {
            "je" => Some(a == b),
            "jne" => Some(a != b),
            "jb" => Some(a < b),
            "jbe" => Some(a <= b),
            "ja" => Some(a > b),
            "jae" => Some(a >= b),
            _ => None,
        }
    }

    fn value(&self, operand: &str) -> Option<u64> {
        let is_loaded = operand.contains(" ptr [") && !operand.contains("rsp");
        (number(operand).or_else(|| self.registers.get(register(operand)).copied()))
            .or(self.loaded.filter(|_| is_loaded))
    }

    /// `[a + 2*b - 0x10]`.
    fn address(&self, operand: &str) -> Option<u64> {
        let sum = operand.trim_matches(['[', ']']).replace("- ", "+ -");
        sum.split(" + ").try_fold(0u64, |sum, term| {
            let product: Option<u64> = term.split('*').map(|factor| self.value(factor)).product();
            Some(sum.wrapping_add(product?))
        })
    }
}

fn number(text: &str) -> Option<u64> {
    match text.strip_prefix('-') {
        Some(magnitude) => number(magnitude).map(u64::wrapping_neg),
        None => u64::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16)
            .ok()
            .filter(|_| text.starts_with(|c: char| c.is_ascii_digit())),
    }
}

/// One name for all widths of a register: `rax`, `eax` and `al` are `a`, and `r8d` is `r8`.
fn register(name: &str) -> &str {
    if name.contains(|c: char| c.is_ascii_digit()) {
        return name.trim_end_matches(['d', 'w', 'b']);
    }
    name.trim_start_matches(['r', 'e'])
        .trim_end_matches(['x', 'l'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace_len(condition: &str) -> Result<usize> {
        let text = format!(
            "0 <a::b>:\n 0: \txor\teax, eax\n 2: \tvpxor\tymm0, ymm0, ymm1\n 6: \tadd\trax, 0x20\n \
             a: \tcmp\t{condition}\n e: \tjne\t0x2 <a::b+0x2>\n 10: \tret"
        );
        Ok(Function::parse_all(&text)[0].trace(Some(0x40))?.len())
    }

    #[test]
    fn a_counted_loop_is_unrolled_and_any_other_is_an_error() {
        assert_eq!(trace_len("rax, 0x200").unwrap(), 1 + 3 * 16);
        assert_eq!(trace_len("rax, qword ptr [rdi]").unwrap(), 1 + 3 * 2);
        assert!(trace_len("rax, qword ptr [rsp]").is_err());
        assert!(trace_len("rax, 0x201").is_err());
        assert!(trace_len("rax, r9").is_err());
    }
}
