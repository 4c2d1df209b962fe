//! Gathers input sections into output sections.

use crate::Error;
use crate::elf::{MAX_ALIGNMENT, MAX_SECTION_BYTES, Object, Place, Section, Symbol, flag, is_in_family, kind};

/// A section whose name is one of these, a dot and more, joins that one.
const FAMILIES: [&str; 7] = [".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".init_array", ".fini_array"];

/// Holds the common symbols, which come first in `.bss`.
const COMMON: &str = ".bss.COMMON";

/// The object, with room in `.bss` for its common symbols.
pub(crate) fn place_common_symbols(object: &Object) -> Result<Object, Error> {
    let mut object = object.clone();
    let mut bss = Section::new(COMMON, kind::NOBITS, flag::ALLOC | flag::WRITE, 1);
    for symbol in object.symbols.iter_mut().filter(|symbol| symbol.place == Place::Common) {
        if symbol.value > MAX_ALIGNMENT || symbol.size > MAX_SECTION_BYTES {
            return Err(Error::new(format!("the symbol `{}` is larger than gfxc can hold", symbol.name)));
        }
        bss.alignment = bss.alignment.max(symbol.value);
        symbol.value = bss.zero_bytes.next_multiple_of(symbol.value.max(1));
        symbol.place = Place::Section(object.sections.len());
        bss.zero_bytes = symbol.value + symbol.size.max(1);
    }
    object.sections.extend(Some(bss).filter(|bss| bss.zero_bytes > 0));
    Ok(object)
}

/// The functions that run first and last are listed in these.
const ARRAYS: [&str; 2] = [".init_array", ".fini_array"];

/// For `__init_array_start` and its kin: the section, and whether it is the end.
fn array_bound(symbol: &Symbol) -> Option<(&'static str, bool)> {
    let (stem, bound) =
        symbol.name.strip_prefix("__").filter(|_| symbol.place == Place::Undefined)?.rsplit_once('_')?;
    ARRAYS.into_iter().find(|array| array[1..] == *stem && matches!(bound, "start" | "end")).zip(Some(bound == "end"))
}

/// Whether the object refers to a symbol that only merging its sections defines.
pub(crate) fn needs_array_bounds(object: &Object) -> bool {
    object.symbols.iter().any(|symbol| array_bound(symbol).is_some())
}

/// The number after an array's name, with no number last.
fn priority(section: &Section) -> u32 {
    section.name.rsplit('.').next().and_then(|suffix| suffix.parse().ok()).unwrap_or(u32::MAX)
}

pub(crate) fn merge_sections(mut object: Object) -> Object {
    let mut merged: Vec<Section> = Vec::new();
    let mut by_name = rustc_hash::FxHashMap::default();
    let mut places = vec![(0, 0); object.sections.len()];
    let mut order: Vec<usize> = (0..object.sections.len()).collect();
    for array in ARRAYS {
        let parts: Vec<usize> =
            (0..order.len()).filter(|&index| is_in_family(&object.sections[index].name, array)).collect();
        let mut sorted = parts.clone();
        sorted.sort_by_key(|&index| priority(&object.sections[index]));

        parts.into_iter().zip(sorted).for_each(|(at, index)| order[at] = index);
    }
    order.sort_by_key(|&index| object.sections[index].name != COMMON);
    for number in order {
        let (input, place) = (&object.sections[number], &mut places[number]);
        let name = FAMILIES.into_iter().find(|family| is_in_family(&input.name, family)).unwrap_or(&input.name);
        let index = *by_name.entry((name, input.kind)).or_insert_with(|| {
            merged.push(Section::new(name, input.kind, 0, 1));
            merged.len() - 1
        });
        let output = &mut merged[index];
        let offset = output.size().next_multiple_of(input.alignment);
        output.flags |= input.flags & (flag::ALLOC | flag::WRITE | flag::EXECUTE);
        output.alignment = output.alignment.max(input.alignment);
        if input.kind == kind::NOBITS {
            output.zero_bytes = offset + input.zero_bytes;
        } else {
            output.bytes.resize(offset as usize, 0);
            output.bytes.extend(&input.bytes);
        }
        for mut relocation in input.relocations.iter().copied() {
            relocation.offset = relocation.offset.wrapping_add(offset);
            output.relocations.push(relocation);
        }
        *place = (index, offset);
    }
    for symbol in &mut object.symbols {
        if let Place::Section(section) = symbol.place {
            (symbol.place, symbol.value) =
                (Place::Section(places[section].0), symbol.value.wrapping_add(places[section].1));
        } else if let Some((array, is_end)) = array_bound(symbol) {
            // An array that is missing starts and ends anywhere.
            let found = merged.iter().position(|section| section.name == array);
            let Some(section) = found.or_else(|| merged.iter().position(Section::is_loaded)) else { continue };
            let value = if is_end && found.is_some() { merged[section].size() } else { 0 };
            (symbol.place, symbol.value) = (Place::Section(section), value);
        }
    }
    Object { sections: merged, ..object }
}
