//! The nodes of debug information, from a table of their fields.

use crate::metadata::{Item, code};
use crate::print::Printer;
use crate::stream::{Record, signed};
use crate::{Result, syntax};

/// A record's code, its node, and a word for each operand after the first, which says whether it is distinct.
///
/// `name` is metadata, and `name#` a number. `name?` is a truth value, and `name=` a number that is metadata in the
/// newest versions, or always. `-` is left out. A field that is 0 is left out too, unless it starts with `!`.
const NODES: [(u64, &str, &str); 24] = [
    (7, "DILocation", "!line# column# !scope inlinedAt"),
    (13, "DISubrange", "count= lowerBound= upperBound= stride="),
    (14, "DIEnumerator", "- !name !value#"),
    (15, "DIBasicType", "tag# name size= align# encoding# flags#"),
    (16, "DIFile", "!filename !directory checksumkind# checksum"),
    (
        17,
        "DIDerivedType",
        "tag# name file line# scope !baseType size= align# offset= flags# extraData dwarfAddressSpace#",
    ),
    (
        18,
        "DICompositeType",
        "tag# name file line# scope baseType size= align# offset= flags# elements runtimeLang# vtableHolder \
         templateParams identifier discriminator",
    ),
    (19, "DISubroutineType", "flags# !types cc#"),
    (
        20,
        "DICompileUnit",
        "!language# file producer !isOptimized? flags runtimeVersion# splitDebugFilename emissionKind# enums \
         retainedTypes - globals imports dwoId# macros !splitDebugInlining? debugInfoForProfiling? nameTableKind#",
    ),
    (
        21,
        "DISubprogram",
        "scope name linkageName file line# type scopeLine# containingType !spFlags# virtualIndex# flags# unit \
         templateParams declaration retainedNodes",
    ),
    (22, "DILexicalBlock", "scope file line# column#"),
    (23, "DILexicalBlockFile", "scope file !discriminator#"),
    (24, "DINamespace", "!scope name"),
    (25, "DITemplateTypeParameter", "name !type defaulted?"),
    (26, "DITemplateValueParameter", "tag# name type defaulted? !value"),
    (
        27,
        "DIGlobalVariable",
        "scope name linkageName file line# type !isLocal? !isDefinition? declaration templateParams align#",
    ),
    (28, "DILocalVariable", "scope name file line# type arg# flags# align#"),
    (31, "DIImportedEntity", "tag# !scope entity line# name file elements"),
    (32, "DIModule", "file !scope !name"),
    (33, "DIMacro", "type# line# name value"),
    (34, "DIMacroFile", "type# line# file nodes"),
    (37, "DIGlobalVariableExpression", "var expr"),
    (40, "DILabel", "scope !name !file !line#"),
    (47, "DIAssignID", ""),
];

/// The usual operations of an expression, and how many operands each has. The text may give any as a number.
const OPERATIONS: [(u64, &str, usize); 13] = [
    (0x06, "deref", 0),
    (0x10, "constu", 1),
    (0x11, "consts", 1),
    (0x16, "swap", 0),
    (0x18, "xderef", 0),
    (0x1c, "minus", 0),
    (0x1e, "mul", 0),
    (0x22, "plus", 0),
    (0x23, "plus_uconst", 1),
    (0x9f, "stack_value", 0),
    (0x1000, "LLVM_fragment", 2),
    (0x1001, "LLVM_convert", 2),
    (0x1005, "LLVM_arg", 1),
];

/// ROCm's LLVM has a second kind of expression, which no other LLVM reads. It is left empty.
pub fn expression(record: &Record) -> String {
    const VERSION: u64 = 3;
    let mut operands = if record.at(0) >> 1 == VERSION { record.from(1).iter() } else { [].iter() };
    let mut words = Vec::new();
    while let Some(code) = operands.next() {
        let known = OPERATIONS.iter().find(|row| row.0 == *code);
        words.push(known.map_or(code.to_string(), |row| format!("DW_OP_{}", row.1)));
        words.extend(operands.by_ref().take(known.map_or(usize::MAX, |row| row.2)).map(u64::to_string));
    }
    format!("!DIExpression({})", words.join(", "))
}

impl Printer<'_> {
    /// A kind of node that is not in the table is printed empty. None of them says where code came from.
    pub(crate) fn debug_node(&self, record: &Record) -> Result<String> {
        let Some(&(_, node, layout)) = NODES.iter().find(|row| row.0 == record.code) else { return Ok("!{}".into()) };
        let mut fields = Vec::new();
        for (word, &operand) in layout.split_whitespace().zip(record.from(1)) {
            let (name, is_needed) = (word.trim_matches(['!', '#', '?', '=']), word.starts_with('!'));
            if word == "-" || operand == 0 && !is_needed {
                continue;
            }
            let value = match (node, word.chars().last()) {
                ("DILocation", _) if name == "scope" => self.metadata(operand)?,
                ("DIEnumerator", Some('#')) if record.at(0) & 2 != 0 => {
                    format!("{}, isUnsigned: true", signed(operand) as u64)
                }
                ("DIEnumerator", Some('#')) => {
                    let spare = 64 - record.at(1).clamp(1, 64);
                    (signed(operand) << spare >> spare).to_string()
                }
                _ if name == "checksumkind" => {
                    crate::word("- CSK_MD5 CSK_SHA1 CSK_SHA256", operand, "checksum kind")?.into()
                }
                _ if name == "dwarfAddressSpace" => (operand - 1).to_string(),
                (_, Some('?')) => (operand != 0).to_string(),
                (_, Some('=')) if has_sizes_as_metadata(node, record.at(0)) => self.size(operand - 1)?,
                (_, Some('#' | '=')) => operand.to_string(),
                _ => self.field(name, operand)?,
            };
            fields.push(format!("{name}: {value}"));
        }
        let distinct = if record.at(0) & 1 == 1 { "distinct " } else { "" };
        Ok(format!("{distinct}!{node}({})", fields.join(", ")))
    }

    fn field(&self, name: &str, operand: u64) -> Result<String> {
        let is_string = |name| ["name", "filename", "directory"].contains(name);
        let Some(id) = operand.checked_sub(1) else { return Ok(if is_string(&name) { "\"\"" } else { "null" }.into()) };
        match self.item(id)? {
            Item::String(place) if !matches!(name, "value" | "extraData") => {
                self.counted(syntax::quoted(&self.module.bytes[place.clone()]))
            }
            _ => self.metadata(id),
        }
    }

    fn size(&self, id: u64) -> Result<String> {
        match self.item(id)? {
            Item::Record(record) if record.code == code::VALUE => self.operand(record.at(1)),
            _ => self.metadata(id),
        }
    }
}

fn has_sizes_as_metadata(node: &str, flags: u64) -> bool {
    match node {
        "DISubrange" => true,
        "DICompositeType" => flags & 4 != 0,
        _ => flags & 2 != 0,
    }
}
