//! The links in `docs/walkthroughs.md` show what its text says.

use gfxc_driver::compare::compare;
use gfxc_driver::explain::Resource;
use gfxc_driver::{compile, link};

use crate::{ROOT, explained};

/// The links of one section of the walkthroughs.
fn links_under(heading: &str) -> Vec<link::State> {
    let text = std::fs::read_to_string(format!("{ROOT}/docs/walkthroughs.md")).unwrap();
    let section = text.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    section.lines().filter(|line| line.contains("/#v1.")).map(|line| link::decode(line).unwrap()).collect()
}

#[test]
fn the_walkthrough_of_a_spill_holds() {
    let [scratch, pressure, mended, occupancy] = &links_under("Why does this kernel spill")[..] else { panic!() };
    assert_eq!(
        [scratch, pressure, mended, occupancy].map(|state| state.view.tab.as_str()),
        ["scratch", "pressure", "compare", "occupancy"]
    );
    let before = explained(&scratch.request, "column_sums").found;
    let is_sums = |name: &str| ["%sums", "%added"].contains(&name);
    assert!(!before.spills.is_empty() && before.spills.iter().all(|spill| spill.wanted > 64 && is_sums(&spill.name)));
    let vgprs = &before.pressure[0];
    let peak = vgprs.times[before.notes.iter().position(|note| note.line == vgprs.most_wanted_line).unwrap()];
    let sums = vgprs.values.iter().filter(|value| is_sums(&value.name)).flat_map(|value| &value.stays);
    assert!(sums.filter(|stay| (stay.0..stay.1).contains(&peak)).count() >= 60);
    assert!(before.pressure[0].limit == 64 && before.pressure[0].why_limit.contains("the default"));
    assert_eq!(pressure.request, scratch.request);

    let [old, new] =
        compare(mended.view.baseline.as_ref().unwrap(), &mended.request).stats.map(|stats| stats.functions[0].clone());
    assert!(old.scratch_bytes > 0 && new.scratch_bytes == 0 && new.occupancy < old.occupancy);
    assert!(explained(&occupancy.request, "column_sums").limit(Resource::Vgprs).is_limiting);
}

#[test]
fn the_walkthrough_of_a_recursive_pipeline_holds() {
    let [open, _, sized] = &links_under("How much scratch")[..] else { panic!() };
    assert_eq!(compile(&open.request).stacks[0].unbounded.len(), 1);
    let report = compile(&sized.request);
    let frames: Vec<_> = report.functions.iter().map(|function| function.frame.size).collect();
    let stack = &report.stacks[0];
    assert_eq!((frames, stack.bytes_per_lane, stack.bytes_per_wave), (vec![0, 16, 48], 384, 12288));
    assert!(stack.unbounded.is_empty());
}
