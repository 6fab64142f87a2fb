//! One run of one command, ended with everything that it started.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::SIGTERM;

use super::interrupt::Interrupts;
use crate::platform::process_group::ProcessGroup;

/// How much of the end of captured output is kept, in bytes.
const TAIL_SIZE: usize = 64 * 1024;

/// Between the request to stop and the kill.
const GRACE: Duration = Duration::from_secs(2);

/// A daemon that left the group can keep the pipe open for ever.
const DRAIN: Duration = Duration::from_millis(500);

/// Where a command's standard output and standard error go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Output {
    /// To ours, as they come.
    Stream,
    /// Both to our standard error, which leaves standard output to a report.
    StreamToStderr,
    /// Into [`Finished::tail`].
    Capture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Interrupted,
}

#[derive(Debug)]
pub(super) struct Finished {
    pub(super) ending: Ending,
    /// The end of both streams as they interleaved; empty unless captured.
    pub(super) tail: Vec<u8>,
}

/// The command gets no input, since a pass could not be keyed on it.
pub(super) fn execute(
    mut command: Command,
    output: Output,
    deadline: Option<Instant>,
) -> io::Result<Finished> {
    command.stdin(Stdio::null());
    let mut capture = None;
    match output {
        Output::Stream => {}
        Output::StreamToStderr => _ = command.stdout(io::stderr()),
        Output::Capture => {
            let (reader, writer) = io::pipe()?;
            command.stdout(writer.try_clone()?).stderr(writer);
            capture = Some(Capture::start(reader)?);
        }
    }
    let ending = supervise(command, deadline)?;
    Ok(Finished { ending, tail: capture.map_or_else(Vec::new, Capture::finish) })
}

fn supervise(command: Command, deadline: Option<Instant>) -> io::Result<Ending> {
    let interrupts = Interrupts::catch()?;
    let mut group = ProcessGroup::spawn(command)?;
    let late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
    let status = wait(|| group.try_wait(), || interrupts.received().is_some() || late())?;
    let (ending, signal) = match (interrupts.received(), status) {
        (Some(signal), _) => (Ending::Interrupted, signal),
        (None, Some(status)) => return Ok(Ending::Exited(status)),
        (None, None) => (Ending::TimedOut, SIGTERM),
    };
    // If the request fails, the kill that follows is all there is to do.
    if group.ask_to_stop(signal).is_ok() {
        let asked = Instant::now();
        wait(|| group.try_wait(), || asked.elapsed() >= GRACE)?;
    }
    Ok(ending)
}

pub(super) fn wait(
    mut poll: impl FnMut() -> io::Result<Option<ExitStatus>>,
    give_up: impl Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let mut pause = Duration::from_micros(500);
    loop {
        let status = poll()?;
        if status.is_some() || give_up() {
            return Ok(status);
        }
        thread::sleep(pause);
        pause = (pause * 3 / 2).min(Duration::from_millis(20));
    }
}

struct Capture {
    tail: Tail,
    ended: mpsc::Receiver<io::Result<u64>>,
}

impl Capture {
    fn start(mut reader: PipeReader) -> io::Result<Self> {
        let (end, ended) = mpsc::channel();
        let tail = Tail::default();
        let mut sink = tail.clone();
        thread::Builder::new().spawn(move || end.send(io::copy(&mut reader, &mut sink)))?;
        Ok(Self { tail, ended })
    }

    /// The output only explains a result, so what has arrived by now will do.
    fn finish(self) -> Vec<u8> {
        let _ = self.ended.recv_timeout(DRAIN);
        std::mem::take(&mut *self.tail.bytes()).into()
    }
}

#[derive(Clone, Default)]
struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Tail {
    fn bytes(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Tail {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let mut bytes = self.bytes();
        bytes.extend(more);
        let excess = bytes.len().saturating_sub(TAIL_SIZE);
        bytes.drain(..excess);
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::platform::programs::shell;

    #[test]
    fn keeps_the_end_of_both_streams() {
        let ran =
            execute(shell("yes | head -c 3000000; echo out; echo err >&2; exit 3"), Output::Capture, None);
        let Finished { ending: Ending::Exited(status), tail } = ran.unwrap() else { panic!("no exit") };
        assert_eq!((status.code(), tail.len()), (Some(3), TAIL_SIZE));
        assert!(tail.ends_with(b"y\nout\nerr\n"));
    }

    #[test]
    fn a_background_child_does_not_hold_up_the_result() {
        let ran = execute(shell("sleep 600 & echo done"), Output::Capture, None).unwrap();
        assert!(matches!(ran.ending, Ending::Exited(status) if status.success()));
        assert_eq!(ran.tail, b"done\n");
    }

    #[test]
    fn exit_zero_after_the_deadline_is_still_a_timeout() {
        let soon = Instant::now() + Duration::from_millis(100);
        let ran = execute(shell("trap 'exit 0' TERM; sleep 600 & wait"), Output::Capture, Some(soon));
        assert_eq!(ran.unwrap().ending, Ending::TimedOut);
    }
}
