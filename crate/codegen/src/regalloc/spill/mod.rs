//! Lowers the pressure in one bank to a limit, by keeping some values elsewhere for part of their lives.
//!
//! This is Belady's rule as Braun and Hack extend it to control flow ("Register Spilling and Live-Range Splitting for
//! SSA-Form Programs", CC 2009): when a register is needed, the value whose next use is farthest gives its own up. A
//! loop starts with the values that it uses in registers, so their reloads stay outside it. We depart from the paper
//! in four ways:
//!
//! - It runs after phis have become copies and been coalesced, so a value that goes round a loop has one home.
//! - At a join a value keeps its register only if it has one on every path, so no edge needs a reload.
//! - Reloads from scratch come in batches, so that one wait serves many.
//! - Exec matters to a VGPR. What is reloaded for fewer lanes than its block has serves only until exec changes, and
//!   what is evicted there is stored where it was defined.
//!
//! Needs: no phi.
//! Leaves: a variable of its own for each stretch that a value spends in a register.

mod homes;
mod residents;

use gfxc_ir::SharedSort;
use smallvec::SmallVec;

use crate::analysis::liveness::{Liveness, MIDDLE, POINTS};
use crate::analysis::next_use::{Distance, NextUses};
use crate::analysis::pressure::{self, Pressure};
use crate::mir::{Bank, Cfg, DisjointSets, ExecMode, Flags, Function, Graph, InstId, Var, Word};
use crate::target::Budget;
use homes::Transfers;
use residents::{Resident, Residents, State, seek};

/// A batch of reloads serves this many instructions. It takes at most one register in so many, and so many in all.
const PREFETCH_WINDOW: usize = 48;
const PREFETCH_SHARE: usize = 5;
const MOST_PREFETCHED: usize = 16;

pub struct Request<'a> {
    pub bank: Bank,
    pub budget: &'a Budget,
    /// How many registers may be live at once.
    pub limit: i32,
    /// The same for the AGPRs, if values may be spilled to them.
    pub agpr_limit: i32,
}

/// For each half of an instruction, the registers that spilling cannot free.
fn fixed_levels(func: &Function, live: &Liveness, bank: Bank, budget: &Budget) -> Vec<i32> {
    let of_bank = || func.vars.keys().filter(|&var| func.vars[var].bank == bank);
    let is_counted = |place: crate::mir::PhysReg| place.index < budget.limit(bank) && !budget.reserved.contains(place);
    let mut levels = pressure::levels(live, of_bank().filter(|&var| func.vars[var].pinned.is_some_and(is_counted)));
    for (number, inst) in func.all_insts().enumerate().take_while(|_| func.may_clobber()) {
        let Some(set) = func.clobbers(inst) else { continue };
        let destroyed = set.of_bank(bank).filter(|&place| is_counted(place)).count();
        levels[2 * number + 1] = levels[2 * number + 1].max(destroyed as i32);
    }
    // A register that ever holds a whole-wave value holds no other kind.
    let mut whole_wave = of_bank().filter(|&var| func.vars[var].whole_wave).peekable();
    if whole_wave.peek().is_some() {
        let most = pressure::levels(live, whole_wave).into_iter().max().unwrap_or(0);
        levels.iter_mut().for_each(|level| *level += most);
    }
    levels
}

fn is_spillable(func: &Function, var: Var, bank: Bank) -> bool {
    let data = &func.vars[var];
    data.bank == bank && data.pinned.is_none() && !data.whole_wave
}

fn spillable_levels(func: &Function, live: &Liveness, bank: Bank) -> Vec<i32> {
    pressure::levels(live, func.vars.keys().filter(|&var| is_spillable(func, var, bank)))
}

/// For each half, the registers of a bank that are live or destroyed.
pub fn demand(func: &Function, live: &Liveness, bank: Bank, budget: &Budget) -> Vec<i32> {
    sum(&fixed_levels(func, live, bank, budget), &spillable_levels(func, live, bank))
}

fn sum(fixed: &[i32], spillable: &[i32]) -> Vec<i32> {
    fixed.iter().zip(spillable).map(|(fixed, spillable)| fixed + spillable).collect()
}

/// Returns how many values got a home.
pub fn spill(func: &mut Function, request: &Request) -> usize {
    let (bank, live) = (request.bank, &Liveness::compute(func));
    let graph = if bank.is_per_lane() { Graph::Logical } else { Graph::Linear };
    let cfg = &Cfg::new(func, graph);
    let (fixed, spillable) = (fixed_levels(func, live, bank, request.budget), spillable_levels(func, live, bank));
    let may_use_agprs = bank == Bank::Vector && request.agpr_limit > 0;
    let agprs = may_use_agprs.then(|| Pressure::new(&demand(func, live, Bank::Accum, request.budget)));
    let mut spiller = Spiller {
        bank,
        graph,
        limit: request.limit,
        live,
        cfg,
        next_uses: &NextUses::new(func, live, cfg, bank),
        demand: Pressure::new(&sum(&fixed, &spillable)),
        fixed,
        spillable,
        transfers: Transfers::new(func, live, bank),
        names: DisjointSets::default(),
        entries: vec![None; func.order.len()],
        exits: vec![Exit::default(); func.order.len()],
        func,
    };
    let mut residents = Residents::new(live.ranges.len());
    (0..cfg.successors.len()).for_each(|position| spiller.block(position, &mut residents));
    let Spiller { transfers, mut names, .. } = spiller;
    let homes = transfers.insert(func, live, agprs, request.agpr_limit);
    for var in func.vars.keys() {
        func.vars[names.find(var)].whole_wave |= func.vars[var].whole_wave;
    }
    func.rename_vars(|var| names.find(var));
    homes
}

/// An instruction, with the lanes that it runs for.
#[derive(Clone, Copy, Default)]
struct Point {
    position: usize,
    number: usize,
    /// Exec may differ from what it was at the start of the block.
    has_other_lanes: bool,
}

#[derive(Clone, Default)]
struct Exit {
    residents: State,
    last_point: Point,
}

struct Spiller<'a> {
    func: &'a mut Function,
    bank: Bank,
    graph: Graph,
    limit: i32,
    live: &'a Liveness,
    cfg: &'a Cfg,
    next_uses: &'a NextUses<'a>,
    fixed: Vec<i32>,
    spillable: Vec<i32>,
    demand: Pressure,
    transfers: Transfers,
    /// The stretches in registers that meet at a join, and so must be one variable.
    names: DisjointSets,
    /// The paper's W and S at the start of each loop header, once its first predecessor has chosen them.
    entries: Vec<Option<State>>,
    exits: Vec<Exit>,
}

impl Spiller<'_> {
    fn is_live_into(&self, var: Var, position: usize) -> bool {
        self.live.is_live_at(var, self.next_uses.starts[position] as u32 * POINTS)
    }

    fn distance(&self, var: Var, position: usize, number: usize) -> Distance {
        let mut distance = self.next_uses.distance(var, position, number);
        // What one instruction makes again goes before what needs memory.
        distance.exits += u32::from(self.transfers.is_rematerialised(var));
        distance
    }

    fn block(&mut self, position: usize, residents: &mut Residents) {
        let (block, start) = (self.func.order[position], self.next_uses.starts[position]);
        residents.start_block(&self.entries[position].clone().unwrap_or_else(|| self.join(position)), start);
        let headers: SmallVec<[usize; 2]> =
            self.cfg.successors[position].iter().copied().filter(|&to| self.cfg.loop_end(to).is_some()).collect();
        let last_number = start + self.func.last_point(block, self.graph);
        let mut has_changed_exec = false;
        for number in start..self.next_uses.starts[position + 1] {
            let id = self.live.numbered[number].0;
            let inst = &self.func.insts[id];
            let changes_exec = inst.writes_exec() && !inst.flags.intersects(Flags::ENTERS | Flags::LEAVES);
            let has_other_lanes = self.graph == Graph::Logical && (has_changed_exec || inst.mode != ExecMode::Current);
            let point = Point { position, number, has_other_lanes };
            if number == last_number {
                self.prepare_for_loops(&headers, residents, point);
                self.exits[position].last_point = point;
            }
            self.instruction(id, residents, point);
            if changes_exec && self.graph == Graph::Logical {
                has_changed_exec = true;
                residents.remove_partial();
            }
        }
        self.exits[position].residents = residents.state();
        for header in headers {
            let entry = self.entries[header].clone().unwrap_or_default();
            self.connect(position, header, &entry);
        }
    }

    fn instruction(&mut self, id: InstId, residents: &mut Residents, point: Point) {
        let (func, bank, number) = (&*self.func, self.bank, point.number);
        let (inst, is_own) = (&func.insts[id], |var: &Var| is_spillable(func, *var, bank));
        let (mut uses, mut defs) = (SmallVec::<[Var; 32]>::new(), SmallVec::<[Var; 16]>::new());
        inst.use_vars().filter(is_own).for_each(|var| uses.push(var));
        inst.def_vars().filter(is_own).for_each(|var| defs.push(var));
        let early = inst.defs().filter(|def| def.early).flat_map(|def| def.vars()).filter(is_own).count();
        uses.sort_unstable();
        uses.dedup();

        let own = uses.len();
        let prefetched = self.worth_prefetching(&uses, residents, point);
        prefetched.iter().for_each(|&var| uses.push(var));
        self.require(&uses, early, residents, point);
        uses.truncate(own);
        for word in self.func.insts[id].operands.use_words_mut() {
            *word = word.var().and_then(|var| residents.get(var)).map_or(*word, |resident| Word::Var(resident.name));
        }
        let live = self.live;
        let lives_on = |var: Var| live.is_live_at(var, number as u32 * POINTS + MIDDLE + 1);
        for &var in &uses {
            match residents.get(var).filter(|_| lives_on(var) && !defs.contains(&var)) {
                Some(resident) => residents.insert(var, resident, number + 1),
                None => _ = residents.remove(var),
            }
        }

        defs.iter().for_each(|&var| _ = residents.remove(var));
        self.evict_to(self.limit - self.fixed[2 * number + 1] - defs.len() as i32, residents, point);
        for &var in &defs {
            let name = self.func.new_var_like(var);
            let words = self.func.insts[id].operands.def_words_mut().iter_mut();
            words.filter(|word| **word == Word::Var(var)).for_each(|word| *word = Word::Var(name));
            self.transfers.note_definition(var, name, number);
            if lives_on(var) {
                let resident = Resident { name, is_stored: false, is_partial: false };
                residents.insert(var, resident, number + 1);
            }
        }
    }

    /// If an instruction must wait for scratch anyway, the values that those after it would wait for.
    fn worth_prefetching(&self, uses: &[Var], residents: &Residents, point: Point) -> SmallVec<[Var; MOST_PREFETCHED]> {
        let func = &*self.func;
        let is_in_memory = |var: Var| {
            is_spillable(func, var, self.bank) && residents.get(var).is_none() && !self.transfers.is_rematerialised(var)
        };
        let mut found = SmallVec::new();
        if self.bank != Bank::Vector || !uses.iter().any(|&var| is_in_memory(var)) {
            return found;
        }
        let room = ((self.limit - self.fixed[2 * point.number]).max(0) as usize / PREFETCH_SHARE)
            .min(MOST_PREFETCHED)
            .saturating_sub(uses.len() / 2);
        let end = self.next_uses.starts[point.position + 1].min(point.number + PREFETCH_WINDOW);
        let ahead = self.live.numbered[point.number..end].iter().map(|&(id, _)| &func.insts[id]);
        let mut defined: SmallVec<[Var; 128]> = SmallVec::new();
        for inst in ahead
            .take_while(|inst| inst.mode == ExecMode::Current && !inst.writes_exec() && func.clobbers(inst).is_none())
        {
            for var in
                inst.use_vars().filter(|&var| is_in_memory(var) && !uses.contains(&var) && !defined.contains(&var))
            {
                if found.len() == room {
                    return found;
                }
                if !found.contains(&var) {
                    found.push(var);
                }
            }
            inst.def_vars().for_each(|var| defined.push(var));
        }
        found
    }

    /// Brings these variables into registers, and leaves `spare` more free.
    fn require(&mut self, vars: &[Var], spare: usize, residents: &mut Residents, point: Point) {
        let mut held = SmallVec::<[Option<Resident>; 16]>::new();
        vars.iter().for_each(|&var| held.push(residents.remove(var)));
        self.evict_to(self.limit - self.fixed[2 * point.number] - (vars.len() + spare) as i32, residents, point);
        for (&var, resident) in vars.iter().zip(&held) {
            let resident = resident.unwrap_or_else(|| {
                let name = self.func.new_var_like(var);
                // It is written for lanes that are off, in which an ordinary register may hold another value.
                self.func.vars[name].whole_wave =
                    self.bank.is_per_lane() && self.func.insts[self.live.numbered[point.number].0].mode.is_strict();
                self.transfers.note_reload(var, name, point.number);
                Resident { name, is_stored: true, is_partial: point.has_other_lanes }
            });
            residents.insert(var, resident, point.number);
        }
    }

    fn evict_to(&mut self, count: i32, residents: &mut Residents, point: Point) {
        while let Some((var, resident)) =
            residents.pop_farthest_beyond(count.max(0) as usize, |var, since| self.distance(var, point.position, since))
        {
            self.store(var, resident, point);
        }
    }

    fn store(&mut self, var: Var, resident: Resident, point: Point) {
        if !resident.is_stored {
            self.transfers.note_eviction(var, resident.name, point.number, point.has_other_lanes);
        }
    }

    /// What is in registers at the start of a block that heads no loop.
    fn join(&mut self, position: usize) -> State {
        let predecessors = &self.cfg.predecessors[position];
        let Some(&first) = predecessors.first() else { return State::default() };
        let mut entry = self.exits[first].residents.clone();
        for &from in &predecessors[1..] {
            let mut arriving = self.exits[from].residents.as_slice();
            entry.retain_mut(|(var, resident)| {
                let arriving = seek(&mut arriving, *var).filter(|it| !it.is_partial);
                arriving.inspect(|it| resident.is_stored &= it.is_stored).is_some()
            });
        }
        entry.retain(|&(var, resident)| !resident.is_partial && self.is_live_into(var, position));
        predecessors.iter().for_each(|&from| self.connect(from, position, &entry));
        entry
    }

    /// Makes what holds at the end of one block agree with what its successor expects.
    fn connect(&mut self, from: usize, to: usize, entry: &State) {
        let Exit { mut residents, last_point } = std::mem::take(&mut self.exits[from]);
        let mut rest = entry.as_slice();
        for &mut (var, ref mut resident) in &mut residents {
            let expected = seek(&mut rest, var);
            if let Some(expected) = expected.filter(|expected| expected.name != resident.name) {
                self.names.union(expected.name, resident.name);
            }
            if !resident.is_stored && expected.is_none_or(|expected| expected.is_stored) && self.is_live_into(var, to) {
                self.store(var, *resident, last_point);
                resident.is_stored = true;
            }
        }
        self.exits[from] = Exit { residents, last_point };
    }

    /// Reloads what the loop headers that come next expect in registers, and chooses that for one that is new.
    fn prepare_for_loops(&mut self, headers: &[usize], residents: &mut Residents, point: Point) {
        let mut wanted: Vec<Vec<Var>> = Vec::new();
        for &header in headers {
            let known = self.entries[header].as_ref().map(|entry| entry.iter().map(|&(var, _)| var).collect());
            wanted.push(known.unwrap_or_else(|| self.choose_for_loop(header, residents)));
        }
        let mut all = wanted.concat();
        all.sort_unstable();
        all.dedup();
        self.require(&all, 0, residents, point);

        let is_partial = self.graph == Graph::Logical
            && self.func.insts[self.live.numbered[point.number].0].mode != ExecMode::Current;
        for (&header, wanted) in
            headers.iter().zip(wanted).filter(|(header, _)| self.entries[**header].is_none()).collect::<Vec<_>>()
        {
            let numbers = self.loop_numbers(header);
            let at_header = |var: Var| {
                let resident = residents.get(var)?;
                let is_stored = resident.is_stored && !self.transfers.is_defined_in(var, &numbers);
                Some((
                    var,
                    Resident { is_stored, is_partial: resident.is_partial && is_partial && is_stored, ..resident },
                ))
            };
            let mut entry: State = wanted.into_iter().filter_map(at_header).collect();
            entry.sort_shared_by_key(|&(var, _)| var);
            self.entries[header] = Some(entry);
        }
    }

    fn loop_numbers(&self, header: usize) -> std::ops::Range<usize> {
        self.next_uses.starts[header]..self.next_uses.starts[self.cfg.loop_end(header).unwrap_or(header)]
    }

    /// The values that a loop reads, soonest first, and then those that pass it by, as far as its own values leave room.
    fn choose_for_loop(&self, header: usize, residents: &Residents) -> Vec<Var> {
        let numbers = self.loop_numbers(header);
        let own = self.demand.max(2 * numbers.start, 2 * numbers.end) - self.spillable[2 * numbers.start];
        if own >= self.limit {
            return Vec::new();
        }
        let insts = self.live.numbered[numbers.clone()].iter().map(|&(id, _)| &self.func.insts[id]);
        let read = insts.flat_map(|inst| inst.use_vars()).filter(|&var| is_spillable(self.func, var, self.bank));
        let candidates =
            read.chain(residents.state().into_iter().map(|(var, _)| var)).filter(|&var| self.is_live_into(var, header));
        let mut ranked: Vec<(Distance, Var)> =
            candidates.map(|var| (self.distance(var, header, numbers.start), var)).collect();
        ranked.sort_shared();
        ranked.dedup();
        ranked.into_iter().take((self.limit - own) as usize).map(|(_, var)| var).collect()
    }
}
