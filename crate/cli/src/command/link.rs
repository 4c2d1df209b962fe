//! `gfxc link` and `gfxc unlink`: from IR to a link that opens it in the page, and back.

use std::path::{Path, PathBuf};

use gfxc_driver::link::{self, State};

use crate::front_end::language_of;
use crate::llc::LlcFlags;
use crate::target::{Assumptions, TargetFlags};
use crate::{Result, fail, files, machine_code};

/// Where `./dev serve` puts the page.
const LOCAL_PAGE: &str = "http://127.0.0.1:8080/";

#[derive(clap::Args)]
pub struct Flags {
    /// IR, bitcode, HIP, OpenCL or machine code, or - for standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,
    /// Where the playground is
    #[arg(long, value_name = "URL")]
    base: Option<String>,
    #[command(flatten)]
    llc: LlcFlags,
    #[command(flatten)]
    target: TargetFlags,
    #[command(flatten)]
    assumptions: Assumptions,
}

pub fn default_base() -> String {
    let base = std::env::var("GFXC_BASE_URL").ok().filter(|base| !base.is_empty());
    without_fragment(base.as_deref().unwrap_or(LOCAL_PAGE))
}

fn without_fragment(url: &str) -> String {
    url.split('#').next().unwrap_or_default().into()
}

pub fn link(flags: Flags) -> Result<()> {
    let mut request = flags.assumptions.add_to(flags.target.request());
    let base = flags.base.as_deref().map_or_else(default_base, without_fragment);
    let (front_end, mut source) = (&flags.target.front_end, String::new());
    if machine_code::is_machine_code(&flags.input) {
        request = machine_code::listing(&flags.input, &request)?;
    } else {
        let input = front_end.open(&flags.input)?;
        request.source = input.ir(&request)?;
        source = input.text;
    }
    let too_large = || {
        let message =
            format!("the input and its settings pass the limit of {} MiB for a link", link::MAX_STATE_SIZE >> 20);
        fail(message, Some("strip its debug information with `opt -S -strip-debug`, or share the file"))
    };
    if request.source.len() > link::MAX_STATE_SIZE {
        return Err(too_large());
    }
    // Input that fails, or even crashes the compiler, is just what a bug report links to.
    let output_hash = std::panic::catch_unwind(|| gfxc_driver::compile(&request).output_hash).unwrap_or_default();
    let made = flags.llc.run(&request)?;
    let mut state = State::new(request);
    state.output_hash = output_hash;
    if let Some(language) = language_of(&flags.input) {
        let part = serde_json::json!({ "language": language, "text": source, "flags": front_end.clang_flags() });
        state.view.parts.insert(link::SOURCE_PART.into(), part.to_string());
    }
    if let Some(made) = made {
        let check = serde_json::json!({ "isShown": true, "maker": made.version, "command": made.command });
        state.view.parts.insert("check".into(), check.to_string());
        (state.view.tab, state.view.listing) = ("check".into(), made.listing);
    }
    files::write_stdout(&format!("{base}{}\n", link::encode_within_limit(state).ok_or_else(too_large)?))
}

pub fn unlink(url: String) -> Result<()> {
    let url = if url == "-" { files::read_text(Path::new("-"))? } else { url };
    let state = link::decode(&url).map_err(|error| fail(error.message, error.help.as_deref()))?;
    files::write_stdout(&state.request.source)
}
