//! One wave's registers.

use gfxc_isa::{Features, File, Operand, Reg, Target};

use super::caches::Invalidated;
use super::memory::{Byte, swizzle};
use crate::Stop;
use crate::hardware::alu::Mode;
use crate::hardware::barrier::Membership;
use crate::hardware::bits::{Bits, ones};
use crate::hardware::cluster::Cluster;
use crate::hardware::lanes::{Lanes, permute_bits};
use crate::layout;
use crate::pages::Pages;
use crate::rules::Tracker;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Running,
    /// It gives the other waves a turn.
    Sleeping,
    AtBarrier,
    Finished,
}

/// One lane of one register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub value: u32,
    /// A mask of bits.
    pub undefined: u32,
}

impl Word {
    #[inline]
    fn bits(self) -> Bits {
        Bits { value: self.value.into(), undefined: self.undefined.into() }
    }

    #[inline]
    pub(super) fn from_bits(bits: Bits) -> Self {
        Self { value: bits.value as u32, undefined: bits.undefined as u32 }
    }
}

/// What a register holds before it is written. No two are alike, so a test can tell whether one was put back.
pub(crate) fn leftover(register: Reg, lane: usize) -> Bits {
    let place = (register.file as u32) << 16 | u32::from(register.index) << 6 | lane as u32;
    Bits { value: (place + 1).wrapping_mul(0x9e37_79b1).into(), undefined: ones(32) }
}

pub(crate) struct Wave {
    /// Within its work-group.
    pub index: u32,
    /// The number of its first lane among all of the launch.
    pub first_thread: u32,
    pub pc: u64,
    pub state: State,
    pub lanes: usize,
    /// How many bits of a lane number `ds_bpermute_b32` uses.
    pub permute_bits: u32,
    pub mode: Mode,
    /// The operands that `s_set_gpr_idx_on` made relative to m0.
    pub indexed_operands: u32,
    pub has_signalled: bool,
    /// What `s_alloc_vgpr` last gave it.
    pub granted_vgprs: Option<u16>,
    pub joined: Option<Membership>,
    pub cluster: Cluster,
    /// Flat addresses of private memory hold the lane, and there is no private aperture.
    pub has_global_scratch: bool,
    /// The last instruction was a call.
    pub is_calling: bool,
    /// Where this wave's scratch memory starts within the dispatch's.
    pub scratch_offset: u64,
    pub scratch: Pages<Byte>,
    pub rules: Tracker,
    pub invalidated: Invalidated,
    sgprs: [Word; 256],
    /// VGPRs and AGPRs, as far as instructions have named them.
    vectors: [Vec<[Word; 64]>; 2],
}

impl Wave {
    pub fn new(pc: u64, target: &Target, mode: Mode, scratch_offset: u64) -> Self {
        let sgprs = std::array::from_fn(|index| Word::from_bits(leftover(Reg::sgpr(index as u16, 1), 0)));
        Self {
            index: 0,
            first_thread: 0,
            pc,
            state: State::Running,
            lanes: target.wave_size.into(),
            permute_bits: permute_bits(target),
            mode,
            indexed_operands: 0,
            has_signalled: false,
            granted_vgprs: None,
            joined: None,
            cluster: Cluster::of([0; 3], None),
            has_global_scratch: target.has(Features::GLOBAL_SCRATCH_ADDRESSES),
            is_calling: false,
            scratch_offset,
            scratch: Pages::new(Byte::UNDEFINED),
            rules: Tracker::default(),
            invalidated: Invalidated::default(),
            sgprs,
            vectors: Default::default(),
        }
    }

    /// Makes the first `count` registers of a vector file exist.
    #[inline]
    pub fn provide(&mut self, file: File, count: u16) {
        let registers = &mut self.vectors[usize::from(file == File::Agpr)];
        for index in registers.len() as u16..count {
            registers.push(std::array::from_fn(|lane| Word::from_bits(leftover(Reg { file, index, count: 1 }, lane))));
        }
    }

    /// How many numbered SGPRs, VGPRs and AGPRs exist so far.
    pub fn register_counts(&self) -> [u16; 3] {
        [Reg::VCC.index, self.vectors[0].len() as u16, self.vectors[1].len() as u16]
    }

    /// The first one or two dwords of a scalar register.
    #[inline]
    pub fn scalar(&self, register: Reg) -> Bits {
        let index = usize::from(register.index);
        if register.fits_any_width() && register.index != Reg::SCC.index {
            return self.special(register);
        }
        let high = if register.count > 1 { self.sgprs[index + 1].bits() << 32 } else { Bits::ZERO };
        self.sgprs[index].bits() | high
    }

    fn special(&self, register: Reg) -> Bits {
        match register.part(0, 1) {
            Reg::NULL => Bits::ZERO,
            Reg::SHARED_BASE => Bits::known(layout::SHARED_APERTURE),
            Reg::SHARED_LIMIT => Bits::known(layout::SHARED_APERTURE + ones(32)),
            Reg::FLAT_SCRATCH_BASE_LO => Bits::known(layout::flat_scratch_base(self.first_thread)),
            Reg::FLAT_SCRATCH_BASE_HI => {
                Bits::UNDEFINED.with_field(0, 32, self.special(Reg::FLAT_SCRATCH_BASE_LO) >> 32)
            }
            Reg::PRIVATE_BASE | Reg::PRIVATE_LIMIT if self.has_global_scratch => Bits::UNDEFINED,
            Reg::PRIVATE_BASE => Bits::known(layout::PRIVATE_APERTURE),
            Reg::PRIVATE_LIMIT => Bits::known(layout::PRIVATE_APERTURE + ones(32)),
            Reg::VCCZ => self.mask(Reg::VCC).equals(Bits::ZERO),
            Reg::EXECZ => Bits::known((self.exec() == 0).into()),
            _ => Bits::UNDEFINED,
        }
    }

    #[inline]
    pub fn set_scalar(&mut self, register: Reg, bits: Bits) {
        if register.index == Reg::NULL.index {
            return;
        }
        self.sgprs[usize::from(register.index)] = Word::from_bits(bits);
        if register.count > 1 {
            self.sgprs[usize::from(register.index) + 1] = Word::from_bits(bits >> 32);
        }
    }

    pub fn scc(&self) -> Bits {
        self.scalar(Reg::SCC).low(1)
    }

    /// The VGPRs that it gives back lose their values.
    pub fn grant_vgprs(&mut self, count: u16) {
        self.vectors[0].truncate(count.into());
        self.granted_vgprs = Some(count);
    }

    pub fn set_scc(&mut self, bit: Bits) {
        self.set_scalar(Reg::SCC, bit.low(1));
    }

    /// A register read as a lane mask of this wave's size.
    pub fn mask(&self, register: Reg) -> Bits {
        self.scalar(Reg { count: (self.lanes / 32) as u8, ..register })
    }

    pub fn set_mask(&mut self, register: Reg, bits: Bits) {
        self.set_scalar(Reg { count: (self.lanes / 32) as u8, ..register }, bits);
    }

    pub fn exec(&self) -> u64 {
        self.mask(Reg::EXEC).value
    }

    pub fn active(&self) -> Lanes {
        Lanes(self.exec())
    }

    /// One lane of the first one or two dwords of a vector register.
    #[inline]
    pub fn vector(&self, register: Reg, lane: usize) -> Bits {
        let (file, index) = (&self.vectors[usize::from(register.file == File::Agpr)], usize::from(register.index));
        let low = file[index][lane].bits();
        if register.count > 1 { low | file[index + 1][lane].bits() << 32 } else { low }
    }

    #[inline]
    pub fn set_vector(&mut self, register: Reg, lane: usize, bits: Bits) {
        let (file, index) = (&mut self.vectors[usize::from(register.file == File::Agpr)], usize::from(register.index));
        file[index][lane] = Word::from_bits(bits);
        if register.count > 1 {
            file[index + 1][lane] = Word::from_bits(bits >> 32);
        }
    }

    /// What `lane` sees in the first one or two dwords of an operand.
    #[inline]
    pub fn read(&self, operand: Operand, lane: usize) -> Bits {
        match operand {
            Operand::Reg(register) if register.is_vector() => self.vector(register, lane),
            Operand::Reg(register) => self.scalar(register),
            Operand::Imm(bits) => Bits::known(bits),
            Operand::Off | Operand::Symbol(_) => Bits::UNDEFINED,
        }
    }

    /// Dword `index` of a tuple; a constant is the same in each.
    #[inline]
    pub fn read_dword(&self, operand: Operand, index: usize, lane: usize) -> Bits {
        match operand {
            Operand::Reg(register) if !register.fits_any_width() => {
                self.read(register.part(index as u8, 1).into(), lane)
            }
            _ => self.read(operand, lane).low(32),
        }
    }

    /// All of an operand that takes `count` dwords. A constant fills two at most.
    pub fn read_dwords(&self, operand: Operand, count: usize, lane: usize) -> Vec<Bits> {
        let dword = |index: usize| match operand {
            Operand::Imm(bits) => (Bits::known(bits) >> (32 * index as u32)).low(32),
            _ => self.read_dword(operand, index, lane),
        };
        (0..count).map(dword).collect()
    }

    pub fn write_stack(&mut self, lane: usize, offset: u32, bytes: impl Iterator<Item = Byte>) {
        (u64::from(offset)..)
            .zip(bytes)
            .for_each(|(at, byte)| *self.scratch.get_mut(swizzle(at, lane, self.lanes)) = byte);
    }

    pub fn read_stack(&self, lane: usize, offset: u32, size: u64) -> Vec<Byte> {
        (0..size).map(|at| self.scratch.get(swizzle(u64::from(offset) + at, lane, self.lanes))).collect()
    }

    /// An operand that must be defined because it decides `what`. An absent one is zero.
    #[inline]
    pub fn decide(&self, operand: Operand, lane: usize, what: &str) -> Result<u64, Stop> {
        if operand == Operand::Off {
            return Ok(0);
        }
        self.read(operand, lane).defined().ok_or_else(|| match operand.reg() {
            Some(register) if register.is_vector() => Stop::Fault(format!("{what} is undefined in lane {lane}")),
            _ => Stop::Fault(format!("{what} is undefined")),
        })
    }
}
