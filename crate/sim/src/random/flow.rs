//! Generates functions and their control flow.
//!
//! Each program uses only some of the constructs, which finds more faults than using all of them at once (Groce and
//! others, "Swarm Testing", 2012). Every backward edge spends from a counter, so every run ends.

use gfxc_ir::Type;

use super::memory::{LDS_BYTES, PRIVATE_BYTES, SLOT_BYTES, SLOTS};
use super::{Abilities, Block, EntryKind, Exit, Function, STAGES, Variable};
use crate::rng::Rng;

const FRAME_ATTRIBUTES: [&str; 3] = ["\"frame-pointer\"=\"all\"", "\"stackrealign\"", "alignstack(64)"];

/// The constructs that one program draws from.
pub(super) struct Menu {
    pub types: Vec<Type>,
    pub division: bool,
    pub intrinsics: bool,
    pub idioms: bool,
    pub private_memory: bool,
    pub lds: bool,
    pub flat_pointers: bool,
    pub atomics: bool,
    pub cross_lane: bool,
    pub indirect_calls: bool,
    pub aggregates: bool,
    pub ids: bool,
    pub images: bool,
    /// The entry point is a pixel shader that takes derivatives.
    pub helper_lanes: bool,
    /// Inline assembly takes most of the VGPRs below this one.
    pub crowded_vgprs: usize,
    loops: bool,
    gotos: bool,
    flushes_denormals: bool,
    /// How many variables stay live, and whether registers are rationed.
    variable_count: usize,
    tight_registers: bool,
}

pub(super) struct Generator<'a> {
    pub rng: &'a mut Rng,
    pub menu: &'a Menu,
    pub abilities: Abilities,
    pub callees: &'a [Function],
    pub function: Function,
    /// The variables that statements read and assign, and whether each is computed only from uniform ones.
    pub pool: Vec<(Variable, bool)>,
    current: usize,
    /// For each enclosing loop, the blocks that will branch to its latch and to its exit.
    open_loops: Vec<[Vec<usize>; 2]>,
    early_returns: Vec<usize>,
}

pub(super) fn generate(seed: u64, abilities: Abilities) -> Vec<Function> {
    let mut rng = Rng::new(seed);
    let menu = Menu::new(&mut rng, abilities);
    let callee_count = if !menu.helper_lanes && rng.percent(35) { rng.between(1, 3) } else { 0 };
    let mut functions: Vec<Function> = Vec::new();
    for index in 0..=callee_count {
        let name = if index == callee_count { "main".into() } else { format!("f{index}") };
        let function = Generator::new(&mut rng, &menu, abilities, &functions, name).finish();
        functions.push(function);
    }
    functions.reverse();
    functions
}

impl Menu {
    fn new(rng: &mut Rng, abilities: Abilities) -> Self {
        let mut types = vec![Type::I32, Type::I32, Type::I1];
        let odd = Type::Int(rng.between(2, 96) as u32);
        let scalars = [(Type::I64, 45), (Type::I16, 35), (Type::I8, 35), (odd, 15), (Type::Int(128), 7)];
        let floats = [(Type::Float, 35), (Type::Half, 18), (Type::Double, 15), (Type::BFloat, 6)];
        types.extend(scalars.into_iter().chain(floats).filter(|&(_, chance)| rng.percent(chance)).map(|(ty, _)| ty));
        if abilities.many_vgprs && rng.percent(40) {
            types.extend([Type::I64, rng.pick(&[Type::I64, Type::Double, Type::BFloat, Type::Float.vector_of(2)])]);
        }
        for _ in 0..if rng.percent(35) { 2 } else { 0 } {
            let element = rng.pick(&types);
            if !element.is_vector() && matches!(element.bits(), 8 | 16 | 32 | 64) {
                types.push(element.vector_of(rng.pick(&[2, 2, 3, 4, 8]).min(256 / element.bits())));
            }
        }
        let tight_registers = rng.percent(30);
        let images = abilities.entry == EntryKind::Shader && rng.percent(50);
        // What a helper lane gets from an atomic, a callee or another lane is not defined.
        let helper_lanes = images && rng.percent(50);
        let crowded_vgprs = if abilities.many_vgprs && rng.percent(50) { rng.pick(&[256, 256, 512, 960]) } else { 0 };
        Self {
            types,
            crowded_vgprs,
            division: rng.percent(25),
            intrinsics: rng.percent(50),
            idioms: rng.percent(60),
            flushes_denormals: rng.percent(30),
            private_memory: rng.percent(30),
            lds: abilities.entry == EntryKind::Kernel && rng.percent(20),
            flat_pointers: abilities.flat_pointers && rng.percent(20),
            atomics: rng.percent(15) && !helper_lanes,
            cross_lane: rng.percent(20) && !helper_lanes,
            indirect_calls: rng.percent(35),
            aggregates: rng.percent(10) && !helper_lanes,
            images,
            helper_lanes,
            ids: rng.percent(25),
            loops: rng.percent(75),
            gotos: rng.percent(35),
            variable_count: if tight_registers { rng.between(16, 44) } else { rng.between(2, 12) },
            tight_registers,
        }
    }
}

impl<'a> Generator<'a> {
    fn new(rng: &'a mut Rng, menu: &'a Menu, abilities: Abilities, callees: &'a [Function], name: String) -> Self {
        let is_entry = name == "main";
        let convention = match (abilities.entry, is_entry) {
            (EntryKind::Kernel, true) => "amdgpu_kernel",
            (EntryKind::Kernel, false) => rng.pick(&["ccc", "ccc", "ccc", "fastcc", "coldcc"]),
            (EntryKind::Shader, true) if menu.helper_lanes => "amdgpu_ps",
            (EntryKind::Shader, true) if rng.percent(40) => STAGES[0],
            (EntryKind::Shader, true) => rng.pick(&STAGES),
            (EntryKind::Shader, false) => "amdgpu_gfx",
        };
        let function = Function {
            name,
            linkage: if !is_entry && rng.percent(50) { "internal" } else { "protected" },
            convention,
            parameters: Vec::new(),
            result: None,
            attributes: if is_entry { Vec::new() } else { vec!["noinline".into()] },
            variables: Vec::new(),
            prelude: prelude(abilities.entry),
            leaves: Vec::new(),
            blocks: vec![Block { statements: Vec::new(), exit: Exit::Return }],
        };
        let (pool, open_loops, early_returns) = Default::default();
        Self { rng, menu, abilities, callees, function, pool, current: 0, open_loops, early_returns }
    }

    pub fn is_entry(&self) -> bool {
        self.function.name == "main"
    }

    fn finish(mut self) -> Function {
        self.declare_variables();
        let fuel = self.variable(Type::I32);
        self.converged_statements();
        let size = self.rng.between(1, if self.is_entry() { 7 } else { 3 });
        self.sequence(size, 0);

        let last = self.continue_in_new_block();
        for block in std::mem::take(&mut self.early_returns) {
            self.aim_open_edge(block, last);
        }
        self.converged_statements();
        if self.menu.crowded_vgprs > 0 && self.is_entry() {
            self.crowd_vgprs();
        }
        self.store_results();
        for _ in 0..if self.menu.gotos { self.rng.between(1, 3) } else { 0 } {
            self.add_goto(fuel, last);
        }
        self.function
    }

    fn declare_variables(&mut self) {
        let count = if self.is_entry() || self.rng.percent(30) { self.menu.variable_count } else { 4 };
        let uniform_share = self.rng.pick(&[10, 40, 40, 80]);
        let parameter_share = if self.is_entry() { 15 } else { self.rng.pick(&[30, 90]) };
        for index in 0..count {
            let ty = if index == 0 { Type::I32 } else { self.rng.pick(&self.menu.types) };
            let (variable, uniform) = (self.variable(ty), self.rng.percent(uniform_share));
            // The other stages' inputs have meanings of their own.
            let fits_shader =
                ty == Type::I32 && self.function.parameters.len() < 6 && self.function.convention == STAGES[0];
            if self.rng.percent(parameter_share) && (!self.function.is_shader() || fits_shader) {
                let attribute = self.parameter_attribute(ty, uniform);
                self.function.parameters.push((variable, attribute));
            } else {
                self.load_input(variable, uniform);
            }
            self.pool.push((variable, uniform));
        }
        if !self.is_entry() && self.rng.percent(85) {
            self.function.result = Some(self.rng.pick(&self.pool).0);
        }
        if self.menu.crowded_vgprs > 0 {
            // Larger work-groups would leave a wave fewer VGPRs.
            self.function.attributes.push("\"amdgpu-flat-work-group-size\"=\"1,128\"".into());
        } else if self.menu.tight_registers && self.is_entry() && self.callees.is_empty() && !self.menu.aggregates {
            let (vgprs, sgprs) = (self.rng.pick(&[24, 28, 32, 48]), self.rng.pick(&[32, 40, 48, 96]));
            self.function.attributes.push(format!("\"amdgpu-num-vgpr\"=\"{vgprs}\""));
            self.function.attributes.push(format!("\"amdgpu-num-sgpr\"=\"{sgprs}\""));
        }
        if !self.is_entry() && self.rng.percent(15) {
            self.function.attributes.push(self.rng.pick(&FRAME_ATTRIBUTES).into());
        }
        if self.menu.flushes_denormals {
            self.function.attributes.push("\"denormal-fp-math-f32\"=\"preserve-sign,preserve-sign\"".into());
        }
        if self.menu.private_memory {
            self.fill_private_array();
        }
    }

    fn parameter_attribute(&mut self, ty: Type, uniform: bool) -> &'static str {
        match (self.function.convention, ty) {
            ("amdgpu_cs", _) if uniform && self.function.parameters.iter().all(|(_, word)| *word == "inreg") => "inreg",
            ("ccc", Type::Int(..32)) => self.rng.pick(&["", "zeroext", "signext"]),
            _ => "",
        }
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        self.function.variables.push(ty);
        self.function.variables.len() - 1
    }

    pub fn block(&mut self) -> &mut Block {
        &mut self.function.blocks[self.current]
    }

    fn start_block(&mut self) -> usize {
        self.function.blocks.push(Block { statements: Vec::new(), exit: Exit::Return });
        self.current = self.function.blocks.len() - 1;
        self.current
    }

    fn continue_in_new_block(&mut self) -> usize {
        self.block().exit = Exit::Jump(self.function.blocks.len());
        self.start_block()
    }

    /// Ends the block with a branch whose one edge leads on and whose other is aimed later.
    fn branch_with_open_edge(&mut self) -> usize {
        let (condition, block, next) = (self.condition(), self.current, self.function.blocks.len());
        let targets = if self.rng.percent(50) { [next, usize::MAX] } else { [usize::MAX, next] };
        self.block().exit = Exit::Branch(condition, targets);
        self.start_block();
        block
    }

    fn aim_open_edge(&mut self, block: usize, target: usize) {
        if let Exit::Branch(_, targets) = &mut self.function.blocks[block].exit {
            *targets = targets.map(|old| if old == usize::MAX { target } else { old });
        }
    }

    fn sequence(&mut self, size: usize, depth: usize) {
        for _ in 0..size {
            for _ in 0..self.rng.between(0, 4) {
                self.statement();
            }
            match self.rng.below(if depth < 3 { 12 } else { 5 }) {
                0 | 1 if !self.open_loops.is_empty() => {
                    let (block, which) = (self.branch_with_open_edge(), self.rng.below(self.open_loops.len()));
                    self.open_loops[which][self.rng.below(2)].push(block);
                }
                2 if depth > 0 && self.rng.percent(30) => {
                    let block = self.branch_with_open_edge();
                    self.early_returns.push(block);
                }
                5..=7 => self.conditional(depth),
                8 | 9 if self.menu.loops => self.counted_loop(depth),
                10 if self.rng.percent(40) => self.switch(depth),
                _ => self.statement(),
            }
        }
    }

    fn nested(&mut self, depth: usize) {
        let size = self.rng.between(1, 3 - depth / 2);
        self.sequence(size, depth + 1);
    }

    fn conditional(&mut self, depth: usize) {
        let head = self.branch_with_open_edge();
        self.nested(depth);
        let (then_end, other) = (self.current, self.continue_in_new_block());
        self.aim_open_edge(head, other);
        if self.rng.percent(55) {
            self.nested(depth);
            self.function.blocks[then_end].exit = Exit::Jump(self.continue_in_new_block());
        }
    }

    fn switch(&mut self, depth: usize) {
        let (selector, head) = (self.small_number(), self.current);
        let (mut targets, mut ends) = (Vec::new(), Vec::new());
        for _ in 0..self.rng.between(2, 4) {
            targets.push(self.continue_in_new_block());
            self.nested(depth + 1);
            ends.push(self.current);
        }
        let join = self.continue_in_new_block();
        // The other cases fall through.
        for end in ends.into_iter().filter(|_| self.rng.percent(75)) {
            self.function.blocks[end].exit = Exit::Jump(join);
        }
        targets.push(self.rng.pick(&[join, targets[0]]));
        self.function.blocks[head].exit = Exit::Switch(selector, targets);
    }

    fn counted_loop(&mut self, depth: usize) {
        let (limit, counter) = (self.small_number(), self.variable(Type::I32));
        self.emit(Some(counter), &[], "$r = add i32 0, 0".into());
        let header = self.continue_in_new_block();
        self.open_loops.push(Default::default());
        self.mix_in(counter);
        self.nested(depth);
        let latch = self.continue_in_new_block();
        let again = self.count_up_to(counter, Some(limit));
        self.block().exit = Exit::Branch(again, [header, latch + 1]);
        let exit = self.start_block();
        self.mix_in(counter);
        for (blocks, target) in self.open_loops.pop().into_iter().flatten().zip([latch, exit]) {
            blocks.into_iter().for_each(|block| self.aim_open_edge(block, target));
        }
    }

    /// Adds an edge between any two blocks, which often makes a loop with several entries.
    fn add_goto(&mut self, fuel: Variable, last: usize) {
        self.current = self.rng.below(last);
        let Exit::Jump(next) = self.block().exit else { return };
        let (target, mut condition) = (self.rng.between(1, last), self.condition());
        if target <= self.current {
            let (has_fuel, both) = (self.count_up_to(fuel, None), self.variable(Type::I1));
            self.emit(Some(both), &[condition, has_fuel], "$r = and i1 $0, $1".into());
            condition = both;
        }
        self.block().exit = Exit::Branch(condition, [target, next]);
    }

    fn count_up_to(&mut self, counter: Variable, limit: Option<Variable>) -> Variable {
        let below = self.variable(Type::I1);
        self.emit(Some(counter), &[counter], "$r = add nuw nsw i32 $0, 1".into());
        match limit {
            Some(limit) => self.emit(Some(below), &[counter, limit], "$r = icmp ule i32 $0, $1".into()),
            None => self.emit(Some(below), &[counter], "$r = icmp ult i32 $0, 4".into()),
        }
        below
    }
}

/// Each lane owns a row of `%out`, a row of `%in`, a private array and a piece of LDS.
fn prelude(entry: EntryKind) -> Vec<String> {
    let id = match entry {
        EntryKind::Kernel => "%id = call i32 @llvm.amdgcn.workitem.id.x()",
        EntryKind::Shader => "%id = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %id.low)",
    };
    vec![
        format!("%private = alloca [{PRIVATE_BYTES} x i8], align 16, addrspace(5)"),
        "%id.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)".into(),
        id.into(),
        format!("%row.out = getelementptr inbounds [{} x i8], ptr addrspace(1) %out, i32 %id", SLOTS * SLOT_BYTES),
        format!("%row.in = getelementptr inbounds [{SLOT_BYTES} x i8], ptr addrspace(1) %in, i32 %id"),
        format!("%row.lds = getelementptr inbounds [{LDS_BYTES} x i8], ptr addrspace(3) @lds, i32 %id"),
    ]
}
