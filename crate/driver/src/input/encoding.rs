//! From the bytes of a file to text.

use crate::{Diagnostic, Severity};

/// The first bytes of a file, what it then is, and what to do.
const BINARY_FORMATS: [(&[u8], &str, &str); 9] = [
    (b"BC\xc0\xde", "LLVM bitcode", "turn it into text with `llvm-dis`"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode", "turn it into text with `llvm-dis`"),
    (b"\x03\x02\x23\x07", "a SPIR-V binary", "translate it with `llvm-spirv -r`, then `llvm-dis`"),
    (b"\x7fELF", "an ELF file", "give its IR; to disassemble it, end its name in `.o` or `.hsaco`"),
    (b"ML\xefR", "MLIR bytecode", "lower it to the LLVM dialect, then run `mlir-translate --mlir-to-llvmir`"),
    (b"__CLANG_OFFLOAD_BUNDLE__", "a binary offload bundle", "compile with `--offload-device-only -S -emit-llvm`"),
    (b"CCOB", "a compressed offload bundle", "compile with `--offload-device-only -S -emit-llvm`"),
    (b"\x1f\x8b", "a gzip file", "unpack it first"),
    (b"PK\x03\x04", "a zip file", "unpack it first"),
];

/// Takes UTF-8, UTF-16 and Latin-1, with or without a byte-order mark.
pub fn decode(bytes: Vec<u8>) -> Result<String, Diagnostic> {
    if let Some((_, what, help)) = BINARY_FORMATS.iter().find(|(magic, ..)| bytes.starts_with(magic)) {
        return Err(Diagnostic::new(
            Severity::Error,
            format!("the input is {what}, not LLVM IR as text"),
            Some((*help).into()),
        ));
    }
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units = bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
        char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    let mut text: String = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes).unwrap_or_else(|error| with_latin1(error.as_bytes())),
    };
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// Reads as UTF-8 what can be, and any other byte as Latin-1.
fn with_latin1(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text
}
