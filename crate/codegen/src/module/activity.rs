//! Which function this thread is compiling, so that the report of a panic can name it.

use std::cell::RefCell;

thread_local! {
    static FUNCTION: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// For a panic hook, which runs on the thread that panicked and before it unwinds.
pub fn current_function() -> Option<String> {
    FUNCTION.with_borrow(Clone::clone)
}

/// Names the current function for as long as it lives.
pub(crate) struct Compiling(());

impl Compiling {
    pub fn function(name: &str) -> Compiling {
        FUNCTION.set(Some(name.into()));
        Compiling(())
    }
}

impl Drop for Compiling {
    fn drop(&mut self) {
        FUNCTION.set(None);
    }
}
