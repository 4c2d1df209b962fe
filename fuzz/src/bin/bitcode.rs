//! The bitcode reader, on a whole module and as a library to link from.
#![no_main]

use gfxc_bitcode::Module;
use gfxc_source::Target;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| gfxc_fuzz::attempt(input, || read(input)));

fn read(input: &[u8]) {
    let Ok(text) = gfxc_bitcode::to_text(input.into()) else { return };
    gfxc_source::annotate(&text, false);
    let Ok(library) = Module::library(input.into(), "library") else { return };
    // Without its definitions, the text uses what the library has.
    let target = Target { processor: "gfx900".into(), wave_size: 64, code_object_version: Some(6) };
    _ = gfxc_source::link(&text.replace("define ", ""), &[library], &target);
}
