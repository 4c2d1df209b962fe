//! AMDGPU relocation types.

use gfxc_isa::Reloc;

pub const ABS32_LO: u32 = 1;
pub const ABS32_HI: u32 = 2;
pub const ABS64: u32 = 3;
pub const REL32: u32 = 4;
pub const REL64: u32 = 5;
pub const ABS32: u32 = 6;
pub const GOTPCREL: u32 = 7;
pub const GOTPCREL32_LO: u32 = 8;
pub const GOTPCREL32_HI: u32 = 9;
pub const REL32_LO: u32 = 10;
pub const REL32_HI: u32 = 11;
pub const RELATIVE64: u32 = 13;
pub const REL16: u32 = 14;

/// The types that assembly text asks for by name.
pub const NAMED: [(Reloc, u32); 9] = [
    (Reloc::Abs32Lo, ABS32_LO),
    (Reloc::Abs32Hi, ABS32_HI),
    (Reloc::Abs64, ABS64),
    (Reloc::Rel32Lo, REL32_LO),
    (Reloc::Rel32Hi, REL32_HI),
    (Reloc::Rel64, REL64),
    (Reloc::GotPcRel, GOTPCREL),
    (Reloc::GotPcRel32Lo, GOTPCREL32_LO),
    (Reloc::GotPcRel32Hi, GOTPCREL32_HI),
];

/// Whether it refers to the symbol's slot in the global offset table rather than to the symbol.
pub fn uses_got(kind: u32) -> bool {
    matches!(kind, GOTPCREL | GOTPCREL32_LO | GOTPCREL32_HI)
}

pub fn is_relative(kind: u32) -> bool {
    uses_got(kind) || matches!(kind, REL32 | REL64 | REL32_LO | REL32_HI | REL16)
}

/// How many bytes it writes.
pub fn width(kind: u32) -> usize {
    match kind {
        ABS64 | REL64 | RELATIVE64 => 8,
        REL16 => 2,
        _ => 4,
    }
}

/// Writes `target`, the addend included, at `offset` of a section that starts at `address`.
pub fn apply(kind: u32, target: u64, bytes: &mut [u8], address: u64, offset: u64) -> Result<(), &'static str> {
    let value = if is_relative(kind) { target.wrapping_sub(address.wrapping_add(offset)) } else { target };
    let value = match kind {
        ABS32_HI | GOTPCREL32_HI | REL32_HI => value >> 32,
        REL16 => {
            i16::try_from((value as i64).wrapping_sub(4) / 4).map_err(|_| "a branch cannot reach its target")? as u64
        }
        ABS32_LO..=REL32_LO | RELATIVE64 => value,
        _ => return Err("the object has a relocation of an unknown type"),
    };
    let place = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..)?.get_mut(..width(kind)));
    place.ok_or("a relocation lies outside its section")?.copy_from_slice(&value.to_le_bytes()[..width(kind)]);
    Ok(())
}
