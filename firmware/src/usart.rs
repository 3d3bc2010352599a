//! The serial ports, polled.

use core::fmt;

use cortex_m::asm;

use crate::Clocks;
use crate::register::Peripheral::{self, Interrupts, Pending};

const STATUS: u8 = 0x00;
const DATA: u8 = 0x04;
const DIVIDER: u8 = 0x08;
const CONTROL: u8 = 0x0C;
/// The NVIC's words for the interrupts 32 to 63.
const SET: u8 = 0x04;
const CLEAR: u8 = 0x84;

const HAS_RECEIVED: u32 = 1 << 5;
const CAN_SEND: u32 = 1 << 7;
/// UE, TE and RE.
const ENABLED: u32 = 1 << 13 | 1 << 3 | 1 << 2;
const INTERRUPT_ON_RECEIPT: u32 = 1 << 5;

/// With eight data bits, no parity and one stop bit.
const BAUD: u32 = 115_200;

/// A serial port. It waits without limit: whoever runs the emulator keeps the deadline.
///
/// The emulator loses what arrives before the port is enabled, so the firmware must speak first.
pub struct Usart(Peripheral);

impl Usart {
    /// USART1 and USART2, at 115,200 baud.
    pub fn both(clocks: Clocks) -> [Self; 2] {
        let divider = |bus_hz| (bus_hz + BAUD / 2) / BAUD;
        Peripheral::Usart1.write(DIVIDER, divider(clocks.apb2_hz()));
        Peripheral::Usart2.write(DIVIDER, divider(clocks.apb1_hz()));
        [Self::first(), Self::second()]
    }

    pub(crate) fn first() -> Self {
        Self::enable(Peripheral::Usart1)
    }

    pub(crate) fn second() -> Self {
        Self::enable(Peripheral::Usart2)
    }

    fn enable(port: Peripheral) -> Self {
        port.write(CONTROL, ENABLED);
        Self(port)
    }

    /// Fills `buffer`.
    pub fn read(&mut self, buffer: &mut [u8]) {
        for byte in buffer {
            self.wait_until(HAS_RECEIVED);
            *byte = self.0.read(DATA) as u8;
        }
    }

    /// Fills `buffer`, with the core asleep while nothing arrives. Each time before it sleeps, which
    /// is until the next interrupt, it runs `idle`.
    pub fn read_asleep(&mut self, buffer: &mut [u8], mut idle: impl FnMut()) {
        for byte in buffer.chunks_mut(1) {
            while self.0.read(STATUS) & HAS_RECEIVED == 0 {
                idle();
                self.sleep();
            }
            self.read(byte);
        }
    }

    /// Until a byte or any other interrupt comes. The port's own needs no handler: it wakes the
    /// core though it is masked, and is disabled again before it could be taken.
    fn sleep(&self) {
        let interrupt = match self.0 {
            Peripheral::Usart1 => 1 << (37 - 32),
            _ => 1 << (38 - 32),
        };
        self.0.write(CONTROL, ENABLED | INTERRUPT_ON_RECEIPT);
        critical_section::with(|_| {
            Pending.write(CLEAR, interrupt);
            Interrupts.write(SET, interrupt);
            if self.0.read(STATUS) & HAS_RECEIVED == 0 {
                asm::wfi();
            }
            Interrupts.write(CLEAR, interrupt);
            asm::dsb();
            asm::isb();
        });
    }

    /// Sends all of `bytes`.
    pub fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.wait_until(CAN_SEND);
            self.0.write(DATA, byte.into());
        }
    }

    fn wait_until(&self, flag: u32) {
        while self.0.read(STATUS) & flag == 0 {}
    }
}

impl fmt::Write for Usart {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.write(text.as_bytes());
        Ok(())
    }
}
