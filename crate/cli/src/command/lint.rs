//! `gfxc lint`: holds machine code to the hardware's rules along every path.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use gfxc_sim::{Finding, Site};
use serde_json::{Value, json};

use crate::machine_code::Code;
use crate::program::Loaded;
use crate::target::TargetFlags;
use crate::{Failed, Result, fail, files, machine_code};

#[derive(clap::Args)]
pub struct Flags {
    /// A listing, code object, bundle or library; or IR, for gfxc's own code
    #[arg(value_name = "FILE")]
    input: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(Flags { input, json: as_json, target }: Flags) -> Result<()> {
    let mut request = target.request();
    let programs = if machine_code::is_machine_code(&input) {
        Loaded::all(Code::read(&input, &request)?, &input, &request)?
    } else {
        request.source = target.front_end.read(&input, &request)?;
        vec![Loaded::compiled(&input, &request)?]
    };
    let functions: Vec<_> = programs.iter().flat_map(|loaded| gfxc_sim::lint(&loaded.program)).collect();
    let instructions: usize = functions.iter().map(|function| function.instructions).sum();
    let unreadable: Vec<&Site> = functions.iter().filter_map(|function| function.unreadable.as_ref()).collect();
    if instructions == 0 && unreadable.is_empty() {
        return Err(fail(format!("`{}` holds no instructions", input.display()), None));
    }
    // Only a listing has lines, and it is one program.
    let teller = Teller { path: &input, line_of: &programs[0].line_finder() };
    let findings = || functions.iter().flat_map(|function| function.findings.iter().map(|own| (&*function.name, own)));

    let mut text = String::new();
    if as_json {
        let report = json!({
            "functions": functions.len(),
            "instructions": instructions,
            "findings": findings().map(|(function, finding)| teller.json(function, finding)).collect::<Vec<_>>(),
            "unreadable": unreadable.iter().map(|site| &site.place).collect::<Vec<_>>(),
        });
        _ = writeln!(text, "{report}");
    } else {
        findings().for_each(|(_, finding)| text += &teller.text(finding));
        for site in &unreadable {
            _ = writeln!(
                text,
                "{}: {site} is no instruction of this processor, so what follows was not read",
                input.display()
            );
        }
        let counts = [(findings().count(), "finding"), (instructions, "instruction"), (functions.len(), "function")];
        let [findings, instructions, functions] = counts.map(|(count, noun)| counted(count, noun));
        _ = writeln!(text, "{findings} in {instructions} of {functions}");
    }
    files::write_stdout(&text)?;
    if findings().next().is_none() && unreadable.is_empty() { Ok(()) } else { Err(Failed) }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Writes the findings in one file.
pub(super) struct Teller<'a> {
    pub path: &'a Path,
    pub line_of: &'a dyn Fn(u64) -> Option<u32>,
}

impl Teller<'_> {
    pub fn text(&self, Finding { rule, what, at, first }: &Finding) -> String {
        let line = |site: &Site, before: &str| {
            (self.line_of)(site.address).map_or(String::new(), |line| format!("{before}{line}"))
        };
        let kind = if rule.is_erratum { "erratum" } else { "hazard" };
        let mut text = format!("{}{}: {kind} {}: {what}\n", self.path.display(), line(at, ":"), rule.name);
        first.iter().for_each(|first| _ = writeln!(text, "    after: {first}{}", line(first, ", line ")));
        _ = writeln!(text, "    here: {at}\n    cure: {}\n    source: {}", rule.cure, rule.source);
        text
    }

    pub fn site(&self, site: &Site) -> Value {
        json!({ "instruction": site.instruction, "place": site.place, "line": (self.line_of)(site.address) })
    }

    pub fn json(&self, function: &str, Finding { rule, what, at, first }: &Finding) -> Value {
        let site = |site: &Site| self.site(site);
        json!({
            "function": function, "rule": rule.name, "erratum": rule.is_erratum, "what": what,
            "at": site(at), "first": first.as_ref().map(site), "cure": rule.cure, "source": rule.source,
        })
    }
}
