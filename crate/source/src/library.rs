//! Links ROCm's device library: the functions that a module uses are put after its text.

use gfxc_bitcode::{Excerpt, Import, Module, Numbering};
use gfxc_ir::{Diagnostic, INLINE_BY_COST};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Target;
use crate::text::{self, head, names, numbers};

/// The files of the library, without their `.bc`.
pub const LIBRARIES: [&str; 3] = ["opencl", "ocml", "ockl"];

/// The intrinsics that no instruction serves on `double`, and how many operands each has.
const MATHS: [(&str, usize); 9] =
    [("sin", 1), ("cos", 1), ("exp", 1), ("exp2", 1), ("exp10", 1), ("log", 1), ("log2", 1), ("log10", 1), ("pow", 2)];

/// Every line of `ir` keeps its number. What `ir` defines itself is not taken from the library, so it may also set a
/// control constant.
pub fn link(ir: &str, libraries: &[Module], target: &Target) -> Result<String, Diagnostic> {
    let own = with_library_maths(ir);
    let heads = || own.lines().filter_map(head);
    let mut defined: FxHashSet<String> =
        heads().filter(|head| head.is_definition).map(|head| head.name.into()).collect();
    let mut declared: FxHashSet<String> = heads().map(|head| head.name.into()).collect();
    let uses = own.lines().filter(|line| head(line).is_none_or(|head| head.is_definition));
    let import = |name: &str| Import { name: name.trim_matches('"').into(), declaration: String::new() };
    let mut pending: Vec<Import> = uses.flat_map(|line| names(line, b'@')).map(import).collect();
    pending.reverse();

    let next = |sigil| own.lines().flat_map(|line| numbers(line, sigil)).max().map_or(0, |last| last.saturating_add(1));
    let numbering = Numbering::starting_at(next(b'#'), next(b'!'));
    let mut excerpts: Vec<Excerpt> = libraries.iter().map(|library| Excerpt::new(library, &numbering)).collect();
    let (mut controls, mut declarations, mut linked) = (String::new(), String::new(), FxHashSet::default());
    while let Some(Import { name, declaration }) = pending.pop() {
        if defined.contains(&name) {
            continue;
        } else if let Some(index) = libraries.iter().position(|library| library.defines(&name)) {
            pending.extend(excerpts[index].add(&name)?);
        } else if name == "__oclc_ABI_version" && target.code_object_version.is_none() {
            return Err(crate::needs_hsa("the device library's functions that ask about the launch"));
        } else if let Some(value) = control_constant(&name, target) {
            controls += &format!("@{name} = internal addrspace(4) constant {value}\n");
        } else {
            if !declaration.is_empty() && declared.insert(name) {
                declarations += &declaration;
            }
            continue;
        }
        defined.insert(name.clone());
        linked.insert(name);
    }
    if linked.is_empty() {
        return Ok(ir.into());
    }

    let mut parts = vec![without_declarations(&own, &linked)];
    parts.push(format!(
        "; From ROCm's device library, for {} in wave{}:\n{controls}",
        target.processor, target.wave_size
    ));
    // Where the module's functions set their own wave size, so must those that they call.
    let mark = format!("\"{INLINE_BY_COST}\"");
    let with_size = format!("{mark} \"target-features\"=\"+wavefrontsize{}\"", target.wave_size);
    for excerpt in excerpts {
        let text = excerpt.finish()?;
        parts.push(if ir.contains("+wavefrontsize") { text.replace(&mark, &with_size) } else { text });
    }
    parts.push(declarations);
    parts.retain(|part| !part.is_empty());
    Ok(parts.join("\n"))
}

/// Its type and value. Maths is as exact as the library can make it.
fn control_constant(name: &str, target: &Target) -> Option<String> {
    let is_wave64 = target.wave_size == 64;
    Some(match name.strip_prefix("__oclc_")? {
        "ISA_version" => format!("i32 {}", isa_version(&target.processor)?),
        "ABI_version" => format!("i32 {}", 100 * target.code_object_version?),
        "wavefrontsize64" => format!("i8 {}", u8::from(is_wave64)),
        "wavefrontsize_log2" => format!("i32 {}", if is_wave64 { 6 } else { 5 }),
        "correctly_rounded_sqrt32" => "i8 1".into(),
        "daz_opt" | "finite_only_opt" | "unsafe_math_opt" => "i8 0".into(),
        _ => return None,
    })
}

/// gfx90a is 9010, and gfx1151 is 11501. A generic target counts as the member whose limits all the others meet.
fn isa_version(processor: &str) -> Option<u32> {
    const GENERIC: [(&str, &str); 6] =
        [("9", "900"), ("9-4", "942"), ("10-1", "1010"), ("10-3", "1030"), ("11", "1103"), ("12", "1200")];
    let name = processor.strip_prefix("gfx")?;
    let digits = match name.strip_suffix("-generic") {
        Some(family) => GENERIC.iter().find(|row| row.0 == family)?.1,
        None => name,
    };
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let rest = u32::from_str_radix(rest, 16).ok()?;
    Some(major.parse::<u32>().ok()? * 1000 + rest / 16 * 100 + rest % 16)
}

/// Calls the library in place of `llvm.sin.f64` and its kin. A vector gets a function that does so for each lane.
fn with_library_maths(ir: &str) -> String {
    let mut wrappers = FxHashMap::default();
    let mut replacement = |intrinsic: &str| {
        let (name, ty) = intrinsic.strip_prefix("llvm.")?.strip_suffix("f64")?.split_once('.')?;
        let &(_, operands) = MATHS.iter().find(|row| row.0 == name)?;
        if ty.is_empty() {
            return Some(format!("__ocml_{name}_f64"));
        }
        let lanes = ty.strip_prefix('v')?.parse().ok().filter(|&lanes| lanes <= gfxc_ir::limit::VECTOR_LANES)?;
        let wrapper = format!("__ocml_{name}_{lanes}f64");
        wrappers.entry(wrapper.clone()).or_insert_with(|| for_each_lane(&wrapper, name, operands, lanes));
        Some(wrapper)
    };
    // An intrinsic's declaration may stay, as nothing calls it any more.
    let mut line = |line: &str| match head(line) {
        Some(head) if !head.is_definition => line.into(),
        _ => text::rename(line, b'@', &mut replacement),
    };
    let mut own: String = ir.lines().map(|each| line(each) + "\n").collect();
    let mut wrappers: Vec<String> = wrappers.into_values().collect();
    wrappers.sort_unstable();
    own.extend(wrappers);
    own
}

fn for_each_lane(wrapper: &str, name: &str, operands: usize, lanes: u32) -> String {
    let (ty, operands) = (format!("<{lanes} x double>"), &["x", "y"][..operands]);
    let list = |item: &dyn Fn(&str) -> String| operands.iter().map(|name| item(name)).collect::<Vec<_>>().join(", ");
    let mut text = format!("\ndefine internal {ty} @{wrapper}({}) alwaysinline {{\n", list(&|x| format!("{ty} %{x}")));
    let mut whole = "poison".to_owned();
    for lane in 0..lanes {
        text.extend(operands.iter().map(|x| format!("  %{x}{lane} = extractelement {ty} %{x}, i32 {lane}\n")));
        text += &format!("  %r{lane} = call double @__ocml_{name}_f64({})\n", list(&|x| format!("double %{x}{lane}")));
        text += &format!("  %all{lane} = insertelement {ty} {whole}, double %r{lane}, i32 {lane}\n");
        whole = format!("%all{lane}");
    }
    text + &format!("  ret {ty} {whole}\n}}\n")
}

/// Makes comments of the declarations of what is now defined. One may run over several lines.
fn without_declarations(ir: &str, linked: &FxHashSet<String>) -> String {
    let (mut text, mut open) = (String::new(), 0);
    for line in ir.lines() {
        if open > 0 || head(line).is_some_and(|head| !head.is_definition && linked.contains(head.name)) {
            let count = |bracket| text::code(line).matches(bracket).count();
            open = (open + count('(')).saturating_sub(count(')'));
            text += "; ";
        }
        text.extend([line, "\n"]);
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn isa_versions_are_those_of_rocm() {
        let cases =
            [("gfx803", 8003), ("gfx90a", 9010), ("gfx942", 9402), ("gfx1151", 11501), ("gfx11-generic", 11003)];
        for (processor, version) in cases {
            assert_eq!(super::isa_version(processor), Some(version), "{processor}");
        }
    }
}
