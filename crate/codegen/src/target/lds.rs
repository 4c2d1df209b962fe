//! Gives LDS and GDS variables their addresses.
//!
//! A variable that a callable function uses has one address in the whole module, so that the function needs no table
//! to find it; two such variables overlap only if no entry point reaches both. Each entry point then fits its own
//! variables into the gaps. LDS that is sized at launch starts where all that ends.

use cranelift_entity::SecondaryMap;
use gfxc_ir::{Diagnostic, FuncId, Function, Linkage, Metadata, Module, SharedSort, Symbol, VarId, space};
use rustc_hash::{FxHashMap, FxHashSet};

use super::TargetChoice;
use super::attributes::parse_bounds;
use super::plan::References;
use crate::target::Os;

/// LDS, GDS, and the named barriers, which take no bytes of either but are placed in the same way.
const MEMORIES: usize = 3;
const BARRIERS: usize = 2;
type Sizes = [u32; MEMORIES];

/// The address of named barrier 1, and the distance to the next. Instructions take the number from bits 4 to 9.
const FIRST_BARRIER: u64 = 0x80_2010;
const BARRIER_BYTES: u32 = 16;
const MOST_BARRIERS: u32 = 16;

#[derive(Default)]
pub struct Lds {
    /// Addresses that hold in every function, and those that hold in one entry point.
    addresses: FxHashMap<(Option<FuncId>, VarId), u32>,
    /// The static bytes of LDS and of GDS that each root needs.
    sizes: SecondaryMap<FuncId, Sizes>,
    /// The most that any entry point which reaches a function needs.
    sizes_seen: SecondaryMap<FuncId, Sizes>,
    uses_dynamic: SecondaryMap<FuncId, bool>,
}

/// A function that is entered from outside, with all that it reaches.
struct Root {
    id: FuncId,
    functions: Vec<FuncId>,
    variables: Vec<VarId>,
    /// The byte ranges taken so far in LDS and in GDS, in order.
    taken: [Vec<(u64, u64)>; MEMORIES],
}

/// The function or variable behind a symbol, and the distance from it.
pub fn resolve(module: &Module, symbol: Symbol) -> (Symbol, i64) {
    match symbol {
        Symbol::Alias(id) => (module.aliases[id].target, module.aliases[id].offset),
        _ => (symbol, 0),
    }
}

/// Outside HSA and PAL the loader places variables that other modules define.
pub fn is_placed_by_loader(module: &Module, id: VarId, os: Os) -> bool {
    let variable = &module.variables[id];
    !matches!(os, Os::Hsa | Os::Pal)
        && variable.global.address_space == space::LOCAL
        && variable.init.is_none()
        && variable.named_barriers(&module.types) == 0
}

/// The row that llc's lowering of LDS has given a kernel in its tables.
pub fn lds_kernel_id(module: &Module, kernel: &Function) -> Option<u32> {
    let node = kernel.global.metadata.get("llvm.amdgcn.lds.kernel.id")?;
    Some(module.md_int(*module.md_operands(node).first()?)? as u32)
}

/// The variables that this lowering made for single kernels, by the kernel's name. Only the tables may refer to them.
fn lowered_variables(module: &Module) -> FxHashMap<&str, Vec<VarId>> {
    let mut by_kernel: FxHashMap<&str, Vec<VarId>> = FxHashMap::default();
    for (id, variable) in module.variables.iter().filter(|(_, variable)| variable.global.address_space == space::LOCAL)
    {
        let Some(name) = variable.global.name.strip_prefix("llvm.amdgcn.") else { continue };
        let of_static = name.strip_prefix("kernel.").and_then(|name| name.strip_suffix(".lds"));
        if let Some(kernel) = of_static.or(name.strip_suffix(".dynlds")) {
            by_kernel.entry(kernel).or_default().push(id);
        }
    }
    by_kernel
}

fn is_dynamic(module: &Module, id: VarId) -> bool {
    let variable = &module.variables[id];
    variable.global.linkage == Linkage::External && module.types.alloc_size(variable.ty) == 0
}

/// Which memory, how many bytes, and their alignment: raised as llc raises it, so that wide accesses are possible.
fn shape(module: &Module, id: VarId) -> (usize, u64, u64) {
    let variable = &module.variables[id];
    let size = module.types.alloc_size(variable.ty).min(1 << 32);
    let align = variable.align(&module.types).bytes().max(size.next_power_of_two().min(16));
    match variable.named_barriers(&module.types) {
        0 => (usize::from(variable.global.address_space == space::REGION), size, align),
        _ => (BARRIERS, size, BARRIER_BYTES.into()),
    }
}

fn absolute_address(module: &Module, id: VarId) -> Option<u64> {
    let range = module.md_operands(module.variables[id].global.metadata.get("absolute_symbol")?);
    range
        .first()
        .and_then(|&start| if let Metadata::Int(_, start) = module.metadata[start] { Some(start) } else { None })
}

/// The bytes of LDS and of GDS, from address 0, that a function's attributes set aside.
fn reserved_bytes(function: &Function) -> [u64; MEMORIES] {
    let reserved = |key| function.attrs.string(key).and_then(parse_bounds).map_or(0, |bounds| bounds.0.into());
    [reserved("amdgpu-lds-size"), reserved("amdgpu-gds-size"), 0]
}

/// Puts a variable at the lowest address that is free in all these roots.
fn place(module: &Module, id: VarId, roots: &mut [&mut Root]) -> u32 {
    let (memory, size, align) = shape(module, id);
    let mut taken: Vec<(u64, u64)> = roots.iter().flat_map(|root| root.taken[memory].iter().copied()).collect();
    taken.sort_shared();
    let free = taken
        .into_iter()
        .fold(0, |at, (start, end)| if at + size <= start { at } else { at.max(end.next_multiple_of(align)) });
    let first = if memory == BARRIERS { FIRST_BARRIER } else { 0 };
    let start = absolute_address(module, id).map_or(free, |address| address.saturating_sub(first)).min(u32::MAX.into());
    roots.iter_mut().for_each(|root| root.taken[memory].push((start, start + size)));
    (first + start) as u32
}

impl Lds {
    pub fn has_same_addresses(&self, other: &Lds) -> bool {
        self.addresses == other.addresses
    }

    /// All that is known of a function besides addresses.
    pub fn sizes_of(&self, id: FuncId) -> (Sizes, Sizes, bool) {
        let Lds { addresses: _, sizes, sizes_seen, uses_dynamic } = self;
        (sizes[id], sizes_seen[id], uses_dynamic[id])
    }

    pub fn lay_out(
        module: &Module,
        references: &SecondaryMap<FuncId, References>,
        address_taken: &SecondaryMap<FuncId, bool>,
        choice: &TargetChoice,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Lds {
        let mut lds = Lds::default();
        let mut roots = find_roots(module, references, address_taken, choice.os);
        let callable = module.functions.iter().filter(|(_, function)| !function.conv.is_entry());
        let mut common: Vec<VarId> =
            callable.flat_map(|(id, _)| references[id].shared_variables.iter().copied()).collect();
        sort_for_packing(module, &mut common, choice.os);
        for &id in common.iter().filter(|&&id| !is_dynamic(module, id)) {
            let mut users: Vec<&mut Root> = roots.iter_mut().filter(|root| root.variables.contains(&id)).collect();
            lds.addresses.insert((None, id), place(module, id, &mut users));
        }
        for root in &mut roots {
            for id in root.variables.clone().into_iter().filter(|&id| !is_dynamic(module, id) && !common.contains(&id))
            {
                lds.addresses.insert((Some(root.id), id), place(module, id, &mut [root]));
            }
            let dynamic = root.variables.iter().filter(|&&id| is_dynamic(module, id));
            let align = dynamic.map(|&id| shape(module, id).2).max();
            let mut ends = root.taken.each_ref().map(|taken| taken.iter().map(|range| range.1).max().unwrap_or(0));
            ends[0] = ends[0].next_multiple_of(align.unwrap_or(1));
            lds.sizes[root.id] = ends.map(|size| size.min(u32::MAX.into()) as u32);
            lds.uses_dynamic[root.id] = align.is_some();
        }
        lds.place_dynamic(module, &roots, &common);
        for root in &roots {
            for &id in &root.functions {
                lds.sizes_seen[id] =
                    std::array::from_fn(|memory| lds.sizes_seen[id][memory].max(lds.sizes[root.id][memory]));
            }
            diagnostics.extend(lds.check(module, root, choice));
        }
        lds
    }

    /// Entry points that share launch-sized LDS through a callee must agree on where it starts.
    fn place_dynamic(&mut self, module: &Module, roots: &[Root], common: &[VarId]) {
        let shares = |root: &&Root| root.variables.iter().any(|id| is_dynamic(module, *id) && common.contains(id));
        let dynamic = || common.iter().copied().filter(|&id| is_dynamic(module, id));
        let align = roots
            .iter()
            .filter(shares)
            .flat_map(|root| &root.variables)
            .filter(|&&id| is_dynamic(module, id))
            .map(|&id| shape(module, id).2)
            .max();
        let start = roots.iter().filter(shares).map(|root| self.sizes[root.id][0]).max().unwrap_or(0);
        let start = u64::from(start).next_multiple_of(align.unwrap_or(1)).min(u32::MAX.into()) as u32;
        roots.iter().filter(shares).for_each(|root| self.sizes[root.id][0] = start);
        self.addresses.extend(dynamic().map(|id| ((None, id), start)));
        for root in roots {
            let own = root.variables.iter().filter(|&&id| is_dynamic(module, id));
            self.addresses.extend(own.map(|&id| ((Some(root.id), id), self.sizes[root.id][0])));
        }
    }

    fn check(&self, module: &Module, root: &Root, choice: &TargetChoice) -> Option<Diagnostic> {
        let is_initialised = |id: &&VarId| module.variables[**id].init.as_ref().is_some_and(|init| !init.is_undef);
        if let Some(global) = root.variables.iter().find(is_initialised).map(|&id| &module.variables[id].global) {
            let error =
                Diagnostic::error(global.span, format!("@{} is in LDS or GDS, which nothing initialises", global.name));
            return Some(error.with_help("write `poison` for its initialiser, and store to it in the kernel"));
        }
        let (global, size, limit) =
            (&module.functions[root.id].global, self.sizes[root.id][0], choice.target.max_lds_bytes());
        let barriers = self.named_barriers(root.id);
        if barriers > MOST_BARRIERS {
            let message = format!(
                "@{} needs {barriers} named barriers, but a work-group has at most {MOST_BARRIERS}",
                global.name
            );
            return Some(Diagnostic::error(global.span, message).with_help("use one barrier for several purposes"));
        }
        (size > limit).then(|| {
            let message = format!(
                "@{} needs {size} bytes of LDS, but a work-group on {} has at most {limit}",
                global.name, choice.target.processor.name
            );
            Diagnostic::error(global.span, message).with_help("make its shared variables smaller")
        })
    }

    /// Nothing if the loader chooses it.
    pub fn address(&self, module: &Module, user: FuncId, symbol: Symbol) -> Option<u32> {
        let (Symbol::Variable(id), offset) = resolve(module, symbol) else { return None };
        let address = self.addresses.get(&(None, id)).or_else(|| self.addresses.get(&(Some(user), id)))?;
        Some(address.wrapping_add(offset as u32))
    }

    pub fn static_size(&self, id: FuncId) -> u32 {
        self.sizes[id][0]
    }

    pub fn static_size_seen_by(&self, id: FuncId) -> u32 {
        self.sizes_seen[id][0]
    }

    pub fn gds_size(&self, id: FuncId) -> u32 {
        self.sizes_seen[id][1]
    }

    pub fn named_barriers(&self, id: FuncId) -> u32 {
        self.sizes[id][BARRIERS] / BARRIER_BYTES
    }

    pub fn uses_dynamic(&self, id: FuncId) -> bool {
        self.uses_dynamic[id]
    }
}

/// The most aligned first, and among those the largest.
fn sort_for_packing(module: &Module, variables: &mut Vec<VarId>, os: Os) {
    variables.retain(|&id| !is_placed_by_loader(module, id, os));
    variables.sort_by_cached_key(|&id| {
        let (_, size, align) = shape(module, id);
        (absolute_address(module, id).is_none(), std::cmp::Reverse((align, size)), id)
    });
    variables.dedup();
}

fn find_roots(
    module: &Module,
    references: &SecondaryMap<FuncId, References>,
    address_taken: &SecondaryMap<FuncId, bool>,
    os: Os,
) -> Vec<Root> {
    let lowered = lowered_variables(module);
    let has_lds = |(id, function): (FuncId, &Function)| {
        !references[id].shared_variables.is_empty() || reserved_bytes(function) != [0; MEMORIES]
    };
    if lowered.is_empty() && !module.functions.iter().any(has_lds) {
        return Vec::new();
    }
    let indirect: Vec<FuncId> = module
        .functions
        .iter()
        .filter(|&(id, function)| address_taken[id] && !function.conv.is_entry())
        .map(|(id, _)| id)
        .collect();
    let root = |id: FuncId| {
        let (mut functions, mut seen, mut next) = (vec![id], FxHashSet::from_iter([id]), 0);
        while let Some(references) = functions.get(next).map(|&function| &references[function]) {
            let unknown = if references.calls_indirectly { indirect.as_slice() } else { &[] };
            let callees = references.callees.iter().map(|&(callee, _)| callee).chain(unknown.iter().copied());
            functions.extend(callees.filter(|&callee| seen.insert(callee)));
            next += 1;
        }
        let mut variables: Vec<VarId> =
            functions.iter().flat_map(|&function| references[function].shared_variables.iter().copied()).collect();
        variables.extend(lowered.get(module.functions[id].global.name.as_str()).into_iter().flatten());
        sort_for_packing(module, &mut variables, os);
        Root { id, functions, variables, taken: reserved_bytes(&module.functions[id]).map(|bytes| vec![(0, bytes)]) }
    };
    module.functions.iter().filter(|(_, function)| function.is_definition).map(|(id, _)| root(id)).collect()
}
