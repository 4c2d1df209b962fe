//! The web worker that runs the compiler for the page. It only converts between messages and `gfxc_driver`'s types.

#[cfg(target_arch = "wasm32")]
mod worker;

fn main() {
    #[cfg(target_arch = "wasm32")]
    worker::start();
}
