use std::path::Path;

use gfxc_ir::{Module, RmwOp, read, verify, verify_function};
use gfxc_opt::{KeptAlloca, Options, prepare, transform};

/// The name and text of each file in a folder of tests.
pub fn files(folder: &str) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty());
    files
}

/// Runs the whole crate, with the verifier after each pass.
pub fn optimized(text: &str, optimize: bool) -> (Module, Vec<KeptAlloca>) {
    let mut found = Vec::new();
    let mut module = read(text, &mut found).unwrap_or_else(|| panic!("{found:?}"));
    assert_eq!(verify(&module), []);
    prepare(&mut module, &|_| 64, &|_| false).unwrap();
    let options = Options {
        optimize,
        wave_size: 64,
        array_registers: 32,
        is_native_atomic: &|op, _, _, _| matches!(op, RmwOp::Add | RmwOp::And | RmwOp::Or),
        shares_private_memory: false,
        native_float8: &[],
        widest_access: &|_, align| if align.bytes() >= 4 { 16 } else { align.bytes() as u32 },
    };
    let mut kept = Vec::new();
    for (id, mut body) in module.take_bodies() {
        let function = &module.functions[id];
        let mut check =
            |pass: &str, body: &_| assert_eq!(verify_function(&module, function, body), Ok(()), "after {pass}");
        kept.extend(transform(&module, function, &mut body, &options, &mut check).unwrap());
        module.functions[id].body = Some(body);
    }
    (module, kept)
}
