//! `gfxc --help`, and the table of flags that completions are made from too.

use std::fmt::Write;

use super::public_commands;

/// What follows a flag.
#[derive(Clone, Copy)]
pub(super) enum Value {
    None,
    /// Anything; the text stands for it in the help.
    Text(&'static str),
    File,
    OneOf(&'static str, &'static [&'static str]),
    Processor,
}

const TRIPLES: &[&str] = &["amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"];

/// A flag as it is usually spelt, its value, and its meaning.
pub(super) type Flag = (&'static str, Value, &'static str);

pub(super) const SECTIONS: &[(&str, &[Flag])] = &[
    (
        "Target",
        &[
            ("-mtriple", Value::OneOf("TRIPLE", TRIPLES), "such as amdgcn-amd-amdhsa or amdgcn-amd-amdpal"),
            ("-mcpu", Value::Processor, "such as gfx942 or MI300X; -mcpu=help lists them"),
            ("-mattr", Value::Text("+A,-B"), "features, such as +wavefrontsize64"),
            ("-amdhsa-code-object-version", Value::OneOf("N", &["4", "5", "6"]), "4, 5 or 6"),
            ("-O0", Value::None, "do not optimise; -O1 to -O3 all do, as is the default"),
        ],
    ),
    (
        "Output",
        &[
            ("-o", Value::File, "where to write; - is standard output"),
            ("-filetype", Value::OneOf("TYPE", &["asm", "obj", "hsaco", "null"]), "asm, obj, hsaco or null"),
            ("--report", Value::None, "write assembly, frames and metadata as JSON"),
            ("--explain", Value::Text("FUNCTION"), "add why its code is as it is to the report"),
            ("--explain-passes", Value::None, "add that function after each pass too"),
            ("--verify", Value::None, "only read and check the IR"),
            ("-print-after-all", Value::None, "print each function after each pass"),
            ("-verify-machineinstrs", Value::None, "check the machine IR after each pass"),
            ("-threads", Value::Text("N"), "compile this many functions at once"),
        ],
    ),
    (
        "Assumptions, for --report, stats, compare and link",
        &[
            ("--dynamic-lds", Value::Text("BYTES"), "the LDS that a launch adds to each group"),
            ("--group-size", Value::Text("N"), "the work-items in a group"),
            ("--recursion-depth", Value::Text("N"), "the most frames of one cycle that are live"),
            ("--indirect-callees", Value::Text("F,G"), "all that a call through a pointer can reach"),
        ],
    ),
    (
        "For stats, where -mcpu may be a list or `all`; past a budget it exits with 1",
        &[
            ("--mix", Value::None, "also count instructions by kind"),
            ("--max-vgprs", Value::Text("N"), "budget of VGPRs"),
            ("--max-agprs", Value::Text("N"), "budget of AGPRs"),
            ("--max-sgprs", Value::Text("N"), "budget of SGPRs"),
            ("--max-lds", Value::Text("BYTES"), "budget of LDS"),
            ("--max-scratch", Value::Text("BYTES"), "budget of scratch for each lane"),
            ("--min-occupancy", Value::Text("WAVES"), "fewest waves for each SIMD"),
        ],
    ),
    (
        "For compare",
        &[
            ("--baseline", Value::File, "other IR to compare with"),
            ("--baseline-mtriple", Value::OneOf("TRIPLE", TRIPLES), "another triple to compare with"),
            ("--baseline-mcpu", Value::Processor, "another processor to compare with"),
            ("--baseline-mattr", Value::Text("+A,-B"), "other features to compare with"),
        ],
    ),
    (
        "Other",
        &[
            ("--launch", Value::File, "run, check: the grid and the arguments"),
            ("--asm", Value::File, "check: this listing or code object"),
            ("--json", Value::None, "check, stats, compare: print JSON"),
            ("--base", Value::Text("URL"), "link: where the playground is"),
            ("--help", Value::None, "print this"),
            ("--version", Value::None, "print the version"),
        ],
    ),
];

const EXAMPLES: &str = "
Examples:
  gfxc saxpy.ll -mcpu=gfx1100 -o -
  gfxc saxpy.ll -mcpu=gfx942 -filetype=hsaco
  gfxc saxpy.hsaco
  gfxc saxpy.ll -mtriple=amdgcn-amd-amdpal --report
  gfxc stats saxpy.ll -mcpu=gfx942,gfx1100 --max-vgprs=32
  gfxc compare saxpy.ll -mcpu=gfx1201 --baseline-mcpu=gfx1100
  gfxc run saxpy.ll -mcpu=gfx1100 --launch launch.json
  gfxc check saxpy.ll -mcpu=gfx90a

Flags take one dash or two, and a value after `=` or a space.
";

pub(super) fn text() -> String {
    let mut out = "Compiles LLVM IR for AMD GPUs.\n\nUsage:\n".to_owned();
    row(&mut out, "gfxc FILE.ll|-", "compile, as llc does");
    row(&mut out, "gfxc FILE.s -filetype=obj", "assemble");
    row(&mut out, "gfxc FILE.o|FILE.hsaco", "disassemble");
    for command in public_commands() {
        row(&mut out, &format!("gfxc {} {}", command.name, command.usage), command.summary);
    }
    for (title, flags) in SECTIONS {
        _ = writeln!(out, "\n{title}:");
        for &(name, value, meaning) in *flags {
            let usage = match value {
                Value::None => name.into(),
                Value::File => format!("{name} FILE"),
                Value::Processor => format!("{name}=PROCESSOR"),
                Value::Text(what) | Value::OneOf(what, _) => format!("{name}={what}"),
            };
            row(&mut out, &usage, meaning);
        }
    }
    out + EXAMPLES
}

fn row(out: &mut String, usage: &str, meaning: &str) {
    _ = writeln!(out, "  {usage:31} {meaning}");
}

/// For `-mcpu=help`.
pub(super) fn processors() -> String {
    let line = |processor: &gfxc_isa::Processor| {
        let others = [processor.aliases, processor.products].concat().join(", ");
        format!("{:16} {others}", processor.name).trim_end().to_owned() + "\n"
    };
    gfxc_isa::PROCESSORS.iter().map(line).collect()
}
