//! What the fuzz targets share. They use gfxc as its other callers do, and must not know its insides.

pub mod mutate;

use std::cell::Cell;
use std::panic::{self, UnwindSafe};
use std::path::PathBuf;
use std::sync::Once;

thread_local! {
    /// The place and the message of the latest panic.
    static PANIC: Cell<(String, String)> = const { Cell::new((String::new(), String::new())) };
}

/// Runs one input. libFuzzer would stop at the first panic; this keeps the smallest input for each place that
/// panics, in the folder `GFXC_FINDINGS`, and goes on. So one run finds many faults.
pub fn attempt(input: &[u8], run: impl FnOnce() + UnwindSafe) {
    let Some(folder) = std::env::var_os("GFXC_FINDINGS").map(PathBuf::from) else { return run() };
    static HOOK: Once = Once::new();
    HOOK.call_once(|| panic::set_hook(Box::new(note_panic)));
    if panic::catch_unwind(run).is_ok() {
        return;
    }
    let (place, message) = PANIC.take();
    let path = folder.join(place);
    if path.metadata().is_ok_and(|kept| kept.len() <= input.len() as u64) {
        return;
    }
    std::fs::write(&path, input).and_then(|()| std::fs::write(path.with_extension("txt"), message)).unwrap();
}

fn note_panic(panic: &panic::PanicHookInfo) {
    let place = panic.location().map(|at| format!("{}-{}", at.file().rsplit("crate/").next().unwrap_or(""), at.line()));
    // Many faults end at one line of a verifier or a library, so the message's first words count too.
    let words = panic.payload_as_str().unwrap_or_default().lines().next().unwrap_or_default().split(' ');
    let words: Vec<_> = words.filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())).take(7).collect();
    let name = format!("{}-{}", place.unwrap_or_default(), words.join("-"));
    PANIC.set((name.replace(|c: char| !c.is_ascii_alphanumeric(), "-"), panic.to_string()));
}
