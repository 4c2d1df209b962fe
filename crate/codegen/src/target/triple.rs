//! Reads triples and processor names, as people and today's LLVM spell them.

use std::ops::RangeInclusive;

use gfxc_ir::{Diagnostic, Span, nearest};
use gfxc_isa::InstructionSet::{self, *};
use gfxc_isa::{PROCESSORS, Processor, Target};

use crate::target::Os;

const SUPPORTED: &str = "gfxc compiles for gfx600 to gfx1251";

/// Versions in a triple that name a family: the processor that stands for it, and its members.
const FAMILIES: [(&str, &str, RangeInclusive<InstructionSet>); 10] = [
    ("6", "gfx600", Gfx6..=Gfx6),
    ("7", "gfx700", Gfx7..=Gfx7),
    ("8", "gfx801", Gfx8..=Gfx8),
    ("9", "gfx9-generic", Gfx9Generic..=Gfx906),
    ("9.4", "gfx9-4-generic", Gfx94Generic..=Gfx950),
    ("10", "gfx10-1-generic", Gfx1010..=Gfx1011),
    ("10.1", "gfx10-1-generic", Gfx1010..=Gfx1011),
    ("10.3", "gfx10-3-generic", Gfx1030..=Gfx1030),
    ("11", "gfx11-generic", Gfx11..=Gfx1150),
    ("12", "gfx12-generic", Gfx12..=Gfx12),
];

/// Names that LLVM has dropped, and the processor that took the place of each.
const RETIRED: [(&str, &str); 6] = [
    ("gfx800", "gfx802"),
    ("gfx804", "gfx803"),
    ("gfx901", "gfx900"),
    ("gfx903", "gfx902"),
    ("gfx940", "gfx942"),
    ("gfx941", "gfx942"),
];

/// What a triple says.
pub struct Triple {
    /// With the architecture spelt `amdgcn`, as LLVM 22's tools need it, and without a processor.
    pub name: String,
    pub os: Os,
    /// The processor or target ID that it names, which gfxc may lack.
    pub processor: Option<String>,
    /// The instruction sets of its members, if it names a whole family.
    family: Option<RangeInclusive<InstructionSet>>,
}

impl Triple {
    /// Reads `amdgcn-amd-amdhsa`, `amdgpu9.0a-amd-amdhsa`, `amdgpu11-amd-amdpal` or `amdgcn-amd-amdhsa--gfx90a`.
    pub fn parse(text: &str, span: Span) -> Result<Triple, Diagnostic> {
        let foreign = || {
            Diagnostic::error(span, format!("the triple `{text}` is not that of an AMD GCN, RDNA or CDNA GPU"))
                .with_help("make the IR for amdgcn-amd-amdhsa, amdgcn-amd-amdpal or amdgcn-mesa-mesa3d")
        };
        let (architecture, rest) = text.split_once('-').unwrap_or((text, "-"));
        let (mut processor, family) = match architecture {
            "amdgcn" | "amdgpu" => (None, None),
            _ => {
                let version = architecture.strip_prefix("amdgpu").ok_or_else(foreign)?;
                match FAMILIES.into_iter().find(|(name, ..)| *name == version) {
                    Some((_, default, members)) => (Some(default.to_string()), Some(members)),
                    None => (Some(processor_of_version(version).ok_or_else(foreign)?), None),
                }
            }
        };
        let (rest, family) = match rest.find("-gfx") {
            Some(at) => {
                processor = Some(rest[at + 1..].to_string());
                (rest[..at].strip_suffix('-').unwrap_or(&rest[..at]), None)
            }
            None => (rest, family),
        };
        let os = Os::of_triple(text);
        let misspelt = |part| nearest(part, &mut ["amdhsa", "amdpal", "mesa3d"].into_iter()).map(|name| (part, name));
        if let Some((part, name)) = rest.split('-').find_map(misspelt).filter(|_| os == Os::None) {
            let error = Diagnostic::error(span, format!("`{part}` in the triple is not an OS that gfxc knows"));
            return Err(error.with_help(format!("did you mean `{name}`?")));
        }
        Ok(Triple { name: format!("amdgcn-{rest}"), os, processor, family })
    }

    /// Whether code for this processor is code for this triple.
    pub fn covers(&self, processor: &Processor) -> bool {
        match (&self.family, &self.processor) {
            (Some(members), _) => members.contains(&processor.instruction_set),
            (None, Some(id)) => Target::from_id(id).is_some_and(|target| target.processor == processor),
            (None, None) => true,
        }
    }
}

/// `12.50` is gfx1250; `12.5` and `13` are generic targets.
fn processor_of_version(version: &str) -> Option<String> {
    let (major, minor) = version.split_once('.').unwrap_or((version, ""));
    major.parse::<u8>().ok()?;
    Some(match minor.len() {
        0 => format!("gfx{major}-generic"),
        1 => format!("gfx{major}-{minor}-generic"),
        _ => format!("gfx{major}{minor}"),
    })
}

/// Reads a processor's name, a target ID or a product's name, in either case.
pub fn find_processor(name: &str, span: Span) -> Result<Target, Diagnostic> {
    let simple = |text: &str| text.to_ascii_lowercase().replace([' ', '_'], "");
    let wanted = simple(name);
    let product =
        || PROCESSORS.iter().find(|processor| processor.products.iter().any(|product| simple(product) == wanted));
    Target::from_id(&wanted).or_else(|| product().map(Target::new)).ok_or_else(|| unknown(name, &wanted, span))
}

fn unknown(name: &str, id: &str, span: Span) -> Diagnostic {
    let processor = id.split(':').next().unwrap_or(id);
    if let Some((_, successor)) = RETIRED.iter().find(|(retired, _)| *retired == processor) {
        let error = Diagnostic::error(span, format!("LLVM has retired the processor `{processor}`"));
        return error.with_help(format!("choose `{successor}`, which took its place"));
    }
    let mut names = PROCESSORS.iter().flat_map(|processor| processor.aliases.iter().copied().chain([processor.name]));
    let help = match nearest(processor, &mut names) {
        Some(nearest) if nearest == processor => "after the name may come `:sramecc` and `:xnack`, with + or -".into(),
        Some(nearest) if !is_newer(processor) => format!("did you mean `{nearest}`?"),
        _ => SUPPORTED.into(),
    };
    Diagnostic::error(span, format!("`{name}` is not a processor that gfxc knows")).with_help(help)
}

/// A real processor that came after ours is no misspelling, and code for its neighbour would not run on it.
fn is_newer(name: &str) -> bool {
    ["gfx1154", "gfx117", "gfx11-7", "gfx125", "gfx12-5", "gfx13"].iter().any(|prefix| name.starts_with(prefix))
}
