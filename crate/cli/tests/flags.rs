//! Flags and exit codes.

mod support;

use std::io::Write;
use std::process::{Command, Stdio};

use support::{VALID, command, feed};

/// The exit code and standard error.
fn gfxc(args: &[&str], input: &str) -> (i32, String) {
    let (code, _, stderr) = feed(command().args(args), input);
    (code, stderr)
}

#[test]
fn flags_are_taken_in_all_of_llcs_spellings() {
    let flags =
        ["--verify", "-", "--mcpu", "gfx900", "-mtriple=amdgcn", "-march=amdgcn", "-O=1", "-verify-machineinstrs"];
    assert_eq!(gfxc(&flags, VALID), (0, String::new()));
}

#[test]
fn the_last_level_wins() {
    let source = "define i32 @f(i32 %x) { %p = alloca i32, addrspace(5)
        store i32 %x, ptr addrspace(5) %p
        %y = load i32, ptr addrspace(5) %p
        ret i32 %y }";
    let assembly = |flags: &[&str]| feed(command().args(flags), source).1;
    let [plain, optimised] = ["-O0", "-O2"].map(|flag| assembly(&[flag]));
    assert_ne!(plain, optimised);
    assert_eq!(assembly(&["-O2", "-O0"]), plain);
    assert_eq!(assembly(&["-O", "0", "--O3"]), optimised);
    assert!(gfxc(&["-Os"], VALID).1.starts_with("error: invalid value 's' for '-O"));
}

#[test]
fn a_switch_may_say_whether_it_is_on() {
    assert_eq!(gfxc(&["-verify-machineinstrs=1", "-print-after-all", "-print-after-all=0"], VALID), (0, String::new()));
    assert!(gfxc(&["-print-after-all=true"], VALID).1.contains("*** After"));
    assert!(gfxc(&["--report=out.json"], VALID).1.starts_with("error: unexpected value 'out.json' for '--report'"));
}

#[test]
fn a_misspelt_flag_gets_a_suggestion() {
    let (code, stderr) = gfxc(&["-mcpuu=gfx900"], VALID);
    assert!(code == 1 && stderr.contains("a similar argument exists: '--mcpu'"), "{stderr}");
}

#[test]
fn a_value_may_start_with_a_dash_and_features_add_up() {
    let flags = ["-mcpu=gfx900", "-mcpu", "gfx90a", "-mattr", "-xnack", "--mattr=+sramecc", "--o", "-"];
    assert!(feed(command().args(flags), VALID).1.contains("gfx90a:sramecc+:xnack-"));
    let (code, table, _) = feed(command().args(["stats", "-mcpu=gfx900", "-mcpu=gfx90a", "-mix", "-mix"]), VALID);
    assert!(code == 0 && table.contains("gfx90a") && table.contains("valu"), "{table}");
}

#[test]
fn a_flag_that_would_change_the_code_gets_a_warning() {
    let (code, stderr) = gfxc(&["-verify", "-amdgpu-sdwa-peephole=0"], VALID);
    assert_eq!(code, 0);
    assert!(stderr.starts_with("warning: `-amdgpu-sdwa-peephole` is ignored"), "{stderr}");
}

#[test]
fn a_failed_compile_leaves_the_output_file_alone() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("kept.s");
    std::fs::write(&path, "before").unwrap();
    let (code, stderr) = gfxc(&["-", "-o", path.to_str().unwrap()], "define void @f() {");
    assert_eq!(code, 1);
    assert!(stderr.contains("<stdin>:1:19"), "{stderr}");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "before");
}

#[test]
fn llcs_other_flags_may_have_a_value_after_a_space() {
    let flags = ["-global-isel-abort", "0", "-x", "ir", "\u{2013}mcpu=gfx942", "-filetype=null"];
    assert_eq!(gfxc(&flags, VALID), (0, String::new()));
    let (code, stderr) = gfxc(&["-frame-pointer", "all", "-"], VALID);
    assert!(code == 0 && stderr.starts_with("warning: `-frame-pointer` is ignored"), "{stderr}");
}

#[test]
fn a_misspelt_command_gets_a_suggestion() {
    assert!(gfxc(&["chek", "f.ll"], "").1.ends_with("did you mean `check`?\n"));
}

#[test]
fn the_output_never_replaces_the_input() {
    let path = format!("{}/own-output.ll", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, VALID).unwrap();
    assert!(gfxc(&[&path, "-o", &path.replace("/own", "/./own")], "").1.contains("would replace the input"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), VALID);
}

#[test]
#[cfg(unix)]
fn nor_does_it_through_a_symbolic_link() {
    let path = support::file("linked-input.ll", VALID);
    let link = path.replace("linked-input.ll", "link-to-input.ll");
    _ = std::fs::remove_file(&link);
    std::os::unix::fs::symlink(&path, &link).unwrap();
    for [input, output] in [[&path, &link], [&link, &path]] {
        assert!(gfxc(&[input, "-o", output], "").1.contains("would replace the input"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), VALID);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
    let (code, stderr) = gfxc(&["-o", "/dev/full"], VALID);
    assert!(code == 1 && stderr.starts_with("error: cannot write `/dev/full`"), "{stderr}");

    let mut child = command().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    child.stdin.take().unwrap().write_all(VALID.replace("() {", "() #0 {").as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn colour_follows_the_usual_variables() {
    for word in ["-mcpu", "no-such-file.ll"] {
        let is_coloured = |no_colour| {
            let output = command().arg(word).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_colour).output().unwrap();
            output.stderr.contains(&0x1b)
        };
        assert_eq!([is_coloured(""), is_coloured("1")], [true, false], "{word}");
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$("$0" completions bash)"; COMP_WORDS=(gfxc {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _gfxc gfxc "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}""#
        );
        let output = Command::new("bash").args(["-c", &script, env!("CARGO_BIN_EXE_gfxc")]).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!(complete("unl"), "unlink\n");
    assert_eq!(complete("f.ll --mt"), "--mtriple\n");
    assert_eq!(complete("stats --mcpu gfx94"), "gfx942\n");
    assert_eq!(complete("--filetype h"), "hsaco\n");
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    // Enough instructions, in kernels of different sizes, for several threads to start.
    let kernel = |number: usize| {
        let steps: String =
            (0..400 + number).map(|step| format!("%x{} = mul i32 %x{step}, %x{step}\n", step + 1)).collect();
        let store = format!("store i32 %x{}, ptr addrspace(1) %out", 400 + number);
        format!(
            "define amdgpu_kernel void @k{number}(ptr addrspace(1) %out, i32 %x0) {{\n{steps}{store}\nret void\n}}\n"
        )
    };
    let source: String = (0..20).map(kernel).collect();
    let compile = |flags: &[&str]| feed(command().args(["-", "-mcpu=gfx1100"]).args(flags), &source);

    let alone = compile(&["-threads=1"]);
    assert_eq!((alone.0, alone.1.matches("s_endpgm").count()), (0, 20), "{}", alone.2);
    assert!(compile(&["-threads=4"]) == alone && compile(&[]) == alone);
}

#[test]
fn callers_learn_the_same_of_their_callees_on_any_number_of_threads() {
    // Each keeps a value across calls of the two before it. Every fifth is in a cycle with the next.
    let function = |number: usize| {
        let steps: String = (0..300).map(|step| format!("%x{} = mul i32 %x{step}, %x{step}\n", step + 1)).collect();
        let callees = [number.checked_sub(1), number.checked_sub(2), number.is_multiple_of(5).then_some(number + 1)];
        let calls: String = callees.iter().flatten().map(|callee| format!("call i32 @f{callee}(i32 %x0)\n")).collect();
        format!("define hidden i32 @f{number}(i32 %x0) noinline {{\n{steps}{calls}ret i32 %x300\n}}\n")
    };
    let source: String = (0..20).map(function).collect();
    let compile = |threads: &str| feed(command().args(["-", "-mcpu=gfx1100", threads]), &source);

    let alone = compile("-threads=1");
    assert_eq!((alone.0, alone.1.matches("s_swappc").count()), (0, 41), "{}", alone.2);
    assert!(compile("-threads=2") == alone && compile("-threads=7") == alone);
}
