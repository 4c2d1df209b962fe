//! Intrinsics that move values between lanes or gather them across the wave.

use gfxc_ir::{FloatPred, IntPred, Type, Value};
use gfxc_isa::{Form, Generation, Modifiers, Op, dpp, op};
use smallvec::smallvec;

use super::{Selected, one};
use crate::isel::arithmetic::compare;
use crate::isel::build::{Builder, Element, Logic, Shift};
use crate::isel::value::float_of;
use crate::isel::{Result, Selector};
use crate::mir::{Bank, ExecMode, Flags, Inst, Operand, Word, Words, operands};

/// The numbers that `llvm.amdgcn.icmp` gives its predicates start here.
const FIRST_INT_PREDICATE: u32 = 32;

type Combine<'a> = &'a mut dyn FnMut(&mut Builder, &[Word], &[Word]) -> Words;

impl Selector<'_> {
    pub(super) fn lane_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let inst = &self.body[call];
        Ok(Some(match name {
            "readfirstlane" => self.per_word(call, &[0], &mut |this, x| this.b.as_scalar(x[0])),
            "readlane" => {
                let lane = self.arg_scalar(call, 1);
                self.per_word(call, &[0], &mut |this, x| this.read_lane(x[0], lane))
            }
            "writelane" => {
                let lane = self.arg_scalar(call, 1);
                self.per_word(call, &[0, 2], &mut |this, x| {
                    let value = this.b.as_scalar(x[0]);
                    // Before gfx10 only m0 may join another SGPR.
                    let needs_m0 = lane.var().is_some()
                        && value.constant().is_none_or(|bits| bits > 64)
                        && !this.b.has(gfxc_isa::Features::WAVE32);
                    let lane = if needs_m0 { this.b.set_m0(lane).words[0] } else { this.lane_number(lane) };
                    this.emit_over(
                        op::V_WRITELANE_B32,
                        &x[1..],
                        &operands![value, lane],
                        Modifiers::default(),
                        Flags::CONVERGENT,
                    )[0]
                })
            }
            "mbcnt.lo" | "mbcnt.hi" => {
                let (op, sources) = (
                    if name == "mbcnt.lo" { op::V_MBCNT_LO_U32_B32 } else { op::V_MBCNT_HI_U32_B32 },
                    [0, 1].map(|at| self.arg_word(call, at)),
                );
                let count = self.b.vector_op(op, &sources);
                one(self.b.with_unsigned_bits(count, self.b.unsigned_bits(sources[1]).max(5) + 1))
            }
            "ballot" | "icmp" | "fcmp" => self.ballot(call, name)?,
            "inverse.ballot" => {
                let (words, mask) = (self.words(inst.args[0]), self.b.new_mask());
                let mut words = self.b.as_scalars(&words);
                words.resize(2, Word::ZERO);
                self.b.assign_all(&self.b.mask(mask), &words);
                one(mask)
            }
            "wqm.vote" => {
                let mask = self.word(inst.args[0]);
                let active = self.b.active_lanes(mask);
                one(self.b.mask_op([op::S_WQM_B32, op::S_WQM_B64], &[active]))
            }
            "s.wqm" | "s.quadmask" | "s.bitreplicate" => {
                let op = match (name, inst.ty, self.body.ty(inst.args[0])) {
                    ("s.bitreplicate", ..) => op::S_BITREPLICATE_B64_B32,
                    ("s.wqm", Type::I32, Type::I32) => op::S_WQM_B32,
                    ("s.wqm", Type::I64, Type::I64) => op::S_WQM_B64,
                    ("s.quadmask", Type::I32, Type::I32) => op::S_QUADMASK_B32,
                    ("s.quadmask", Type::I64, Type::I64) => op::S_QUADMASK_B64,
                    _ => return Ok(None),
                };
                let words = self.words(inst.args[0]);
                let words = self.b.as_scalars(&words);
                vec![
                    self.b
                        .pure(op, Bank::Scalar, inst.ty.bits() as usize / 32, &[words.into()], Modifiers::default())
                        .into(),
                ]
            }
            "update.dpp" | "mov.dpp" | "mov.dpp8" => self.data_parallel(call, name)?,
            "permlane16" | "permlanex16" | "permlane16.var" | "permlanex16.var" => {
                let ops = [
                    [op::V_PERMLANE16_B32, op::V_PERMLANE16_VAR_B32],
                    [op::V_PERMLANEX16_B32, op::V_PERMLANEX16_VAR_B32],
                ];
                let (by_lane, flags) = (name.ends_with("var"), inst.args.len() - 2);
                let op = ops[usize::from(name.contains('x'))][usize::from(by_lane)];
                let selectors: Vec<Word> = (2..flags)
                    .map(|at| if by_lane { self.arg_word(call, at) } else { self.arg_scalar(call, at) })
                    .collect();
                let mods = Modifiers {
                    op_sel: u8::from(self.flag(call, flags)) | u8::from(self.flag(call, flags + 1)) << 1,
                    ..Modifiers::default()
                };
                self.per_word(call, &[0, 1], &mut |this, x| {
                    let uses: Vec<Operand> = x[1..].iter().chain(&selectors).map(|&word| word.into()).collect();
                    this.emit_over(op, &x[..1], &uses, mods, Flags::CONVERGENT)[0]
                })
            }
            "permlane64" if self.b.target.is_wave32() => self.get(inst.args[0]).to_vec(),
            "permlane64" => self
                .per_word(call, &[0], &mut |this, x| this.across(op::V_PERMLANE64_B32, &x[..1], Modifiers::default())),
            "permlane16.swap" | "permlane32.swap" => {
                let op = if name == "permlane16.swap" { op::V_PERMLANE16_SWAP_B32 } else { op::V_PERMLANE32_SWAP_B32 };
                let (old, results) = ([0, 1].map(|at| self.arg_word(call, at)), self.b.new_words(Bank::Vector, 2));
                let mods = Modifiers { fi: self.flag(call, 2), bound_ctrl: self.flag(call, 3), ..Modifiers::default() };
                let defs = [results[0].into(), Operand::from(results[1]).hidden()];
                let uses = [Operand::from(old[1]).tied_to(1), Operand::from(old[0]).tied_to(0).hidden()];
                self.b.push(Inst::real(op, &defs, &uses).with(mods).flagged(Flags::CONVERGENT));
                results.into_iter().map(Element::from).collect()
            }
            "ds.swizzle" => {
                let (word, offset) = (self.arg_word(call, 0), self.immediate(call, 1) as i32 & 0xffff);
                one(self.across(op::DS_SWIZZLE_B32, &[word], Modifiers { offset, ..Modifiers::default() }))
            }
            "ds.permute" | "ds.bpermute" | "ds.bpermute.fi.b32" => {
                let op = match name {
                    "ds.permute" => op::DS_PERMUTE_B32,
                    "ds.bpermute" => op::DS_BPERMUTE_B32,
                    _ => op::DS_BPERMUTE_FI_B32,
                };
                let sources = [0, 1].map(|at| self.arg_word(call, at));
                one(self.across(op, &sources, Modifiers::default()))
            }
            "wave.shuffle" => self.shuffle_lanes(call),
            "wqm" | "softwqm" => self.get(inst.args[0]).to_vec(),
            "wwm" | "strict.wwm" | "strict.wqm" => self.leave_strict(inst.args[0]),
            "set.inactive" | "set.inactive.chain.arg" if inst.ty != Type::I1 => {
                self.set_inactive(inst.args[0], inst.args[1])
            }
            _ => {
                return name
                    .strip_prefix("wave.reduce.")
                    .map_or(Ok(None), |operation| self.wave_reduce(call, operation));
            }
        }))
    }

    /// Applies an operation to each dword of the arguments at `indices`, which have the result's type.
    fn per_word(
        &mut self,
        call: Value,
        indices: &[usize],
        compute: &mut dyn FnMut(&mut Self, &[Word]) -> Word,
    ) -> Vec<Element> {
        let sources: Vec<Words> = indices.iter().map(|&index| self.words(self.arg(call, index))).collect();
        let words: Words = (0..sources[0].len())
            .map(|at| compute(self, &sources.iter().map(|words| words[at]).collect::<Words>()))
            .collect();
        self.unpack_words(self.body.ty(call), &words)
    }

    fn across(&mut self, op: Op, sources: &[Word], mods: Modifiers) -> Word {
        let uses: Vec<Operand> = sources.iter().map(|&word| word.into()).collect();
        self.emit(op, Bank::Vector, 1, &uses, mods, Flags::CONVERGENT)[0]
    }

    fn shuffle_lanes(&mut self, call: Value) -> Vec<Element> {
        let lane = self.arg_word(call, 1);
        let address = self.b.shift(Shift::Left, lane, 2);
        let permute = |this: &mut Self, word| this.across(op::DS_BPERMUTE_B32, &[address, word], Modifiers::default());
        // On gfx10 and gfx11, `ds_bpermute` keeps to each half of a wave64.
        if self.b.target.is_wave32() || !self.b.since(Generation::Gfx10) || self.b.since(Generation::Gfx12) {
            return self.per_word(call, &[0], &mut |this, x| permute(this, x[0]));
        }
        let upper_half = self.b.vector_op(op::V_MBCNT_LO_U32_B32, &[Word::ONES, Word::ZERO]);
        let distance = self.b.xor(upper_half, lane);
        let crosses = self.b.bit_to_mask(&Element::at(distance, 5));
        self.per_word(call, &[0], &mut |this, x| {
            let far = if this.b.has_op(op::V_PERMLANE64_B32) {
                // The value passes through the lane opposite its owner, which may be off.
                let mode = this.b.mode;
                this.b.mode = ExecMode::WholeWave;
                let swapped = this.across(op::V_PERMLANE64_B32, x, Modifiers::default());
                let far = permute(this, swapped);
                this.b.mode = mode;
                far
            } else {
                let far_lane = this.b.select(crosses, lane, Word::ZERO);
                this.with_scalars(&[(smallvec![far_lane], false)], |this, lane| {
                    let word = this.read_lane(x[0], lane[0][0]);
                    this.b.copy_to(Bank::Vector, word)
                })
            };
            let near = permute(this, x[0]);
            this.b.select(crosses, far, near)
        })
    }

    fn lane_number(&self, lane: Word) -> Word {
        lane.constant().map_or(lane, |lane| Word::Const(lane % u32::from(self.b.target.wave_size)))
    }

    fn read_lane(&mut self, word: Word, lane: Word) -> Word {
        if !self.b.func.is_vector(word) {
            return word;
        }
        self.emit(
            op::V_READLANE_B32,
            Bank::Scalar,
            1,
            &operands![word, self.lane_number(lane)],
            Modifiers::default(),
            Flags::CONVERGENT,
        )[0]
    }

    fn ballot(&mut self, call: Value, name: &str) -> Result<Vec<Element>> {
        let inst = &self.body[call];
        // Device libraries ask for the low half of exec in this way, behind a test of the wave size.
        let reads_exec = name == "ballot" && inst.ty == Type::I32 && self.body.is_const(inst.args[0]);
        if inst.ty.bits() < self.b.target.wave_size.into() && !reads_exec {
            let message = format!(
                "a {name} of {} cannot hold the {} lanes of this wave",
                self.type_name(inst.ty),
                self.b.target.wave_size
            );
            return Err(self.refuse(message).with_help("use the i64 form, or compile for wave32"));
        }
        let (ty, sources) = (self.body.ty(inst.args[0]), self.arguments(call));
        let predicate = if name == "ballot" { 0 } else { self.immediate(call, 2) };
        let mask = match (name, float_of(ty)) {
            ("ballot", _) => Some(sources[0][0].word()),
            ("fcmp", Some(ty)) => FloatPred::ALL
                .get(predicate as usize)
                .map(|&pred| self.b.compare_floats(pred, ty, &sources[0][0], &sources[1][0])),
            _ => {
                let pred = IntPred::ALL.get(predicate.wrapping_sub(FIRST_INT_PREDICATE) as usize);
                pred.map(|&pred| compare(&mut self.b, pred, ty.bits(), &sources[0][0], &sources[1][0]))
            }
        };
        let active = self.b.active_lanes(mask.unwrap_or(Word::ZERO));
        let mut words = self.b.mask(active);
        words.resize(inst.ty.bits().div_ceil(32) as usize, Word::ZERO);
        Ok(vec![words.into()])
    }

    fn data_parallel(&mut self, call: Value, name: &str) -> Result<Vec<Element>> {
        let first = if name == "update.dpp" { 2 } else { 1 };
        let mut mods = Modifiers { dpp_ctrl: self.immediate(call, first), ..Modifiers::default() };
        let form = if name == "mov.dpp8" { Form::Dpp8 } else { Form::Dpp };
        if form == Form::Dpp {
            // Checked here, as the move may be folded into an instruction that no intrinsic asked for.
            if self.b.since(Generation::Gfx8) && !dpp::is_valid(mods.dpp_ctrl, &self.b.target) {
                let message = format!("{} lacks the DPP control {:#x}", self.b.target.processor.name, mods.dpp_ctrl);
                return Err(self.refuse(message).with_help("check the control's value, or choose another processor"));
            }
            mods.row_mask = self.immediate(call, first + 1) as u8 & 15;
            mods.bank_mask = self.immediate(call, first + 2) as u8 & 15;
            mods.bound_ctrl = self.flag(call, first + 3);
        } else {
            mods.dpp_ctrl &= 0xff_ffff;
        }
        let writes_all = form == Form::Dpp8 || (mods.row_mask & mods.bank_mask == 15 && mods.bound_ctrl);
        Ok(self.per_word(call, &[0, first - 1], &mut |this, x| {
            let result = this.b.new_word(Bank::Vector);
            let mut inst =
                Inst::real(op::V_MOV_B32, &[result.into()], &[x[1].into()]).with(mods).flagged(Flags::CONVERGENT);
            inst.operands.extend((!writes_all && x[0] != Word::Undef).then(|| Operand::from(x[0]).tied_to(0).hidden()));
            this.b.push(Inst { form, ..inst });
            result
        }))
    }

    fn wave_reduce(&mut self, call: Value, operation: &str) -> Selected {
        let (ty, words) = (self.body.ty(call), self.words(self.arg(call, 0)));
        let (float, len, sign) = (float_of(ty), words.len(), 1 << 31);
        if !matches!(ty.bits(), 32 | 64) || ty.is_vector() || float.is_some() != operation.starts_with('f') {
            return Ok(None);
        }
        let (fill, top) = match operation {
            "and" | "umin" => (u32::MAX, u32::MAX),
            "min" => (u32::MAX, !sign),
            "max" | "fadd" => (0, sign),
            "fmin" | "fmax" => (0, 0x7ff8_0000),
            _ => (0, 0),
        };
        let identity: Words = (1..=len).map(|at| Word::Const(if at == len { top } else { fill })).collect();
        let total = self.reduce_lanes(&words, &identity, &mut |b, so_far, next| match (operation, float) {
            ("add", _) => b.add_words(so_far, next),
            ("sub", _) => b.sub_words(so_far, next),
            ("and", _) => b.logic_words(Logic::And, so_far, next),
            ("or", _) => b.logic_words(Logic::Or, so_far, next),
            ("xor", _) => b.logic_words(Logic::Xor, so_far, next),
            (_, Some(ty)) => {
                let (x, y) = (Words::from(so_far).into(), Words::from(next).into());
                match operation {
                    "fadd" => b.fadd(ty, &x, &y).words,
                    "fsub" => b.fsub(ty, &x, &y).words,
                    _ => b.min_max_number(ty, &x, &y, operation == "fmax", true).words,
                }
            }
            _ if len == 1 => {
                smallvec![b.min_max(so_far[0], next[0], !operation.starts_with('u'), operation.ends_with("max"))]
            }
            _ => {
                let less = if operation.starts_with('u') { IntPred::Ult } else { IntPred::Slt };
                let keeps =
                    b.compare_wide(if operation.ends_with("max") { less.swapped() } else { less }, so_far, next);
                b.select_words(keeps, so_far, next)
            }
        });
        Ok(Some(vec![total.into()]))
    }

    /// Folds the active lanes' values into SGPRs, in a scalar loop from the lowest lane up.
    pub(in crate::isel) fn reduce_lanes(&mut self, value: &[Word], identity: &[Word], combine: Combine) -> Words {
        let (total, lanes) = (self.b.new_variables(Bank::Scalar, value.len()), self.b.new_mask_variable());
        self.b.assign_all(&total, identity);
        self.b.assign_mask(lanes, Builder::EXEC);
        let head = self.b.continue_in_new_block();
        let scope_end = std::mem::take(&mut self.b.scope.1);

        let (left, first) = (self.b.mask(lanes), self.b.by_wave(op::S_FF1_I32_B32, op::S_FF1_I32_B64));
        let lane = self.b.pure(first, Bank::Scalar, 1, &operands![&left], Modifiers::default())[0];
        let next: Words = value.iter().map(|&word| self.read_lane(word, lane)).collect();
        let so_far: Words = total.iter().map(|&word| self.b.copy_to(Bank::Scalar, word)).collect();
        let combined = combine(&mut self.b, &so_far, &next);
        let combined = self.b.as_scalars(&combined);
        self.b.assign_all(&total, &combined);
        let bit = self.b.shift_words(Shift::Left, &[1.into(), Word::ZERO][..left.len()], lane);
        let clear =
            Inst::real(self.b.by_wave(op::S_ANDN2_B32, op::S_ANDN2_B64), &operands![&left], &operands![&left, bit]);
        let any_left = self.b.emit_test(clear);
        self.b.push(Inst::real(op::S_CBRANCH_SCC1, &[], &[Word::Label(head).into(), any_left]).flagged(Flags::EFFECT));
        self.b.func.blocks[self.b.block].logical_successors.push(head);
        self.b.continue_in_new_block();

        self.b.scope.1 = scope_end;
        total.iter().map(|&word| self.b.copy_to(Bank::Scalar, word)).collect()
    }
}
