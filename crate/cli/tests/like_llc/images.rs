//! For each image intrinsic, and its 16-bit and status forms: llc's opcode, modifiers, data width and address.

use std::collections::HashMap;
use std::fmt::Write;

use gfxc_ir::TargetIntrinsic;

use crate::{Instruction, compile_with_both, for_targets, instructions, report};

for_targets! {
    gfx600: "gfx600/pal",
    gfx803: "gfx803/pal",
    gfx900: "gfx900/pal",
    gfx90a: "gfx90a/pal",
    gfx1010: "gfx1010/pal",
    gfx1030: "gfx1030/pal",
    gfx1100: "gfx1100/pal",
    gfx1201: "gfx1201/pal",
}

const CALLS_PER_FUNCTION: usize = 24;

#[derive(Clone, Copy, PartialEq, Debug)]
enum Form {
    Plain,
    /// Fewer components, unnormalised coordinates, and cache bits.
    Flags,
    Volatile,
    A16,
    G16,
    D16,
    Tfe,
    D16Lwe,
    Wide,
}

/// The generation, with gfx90a between the ninth and the tenth.
fn level(target: &str) -> u32 {
    let digits = target["gfx".len()..].split('/').next().unwrap();
    digits[..digits.len() - 2].parse::<u32>().unwrap() * 10 + u32::from(digits == "90a")
}

/// Whether the processor has the operation, which llc would abort on otherwise.
fn exists(name: &str, level: u32) -> bool {
    let has = |part: &str| name.contains(part);
    match () {
        // For `nortn` we name a destination that nothing reads, where llc names none.
        _ if has("bvh") || has("nortn") => false,
        _ if level == 91 && (has("sample") || has("gather") || has("getlod")) => {
            name.split('.').count() == 3 && has("sample")
        }
        _ if has(".flt") || has(".pk.") => level >= 120,
        _ if has("fmin") || has("fmax") => matches!(level, 60 | 100),
        _ if has("msaa.load.x") => false,
        _ if has("msaa.load") => level >= 110,
        _ if has(".cd.") => level <= 100,
        _ if has("gather4") && has(".o.") && level >= 110 => {
            ["o", "lz.o", "c.lz.o"].iter().any(|kept| name.starts_with(&format!("image.gather4.{kept}.")))
        }
        _ => true,
    }
}

fn has_form(name: &str, form: Form, level: u32) -> bool {
    let has = |part: &str| name.contains(part);
    let returns_texels = !has("atomic") && !has("store") && !has(".get");
    match form {
        Form::Plain => true,
        Form::A16 => level >= 90,
        Form::G16 => level >= 100 && (has(".d.") || has(".cd.")),
        // The shape has no bearing on the other forms, so two stand for all.
        _ if !name.ends_with(".2d") && !name.ends_with(".2darraymsaa") => false,
        Form::Flags => true,
        Form::Volatile => has("load") || has("store"),
        Form::D16 => level >= 80 && (returns_texels || has("store")),
        Form::Tfe => level != 91 && returns_texels,
        // llc has no gather that gives three registers.
        Form::D16Lwe if has("gather4") || has("msaa.load") => level == 80 || level == 90,
        Form::D16Lwe => level != 91 && level >= 80 && returns_texels && (level < 120 || !has("load")),
        Form::Wide => has("atomic") && !has(".f") && !has(".pk."),
    }
}

/// A constant that tells which argument it is, wherever it ends up.
fn marker(ty: &str, position: usize) -> String {
    match ty {
        "float" => format!("float bitcast (i32 {bits} to float)", bits = 0x4100_5000 + position),
        "half" => format!("half 0xH{:04X}", 0x5000 + position),
        _ => format!("{ty} {}", 0x5000 + position),
    }
}

/// A call, and a store of what it returns.
fn call(intrinsic: TargetIntrinsic, form: Form, number: usize) -> String {
    let name = intrinsic.name();
    let has = |part: &str| name.contains(part);
    let (result, parameters) = intrinsic.signature().split_once("<-").unwrap();
    let parameters: Vec<&str> = parameters.split_whitespace().collect();
    let samples = parameters.contains(&"#i1");
    let gathers = has("gather4") || has("msaa.load");
    let (dmask, lanes) = match form {
        Form::Flags if gathers => (4, 4),
        _ if gathers => (1, 4),
        Form::Flags => (0b1010, 2),
        Form::D16 => (0b0111, 3),
        _ => (15, 4),
    };
    let data = match form {
        _ if has(".pk.") => format!("<2 x {}>", if has("bf16") { "bfloat" } else { "half" }),
        Form::Wide => "i64".into(),
        _ if has("atomic") => if has(".f") { "float" } else { "i32" }.into(),
        Form::D16 | Form::D16Lwe => format!("<{lanes} x half>"),
        _ => format!("<{lanes} x float>"),
    };
    let data_count = if has("cmpswap") { 2 } else { usize::from(has("atomic") || has("store")) };
    let mut arguments = vec![format!("{data} zeroinitializer"); data_count];
    arguments.extend((!has("atomic")).then(|| format!("i32 {dmask}")));

    let address = &parameters[arguments.len()..parameters.len() - if samples { 5 } else { 3 }];
    let coordinates_at = address.iter().rposition(|kind| matches!(*kind, "F" | "I")).unwrap();
    for (position, &kind) in address.iter().enumerate() {
        let is_narrow = form == Form::A16 || (form == Form::G16 && position < coordinates_at);
        let ty = match kind {
            "i32" => "i32",
            "f32" => "float",
            _ => [["i32", "i16"], ["float", "half"]][usize::from(samples)][usize::from(is_narrow)],
        };
        arguments.push(marker(ty, 16 * number + position));
    }
    arguments.push("<8 x i32> %image".into());
    arguments.extend(samples.then(|| format!("<4 x i32> %sampler, i1 {}", form == Form::Flags)));
    let status = u32::from(form == Form::Tfe) + 2 * u32::from(form == Form::D16Lwe);
    let cache = match form {
        Form::Flags => 2 + i32::from(!has("atomic")),
        Form::Volatile => i32::MIN,
        _ => 0,
    };
    let callee = format!("@{}({}, i32 {status}, i32 {cache})", intrinsic.full_name(), arguments.join(", "));

    let ty = if status != 0 { format!("{{ {data}, i32 }}") } else { data };
    if result.is_empty() {
        format!("call void {callee}")
    } else {
        format!("%r{number} = call {ty} {callee}\nstore volatile {ty} %r{number}, ptr addrspace(3) %out")
    }
}

/// Each register of `v3` or `v[3:5]`.
fn registers(operand: &str) -> Vec<String> {
    let (file, numbers) = operand.split_at(1);
    let numbers = numbers.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let range = first.parse::<u32>().ok().zip(last.parse().ok()).filter(|_| matches!(file, "v" | "s"));
    range.into_iter().flat_map(|(first, last)| first..=last).map(|index| format!("{file}{index}")).collect()
}

/// Follows constants through moves.
#[derive(Default)]
struct Constants(HashMap<String, u32>);

impl Constants {
    fn step(&mut self, instruction: Instruction) {
        let words: Vec<&str> = instruction.words().collect();
        let (true, &[destination, source, ..]) = (instruction.name.contains("_mov"), words.as_slice()) else { return };
        let literal = source.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let sources = registers(source);
        for (index, register) in registers(destination).into_iter().enumerate() {
            let copied = sources.get(index).and_then(|source| self.0.get(source)).copied();
            self.0.insert(register, copied.or(literal).unwrap_or(0));
        }
    }

    /// The first `count` markers in some registers. What follows them is padding.
    fn markers(&self, operands: &[&str], count: usize) -> Vec<u32> {
        let values = operands.iter().flat_map(|operand| registers(operand));
        values.take(count).map(|register| self.0.get(&register).copied().unwrap_or(0)).collect()
    }
}

/// Each image instruction, without its choice of registers: the call's place in its function, its address, the rest.
fn summaries(assembly: &str, target: &str) -> Vec<(u32, Vec<u32>, String)> {
    let (mut constants, mut all) = (Constants::default(), Vec::new());
    for instruction in instructions(assembly) {
        constants.step(instruction);
        if !instruction.name.starts_with("image_") {
            continue;
        }
        let words: Vec<&str> = instruction.words().map(|word| word.trim_start_matches('[')).collect();
        let scalars_at = words.iter().position(|word| word.starts_with("s[")).unwrap();
        let modifiers: Vec<&str> = words[scalars_at..].iter().copied().filter(|word| !word.starts_with("s[")).collect();
        let address = constants.markers(&words[1..scalars_at], 12);
        // On gfx9 llc names the padding after a 16-bit gather, which its assembler then refuses.
        let is_padded =
            target.starts_with("gfx9") && instruction.name.contains("gather4") && modifiers.contains(&"d16");
        let width = registers(words[0]).len();
        let width = if is_padded && width >= 4 { width - 2 } else { width };
        let modifiers = modifiers.join(" ").replace("/* unexpected cache policy bit */", "");
        let text = format!("{} x{width} {:?}", instruction.name, modifiers.split_whitespace().collect::<Vec<_>>());
        all.push((address[0] & 0x1f0, address, text));
    }
    all
}

fn check(target: &str) {
    use Form::*;
    let level = level(target);
    let intrinsics = TargetIntrinsic::all().filter(|one| one.name().starts_with("image.") && exists(one.name(), level));
    let cases: Vec<(TargetIntrinsic, Form)> = intrinsics
        .flat_map(|intrinsic| [Plain, Flags, Volatile, A16, G16, D16, Tfe, D16Lwe, Wide].map(|form| (intrinsic, form)))
        .filter(|(intrinsic, form)| has_form(intrinsic.name(), *form, level))
        .collect();
    let mut source = String::new();
    for (number, group) in cases.chunks(CALLS_PER_FUNCTION).enumerate() {
        source += &format!(
            "define amdgpu_cs void @f{number}(<8 x i32> inreg %image, <4 x i32> inreg %sampler, ptr addrspace(3) %out) {{\n"
        );
        for (index, &(intrinsic, form)) in group.iter().enumerate() {
            _ = writeln!(source, "{}", call(intrinsic, form, index));
        }
        source += "ret void\n}\n";
    }
    let [theirs, ours] = compile_with_both("images", &source, target).map(|assembly| {
        let mut all = summaries(&assembly, target);
        assert_eq!(all.len(), cases.len());
        // Whatever a scheduler has done, the markers bring back the order of the calls.
        all.chunks_mut(CALLS_PER_FUNCTION).for_each(<[_]>::sort);
        all
    });
    let differing = cases.iter().zip(theirs.iter().zip(&ours)).filter(|(_, (theirs, ours))| theirs != ours);
    let describe = |(case, (theirs, ours))| format!("{case:?}\n  llc:  {theirs:x?}\n  gfxc: {ours:x?}");
    report(target, &differing.map(describe).collect::<Vec<_>>());
}
