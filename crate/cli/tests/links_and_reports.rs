//! `gfxc link`, `gfxc unlink` and `--report`.

use std::io::Write;
use std::process::{Command, Stdio};

const VALID: &str = "define void @f() {\n  ret void\n}\n";

/// The exit code and standard output.
fn gfxc(args: &[&str], base: &str, input: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfxc"));
    command.args(args).env("GFXC_BASE_URL", base).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_links_base_is_the_flag_then_the_variable_then_the_local_page() {
    let cases: [(&[&str], _, _); 3] = [
        (&["link", "-", "--base", "https://a.example/#old"], "https://b.example/", "https://a.example/#v1."),
        (&["link", "-"], "https://b.example/", "https://b.example/#v1."),
        (&["link", "-"], "", "http://127.0.0.1:8080/#v1."),
    ];
    for (args, variable, start) in cases {
        let (_, link) = gfxc(args, variable, VALID);
        assert!(link.starts_with(start), "{link}");
        assert_eq!(gfxc(&["unlink", link.trim()], "", ""), (0, VALID.into()));
    }
}

#[test]
fn bad_ir_gets_a_link_and_a_cut_link_gets_an_error() {
    let (code, link) = gfxc(&["link", "-"], "", "define oops");
    assert_eq!((code, gfxc(&["unlink", "-"], "", &link).1.as_str()), (0, "define oops"));
    assert_eq!(gfxc(&["unlink", &link[..link.len() - 20]], "", ""), (1, String::new()));
}

#[test]
fn a_report_is_json_even_after_an_error() {
    let report = |input| {
        let (code, text) = gfxc(&["-", "--report"], "", input);
        (code, serde_json::from_str::<serde_json::Value>(&text).unwrap())
    };
    let (code, json) = report(VALID);
    assert_eq!((code, json["assembly"].as_str()), (0, Some(gfxc(&["-"], "", VALID).1.as_str())));
    let (code, json) = report("\ndefine oops");
    assert_eq!((code, json["diagnostics"][0]["location"]["start"]["line"].as_u64()), (1, Some(2)));
}
