//! A person at a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::sandbox::Ran;

/// Runs `command` with a terminal for all three streams, at which `typed` is typed.
pub(super) fn at_terminal(mut command: Command, typed: &str) -> Ran {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&master).unwrap();
    unlockpt(&master).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let side = rustix::fs::open(ptsname(&master, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
    let mut master = File::from(master);
    master.write_all(typed.as_bytes()).unwrap();
    command.stdin(side.try_clone().unwrap()).stdout(side.try_clone().unwrap()).stderr(side);
    let mut child = command.env("NO_COLOR", "1").spawn().unwrap();
    drop(command);
    let mut screen = Vec::new();
    // Linux ends the stream with an error once the other side is closed.
    let _ = master.read_to_end(&mut screen);
    let stdout = String::from_utf8_lossy(&screen).replace("\r\n", "\n");
    Ran { code: child.wait().unwrap().code(), stdout, stderr: String::new() }
}
