//! The words of machine IR's text, which the printer and the parser share.

use gfxc_ir::{Ordering, Scope};
use gfxc_isa::{Cache, Dim, Form, Modifiers, Omod, Select, Unused};

use super::{Bank, Direction, ExecMode, Flags, Inst, Opcode};

pub const BANKS: [(char, Bank); Bank::COUNT] = [
    ('s', Bank::Scalar),
    ('v', Bank::Vector),
    ('a', Bank::Accum),
    ('c', Bank::Condition),
    ('l', Bank::Lane),
    ('m', Bank::Stack),
];

/// Those that carry no data.
pub const PSEUDO_OPCODES: [(&str, Opcode); 19] = [
    ("live_lanes", Opcode::LiveLanes),
    ("outer_lanes", Opcode::OuterLanes),
    ("read_indexed", Opcode::ReadIndexed),
    ("write_indexed", Opcode::WriteIndexed),
    ("async_mark", Opcode::AsyncMark),
    ("wait_for_mark", Opcode::WaitForMark),
    ("copy", Opcode::Copy),
    ("phi", Opcode::Phi),
    ("undefined", Opcode::Undefined),
    ("inputs", Opcode::Inputs),
    ("leave", Opcode::Leave),
    ("return_to_epilog", Opcode::ReturnToEpilog),
    ("address", Opcode::Address),
    ("waterfall", Opcode::Waterfall),
    ("end_waterfall", Opcode::EndWaterfall),
    ("schedule_barrier", Opcode::ScheduleBarrier),
    ("schedule_group", Opcode::ScheduleGroup),
    ("interleave", Opcode::Interleave),
    ("memory_fence", Opcode::MemoryFence),
];

pub const FORMS: [(&str, Form); 3] = [("sdwa", Form::Sdwa), ("dpp", Form::Dpp), ("dpp8", Form::Dpp8)];

pub const MODES: [(&str, ExecMode); 3] =
    [("exact", ExecMode::Exact), ("whole_quad", ExecMode::WholeQuad), ("whole_wave", ExecMode::WholeWave)];

pub const DIRECTIONS: [(&str, Direction); 4] = [
    ("load", Direction::Load),
    ("store", Direction::Store),
    ("update", Direction::Update(false)),
    ("exchange", Direction::Update(true)),
];

pub const ORDERINGS: [(&str, Ordering); 7] = [
    ("not_atomic", Ordering::NotAtomic),
    ("unordered", Ordering::Unordered),
    ("monotonic", Ordering::Monotonic),
    ("acquire", Ordering::Acquire),
    ("release", Ordering::Release),
    ("acq_rel", Ordering::AcqRel),
    ("seq_cst", Ordering::SeqCst),
];

pub const SCOPES: [(&str, Scope); 6] = [
    ("thread", Scope::SingleThread),
    ("wavefront", Scope::Wavefront),
    ("workgroup", Scope::Workgroup),
    ("cluster", Scope::Cluster),
    ("agent", Scope::Agent),
    ("system", Scope::System),
];

pub fn name_in<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|row| row.1 == value).map_or("", |row| row.0)
}

pub fn find_in<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|row| row.0 == name).map(|row| row.1)
}

/// The flags that go without saying.
pub fn implied_flags(inst: &Inst) -> Flags {
    let writes_memory = inst.access.as_ref().is_some_and(|access| access.writes || access.ordered);
    let has_effect = writes_memory
        || inst.def_count() == 0
        || matches!(inst.opcode, Opcode::Inputs | Opcode::Call(_) | Opcode::Waterfall);
    if has_effect { Flags::EFFECT } else { Flags::empty() }
}

pub fn default_modifiers(inst: &Inst) -> Modifiers {
    inst.op().map_or_else(Modifiers::default, |op| op.default_modifiers())
}

/// A modifier, as a number.
trait Field {
    fn get(&self) -> i64;
    fn set(&mut self, number: i64) -> Option<()>;
}

macro_rules! integer_fields {
    ($($ty:ty),*) => {$(
        impl Field for $ty {
            fn get(&self) -> i64 {
                (*self).into()
            }

            fn set(&mut self, number: i64) -> Option<()> {
                number.try_into().ok().map(|value| *self = value)
            }
        }
    )*};
}
integer_fields!(u8, i32, u32);

macro_rules! listed_fields {
    ($($ty:ty: $values:expr;)*) => {$(
        impl Field for $ty {
            fn get(&self) -> i64 {
                $values.iter().position(|value| value == self).unwrap_or_default() as i64
            }

            fn set(&mut self, number: i64) -> Option<()> {
                $values.get(usize::try_from(number).ok()?).map(|&value| *self = value)
            }
        }
    )*};
}
listed_fields! {
    bool: [false, true];
    Omod: [Omod::None, Omod::Mul2, Omod::Mul4, Omod::Div2];
    Unused: [Unused::Pad, Unused::Sext, Unused::Preserve];
    Select: Select::ALL;
    Dim: Dim::ALL;
}

macro_rules! modifier_fields {
    ($($name:ident)*; $($pair:ident: $a:ident $b:ident),*) => {
        fn fields(mods: &mut Modifiers) -> Vec<(&'static str, &mut dyn Field)> {
            let Modifiers { $($name,)* cache: Cache(cache), $($pair: [$a, $b],)* } = mods;
            vec![$((stringify!($name), $name),)* ("cache", cache), $((stringify!($a), $a), (stringify!($b), $b),)*]
        }
    };
}
modifier_fields! {
    neg abs neg_hi sext op_sel op_sel_hi clamp omod offset offset1 zero_offset offen idxen addr64 lds gds tfe format dmask
    dim a16 d16 unorm da r128 lwe dpp_ctrl row_mask bank_mask bound_ctrl fi dst_sel dst_unused cbsz abid blgp index_key
    byte_sel bitop3 export_target done compr vm row_en attr attr_chan high wait_exp wait_va_vdst wait_vm_vsrc
    lit64 vopd3 scale_offset scale_sel;
    src_sel: src0_sel src1_sel,
    matrix_fmt: matrix_a_fmt matrix_b_fmt,
    matrix_scale: matrix_a_scale matrix_b_scale,
    matrix_scale_fmt: matrix_a_scale_fmt matrix_b_scale_fmt,
    matrix_reuse: matrix_a_reuse matrix_b_reuse
}

/// The modifiers that are not at their defaults.
pub fn modifiers_of(inst: &Inst) -> Vec<(&'static str, i64)> {
    let (mut own, mut default) = (*inst.mods, default_modifiers(inst));
    let pairs = fields(&mut own).into_iter().zip(fields(&mut default));
    pairs.filter(|(own, default)| own.1.get() != default.1.get()).map(|(own, _)| (own.0, own.1.get())).collect()
}

pub fn set_modifier(mods: &mut Modifiers, name: &str, number: i64) -> Option<()> {
    fields(mods).into_iter().find(|field| field.0 == name)?.1.set(number)
}
