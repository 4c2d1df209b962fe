//! Inline assembly that only computes. Its text means what the machine makes of it, so it runs on a wave of its own.

use gfxc_ir::{Body, InlineAsm, Inst, Type, Value};
use gfxc_isa::{Cursor, Expression, File, Reg, Symbols, Target, op};

use super::frame::Frame;
use crate::Stop;
use crate::hardware::bits::Bits;
use crate::hardware::lanes::Lanes;
use crate::interpreter::value::{Scalar, from_pieces, signed, to_pieces};
use crate::interpreter::{Interpreter, not_modelled};
use crate::machine::step::Step;
use crate::machine::wave::Wave;
use crate::rules::spell;

/// Operands get registers from here on, which is above those that texts tend to name.
const FIRST_REGISTER: u16 = 64;

const MOST_LINES_RUN: usize = 1000;

enum Line {
    Compute(Box<Step>),
    Label,
    /// To the line with this index, always or if SCC has this value.
    Branch(usize, Option<u64>),
}

#[derive(Clone, Copy)]
enum Place {
    Register(Reg),
    Constant(i128),
}

/// Where each operand is, outputs first, and the registers that the text may change besides.
struct Operands {
    places: Vec<Place>,
    clobbers: Vec<Reg>,
}

struct NoSymbols;

impl Symbols for NoSymbols {
    fn id(&mut self, _: &str) -> u32 {
        0
    }

    fn constant(&mut self, _: u32) -> Option<i64> {
        None
    }

    fn defer(&mut self, _: Expression) -> u32 {
        0
    }
}

impl Interpreter<'_> {
    /// The scalars of the result, for each active lane in turn.
    pub(super) fn inline_assembly(
        &self,
        frame: &Frame,
        body: &Body,
        inst: &Inst,
        asm: &InlineAsm,
    ) -> Result<Vec<Scalar>, Stop> {
        let (target, unknown) = (&self.subject.target, || not_modelled("this inline assembly"));
        let lines = || {
            asm.text
                .lines()
                .map(|line| line.split([';', '/']).next().unwrap_or_default().trim())
                .filter(|line| !line.is_empty())
        };
        if inst.ty == Type::Void && lines().next().is_none() {
            return Ok(Vec::new());
        }
        let outputs: Vec<Type> = match inst.ty {
            Type::Void => Vec::new(),
            ty => self.subject.module.types.leaves(ty).into_iter().map(|(leaf, _)| leaf).collect(),
        };
        let operands = place_operands(&asm.constraints, &outputs, body, &inst.args).ok_or_else(unknown)?;
        let lines: Vec<&str> = lines().collect();
        let program: Vec<Line> =
            lines.iter().map(|line| operands.line(line, &lines, target)).collect::<Option<_>>().ok_or_else(unknown)?;
        let mut wave = Wave::new(0, target, frame.plan.mode, 0);
        wave.set_scalar(Reg::EXEC, Bits::known(frame.active));
        let (output_places, input_places) = operands.places.split_at(outputs.len());
        for register in operands.places.iter().filter_map(Place::register).filter(|register| register.is_vector()) {
            wave.provide(register.file, register.end());
        }
        for (register, &value) in
            input_places.iter().zip(&inst.args).filter_map(|(place, value)| Some((place.register()?, value)))
        {
            set_register(&mut wave, frame, body, register, value)?;
        }
        let (mut next, mut steps, mut turns) = (0, Vec::new(), 0..MOST_LINES_RUN);
        while let Some(line) = program.get(next) {
            turns.next().ok_or_else(unknown)?;
            next += 1;
            let step = match *line {
                Line::Compute(ref step) => step,
                Line::Label => continue,
                Line::Branch(to, scc) => {
                    let is_taken = scc.is_none() || Some(wave.scc().defined().ok_or_else(unknown)?) == scc;
                    next = if is_taken { to } else { next };
                    continue;
                }
            };
            steps.push(step);
            let is_allowed = |written: &Reg| {
                output_places
                    .iter()
                    .filter_map(Place::register)
                    .chain(operands.clobbers.iter().copied())
                    .chain([Reg::SCC])
                    .any(|own| own.overlaps(*written))
            };
            if !step.writes.iter().all(is_allowed) || step.writes_any(&[Reg::EXEC]) {
                return Err(unknown());
            }
            wave.compute(step).map_err(|_| unknown())?;
        }

        let mut results = Vec::new();
        for (lane, (&ty, place)) in
            Lanes(frame.active).flat_map(|lane| outputs.iter().zip(output_places).map(move |output| (lane, output)))
        {
            let register = place.register().ok_or_else(unknown)?;
            let is_untouched = !steps.iter().any(|step| step.writes_any(&[register]));
            let tied = input_places
                .iter()
                .zip(&inst.args)
                .find(|(input, value)| input.register() == Some(register) && body.ty(**value) == ty);
            match tied.filter(|_| is_untouched) {
                Some((_, &value)) => results.extend(frame.get(value, lane)),
                None => {
                    let dwords: Vec<_> =
                        (0..register.count).map(|index| wave.read(register.part(index, 1).into(), lane)).collect();
                    results.extend(from_pieces(&dwords, 32, ty));
                }
            }
        }
        Ok(results)
    }
}

fn set_register(wave: &mut Wave, frame: &Frame, body: &Body, register: Reg, value: Value) -> Result<(), Stop> {
    for lane in Lanes(frame.active) {
        if !register.is_vector() && frame.get(value, lane) != frame.get(value, frame.active.trailing_zeros() as usize) {
            return Err(Stop::Fault("an operand that must be uniform is not".into()));
        }
        for (index, bits) in (0..register.count).zip(to_pieces(frame.get(value, lane), body.ty(value), 32)) {
            match register.is_vector() {
                true => wave.set_vector(register.part(index, 1), lane, bits),
                false if register == Reg::SCC => wave.set_scc(bits),
                false => wave.set_scalar(register.part(index, 1), bits),
            }
        }
    }
    Ok(())
}

impl Place {
    fn register(&self) -> Option<Reg> {
        if let Self::Register(register) = *self { Some(register) } else { None }
    }
}

fn place_operands(constraints: &str, outputs: &[Type], body: &Body, inputs: &[Value]) -> Option<Operands> {
    let (mut operands, mut next) = (Operands { places: Vec::new(), clobbers: Vec::new() }, [FIRST_REGISTER; 3]);
    for constraint in constraints.split(',').filter(|constraint| !constraint.is_empty()) {
        if let Some(clobber) = constraint.strip_prefix('~') {
            operands.clobbers.extend(named_register(clobber));
            continue;
        }
        let input = operands.places.len().checked_sub(outputs.len()).map(|index| inputs.get(index).copied());
        let ty = input
            .map_or_else(|| outputs.get(operands.places.len()).copied(), |input| input.map(|input| body.ty(input)))?;
        if constraint.trim_start_matches(['=', '&']) == "{scc}" {
            operands.places.push(Place::Register(Reg::SCC));
            continue;
        }
        let count =
            u8::try_from(ty.bits().div_ceil(32)).ok().filter(|&count| (1..=32).contains(&count) && ty.bits() >= 16)?;
        let mut allocate = |file: File| {
            let index = next[file as usize];
            next[file as usize] += u16::from(count).next_multiple_of(4);
            (next[file as usize] <= if file == File::Sgpr { 100 } else { 256 }).then_some(Reg { file, index, count })
        };
        operands.places.push(match constraint.trim_start_matches(['=', '&']) {
            "v" => Place::Register(allocate(File::Vgpr)?),
            "a" => Place::Register(allocate(File::Agpr)?),
            "s" | "r" => Place::Register(allocate(File::Sgpr)?),
            "n" | "i" | "I" | "J" | "B" | "C" => Place::Constant(signed(body.as_int(input??)? as u128, ty.bits())),
            named if named.starts_with('{') => {
                Place::Register(named_register(named).filter(|register| register.count == count)?)
            }
            tied => *operands.places.get(tied.parse::<usize>().ok()?)?,
        });
    }
    (operands.places.len() == outputs.len() + inputs.len()).then_some(operands)
}

/// Reads `{v1}`, `{s[4:5]}`, `{vcc}` or `{m0}`.
fn named_register(text: &str) -> Option<Reg> {
    let name = text.strip_prefix('{')?.strip_suffix('}')?;
    let (file, numbers) = match name.split_at_checked(1)? {
        ("v", "cc") => return Some(Reg::VCC),
        ("m", "0") => return Some(Reg::M0),
        ("s", numbers) => (File::Sgpr, numbers),
        ("v", numbers) => (File::Vgpr, numbers),
        ("a", numbers) => (File::Agpr, numbers),
        _ => return None,
    };
    let numbers = numbers.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last) =
        (first.parse::<u8>().ok()?, last.parse::<u8>().ok().filter(|&last| file != File::Sgpr || last < 106)?);
    Some(Reg { file, index: first.into(), count: last.checked_sub(first)?.checked_add(1)? })
}

impl Operands {
    fn line(&self, line: &str, all: &[&str], target: &Target) -> Option<Line> {
        let (mnemonic, label) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let scc = match mnemonic {
            _ if line.ends_with(':') && label.is_empty() => return Some(Line::Label),
            "s_branch" => None,
            "s_cbranch_scc0" => Some(0),
            "s_cbranch_scc1" => Some(1),
            _ => return self.parse(line, target).map(|step| Line::Compute(Box::new(step))),
        };
        Some(Line::Branch(all.iter().position(|other| other.strip_suffix(':') == Some(label.trim()))?, scc))
    }

    fn parse(&self, line: &str, target: &Target) -> Option<Step> {
        let mut text = line.to_owned();
        // From the last, so that `$1` does not match the start of `$10`.
        for (index, place) in self.places.iter().enumerate().rev() {
            let spelling = match *place {
                Place::Register(register) => spell(register),
                Place::Constant(value) => value.to_string(),
            };
            text = text.replace(&format!("${{{index}}}"), &spelling).replace(&format!("${index}"), &spelling);
        }
        let inst = gfxc_isa::parse(&mut Cursor::new(&text, 0), target, &mut NoSymbols).ok()?;
        let has_symbol = inst.operands.iter().any(|operand| matches!(operand, gfxc_isa::Operand::Symbol(_)));
        (!has_symbol && inst.op != op::S_SETHALT).then(|| Step::new(inst, 0, 0, target))
    }
}
