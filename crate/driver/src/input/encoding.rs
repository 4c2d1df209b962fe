//! From the bytes of a file to text.

use crate::{Diagnostic, Severity};

/// The first bytes of a file, what it then is, and what to do.
const BINARY_FORMATS: [(&[u8], &str, &str); 10] = [
    (b"\x03\x02\x23\x07", "a SPIR-V binary", "translate it with `llvm-spirv -r`, then `llvm-dis`"),
    (
        b"\x7fELF",
        "an ELF file",
        "give its IR; `gfxc stats`, `lint` and `--report` take a named file of machine code too",
    ),
    (b"ML\xefR", "MLIR bytecode", "lower it to the LLVM dialect, then run `mlir-translate --mlir-to-llvmir`"),
    (b"__CLANG_OFFLOAD_BUNDLE__", "a binary offload bundle", "compile with `--offload-device-only -S -emit-llvm`"),
    (b"CCOB", "a compressed offload bundle", "compile with `--offload-device-only -S -emit-llvm`"),
    (b"\x1f\x8b", "a gzip file", "unpack it first"),
    (b"PK\x03\x04", "a zip file", "unpack it first"),
    (b"\x89PNG", "a PNG image", "give the text itself"),
    (b"\xff\xd8\xff", "a JPEG image", "give the text itself"),
    (b"%PDF-", "a PDF file", "give the text itself"),
];

/// Takes UTF-8, and UTF-16 with a byte-order mark. Other bytes, as in a Latin-1 comment, become U+FFFD.
/// LLVM bitcode becomes IR as text.
pub fn decode(bytes: Vec<u8>) -> Result<String, Diagnostic> {
    if gfxc_bitcode::is_bitcode(&bytes) {
        return gfxc_bitcode::to_text(bytes)
            .map_err(|error| Diagnostic::new(Severity::Error, error.message, error.help));
    }
    refuse_binary(&bytes)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Names a binary file that people bring in place of text.
pub fn refuse_binary(bytes: &[u8]) -> Result<(), Diagnostic> {
    let Some((_, what, help)) = BINARY_FORMATS.iter().find(|(magic, ..)| bytes.starts_with(magic)) else {
        return Ok(());
    };
    Err(Diagnostic::new(Severity::Error, format!("the input is {what}, not LLVM IR as text"), Some((*help).into())))
}
