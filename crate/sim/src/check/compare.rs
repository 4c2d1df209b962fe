//! Compares what the interpreter and the simulator left: memory, results and exports.

use gfxc_ir::Type;
use gfxc_isa::Features;

use super::inputs::place_of;
use crate::float::Format;
use crate::hardware::bits::Bits;
use crate::interpreter::arithmetic::real::is_near;
use crate::interpreter::memory::part::{Part, encode};
use crate::interpreter::memory::{Cell, ObjectKind};
use crate::interpreter::symbols::is_observable;
use crate::interpreter::value::{Note, Scalar};
use crate::interpreter::{Outcome, Subject};
use crate::launch::{Launch, Space};
use crate::layout;
use crate::machine::dispatch::Run;
use crate::machine::memory::{Byte, join, swizzle};
use crate::pages::PAGE;

/// How many bytes were compared, or what differs.
type Comparison = Result<usize, String>;

pub(super) fn compare(subject: &Subject, launch: &Launch, outcome: &Outcome, run: &mut Run) -> Comparison {
    let compared =
        written_memory(subject, launch, outcome, run)? + results(subject, outcome, run)? + exports(outcome, run)?;
    unwritten_memory(outcome, run)?;
    Ok(compared)
}

/// Compares bytes that start at a scalar's start. On a difference, gives the index of the first byte of the scalar.
fn compare_bytes(expected: &[Part], actual: &[Byte]) -> Result<usize, usize> {
    let mut compared = 0;
    for (index, (part, byte)) in expected.iter().zip(actual).enumerate() {
        match part.note {
            Note::Exact if (part.value ^ byte.value | byte.undefined) & !part.undefined != 0 => return Err(index),
            Note::Exact => compared += usize::from(part.undefined != 0xff),
            Note::Near(format, ulps) if part.index.0 == 0 => {
                let range = index..index + usize::from(part.index.1);
                let is_whole = |parts: &&[Part]| {
                    parts.iter().zip(0..).all(|(other, at)| other.note == part.note && other.index.0 == at)
                };
                let Some(parts) = expected.get(range.clone()).filter(is_whole) else { continue };
                if !join(&actual[range]).defined().is_some_and(|bits| is_near(format, bits_of(parts).value, ulps, bits))
                {
                    return Err(index);
                }
                compared += parts.len();
            }
            _ => {}
        }
    }
    Ok(compared)
}

fn bits_of(parts: &[Part]) -> Bits {
    let byte = |part: &Part| {
        if matches!(part.note, Note::Exact | Note::Near(..)) {
            Byte { value: part.value, undefined: part.undefined }
        } else {
            Byte::UNDEFINED
        }
    };
    join(&parts.iter().map(byte).collect::<Vec<_>>())
}

/// Both sides of the float, or else of the dword, that differs at `index`.
fn contrast(expected: &[Part], actual: &[Byte], index: usize) -> (usize, String) {
    let (start, size) = match expected[index].note {
        Note::Near(..) => (index, usize::from(expected[index].index.1)),
        _ => (index & !3, (expected.len() - (index & !3)).min(4)),
    };
    let (wanted, got) = (bits_of(&expected[start..start + size]), join(&actual[start..start + size]));
    let text = match expected[index].note {
        Note::Near(format, ulps) => {
            let got = got.defined().map_or("undefined".into(), |bits| format!("{:?}", format.widen(bits)));
            format!("the IR gives {:?} (within {ulps:.1} ulp), the machine code {got}", format.widen(wanted.value))
        }
        _ => format!(
            "the IR gives {}, the machine code {}",
            hexadecimal(wanted, wanted, size),
            hexadecimal(got, wanted, size)
        ),
    };
    (start, text)
}

/// With `?` for a digit that is undefined. Within a digit, bits that are undefined in `wanted` count as zero.
fn hexadecimal(bits: Bits, wanted: Bits, size: usize) -> String {
    let digit = |index: u32| {
        let (digit, open) = (bits.field(4 * index, 4), wanted.field(4 * index, 4).undefined);
        let digit = if open == 15 { digit } else { digit & Bits::known(!open) };
        digit.defined().and_then(|digit| char::from_digit(digit as u32, 16)).unwrap_or('?')
    };
    "0x".chars().chain((0..2 * size as u32).rev().map(digit)).collect()
}

fn is_visible(outcome: &Outcome, key: u64, cell: &Cell) -> bool {
    let object = outcome.memory.objects.get(cell.owner.wrapping_sub(1) as usize);
    cell.is_written()
        && object.is_none_or(|object| matches!(object.kind, ObjectKind::Global { .. }) && is_observable(key))
}

fn written_memory(subject: &Subject, launch: &Launch, outcome: &Outcome, run: &mut Run) -> Comparison {
    let (memory, threads, mut compared) = (&outcome.memory, launch.threads_per_group(&subject.target), 0);
    for key in memory.cells.page_addresses() {
        let Some(cells) =
            memory.cells.page(key).filter(|cells| cells.iter().any(|cell| is_visible(outcome, key, cell)))
        else {
            continue;
        };
        let (space, start) = place_of(key, threads);
        let mut actual = [Byte::UNDEFINED; PAGE];
        match space {
            Space::Global => run.memory.visit(subject.program, start, PAGE, |index, cell| actual[index] = *cell),
            Space::Lds { group } => {
                let lds = run.lds.get(group as usize).into_iter().flatten().skip(start as usize);
                actual.iter_mut().zip(lds).for_each(|(byte, cell)| *byte = *cell);
            }
            Space::Private { lane } => {
                let lanes = subject.target.wave_size.into();
                actual =
                    std::array::from_fn(|index| run.scratch.get(swizzle(start + index as u64, lane as usize, lanes)));
            }
        }
        let expected: [Part; PAGE] = std::array::from_fn(|index| match &cells[index] {
            cell if !is_visible(outcome, key, cell) => cell.initial.map_or(Part::UNDEFINED, Part::known),
            cell => memory.rivals.get(&(key + index as u64)).map_or(cell.part, |rivals| closest(rivals, actual[index])),
        });
        compare_bytes(&expected, &actual).map_err(|index| {
            let (offset, values) = contrast(&expected, &actual, index);
            let writer = cells[index]
                .writer()
                .map_or(String::new(), |thread| format!(", written by {}", lane_name(thread, threads)));
            format!("at {}{writer}: {values}", describe_address(launch, space, start + offset as u64))
        })?;
        let is_defined = |&index: &usize| {
            matches!(expected[index].note, Note::Exact | Note::Near(..)) && expected[index].undefined != 0xff
        };
        compared += (0..PAGE).filter(|&index| cells[index].is_written()).filter(is_defined).count();
    }
    Ok(compared)
}

/// Of the values that unordered lanes left in one byte, the one to hold the machine's against.
fn closest(rivals: &[(u16, Part)], actual: Byte) -> Part {
    let parts = || rivals.iter().map(|&(_, part)| part);
    match parts().find(|part| part.note != Note::Exact || compare_bytes(&[*part], &[actual]).is_ok()) {
        Some(part) if part.note != Note::Exact && parts().any(|other| other != part) => Part::UNDEFINED,
        found => found.unwrap_or(rivals[0].1),
    }
}

fn lane_name(thread: u16, threads_per_group: u32) -> String {
    match (u32::from(thread) / threads_per_group, u32::from(thread) % threads_per_group) {
        (0, lane) => format!("lane {lane}"),
        (group, lane) => format!("lane {lane} of group {group}"),
    }
}

fn describe_address(launch: &Launch, space: Space, address: u64) -> String {
    let pointer = |index: usize| Some(u64::from_le_bytes(launch.argument(index, 0).try_into().ok()?));
    let mut offsets =
        (0..launch.arguments.len()).filter_map(|index| Some((index, address.wrapping_sub(pointer(index)?) as i64)));
    match (space, offsets.find(|(_, offset)| offset.unsigned_abs() < 1 << 32)) {
        (Space::Global, Some((index, offset))) => format!("{address:#x} (argument {index} {offset:+})"),
        (Space::Global, None) => format!("{address:#x}"),
        (Space::Lds { .. }, _) => format!("LDS address {address}"),
        (Space::Private { .. }, _) => format!("private address {address}"),
    }
}

/// The machine code must not change a byte of the inputs' memory that the IR does not write.
fn unwritten_memory(outcome: &Outcome, run: &Run) -> Result<(), String> {
    for start in run.memory.pages.page_addresses().into_iter().filter(|&start| start >= layout::BUFFER_SPACING) {
        let (Some(bytes), cells) = (run.memory.pages.page(start), outcome.memory.cells.page(start)) else { continue };
        let is_changed = |index: usize| match cells.map(|cells| &cells[index]) {
            Some(cell) if cell.is_written() => false,
            cell => bytes[index] != cell.and_then(|cell| cell.initial).map_or(Byte::UNDEFINED, Byte::known),
        };
        if let Some(index) = (0..PAGE).find(|&index| is_changed(index) && run.memory.is_writable(start + index as u64))
        {
            return Err(format!("at {:#x}: the machine code writes a byte that the IR does not", start + index as u64));
        }
    }
    Ok(())
}

fn results(subject: &Subject, outcome: &Outcome, run: &Run) -> Comparison {
    let (types, ty, mut compared) = (&subject.module.types, subject.module.functions[subject.function].ret, 0);
    if ty == Type::Void {
        return Ok(0);
    }
    let in_memory = |mut scalars: &[_]| {
        let mut parts = vec![Part::UNDEFINED; types.store_size(ty) as usize];
        for (leaf, offset) in types.leaves(ty) {
            let own: &[Scalar] = scalars.split_off(..leaf.lanes() as usize).unwrap_or_default();
            // A 16-bit float that is returned as `float` loses the payload of a NaN.
            let widened =
                Format::of(leaf).filter(|format| format.bits() == 16 && !subject.target.has(Features::INSTS_16_BIT));
            let relax = |&scalar: &Scalar| match widened {
                Some(format) if scalar.undefined != 0 => Scalar::unknown(format.bits()),
                Some(format) if format.widen(scalar.bits as u64).is_nan() => {
                    Scalar { note: Note::Near(format, 0.0), ..scalar }
                }
                _ => scalar,
            };
            let own = encode(&own.iter().map(relax).collect::<Vec<_>>(), leaf);
            parts[offset as usize..][..own.len()].copy_from_slice(&own);
        }
        parts
    };
    let mut expected: Vec<_> = outcome.results.iter().map(|(lane, scalars)| (*lane, in_memory(scalars))).collect();
    // An SGPR can hold only one lane's value, and the IR does not say whose.
    for index in (0..run.uniform_result_bytes.len()).filter(|&index| run.uniform_result_bytes[index]) {
        if expected.iter().any(|(_, parts)| parts[index] != expected[0].1[index]) {
            expected.iter_mut().for_each(|(_, parts)| parts[index] = Part::UNDEFINED);
        }
    }
    for (lane, parts) in &expected {
        compared += compare_bytes(parts, &run.results[*lane]).map_err(|index| {
            let (offset, values) = contrast(parts, &run.results[*lane], index);
            format!(
                "in the result of lane {lane}{}: {values}",
                if parts.len() > 4 { format!(", at byte {offset}") } else { String::new() }
            )
        })?;
    }
    Ok(compared)
}

fn exports(outcome: &Outcome, run: &Run) -> Comparison {
    let mut expected: Vec<_> = outcome.exports.iter().collect();
    expected.sort_unstable_by_key(|&(key, _)| *key);
    let mut compared = 0;
    for (key @ (target, channel, lane), &(scalar, width)) in expected {
        let bits = run.exports.get(key).copied().unwrap_or(Bits::UNDEFINED);
        let (parts, bytes) =
            (encode(&[scalar], Type::Int(width)), [0, 8, 16, 24].map(|shift| Byte::from_bits(bits >> shift)));
        compared += compare_bytes(&parts, &bytes).map_err(|index| {
            format!("in channel {channel} of export {target}, in lane {lane}: {}", contrast(&parts, &bytes, index).1)
        })?;
    }
    let exported_by =
        |target: u8, lane: usize| (0..4).any(|channel| outcome.exports.contains_key(&(target, channel, lane)));
    match run.exports.keys().filter(|&&(target, _, lane)| !exported_by(target, lane)).min() {
        Some((target, _, lane)) => Err(format!("lane {lane} exports to target {target}, which it does not in the IR")),
        None => Ok(compared),
    }
}
