//! Links that hold a whole state of the page in their fragment.
//!
//! `#v1.` is followed by unpadded base64url of raw DEFLATE of a MessagePack map.

mod state;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};
pub use state::{LaunchArgument, LaunchForm, State, View};

use crate::{Diagnostic, Request, Severity};

/// The most bytes that a link may inflate to. That much IR makes a link of about a million characters.
pub const MAX_STATE_SIZE: usize = 8 << 20;

/// Raw DEFLATE has no checksum, so a changed character could otherwise give other IR in silence.
#[derive(Serialize, Deserialize)]
struct Stored {
    state: State,
    checksum: u32,
    /// Apart from the other, so that a release which knows no parts can still open the link. Its key shares no text with
    /// theirs, or one changed character could hide both.
    #[serde(rename = "digest", default, skip_serializing_if = "Option::is_none")]
    parts_checksum: Option<u32>,
}

impl State {
    fn checksum(&self) -> u32 {
        let (request, view) = (&self.request, &self.view);
        let mut parts: Vec<&str> = vec![&request.source, &request.triple, &request.cpu, &request.mattr];
        if let Some(baseline) = &view.baseline {
            parts.extend([&baseline.source, &baseline.triple, &baseline.cpu, &baseline.mattr].map(String::as_str));
        }
        if let Some(launch) = &view.launch {
            parts.extend([&launch.groups, &launch.group_size, &launch.dynamic_lds].map(String::as_str));
            parts.extend(launch.arguments.iter().map(|argument| argument.numbers.as_str()));
        }
        // Empty parts are left out, so that a link made before they existed has the same sum.
        parts.extend([view.listing.as_str(), &view.code_object].into_iter().filter(|part| !part.is_empty()));
        hash(&parts)
    }

    fn parts_checksum(&self) -> Option<u32> {
        let texts: Vec<&str> = self.view.parts.iter().flat_map(|(name, json)| [name.as_str(), json]).collect();
        (!texts.is_empty()).then(|| hash(&texts))
    }
}

/// 32-bit FNV-1a of the parts, each followed by a zero byte. Links store it, so it can never change.
pub(crate) fn hash(parts: &[&str]) -> u32 {
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0]));
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// The fragment of a link, with its `#`.
pub fn encode(state: State) -> String {
    deflate(&pack(state))
}

/// The part of a view that holds the source code which the request's IR was made from.
#[doc(hidden)]
pub const SOURCE_PART: &str = "source";

/// Nothing, if [`decode`] would refuse the link as too large.
#[doc(hidden)]
pub fn encode_within_limit(state: State) -> Option<String> {
    Some(pack(state)).filter(|packed| packed.len() <= MAX_STATE_SIZE).map(|packed| deflate(&packed))
}

fn pack(state: State) -> Vec<u8> {
    let packed =
        rmp_serde::to_vec_named(&Stored { checksum: state.checksum(), parts_checksum: state.parts_checksum(), state });
    packed.expect("a state holds only what MessagePack can")
}

fn deflate(packed: &[u8]) -> String {
    const COMPRESSION_LEVEL: u8 = 7;
    format!("#v1.{}", URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec(packed, COMPRESSION_LEVEL)))
}

/// Takes a whole link or only its fragment, in the `#v1.` form or as `#ir=...&cpu=...&triple=...&mattr=...`.
pub fn decode(link: &str) -> Result<State, Diagnostic> {
    let fragment = &fragment_of(link);
    let versioned = fragment.strip_prefix('v').and_then(|rest| rest.split_once('.'));
    match versioned.filter(|(version, _)| version.parse::<u32>().is_ok()) {
        Some(("1", payload)) => decode_packed(payload),
        Some(_) => Err(error("this link was made by a newer version of gfxc", "open it in the latest version")),
        None => decode_plain(fragment),
    }
}

/// Undoes what mail, chats and redirects do to a link.
fn fragment_of(link: &str) -> String {
    let unescape = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    // A wrapped line may be indented or quoted.
    let link: String = link.split(['\n', '\r']).map(|line| line.trim_start_matches(['>', ' ', '\t']).trim()).collect();
    let mut fragment = match (link.split_once('#'), link.split_once("%23")) {
        (Some((_, fragment)), _) => fragment.into(),
        // The link is a parameter of another.
        (None, Some((before, rest))) if !before.starts_with("ir=") && !before.contains("&ir=") => {
            unescape(rest.split('&').next().unwrap_or(rest))
        }
        _ => link,
    };
    if !fragment.contains('=') || fragment.starts_with("v1") {
        fragment = unescape(&fragment);
    }
    // The punctuation of a sentence sticks to a link's end. But IR can end in a `)` of its own.
    let mut unmatched = fragment.matches(')').count().saturating_sub(fragment.matches('(').count());
    while fragment.ends_with(['.', ',', '>', '`', '…']) || (unmatched > 0 && fragment.ends_with(')')) {
        unmatched -= usize::from(fragment.pop() == Some(')'));
    }
    fragment
}

fn error(message: &str, help: &str) -> Diagnostic {
    Diagnostic::new(Severity::Error, message, Some(help.into()))
}

fn damaged(how: &str) -> Diagnostic {
    error(&format!("this link is {how}"), "copy the whole link again, or ask for the IR as a file")
}

fn decode_packed(payload: &str) -> Result<State, Diagnostic> {
    let mut digits: Vec<u8> =
        payload.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).into();
    digits.retain(|byte| !byte.is_ascii_whitespace());
    // A cut can fall inside a group of four digits. What comes before it tells a cut from other damage.
    let whole_groups = &digits[..digits.len() / 4 * 4];
    let deflated = URL_SAFE_NO_PAD.decode(&digits).or_else(|_| URL_SAFE_NO_PAD.decode(whole_groups));
    let deflated = deflated.map_err(|_| damaged("garbled"))?;
    let packed = inflate(&deflated)?;
    const MAX_DEPTH: usize = 16;
    let mut reader = rmp_serde::Deserializer::from_read_ref(&packed);
    reader.set_max_depth(MAX_DEPTH);
    let is_intact = |Stored { state, checksum, parts_checksum }: &Stored| {
        *checksum == state.checksum() && *parts_checksum == state.parts_checksum()
    };
    let stored = Stored::deserialize(&mut reader).ok().filter(is_intact);
    stored.map(|stored| stored.state).ok_or_else(|| damaged("garbled"))
}

fn inflate(deflated: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let too_large = format!("this link inflates beyond the limit of {} MiB", MAX_STATE_SIZE >> 20);
    decompress_to_vec_with_limit(deflated, MAX_STATE_SIZE).map_err(|failure| match failure.status {
        TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => damaged("cut off"),
        TINFLStatus::HasMoreOutput => error(&too_large, "ask for the IR as a file"),
        _ => damaged("garbled"),
    })
}

fn decode_plain(fragment: &str) -> Result<State, Diagnostic> {
    let (mut request, mut has_ir) = (Request::default(), false);
    for (key, value) in fragment.split('&').filter_map(|pair| pair.split_once('=')) {
        let field = match key {
            "ir" => &mut request.source,
            "cpu" => &mut request.cpu,
            "triple" => &mut request.triple,
            "mattr" => &mut request.mattr,
            _ => continue,
        };
        *field = percent_encoding::percent_decode_str(value).decode_utf8().map_err(|_| damaged("garbled"))?.into();
        has_ir |= key == "ir";
    }
    if !has_ir {
        return Err(error("this link holds no IR, so it may be cut off", "a link ends in `#v1.…` or `#ir=…`"));
    }
    let mut state = State { version: String::new(), ..State::new(request) };
    match fragment.split('&').find_map(|pair| pair.strip_prefix("lang=")) {
        // A part with no text tells the page that the request holds the source, and no IR yet.
        Some(name @ ("hip" | "opencl")) => {
            _ = state.view.parts.insert(SOURCE_PART.into(), format!(r#"{{"language":"{name}"}}"#))
        }
        Some(_) => return Err(error("this link names a language that gfxc lacks", "`lang` is `hip` or `opencl`")),
        None => {}
    }
    Ok(state)
}
