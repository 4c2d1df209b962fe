//! Compares what the interpreter and the simulator left: memory, results and exports.

use gfxc_ir::Type;

use super::inputs::place_of;

use crate::hardware::bits::Bits;
use crate::interpreter::arithmetic::real::is_near;
use crate::interpreter::memory::part::{Part, encode, in_memory};
use crate::interpreter::memory::{Cell, ObjectKind};
use crate::interpreter::symbols::{is_observable, is_placed};
use crate::interpreter::value::Note;
use crate::interpreter::{Outcome, Subject};
use crate::launch::{Launch, Space};
use crate::layout;
use crate::machine::dispatch::Run;
use crate::machine::memory::{Byte, join, swizzle};
use crate::pages::PAGE;

/// What differs, if anything.
type Comparison = Result<(), String>;

pub(super) fn compare(subject: &Subject, launch: &Launch, outcome: &Outcome, run: &mut Run) -> Comparison {
    written_memory(subject, launch, outcome, run)?;
    results(subject, outcome, run)?;
    exports(outcome, run)?;
    unwritten_memory(outcome, run)
}

/// How many bytes a run leaves, and how many of them the IR pins down well enough to tell right from wrong.
#[derive(Default)]
pub(super) struct Results {
    pub all: usize,
    pub defined: usize,
}

pub(super) fn count_results(subject: &Subject, outcome: &Outcome) -> Results {
    let mut results = Results::default();
    let mut count = |part: Part| {
        results.all += 1;
        results.defined += usize::from(match resolve_address(outcome, part) {
            Part { note: Note::Exact, undefined, .. } => undefined != 0xff,
            Part { note: Note::Near(format, ulps), .. } => ulps < (1u64 << format.mantissa_bits()) as f32 / 4.0,
            _ => false,
        });
    };
    for key in outcome.memory.cells.page_addresses() {
        let cells = outcome.memory.cells.page(key).into_iter().flatten();
        cells.filter(|cell| is_visible(outcome, key, cell)).for_each(|cell| count(cell.part));
    }
    let ty = subject.module.functions[subject.function].ret;
    for (_, scalars) in outcome.results.iter().filter(|_| ty != Type::Void) {
        in_memory(subject, ty, scalars).into_iter().for_each(&mut count);
    }
    outcome.exports.values().flat_map(|&(scalar, width)| encode(&[scalar], Type::Int(width))).for_each(&mut count);
    // That a call is made is itself a result.
    let calls = outcome.calls.values().flatten().filter(|call| !call.is_pure);
    calls.flat_map(|call| call.arguments.iter().flatten().copied().chain([Part::known(0)])).for_each(&mut count);
    results
}

/// The address of what the loader places is the same for both judges.
fn resolve_address(outcome: &Outcome, part: Part) -> Part {
    match part.note {
        Note::Address(object) if part.index.1 == 8 && is_placed(outcome.memory.objects[object as usize].base) => {
            Part::known(part.value)
        }
        _ => part,
    }
}

/// Compares bytes that start at a scalar's start. On a difference, gives the index of the first byte of the scalar.
pub(super) fn compare_bytes(expected: &[Part], actual: &[Byte]) -> Result<(), usize> {
    for (index, (part, byte)) in expected.iter().zip(actual).enumerate() {
        match part.note {
            Note::Exact if (part.value ^ byte.value | byte.undefined) & !part.undefined != 0 => return Err(index),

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
            }
            _ => {}
        }
    }
    Ok(())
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
pub(super) fn contrast(expected: &[Part], actual: &[Byte], index: usize) -> (usize, String) {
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
    let (memory, threads) = (&outcome.memory, launch.threads_per_group(&subject.target));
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
            cell => memory
                .rivals
                .get(&(key + index as u64))
                .map_or(resolve_address(outcome, cell.part), |rivals| closest(rivals, actual[index])),
        });
        compare_bytes(&expected, &actual).map_err(|index| {
            let (offset, values) = contrast(&expected, &actual, index);
            let writer = cells[index]
                .writer()
                .map_or(String::new(), |thread| format!(", written by {}", lane_name(thread, threads)));
            format!("at {}{writer}: {values}", describe_address(launch, space, start + offset as u64))
        })?;
    }
    Ok(())
}

/// Of the values that unordered lanes left in one byte, the one to hold the machine's against.
fn closest(rivals: &[(u16, Part)], actual: Byte) -> Part {
    let parts = || rivals.iter().map(|&(_, part)| part);
    match parts().find(|part| part.note != Note::Exact || compare_bytes(&[*part], &[actual]).is_ok()) {
        Some(part) if part.note != Note::Exact && parts().any(|other| other != part) => Part::UNDEFINED,
        found => found.unwrap_or(rivals[0].1),
    }
}

/// Where a wrong value was left.
pub(super) enum Culprit {
    Memory(u64),
    Result { byte: usize },
}

/// Reads that back from a difference as this file words it.
pub(super) fn culprit(what: &str) -> Option<Culprit> {
    let place = what.split(':').next()?;
    if let Some(rest) = place.strip_prefix("at 0x") {
        return u64::from_str_radix(rest.split([' ', ',']).next()?, 16).ok().map(Culprit::Memory);
    }
    let lane = place.strip_prefix("in the result of lane")?;
    Some(Culprit::Result { byte: lane.split_once("at byte ").map_or(Ok(0), |(_, byte)| byte.parse()).ok()? })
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
    for start in run
        .memory
        .pages
        .page_addresses()
        .into_iter()
        .filter(|start| *start >= layout::BUFFER_SPACING || layout::NEAR_NULL.contains(start))
    {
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
    let ty = subject.module.functions[subject.function].ret;
    if ty == Type::Void {
        return Ok(());
    }
    let parts_of = |scalars| {
        in_memory(subject, ty, scalars).into_iter().map(|part| resolve_address(outcome, part)).collect::<Vec<_>>()
    };
    let mut expected: Vec<_> = outcome.results.iter().map(|(lane, scalars)| (*lane, parts_of(scalars))).collect();
    // An SGPR can hold only one lane's value, and the IR does not say whose.
    for index in (0..run.uniform_result_bytes.len()).filter(|&index| run.uniform_result_bytes[index]) {
        if expected.iter().any(|(_, parts)| parts[index] != expected[0].1[index]) {
            expected.iter_mut().for_each(|(_, parts)| parts[index] = Part::UNDEFINED);
        }
    }
    for (lane, parts) in &expected {
        compare_bytes(parts, &run.results[*lane]).map_err(|index| {
            let (offset, values) = contrast(parts, &run.results[*lane], index);
            format!(
                "in the result of lane {lane}{}: {values}",
                if parts.len() > 4 { format!(", at byte {offset}") } else { String::new() }
            )
        })?;
    }
    Ok(())
}

fn exports(outcome: &Outcome, run: &Run) -> Comparison {
    let mut expected: Vec<_> = outcome.exports.iter().collect();
    expected.sort_unstable_by_key(|&(key, _)| *key);

    for (key @ (target, channel, lane), &(scalar, width)) in expected {
        let bits = run.exports.get(key).copied().unwrap_or(Bits::UNDEFINED);
        let (parts, bytes) =
            (encode(&[scalar], Type::Int(width)), [0, 8, 16, 24].map(|shift| Byte::from_bits(bits >> shift)));
        compare_bytes(&parts, &bytes).map_err(|index| {
            format!("in channel {channel} of export {target}, in lane {lane}: {}", contrast(&parts, &bytes, index).1)
        })?;
    }
    let exported_by =
        |target: u8, lane: usize| (0..4).any(|channel| outcome.exports.contains_key(&(target, channel, lane)));
    match run.exports.keys().filter(|&&(target, _, lane)| !exported_by(target, lane)).min() {
        Some((target, _, lane)) => Err(format!("lane {lane} exports to target {target}, which it does not in the IR")),
        None => Ok(()),
    }
}
