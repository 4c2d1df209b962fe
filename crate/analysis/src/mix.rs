//! Instructions by kind.

use serde::Serialize;

/// Instructions in the listing, however often each runs. A dual-issue pair counts once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Mix {
    pub vector_alu: u32,
    pub matrix: u32,
    pub scalar_alu: u32,
    /// With scratch, buffers and images.
    pub vector_memory: u32,
    pub scalar_memory: u32,
    pub lds: u32,
    /// With calls and returns.
    pub branches: u32,
    /// With no-ops and hints.
    pub waits: u32,
    /// Exports, barriers, messages and the like.
    pub other: u32,
}

/// How mnemonics start, and the count that they go to.
type Kind = (&'static str, fn(&mut Mix) -> &mut u32);

/// The first row that fits wins.
const KINDS: [Kind; 9] = [
    ("s_wait s_nop v_nop s_delay s_clause s_set_vgpr_msb", |mix| &mut mix.waits),
    ("v_mfma v_smfmac v_wmma v_swmmac", |mix| &mut mix.matrix),
    ("v_", |mix| &mut mix.vector_alu),
    ("ds_ lds_", |mix| &mut mix.lds),
    ("global_ flat_ scratch_ buffer_ tbuffer_ image_ cluster_ tensor_", |mix| &mut mix.vector_memory),
    ("s_load s_store s_buffer s_scratch s_atomic s_dcache s_prefetch s_mem", |mix| &mut mix.scalar_memory),
    ("s_branch s_cbranch s_setpc s_swappc s_set_pc s_swap_pc s_add_pc s_call s_endpgm", |mix| &mut mix.branches),
    ("s_barrier s_sendmsg s_sleep s_monitor s_wakeup s_trap s_setprio s_sethalt", |mix| &mut mix.other),
    ("s_", |mix| &mut mix.scalar_alu),
];

impl Mix {
    #[doc(hidden)]
    pub fn count(&mut self, mnemonic: &str) {
        match KINDS.iter().find(|(starts, _)| starts.split(' ').any(|start| mnemonic.starts_with(start))) {
            Some((_, count)) => *count(self) += 1,
            None => self.other += 1,
        }
    }
}
