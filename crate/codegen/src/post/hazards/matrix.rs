//! The wait states around CDNA's matrix and dot-product instructions.

use gfxc_isa::{Features, File, Format, Reg, Target, Traits, op};
use smallvec::SmallVec;

use super::gcn::Facts;
use super::names::{Distance, Hazard};
use super::overlap;

/// How long after an MFMA each kind of access must come.
struct Latencies {
    valu_read: u8,
    overwrite: u8,
    memory_read: u8,
    /// As the first two sources of another MFMA.
    factor: u8,
    same_accumulator: u8,
    overlapping_accumulator: u8,
    /// Overwriting the accumulator that it reads.
    overwrite_input: u8,
}

fn latencies(first: &Facts, then: &Facts, target: &Target) -> Latencies {
    let (passes, is_950) = (first.passes, target.has(Features::GFX950_MATRIX_LATENCIES));
    let after = |states: u8| Latencies {
        valu_read: states,
        overwrite: states,
        memory_read: states,
        factor: states,
        same_accumulator: if passes == 2 { 2 } else { 0 },
        overlapping_accumulator: passes,
        overwrite_input: passes - 1,
    };
    match () {
        _ if first.is_f64_matrix && passes == 4 => {
            Latencies { memory_read: 9, same_accumulator: 4, overwrite_input: 0, ..after(6) }
        }
        _ if first.is_f64_matrix => {
            let (read, overlapping_accumulator) = if is_950 { (19, 17) } else { (11, 9) };
            Latencies { overwrite: 11, memory_read: 18, overlapping_accumulator, overwrite_input: 0, ..after(read) }
        }
        _ if target.has(Features::GFX942_INSTS) && first.is_xdl => {
            let overlapping_accumulator = passes + 1 + u8::from(is_950);
            Latencies { overlapping_accumulator, ..after(passes + 3 + u8::from(is_950 && passes > 2)) }
        }
        _ if target.has(Features::GFX942_INSTS) => Latencies { overwrite_input: 0, ..after(passes + 2) },
        _ if target.has(Features::GFX90A_INSTS) => Latencies {
            same_accumulator: 0,
            overlapping_accumulator: passes + u8::from(then.is_f64_matrix),
            ..after(passes + 3)
        },
        _ => Latencies {
            overwrite: passes - 1,
            factor: 4,
            same_accumulator: 0,
            overlapping_accumulator: 2,
            overwrite_input: passes.saturating_sub(3),
            ..after(passes + 2)
        },
    }
}

pub fn distance(first: &Facts, then: &Facts, target: &Target) -> Distance {
    let mut most = Distance::default();
    if !first.is_valu() {
        return most;
    }
    let results: SmallVec<[Reg; 2]> = first.writes.iter().copied().filter(|reg| reg.is_vector()).collect();
    let (reads, overwrites) = (overlap(&results, &then.reads), overlap(&results, &then.writes));
    let is_memory = then.op.format().is_vmem() || matches!(then.op.format(), Format::Ds | Format::Exp);
    let is_908 = !target.has(Features::GFX90A_INSTS);
    // Code that we cannot see may do anything with a result.
    let leaves = then.is_opaque && !then.is_valu();
    if first.passes > 0 {
        let latencies = latencies(first, then, target);
        if then.passes > 0 {
            let is_accumulator = |reg: &Reg| Some(*reg) == then.special;
            let repeats = then.reads.iter().filter(|reg| is_accumulator(reg)).count() > 1;
            let factors: SmallVec<[Reg; 4]> =
                then.reads.iter().copied().filter(|reg| repeats || !is_accumulator(reg)).collect();
            let is_same = then.special == results.first().copied();
            most.require(Hazard::MatrixResult, overlap(&results, &factors), latencies.factor);
            most.require(Hazard::MatrixResult, is_same && first.op == then.op, latencies.same_accumulator);
            most.require(
                Hazard::MatrixResult,
                overlap(&results, then.special.as_slice()) && !(is_same && first.op == then.op),
                latencies.overlapping_accumulator.max(latencies.same_accumulator),
            );
        } else {
            most.require(
                Hazard::MatrixResult,
                reads || leaves,
                if is_memory || leaves { latencies.memory_read.max(latencies.valu_read) } else { latencies.valu_read },
            );
            most.require(Hazard::MatrixResult, overwrites, latencies.overwrite);
            most.require(
                Hazard::MatrixAddend,
                overlap(first.special.as_slice(), &then.writes),
                latencies.overwrite_input,
            );
            most.require(
                Hazard::MatrixThenFma64,
                first.is_f64_matrix && matches!(then.op, op::V_FMA_F64 | op::V_FMAC_F64),
                2,
            );
        }
        return most;
    }
    let feeds_matrix = then.passes > 0 || (is_908 && then.op == op::V_ACCVGPR_WRITE_B32);
    most.require(Hazard::ValuToMatrix, feeds_matrix && reads, 2);
    most.require(Hazard::ValuToMatrix, feeds_matrix && first.writes.iter().any(|reg| reg.overlaps(Reg::EXEC)), 4);
    if is_908 {
        most.require(Hazard::AccumulatorMove, reads && results.iter().any(|reg| reg.file == File::Agpr), 3);
        // One more wait state is needed if an accumulator move lies between, which we do not track.
        most.require(Hazard::AccumulatorMove, reads && is_memory, 2);
    } else {
        let accumulates =
            first.op == then.op && then.reads.split_last().is_some_and(|(_, factors)| !overlap(&results, factors));
        most.require(
            Hazard::DotResult,
            first.op.is(Traits::DOT) && (reads || overwrites || leaves) && !(accumulates && then.reads.len() == 3),
            3,
        );
    }
    most
}
