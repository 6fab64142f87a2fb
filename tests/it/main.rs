//! The integration tests, in one binary so that it links once. Their scripts are written for GNU tools.
#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod check;
mod damage;
mod differential;
mod guard;
mod help;
mod layers;
mod library;
mod limits;
mod manual;
mod properties;
mod release;
mod run;
mod sandbox;
mod saved;
mod schemas;
mod stamp;
mod system_calls;
