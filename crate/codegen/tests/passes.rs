//! Runs one pass on each `.mir` file in `passes/PASS/`, and compares the result with the file's own snapshot.
//!
//! ```text
//! ; What the file shows.
//! ; target: gfx900
//! ; limits: 100 3 0          (SGPRs, VGPRs and AGPRs; optional)
//! bb0:
//!   ...
//! ; --- gives ---
//! ```
//! `GFXC_BLESS=1` rewrites what follows the last line. Read the change before you commit it.

use std::fs;
use std::path::Path;

use gfxc_codegen::run_pass;
use gfxc_isa::Target;

const DIVIDER: &str = "; --- gives ---\n";

fn fault_in(pass: &str, path: &Path) -> Option<String> {
    let text = fs::read_to_string(path).unwrap();
    let (input, snapshot) = text.split_once(DIVIDER).unwrap_or((&text, ""));
    let header = |name: &str| input.lines().find_map(|line| line.strip_prefix(name));
    let target = Target::from_id(header("; target: ").expect("a file names its target")).unwrap();
    let limits: Vec<u16> =
        header("; limits: ").unwrap_or("100 256 0").split(' ').map(|it| it.parse().unwrap()).collect();
    let limits = limits.try_into().unwrap();

    let result = run_pass(pass, input, target, limits);
    let output = result.clone().unwrap_or_else(|fault| format!("error: {fault}\n"));
    if result.is_err() != (pass == "verify") {
        return Some(format!("only the verifier's files are to be refused, and all of those:\n{output}"));
    }
    if result.is_ok() && run_pass("verify", &output, target, limits).as_ref() != Ok(&output) {
        return Some(format!("the result does not read back as itself:\n{output}"));
    }
    if std::env::var_os("GFXC_BLESS").is_some() {
        fs::write(path, format!("{input}{DIVIDER}{output}")).unwrap();
        return None;
    }
    (output != snapshot).then(|| format!("the snapshot differs from:\n{output}"))
}

#[test]
fn each_pass_gives_its_snapshots() {
    let list = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let (mut faults, mut count) = (Vec::new(), 0);
    for folder in list(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")) {
        for path in list(&folder) {
            let fault = fault_in(folder.file_name().unwrap().to_str().unwrap(), &path);
            faults.extend(fault.map(|fault| format!("{}: {fault}", path.display())));
            count += 1;
        }
    }
    assert!(count > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
