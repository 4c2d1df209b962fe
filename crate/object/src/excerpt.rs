//! A listing of one kernel, or of all, that stands on its own: it can be edited, assembled and run.
//!
//! The object is cut into *pieces* at its symbols. Those that the kernel reaches become a relocatable object, in which
//! the addresses that a linker has filled in name their symbols again. No other code is decoded.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gfxc_isa::op;

use crate::Error;
use crate::disassembler::{disassemble_with, instructions};
use crate::elf::relocation::{
    self, ABS64, GOTPCREL, GOTPCREL32_HI, GOTPCREL32_LO, REL32_HI, REL32_LO, REL64, RELATIVE64,
};
use crate::elf::{Binding, Object, Place, Relocation, Section, Symbol, SymbolKind, flag, kind, note};
use crate::line_table::LineTable;
use crate::metadata::Value;

/// A larger table would bury the code, so it is only named.
const MAX_SHOWN_DATA: u64 = 64 << 10;

/// A section, and an offset in it.
type Location = (usize, u64);

/// The listing of `function` and all that it uses, or without one of the whole object.
pub fn excerpt(object: &Object, function: Option<&str>, wave_size: Option<u8>) -> Result<String, Error> {
    let mut cutter = Cutter::new(object);
    let is_wanted = |name: &str| function.is_none_or(|wanted| name.trim_end_matches(".kd") == wanted);
    let is_root = |piece: &Piece| piece.symbols.iter().any(|&index| is_wanted(&cutter.symbols[index].name));
    let mut work: Vec<Location> = cutter.pieces.iter().filter(|(_, piece)| is_root(piece)).map(|(&at, _)| at).collect();
    if function.is_none() {
        // Code without symbols is still code.
        let named: BTreeSet<usize> = work.iter().map(|at| at.0).collect();
        let is_bare = |section: usize| object.sections[section].is_code() && !named.contains(&section);
        work.extend(cutter.pieces.keys().filter(|at| is_bare(at.0)));
    }
    if let Some(name) = function.filter(|_| work.is_empty()) {
        return Err(Error::new(format!("the object has no function `{name}`")));
    }
    let mut kept = BTreeMap::new();
    while let Some(start) = work.pop() {
        if !kept.contains_key(&start) && !cutter.is_too_large(start) {
            kept.insert(start, cutter.references(start, &mut work));
        }
    }
    let (part, lines, left_out) = cutter.gather(kept)?;
    let remark = |name: &String| format!("; The data of {} is too large to show.\n", name.escape_debug());
    Ok(left_out.iter().map(remark).collect::<String>() + &disassemble_with(&part, wave_size, &lines)?)
}

struct Piece {
    end: u64,
    /// Those that lie in it. If none is at its start, it gets one when something refers to it.
    symbols: Vec<usize>,
}

struct Cutter<'a> {
    object: &'a Object,
    /// The object's, and then those made for pieces without a name.
    symbols: Vec<Symbol>,
    pieces: BTreeMap<Location, Piece>,
    relocations: BTreeMap<Location, Relocation>,
}

impl<'a> Cutter<'a> {
    fn new(object: &'a Object) -> Cutter<'a> {
        let is_cut = |section: &Section| section.is_loaded() && section.kind != kind::NOTE && section.size() > 0;
        let sections = || object.sections.iter().enumerate().filter(|(_, section)| is_cut(section));
        let mut named: Vec<(Location, usize)> = Vec::new();
        for (index, symbol) in object.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.name.is_empty()) {
            if let Place::Section(section) = symbol.place
                && is_cut(&object.sections[section])
                && symbol.kind != SymbolKind::Section
                && symbol.value < object.sections[section].size()
            {
                named.push(((section, symbol.value), index));
            }
        }
        named.sort_by_key(|&(at, index)| (at, std::cmp::Reverse(object.symbols[index].size)));

        // Only a symbol with a size makes a piece, as code may fall through to a plain label.
        let (mut starts, mut covered): (BTreeSet<Location>, _) = (sections().map(|row| (row.0, 0)).collect(), (0, 0));
        for &((section, start), index) in named.iter().filter(|row| object.symbols[row.1].size > 0) {
            if (section, start) >= covered {
                let end = start.saturating_add(object.symbols[index].size);
                covered = (section, end.min(object.sections[section].size()));
                starts.extend([(section, start), covered]);
            }
        }
        let mut pieces = BTreeMap::new();
        for &(section, start) in starts.iter().filter(|at| at.1 < object.sections[at.0].size()) {
            let next = starts.range((section, start + 1)..(section + 1, 0)).next();
            let end = next.map_or(object.sections[section].size(), |next| next.1);
            let [first, last] = [start, end].map(|at| named.partition_point(|row| row.0 < (section, at)));
            pieces
                .insert((section, start), Piece { end, symbols: named[first..last].iter().map(|row| row.1).collect() });
        }
        let placed = |(index, section): (usize, &'a Section)| {
            section.relocations.iter().map(move |relocation| ((index, relocation.offset), *relocation))
        };
        Cutter { object, symbols: object.symbols.clone(), pieces, relocations: sections().flat_map(placed).collect() }
    }

    fn is_too_large(&self, (section, start): Location) -> bool {
        let header = &self.object.sections[section];
        !header.is_code() && header.kind != kind::NOBITS && self.pieces[&(section, start)].end - start > MAX_SHOWN_DATA
    }

    fn at_address(&self, address: u64) -> Option<Location> {
        let holds = |section: &Section| section.is_loaded() && address.wrapping_sub(section.address) < section.size();
        let index = self.object.sections.iter().position(holds)?;
        Some((index, address - self.object.sections[index].address))
    }

    /// The symbol of the piece that holds a location, and the distance from it.
    fn name_of(&mut self, (section, offset): Location) -> Option<(usize, i64)> {
        let (&(_, start), piece) = self.pieces.range_mut((section, 0)..=(section, offset)).next_back()?;
        if piece.symbols.first().is_none_or(|&first| self.symbols[first].value != start) {
            piece.symbols.insert(0, self.symbols.len());
            let name = format!("unnamed.{section}.{start:x}");
            let symbol = Symbol { name, place: Place::Section(section), value: start, ..Symbol::default() };
            let is_code = self.object.sections[section].is_code();
            self.symbols.push(if is_code {
                Symbol { kind: SymbolKind::Function, size: piece.end - start, ..symbol }
            } else {
                symbol
            });
        }
        Some((piece.symbols[0], (offset - start) as i64))
    }

    /// The piece's relocations, each by the name of what it means. The pieces that they lead to are added to `work`.
    fn references(&mut self, (section, start): Location, work: &mut Vec<Location>) -> Vec<Relocation> {
        let range = start..self.pieces[&(section, start)].end;
        let sums = self.sums_with_pc(section, range.clone());
        let stated: Vec<_> = self.relocations.range((section, start)..(section, range.end)).map(|row| *row.1).collect();
        let mut found = Vec::new();
        for relocation in stated {
            let from_pc = sums.get(&relocation.offset).map_or(0, |sum| relocation.offset - sum.pc);
            found.push(self.named(relocation, from_pc as i64).unwrap_or(relocation));
        }
        if self.object.is_linked {
            found.extend(sums.iter().filter_map(|(&offset, sum)| self.recovered(section, offset, sum, &range)));
        }
        for symbol in found.iter().filter_map(|relocation| relocation.symbol).map(|index| &self.symbols[index]) {
            if let Place::Section(section) = symbol.place {
                work.extend(self.pieces.range((section, 0)..=(section, symbol.value)).next_back().map(|row| row.0));
            }
        }
        found
    }

    /// For a relocation against a section or an address. Its addend holds `from_pc` besides the place that is meant.
    fn named(&mut self, relocation: Relocation, from_pc: i64) -> Option<Relocation> {
        let (location, kind) = match relocation.symbol.map(|index| &self.symbols[index]) {
            None if relocation.kind == RELATIVE64 => (self.at_address(relocation.addend as u64)?, ABS64),
            Some(Symbol { kind: SymbolKind::Section, place: Place::Section(section), .. }) => {
                ((*section, relocation.addend.saturating_sub(from_pc).max(0) as u64), relocation.kind)
            }
            _ => return None,
        };
        let (symbol, distance) = self.name_of(location)?;
        let addend =
            if relocation.symbol.is_some() { relocation.addend - (location.1 as i64 - distance) } else { distance };
        Some(Relocation { kind, symbol: Some(symbol), addend, ..relocation })
    }

    /// The relocation that a linker has applied at `offset`. A long branch within the piece had none.
    fn recovered(&mut self, section: usize, offset: u64, sum: &Sum, own: &Range<u64>) -> Option<Relocation> {
        let target = sum.pc.wrapping_add_signed(sum.distance);
        if own.contains(&target) && target != own.start {
            return None;
        }
        let location = self.at_address(self.object.sections[section].address.wrapping_add(target))?;
        let slot = self.relocations.get(&location).copied().filter(|_| self.object.sections[location.0].name == ".got");
        let (kinds, (symbol, distance)) = match slot {
            Some(slot) => ([GOTPCREL32_LO, GOTPCREL32_HI, GOTPCREL], (self.named(slot, 0).unwrap_or(slot).symbol?, 0)),
            None => ([REL32_LO, REL32_HI, REL64], self.name_of(location)?),
        };
        let (kind, addend) = (kinds[sum.part as usize], distance + (offset - sum.pc) as i64);
        Some(Relocation { offset, kind, symbol: Some(symbol), addend })
    }

    /// The literals that are added to the result of `s_getpc_b64`, by their offsets.
    fn sums_with_pc(&self, section: usize, range: Range<u64>) -> BTreeMap<u64, Sum> {
        let (header, mut sums) = (&self.object.sections[section], BTreeMap::new());
        let bytes = header.bytes.get(range.start as usize..range.end as usize).filter(|_| header.is_code());
        let (bytes, mut open) = (bytes.unwrap_or_default(), BTreeMap::new());
        for (place, inst) in instructions(bytes, &self.object.target) {
            let Some((inst, to)) = inst.as_ref().and_then(|inst| Some((inst, inst.destinations().first()?.reg()?)))
            else {
                continue;
            };
            let end = range.start + place.end as u64;
            let literal = bytes[place.clone()].last_chunk().filter(|_| place.len() == 8);
            match (inst.op, literal) {
                (op::S_GETPC_B64, _) => _ = open.insert(to.index, (end, None)),
                (op::S_ADD_U32, Some(literal)) => {
                    let Some((pc, low @ None)) = open.get_mut(&to.index) else { continue };
                    let distance = *low.insert(i32::from_le_bytes(*literal).into());
                    sums.insert(end - 4, Sum { pc: *pc, distance, part: Part::Low });
                }
                (op::S_ADD_NC_U64, _) if place.len() == 12 => {
                    let Some((pc, None)) = open.remove(&to.index) else { continue };
                    let distance = inst.sources().iter().find_map(|source| source.imm());
                    sums.extend(distance.map(|bits| (end - 8, Sum { pc, distance: bits as i64, part: Part::Whole })));
                }
                (op::S_ADDC_U32, _) => {
                    let Some((pc, Some(distance))) = open.remove(&to.index.wrapping_sub(1)) else { continue };
                    sums.extend(literal.map(|_| (end - 4, Sum { pc, distance, part: Part::High })));
                }
                _ => {}
            }
        }
        sums
    }

    /// The object of the kept pieces, each as a section; its line table; and the names of the data that was left out.
    fn gather(self, kept: BTreeMap<Location, Vec<Relocation>>) -> Result<(Object, LineTable, Vec<String>), Error> {
        let (whole, all_lines) = (self.object, LineTable::of(self.object));
        let mut part = Object { is_linked: false, sections: Vec::new(), symbols: Vec::new(), ..*whole };
        let (mut lines, mut indices) = (LineTable { files: all_lines.files, rows: BTreeMap::new() }, BTreeMap::new());
        for (&(section, start), relocations) in &kept {
            let (piece, index) = (&self.pieces[&(section, start)], part.sections.len());
            part.sections.push(cut(&whole.sections[section], start..piece.end, relocations));
            for &old in &piece.symbols {
                indices.insert(old, part.symbols.len());
                let symbol = self.symbols[old].clone();
                part.symbols.push(Symbol { place: Place::Section(index), value: symbol.value - start, ..symbol });
            }
            let rows = all_lines.rows.range((section, start)..(section, piece.end));
            lines.rows.extend(rows.map(|(at, row)| ((index, at.1 - start), *row)));
        }

        let mut left_out = Vec::new();
        for relocation in part.sections.iter_mut().flat_map(|section| &mut section.relocations) {
            let Some(old) = relocation.symbol else { continue };
            relocation.symbol = Some(*indices.entry(old).or_insert_with(|| {
                let mut symbol = self.symbols[old].clone();
                if let Place::Section(_) = symbol.place {
                    left_out.push(symbol.name.clone());
                    symbol = Symbol { name: symbol.name, binding: Binding::Global, ..Symbol::default() };
                }
                part.symbols.push(symbol);
                part.symbols.len() - 1
            }));
        }

        let names: BTreeSet<String> = part.symbols.iter().map(|symbol| symbol.name.clone()).collect();
        // Such as `main.num_vgpr`.
        let is_count = |symbol: &&Symbol| {
            let owner = symbol.name.rsplit_once('.').filter(|_| symbol.place == Place::Absolute);
            owner.is_some_and(|(owner, _)| names.contains(owner)) && !names.contains(&symbol.name)
        };
        part.symbols.extend(whole.symbols.iter().filter(is_count).cloned());
        part.sections.extend(whole.section(".AMDGPU.config").map(|config| Section { group: None, ..config.clone() }));
        part.sections.push(notes(whole, &names)?);
        Ok((part, lines, left_out))
    }
}

struct Sum {
    /// What `s_getpc_b64` gave, as an offset in the section.
    pc: u64,
    distance: i64,
    part: Part,
}

/// Which bits of the distance a literal holds.
#[derive(Clone, Copy)]
enum Part {
    Low,
    High,
    Whole,
}

fn cut(section: &Section, range: Range<u64>, relocations: &[Relocation]) -> Section {
    let alignment = section.alignment.min(1 << section.address.wrapping_add(range.start).trailing_zeros().min(16));
    let mut bytes = section.bytes.get(range.start as usize..range.end as usize).unwrap_or_default().to_vec();
    let moved = |relocation: &Relocation| Relocation { offset: relocation.offset - range.start, ..*relocation };
    let relocations: Vec<Relocation> = relocations.iter().map(moved).collect();
    for relocation in relocations.iter().filter(|relocation| relocation.kind != relocation::REL16) {
        bytes
            .iter_mut()
            .skip(relocation.offset as usize)
            .take(relocation::width(relocation.kind))
            .for_each(|byte| *byte = 0);
    }
    let flags = section.flags & (flag::ALLOC | flag::WRITE | flag::EXECUTE);
    let zero_bytes = range.end - range.start - bytes.len() as u64;
    Section { bytes, zero_bytes, relocations, ..Section::new(&section.name, section.kind, flags, alignment) }
}

/// The object's notes, with the metadata of only these kernels.
fn notes(object: &Object, kernels: &BTreeSet<String>) -> Result<Section, Error> {
    let (mut section, mut metadata) = (Section::new(".note", kind::NOTE, 0, 4), object.metadata()?);
    for kind in [note::ISA_NAME, note::LEGACY_PAL] {
        object.note(kind).inspect(|contents| note::write(kind, contents, &mut section.bytes));
    }
    if let Some(all) = metadata.get("amdhsa.kernels") {
        let is_kept =
            |kernel: &&Value| kernel.get(".symbol").and_then(Value::as_str).is_some_and(|kd| kernels.contains(kd));
        let kept = Value::Array(all.items().iter().filter(is_kept).cloned().collect());
        metadata.set("amdhsa.kernels", kept);
    }
    if metadata != Value::Nil {
        note::write(note::METADATA, &metadata.to_msgpack(), &mut section.bytes);
    }
    Ok(section)
}
