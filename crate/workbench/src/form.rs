//! The launch file that the Run tab's form stands for.

use gfxc_driver::link::LaunchForm;
use gfxc_ir::Module;
use serde_json::{Value, json};

use crate::{Result, error, numbers};

/// The form as the text of a launch file.
pub(crate) fn launch_file(module: &Module, form: &LaunchForm) -> Result<String> {
    let missing = || error(format!("the IR defines no function `{}`", form.function));
    let function = &module.functions[module.find_function(&form.function).ok_or_else(missing)?];
    let (mut budget, mut arguments) = (numbers::MOST_NUMBERS, Vec::new());
    for (index, argument) in form.arguments.iter().enumerate() {
        let param = function.params.get(index);
        let refuse = |why: String| match param.filter(|param| !param.name.is_empty()) {
            Some(param) => error(format!("%{}: {why}", param.name)),
            None => error(format!("argument {index}: {why}")),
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
    let [dynamic_lds] = sizes("dynamic LDS", &form.dynamic_lds, 0)?;
    let file = json!({
        "kernel": form.function,
        "groups": sizes::<3>("groups", &form.groups, 1)?,
        "group_size": sizes::<3>("group size", &form.group_size, 1)?,
        "dynamic_lds": dynamic_lds,
        "args": arguments,
    });
    Ok(file.to_string())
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
