//! The launch file that the Run tab's form stands for.

use gfxc_driver::link::LaunchForm;
use gfxc_ir::{FuncId, Module};
use serde_json::{Value, json};

use crate::{Result, error, numbers};

pub(crate) fn function(module: &Module, form: &LaunchForm) -> Result<FuncId> {
    module.find_function(&form.function).ok_or_else(|| error(format!("the IR defines no function `{}`", form.function)))
}

/// The form as the text of a launch file.
pub(crate) fn launch_file(module: &Module, form: &LaunchForm) -> Result<String> {
    let function = &module.functions[function(module, form)?];
    let (mut budget, mut arguments) = (numbers::MOST_NUMBERS, Vec::new());
    for (index, argument) in form.arguments.iter().enumerate() {
        let param = function.params.get(index);
        let refuse = |why: String| match param.filter(|param| !param.name.is_empty()) {
            Some(param) => error(format!("%{}: {why}", param.name)),
            None => error(format!("%{index}: {why}")),
        };
        let mut numbers = numbers::parse(&argument.numbers, &mut budget).map_err(refuse)?;
        if argument.kind == "lanes" {
            let ty = param.map(|param| param.ty).filter(|ty| ty.is_sized());
            let bits = argument.element.trim_start_matches(char::is_alphabetic).parse().unwrap_or(8u64).max(8);
            let each = ty.map_or(1, |ty| module.types.store_size(ty) / (bits / 8)).clamp(1, 1 << 16);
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
pub(crate) fn in_its_words(module: &Module, form: &LaunchForm, message: &str) -> String {
    let labels = [("`group_size`", "Group size"), ("`groups`", "Groups"), ("the launch gives", "the form gives")];
    let message = labels.iter().fold(message.to_string(), |message, (field, label)| message.replace(field, label));
    let params = module.find_function(&form.function).map_or(&[][..], |id| &module.functions[id].params);
    let mut pieces = message.split("argument ");
    let mut text = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
        text += &match piece[..piece.len() - rest.len()].parse::<usize>().map(|index| (index, params.get(index))) {
            Ok((_, Some(param))) if !param.name.is_empty() => format!("%{}{rest}", param.name),
            Ok((index, Some(_))) => format!("%{index}{rest}"),
            _ => format!("argument {piece}"),
        };
    }
    text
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
