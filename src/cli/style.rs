//! The few colours of the reports. The output stream drops them where they are not wanted.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};

use super::context::Exit;

pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const DIM: Style = Style::new().dimmed();

/// The word that a report leads with, in the colour of its exit code.
pub(super) fn verdict(word: &str, exit: Exit) -> impl Display + '_ {
    let style = match exit {
        Exit::Yes => GREEN.bold(),
        Exit::No => RED.bold(),
        Exit::Unknown => YELLOW.bold(),
    };
    fmt::from_fn(move |out| write!(out, "{style}{word}{style:#}"))
}
