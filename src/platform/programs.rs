//! How a command line becomes a program to start.

use std::path::PathBuf;
use std::process::Command;

/// The command that has the system's shell run `script`.
pub(crate) fn shell(script: &str) -> Command {
    #[cfg(unix)]
    {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        command
    }
    #[cfg(windows)]
    {
        use std::os::windows::process::CommandExt;
        let mut command = Command::new("cmd.exe");
        command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{script}\""));
        command
    }
}

/// On Windows `npm` is `npm.cmd`, and `Command` tries only `.exe`. One that is not found fails when it is started.
pub(crate) fn with_extension(program: PathBuf) -> PathBuf {
    #[cfg(windows)]
    let program = which::which(&program).unwrap_or(program);
    program
}
