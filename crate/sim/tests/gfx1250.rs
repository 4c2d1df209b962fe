//! What gfx1250 adds gives the results that were worked out by hand, in llc's code and in the interpreter.

mod support;

use gfxc_sim::{Launch, Stop, Verdict};

const IR: &str = include_str!("inputs/gfx1250.ll");
const ONE_WAVE: &str = r#""group_size": [32, 1, 1]"#;

fn launch(kernel: &str, grid: &str) -> Launch {
    let arguments =
        format!(r#"{{"type": "i32", "zeros": 64}}, {{"type": "i32", "buffer": {:?}}}"#, Vec::from_iter(0..64));
    Launch::from_json(&format!(r#"{{"kernel": "{kernel}", {grid}, "args": [{arguments}]}}"#)).unwrap()
}

#[test]
fn both_judges_give_the_known_answers() {
    let (module, program) = (support::module(IR), support::compiled_by_llc(IR, "gfx1250"));
    for (kernel, grid, start) in [
        ("asynchronous", ONE_WAVE, &[1, 0, 3, 2][..]),
        ("tensor", ONE_WAVE, &[0, 1, 2, 0, 16, 17, 18, 0]),
        ("named_barrier", r#""group_size": [64, 1, 1]"#, &[32, 33, 34]),
        ("clusters", r#""groups": [6, 1, 1], "cluster": [3, 1, 1]"#, &[0, 1, 2, 10, 11, 12, 0]),
        ("neighbours_stack", ONE_WAVE, &[9, 9, 9, 9]),
        ("long_buffer", ONE_WAVE, &[1, 2, 3, 1, 1]),
    ] {
        let launch = launch(kernel, grid);
        let output = gfxc_sim::run(&program, None, &launch).unwrap();
        assert_eq!(Vec::from_iter(output.buffers[0].1.iter().take(start.len())), start, "{kernel}");
        let verdict = gfxc_sim::check_launch(&module, &program, module.find_function(kernel).unwrap(), &launch).verdict;
        assert!(matches!(verdict, Verdict::Agree), "{kernel}: {verdict}");
    }
}

#[test]
fn a_copy_into_lds_is_waited_for() {
    let hasty = Vec::from_iter(IR.lines().filter(|line| !line.contains("s.wait."))).join("\n");
    let program = support::compiled_by_llc(&hasty, "gfx1250");
    for kernel in ["asynchronous", "tensor"] {
        let stop = gfxc_sim::run(&program, None, &launch(kernel, ONE_WAVE)).err();
        assert!(matches!(&stop, Some(Stop::Fault(what)) if what.contains("LoadToLDS")), "{kernel}: {stop:?}");
    }
}
