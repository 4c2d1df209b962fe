//! Generates what crosses a function's boundary besides plain values: aggregates, and the ids that a wave starts with.

use gfxc_ir::Type;

use super::EntryKind;
use super::flow::Generator;
use super::types::spell;

const FIELDS: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::Int(24)];

/// Lengths of an array member: none, few, and too many for the registers of an argument or of each kind of result.
const PADDINGS: [usize; 5] = [0, 1, 3, 33, 140];

const IDS: [&str; 5] = ["workgroup.id.x", "workgroup.id.y", "workgroup.id.z", "workitem.id.y", "workitem.id.z"];

#[derive(Clone, Copy, PartialEq)]
enum Passing {
    Value,
    InMemory,
}

impl Generator<'_> {
    pub fn read_id(&mut self) {
        if self.abilities.entry == EntryKind::Kernel {
            let (id, name) = (self.variable(Type::I32), self.rng.pick(&IDS));
            self.emit(Some(id), &[], format!("$r = call i32 @llvm.amdgcn.{name}()"));
            self.mix_in(id);
        }
    }

    /// Passes a struct of a random shape to a function that changes one field, and reads a field of the result.
    pub fn pass_aggregate(&mut self) {
        let fields: Vec<Type> = (0..self.rng.between(1, 4)).map(|_| self.rng.pick(&FIELDS)).collect();
        let padding = format!("[{} x {}]", self.rng.pick(&PADDINGS), self.rng.pick(&["i32", "i32", "i16", "<3 x i8>"]));
        let members: Vec<String> = [padding].into_iter().chain(fields.iter().map(|&field| spell(field))).collect();
        let (open, close) = if self.rng.percent(40) { ("<{", "}>") } else { ("{", "}") };
        let ty = format!("{open}{}{close}", members.join(", "));
        let [argument, result] = [(); 2].map(|()| self.rng.pick(&[Passing::Value, Passing::Value, Passing::InMemory]));
        let (changed, read) = (self.rng.below(fields.len()), self.rng.below(fields.len()));

        let number = self.function.leaves.len();
        let name = format!("@leaf.{}.{number}.", self.function.name);
        let convention = if self.abilities.entry == EntryKind::Kernel { "ccc" } else { "amdgpu_gfx" };
        let [to, from, odd] = ["to", "from", "odd"].map(|role| format!("%{role}{number}_"));
        for (slot, slot_type) in [(&odd, "i8"), (&from, &ty), (&to, &ty)] {
            self.function.prelude.push(format!("{slot} = alloca {slot_type}, align 1, addrspace(5)"));
        }
        let mut call = format!("store volatile i8 0, ptr addrspace(5) {odd}\n");
        let mut whole = "zeroinitializer".to_owned();
        for (index, &field) in fields.iter().enumerate() {
            call += &format!("$ta{index} = insertvalue {ty} {whole}, {} ${index}, {}\n", spell(field), index + 1);
            whole = format!("$ta{index}");
        }
        let mut leaf = String::new();
        let (mut parameters, mut arguments) = (format!("{ty} %s"), format!("{ty} {whole}"));
        if argument == Passing::InMemory {
            let pointer = format!("ptr addrspace(5) byval({ty}) align 1");
            call += &format!("store {ty} {whole}, ptr addrspace(5) {from}, align 1\n");
            leaf += &format!("  %s = load {ty}, ptr addrspace(5) %from, align 1\n");
            (parameters, arguments) = (format!("{pointer} %from"), format!("{pointer} {from}"));
        }
        leaf += &format!("  %t = insertvalue {ty} %s, {} 77, {}\n", spell(fields[changed]), changed + 1);
        let returned = if result == Passing::InMemory { "void" } else { &ty };
        if result == Passing::InMemory {
            let pointer = format!("ptr addrspace(5) sret({ty}) align 1");
            parameters = format!("{pointer} %to, {parameters}");
            leaf += &format!("  store {ty} %t, ptr addrspace(5) %to, align 1\n  ret void");
            call += &format!("call {convention} void {name}({pointer} {to}, {arguments})\n");
            call += &format!("$tb = load {ty}, ptr addrspace(5) {to}, align 1\n");
        } else {
            leaf += &format!("  ret {ty} %t");
            call += &format!("$tb = call {convention} {ty} {name}({arguments})\n");
        }
        let definition =
            format!("define internal {convention} {returned} {name}({parameters}) noinline {{\n{leaf}\n}}\n\n");
        self.function.leaves.push((name, definition));
        let field =
            self.compute(fields[read], &fields, false, format!("{call}$r = extractvalue {ty} $tb, {}", read + 1));
        self.mix_in(field);
    }
}
