//! The link and launch decoders. Each input is tried as a link, as the inside of a link, and as a launch file.
#![no_main]

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use gfxc_driver::{FileType, Request, internal, link};
use gfxc_fuzz::mutate::{Families, mutate};
use gfxc_ir::Module;
use gfxc_object::Object;
use gfxc_sim::{Launch, Program};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

const FAMILIES: &Families = &[
    "i8|i16|i32|i64|u8|u16|u32|u64|f16|bf16|f32|f64",
    "value|lanes|buffer|zeros",
    "exec|dynamic_lds|stack|groups|group_size",
    "lds_of_group|stack_of_lane|address",
    "kernel_entry|function_entry",
];

const SOURCE: &str = "
define amdgpu_kernel void @kernel_entry(ptr addrspace(1) %p, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  ret void
}
define i32 @function_entry(ptr %p, i32 %x) {
  %old = atomicrmw add ptr %p, i32 %x monotonic
  ret i32 %old
}";

static PROGRAM: LazyLock<(Program, Module)> = LazyLock::new(|| {
    let mut request = Request::new(SOURCE);
    request.file_type = FileType::Obj;
    let object = Object::from_bytes(&gfxc_driver::compile(&request).code_object.unwrap()).unwrap();
    (Program::load(&object, "").unwrap(), internal::read(SOURCE, &mut Vec::new()).unwrap())
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, FAMILIES)
});

fuzz_target!(|input: &[u8]| gfxc_fuzz::attempt(input, || decode(input)));

fn decode(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    open_link(&text);
    // One stored DEFLATE block, so that edits reach the MessagePack inside.
    let length = input.len() as u16;
    let stored = [&[1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), input].concat();
    open_link(&format!("#v1.{}", URL_SAFE_NO_PAD.encode(stored)));
    read_launch(&text);
}

fn open_link(text: &str) {
    let Ok(state) = link::decode(text) else { return };
    assert_eq!(link::decode(&link::encode(state.clone())).as_ref(), Ok(&state), "a link changed on its way");
}

fn read_launch(text: &str) {
    let Ok(launch) = Launch::from_json(text) else { return };
    // Large launches are valid, and only slow.
    let Ok(file) = serde_json::from_str::<serde_json::Value>(text) else { return };
    let list = |key: &str| file[key].as_array().into_iter().flatten();
    let sizes = list("groups").chain(list("group_size")).filter_map(|size| size.as_u64());
    if sizes.product::<u64>() > 256 || list("args").any(|argument| argument["zeros"].as_u64() > Some(1024)) {
        return;
    }
    assert_eq!(Launch::from_json(&launch.to_json()).as_ref(), Ok(&launch), "a launch changed on being saved");
    _ = gfxc_sim::run(&PROGRAM.0, Some(&PROGRAM.1), &launch);
}
