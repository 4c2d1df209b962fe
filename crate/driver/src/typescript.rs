//! Keeps the page's types equal to ours. `GFXC_BLESS=1 cargo test` rewrites them.

use ts_rs::TS;

use crate::report::*;
use crate::{Diagnostic, FileType, Location, Position, Request, Severity, catalog, compare, explain, link, stats};

macro_rules! declarations {
    ($($name:ty),*) => { [$(format!("export {}\n", <$name>::decl())),*] };
}

#[test]
fn the_page_has_our_types() {
    let declarations = declarations![
        Request,
        FileType,
        Report,
        crate::InputKind,
        Diagnostic,
        Severity,
        Location,
        Position,
        Target,
        Os,
        Source,
        Function,
        FunctionKind,
        Resources,
        Instruction,
        Reason,
        Encoding,
        Frame,
        Slot,
        SlotKind,
        Cause,
        Sharer,
        KeptReason,
        Stack,
        Step,
        Unbounded,
        UnboundedReason,
        Metadata,
        MetadataFormat,
        Node,
        Register,
        Field,
        Argument,
        explain::Explanation,
        explain::Note,
        explain::SourceLine,
        explain::Occupancy,
        explain::Limit,
        explain::Resource,
        explain::Pressure,
        explain::RegisterFile,
        explain::LiveValue,
        explain::Resident,
        explain::Spill,
        explain::SpillHome,
        explain::Uniformity,
        explain::Pass,
        explain::Block,
        stats::Stats,
        stats::Figures,
        stats::Mix,
        stats::Loop,
        stats::Turn,
        stats::Activity,
        stats::Share,
        stats::Stall,
        stats::Span,
        crate::inspect::FlowView,
        crate::inspect::library::LibraryEntry,
        compare::Comparison,
        compare::FunctionPair,
        compare::DiffRow,
        link::State,
        link::View,
        link::LaunchForm,
        link::LaunchArgument,
        catalog::Catalog,
        catalog::Processor
    ];
    let expected = format!("// Made from crate/driver by `GFXC_BLESS=1 cargo test`.\n\n{}", declarations.join("\n"));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/src/compiler/types.ts");
    if std::env::var_os("GFXC_BLESS").is_some() {
        std::fs::write(path, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == expected, "{path} is out of date: run `GFXC_BLESS=1 cargo test`");
}
