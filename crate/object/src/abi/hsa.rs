//! HSA: kernel descriptors and the metadata note.

use super::{Argument, Function, Hidden, Kernel, Kind, Module, Os};
use crate::descriptor::{self, Descriptor};
use crate::metadata::Value;
use gfxc_isa::Features;

pub(super) fn descriptor(module: &Module, function: &Function, kernel: &Kernel) -> Descriptor {
    let inputs = &function.inputs;
    let is_dynamic = function.stack_is_dynamic && module.code_object_version >= 5;
    let properties = u32::from(inputs.user_sgprs.bits())
        | u32::from(function.target.is_wave32()) << 10
        | u32::from(is_dynamic) << 11;
    let preload = inputs.preloaded_dwords | inputs.preload_offset_dwords << 7;
    let mut bytes = [0; descriptor::SIZE];
    for (at, dword) in [
        (0, function.lds_bytes),
        (4, function.scratch_bytes),
        (8, kernel.segment_bytes(Os::Hsa)),
        (44, function.rsrc3()),
        (48, function.rsrc1()),
        (52, function.rsrc2(Os::Hsa)),
        (56, properties | preload << 16),
    ] {
        bytes[at..at + 4].copy_from_slice(&dword.to_le_bytes());
    }
    Descriptor {
        bytes,
        next_free_vgpr: function.allocated_vgprs(),
        next_free_sgpr: function.allocated_sgprs() - function.extra_sgprs(),
        reserve_vcc: function.uses_vcc,
        reserve_flat_scratch: function.uses_flat_scratch,
    }
}

pub(super) fn metadata(module: &Module) -> Value {
    let kernels = module.functions.iter().filter_map(|function| match &function.kind {
        Kind::Kernel(kernel) => Some(kernel_metadata(module, function, kernel)),
        _ => None,
    });
    let mut root = Value::Nil;
    root.set("amdhsa.kernels", Value::Array(kernels.collect()));
    if !module.printf_formats.is_empty() {
        root.set(
            "amdhsa.printf",
            Value::Array(module.printf_formats.iter().map(|format| format.as_str().into()).collect()),
        );
    }
    root.set("amdhsa.target", super::target_id(&module.triple, &module.target).as_str());
    root.set("amdhsa.version", &[1, if module.code_object_version >= 5 { 2 } else { 1 }][..]);
    root
}

fn kernel_metadata(module: &Module, function: &Function, kernel: &Kernel) -> Value {
    let (target, is_v5) = (&function.target, module.code_object_version >= 5);
    let arguments: Vec<Value> = kernel.arguments.iter().map(argument).chain(hidden_arguments(module, kernel)).collect();
    let text = |text: Option<&str>| text.map(Value::from);
    let number = |number: u32| Some(Value::from(number));
    let sizes = |sizes: Option<[u32; 3]>| sizes.map(|sizes| sizes[..].into());
    let max_groups = |axis: usize| {
        kernel.max_groups.map(|most| most[axis]).filter(|most| (1..u32::MAX).contains(most)).and_then(number)
    };
    present([
        (".agpr_count", number(function.agprs).filter(|_| target.has(Features::AGPRS))),
        (".args", Some(Value::Array(arguments))),
        (".cluster_dims", sizes(kernel.cluster_size)),
        (".device_enqueue_symbol", text(kernel.device_enqueue_symbol.as_deref())),
        (".group_segment_fixed_size", number(function.lds_bytes)),
        (".kernarg_segment_align", number(kernel.alignment.max(if kernel.hidden_bytes > 0 { 8 } else { 4 }))),
        (".kernarg_segment_size", number(kernel.segment_bytes(Os::Hsa))),
        (".kind", text(kernel.special_kind)),
        (".language", text(module.opencl_version.and(Some("OpenCL C")))),
        (".language_version", module.opencl_version.map(|version| version[..].into())),
        (".max_flat_workgroup_size", number(function.group_size[1])),
        (".max_num_workgroups_x", max_groups(0)),
        (".max_num_workgroups_y", max_groups(1)),
        (".max_num_workgroups_z", max_groups(2)),
        (".name", text(Some(&function.name))),
        (".private_segment_fixed_size", number(function.scratch_bytes)),
        (".reqd_workgroup_size", sizes(kernel.required_group_size)),
        (".sgpr_count", number(function.total_sgprs())),
        (".sgpr_spill_count", number(function.spilled_sgprs)),
        (".symbol", Some(Value::String(format!("{}.kd", function.name)))),
        (".uniform_work_group_size", number(1).filter(|_| is_v5 && kernel.uniform_group_size)),
        (".uses_dynamic_stack", is_v5.then_some(function.stack_is_dynamic.into())),
        (".vec_type_hint", text(kernel.vector_type_hint.as_deref())),
        (".vgpr_count", number(function.total_vgprs())),
        (".vgpr_spill_count", number(function.spilled_vgprs)),
        (".wavefront_size", number(target.wave_size.into())),
        (
            ".workgroup_processor_mode",
            number(target.is_wgp_mode().into()).filter(|_| is_v5 && target.has(Features::WGP_MODE)),
        ),
        (".workgroup_size_hint", sizes(kernel.group_size_hint)),
    ])
}

/// A map of the entries that have a value.
fn present<const N: usize>(entries: [(&str, Option<Value>); N]) -> Value {
    Value::map(entries.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect())
}

fn argument(argument: &Argument) -> Value {
    let qualified = |word: &str| argument.type_qualifiers.split(' ').any(|given| given == word).then_some(true.into());
    let base = argument.base_type_name.as_str();
    let kind = match (base, argument.address_space) {
        _ if qualified("pipe").is_some() => "pipe",
        _ if ["image1d", "image2d", "image3d"].iter().any(|shape| base.starts_with(shape)) && base.ends_with("_t") => {
            "image"
        }
        ("sampler_t", _) => "sampler",
        ("queue_t", _) => "queue",
        (_, Some(3)) => "dynamic_shared_pointer",
        (_, Some(_)) => "global_buffer",
        (_, None) => "by_value",
    };
    let spaces = ["generic", "global", "region", "local", "constant", "private"];
    let space = argument.address_space.filter(|_| matches!(kind, "global_buffer" | "dynamic_shared_pointer"));
    let text = |text: &str| (!text.is_empty()).then(|| text.into());
    let access = argument.access_qualifier.as_str();
    present([
        (".access", text(access).filter(|_| matches!(access, "read_only" | "write_only" | "read_write"))),
        (".actual_access", argument.actual_access.and_then(text)),
        (".address_space", space.and_then(|space| text(spaces.get(space as usize)?))),
        (".is_const", qualified("const")),
        (".is_pipe", qualified("pipe")),
        (".is_restrict", qualified("restrict")),
        (".is_volatile", qualified("volatile")),
        (".name", text(&argument.name)),
        (".offset", Some(argument.offset.into())),
        (".pointee_align", (argument.address_space == Some(3)).then(|| argument.pointee_alignment.unwrap_or(1).into())),
        (".size", Some(argument.size.into())),
        (".type_name", text(&argument.type_name)),
        (".value_kind", text(kind)),
    ])
}

fn hidden_arguments(module: &Module, kernel: &Kernel) -> Vec<Value> {
    let uses = |hidden| kernel.hidden.contains(hidden);
    let prints = !module.printf_formats.is_empty();
    let apertures = !module.target.has(Features::APERTURE_REGISTERS);
    // Version 4 lists an unused argument as `none`.
    let or_none = |name, used| if used { name } else { "none" };
    let rows: &[(u32, u32, &str, bool)] = if module.code_object_version < 5 {
        &[
            (0, 8, "global_offset_x", true),
            (8, 8, "global_offset_y", true),
            (16, 8, "global_offset_z", true),
            (
                24,
                8,
                if prints { "printf_buffer" } else { or_none("hostcall_buffer", uses(Hidden::HOSTCALL_BUFFER)) },
                true,
            ),
            (32, 8, or_none("default_queue", uses(Hidden::DEFAULT_QUEUE)), true),
            (40, 8, or_none("completion_action", uses(Hidden::COMPLETION_ACTION)), true),
            (48, 8, or_none("multigrid_sync_arg", uses(Hidden::MULTIGRID_SYNC)), true),
        ]
    } else {
        &[
            (0, 4, "block_count_x", true),
            (4, 4, "block_count_y", true),
            (8, 4, "block_count_z", true),
            (12, 2, "group_size_x", true),
            (14, 2, "group_size_y", true),
            (16, 2, "group_size_z", true),
            (18, 2, "remainder_x", true),
            (20, 2, "remainder_y", true),
            (22, 2, "remainder_z", true),
            (40, 8, "global_offset_x", true),
            (48, 8, "global_offset_y", true),
            (56, 8, "global_offset_z", true),
            (64, 2, "grid_dims", true),
            (72, 8, "printf_buffer", prints),
            (80, 8, "hostcall_buffer", uses(Hidden::HOSTCALL_BUFFER)),
            (88, 8, "multigrid_sync_arg", uses(Hidden::MULTIGRID_SYNC)),
            (96, 8, "heap_v1", uses(Hidden::HEAP)),
            (104, 8, "default_queue", uses(Hidden::DEFAULT_QUEUE)),
            (112, 8, "completion_action", uses(Hidden::COMPLETION_ACTION)),
            (120, 4, "dynamic_lds_size", uses(Hidden::DYNAMIC_LDS_SIZE)),
            (192, 4, "private_base", apertures),
            (196, 4, "shared_base", apertures),
            (200, 8, "queue_ptr", uses(Hidden::QUEUE_PTR)),
        ]
    };
    let listed = rows.iter().filter(|&&(offset, size, _, used)| used && offset + size <= kernel.hidden_bytes);
    let describe = |&(offset, size, name, _): &(u32, u32, &str, bool)| {
        present([
            (".offset", Some((kernel.hidden_offset(Os::Hsa) + offset).into())),
            (".size", Some(size.into())),
            (".value_kind", Some(Value::String(format!("hidden_{name}")))),
        ])
    };
    listed.map(describe).collect()
}
