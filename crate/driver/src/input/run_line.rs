//! The `; RUN: llc ...` line of a lit test, which names a target.

use super::clean::quote_margin;
use super::lines::text_of_lines;

/// The value of `-flag` on the first such line that is for AMD GPUs and stands above the first function.
pub(crate) fn run_line_flag<'a>(source: &'a str, flag: &str) -> Option<&'a str> {
    let header = text_of_lines(source).map(|line| line[quote_margin(line)..].trim());
    let comments = header.take_while(|line| !line.starts_with("define ")).filter_map(|line| line.split_once(';'));
    let commands = comments.filter_map(|(_, comment)| Some(comment.split_once("RUN:")?.1));
    let is_ours = |command: &str| (command.contains("llc") || command.contains("gfxc")) && !command.contains("=r600");
    let mut commands = commands.skip_while(|command| !is_ours(command));

    let mut is_wanted = false;
    loop {
        let command = commands.next()?;
        let before_pipe = command.split('|').next()?;
        // A colour code may follow a word.
        for word in before_pipe.split(|c: char| c.is_whitespace() || c == '\x1b').filter(|word| word.len() > 1) {
            let value = match word.strip_prefix('-').and_then(|word| word.trim_start_matches('-').strip_prefix(flag)) {
                _ if is_wanted => Some(word),
                Some("") => {
                    is_wanted = true;
                    None
                }
                rest => rest.and_then(|rest| rest.strip_prefix('=')),
            };
            if let Some(value) = value {
                return Some(value.trim_matches(['"', '\'']));
            }
        }
        // A backslash carries the command on to the next line.
        if command.contains('|') || !command.ends_with('\\') {
            return None;
        }
    }
}
