//! The links in the manual: those between its pages, and those to the playground.

use std::path::Path;

use crate::{pages, project, read};

#[test]
fn links_between_pages_lead_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for path in pages() {
        let (page, here) = (read(&path), project().join(&path));
        let prose: String = page.split("```").step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { here.clone() } else { here.with_file_name(file) };
            assert!(file.exists(), "{path} links to {target}");
            if !heading.is_empty() {
                let text = std::fs::read_to_string(file).unwrap();
                assert!(text.lines().any(|line| line.starts_with('#') && anchor(line) == heading), "{path}: {target}");
            }
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    for path in pages().iter().filter(|path| Path::new(path) != "README.md") {
        assert!(readme.contains(&format!("]({path}) |")), "the README's table does not list {path}");
    }
}

#[test]
fn links_to_the_playground_open_and_compile() {
    let text: String = pages().iter().map(|path| read(path)).collect();
    let is_whole_link =
        |word: &&str| word.contains("://") && (word.contains("#ir=") || word.contains("#v1.")) && !word.contains('…');
    let links: Vec<&str> = text.split([' ', '\n', '"', '\'']).filter(is_whole_link).collect();
    assert!(!links.is_empty());
    for link in links {
        let request = gfxc_driver::link::decode(link.rsplit("](").next().unwrap()).unwrap().request;
        let report = gfxc_driver::compile(&request);
        assert!(!report.functions.is_empty(), "{link}: {:?}", report.diagnostics);
    }
}
