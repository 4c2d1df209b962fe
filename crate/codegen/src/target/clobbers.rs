//! What each compiled function destroys, for its callers, which may be under way on other threads.

use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use gfxc_ir::FuncId;

use super::register::RegisterSet;

pub struct Clobbers(Vec<OnceLock<Option<RegisterSet>>>);

/// The duty to tell a function's callers. If it is dropped, even by a panic, they learn that nothing is known.
pub struct Promise<'a>(&'a OnceLock<Option<RegisterSet>>);

impl Clobbers {
    pub fn new(functions: usize) -> Clobbers {
        Clobbers((0..functions).map(|_| OnceLock::new()).collect())
    }

    pub fn promise(&self, id: FuncId) -> Promise<'_> {
        Promise(&self.0[id.index()])
    }

    /// Work on the function must have started.
    pub fn wait_for(&self, id: FuncId) -> Option<RegisterSet> {
        *self.0[id.index()].wait()
    }
}

impl Promise<'_> {
    pub fn keep(self, clobbers: RegisterSet) {
        _ = self.0.set(Some(clobbers));
    }
}

impl Drop for Promise<'_> {
    fn drop(&mut self) {
        _ = self.0.set(None);
    }
}
