//! The functions that the Run tab can run, each with a first guess at its launch.

pub(crate) mod metadata;

use gfxc_analysis::Declarations;
use gfxc_driver::link::{LaunchArgument, LaunchForm};
use gfxc_ir::{AttrFlags, Body, CallConv, Function, Module, Op, Param, Type, space};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::subject::{Loaded, Subject};
use crate::{Result, numbers};

/// The LDS that the form gives to each pointer to it, in bytes.
const LDS_PER_POINTER: u32 = 4096;
/// A variable whose size is left to the launch gets all the LDS that is left, up to this much.
const LDS_IN_ALL: u32 = 64 << 10;
/// A kernel that works on tiles gets square matrices of this side, in buffers with room for tiles that overhang them.
const MATRIX_SIDE: u32 = 64;
const MATRIX_LENGTH: usize = 1 << 16;
/// A kernel works on tiles if its groups have rows, or if it calls one of these.
const SIGNS_OF_TILES: &[&str] = &["workgroup.id.y", "mfma.", "smfmac.", "wmma.", "swmmac."];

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
    let (module, loaded) = (subject.module()?, Loaded::new(&subject)?);
    let Some(module) = module else {
        let listing = loaded.code.reading.as_ref().map(|reading| reading.listing());
        return Ok(listing.iter().flat_map(|listing| &listing.functions).filter_map(metadata::signature).collect());
    };
    let mut functions: Vec<&Function> = gfxc_sim::checkable(&module).map(|id| &module.functions[id]).collect();
    functions.sort_by_key(|function| !function.conv.is_entry());
    let (object, declarations) = (&loaded.code.object, Declarations::new(&loaded.code.object));
    let defined: FxHashSet<&str> = object.symbols.iter().map(|symbol| symbol.name.as_str()).collect();
    let dynamic_lds_end =
        if has_dynamic_lds(&module) { loaded.code.object.target.max_lds_bytes().min(LDS_IN_ALL) } else { 0 };
    let signature = |function: &Function| {
        let static_lds = declarations.of(defined.get(function.global.name.trim_start_matches('\u{1}'))?).lds_bytes;
        let wave_size = wave_size(function, &object.target, &subject.request.mattr);
        Some(signature(&module, function, wave_size, static_lds.unwrap_or(0), dynamic_lds_end))
    };
    Ok(functions.into_iter().filter_map(signature).collect())
}

/// `features` is the `-mattr` that the code was built with.
fn wave_size(function: &Function, target: &gfxc_isa::Target, features: &str) -> u32 {
    let own = function.attrs.string("target-features").unwrap_or_default();
    let last = features
        .split(',')
        .chain(own.split(','))
        .filter_map(|feature| feature.strip_prefix("+wavefrontsize"))
        .next_back();
    if last == Some("64") { 64 } else { target.wave_size.into() }
}

fn sizes_in_words(sizes: [u32; 3]) -> String {
    let used_axes = sizes.iter().rposition(|&size| size > 1).unwrap_or(0) + 1;
    sizes[..used_axes].iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

fn signature(module: &Module, function: &Function, wave_size: u32, static_lds: u32, dynamic_lds_end: u32) -> Signature {
    let is_kernel = function.conv == CallConv::Kernel;
    let has_rows = is_kernel && calls_any(function, &["workitem.id.y"]);
    let group_size = if is_kernel { group_size(module, function, has_rows) } else { [wave_size, 1, 1] };
    let mut guesser = Guesser {
        module,
        function,
        items: group_size.iter().product(),
        is_tiled: has_rows || (is_kernel && calls_any(function, SIGNS_OF_TILES)),
        lds_end: static_lds,
    };
    let arguments = (0..function.params.len()).map(|index| guesser.argument(index)).collect();
    let lds_end = if is_kernel { guesser.lds_end.max(dynamic_lds_end) } else { guesser.lds_end };
    let suggested = LaunchForm {
        function: function.global.name.to_string(),
        groups: "1".into(),
        group_size: sizes_in_words(group_size),
        dynamic_lds: (lds_end - static_lds).to_string(),
        arguments,
    };
    let parameters = (0..function.params.len()).map(|index| parameter(module, function, index)).collect();
    Signature { is_kernel, parameters, suggested }
}

fn parameter(module: &Module, function: &Function, index: usize) -> Parameter {
    let param = &function.params[index];
    let ty = type_of(function, param);
    let kinds = [("value", true), ("lanes", varies(function, param)), ("buffer", is_buffer(ty) || ty == Type::Int(64))];
    Parameter {
        name: if param.name.is_empty() { format!("%{index}") } else { format!("%{}", param.name) },
        ir_type: module.types.display(ty).to_string(),
        kinds: kinds.into_iter().filter(|kind| kind.1).map(|kind| kind.0).collect(),
    }
}

struct Guesser<'a> {
    module: &'a Module,
    function: &'a Function,
    /// In one group.
    items: u32,
    is_tiled: bool,
    /// Where the LDS that has been given out ends.
    lds_end: u32,
}

impl Guesser<'_> {
    fn argument(&mut self, index: usize) -> LaunchArgument {
        let (function, param) = (self.function, &self.function.params[index]);
        let ty = type_of(function, param);
        let uses = function.body.as_ref().map(|body| Uses::of(body, index)).unwrap_or_default();
        if is_buffer(ty) {
            return self.buffer(&uses);
        }
        let (element, count) = elements(self.module, ty);
        let may_be_size = ty.is_int() && ty.bits() >= 16;
        let (kind, numbers) = match ty {
            Type::Ptr(space::LOCAL) => {
                let address = self.lds_end.next_multiple_of(256);
                self.lds_end = address.saturating_add(LDS_PER_POINTER);
                ("value", address.to_string())
            }
            _ if ty.element().is_ptr() || ty.is_aggregate() => ("value", format!("0*{count}")),
            Type::Int(1) => ("value", "1".into()),
            _ if varies(function, param) => ("lanes", counting(element, u64::from(self.items) * count)),
            _ if count > 1 => ("value", counting(element, count)),
            _ if may_be_size && self.is_tiled => ("value", MATRIX_SIDE.to_string()),
            // A bound should let every work-item through.
            _ if may_be_size && uses.is_compared => ("value", self.items.to_string()),
            _ => ("value", if ty.is_float() { "2" } else { "1" }.into()),
        };
        LaunchArgument { kind: kind.into(), element: element.into(), numbers }
    }

    fn buffer(&self, uses: &Uses) -> LaunchArgument {
        let (element, count) = elements(self.module, uses.accessed.unwrap_or(Type::Int(32)));
        let length = u64::from(self.items) * count.min(16);
        let numbers = if self.is_tiled {
            let share = numbers::MOST_NUMBERS / 2 / self.function.params.len();
            // Sums of products of counts would overflow a narrow type.
            format!("{}*{}", u8::from(uses.is_loaded), share.min(MATRIX_LENGTH))
        } else if uses.is_loaded {
            counting(element, length)
        } else {
            format!("0*{length}")
        };
        LaunchArgument { kind: "buffer".into(), element: element.into(), numbers }
    }
}

fn is_buffer(ty: Type) -> bool {
    matches!(ty, Type::Ptr(space::FLAT | space::GLOBAL | space::CONSTANT))
}

/// Whether each lane may get its own.
fn varies(function: &Function, param: &Param) -> bool {
    function.conv != CallConv::Kernel && !param.attrs.has(AttrFlags::INREG)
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

fn group_size(module: &Module, function: &Function, has_rows: bool) -> [u32; 3] {
    let range = function.attrs.string("amdgpu-flat-work-group-size").and_then(|range| range.split_once(','));
    let stated = range.and_then(|(least, most)| Some([least.trim().parse().ok()?, most.trim().parse().ok()?]));
    let sizes = stated.filter(|&[least, most]| 1 <= least && least <= most && most <= 1024).unwrap_or([1, 1024]);
    required_group_size(module, function).unwrap_or(shape(sizes, has_rows))
}

fn required_group_size(module: &Module, function: &Function) -> Option<[u32; 3]> {
    let sizes = module.md_operands(function.global.metadata.get("reqd_work_group_size")?);
    let sizes: Vec<u32> = sizes.iter().filter_map(|&size| u32::try_from(module.md_int(size)?).ok()).collect();
    sizes.try_into().ok().filter(|sizes: &[u32; 3]| sizes.iter().all(|size| (1..=1024).contains(size)))
}

/// Of a group that may have from `least` to `most` work-items.
fn shape([least, most]: [u32; 2], has_rows: bool) -> [u32; 3] {
    let usual = if has_rows { 256 } else { 64 };
    // A front end that lowers the limit usually means to launch exactly that many.
    let items = if most <= 256 { most } else { least.max(usual) };
    // As square as it can be.
    let rows = (1..=items.isqrt()).rfind(|rows| has_rows && items % rows == 0).unwrap_or(1);
    [items / rows, rows, 1]
}

/// Whether it calls an `llvm.amdgcn` intrinsic whose name starts with one of these.
fn calls_any(function: &Function, starts: &[&str]) -> bool {
    let is_wanted =
        |op| matches!(op, Op::Target(called) if starts.iter().any(|start| called.name().starts_with(start)));
    function.body.iter().any(|body| body.insts().any(|value| is_wanted(body[value].op)))
}

/// Whether the module has LDS that a launch must size. A callee may be the one to use it.
fn has_dynamic_lds(module: &Module) -> bool {
    let is_empty = |ty: Type| ty.is_sized() && module.types.store_size(ty) == 0;
    module.variables.values().any(|variable| variable.global.address_space == space::LOCAL && is_empty(variable.ty))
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
