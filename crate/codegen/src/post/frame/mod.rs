//! Completes a function's frame, and writes the code that sets it up and takes it down.

mod layout;
mod prologue;
mod scratch;

pub use layout::{Layout, lay_out};
pub use prologue::FrameCode;
pub use scratch::set_up_scratch;
