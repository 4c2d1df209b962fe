//! Rules that compiled programs seldom meet, on pairs of instructions.

use gfxc_isa::{Cursor, Expression, Operand, Symbols, Target, op};

use super::*;
use crate::mir::Reason;
use crate::post::Line;

struct NoSymbols;

impl Symbols for NoSymbols {
    fn id(&mut self, name: &str) -> u32 {
        panic!("`{name}` is no register")
    }

    fn constant(&mut self, _: u32) -> Option<i64> {
        None
    }

    fn defer(&mut self, _: Expression) -> u32 {
        panic!("an expression has no value")
    }
}

/// The wait states of the no-ops that are put between two instructions.
fn wait_states(processor: &str, pair: [&str; 2]) -> u64 {
    let target = &Target::from_id(processor).unwrap();
    let line = |text: &str| Line {
        inst: gfxc_isa::parse(&mut Cursor::new(text, 0), target, &mut NoSymbols).unwrap(),
        ..Line::new(op::S_NOP, &[], Reason::Selected, None)
    };
    let mut code = Code { blocks: vec![pair.map(line).into()], ..Code::default() };
    cover(
        &mut code,
        &Options { target, is_entry: true, is_graphics: false, optimize: true, spare_pair: None, label_prefix: "" },
    );
    let states = code.blocks[0].iter().map(|line| match (line.inst.op, &line.inst.operands[..]) {
        (op::S_NOP, &[Operand::Imm(count)]) => count + 1,
        _ => 0,
    });
    states.sum()
}

/// The figures are those of `llc -run-pass=post-RA-hazard-rec`.
#[test]
fn a_double_precision_matrix_result_is_awaited() {
    let short = "v_mfma_f64_4x4x4f64 v[2:3], v[0:1], v[0:1], v[2:3]";
    let long = "v_mfma_f64_16x16x4f64 v[2:9], v[0:1], v[0:1], v[2:9]";
    for (processor, first, expected) in [
        ("gfx90a", short, [6, 6, 9, 2, 4]),
        ("gfx90a", long, [11, 11, 18, 2, 0]),
        ("gfx950", short, [6, 6, 9, 2, 4]),
        // llc lets the store go after 18. We let no read of a result go sooner than arithmetic may.
        ("gfx950", long, [19, 11, 19, 2, 0]),
    ] {
        let followers = [
            "v_mov_b32 v20, v2",
            "v_mov_b32 v2, 0",
            "global_store_dword v[20:21], v2, off",
            "v_fma_f64 v[20:21], v[22:23], v[22:23], v[22:23]",
            first,
        ];
        assert_eq!(followers.map(|then| wait_states(processor, [first, then])), expected, "{first} on {processor}");
    }
}

#[test]
fn a_long_address_list_is_kept_from_what_it_disturbs() {
    let long = "image_sample_c_b_o v[0:3], [v5, v7, v9, v11, v13, v15], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_3D";
    let short = "image_sample v[0:3], [v5, v7], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D";
    let load = |offset: u32| format!("buffer_load_dword v20, off, s[12:15], 0 offset:{offset}");
    let narrowing = "s_mov_b32 exec_lo, s20";
    for (processor, pair, expected) in [
        ("gfx1010", [long, &load(4)], 1),
        ("gfx1010", [long, &load(8)], 0),
        ("gfx1010", [short, &load(4)], 0),
        ("gfx1030", [long, &load(4)], 0),
        ("gfx1010", [narrowing, long], 1),
        ("gfx1010", [narrowing, short], 0),
        ("gfx1010", ["v_writelane_b32 v30, s0, 1", short], 1),
        ("gfx1030", ["v_writelane_b32 v30, s0, 1", short], 0),
    ] {
        assert_eq!(wait_states(processor, pair), expected, "{pair:?} on {processor}");
    }
}

#[test]
fn a_wide_store_keeps_its_data() {
    let store = |offset: &str| format!("buffer_store_dwordx3 v[2:4], off, s[4:7], {offset}");
    for (processor, expected) in
        [("gfx600", [0, 0]), ("gfx900", [1, 0]), ("gfx942", [2, 1]), ("gfx9-4-generic", [2, 1])]
    {
        let first = |offset| {
            if processor == "gfx600" { store(offset).replace("x3 v[2:4]", "x4 v[2:5]") } else { store(offset) }
        };
        assert_eq!(
            ["0", "s9"].map(|offset| wait_states(processor, [&first(offset), "v_mov_b32 v3, 0"])),
            expected,
            "{processor}"
        );
    }
}

#[test]
fn skipping_vector_instructions_takes_time_to_start() {
    for (field, expected) in [("28, 1", 2), ("0, 32", 2), ("0, 4", 0)] {
        let set = format!("s_setreg_b32 hwreg(HW_REG_MODE, {field}), s0");
        assert_eq!(wait_states("gfx900", [&set, "v_mov_b32 v0, 0"]), expected, "{field}");
    }
}
