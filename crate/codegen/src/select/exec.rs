//! Changes to exec that are not branches: helper lanes, killed lanes, whole-wave code and waterfall loops.

use cranelift_entity::EntityRef;
use gfxc_ir::{CallConv, Effects, IntPred, Op, Value};
use gfxc_isa::{Format, Generation, Modifiers, op};
use rustc_hash::FxHashMap;

use super::Selector;
use super::control::{AND, AND_NOT};
use crate::build::{Builder, Element, Logic};
use crate::flow::Class;
use crate::mir::{Bank, Block, ExecMode, Flags, Inst, InstId, Opcode, Operand, Word, Words};

const EXEC: Word = Builder::EXEC;
const WHOLE_QUADS: [gfxc_isa::Op; 2] = [op::S_WQM_B32, op::S_WQM_B64];
const AND_SAVE: [gfxc_isa::Op; 2] = [op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64];
const OR_SAVE: [gfxc_isa::Op; 2] = [op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64];
const NULL_EXPORT: u8 = 9;

#[derive(Default)]
pub struct State {
    /// The lanes that are neither helpers nor killed.
    alive: Option<Word>,
    /// In a shader that kills, the lanes that may still run.
    pub survivors: Option<Word>,
    /// While helper lanes run: the last instruction that needs them, and the block by which they are turned off.
    helpers: Option<(Value, usize)>,
    /// Instructions that run for more lanes than are active.
    strict: FxHashMap<Value, ExecMode>,
    /// Exec as it was before the current run of such instructions.
    saved: Option<Word>,
    /// Where the wave goes when no lane is left alive.
    early_exit: Option<Block>,
    /// The lanes that were on before `init.whole.wave` turned them all on.
    pub entry_lanes: Option<Word>,
}

impl State {
    pub fn mode_of(&self, value: Value) -> ExecMode {
        self.strict.get(&value).copied().unwrap_or_default()
    }

    pub fn is_never_strict(&self) -> bool {
        self.strict.is_empty()
    }
}

/// Whether an intrinsic reads the other pixels of its quad.
fn needs_helpers(name: &str, conv: CallConv) -> bool {
    let is_sampling =
        ["image.sample.", "image.gather4.", "image.getlod."].iter().any(|family| name.starts_with(family));
    let has_own_level = || name.split('.').any(|part| matches!(part, "l" | "lz" | "d" | "cd"));
    name == "wqm" || (conv == CallConv::Ps && is_sampling && !has_own_level())
}

impl Selector<'_> {
    pub(super) fn plan_exec(&mut self) {
        let (mut last_helped, mut asks_alive) = (None, false);
        for value in self.flow.nodes.iter().flat_map(|node| self.body[node.block].insts.iter().copied()) {
            let Op::Target(intrinsic) = self.body[value].op else { continue };
            match intrinsic.name() {
                "kill" | "wqm.demote" => self.interface.kills = true,
                "ps.live" | "live.mask" => asks_alive = true,
                "wwm" | "strict.wwm" => self.mark_strict(self.body[value].args[0], ExecMode::WholeWave),
                "strict.wqm" => self.mark_strict(self.body[value].args[0], ExecMode::WholeQuad),
                "lds.param.load" | "lds.direct.load" => {
                    self.exec.strict.entry(value).or_insert(ExecMode::WholeQuad);
                }
                "set.inactive" | "set.inactive.chain.arg" => drop(self.exec.strict.insert(value, ExecMode::WholeWave)),
                "init.exec" | "init.exec.from.input" | "init.whole.wave" => self.initialise_exec(value),
                name if needs_helpers(name, self.cx.function.conv) => last_helped = Some(value),
                _ => {}
            }
        }
        if self.interface.kills || asks_alive || last_helped.is_some() {
            let alive = self.b.new_merged_mask();
            self.b.assign_mask(alive, EXEC);
            self.exec.alive = Some(alive);
            self.exec.survivors = self.interface.kills.then_some(alive);
        }
        if let Some(last) = last_helped {
            self.b.mask_op_into(EXEC, WHOLE_QUADS, &[EXEC]);
            self.exec.helpers = Some((last, self.first_common_block(self.flow.homes[last] as usize)));
            if self.interface.kills {
                let survivors = self.b.new_merged_mask();
                self.b.assign_mask(survivors, EXEC);
                self.exec.survivors = Some(survivors);
            }
        }
    }

    /// The first block, from `position` on, that all lanes run together and exactly once.
    fn first_common_block(&self, position: usize) -> usize {
        let nodes = &self.flow.nodes;
        let is_common = |&at: &usize| {
            nodes[at].scope_end == nodes.len() && nodes[at].depth == 0 && nodes[at].first_deferred.is_none()
        };
        let dominators = std::iter::successors(Some(nodes.len() - 1), |&at| (at > 0).then(|| nodes[at].anchor));
        dominators.take_while(|&at| at >= position).filter(is_common).last().unwrap_or(nodes.len() - 1)
    }

    /// Marks what a value is computed from, back to where inactive lanes were given their values.
    fn mark_strict(&mut self, root: Value, mode: ExecMode) {
        let mut work = vec![root];
        while let Some(value) = work.pop() {
            let inst = &self.body[value];
            let is_source = matches!(inst.op, Op::Target(intrinsic) if intrinsic.name().starts_with("set.inactive"));
            let is_fixed = inst.op.is_phi()
                || self.body.effects(self.module, value).intersects(Effects::WRITES | Effects::SIDE_EFFECTS);
            let is_marked = |marked: ExecMode| marked == mode || marked == ExecMode::WholeWave;
            if inst.op.is_instruction() && !is_source && !is_fixed && !is_marked(self.exec.mode_of(value)) {
                self.exec.strict.insert(value, mode);
                work.extend(&inst.args);
            }
        }
    }

    /// Wherever the IR has it, this comes before all but the copies of scalar inputs, as the lanes that it turns on
    /// need their inputs too.
    fn initialise_exec(&mut self, value: Value) {
        let block = self.b.block;
        let receiving = std::mem::take(&mut self.b.func.blocks[block].insts);
        let func = &self.b.func;
        let is_scalar_input = |&id: &InstId| match func.insts[id].as_copy() {
            Some((_, Word::Var(from))) => func.vars[from].pinned.is_some_and(|place| place.bank == Bank::Scalar),
            _ => func.insts[id].opcode == Opcode::Inputs,
        };
        let (before, after): (Vec<InstId>, Vec<InstId>) = receiving.into_iter().partition(is_scalar_input);
        self.b.func.blocks[block].insts = before;
        self.b.forget_results();
        self.set_first_exec(value);
        self.b.func.blocks[block].insts.extend(after);
    }

    fn set_first_exec(&mut self, value: Value) {
        let args = &self.body[value].args;
        let lanes = match args[..] {
            [] => {
                self.exec.entry_lanes = self.exec.entry_lanes.or_else(|| Some(self.save_exec(OR_SAVE, Word::ONES)));
                return;
            }
            [mask] => self.words(mask),
            _ if !self.is_scalar_parameter(args[0]) => return,
            _ => {
                let (input, offset) = (self.word(args[0]), self.body.as_uint(args[1]).unwrap_or(0) as u32);
                let count = self.b.extract(input, offset & 31, 7.min(32 - (offset & 31)), false);
                let ones = self.b.pure(op::S_BFM_B64, Bank::Scalar, 2, &[count.into(), 0.into()], Modifiers::default());
                let is_full = self.b.compare(IntPred::Uge, count, 64);
                self.b.select_words(is_full, &[Word::ONES; 2], &ones)
            }
        };
        let op = self.b.by_wave(op::S_MOV_B32, op::S_MOV_B64);
        let lanes: Operand = lanes[..self.b.func.mask_words()].into();
        self.b.push(Inst::real(op, &[self.b.mask(EXEC).into()], &[lanes]).because(crate::mir::Reason::Exec));
    }

    pub(super) fn is_scalar_parameter(&self, value: Value) -> bool {
        let is_in_register = self.cx.function.conv != CallConv::Kernel && self.flow.classes[value] == Class::Scalar;
        matches!(self.body[value].op, Op::Param(_)) && is_in_register
    }

    pub(super) fn at_block_start(&mut self) {
        let is_due =
            |(last, position): (Value, usize)| position == self.position && self.flow.homes[last] as usize != position;
        if self.exec.helpers.is_some_and(is_due) {
            self.dismiss_helpers();
        }
    }

    fn dismiss_helpers(&mut self) {
        if let (Some(_), Some(alive)) = (self.exec.helpers.take(), self.exec.alive) {
            self.b.mask_op_into(EXEC, AND, &[EXEC, alive]);
            self.exec.survivors = self.exec.survivors.and(Some(alive));
            self.b.continue_in_new_block();
        }
    }

    pub(super) fn before_instruction(&mut self, value: Value) {
        if !self.exec.is_never_strict() {
            self.switch_mode(self.exec.mode_of(value));
        }
    }

    pub(super) fn switch_mode(&mut self, mode: ExecMode) {
        if self.b.mode == mode {
            return;
        }
        self.b.mode = ExecMode::Current;
        if let Some(saved) = self.exec.saved.take() {
            self.b.assign_mask(EXEC, saved);
        }
        match mode {
            ExecMode::WholeWave => self.exec.saved = Some(self.save_exec(OR_SAVE, Word::ONES)),
            ExecMode::WholeQuad => {
                self.exec.saved = Some(self.b.active_lanes(Word::ONES));
                self.b.mask_op_into(EXEC, WHOLE_QUADS, &[EXEC]);
            }
            ExecMode::Exact => self.exec.saved = self.exec.alive.map(|alive| self.save_exec(AND_SAVE, alive)),
            ExecMode::Current => {}
        }
        self.b.mode = mode;
    }

    /// `first` is how many machine instructions there were before this one was selected.
    pub(super) fn after_instruction(&mut self, value: Value, first: usize) {
        let Some((last, position)) = self.exec.helpers else { return };
        let is_visible = |inst: &Inst| {
            let is_shared =
                |access: &crate::mir::Access| access.writes && access.memories != crate::mir::Memories::PRIVATE;
            inst.op().is_some_and(|op| op.format() == Format::Exp || inst.access.as_deref().is_some_and(is_shared))
        };
        for id in (first..self.b.func.insts.len()).map(InstId::new) {
            if is_visible(&self.b.func.insts[id]) {
                self.run_without_helpers(id);
            }
        }
        if value == last && position == self.position {
            self.switch_mode(ExecMode::Current);
            self.dismiss_helpers();
        }
    }

    /// Brackets an instruction that was just selected with a switch to the live lanes and back.
    fn run_without_helpers(&mut self, id: InstId) {
        let find =
            |&block: &Block| Some((block, self.b.func.blocks[block].insts.iter().rposition(|&other| other == id)?));
        let Some((block, at)) = self.b.func.order.iter().rev().find_map(find) else { return };
        let current = std::mem::replace(&mut self.b.block, block);
        let rest = self.b.func.blocks[block].insts.split_off(at);
        self.switch_mode(ExecMode::Exact);
        self.b.func.insts[id].mode = ExecMode::Exact;
        self.b.func.blocks[block].insts.push(id);
        self.switch_mode(ExecMode::Current);
        self.b.func.blocks[block].insts.extend(&rest[1..]);
        self.b.block = current;
    }

    pub(super) fn live_lanes(&mut self) -> Word {
        let copy = self.b.new_mask();
        self.b.assign_mask(copy, self.exec.alive.unwrap_or(Word::ONES));
        copy
    }

    /// A demoted lane goes on as a helper for as long as its quad has a live lane; a killed one stops at once.
    pub(super) fn kill(&mut self, keep: Word, demote: bool) {
        let (Some(alive), Some(survivors)) = (self.exec.alive, self.exec.survivors) else { return };
        let stop = self.b.mask_not(keep);
        let stop = self.b.active_lanes(stop);
        let early_exit = *self.exec.early_exit.get_or_insert_with(|| self.b.func.blocks.push(Default::default()));
        let (op, operands) =
            (self.b.by_wave(AND_NOT[0], AND_NOT[1]), [alive, stop].map(|mask| self.b.mask(mask).into()));
        let any_alive = self.b.emit_test(Inst::real(op, &operands[..1], &operands));
        self.b.push(
            Inst::real(op::S_CBRANCH_SCC0, &[], &[Word::Label(early_exit).into(), any_alive]).flagged(Flags::EFFECT),
        );
        self.b.continue_in_new_block();
        if survivors != alive && demote {
            let quads = self.b.mask_op(WHOLE_QUADS, &[alive]);
            self.b.mask_op_into(survivors, AND, &[survivors, quads]);
        } else if survivors != alive {
            self.b.mask_op_into(survivors, AND_NOT, &[survivors, stop]);
        }
        self.b.mask_op_into(EXEC, AND, &[EXEC, survivors]);
        match self.flow.nodes[self.position].first_deferred {
            Some(_) => self.skip_if_no_lanes(),
            None => drop(self.b.continue_in_new_block()),
        }
    }

    /// A pixel shader has to export something, even with no pixel left.
    pub(super) fn finish_exec(&mut self) {
        let Some(early_exit) = self.exec.early_exit else { return };
        self.b.start_block(early_exit);
        self.b.assign_mask(EXEC, Word::ZERO);
        let exports = |key| self.cx.function.attrs.string(key).map(|value| value != "0");
        let (colour, depth) =
            (exports("amdgpu-color-export").unwrap_or(true), exports("amdgpu-depth-export").unwrap_or(false));
        if self.cx.function.conv == CallConv::Ps && (colour || depth || !self.b.since(Generation::Gfx10)) {
            let has_null_target = !self.b.since(Generation::Gfx11);
            let export_target = if has_null_target { NULL_EXPORT } else { 8 * u8::from(!colour) };
            let mods = Modifiers { export_target, done: true, vm: has_null_target, ..Modifiers::default() };
            self.b.push(
                Inst::real(op::EXP, &[], &std::array::from_fn::<_, 4, _>(|_| Operand::off()))
                    .with(mods)
                    .flagged(Flags::EFFECT),
            );
        }
        self.b.effect(op::S_ENDPGM, &[]);
    }

    pub(super) fn set_inactive(&mut self, active: Value, inactive: Value) -> Vec<Element> {
        let (ours, others) = (self.words(active), self.words(inactive));
        let words = self.b.select_words(self.exec.saved.unwrap_or(Word::ONES), &ours, &others);
        self.unpack_words(self.body.ty(active), &words)
    }

    /// Brings the result of whole-wave or whole-quad code back into an ordinary register.
    pub(super) fn leave_strict(&mut self, value: Value) -> Vec<Element> {
        let (ty, elements) = (self.body.ty(value), self.get(value));
        let mut words = self.pack_registers(ty, &elements);
        for word in words.iter_mut().filter(|word| word.var().is_some()) {
            *word = if self.b.func.is_vector(*word) { self.b.copy_to(Bank::Vector, *word) } else { *word };
        }
        self.unpack_registers(ty, &words)
    }

    /// Runs `body` with each of `operands` in SGPRs: once, or once for each different value among the lanes.
    pub(super) fn with_scalars<T>(
        &mut self,
        operands: &[(Words, bool)],
        body: impl FnOnce(&mut Self, &[Words]) -> T,
    ) -> T {
        let mut scalars: Vec<Words> = Vec::new();
        for (words, is_uniform) in operands {
            scalars.push(if *is_uniform { self.b.as_scalars(words) } else { words.clone() });
        }
        let waterfall =
            scalars.iter().any(|words| !self.b.all_scalar(words)).then(|| self.open_waterfall(&mut scalars));
        let result = body(self, &scalars);
        if let Some(waterfall) = waterfall {
            self.close_waterfall(waterfall);
        }
        result
    }

    fn open_waterfall(&mut self, operands: &mut [Words]) -> Waterfall {
        let all = self.b.active_lanes(Word::ONES);
        let head = self.b.continue_in_new_block();
        self.b.func.blocks[head].loop_depth += 1;
        let scope_end = std::mem::take(&mut self.b.scope.1);
        let mut same = Word::ONES;
        for words in operands.iter_mut().filter(|words| words.iter().any(|word| word.var().is_some())) {
            let first = self.b.as_scalars(words);
            for (mine, first) in words.chunks(2).zip(first.chunks(2)).filter(|(mine, first)| mine != first) {
                let equal = self.b.compare_wide(IntPred::Eq, first, mine);
                same = self.b.mask_logic(Logic::And, same, equal);
            }
            *words = first;
        }
        Waterfall { head, all, remaining: self.save_exec(AND_SAVE, same), scope_end }
    }

    fn close_waterfall(&mut self, waterfall: Waterfall) {
        self.b.mask_op_into(EXEC, [op::S_XOR_B32, op::S_XOR_B64], &[EXEC, waterfall.remaining]);
        self.b.branch(op::S_CBRANCH_EXECNZ, waterfall.head);
        self.b.func.blocks[self.b.block].logical_successors.push(waterfall.head);
        let after = self.b.continue_in_new_block();
        self.b.func.blocks[after].loop_depth -= 1;
        self.b.assign_mask(EXEC, waterfall.all);
        self.b.scope.1 = waterfall.scope_end;
    }

    /// An argument for [`Selector::with_scalars`].
    pub(super) fn scalar_operand(&mut self, value: Value) -> (Words, bool) {
        (self.words(value), self.is_uniform(value))
    }
}

struct Waterfall {
    head: Block,
    all: Word,
    remaining: Word,
    scope_end: usize,
}
