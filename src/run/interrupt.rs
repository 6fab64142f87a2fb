//! Ctrl-C and SIGTERM, held off while there is a child to stop or wait for.

use std::io;
use std::process::{Child, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::platform::process_group::terminate;

struct Flags {
    fatal: Arc<AtomicBool>,
    received: Arc<AtomicUsize>,
}

/// A handler cannot be taken back, so one set serves the whole process.
static FLAGS: LazyLock<io::Result<Flags>> = LazyLock::new(|| {
    let flags = Flags { fatal: Arc::new(AtomicBool::new(true)), received: Arc::default() };
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, flags.fatal.clone())?;
        flag::register_usize(signal, flags.received.clone(), signal as usize)?;
    }
    Ok(flags)
});

/// While it lives, those signals are noted and do not end this process.
pub(crate) struct Interrupts(&'static Flags);

impl Interrupts {
    pub(crate) fn catch() -> io::Result<Self> {
        let flags = FLAGS.as_ref().map_err(io::Error::other)?;
        flags.fatal.store(false, SeqCst);
        Ok(Self(flags))
    }

    /// Waits for a child in our own process group. The terminal sends it Ctrl-C, and SIGTERM is passed on.
    pub(crate) fn wait_for(self, mut child: Child) -> io::Result<ExitStatus> {
        match super::process::wait(|| child.try_wait(), || self.received() == Some(SIGTERM))? {
            Some(status) => Ok(status),
            None => terminate(&mut child).and_then(|()| child.wait()),
        }
    }

    pub(super) fn received(&self) -> Option<i32> {
        Some(self.0.received.load(SeqCst) as i32).filter(|signal| *signal != 0)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        self.0.fatal.store(true, SeqCst);
    }
}
