//! Every integration test, in one binary so that it links once.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod check;
mod damage;
mod differential;
mod guard;
mod library;
mod limits;
mod properties;
mod release;
mod run;
mod sandbox;
mod saved;
mod stamp;
mod system_calls;
