//! Places an object in memory, as a driver would.

use crate::Error;
use crate::elf::{MAX_STORED_BYTES, Object, Place, Section, Symbol, relocation, too_large};
use crate::link::{merge_sections, needs_array_bounds, place_common_symbols};
use rustc_hash::FxHashMap;

/// A relocated object. Its target, OS, metadata and `.AMDGPU.config` are those of the [`Object`].
#[derive(Clone, Debug)]
pub struct Image {
    pub segments: Vec<Segment>,
    /// The address of each of [`Object::symbols`] that has one.
    pub addresses: Vec<Option<u64>>,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
    pub is_writable: bool,
    pub is_code: bool,
}

impl Image {
    /// The address of the symbol with this name. A kernel's descriptor is at `NAME.kd`.
    pub fn address_of(&self, object: &Object, name: &str) -> Option<u64> {
        object.symbols.iter().zip(&self.addresses).find_map(|(symbol, address)| address.filter(|_| symbol.name == name))
    }
}

/// Loads a relocatable or linked object at `base`, which should be aligned to a page.
///
/// `resolve` is asked once for each symbol that is undefined, such as `SCRATCH_RSRC_DWORD0`, or in LDS. An LDS symbol
/// has its size in `size` and its alignment in `value`. Only a symbol that a relocation needs must get an answer.
pub fn load(object: &Object, base: u64, resolve: &mut dyn FnMut(&Symbol) -> Option<u64>) -> Result<Image, Error> {
    let object = place_common_symbols(object)?;
    let object = &if needs_array_bounds(&object) && !object.is_linked { merge_sections(object) } else { object };
    let mut end = base;
    let mut starts = Vec::new();
    for section in &object.sections {
        let start = if object.is_linked { base + section.address } else { end.next_multiple_of(section.alignment) };
        starts.push(section.is_loaded().then_some(start));
        end = end.max(if section.is_loaded() { start + section.size() } else { end });
    }
    // The sections of a damaged file may overlap, and each gets bytes of its own.
    let total: u64 = object.sections.iter().filter(|section| section.is_loaded()).map(Section::size).sum();
    if total.max(end - base) > MAX_STORED_BYTES {
        return Err(Error::new(too_large(MAX_STORED_BYTES)));
    }
    let address = |symbol: &Symbol| match symbol.place {
        Place::Section(section) => starts[section].map(|start| start.wrapping_add(symbol.value)),
        Place::Absolute => Some(symbol.value),
        _ => resolve(symbol),
    };
    let addresses: Vec<Option<u64>> = object.symbols.iter().map(address).collect();

    let mut got = Segment {
        name: ".got".into(),
        address: end.next_multiple_of(8),
        bytes: Vec::new(),
        is_writable: false,
        is_code: false,
    };
    let mut slots = FxHashMap::default();
    let mut segments = Vec::new();
    for (section, &start) in object.sections.iter().zip(&starts) {
        let Some(start) = start.filter(|_| section.size() > 0) else { continue };
        let mut bytes = section.bytes.clone();
        bytes.resize(section.size() as usize, 0);
        for relocation in &section.relocations {
            let undefined =
                |index: usize| Error::new(format!("the symbol `{}` is not defined", object.symbols[index].name));
            let mut target = match relocation.symbol {
                Some(index) => addresses[index].ok_or_else(|| undefined(index))?,
                None => base * u64::from(relocation.kind == relocation::RELATIVE64),
            };
            if relocation::uses_got(relocation.kind) {
                target = *slots.entry(target).or_insert_with(|| {
                    got.bytes.extend(target.to_le_bytes());
                    got.address + got.bytes.len() as u64 - 8
                });
            }
            relocation::apply(
                relocation.kind,
                target.wrapping_add_signed(relocation.addend),
                &mut bytes,
                start,
                relocation.offset,
            )?;
        }
        let (name, is_writable, is_code) = (section.name.clone(), section.is_writable(), section.is_code());
        segments.push(Segment { name, address: start, bytes, is_writable, is_code });
    }
    segments.extend(Some(got).filter(|got| !got.bytes.is_empty()));
    Ok(Image { segments, addresses })
}
