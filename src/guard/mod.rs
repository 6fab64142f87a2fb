//! The Stop guard: an agent cannot say "done" on a tree that has not passed its checks.

mod assessment;
mod decision;
mod event;
mod evidence;
mod excerpt;
mod files;
pub(crate) mod health;
mod holds;
pub(crate) mod locks;
mod messages;
pub(crate) mod paths;
mod pre_tool;
mod shell;
mod start;
pub(crate) mod status;
mod stop;
pub(crate) mod trust;
mod visit;
mod work_tree;

pub(crate) use event::{Answer, Event, Hook, ToolCall, patched_files};
pub(crate) use evidence::Gauge;
pub(crate) use holds::{lift_everywhere, release};
pub(crate) use messages::{listing, not_verified};
pub(crate) use pre_tool::{HookSettings, pre_tool};
pub(crate) use start::start;
pub(crate) use stop::stop;
pub(crate) use visit::Visit;
pub(crate) use work_tree::WorkTree;

/// When to give up waiting for another process's write to the store, each of which is brief.
fn patience() -> std::time::Instant {
    std::time::Instant::now() + std::time::Duration::from_secs(8)
}
