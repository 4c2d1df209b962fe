//! Links one relocatable object into a loadable code object, laid out as `ld.lld -shared` does.

mod dynamic;
mod merge;
mod segments;

pub(crate) use merge::{merge_sections, needs_array_bounds, place_common_symbols};

use crate::Error;
use crate::elf::write::{Entry, add_symbol_table, put_relocation};
use crate::elf::{
    Binding, FIRST_RESERVED_INDEX, Object, Place, Relocation, Section, Symbol, SymbolKind, Visibility, flag, kind,
    relocation,
};
use dynamic::DynamicSymbols;

/// The bytes of a `.hsaco`. Undefined symbols are left to the loader.
pub fn link(object: &Object) -> Result<Vec<u8>, Error> {
    if object.is_linked {
        return Err("the object is already linked".into());
    }
    let mut object = merge_sections(place_common_symbols(object)?);
    add_global_offset_table(&mut object);
    let dynamic_symbols = DynamicSymbols::of(&object.symbols);
    let (mut relocation_count, mut relative_count) = (0, 0);
    for relocation in
        object.sections.iter().filter(|section| section.is_loaded()).flat_map(|section| &section.relocations)
    {
        if let Some(kind) = dynamic_kind(relocation, &object.symbols)? {
            relocation_count += 1;
            relative_count += usize::from(kind == relocation::RELATIVE64);
        }
    }
    object.sections.extend(dynamic_symbols.blank_tables(relocation_count, relative_count));

    let (mut entries, mut symbols) = segments::arrange(&mut object);
    if entries.len() as u64 >= FIRST_RESERVED_INDEX {
        return Err("cannot link: there are more sections than a dynamic symbol can name".into());
    }
    let segment_headers = segments::assign_addresses(&mut entries);
    let left_to_loader = relocate(&mut entries, &symbols, &dynamic_symbols)?;
    dynamic_symbols.fill_tables(&mut entries, &symbols, left_to_loader, relative_count);

    symbols.retain(|symbol| symbol.kind != SymbolKind::Section);
    for symbol in symbols.iter_mut().filter(|symbol| !is_exported(symbol)) {
        symbol.binding = Binding::Local;
    }
    add_symbol_table(&mut entries, &symbols);
    Ok(object.write_file(entries, &segment_headers))
}

fn is_exported(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local && matches!(symbol.visibility, Visibility::Default | Visibility::Protected)
}

/// Whether another code object may supply the definition.
fn is_preemptible(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local && symbol.visibility == Visibility::Default
}

/// Gives each symbol that is reached through the table a slot, and points those relocations at the slot.
fn add_global_offset_table(object: &mut Object) {
    let mut got = Section::new(".got", kind::PROGBITS, flag::ALLOC | flag::WRITE, 8);
    let through_got = object
        .sections
        .iter_mut()
        .flat_map(|section| &mut section.relocations)
        .filter(|relocation| relocation::uses_got(relocation.kind));
    let mut users: Vec<&mut Relocation> = through_got.collect();
    // Slots follow the symbol table, with local symbols last.
    let rank =
        |symbol: Option<usize>| (symbol.is_none_or(|index| object.symbols[index].binding == Binding::Local), symbol);
    users.sort_by_key(|relocation| rank(relocation.symbol));
    for relocation in users {
        if got.relocations.last().is_none_or(|slot| slot.symbol != relocation.symbol) {
            got.relocations.push(Relocation {
                offset: got.size(),
                kind: relocation::ABS64,
                symbol: relocation.symbol,
                addend: 0,
            });
            got.bytes.extend([0; 8]);
        }
        (relocation.symbol, relocation.addend) =
            (Some(object.symbols.len()), relocation.addend.wrapping_add_unsigned(got.size() - 8));
    }
    if got.size() > 0 {
        object.symbols.push(Symbol {
            place: Place::Section(object.sections.len()),
            kind: SymbolKind::Section,
            ..Symbol::default()
        });
        object.sections.push(got);
    }
}

/// The relocation that the loader must apply in place of this one, if the linker cannot settle it.
fn dynamic_kind(relocation: &Relocation, symbols: &[Symbol]) -> Result<Option<u32>, Error> {
    let Some(symbol) = relocation.symbol.map(|index| &symbols[index]) else { return Ok(None) };
    let refuse = |why: &str| {
        Err(Error::new(format!("cannot link: `{}` {why}", symbol.name))
            .with_help("write a relocatable object with -filetype=obj"))
    };
    match (symbol.place, relocation.kind) {
        (Place::Lds, _) => refuse("is in LDS, where only the driver can place it"),
        (_, relocation::ABS64) if is_preemptible(symbol) => Ok(Some(relocation::ABS64)),
        (Place::Undefined, _) => refuse("is not defined"),
        (Place::Absolute, kind) if !relocation::is_relative(kind) => Ok(None),
        (_, relocation::ABS64) => Ok(Some(relocation::RELATIVE64)),
        (Place::Section(_), kind) if relocation::is_relative(kind) => Ok(None),
        _ => refuse("is used in a way that depends on where the code is loaded"),
    }
}

/// Applies what it can, and gives the contents of `.rela.dyn`.
fn relocate(entries: &mut [Entry], symbols: &[Symbol], dynamic_symbols: &DynamicSymbols) -> Result<Vec<u8>, Error> {
    let starts: Vec<u64> = entries.iter().map(|entry| entry.section.address).collect();
    let address = |symbol: &Symbol| {
        symbol.value.wrapping_add(if let Place::Section(section) = symbol.place { starts[section] } else { 0 })
    };
    let mut left = Vec::new();
    for Entry { section, .. } in entries {
        for relocation in std::mem::take(&mut section.relocations) {
            let target =
                relocation.symbol.map_or(0, |index| address(&symbols[index])).wrapping_add_signed(relocation.addend);
            let at = section.address.wrapping_add(relocation.offset);
            match if section.is_loaded() { dynamic_kind(&relocation, symbols)? } else { None } {
                Some(kind @ relocation::RELATIVE64) => left.push((0, at, kind, target as i64)),
                Some(kind) => left.push((
                    relocation.symbol.map_or(0, |index| dynamic_symbols.index_of(index)),
                    at,
                    kind,
                    relocation.addend,
                )),
                None => {
                    relocation::apply(relocation.kind, target, &mut section.bytes, section.address, relocation.offset)?
                }
            }
        }
    }
    left.sort_unstable();
    let mut table = Vec::new();
    left.into_iter().for_each(|(symbol, at, kind, addend)| put_relocation(&mut table, true, at, kind, symbol, addend));
    Ok(table)
}
