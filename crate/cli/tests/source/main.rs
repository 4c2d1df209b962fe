//! What comes before IR: bitcode, HIP and OpenCL, and the device library.

mod bitcode;
mod clang;
mod inlining;
mod library;
#[path = "../support/mod.rs"]
mod support;

/// The flag that names ROCm's headers and device library.
fn rocm_path() -> String {
    format!("--rocm-path={}", std::env::var("GFXC_ROCM").expect("GFXC_ROCM names ROCm's files, as under `./dev test`"))
}

fn text(arguments: &[&str], target: &str) -> String {
    String::from_utf8(support::gfxc(arguments, target).unwrap_or_else(|said| panic!("{said}"))).unwrap()
}
