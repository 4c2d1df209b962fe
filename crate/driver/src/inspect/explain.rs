//! The explanation of a function that is only machine code: its lines, its occupancy and its live registers.

use std::collections::BTreeMap;

use gfxc_analysis::liveness::{Liveness, Stay};
use gfxc_analysis::{Function, Listing, occupancy, waits};
use gfxc_isa::{Features, File, Form, Reg};

use super::{Reading, reasons};
use crate::Request;
use crate::explain::{Explanation, LiveValue, Note, Pressure, RegisterFile, Resident, SourceLine, opcodes};
use crate::report::Reason;

/// A slot that is used more often points at only so many of its other ends.
const MOST_ENDS: usize = 32;

pub(super) fn describe(request: &Request, reading: &Reading, listing: &Listing) -> Option<Explanation> {
    let index = listing.functions.iter().position(|function| function.counts.name == request.explain)?;
    let function = &listing.functions[index];
    let liveness = Liveness::of(function);
    let files = [(File::Vgpr, RegisterFile::Vgpr), (File::Agpr, RegisterFile::Agpr), (File::Sgpr, RegisterFile::Sgpr)];
    let mut pressure: Vec<Pressure> =
        files.into_iter().map(|file| pressure(function, &liveness, file, reading)).collect();
    pressure.retain(|own| own.file != RegisterFile::Agpr || own.most_wanted > 0);
    Some(Explanation {
        function: index,
        notes: notes(function, listing),
        occupancy: occupancy::describe(&function.counts, &request.assumptions()),
        pressure,
        spills: Vec::new(),
        uniformity: Vec::new(),
        passes: Vec::new(),
    })
}

fn notes(function: &Function, listing: &Listing) -> Vec<Note> {
    let (code, reasons) = (&function.instructions, reasons(function));
    let mut causes = waits::awaited_by_each(function, code.len(), &function.counts.target);
    for slot in &function.frame.slots {
        let ends = |reason| slot.instructions.iter().copied().filter(|&at| reasons[at] == reason).collect::<Vec<_>>();
        let (spills, reloads) = (ends(Reason::Spill), ends(Reason::Reload));
        for (own, others) in [(&spills, &reloads), (&reloads, &spills)] {
            own.iter().for_each(|&at| causes[at] = others.iter().copied().take(MOST_ENDS).collect());
        }
    }
    let mut descriptions = opcodes::Descriptions::default();
    let note = |(at, source): (usize, Option<gfxc_analysis::SourcePlace>)| Note {
        line: code[at].line,
        description: descriptions
            .of(code[at].inst.op, if let Form::Dual(second) = code[at].inst.form { Some(second) } else { None }),
        why: match reasons[at] {
            Reason::Spill => "It spills a value.",
            Reason::Reload => "It reloads a value that was spilled.",
            Reason::Frame => "It saves or restores a register that belongs to the caller.",
            _ => "",
        }
        .into(),
        causes: causes[at].iter().map(|&cause| code[cause].line).collect(),
        source: source.map(|at| SourceLine { file: at.file.into(), line: at.line, column: at.column }),
    };
    listing.source_places(function).into_iter().enumerate().map(note).collect()
}

/// A value is what one instruction writes.
fn pressure(
    function: &Function,
    liveness: &Liveness,
    (file, name): (File, RegisterFile),
    reading: &Reading,
) -> Pressure {
    let (code, counts) = (&function.instructions, &function.counts);
    let (mut live, mut by_writer) = (vec![0u16; code.len()], BTreeMap::<Option<usize>, Vec<Stay>>::new());
    for stay in liveness.stays(file, code) {
        live[stay.instructions.clone()].iter_mut().for_each(|count| *count += 1);
        by_writer.entry(stay.writer).or_default().push(stay);
    }
    let (peak, most) = live.iter().copied().enumerate().rev().max_by_key(|&(_, count)| count).unwrap_or_default();
    let peak_line = code.get(peak).map_or(function.lines[0], |own| own.line);
    let origin = |writer: Option<usize>| match writer {
        Some(at) => (code[at].text.split(';').next().unwrap_or_default().trim().into(), reading.origin(code[at].line)),
        None => ("an input, or written further down".into(), None),
    };
    let resident = |(&writer, stays): (&Option<usize>, &Vec<Stay>)| {
        let (name, ir_line) = origin(writer);
        let stays = stays.iter().map(|stay| (stay.instructions.start, stay.instructions.end, Some(stay.register)));
        Resident { name, ir_line, stays: stays.collect() }
    };
    let mut at_peak: Vec<&Stay> =
        by_writer.values().flatten().filter(|stay| stay.instructions.contains(&peak)).collect();
    at_peak.sort_by_key(|stay| stay.register);
    let live_value = |run: &[&Stay]| {
        let ((name, ir_line), mut registers) = (origin(run[0].writer), String::new());
        gfxc_isa::print_register(Reg { file, index: run[0].register, count: run.len().min(255) as u8 }, &mut registers);
        LiveValue { name, ir_line, registers, count: run.len() as u32 }
    };

    let (target, waves) = (&counts.target, if counts.is_entry() { counts.occupancy() } else { 1 });
    let shared = if target.has(Features::UNIFIED_VGPRS) {
        if file == File::Vgpr { counts.agprs } else { counts.vgprs }
    } else {
        0
    };
    Pressure {
        file: name,
        limit: if file == File::Sgpr {
            target.max_sgprs(waves)
        } else {
            target.max_vgprs(waves).saturating_sub(shared).min(target.nameable_vgprs().into())
        },
        why_limit: match waves {
            1 => "That is all that a wave can have.".into(),
            _ => format!("With more, fewer than {waves} waves would fit on a SIMD."),
        },
        spilled: vec![0; live.len()],
        peak_line,
        live_at_peak: at_peak
            .chunk_by(|a, b| a.writer == b.writer && a.register + 1 == b.register)
            .map(live_value)
            .collect(),
        most_wanted: most.into(),
        most_wanted_line: peak_line,
        times: (0..live.len()).collect(),
        values: by_writer.iter().map(resident).collect(),
        live,
    }
}
