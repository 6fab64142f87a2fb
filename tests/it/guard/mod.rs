//! The Stop guard, through the binary.

mod agent;
mod faults;
mod hosts;
mod install;
mod locks;
mod person;
mod pre_tool;
mod stop;
mod terminal;
mod trust;
