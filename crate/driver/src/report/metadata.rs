//! What the driver is told, as a tree and as text, with kernel arguments laid out and register words decoded.

use gfxc_isa::Target;
use gfxc_object::abi::{self, Os, PalMetadata};
use gfxc_object::metadata::{Style, Value, registers};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Metadata {
    pub format: MetadataFormat,
    /// As YAML.
    pub text: String,
    pub tree: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum MetadataFormat {
    Hsa,
    Pal,
    /// PAL's list of registers and values.
    LegacyPal,
    /// The registers in `.AMDGPU.config`, by function.
    Config,
}

/// An entry of a map or an item of a list.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "MetadataNode"))]
#[non_exhaustive]
pub struct Node {
    pub key: String,
    /// Empty for a map, and for a list that holds more than numbers and strings.
    pub value: String,
    pub children: Vec<Node>,
    /// Set where the key is a register's number.
    pub register: Option<Register>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Register {
    /// Its number in hexadecimal, if we know no name.
    pub name: String,
    pub value: u32,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Field {
    pub name: &'static str,
    pub low_bit: u32,
    pub width: u32,
    pub value: u32,
    /// What a count of blocks amounts to, such as `24 VGPRs`.
    pub meaning: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Argument {
    /// It may be empty.
    pub name: String,
    pub offset: u32,
    pub size: u32,
    /// As HSA's `.value_kind`, such as `global_buffer` or `hidden_block_count_x`.
    pub value_kind: String,
}

pub(crate) fn describe(module: &abi::Module, tree: &Value) -> Metadata {
    let (format, style) = match (module.os, &module.pal) {
        (Os::Hsa, _) => (MetadataFormat::Hsa, Style::Hsa),
        (Os::Pal, PalMetadata::Tree(_)) => (MetadataFormat::Pal, Style::Pal),
        (Os::Pal, PalMetadata::Legacy(_)) => (MetadataFormat::LegacyPal, Style::Pal),
        (Os::Mesa | Os::None, _) => (MetadataFormat::Config, Style::Pal),
    };
    // A register's fields depend on the wave size of the stage that it belongs to.
    let mut owners: Vec<(u32, Target)> = Vec::new();
    for function in module.functions.iter().filter(|_| module.os == Os::Pal) {
        for (number, _) in abi::entry_registers(module, function) {
            owners.retain(|owner| owner.0 != number);
            owners.push((number, function.target));
        }
    }
    let target_of = |number| owners.iter().find(|owner| owner.0 == number).map_or(module.target, |owner| owner.1);
    Metadata { format, text: tree.to_yaml(style), tree: children(tree, &target_of) }
}

/// Recursion is bounded by the depth that the metadata readers take.
fn children(value: &Value, target_of: &dyn Fn(u32) -> Target) -> Vec<Node> {
    let node = |key: String, value: &Value| match short_text(value) {
        Some(value) => Node { key, value, children: Vec::new(), register: None },
        None => Node { key, value: String::new(), children: children(value, target_of), register: None },
    };
    let items = value.items().iter().enumerate().map(|(index, item)| node(index.to_string(), item));
    let entries = value.entries().iter().map(|(key, value)| {
        let word = |value: &Value| u32::try_from(value.as_u64()?).ok();
        let register = word(key).zip(word(value)).map(|(number, bits)| register(number, bits, &target_of(number)));
        Node { register, ..node(short_text(key).unwrap_or_default(), value) }
    });
    items.chain(entries).collect()
}

/// The text of a scalar, or of a list of them.
fn short_text(value: &Value) -> Option<String> {
    let scalar = |value: &Value| match value {
        Value::Int(number) => Some(number.to_string()),
        Value::UInt(number) => Some(number.to_string()),
        Value::Nil => Some("null".into()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Float(bits) => Some(f64::from_bits(*bits).to_string()),
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Map(_) => None,
    };
    match value {
        Value::Array(items) => Some(format!("[{}]", items.iter().map(scalar).collect::<Option<Vec<_>>>()?.join(", "))),
        Value::Map(entries) if entries.is_empty() => Some("{}".into()),
        _ => scalar(value),
    }
}

pub(crate) fn register(number: u32, value: u32, target: &Target) -> Register {
    let field =
        |registers::Field { name, low_bit, width, value, meaning }| Field { name, low_bit, width, value, meaning };
    Register {
        name: registers::name(number).unwrap_or_else(|| format!("{number:#x}")),
        value,
        fields: registers::fields(number, value, target).into_iter().map(field).collect(),
    }
}

pub(super) fn registers(module: &abi::Module, function: &abi::Function) -> Vec<Register> {
    let words = abi::entry_registers(module, function);
    words.into_iter().map(|(number, value)| register(number, value, &function.target)).collect()
}

/// `hsa_kernel` is the kernel's entry in HSA metadata, which alone lays out the hidden arguments.
pub(crate) fn arguments(kernel: &abi::Kernel, hsa_kernel: Option<&Value>) -> Vec<Argument> {
    let listed = |entry: &Value| {
        let text = |key| entry.get(key).and_then(Value::as_str).unwrap_or_default().to_string();
        let number = |key| entry.get(key).and_then(Value::as_u64).unwrap_or_default() as u32;
        Argument {
            name: text(".name"),
            offset: number(".offset"),
            size: number(".size"),
            value_kind: text(".value_kind"),
        }
    };
    let explicit = |argument: &abi::Argument| {
        let value_kind = match argument.address_space {
            None => "by_value",
            Some(gfxc_ir::space::LOCAL) => "dynamic_shared_pointer",
            Some(_) => "global_buffer",
        };
        Argument {
            name: argument.name.clone(),
            offset: argument.offset,
            size: argument.size,
            value_kind: value_kind.into(),
        }
    };
    match hsa_kernel.and_then(|kernel| kernel.get(".args")) {
        Some(list) => list.items().iter().map(listed).collect(),
        None => kernel.arguments.iter().map(explicit).collect(),
    }
}
