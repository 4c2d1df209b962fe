//! Turns `tables/opcodes.txt` into the statics of `src/table.rs` and the constants of `gfxc_isa::op`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

const TABLE: &str = "tables/opcodes.txt";

struct Row<'a> {
    name: &'a str,
    format: &'a str,
    operands: &'a str,
    traits: Vec<&'a str>,
    variants: Vec<Variant<'a>>,
}

/// An opcode from one instruction set up to the next variant's.
#[derive(Clone)]
struct Variant<'a> {
    first_set: &'a str,
    opcode: Option<&'a str>,
    encoding: &'a str,
    mnemonic: &'a str,
    forms: BTreeSet<&'a str>,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={TABLE}");
    let table = std::fs::read_to_string(TABLE)?;
    let rows: Vec<Row> =
        table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(read_row).collect();
    let out = std::env::var("OUT_DIR")?;
    std::fs::write(Path::new(&out).join("table.rs"), statics(&rows)?)?;

    let mut constants = String::new();
    for (index, row) in rows.iter().enumerate() {
        writeln!(constants, "/// `{}`\npub const {}: Op = Op({index});", row.operands, row.name.to_uppercase())?;
    }
    Ok(std::fs::write(Path::new(&out).join("op.rs"), constants)?)
}

fn read_row(line: &str) -> Row<'_> {
    let columns: Vec<&str> = line.split('|').map(str::trim).collect();
    let [head, operands, traits, changes] = columns[..] else { panic!("a row has four columns: {line}") };
    let (name, format) = head.split_once(' ').expect("a row starts with a name and a format");
    let format = format.trim();

    let mut now = Variant { first_set: "", opcode: None, encoding: format, mnemonic: name, forms: BTreeSet::new() };
    let mut variants = Vec::new();
    for cell in changes.split(' ') {
        let (set, items) = cell.split_once('=').expect("a change is SET=ITEMS");
        now.first_set = set;
        for item in items.split(',') {
            match item.split_at(1) {
                ("@", encoding) => now.encoding = encoding,
                (":", mnemonic) => now.mnemonic = mnemonic,
                ("+", form) => _ = now.forms.insert(form),
                ("-", form) => _ = now.forms.remove(form),
                _ => now.opcode = Some(item).filter(|&item| item != "none"),
            }
        }
        variants.push(now.clone());
    }
    Row { name, format, operands, traits: traits.split_whitespace().collect(), variants }
}

fn statics(rows: &[Row]) -> Result<String, std::fmt::Error> {
    let mut spellings = BTreeSet::new();
    for (index, row) in rows.iter().enumerate() {
        spellings.insert((row.name, index));
        spellings.extend(row.variants.iter().map(|variant| (variant.mnemonic, index)));
    }
    let spellings: Vec<(&str, usize)> = spellings.into_iter().collect();
    let spelling = |name: &str, op: usize| spellings.binary_search(&(name, op)).expect("every name was collected");
    let signatures: Vec<String> = rows.iter().map(signature).collect::<BTreeSet<_>>().into_iter().collect();

    let (mut ops, mut variants, mut twins, mut variant_count) = (String::new(), String::new(), String::new(), 0);
    for (index, row) in rows.iter().enumerate() {
        let traits =
            flags("Traits", row.traits.iter().filter(|name| !name.contains('=')).map(|name| name.to_uppercase()));
        let signature = signatures.binary_search(&signature(row)).expect("every signature was collected");
        let (name, format, count) = (spelling(row.name, index), camel_case(row.format), row.variants.len());
        writeln!(ops, "row({name}, Format::{format}, {signature}, {traits}, {variant_count}, {count}),")?;
        variant_count += count;
        for variant in &row.variants {
            let set = camel_case(variant.first_set);
            let Some(opcode) = variant.opcode else {
                writeln!(variants, "absent(InstructionSet::{set}),")?;
                continue;
            };
            let (encoding, name) = (camel_case(variant.encoding), spelling(variant.mnemonic, index));
            writeln!(
                variants,
                "present(InstructionSet::{set}, Encoding::{encoding}, {opcode}, {name}, {}),",
                forms(variant)
            )?;
        }
        if let Some(twin) = row.traits.iter().find_map(|name| name.strip_prefix("reverses=")) {
            let twin = rows.iter().position(|row| row.name == twin).expect("a reversed twin has a row");
            write!(twins, "({index}, {twin}),")?;
        }
    }

    let names: String = spellings.iter().map(|(name, _)| *name).collect();
    let (mut ends, mut end) = (String::new(), 0);
    for (name, op) in &spellings {
        end += name.len();
        write!(ends, "({end}, {op}),")?;
    }
    Ok(format!(
        "pub(crate) static OPS: [Row; {}] = [{ops}];
        static VARIANTS: &[Variant] = &[{variants}];
        static SIGNATURES: &[(u8, &[OperandInfo])] = &[{}];
        static TWINS: &[(u16, u16)] = &[{twins}];
        static NAMES: &str = {names:?};
        static SPELLINGS: &[(u16, u16)] = &[{ends}];",
        rows.len(),
        signatures.join(",\n"),
    ))
}

fn forms(variant: &Variant) -> String {
    let native = match variant.encoding {
        "vop1" | "vop2" | "vopc" | "vintrp" => Some("e32"),
        "vop3" | "vop3p" | "vop3px" | "vinterp" => Some("e64"),
        _ => None,
    };
    let constant = |form: &str| form.replace("e64dpp", "e64_dpp").replace("opsel", "op_sel").to_uppercase();
    flags("Forms", variant.forms.iter().copied().chain(native).map(constant))
}

fn flags(kind: &str, names: impl Iterator<Item = String>) -> String {
    names.fold(format!("{kind}::empty()"), |union, name| format!("{union}.union({kind}::{name})"))
}

fn camel_case(name: &str) -> String {
    name.split('-').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn signature(row: &Row) -> String {
    let (results, sources) = row.operands.split_once("<-").expect("operands are RESULTS <- SOURCES");
    let usual = if row.format.starts_with('s') { ["s", "sil"] } else { ["v", "vsil"] };
    let results =
        results.split_whitespace().zip(["dst", "carry-out"]).map(|(text, role)| operand(text, role, usual[0]));
    let results: Vec<String> = results.collect();
    let roles = ["src0", "src1", "src2", "src3", "src4"];
    let sources = sources.split_whitespace().zip(roles).map(|(text, role)| operand(text, role, usual[1]));
    format!("({}, &[{}])", results.len(), results.iter().cloned().chain(sources).collect::<Vec<_>>().join(", "))
}

/// Reads `[role:][~]type[.h][*dwords][/accepts]`.
fn operand(text: &str, role: &str, usual_accepts: &str) -> String {
    let (role, text) = text.split_once(':').unwrap_or((role, text));
    let (text, accepts) = split_suffix(text, '/');
    let (text, dwords) = split_suffix(text, '*');
    let (ty, usual_dwords, usual_accepts) = match text.trim_start_matches('~').trim_end_matches(".h") {
        "mask" => ("LaneMask".to_string(), "0", "s"),
        name @ ("imm16" | "label") => (camel_case(name), "1", "l"),
        name => {
            let dwords = if name.ends_with("64") || name == "v2f32" { "2" } else { "1" };
            (camel_case(&name.replace("v2", "packed-")), dwords, usual_accepts)
        }
    };
    let kinds = [('v', "VGPR"), ('s', "SGPR"), ('a', "AGPR"), ('i', "INLINE"), ('l', "LITERAL"), ('o', "OFF")];
    let kinds =
        kinds.iter().filter(|(letter, _)| accepts.unwrap_or(usual_accepts).contains(*letter)).map(|kind| kind.1);
    let extras = [text.starts_with('~').then_some("NEG_ABS"), text.ends_with(".h").then_some("HALF")];
    let accepts = flags("Accepts", kinds.chain(extras.into_iter().flatten()).map(String::from));
    let (role, dwords) = (
        camel_case(&role.replace("addr", "address").replace("lds", "lds-address")),
        dwords.unwrap_or(usual_dwords).replace('?', "0"),
    );
    format!("OperandInfo {{ role: Role::{role}, ty: Type::{ty}, dwords: {dwords}, accepts: {accepts} }}")
}

fn split_suffix(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(head, suffix)| (head, Some(suffix)))
}
