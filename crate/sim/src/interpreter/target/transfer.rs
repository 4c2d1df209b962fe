//! gfx12.5's ways to memory: copies to and from LDS that run behind the wave's back, and special loads and stores.

use std::collections::VecDeque;
use std::ops::Range;

use gfxc_ir::{Body, Inst, Type, space};

use crate::Stop;
use crate::hardware::atomic::Atomic;
use crate::hardware::bits::Bits;
use crate::hardware::lanes::Lanes;
use crate::hardware::tensor::{DESCRIPTOR_DWORDS, Tile};
use crate::interpreter::memory::access::Use;
use crate::interpreter::memory::part::Part;
use crate::interpreter::value::{Note, Scalar, ones, to_pieces};
use crate::interpreter::{Interpreter, Wave, not_modelled};
use crate::layout;

/// For each copy that a wave has not waited for, oldest first, the keys of the memory that it fills.
#[derive(Default)]
pub(crate) struct Copies {
    by_lane: VecDeque<Vec<Range<u64>>>,
    tensors: VecDeque<Vec<Range<u64>>>,
    marks: Vec<Mark>,
}

/// An `asyncmark`, which only the call that made it can wait for.
struct Mark {
    depth: usize,
    /// How many copies have started since: by lane, and of tensors.
    followers: [usize; 2],
}

fn moved(pointer: Scalar, distance: i64, width: u32) -> Scalar {
    Scalar { bits: pointer.bits.wrapping_add_signed(distance.into()) & ones(width), ..pointer }
}

impl Interpreter<'_> {
    /// Tells whether `name` is one of them.
    pub(super) fn transfer(
        &mut self,
        wave: &mut Wave,
        body: &Body,
        inst: &Inst,
        name: &str,
        out: &mut Vec<Scalar>,
    ) -> Result<bool, Stop> {
        let active = wave.frame().active;
        let is_plain = |word: &str| name.contains(word);
        if name.contains(".async.to.lds.") || name.contains(".async.from.lds.") {
            let filled =
                Lanes(active).map(|lane| self.copy_lane(wave, inst, name, lane)).collect::<Result<Vec<_>, _>>()?;
            wave.copies.by_lane.push_back(self.start_filling(filled.into_iter().flatten().collect()));
            wave.copies.marks.iter_mut().for_each(|mark| mark.followers[0] += 1);
        } else if name.starts_with("tensor.") {
            // The wave makes the copy as a whole.
            self.synchronise_wave(wave);
            let filled = self.copy_tile(wave, body, inst, name.contains("store"))?;
            wave.copies.tensors.push_back(self.start_filling(filled));
            wave.copies.marks.iter_mut().for_each(|mark| mark.followers[1] += 1);
        } else if name == "asyncmark" {
            wave.copies.marks.push(Mark { depth: wave.frames.len(), followers: [0; 2] });
        } else if name == "wait.asyncmark" {
            self.wait_for_mark(wave, wave.frame().uniform(inst.args[0])? as usize);
        } else if let Some(counter) =
            name.strip_prefix("s.wait.").filter(|&rest| rest == "asynccnt" || rest == "tensorcnt")
        {
            self.synchronise_wave(wave);
            let left = wave.frame().uniform(inst.args[0])? as usize & 63;
            self.finish_copies(
                if counter == "asynccnt" { &mut wave.copies.by_lane } else { &mut wave.copies.tensors },
                left,
            );
        } else if name.starts_with("ds.atomic.") && name.contains("barrier.arrive") {
            for lane in Lanes(active) {
                let count = inst.args.get(1).map_or(Scalar::exact(1), |&count| wave.frame().scalar(count, lane));
                let old = self.arrive(wave, lane, wave.frame().scalar(inst.args[0], lane), count)?;
                out.extend((inst.ty != Type::Void).then_some(old));
            }
            if inst.ty == Type::Void {
                // Waves may wait at that barrier rather than on the counter, which we do not follow.
                self.finish_copies(&mut wave.copies.by_lane, 0);
            }
        } else if ["cluster.load.b", ".load.monitor.", "cooperative.atomic."].into_iter().any(is_plain) {
            Lanes(active).try_for_each(|lane| self.plain_access(wave, body, inst, name, lane, out))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Finishes the copies before the mark that has so many `later` ones.
    fn wait_for_mark(&mut self, wave: &mut Wave, later: usize) {
        let (marks, depth) = (&mut wave.copies.marks, wave.frames.len());
        marks.retain(|mark| mark.depth <= depth);
        let Some(index) = marks.len().checked_sub(later + 1).filter(|&index| marks[index].depth == depth) else {
            return;
        };
        let [by_lane, tensors] = marks[index].followers;
        marks.drain(marks.partition_point(|mark| mark.depth < depth).min(index)..=index);
        if wave.copies.by_lane.len() > by_lane || wave.copies.tensors.len() > tensors {
            self.finish_copies(&mut wave.copies.by_lane, by_lane);
            self.finish_copies(&mut wave.copies.tensors, tensors);
            self.synchronise_wave(wave);
        }
    }

    fn start_filling(&mut self, filled: Vec<Range<u64>>) -> Vec<Range<u64>> {
        filled.iter().cloned().flatten().for_each(|key| *self.outcome.memory.unfilled.entry(key).or_default() += 1);
        filled
    }

    fn finish_copies(&mut self, copies: &mut VecDeque<Vec<Range<u64>>>, left: usize) {
        let unfilled = &mut self.outcome.memory.unfilled;
        for key in copies.drain(..copies.len().saturating_sub(left)).flatten().flatten() {
            if let Some(count @ 2..) = unfilled.remove(&key) {
                unfilled.insert(key, count - 1);
            }
        }
    }

    /// Copies, and gives the keys of what was written. A source of `None` gives zeros.
    fn copy_between(
        &mut self,
        wave: &Wave,
        lane: usize,
        to: Use,
        from: Option<Use>,
    ) -> Result<Option<Range<u64>>, Stop> {
        match from {
            Some(from) => self.copy(wave, lane, to, from)?,
            None => self.write_parts(wave, lane, to, &vec![Part::known(0); to.size as usize])?,
        }
        Ok(self
            .locate(wave, lane, to)?
            .filter(|_| to.space == space::LOCAL)
            .map(|location| location.key..location.key + to.size))
    }

    fn copy_lane(&mut self, wave: &Wave, inst: &Inst, name: &str, lane: usize) -> Result<Option<Range<u64>>, Stop> {
        let operand = |index: usize| wave.frame().scalar(inst.args[index], lane);
        let bits: u64 = name.rsplit_once(".b").and_then(|(_, bits)| bits.parse().ok()).unwrap_or(8);
        let (offset, is_load) = (i64::from(operand(2).bits as i32), name.contains("load"));
        let global = Use {
            pointer: moved(operand(0), offset, 64),
            space: space::GLOBAL,
            size: bits / 8,
            align: 1,
            writes: !is_load,
        };
        let lds = Use { pointer: moved(operand(1), offset, 32), space: space::LOCAL, writes: is_load, ..global };
        self.spend(global.size as usize / 2)?;
        match is_load {
            true if lds.pointer.known().is_some_and(|address| address >= layout::MASKED_LDS.into()) => Ok(None),
            true => self.copy_between(wave, lane, lds, Some(global)),
            false => self.copy_between(wave, lane, global, Some(lds)),
        }
    }

    fn copy_tile(&mut self, wave: &Wave, body: &Body, inst: &Inst, is_store: bool) -> Result<Vec<Range<u64>>, Stop> {
        let (frame, lane) = (wave.frame(), wave.frame().active.trailing_zeros() as usize);
        let groups = &inst.args[..inst.args.len() - 1];
        if Lanes(frame.active)
            .any(|other| groups.iter().any(|&group| frame.get(group, other) != frame.get(group, lane)))
        {
            return Err(not_modelled("a tensor descriptor that differs between lanes"));
        }
        // The LDS address keeps its object, as only the compiler knows where that lies.
        let lds = frame.get(groups[0], lane)[1];
        let mut dwords = [Bits::ZERO; DESCRIPTOR_DWORDS];
        let given = groups.iter().flat_map(|&group| to_pieces(frame.get(group, lane), body.ty(group), 32));
        dwords.iter_mut().zip(given).for_each(|(dword, bits)| *dword = bits);
        if let Note::Address(_) = lds.note {
            dwords[1] = Bits::known(lds.bits as u64);
        }
        let Tile { element_bytes, elements, barrier } = Tile::of(&dwords, is_store)?;
        if barrier.is_some() {
            return Err(not_modelled("a tensor copy that arrives at a barrier, whose address only the compiler knows"));
        }
        self.spend(elements.len() * element_bytes)?;
        let (size, mut filled) = (element_bytes as u64, Vec::new());
        for element in elements {
            let pointer = Scalar { bits: element.lds.into(), ..lds };
            let lds = Use { pointer, space: space::LOCAL, size, align: 1, writes: !is_store };
            let in_memory = |address: u64| Use {
                pointer: Scalar::exact(address.into()),
                space: space::GLOBAL,
                writes: is_store,
                ..lds
            };
            filled.extend(match element.global.map(in_memory) {
                global if !is_store => self.copy_between(wave, lane, lds, global)?,
                Some(global) => self.copy_between(wave, lane, global, Some(lds))?,
                None => None,
            });
        }
        Ok(filled)
    }

    /// Returns the old state of the LDS barrier.
    fn arrive(&mut self, wave: &Wave, lane: usize, pointer: Scalar, count: Scalar) -> Result<Scalar, Stop> {
        let usage = Use { pointer, space: space::LOCAL, size: 8, align: 8, writes: true };
        let Some(location) = self.locate(wave, lane, usage)? else { return Ok(Scalar::unknown(64)) };
        let (accessor, mut old) = (wave.accessor(lane, self.clock, true), Vec::new());
        self.load(location, &accessor, Type::I64, None, &mut old)?;
        let [state, count] = [old[0], count].map(|scalar| to_pieces(&[scalar], Type::I64, 64)[0]);
        let new = Scalar::from_bits(Atomic::Arrive.apply(64, state, count, Bits::ZERO), 64);
        self.store(location, &accessor, Type::I64, &[new])?;
        Ok(old[0])
    }

    /// A load that also serves other groups or arms a monitor, or an access that several lanes make as one.
    fn plain_access(
        &mut self,
        wave: &Wave,
        body: &Body,
        inst: &Inst,
        name: &str,
        lane: usize,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let (frame, writes) = (wave.frame(), inst.ty == Type::Void);
        let ty = if writes { body.ty(inst.args[1]) } else { inst.ty };
        let (space, size) = (body.ty(inst.args[0]).address_space().unwrap_or(0), u64::from(ty.bits() / 8));
        let usage = Use { pointer: frame.scalar(inst.args[0], lane), space, size, align: 4, writes };
        let Some(location) = self.locate(wave, lane, usage)? else { return Ok(()) };
        // The program chooses the scope of these itself.
        self.outcome.is_loosely_ordered |= writes || self.outcome.memory.cells.get(location.key).is_written();
        let accessor = wave.accessor(lane, self.clock, !name.starts_with("cluster"));
        match writes {
            true => self.store(location, &accessor, ty, frame.get(inst.args[1], lane)),
            false => self.load(location, &accessor, ty, None, out),
        }
    }
}
