//! Intrinsics whose result depends on other lanes.

use gfxc_ir::{Body, Flags, FloatPred, Inst, IntPred, Type, Value};

use crate::Stop;

use crate::hardware::lanes::{
    Lanes, Shuffle, Transposition, dpp_source, dpp_writes, dpp8_source, permlane_source, permute_bits, swizzle_source,
    whole_quads,
};
use crate::interpreter::arithmetic::real::Rules;
use crate::interpreter::arithmetic::{integer, reduce, rules};
use crate::interpreter::control::frame::Frame;
use crate::interpreter::memory::access::Use;
use crate::interpreter::value::{Scalar, ones, regroup, scalar_count, width_of};
use crate::interpreter::{Interpreter, Wave, not_modelled};

/// Where a lane's result comes from.
#[derive(Clone, Copy)]
enum Source {
    /// An operand, in some lane.
    Operand(usize, usize),
    Zero,
    Unknown,
}

impl Interpreter<'_> {
    /// Tells whether `name` is a cross-lane intrinsic. `lanes` are those that run it.
    pub(crate) fn cross_lane(
        &self,
        wave: &Wave,
        body: &Body,
        value: Value,
        name: &str,
        lanes: u64,
        out: &mut Vec<Scalar>,
    ) -> Result<bool, Stop> {
        let (frame, inst) = (wave.frame(), &body[value]);
        let doubtful = if lanes == frame.active { wave.doubtful_lanes(value) } else { frame.active & !wave.live };
        let sees_all_lanes =
            ["wave.reduce.", "set.inactive", "ds.permute", "wqm.vote"].iter().any(|start| name.starts_with(start))
                || name.ends_with(".swap");
        if sees_all_lanes && frame.active & !wave.live != 0 {
            let count = lanes.count_ones() as usize * scalar_count(&self.subject.module.types, inst.ty);
            out.extend(std::iter::repeat_n(Scalar::POISON, count));
        } else if let Some(result) = self.summary(wave, body, inst, name, lanes)? {
            out.extend(Lanes(lanes).map(|_| result));
        } else if name.ends_with(".swap") {
            let distance = if name == "permlane16.swap" { 16 } else { 32 };
            for lane in Lanes(lanes) {
                let fetch = |index: usize, from: usize| {
                    if lanes >> from & 1 == 1 { frame.scalar(inst.args[index], from) } else { Scalar::unknown(32) }
                };
                out.extend(if lane & distance == 0 {
                    [fetch(0, lane), fetch(0, lane + distance)]
                } else {
                    [fetch(1, lane - distance), fetch(1, lane)]
                });
            }
        } else {
            for lane in Lanes(lanes) {
                if let Some(result) = by_lane_number(wave, inst, name, lane, lanes)? {
                    out.push(result);
                    continue;
                }
                let fill = |scalar| std::iter::repeat_n(scalar, inst.ty.lanes() as usize);
                let source = self.source(frame, inst, name, lane, lanes | doubtful);
                // An undefined selector only gives an undefined result.
                let is_selected = name == "ds.bpermute" && frame.scalar(inst.args[0], lane).undefined != 0;
                match if is_selected { Some(Source::Unknown) } else { source? } {
                    None => return Ok(false),
                    Some(Source::Operand(index, from)) if from != lane && doubtful >> from & 1 == 1 => {
                        let agrees = |other| frame.get(inst.args[index], other) == frame.get(inst.args[index], from);
                        match name == "readfirstlane" && Lanes(lanes | doubtful).all(agrees) {
                            true => out.extend(frame.get(inst.args[index], from)),
                            false => out.extend(fill(Scalar::unknown(width_of(inst.ty)))),
                        }
                    }
                    Some(Source::Operand(index, from)) => out.extend(frame.get(inst.args[index], from)),
                    Some(Source::Zero) => out.extend(fill(Scalar::ZERO)),
                    Some(Source::Unknown) => out.extend(fill(Scalar::unknown(width_of(inst.ty)))),
                }
            }
        }
        Ok(true)
    }

    /// The one result that all lanes get from a ballot or a reduction.
    fn summary(&self, wave: &Wave, body: &Body, inst: &Inst, name: &str, lanes: u64) -> Result<Option<Scalar>, Stop> {
        let frame = wave.frame();
        let operand = |index: usize, lane| frame.scalar(inst.args[index], lane);
        let source = inst.args.first().map_or(Type::Void, |&argument| body.ty(argument));
        if let Some(operation) = name.strip_prefix("wave.reduce.") {
            let rules = Rules { flags: Flags::REASSOC | Flags::NSZ, ..rules(frame, inst, source) };
            let mut values = Lanes(lanes).map(|lane| operand(0, lane));
            let first = if operation.ends_with("sub") { None } else { values.next() };
            return values
                .try_fold(first.unwrap_or(Scalar::ZERO), |sum, value| {
                    reduce(operation, rules, width_of(source), sum, value)
                })
                .map(Some);
        }
        let predicate = || frame.uniform(inst.args[2]).map(|code| code as usize);
        let vote: Box<dyn Fn(usize) -> Scalar> = match name {
            "ballot" => Box::new(|lane| operand(0, lane)),
            "icmp" => {
                let predicate =
                    *IntPred::ALL.get(predicate()?.wrapping_sub(32)).ok_or_else(|| not_modelled("this predicate"))?;
                Box::new(move |lane| {
                    integer::compare(predicate, Flags::empty(), width_of(source), operand(0, lane), operand(1, lane))
                })
            }
            "fcmp" => {
                let predicate = *FloatPred::ALL.get(predicate()?).ok_or_else(|| not_modelled("this predicate"))?;
                Box::new(move |lane| rules(frame, inst, source).compare(predicate, operand(0, lane), operand(1, lane)))
            }
            _ => return Ok(None),
        };
        // Whether helper lanes vote depends on whether the compiler still runs them.
        let is_helper = |lane: usize| lanes == frame.active && wave.live >> lane & 1 == 0;
        let vote_of = |lane: usize| if is_helper(lane) { Scalar::unknown(1) } else { vote(lane).plain(1) };
        let votes: Vec<_> =
            (0..64).map(|lane| if lanes >> lane & 1 == 1 { vote_of(lane) } else { Scalar::ZERO }).collect();
        Ok(regroup(&votes, 1, width_of(inst.ty), 1).next())
    }

    fn source(&self, frame: &Frame, inst: &Inst, name: &str, lane: usize, lanes: u64) -> Result<Option<Source>, Stop> {
        let constant =
            |index: usize| frame.scalar(inst.args[index], lane).decide("a lane selector").map(|bits| bits as u32);
        let uniform = |index: usize| frame.uniform(inst.args[index]).map(|bits| bits as u32 as usize);
        let runs = |from: usize| from < 64 && lanes >> from & 1 == 1;
        let fetch =
            |index: usize, from: usize, otherwise| if runs(from) { Source::Operand(index, from) } else { otherwise };
        let addressed = |from: usize| {
            let address = frame.scalar(inst.args[0], from).decide("a lane selector")? as usize;
            let mask = (1 << permute_bits(&self.subject.target)) - 1;
            Ok::<_, Stop>(from & !mask | address >> 2 & mask)
        };
        Ok(Some(match name {
            "wqm" | "softwqm" | "strict.wqm" | "wwm" | "strict.wwm" => Source::Operand(0, lane),
            "set.inactive" => Source::Operand(usize::from(frame.active >> lane & 1 == 0), lane),
            "readfirstlane" => Source::Operand(0, lanes.trailing_zeros() as usize),
            "readlane" => fetch(0, uniform(1)?, Source::Unknown),
            "writelane" if uniform(1)? >= self.lane_count() => Source::Unknown,
            "writelane" if uniform(1)? == lane => uniform(0).map(|_| Source::Operand(0, lane))?,
            "writelane" => Source::Operand(2, lane),
            "wave.shuffle" => fetch(0, constant(1)? as usize, Source::Unknown),
            "update.dpp" | "mov.dpp" => {
                let value = usize::from(name == "update.dpp");
                let old = if value == 1 { Source::Operand(0, lane) } else { Source::Unknown };
                let missing = if constant(value + 4)? == 1 { Source::Zero } else { old };
                match dpp_source(constant(value + 1)?, lane) {
                    _ if !dpp_writes(constant(value + 2)?, constant(value + 3)?, lane) => old,
                    from => from.map_or(missing, |from| fetch(value, from, missing)),
                }
            }
            "mov.dpp8" => fetch(0, dpp8_source(constant(1)?, lane), Source::Unknown),
            "permlane16" | "permlanex16" => {
                let selectors = uniform(2)? as u64 | (uniform(3)? as u64) << 32;
                fetch(1, permlane_source(selectors, name.contains('x'), lane), Source::Unknown)
            }
            "permlane16.var" | "permlanex16.var" => {
                let selectors = u64::from(constant(2)? & 15) << (4 * (lane & 15));
                fetch(1, permlane_source(selectors, name.contains('x'), lane), Source::Unknown)
            }
            "permlane64" => fetch(0, lane ^ 32, Source::Unknown),
            "ds.swizzle" => {
                fetch(0, swizzle_source(constant(1)?, lane).ok_or_else(|| not_modelled("this swizzle"))?, Source::Zero)
            }
            "ds.bpermute" => fetch(1, addressed(lane)?, Source::Zero),
            "ds.permute" => Lanes(lanes).try_fold(Source::Zero, |received, from| {
                addressed(from).map(|to| if to == lane { Source::Operand(1, from) } else { received })
            })?,
            _ => match Shuffle::named(name) {
                Some(shuffle) => {
                    let from = shuffle.source(uniform(1)? as u64, uniform(2)? as u64, lane);
                    from.map_or(Source::Unknown, |from| fetch(0, from, Source::Unknown))
                }
                None => return Ok(None),
            },
        }))
    }

    /// Each lane reads at its own address, and the elements, `width` bits each, are dealt out across the lanes.
    pub(super) fn read_transposed(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        width: u32,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let (frame, count) = (wave.frame(), (inst.ty.bits() / width) as usize);
        if frame.active != ones(self.lane_count() as u32) as u64 {
            return Err(not_modelled("a transposing read with some lanes off"));
        }
        let pattern = Transposition::new(width, &self.subject.target);
        let pattern = pattern.ok_or_else(|| not_modelled("this processor's transposing loads"))?;
        let space = body.ty(inst.args[0]).address_space().unwrap_or(0);
        let align = if inst.ty.bits() == 96 && self.lane_count() == 32 { 4 } else { 8 };
        let mut rows = Vec::new();
        for lane in Lanes(frame.active) {
            let (pointer, size, mut own) =
                (frame.scalar(inst.args[0], lane), u64::from(inst.ty.bits() / 8), Vec::new());
            if let Some(location) = self.locate(wave, lane, Use { pointer, space, size, align, writes: false })? {
                self.load(location, &wave.accessor(lane, self.clock, false), inst.ty, None, &mut own)?;
            }
            rows.extend(regroup(&own, width_of(inst.ty), width, count));
        }
        for lane in Lanes(frame.active) {
            let sources = (0..count).map(|item| pattern.source(count, lane, item));
            let column: Vec<_> = sources.map(|(from, item)| rows[from * count + item]).collect();
            out.extend(regroup(&column, width, width_of(inst.ty), inst.ty.lanes() as usize));
        }
        Ok(())
    }
}

/// The result of an intrinsic that looks at the lane's own place in the wave.
fn by_lane_number(wave: &Wave, inst: &Inst, name: &str, lane: usize, lanes: u64) -> Result<Option<Scalar>, Stop> {
    let frame = wave.frame();
    let known = |index: usize| frame.scalar(inst.args[index], lane).known();
    let count_below = |first: u32| match known(0).zip(known(1)) {
        Some((mask, base)) => {
            Scalar::exact((u128::from((mask & ones(lane as u32) >> first).count_ones()) + base) & ones(32))
        }
        None => Scalar::POISON,
    };
    Ok(Some(match name {
        "mbcnt.lo" => count_below(0),
        "mbcnt.hi" => count_below(32),
        "permlane.idx.gen" => {
            let size = frame.uniform(inst.args[1])? as u64;
            let from = known(0).and_then(|index| Shuffle::Broadcast.source(index as u64, size, lane));
            from.map_or(Scalar::unknown(32), |from| Scalar::exact(4 * from as u128))
        }
        "inverse.ballot" => Scalar::exact(frame.uniform(inst.args[0])? >> lane & 1),
        "live.mask" => Scalar::exact((wave.live >> lane & 1).into()),
        // It may be evaluated at any point, so only a lane that never dies has a sure answer.
        "ps.live" => Scalar::unknown(1),
        "wqm.vote" => {
            let mut quad = Lanes(whole_quads(1 << lane) & lanes).map(|other| frame.scalar(inst.args[0], other).known());
            quad.try_fold(0, |any, vote| Some(any | vote?)).map_or(Scalar::unknown(1), Scalar::exact)
        }
        _ => return Ok(None),
    }))
}
