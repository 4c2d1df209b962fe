//! Immediates and modifiers that pack several values: how to make them, read them and name them.

pub mod buffer_format;
pub mod delay_alu;
pub mod depctr;
pub mod dpp;
pub mod export;
pub mod hwreg;
pub mod sendmsg;
pub mod waitcnt;
