//! Lowers the register pressure of one bank by keeping some values elsewhere.
//!
//! The unit is a *web*: variables that copies join in one register, such as a phi and its inputs. Webs that are
//! long and seldom used go first. Each is stored where it is defined and reloaded where it is used; then, shortest
//! gap first, it stays in a register between two references in a block wherever there is still room, which
//! approaches Belady's rule. A constant is made again instead of being stored.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::coalesce::Groups;
use crate::analysis::liveness::{Liveness, POINTS};
use crate::analysis::pressure::Pressure;
use crate::mir::{Bank, Function, Inst, Opcode, Reason, Var, Word};

/// One instruction's dealings with a web.
#[derive(Clone, Copy)]
struct Reference {
    number: u32,
    reads: bool,
    /// It finds the value still in the register of the reference before.
    kept: bool,
}

#[derive(Default)]
struct Web {
    /// Half-instructions, `2 * number` for sources and one more for destinations.
    spans: SmallVec<[(usize, usize); 1]>,
    references: SmallVec<[Reference; 4]>,
    cost: f32,
    definitions: u32,
    constant: Option<Word>,
    spillable: bool,
    spilled: bool,
    /// Where the value is kept, if anything reloads it.
    home: Option<Word>,
    /// While rewriting: the register that holds it, and the index of the next reference.
    holder: Option<Var>,
    next: usize,
}

pub struct Request<'a> {
    pub bank: Bank,
    pub home: Bank,
    pub registers: i32,
    /// Variables to spill if the pressure alone asks for none.
    pub unplaced: &'a [Var],
}

/// Returns how many values were sent to `request.home`, or nothing if the function is unchanged.
pub fn spill(func: &mut Function, live: &Liveness, groups: &Groups, request: &Request) -> Option<usize> {
    let (mut webs, web_of) = find_webs(func, live, groups, request.bank);
    let mut changes = vec![0; live.numbered.len() * 2 + 1];
    for &(start, end) in webs.iter().flat_map(|web| &web.spans) {
        changes[start] += 1;
        changes[end] -= 1;
    }
    let levels: Vec<i32> =
        changes.iter().scan(0, |level, change| Some(*level + change).inspect(|&now| *level = now)).collect();
    let mut pressure = Pressure::new(&levels);

    let mut candidates: Vec<usize> = (0..webs.len()).filter(|&index| webs[index].spillable).collect();
    let density = |web: &Web| web.cost / web.spans.iter().map(|(start, end)| end - start).sum::<usize>() as f32;
    candidates.sort_by_cached_key(|&index| density(&webs[index]).to_bits());
    let crowded = pressure.peak() > request.registers;
    for &index in &candidates {
        if webs[index].spans.iter().any(|&(start, end)| pressure.max(start, end) > request.registers) {
            evict(&mut webs[index], &mut pressure);
        }
    }
    if !crowded {
        for web in request.unplaced.iter().filter_map(|var| *web_of.get(var.index())?) {
            if webs[web].spillable && !webs[web].spilled {
                evict(&mut webs[web], &mut pressure);
            }
        }
    }
    if !webs.iter().any(|web| web.spilled) {
        return None;
    }
    // Keeping a value that found no register although there was room would only bring the same failure back.
    let longest_gap = if crowded { u32::MAX } else { 8 };
    keep_between_references(func, live, &mut webs, &mut pressure, request.registers, longest_gap);
    Some(rewrite(func, live, &mut webs, &web_of, request.home))
}

fn find_webs(func: &Function, live: &Liveness, groups: &Groups, bank: Bank) -> (Vec<Web>, Vec<Option<usize>>) {
    let mut leaders: Vec<usize> = (0..func.vars.len()).collect();
    fn leader(leaders: &mut [usize], mut var: usize) -> usize {
        while leaders[var] != var {
            leaders[var] = leaders[leaders[var]];
            var = leaders[var];
        }
        var
    }
    for inst in func.all_insts() {
        if let Some((Word::Var(to), Word::Var(from))) = inst.as_copy()
            && groups.seats[to.index()] == groups.seats[from.index()]
        {
            let (to, from) = (leader(&mut leaders, to.index()), leader(&mut leaders, from.index()));
            leaders[to.max(from)] = to.min(from);
        }
    }

    let mut webs: Vec<Web> = Vec::new();
    let mut web_of = vec![None; func.vars.len()];
    for (var, data) in func.vars.iter() {
        let range = &live.ranges[var.index()];
        if data.bank != bank || range.is_empty() {
            continue;
        }
        let index = *web_of[leader(&mut leaders, var.index())].get_or_insert(webs.len());
        if index == webs.len() {
            webs.push(Web { spillable: data.pinned.is_none() && !data.whole_wave, ..Web::default() });
        }
        web_of[var.index()] = Some(index);
        let half = (POINTS / 2) as usize;
        webs[index].spans.extend(range.iter().map(|at| (at.start as usize / half, (at.end as usize).div_ceil(half))));
    }
    note_references(func, live, &mut webs, &web_of);
    (webs, web_of)
}

fn note_references(func: &Function, live: &Liveness, webs: &mut [Web], web_of: &[Option<usize>]) {
    // Copies are left out, so that the reloads for one wide operand do not count as reasons to spill each other.
    let mut work_before = vec![0];
    for (number, &(id, block)) in live.numbered.iter().enumerate() {
        let inst = &func.insts[id];
        // Those for phis do count, as a block may hold nothing else.
        let is_for_phi = || inst.reason != Reason::Reload && inst.vars().any(|var| func.vars[var].merged);
        work_before.push(work_before[number] + usize::from(inst.opcode != Opcode::Copy || is_for_phi()));
        if is_copy_within_web(inst, web_of) {
            continue;
        }
        let weight = (1u32 << (3 * func.blocks[block].loop_depth.min(8))) as f32;
        for (var, reads) in inst.use_vars().map(|var| (var, true)).chain(inst.def_vars().map(|var| (var, false))) {
            let Some(web) = web_of[var.index()].map(|index| &mut webs[index]) else { continue };
            if web.references.last().is_none_or(|last| last.number != number as u32) {
                web.references.push(Reference { number: number as u32, reads, kept: false });
                web.cost += weight;
            }
            if !reads {
                web.definitions += 1;
                let source = inst.as_copy().map(|(_, from)| from);
                web.constant = source.filter(|from| web.definitions == 1 && matches!(from, Word::Const(_)));
            }
        }
    }
    for web in webs {
        web.spans.sort_unstable();
        web.spans.dedup_by(|next, last| {
            let joins = next.0 <= last.1;
            if joins {
                last.1 = last.1.max(next.1);
            }
            joins
        });
        let outlasts_work =
            |&(start, end): &(usize, usize)| work_before[end / 2] > work_before[start.div_ceil(2).min(end / 2)];
        web.spillable &= web.spans.iter().any(outlasts_work);
        if web.constant.is_some() {
            web.cost /= 8.0;
        }
    }
}

fn is_copy_within_web(inst: &Inst, web_of: &[Option<usize>]) -> bool {
    let web = |word: Word| *web_of.get(word.var()?.index())?;
    inst.as_copy().is_some_and(|(to, from)| web(to).is_some() && web(to) == web(from))
}

fn evict(web: &mut Web, pressure: &mut Pressure) {
    web.spilled = true;
    web.spans.iter().for_each(|&(start, end)| pressure.add(start, end, -1));
    for reference in &web.references {
        let at = reference.number as usize * 2 + usize::from(!reference.reads);
        pressure.add(at, at + 1, 1);
    }
}

fn keep_between_references(
    func: &Function,
    live: &Liveness,
    webs: &mut [Web],
    pressure: &mut Pressure,
    registers: i32,
    longest_gap: u32,
) {
    // A register does not carry a value out of its block, over a call, or to lanes that were off when it was loaded.
    let mut stretches = vec![0u32; live.numbered.len()];
    for (number, pair) in live.numbered.windows(2).enumerate() {
        let inst = &func.insts[pair[0].0];
        let ends = pair[0].1 != pair[1].1 || inst.writes_exec() || func.clobbers(inst).is_some();
        stretches[number + 1] = stretches[number] + u32::from(ends);
    }
    let mut gaps = Vec::new();
    for (index, web) in webs.iter().enumerate().filter(|(_, web)| web.spilled) {
        for (at, pair) in web.references.windows(2).enumerate() {
            let (from, to) = (pair[0].number, pair[1].number);
            if pair[1].reads && to - from <= longest_gap && stretches[from as usize] == stretches[to as usize] {
                gaps.push((to - from, index, at + 1));
            }
        }
    }
    gaps.sort_unstable();
    for (length, index, at) in gaps {
        let (before, reference) = (webs[index].references[at - 1], &mut webs[index].references[at]);
        let end = reference.number as usize * 2;
        let start = end - length as usize * 2 + if before.reads { 1 } else { 2 };
        if pressure.max(start, end) < registers {
            pressure.add(start, end, 1);
            reference.kept = true;
        }
    }
}

fn rewrite(func: &mut Function, live: &Liveness, webs: &mut [Web], web_of: &[Option<usize>], home: Bank) -> usize {
    let mut homes = 0;
    for (var, web) in web_of.iter().enumerate().filter_map(|(var, web)| Some((Var::new(var), (*web)?))) {
        let web = &mut webs[web];
        if web.spilled && web.home.is_none() && web.references.iter().any(|at| at.reads && !at.kept) {
            web.home = web.constant.or_else(|| {
                let slot = func.new_var(home, func.vars[var].origin);
                func.vars[slot].merged = true;
                homes += 1;
                Some(Word::Var(slot))
            });
        }
    }
    func.order.iter().for_each(|&block| func.blocks[block].insts.clear());
    for &(id, block) in &live.numbered {
        let is_spilled = |var: Var| web_of[var.index()].is_some_and(|web| webs[web].spilled);
        if !func.insts[id].vars().any(is_spilled) {
            func.blocks[block].insts.push(id);
            continue;
        }
        let (mut before, mut after) = (SmallVec::new(), SmallVec::new());
        let mut inst = func.insts[id].clone();
        let stays = rewrite_inst(func, &mut inst, webs, web_of, &mut before, &mut after);
        func.insts[id] = inst;
        let mut ids: SmallVec<[_; 8]> = before.into_iter().map(|inst| func.insts.push(inst)).collect();
        ids.extend(stays.then_some(id));
        ids.extend(after.into_iter().map(|inst| func.insts.push(inst)));
        func.blocks[block].insts.extend(ids);
    }
    homes
}

/// Returns whether the instruction is still needed.
fn rewrite_inst(
    func: &mut Function,
    inst: &mut Inst,
    webs: &mut [Web],
    web_of: &[Option<usize>],
    before: &mut SmallVec<[Inst; 1]>,
    after: &mut SmallVec<[Inst; 1]>,
) -> bool {
    let spilled_web = |webs: &[Web], var: Var| web_of.get(var.index())?.filter(|&index| webs[index].spilled);
    if is_copy_within_web(inst, web_of) {
        return inst.def_vars().all(|var| spilled_web(webs, var).is_none());
    }
    let (origin, def_count) = (inst.origin, usize::from(inst.def_count));
    let transfer = |to, from, reason| Inst { origin, ..Inst::copy(to, from).because(reason) };
    let mut seen: SmallVec<[usize; 8]> = SmallVec::new();
    let mut stays = true;
    for index in (def_count..inst.operands.len()).chain(0..def_count) {
        for word in &mut inst.operands[index].words {
            let Some((var, web_index)) = word.var().and_then(|var| Some((var, spilled_web(webs, var)?))) else {
                continue;
            };
            let web = &mut webs[web_index];
            let is_first = !seen.contains(&web_index);
            if is_first {
                seen.push(web_index);
                web.next += 1;
            }
            if index < def_count {
                let holder = func.new_var_like(var);
                web.holder = Some(holder);
                match web.home {
                    Some(Word::Var(slot)) => after.push(transfer(Word::Var(slot), Word::Var(holder), Reason::Spill)),
                    Some(_) => stays = web.references.get(web.next).is_some_and(|next| next.kept),
                    None => {}
                }
            } else if is_first
                && !web.references[web.next - 1].kept
                && let Some(home) = web.home
            {
                let holder = func.new_var_like(var);
                web.holder = Some(holder);
                before.push(transfer(Word::Var(holder), home, Reason::Reload));
            }
            *word = web.holder.map_or(Word::Undef, Word::Var);
        }
    }
    stays
}
