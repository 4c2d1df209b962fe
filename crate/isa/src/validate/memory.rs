//! Addresses and modifiers of memory instructions.

use super::{Check, require};
use crate::{Cache, Dim, Features, Format, Generation, ImageAddress, Inst, Modifiers, Operand, Role, Target, Traits};
use crate::{op, operand_dwords};
use smallvec::SmallVec;

pub(super) fn check(inst: &Inst, target: &Target) -> Check {
    let (op, mods) = (inst.op, &inst.mods);
    let register = |role| inst.operand(role).and_then(Operand::reg);

    check_modifiers(inst, target)?;
    if op.is(Traits::LOAD) && op.destination_count() > 0 {
        require((inst.operand(Role::Dst) == Some(Operand::Off)) == mods.lds, "a load needs a destination, or `lds`")?;
    }
    let mut files = [Role::Dst, Role::Data, Role::Data1].into_iter().filter_map(register).map(|reg| reg.file);
    let first_file = files.next();
    require(files.all(|file| Some(file) == first_file), "the data and the result must be in the same register file")?;
    if op.is(Traits::ATOMIC) && matches!(op.format(), Format::Smem | Format::Mubuf | Format::Mimg) {
        let in_place = register(Role::Dst)
            .is_none_or(|result| register(Role::Data).is_some_and(|data| data.index == result.index));
        require(in_place, "this atomic returns its result in its data register")?;
    }
    match op.format() {
        Format::Ds => {
            require(!mods.gds || op.is(Traits::GDS_ONLY) || target.has(Features::GDS), "the processor has no GDS")
        }
        Format::Scratch => match (register(Role::Address), register(Role::Base)) {
            (Some(_), Some(_)) => {
                require(target.has(Features::SCRATCH_SGPR_AND_VGPR), "give a VGPR or an SGPR address, not both")
            }
            (None, None) => require(target.has(Features::SCRATCH_OFFSET_ONLY), "give a VGPR or an SGPR address"),
            _ => Ok(()),
        },
        Format::Mubuf | Format::Mtbuf => {
            let needs_address = mods.offen || mods.idxen || mods.addr64;
            require(
                register(Role::Address).is_some() == needs_address,
                "a VGPR address goes with offen, idxen or addr64",
            )?;
            let constant_offset = matches!(inst.operand(Role::Offset), Some(Operand::Imm(_)));
            require(
                !constant_offset || !target.has(Features::RESTRICTED_SOFFSET),
                "soffset must be a register, such as null",
            )
        }
        Format::Tensor => require(
            register(Role::Src2).is_some() == register(Role::Src3).is_some(),
            "give two groups of descriptors, or four",
        ),
        Format::Mimg => check_image_modifiers(inst, target),
        Format::Exp => {
            require(
                !mods.compr || inst.operands.chunks(2).all(|pair| pair[0] == pair[1]),
                "a compressed export names each source twice",
            )?;
            require(crate::export::is_valid(mods.export_target, target), "the processor lacks this export target")
        }
        _ => Ok(()),
    }
}

fn check_image_address(inst: &Inst, target: &Target) -> Check {
    let first = inst.op.operands().len() - 1;
    let given: SmallVec<[u8; 16]> =
        inst.operands[first..].iter().map(|part| part.reg().map_or(0, |reg| reg.count)).collect();
    let wanted = operand_dwords(inst, first, target);
    let fits = match given[..] {
        [_] if !target.has(Features::NSA) => true,
        // There are no tuples of 13 to 15 registers, and there once were none of 5 to 7.
        [count] if target.generation() < Generation::Gfx12 => {
            count == wanted || count == 16 && wanted > 12 || count == 8 && (5..8).contains(&wanted)
        }
        _ => target.has(Features::NSA) && given == ImageAddress::parts(inst.op, &inst.mods, target),
    };
    require(fits, "the address does not match the instruction, dim and a16")
}

/// Refuses modifiers that the encoding has bits for, but that mean nothing to this opcode.
fn check_modifiers(inst: &Inst, target: &Target) -> Check {
    let Inst { op, ref mods, .. } = *inst;
    let format = op.format();
    let is_load = op.is(Traits::LOAD) && op.destination_count() > 0;
    let has_offset = format == Format::Ds && op != op::DS_NOP || !op.sources().is_empty();
    require(mods.offset == 0 || has_offset, "the instruction takes no offset")?;
    require(mods.offset1 == 0 || op.is(Traits::TWO_OFFSETS), "the instruction has only one offset")?;
    let is_given = |role| inst.operand(role).is_some_and(|operand| operand != Operand::Off);
    let has_offset_register = match format {
        Format::Smem => is_load && op.sources()[0].dwords == 2,
        Format::Scratch => is_given(Role::Address),
        _ => is_given(Role::Address) && is_given(Role::Base),
    };
    require(!mods.scale_offset || has_offset_register, "scale_offset needs a 32-bit offset in a register")?;
    require(mods.format == 0 || format == Format::Mtbuf, "only tbuffer instructions take a format")?;
    let is_wide = matches!(op, op::BUFFER_LOAD_DWORDX3 | op::BUFFER_LOAD_DWORDX4) && target.has(Features::GFX950_INSTS);
    let can_use_lds = is_wide || is_load && op.operands()[0].dwords == 1;
    let can_use_lds = can_use_lds && !op.is(Traits::READS_DST | Traits::D16_FORMAT);
    require(!mods.lds || can_use_lds || op == op::BUFFER_STORE_LDS_DWORD, "the instruction cannot load into LDS")?;
    require(!mods.tfe || format == Format::Mimg || is_load && format == Format::Mubuf, "the instruction takes no tfe")?;
    let indexes = op.operands().iter().any(|info| info.role == Role::Address);
    require(indexes || !(mods.offen || mods.idxen || mods.addr64), "the instruction takes no address")?;
    let lds_only = matches!(op, op::DS_NOP | op::DS_PERMUTE_B32 | op::DS_BPERMUTE_B32 | op::DS_BVH_STACK_RTN_B32);
    require(!mods.gds || !lds_only, "the instruction cannot use GDS")?;
    let adds_floats = matches!(
        op,
        op::GLOBAL_ATOMIC_ADD_F32
            | op::GLOBAL_ATOMIC_PK_ADD_F16
            | op::BUFFER_ATOMIC_ADD_F32
            | op::BUFFER_ATOMIC_PK_ADD_F16
    );
    let cannot_return = adds_floats && target.has(Features::FLOAT_ATOMICS_NEVER_RETURN);
    require(!cannot_return || !inst.is_returning_atomic(), "this atomic cannot return a value on this processor")?;

    let allowed = match op {
        op::BUFFER_INV | op::BUFFER_WBL2 if target.has(Features::GFX942_INSTS) => Cache::SC0 | Cache::SC1,
        op::GLOBAL_INV | op::GLOBAL_WB | op::GLOBAL_WBINV => Cache::SCOPE_SYS | Cache::NV,
        op::FLAT_PREFETCH_B8 | op::GLOBAL_PREFETCH_B8 => Cache(u8::MAX),
        _ if !op.is(Traits::LOAD | Traits::STORE | Traits::ATOMIC) => Cache::NONE,
        _ if op.is(Traits::ATOMIC) && format == Format::Mubuf && target.generation() == Generation::Gfx10 => {
            Cache(!Cache::DLC.0)
        }
        _ if inst.is_returning_atomic() && target.generation() == Generation::Gfx12 => {
            Cache::TH_ATOMIC_NT | Cache::SCOPE_SYS | Cache::NV
        }
        _ if op.is(Traits::ATOMIC) && target.has(Features::GFX90A_INSTS) && !target.has(Features::GFX942_INSTS) => {
            Cache(!Cache::SCC.0)
        }
        _ => Cache(u8::MAX),
    };
    require(allowed.contains(mods.cache), "the instruction does not take this cache policy")
}

fn check_image_modifiers(inst: &Inst, target: &Target) -> Check {
    let Inst { op, ref mods, .. } = *inst;
    if op.is(Traits::BVH) {
        let a16 = mods.a16 && matches!(op, op::IMAGE_BVH_INTERSECT_RAY | op::IMAGE_BVH64_INTERSECT_RAY);
        return require(*mods == Modifiers { a16, ..Modifiers::default() }, "ray tracing takes no image modifiers");
    }
    let dmask_fits = match op {
        op::IMAGE_ATOMIC_CMPSWAP | op::IMAGE_ATOMIC_FCMPSWAP => matches!(mods.dmask, 1 | 3 | 15),
        _ if op.is(Traits::ATOMIC) => matches!(mods.dmask, 1 | 3),
        _ => !op.is(Traits::GATHER) || mods.dmask.is_power_of_two(),
    };
    require(dmask_fits, "the instruction does not take this dmask")?;
    let converts = !op.is(Traits::ATOMIC) && !op.name().contains("pck") && !op.name().contains("get_");
    require(!mods.d16 || converts, "the instruction takes no d16")?;
    if matches!(mods.dim, Dim::D2Msaa | Dim::D2MsaaArray) {
        let address = ImageAddress::of(op);
        require(
            !(op.is(Traits::SAMPLER) || address.level && address.coordinates),
            "a multisampled image has no sampler and no levels",
        )?;
    } else {
        require(op != op::IMAGE_MSAA_LOAD, "the image must be multisampled")?;
    }
    check_image_address(inst, target)
}
