//! Makes every source one that its encoding can take, by moving the others to registers.
//!
//! The opcode table says what each source accepts; on top of that, a vector instruction has a budget of scalar
//! values (the constant bus) and at most one literal.
//!
//! Leaves: only opcodes that the processor has; each operand a constant, or registers of one bank.

use gfxc_ir::SharedSort;
use gfxc_isa::{Accepts, Features, Form, Modifiers, Op, OperandInfo, Role, Traits, Type, constant_bus_limit, op};
use gfxc_isa::{fits_literal, is_inline};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::mir::{Bank, Function, Inst, InstId, Opcode, OperandRef, PhysReg, Word, Words, copy_words};

/// A moved value is used again for this many instructions; beyond that a new move is cheaper than its register.
const REUSE_DISTANCE: usize = 200;

/// Returns an instruction that the processor lacks, if there is one.
pub fn legalize(func: &mut Function) -> Result<(), InstId> {
    // The table is taken out, so that an instruction can be changed where it lies.
    let mut insts = std::mem::take(&mut func.insts);
    let mut pass = Legalizer { func, moves: Vec::new(), emitted: 0, moved: FxHashMap::default() };
    let mut missing = None;
    for index in 0..pass.func.order.len() {
        let block = pass.func.order[index];
        pass.moved.clear();
        let old = std::mem::take(&mut pass.func.blocks[block].insts);
        let mut new = Vec::with_capacity(old.len() + old.len() / 4);
        for id in old {
            let inst = &mut insts[id];
            if !pass.instruction(inst) {
                missing = missing.or(Some(id));
            }
            if !pass.moved.is_empty() && (inst.writes_exec() || pass.func.clobbers(inst).is_some()) {
                pass.moved.clear();
            }
            if !pass.moves.is_empty() {
                new.extend(pass.moves.drain(..).map(|inst| insts.push(inst)));
            }
            new.push(id);
            pass.emitted += 1;
        }
        pass.func.blocks[block].insts = new;
    }
    func.insts = insts;
    missing.map_or(Ok(()), Err)
}

/// A word, the bank that it is wanted in, and how often it came earlier in its tuple.
type Move = (Word, Bank, u8);

struct Legalizer<'a> {
    func: &'a mut Function,
    /// What must come before the current instruction.
    moves: Vec<Inst>,
    emitted: usize,
    /// Copies made in this block, each with where it was last used.
    moved: FxHashMap<Move, (Word, usize)>,
}

/// What a source is, as an encoding sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// Off, a label, an immediate field, or an inline constant that is accepted.
    Free,
    Literal,
    /// One of 64 bits, which only the short encodings have room for.
    WideLiteral,
    Registers(Bank),
    /// Needs moves whatever its instruction: mixed banks, or a constant that nothing encodes.
    Scattered,
}

/// The bits of a constant operand.
pub fn constant_bits(words: &[Word]) -> Option<u64> {
    let bits = |word: &Word| if *word == Word::Undef { Some(0) } else { word.constant().map(u64::from) };
    match words {
        [only] => bits(only),
        [low, high] => Some(bits(low)? | bits(high)? << 32),
        _ => None,
    }
}

impl Legalizer<'_> {
    fn instruction(&mut self, inst: &mut Inst) -> bool {
        match inst.opcode {
            Opcode::Real(op) => {
                let op = self.substitute(inst, op);
                if !op.exists(&self.func.target) {
                    return false;
                }
                self.tied_sources(inst);
                if let (op::V_MAD_U64_U32 | op::V_MAD_I64_I32, true) =
                    (op, self.func.target.has(Features::MAD_INTRA_FWD_BUG))
                {
                    inst.operands.make_early(0);
                }
                if matches!(op, op::V_QSAD_PK_U16_U8 | op::V_MQSAD_PK_U16_U8 | op::V_MQSAD_U32_U8) {
                    inst.operands.make_early(0);
                }
                match op.format().is_valu() {
                    _ if self.reads_only_vgprs(inst, op) => {}
                    true => self.vector_sources(inst),
                    false => self.other_sources(inst, op),
                }
            }
            Opcode::Call(_) | Opcode::Leave => {
                for index in inst.def_count()..inst.operands.len() {
                    if !inst.operands.at(index).hidden
                        && self.bank_of(inst.operands.at(index).words) != Some(Bank::Scalar)
                    {
                        self.move_to(inst, index, Bank::Scalar);
                    }
                }
            }
            Opcode::ReadIndexed | Opcode::WriteIndexed => {
                for (index, bank) in
                    (inst.def_count()..inst.operands.len()).zip([Bank::Vector, Bank::Scalar, Bank::Vector])
                {
                    self.move_to(inst, index, bank);
                }
            }
            Opcode::Copy => self.copy(inst),
            _ => {}
        }
        true
    }

    /// Most instructions do, and are legal as they are.
    fn reads_only_vgprs(&self, inst: &Inst, op: Op) -> bool {
        let is_vgpr = |word: &Word| word.var().is_some_and(|var| self.func.vars[var].bank == Bank::Vector);
        inst.uses().len() == op.sources().len()
            && inst.operands.use_words().iter().all(is_vgpr)
            && op.sources().iter().all(|info| info.accepts.contains(Accepts::VGPR))
    }

    /// Before gfx9, every vector addition has a carry out.
    fn substitute(&mut self, inst: &mut Inst, op: Op) -> Op {
        let with_carry = match op {
            _ if self.func.target.has(Features::ADD_NO_CARRY) => return op,
            op::V_ADD_NC_U32 => op::V_ADD_CO_U32,
            op::V_SUB_NC_U32 => op::V_SUB_CO_U32,
            _ => return op,
        };
        let carry: Words = (0..2).map(|_| Word::Var(self.func.new_var(Bank::Scalar, inst.origin))).collect();
        inst.operands.push_def(carry.into());
        inst.opcode = Opcode::Real(with_carry);
        with_carry
    }

    fn copy(&mut self, inst: &mut Inst) {
        let Some((to, from)) = inst.as_copy() else { return };
        let is_inline = from.constant().is_some_and(|bits| is_inline(bits.into(), Type::B32, &self.func.target));
        match (self.func.bank(to), self.func.bank(from)) {
            (Some(Bank::Accum), None | Some(Bank::Scalar)) if !is_inline => self.move_to(inst, 1, Bank::Vector),
            (Some(Bank::Scalar), Some(Bank::Vector | Bank::Accum)) => self.move_to(inst, 1, Bank::Scalar),
            _ => {}
        }
    }

    fn tied_sources(&mut self, inst: &mut Inst) {
        if inst.uses().all(|source| source.tie.is_none()) {
            return;
        }
        for index in inst.def_count()..inst.operands.len() {
            let tied_to =
                inst.operands.at(index).tie.and_then(|def| self.func.bank(inst.operands.at(usize::from(def)).words[0]));
            if let Some(bank) = tied_to {
                self.move_to(inst, index, bank);
            }
        }
    }

    /// The bank of words that are all in one, and can lie side by side.
    fn bank_of(&self, words: &[Word]) -> Option<Bank> {
        if let Word::Fixed(first) = words[0] {
            return words
                .iter()
                .zip(first.run(words.len()))
                .all(|(&word, place)| word == Word::Fixed(place))
                .then_some(first.bank);
        }
        let mut defined = words.iter().filter(|&&word| word != Word::Undef);
        let bank = self.func.bank(*defined.next()?)?;
        let is_alike = |word: &Word| word.var().is_some() && self.func.bank(*word) == Some(bank);
        (words.len() == 1 || words.iter().filter(|&&word| word != Word::Undef).all(is_alike)).then_some(bank)
    }

    fn classify(&self, operand: OperandRef, info: &OperandInfo, mods: &Modifiers, op: Op, index: usize) -> Source {
        let (target, words) = (&self.func.target, operand.words);
        if let (&[Word::Var(var)], false) = (words, matches!(info.ty, Type::Imm16 | Type::Label)) {
            return Source::Registers(self.func.vars[var].bank);
        }
        let ty = if op.is(Traits::MIX) && mods.op_sel_hi >> index & 1 == 0 { Type::F32 } else { info.ty };
        if words.is_empty() || matches!(ty, Type::Imm16 | Type::Label) {
            return Source::Free;
        }
        let is_one_value =
            words.len() == 1 || ty.bits(target) == 64 || (ty == Type::PackedF32 && words[1] == Word::Undef);
        let takes_literal = info.accepts.contains(Accepts::LITERAL);
        match constant_bits(words).filter(|_| is_one_value) {
            // A vector instruction reads a lane mask only from registers.
            Some(_) if ty == Type::LaneMask => Source::Scattered,
            // On gfx12.5 an inline `bfloat` is the upper half of a `float`, which only `op_sel` would find.
            Some(1..) if matches!(ty, Type::Bf16 | Type::PackedBf16) && target.has(Features::GFX1250_INSTS) => {
                Source::Scattered
            }
            Some(bits) if info.accepts.contains(Accepts::INLINE) && is_inline(bits, ty, target) => Source::Free,
            Some(bits)
                if takes_literal
                    && fits_literal(bits, ty, target)
                    && (words.len() == 1 || ty == Type::F64 || bits < 1 << 31) =>
            {
                Source::Literal
            }
            Some(_)
                if takes_literal
                    && ty.bits(target) == 64
                    && *mods == Modifiers::default()
                    && op.takes_64_bit_literal(target) =>
            {
                Source::WideLiteral
            }
            None if takes_literal && matches!(words, [Word::Symbol(_)]) && ty.bits(target) == 32 => Source::Literal,
            _ => self.bank_of(words).map_or(Source::Scattered, Source::Registers),
        }
    }

    /// The spelt sources: each one's index among the operands, its description and what it is.
    fn sources(&self, inst: &Inst, op: Op) -> SmallVec<[(usize, &'static OperandInfo, Source); 4]> {
        let (infos, first) = (op.sources(), inst.def_count());
        let spelt = inst.uses().enumerate().filter(|(_, operand)| !operand.hidden);
        let describe = |(at, operand): (usize, OperandRef)| {
            let info = &infos[at.min(infos.len() - 1)];
            (first + at, info, self.classify(operand, info, &inst.mods, op, at))
        };
        let mut sources = SmallVec::new();
        spelt.map(describe).for_each(|source| sources.push(source));
        sources
    }

    fn other_sources(&mut self, inst: &mut Inst, op: Op) {
        let mut literal = None;
        for &(index, info, source) in &self.sources(inst, op) {
            let words = inst.operands.at(index).words;
            let needs_register = info.role == Role::Offset && self.func.target.has(Features::RESTRICTED_SOFFSET);
            let is_fine = match source {
                _ if needs_register && constant_bits(words) == Some(0) => {
                    inst.operands.set_words(index, &[Word::Fixed(PhysReg::NULL)]);
                    true
                }
                Source::Free => !needs_register || words.is_empty(),
                Source::Literal | Source::WideLiteral => {
                    op.format().is_salu() && literal.get_or_insert_with(|| copy_words(words)).as_slice() == words
                }
                Source::Registers(Bank::Scalar) => info.accepts.contains(Accepts::SGPR),
                Source::Registers(bank) => bank == Bank::Vector && info.accepts.contains(Accepts::VGPR),
                Source::Scattered => false,
            };
            if !is_fine {
                self.move_to(
                    inst,
                    index,
                    if info.accepts.contains(Accepts::VGPR) { Bank::Vector } else { Bank::Scalar },
                );
            }
        }
    }

    fn vector_sources(&mut self, inst: &mut Inst) {
        self.put_vgpr_second(inst);
        self.use_constant_form(inst);
        let (target, Some(op)) = (self.func.target, inst.op()) else { return };
        let mut sources = self.sources(inst, op);
        let mut bus: SmallVec<[Word; 3]> = SmallVec::new();
        let room = constant_bus_limit(op, &target) - usize::from(op.is(Traits::READS_VCC | Traits::READS_M0));
        // The two halves of a lookup table must be in one kind of register.
        let has_split_table = matches!(op, op::V_PERM_PK16_B4_U4 | op::V_PERM_PK16_B6_U4 | op::V_PERM_PK16_B8_U4);
        let takes_scalars = (inst.form == Form::Plain && !has_split_table)
            || (inst.form == Form::Sdwa && target.has(Features::SDWA_SCALAR));
        let is_plain = inst.mods.are_plain() && sources.iter().skip(1).all(|&(.., source)| source != Source::Free);
        let is_short = || is_plain && op.has_e32(&target) && op.operands().iter().all(|info| info.ty != Type::LaneMask);
        let mut literal = None;

        // Sources with no choice take the bus first, then those that have no copy in a VGPR yet.
        let has_copy = |index: usize| {
            self.moved.contains_key(&(
                inst.operands.at(index).words.first().copied().unwrap_or(Word::Undef),
                Bank::Vector,
                0,
            ))
        };
        sources.retain(|&mut (_, info, source)| {
            source != Source::Registers(Bank::Vector) || !info.accepts.contains(Accepts::VGPR)
        });
        let others_are_vgprs = sources.len() == 1;
        if !others_are_vgprs {
            sources.sort_shared_by_key(|&(index, info, _)| (info.accepts.contains(Accepts::VGPR), has_copy(index)));
        }
        for &(index, info, source) in &sources {
            let words = inst.operands.at(index).words;
            let key = match (source, info.ty, words) {
                (_, _, []) => continue,
                (Source::Literal, Type::F64, _) => words[1],
                (Source::Registers(_), _, [_, _, ..]) => Word::Symbol(!(index as u32)),
                _ => words[0],
            };
            let repeats = || inst.uses().take(index - inst.def_count()).any(|other| other.words == words);
            let is_writelane_m0 = op == op::V_WRITELANE_B32 && key == Word::Fixed(PhysReg::M0);
            let takes_vgpr = info.accepts.contains(Accepts::VGPR);
            let on_bus = bus.contains(&key)
                || is_writelane_m0
                || (source == Source::Registers(Bank::Scalar) && words.len() > 1 && !bus.is_empty() && repeats());
            // On gfx12.5 a packed `float` instruction takes an SGPR's low dword for both halves.
            let needs_high_dword = info.ty == Type::PackedF32
                && target.has(Features::GFX1250_INSTS)
                && (inst.mods.op_sel | inst.mods.op_sel_hi) >> (index - inst.def_count()) & 1 != 0;
            let may_be_scalar = !takes_vgpr
                || (takes_scalars
                    && !needs_high_dword
                    && info.accepts.contains(Accepts::SGPR)
                    && (on_bus || bus.len() < room));
            let may_be_literal = || {
                inst.form == Form::Plain
                    && (target.has(Features::VOP3_LITERAL)
                        || info.role == Role::Literal
                        || (is_short() && info.role == Role::Src0))
                    && literal.is_none_or(|first| first == key)
            };
            let is_uniform = || words.iter().all(|&word| !self.func.is_vector(word));
            match source {
                Source::Free if takes_scalars || !takes_vgpr => continue,
                Source::Registers(Bank::Accum) if info.accepts.contains(Accepts::AGPR) => continue,
                Source::Registers(Bank::Scalar) if may_be_scalar => {}
                Source::Literal if may_be_scalar && may_be_literal() => literal = Some(key),
                Source::WideLiteral if may_be_scalar && is_short() && info.role == Role::Src0 && others_are_vgprs => {}
                _ if !takes_vgpr || (may_be_scalar && is_uniform() && !on_bus && self.prefers_sgpr(words)) => {
                    self.move_to(inst, index, Bank::Scalar);
                    bus.push(inst.operands.at(index).words[0]);
                    continue;
                }
                _ => {
                    self.move_to(inst, index, Bank::Vector);
                    continue;
                }
            }
            if !on_bus {
                bus.push(key);
            }
        }
    }

    /// An SGPR is the cheaper home for a constant, unless it is in a VGPR already.
    fn prefers_sgpr(&self, words: &[Word]) -> bool {
        !words.iter().all(|&word| self.moved.contains_key(&(word, Bank::Vector, 0)))
    }

    /// The short encodings take anything but a VGPR only as their first source.
    fn put_vgpr_second(&mut self, inst: &mut Inst) {
        let is_vgpr = |operand: OperandRef| operand.words.first().is_some_and(|&word| self.func.is_vector(word));
        let (target, mut uses) = (&self.func.target, inst.uses());
        let Some((first, second)) = uses.next().zip(uses.next()) else { return };
        if !is_vgpr(first) || is_vgpr(second) || inst.form != Form::Plain {
            return;
        }
        let reversed = inst
            .op()
            .and_then(Op::reversed)
            .filter(|op| op.has_e32(target) || *op == op::V_FMA_F32 || *op == op::V_MAD_F32);
        if let Some(op) = reversed {
            inst.commute(op);
        }
    }

    /// Where only short encodings take a literal, a multiply-add has two that are made for one.
    fn use_constant_form(&mut self, inst: &mut Inst) {
        let [adding, multiplying] = match inst.op() {
            Some(op::V_FMA_F32) => [op::V_FMAAK_F32, op::V_FMAMK_F32],
            Some(op::V_MAD_F32) => [op::V_MADAK_F32, op::V_MADMK_F32],
            _ => return,
        };
        let target = &self.func.target;
        let is_literal = |at| inst.source(at).constant().is_some_and(|bits| !is_inline(bits.into(), Type::F32, target));
        let is_vgpr = |at| self.func.bank(inst.source(at)) == Some(Bank::Vector);
        if !adding.exists(target) || !inst.mods.are_plain() || !is_vgpr(1) {
            return;
        }
        // Of two literals one has to move anyway, and the addend's register can often be shared.
        let has_two_literals = is_literal(0) && is_literal(2) && inst.source(0) != inst.source(2);
        if is_literal(2) && is_vgpr(0) {
            inst.opcode = Opcode::Real(adding);
        } else if is_literal(0) && (is_vgpr(2) || has_two_literals) {
            inst.commute(multiplying);
        }
    }

    fn move_to(&mut self, inst: &mut Inst, index: usize, bank: Bank) {
        let is_tied = inst.operands.at(index).tie.is_some();
        let words = copy_words(inst.operands.at(index).words);
        let is_undefined = words.iter().all(|&word| word == Word::Undef);
        let moved = |(at, &word): (usize, &Word)| {
            let is_there = word.var().is_some() && self.func.bank(word) == Some(bank);
            if is_there || (word == Word::Undef && !(is_undefined && at == 0)) {
                return word;
            }
            // A word that a tuple holds twice needs two registers.
            let repeats = words[..at].iter().filter(|&&earlier| earlier == word).count();
            self.moved_word(inst, (word, bank, repeats as u8), !is_tied)
        };
        let moved: Words = words.iter().enumerate().map(moved).collect();
        inst.operands.set_words(index, &moved);
    }

    fn moved_word(&mut self, user: &Inst, key: Move, may_share: bool) -> Word {
        let (word, bank, _) = key;
        let is_stable = !matches!(word, Word::Fixed(_) | Word::Undef);
        let now = self.emitted;
        if let Some((copy, last_use)) =
            self.moved.get_mut(&key).filter(|(_, last)| may_share && now - last < REUSE_DISTANCE)
        {
            *last_use = now;
            return *copy;
        }
        let var = self.func.new_var(bank, user.origin);
        self.func.vars[var].whole_wave = bank.is_per_lane() && user.mode.is_strict();
        let copy = Word::Var(var);
        let mut inst = match word {
            Word::Undef => Inst::new(Opcode::Undefined, &[copy.into()], &[]),
            _ if bank == Bank::Scalar && self.func.is_vector(word) => {
                Inst::real(op::V_READFIRSTLANE_B32, &[copy.into()], &[word.into()])
            }
            _ => Inst::copy(copy, word),
        }
        .serving(user);
        self.instruction(&mut inst);
        self.moves.push(inst);
        self.emitted += 1;
        if is_stable && may_share {
            self.moved.insert(key, (copy, now));
        }
        copy
    }
}
