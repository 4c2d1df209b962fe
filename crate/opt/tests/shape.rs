//! What the passes leave. In `shape/*.ll`, the `; has:` lines must be found in the result in order, and the `; lacks:`
//! lines nowhere. The result ends with the reason for each alloca that was kept.

mod common;

#[test]
fn files_come_out_as_they_say() {
    for (name, text) in common::files("shape") {
        let (module, kept) = common::optimized(&text, true);
        let reasons: Vec<_> = kept.iter().map(|kept| kept.reason).collect();
        let result = format!("{}kept {reasons:?}", gfxc_ir::print_module(&module));
        let lines = |prefix| text.lines().filter_map(move |line| line.trim().strip_prefix(prefix));
        assert!(lines("; has: ").count() > 0, "{name} expects nothing");
        let mut rest = &result[..];
        for wanted in lines("; has: ") {
            rest = rest.split_once(wanted).unwrap_or_else(|| panic!("{name}: `{wanted}` is missing from\n{result}")).1;
        }
        for unwanted in lines("; lacks: ") {
            assert!(!result.contains(unwanted), "{name}: `{unwanted}` is in\n{result}");
        }
    }
}
