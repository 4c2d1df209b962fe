//! Applies `-mattr`, `"target-features"` and the module's flags to a target, and reports what cannot be obeyed.

use gfxc_ir::{Diagnostic, Function, Module, Span, nearest};
use gfxc_isa::{FeatureError, Features, PROCESSORS, Setting, Target, llvm_feature_names};

use super::TargetChoice;
use crate::target::Os;

/// What HSA's run time provides.
const ON_FOR_HSA: [&str; 3] = ["flat-for-global", "trap-handler", "unaligned-access-mode"];

/// Picks one of the two modes that are part of the target ID, and so hold for the whole module.
type IdMode = fn(&mut Target) -> &mut Setting;
const ID_MODES: [(&str, IdMode); 2] =
    [("sramecc", |target| &mut target.sramecc), ("xnack", |target| &mut target.xnack)];

/// Caller and callee must agree on these, as they decide where the stack and the ids are found.
pub const CALL_FEATURES: [(&str, Features); 2] =
    [("enable-flat-scratch", Features::FLAT_SCRATCH_ABI), ("architected-sgprs", Features::ARCHITECTED_SGPRS)];

/// A feature's name, and whether it is turned on.
pub fn parse_feature(feature: &str) -> (&str, bool) {
    feature.strip_prefix('-').map_or((feature.trim_start_matches('+'), true), |name| (name, false))
}

fn spelling(name: &str, is_on: bool) -> String {
    format!("{}{name}", if is_on { '+' } else { '-' })
}

/// `asker` names the flag or function that the feature comes from.
fn apply(
    target: &mut Target,
    (name, is_on): (&str, bool),
    asker: &dyn Fn() -> String,
    span: Span,
) -> Option<Diagnostic> {
    let processor = target.processor.name;
    let (reason, help) = match target.set_feature(name, is_on).err()? {
        FeatureError::Unknown => {
            let warning = Diagnostic::warning(span, format!("the feature `{name}` is unknown, and is ignored"));
            let help = nearest(name, &mut llvm_feature_names()).map(|nearest| format!("did you mean `{nearest}`?"));
            return Some(Diagnostic { help, ..warning });
        }
        FeatureError::Lacking => {
            (format!("{processor} lacks it"), "drop the feature, or choose a processor that has it")
        }
        FeatureError::Essential => {
            (format!("it is part of what {processor} is"), "drop the feature, or choose a processor without it")
        }
        FeatureError::Unsupported => ("gfxc does not follow that ABI".into(), "drop the feature, or compile with llc"),
    };
    let message = format!("{} asks for {}, but {reason}", asker(), spelling(name, is_on));
    Some(Diagnostic::error(span, message).with_help(help))
}

impl TargetChoice {
    /// Gives `self.target` the features that hold for the whole module.
    pub(super) fn apply_module_features(
        &mut self,
        module: &Module,
        notes: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let defaults = ON_FOR_HSA.iter().filter(|_| self.os == Os::Hsa).map(|&name| (name, true));
        for feature in defaults.chain(self.features.iter().map(|feature| parse_feature(feature))) {
            match apply(&mut self.target, feature, &|| "-mattr".into(), Span::NONE) {
                Some(error) if error.is_error() => return Err(error),
                warning => notes.extend(warning),
            }
        }
        // Since LLVM 23 the target ID of gfx12.5 has neither mode, and its code runs under both.
        let has_modes = !self.target.has(Features::GFX1250_INSTS);
        for (name, mode) in ID_MODES.into_iter().filter(|_| has_modes) {
            let Some((is_on, span)) = self.stated_mode(module, name)? else { continue };
            match mode(&mut self.target) {
                setting @ Setting::Any => setting.set(is_on),
                Setting::Unsupported => {}
                setting if (*setting == Setting::On) == is_on => {}
                _ => {
                    let [theirs, ours] = [is_on, !is_on].map(|is_on| spelling(name, is_on));
                    notes.push(Diagnostic::note(
                        span,
                        format!("this was made for {theirs}, and is compiled for {ours}"),
                    ));
                }
            }
        }
        Ok(())
    }

    /// What the module's flag and its functions say of `xnack` or `sramecc`, and where.
    fn stated_mode(&self, module: &Module, name: &str) -> Result<Option<(bool, Span)>, Diagnostic> {
        let flag = module.flag(&format!("amdgpu.{name}")).and_then(|id| module.md_int(id));
        let mut stated = flag.map(|value| (value != 0, Span::NONE));
        let names_it =
            |function: &&Function| function.attrs.string("target-features").is_some_and(|list| list.contains(name));
        for function in module.functions.values().filter(|function| function.is_definition).filter(names_it) {
            let Some((_, is_on)) = self.features_of(function).filter(|feature| feature.0 == name).last() else {
                continue;
            };
            let (global, [own, other]) = (&function.global, [is_on, !is_on].map(|is_on| spelling(name, is_on)));
            if stated.get_or_insert((is_on, global.span)).0 != is_on {
                let message = format!("@{} asks for {own}, but the rest of the module for {other}", global.name);
                return Err(Diagnostic::error(global.span, message)
                    .with_help("a code object has one mode: drop one of the two"));
            }
        }
        Ok(stated)
    }

    /// The module's target with a function's own features. As in llc, `-mattr` has the last word.
    pub(super) fn target_of(&self, function: &Function, diagnostics: &mut Vec<Diagnostic>) -> Target {
        let is_settled = |name: &str| {
            ID_MODES.iter().any(|mode| mode.0 == name) || self.features.iter().any(|flag| parse_feature(flag).0 == name)
        };
        let (mut target, asker) = (self.target, || format!("@{} in its target-features", function.global.name));
        for feature in self.features_of(function).filter(|feature| !is_settled(feature.0)) {
            diagnostics.extend(apply(&mut target, feature, &asker, function.global.span));
        }
        target
    }
}

/// The error for an instruction that `user` needs and the processor does not have.
pub fn lacks(target: &Target, op: gfxc_isa::Op, user: &str, span: Span) -> Diagnostic {
    if let Some(feature) = target.feature_withholding(op) {
        let message = format!("{user} needs {}, but the feature {feature} is turned off", op.name());
        return Diagnostic::error(span, message).with_help(format!("drop -{feature}"));
    }
    let able = PROCESSORS.iter().filter(|processor| !processor.is_generic() && op.exists(&Target::new(processor)));
    let able: Vec<&str> = able.map(|processor| processor.name).collect();
    let help = match able[..] {
        [first, _, _, _, _, .., last] => {
            format!("choose a processor that has it: {} do, from {first} to {last}", able.len())
        }
        _ => format!("choose {}", able.join(", ")),
    };
    let message = format!("{} has no {} instruction, which {user} needs", target.processor.name, op.name());
    Diagnostic::error(span, message).with_help(help)
}
