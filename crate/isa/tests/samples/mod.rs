//! Candidate instructions for an opcode: a plain one in each form, then one change at a time.
//! Many are not valid; `validate` sorts them out, and is judged by what it lets through.

use gfxc_isa::*;

type Change = fn(&mut Modifiers);

const ALU_CHANGES: &[Change] = &[
    |mods| mods.neg = 1,
    |mods| mods.neg = 2,
    |mods| mods.neg = 4,
    |mods| mods.abs = 1,
    |mods| (mods.abs, mods.neg) = (2, 2),
    |mods| mods.abs = 4,
    |mods| mods.neg_hi = 2,
    |mods| mods.sext = 1,
    |mods| mods.sext = 2,
    |mods| mods.op_sel = 1,
    |mods| mods.op_sel = 2,
    |mods| mods.op_sel = 4,
    |mods| mods.op_sel = OP_SEL_DST,
    |mods| mods.op_sel = 4 | OP_SEL_DST,
    |mods| mods.op_sel_hi ^= 1,
    |mods| mods.op_sel_hi ^= 4,
    |mods| mods.clamp = true,
    |mods| mods.omod = Omod::Div2,
    |mods| (mods.dst_sel, mods.dst_unused) = (Select::Byte1, Unused::Preserve),
    |mods| mods.src_sel[0] = Select::Word1,
    |mods| mods.src_sel[1] = Select::Byte0,
    |mods| mods.bound_ctrl = true,
    |mods| mods.fi = true,
    |mods| mods.cbsz = 2,
    |mods| mods.abid = 1,
    |mods| mods.blgp = 4,
    |mods| mods.index_key = 1,
    |mods| mods.byte_sel = 1,
    |mods| mods.bitop3 = 0xca,
    |mods| (mods.attr, mods.attr_chan) = (5, 2),
    |mods| mods.high = true,
    |mods| mods.wait_exp = 3,
    |mods| mods.neg_hi = 4,
    |mods| mods.scale_sel = 5,
    |mods| mods.matrix_fmt = [1, 4],
    |mods| mods.matrix_fmt = [4, 3],
    |mods| mods.matrix_scale = [1, 0],
    |mods| mods.matrix_scale = [0, 1],
    |mods| (mods.matrix_scale_fmt, mods.matrix_fmt) = ([1, 1], [4, 4]),
    |mods| (mods.matrix_scale_fmt, mods.matrix_fmt) = ([0, 2], [0, 4]),
    |mods| mods.matrix_reuse = [true, false],
    |mods| mods.matrix_reuse = [false, true],
];

const MEMORY_CHANGES: &[Change] = &[
    |mods| mods.offset = 100,
    |mods| mods.offset = 1055,
    |mods| mods.offset = -8,
    |mods| mods.offset = 0x7f_fff0,
    |mods| mods.offset1 = 9,
    |mods| mods.zero_offset = true,
    |mods| mods.cache = Cache::GLC,
    |mods| mods.cache = Cache::SLC,
    |mods| mods.cache = Cache::DLC,
    |mods| mods.cache = Cache::SCC,
    |mods| mods.cache = Cache::NV | Cache::SCOPE_DEV,
    |mods| mods.scale_offset = true,
    |mods| mods.offen = true,
    |mods| (mods.offen, mods.idxen) = (true, true),
    |mods| mods.addr64 = true,
    |mods| mods.lds = true,
    |mods| mods.gds = true,
    |mods| mods.tfe = true,
    |mods| mods.format = 22,
    |mods| mods.format = 53,
    |mods| mods.dmask = 3,
    |mods| mods.dmask = 15,
    |mods| mods.dim = Dim::D2MsaaArray,
    |mods| mods.dim = Dim::D3,
    |mods| (mods.dim, mods.a16) = (Dim::D2, true),
    |mods| mods.a16 = true,
    |mods| mods.d16 = true,
    |mods| mods.unorm = true,
    |mods| mods.da = true,
    |mods| mods.r128 = true,
    |mods| mods.lwe = true,
    |mods| (mods.export_target, mods.done) = (export::POS0 + 1, true),
    |mods| mods.vm = true,
    |mods| mods.row_en = true,
    |mods| mods.wait_va_vdst = 5,
    |mods| mods.wait_vm_vsrc = 1,
];

/// Gives every operand a register of the right width, unless `replacement` has something for it.
fn fill(mut inst: Inst, target: &Target, replacement: &dyn Fn(usize, u8) -> Option<Operand>) -> Inst {
    let op = inst.op;
    let in_place = op.is(Traits::ATOMIC) && matches!(op.format(), Format::Smem | Format::Mubuf | Format::Mimg);
    for (index, info) in op.operands().iter().enumerate().rev() {
        let count = operand_dwords(&inst, index, target);
        let place = if in_place { index.max(1) } else { index } as u16;
        let accumulates = op.is(Traits::MFMA) && index % 3 == 0 && !target.has(Features::UNIFIED_VGPRS);
        let usual = match info.ty {
            _ if count == 0 || info.role == Role::Dst && inst.mods.lds => Operand::Off,
            Type::LaneMask if op.is(Traits::WRITES_EXEC) && target.has(Features::CMPX_WRITES_ONLY_EXEC) => Operand::Off,
            Type::LaneMask => Reg::vcc(target).into(),
            Type::Imm16 | Type::Label => Operand::Imm(1),
            _ if info.role == Role::Literal => Operand::Imm(0x1234),
            _ if info.accepts.contains(Accepts::VGPR) && !accumulates => Reg::vgpr(4 + 32 * place, count).into(),
            _ if info.accepts.contains(Accepts::AGPR) => Reg::agpr(4 + 32 * place, count).into(),
            _ if op.name().starts_with("s_waitcnt_") => Reg::NULL.into(),
            _ if op == op::V_WRITELANE_B32 && index == 2 => Operand::Imm(3),
            _ if op.format() == Format::Scratch && !target.has(Features::SCRATCH_SGPR_AND_VGPR) => Operand::Off,
            _ => Reg::sgpr(16 + 16 * place, count).into(),
        };
        inst.operands[index] = replacement(index, count).unwrap_or(usual);
    }
    if op.format() == Format::Mimg {
        narrowest(&mut inst, target);
    }
    inst
}

fn constants(ty: Type, target: &Target) -> [u64; 3] {
    let minus_three = (u64::MAX - 2) >> (64 - ty.bits(target));
    match ty {
        Type::Imm16 => [0, 2, 7],
        Type::Label => [0, 2, -5i64 as u64],
        Type::F16 | Type::PackedF16 => [minus_three, 0x3c00, 0x1234],
        Type::Bf16 | Type::PackedBf16 => [minus_three, 0x3f80, 0x1234],
        Type::I16 => [minus_three, 64, 0x1234],
        Type::F64 => [minus_three, 1f64.to_bits(), 3f64.to_bits()],
        _ if ty.bits(target) == 64 => [minus_three, 1f64.to_bits(), 0x1234_5678],
        _ => [minus_three, 1f32.to_bits().into(), 0x1234_5678],
    }
}

pub fn of(op: Op, target: &Target) -> Vec<Inst> {
    let forms = [Form::Plain, Form::E32, Form::Sdwa, Form::Dpp, Form::Dpp8, Form::E64Dpp, Form::E64Dpp8];
    let mut samples = Vec::new();
    for form in forms.into_iter().take(if op.format().is_valu() { forms.len() } else { 1 }) {
        let mut plain = Inst { form, ..Inst::new(op, &vec![Operand::Off; op.operands().len()]) };
        let mods = &mut plain.mods;
        match (form, op.format()) {
            (Form::Dpp | Form::E64Dpp, _) => {
                mods.dpp_ctrl = if target.has(Features::DPP_64_BIT) { dpp::ROW_SHARE + 1 } else { 0x1b };
                (mods.row_mask, mods.bank_mask) = (0xa, 0x3);
            }
            (Form::Dpp8 | Form::E64Dpp8, _) => mods.dpp_ctrl = 0o01234567,
            (_, Format::Mtbuf) => mods.format = buffer_format::DEFAULT,
            (_, Format::Mimg) if !op.is(Traits::BVH) => {
                mods.dmask = if op.name().ends_with("cmpswap") { 3 } else { 1 };
                mods.dim = if op == op::IMAGE_MSAA_LOAD { Dim::D2Msaa } else { Dim::D1 };
            }
            _ => {}
        }
        samples.push(fill(plain.clone(), target, &|_, _| None));
        for change in if op.format().is_valu() { ALU_CHANGES } else { MEMORY_CHANGES } {
            let mut changed = plain.clone();
            change(&mut changed.mods);
            samples.push(fill(changed, target, &|_, _| None));
        }
        if op.format() == Format::Flat {
            let mut based = plain.clone();
            based.operands.push(Reg::sgpr(6, 2).into());
            based.mods.scale_offset = op.index().is_multiple_of(2);
            samples.push(fill(based, target, &|_, _| None));
        }
        if op.format() == Format::Tensor {
            samples.push(fill(plain.clone(), target, &|index, _| (index >= 2).then_some(Operand::Off)));
        }
        for changed in 0..op.operands().len() {
            let [a, b, c] = constants(operand_type(&plain, changed), target).map(Operand::Imm);
            // llvm-mc prints this one as `1.0`, which it then reads as zero.
            let b = if op == op::S_SETREG_IMM32_B32 { c } else { b };
            let is_64_bit = operand_type(&plain, changed).bits(target) == 64 && target.has(Features::LITERAL_64);
            for choice in 0..if is_64_bit { 10 } else { 7 } {
                let operand = |count| {
                    [
                        Reg::sgpr(8, count).into(),
                        Reg::agpr(200, count).into(),
                        Reg::vgpr(201, count).into(),
                        Operand::Off,
                        a,
                        b,
                        c,
                        Operand::Imm(0x1234_5678_9abc_def0),
                        Operand::Imm(0x8765_4321),
                        Operand::Imm(0xffff_ffff_8765_4321),
                    ][choice]
                };
                samples.push(fill(plain.clone(), target, &|index, count| {
                    (index == changed).then(|| operand(count.max(1)))
                }));
            }
        }
    }
    samples
}

/// Every two opcodes that can issue together: plain, with destinations that only VOPD3 takes, and with `neg`.
pub fn pairs(target: &Target) -> Vec<Inst> {
    let half = |op: Op, destination: u16, first: u16, neg: u8| {
        let blank = Inst::new(op, &vec![Operand::Off; op.operands().len()]);
        let mut half = fill(blank, target, &|index, count| match index {
            0 => Some(Reg::vgpr(destination, count).into()),
            3 if op == op::V_BITOP3_B32 => Some(Operand::Imm(0)),
            _ if op.operands()[index].accepts.contains(Accepts::VGPR) => {
                Some(Reg::vgpr(first + 4 * index as u16, count).into())
            }
            _ => None,
        });
        half.mods.neg = neg;
        narrowest(&mut half, target);
        if !op.exists(target) {
            half.form = Form::E32;
        }
        half
    };
    let ops = || Op::all().filter(|&op| vopd::can_pair(op, target));
    let mut pairs = Vec::new();
    for (x, y) in ops().flat_map(|x| ops().map(move |y| (x, y))) {
        for (destination, first, negs) in [(33, 33, [0, 0]), (32, 35, [0, 0]), (33, 35, [1, 2]), (33, 35, [6, 5])] {
            let pair = vopd::pair(&half(x, 0, 0, negs[0]), &half(y, destination, first, negs[1]), target);
            // A 64-bit half that is second has tuples that are not aligned.
            pairs.extend(pair.filter(|_| y.operands()[0].dwords == 1));
        }
    }
    pairs
}
