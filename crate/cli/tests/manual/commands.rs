//! The commands that the manual and `--help` show.

use crate::{Shell, blocks, pages, read};

#[test]
fn the_manuals_commands_run() {
    let mut count = 0;
    for path in pages() {
        let (page, shell) = (read(&path), Shell::new(&path));
        for block in blocks(&page, "sh") {
            let is_run = |line: &&str| ["gfxc ", "llc ", "clang "].iter().any(|program| line.starts_with(program));
            for line in block.replace("\\\n", " ").lines().filter(is_run) {
                shell.run(line.split(" | jq ").next().unwrap());
                count += 1;
            }
        }
    }
    assert!(count >= 15, "only {count} commands were found");
}

#[test]
fn the_examples_in_the_help_run_and_its_flags_are_in_the_manual() {
    let shell = Shell::new("help");
    let help = shell.run("gfxc --help");
    let examples: Vec<_> =
        help.split_once("Examples:\n").unwrap().1.lines().take_while(|line| !line.is_empty()).collect();
    assert!(examples.len() > 3);
    examples.iter().for_each(|example| _ = shell.run(example));

    let page = read("docs/command-line.md");
    let commands = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.starts_with("  help"));
    let helps = commands.map(|line| shell.run(&format!("gfxc {} --help", line.split_whitespace().next().unwrap())));
    let all: String = helps.chain([help.clone()]).collect();
    let words = all.lines().filter_map(|line| line.split_whitespace().find(|word| !word.ends_with(',')));
    let flags: Vec<_> = words.filter(|word| word.starts_with('-')).map(|word| word.trim_start_matches('-')).collect();
    assert!(flags.len() > 40, "{flags:?}");
    for flag in flags {
        assert!(page.contains(&format!("-{flag}`")), "docs/command-line.md does not list -{flag}");
    }
}

#[test]
fn gfxc_stands_in_for_llc_in_a_lit_test() {
    let shell = Shell::new("lit");
    let test = read("docs/examples/lit.ll");
    let commands: Vec<_> =
        test.lines().filter_map(|line| Some(line.strip_prefix("; RUN:")?.replace("%s", "lit.ll"))).collect();
    commands.iter().for_each(|command| _ = shell.run(command));
    shell.run("sed 's/= fmul/= fadd/' lit.ll > other.ll");
    let said = shell.try_run(&commands[0].replace("< lit.ll", "< other.ll")).unwrap_err();
    assert!(said.contains("expected string not found"), "{said}");
}

#[test]
fn the_launch_file_that_is_shown_is_the_example() {
    assert_eq!(blocks(&read("docs/formats.md"), "json"), [read("docs/examples/launch.json")]);
}
