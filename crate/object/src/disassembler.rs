//! A code object as assembly text. That of a relocatable object assembles to the same code, data and metadata.

use crate::Error;
use crate::abi::{self, Os, PalMetadata};
use crate::descriptor::{self, Descriptor};
use crate::elf::{
    Binding, MAX_STORED_BYTES, Object, Place, Relocation, Section, Symbol, SymbolKind, Visibility, flag, kind, note,
    relocation, too_large,
};
use crate::kernel_code::{self, KernelCode};
use crate::line_table::LineTable;
use crate::metadata::Value;
use crate::spelling::{Memo, Spellings};
use crate::symbol_name::symbol_name;
use gfxc_isa::vgpr_msb::{self, Mode};
use gfxc_isa::{Accepts, Features, Inst, Operand, Reloc, Target, Traits, op, validate};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::Range;

/// A kernel's own descriptor gives its wave size. `wave_size` is for other code; without it, that of the first kernel,
/// or else the processor's default.
pub fn disassemble(object: &Object, wave_size: Option<u8>) -> Result<String, Error> {
    disassemble_with(object, wave_size, &LineTable::default())
}

pub(crate) fn disassemble_with(object: &Object, wave_size: Option<u8>, lines: &LineTable) -> Result<String, Error> {
    check_length(object)?;
    let descriptors = object
        .symbols
        .iter()
        .filter_map(|symbol| Some((descriptor_kernel(object, symbol)?, object.bytes_at(symbol, descriptor::SIZE)?)));
    let kernels: Vec<(&str, u8)> = descriptors.map(|(name, bytes)| (name, descriptor::wave_size(bytes))).collect();
    let wave_size = wave_size
        .or(kernels.first().map(|kernel| kernel.1))
        .filter(|_| object.target.has(Features::WAVE32 | Features::WAVE64));
    let target = Target { wave_size: wave_size.unwrap_or(object.target.wave_size), ..object.target };
    let target = if uses_halves(object, &target) { target.naming_halves() } else { target };
    let unprotected = object.symbols.iter().filter(|symbol| symbol.visibility == Visibility::Default);
    let protected_by_descriptor = unprotected.filter_map(|symbol| descriptor_kernel(object, symbol)).collect();
    let mut printer = Printer {
        object,
        lines,
        target,
        protected_by_descriptor,
        wave_sizes: kernels.into_iter().collect(),
        spellings: [64, 32].map(|wave_size| Spellings::new(Target { wave_size, ..target })),
        out: String::new(),
    };

    let metadata = object.metadata()?;
    let module =
        abi::Module { code_object_version: object.code_object_version, ..abi::Module::new(object.os.triple(), target) };
    abi::write_header(&module, &mut printer.out);
    if let Some(id) = later_target_id(object, &metadata) {
        printer.out = printer.out.replace(&abi::target_id(&module.triple, &target), id);
    }
    for (name, number) in lines.files.iter().zip(1..) {
        _ = writeln!(printer.out, "\t.file\t{number} \"{}\"", name.as_bytes().escape_ascii());
    }
    let mut labels = vec![BTreeMap::<u64, Vec<&Symbol>>::new(); object.sections.len()];
    for symbol in object.symbols.iter().filter(|symbol| !symbol.name.is_empty() && symbol.kind != SymbolKind::File) {
        match symbol.place {
            Place::Section(section) => labels[section].entry(symbol.value).or_default().push(symbol),
            _ => printer.declare(symbol),
        }
    }
    for (index, (section, labels)) in object.sections.iter().zip(&labels).enumerate() {
        let is_shown = section.is_loaded() && section.kind != kind::NOTE && section.name != ".relro_padding"
            || section.name == ".AMDGPU.config";
        if is_shown && (section.size() > 0 || !labels.is_empty()) {
            printer.section(index, labels);
        }
    }
    printer.notes(metadata);
    Ok(printer.out)
}

/// Whether some instruction can be written only with halves, as in `v1.h`. llvm-mc takes one syntax for a whole text.
fn uses_halves(object: &Object, target: &Target) -> bool {
    let with_halves = target.naming_halves();
    let needs_halves = |inst: &Inst, _: &[u8]| {
        inst.op.operands().iter().any(|info| info.accepts.contains(Accepts::HALF))
            && validate(inst, target).is_err()
            && validate(inst, &with_halves).is_ok()
    };
    let mut memo = Memo::new(*target);
    for section in object.sections.iter().filter(|section| section.is_code() && with_halves != *target) {
        let mut rest = &section.bytes[..];
        while rest.len() >= 4 {
            let (size, false) = memo.next(rest, needs_halves).unwrap_or((4, false)) else { return true };
            rest = &rest[size..];
        }
    }
    false
}

/// The high bits of VGPRs at each instruction of the stretch; nothing if the processor has none. Where paths disagree
/// there is no one register to name, so none is.
fn vgpr_modes(stretch: &Stretch, destination: &dyn Fn(usize) -> Option<usize>, target: &Target) -> Vec<Mode> {
    if !target.has(Features::VGPR_MSB) {
        return Vec::new();
    }
    let or_nothing = |(_, inst): (_, Option<Inst>)| inst.unwrap_or_else(|| Inst::new(op::V_NOP, &[]));
    let code: Vec<Inst> = instructions(stretch.bytes_from(stretch.start), target).map(or_nothing).collect();
    let known = vgpr_msb::along_flow(&code.iter().collect::<Vec<_>>(), destination, target);
    code.iter().zip(known).map(|(inst, known)| if known.settles(inst) { known.mode } else { Mode::default() }).collect()
}

/// The target as the object's own LLVM spells it, if that is later than 22: the spelling decides some bytes.
fn later_target_id<'a>(object: &Object, metadata: &'a Value) -> Option<&'a str> {
    let id = metadata.get("amdhsa.target")?.as_str().filter(|id| id.starts_with("amdgpu") && object.os == Os::Hsa)?;
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-+:.".contains(&byte));
    (is_plain && id.ends_with(&format!("-amd-amdhsa-unknown-{}", object.target.id()))).then_some(id)
}

/// Each instruction, or dword that is none, with its offset.
pub(crate) fn instructions(bytes: &[u8], target: &Target) -> impl Iterator<Item = (Range<usize>, Option<Inst>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (inst, size) = gfxc_isa::decode(bytes.get(at..).filter(|rest| rest.len() >= 4)?, target).ok().unzip();
        let start = at;
        at += size.unwrap_or(4);
        Some((start..at, inst))
    })
}

/// A file holds a name once, but the text spells it out at each use.
fn check_length(object: &Object) -> Result<(), Error> {
    let uses = object
        .sections
        .iter()
        .flat_map(|section| section.relocations.iter().filter_map(|relocation| relocation.symbol).chain(section.group));
    if uses.map(|symbol| object.symbols[symbol].name.len() as u64).sum::<u64>() > MAX_STORED_BYTES {
        return Err(Error::new(too_large(MAX_STORED_BYTES)));
    }
    Ok(())
}

/// The kernel that this symbol is the descriptor of.
fn descriptor_kernel<'a>(object: &Object, symbol: &'a Symbol) -> Option<&'a str> {
    symbol.name.strip_suffix(".kd").filter(|_| object.os == Os::Hsa && symbol.size == descriptor::SIZE as u64)
}

struct Printer<'a> {
    object: &'a Object,
    lines: &'a LineTable,
    /// For code that is no kernel.
    target: Target,
    wave_sizes: FxHashMap<&'a str, u8>,
    /// Kernels that `.amdhsa_kernel` protects. Saying so earlier would protect their descriptors too.
    protected_by_descriptor: FxHashSet<&'a str>,
    /// In wave64 and in wave32.
    spellings: [Spellings<'a>; 2],
    out: String,
}

/// A stretch of one section, from one symbol up to the next.
struct Stretch<'a, 'b> {
    index: usize,
    section: &'a Section,
    relocations: &'b BTreeMap<u64, &'a Relocation>,
    start: u64,
    end: u64,
}

impl<'a> Stretch<'a, '_> {
    fn bytes_from(&self, at: u64) -> &'a [u8] {
        self.section.bytes.get(at as usize..self.end as usize).unwrap_or(&[])
    }
}

impl<'a> Printer<'a> {
    /// Everything about a symbol but its label.
    fn declare(&mut self, symbol: &Symbol) {
        let name = symbol_name(&symbol.name);
        let attributes = [
            (symbol.binding == Binding::Global, ".globl"),
            (symbol.binding == Binding::Weak, ".weak"),
            (symbol.visibility == Visibility::Hidden, ".hidden"),
            (symbol.visibility == Visibility::Internal, ".internal"),
            (
                symbol.visibility == Visibility::Protected
                    && !self.protected_by_descriptor.contains(symbol.name.as_str()),
                ".protected",
            ),
        ];
        for (_, directive) in attributes.into_iter().filter(|row| row.0) {
            _ = writeln!(self.out, "\t{directive}\t{name}");
        }
        _ = match (symbol.place, symbol.kind) {
            (Place::Absolute, _) => writeln!(self.out, "\t.set {name}, {}", symbol.value as i64),
            (Place::Common, _) => writeln!(self.out, "\t.comm\t{name},{},{}", symbol.size, symbol.value.max(1).ilog2()),
            (Place::Lds, _) => writeln!(self.out, "\t.amdgpu_lds {name}, {}, {}", symbol.size, symbol.value),
            (_, SymbolKind::Function) => writeln!(self.out, "\t.type\t{name},@function"),
            (_, SymbolKind::Object) => writeln!(self.out, "\t.type\t{name},@object"),
            (_, SymbolKind::Kernel) => writeln!(self.out, "\t.amdgpu_hsa_kernel {name}"),
            _ => Ok(()),
        };
        if matches!(symbol.place, Place::Section(_)) && symbol.size > 0 {
            _ = writeln!(self.out, "\t.size\t{name}, {}", symbol.size);
        }
    }

    fn section_header(&mut self, index: usize) {
        let section = &self.object.sections[index];
        let letters: String = flag::LETTERS.iter().filter(|row| section.flags & row.1 != 0).map(|row| row.0).collect();
        let kind = kind::NAMES.iter().find(|row| row.1 == section.kind).map_or("progbits", |row| row.0);
        _ = write!(self.out, "\n\t.section\t{},\"{letters}\",@{kind}", symbol_name(&section.name));
        if section.flags & flag::MERGE != 0 {
            _ = write!(self.out, ",{}", section.entry_size);
        }
        if let Some(signature) = section.group {
            _ = write!(self.out, ",{},comdat", symbol_name(&self.object.symbols[signature].name));
        }
        _ = writeln!(self.out, "\n\t.p2align\t{}\n.Lsection{index}:", section.alignment.ilog2());
    }

    fn section(&mut self, index: usize, labels: &BTreeMap<u64, Vec<&Symbol>>) {
        self.section_header(index);
        let section = &self.object.sections[index];
        let relocations = &section.relocations.iter().map(|relocation| (relocation.offset, relocation)).collect();
        let starts: BTreeSet<u64> =
            labels.keys().copied().chain([0, section.size()]).filter(|&start| start <= section.size()).collect();
        let mut target = self.target;
        for (&start, end) in starts.iter().zip(starts.iter().copied().skip(1).chain([section.size()])) {
            let mut stretch = Stretch { index, section, relocations, start, end };
            // A section of zeros may be gigabytes long, whatever its flags say.
            let mut is_code = section.is_code() && section.kind != kind::NOBITS;
            for symbol in labels.get(&start).into_iter().flatten() {
                if symbol.is_code() {
                    target.wave_size =
                        self.wave_sizes.get(symbol.name.as_str()).copied().unwrap_or(self.target.wave_size);
                }
                is_code &= symbol.kind != SymbolKind::Object;
                self.label(symbol, &mut stretch, &mut target);
            }
            if is_code { self.code(&stretch, &target) } else { self.data(&stretch) }
        }
    }

    /// Prints the symbol, and any record that it stands for, which the stretch then starts after.
    fn label(&mut self, symbol: &Symbol, stretch: &mut Stretch, target: &mut Target) {
        let bytes = stretch.bytes_from(stretch.start);
        if let Some((kernel, bytes)) = descriptor_kernel(self.object, symbol).zip(bytes.first_chunk()) {
            Descriptor::from_bytes(*bytes, target).write(
                kernel,
                target,
                self.object.code_object_version,
                &mut self.out,
            );
            stretch.start += descriptor::SIZE as u64;
            return;
        }
        self.declare(symbol);
        _ = writeln!(self.out, "{}:", symbol_name(&symbol.name));
        if let Some(header) = bytes.first_chunk().filter(|_| symbol.kind == SymbolKind::Kernel) {
            target.wave_size = descriptor::wave_size(header);
            KernelCode(*header).write(&mut self.out);
            stretch.start += kernel_code::SIZE as u64;
        }
    }

    /// What a relocation refers to, as an expression. A bare name is absolute in data, and relative in a literal.
    fn reference(&self, relocation: &Relocation, is_literal: bool) -> String {
        let name = match relocation.symbol.map(|index| &self.object.symbols[index]) {
            Some(Symbol { kind: SymbolKind::Section, place: Place::Section(index), .. }) => format!(".Lsection{index}"),
            Some(symbol) => symbol_name(&symbol.name),
            None => return format!("{:#x}", relocation.addend),
        };
        let reloc = relocation::NAMED
            .iter()
            .find(|row| row.1 == relocation.kind && (is_literal || row.0 != Reloc::Abs64))
            .map_or(Reloc::Plain, |row| row.0);
        let addend = if relocation.addend == 0 { String::new() } else { format!("{:+}", relocation.addend) };
        format!("{name}{}{addend}", reloc.suffix())
    }

    /// Prints those that come before the first eight zeros, and counts them. Tables of megabytes come through here,
    /// which `write!` is too slow for.
    fn dwords(&mut self, bytes: &[u8]) -> usize {
        let (dwords, _) = bytes.as_chunks::<4>();
        let count = dwords.windows(2).position(|pair| pair == [[0; 4]; 2]).unwrap_or(dwords.len());
        let mut text = b"\t.long\t0x00000000\n".repeat(count);
        for (line, &dword) in text.as_chunks_mut::<18>().0.iter_mut().zip(dwords) {
            for (digit, place) in line[9..17].iter_mut().zip((0..8).rev()) {
                *digit = b"0123456789abcdef"[(u32::from_le_bytes(dword) >> (4 * place) & 15) as usize];
            }
        }
        self.out.push_str(str::from_utf8(&text).expect("it is ASCII"));
        count
    }

    fn data(&mut self, stretch: &Stretch) {
        let mut at = stretch.start;
        while at < stretch.end {
            let next = stretch.relocations.range(at..stretch.end).next();
            let plain = next.map_or(stretch.end, |(&offset, _)| offset) - at;
            let bytes = stretch.bytes_from(at);
            let zeros = if bytes.is_empty() {
                plain
            } else {
                bytes.iter().take(plain as usize).take_while(|&&byte| byte == 0).count() as u64
            };
            let dwords = self.dwords(&bytes[..bytes.len().min(plain as usize)]);
            if dwords > 0 {
                at += 4 * dwords as u64;
                continue;
            }
            let (line, size) = match next {
                Some((_, relocation)) if plain == 0 => {
                    let width = relocation::width(relocation.kind) as u64;
                    let from_here = if relocation.kind == relocation::REL32 { "-." } else { "" };
                    (
                        format!(
                            "{}\t{}{from_here}",
                            if width == 8 { ".quad" } else { ".long" },
                            self.reference(relocation, false)
                        ),
                        width.max(4),
                    )
                }
                _ if zeros >= 8 || bytes.is_empty() => (format!(".zero\t{zeros}"), zeros),
                _ => (format!(".byte\t{:#04x}", bytes[0]), 1),
            };
            _ = writeln!(self.out, "\t{line}");
            at += size;
        }
    }

    fn code(&mut self, stretch: &Stretch<'a, '_>, target: &Target) {
        let size_index = usize::from(target.is_wave32());
        let (mut listing, mut at) = (Vec::new(), stretch.start);
        while stretch.bytes_from(at).len() >= 4 {
            let (size, spelling) = self.spellings[size_index].next(stretch.bytes_from(at));
            listing.push((at, spelling));
            at += size as u64;
        }
        let destination = |index: usize| {
            let (at, distance) = (listing[index].0, listing[index].1?.distance?);
            listing.binary_search_by_key(&at.wrapping_add_signed(4 + 4 * i64::from(distance)), |row| row.0).ok()
        };
        let mut has_label = vec![false; listing.len()];
        (0..listing.len()).filter_map(destination).for_each(|index| has_label[index] = true);
        let label = |index: usize| format!(".L{}_{:x}", stretch.index, stretch.section.address + listing[index].0);
        let modes = vgpr_modes(stretch, &destination, target);
        let is_plain = self.lines.rows.is_empty() && stretch.relocations.range(stretch.start..at).next().is_none();

        let ends = listing.iter().skip(1).map(|row| row.0).chain([at]);
        for (index, (&(start, spelling), end)) in listing.iter().zip(ends).enumerate() {
            if has_label[index] {
                _ = writeln!(self.out, "{}:", label(index));
            }
            if !is_plain && let Some([file, line, column]) = self.lines.rows.get(&(stretch.index, start)) {
                _ = writeln!(self.out, "\t.loc\t{} {line} {column}", file + 1);
            }
            let (own, mode) = (Stretch { start, end, ..*stretch }, modes.get(index).copied().unwrap_or_default());
            let branch = destination(index).map(label);
            let is_as_spelt =
                mode == Mode::default() && (is_plain || own.relocations.range(start..end).next().is_none());
            match spelling.filter(|_| is_as_spelt) {
                Some(spelling) => self.spellings[size_index].write(spelling, branch.as_deref(), &mut self.out),
                None => self.instruction(&own, mode, branch, target),
            }
        }
        self.data(&Stretch { start: at, ..*stretch });
    }

    /// The stretch holds its bytes. They are shown as data if they are none, or its text would assemble to any others.
    fn instruction(&mut self, stretch: &Stretch, mode: Mode, branch: Option<String>, target: &Target) {
        let bytes = stretch.bytes_from(stretch.start);
        let Ok((inst, _)) = gfxc_isa::decode(bytes, target) else { return self.data(stretch) };
        let relocation = stretch.relocations.range(stretch.start..stretch.end).next();
        let relocation = relocation.map(|found| self.reference(found.1, true));
        // A literal with the value of an inline constant must say that it is one.
        let literal = bytes.last_chunk().filter(|_| bytes.len() > gfxc_isa::size(&inst, target) as usize);
        let literal = literal.map(|dword| format!("lit({:#x})", u32::from_le_bytes(*dword)));
        let symbolic = relocation.or(branch).or(literal);
        let shown = if symbolic.is_some() { with_symbol(&inst, bytes, target) } else { inst.clone() };
        let mut text = String::new();
        let names = |_, out: &mut String| out.push_str(symbolic.as_deref().unwrap_or(""));
        gfxc_isa::print(&vgpr_msb::resolve(&shown, mode), target, &names, &mut text);
        if gfxc_isa::reassembles(if inst.op.is(Traits::BRANCH) { &inst } else { &shown }, bytes, target) {
            self.out.extend(["\t", &text, "\n"]);
        } else {
            _ = writeln!(self.out, "\t; no text gives these bytes; the nearest is: {text}");
            self.data(stretch);
        }
    }

    fn notes(&mut self, metadata: Value) {
        let object = self.object;
        self.out.push('\n');
        if let Some(name) = object.note(note::ISA_NAME) {
            _ = writeln!(self.out, "\t.amd_amdgpu_isa \"{}\"", name.escape_ascii());
        }
        abi::write_pal_metadata(&PalMetadata::Legacy(object.legacy_pal_registers()), &mut self.out);
        match (object.note(note::METADATA), object.os) {
            (None, _) => {}
            (_, Os::Pal) => abi::write_pal_metadata(&PalMetadata::Tree(metadata), &mut self.out),
            _ => abi::write_hsa_metadata(&metadata, &mut self.out),
        }
    }
}

/// The instruction with a symbol in place of its branch target or literal.
fn with_symbol(inst: &Inst, bytes: &[u8], target: &Target) -> Inst {
    // A literal that waits for its relocation may look like an inline constant. Change it, and see what follows.
    let (mut changed, mut inst) = (bytes.to_vec(), inst.clone());
    changed[bytes.len() - 4] ^= 1;
    if let Ok((other, _)) = gfxc_isa::decode(&changed, target) {
        let pairs = inst.operands.iter_mut().zip(other.operands);
        pairs
            .filter(|(operand, other)| other.imm().is_some() && **operand != *other)
            .for_each(|(operand, _)| *operand = Operand::label(0));
    }
    inst
}
