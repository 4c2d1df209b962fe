//! Generates loads, stores and atomics. A lane writes only its own memory, but for counters that all lanes add to.

use gfxc_ir::Type;

use super::flow::Generator;
use super::types::spell;
use super::{EntryKind, Variable, idioms};

/// A slot holds a value of any type.
pub(super) const SLOT_BYTES: usize = 32;
pub(super) const SLOTS: usize = 64;
pub(super) const PRIVATE_BYTES: usize = 64;
pub(super) const LDS_BYTES: usize = 32;
/// No run has more lanes in a work-group.
pub(super) const MAX_LANES: usize = 256;

impl Generator<'_> {
    pub fn load_input(&mut self, variable: Variable, uniform: bool) {
        let (ty, base) = (self.type_of(variable), if uniform { "%in" } else { "%row.in" });
        // Each variable has its own part of the input, so that values are invented for the right type.
        let offset = variable * SLOT_BYTES * if uniform { 1 } else { MAX_LANES } + if uniform { 0 } else { 4096 };
        let address = format!("$t = getelementptr inbounds i8, ptr addrspace(1) {base}, i64 {offset}");
        let stored = in_memory(ty);
        let (loaded, align) = (if stored == ty { variable } else { self.variable(stored) }, self.alignment(stored));
        let template = format!("{address}\n$r = load {}, ptr addrspace(1) $t, align {align}", spell(stored));
        self.emit(Some(loaded), &[], template);
        let fresh = self.convert(loaded, ty);
        self.assign(variable, fresh);
    }

    fn alignment(&mut self, ty: Type) -> usize {
        let natural = (ty.bits() as usize / 8).next_power_of_two().min(16);
        if self.rng.percent(88) { natural } else { natural.min(self.rng.pick(&[1, 2, 4, 4])) }
    }

    pub fn fill_private_array(&mut self) {
        let arguments = format!("ptr addrspace(5) align 16 %private, i8 {}, i32 {PRIVATE_BYTES}", self.rng.below(128));
        self.emit(None, &[], format!("call void @llvm.memset.p5.i32({arguments}, i1 false)"));
    }

    /// Stores an integer somewhere in the lane's own memory, or loads one from there.
    pub fn access_memory(&mut self, variable: Variable) {
        let ty = in_memory(self.type_of(variable));
        let ty = ty.with_element(Type::Int(ty.element_bits()));
        let (align, size) = (self.alignment(ty), (ty.bits() as usize / 8).next_power_of_two());
        let (base, space, room) = self.own_memory();
        let mask = if size * 2 > room { 0 } else { (room / 2 - 1) & !(align - 1) };
        let (offset, mut pointer) = (self.rng.below(room - size + 1) & mask, format!("ptr addrspace({space})"));
        let mut template = match self.rng.percent(60) {
            true => format!("$ti = and i32 $0, {mask}\n$tp = getelementptr inbounds i8, {pointer} {base}, i32 $ti\n"),
            false => format!("$tp = getelementptr inbounds i8, {pointer} {base}, i32 {offset}\n"),
        };
        if self.menu.flat_pointers && self.rng.percent(50) {
            template += &format!(
                "$tf = addrspacecast {pointer} $tp to ptr\n$tg = addrspacecast ptr addrspace(1) %row.out to ptr\n\
                 $tc = icmp sgt i32 $0, 9\n$ts = select i1 $tc, ptr $tg, ptr $tf\n"
            );
            pointer = "ptr $ts".into();
        } else {
            pointer += " $tp";
        }
        let (uniform, volatile) = (self.rng.percent(30), if self.rng.percent(10) { "volatile " } else { "" });
        let index = self.value(Type::I32, uniform);
        if self.rng.percent(55) {
            let value = self.convert(variable, ty);
            template += &format!("store {volatile}{} $1, {pointer}, align {align}", spell(ty));
            self.emit(None, &[index, value], template);
        } else {
            let loaded = self.variable(ty);
            template += &format!("$r = load {volatile}{}, {pointer}, align {align}", spell(ty));
            self.emit(Some(loaded), &[index], self.readable(&template));
            self.assign_to_any(loaded);
        }
    }

    /// Helper lanes store nothing, so they cannot read their output back.
    fn readable(&self, text: &str) -> String {
        if self.menu.helper_lanes { text.replace("%row.out", "%row.in") } else { text.into() }
    }

    /// The lane's own memory of some kind: its address, address space and size.
    fn own_memory(&mut self) -> (&'static str, u32, usize) {
        match self.rng.below(4) {
            0..=1 if self.menu.private_memory => ("%private", 5, PRIVATE_BYTES),
            2 | 3 if self.menu.lds => ("%row.lds", 3, LDS_BYTES),
            _ => ("%row.out", 1, 4 * SLOT_BYTES),
        }
    }

    /// Accesses a few nearby places, before and after one pointer, which invites merging and reordering.
    pub fn access_neighbours(&mut self) {
        let ty = self.rng.pick(&[Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64]);
        let (size, name, is_input) = (ty.bits() as usize / 8, spell(ty), self.rng.percent(20));
        let (base, space, _) = if is_input { ("%in", 1, 0) } else { self.own_memory() };
        let (middle, stores) =
            (if is_input { 3072 } else { 16 }, if is_input { 0 } else { self.rng.pick(&[0, 50, 100]) });
        let (index, first) = (self.value(Type::I32, is_input), self.rng.below(2));
        let step = if self.rng.percent(50) && size < 8 { size } else { 0 };
        for place in first..first + self.rng.between(2, 3) {
            let offset = (place + usize::from(size < 8 && self.rng.percent(20))) * size;
            let address = format!(
                "$ti = and i32 $0, {step}\n$tj = add nuw nsw i32 $ti, {middle}\n\
                 $tm = getelementptr inbounds i8, ptr addrspace({space}) {base}, i32 $tj\n\
                 $tp = getelementptr inbounds i8, ptr addrspace({space}) $tm, i32 {}",
                offset as i32 - 16
            );
            if self.rng.percent(stores) {
                let value = self.value(ty, false);
                self.emit(None, &[index, value], format!("{address}\nstore {name} $1, ptr addrspace({space}) $tp"));
            } else {
                let (loaded, address) = (self.variable(ty), self.readable(&address));
                self.emit(Some(loaded), &[index], format!("{address}\n$r = load {name}, ptr addrspace({space}) $tp"));
                self.assign_to_any(loaded);
            }
        }
    }

    pub fn copy_memory(&mut self) {
        let [(to, to_space, _), (from, from_space, _)] = [self.own_memory(), self.own_memory()];
        let from = self.readable(from);
        let (align, mask) = (self.rng.pick(&[1, 2, 4, 8]), self.rng.pick(&[0, 0, 15]));
        let [to_offset, from_offset] = [(); 2].map(|()| self.rng.below(16) & !(align - 1));
        let template = format!(
            "$tp = getelementptr inbounds i8, ptr addrspace({to_space}) {to}, i32 {to_offset}\n\
             $tq = getelementptr inbounds i8, ptr addrspace({from_space}) {from}, i32 {from_offset}\n\
             $tn = and i32 $0, {mask}\n$tl = or i32 $tn, {}\n\
             call void @llvm.memmove.p{to_space}.p{from_space}.i32(ptr addrspace({to_space}) align {align} $tp, \
             ptr addrspace({from_space}) align {align} $tq, i32 $tl, i1 false)",
            self.rng.below(16)
        );
        let length = self.value(Type::I32, false);
        self.emit(None, &[length], template);
    }

    pub fn atomic(&mut self) {
        let ty = self.rng.pick(&[Type::I32, Type::I32, Type::I64, Type::I8, Type::I16]);
        let (name, offset) = (spell(ty), 8 * self.rng.below(8));
        let address = format!("$ta = getelementptr inbounds i8, ptr addrspace(1) %row.out, i32 {offset}");
        let order = self.rng.pick(&["monotonic", "syncscope(\"agent\") acq_rel", "syncscope(\"workgroup\") seq_cst"]);
        let operation = self.rng.pick(&["add", "sub", "xchg", "and", "nand", "or", "xor", "max", "umin", "uinc_wrap"]);
        let template = match self.rng.percent(80) {
            true => format!("{address}\n$r = atomicrmw {operation} ptr addrspace(1) $ta, {name} $0 {order}"),
            false => format!(
                "{address}\n$tx = cmpxchg ptr addrspace(1) $ta, {name} $0, {name} $1 {order} monotonic\n\
                 $r = extractvalue {{{name}, i1}} $tx, 0"
            ),
        };
        if self.rng.percent(25) {
            let counter = "$t = getelementptr inbounds i8, ptr addrspace(1) %out, i32 -8";
            let (uniform, add) = (self.rng.percent(50), "$tx = atomicrmw add ptr addrspace(1) $t, i32 $0");
            let amount = self.value(Type::I32, uniform);
            return self.emit(None, &[amount], format!("{counter}\n{add} {order}"));
        }
        let old = self.compute(ty, &[ty, ty], false, template);
        self.mix_in(old);
    }

    /// Every lane fills its piece of LDS and reads lane 0's.
    pub fn exchange_through_lds(&mut self) {
        debug_assert_eq!(self.abilities.entry, EntryKind::Kernel);
        let barrier = "fence syncscope(\"workgroup\") release\ncall void @llvm.amdgcn.s.barrier()\n\
                       fence syncscope(\"workgroup\") acquire";
        let (value, loaded) = (self.value(Type::I32.vector_of(8), false), self.variable(Type::I32));
        self.emit(None, &[value], format!("store <8 x i32> $0, ptr addrspace(3) %row.lds, align 16\n{barrier}"));
        self.emit(Some(loaded), &[], "$r = load i32, ptr addrspace(3) @lds, align 4".into());
        self.emit(None, &[], barrier.into());
        self.assign_to_any(loaded);
    }

    pub fn store_results(&mut self) {
        let share = if self.is_entry() { 85 } else { 30 };
        for (slot, (variable, _)) in self.pool.clone().into_iter().enumerate() {
            if self.rng.percent(share) {
                let (ty, offset) = (in_memory(self.type_of(variable)), (8 + slot) * SLOT_BYTES);
                let (mut value, align) = (self.convert(variable, ty), self.alignment(ty));
                if ty.element().is_float() && self.menu.idioms && self.rng.percent(40) {
                    let template = idioms::inexact(ty, self.rng);
                    value = self.compute(ty, &[ty; 3], false, template);
                }
                let address = format!("$t = getelementptr inbounds i8, ptr addrspace(1) %row.out, i32 {offset}");
                self.emit(
                    None,
                    &[value],
                    format!("{address}\nstore {} $0, ptr addrspace(1) $t, align {align}", spell(ty)),
                );
            }
        }
    }
}

/// The type that holds `ty` in whole bytes.
fn in_memory(ty: Type) -> Type {
    if ty.bits().is_multiple_of(8) { ty } else { Type::Int(ty.bits().next_multiple_of(8)) }
}
