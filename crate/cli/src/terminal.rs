//! What goes to standard error: diagnostics, in colour on a terminal, and a line of progress during long runs.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use gfxc_driver::{Diagnostic, internal};

/// A run that is over sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_secs(1);
const REDRAW_TIME: Duration = Duration::from_millis(100);
const LONGEST_NAME: usize = 40;
const ERASE_LINE: &str = "\r\x1b[K";

static PROGRESS: Mutex<Progress> = Mutex::new(Progress::NONE);

struct Progress {
    started: usize,
    next_drawing: Option<Instant>,
    is_on_screen: bool,
}

impl Progress {
    const NONE: Progress = Progress { started: 0, next_drawing: None, is_on_screen: false };

    /// Counts one more function, and gives a line if it is time for one.
    fn advance(&mut self, now: Instant, verb: &str, name: &str, count: usize) -> Option<String> {
        self.started += 1;
        if now < *self.next_drawing.get_or_insert(now + QUIET_TIME) {
            return None;
        }
        self.next_drawing = Some(now + REDRAW_TIME);
        let name: String = name.chars().filter(|c| !c.is_control()).take(LONGEST_NAME).collect();
        Some(format!("{verb} function {} of {count}: {name}", self.started))
    }
}

/// Tells that work on one of `count` functions starts.
pub fn show_progress(verb: &str, name: &str, count: usize) {
    let Ok(mut progress) = PROGRESS.lock() else { return };
    if let Some(line) = progress.advance(Instant::now(), verb, name, count).filter(|_| is_terminal()) {
        _ = write!(io::stderr(), "{ERASE_LINE}{line}");
        progress.is_on_screen = true;
    }
}

/// Erases the line of progress, and counts from the start again.
pub fn end_progress() {
    if PROGRESS.lock().is_ok_and(|mut progress| std::mem::replace(&mut *progress, Progress::NONE).is_on_screen) {
        _ = io::stderr().write_all(ERASE_LINE.as_bytes());
    }
}

/// With standard error gone there is nobody left to tell, so failure is ignored.
pub fn write(text: &str) {
    end_progress();
    _ = io::stderr().write_all(text.as_bytes());
}

pub fn show(diagnostic: &Diagnostic, file_name: &str, source: &str) {
    let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0");
    let in_colour = !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || is_terminal());
    write(&internal::render(diagnostic, file_name, source, in_colour));
}

fn is_terminal() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_starts_after_a_second_and_is_not_redrawn_for_every_function() {
        let (mut progress, start) = (Progress::NONE, Instant::now());
        let lines = [0, 900, 1000, 1050, 1100]
            .map(|time| progress.advance(start + Duration::from_millis(time), "compiling", "f\x1b", 5));
        let line = |number| Some(format!("compiling function {number} of 5: f"));
        assert_eq!(lines, [None, None, line(3), None, line(5)]);
    }
}
