//! The progress bar of a long measurement.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::Progress;

const SHOWN_AFTER: Duration = Duration::from_secs(1);

/// Draws on standard error, and leaves nothing behind.
pub(super) fn bar() -> impl Fn(Progress) + Send + Sync {
    let shown = Mutex::new(None::<ProgressBar>);
    move |progress| {
        let Ok(mut shown) = shown.lock() else { return };
        if progress.finished {
            shown.take().inspect(ProgressBar::finish_and_clear);
        } else if progress.elapsed >= SHOWN_AFTER {
            let bar = shown.get_or_insert_with(|| {
                let style = ProgressStyle::with_template(
                    "{spinner} reading {wide_bar} {human_pos}/{human_len} files",
                );
                ProgressBar::no_length().with_style(style.expect("the template is valid"))
            });
            bar.update(|state| {
                state.set_len(progress.total);
                state.set_pos(progress.done);
            });
        }
    }
}
