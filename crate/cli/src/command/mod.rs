//! The commands, in a file each.

mod check;
mod compare;
pub mod compile;
mod fuzz;
mod link;
mod run;
mod stats;

use crate::arguments::Arguments;
use crate::{Result, files};

type Command = fn(Arguments) -> Result<()>;

/// With none of these as its first word, the program compiles.
const SUBCOMMANDS: &[(&str, Command)] = &[
    ("check", check::run),
    ("compare", compare::run),
    ("fuzz", fuzz::run),
    ("link", link::link),
    ("run", run::run),
    ("stats", stats::run),
    ("unlink", link::unlink),
];

const USAGE: &str = "\
Compiles LLVM IR for AMD GPUs.

Usage: gfxc FILE|- [FLAGS]
       gfxc FILE.s -filetype=obj|hsaco [FLAGS]        assembles
       gfxc FILE.o|FILE.hsaco                         disassembles
       gfxc run FILE --launch LAUNCH.json [FLAGS]     runs IR, assembly or a code object in the simulator
       gfxc check FILE [--asm FILE.s] [--json] [FLAGS]  compares the machine code with the IR
       gfxc stats FILE [--json] [--mix] [BUDGETS] [FLAGS]  prints each function's figures; -mcpu may be a list, or `all`
       gfxc compare FILE --baseline FILE [--json] [FLAGS]  prints what changed; or give --baseline-mcpu, -mattr, -mtriple
       gfxc link FILE [--base URL] [FLAGS]            prints a link that opens it in the playground
       gfxc unlink URL|-                              prints the IR in a link

Flags take one dash or two, and a value after `=` or a space:
  -mtriple=TRIPLE           such as amdgcn-amd-amdhsa, amdgcn-amd-amdpal or amdgcn-mesa-mesa3d
  -mcpu=PROCESSOR           such as gfx942 or gfx1100
  -mattr=+A,-B              features, such as +wavefrontsize64
  -O0 to -O3                how hard to optimise; -O2 by default
  -filetype=asm|obj|hsaco   what to write; asm by default
  -o FILE|-                 where to write it; by default beside the input
  --report                  write the assembly, frames, stacks and metadata as JSON
  --explain FUNCTION        add its notes, occupancy, pressure, spills and uniformity to the report
  --explain-passes          add that function after each pass too
  --verify                  only read and check the IR
  --help, --version

Assumptions, for --report, stats, compare and link:
  --dynamic-lds=BYTES  --group-size=N  --recursion-depth=N  --indirect-callees=A,B

Budgets, past which stats exits with 1:
  --max-vgprs=N  --max-agprs=N  --max-sgprs=N  --max-lds=BYTES  --max-scratch=BYTES  --min-occupancy=WAVES
";

pub fn run(mut arguments: Arguments) -> Result<()> {
    if arguments.switch("help") || arguments.switch("h") {
        return files::write_stdout(USAGE);
    }
    if arguments.switch("version") {
        return files::write_stdout(concat!("gfxc ", env!("CARGO_PKG_VERSION"), "\n"));
    }
    let named = SUBCOMMANDS.iter().find(|(name, _)| arguments.subcommand(name));
    named.map_or(compile::run as Command, |&(_, command)| command)(arguments)
}
