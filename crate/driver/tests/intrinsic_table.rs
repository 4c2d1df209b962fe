//! The table in `docs/intrinsics.md` is what compiling a call of each one shows.
//!
//! With `GFXC_BLESS` set, the test rewrites the table.

use std::collections::BTreeMap;

use gfxc_driver::{Request, internal};
use gfxc_ir::{Intrinsic, TargetIntrinsic};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/intrinsics.md");
const START: &str = "<!-- The tables below are made by crate/driver/tests/intrinsic_table.rs. -->\n";

const PROCESSORS: [&str; 15] = [
    "gfx600", "gfx700", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1030",
    "gfx1100", "gfx1151", "gfx1201", "gfx1250",
];

/// Each call is tried in each of these.
const SETTINGS: [(&str, &str); 3] =
    [("amdgpu_kernel", "amdgcn-amd-amdhsa"), ("amdgpu_ps", "amdgcn-mesa-mesa3d"), ("amdgpu_kernel", "amdgcn--")];

/// Where the first types that fit will not do: how a name starts, and choices for its open types, in order.
const OPEN_TYPES: &[(&str, &[&str])] = &[
    ("addrspacecast.nonnull", &["p0 p3"]),
    ("ballot", &["i64"]),
    ("cluster.load.b128", &["v4i32"]),
    ("cluster.load.b64", &["v2i32"]),
    ("ds.append", &["p3"]),
    ("ds.consume", &["p3"]),
    ("ds.load.tr16", &["v8i16"]),
    ("ds.load.tr6", &["v3i32"]),
    ("ds.load.tr", &["v2i32"]),
    ("ds.read.tr16", &["v4i16"]),
    ("ds.read.tr6", &["v3i32"]),
    ("ds.read.tr", &["v2i32"]),
    ("exp.compr", &["v2f16"]),
    ("experimental.vector.histogram", &["v4p1"]),
    ("experimental.vector.match", &["v4i1"]),
    ("fcmp", &["i64"]),
    ("flat.atomic", &["f32 p0 f32"]),
    ("flat.load.monitor", &["i32", "v2i32", "v4i32"]),
    ("fptrunc.round", &["f16"]),
    ("frameaddress", &["p5"]),
    ("get.active.lane.mask", &["v4i1"]),
    ("get.fpenv", &["i64"]),
    ("global.load.monitor", &["i32", "v2i32", "v4i32"]),
    ("global.load.tr.b128", &["v8i16"]),
    ("global.load.tr6", &["v3i32"]),
    ("global.load.tr", &["v2i32"]),
    ("icmp", &["i64"]),
    ("image.atomic.pk.add.bf16", &["v2bf16 i32 v8i32"]),
    ("image.atomic.pk.add.f16", &["v2f16 i32 v8i32"]),
    ("image.atomic.swap", &["i32 i32 v8i32"]),
    ("image.bvh.intersect.ray", &["i32 v3f32"]),
    ("is.fpclass", &["i1 f32"]),
    ("loop.dependence", &["v4i1"]),
    ("make.buffer.rsrc", &["p8 p1"]),
    ("masked.gather", &["v4i32 v4p1"]),
    ("masked.scatter", &["v4i32 v4p1"]),
    ("mfma.scale", &["v8i32 v8i32"]),
    ("ptrmask", &["p1 i64"]),
    ("returnaddress", &["p0"]),
    ("s.prefetch.data", &["p4"]),
    ("set.fpenv", &["i64"]),
    ("stack", &["p5"]),
    ("swmmac.bf16.16x16x64", &["v8bf16 v16bf16 v32bf16 i16"]),
    ("swmmac.bf16f32", &["v8f32 v16bf16 v32bf16 i16"]),
    ("swmmac.f16.16x16x64", &["v8f16 v16f16 v32f16 i16"]),
    ("swmmac.f16.16x16x128", &["v8f16 v8i32 v16i32 i64"]),
    ("swmmac.f32.16x16x64.bf16", &["v8f32 v16bf16 v32bf16 i16"]),
    ("swmmac.f32.16x16x64.f16", &["v8f32 v16f16 v32f16 i16"]),
    ("swmmac.f32.16x16x128", &["v8f32 v8i32 v16i32 i64"]),
    ("swmmac.i32.16x16x128", &["v8i32 v8i32 v16i32 i64"]),
    ("swmmac.bf16", &["v8i16 v8i16 v16i16 i16"]),
    ("swmmac.f16", &["v8f16 v8f16 v16f16 i16"]),
    ("swmmac.f32.16x16x32.bf16", &["v8f32 v8i16 v16i16 i16"]),
    ("swmmac.f32.16x16x32.f16", &["v8f32 v8f16 v16f16 i16"]),
    ("swmmac.f32", &["v8f32 v2i32 v4i32 i16"]),
    ("swmmac.i32.16x16x32.iu4", &["v8i32 i32 v2i32 i16"]),
    ("swmmac.i32", &["v8i32 v2i32 v4i32 i16"]),
    ("trig.preop", &["f64"]),
    ("va_", &["p0"]),
    ("vector.deinterleave2", &["v1i32 v2i32"]),
    ("vector.deinterleave3", &["v1i32 v3i32"]),
    ("vector.deinterleave4", &["v1i32 v4i32"]),
    ("vector.deinterleave5", &["v1i32 v5i32"]),
    ("vector.deinterleave6", &["v1i32 v6i32"]),
    ("vector.deinterleave7", &["v1i32 v7i32"]),
    ("vector.deinterleave8", &["v1i32 v8i32"]),
    ("vector.interleave2", &["v2i32 v1i32"]),
    ("vector.interleave3", &["v3i32 v1i32"]),
    ("vector.interleave4", &["v4i32 v1i32"]),
    ("vector.interleave5", &["v5i32 v1i32"]),
    ("vector.interleave6", &["v6i32 v1i32"]),
    ("vector.interleave7", &["v7i32 v1i32"]),
    ("vector.interleave8", &["v8i32 v1i32"]),
    ("vector.partial", &["v2i32 v4i32", "v2f32 v4f32"]),
    ("vector.reduce.f", &["f32 v4f32"]),
    ("wave.reduce.f", &["f32"]),
    ("wmma.bf16.16x16x16", &["v16i16 v16i16", "v8i16 v8i16"]),
    ("wmma.f16.16x16x16", &["v16f16 v16f16", "v8f16 v8f16"]),
    ("wmma.f32.16x16x16.bf16", &["v8f32 v16i16", "v8f32 v8i16"]),
    ("wmma.f32.16x16x16.f16", &["v8f32 v16f16", "v8f32 v8f16"]),
    ("wmma.f32.16x16x16", &["v8f32 v2i32"]),
    ("wmma.i32.16x16x16.iu4", &["v8i32 v2i32", "v8i32 i32"]),
    ("wmma.i32", &["v8i32 v4i32", "v8i32 v2i32", "v8i32 v8i32"]),
    ("wmma.bf16f32", &["v8bf16 v16bf16 v8f32"]),
    ("wmma.bf16", &["v8bf16 v16bf16"]),
    ("wmma.f16", &["v8f16 v16f16", "v8f16 v8i32", "v8f16 v16i32"]),
    ("wmma.f32.16x16x4", &["v8f32 v2f32"]),
    ("wmma.f32.16x16x32", &["v8f32 v16f16"]),
    ("wmma.f32.16x16x64", &["v8f32 v8i32"]),
    ("wmma.", &["v8f32 v16i32 v16i32", "v16f32 v16i32 v8i32"]),
];

/// Where zero will not do: part of a name, and the first constant or metadata argument.
const CONSTANTS: [(&str, &str); 11] = [
    ("arbitrary.fp", "!\"Float8E5M2\""),
    ("image.", "1"),
    ("load.lds", "4"),
    ("loop.dependence", "4"),
    ("async.lds", "4"),
    ("to.lds", "4"),
    ("icmp", "32"),
    ("s.sendmsg.rtn", "128"),
    ("fptrunc.round", "!\"round.towardzero\""),
    ("_register", "!{!\"m0\"}"),
    ("reloc.constant", "!{!\"symbol\"}"),
];

/// Where a value from memory will not do: a name, and its variable argument.
const VARIABLES: [(&str, &str); 2] = [("init.exec.from.input", "%scalar"), ("s.get.barrier.state", "-1")];

/// From the notation of signatures to IR.
fn spell(ty: &str) -> String {
    match ty.split_at(1) {
        ("v", rest) => {
            let (lanes, element) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap());
            format!("<{lanes} x {}>", spell(element))
        }
        ("p", space) => format!("ptr addrspace({space})"),
        ("f", "16") => "half".into(),
        ("f", "32") => "float".into(),
        ("f", "64") => "double".into(),
        ("b", "f16") => "bfloat".into(),
        ("m", "d") => "metadata".into(),
        _ => ty.into(),
    }
}

struct Subject {
    full_name: String,
    name: &'static str,
    signature: &'static str,
}

impl Subject {
    /// The signature's words, with each open type replaced by the next of `chosen`, or else by one that fits.
    fn concrete_signature(&self, chosen: &str) -> Vec<String> {
        let (mut chosen, mut open) = (chosen.split_whitespace(), Vec::<&str>::new());
        let is_image = self.name.starts_with("image.");
        let (mut words, mut previous) = (Vec::new(), "");
        for (index, word) in self.signature.split(' ').filter(|&word| word != "...").enumerate() {
            let fitting = match word {
                "I" => Some("i32"),
                "F" if is_image && self.name.contains("store") => Some("v4f32"),
                "F" => Some("f32"),
                "P" => Some("p1"),
                "V" => Some("v4i32"),
                "T" if is_image && index == 0 => Some("v4f32"),
                "T" if is_image => Some(if previous == "T" { "v4i32" } else { "v8i32" }),
                "T" => Some("i32"),
                _ => None,
            };
            open.extend(fitting.map(|fitting| chosen.next().unwrap_or(fitting)));
            words.push(match word.parse::<usize>() {
                Ok(number) => open[number].into(),
                Err(_) if fitting.is_some() => open[open.len() - 1].into(),
                Err(_) if matches!(word, "b0" | "b1") => {
                    if open[usize::from(word == "b1")].starts_with("v4") { "v4i1" } else { "i1" }.into()
                }
                Err(_) => word.into(),
            });
            previous = word;
        }
        words
    }

    /// A function that calls the intrinsic with values from memory, and stores the result.
    fn caller(&self, convention: &str, chosen: &str) -> String {
        let words = self.concrete_signature(chosen);
        let (results, parameters) = words.split_at(words.iter().position(|word| word == "<-").unwrap());
        let mut constant = CONSTANTS.iter().find(|row| self.name.contains(row.0)).map(|row| row.1);
        let (mut body, mut arguments) = (String::new(), Vec::new());
        for (index, parameter) in parameters[1..].iter().enumerate() {
            let ty = spell(parameter.trim_start_matches('#'));
            if ty == "metadata" {
                let text = constant.take_if(|text| text.starts_with('!'));
                arguments.push(format!("metadata {}", text.unwrap_or("!\"round.tonearest\"")));
            } else if parameter.starts_with('#') {
                let given = constant.take_if(|text| !text.starts_with('!') && !self.name.starts_with("image.atomic"));
                arguments.push(format!("{ty} {}", given.unwrap_or("0")));
            } else if let Some((_, value)) = VARIABLES.iter().find(|row| row.0 == self.name) {
                arguments.push(format!("{ty} {value}"));
            } else {
                body += &format!("%a{index} = load {ty}, ptr addrspace(4) %in\n");
                arguments.push(format!("{ty} %a{index}"));
            }
        }
        let call = format!("@{}({})", self.full_name, arguments.join(", "));
        let results: Vec<String> = results.iter().map(|ty| spell(ty)).collect();
        body += &match &results[..] {
            [] => format!("call void {call}"),
            [ty] => format!("%r = call {ty} {call}\nstore {ty} %r, ptr addrspace(1) %out"),
            _ => format!("%r = call {{{0}}} {call}\nstore {{{0}}} %r, ptr addrspace(1) %out", results.join(", ")),
        };
        let parameters = "ptr addrspace(4) inreg %in, i32 inreg %scalar, ptr addrspace(1) %out";
        format!("define {convention} void @f({parameters}) {{\n{body}\nret void\n}}")
    }

    fn compiles_for(&self, processor: &str, crashes: &mut Vec<String>) -> bool {
        let choices = OPEN_TYPES.iter().find(|row| self.name.starts_with(row.0)).map_or(&[""][..], |row| row.1);
        SETTINGS.iter().any(|&(convention, triple)| {
            choices.iter().any(|chosen| compiles(self.caller(convention, chosen), triple, processor, crashes))
        })
    }
}

/// A source that makes the compiler panic is added to `crashes`.
fn compiles(source: String, triple: &str, processor: &str, crashes: &mut Vec<String>) -> bool {
    let mut request = Request::new(source);
    (request.triple, request.cpu) = (triple.into(), processor.into());
    let compiled = std::panic::catch_unwind(|| internal::compile(&request, internal::Effort::default()));
    crashes.extend(compiled.is_err().then(|| format!("on {processor}:\n{}", request.source)));
    compiled.is_ok_and(|compiled| compiled.output.is_some())
}

/// Runs of three or more neighbours are given by their ends.
fn describe(support: &[bool]) -> String {
    let marked: Vec<(bool, &str)> = support.iter().copied().zip(PROCESSORS).collect();
    let runs = marked.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].0).map(|run| match run {
        _ if run.len() == PROCESSORS.len() => "all".into(),
        [(_, first), _, .., (_, last)] => format!("{first} to {last}"),
        _ => run.iter().map(|processor| processor.1).collect::<Vec<_>>().join(", "),
    });
    Some(runs.collect::<Vec<_>>().join(", ")).filter(|text| !text.is_empty()).unwrap_or("none".into())
}

fn table(heading: &str, subjects: &[Subject], crashes: &mut Vec<String>) -> String {
    let mut rows: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for subject in subjects {
        let support = PROCESSORS.map(|processor| subject.compiles_for(processor, crashes));
        let name = subject.name.strip_suffix(".2d").or(subject.name.strip_suffix(".2dmsaa"));
        let name = name.map_or(subject.name.into(), |operation| format!("{operation}.*"));
        rows.entry(std::cmp::Reverse(support)).or_default().push(format!("`{name}`"));
    }
    let rows = rows.iter().map(|(support, names)| format!("| {} | {} |\n", describe(&support.0), names.join(" ")));
    format!("\n## {heading}\n\n| Processors | Intrinsics |\n|---|---|\n{}", rows.collect::<String>())
}

/// The generic intrinsics, and those of AMDGPU.
fn subjects() -> [Vec<Subject>; 2] {
    let generic = Intrinsic::ALL.iter().map(|one| Subject {
        full_name: format!("llvm.{}", one.name()),
        name: one.name(),
        signature: one.signature(),
    });
    // One shape of each image operation stands for the others.
    let is_listed = |name: &str| {
        let shape = if name.contains("msaa.load") { ".2dmsaa" } else { ".2d" };
        // The reader makes a call of this one.
        name != "call.whole.wave" && (!name.starts_with("image.") || name.contains("bvh") || name.ends_with(shape))
    };
    let target = TargetIntrinsic::all().filter(|one| is_listed(one.name())).map(|one| Subject {
        full_name: one.full_name(),
        name: one.name(),
        signature: one.signature(),
    });
    [generic.collect(), target.collect()]
}

#[test]
fn the_page_lists_what_compiles() {
    let [generic, target] = subjects();
    let mut crashes = Vec::new();
    let tables = table("`llvm.*`", &generic, &mut crashes) + &table("`llvm.amdgcn.*`", &target, &mut crashes);
    assert!(crashes.is_empty(), "{}", crashes.join("\n"));

    let page = std::fs::read_to_string(PAGE).unwrap();
    let (prose, listed) = page.split_once(START).expect("the page marks where its tables start");
    if std::env::var_os("GFXC_BLESS").is_some() {
        return std::fs::write(PAGE, [prose, START, &tables].concat()).unwrap();
    }
    let stale: Vec<&str> = tables.lines().filter(|row| !listed.lines().any(|known| known == *row)).collect();
    assert!(listed == tables, "docs/intrinsics.md is stale; run this test with GFXC_BLESS=1. New rows: {stale:#?}");
}

/// For each kind of open type, choices that its signature allows and that hardware seldom does.
const ODD_TYPES: [(&str, &[&str]); 5] = [
    ("T", &["{}", "[0 x i32]", "{i32, i8}", "[3 x i16]", "i1", "i8", "i65", "v3i8", "f64", "p7"]),
    ("I", &["i1", "i7", "i16", "i33", "i128", "v2i1", "v3i16", "v5i64"]),
    ("F", &["f16", "bf16", "f64", "v1f32", "v3f16", "v5f32", "v2f64"]),
    ("P", &["p0", "p2", "p3", "p5", "p6", "p7", "p8", "v2p1"]),
    ("V", &["v2i1", "v1i32", "v3i8", "v3f16", "v5f64", "v2p3"]),
];
const ODD_IMMEDIATES: [&str; 4] = ["1", "15", "4097", "-1"];

impl Subject {
    /// Callers with an odd choice for the first open type, and with one odd immediate at a time.
    fn odd_callers(&self, convention: &str) -> Vec<String> {
        let kind = self.signature.split(' ').find_map(|word| ODD_TYPES.iter().find(|row| row.0 == word));
        let types = kind.map_or(&[][..], |row| row.1);
        let open = self.caller(convention, "ODD");
        let mut callers: Vec<String> = types.iter().map(|ty| open.replace("ODD", &spell(ty))).collect();

        let chosen = OPEN_TYPES.iter().find(|row| self.name.starts_with(row.0)).map_or("", |row| row.1[0]);
        let usual = self.caller(convention, chosen);
        for (at, _) in usual.match_indices(" 0").filter(|&(at, _)| usual[at + 2..].starts_with([',', ')'])) {
            callers.extend(ODD_IMMEDIATES.map(|value| format!("{} {value}{}", &usual[..at], &usual[at + 2..])));
        }
        callers
    }
}

#[test]
fn odd_types_and_immediates_never_crash() {
    let mut crashes = Vec::new();
    for subject in subjects().iter().flatten() {
        for (processor, (convention, triple)) in [
            ("gfx700", SETTINGS[1]),
            ("gfx950", SETTINGS[0]),
            ("gfx1030", SETTINGS[1]),
            ("gfx1201", SETTINGS[1]),
            ("gfx1250", SETTINGS[0]),
        ] {
            for source in subject.odd_callers(convention) {
                compiles(source, triple, processor, &mut crashes);
            }
        }
    }
    assert!(crashes.is_empty(), "{}", crashes.join("\n"));
}
