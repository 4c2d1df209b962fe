//! The crate's parts form layers, and each imports only from those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top down.
const LAYERS: [&str; 14] = [
    "module",
    "single_pass",
    "pipeline",
    "emit",
    "explain",
    "post",
    "regalloc",
    "sched",
    "opt",
    "lower",
    "isel",
    "analysis",
    "mir",
    "target",
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
}

/// What follows the crate's root in each path. A file `depth` modules down also reaches it by that many `super`s.
fn imports(text: &str, depth: usize) -> Vec<&str> {
    let upward = "super::".repeat(depth);
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let rests = code.split("crate::").skip(1).chain(code.split(upward.as_str()).skip(1));
    let names = rests.flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split_once('}').unwrap().0.split(',').map(first_word).collect(),
        None => vec![first_word(rest)],
    });
    names.filter(|name| !name.is_empty()).collect()
}

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let rank = |name: &str| LAYERS.iter().position(|&layer| layer == name);
    let (mut faults, mut count) = (Vec::new(), 0);
    for path in files_in(&root).into_iter().filter(|path| !path.ends_with("lib.rs")) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let own = rank(first_word(&name)).unwrap_or_else(|| panic!("{name} is in no layer"));
        let text = fs::read_to_string(&path).unwrap();
        for import in imports(&text, name.trim_end_matches("/mod.rs").split('/').count()) {
            count += 1;
            faults.extend(rank(import).is_none_or(|theirs| theirs < own).then(|| format!("{name} imports {import}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(count > 100, "only {count} imports were seen");
}

#[test]
fn each_way_to_the_root_is_seen() {
    assert_eq!(
        imports("use crate::{emit, post}; crate::Os::Hsa; super::super::isel::x; super::own", 2),
        ["emit", "post", "Os", "isel"]
    );
}
