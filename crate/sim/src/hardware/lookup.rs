//! `v_perm_pk16`, which looks sixteen indices up in a table of sixteen elements.

use super::bits::Bits;

/// The field of `width` bits, at most 32, that is number `index` in a string of dwords.
pub(crate) fn element(dwords: &[Bits], width: u32, index: u32) -> Bits {
    let dword = |at: u32| dwords.get(at as usize).copied().unwrap_or(Bits::UNDEFINED).low(32);
    let (first, offset) = (index * width / 32, index * width % 32);
    (dword(first) | dword(first + 1) << 32).field(offset, width)
}

/// The dwords that hold `elements`, each `width` bits wide, side by side.
pub(crate) fn pack(elements: impl Iterator<Item = Bits>, width: u32) -> Vec<Bits> {
    let (mut dwords, mut pending, mut filled) = (Vec::new(), Bits::ZERO, 0);
    for element in elements {
        (pending, filled) = (pending | element.low(width) << filled, filled + width);
        if filled >= 32 {
            dwords.push(pending.low(32));
            (pending, filled) = (pending >> 32, filled - 32);
        }
    }
    dwords.extend((filled > 0).then_some(pending));
    dwords
}

/// The width of an element, if `name` is the instruction's or the intrinsic's.
pub(crate) fn width_named(name: &str) -> Option<u32> {
    let rest = name.strip_prefix("v_perm_pk16_b").or_else(|| name.strip_prefix("perm.pk16.b"))?;
    rest.get(..1)?.parse().ok()
}

/// Each source is given as dwords. The second holds the start of the table, and the first its end.
pub(crate) fn look_up(width: u32, [high, low, indices]: [Vec<Bits>; 3]) -> Vec<Bits> {
    let table = [low, high].concat();
    let chosen = (0..16).map(|item| element(&indices, 4, item));
    pack(chosen.map(|index| element(&table, width, index.value as u32).chosen_by(index)), width)
}
