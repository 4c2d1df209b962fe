//! A code object, loaded as a driver would load it.

use std::ops::Range;

use gfxc_isa::Target;
pub(crate) use gfxc_object::abi::Os;
use gfxc_object::elf::{Place, Symbol as ObjectSymbol};
use gfxc_object::metadata::Value;
use gfxc_object::{Error, Object, Segment};

use crate::hardware::buffer::Descriptor;
use crate::layout;

/// The pair that ends each function's part of `.AMDGPU.config`.
const SPILLED_VGPRS: u32 = 8;
/// A driver puts the LDS symbols that it is left to place after a kernel's own variables, which start at zero.
const PLACED_LDS: u64 = 16 << 10;

pub struct Program {
    pub(crate) target: Target,
    pub(crate) os: Os,
    pub(crate) features: String,
    pub(crate) metadata: Value,
    pub(crate) legacy_pal_registers: Vec<(u32, u32)>,
    /// The end of the LDS that the loader handed out.
    pub(crate) placed_lds: u32,
    config: Vec<(u32, u32)>,
    segments: Vec<Segment>,
    /// In the order of their addresses.
    symbols: Vec<Symbol>,
}

pub(crate) struct Symbol {
    name: String,
    pub address: u64,
    pub size: u64,
    pub is_code: bool,
}

impl Program {
    /// `features` is the `-mattr` that the code was compiled with, which a code object does not record.
    pub fn load(object: &Object, features: &str) -> Result<Self, Error> {
        let scratch = Descriptor::scratch(layout::SCRATCH, 64, object.target.generation() as u32).words;
        let (mut externals, mut lds_end) = (layout::FIRST_EXTERNAL_BUFFER.., 0u64);
        let mut resolve = |symbol: &ObjectSymbol| match symbol.name.as_str() {
            "SCRATCH_RSRC_DWORD0" => Some(scratch[0].into()),
            "SCRATCH_RSRC_DWORD1" => Some(scratch[1].into()),
            _ if symbol.place == Place::Lds => {
                let address = lds_end.max(PLACED_LDS).checked_next_multiple_of(symbol.value.max(1))?;
                lds_end = address.checked_add(symbol.size).filter(|&end| end <= u32::MAX.into())?;
                Some(address)
            }
            _ => externals.next().map(layout::buffer),
        };
        let image = gfxc_object::load(object, layout::IMAGE, &mut resolve)?;
        let placed = object
            .symbols
            .iter()
            .zip(image.addresses)
            .filter(|(symbol, _)| !symbol.name.is_empty() && symbol.place != Place::Lds);
        let mut symbols: Vec<_> = placed
            .filter_map(|(symbol, address)| {
                Some(Symbol {
                    name: symbol.name.clone(),
                    address: address?,
                    size: symbol.size,
                    is_code: symbol.is_code(),
                })
            })
            .collect();
        symbols.sort_by_key(|symbol| symbol.address);
        Ok(Self {
            target: object.target,
            os: object.os,
            features: features.into(),
            metadata: object.metadata()?,
            legacy_pal_registers: object.legacy_pal_registers(),
            placed_lds: lds_end as u32,
            config: object.config(),
            segments: image.segments,
            symbols,
        })
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().find(|symbol| symbol.name == name.trim_start_matches('\u{1}'))
    }

    pub(crate) fn name_at(&self, address: u64) -> Option<&str> {
        let index = self.symbols.binary_search_by_key(&address, |symbol| symbol.address).ok()?;
        Some(&self.symbols[index].name)
    }

    /// Each section's addresses, rounded up to a dword, and whether it may be written.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (Range<u64>, bool)> {
        let end = |segment: &Segment| (segment.address + segment.bytes.len() as u64).next_multiple_of(4);
        self.segments.iter().map(move |segment| (segment.address..end(segment), segment.is_writable))
    }

    fn bytes_from(&self, address: u64) -> Option<(&Segment, &[u8])> {
        self.segments.iter().find_map(|segment| {
            let rest = segment.bytes.get(usize::try_from(address.checked_sub(segment.address)?).ok()?..)?;
            (!rest.is_empty()).then_some((segment, rest))
        })
    }

    pub(crate) fn code_at(&self, address: u64) -> Option<&[u8]> {
        self.bytes_from(address).filter(|(segment, _)| segment.is_code).map(|(_, bytes)| bytes)
    }

    pub(crate) fn byte_at(&self, address: u64) -> Option<u8> {
        self.bytes_from(address).map(|(_, bytes)| bytes[0])
    }

    /// A little-endian number. Bytes that are missing count as zero.
    pub(crate) fn number_at(&self, address: u64, size: u64) -> u64 {
        (0..size)
            .rev()
            .fold(0, |number, index| number << 8 | u64::from(self.byte_at(address.wrapping_add(index)).unwrap_or(0)))
    }

    /// The registers that `.AMDGPU.config` lists for a function. It has a part for each function, in their order.
    pub fn config_of(&self, name: &str) -> &[(u32, u32)] {
        let functions = || self.symbols.iter().filter(|symbol| symbol.is_code && !symbol.name.ends_with("$local"));
        let parts = || self.config.split_inclusive(|&(register, _)| register == SPILLED_VGPRS);
        let own = functions().zip(parts()).find(|(symbol, _)| symbol.name == name);
        own.filter(|_| functions().count() == parts().count()).map_or(&[], |(_, part)| part)
    }

    /// The function that an address lies in, and the offset into it.
    pub fn locate(&self, address: u64) -> Option<(&str, u64)> {
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.address <= address)];
        let function = before.iter().rfind(|symbol| symbol.is_code && address - symbol.address <= symbol.size)?;
        Some((&function.name, address - function.address))
    }

    /// Such as `main+0x1c`.
    pub(crate) fn describe(&self, address: u64) -> String {
        self.locate(address).map_or_else(|| format!("{address:#x}"), |(name, offset)| format!("{name}+{offset:#x}"))
    }
}
