//! Runs ML-KEM, ML-DSA and SHA-3 on inputs from the host, and counts their instructions.
//!
//! It says `ready` on the console, and then answers requests for ever, through the host's pipes
//! `requests` and `replies`. Semihosting carries them, since the emulated serial line is slow.
//! A field follows its length, in two bytes. Numbers are big-endian.
//!
//! - A request is three fields: a command, and two inputs. A command is three words, such as
//!   `encapsulate ML-KEM-768 cortex-m4`. The last names a backend or a countermeasure.
//! - A reply is the instructions and the peak stack since reset, in four bytes each, and two fields:
//!   the output, and an error's text.
#![no_std]
#![no_main]

extern crate alloc;

mod dsa;
mod kem;
mod protected;

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;

use kemlane_firmware::{Board, Counter, memory};
use kemlane_keccak::{Backend, Function, hash_many};
use kemlane_mldsa::{MlDsa44, MlDsa65, MlDsa87, ParameterSet as _};
use kemlane_mlkem::{MlKem512, MlKem768, MlKem1024, ParameterSet as _};
use semihosting::fs::File;
use semihosting::io::{Read, Write};

type Result<T> = core::result::Result<T, Box<dyn core::error::Error>>;

const MAX_FIELD_LEN: usize = 16 << 10;

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut board = Board::start();
    board.console.write(b"ready\n");
    let mut requests = File::open(c"requests").expect("the host makes the pipe");
    let mut replies = File::create(c"replies").expect("the host makes the pipe");
    loop {
        serve(&mut requests, &mut replies, &mut board.counter).expect("the host is there");
    }
}

fn serve(requests: &mut File, replies: &mut File, counter: &mut Counter) -> Result<()> {
    let command = read_field(requests)?;
    let inputs = [read_field(requests)?, read_field(requests)?];
    let before = counter.total();
    let (output, error) = match answer(&command, [&inputs[0], &inputs[1]], counter) {
        Ok(output) => (output, String::new()),
        Err(error) => (Vec::new(), error.to_string()),
    };
    let instructions = counter.total() - before;
    for figure in [instructions as u32, memory::peak_stack() as u32] {
        replies.write_all(&figure.to_be_bytes())?;
    }
    for field in [&output, error.as_bytes()] {
        replies.write_all(&(field.len() as u16).to_be_bytes())?;
        replies.write_all(field)?;
    }
    Ok(())
}

fn answer(command: &[u8], inputs: [&[u8]; 2], counter: &mut Counter) -> Result<Vec<u8>> {
    let words = Vec::from_iter(str::from_utf8(command)?.split(' '));
    let [operation, algorithm, backend] = words[..] else {
        return Err("a command has three words".into());
    };
    if let Ok(choice) = backend.parse() {
        return protected::answer(operation, algorithm, choice, inputs, counter);
    }
    let backend = Backend::available().find(|it| it.name() == backend);
    let backend = backend.ok_or("no such backend")?;
    match (operation, algorithm) {
        ("hash", _) => hash(algorithm, backend, inputs, counter),
        ("test", "kernels") => Ok(vec![kemlane_mlkem::test_kernels(backend) as u8]),
        (_, MlKem512::NAME) => kem::run::<MlKem512>(operation, backend, inputs, counter),
        (_, MlKem768::NAME) => kem::run::<MlKem768>(operation, backend, inputs, counter),
        (_, MlKem1024::NAME) => kem::run::<MlKem1024>(operation, backend, inputs, counter),
        (_, MlDsa44::NAME) => dsa::run::<MlDsa44>(operation, backend, inputs, counter),
        (_, MlDsa65::NAME) => dsa::run::<MlDsa65>(operation, backend, inputs, counter),
        (_, MlDsa87::NAME) => dsa::run::<MlDsa87>(operation, backend, inputs, counter),
        _ => Err("no such algorithm".into()),
    }
}

/// The second input is the length of the output.
fn hash(
    name: &str,
    backend: Backend,
    [message, len]: [&[u8]; 2],
    counter: &mut Counter,
) -> Result<Vec<u8>> {
    let len = usize::from(u16::from_be_bytes(len.try_into()?));
    let function = match (name, len) {
        ("SHA3-256", 32) => Function::Sha3_256,
        ("SHA3-512", 64) => Function::Sha3_512,
        ("SHAKE-128", ..=MAX_FIELD_LEN) => Function::Shake128,
        ("SHAKE-256", ..=MAX_FIELD_LEN) => Function::Shake256,
        _ => return Err("no such hash has an output of that length".into()),
    };
    let mut output = vec![0; len];
    counter.count(|| hash_many(backend, function, &mut [(message, &mut output)]));
    Ok(output)
}

fn read_field(requests: &mut File) -> Result<Vec<u8>> {
    let mut len = [0; 2];
    requests.read_exact(&mut len)?;
    let len = u16::from_be_bytes(len).into();
    if len > MAX_FIELD_LEN {
        return Err("a field may have at most 16 KiB".into());
    }
    let mut field = vec![0; len];
    requests.read_exact(&mut field)?;
    Ok(field)
}
