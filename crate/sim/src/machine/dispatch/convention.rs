//! Where LLVM's calling conventions put the arguments and results of shaders and functions.

use gfxc_ir::{AttrFlags, Attributes, Body, CallConv, Function, Op, Type, Types};
use gfxc_isa::{Features, File, Reg};

use super::entry::{Entry, Source};
use crate::Stop;
use crate::float::{BF16, F16, F32, Format};
use crate::hardware::bits::{Bits, ones};
use crate::machine::memory::{Byte, join};
use crate::program::Os;

#[derive(Clone, Copy)]
pub(super) enum Home {
    Register(Reg),
    /// An offset from the stack pointer.
    Stack(u32),
    /// A pixel shader's input that is switched off.
    Nowhere,
}

/// One register's worth of a value.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    /// Which bits of the value, as it would lie in memory.
    pub offset: u32,
    pub width: u32,
    form: Form,
    is_float: bool,
    is_flag: bool,
    pub home: Home,
}

/// What fills the rest of the register.
#[derive(Clone, Copy)]
enum Form {
    Anything,
    Zeros,
    Sign,
    /// Processors without 16-bit instructions pass these formats as `float`.
    Widened(Format),
}

pub(super) struct Assignment {
    /// For each parameter; one that is `byval` has a single piece, whose home is where its bytes go.
    pub arguments: Vec<Vec<Piece>>,
    /// `None` if the result is too large for registers, so that it is stored through a pointer in v0.
    pub result: Option<Vec<Piece>>,
    /// The first SGPR after a shader's arguments.
    pub next_sgpr: u16,
}

impl Piece {
    /// Its bits of a value that lies in memory.
    pub fn cut_from(self, bytes: &[Byte]) -> Bits {
        let first = (self.offset as usize / 8).min(bytes.len());
        join(&bytes[first..bytes.len().min(first + 8)]).field(self.offset % 8, self.width)
    }

    pub fn to_register(self, bits: Bits) -> Bits {
        match self.form {
            Form::Anything => Bits::UNDEFINED.with_field(0, self.width, bits),
            Form::Zeros => bits.low(self.width),
            Form::Sign => bits.sign_extend(self.width),
            Form::Widened(format) => Bits::wholly(F32.nearest(format.widen(bits.value)), bits.undefined),
        }
    }

    /// Its bits of the dword that holds it.
    pub fn read_slot(self, slot: Bits) -> Bits {
        let bits = match self.form {
            Form::Widened(BF16) => slot >> 16,
            Form::Widened(format) => Bits::wholly(format.nearest(F32.widen(slot.value)), slot.undefined),
            _ => slot,
        };
        bits.low(self.width)
    }

    /// `None` if the register does not hold a properly extended value.
    pub fn read_register(self, register: Bits) -> Option<Bits> {
        let bits = self.read_slot(register);
        let is_extended = matches!(self.form, Form::Zeros | Form::Sign) && bits.undefined == 0;
        (!is_extended || self.to_register(bits).low(32) == register).then_some(bits)
    }
}

fn split(entry: &Entry, types: &Types, ty: Type, attributes: &Attributes) -> Vec<Piece> {
    let (has_16_bit, mut pieces) = (entry.target.has(Features::INSTS_16_BIT), Vec::new());
    for (leaf, start) in types.leaves(ty) {
        let element = leaf.element_bits();
        let form = match Format::of(leaf) {
            Some(format @ (F16 | BF16)) if !has_16_bit => Form::Widened(format),
            _ if attributes.has(AttrFlags::ZEROEXT) && !leaf.is_vector() => Form::Zeros,
            _ if attributes.has(AttrFlags::SIGNEXT) && !leaf.is_vector() => Form::Sign,
            _ => Form::Anything,
        };
        let (unit, count) = if element == 16 && has_16_bit { (leaf.bits(), 1) } else { (element, leaf.lanes()) };
        let is_float = leaf.element().is_float()
            && element <= 32
            && !(leaf.element() == Type::BFloat && leaf.is_vector() && has_16_bit);
        for (index, within) in (0..count).flat_map(|index| (0..unit).step_by(32).map(move |within| (index, within))) {
            let offset = 8 * start as u32 + index * unit + within;
            pieces.push(Piece {
                offset,
                width: (unit - within).min(32),
                form,
                is_float,
                is_flag: leaf == Type::I1,
                home: Home::Nowhere,
            });
        }
    }
    pieces
}

pub(super) fn assign(entry: &Entry, source: Source, os: Os) -> Result<Assignment, Stop> {
    let (function, types) = (source.function, &source.module.types);
    if function.conv.is_chain() || function.variadic {
        return Err(Stop::NotModelled("a function of this convention cannot be started on its own".into()));
    }
    let mut all_types =
        function.params.iter().map(|param| param.ty).chain([function.ret]).flat_map(|ty| types.leaves(ty));
    if all_types
        .any(|(leaf, _)| leaf.is_vector() && leaf.element_bits() > 32 && !leaf.element_bits().is_multiple_of(32))
    {
        return Err(Stop::NotModelled("the convention has no sound place for a vector of such elements".into()));
    }
    let (is_shader, is_gfx) = (function.conv.is_shader(), function.conv.is_gfx());
    let result = assign_result(split(entry, types, function.ret, &function.ret_attrs), function.conv);
    let mut sgprs = (0..if is_shader { 106 } else { 30 }).filter(|&index| match index {
        _ if is_shader => index >= entry.reserved_sgprs(os),
        0..4 => !is_gfx && entry.uses_flat_scratch(),
        _ => {
            is_gfx
                || implicit_input(index)
                    .is_none_or(|input| function.attrs.string(&format!("amdgpu-no-{input}")).is_some())
        }
    });
    // v31 holds the work-item ids in the C convention.
    let mut vgprs = u16::from(result.is_none())..if is_shader { 256 } else { 31 + u16::from(is_gfx) };
    let (mut stack, mut arguments, mut pixel_input) = (0u32, Vec::new(), 0);
    let pixel_inputs = entry.pixel_inputs.unwrap_or_else(|| needed_pixel_inputs(function));
    for param in &function.params {
        let mut pieces = split(entry, types, param.ty, &param.attrs);
        if function.conv == CallConv::GfxWholeWave && arguments.is_empty() {
            // Exec stands for the first parameter.
        } else if let Some(ty) = param.attrs.byval.filter(|_| !is_shader) {
            let align = param.attrs.align.unwrap_or_else(|| types.abi_align(ty)).bytes().max(4) as u32;
            pieces[0].home = Home::Stack(stack.next_multiple_of(align));
            stack = stack.next_multiple_of(align) + types.alloc_size(ty).clamp(4, 1 << 16) as u32;
        } else if function.conv == CallConv::Ps
            && !param.attrs.has(AttrFlags::INREG)
            && pixel_input < 16
            && pixel_inputs >> pixel_input & 1 == 0
        {
            pixel_input += 1;
        } else {
            pixel_input += u32::from(!param.attrs.has(AttrFlags::INREG));
            for piece in &mut pieces {
                // `amdgpu_gfx` has no register for a lone `i1`.
                let register = if is_gfx && piece.is_flag {
                    None
                } else if param.attrs.has(AttrFlags::INREG) {
                    sgprs.next().map(|at| Reg::sgpr(at, 1))
                } else {
                    vgprs.next().map(|at| Reg::vgpr(at, 1))
                };
                piece.home = register.map_or_else(|| Home::Stack(stack.next_multiple_of(4)), Home::Register);
                stack = if register.is_none() { stack.next_multiple_of(4) + 4 } else { stack };
            }
        }
        arguments.push(pieces);
    }
    Ok(Assignment { arguments, result, next_sgpr: sgprs.next().unwrap_or(0) })
}

fn assign_result(mut pieces: Vec<Piece>, conv: CallConv) -> Option<Vec<Piece>> {
    let (mut sgprs, mut vgprs) = (0..106, 0..if conv.is_shader() || conv.is_gfx() { 136 } else { 32 });
    for piece in &mut pieces {
        let in_sgpr = conv.is_shader() && !piece.is_float;
        piece.home = Home::Register(if in_sgpr { Reg::sgpr(sgprs.next()?, 1) } else { Reg::vgpr(vgprs.next()?, 1) });
    }
    Some(pieces)
}

/// The input that the C convention passes in an SGPR.
fn implicit_input(sgpr: u16) -> Option<&'static str> {
    let pairs = ["dispatch-ptr", "queue-ptr", "implicitarg-ptr", "dispatch-id"];
    let singles = ["workgroup-id-x", "workgroup-id-y", "workgroup-id-z", "lds-kernel-id"];
    let index = usize::from(sgpr.checked_sub(4)?);
    pairs.get(index / 2).or_else(|| singles.get(index - 8)).copied()
}

/// The inputs that a pixel shader's IR asks for, where no register says which it got.
fn needed_pixel_inputs(function: &Function) -> u32 {
    let Some(body) = &function.body else { return u32::MAX };
    let needed = needed_values(body);
    let inputs = body.params.iter().zip(&function.params).filter(|(_, param)| !param.attrs.has(AttrFlags::INREG));
    let initial = crate::runtime::number_attribute(function, "InitialPSInputAddr").unwrap_or(0) as u32;
    initial
        | inputs
            .take(16)
            .enumerate()
            .map(|(index, (value, _))| u32::from(needed[value.as_u32() as usize]) << index)
            .sum::<u32>()
}

fn needed_values(body: &Body) -> Vec<bool> {
    let is_root = |&inst: &gfxc_ir::Value| match body[inst].op {
        Op::Target(intrinsic) => !intrinsic.effects().is_removable(),
        Op::Load(access) => !access.is_simple(),
        op => body.ty(inst) == Type::Void || op.access().is_some() || matches!(op, Op::Call(_)),
    };
    let (mut needed, mut pending): (_, Vec<_>) =
        (vec![false; body.values.len()], body.insts().filter(is_root).collect());
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut needed[value.as_u32() as usize], true) {
            pending.extend(&body[value].args);
        }
    }
    needed
}

/// The lanes of `register` that a function must leave as it found them. `active` are those that called it.
pub(super) fn preserved_lanes(entry: &Entry, conv: CallConv, register: Reg, active: u64) -> u64 {
    let (index, is_gfx) = (register.index, conv.is_gfx());
    let is_saved = match register.file {
        File::Sgpr if index < 4 => !entry.uses_flat_scratch(),
        File::Sgpr if is_gfx => matches!(index, 4..30 | 32..34 | 64..),
        File::Sgpr => matches!(index, 32..40 | 48..56 | 64..72 | 80..88 | 96..),
        File::Vgpr => (40..256).contains(&index) && index / 8 % 2 == 1,
        File::Agpr => index >= 32 && entry.target.has(Features::GFX90A_INSTS),
    };
    match register.file {
        File::Sgpr => is_saved.into(),
        _ => ones(entry.target.wave_size.into()) & if is_saved { u64::MAX } else { !active },
    }
}
