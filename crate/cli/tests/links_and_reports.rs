//! `gfxc link`, `unlink`, `stats`, `compare` and `--report`.

mod support;

use support::{VALID, command, feed};

/// The exit code and standard output.
fn gfxc(args: &[&str], base: &str, input: &str) -> (i32, String) {
    let (code, stdout, _) = feed(command().args(args).env("GFXC_BASE_URL", base), input);
    (code, stdout)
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

fn example(name: &str) -> String {
    format!("{}/../../web/examples/{name}.ll", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn stats_hold_a_build_to_its_budgets() {
    let lds = example("11-lds-occupancy");
    let table =
        String::from_utf8(support::gfxc(&["stats", &lds, "--min-occupancy=2", "--max-scratch=0"], "gfx90a").unwrap())
            .unwrap();
    let [headings, row] = [0, 1].map(|line| table.lines().nth(line).unwrap().split_whitespace());
    let cells: Vec<_> = headings.zip(row).collect();
    assert!(
        [("function", "reverse"), ("lds", "32768"), ("occupancy", "2")].iter().all(|cell| cells.contains(cell)),
        "{table}"
    );

    for (flags, complaint) in [
        (&["--min-occupancy=3"][..], "@reverse has 2 waves per SIMD on gfx90a, against --min-occupancy=3"),
        (&["--min-occupancy=2", "--dynamic-lds=4"], "has 1 waves"),
        (&["--min-occupancy=1", "--group-size=64"], "has 0 waves"),
        (&["--max-vgprs=1"], "VGPRs on gfx90a"),
        (&["--max-lds=32767"], "32768 bytes of LDS"),
        (&["--max-vgprs=many"], "invalid value 'many'"),
    ] {
        let said = support::gfxc(&[&["stats", &lds], flags].concat(), "gfx90a").unwrap_err();
        assert!(said.contains(complaint), "{said}");
    }

    let both = support::gfxc_json(&["stats", "--json", &lds], "gfx90a,gfx950").unwrap();
    assert_eq!([0, 1].map(|at| both[at]["functions"][0]["occupancy"].as_u64().unwrap()), [2, 5]);
    let survey = support::gfxc_json(&["stats", "--json", &example("16-matrix")], "all").unwrap();
    let compiled = survey.as_array().unwrap().iter().map(|stats| stats["functions"][0].is_object());
    assert!(compiled.clone().any(|yes| yes) && compiled.clone().any(|yes| !yes));
}

#[test]
fn a_stack_without_a_bound_is_past_any_budget() {
    let words = ["stats", &example("04-recursion"), "--max-scratch=100000"];
    assert!(support::gfxc(&words, "gfx1100/pal").unwrap_err().contains("has no bound"));
    support::gfxc(&[&words[..], &["--recursion-depth=4", "--indirect-callees=miss,@bounce"]].concat(), "gfx1100/pal")
        .unwrap();
}

#[test]
fn explains_and_compares() {
    let spills = example("15-spills");
    let report = support::gfxc_json(&[&spills, "--explain=@spills", "--explain-passes"], "gfx900").unwrap();
    assert_eq!(report["explanation"]["spills"][0]["home"], "scratch");
    assert_eq!(report["explanation"]["passes"][0]["name"], "prepare-module");

    let roomy = std::fs::read_to_string(&spills).unwrap().replace("=\"24\"", "=\"64\"");
    let changes =
        support::gfxc(&["compare", &support::file("roomy.ll", roomy), "--baseline", &spills], "gfx900").unwrap();
    let changes = String::from_utf8(changes).unwrap();
    assert!(changes.lines().any(|line| line.starts_with("scratch") && line.contains(" 0 ")), "{changes}");
    assert!(changes.lines().any(|line| line.starts_with('-') && line.ends_with("; spill")), "{changes}");
    assert!(support::gfxc(&["compare", &spills], "gfx900").unwrap_err().contains("nothing to compare with"));
}
