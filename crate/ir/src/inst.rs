//! Operations, and the one record that describes every value.

use bitflags::bitflags;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::{
    Access, AccessFlags, Align, Block, CallId, Const, Intrinsic, MdId, Name, Ordering, RmwOp, Span, TargetIntrinsic,
    Type, Value, keywords,
};

pub type Args = SmallVec<[Value; 4]>;

/// An instruction, argument or constant.
#[derive(Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub args: Args,
    /// A terminator's successors, or the block that each argument of a phi comes from.
    pub blocks: SmallVec<[Block; 4]>,
    pub flags: Flags,
    pub span: Span,
    /// The `!dbg` attachment: see [`crate::Module::source_location`].
    pub loc: PackedOption<MdId>,
    pub name: Name,
    pub hints: Option<Box<Hints>>,
}

/// Each variant's comment lists its `args`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The function's parameter with this index. It is in no block.
    Param(u32),
    /// In no block. Only [`Const::Aggregate`] has arguments.
    Const(Const),
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    FNeg,
    /// `[left, right]`, integers or pointers.
    ICmp(IntPred),
    /// `[left, right]`
    FCmp(FloatPred),
    /// `[value]`
    Cast(CastOp),
    /// `[condition, if true, if false]`. A scalar condition may choose between vectors or aggregates.
    Select,
    /// `[value]`
    Freeze,
    /// One argument for each of `blocks`. A predecessor is listed once, however many edges it has to this block.
    Phi,
    /// `[pointer, offset]`: the offset is in bytes and has the address space's index width. Both may be vectors.
    PtrAdd,
    /// `[count]`, an `i32`. The result is always a private pointer.
    Alloca {
        ty: Type,
        align: Align,
    },
    /// `[pointer]`
    Load(Access),
    /// `[pointer, value]`
    Store(Access),
    /// `[pointer, value]`
    AtomicRmw(RmwOp, Access),
    /// `[pointer, expected, new]`, giving `{old, i1 success}`. The second field is the ordering on failure.
    CmpXchg(Access, Ordering),
    Fence(Access),
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[first, second, constant mask]`: see [`crate::Body::shuffle_mask`].
    Shuffle,
    /// `[aggregate]`. The reader turns a path of indices into a chain.
    ExtractValue(u32),
    /// `[aggregate, member]`
    InsertValue(u32),
    /// `[va_list pointer]`
    VaArg,
    /// The call's arguments; an indirect call has its callee as one more, at the end.
    Call(CallId),
    /// The arguments of the intrinsic, as LLVM's manual lists them.
    Intrinsic(Intrinsic),
    /// The same for `llvm.amdgcn.*` and `llvm.r600.*`.
    Target(TargetIntrinsic),
    /// Goes to `blocks[0]`.
    Br,
    /// `[condition]`: goes to `blocks[0]` if true, else to `blocks[1]`.
    CondBr,
    /// `[value, cases...]`: goes to `blocks[i]` if the value equals the constant `args[i]`, else to `blocks[0]`.
    Switch,
    /// `[]` or `[value]`
    Ret,
    Unreachable,
}

impl Op {
    /// This and the next are asked of every instruction, and `==` would be a call.
    pub fn is_phi(self) -> bool {
        matches!(self, Op::Phi)
    }

    pub fn is_ptr_add(self) -> bool {
        matches!(self, Op::PtrAdd)
    }

    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Br | Op::CondBr | Op::Switch | Op::Ret | Op::Unreachable)
    }

    /// Neither a parameter nor a constant.
    pub fn is_instruction(self) -> bool {
        !matches!(self, Op::Param(_) | Op::Const(_))
    }

    pub fn access(mut self) -> Option<Access> {
        self.access_mut().copied()
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Op::Load(access)
            | Op::Store(access)
            | Op::AtomicRmw(_, access)
            | Op::CmpXchg(access, _)
            | Op::Fence(access) => Some(access),
            _ => None,
        }
    }
}

/// The derived one would copy the lists item by item.
impl Clone for Inst {
    fn clone(&self) -> Inst {
        let (args, blocks) = (Args::from_slice(&self.args), SmallVec::from_slice(&self.blocks));
        Inst { args, blocks, hints: self.hints.clone(), ..*self }
    }
}

impl Inst {
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Inst {
        Inst {
            op,
            ty,
            args: Args::from_slice(args),
            blocks: SmallVec::new(),
            flags: Flags::empty(),
            span: Span::NONE,
            loc: None.into(),
            name: Name::NONE,
            hints: None,
        }
    }

    /// The address of a load, store or atomic.
    pub fn pointer(&self) -> Option<Value> {
        self.op.access().and(self.args.first().copied())
    }

    /// A phi's `(predecessor, value)` pairs.
    pub fn incoming(&self) -> impl Iterator<Item = (Block, Value)> + '_ {
        self.blocks.iter().copied().zip(self.args.iter().copied())
    }

    /// The value that a phi takes from `block`.
    pub fn incoming_from(&self, block: Block) -> Option<Value> {
        self.blocks.iter().position(|&from| from == block).map(|index| self.args[index])
    }

    pub fn add_incoming(&mut self, block: Block, value: Value) {
        self.blocks.push(block);
        self.args.push(value);
    }

    pub fn remove_incoming(&mut self, block: Block) -> Option<Value> {
        let index = self.blocks.iter().position(|&from| from == block)?;
        self.blocks.remove(index);
        Some(self.args.remove(index))
    }

    pub fn range(&self) -> Option<Range> {
        self.hints.as_ref()?.range
    }

    /// The error that `!fpmath` allows, in units in the last place; 0 if the result must be correctly rounded.
    pub fn lifetime(&self) -> Option<(u32, u32)> {
        self.hints.as_ref()?.lifetime
    }

    pub fn max_ulps(&self) -> f32 {
        self.hints.as_ref().map_or(0.0, |hints| hints.max_ulps)
    }

    /// The alignment that an intrinsic call states for a pointer argument.
    pub fn arg_align(&self, index: usize) -> Align {
        self.hints.as_ref().and_then(|hints| hints.arg_aligns.get(index).copied()).unwrap_or_default()
    }

    pub fn hints_mut(&mut self) -> &mut Hints {
        self.hints.get_or_insert_default()
    }
}

/// Facts that few values have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    /// From `!range` or a `range` attribute.
    pub range: Option<Range>,
    pub max_ulps: f32,
    /// The alignment of a pointer result, from `!align` or an `align` attribute.
    pub result_align: Align,
    pub arg_aligns: [Align; 2],
    /// Memory metadata on a call or intrinsic.
    pub access: AccessFlags,
    /// For a buffer intrinsic that stands for an atomic instruction, the scope that it must be seen in.
    pub scope: Option<crate::Scope>,
    /// The lists of `!alias.scope` and `!noalias`, kept for intrinsics and for accesses to LDS.
    pub alias_scopes: Option<MdId>,
    pub noalias: Option<MdId>,
    /// For an alloca, its first and last place in one order of the function. Two whose lifetimes are apart may share bytes.
    pub lifetime: Option<(u32, u32)>,
}

/// The integers from `start` up to but not including `end`, wrapping at the width of the value (at most 64 bits).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: u64,
    pub end: u64,
}

impl Range {
    /// The largest unsigned value, unless the range wraps.
    pub fn unsigned_max(self) -> Option<u64> {
        (self.start < self.end).then(|| self.end - 1)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1 << 0;
        /// On a `PtrAdd` this is `nusw`, which `inbounds` implies.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const INBOUNDS = 1 << 5;
        const SAMESIGN = 1 << 6;
        const NNAN = 1 << 7;
        const NINF = 1 << 8;
        const NSZ = 1 << 9;
        const ARCP = 1 << 10;
        const CONTRACT = 1 << 11;
        const AFN = 1 << 12;
        const REASSOC = 1 << 13;
        /// It was a constrained intrinsic: it must not be folded, fused or moved past a change of mode.
        const STRICT = 1 << 14;
        const FAST = Self::NNAN.bits() | Self::NINF.bits() | Self::NSZ.bits() | Self::ARCP.bits()
            | Self::CONTRACT.bits() | Self::AFN.bits() | Self::REASSOC.bits();
    }
}

keywords! {
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        self >= BinaryOp::FAdd
    }

    /// An integer division or remainder.
    pub fn is_division(self) -> bool {
        (BinaryOp::UDiv..=BinaryOp::SRem).contains(&self)
    }

    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }
}

keywords! {
    CastOp {
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FpTrunc = "fptrunc",
        FpExt = "fpext",
        FpToUi = "fptoui",
        FpToSi = "fptosi",
        UiToFp = "uitofp",
        SiToFp = "sitofp",
        PtrToInt = "ptrtoint",
        IntToPtr = "inttoptr",
        Bitcast = "bitcast",
        AddrSpaceCast = "addrspacecast",
    }
}

keywords! {
    IntPred {
        Eq = "eq",
        Ne = "ne",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Sgt = "sgt",
        Sge = "sge",
        Slt = "slt",
        Sle = "sle",
    }
}

impl IntPred {
    pub fn is_signed(self) -> bool {
        self >= IntPred::Sgt
    }

    /// The predicate with the opposite result.
    pub fn inverse(self) -> IntPred {
        use IntPred::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate with the same result when the operands change places.
    pub fn swapped(self) -> IntPred {
        use IntPred::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }
}

keywords! {
    /// As a number, the outcomes for which it holds: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatPred {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }
}

impl FloatPred {
    pub fn inverse(self) -> FloatPred {
        FloatPred::ALL[self as usize ^ 15]
    }

    pub fn swapped(self) -> FloatPred {
        let outcomes = self as usize;
        FloatPred::ALL[(outcomes & 9) | ((outcomes & 2) << 1) | ((outcomes & 4) >> 1)]
    }
}
