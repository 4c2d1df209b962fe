//! A module: functions, variables, aliases and metadata.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{Align, Attachments, Attributes, Body, CallConv, CallSite, MdId, Metadata, Span, Type, Types, keywords};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FuncId(u32);
entity_impl!(FuncId, "func");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId(u32);
entity_impl!(VarId, "var");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AliasId(u32);
entity_impl!(AliasId, "alias");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Function(FuncId),
    Variable(VarId),
    Alias(AliasId),
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub source_filename: Option<String>,
    pub triple: Option<String>,
    pub triple_span: Span,
    /// The `module asm` lines, each ending in a newline.
    pub asm: String,
    pub asm_span: Span,
    pub types: Types,
    /// In the order of the text, as are variables and aliases. Intrinsics are not listed.
    pub functions: PrimaryMap<FuncId, Function>,
    pub variables: PrimaryMap<VarId, Variable>,
    pub aliases: PrimaryMap<AliasId, Alias>,
    pub metadata: PrimaryMap<MdId, Metadata>,
    pub named_metadata: Attachments,
}

impl Module {
    pub fn global(&self, symbol: Symbol) -> &Global {
        match symbol {
            Symbol::Function(id) => &self.functions[id].global,
            Symbol::Variable(id) => &self.variables[id].global,
            Symbol::Alias(id) => &self.aliases[id].global,
        }
    }

    /// Searches the whole list.
    pub fn find_function(&self, name: &str) -> Option<FuncId> {
        self.functions.iter().find(|(_, function)| function.global.name == name).map(|(id, _)| id)
    }

    /// Moves every body out, so that each can be changed while the module is shared.
    pub fn take_bodies(&mut self) -> Vec<(FuncId, Body)> {
        self.functions.iter_mut().filter_map(|(id, function)| Some((id, function.body.take()?))).collect()
    }
}

keywords! {
    Linkage {
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Not seen outside the module.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }

    /// Whether the linker may put a different definition in this one's place.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
    }
}

keywords! {
    Visibility {
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

/// What functions, variables and aliases all have.
#[derive(Clone, Debug)]
pub struct Global {
    /// Without the `@`. A numbered symbol is `__unnamed_N`.
    pub name: String,
    /// Where the name stands in its definition or declaration.
    pub span: Span,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub unnamed_addr: bool,
    pub address_space: u32,
    pub section: Option<String>,
    pub comdat: Option<String>,
    pub align: Option<Align>,
    pub metadata: Attachments,
}

impl Global {
    pub fn new(name: String, span: Span) -> Global {
        Global {
            name,
            span,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: false,
            address_space: 0,
            section: None,
            comdat: None,
            align: None,
            metadata: Attachments::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub global: Global,
    pub conv: CallConv,
    pub ret: Type,
    pub ret_attrs: Attributes,
    pub params: Vec<Param>,
    pub variadic: bool,
    pub attrs: Attributes,
    /// Whether this module has code for it. This stays true while the body is taken out.
    pub is_definition: bool,
    pub body: Option<Body>,
}

impl Function {
    /// Whether a call with this result and these fixed arguments has exactly the function's type.
    pub fn accepts(&self, ret: Type, fixed: &mut dyn Iterator<Item = Type>, site: &CallSite) -> bool {
        self.ret == ret
            && self.variadic == site.fixed_args.is_some()
            && self.params.iter().map(|param| param.ty).eq(fixed)
    }
}

#[derive(Clone, Debug)]
pub struct Param {
    pub ty: Type,
    pub attrs: Attributes,
    /// Empty if the parameter is unnamed or numbered.
    pub name: String,
}

/// `llvm.used`, `llvm.global_ctors` and their kin are variables too, with appending linkage.
#[derive(Clone, Debug)]
pub struct Variable {
    pub global: Global,
    pub ty: Type,
    pub is_constant: bool,
    pub externally_initialized: bool,
    pub thread_local: bool,
    /// `None` for a declaration.
    pub init: Option<Initializer>,
}

impl Variable {
    /// The stated alignment, else the type's.
    pub fn align(&self, types: &Types) -> Align {
        self.global.align.unwrap_or_else(|| types.abi_align(self.ty))
    }

    /// How many named barriers it holds. If any, it is in LDS's address space, holds nothing else, and takes no memory.
    pub fn named_barriers(&self, types: &Types) -> u64 {
        types.named_barriers(self.ty)
    }
}

/// A variable's first contents. Bytes that no chunk covers are zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Initializer {
    /// Byte offsets and what lies there, in rising order and without overlap.
    pub chunks: Vec<(u64, Chunk)>,
    /// The whole is `undef` or `poison`, as LDS must be.
    pub is_undef: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Chunk {
    Bytes(Vec<u8>),
    /// The address of `symbol` plus `addend`, less that of `base`, in `size` bytes.
    Address {
        symbol: Symbol,
        base: Option<VarId>,
        addend: i64,
        size: u8,
    },
}

impl Initializer {
    /// Fills `out` with the bytes at `offset`. Fails if an address lies among them.
    pub fn read(&self, offset: u64, out: &mut [u8]) -> bool {
        let end = offset.saturating_add(out.len() as u64);
        out.fill(0);
        let first = self.chunks.partition_point(|&(start, _)| start <= offset).saturating_sub(1);
        for (start, chunk) in self.chunks[first..].iter().take_while(|&&(start, _)| start < end) {
            match chunk {
                Chunk::Address { size, .. } if start + u64::from(*size) > offset => return false,
                Chunk::Address { .. } => {}
                Chunk::Bytes(bytes) => {
                    for at in offset.max(*start)..end.min(start + bytes.len() as u64) {
                        out[(at - offset) as usize] = bytes[(at - start) as usize];
                    }
                }
            }
        }
        true
    }
}

#[derive(Clone, Debug)]
pub struct Alias {
    pub global: Global,
    /// A function or variable: the reader follows chains of aliases.
    pub target: Symbol,
    pub offset: i64,
}
