//! What a link holds. Every link ever made must still open: add fields with defaults, and never rename one or change
//! its meaning.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Request, VERSION};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LinkState"))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct State {
    pub request: Request,
    #[serde(default)]
    pub view: View,
    /// The version of gfxc that made the link; empty if a script did.
    #[serde(default)]
    pub version: String,
    /// The hash in that version's report, if it compiled the input.
    #[serde(default)]
    pub output_hash: Option<u32>,
}

impl State {
    /// A state made by this version.
    pub fn new(request: Request) -> State {
        State { request, view: View::default(), version: VERSION.into(), output_hash: None }
    }
}

/// What the page shows of a report.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct View {
    /// Such as `frames` or `metadata`. A name that the page does not know opens the first tab.
    pub tab: String,
    /// The first and last selected line.
    pub ir_lines: Option<[u32; 2]>,
    pub assembly_lines: Option<[u32; 2]>,
    pub show_directives: bool,
    pub hide_comments: bool,
    /// The function that the tabs are about. If the module has none of this name, the page chooses.
    pub function: String,
    /// The open step of the pipeline, counting from 0. Its name, in `parts`, goes first.
    pub pass: u32,
    /// What the request is compared with. An empty source, triple or processor is the request's own.
    pub baseline: Option<Request>,
    /// What the Run tab's form holds, once it has been edited.
    pub launch: Option<LaunchForm>,
    /// Assembly from elsewhere, to check against the IR.
    pub listing: String,
    /// Or a code object, in base64.
    pub code_object: String,
    /// All else that the tabs and panes keep: for each, by its name, an object in JSON that only it knows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[cfg_attr(test, ts(type = "Record<string, string> | undefined"))]
    pub parts: BTreeMap<String, String>,
}

/// A launch as it is typed. Numbers are separated by commas or spaces; `0..64` counts up, and `1.5*64` repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct LaunchForm {
    pub function: String,
    /// Up to three numbers, as is the next.
    pub groups: String,
    pub group_size: String,
    pub dynamic_lds: String,
    pub arguments: Vec<LaunchArgument>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct LaunchArgument {
    /// `value`, `lanes` or `buffer`, as in a launch file.
    pub kind: String,
    /// The type of its numbers, such as `f32`.
    pub element: String,
    pub numbers: String,
}
