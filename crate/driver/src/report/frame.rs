//! The frame table: every byte of a function's frame, and what it is for.

use gfxc_codegen::CompiledFunction;
use gfxc_object::abi;
use serde::Serialize;

use super::SlotKind;
use crate::diagnostic::LineIndex;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Frame {
    /// The function's own frame, without its callees'.
    pub size: u32,
    /// No constant bounds the frame, so `size` is a minimum.
    pub is_dynamic: bool,
    /// In machine code without its IR: the size is not declared, but follows from the instructions.
    pub is_inferred: bool,
    /// In order of offset, with no gaps. All but outgoing arguments, which lie past the end, add up to `size`.
    pub slots: Vec<Slot>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Slot {
    pub kind: SlotKind,
    /// In machine code without its IR: its kind and size are guessed from the accesses.
    pub is_inferred: bool,
    /// The IR value, with its `%`, or the saved register. It may be empty.
    pub name: String,
    pub ir_line: Option<u32>,
    pub offset: u32,
    pub size: u32,
    pub align: u32,
    /// The register that it is addressed from, such as `s32`. An entry point's own slots have absolute addresses.
    pub base: Option<String>,
    /// The lines of the assembly that read or write it.
    pub lines: Vec<u32>,
    /// Why a variable is not in registers.
    pub cause: Option<Cause>,
    /// Other variables that use the same bytes, at other times.
    pub sharers: Vec<Sharer>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Sharer {
    /// With its `%`. It may be empty.
    pub name: String,
    pub ir_line: Option<u32>,
    pub size: u32,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cause {
    pub reason: KeptReason,
    /// The use that is to blame.
    pub ir_line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum KeptReason {
    /// Its size is not constant, or it is outside the entry block.
    Dynamic,
    /// An access is volatile or atomic.
    Volatile,
    /// Its address is stored, passed, compared or chosen at run time.
    Escapes,
    /// It is indexed at run time, and too large for registers.
    Indexed,
    /// An access is out of bounds, or cuts across elements.
    Irregular,
}

pub(super) fn describe(compiled: &CompiledFunction, function: &abi::Function, ir: &LineIndex) -> Frame {
    let mut objects: Vec<Slot> = compiled.slots.iter().map(|object| slot(object, ir)).collect();
    for info in &compiled.instructions {
        if let Some(index) = info.slot {
            objects[index as usize].lines.push(info.line + 1);
        }
    }
    let (outgoing, own): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|slot| slot.kind == SlotKind::OutgoingArguments);
    let (mut slots, mut end) = (Vec::new(), 0);
    for object in own {
        slots.extend(padding(end, object.offset));
        end = end.max(object.offset + object.size);
        slots.push(object);
    }
    slots.extend(padding(end, function.frame_bytes));
    slots.extend(outgoing);
    Frame { size: function.frame_bytes, is_dynamic: function.frame_is_dynamic, is_inferred: false, slots }
}

fn padding(start: u32, end: u32) -> Option<Slot> {
    (start < end).then(|| Slot {
        kind: SlotKind::Padding,
        is_inferred: false,
        name: String::new(),
        ir_line: None,
        offset: start,
        size: end - start,
        align: 1,
        base: None,
        lines: Vec::new(),
        cause: None,
        sharers: Vec::new(),
    })
}

fn slot(object: &gfxc_codegen::Slot, ir: &LineIndex) -> Slot {
    let kind = match object.kind {
        gfxc_codegen::SlotKind::Variable => SlotKind::Variable,
        gfxc_codegen::SlotKind::DynamicVariable => SlotKind::DynamicVariable,
        gfxc_codegen::SlotKind::Result => SlotKind::Result,
        gfxc_codegen::SlotKind::Spill => SlotKind::Spill,
        gfxc_codegen::SlotKind::SavedRegister => SlotKind::SavedRegister,
        gfxc_codegen::SlotKind::IncomingArgument => SlotKind::IncomingArgument,
        gfxc_codegen::SlotKind::OutgoingArguments => SlotKind::OutgoingArguments,
        gfxc_codegen::SlotKind::Emergency => SlotKind::Emergency,
    };
    let reason = |reason| match reason {
        gfxc_opt::KeptReason::Dynamic => KeptReason::Dynamic,
        gfxc_opt::KeptReason::Volatile => KeptReason::Volatile,
        gfxc_opt::KeptReason::Escapes => KeptReason::Escapes,
        gfxc_opt::KeptReason::Indexed => KeptReason::Indexed,
        gfxc_opt::KeptReason::Irregular => KeptReason::Irregular,
    };
    Slot {
        kind,
        is_inferred: false,
        name: object.name.clone(),
        ir_line: ir.line_of(object.span),
        offset: object.offset,
        size: object.size,
        align: object.align,
        base: object.base.map(|number| format!("s{number}")),
        lines: Vec::new(),
        cause: object.cause.map(|(kept, span)| Cause { reason: reason(kept), ir_line: ir.line_of(span) }),
        sharers: object
            .sharers
            .iter()
            .map(|(name, span, size)| Sharer { name: name.clone(), ir_line: ir.line_of(*span), size: *size })
            .collect(),
    }
}
