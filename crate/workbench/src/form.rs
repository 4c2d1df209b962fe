//! The launch file that the Run tab's form stands for.

use gfxc_analysis::Declarations;
use gfxc_driver::link::LaunchForm;
use gfxc_ir::{FuncId, Module};
use serde_json::{Value, json};

use crate::subject::Loaded;
use crate::suggest::metadata;
use crate::{Result, error, numbers};

pub(crate) fn function(module: &Module, form: &LaunchForm) -> Result<FuncId> {
    module.find_function(&form.function).ok_or_else(|| error(format!("the IR defines no function `{}`", form.function)))
}

/// Those of the form's function: each one's name, with its `%`, and the bytes that one lane gets.
pub(crate) struct Parameters(Vec<(String, u64)>);

impl Parameters {
    pub fn of(module: Option<&Module>, loaded: &Loaded, form: &LaunchForm) -> Result<Parameters> {
        let Some(module) = module else {
            let kernel = Declarations::new(&loaded.code.object).of(&form.function).kernel;
            return Ok(Parameters(metadata::arguments(&kernel).map(|(name, _)| (name, 0)).collect()));
        };
        let parameter = |(index, param): (usize, &gfxc_ir::Param)| {
            let name = if param.name.is_empty() { format!("%{index}") } else { format!("%{}", param.name) };
            (name, if param.ty.is_sized() { module.types.store_size(param.ty) } else { 0 })
        };
        Ok(Parameters(module.functions[function(module, form)?].params.iter().enumerate().map(parameter).collect()))
    }

    /// The form as the text of a launch file.
    pub fn launch_file(&self, form: &LaunchForm) -> Result<String> {
        let (mut budget, mut arguments) = (numbers::MOST_NUMBERS, Vec::new());
        for (index, argument) in form.arguments.iter().enumerate() {
            let (name, bytes) = self.0.get(index).cloned().unwrap_or((format!("%{index}"), 0));
            let refuse = |why: String| error(format!("{name}: {why}"));
            let mut numbers = numbers::parse(&argument.numbers, &mut budget).map_err(refuse)?;
            if argument.kind == "lanes" {
                let bits = argument.element.trim_start_matches(char::is_alphabetic).parse().unwrap_or(8u64).max(8);
                let each = (bytes / (bits / 8)).clamp(1, 1 << 16);
                numbers = numbers.chunks(each as usize).map(Value::from).collect();
            }
            arguments.push(json!({ "type": argument.element, argument.kind.as_str(): numbers }));
        }
        let [dynamic_lds] = sizes("Dynamic LDS", &form.dynamic_lds, 0)?;
        let file = json!({
            "kernel": form.function,
            "groups": sizes::<3>("Groups", &form.groups, 1)?,
            "group_size": sizes::<3>("Group size", &form.group_size, 1)?,
            "dynamic_lds": dynamic_lds,
            "args": arguments,
        });
        Ok(file.to_string())
    }

    /// A message about a launch file, with the form's labels for the file's fields and for the numbers of arguments.
    pub fn in_its_words(&self, message: &str) -> String {
        let labels = [("`group_size`", "Group size"), ("`groups`", "Groups"), ("the launch gives", "the form gives")];
        let message = labels.iter().fold(message.to_string(), |message, (field, label)| message.replace(field, label));
        let mut pieces = message.split("argument ");
        let mut text = pieces.next().unwrap_or_default().to_string();
        for piece in pieces {
            let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
            text += &match piece[..piece.len() - rest.len()].parse::<usize>().ok().and_then(|index| self.0.get(index)) {
                Some((name, _)) => format!("{name}{rest}"),
                None => format!("argument {piece}"),
            };
        }
        text
    }
}

/// Up to `N` whole numbers, written `8, 8` or `8x8`.
fn sizes<const N: usize>(what: &str, text: &str, absent: u32) -> Result<[u32; N]> {
    let wanted = if N == 1 { "a whole number" } else { "up to three whole numbers" };
    let mut sizes = [absent; N];
    for (index, word) in text.split([',', ' ', 'x', '×']).filter(|word| !word.is_empty()).enumerate() {
        let place = sizes.get_mut(index).zip(word.parse().ok());
        let (place, size) = place.ok_or_else(|| error(format!("{what}: give {wanted}, not `{text}`")))?;
        *place = size;
    }
    Ok(sizes)
}
