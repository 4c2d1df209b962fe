//! The walk through the passes in `docs/architecture.md` is the compiler's own output. `GFXC_BLESS=1` rewrites it.
//!
//! A code block after `<!-- after PASS -->` holds the function after that pass, or if it is a `diff`, what changed.

use similar::{Algorithm, ChangeTag};

use crate::{Shell, project, read};

const PAGE: &str = "docs/architecture.md";

fn changed_lines(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let edits = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let changes = edits.iter().flat_map(|edit| edit.iter_changes(&old, &new));
    let changed = changes.filter(|change| change.tag() != ChangeTag::Equal);
    changed.map(|change| format!("{}{}\n", change.tag(), change.value())).collect()
}

#[test]
fn the_walk_shows_every_pass() {
    let log = Shell::new("walk").run("gfxc halvings.ll -mcpu=gfx1100 -print-after-all -o /dev/null 2>&1");
    let (old, mut before) = (read(PAGE), String::new());
    let mut page = old.clone();
    for dump in log.split("; *** After ").skip(1) {
        let (pass, after) = dump.split_once(" ***\n").unwrap();
        let after = format!("{}\n", after.trim_end());
        assert!(page.contains(&format!("`{pass}`")), "{PAGE} does not name `{pass}`");
        match page.find(&format!("<!-- after {pass} -->\n```")) {
            Some(marker) => {
                let fence = marker + page[marker..].find("```").unwrap();
                let start = fence + page[fence..].find('\n').unwrap() + 1;
                let shown =
                    if page[fence..].starts_with("```diff") { changed_lines(&before, &after) } else { after.clone() };
                page.replace_range(start..start + page[start..].find("```").unwrap(), &shown);
            }
            None => assert!(before == after, "{PAGE} does not show what `{pass}` does"),
        }
        before = after;
    }
    assert!(!before.is_empty(), "no pass was printed");
    if std::env::var_os("GFXC_BLESS").is_some() {
        std::fs::write(project().join(PAGE), &page).unwrap();
    }
    assert!(read(PAGE) == page, "{PAGE} is out of date: run `GFXC_BLESS=1 cargo test --test manual walk`");
}
