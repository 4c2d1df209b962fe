//! The intrinsics that all targets share. The reader drops those that only give hints (`dbg`, `assume`...).

use super::Effects;

const PURE: Effects = Effects::empty();
const STATE: Effects = Effects::SIDE_EFFECTS;
const READ: Effects = Effects::READS.union(Effects::ARGUMENT_MEMORY);
const WRITE: Effects = Effects::WRITES.union(Effects::ARGUMENT_MEMORY);
const COPY: Effects = READ.union(WRITE);

macro_rules! intrinsics {
    ($($variant:ident $name:literal $signature:literal $effects:ident;)*) => {
        crate::keywords! {
            /// Its name is given without `llvm.` and without types.
            Intrinsic { $($variant = $name,)* }
        }

        impl Intrinsic {
            pub fn effects(self) -> Effects {
                [$($effects,)*][self as usize]
            }

            /// The result and parameters, in the notation of `amdgpu.txt`.
            pub fn signature(self) -> &'static str {
                const SIGNATURES: &[&str] = &[$($signature,)*];
                SIGNATURES[self as usize]
            }
        }
    };
}

intrinsics! {
    Abs "abs" "I <- 0 #i1" PURE;
    SMax "smax" "I <- 0 0" PURE;
    SMin "smin" "I <- 0 0" PURE;
    UMax "umax" "I <- 0 0" PURE;
    UMin "umin" "I <- 0 0" PURE;
    SCmp "scmp" "I <- I 1" PURE;
    UCmp "ucmp" "I <- I 1" PURE;
    BitReverse "bitreverse" "I <- 0" PURE;
    BSwap "bswap" "I <- 0" PURE;
    CtPop "ctpop" "I <- 0" PURE;
    Ctlz "ctlz" "I <- 0 #i1" PURE;
    Cttz "cttz" "I <- 0 #i1" PURE;
    FShl "fshl" "I <- 0 0 0" PURE;
    FShr "fshr" "I <- 0 0 0" PURE;
    SAddOverflow "sadd.with.overflow" "I b0 <- 0 0" PURE;
    UAddOverflow "uadd.with.overflow" "I b0 <- 0 0" PURE;
    SSubOverflow "ssub.with.overflow" "I b0 <- 0 0" PURE;
    USubOverflow "usub.with.overflow" "I b0 <- 0 0" PURE;
    SMulOverflow "smul.with.overflow" "I b0 <- 0 0" PURE;
    UMulOverflow "umul.with.overflow" "I b0 <- 0 0" PURE;
    SAddSat "sadd.sat" "I <- 0 0" PURE;
    UAddSat "uadd.sat" "I <- 0 0" PURE;
    SSubSat "ssub.sat" "I <- 0 0" PURE;
    USubSat "usub.sat" "I <- 0 0" PURE;
    SShlSat "sshl.sat" "I <- 0 0" PURE;
    UShlSat "ushl.sat" "I <- 0 0" PURE;
    SMulFix "smul.fix" "I <- 0 0 #i32" PURE;
    UMulFix "umul.fix" "I <- 0 0 #i32" PURE;
    SMulFixSat "smul.fix.sat" "I <- 0 0 #i32" PURE;
    UMulFixSat "umul.fix.sat" "I <- 0 0 #i32" PURE;
    SDivFix "sdiv.fix" "I <- 0 0 #i32" PURE;
    UDivFix "udiv.fix" "I <- 0 0 #i32" PURE;
    SDivFixSat "sdiv.fix.sat" "I <- 0 0 #i32" PURE;
    UDivFixSat "udiv.fix.sat" "I <- 0 0 #i32" PURE;
    ClMul "clmul" "I <- 0 0" PURE;
    PtrMask "ptrmask" "P <- 0 I" PURE;

    FAbs "fabs" "F <- 0" PURE;
    CopySign "copysign" "F <- 0 0" PURE;
    Canonicalize "canonicalize" "F <- 0" PURE;
    Fma "fma" "F <- 0 0 0" PURE;
    FMulAdd "fmuladd" "F <- 0 0 0" PURE;
    MinNum "minnum" "F <- 0 0" PURE;
    MaxNum "maxnum" "F <- 0 0" PURE;
    Minimum "minimum" "F <- 0 0" PURE;
    Maximum "maximum" "F <- 0 0" PURE;
    MinimumNum "minimumnum" "F <- 0 0" PURE;
    MaximumNum "maximumnum" "F <- 0 0" PURE;
    Floor "floor" "F <- 0" PURE;
    Ceil "ceil" "F <- 0" PURE;
    Trunc "trunc" "F <- 0" PURE;
    Rint "rint" "F <- 0" PURE;
    NearbyInt "nearbyint" "F <- 0" PURE;
    Round "round" "F <- 0" PURE;
    RoundEven "roundeven" "F <- 0" PURE;
    LRound "lround" "I <- F" PURE;
    LlRound "llround" "I <- F" PURE;
    LRint "lrint" "I <- F" PURE;
    LlRint "llrint" "I <- F" PURE;
    Sqrt "sqrt" "F <- 0" PURE;
    Sin "sin" "F <- 0" PURE;
    Cos "cos" "F <- 0" PURE;
    Exp "exp" "F <- 0" PURE;
    Exp2 "exp2" "F <- 0" PURE;
    Exp10 "exp10" "F <- 0" PURE;
    Log "log" "F <- 0" PURE;
    Log2 "log2" "F <- 0" PURE;
    Log10 "log10" "F <- 0" PURE;
    Pow "pow" "F <- 0 0" PURE;
    PowI "powi" "F <- 0 I" PURE;
    Ldexp "ldexp" "F <- 0 I" PURE;
    Frexp "frexp" "F I <- 0" PURE;
    IsFpClass "is.fpclass" "I <- F #i32" PURE;
    FpToSiSat "fptosi.sat" "I <- F" PURE;
    FpToUiSat "fptoui.sat" "I <- F" PURE;
    FpTruncRound "fptrunc.round" "F <- F md" PURE;
    FromSmallFloat "convert.from.arbitrary.fp" "F <- I md" PURE;
    ToSmallFloat "convert.to.arbitrary.fp" "I <- F md md #i1" PURE;
    ArithmeticFence "arithmetic.fence" "F <- 0" PURE;

    ReduceAdd "vector.reduce.add" "I <- V" PURE;
    ReduceMul "vector.reduce.mul" "I <- V" PURE;
    ReduceAnd "vector.reduce.and" "I <- V" PURE;
    ReduceOr "vector.reduce.or" "I <- V" PURE;
    ReduceXor "vector.reduce.xor" "I <- V" PURE;
    ReduceSMax "vector.reduce.smax" "I <- V" PURE;
    ReduceSMin "vector.reduce.smin" "I <- V" PURE;
    ReduceUMax "vector.reduce.umax" "I <- V" PURE;
    ReduceUMin "vector.reduce.umin" "I <- V" PURE;
    ReduceFAdd "vector.reduce.fadd" "F <- 0 V" PURE;
    ReduceFMul "vector.reduce.fmul" "F <- 0 V" PURE;
    ReduceFMax "vector.reduce.fmax" "F <- V" PURE;
    ReduceFMin "vector.reduce.fmin" "F <- V" PURE;
    ReduceFMaximum "vector.reduce.fmaximum" "F <- V" PURE;
    ReduceFMinimum "vector.reduce.fminimum" "F <- V" PURE;
    VectorReverse "vector.reverse" "V <- 0" PURE;
    VectorExtract "vector.extract" "V <- V #i64" PURE;
    VectorInsert "vector.insert" "V <- 0 V #i64" PURE;
    SpliceLeft "vector.splice.left" "V <- 0 0 #i32" PURE;
    SpliceRight "vector.splice.right" "V <- 0 0 #i32" PURE;
    Interleave2 "vector.interleave2" "V <- V 1" PURE;
    Interleave3 "vector.interleave3" "V <- V 1 1" PURE;
    Interleave4 "vector.interleave4" "V <- V 1 1 1" PURE;
    Interleave5 "vector.interleave5" "V <- V 1 1 1 1" PURE;
    Interleave6 "vector.interleave6" "V <- V 1 1 1 1 1" PURE;
    Interleave7 "vector.interleave7" "V <- V 1 1 1 1 1 1" PURE;
    Interleave8 "vector.interleave8" "V <- V 1 1 1 1 1 1 1" PURE;
    Deinterleave2 "vector.deinterleave2" "V 0 <- V" PURE;
    Deinterleave3 "vector.deinterleave3" "V 0 0 <- V" PURE;
    Deinterleave4 "vector.deinterleave4" "V 0 0 0 <- V" PURE;
    Deinterleave5 "vector.deinterleave5" "V 0 0 0 0 <- V" PURE;
    Deinterleave6 "vector.deinterleave6" "V 0 0 0 0 0 <- V" PURE;
    Deinterleave7 "vector.deinterleave7" "V 0 0 0 0 0 0 <- V" PURE;
    Deinterleave8 "vector.deinterleave8" "V 0 0 0 0 0 0 0 <- V" PURE;
    StepVector "stepvector" "V <-" PURE;
    PartialAdd "vector.partial.reduce.add" "I <- 0 I" PURE;
    PartialFAdd "vector.partial.reduce.fadd" "F <- 0 F" PURE;
    ActiveLaneMask "get.active.lane.mask" "V <- I 1" PURE;
    ReadAfterWriteMask "loop.dependence.raw.mask" "V <- p0 p0 #i64" PURE;
    WriteAfterReadMask "loop.dependence.war.mask" "V <- p0 p0 #i64" PURE;
    CountTrailingZeroElements "experimental.cttz.elts" "I <- V #i1" PURE;
    LastActive "experimental.vector.extract.last.active" "T <- V b1 0" PURE;
    Compress "experimental.vector.compress" "V <- 0 b0 0" PURE;
    Match "experimental.vector.match" "V <- V V 0" PURE;

    MemCpy "memcpy" "<- P P I #i1" COPY;
    MemMove "memmove" "<- P P I #i1" COPY;
    MemSet "memset" "<- P i8 I #i1" WRITE;
    MemSetPattern "experimental.memset.pattern" "<- P T I #i1" WRITE;
    MaskedLoad "masked.load" "V <- P b0 0" READ;
    MaskedStore "masked.store" "<- V P b0" WRITE;
    MaskedGather "masked.gather" "V <- P b0 0" READ;
    MaskedScatter "masked.scatter" "<- V P b0" WRITE;
    ExpandLoad "masked.expandload" "V <- P b0 0" READ;
    CompressStore "masked.compressstore" "<- V P b0" WRITE;
    HistogramAdd "experimental.vector.histogram.add" "<- P I b0" COPY;
    HistogramAddSat "experimental.vector.histogram.uadd.sat" "<- P I b0" COPY;
    HistogramMax "experimental.vector.histogram.umax" "<- P I b0" COPY;
    HistogramMin "experimental.vector.histogram.umin" "<- P I b0" COPY;
    Prefetch "prefetch" "<- P #i32 #i32 #i32" STATE;
    VaStart "va_start" "<- P" COPY;
    VaEnd "va_end" "<- P" COPY;
    VaCopy "va_copy" "<- P 0" COPY;
    StackSave "stacksave" "P <-" STATE;
    StackRestore "stackrestore" "<- P" STATE;
    LifetimeStart "lifetime.start" "<- P" WRITE;
    LifetimeEnd "lifetime.end" "<- P" WRITE;

    IsConstant "is.constant" "i1 <- T" PURE;
    ObjectSize "objectsize" "I <- P #i1 #i1 #i1" PURE;
    Trap "trap" "<-" STATE;
    DebugTrap "debugtrap" "<-" STATE;
    ReturnAddress "returnaddress" "P <- #i32" PURE;
    FrameAddress "frameaddress" "P <- #i32" PURE;
    ReadCycleCounter "readcyclecounter" "i64 <-" STATE;
    ReadSteadyCounter "readsteadycounter" "i64 <-" STATE;
    ReadRegister "read_register" "I <- md" STATE;
    WriteRegister "write_register" "<- md I" STATE;
    GetRounding "get.rounding" "i32 <-" STATE;
    SetRounding "set.rounding" "<- i32" STATE;
    GetFpMode "get.fpmode" "I <-" STATE;
    GetFpEnv "get.fpenv" "I <-" STATE;
    SetFpEnv "set.fpenv" "<- I" STATE;
}
