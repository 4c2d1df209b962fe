//! The immediate of `s_sendmsg` and `s_sendmsg_rtn`.

use crate::InstructionSet::{self, *};
use crate::target::LATEST;
use crate::{Generation, Target};

/// Before gfx11.
pub const GS: u16 = 2;
/// Before gfx11.
pub const GS_DONE: u16 = 3;
pub const SYSMSG: u16 = 15;

pub const fn pack(message: u16, operation: u16, stream: u16) -> u16 {
    message | operation << 4 | stream << 8
}

/// The message, operation and stream. From gfx11 on there is only a message.
pub fn unpack(bits: u16, target: &Target) -> (u16, u16, u16) {
    if target.generation() >= Generation::Gfx11 {
        (bits & 0xff, 0, 0)
    } else {
        (bits & 15, bits >> 4 & 7, bits >> 8 & 3)
    }
}

const MESSAGES: &[(u16, &str, InstructionSet, InstructionSet)] = &[
    (1, "MSG_INTERRUPT", Gfx6, LATEST),
    (2, "MSG_GS", Gfx6, Gfx1030),
    (2, "MSG_HS_TESSFACTOR", Gfx11, LATEST),
    (3, "MSG_GS_DONE", Gfx6, Gfx1030),
    (3, "MSG_DEALLOC_VGPRS", Gfx11, LATEST),
    (4, "MSG_SAVEWAVE", Gfx8, Gfx1030),
    (5, "MSG_STALL_WAVE_GEN", Gfx9Generic, Gfx1150),
    (6, "MSG_HALT_WAVES", Gfx9Generic, Gfx1150),
    (7, "MSG_ORDERED_PS_DONE", Gfx9Generic, Gfx1030),
    (8, "MSG_EARLY_PRIM_DEALLOC", Gfx9Generic, Gfx1030),
    (9, "MSG_GS_ALLOC_REQ", Gfx9Generic, LATEST),
    (10, "MSG_GET_DOORBELL", Gfx9Generic, Gfx1030),
    (10, "MSG_SAVEWAVE_HAS_TDM", Gfx1250, LATEST),
    (11, "MSG_GET_DDID", Gfx1010, Gfx1030),
    (15, "MSG_SYSMSG", Gfx6, Gfx1030),
    (128, "MSG_RTN_GET_DOORBELL", Gfx11, LATEST),
    (129, "MSG_RTN_GET_DDID", Gfx11, LATEST),
    (130, "MSG_RTN_GET_TMA", Gfx11, LATEST),
    (131, "MSG_RTN_GET_REALTIME", Gfx11, LATEST),
    (132, "MSG_RTN_SAVE_WAVE", Gfx11, LATEST),
    (133, "MSG_RTN_GET_TBA", Gfx11, LATEST),
    (134, "MSG_RTN_GET_TBA_TO_PC", Gfx11, LATEST),
    (135, "MSG_RTN_GET_SE_AID_ID", Gfx12, LATEST),
    (136, "MSG_RTN_GET_CLUSTER_BARRIER_STATE", Gfx1250, LATEST),
];

pub(crate) fn messages(target: &Target) -> impl Iterator<Item = (u16, &'static str)> {
    let set = target.processor.instruction_set;
    MESSAGES.iter().filter(move |row| row.2 <= set && set <= row.3).map(|row| (row.0, row.1))
}

/// The names of a message's operations, by number; those that it lacks are empty.
pub(crate) fn operations(message: u16, target: &Target) -> &'static [&'static str] {
    match message {
        _ if target.generation() >= Generation::Gfx11 => &[],
        GS => &["", "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"],
        GS_DONE => &["GS_OP_NOP", "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"],
        SYSMSG if target.generation() <= Generation::Gfx8 => {
            &["", "SYSMSG_OP_ECC_ERR_INTERRUPT", "SYSMSG_OP_REG_RD", "SYSMSG_OP_HOST_TRAP_ACK", "SYSMSG_OP_TTRACE_PC"]
        }
        SYSMSG => &["", "SYSMSG_OP_ECC_ERR_INTERRUPT", "SYSMSG_OP_REG_RD", "", "SYSMSG_OP_TTRACE_PC"],
        _ => &[],
    }
}
