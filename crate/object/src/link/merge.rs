//! Gathers input sections into output sections.

use crate::Error;
use crate::elf::{MAX_ALIGNMENT, MAX_SECTION_BYTES, Object, Place, Section, flag, is_in_family, kind};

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

pub(super) fn merge_sections(mut object: Object) -> Object {
    let mut merged: Vec<Section> = Vec::new();
    let mut by_name = rustc_hash::FxHashMap::default();
    let mut places = vec![(0, 0); object.sections.len()];
    let mut inputs: Vec<_> = object.sections.iter().zip(&mut places).collect();
    inputs.sort_by_key(|(input, _)| input.name != COMMON);
    for (input, place) in inputs {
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
        }
    }
    Object { sections: merged, ..object }
}
