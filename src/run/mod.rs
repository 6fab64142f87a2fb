//! Running checks, and the passes that they earn.
#![allow(dead_code, unused_imports)]

mod interrupt;
mod process;

pub(crate) use interrupt::Interrupts;
pub(crate) use process::Output;
