//! What to compile, and for what.

use serde::{Deserialize, Serialize};

use crate::input::run_line_flag;

/// What to make besides the assembly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum FileType {
    #[default]
    Asm,
    /// A relocatable ELF object.
    Obj,
    /// A linked code object that a driver can load.
    Hsaco,
}

/// Start from [`Request::new`], and set the fields that you need.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Request {
    /// LLVM IR, or assembly. [`crate::decode`] makes it from the bytes of a file.
    pub source: String,
    /// llc's `-mtriple`. Like the next two, it is taken from the input if it is empty.
    pub triple: String,
    /// llc's `-mcpu`.
    pub cpu: String,
    /// llc's `-mattr`, as in `+wavefrontsize64,-xnack`.
    pub mattr: String,
    /// From 0 to 3.
    pub opt_level: u8,
    pub file_type: FileType,
    /// 4, 5 or 6; with 0 the input decides.
    pub code_object_version: u8,
    /// Report each instruction's offset and bytes.
    pub encodings: bool,
    /// For the worst-case stack: the most frames of one cycle of calls that are live at once. 0 means unknown.
    pub recursion_depth: u32,
    /// For the worst-case stack: all the functions that a call through a pointer can reach, if they are known.
    pub indirect_callees: Option<Vec<String>>,
    /// For an explanation's occupancy, and for stats: the LDS that a launch adds to each group.
    pub dynamic_lds_bytes: u32,
    /// For the same: the work-items in a group. With 0, any size that the function allows.
    pub group_size: u32,
    /// The function, without its `@`, that the report should explain. With none, explanations cost nothing.
    pub explain: String,
    /// The explanation should also have that function after each pass.
    pub explain_passes: bool,
}

impl Default for Request {
    fn default() -> Request {
        Request::new(String::new())
    }
}

impl Request {
    /// Optimised assembly, for the target that the IR names.
    pub fn new(source: impl Into<String>) -> Request {
        let (triple, cpu, mattr) = Default::default();
        Request {
            source: source.into(),
            triple,
            cpu,
            mattr,
            opt_level: 2,
            file_type: FileType::Asm,
            code_object_version: 0,
            encodings: false,
            recursion_depth: 0,
            indirect_callees: None,
            dynamic_lds_bytes: 0,
            group_size: 0,
            explain: String::new(),
            explain_passes: false,
        }
    }

    pub(crate) fn assumptions(&self) -> gfxc_analysis::Assumptions<'_> {
        gfxc_analysis::Assumptions {
            recursion_depth: self.recursion_depth,
            indirect_callees: self.indirect_callees.as_deref(),
            dynamic_lds_bytes: self.dynamic_lds_bytes,
            group_size: self.group_size,
        }
    }

    /// The triple, processor and features that were asked for, or else those of the input's first `; RUN: llc` line.
    /// That line's features go with its processor only. Each may still be empty.
    #[doc(hidden)]
    pub fn target_flags(&self) -> [&str; 3] {
        let run_line = |flag| run_line_flag(&self.source, flag).unwrap_or_default();
        [
            if self.triple.is_empty() { run_line("mtriple") } else { &self.triple },
            if self.cpu.is_empty() { run_line("mcpu") } else { &self.cpu },
            if self.cpu.is_empty() && self.mattr.is_empty() { run_line("mattr") } else { &self.mattr },
        ]
    }
}
