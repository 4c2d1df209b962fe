use crate::support::{file, gfxc, llvm};
use crate::text;

fn fixture(name: &str) -> String {
    format!("{}/tests/source/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn bitcode_of(path: &str) -> Vec<u8> {
    llvm("llvm-as", &[path, "-o", "-"])
}

/// Without comments, which name the file and depend on the order of uses.
fn as_llvm_prints(name: &str, bitcode: &[u8]) -> Vec<String> {
    let printed = String::from_utf8(llvm("llvm-dis", &[&file(name, bitcode), "-o", "-"])).unwrap();
    printed.lines().skip(1).map(|line| line.split("; preds").next().unwrap().into()).collect()
}

#[test]
fn llvm_reads_our_text_as_the_module_that_it_wrote() {
    let bitcode = bitcode_of(&fixture("bitcode/every-record.ll"));
    let ours = file("every-record.ll", gfxc_driver::decode(bitcode.clone()).unwrap());
    let (found, wanted) = (as_llvm_prints("ours.bc", &bitcode_of(&ours)), as_llvm_prints("theirs.bc", &bitcode));
    found.iter().zip(&wanted).for_each(|(found, wanted)| assert_eq!(found, wanted));
    assert_eq!(found.len(), wanted.len());
}

#[test]
fn typed_pointers_and_a_wrapper_give_the_code_of_the_text() {
    let code = |path: &str| text(&[path, "-o", "-"], "gfx900");
    let wanted = code(&fixture("bitcode/typed-pointers.ll"));
    assert_eq!(code(&fixture("llvm-15.bc")), wanted);

    let bitcode = std::fs::read(fixture("llvm-15.bc")).unwrap();
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    assert_eq!(code(&file("wrapped", [header.as_flattened(), &bitcode].concat())), wanted);
}

#[test]
fn damaged_bitcode_gives_an_error_or_text_and_never_a_panic() {
    let bitcode = bitcode_of(&fixture("bitcode/every-record.ll"));
    let cut = gfxc(&[&file("cut.bc", &bitcode[..bitcode.len() / 2])], "gfx900").unwrap_err();
    assert!(cut.contains("the bitcode is cut short"), "{cut}");

    let mut refused = 0;
    for at in 4..bitcode.len() {
        let mut damaged = bitcode.clone();
        damaged[at] ^= 1 << (at % 8);
        refused += usize::from(gfxc_driver::decode(damaged).is_err());
    }
    assert!(refused > 100, "only {refused} were refused");
}

#[test]
fn what_cannot_be_read_is_named() {
    let deep = format!("@g = external global {}i8{}", "[1 x ".repeat(60), "]".repeat(60));
    let jump = "define void @f(ptr %p) {\n indirectbr ptr %p, [label %a]\na:\n ret void\n}";
    // The file holds the name once, and the text would at each use.
    let scope = "s".repeat(1 << 16);
    let large =
        format!("define void @f() {{\n{} ret void\n}}", format!("fence syncscope(\"{scope}\") acquire\n").repeat(1100));
    for (ir, words) in
        [(&deep[..], "limit of 48 levels"), (jump, "the instruction `indirectbr`"), (&large, "limit of 64 MiB")]
    {
        let error = gfxc_driver::decode(bitcode_of(&file("unreadable.ll", ir))).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}
