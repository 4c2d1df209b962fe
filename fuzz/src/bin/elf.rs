//! The readers of ELF files, bundles and line tables, and all that takes their results.
#![no_main]

use gfxc_driver::internal::library;
use gfxc_object::Object;
use libfuzzer_sys::fuzz_target;

fuzz_target!(|input: &[u8]| gfxc_fuzz::attempt(input, || read(input)));

fn read(input: &[u8]) {
    if let Ok(entries) = library::entries(input) {
        let (object, name) = entries.first().map_or((0, None), |first| (first.object, Some(first.name.as_str())));
        _ = (library::listing_in(input, object, name), library::listing_in(input, object, None));
    }
    let Ok(object) = Object::from_bytes(input) else { return };
    _ = gfxc_object::disassemble(&object, None);
    _ = gfxc_object::link(&object);
    _ = gfxc_sim::Program::load(&object, "");
    if !object.is_linked {
        object.to_bytes();
    }
}
