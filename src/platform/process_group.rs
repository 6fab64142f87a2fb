//! A child and all that it starts, as one thing that can be stopped.

use std::io;
use std::process::{Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap};

/// Dropping it kills whatever is left of the group.
pub(crate) struct ProcessGroup {
    leader: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    watchdog: Option<std::process::Child>,
}

impl ProcessGroup {
    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.leader.try_wait()
    }
}

#[cfg(unix)]
impl ProcessGroup {
    /// In a session of its own, a prompt on `/dev/tty` fails at once. In a mere background group it would
    /// stop the process for good.
    pub(crate) fn spawn(command: Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let leader = CommandWrap::from(command).wrap(process_wrap::std::ProcessSession).spawn()?;
        let mut group = Self { leader, watchdog: None };
        // No handler runs on SIGKILL, but the pipe to this shell closes however we die.
        let watchdog = Command::new("/bin/sh")
            .args(["-c", r#"read -r _; kill -s KILL -- "-$0""#, &group.leader.id().to_string()])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        group.watchdog = Some(watchdog);
        Ok(group)
    }

    /// Gives the group a chance to clean up.
    pub(crate) fn ask_to_stop(&mut self, signal: i32) -> io::Result<()> {
        self.leader.signal(signal)
    }
}

#[cfg(windows)]
impl ProcessGroup {
    pub(crate) fn spawn(command: Command) -> io::Result<Self> {
        Ok(Self { leader: CommandWrap::from(command).wrap(process_wrap::std::JobObject).spawn()? })
    }

    /// A job can only be ended.
    pub(crate) fn ask_to_stop(&mut self, _signal: i32) -> io::Result<()> {
        self.leader.start_kill()
    }
}

impl Drop for ProcessGroup {
    /// These calls fail only for processes that are gone already.
    fn drop(&mut self) {
        let _ = self.leader.start_kill();
        #[cfg(unix)]
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().and_then(|()| watchdog.wait());
        }
    }
}

/// Asks one process to end, where the system can ask.
pub(crate) fn terminate(child: &mut std::process::Child) -> io::Result<()> {
    #[cfg(unix)]
    return ChildWrapper::signal(child, signal_hook::consts::SIGTERM);
    #[cfg(windows)]
    return std::process::Child::kill(child);
}
