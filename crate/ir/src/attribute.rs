//! Attributes of functions, parameters, results and calls. Those that cannot affect code are dropped by the reader.

use std::sync::Arc;

use bitflags::bitflags;

use crate::{Align, Range, Type, keywords};

/// A function with this string attribute is inlined where that pays. The linked device library's all have it.
pub const INLINE_BY_COST: &str = "gfxc-inline";

bitflags! {
    /// Each flag is its keyword in upper case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct AttrFlags: u64 {
        const INREG = 1 << 0;
        const ZEROEXT = 1 << 1;
        const SIGNEXT = 1 << 2;
        const NOALIAS = 1 << 3;
        /// Also `captures(none)`.
        const NOCAPTURE = 1 << 4;
        const NONNULL = 1 << 5;
        const NOUNDEF = 1 << 6;
        const RETURNED = 1 << 7;
        /// This and the next two are also set by `memory(...)`.
        const READNONE = 1 << 8;
        const READONLY = 1 << 9;
        const WRITEONLY = 1 << 10;
        const ALWAYSINLINE = 1 << 11;
        const NOINLINE = 1 << 12;
        const OPTNONE = 1 << 13;
        const OPTSIZE = 1 << 14;
        const MINSIZE = 1 << 15;
        const CONVERGENT = 1 << 16;
        const NORECURSE = 1 << 17;
        const NORETURN = 1 << 18;
        const NOUNWIND = 1 << 19;
        const WILLRETURN = 1 << 20;
        const STRICTFP = 1 << 21;
        const NAKED = 1 << 22;
        const COLD = 1 << 23;
        const NOBUILTIN = 1 << 24;
        const SPECULATABLE = 1 << 25;
        const NULL_POINTER_IS_VALID = 1 << 26;
    }
}

impl AttrFlags {
    pub(crate) fn from_keyword(word: &str) -> Option<AttrFlags> {
        let mut flags = <AttrFlags as bitflags::Flags>::FLAGS.iter();
        flags.find(|flag| flag.name().eq_ignore_ascii_case(word)).map(|flag| *flag.value())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes {
    pub flags: AttrFlags,
    pub align: Option<Align>,
    pub stack_align: Option<Align>,
    pub byval: Option<Type>,
    pub byref: Option<Type>,
    pub sret: Option<Type>,
    pub element_type: Option<Type>,
    pub dereferenceable: u64,
    pub range: Option<Range>,
    /// The classes that the value is never in, as the mask of `llvm.is.fpclass`.
    pub nofpclass: u16,
    /// `"key"="value"` pairs, shared among the users of one attribute group. `denormal_fpenv(...)` is here in its
    /// older form, as `denormal-fp-math` and `denormal-fp-math-f32`.
    pub(crate) strings: Option<Arc<Vec<(String, String)>>>,
}

impl Attributes {
    /// Whether any of `flags` is set.
    pub fn has(&self, flags: AttrFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn strings(&self) -> &[(String, String)] {
        self.strings.as_deref().map_or(&[], Vec::as_slice)
    }

    /// The value of a string attribute; empty if it has only a key.
    pub fn string(&self, key: &str) -> Option<&str> {
        self.strings().iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn set_string(&mut self, key: &str, value: &str) {
        Arc::make_mut(self.strings.get_or_insert_default()).push((key.into(), value.into()));
    }
}

keywords! {
    CallConv {
        C = "ccc",
        Fast = "fastcc",
        Cold = "coldcc",
        /// Also `spir_kernel`.
        Kernel = "amdgpu_kernel",
        Vs = "amdgpu_vs",
        Gs = "amdgpu_gs",
        Ps = "amdgpu_ps",
        Cs = "amdgpu_cs",
        Hs = "amdgpu_hs",
        Ls = "amdgpu_ls",
        Es = "amdgpu_es",
        Gfx = "amdgpu_gfx",
        GfxWholeWave = "amdgpu_gfx_whole_wave",
        CsChain = "amdgpu_cs_chain",
        CsChainPreserve = "amdgpu_cs_chain_preserve",
    }
}

impl CallConv {
    /// Launched by the hardware, never called: a kernel or a shader.
    pub fn is_entry(self) -> bool {
        self == CallConv::Kernel || self.is_shader()
    }

    /// One of the hardware's graphics or compute shader stages.
    pub fn is_shader(self) -> bool {
        (CallConv::Vs..=CallConv::Es).contains(&self)
    }

    /// `amdgpu_gfx`, or its form that runs with all lanes on.
    pub fn is_gfx(self) -> bool {
        matches!(self, CallConv::Gfx | CallConv::GfxWholeWave)
    }

    pub fn is_chain(self) -> bool {
        matches!(self, CallConv::CsChain | CallConv::CsChainPreserve)
    }
}
