//! A listing from anywhere, assembled for the processor that it names, that was asked for, or that fits it.

use gfxc_analysis::Listing;
use gfxc_object::Assembly;

use super::tidy::{Tidied, tidy};
use crate::machine_code::{assemble_lines, wave_size};
use crate::report::Source;
use crate::{Diagnostic, Request, Severity};

/// For code that names no processor, one of each instruction set, the most used first.
const GUESSES: [&str; 15] = [
    "gfx942", "gfx950", "gfx90a", "gfx1100", "gfx1201", "gfx1030", "gfx1150", "gfx908", "gfx906", "gfx1010", "gfx803",
    "gfx700", "gfx600", "gfx1250", "gfx1251",
];

pub struct Reading {
    /// The listing as it was assembled: with labels for a dump's branches, and with macros expanded.
    pub text: String,
    pub assembly: Assembly,
    /// What was assumed.
    pub notes: Vec<Diagnostic>,
    pub(super) processor_source: Source,
    origins: Vec<u32>,
    wave_size: Option<u8>,
}

impl Reading {
    /// Reads the request's source as assembly.
    pub fn new(request: &Request) -> Result<Reading, Vec<Diagnostic>> {
        if request.source.len() > gfxc_ir::limit::INPUT_SIZE {
            let message = format!("the listing is larger than the limit of {} MiB", gfxc_ir::limit::INPUT_SIZE >> 20);
            return Err(vec![Diagnostic::new(Severity::Error, message, None)]);
        }
        let mut tidied = tidy(&request.source);
        let (mut own, mut notes) = (Request::new(std::mem::take(&mut tidied.text)), Vec::new());
        (own.triple, own.cpu, own.mattr) = (request.triple.clone(), request.cpu.clone(), request.mattr.clone());
        let (outcome, processor_source) = match gfxc_object::declared_target(&own.source) {
            Some((triple, id)) => {
                (own.triple, own.cpu) = (triple.into(), id.into());
                (assemble_lines(&own), Source::Input)
            }
            None if own.cpu.is_empty() => (guess(&mut own, &tidied), Source::Default),
            None => (assemble_lines(&own), Source::Request),
        };
        let mut assembly = outcome.map_err(|found| place(found, &tidied.origins))?;

        let processor = assembly.object.target.processor;
        let asked = gfxc_codegen::find_processor(&request.cpu, gfxc_ir::Span::NONE).ok();
        let mut note = |message: String, help: Option<&str>| {
            notes.push(Diagnostic::new(Severity::Note, message, help.map(Into::into)))
        };
        if processor_source == Source::Default {
            note(
                format!("the code names no processor, and is read as {}, which it fits", processor.name),
                Some("choose its own, as timing and occupancy depend on it"),
            );
        } else if let Some(asked) = asked.filter(|asked| asked.processor != processor) {
            note(
                format!("the code is for {}, and is read as that, not as {}", processor.name, asked.processor.name),
                None,
            );
        }
        if let Some(first) = tidied.missing_labels.first() {
            note(format!("a branch to a label that is not here, such as `{first}`, is taken to leave the code"), None);
        }

        if let Some((text, origins)) = assembly.expanded.take() {
            tidied.origins = origins.iter().map(|&line| tidied.origins[line as usize - 1]).collect();
            own.source = text;
            assembly = assemble_lines(&own).map_err(|found| place(found, &tidied.origins))?;
        }
        let wave_size = wave_size(&request.mattr);
        Ok(Reading { text: own.source, assembly, notes, processor_source, origins: tidied.origins, wave_size })
    }

    /// The line of the input that a line of `text` comes from.
    pub fn origin(&self, line: u32) -> Option<u32> {
        self.origins.get(line.checked_sub(1)? as usize).copied()
    }

    pub fn listing(&self) -> Listing<'_> {
        Listing::new(&self.text, &self.assembly, self.wave_size)
    }
}

/// Leaves in the request the first processor that takes the text, and gives a dump's own bytes. If there is none, the
/// error is that of the one that came furthest.
fn guess(request: &mut Request, tidied: &Tidied) -> Result<Assembly, Vec<Diagnostic>> {
    let line_of = |found: &[Diagnostic]| found.first().and_then(|first| first.location).map_or(0, |at| at.start.line);
    let mut best: Option<(u32, &str, Result<Assembly, _>)> = None;
    for name in GUESSES {
        request.cpu = name.into();
        let outcome = assemble_lines(request);
        let rank = match &outcome {
            Ok(assembly) => u32::MAX - mismatches(assembly, tidied),
            Err(found) => line_of(found),
        };
        best = best.filter(|best| best.0 >= rank).or(Some((rank, name, outcome)));
        if rank == u32::MAX {
            break;
        }
    }
    let (_, name, outcome) = best.expect("there are guesses");
    request.cpu = name.into();
    outcome
}

/// In the bits that hold an opcode. The others may differ, as text does not tell what unused fields hold.
fn mismatches(assembly: &Assembly, tidied: &Tidied) -> u32 {
    let differs = |line: &&gfxc_object::Line| {
        let dumped = tidied.dwords.binary_search_by_key(&line.number, |row| row.0).map(|at| tidied.dwords[at].1);
        let own = assembly.bytes_of(line).first_chunk().copied().map(u32::from_le_bytes);
        dumped.ok().zip(own).is_some_and(|(dumped, own)| dumped >> 16 != own >> 16)
    };
    assembly.lines.iter().filter(differs).count() as u32
}

fn place(mut found: Vec<Diagnostic>, origins: &[u32]) -> Vec<Diagnostic> {
    for location in found.iter_mut().filter_map(|diagnostic| diagnostic.location.as_mut()) {
        for position in [&mut location.start, &mut location.end] {
            position.line = origins.get(position.line as usize - 1).or(origins.last()).copied().unwrap_or(1);
        }
    }
    found
}
