//! The assembler, and the ELF writer, the linker and the analyses behind it.
#![no_main]

use gfxc_driver::{Request, internal};
use gfxc_fuzz::mutate::{Families, mutate};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

const FAMILIES: &Families = &[
    "v0|v1|v2|v255|s0|s1|s2|s4|s105|a0|vcc|vcc_lo|exec|exec_lo|m0|null|off|scc|ttmp0|v1.h|v[0:1]|s[0:3]|-v1|1.0|label",
    ".byte|.short|.long|.quad|.zero|.fill|.p2align|.p2alignl|.balign|.space|.ascii|.asciz|.org|.rept|.if",
    ".text|.data|.bss|.section|.rodata|.endr|.endif|.else|.macro|.endm|.irp|.irpc|.elseif|.ifdef|.exitm",
    ".globl|.weak|.hidden|.protected|.local|.comm|.set|.size|.type|.amdgpu_lds",
    "glc|slc|dlc|offen|idxen|lds|gds|tfe|clamp|sc0|nt|d16|row_mirror",
];

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, FAMILIES)
});

fuzz_target!(|input: &[u8]| gfxc_fuzz::attempt(input, || assemble(input)));

fn assemble(input: &[u8]) {
    let Ok(source) = gfxc_driver::decode(input.to_vec()) else { return };
    let mut request = Request::new(source);
    if let Some(function) = internal::inspect(&request).functions.first() {
        request.explain.clone_from(&function.name);
        _ = (internal::inspect(&request), internal::flow(&request));
    }
    match internal::assemble(&request) {
        Ok(object) => _ = (object.to_bytes(), gfxc_object::link(&object)),
        Err(diagnostics) => diagnostics.iter().for_each(|found| _ = found.render("input", &request.source)),
    }
}
