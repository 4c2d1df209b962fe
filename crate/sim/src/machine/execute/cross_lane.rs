//! Instructions that move data between lanes, or that depend on a lane's number.

use gfxc_isa::{Inst, OP_SEL_DST, Operand, op};

use super::{destination, not_modelled};
use crate::Stop;
use crate::hardware::bits::{Bits, ones};
use crate::hardware::lanes::{Shuffle, permlane_source, swizzle_source};
use crate::machine::wave::Wave;

#[derive(Clone, Copy)]
pub(crate) enum CrossLane {
    ReadLane,
    WriteLane,
    /// Counts the mask bits of the lanes below, from this lane on.
    CountBelow(u32),
    Permute {
        cross: bool,
    },
    Permute64,
    Shuffle(Shuffle),
    /// The address with which `ds_bpermute_b32` fetches from a lane of the same group.
    IndexInGroup,
    /// Exchanges the odd groups of this many lanes of one register with the even groups of another.
    SwapGroups(usize),
    Swap,
    Swizzle,
    Gather,
    Scatter,
}

impl CrossLane {
    pub fn new(inst: &Inst) -> Option<Self> {
        Some(match inst.op {
            op::V_READLANE_B32 | op::V_READFIRSTLANE_B32 => Self::ReadLane,
            op::V_WRITELANE_B32 => Self::WriteLane,
            op::V_MBCNT_LO_U32_B32 if !inst.form.is_dpp() => Self::CountBelow(0),
            op::V_MBCNT_HI_U32_B32 if !inst.form.is_dpp() => Self::CountBelow(32),
            op::V_PERMLANE16_B32 | op::V_PERMLANE16_VAR_B32 => Self::Permute { cross: false },
            op::V_PERMLANEX16_B32 | op::V_PERMLANEX16_VAR_B32 => Self::Permute { cross: true },
            op::V_PERMLANE64_B32 => Self::Permute64,
            op::V_PERMLANE16_SWAP_B32 => Self::SwapGroups(16),
            op::V_PERMLANE32_SWAP_B32 => Self::SwapGroups(32),
            op::V_SWAP_B32 | op::V_SWAP_B16 => Self::Swap,
            op::DS_SWIZZLE_B32 => Self::Swizzle,
            op::DS_BPERMUTE_B32 => Self::Gather,
            op::DS_PERMUTE_B32 => Self::Scatter,
            op::V_PERMLANE_IDX_GEN_B32 => Self::IndexInGroup,
            other => Self::Shuffle(Shuffle::named(other.name())?),
        })
    }

    pub fn execute(self, wave: &mut Wave, inst: &Inst) -> Result<(), Stop> {
        let (to, sources, exec) = (destination(inst), inst.sources(), wave.exec());
        let chosen = |wave: &Wave| match sources.get(1) {
            Some(&selector) => wave.read(selector, 0).low(wave.lanes.ilog2()),
            None => Bits::known((exec.trailing_zeros() % 64).into()),
        };
        match self {
            Self::ReadLane => {
                let lane = chosen(wave);
                wave.set_scalar(to, wave.read(sources[0], lane.value as usize).chosen_by(lane));
            }
            Self::WriteLane => {
                let lane = chosen(wave).defined().ok_or_else(|| Stop::Fault("the lane is undefined".into()))?;
                wave.set_vector(to, lane as usize, wave.read(sources[0], 0));
            }
            Self::Swap | Self::SwapGroups(_) => self.swap(wave, inst).ok_or_else(not_modelled)?,
            _ => {
                let results: Option<Vec<_>> = wave.active().map(|lane| self.result(wave, inst, lane)).collect();
                for (lane, result) in wave.active().zip(results.ok_or_else(not_modelled)?) {
                    wave.set_vector(to, lane, result);
                }
            }
        }
        Ok(())
    }

    fn result(self, wave: &Wave, inst: &Inst, lane: usize) -> Option<Bits> {
        let (sources, exec) = (inst.sources(), wave.exec());
        let own = |index: usize| wave.read(sources[index], lane).low(32);
        let if_active = |data: Operand, from: usize| (exec >> from & 1 == 1).then(|| wave.read(data, from));
        let addressed = |from: usize| {
            let index = (wave.read(sources[0], from) + Bits::known(inst.mods.offset as u64)) >> 2;
            Bits::known(from as u64).with_field(0, wave.permute_bits, index)
        };
        Some(match self {
            Self::CountBelow(first) => {
                let below = own(0) & Bits::known(ones(lane as u32) >> first);
                Bits::wholly(below.value.count_ones().into(), below.undefined) + own(1)
            }
            Self::Permute { cross } => {
                let selectors =
                    if sources.len() == 2 { own(1).low(4) << (4 * (lane as u32 & 15)) } else { own(1) | own(2) << 32 };
                let from = permlane_source(selectors.value, cross, lane);
                let fetched = match (if_active(sources[0], from), inst.mods.op_sel) {
                    (Some(bits), _) => bits,
                    (None, fetch_inactive) if fetch_inactive & 1 != 0 => wave.read(sources[0], from),
                    (None, bound_ctrl) if bound_ctrl & 2 != 0 => Bits::ZERO,
                    (None, _) => wave.vector(destination(inst), lane),
                };
                fetched.chosen_by(selectors.field(4 * (lane as u32 & 15), 4))
            }
            Self::Shuffle(shuffle) => {
                let from = own(1).defined().zip(own(2).defined()).and_then(|(by, size)| shuffle.source(by, size, lane));
                from.map_or(Bits::UNDEFINED, |from| wave.read(sources[0], from))
            }
            Self::IndexInGroup => {
                let operands = own(0).defined().zip(own(1).defined());
                let from = operands.and_then(|(index, size)| Shuffle::Broadcast.source(index, size, lane));
                from.map_or(Bits::UNDEFINED, |from| Bits::known(4 * from as u64))
            }
            Self::Permute64 if wave.lanes == 32 => wave.vector(destination(inst), lane),
            Self::Permute64 => wave.read(sources[0], lane ^ 32),
            Self::Swizzle => if_active(sources[0], swizzle_source(inst.mods.offset as u32, lane)?).unwrap_or_default(),
            Self::Gather => {
                let from = addressed(lane);
                if_active(sources[1], from.value as usize).unwrap_or_default().chosen_by(from)
            }
            Self::Scatter => wave.active().fold(Bits::ZERO, |received, from| {
                addressed(from).equals(Bits::known(lane as u64)).select(wave.read(sources[1], from), received)
            }),
            Self::ReadLane | Self::WriteLane | Self::Swap | Self::SwapGroups(_) => return None,
        })
    }

    /// `None` if the source is no VGPR.
    fn swap(self, wave: &mut Wave, inst: &Inst) -> Option<()> {
        let (first, second) = (destination(inst), inst.sources()[0].reg().filter(|source| source.is_vector())?);
        let distance = if let Self::SwapGroups(size) = self { size } else { 0 };
        let width = if inst.op == op::V_SWAP_B16 { 16 } else { 32 };
        let [first_offset, second_offset] = [OP_SEL_DST, 1].map(|bit| if inst.mods.op_sel & bit == 0 { 0 } else { 16 });
        let old =
            [first, second].map(|register| (0..wave.lanes).map(|lane| wave.vector(register, lane)).collect::<Vec<_>>());
        for lane in wave.active() {
            if lane & distance == distance {
                let new =
                    wave.vector(first, lane).with_field(first_offset, width, old[1][lane - distance] >> second_offset);
                wave.set_vector(first, lane, new);
            }
            if lane & distance == 0 {
                let new =
                    wave.vector(second, lane).with_field(second_offset, width, old[0][lane + distance] >> first_offset);
                wave.set_vector(second, lane, new);
            }
        }
        Some(())
    }
}
