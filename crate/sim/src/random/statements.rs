//! Generates statements. Shift amounts, divisors and indices are brought into range before they are used.

use gfxc_ir::Type;

use super::flow::Generator;
use super::types::{constant, mangle, spell, splat};
use super::{EntryKind, Operand, Statement, Variable};

/// A slot holds a value of any type.
pub(super) const SLOT_BYTES: usize = 32;
pub(super) const SLOTS: usize = 64;
pub(super) const PRIVATE_BYTES: usize = 64;
pub(super) const LDS_BYTES: usize = 32;
/// No run has more lanes in a work-group.
pub(super) const MAX_LANES: usize = 256;

const INTEGER_PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const FLOAT_PREDICATES: [&str; 12] =
    ["oeq", "one", "olt", "ole", "ogt", "ord", "ueq", "une", "ult", "uge", "ugt", "uno"];

impl Generator<'_> {
    pub fn emit(&mut self, result: Option<Variable>, operands: &[Variable], template: String) {
        self.emit_with(result, operands.iter().copied().map(Operand::Variable).collect(), template);
    }

    fn emit_with(&mut self, result: Option<Variable>, operands: Vec<Operand>, template: String) {
        self.block().statements.push(Statement { result, operands, template });
    }

    fn type_of(&self, variable: Variable) -> Type {
        self.function.variables[variable]
    }

    /// Assigns a fresh variable from operands of the given types.
    fn compute(&mut self, ty: Type, operands: &[Type], uniform: bool, template: String) -> Variable {
        let (result, mut chosen) = (self.variable(ty), Vec::new());
        for (index, &operand) in operands.iter().enumerate() {
            chosen.push(match self.rng.percent(if index == 0 { 4 } else { 28 }) {
                true => Operand::Constant(constant(operand, self.rng)),
                false => Operand::Variable(self.value(operand, uniform)),
            });
        }
        self.emit_with(Some(result), chosen, template);
        result
    }

    /// A variable of type `ty`: one from the pool, converted if need be, or a new expression.
    fn value(&mut self, ty: Type, uniform: bool) -> Variable {
        if self.rng.percent(17) {
            return self.expression(ty, uniform);
        }
        let mut choice = self.rng.pick(&self.pool);
        for attempt in 0..12 {
            if (choice.1 || !uniform) && (self.type_of(choice.0) == ty || attempt > 6) {
                break;
            }
            choice = self.rng.pick(&self.pool);
        }
        self.convert(choice.0, ty)
    }

    fn convert(&mut self, variable: Variable, to: Type) -> Variable {
        let from = self.type_of(variable);
        if from == to {
            return variable;
        }
        let (source, target, result) = (spell(from), spell(to), self.variable(to));
        let cast = |name: &str| format!("$r = {name} {source} $0 to {target}");
        let template = match (from.element().is_float(), to.element().is_float()) {
            // The bits of a NaN are not defined, so floats are never reinterpreted.
            (false, false) if from.bits() == to.bits() => cast("bitcast"),
            _ if from.lanes() != to.lanes() => return self.reshape(variable, to),
            (true, true) => cast(if from.bits() < to.bits() { "fpext" } else { "fptrunc" }),
            (false, false) if from.bits() > to.bits() => cast("trunc"),
            (false, false) => cast(self.rng.pick(&["zext", "sext"])),
            _ if from.element_bits().max(to.element_bits()) > 64 => {
                let middle = self.convert(variable, Type::I64);
                return self.convert(middle, to);
            }
            (false, true) => cast(self.rng.pick(&["uitofp", "sitofp"])),
            (true, false) => {
                let name = self.rng.pick(&["fptosi", "fptoui"]);
                format!("$r = call {target} @llvm.{name}.sat.{}.{}({source} $0)", mangle(to), mangle(from))
            }
        };
        self.emit(Some(result), &[variable], template);
        result
    }

    /// Takes one element out of a vector, or fills a vector with a scalar.
    fn reshape(&mut self, variable: Variable, to: Type) -> Variable {
        let from = self.type_of(variable);
        if from.is_vector() {
            let (element, index) = (self.variable(from.element()), self.index_into(from));
            let template = format!("$r = extractelement {} $0, i32 $1", spell(from));
            self.emit_with(Some(element), vec![Operand::Variable(variable), index], template);
            return self.convert(element, to);
        }
        let (element, result, vector) = (self.convert(variable, to.element()), self.variable(to), spell(to));
        let template = format!(
            "$t = insertelement {vector} poison, {} $0, i32 0\n\
             $r = shufflevector {vector} $t, {vector} poison, <{} x i32> zeroinitializer",
            spell(to.element()),
            to.lanes()
        );
        self.emit(Some(result), &[element], template);
        result
    }

    fn index_into(&mut self, vector: Type) -> Operand {
        if self.rng.percent(75) {
            return Operand::Constant(self.rng.below(vector.lanes() as usize).to_string());
        }
        let (index, mask) = (self.variable(Type::I32), (1 << vector.lanes().ilog2()) - 1);
        self.emit(Some(index), &[self.pool[0].0], format!("$r = and i32 $0, {mask}"));
        Operand::Variable(index)
    }

    fn expression(&mut self, ty: Type, uniform: bool) -> Variable {
        let name = spell(ty);
        let (operands, template) = match self.rng.below(10) {
            0 => (vec![Type::I1, ty, ty], format!("$r = select i1 $0, {name} $1, {name} $2")),
            1..=3 if ty.is_vector() => return self.vector_expression(ty, uniform),
            1..=6 if ty == Type::I1 => return self.comparison(uniform),
            _ if ty.element().is_float() => self.float_operation(ty),
            1..=3 if self.menu.intrinsics => self.integer_intrinsic(ty),
            _ => (vec![ty, ty], self.integer_operation(ty)),
        };
        self.compute(ty, &operands, uniform, template)
    }

    fn integer_operation(&mut self, ty: Type) -> String {
        let (name, width, flags) = (spell(ty), ty.element_bits(), spell(ty.with_element(Type::I1)));
        match self.rng.below(10) {
            0 | 1 if width > 1 => {
                let shift = self.rng.pick(&["shl", "lshr", "ashr"]);
                match self.rng.percent(55) {
                    true => format!("$r = {shift} {name} $0, {}", splat(ty, self.rng.below(width as usize) as i128)),
                    false => {
                        let mask = splat(ty, (1 << width.ilog2()) - 1);
                        format!("$t = and {name} $1, {mask}\n$r = {shift} {name} $0, $t")
                    }
                }
            }
            // Neither 0 nor -1 is used as a divisor.
            2 if self.menu.division && width > 2 && ty.bits() <= 128 => format!(
                "$ta = add {name} $1, {one}\n$tb = icmp ule {name} $ta, {one}\n\
                 $tc = select {flags} $tb, {name} {three}, {name} $1\n$r = {} {name} $0, $tc",
                self.rng.pick(&["udiv", "sdiv", "urem", "srem"]),
                one = splat(ty, 1),
                three = splat(ty, 3),
            ),
            _ => format!(
                "$r = {} {name} $0, $1",
                self.rng.pick(&["add", "add", "sub", "mul", "and", "or", "xor", "xor"])
            ),
        }
    }

    fn integer_intrinsic(&mut self, ty: Type) -> (Vec<Type>, String) {
        let swap = if ty.element_bits().is_multiple_of(16) { "bswap" } else { "bitreverse" };
        match self.rng.below(6) {
            0 => intrinsic(ty, self.rng.pick(&["ctpop", "bitreverse", swap]), 1, ""),
            1 => intrinsic(ty, self.rng.pick(&["ctlz", "cttz", "abs"]), 1, ", i1 false"),
            2 => intrinsic(ty, self.rng.pick(&["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]), 2, ""),
            3 => intrinsic(ty, self.rng.pick(&["fshl", "fshr"]), 3, ""),
            _ => intrinsic(ty, self.rng.pick(&["umin", "umax", "smin", "smax"]), 2, ""),
        }
    }

    fn float_operation(&mut self, ty: Type) -> (Vec<Type>, String) {
        let name = spell(ty);
        match self.rng.below(10) {
            0 => (vec![ty], format!("$r = fneg {name} $0")),
            1 if self.menu.division => (vec![ty, ty], format!("$r = fdiv {name} $0, $1")),
            2 => intrinsic(ty, "fabs", 1, ""),
            3 if self.menu.intrinsics => {
                intrinsic(ty, self.rng.pick(&["floor", "ceil", "trunc", "rint", "round"]), 1, "")
            }
            4 if self.menu.intrinsics => {
                intrinsic(ty, self.rng.pick(&["minnum", "maxnum", "minimum", "maximum"]), 2, "")
            }
            // Without 16-bit instructions a `half` fma is rounded twice.
            5 if ty.element() != Type::Half => intrinsic(ty, "fma", 3, ""),
            _ => (vec![ty, ty], format!("$r = {} {name} $0, $1", self.rng.pick(&["fadd", "fsub", "fmul"]))),
        }
    }

    fn vector_expression(&mut self, ty: Type, uniform: bool) -> Variable {
        let (name, lanes) = (spell(ty), ty.lanes());
        match self.rng.below(3) {
            0 => {
                let mask: Vec<_> = (0..lanes).map(|_| format!("i32 {}", self.rng.below(2 * lanes as usize))).collect();
                let template =
                    format!("$r = shufflevector {name} $0, {name} $1, <{lanes} x i32> <{}>", mask.join(", "));
                self.compute(ty, &[ty, ty], uniform, template)
            }
            1 => {
                let compare = self.compare(ty);
                let template = format!("$t = {compare}\n$r = select <{lanes} x i1> $t, {name} $2, {name} $3");
                self.compute(ty, &[ty; 4], uniform, template)
            }
            _ => {
                let sources = [self.value(ty, uniform), self.value(ty.element(), uniform)].map(Operand::Variable);
                let (result, operands) = (self.variable(ty), [&sources[..], &[self.index_into(ty)]].concat());
                let template = format!("$r = insertelement {name} $0, {} $1, i32 $2", spell(ty.element()));
                self.emit_with(Some(result), operands, template);
                result
            }
        }
    }

    fn compare(&mut self, ty: Type) -> String {
        match ty.element().is_float() {
            true => format!("fcmp {} {} $0, $1", self.rng.pick(&FLOAT_PREDICATES), spell(ty)),
            false => format!("icmp {} {} $0, $1", self.rng.pick(&INTEGER_PREDICATES), spell(ty)),
        }
    }

    fn comparison(&mut self, uniform: bool) -> Variable {
        let ty = self.rng.pick(&self.menu.types).element();
        let name = spell(ty);
        let template = if ty.is_int() && self.menu.intrinsics && self.rng.percent(15) {
            let operation = self.rng.pick(&["uadd", "usub", "sadd", "ssub", "umul", "smul"]);
            format!(
                "$t = call {{{name}, i1}} @llvm.{operation}.with.overflow.{name}({name} $0, {name} $1)\n\
                 $r = extractvalue {{{name}, i1}} $t, 1"
            )
        } else {
            format!("$r = {}", self.compare(ty))
        };
        self.compute(Type::I1, &[ty, ty], uniform, template)
    }

    pub fn condition(&mut self) -> Variable {
        let uniform = self.rng.percent(40);
        if self.rng.percent(70) { self.comparison(uniform) } else { self.value(Type::I1, uniform) }
    }

    /// An `i32` from 0 to 3.
    pub fn small_number(&mut self) -> Variable {
        let uniform = self.rng.percent(45);
        self.compute(Type::I32, &[Type::I32], uniform, "$r = and i32 $0, 3".into())
    }

    /// Gives a variable of the pool the value that was just computed into `fresh`.
    fn assign(&mut self, variable: Variable, fresh: Variable) {
        match self.block().statements.last_mut() {
            Some(statement) if statement.result == Some(fresh) => statement.result = Some(variable),
            _ => {}
        }
    }

    fn assign_to_any(&mut self, value: Variable) {
        let variable = self.rng.pick(&self.pool).0;
        let ty = self.type_of(variable);
        let (value, operation) = (self.convert(value, ty), if ty.element().is_float() { "fadd" } else { "xor" });
        self.emit(Some(variable), &[variable, value], format!("$r = {operation} {} $0, $1", spell(ty)));
    }

    pub fn mix_in(&mut self, counter: Variable) {
        if self.rng.percent(60) {
            self.assign_to_any(counter);
        }
    }

    pub fn statement(&mut self) {
        let (variable, uniform) = self.rng.pick(&self.pool);
        match self.rng.below(20) {
            0 => self.load_input(variable, uniform),
            1..=4 => self.access_memory(variable),
            5 if self.menu.atomics => self.atomic(),
            6 | 7 if !self.callees.is_empty() => self.call(),
            _ => {
                let fresh = self.expression(self.type_of(variable), uniform);
                self.assign(variable, fresh);
            }
        }
    }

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
    fn access_memory(&mut self, variable: Variable) {
        let ty = in_memory(self.type_of(variable));
        let ty = ty.with_element(Type::Int(ty.element_bits()));
        let (align, size) = (self.alignment(ty), (ty.bits() as usize / 8).next_power_of_two());
        let (base, space, room) = match self.rng.below(4) {
            0..=1 if self.menu.private_memory => ("%private", 5, PRIVATE_BYTES),
            2 if self.menu.lds => ("%row.lds", 3, LDS_BYTES),
            _ => ("%row.out", 1, 4 * SLOT_BYTES),
        };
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
            self.emit(Some(loaded), &[index], template);
            self.assign_to_any(loaded);
        }
    }

    fn atomic(&mut self) {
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
        let old = self.compute(ty, &[ty, ty], false, template);
        self.mix_in(old);
    }

    fn call(&mut self) {
        let callee = &self.callees[self.rng.below(self.callees.len())];
        let (mut arguments, mut operands) = ("ptr addrspace(1) %out, ptr addrspace(1) %in".to_owned(), Vec::new());
        for (index, &(parameter, attribute)) in callee.parameters.iter().enumerate() {
            let ty = callee.variables[parameter];
            arguments += &format!(", {} {attribute} ${index}", spell(ty));
            operands.push(self.value(ty, false));
        }
        let (mut template, mut target) = (String::new(), format!("@{}", callee.name));
        if self.menu.indirect_calls && self.rng.percent(50) {
            template = format!("$t = select i1 ${}, ptr {target}, ptr {target}.twin\n", operands.len());
            operands.push(self.condition());
            target = "$t".into();
        }
        let ty = callee.result.map(|result| callee.variables[result]);
        let (assignment, returned) = ty.map_or(("", "void".into()), |ty| ("$r = ", spell(ty)));
        template += &format!("{assignment}call {} {returned} {target}({arguments})", callee.convention);
        let result = ty.map(|ty| self.variable(ty));
        self.emit(result, &operands, template);
        result.into_iter().for_each(|result| self.assign_to_any(result));
    }

    /// Statements for places that all lanes of the entry point reach together.
    pub fn converged_statements(&mut self) {
        if self.menu.lds && self.is_entry() {
            self.exchange_through_lds();
        }
        for _ in 0..if self.menu.cross_lane && self.is_entry() { self.rng.between(0, 2) } else { 0 } {
            let mask = Type::Int(self.abilities.wave_size);
            let result = match self.rng.percent(50) {
                true => {
                    let template = format!("$r = call {0} @llvm.amdgcn.ballot.{0}(i1 $0)", spell(mask));
                    self.compute(mask, &[Type::I1], false, template)
                }
                false => {
                    let template = "$r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 $0)".into();
                    self.compute(Type::I32, &[Type::I32], false, template)
                }
            };
            self.assign_to_any(result);
        }
    }

    /// Every lane fills its piece of LDS and reads lane 0's.
    fn exchange_through_lds(&mut self) {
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
                let (value, align) = (self.convert(variable, ty), self.alignment(ty));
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

fn intrinsic(ty: Type, name: &str, arity: usize, rest: &str) -> (Vec<Type>, String) {
    let arguments: Vec<_> = (0..arity).map(|index| format!("{} ${index}", spell(ty))).collect();
    (vec![ty; arity], format!("$r = call {} @llvm.{name}.{}({}{rest})", spell(ty), mangle(ty), arguments.join(", ")))
}
