//! The Run tab's form: a first guess from a function's parameters, and the launch file that a filled form stands for.

use gfxc_driver::link::{LaunchArgument, LaunchForm};
use gfxc_ir::{AttrFlags, Body, CallConv, Function, Module, Op, Param, Type, space};
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::{Value, json};

use crate::subject::{Loaded, Subject, read_ir};
use crate::{Result, error, figures, numbers};

/// The LDS that the form gives to each pointer to it, in bytes.
const LDS_PER_POINTER: u32 = 4096;

/// A function that can be run.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Signature {
    /// Anything else runs as one wave, and each lane may get its own arguments.
    pub is_kernel: bool,
    pub parameters: Vec<Parameter>,
    #[cfg_attr(test, ts(type = "LaunchForm"))]
    pub suggested: LaunchForm,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Parameter {
    /// With its `%`.
    pub name: String,
    pub ir_type: String,
    /// The kinds of argument that it can take.
    pub kinds: Vec<&'static str>,
}

/// Entry points come first.
pub fn signatures(subject: Subject) -> Result<Vec<Signature>> {
    let (module, loaded) = (read_ir(&subject.request.source)?, Loaded::new(&subject)?);
    let mut functions: Vec<&Function> = gfxc_sim::checkable(&module).map(|id| &module.functions[id]).collect();
    functions.sort_by_key(|function| !function.conv.is_entry());
    let all = figures::of_all(&loaded, &module, &subject.request.mattr);
    let signature = |function: &Function| {
        let declared = all.get(&*function.global.name)?;
        Some(signature(&module, function, declared.wave_size.into(), declared.lds_bytes.unwrap_or(0)))
    };
    Ok(functions.into_iter().filter_map(signature).collect())
}

fn signature(module: &Module, function: &Function, wave_size: u32, static_lds: u32) -> Signature {
    let is_kernel = function.conv == CallConv::Kernel;
    let group_size = if is_kernel { group_size(module, function) } else { [wave_size, 1, 1] };
    let items: u32 = group_size.iter().product();
    let (mut parameters, mut arguments, mut lds_end) = (Vec::new(), Vec::new(), static_lds);
    for (index, param) in function.params.iter().enumerate() {
        let varies = !is_kernel && !param.attrs.has(AttrFlags::INREG);
        let ty = type_of(function, param);
        let uses = function.body.as_ref().map(|body| Uses::of(body, index)).unwrap_or_default();
        let (element, count) = elements(module, ty);
        let argument = |kind: &str, element: &str, numbers: String| LaunchArgument {
            kind: kind.into(),
            element: element.into(),
            numbers,
        };
        let is_buffer = matches!(ty, Type::Ptr(space::FLAT | space::GLOBAL | space::CONSTANT));
        arguments.push(match ty {
            _ if is_buffer => {
                let (element, count) = elements(module, uses.accessed.unwrap_or(Type::Int(32)));
                let length = u64::from(items) * count.min(16);
                let numbers = if uses.is_loaded { counting(element, length) } else { format!("0*{length}") };
                argument("buffer", element, numbers)
            }
            Type::Ptr(space::LOCAL) => {
                let address = lds_end.next_multiple_of(256);
                lds_end = address.saturating_add(LDS_PER_POINTER);
                argument("value", element, address.to_string())
            }
            _ if ty.element().is_ptr() || ty.is_aggregate() => argument("value", element, format!("0*{count}")),
            Type::Int(1) => argument("value", element, "1".into()),
            _ if varies => argument("lanes", element, counting(element, u64::from(items) * count)),
            _ if count > 1 => argument("value", element, counting(element, count)),
            // A bound should let every work-item through.
            _ if uses.is_compared && ty.is_int() && ty.bits() >= 16 => argument("value", element, items.to_string()),
            _ => argument("value", element, if ty.is_float() { "2" } else { "1" }.into()),
        });
        let kinds = [("value", true), ("lanes", varies), ("buffer", is_buffer || ty == Type::Int(64))];
        parameters.push(Parameter {
            name: if param.name.is_empty() { format!("%{index}") } else { format!("%{}", param.name) },
            ir_type: module.types.display(ty).to_string(),
            kinds: kinds.into_iter().filter(|kind| kind.1).map(|kind| kind.0).collect(),
        });
    }
    let used_axes = group_size.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
    let suggested = LaunchForm {
        function: function.global.name.to_string(),
        groups: "1".into(),
        group_size: group_size[..used_axes].iter().map(u32::to_string).collect::<Vec<_>>().join(", "),
        dynamic_lds: (lds_end - static_lds).to_string(),
        arguments,
    };
    Signature { is_kernel, parameters, suggested }
}

fn type_of(function: &Function, param: &Param) -> Type {
    param.attrs.byref.filter(|_| function.conv == CallConv::Kernel).unwrap_or(param.ty)
}

/// `length` numbers that count up from 0, starting again where a byte would overflow.
fn counting(element: &str, length: u64) -> String {
    const BYTE_RANGE: u64 = 128;
    let run = if element.ends_with('8') { BYTE_RANGE } else { length.max(1) };
    let runs = (0..length.min(1 << 16)).step_by(run as usize).map(|start| format!("0..{}", run.min(length - start)));
    runs.collect::<Vec<_>>().join(", ")
}

fn group_size(module: &Module, function: &Function) -> [u32; 3] {
    const USUAL: u32 = 64;
    let [least, most] = figures::group_sizes(module, function);
    // A front end that lowers the limit usually means to launch exactly that many.
    let items = if most <= 256 { most } else { USUAL.max(least) };
    figures::required_group_size(module, function).unwrap_or([items, 1, 1])
}

/// The type of number that shows a value of `ty` best, and how many of them it takes.
fn elements(module: &Module, ty: Type) -> (&'static str, u64) {
    let size = if ty.is_sized() { module.types.store_size(ty) } else { 0 };
    let (element, bytes) = match ty.element() {
        Type::Half => ("f16", 2),
        Type::BFloat => ("bf16", 2),
        Type::Float => ("f32", 4),
        Type::Double => ("f64", 8),
        Type::Int(8) => ("i8", 1),
        Type::Int(16) => ("i16", 2),
        Type::Int(32) => ("i32", 4),
        Type::Int(64) => ("i64", 8),
        Type::Ptr(_) if ty.element_bits() == 64 => ("u64", 8),
        _ if size % 4 == 0 => ("u32", 4),
        _ => ("u8", 1),
    };
    (element, size / bytes)
}

/// What a function does with a parameter, and with the addresses that it derives from it.
#[derive(Default)]
struct Uses {
    accessed: Option<Type>,
    is_loaded: bool,
    is_compared: bool,
}

impl Uses {
    fn of(body: &Body, index: usize) -> Uses {
        let mut derived: FxHashSet<_> = body.params.get(index).copied().into_iter().collect();
        let mut uses = Uses::default();
        for value in body.insts() {
            let inst = &body[value];
            let is_first = inst.args.first().is_some_and(|first| derived.contains(first));
            let is_any = inst.args.iter().any(|argument| derived.contains(argument));
            match inst.op {
                Op::PtrAdd | Op::Cast(_) if is_first => _ = derived.insert(value),
                Op::Phi | Op::Select if is_any => _ = derived.insert(value),
                Op::Load(_) if is_first => (uses.accessed, uses.is_loaded) = (uses.accessed.or(Some(inst.ty)), true),
                Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) if is_first => {
                    uses.accessed = uses.accessed.or(Some(body.ty(inst.args[1])));
                }
                Op::ICmp(_) if is_any => uses.is_compared = true,
                Op::Call(_) | Op::Intrinsic(_) | Op::Target(_) if is_any => uses.is_loaded = true,
                _ => {}
            }
        }
        uses
    }
}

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
