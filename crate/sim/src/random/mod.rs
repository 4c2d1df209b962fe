//! Random programs whose behaviour is defined for every input, and a shrinker for them.
//!
//! A program assigns to variables; SSA form is built only when it is printed. So any statement or edge can be
//! deleted and what is left is still valid IR.

mod flow;
mod idioms;
mod images;
mod interfaces;
mod memory;
mod print;
mod shrink;
mod statements;
mod types;

use gfxc_ir::Type;

/// What the program's entry point, `@main`, is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Kernel,
    /// A shader of any stage that calls `amdgpu_gfx` functions.
    Shader,
}

/// What the target can be asked for.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    pub entry: EntryKind,
    pub wave_size: u32,
    pub flat_pointers: bool,
    pub dpp: bool,
    /// There are 1,024 VGPRs, and more 64-bit operations.
    pub many_vgprs: bool,
}

/// A random program. It prints as IR text.
#[derive(Clone)]
pub struct RandomProgram {
    /// The entry point comes first.
    functions: Vec<Function>,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// What precedes the result type in the definition.
    linkage: &'static str,
    convention: &'static str,
    /// Variables that arrive as parameters, after `%out` and `%in`, and their attributes.
    parameters: Vec<(Variable, &'static str)>,
    result: Option<Variable>,
    attributes: Vec<String>,
    variables: Vec<Type>,
    /// Definitions with fixed names. Each is printed only if it is used.
    prelude: Vec<String>,
    /// The names and definitions of small functions that only this one calls.
    leaves: Vec<(String, String)>,
    blocks: Vec<Block>,
}

type Variable = usize;

#[derive(Clone)]
struct Block {
    statements: Vec<Statement>,
    exit: Exit,
}

#[derive(Clone)]
enum Exit {
    Jump(usize),
    Branch(Variable, [usize; 2]),
    /// The first target is the default; target `n` is for the value `n`.
    Switch(Variable, Vec<usize>),
    Return,
}

/// Lines of IR in which `$0`, `$1`... stand for the operands, `$r` for the result and `$t` starts a fresh name.
#[derive(Clone)]
struct Statement {
    result: Option<Variable>,
    operands: Vec<Operand>,
    template: String,
}

#[derive(Clone)]
enum Operand {
    Variable(Variable),
    Constant(String),
}

impl RandomProgram {
    pub fn new(seed: u64, abilities: Abilities) -> Self {
        Self { functions: flow::generate(seed, abilities) }
    }
}

const STAGES: [&str; 7] = ["amdgpu_cs", "amdgpu_ps", "amdgpu_vs", "amdgpu_gs", "amdgpu_hs", "amdgpu_es", "amdgpu_ls"];

impl Function {
    fn is_shader(&self) -> bool {
        STAGES.contains(&self.convention)
    }
}

impl Exit {
    fn targets(&self) -> &[usize] {
        match self {
            Self::Jump(target) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
            Self::Switch(_, targets) => targets,
            Self::Return => &[],
        }
    }
}

impl Statement {
    fn has_effect(&self) -> bool {
        // Only a call passes `%out` on, and only an atomic names its address `$ta`.
        let is_call = self.template.contains("%out, ptr");
        let is_atomic = self.template.contains("ptr addrspace(1) $ta,");
        self.result.is_none() || is_call || is_atomic
    }
}
