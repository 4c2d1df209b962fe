//! From a listing as people paste it, or as `llvm-objdump` prints it, to text that assembles.

use rustc_hash::FxHashSet;

use crate::input::lines::text_of_lines;

#[derive(Default)]
pub(super) struct Tidied {
    pub text: String,
    /// For each line, its number in the input.
    pub origins: Vec<u32>,
    /// For a dump: lines of `text`, each with the first dword that the dump gives for it. Branches are left out.
    pub dwords: Vec<(u32, u32)>,
    /// Those that branches name and the input lacks. They stand at its end.
    pub missing_labels: Vec<String>,
}

impl Tidied {
    fn push(&mut self, line: &str, origin: u32) {
        self.text.extend([line, "\n"]);
        self.origins.push(origin);
    }
}

pub(super) fn tidy(source: &str) -> Tidied {
    let source = source.trim_start_matches('\u{feff}').replace('\u{a0}', " ");
    let is_quoted = text_of_lines(&source).all(|line| line.starts_with('>') || line.trim().is_empty());
    let lines: Vec<&str> = text_of_lines(&source)
        .map(|line| if is_quoted { line.trim_start_matches('>') } else { line })
        .map(|line| if line.trim_start().starts_with("```") { "" } else { line })
        .collect();
    let mut tidied = Tidied::default();
    if lines.iter().any(|line| Dumped::of(line).is_some()) {
        read_dump(&lines, &mut tidied);
    } else {
        for (line, number) in lines.iter().zip(1..) {
            // Compiler Explorer demangles labels.
            let name = line.split(';').next().and_then(|code| code.trim_end().strip_suffix(':'));
            match name.filter(|name| name.contains('(') && name.starts_with(char::is_alphabetic) && !name.contains('"'))
            {
                Some(name) => tidied.push(&format!("\"{name}\":"), number),
                None => tidied.push(line, number),
            }
        }
    }
    add_missing_labels(&mut tidied);
    tidied
}

/// The mnemonic and the operand of a branch.
fn branch(line: &str) -> Option<(&str, &str)> {
    let (mnemonic, rest) = line.trim_start().split_once([' ', '\t'])?;
    let operand = rest.split([';', '/']).next()?.trim();
    (mnemonic == "s_branch" || mnemonic.starts_with("s_cbranch_")).then_some((mnemonic, operand))
}

fn add_missing_labels(tidied: &mut Tidied) {
    let is_name = |name: &&str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|c| c.is_alphanumeric() || "_.$".contains(c))
    };
    // A macro can make any name.
    if tidied.text.contains(".macro") || tidied.text.contains(".irp") {
        return;
    }
    let mut known: FxHashSet<&str> =
        tidied.text.lines().filter_map(|line| Some(line.split_once([':', '='])?.0.trim())).collect();
    let targets = tidied.text.lines().filter_map(|line| Some(branch(line)?.1)).filter(is_name);
    let missing: Vec<String> = targets.filter(|&name| name != "." && known.insert(name)).map(String::from).collect();
    let last = tidied.origins.last().copied().unwrap_or(1);
    missing.iter().for_each(|name| tidied.push(&format!("{name}:"), last));
    tidied.missing_labels = missing;
}

/// An instruction of a dump, such as `s_nop 0   // 000000001600: BF800000`.
struct Dumped<'a> {
    code: &'a str,
    address: u64,
    dword: u32,
}

impl Dumped<'_> {
    fn of(line: &str) -> Option<Dumped<'_>> {
        let (code, comment) = line.split_once("// ")?;
        let (address, dwords) = comment.split_once(": ").filter(|(address, _)| address.len() >= 12)?;
        let (address, dword) =
            (u64::from_str_radix(address, 16).ok()?, u32::from_str_radix(dwords.get(..8)?, 16).ok()?);
        Some(Dumped { code: code.trim(), address, dword })
    }

    /// Where it branches to, unless it has been given a label by hand.
    fn target(&self) -> Option<u64> {
        let (_, operand) = branch(self.code)?;
        let distance = match operand.strip_prefix('L') {
            Some(number) => number.parse::<u32>().ok().map(|_| self.dword as i16)?,
            None => operand.parse::<i32>().ok()? as i16,
        };
        Some(self.address.wrapping_add_signed(4 + 4 * i64::from(distance)))
    }
}

fn read_dump(lines: &[&str], tidied: &mut Tidied) {
    let mut number = 0;
    // Each section of a relocatable object starts at 0.
    for (index, section) in lines.split_inclusive(|line| line.starts_with("Disassembly of section")).enumerate() {
        let label = |address: u64| format!(".L{index}_{address:x}");
        let mut targets: FxHashSet<u64> = section.iter().filter_map(|line| Dumped::of(line)?.target()).collect();
        for line in section {
            number += 1;
            let Some(dumped) = Dumped::of(line) else {
                tidied.push(&heading(line), number);
                continue;
            };
            if targets.remove(&dumped.address) {
                tidied.push(&format!("{}:", label(dumped.address)), number);
            }
            match branch(dumped.code).zip(dumped.target()) {
                Some(((mnemonic, _), target)) => tidied.push(&format!("\t{mnemonic} {}", label(target)), number),
                None => {
                    tidied.push(&format!("\t{}", dumped.code), number);
                    tidied.dwords.push((tidied.origins.len() as u32, dumped.dword));
                }
            }
        }
    }
}

/// A line of a dump that holds no instruction of its own. One that was typed in is kept.
fn heading(line: &str) -> String {
    let symbol = line.trim().trim_start_matches(|digit: char| digit.is_ascii_hexdigit()).trim_start();
    let is_block = |name: &str| name.strip_prefix('L').is_some_and(|number| number.parse::<u32>().is_ok());
    let is_remark = ["file format", "Disassembly of section", "R_AMDGPU_"].iter().any(|words| line.contains(words));
    match symbol.strip_prefix('<').and_then(|rest| rest.strip_suffix(">:")) {
        Some(name) if is_block(name) || name.ends_with(".kd") => String::new(),
        Some(name) => {
            let mut label = String::new();
            gfxc_object::write_symbol_name(name, &mut label);
            label + ":"
        }
        None if is_remark || line.trim() == "..." => format!("; {}", line.trim()),
        None => line.into(),
    }
}
