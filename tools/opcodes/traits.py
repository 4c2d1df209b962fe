"""What each opcode does, as far as a code generator must know. llvm-mc cannot tell, so it goes by name."""

from __future__ import annotations

import re

SYMMETRIC = "eq|lg|ne|neq|nlg|o|u|f|t|tru"
TRAITS = {
    "commutes": (
        rf"[sv]_cmps?x?_({SYMMETRIC})_.*|s_(add|addc|mul|mul_hi|min|max|minimum|maximum|and|or|xor|nand|nor|xnor|absdiff|fmac|fmaak|add_nc)_[biuf]\d+"
        r"|v_(pk_)?(add|add3|mul|mac|mad|madak|fma|fmac|fmaak|min|max|med|minimum|maximum|minmax|maxmin|minimummaximum|maximumminimum)3?_(?!legacy_f32).*|v_(mul|mac|mad|fma|fmac)_legacy_f32"
        r"|v_(and|or|xor|xnor|or3|xor3|and_or|xad|sad|sad_hi)_[bu]\d+"
    ),
    "trans": r"v_(s_)?(rcp|rsq|sqrt|exp|log|sin|cos|tanh)_.*",
    "reads_dst": (
        r"[sv]_(pk_)?f?mac_.*|v_dot\dc_.*|v_(smfmac|swmmac|swap|swaprel|writelane|permlanex?(16|32))_.*|v_(mad|fma)_mix(lo|hi)_b?f16"
        r"|v_cvt_(pkaccum|pk_[fb][pf]8(?!_f16)|sr(?!_pk)|scalef32_(f16|pk_[fb][pf][48]|sr_[fb][pf]8|sr_pk_fp4))_.*|v_interp_p2_f32"
        r"|s_(addk|mulk|cmov|cmovk|bitset[01]|subvector)_.*|(?!t?buffer_load_format_d16_x).*_(load|read)_.*d16.*"
    ),
    "reads_scc": r"s_(addc|subb|cselect|cmov|cmovk)_.*|s_cbranch_scc[01]",
    "writes_scc": (
        r"s_(add|sub|addc|subb|addk|min|max|abs|absdiff|lshl[1-4]_add)_[iu]32|s_(cmp|cmpk|bitcmp[01]|bcnt[01]|bfe|wqm|quadmask|not)_.*"
        r"|s_(and|or|xor|nand|nor|xnor|andn[12]|orn[12]|lshl|lshr|ashr)_.*|s_barrier_(signal_isfirst|leave)|s_alloc_vgpr"
    ),
    "reads_vcc": r"v_div_fmas_.*|s_cbranch_vccn?z",
    "reads_m0": (
        r"[sv]_movrel.*|v_swaprel_b32|s_sendmsg(halt)?|s_ttracedata|s_set_gpr_idx_(on|idx|mode)|v_interp_(mov|p1|p2|p1l.|p2_legacy)_f(16|32)"
        r"|lds_.*|ds_(gws_.*|append|consume|ordered_count|.*addtid.*)|.*_(load|store)_lds_.*|cluster_.*"
    ),
    "writes_m0": r"s_set_gpr_idx_(on|idx|mode)",
    "reads_exec": r"s_.*(saveexec|wrexec).*|s_cbranch_(execn?z|._fork|join)|s_subvector.*|s_sendmsg(halt)?",
    "writes_exec": r"s_.*(saveexec|wrexec).*|v_cmps?x_.*|s_cbranch_(._fork|join)|s_subvector.*",
    "atomic": r".*_atomic_.*|ds_(?!read|load|write|nop|swizzle|b?permute|gws).*",
    "load": r".*_load(_.*)?|ds_read.*|image_(sample|gather|bvh|get).*",
    "store": r".*_store(_.*)?|ds_write.*|tensor_(save|stop)",
    "mfma": r"v_s?mfma(?!_ld)c?_.*|v_smfmac_.*",
    "wmma": r"v_s?wmmac?_(?!ld_).*",
    "dot": r"v_dot.*",
    "branch": r"s_branch|s_cbranch_(?!g_fork|join).*|s_call_b64|s_subvector.*",
    "mix": r"v_(mad|fma)_mix.*",
    "sampler": r"image_(sample|gather|get_lod).*",
    "gather": r"image_(gather|msaa_load).*",
    "bvh": r"image_bvh.*",
    "two_offsets": r"ds_(read|write|wrxchg)2(st64)?_.*",
    "gds_only": r"ds_(gws_.*|ordered_count|.*gs_reg_rtn)",
    "async": r".*_async_.*",
    "d16_format": r"t?buffer_(load|store)_format_d16_x.*",
}
MIRRORED = {"lt": "gt", "le": "ge", "nlt": "ngt", "nle": "nge"}


def traits(name: str) -> list[str]:
    return [trait for trait, pattern in TRAITS.items() if re.fullmatch(pattern, name)]


def reversed_twin(name: str) -> str:
    """The name that the same operation would have with its first two sources swapped. It may not exist."""
    if found := re.fullmatch(r"([sv]_cmps?x?_)(n?[lg][te])(_.*)", name):
        mirror = MIRRORED | {after: before for before, after in MIRRORED.items()}
        return found[1] + mirror[found[2]] + found[3]
    if name in ("v_sub_nc_u16", "v_subrev_u16"):
        return "v_subrev_u16" if name == "v_sub_nc_u16" else "v_sub_nc_u16"
    if found := re.fullmatch(r"(v_(?:sub|lshl|lshr|ashr))(rev)?(_.*)", name):
        return found[1] + ("" if found[2] else "rev") + found[3]
    return ""
