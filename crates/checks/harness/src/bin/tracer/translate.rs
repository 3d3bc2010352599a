//! Copies a basic block, adding instructions that push onto the trace what an observer could see.
//!
//! That is the block's address, and then whatever decides the bytes that each instruction touches:
//! base and index registers, a gather's vector of indices, a mask, and a string's length.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, bail, ensure};
use iced_x86::Register::{RAX, RCX, RIP, RSP};
use iced_x86::{
    Code, Decoder, DecoderOptions, Encoder, FlowControl, IcedError, Instruction, InstructionInfo,
    InstructionInfoFactory, MemoryOperand, Mnemonic, OpAccess, OpKind, Register,
};

const MAX_INSTRUCTIONS: usize = 1024;
/// No instruction adds more words than a base, a vector and a mask take.
pub(crate) const MAX_BLOCK_WORDS: usize = 1 + 10 * MAX_INSTRUCTIONS;

/// The addresses through which a copy works with the machine.
#[derive(Clone, Copy)]
pub(crate) struct Places {
    /// Holds the next block's address when a copy jumps to `dispatch`.
    pub(crate) next: u64,
    pub(crate) dispatch: u64,
    /// Holds the address of the trace's last word.
    pub(crate) cursor: u64,
    /// Holds a register for a moment.
    pub(crate) spill: u64,
}

pub(crate) struct Block {
    /// Where its copy starts.
    pub(crate) entry: u64,
    /// For each word that follows the block's address in a trace, the instruction that it is about.
    accesses: Vec<u64>,
    last_instruction: u64,
}

/// Translates the block at `address`, into code that will be at `origin`.
pub(crate) fn block(
    address: u64,
    fetch: impl Fn(u64) -> &'static [u8],
    origin: u64,
    places: Places,
) -> Result<(Block, Vec<u8>)> {
    let (mut instructions, mut ip) = (Vec::new(), address);
    let last = loop {
        let one = Decoder::with_ip(64, fetch(ip), ip, DecoderOptions::NONE).decode();
        ensure!(!one.is_invalid(), "no known instruction is at {ip:#x}");
        instructions.push(one);
        if one.flow_control() != FlowControl::Next || instructions.len() == MAX_INSTRUCTIONS {
            break one;
        }
        ip = one.next_ip();
    };
    let mut copy = Copier {
        encoder: Encoder::new(64),
        here: origin,
        places,
    };
    // A taken branch goes here, before the entry, so that its target is known in time.
    if last.flow_control() == FlowControl::ConditionalBranch {
        copy.go_to(last.near_branch_target())?;
    }
    let entry = copy.here;
    copy.onto_trace(|copy| copy.push_address(address))?;

    let (mut factory, mut accesses, mut recorded) = (InstructionInfoFactory::new(), vec![], vec![]);
    for one in &instructions {
        let info = factory.info(one);
        let mut visible = visible_registers(one, info);
        visible.retain(|register| !recorded.contains(register));
        if !visible.is_empty() {
            copy.onto_trace(|copy| visible.iter().try_for_each(|&r| copy.push(r, one)))?;
            let words = visible.iter().map(|register| register.size() / 8).sum();
            accesses.extend(std::iter::repeat_n(one.ip(), words));
            recorded.extend(visible.into_iter().filter(|register| !register.is_k()));
        }
        // Until a register changes, once is enough. But the next user of a mask may read more of it.
        for used in info.used_registers() {
            if !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
                recorded.retain(|r| r.full_register() != used.register().full_register());
            }
        }
        if one.flow_control() == FlowControl::Next {
            copy.emit(Ok(*one))?;
        }
    }
    copy.leave(last, origin)?;
    let block = Block {
        entry,
        accesses,
        last_instruction: last.ip(),
    };
    Ok((block, copy.encoder.take_buffer()))
}

fn visible_registers(one: &Instruction, info: &InstructionInfo) -> Vec<Register> {
    let accessed = info.used_memory().iter();
    let mut all: Vec<_> = accessed.flat_map(|at| [at.base(), at.index()]).collect();
    if one.is_string_instruction() && (one.has_rep_prefix() || one.has_repne_prefix()) {
        all.push(RCX);
    }
    // A prefetch has an operand in memory, but is not said to use it.
    let has_operand = one.op_kinds().any(|kind| kind == OpKind::Memory);
    if has_operand && !matches!(one.mnemonic(), Mnemonic::Lea | Mnemonic::Nop) {
        use Mnemonic::{Bt, Btc, Btr, Bts, Vmaskmovpd, Vmaskmovps, Vpmaskmovd, Vpmaskmovq};
        all.extend([one.memory_base(), one.memory_index(), one.op_mask()]);
        all.push(match one.mnemonic() {
            // AVX2's masks are vectors, and a bit's number can reach past the operand.
            Vmaskmovpd | Vmaskmovps | Vpmaskmovd | Vpmaskmovq => one.op1_register(),
            Bt | Btc | Btr | Bts => one.op1_register(),
            _ if one.is_vsib() => one.op2_register(),
            _ => Register::None,
        });
    }
    all.retain(|&register| register != Register::None && register != RIP);
    for register in all.iter_mut().filter(|register| register.is_gpr()) {
        *register = register.full_register();
    }
    all.sort();
    all.dedup();
    all
}

/// Nothing that it adds changes a flag or the red zone.
struct Copier {
    encoder: Encoder,
    here: u64,
    places: Places,
}

impl Copier {
    fn emit(&mut self, instruction: Result<Instruction, IcedError>) -> Result<()> {
        self.here += self.encoder.encode(&instruction?, self.here)? as u64;
        Ok(())
    }

    fn load(&mut self, register: Register, place: u64) -> Result<()> {
        self.emit(Instruction::with2(Code::Mov_r64_rm64, register, at(place)))
    }

    fn store(&mut self, place: u64, register: Register) -> Result<()> {
        self.emit(Instruction::with2(Code::Mov_rm64_r64, at(place), register))
    }

    /// Makes the trace the stack while `pushes` run.
    fn onto_trace(&mut self, pushes: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let Places { spill, cursor, .. } = self.places;
        self.store(spill, RSP)?;
        self.load(RSP, cursor)?;
        pushes(self)?;
        self.store(cursor, RSP)?;
        self.load(RSP, spill)
    }

    fn push_address(&mut self, address: u64) -> Result<()> {
        self.emit(Instruction::with1(Code::Pushq_imm32, low(address)?))
    }

    fn push(&mut self, register: Register, user: &Instruction) -> Result<()> {
        let needs_evex = register.number() >= 16;
        let store = match register {
            RSP => return self.emit(Instruction::with1(Code::Push_rm64, at(self.places.spill))),
            _ if register.is_gpr() => {
                return self.emit(Instruction::with1(Code::Push_r64, register));
            }
            _ if register.is_k() => return self.push_mask(register, user),
            _ if register.is_zmm() => Code::EVEX_Vmovdqu64_zmmm512_k1z_zmm,
            _ if register.is_ymm() && needs_evex => Code::EVEX_Vmovdqu64_ymmm256_k1z_ymm,
            _ if register.is_ymm() => Code::VEX_Vmovdqu_ymmm256_ymm,
            _ if needs_evex => Code::EVEX_Vmovdqu64_xmmm128_k1z_xmm,
            _ => Code::VEX_Vmovdqu_xmmm128_xmm,
        };
        let below = MemoryOperand::with_base_displ(RSP, -(register.size() as i64));
        self.emit(Instruction::with2(Code::Lea_r64_m, RSP, below))?;
        self.emit(Instruction::with2(
            store,
            MemoryOperand::with_base(RSP),
            register,
        ))
    }

    /// Leaves out the bits that have no lane, since the compiler leaves anything there.
    fn push_mask(&mut self, mask: Register, user: &Instruction) -> Result<()> {
        let width = user.op0_register().size().max(user.op1_register().size());
        let store = match width / user.memory_size().element_size() {
            ..=8 => Code::VEX_Kmovb_m8_kr,
            9..=16 => Code::VEX_Kmovw_m16_kr,
            17..=32 => Code::VEX_Kmovd_m32_kr,
            _ => Code::VEX_Kmovq_m64_kr,
        };
        self.push_address(0)?;
        self.emit(Instruction::with2(
            store,
            MemoryOperand::with_base(RSP),
            mask,
        ))
    }

    /// Does what the block's last instruction would. The stack gets the original's addresses.
    fn leave(&mut self, mut last: Instruction, taken: u64) -> Result<()> {
        let Places { next, spill, .. } = self.places;
        let following = last.next_ip();
        match last.flow_control() {
            FlowControl::Next => self.go_to(following),
            FlowControl::UnconditionalBranch => self.go_to(last.near_branch_target()),
            FlowControl::ConditionalBranch => {
                last.as_near_branch();
                last.set_near_branch64(taken);
                self.emit(Ok(last))?;
                self.go_to(following)
            }
            FlowControl::Call if last.is_call_near() => {
                self.push_address(following)?;
                self.go_to(last.near_branch_target())
            }
            FlowControl::Return if last.code() == Code::Retnq => {
                self.emit(Instruction::with1(Code::Pop_rm64, at(next)))?;
                self.dispatch()
            }
            flow @ (FlowControl::IndirectBranch | FlowControl::IndirectCall) => {
                // `jmp TARGET` becomes `mov rax, TARGET`.
                last.set_code(Code::Mov_r64_rm64);
                last.set_op1_kind(last.op0_kind());
                last.set_op1_register(last.op0_register());
                last.set_op0_kind(OpKind::Register);
                last.set_op0_register(RAX);
                self.store(spill, RAX)?;
                self.emit(Ok(last))?;
                self.store(next, RAX)?;
                self.load(RAX, spill)?;
                if flow == FlowControl::IndirectCall {
                    self.push_address(following)?;
                }
                self.dispatch()
            }
            _ => bail!("traced code must not panic, trap or make a system call"),
        }
    }

    fn go_to(&mut self, target: u64) -> Result<()> {
        let next = at(self.places.next);
        self.emit(Instruction::with2(Code::Mov_rm64_imm32, next, low(target)?))?;
        self.dispatch()
    }

    fn dispatch(&mut self) -> Result<()> {
        self.emit(Instruction::with_branch(
            Code::Jmp_rel32_64,
            self.places.dispatch,
        ))
    }
}

fn at(place: u64) -> MemoryOperand {
    MemoryOperand::with_base_displ(RIP, place as i64)
}

fn low(address: u64) -> Result<i32> {
    ensure!(address < 1 << 31, "the program must be linked below 2 GiB");
    Ok(address as i32)
}

/// The instruction at which two traces part.
pub(crate) enum Difference {
    Branch(u64),
    Access(u64),
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch(ip) => write!(f, "a secret decides the branch at {ip:#x}"),
            Self::Access(ip) => write!(f, "a secret decides the access at {ip:#x}"),
        }
    }
}

/// Takes two unequal traces, each with its last word first.
pub(crate) fn explain(blocks: &BTreeMap<u64, Block>, first: &[u64], other: &[u64]) -> Difference {
    let mut pairs = first.iter().rev().zip(other.iter().rev());
    let mut branch = 0;
    while let Some((address, _)) = pairs.next().filter(|(a, b)| a == b) {
        let block = &blocks[address];
        for &ip in &block.accesses {
            if pairs.next().is_some_and(|(a, b)| a != b) {
                return Difference::Access(ip);
            }
        }
        branch = block.last_instruction;
    }
    Difference::Branch(branch)
}
