//! Each function's place in the assembly, its resources, and where its instructions come from.

use gfxc_codegen::{CompiledFunction, LineInfo, Output};
use gfxc_object::abi::{self, Kind, Stage};
use gfxc_object::metadata::Value;
use serde::Serialize;

use super::{Argument, Frame, Register, frame, metadata};
use crate::diagnostic::LineIndex;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CompiledFunction"))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Function {
    /// Without `@` or quotes.
    pub name: String,
    pub kind: FunctionKind,
    pub ir_line: Option<u32>,
    /// Its first and last line in the assembly.
    pub lines: [u32; 2],
    pub resources: Resources,
    pub frame: Frame,
    /// Its address is taken, or other modules can see it.
    pub may_be_called_indirectly: bool,
    pub calls_indirectly: bool,
    /// A kernel's argument segment. On HSA the hidden arguments are listed too.
    pub arguments: Vec<Argument>,
    /// The register words that an entry point asks its driver to set.
    pub registers: Vec<Register>,
    pub instructions: Vec<Instruction>,
    /// For each dual-issue pair: its line, and the IR line of the half that its `irLine` does not give.
    pub second_ir_lines: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum FunctionKind {
    Kernel,
    Ps,
    Vs,
    Gs,
    Es,
    Hs,
    Ls,
    Cs,
    /// No entry point.
    Callable,
}

/// Counts include callees, as in the metadata.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Resources {
    pub wave_size: u8,
    /// With `vcc` and the like.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    pub lds_bytes: u32,
    /// A launch gives the kernel more LDS, so `ldsBytes` is only a minimum and `occupancy` a maximum.
    pub lds_is_dynamic: bool,
    pub scratch_bytes: u32,
    /// `scratchBytes` is only a minimum.
    pub stack_is_dynamic: bool,
    pub code_bytes: u32,
    /// Waves per SIMD. Only entry points have one.
    pub occupancy: Option<u32>,
    pub max_occupancy: u32,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Instruction {
    pub line: u32,
    pub ir_line: Option<u32>,
    pub reason: Reason,
    /// Only if the request asks for encodings.
    pub encoding: Option<Encoding>,
}

/// Why an instruction is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Reason {
    Selected,
    Copy,
    Spill,
    Reload,
    Wait,
    Hazard,
    /// `s_clause` or `s_delay_alu`.
    Hint,
    Exec,
    Frame,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Encoding {
    /// From the start of its section.
    pub offset: u32,
    /// Fields that a relocation fills in are 0.
    pub dwords: Vec<u32>,
}

/// Without the metadata's tree, they get no arguments and registers.
pub(super) fn describe_all(output: &Output, tree: Option<&Value>, ir: &LineIndex) -> Vec<Function> {
    let mut hsa_kernels = tree.and_then(|tree| tree.get("amdhsa.kernels")).map_or(&[][..], Value::items).iter();
    let describe = |(compiled, function): (&CompiledFunction, &abi::Function)| Function {
        name: function.name.clone(),
        kind: kind(&function.kind),
        ir_line: ir.line_of(compiled.span),
        lines: [compiled.lines.start + 1, compiled.lines.end],
        resources: resources(function),
        frame: frame::describe(compiled, function, ir),
        may_be_called_indirectly: compiled.may_be_called_indirectly,
        calls_indirectly: compiled.calls_indirectly,
        arguments: match &function.kind {
            Kind::Kernel(kernel) if tree.is_some() => metadata::arguments(kernel, hsa_kernels.next()),
            _ => Vec::new(),
        },
        registers: tree.map_or(Vec::new(), |_| metadata::registers(&output.abi, function)),
        instructions: compiled.instructions.iter().map(|info| instruction(info, ir)).collect(),
        second_ir_lines: compiled
            .instructions
            .iter()
            .filter_map(|info| Some([info.line + 1, ir.line_of(info.second_span)?]))
            .collect(),
    };
    output.functions.iter().zip(&output.abi.functions).map(describe).collect()
}

pub(crate) fn kind(kind: &Kind) -> FunctionKind {
    match kind {
        Kind::Kernel(_) => FunctionKind::Kernel,
        Kind::Shader(Stage::Ps) => FunctionKind::Ps,
        Kind::Shader(Stage::Vs) => FunctionKind::Vs,
        Kind::Shader(Stage::Gs) => FunctionKind::Gs,
        Kind::Shader(Stage::Es) => FunctionKind::Es,
        Kind::Shader(Stage::Hs) => FunctionKind::Hs,
        Kind::Shader(Stage::Ls) => FunctionKind::Ls,
        Kind::Shader(Stage::Cs) => FunctionKind::Cs,
        Kind::Callable => FunctionKind::Callable,
    }
}

pub(crate) fn resources(function: &abi::Function) -> Resources {
    Resources {
        wave_size: function.target.wave_size,
        sgprs: function.total_sgprs(),
        vgprs: function.vgprs,
        agprs: function.agprs,
        spilled_sgprs: function.spilled_sgprs,
        spilled_vgprs: function.spilled_vgprs,
        lds_bytes: function.lds_bytes,
        lds_is_dynamic: matches!(&function.kind, Kind::Kernel(kernel) if gets_lds_at_launch(kernel)),
        scratch_bytes: function.scratch_bytes,
        stack_is_dynamic: function.stack_is_dynamic,
        code_bytes: function.code_bytes,
        occupancy: function.is_entry().then(|| function.occupancy()),
        max_occupancy: function.target.max_waves(),
    }
}

fn gets_lds_at_launch(kernel: &abi::Kernel) -> bool {
    kernel.hidden.contains(abi::Hidden::DYNAMIC_LDS_SIZE)
        || kernel.arguments.iter().any(|argument| argument.address_space == Some(gfxc_ir::space::LOCAL))
}

fn instruction(info: &LineInfo, ir: &LineIndex) -> Instruction {
    let reason = match info.reason {
        gfxc_codegen::Reason::Selected => Reason::Selected,
        gfxc_codegen::Reason::Copy => Reason::Copy,
        gfxc_codegen::Reason::Spill => Reason::Spill,
        gfxc_codegen::Reason::Reload => Reason::Reload,
        gfxc_codegen::Reason::Wait => Reason::Wait,
        gfxc_codegen::Reason::Hazard => Reason::Hazard,
        gfxc_codegen::Reason::Hint => Reason::Hint,
        gfxc_codegen::Reason::Exec => Reason::Exec,
        gfxc_codegen::Reason::Frame => Reason::Frame,
    };
    Instruction { line: info.line + 1, ir_line: ir.line_of(info.span), reason, encoding: None }
}

pub(super) fn add_encodings(assembly: &gfxc_object::Assembly, functions: &mut [Function]) {
    for instruction in functions.iter_mut().flat_map(|function| &mut function.instructions) {
        if let Ok(index) = assembly.lines.binary_search_by_key(&instruction.line, |line| line.number) {
            instruction.encoding = Some(encoding(assembly, &assembly.lines[index]));
        }
    }
}

pub fn encoding(assembly: &gfxc_object::Assembly, line: &gfxc_object::Line) -> Encoding {
    let dwords = assembly.bytes_of(line).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    Encoding { offset: line.bytes.start as u32, dwords }
}
