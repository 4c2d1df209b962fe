//! Gathers what the driver is told about the module and about each function's interface.

use gfxc_ir::{AttrFlags, CallConv, Diagnostic, Metadata, Module, Span, Type, space};
use gfxc_isa::Features;
use gfxc_object::abi::{self, Hidden, Kind, PalMetadata, Stage, UserSgprs};
use gfxc_object::metadata::Value;

use crate::isel::Interface;
use crate::target::Os;
use crate::target::abi::Needs;
use crate::target::{Context, TargetChoice, parse_number, sizes_in};

/// The hidden arguments that an `amdgpu-no-*` attribute leaves out.
const OPTIONAL_HIDDEN: [(Hidden, &str); 6] = [
    (Hidden::HOSTCALL_BUFFER, "amdgpu-no-hostcall-ptr"),
    (Hidden::MULTIGRID_SYNC, "amdgpu-no-multigrid-sync-arg"),
    (Hidden::HEAP, "amdgpu-no-heap-ptr"),
    (Hidden::DEFAULT_QUEUE, "amdgpu-no-default-queue"),
    (Hidden::COMPLETION_ACTION, "amdgpu-no-completion-action"),
    (Hidden::QUEUE_PTR, "amdgpu-no-queue-ptr"),
];

const USER_SGPRS: [(Needs, UserSgprs); 5] = [
    (Needs::DISPATCH_PTR, UserSgprs::DISPATCH_PTR),
    (Needs::QUEUE_PTR, UserSgprs::QUEUE_PTR),
    (Needs::KERNARG_PTR, UserSgprs::KERNARG_SEGMENT_PTR),
    (Needs::DISPATCH_ID, UserSgprs::DISPATCH_ID),
    (Needs::FLAT_SCRATCH, UserSgprs::FLAT_SCRATCH_INIT),
];

pub fn module(module: &Module, choice: &TargetChoice, diagnostics: &mut Vec<Diagnostic>) -> abi::Module {
    let mut described = abi::Module {
        code_object_version: choice.code_object_version,
        ..abi::Module::new(&choice.triple, choice.target)
    };
    let first_node = |name: &str| module.named_operands(name).first().map_or(&[][..], |&node| module.md_operands(node));
    let numbers =
        |name: &str| first_node(name).iter().filter_map(|&id| Some(module.md_int(id)? as u32)).collect::<Vec<_>>();
    let formats = module
        .named_operands("llvm.printf.fmts")
        .iter()
        .filter_map(|&node| module.md_bytes(*module.md_operands(node).first()?));
    described.printf_formats = formats.map(|format| String::from_utf8_lossy(format).into()).collect();
    described.opencl_version = numbers("opencl.ocl.version").first_chunk().copied();
    if let Some(bytes) = first_node("amdgpu.pal.metadata.msgpack").first().and_then(|&id| module.md_bytes(id)) {
        match Value::from_msgpack(bytes) {
            Ok(tree) => described.pal = PalMetadata::Tree(tree),
            Err(reason) => diagnostics.push(Diagnostic::warning(
                Span::NONE,
                format!("!amdgpu.pal.metadata.msgpack cannot be read, and is ignored: {reason}"),
            )),
        }
    } else if module.named_metadata.get("amdgpu.pal.metadata").is_some() {
        described.pal = PalMetadata::Legacy(
            numbers("amdgpu.pal.metadata").as_chunks().0.iter().map(|&pair: &[u32; 2]| pair.into()).collect(),
        );
    }
    described
}

/// All but the resources that the code uses.
pub fn function(cx: &Context, interface: &Interface) -> abi::Function {
    let (settings, entry, mode) = (cx.settings, &interface.entry, cx.settings.float_mode);
    let stages = [CallConv::Ps, CallConv::Vs, CallConv::Gs, CallConv::Es, CallConv::Hs, CallConv::Ls, CallConv::Cs];
    let stage = stages.iter().position(|&conv| conv == cx.function.conv);
    let kind =
        match stage.map(|index| [Stage::Ps, Stage::Vs, Stage::Gs, Stage::Es, Stage::Hs, Stage::Ls, Stage::Cs][index]) {
            Some(stage) => Kind::Shader(stage),
            None if cx.function.conv == CallConv::Kernel => Kind::Kernel(Box::new(kernel(cx, interface))),
            None => Kind::Callable,
        };
    let is_kernel = matches!(kind, Kind::Kernel(_));
    let asked = USER_SGPRS.iter().filter(|(need, _)| entry.place_of(*need).is_some());
    let mut user_sgprs = asked.fold(UserSgprs::empty(), |all, &(_, sgprs)| all | sgprs);
    user_sgprs.set(UserSgprs::PRIVATE_SEGMENT_BUFFER, entry.has_scratch_descriptor);
    let has_flat_scratch_init = user_sgprs.contains(UserSgprs::FLAT_SCRATCH_INIT);
    let shader_pointers = u32::from(entry.has_implicit_buffer) + u32::from(has_flat_scratch_init);
    abi::Function {
        max_waves: settings.waves.1,
        lds_bytes: cx.plan.lds.static_size(cx.id),
        named_barriers: cx.plan.lds.named_barriers(cx.id),
        group_size: settings.group_size.into(),
        modes: abi::Modes {
            denorm_32: mode.single_denormals,
            denorm_16_64: mode.other_denormals,
            ieee: mode.ieee,
            dx10_clamp: mode.dx10_clamp,
            tg_split: settings.target.has(Features::TG_SPLIT),
        },
        inputs: abi::Inputs {
            user_sgprs,
            user_sgpr_count: if is_kernel { entry.user_sgprs.into() } else { 2 * shader_pointers },
            preloaded_dwords: entry.preloaded.0,
            workgroup_id: entry.group_ids,
            scratch_wave_offset: has_flat_scratch_init && !settings.target.has(Features::FLAT_SCRATCH_ABI),
            last_work_item_id: entry.item_ids.saturating_sub(1).into(),
            ps_input_ena: if cx.os == Os::Pal && cx.function.conv == CallConv::Ps {
                entry.ps_inputs_for_pal()
            } else {
                entry.ps_input_enable
            },
            ps_input_addr: entry.ps_input_addr,
            ..abi::Inputs::default()
        },
        ..abi::Function::new(&cx.function.global.name, kind, settings.target)
    }
}

fn kernel(cx: &Context, interface: &Interface) -> abi::Kernel {
    let (module, function, layout) = (cx.module, cx.function, &interface.kernargs);
    let attribute = |key: &str| function.attrs.string(key);
    let text = |name: &str, index: usize| {
        let operand = function.global.metadata.get(name).and_then(|node| module.md_operands(node).get(index));
        operand.and_then(|&id| module.md_str(id)).unwrap_or_default().to_string()
    };
    let argument = |(index, (param, &(offset, size))): (usize, (&gfxc_ir::Param, &(u32, u32)))| {
        // A fat pointer is a pair of a descriptor and an offset to the driver.
        let is_address = |_: &u32| param.ty.is_ptr() && param.attrs.byref.is_none() && param.ty.bits() <= 128;
        let address_space = param.ty.address_space().filter(is_address);
        let accesses = [(AttrFlags::READONLY | AttrFlags::READNONE, "read_only"), (AttrFlags::WRITEONLY, "write_only")];
        let access =
            accesses.into_iter().find(|&(flags, _)| param.attrs.has(flags) && param.attrs.has(AttrFlags::NOALIAS));
        abi::Argument {
            name: Some(text("kernel_arg_name", index))
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| param.name.clone()),
            offset,
            size,
            address_space,
            pointee_alignment: (address_space == Some(space::LOCAL))
                .then(|| param.attrs.align.map_or(1, |align| align.bytes() as u32)),
            actual_access: access.map(|(_, name)| name),
            type_name: text("kernel_arg_type", index),
            base_type_name: text("kernel_arg_base_type", index),
            access_qualifier: text("kernel_arg_access_qual", index),
            type_qualifiers: text("kernel_arg_type_qual", index),
        }
    };
    let default_hidden = match cx.os {
        Os::Mesa => 16,
        _ => attribute("amdgpu-implicitarg-num-bytes")
            .and_then(parse_number)
            .unwrap_or(if cx.code_object_version >= 5 { 256 } else { 56 }),
    };
    let wanted = OPTIONAL_HIDDEN.iter().filter(|(_, denial)| attribute(denial).is_none());
    let mut hidden = wanted.fold(Hidden::empty(), |all, &(hidden, _)| all | hidden);
    let has_lds_argument = function.params.iter().any(|param| param.ty == Type::Ptr(space::LOCAL));
    hidden.set(Hidden::DYNAMIC_LDS_SIZE, has_lds_argument || cx.plan.lds.uses_dynamic(cx.id));
    let triple = |key: &str| attribute(key)?.split(',').map(parse_number).collect::<Option<Vec<_>>>()?.try_into().ok();
    abi::Kernel {
        arguments: function.params.iter().zip(&layout.arguments).enumerate().map(argument).collect(),
        explicit_bytes: layout.size,
        alignment: layout.align.bytes() as u32,
        hidden_bytes: if cx.plan.needs[cx.id].contains(Needs::IMPLICIT_ARGS) { default_hidden } else { 0 },
        hidden,
        required_group_size: cx.settings.required_group_size,
        group_size_hint: sizes_in(module, function, "work_group_size_hint"),
        max_groups: triple("amdgpu-max-num-workgroups"),
        // Zeros say that there are no clusters, and 1024s that their size varies.
        cluster_size: triple("amdgpu-cluster-dims").filter(|sizes| ![[0; 3], [1024; 3]].contains(sizes)),
        uniform_group_size: attribute("uniform-work-group-size").is_some_and(|value| value != "false"),
        vector_type_hint: vector_type_hint(cx),
        special_kind: [("device-init", "init"), ("device-fini", "fini")]
            .into_iter()
            .find(|row| attribute(row.0).is_some())
            .map(|row| row.1),
        device_enqueue_symbol: attribute("runtime-handle").map(String::from),
    }
}

fn vector_type_hint(cx: &Context) -> Option<String> {
    let &[sample, is_signed] = cx.module.md_operands(cx.function.global.metadata.get("vec_type_hint")?) else {
        return None;
    };
    let (Metadata::Typed(ty) | Metadata::Int(ty, _) | Metadata::Float(ty, _)) = cx.module.metadata[sample] else {
        return None;
    };
    let element = match ty.element() {
        Type::Int(bits @ (8 | 16 | 32 | 64)) => ["char", "short", "int", "long"][bits.ilog2() as usize - 3],
        Type::Half => "half",
        Type::Float => "float",
        Type::Double => "double",
        _ => return Some("unknown".into()),
    };
    let sign = if ty.element().is_int() && cx.module.md_int(is_signed) == Some(0) { "u" } else { "" };
    Some(format!("{sign}{element}{}", if ty.is_vector() { ty.lanes().to_string() } else { String::new() }))
}
