//! The walk through the passes in `docs/architecture.md` is the compiler's own output. `GFXC_BLESS=1` rewrites it.
//!
//! A code block after `<!-- after PASS -->` holds the function after that pass, or if it is a `diff`, what changed.

use crate::{Shell, project, read};

const PAGE: &str = "docs/architecture.md";

fn changed_lines(before: &str, after: &str) -> String {
    let only_in = |text: &str, other: &str, sign: char| -> String {
        let own = text.lines().filter(|line| !other.lines().any(|known| known == *line));
        own.map(|line| format!("{sign}{line}\n")).collect()
    };
    only_in(before, after, '-') + &only_in(after, before, '+')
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
