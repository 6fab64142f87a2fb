//! Every integration test, in one binary so that it links once.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod check;
mod guard;
mod library;
mod run;
mod sandbox;
mod saved;
mod stamp;
