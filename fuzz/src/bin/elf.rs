//! The ELF reader, and all that takes its result: the disassembler, the writer, the linker and the loader.
#![no_main]

use gfxc_object::Object;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| gfxc_fuzz::attempt(input, || read(input)));

fn read(input: &[u8]) {
    let Ok(object) = Object::from_bytes(input) else { return };
    _ = gfxc_object::disassemble(&object, None);
    _ = gfxc_object::link(&object);
    _ = gfxc_sim::Program::load(&object, "");
    if !object.is_linked {
        object.to_bytes();
    }
}
