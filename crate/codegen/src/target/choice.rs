//! Works out the triple, processor and features from the flags and from what the IR says.

use gfxc_ir::{Diagnostic, Function, Module, Span};
use gfxc_isa::{Features, Processor, Target, Treatment};

use super::features::parse_feature;
use super::triple::{Triple, find_processor};
use crate::target::Os;

const DEFAULT_PROCESSOR: &str = "gfx900";

/// Where a setting came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Flag,
    Input,
    Default,
}

#[derive(Clone, Debug)]
pub struct TargetChoice {
    pub triple: String,
    pub triple_source: Source,
    pub os: Os,
    /// With the wave size and modes of `features`.
    pub target: Target,
    pub processor_source: Source,
    /// The module's features, as in `+wavefrontsize64`.
    pub features: Vec<String>,
    pub code_object_version: u32,
}

fn split_features(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|feature| !feature.is_empty())
}

/// `flags` are `-mtriple`, `-mcpu` and `-mattr`, each empty if it was not given.
pub fn choose_target(module: &Module, flags: [&str; 3], diagnostics: &mut Vec<Diagnostic>) -> Option<TargetChoice> {
    choose(module, flags, diagnostics).map_err(|error| diagnostics.push(error)).ok()
}

fn choose(
    module: &Module,
    [triple, cpu, mattr]: [&str; 3],
    notes: &mut Vec<Diagnostic>,
) -> Result<TargetChoice, Diagnostic> {
    let own_triple = module.triple.as_deref().filter(|triple| !triple.is_empty());
    let is_graphics = || module.functions.values().any(|function| function.conv.is_shader() || function.conv.is_gfx());
    let (triple, triple_source) = match (triple, own_triple) {
        ("", Some(own)) => (own, Source::Input),
        ("", None) => (if is_graphics() { Os::Pal } else { Os::Hsa }.triple(), Source::Default),
        _ => (triple, Source::Flag),
    };
    let triple_span = if triple_source == Source::Input { module.triple_span } else { Span::NONE };
    let triple = Triple::parse(triple, triple_span)?;
    let flagged_triple = Some(&triple).filter(|_| triple_source == Source::Flag);
    let (target, processor_source) = choose_processor(module, cpu, flagged_triple, notes)?;
    let features: Vec<String> = split_features(mattr).map(String::from).collect();
    let code_object_version = code_object_version(module, target.processor, notes)?;
    let Triple { name: triple, os, .. } = triple;

    let mut choice =
        TargetChoice { triple, triple_source, os, target, processor_source, features, code_object_version };
    choice.apply_module_features(module, notes)?;
    choice.target.wave_size = choice.wave_size(None)?;
    Ok(choice)
}

/// In order of rank: `-mcpu`, `-mtriple`, `"target-cpu"` and the module's triple. A triple that names a family leaves
/// the choice of a member to what ranks below it.
fn choose_processor(
    module: &Module,
    cpu: &str,
    flagged_triple: Option<&Triple>,
    notes: &mut Vec<Diagnostic>,
) -> Result<(Target, Source), Diagnostic> {
    let is_name = |name: &str| !name.is_empty() && !name.starts_with("generic");
    let defined = module.functions.values().filter(|function| function.is_definition);
    let named = defined.filter_map(|function| Some((function.attrs.string("target-cpu")?, function.global.span)));
    let mut named = named.filter(|(name, _)| is_name(name));
    let own_triple = module.triple.as_deref().and_then(|triple| Triple::parse(triple, Span::NONE).ok());
    let of_own_triple = own_triple.as_ref().and_then(|triple| triple.processor.as_deref());
    let own = named.clone().next().or(of_own_triple.zip(Some(module.triple_span)));
    let allows_own =
        |triple: &&Triple| own.and_then(|(name, _)| Processor::by_name(name)).is_some_and(|own| triple.covers(own));
    let of_flagged_triple = flagged_triple.filter(|triple| !allows_own(triple)).and_then(|it| it.processor.as_deref());

    let (target, source) = match (Some(cpu).filter(|cpu| is_name(cpu)).or(of_flagged_triple), own) {
        (Some(name), _) => (find_processor(name, Span::NONE)?, Source::Flag),
        (None, Some((name, span))) => (find_processor(name, span)?, Source::Input),
        (None, None) => (find_processor(DEFAULT_PROCESSOR, Span::NONE)?, Source::Default),
    };
    let triples = [(own_triple.as_ref(), module.triple_span), (flagged_triple, Span::NONE)];
    let other_triple = triples.into_iter().find_map(|(triple, span)| {
        Some((triple.filter(|triple| !triple.covers(target.processor))?.processor.as_deref()?, span))
    });
    let other_function = named.find(|(name, _)| Processor::by_name(name) != Some(target.processor));
    if let Some((name, span)) = other_function.or(other_triple) {
        let chosen = target.processor.name;
        let message = format!("this was made for {name}, and is compiled for {chosen} without the features of {name}");
        notes.push(Diagnostic::note(span, message));
    }
    Ok((target, source))
}

fn code_object_version(module: &Module, processor: &Processor, notes: &mut Vec<Diagnostic>) -> Result<u32, Diagnostic> {
    let flag = module.flag("amdhsa_code_object_version").or_else(|| module.flag("amdgpu_code_object_version"));
    match flag.and_then(|id| module.md_int(id)).map_or(6, |version| version / 100) {
        version @ (4 | 5) if processor.is_generic() => {
            let message =
                format!("{} needs code object version 6, which is used in place of {version}", processor.name);
            notes.push(Diagnostic::note(Span::NONE, message));
            Ok(6)
        }
        version @ 4..=6 => Ok(version as u32),
        version => {
            let error = Diagnostic::error(Span::NONE, format!("the module asks for code object version {version}"));
            Err(error.with_help("set the module flag amdhsa_code_object_version to 400, 500 or 600"))
        }
    }
}

impl TargetChoice {
    /// A function's own features, less those that only restate the processor that it was made for.
    pub fn features_of<'a>(&self, function: &'a Function) -> impl Iterator<Item = (&'a str, bool)> + use<'a> {
        let made_for = function
            .attrs
            .string("target-cpu")
            .and_then(Processor::by_name)
            .filter(|&other| other != self.target.processor);
        let old_default = made_for
            .map(|old| if old.features.contains(Features::WAVE32) { "wavefrontsize32" } else { "wavefrontsize64" });
        let is_inherited = move |name: &str, is_on: bool| {
            let is_restated = made_for.is_some_and(|old| old.implies(name) == Some(is_on));
            (is_on && old_default == Some(name)) || (is_restated && (is_on || Treatment::of(name) != Treatment::Mode))
        };
        let features = split_features(function.attrs.string("target-features").unwrap_or_default()).map(parse_feature);
        features.filter(move |&(name, is_on)| !is_inherited(name, is_on))
    }

    /// For use before conflicts have been reported.
    pub fn wave_size_of(&self, function: &Function) -> u8 {
        self.wave_size(Some(function)).unwrap_or(self.target.wave_size)
    }

    pub fn wave_size(&self, function: Option<&Function>) -> Result<u8, Diagnostic> {
        let module_features = self.features.iter().map(|feature| (parse_feature(feature), "-mattr"));
        let own = function
            .into_iter()
            .flat_map(|function| self.features_of(function))
            .map(|feature| (feature, "its target-features"));
        let (mut askers, mut refused) = ([None; 2], [false; 2]);
        for ((name, is_on), source) in module_features.chain(own) {
            if let Some(size) = ["wavefrontsize32", "wavefrontsize64"].iter().position(|&size| size == name) {
                askers[size] = is_on.then_some(source);
                refused[size] = !is_on;
            }
        }
        let (span, who) = function.map_or((Span::NONE, "the module".into()), |function| {
            (function.global.span, format!("@{}", function.global.name))
        });
        match askers {
            [Some(source), _] if !self.target.has(Features::WAVE32) => {
                let message = format!(
                    "{who} gets +wavefrontsize32 from {source}, but {} has only wave64",
                    self.target.processor.name
                );
                Err(Diagnostic::error(span, message).with_help("drop the feature, or choose gfx1010 or later"))
            }
            [_, Some(source)] if !self.target.has(Features::WAVE64) => {
                let message = format!(
                    "{who} gets +wavefrontsize64 from {source}, but {} has only wave32",
                    self.target.processor.name
                );
                Err(Diagnostic::error(span, message).with_help("drop the feature, or choose a processor up to gfx1201"))
            }
            [Some(first), Some(second)] => {
                let message = format!("{who} gets +wavefrontsize32 from {first} and +wavefrontsize64 from {second}");
                Err(Diagnostic::error(span, message).with_help("a function has one wave size: drop one of the two"))
            }
            // To turn both sizes off is to leave the choice open.
            [None, None] if refused != [true, false] || !self.target.has(Features::WAVE64) => {
                Ok(Target::new(self.target.processor).wave_size)
            }
            [asks_32, _] => Ok(if asks_32.is_some() { 32 } else { 64 }),
        }
    }
}
