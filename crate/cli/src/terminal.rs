//! What goes to standard error: diagnostics, in colour on a terminal, and a line of progress during long runs.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use gfxc_driver::{Diagnostic, internal};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::table::printable;

/// A run that is over sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_secs(1);

static PROGRESS: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// Tells that work on one of `count` functions starts.
pub fn show_progress(verb: &str, name: &str, count: usize) {
    let Ok(mut progress) = PROGRESS.lock() else { return };
    let bar = progress.get_or_insert_with(ProgressBar::hidden);
    if bar.is_hidden() && bar.elapsed() >= QUIET_TIME {
        let template = format!("{verb} function {{pos}} of {count}: {{wide_msg}}");
        bar.set_style(ProgressStyle::with_template(&template).expect("the template is valid"));
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
    bar.inc(1);
    bar.set_message(printable(name));
}

/// Erases the line of progress, and counts from the start again.
pub fn end_progress() {
    if let Some(bar) = PROGRESS.lock().ok().and_then(|mut progress| progress.take()) {
        bar.finish_and_clear();
    }
}

/// With standard error gone there is nobody left to tell, so failure is ignored.
pub fn write(text: &str) {
    end_progress();
    _ = io::stderr().write_all(text.as_bytes());
}

pub fn show(diagnostic: &Diagnostic, file_name: &str, source: &str) {
    let in_colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
    write(&internal::render(diagnostic, file_name, source, in_colour));
}
