//! What a line of assembly reads and writes, from its text alone: a listing may be for any processor.

/// SGPRs, then AGPRs, then up to 1,024 VGPRs. Named registers such as `vcc` are left to the text, which must be equal anyway.
pub(super) type Register = u16;
const FILE_SIZE: Register = 256;
pub(super) const REGISTERS: usize = FIRST_VGPR as usize + 1024;
pub(super) const FIRST_VGPR: Register = 2 * FILE_SIZE;

/// In the order of the text, a dword at a time.
#[derive(Default)]
pub(super) struct Operands {
    pub reads: Vec<Register>,
    pub writes: Vec<Register>,
}

/// Starts of mnemonics whose first operand is a source.
const NO_RESULT: &str = "exp s_cmp s_bitcmp s_set s_cbranch s_wait s_sleep s_prefetch s_ttrace ds_gws global_load_lds \
    scratch_load_lds global_load_async cluster_load_async global_prefetch flat_prefetch tensor_ s_add_pc v_wmma_ld";
/// Parts of mnemonics that also write a carry or a flag, which follows the result.
const TWO_RESULTS: &str = "_co_ v_addc v_subb v_div_scale _u64_u32 _i64_i32 v_swap";
/// Parts of mnemonics whose result also is a source.
const TIED: &str = "mac_ v_writelane v_swap v_dot2c v_dot4c v_dot8c v_smfmac v_swmmac v_interp_p2 v_permlane v_movreld \
    s_addk s_mulk s_cmov s_bitset _d16 buffer_atomic image_atomic";
/// Parts of the mnemonics of LDS instructions that have a result.
const LDS_RESULT: &str = "read load _rtn permute swizzle append consume ordered";

/// `code` has no comment.
pub(super) fn of(code: &str) -> Operands {
    let mut found = Operands::default();
    for half in code.split("::") {
        let (mnemonic, rest) = half.trim().split_once([' ', '\t']).unwrap_or_default();
        let operands: Vec<&str> = rest.split(',').collect();
        let (results, is_tied) = (result_count(mnemonic, &operands), has_part(mnemonic, TIED));
        for (index, operand) in operands.into_iter().enumerate() {
            if index < results {
                found.writes.extend(registers_in(operand));
            }
            if index >= results || is_tied {
                found.reads.extend(registers_in(operand));
            }
        }
    }
    found
}

fn has_part(mnemonic: &str, parts: &str) -> bool {
    parts.split(' ').any(|part| mnemonic.contains(part))
}

fn result_count(mnemonic: &str, operands: &[&str]) -> usize {
    let has_modifier =
        |wanted: &[&str]| operands.last().is_some_and(|last| last.split(' ').any(|word| wanted.contains(&word)));
    if mnemonic.starts_with("ds_") {
        has_part(mnemonic, LDS_RESULT).into()
    } else if mnemonic.contains("_atomic") {
        (has_modifier(&["glc", "sc0"]) || operands.iter().any(|operand| operand.contains("_RETURN"))).into()
    } else if mnemonic.starts_with("v_cmpx") {
        // From gfx10 on it writes exec alone.
        (operands.len() > 2).into()
    } else if mnemonic.contains("_store")
        || has_modifier(&["lds"])
        || NO_RESULT.split(' ').any(|start| mnemonic.starts_with(start))
    {
        0
    } else if mnemonic.starts_with("v_mad_nc_") {
        1
    } else {
        // Before gfx9 the name of an addition does not tell of its carry.
        let is_addition = mnemonic.starts_with("v_add_") || mnemonic.starts_with("v_sub");
        let has_carry = mnemonic.starts_with("v_") && has_part(mnemonic, TWO_RESULTS);
        1 + usize::from(has_carry || (is_addition && operands.len() == 4))
    }
}

fn registers_in(operand: &str) -> impl Iterator<Item = Register> {
    // Of `v4 /*v260*/`, the comment names the register.
    let operand = operand.split_once("/*").map_or(operand, |(_, whole)| whole);
    let words =
        operand.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_:.$@".contains(letter) && letter != '[');
    words.filter_map(range).flatten()
}

/// For `v7`, `v7.h` or `s[4:7`.
fn range(word: &str) -> Option<std::ops::RangeInclusive<Register>> {
    let word = word.trim_start_matches('[');
    let file = "sav".find(word.chars().next()?)? as Register * FILE_SIZE;
    let numbers = word[1..].trim_start_matches('[').split('.').next()?;
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last): (Register, Register) = (first.parse().ok()?, last.parse().ok()?);
    let size = if file == FIRST_VGPR { REGISTERS as Register - FIRST_VGPR } else { FILE_SIZE };
    (first <= last && last < size).then(|| file + first..=file + last)
}
