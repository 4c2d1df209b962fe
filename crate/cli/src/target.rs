//! The flags that make a request, which all commands share.

use gfxc_driver::Request;

use crate::arguments::Arguments;
use crate::{Result, fail};

/// A request with no source yet.
pub fn request_from_flags(arguments: &mut Arguments) -> Result<Request> {
    let mut request = Request::default();
    request.triple = arguments.text("mtriple")?.unwrap_or_default();
    request.cpu = arguments.text("mcpu")?.unwrap_or_default();
    let features = arguments.values("mattr")?;
    request.mattr = features.iter().map(|list| list.to_string_lossy()).collect::<Vec<_>>().join(",");
    if let Some(arch) = arguments.text("march")?.filter(|arch| !matches!(arch.as_str(), "amdgcn" | "amdgpu")) {
        return Err(fail(format!("gfxc cannot compile for `{arch}`"), Some("its only architecture is `amdgcn`")));
    }
    if let Some(version) = arguments.text("amdhsa-code-object-version")? {
        let unknown = |_| fail(format!("there is no code object version `{version}`"), Some("use 4, 5 or 6"));
        request.code_object_version = version.parse().map_err(unknown)?;
    }
    if let Some(level) = arguments.level()? {
        let parsed = level.parse().ok().filter(|&level| level <= 3);
        request.opt_level =
            parsed.ok_or_else(|| fail(format!("there is no level `{level}`"), Some("use -O0 to -O3")))?;
    }
    Ok(request)
}

/// What only the driver knows. It changes the figures that are reported, and never the code.
pub fn take_assumptions(arguments: &mut Arguments, request: &mut Request) -> Result<()> {
    request.dynamic_lds_bytes = number(arguments, "dynamic-lds")?.unwrap_or(0);
    request.group_size = number(arguments, "group-size")?.unwrap_or(0);
    request.recursion_depth = number(arguments, "recursion-depth")?.unwrap_or(0);
    let names = |list: String| list.split(',').filter(|name| !name.is_empty()).map(function_name).collect();
    request.indirect_callees = arguments.text("indirect-callees")?.map(names);
    Ok(())
}

pub fn function_name(word: &str) -> String {
    word.strip_prefix('@').unwrap_or(word).into()
}

pub fn number(arguments: &mut Arguments, flag: &'static str) -> Result<Option<u32>> {
    let parse = |text: String| {
        text.parse().map_err(|_| fail(format!("`--{flag}` cannot be `{text}`"), Some("give a whole number, from 0 up")))
    };
    arguments.text(flag)?.map(parse).transpose()
}
