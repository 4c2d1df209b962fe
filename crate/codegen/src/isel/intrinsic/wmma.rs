//! The matrix intrinsics of gfx12.5, whose arguments come in other orders than those of gfx11 and gfx12.

use gfxc_ir::Value;
use gfxc_isa::{Accepts, Features, Modifiers, Op, operand_dwords};

use super::Selected;
use crate::isel::{Result, Selector};
use crate::mir::{Bank, Flags, Inst, Operand, Word, Words};
use Argument::*;

/// What an argument is. A number says which factor it is about.
#[derive(Clone, Copy)]
enum Argument {
    Factor(usize),
    /// It negates floats, and makes integers signed.
    Sign(usize),
    Format(usize),
    /// Bit 0 negates the accumulator, and bit 1 takes its magnitude.
    AccumulatorSign,
    Accumulator,
    SparseIndex,
    ScaleRow(usize),
    ScaleFormat(usize),
    Scale,
    /// It promises that the instruction before had the same factor, which no schedule of ours need keep true.
    Reuse,
    Clamp,
}

const SCALES: [Argument; 6] = [ScaleRow(0), ScaleFormat(0), Scale, ScaleRow(1), ScaleFormat(1), Scale];

/// The arguments in order, as far as they matter.
fn arguments_of(name: &str) -> Vec<Argument> {
    let (is_sparse, format) = (name.starts_with('s'), name.rsplit('.').next().unwrap_or_default());
    let mut arguments = match format {
        "f8f6f4" => vec![Format(0), Factor(0), Format(1), Factor(1)],
        "fp8" | "bf8" | "f4" => vec![Factor(0), Factor(1)],
        _ => vec![Sign(0), Factor(0), Sign(1), Factor(1)],
    };
    arguments.extend_from_slice(match format {
        _ if is_sparse => &[Accumulator, SparseIndex],
        "iu8" => &[Accumulator],
        _ => &[AccumulatorSign, Accumulator],
    });
    arguments.extend(SCALES.iter().filter(|_| name.contains("scale")));
    arguments.extend([Reuse, Reuse, Clamp]);
    arguments
}

impl Selector<'_> {
    pub(super) fn wmma_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let is_matrix = name.starts_with("wmma.") || name.starts_with("swmmac.");
        let op = (is_matrix && self.b.has(Features::GFX1250_INSTS))
            .then(|| Op::by_name(&format!("v_{}", name.replace('.', "_"))));
        let Some(op) = op.flatten() else { return Ok(None) };
        let (inst, op, mut mods) = (&self.body[call], self.require(op, name)?, Modifiers::default());
        let (mut positions, mut signs, mut extras) = ([0; 3], [false; 2], Vec::<Words>::new());
        for (at, argument) in arguments_of(name).into_iter().enumerate().take(inst.args.len()) {
            let field = self.immediate(call, at) as u8;
            match argument {
                Factor(side) => positions[side] = at,
                Sign(side) => signs[side] = field != 0,
                Format(side) => mods.matrix_fmt[side] = field,
                AccumulatorSign => (mods.neg, mods.neg_hi) = ((field & 1) << 2, (field & 2) << 1),
                Accumulator => positions[2] = at,
                SparseIndex => extras.push(self.words(inst.args[at])),
                Scale => extras.push(self.scales(inst.args[at])),
                ScaleRow(side) => mods.matrix_scale[side] = field,
                ScaleFormat(side) => mods.matrix_scale_fmt[side] = field,
                Reuse => {}
                Clamp => mods.clamp = field != 0,
            }
        }
        let (is_sparse, shaped) = (name.starts_with('s'), gfxc_isa::Inst { mods, ..gfxc_isa::Inst::new(op, &[]) });
        let width = |operand: usize| usize::from(operand_dwords(&shaped, operand, &self.cx.settings.target));
        let mut uses: Vec<Operand> = Vec::new();
        for side in 0..2 {
            let mut factor = self.matrix(call, positions[side], width(1 + side), name.ends_with("f8f6f4"))?;
            match self.body.ty(inst.args[positions[side]]).element() {
                _ if !signs[side] => {}
                // The hardware negates only the accumulator.
                element if element.is_float() => {
                    let sign_bits = if element.bits() == 16 { 0x8000_8000u32 } else { 1 << 31 };
                    factor.iter_mut().for_each(|word| *word = self.b.xor(*word, sign_bits));
                }
                _ => mods.neg |= 1 << side,
            }
            uses.push(factor.into());
        }
        let accumulator = self.matrix(call, positions[2], width(if is_sparse { 0 } else { 3 }), false)?;
        let result = self.b.new_words(Bank::Vector, width(0));
        let is_zero =
            accumulator.iter().all(|&word| word == Word::ZERO) && op.sources()[2].accepts.contains(Accepts::INLINE);
        let accumulator = match () {
            _ if is_zero && !is_sparse => Word::ZERO.into(),
            _ if accumulator.len() == result.len() => Operand::from(accumulator).tied_to(0),
            _ => accumulator.into(),
        };
        let def = Operand { early: accumulator.tie.is_none(), ..(&result).into() };
        if is_sparse {
            extras[0].resize(width(3), Word::ZERO);
            uses.extend([extras.remove(0).into(), accumulator.hidden()]);
        } else {
            uses.extend([accumulator].into_iter().chain(extras.into_iter().map(Operand::from)));
        }
        self.b.push(Inst::real(op, &[def], &uses).with(mods).flagged(Flags::CONVERGENT));
        Ok(Some(self.unpack_words(inst.ty, &result)))
    }

    /// A scalar source would give its lowest byte to every block. The constant zero means no scaling.
    fn scales(&mut self, value: Value) -> Words {
        let words = self.words(value);
        if words.iter().all(|&word| word == Word::ZERO) {
            return words;
        }
        words
            .iter()
            .map(|&word| if self.b.func.is_vector(word) { word } else { self.b.copy_to(Bank::Vector, word) })
            .collect()
    }

    /// A narrow format may come in a vector that has room for a wider one.
    fn matrix(&mut self, call: Value, position: usize, dwords: usize, may_be_longer: bool) -> Result<Words> {
        let (mut words, ty) = (self.words(self.arg(call, position)), self.body.ty(self.arg(call, position)));
        if words.len() < dwords || (words.len() > dwords && !may_be_longer) {
            return Err(self.wrong_matrix_type(position, ty, dwords as u32));
        }
        words.truncate(dwords);
        Ok(words)
    }
}
