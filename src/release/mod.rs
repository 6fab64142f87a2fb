//! The release gate, and what may be done once it holds: a command, a tag, a proof.

mod branch;
mod checks;
mod command;
mod condition;
mod gate;
pub(crate) mod proof;
mod tag;
mod work_tree;

pub(crate) use checks::Passes;
pub(crate) use command::{CommandOutcome, CommandReport, run_gated};
pub(crate) use condition::{Condition, State};
pub(crate) use gate::{Gate, GateReport, Proven, Verdict};
pub(crate) use tag::{Message, TagName, TagReport, make_tag};
pub(crate) use work_tree::clean;
