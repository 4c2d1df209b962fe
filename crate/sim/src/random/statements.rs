//! Generates statements. Shift amounts, divisors and indices are brought into range before they are used.

use gfxc_ir::Type;

use super::flow::Generator;
use super::types::{constant, mangle, spell, splat};
use super::{Operand, Statement, Variable, idioms};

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

    pub fn type_of(&self, variable: Variable) -> Type {
        self.function.variables[variable]
    }

    /// Assigns a fresh variable from operands of the given types.
    pub fn compute(&mut self, ty: Type, operands: &[Type], uniform: bool, template: String) -> Variable {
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
    pub fn value(&mut self, ty: Type, uniform: bool) -> Variable {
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

    pub fn convert(&mut self, variable: Variable, to: Type) -> Variable {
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
            (true, true) if from.bits() == to.bits() => {
                let wide = self.convert(variable, from.with_element(Type::Float));
                return self.convert(wide, to);
            }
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
            1..=5 if ty == Type::I1 => return self.comparison(uniform),
            6..=9 if self.menu.idioms && ty.element_bits() >= 8 => {
                (vec![ty; 3], idioms::exact(ty, self.menu.division, self.rng))
            }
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
            // Without 16-bit instructions a 16-bit fma is rounded twice.
            5 if ty.element_bits() > 16 => intrinsic(ty, "fma", 3, ""),
            _ => (vec![ty, ty], format!("$r = {} {name} $0, $1", self.rng.pick(&["fadd", "fsub", "fmul"]))),
        }
    }

    fn vector_expression(&mut self, ty: Type, uniform: bool) -> Variable {
        let (name, lanes) = (spell(ty), ty.lanes());
        match self.rng.below(if self.menu.intrinsics { 5 } else { 3 }) {
            3 => {
                let (side, offset) = (self.rng.pick(&["left", "right"]), self.rng.below(lanes as usize));
                let (operands, template) = match self.rng.percent(30) {
                    true => intrinsic(ty, "vector.reverse", 1, ""),
                    false => intrinsic(ty, &format!("vector.splice.{side}"), 2, &format!(", i32 {offset}")),
                };
                self.compute(ty, &operands, uniform, template)
            }
            4 if ty.element().is_int() => {
                let operation = self.rng.pick(&["add", "mul", "and", "or", "xor", "smax", "umin"]);
                let template = format!(
                    "$t = call {0} @llvm.vector.reduce.{operation}.{1}({name} $0)\n\
                     $r = insertelement {name} $1, {0} $t, i32 0",
                    spell(ty.element()),
                    mangle(ty)
                );
                self.compute(ty, &[ty, ty], uniform, template)
            }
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
    pub fn assign(&mut self, variable: Variable, fresh: Variable) {
        match self.block().statements.last_mut() {
            Some(statement) if statement.result == Some(fresh) => statement.result = Some(variable),
            _ => {}
        }
    }

    pub fn assign_to_any(&mut self, value: Variable) {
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
            1..=3 => self.access_memory(variable),
            4 if self.rng.percent(25) => self.copy_memory(),
            4 => self.access_neighbours(),
            5 if self.menu.atomics => self.atomic(),
            6 | 7 if !self.callees.is_empty() => self.call(),
            8 if self.menu.aggregates && self.function.leaves.len() < 2 => self.pass_aggregate(),
            9 if self.menu.ids => self.read_id(),
            10 | 11 if self.menu.images => self.access_image(),
            12 if self.menu.helper_lanes && self.rng.percent(20) => self.demote(),
            13 if self.menu.crowded_vgprs > 0 && self.rng.percent(30) => self.crowd_vgprs(),
            _ => {
                let fresh = self.expression(self.type_of(variable), uniform);
                self.assign(variable, fresh);
            }
        }
    }

    /// Scatters what is live over the few VGPRs that it spares, and those above.
    pub fn crowd_vgprs(&mut self) {
        let end = if self.is_entry() { self.menu.crowded_vgprs } else { 248 };
        let taken = (0..end).step_by(4).filter(|_| !self.rng.percent(3));
        // A function that makes calls needs a VGPR that they keep, to hold its SGPRs.
        let taken = taken.filter(|first| self.callees.is_empty() || !(248..256).contains(first));
        let clobbers: Vec<_> = taken.map(|first| format!("~{{v[{first}:{}]}}", first + 3)).collect();
        self.emit(None, &[], format!("call void asm sideeffect \"\", \"{}\"()", clobbers.join(",")));
    }

    fn call(&mut self) {
        let callee = &self.callees[self.rng.below(self.callees.len())];
        let (mut arguments, mut operands) = ("ptr addrspace(1) %out, ptr addrspace(1) %in".to_owned(), Vec::new());
        for (index, &(parameter, attribute)) in callee.parameters.iter().enumerate() {
            let ty = callee.variables[parameter];
            arguments += &format!(", {} {attribute} ${index}", spell(ty));
            operands.push(self.value(ty, false));
        }
        let tail = if self.rng.percent(30) { "tail " } else { "" };
        let (mut template, mut target) = (String::new(), format!("@{}", callee.name));
        if self.menu.indirect_calls && self.rng.percent(50) {
            template = format!("$t = select i1 ${}, ptr {target}, ptr {target}.twin\n", operands.len());
            operands.push(self.condition());
            target = "$t".into();
        }
        let ty = callee.result.map(|result| callee.variables[result]);
        let (assignment, returned) = ty.map_or(("", "void".into()), |ty| ("$r = ", spell(ty)));
        template += &format!("{assignment}{tail}call {} {returned} {target}({arguments})", callee.convention);
        let result = ty.map(|ty| self.variable(ty));
        self.emit(result, &operands, template);
        result.into_iter().for_each(|result| self.assign_to_any(result));
    }

    fn combine_lanes(&mut self) -> Variable {
        let control = self.rng.pick(&[0xb1, 0x1b, 0x101, 0x112, 0x114, 0x128, 0x140, 0x141]);
        let (rows, zeroes) = (self.rng.pick(&[15, 15, 10]), self.rng.percent(50));
        let shift = format!(
            "@llvm.amdgcn.update.dpp.i32(i32 {}, i32 $ta, i32 {control}, i32 {rows}, i32 15, i1 {zeroes})",
            self.rng.pick(&["0", "-1", "$ta"])
        );
        let swizzle = format!("@llvm.amdgcn.ds.swizzle(i32 $ta, i32 {})", self.rng.between(1, 31) << 10 | 31);
        let fetch = if self.abilities.dpp && self.rng.percent(75) { shift } else { swizzle };
        let middle =
            format!("$tb = call i32 {fetch}\n$tc = {} i32 $ta, $tb", self.rng.pick(&["add", "sub", "and", "xor"]));
        let template = match self.rng.percent(50) {
            true => format!("$ta = freeze i32 $0\n{middle}\n$r = freeze i32 $tc"),
            false => format!(
                "$ta = call i32 @llvm.amdgcn.set.inactive.i32(i32 $0, i32 7)\n{middle}\n\
                 $r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 $tc)"
            ),
        };
        self.compute(Type::I32, &[Type::I32], false, template)
    }

    /// Statements for places that all lanes of the entry point reach together.
    pub fn converged_statements(&mut self) {
        for _ in 0..if self.menu.helper_lanes { self.rng.between(1, 2) } else { 0 } {
            self.take_derivatives();
        }
        if self.menu.lds && self.is_entry() {
            self.exchange_through_lds();
        }
        for _ in 0..if self.menu.cross_lane && self.is_entry() { self.rng.between(0, 2) } else { 0 } {
            let mask = Type::Int(self.abilities.wave_size);
            let result = match self.rng.below(3) {
                0 => self.combine_lanes(),
                1 => {
                    let template = format!("$r = call {0} @llvm.amdgcn.ballot.{0}(i1 $0)", spell(mask));
                    self.compute(mask, &[Type::I1], false, template)
                }
                _ => {
                    let template = "$r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 $0)".into();
                    self.compute(Type::I32, &[Type::I32], false, template)
                }
            };
            self.assign_to_any(result);
        }
    }
}

fn intrinsic(ty: Type, name: &str, arity: usize, rest: &str) -> (Vec<Type>, String) {
    let arguments: Vec<_> = (0..arity).map(|index| format!("{} ${index}", spell(ty))).collect();
    (vec![ty; arity], format!("$r = call {} @llvm.{name}.{}({}{rest})", spell(ty), mangle(ty), arguments.join(", ")))
}
