//! A first guess at the launch of a kernel that has no IR, from its metadata and its instructions.

use gfxc_analysis::Function;
use gfxc_driver::link::{LaunchArgument, LaunchForm};
use gfxc_isa::{Format, Traits};
use gfxc_object::metadata::Value;
use gfxc_object::metadata::registers::COMPUTE_PGM_RSRC2;

use super::{LDS_IN_ALL, LDS_PER_POINTER, MATRIX_LENGTH, MATRIX_SIDE, Parameter, Signature, shape, sizes_in_words};
use crate::numbers;

/// How OpenCL names the types, and how the form does.
const ELEMENTS: [(&str, &str); 11] = [
    ("uchar", "u8"),
    ("char", "i8"),
    ("ushort", "u16"),
    ("short", "i16"),
    ("uint", "u32"),
    ("int", "i32"),
    ("ulong", "u64"),
    ("long", "i64"),
    ("half", "f16"),
    ("float", "f32"),
    ("double", "f64"),
];

/// A kernel's explicit arguments in its metadata, each with its name in the form.
pub(crate) fn arguments(kernel: &Value) -> impl Iterator<Item = (String, &Value)> {
    let all = kernel.get(".args").map_or(&[][..], Value::items).iter();
    all.filter(|argument| !text(argument, ".value_kind").starts_with("hidden")).zip(0..).map(|(argument, index)| {
        let name = text(argument, ".name");
        (if name.is_empty() { format!("%{index}") } else { format!("%{name}") }, argument)
    })
}

fn text<'a>(map: &'a Value, key: &str) -> &'a str {
    map.get(key).and_then(Value::as_str).unwrap_or_default()
}

/// Only a kernel with HSA's metadata says how it is started.
pub(super) fn signature(function: &Function) -> Option<Signature> {
    let (kernel, counts) = (Some(&function.declared.kernel).filter(|own| **own != Value::Nil)?, &function.counts);
    let has = |is_wanted: fn(gfxc_isa::Op) -> bool| function.instructions.iter().any(|own| is_wanted(own.inst.op));
    let rsrc2 = function.declared.registers.iter().find(|word| word.0 == COMPUTE_PGM_RSRC2).map_or(0, |word| word.1);
    let has_rows = rsrc2 >> 11 & 3 == 1;
    let is_tiled = has_rows || has(|op| op.is(Traits::MFMA | Traits::WMMA));
    let required = kernel.get(".reqd_workgroup_size").filter(|_| counts.group_size[0] == counts.group_size[1]);
    let required = required
        .and_then(|sizes| sizes.items().iter().map(|size| Some(size.as_u64()? as u32)).collect::<Option<Vec<_>>>());
    let group_size =
        required.and_then(|sizes| sizes.try_into().ok()).unwrap_or_else(|| shape(counts.group_size, has_rows));

    let length = (numbers::MOST_NUMBERS / 2 / arguments(kernel).count().max(1)).min(MATRIX_LENGTH);
    let (mut parameters, mut given, mut lds_end) = (Vec::new(), Vec::new(), counts.lds_bytes);
    for (name, argument) in arguments(kernel) {
        let (value_kind, size) =
            (text(argument, ".value_kind"), argument.get(".size").and_then(Value::as_u64).unwrap_or(4));
        let named =
            ELEMENTS.iter().find(|row| text(argument, ".type_name").trim_end_matches('*') == row.0).map(|row| row.1);
        let bound = if is_tiled { MATRIX_SIDE } else { group_size.iter().product() };
        let (kind, element, numbers) = match (value_kind, size) {
            ("global_buffer", _) => ("buffer", named.unwrap_or("f32"), format!("1*{length}")),
            ("dynamic_shared_pointer", _) => {
                let address = lds_end.next_multiple_of(256);
                lds_end = address.saturating_add(LDS_PER_POINTER);
                ("value", "u32", address.to_string())
            }
            (_, 4 | 8) => ("value", named.unwrap_or(if size == 4 { "i32" } else { "i64" }), bound.to_string()),
            _ => ("value", "u8", format!("0*{size}")),
        };
        let kinds = if size == 8 { vec!["value", "buffer"] } else { vec!["value"] };
        parameters.push(Parameter { name, ir_type: format!("{value_kind} of {size} bytes"), kinds });
        given.push(LaunchArgument { kind: kind.into(), element: element.into(), numbers });
    }
    if lds_end == 0 && has(|op| op.format() == Format::Ds) {
        lds_end = counts.target.max_lds_bytes().min(LDS_IN_ALL);
    }
    let suggested = LaunchForm {
        function: counts.name.clone(),
        groups: "1".into(),
        group_size: sizes_in_words(group_size),
        dynamic_lds: (lds_end - counts.lds_bytes).to_string(),
        arguments: given,
    };
    Some(Signature { is_kernel: true, parameters, suggested })
}
