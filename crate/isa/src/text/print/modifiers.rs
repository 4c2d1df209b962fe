//! Prints what follows the operands, in the order that assemblers insist on.

use super::{decimal, hex, immediate};
use crate::binary::has_dst_sel;
use crate::form::op_sel_bits;
use crate::text::names;
use crate::{Cache, Features, Form, Format, Generation, Inst, Target, Traits, buffer_format, dpp, op};

pub(super) fn print(inst: &Inst, target: &Target, out: &mut String) {
    let (op, mods) = (inst.op, &inst.mods);
    let mut printer = Printer { inst, target, out };
    match op.format() {
        format if format.is_salu() => {}
        _ if inst.form == Form::E32 => {}
        Format::Smem | Format::Tensor => printer.cache(),
        Format::Ds => printer.data_share(),
        Format::Flat | Format::Global | Format::Scratch => {
            printer.nonzero(" offset:", mods.offset);
            printer.cache();
            printer.flags(&[(mods.lds, " lds")]);
        }
        Format::Mubuf | Format::Mtbuf => {
            if op.format() == Format::Mtbuf && mods.format != buffer_format::DEFAULT {
                printer.buffer_format();
            }
            printer.flags(&[(mods.idxen, " idxen"), (mods.offen, " offen"), (mods.addr64, " addr64")]);
            printer.nonzero(" offset:", mods.offset);
            if op == op::BUFFER_STORE_LDS_DWORD {
                printer.out.push_str(" lds");
                return printer.cache();
            }
            printer.cache();
            printer.flags(&[(mods.lds, " lds"), (mods.tfe, " tfe")]);
        }
        Format::Mimg => printer.image(),
        Format::Exp => {
            printer.flags(&[(mods.done, " done"), (mods.compr, " compr"), (mods.vm, " vm"), (mods.row_en, " row_en")])
        }
        Format::Ldsdir if target.generation() == Generation::Gfx11 => {
            printer.number(" wait_vdst:", mods.wait_va_vdst.into())
        }
        Format::Ldsdir => {
            printer.number(" wait_va_vdst:", mods.wait_va_vdst.into());
            printer.number(" wait_vm_vsrc:", mods.wait_vm_vsrc.into());
        }
        Format::Vinterp => {
            printer.flags(&[(mods.clamp, " clamp")]);
            if !target.has(Features::HALF_REGISTER_SYNTAX) {
                printer.mask(" op_sel:", mods.op_sel, 0);
            }
            printer.number(" wait_exp:", mods.wait_exp.into());
        }
        _ => printer.vector_alu(),
    }
}

pub(super) fn truth_table(table: u8, out: &mut String) {
    if table != 0 {
        out.push_str(" bitop3:");
        if table <= 10 { decimal(table.into(), out) } else { hex(table.into(), out) }
    }
}

struct Printer<'a> {
    inst: &'a Inst,
    target: &'a Target,
    out: &'a mut String,
}

impl Printer<'_> {
    fn flags(&mut self, flags: &[(bool, &str)]) {
        self.out.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
    }

    fn number(&mut self, name: &str, value: i32) {
        self.out.push_str(name);
        decimal(value.into(), self.out);
    }

    fn nonzero(&mut self, name: &str, value: i32) {
        if value != 0 {
            self.number(name, value);
        }
    }

    fn hex(&mut self, name: &str, value: u8) {
        self.out.push_str(name);
        hex(value.into(), self.out);
    }

    fn list(&mut self, name: &str, values: &mut dyn Iterator<Item = u32>) {
        self.out.push_str(name);
        for (index, value) in values.enumerate() {
            self.number(if index == 0 { "[" } else { "," }, value as i32);
        }
        self.out.push(']');
    }

    /// A bit for each source, unless the mask has its usual value.
    fn mask(&mut self, name: &str, mask: u8, usual: u8) {
        if mask != usual {
            let sources_only = self.inst.op.format() == Format::Vopc && self.inst.form.is_dpp();
            let bits = op_sel_bits(self.inst.op).into_iter().take(if sources_only { 2 } else { 4 });
            self.list(name, &mut bits.map(|bit| u32::from(mask & bit != 0)));
        }
    }

    fn vector_alu(&mut self) {
        let Inst { op, form, ref mods, .. } = *self.inst;
        if op.is(Traits::MFMA) {
            return self.mfma();
        }
        truth_table(mods.bitop3, self.out);
        self.nonzero(" scale_sel:", mods.scale_sel.into());
        self.nonzero(" index_key:", mods.index_key.into());
        if op.is(Traits::WMMA) || op.loads_scales() {
            self.wmma();
        }
        self.flags(&[(mods.high, " high")]);
        if !matches!(form, Form::Dpp | Form::Dpp8) && op != op::V_CNDMASK_B16 {
            self.mask(" op_sel:", mods.op_sel, 0);
        }
        if op.format() == Format::Vop3p {
            self.mask(" op_sel_hi:", mods.op_sel_hi, op.default_modifiers().op_sel_hi);
        }
        if op.format() == Format::Vop3p && !op.is(Traits::MIX) {
            self.mask(" neg_lo:", mods.neg, 0);
            self.mask(" neg_hi:", mods.neg_hi, 0);
        }
        self.nonzero(" byte_sel:", mods.byte_sel.into());
        self.flags(&[(mods.clamp, " clamp")]);
        self.out.push_str(["", " mul:2", " mul:4", " div:2"][mods.omod as usize]);
        match form {
            Form::Sdwa => self.sdwa(),
            Form::Dpp | Form::E64Dpp => self.dpp(),
            Form::Dpp8 | Form::E64Dpp8 => self.list(" dpp8:", &mut (0..8).map(|lane| mods.dpp_ctrl >> (3 * lane) & 7)),
            _ => {}
        }
        self.flags(&[(mods.bound_ctrl, " bound_ctrl:1"), (mods.fi, " fi:1")]);
    }

    fn wmma(&mut self) {
        let mods = &self.inst.mods;
        let choices: [(_, _, &[&str]); 3] = [
            ("_fmt:MATRIX_FMT_", mods.matrix_fmt, &names::MATRIX_FORMATS),
            ("_scale:MATRIX_SCALE_", mods.matrix_scale, &names::SCALE_ROWS),
            ("_scale_fmt:MATRIX_SCALE_FMT_", mods.matrix_scale_fmt, &names::SCALE_FORMATS),
        ];
        for (name, values, spellings) in choices {
            for (matrix, value) in [" matrix_a", " matrix_b"].into_iter().zip(values).filter(|row| row.1 != 0) {
                self.out.extend([matrix, name, spellings.get(usize::from(value)).unwrap_or(&"INVALID")]);
            }
        }
        self.flags(&[(mods.matrix_reuse[0], " matrix_a_reuse"), (mods.matrix_reuse[1], " matrix_b_reuse")]);
    }

    fn mfma(&mut self) {
        let Inst { op, ref mods, .. } = *self.inst;
        if op.sources().len() > 3 {
            self.mask(" op_sel:", mods.op_sel, 0);
            self.mask(" op_sel_hi:", mods.op_sel_hi, u8::MAX);
        }
        self.nonzero(" cbsz:", mods.cbsz.into());
        self.nonzero(" abid:", mods.abid.into());
        if op.name().ends_with("f64") && self.target.has(Features::GFX942_INSTS) {
            self.mask(" neg:", mods.blgp, 0);
        } else {
            self.nonzero(" blgp:", mods.blgp.into());
        }
    }

    fn sdwa(&mut self) {
        let Inst { op, ref mods, .. } = *self.inst;
        if op.format() != Format::Vopc && has_dst_sel(op) {
            self.out.extend([" dst_sel:", names::SELECTS[mods.dst_sel as usize]]);
            self.out.extend([" dst_unused:", names::UNUSED[mods.dst_unused as usize]]);
        }
        for (name, select) in [" src0_sel:", " src1_sel:"].into_iter().zip(mods.src_sel).take(op.sources().len()) {
            self.out.extend([name, names::SELECTS[select as usize]]);
        }
    }

    fn dpp(&mut self) {
        let mods = &self.inst.mods;
        match dpp::spelling(mods.dpp_ctrl, self.target) {
            Some((name, argument)) => {
                self.out.extend([" ", name]);
                argument.into_iter().for_each(|argument| self.number(":", argument as i32));
            }
            None if mods.dpp_ctrl < dpp::ROW_SHL => {
                self.list(" quad_perm:", &mut (0..4).map(|lane| mods.dpp_ctrl >> (2 * lane) & 3))
            }
            None => self.number(" invalid_dpp_ctrl:", mods.dpp_ctrl as i32),
        }
        self.hex(" row_mask:", mods.row_mask);
        self.hex(" bank_mask:", mods.bank_mask);
    }

    fn data_share(&mut self) {
        let Inst { op, ref mods, .. } = *self.inst;
        if op == op::DS_SWIZZLE_B32 && mods.offset != 0 {
            self.out.push_str(" offset:");
            immediate::swizzle(mods.offset as u16, self.target, self.out);
        } else {
            self.nonzero(if op.is(Traits::TWO_OFFSETS) { " offset0:" } else { " offset:" }, mods.offset);
            self.nonzero(" offset1:", mods.offset1.into());
        }
        self.flags(&[(mods.gds, " gds")]);
    }

    fn cache(&mut self) {
        let op = self.inst.op;
        self.flags(&[(self.inst.mods.scale_offset, " scale_offset")]);
        let cache = self.inst.mods.cache | Cache(self.inst.is_returning_atomic().into());
        if cache == Cache::NONE {
            return;
        }
        if self.target.generation() < Generation::Gfx12 {
            let set = names::cache_bits(op, self.target).iter().filter(|(_, bit)| cache.contains(*bit));
            return self.out.extend(set.flat_map(|(name, _)| [" ", name]));
        }
        let (prefix, hints) = names::temporal_hints(op);
        match (cache.temporal_hint(), hints[usize::from(cache.temporal_hint())]) {
            (0, _) => {}
            (3, _) if cache.contains(Cache::SCOPE_SYS) && !op.is(Traits::ATOMIC) => {
                self.out.extend([" th:", prefix, "BYPASS"])
            }
            (hint, "") => self.hex(" th:", hint),
            (_, name) => self.out.extend([" th:", prefix, name]),
        }
        if cache.scope() != 0 {
            self.out.extend([" scope:", names::SCOPES[usize::from(cache.scope())]]);
        }
        self.flags(&[(cache.contains(Cache::NV), " nv")]);
    }

    fn buffer_format(&mut self) {
        let format = self.inst.mods.format;
        let Some((data, number)) = buffer_format::unpack(format, self.target) else {
            return self.number(" format:", format.into());
        };
        let data_name = buffer_format::DATA_FORMATS[usize::from(data)];
        let number_name = buffer_format::number_format_name(number, self.target);
        let parts: &[&str] = match (self.target.generation() >= Generation::Gfx10, data, number) {
            (true, 0, _) => &["BUF_FMT_INVALID"],
            (true, ..) => &["BUF_FMT_", data_name, "_", number_name],
            (false, _, 0) => &["BUF_DATA_FORMAT_", data_name],
            (false, 1, _) => &["BUF_NUM_FORMAT_", number_name],
            (false, ..) => &["BUF_DATA_FORMAT_", data_name, ",BUF_NUM_FORMAT_", number_name],
        };
        self.out.push_str(" format:[");
        self.out.extend(parts.iter().copied());
        self.out.push(']');
    }

    fn image(&mut self) {
        let Inst { op, ref mods, .. } = *self.inst;
        if op.is(Traits::BVH) {
            return self.flags(&[(mods.a16, " a16")]);
        }
        if mods.dmask != 0 {
            self.hex(" dmask:", mods.dmask);
        }
        if self.target.generation() >= Generation::Gfx10 {
            self.out.extend([" dim:SQ_RSRC_IMG_", names::DIMS[mods.dim as usize]]);
        }
        self.flags(&[(mods.unorm, " unorm")]);
        self.cache();
        self.flags(&[(mods.r128, " r128"), (mods.a16, " a16"), (mods.tfe, " tfe"), (mods.lwe, " lwe")]);
        self.flags(&[(mods.da, " da"), (mods.d16, " d16")]);
    }
}
