//! Whether a person seems to be at the keyboard. This deters an agent; it proves nothing.

use std::io::{self, IsTerminal};

use crate::hosts;

/// What shows that no person is there, as the end of a sentence.
pub(super) fn absence() -> Option<String> {
    if let Some(variable) = hosts::agent_variable() {
        Some(format!("this is an agent's shell ({variable} is set). Run it in a terminal of your own."))
    } else if io::stdin().is_terminal() {
        None
    } else {
        Some("needs a terminal. Run it yourself, without a pipe.".to_owned())
    }
}
