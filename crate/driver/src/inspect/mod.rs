//! The report on machine code that comes without its IR. Where a report has a line of the IR, this has the line of the
//! input.

mod explain;
mod flow;
pub mod library;
mod reading;
mod tidy;

pub use flow::{FlowView, flow};
use gfxc_analysis::frame::Transfer;
use gfxc_analysis::stack::{self, Caller};
use gfxc_analysis::{Declarations, Listing};
use gfxc_isa::{Reg, Setting, op};
use gfxc_object::abi::{self, PalMetadata};
use gfxc_object::metadata::{Value, registers};
pub use reading::Reading;

use crate::report::{
    self, Frame, Function, Instruction, Os, Reason, Slot, SlotKind, Source, Target, function, metadata,
};
use crate::stats::{self, Stats};
use crate::{Diagnostic, InputKind, Report, Request, Severity, VERSION, link};

/// Reads the request's source as assembly, whatever it looks like.
pub fn report(request: &Request) -> Report {
    report_with_stats(request, false).0
}

pub fn stats(request: &Request) -> Stats {
    report_with_stats(request, true).1
}

/// For a diagnostic about a listing that is not the input: its line goes into its message.
pub fn place_in_words(diagnostic: &mut Diagnostic) {
    if let Some(location) = diagnostic.location.take() {
        diagnostic.message = format!("line {} of their code: {}", location.start.line, diagnostic.message);
    }
}

pub(crate) fn report_with_stats(request: &Request, with_loops: bool) -> (Report, Stats) {
    let mut report = Report { version: VERSION, input: InputKind::Assembly, ..Report::default() };
    let reading = match Reading::new(request) {
        Ok(reading) => reading,
        Err(diagnostics) => {
            report.diagnostics = diagnostics;
            let stats = stats::of_report(&report, &[], request);
            return (report, stats);
        }
    };
    let (listing, assumed) = (reading.listing(), request.assumptions());
    let callers: Vec<Caller> = listing.functions.iter().map(caller).collect();
    report.target = Some(target(request, &reading, &listing));
    report.functions = listing.functions.iter().map(|own| describe(own, &reading, request.encodings)).collect();
    report.stacks = stack::worst_cases(&callers, &assumed);
    report.metadata = Some(describe_metadata(&reading, &listing));
    report.diagnostics.clone_from(&reading.notes);
    let mut warnings = stack::check_assumptions(&callers, &assumed);
    if !request.explain.is_empty() {
        report.explanation = explain::describe(request, &reading, &listing);
        warnings.extend(
            report.explanation.is_none().then(|| format!("there is no function @{} to explain", request.explain)),
        );
    }
    report.diagnostics.extend(warnings.into_iter().map(|message| Diagnostic::new(Severity::Warning, message, None)));
    report.output_hash = Some(link::hash(&[&reading.text]));
    report.assembly = Some(reading.text.clone());

    let mut stats = stats::of_report(&report, &callers, request);
    if with_loops {
        stats.add_loops(&listing);
    }
    (report, stats)
}

fn caller<'a>(function: &'a gfxc_analysis::Function) -> Caller<'a> {
    let outgoing = function.frame.slots.iter().find(|slot| slot.kind == SlotKind::OutgoingArguments);
    Caller {
        counts: &function.counts,
        callees: &function.calls.callees,
        external_callees: &function.calls.external,
        calls_indirectly: function.calls.is_indirect,
        outgoing_bytes: outgoing.map_or(0, |slot| slot.size),
    }
}

fn target(request: &Request, reading: &Reading, listing: &Listing) -> Target {
    let object = &reading.assembly.object;
    let is_declared = reading.processor_source == Source::Input;
    let given = |text: &str| if text.is_empty() { Source::Default } else { Source::Request };
    let mut features: Vec<String> = request.mattr.split(',').filter(|own| !own.is_empty()).map(Into::into).collect();
    for (name, setting) in [("sramecc", object.target.sramecc), ("xnack", object.target.xnack)] {
        let feature = format!("{}{name}", if setting == Setting::On { '+' } else { '-' });
        features.extend(
            Some(feature).filter(|own| matches!(setting, Setting::On | Setting::Off) && !features.contains(own)),
        );
    }
    let wave_size = listing.functions.first().map_or(object.target.wave_size, |first| first.counts.target.wave_size);
    Target {
        triple: object.os.triple().into(),
        triple_source: if is_declared { Source::Input } else { given(&request.triple) },
        os: Os::of(object.os),
        processor: object.target.processor.name,
        processor_source: reading.processor_source,
        features,
        features_source: if request.mattr.is_empty() { Source::Input } else { Source::Request },
        wave_size,
        wave_size_source: Source::Input,
        code_object_version: (object.os == abi::Os::Hsa).then_some(object.code_object_version),
        code_object_version_source: if is_declared { Source::Input } else { Source::Default },
    }
}

fn describe(own: &gfxc_analysis::Function, reading: &Reading, with_encodings: bool) -> Function {
    let (assembly, counts) = (&reading.assembly, &own.counts);
    let instruction = |(instruction, reason): (&gfxc_analysis::Instruction, Reason)| {
        let found =
            with_encodings.then(|| assembly.lines.binary_search_by_key(&instruction.line, |line| line.number).ok());
        let encoding = found.flatten().map(|index| function::encoding(assembly, &assembly.lines[index]));
        Instruction { line: instruction.line, ir_line: reading.origin(instruction.line), reason, encoding }
    };
    let arguments = metadata::arguments(&abi::Kernel::default(), Some(&own.declared.kernel));
    let mut resources = function::resources(counts);
    let uses_lds = || own.instructions.iter().any(|own| own.inst.op.name().starts_with("ds_write"));
    let is_for_lds = |kind: &str| ["dynamic_shared_pointer", "hidden_dynamic_lds_size"].contains(&kind);
    resources.lds_is_dynamic = arguments.iter().any(|own| is_for_lds(&own.value_kind))
        || counts.is_entry() && counts.lds_bytes == 0 && uses_lds();
    Function {
        name: counts.name.clone(),
        kind: function::kind(&counts.kind),
        ir_line: reading.origin(own.lines[0]),
        lines: own.lines,
        resources,
        frame: frame(own),
        may_be_called_indirectly: own.may_be_called_indirectly,
        calls_indirectly: own.calls.is_indirect,
        arguments,
        registers: own
            .declared
            .registers
            .iter()
            .map(|&(number, bits)| metadata::register(number, bits, &counts.target))
            .collect(),
        instructions: own.instructions.iter().zip(reasons(own)).map(instruction).collect(),
        second_ir_lines: Vec::new(),
    }
}

fn reasons(function: &gfxc_analysis::Function) -> Vec<Reason> {
    let reason = |(own, transfer): (&gfxc_analysis::Instruction, Option<Transfer>)| match (transfer, own.inst.op) {
        (Some(Transfer::Spill), _) => Reason::Spill,
        (Some(Transfer::Reload), _) => Reason::Reload,
        (Some(Transfer::Save), _) => Reason::Frame,
        (_, op::S_DELAY_ALU | op::S_CLAUSE) => Reason::Hint,
        (_, op::S_NOP | op::V_NOP | op::S_WAITCNT_DEPCTR) => Reason::Hazard,
        (_, other) if other.name().starts_with("s_wait") => Reason::Wait,
        _ if own.writes.iter().any(|register| register.overlaps(Reg::EXEC)) => Reason::Exec,
        _ => Reason::Selected,
    };
    function.instructions.iter().zip(function.transfers()).map(reason).collect()
}

fn frame(function: &gfxc_analysis::Function) -> Frame {
    let slot = |slot: &gfxc_analysis::frame::Slot| Slot {
        kind: slot.kind,
        is_inferred: slot.is_inferred,
        name: slot.name.clone(),
        ir_line: None,
        offset: slot.offset,
        size: slot.size,
        align: 1 << (slot.offset | slot.size | 4).trailing_zeros(),
        base: slot.base.map(|base| format!("s{}", base.index)),
        lines: slot.instructions.iter().map(|&at| function.instructions[at].line).collect(),
        cause: None,
        sharers: Vec::new(),
    };
    let own = &function.frame;
    Frame {
        size: own.size,
        is_dynamic: own.is_dynamic,
        is_inferred: own.is_inferred,
        slots: own.slots.iter().map(slot).collect(),
    }
}

fn describe_metadata(reading: &Reading, listing: &Listing) -> report::Metadata {
    let object = &reading.assembly.object;
    let Declarations { metadata: mut tree, target, .. } = Declarations::new(object);
    let mut module = abi::Module::new(object.os.triple(), target);
    module.functions = listing.functions.iter().map(|function| function.counts.clone()).collect();
    let legacy = object.legacy_pal_registers();
    if !legacy.is_empty() {
        module.pal = PalMetadata::Legacy(Vec::new());
        tree = Value::map(legacy.into_iter().map(|(number, bits)| (number.into(), bits.into())).collect());
    } else if tree == Value::Nil {
        let named =
            |&(number, bits): &(u32, u32)| (registers::name(number).map_or(number.into(), Value::String), bits.into());
        let config = |own: &gfxc_analysis::Function| {
            (own.counts.name.as_str().into(), Value::map(own.declared.registers.iter().map(named).collect()))
        };
        tree =
            Value::map(listing.functions.iter().filter(|own| !own.declared.registers.is_empty()).map(config).collect());
    }
    metadata::describe(&module, &tree)
}
