//! An assembled text as functions, each with its instructions, its flow, its frame and its counts.

use std::ops::Range;

use gfxc_isa::vgpr_msb::{self, Mode};
use gfxc_isa::{Features, Target, Traits, op};
use gfxc_object::elf::{Symbol, SymbolKind};
use gfxc_object::{Assembly, Line, abi};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::counts::{self, Declarations, Declared};
use crate::flow::Flow;
use crate::frame::{self, Frame};
use crate::instruction::Instruction;
use crate::values::{self, Calls};

/// The name of code that follows no label.
const NAMELESS: &str = "fragment";

pub struct Listing<'a> {
    pub lines: Vec<&'a str>,
    /// In the order of the text.
    pub functions: Vec<Function<'a>>,
}

pub struct Function<'a> {
    /// Those of its label and of its last instruction.
    pub lines: [u32; 2],
    pub instructions: Vec<Instruction<'a>>,
    pub flow: Flow,
    pub calls: Calls,
    pub frame: Frame,
    /// As the code declares them, and where it does not, as its instructions need.
    pub counts: abi::Function,
    pub declared: Declared,
    /// Its address is taken, or other modules can see it.
    pub may_be_called_indirectly: bool,
}

/// A place in the source, from a `.loc`.
pub struct SourcePlace<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// A function's name, the line of its label, and its part of [`Assembly::lines`].
type Extent<'a> = (&'a str, u32, Range<usize>);

impl<'a> Listing<'a> {
    /// `assembly` is that of `text`, which has no macros. `wave_size` is for code that does not state its own.
    pub fn new(text: &'a str, assembly: &'a Assembly, wave_size: Option<u8>) -> Listing<'a> {
        let lines: Vec<&str> = text.split('\n').collect();
        let (extents, declarations) = (extents(assembly, &lines), Declarations::new(&assembly.object));
        let indices: FxHashMap<&str, usize> = extents.iter().map(|extent| extent.0).zip(0..).collect();
        let (mut functions, mut address_taken) = (Vec::new(), FxHashSet::default());
        for (index, (name, label_line, range)) in extents.iter().enumerate() {
            let own = &assembly.lines[range.clone()];
            let last_line = own.last().map_or(*label_line, |line| line.number);
            let next_line = extents.get(index + 1).map_or(lines.len(), |next| next.1 as usize).max(last_line as usize);
            let declared = declarations.of(name).or_commented(&lines[last_line as usize..next_line]);

            let mut target = declarations.target;
            let apparent = || apparent_wave_size(own.iter().map(|line| lines[line.number as usize - 1]));
            let size = declared
                .wave_size
                .or(wave_size)
                .or_else(apparent)
                .filter(|_| target.has(Features::WAVE32 | Features::WAVE64));
            target.wave_size = size.unwrap_or(target.wave_size);
            target.cumode = declared.cumode.unwrap_or(target.cumode);

            let mut instructions = decode(assembly, own, &lines, &target);
            let flow = Flow::new(&instructions);
            if target.has(Features::VGPR_MSB) {
                resolve_high_vgprs(&mut instructions, &flow, &target);
            }
            let counts = counts::of(name, &declared, target, &instructions, &flow);
            let found = values::follow(&instructions, &flow, &counts, &indices);
            address_taken.extend(found.address_taken);
            functions.push(Function {
                lines: [*label_line, last_line],
                frame: frame::first_guess(found.frame),
                may_be_called_indirectly: declarations.is_visible(name),
                calls: found.calls,
                instructions,
                flow,
                counts,
                declared,
            });
        }
        for (index, function) in functions.iter_mut().enumerate() {
            function.may_be_called_indirectly |= address_taken.contains(&index);
            function.may_be_called_indirectly &= !function.counts.is_entry();
        }
        counts::add_callees(&mut functions);
        Listing { lines, functions }
    }

    /// For each instruction of the function, the last `.loc` before it.
    pub fn source_places(&self, function: &Function) -> Vec<Option<SourcePlace<'a>>> {
        let file = |line: &&'a str| {
            let (number, names) = line.trim_start().strip_prefix(".file")?.trim_start().split_once([' ', '\t'])?;
            // A folder may come before the name, and a checksum after it.
            Some((number, names.rsplit('"').nth(1)?))
        };
        let files: FxHashMap<&str, &str> = self.lines.iter().filter_map(file).collect();
        let location = |line: &'a str| {
            let mut words = line.split_whitespace();
            words.next().filter(|&word| word == ".loc")?;
            Some((words.next()?, words.next()?.parse().ok()?, words.next().and_then(|word| word.parse().ok())))
        };
        let (mut last, mut read) = (None, function.lines[0] as usize - 1);
        let place = |instruction: &Instruction| {
            let before = &self.lines[std::mem::replace(&mut read, instruction.line as usize)..read];
            last = before.iter().rev().find_map(|line| location(line)).or(last);
            let (file, line, column) = last.filter(|place| place.1 > 0)?;
            Some(SourcePlace { file: files.get(file)?, line, column: column.unwrap_or(0) })
        };
        function.instructions.iter().map(place).collect()
    }
}

fn decode<'a>(assembly: &Assembly, own: &[Line], lines: &[&'a str], target: &Target) -> Vec<Instruction<'a>> {
    let decode = |line: &Line| {
        let (inst, _) = gfxc_isa::decode(assembly.bytes_of(line), target).ok()?;
        Some(Instruction::new(inst, line, lines[line.number as usize - 1], target))
    };
    let mut code: Vec<Instruction> = own.iter().filter_map(decode).collect();
    // Where no size is stated, as in a dump, the padding after a function looks like its end.
    let last = code.iter().rposition(|own| !matches!(own.inst.op, op::S_NOP | op::S_CODE_END));
    if let Some(last) = last.filter(|&last| matches!(code[last].inst.op, op::S_ENDPGM | op::S_SETPC_B64 | op::S_BRANCH))
    {
        code.truncate(last + 1);
    }
    code
}

fn resolve_high_vgprs(code: &mut [Instruction], flow: &Flow, target: &Target) {
    let insts: Vec<_> = code.iter().map(|own| &own.inst).collect();
    let modes = vgpr_msb::along_flow(&insts, &|at| flow.jump_target(at), target);
    for (own, known) in code.iter_mut().zip(modes).filter(|(_, known)| known.mode != Mode::default()) {
        own.set_inst(vgpr_msb::resolve(&own.inst, known.mode), target);
    }
}

/// A function starts at a symbol of that type. Without directives, it starts at any label that no branch names.
fn extents<'a>(assembly: &'a Assembly, lines: &[&str]) -> Vec<Extent<'a>> {
    let symbols: FxHashMap<&str, &Symbol> = assembly.object.symbols.iter().map(|own| (&*own.name, own)).collect();
    let is_branch = |line: &&Line| {
        gfxc_isa::decode(assembly.bytes_of(line), &assembly.object.target)
            .is_ok_and(|(inst, _)| inst.op.is(Traits::BRANCH) && inst.op != op::S_CALL_B64)
    };
    let has_types = assembly.object.symbols.iter().any(Symbol::is_code);
    let branches = assembly.lines.iter().filter(|_| !has_types).filter(is_branch);
    let branched_to: FxHashSet<&str> =
        branches.flat_map(|line| lines[line.number as usize - 1].split_whitespace()).collect();
    let starts_function = |name: &str| match symbols.get(name) {
        _ if name.ends_with("$local") => false,
        Some(symbol) if has_types => symbol.is_code(),
        Some(symbol) => symbol.kind == SymbolKind::None && !branched_to.contains(name) && !name.starts_with("BB"),
        None => false,
    };

    let first_from = |number: u32| assembly.lines.partition_point(|line| line.number < number);
    let labels = assembly.labels.iter().filter(|(name, _)| starts_function(name));
    let mut starts: Vec<(&str, u32)> = labels.map(|(name, line)| (name.as_str(), line.number)).collect();
    let is_padding = |line: &&Line| {
        gfxc_isa::decode(assembly.bytes_of(line), &assembly.object.target)
            .is_ok_and(|(inst, _)| [op::S_NOP, op::S_CODE_END].contains(&inst.op))
    };
    let before = &assembly.lines[..starts.first().map_or(assembly.lines.len(), |own| first_from(own.1))];
    if let Some(first) = before.first().filter(|_| starts.is_empty() || !before.iter().all(|line| is_padding(&line))) {
        starts.insert(0, (NAMELESS, first.number));
    }
    let extent = |(index, &(name, line)): (usize, &(&'a str, u32))| {
        let (start, next) =
            (first_from(line), starts.get(index + 1).map_or(assembly.lines.len(), |next| first_from(next.1)));
        // What follows a function's stated size is padding.
        let end = symbols.get(name).filter(|symbol| symbol.size > 0).map(|own| own.value.saturating_add(own.size));
        let is_inside = |line: &&Line| {
            line.section == assembly.lines[start].section && end.is_none_or(|end| (line.bytes.start as u64) < end)
        };
        (name, line, start..start + assembly.lines[start..next].iter().take_while(is_inside).count())
    };
    starts.iter().enumerate().map(extent).collect()
}

/// Only a descriptor records the wave size. Other code shows it by the width of its lane masks.
fn apparent_wave_size<'t>(lines: impl Iterator<Item = &'t str>) -> Option<u8> {
    let size = |word: &str| match word {
        "exec" | "vcc" => Some(64),
        "exec_lo" | "vcc_lo" => Some(32),
        _ if word.ends_with("saveexec_b64") => Some(64),
        _ => word.ends_with("saveexec_b32").then_some(32),
    };
    lines.flat_map(|line| line.split(';').next().unwrap_or_default().split([' ', '\t', ','])).filter_map(size).max()
}
