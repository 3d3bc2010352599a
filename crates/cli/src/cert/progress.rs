//! A progress bar for key generation.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// It is drawn on stderr, if that is a terminal, and only while a slow key is being made.
pub(super) struct Bar(ProgressBar);

impl Bar {
    pub(super) fn new() -> Self {
        let style = ProgressStyle::with_template("Making a key {wide_bar} {percent}%, {eta} left");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr());
        Self(bar.with_style(style.expect("the template is well-formed")))
    }

    pub(super) fn show(&self, done: u64, total: u64) {
        if self.0.is_finished() {
            self.0.reset();
        }
        self.0.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        if done == total {
            self.0.finish_and_clear();
        }
    }
}
