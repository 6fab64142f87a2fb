//! A limit on file size, as `ulimit -f` sets.

use std::io;

/// Makes a write past the limit fail, as on a full disk. Unix would otherwise end the process with a signal.
pub(crate) fn survive() -> io::Result<()> {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default())?;
    Ok(())
}
