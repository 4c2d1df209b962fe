//! A code object, loaded as a driver would load it.

use std::ops::Range;

use gfxc_isa::Target;
pub(crate) use gfxc_object::abi::Os;
use gfxc_object::elf::{Place, Symbol as ObjectSymbol};
use gfxc_object::metadata::Value;
use gfxc_object::{Assembly, Error, Object, Segment};
use rustc_hash::FxHashMap;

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

    /// Each section's addresses, rounded up to a dword where there is room, and whether it may be written.
    pub(crate) fn sections(&self) -> impl Iterator<Item = (Range<u64>, bool)> {
        self.segments.iter().map(|segment| {
            let later = self.segments.iter().map(|other| other.address).filter(|&start| start > segment.address);
            let end = later.fold(end_of(segment).next_multiple_of(4), u64::min);
            (segment.address..end, segment.is_writable)
        })
    }

    /// The name and the code of each function. Where the code has no directives, any label may be one.
    pub(crate) fn functions(&self) -> Vec<(&str, Range<u64>)> {
        let mut functions: Vec<(&str, Range<u64>)> = Vec::new();
        for segment in self.segments.iter().filter(|segment| segment.is_code) {
            let (whole, mut sized_end) = (segment.address..end_of(segment), 0);
            let symbols: Vec<_> = self.symbols.iter().filter(|symbol| whole.contains(&symbol.address)).collect();
            if symbols.first().is_none_or(|first| first.address > whole.start && !first.is_code) {
                functions.push((&segment.name, whole.clone()));
            }
            for symbol in symbols.into_iter().filter(|symbol| !symbol.name.ends_with("$local")) {
                if symbol.address >= sized_end && (symbol.is_code || symbol.size == 0) {
                    functions.push((&symbol.name, self.code_of(symbol)));
                }
                sized_end = sized_end.max(symbol.address.saturating_add(symbol.size));
            }
        }
        functions
    }

    fn code_of(&self, symbol: &Symbol) -> Range<u64> {
        // A Mesa kernel starts with an `amd_kernel_code_t` of version 1, which says where the code is.
        let has_header = self.os == Os::Mesa && self.number_at(symbol.address, 4) == 1;
        let start = symbol.address.wrapping_add(if has_header { self.number_at(symbol.address + 16, 4) } else { 0 });
        match symbol.size {
            0 => start..self.end_of_unsized(symbol.address, |_| false),
            size => start..symbol.address.saturating_add(size),
        }
    }

    /// Where a function without a `.size` ends: at the next symbol that is known to be a function, or with its section.
    pub(crate) fn end_of_unsized(&self, start: u64, is_function: impl Fn(&str) -> bool) -> u64 {
        // A function with no instructions has the address of the next.
        let here = self.symbols.iter().filter(|symbol| symbol.address == start && !symbol.name.ends_with("$local"));
        if here.filter(|symbol| symbol.is_code).count() > 1 {
            return start;
        }
        let section_end = self.bytes_from(start).map_or(start, |(segment, _)| end_of(segment));
        let mut later = self.symbols[self.symbols.partition_point(|symbol| symbol.address <= start)..].iter();
        later
            .find(|symbol| symbol.is_code || is_function(&symbol.name))
            .map_or(section_end, |next| next.address.min(section_end))
    }

    /// The code of the function that starts at `address`.
    pub(crate) fn function_at(&self, address: u64) -> Option<Range<u64>> {
        let same = self.symbols[self.symbols.partition_point(|symbol| symbol.address < address)..].iter();
        let functions = same.take_while(|symbol| symbol.address == address).filter(|symbol| symbol.is_code);
        functions.max_by_key(|symbol| symbol.size).map(|symbol| self.code_of(symbol))
    }

    /// The function that starts at `address`, or that a pointer there leads to.
    pub(crate) fn function_behind(&self, address: u64) -> Option<u64> {
        [address, self.number_at(address, 8)].into_iter().find(|&start| self.function_at(start).is_some())
    }

    pub(crate) fn kernel_wave_size(&self, name: &str) -> Option<u8> {
        let descriptor = self.symbol(&format!("{name}.kd"))?;
        Some(if self.number_at(descriptor.address + 56, 2) >> 10 & 1 == 1 { 32 } else { 64 })
    }

    pub(crate) fn has_config(&self) -> bool {
        !self.config.is_empty()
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

    /// The function, or else the label or section, that an address lies in, and the offset into it.
    pub fn locate(&self, address: u64) -> Option<(&str, u64)> {
        let before = &self.symbols[..self.symbols.partition_point(|symbol| symbol.address <= address)];
        let sized = before.iter().rfind(|symbol| symbol.is_code && address - symbol.address <= symbol.size);
        let label = before.last().filter(|label| label.size == 0 && self.code_at(address).is_some());
        let in_section = || self.bytes_from(address).map(|(segment, _)| (&*segment.name, segment.address));
        let (name, start) = sized.or(label).map(|symbol| (&*symbol.name, symbol.address)).or_else(in_section)?;
        Some((name, address - start))
    }

    /// Such as `main+0x1c`.
    pub(crate) fn describe(&self, address: u64) -> String {
        self.locate(address).map_or_else(|| format!("{address:#x}"), |(name, offset)| format!("{name}+{offset:#x}"))
    }

    /// Gives the line of `assembly` that an address belongs to. It goes by function and offset, because a linked object
    /// and its disassembly are laid out differently.
    pub fn line_finder<'a>(&'a self, assembly: &'a Assembly) -> impl Fn(u64) -> Option<u32> + 'a {
        let sections = assembly.object.sections.iter().enumerate();
        let mut starts: FxHashMap<_, _> =
            sections.map(|(index, section)| (section.name.as_str(), (index, 0))).collect();
        for symbol in &assembly.object.symbols {
            if let Place::Section(section) = symbol.place {
                starts.insert(symbol.name.as_str(), (section, symbol.value));
            }
        }
        let lines: FxHashMap<_, _> =
            assembly.lines.iter().map(|line| ((line.section, line.bytes.start as u64), line.number)).collect();
        move |address| {
            let (name, offset) = self.locate(address)?;
            let (section, start) = *starts.get(name)?;
            lines.get(&(section, start + offset)).copied()
        }
    }
}

fn end_of(segment: &Segment) -> u64 {
    segment.address + segment.bytes.len() as u64
}
