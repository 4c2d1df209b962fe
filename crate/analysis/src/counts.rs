//! What a code object tells its driver about each function, and the same counts from the code where it tells nothing.

use gfxc_isa::{Features, File, Generation, Reg, Target};
use gfxc_object::Object;
use gfxc_object::abi::{self, Kind, Os, Stage};
use gfxc_object::elf::{Binding, Place, Symbol, SymbolKind};
use gfxc_object::metadata::Value;
use gfxc_object::metadata::registers::{self, COMPUTE_PGM_RSRC1, COMPUTE_PGM_RSRC2, COMPUTE_PGM_RSRC3};
use rustc_hash::FxHashMap;

use crate::flow::{Exit, Flow};
use crate::instruction::{Instruction, numbered};
use crate::listing::Function;
use crate::{frame, graph};

const STAGES: [(&str, Stage); 7] = [
    ("ps", Stage::Ps),
    ("vs", Stage::Vs),
    ("gs", Stage::Gs),
    ("es", Stage::Es),
    ("hs", Stage::Hs),
    ("ls", Stage::Ls),
    ("cs", Stage::Cs),
];

/// A figure is missing if the code does not state it.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    pub kind: Option<Kind>,
    pub wave_size: Option<u8>,
    pub cumode: Option<bool>,
    /// With `vcc` and the like.
    pub sgprs: Option<u32>,
    pub vgprs: Option<u32>,
    pub agprs: Option<u32>,
    /// VGPRs with AGPRs.
    pub total_vgprs: Option<u32>,
    /// What the hardware is asked for, which may be more, to hold the occupancy down.
    pub allocated_vgprs: Option<u32>,
    pub spilled_sgprs: Option<u32>,
    pub spilled_vgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
    /// The function's own.
    pub frame_bytes: Option<u32>,
    /// With its callees'.
    pub scratch_bytes: Option<u32>,
    /// The same, rounded up to what the hardware is asked for.
    pub allocated_scratch: Option<u32>,
    pub stack_is_dynamic: bool,
    pub group_size: Option<[u32; 2]>,
    /// Its entry in HSA's metadata, or `Nil`.
    pub kernel: Value,
    /// The register words of its descriptor or of `.AMDGPU.config`, by number.
    pub registers: Vec<(u32, u32)>,
}

/// An object's symbols and metadata, by function.
pub struct Declarations<'a> {
    object: &'a Object,
    /// With the wave size of its first kernel.
    pub target: Target,
    pub metadata: Value,
    symbols: FxHashMap<&'a str, &'a Symbol>,
    kernels: FxHashMap<String, usize>,
    configs: FxHashMap<&'a str, Vec<(u32, u32)>>,
}

impl<'a> Declarations<'a> {
    pub fn new(object: &'a Object) -> Declarations<'a> {
        let metadata = object.metadata().unwrap_or(Value::Nil);
        let all = at(&metadata, "amdhsa.kernels").items();
        let named = |(index, kernel)| Some((at(kernel, ".symbol").as_str()?.trim_end_matches(".kd").into(), index));
        let mut target = object.target;
        if let Some(size @ (32 | 64)) = all.first().and_then(|first| number(first, ".wavefront_size")) {
            target.wave_size = size as u8;
        }
        Declarations {
            object,
            target,
            symbols: object.symbols.iter().map(|symbol| (symbol.name.as_str(), symbol)).collect(),
            kernels: all.iter().enumerate().filter_map(named).collect(),
            configs: configs(object),
            metadata,
        }
    }

    pub(crate) fn is_visible(&self, name: &str) -> bool {
        self.symbols.get(name).is_some_and(|symbol| symbol.binding != Binding::Local)
    }

    /// It decodes no instruction.
    pub fn of(&self, name: &str) -> Declared {
        let symbol = |suffix: &str| self.symbols.get(format!("{name}.{suffix}").as_str()).copied();
        let count =
            |suffix| symbol(suffix).filter(|own| own.place == Place::Absolute).and_then(|own| plausible(own.value));
        let mut declared = Declared {
            vgprs: count("num_vgpr"),
            agprs: count("num_agpr"),
            scratch_bytes: count("private_seg_size"),
            stack_is_dynamic: [count("has_dyn_sized_stack"), count("has_recursion")].contains(&Some(1)),
            ..Declared::default()
        };
        if let Some(sgprs) = count("numbered_sgpr") {
            let [vcc, flat_scratch] = ["uses_vcc", "uses_flat_scratch"].map(|suffix| count(suffix) == Some(1));
            declared.sgprs = Some(sgprs + self.target.extra_sgprs(vcc, flat_scratch));
        }
        match self.object.os {
            Os::Hsa => {
                declared.kind = (self.metadata != Value::Nil).then_some(Kind::Callable);
                if let Some(bytes) = symbol("kd").and_then(|descriptor| self.object.bytes_at(descriptor, 64)) {
                    declared.read_descriptor(bytes, self.target);
                }
                if let Some(&index) = self.kernels.get(name) {
                    declared.read_kernel(&at(&self.metadata, "amdhsa.kernels").items()[index]);
                }
            }
            Os::Pal => declared.read_pipeline(&self.metadata, name),
            Os::Mesa | Os::None => {
                self.configs.get(name).inspect(|words| declared.read_config(words, &self.target));
                if self.symbols.get(name).is_some_and(|symbol| symbol.kind == SymbolKind::Kernel) {
                    declared.kind = Some(Kind::Kernel(Box::default()));
                }
            }
        }
        declared
    }

    /// Counts that need no decoding, as for a table of many kernels.
    pub fn counts_of(&self, name: &str) -> abi::Function {
        let declared = self.of(name);
        let wave_size = declared.wave_size.unwrap_or(self.target.wave_size);
        let target = Target { wave_size, cumode: declared.cumode.unwrap_or(false), ..self.target };
        let code_bytes = self.symbols.get(name).map_or(0, |symbol| symbol.size as u32);
        abi::Function { code_bytes, ..of(name, &declared, target, &[], &Flow::new(&[])) }
    }
}

/// `.AMDGPU.config` has a part for each function, in their order.
fn configs(object: &Object) -> FxHashMap<&str, Vec<(u32, u32)>> {
    let words: Vec<(u32, u32)> = object.config().into_iter().map(|(address, word)| (address / 4, word)).collect();
    let parts: Vec<_> = words.split_inclusive(|word| word.0 == registers::SPILLED_VGPRS).map(<[_]>::to_vec).collect();
    let mut functions: Vec<_> =
        object.symbols.iter().filter(|own| own.is_code() && !own.name.ends_with("$local")).collect();
    functions
        .sort_by_key(|own| (if let Place::Section(section) = own.place { section } else { usize::MAX }, own.value));
    functions.retain(|own| own.place != Place::Undefined);
    functions
        .iter()
        .filter(|_| functions.len() == parts.len())
        .map(|own| own.name.as_str())
        .zip(parts.clone())
        .collect()
}

impl Declared {
    fn read_descriptor(&mut self, bytes: &[u8], target: Target) {
        let word = |at: usize| bytes[at..].first_chunk().copied().map_or(0, u32::from_le_bytes);
        let [lds, scratch, rsrc3, rsrc1, rsrc2, properties] = [0, 4, 44, 48, 52, 56].map(word);
        let is_rdna = target.generation() >= Generation::Gfx10;
        let target = Target { wave_size: if is_rdna && properties >> 10 & 1 == 1 { 32 } else { 64 }, ..target };
        self.kind = Some(Kind::Kernel(Box::default()));
        (self.wave_size, self.cumode) = (Some(target.wave_size), is_rdna.then_some(rsrc1 >> 29 & 1 == 0));
        (self.lds_bytes, self.scratch_bytes) = (plausible(lds.into()), plausible(scratch.into()));
        self.stack_is_dynamic = properties >> 11 & 1 == 1;
        self.allocated_vgprs = Some(((rsrc1 & 63) + 1) * target.vgpr_encoding_granule());
        self.registers = vec![(COMPUTE_PGM_RSRC1, rsrc1), (COMPUTE_PGM_RSRC2, rsrc2)];
        self.registers.extend((is_rdna || target.has(Features::GFX90A_INSTS)).then_some((COMPUTE_PGM_RSRC3, rsrc3)));
    }

    fn read_kernel(&mut self, kernel: &Value) {
        self.kind = Some(Kind::Kernel(Box::default()));
        self.read_counts(kernel);
        self.agprs = number(kernel, ".agpr_count").or(self.agprs);
        self.lds_bytes = number(kernel, ".group_segment_fixed_size").or(self.lds_bytes);
        self.scratch_bytes = number(kernel, ".private_segment_fixed_size").or(self.scratch_bytes);
        (self.spilled_sgprs, self.spilled_vgprs) =
            (number(kernel, ".sgpr_spill_count"), number(kernel, ".vgpr_spill_count"));
        let required = group_size(kernel, ".reqd_workgroup_size").map(|size| [size; 2]);
        let largest = number(kernel, ".max_flat_workgroup_size").filter(|size| (1..=1024).contains(size));
        self.group_size = required.or(largest.map(|size| [1, size]));
        self.kernel = kernel.clone();
    }

    fn read_counts(&mut self, entry: &Value) {
        self.sgprs = number(entry, ".sgpr_count").or(self.sgprs);
        self.total_vgprs = number(entry, ".vgpr_count");
        if let Some(size @ (32 | 64)) = number(entry, ".wavefront_size") {
            self.wave_size = Some(size as u8);
        }
    }

    fn read_pipeline(&mut self, metadata: &Value, name: &str) {
        let pipeline = at(metadata, "amdpal.pipelines").items().first().unwrap_or(&Value::Nil);
        let is_own = |stage: &Value| {
            [".entry_point_symbol", ".entry_point"].iter().any(|key| at(stage, key).as_str() == Some(name))
        };
        let stage = at(pipeline, ".hardware_stages").entries().iter().find(|(_, stage)| is_own(stage));
        let entry = stage.map_or_else(|| at(at(pipeline, ".shader_functions"), name), |(_, stage)| stage);
        if *entry == Value::Nil {
            return;
        }
        let stage = stage.and_then(|(key, _)| stage_named(key.as_str()?));
        self.kind = Some(stage.map_or(Kind::Callable, Kind::Shader));
        self.read_counts(entry);
        self.lds_bytes = number(entry, ".lds_size");
        self.allocated_scratch = number(entry, ".scratch_memory_size");
        self.frame_bytes = number(entry, ".stack_frame_size_in_bytes");
        self.group_size = group_size(entry, ".threadgroup_dimensions").map(|size| [size; 2]);
    }

    /// These registers count in blocks, so they give way to any exact figure.
    fn read_config(&mut self, words: &[(u32, u32)], target: &Target) {
        self.registers = words.to_vec();
        for &(number, word) in words {
            let name = registers::name(number).unwrap_or_default();
            if name.contains("PGM_RSRC1") {
                self.allocated_vgprs = Some(((word & 63) + 1) * target.vgpr_encoding_granule());
            }
            match number {
                registers::SPILLED_SGPRS => self.spilled_sgprs = plausible(word.into()),
                registers::SPILLED_VGPRS => self.spilled_vgprs = plausible(word.into()),
                COMPUTE_PGM_RSRC2 => self.lds_bytes = Some((word >> 15 & 0x1ff) * target.lds_granule()),
                COMPUTE_PGM_RSRC1 => {}
                _ if name.contains("PGM_RSRC1") => self.kind = stage_named(&name).map(Kind::Shader),
                _ if name.ends_with("TMPRING_SIZE") && word >> 12 > 0 => {
                    let bytes = (word >> 12) * (target.scratch_granule() / u32::from(target.wave_size));
                    self.allocated_scratch = Some(bytes);
                }
                _ => {}
            }
        }
    }

    /// Adds what the comments after a function say, as they outlast directives in a filtered listing.
    pub(crate) fn or_commented(mut self, lines: &[&str]) -> Declared {
        for (key, value) in lines.iter().filter_map(|line| line.strip_prefix("; ")?.split_once(':')) {
            let value = value.split_whitespace().next().and_then(|word| word.parse().ok()).and_then(plausible);
            match key {
                "Kernel info" | "Function info" => {
                    let kind = if key == "Kernel info" { Kind::Kernel(Box::default()) } else { Kind::Callable };
                    self.kind.get_or_insert(kind);
                }
                "TotalNumSgprs" | "NumSgprs" => self.sgprs = self.sgprs.or(value),
                "NumVgprs" => self.vgprs = self.vgprs.or(value),
                "NumAgprs" => self.agprs = self.agprs.or(value),
                "ScratchSize" => self.scratch_bytes = value.or(self.scratch_bytes),
                "LDSByteSize" if self.kernel == Value::Nil => self.lds_bytes = value.or(self.lds_bytes),
                _ => {}
            }
        }
        self
    }
}

/// By how a name ends, as `.ps` and `SPI_SHADER_PGM_RSRC1_PS` do.
fn stage_named(name: &str) -> Option<Stage> {
    STAGES.iter().find(|row| name.to_ascii_lowercase().ends_with(row.0)).map(|row| row.1)
}

fn group_size(entry: &Value, key: &str) -> Option<u32> {
    let sizes = at(entry, key).items();
    let size = sizes.iter().try_fold(1u64, |product, size| product.checked_mul(size.as_u64()?))?;
    (sizes.len() == 3 && (1..=1024).contains(&size)).then_some(size as u32)
}

fn at<'a>(map: &'a Value, key: &str) -> &'a Value {
    map.get(key).unwrap_or(&Value::Nil)
}

fn number(map: &Value, key: &str) -> Option<u32> {
    at(map, key).as_u64().and_then(plausible)
}

/// A count too large to be real is left out, so that sums of them cannot overflow.
fn plausible(number: u64) -> Option<u32> {
    (number < 1 << 28).then_some(number as u32)
}

/// Without what its callees need, unless that is declared.
pub(crate) fn of(name: &str, declared: &Declared, target: Target, code: &[Instruction], flow: &Flow) -> abi::Function {
    let returns = flow.has_exit(Exit::Return) || flow.has_exit(Exit::TailCall) && !flow.has_exit(Exit::End);
    let apparent = if returns { Kind::Callable } else { Kind::Kernel(Box::default()) };
    let mut counts = abi::Function::new(name, declared.kind.clone().unwrap_or(apparent), target);
    let named = || code.iter().flat_map(|own| own.reads.iter().chain(&own.writes));
    let extent = |file| {
        let ends = named().filter(|own| own.file == file && own.index < numbered(file)).map(|own| own.end());
        u32::from(ends.max().unwrap_or(0))
    };
    counts.agprs = declared.agprs.unwrap_or_else(|| extent(File::Agpr));
    let from_total = declared.total_vgprs.and_then(|total| match counts.agprs {
        agprs if target.has(Features::UNIFIED_VGPRS) => total.checked_sub(agprs),
        agprs => Some(total).filter(|&total| total > agprs),
    });
    let apparent_vgprs = || {
        let named = extent(File::Vgpr);
        let explained = named.max(1).next_multiple_of(target.vgpr_encoding_granule());
        declared
            .allocated_vgprs
            .filter(|&all| all > explained && counts.agprs == 0 && !code.is_empty())
            .unwrap_or(named)
    };
    counts.vgprs = declared.vgprs.or(from_total).unwrap_or_else(apparent_vgprs);
    match declared.sgprs {
        Some(total) => counts.sgprs = total.saturating_sub(target.extra_sgprs(false, false)),
        None => (counts.sgprs, counts.uses_vcc) = (extent(File::Sgpr), named().any(|own| own.overlaps(Reg::VCC))),
    }
    let held_to = declared.allocated_vgprs.map(|vgprs| target.waves_for_vgprs(vgprs));
    counts.max_waves = held_to.filter(|&waves| waves < target.waves_for_vgprs(counts.total_vgprs().max(1)));
    counts.code_bytes =
        code.first().zip(code.last()).map_or(0, |(first, last)| last.offset + last.size - first.offset) as u32;
    (counts.spilled_sgprs, counts.spilled_vgprs) =
        (declared.spilled_sgprs.unwrap_or(0), declared.spilled_vgprs.unwrap_or(0));
    counts.lds_bytes = declared.lds_bytes.unwrap_or(0);
    counts.group_size = declared.group_size.unwrap_or(counts.group_size);
    (counts.scratch_bytes, counts.stack_is_dynamic) = (declared.scratch_bytes.unwrap_or(0), declared.stack_is_dynamic);
    counts
}

/// Callees first: settles each frame, and adds to counts that are not declared what the callees need.
pub(crate) fn add_callees(functions: &mut [Function]) {
    let edges: Vec<Vec<usize>> = functions.iter().map(|function| function.calls.callees.clone()).collect();
    // By the code alone: llc also declares a stack dynamic where it merely cannot rule out recursion.
    let mut is_bounded = vec![false; functions.len()];
    for members in graph::strongly_connected(&edges) {
        let is_cycle = members.len() > 1 || edges[members[0]].contains(&members[0]);
        for &index in &members {
            let callees = || edges[index].iter().filter(|&&callee| callee != index).map(|&own| &functions[own].counts);
            let most = |count: fn(&abi::Function) -> u32| callees().map(count).max().unwrap_or(0);
            let [sgprs, vgprs, agprs, scratch] =
                [most(|own| own.sgprs), most(|own| own.vgprs), most(|own| own.agprs), most(|own| own.scratch_bytes)];
            let is_open = callees().any(|callee| callee.stack_is_dynamic);

            let function = &mut functions[index];
            frame::settle(function, scratch);
            let Function { counts, declared, frame, calls, .. } = function;
            (counts.frame_bytes, counts.frame_is_dynamic) = (frame.size, frame.is_dynamic);
            counts.scratch_bytes = declared.scratch_bytes.unwrap_or(frame.size.saturating_add(scratch));
            is_bounded[index] = !(is_cycle || frame.is_dynamic || calls.is_indirect)
                && calls.external.is_empty()
                && edges[index].iter().all(|&callee| is_bounded[callee]);
            counts.stack_is_dynamic |= is_open || !is_bounded[index];
            if declared.sgprs.is_none() {
                counts.sgprs = counts.sgprs.max(sgprs);
            }
            if declared.vgprs.or(declared.total_vgprs).is_none() {
                (counts.vgprs, counts.agprs) = (counts.vgprs.max(vgprs), counts.agprs.max(agprs));
            }
        }
    }
    (0..functions.len()).filter(|&caller| is_bounded[caller]).for_each(|caller| make_up_for_a_leaf(functions, caller));
}

/// Nothing states the frame of a leaf in a linked object, and its accesses need not reach its end. What a caller
/// declares beyond the frames on its deepest path is taken to be the rest.
fn make_up_for_a_leaf(functions: &mut [Function], caller: usize) {
    const DEEPEST: usize = 64;
    if functions[caller].declared.scratch_bytes.is_none() {
        return;
    }
    let deepest = |&index: &usize| {
        functions[index].calls.callees.iter().copied().max_by_key(|&callee| functions[callee].counts.scratch_bytes)
    };
    let path: Vec<usize> = std::iter::successors(Some(caller), deepest).take(DEEPEST).collect();
    let found: u64 = path.iter().map(|&index| u64::from(functions[index].frame.size)).sum();
    let missing = u64::from(functions[caller].counts.scratch_bytes).saturating_sub(found) as u32;
    let is_open = |&index: &usize| functions[index].declared.scratch_bytes.is_none();
    if let [_, between @ .., leaf] = &path[..]
        && missing > 0
        && path[1..].iter().all(is_open)
        && functions[*leaf].frame.is_inferred
        && functions[*leaf].calls.is_empty()
    {
        functions[*leaf].frame.grow(missing);
        functions[*leaf].counts.frame_bytes += missing;
        for &index in between.iter().chain([leaf]) {
            functions[index].counts.scratch_bytes = functions[index].counts.scratch_bytes.saturating_add(missing);
        }
    }
}
