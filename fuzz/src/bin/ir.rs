//! The IR reader and the compiler behind it. An input's `; RUN:` line gives the target, so `gfxc FILE` repeats it.
#![no_main]

use gfxc_driver::{FileType, InputKind, Request, internal};
use gfxc_fuzz::mutate::{Families, mutate};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

const FAMILIES: &Families = &[
    "i1|i2|i7|i8|i16|i24|i32|i33|i48|i64|i65|i128|i256|half|bfloat|float|double|ptr|ptr addrspace(3)|ptr addrspace(7)|\
     <2 x i1>|<3 x i8>|<2 x i16>|<3 x half>|<2 x float>|<1 x i64>|<5 x i32>|{}|{i32, i8}|[0 x i32]|[3 x i16]|void",
    "add|sub|mul|udiv|sdiv|urem|srem|shl|lshr|ashr|and|or|xor|nand|max|umin|xchg|uinc_wrap",
    "fadd|fsub|fmul|fdiv|frem|fmax|fmin",
    "trunc|zext|sext|fptrunc|fpext|fptoui|fptosi|uitofp|sitofp|ptrtoint|inttoptr|bitcast|addrspacecast",
    "eq|ne|ugt|uge|ult|ule|sgt|sge|slt|sle|oeq|olt|one|ord|uno",
    "undef|poison|zeroinitializer|null|true|false",
    "unordered|monotonic|acquire|release|acq_rel|seq_cst",
    "amdgpu_kernel|amdgpu_ps|amdgpu_vs|amdgpu_gs|amdgpu_hs|amdgpu_cs|amdgpu_gfx|amdgpu_cs_chain|fastcc|ccc",
    "inreg|noundef|zeroext|signext|noalias|byval(i64)|byref(i32)|sret(i32)",
    "nounwind|alwaysinline|noinline|convergent|optnone|naked|noreturn",
    "internal|private|weak|external|linkonce_odr|available_externally|common|appending|dso_local",
    "amdgcn-amd-amdhsa|amdgcn-amd-amdpal|amdgcn-mesa-mesa3d|amdgcn--",
    "-O0|-O2|-O2 -mattr=+wavefrontsize64",
];

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, FAMILIES)
});

fuzz_target!(|input: &[u8]| gfxc_fuzz::attempt(input, || compile(input)));

fn compile(input: &[u8]) {
    let Ok(source) = gfxc_driver::decode(input.to_vec()) else { return };
    let mut request = Request::new(source);
    request.opt_level = if request.source.contains("-O0") { 0 } else { 2 };
    let diagnostics = if has_huge_values(&request.source) {
        gfxc_driver::verify(&request)
    } else if input.len().is_multiple_of(8) {
        return compile_as_an_edit(&request);
    } else {
        request.file_type = FileType::Obj;
        gfxc_driver::compile(&request).diagnostics
    };
    diagnostics.iter().for_each(|diagnostic| _ = diagnostic.render("input", &request.source));
}

/// Typing one line into the rest of the text must give the report that the whole text does.
fn compile_as_an_edit(request: &Request) {
    let mut lines: Vec<&str> = request.source.split('\n').collect();
    lines.remove(request.source.len() / 8 % lines.len());
    let (mut session, mut before) = (internal::Session::default(), request.clone());
    before.source = lines.join("\n");
    session.report(&before);
    let (edited, mut fresh) = (session.report(request), gfxc_driver::compile(request));
    // A session only recognises a listing, which the page then gives to the inspector.
    if fresh.input == InputKind::Assembly {
        assert_eq!(edited.input, InputKind::Assembly, "an edit hides that the text is a listing");
        fresh = internal::Session::default().report(request);
    }
    let [edited, fresh] = [edited, fresh].map(serde_json::to_value);
    assert!(edited.unwrap() == fresh.unwrap(), "an edit gives another report than a fresh compilation");
}

/// Values near the limits take seconds to compile with all checks on, which would leave no time for anything else.
fn has_huge_values(source: &str) -> bool {
    let is_followed_by_more = |mark: char, most: u32| {
        let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
        source.split(mark).any(|rest| number(rest.trim_start()) > Some(most))
    };
    let is_array_in_value = source.contains("load [") && is_followed_by_more('[', 1024);
    is_array_in_value || is_followed_by_more('<', 128) || is_followed_by_more('i', 512)
}
