//! The printer's state, and the module's own lines: headers, variables, aliases and the heads of functions.

use std::cell::{Cell, RefCell};

use gfxc_ir::{INLINE_BY_COST, limit};
use rustc_hash::FxHashMap;

use crate::attributes::FUNCTION;
use crate::constants::Value;
use crate::function::Locals;
use crate::metadata::Nodes;
use crate::module::{Global, Module, code};
use crate::stream::Record;
use crate::syntax::{self, flag, quoted};
use crate::types::{Shape, Type};
use crate::{Fault, Result, entry, word};

/// By their codes. Several are retired spellings of the same linkage.
const LINKAGES: &str = "external weak appending internal linkonce external external extern_weak common private \
    weak_odr linkonce_odr available_externally private private external weak weak_odr linkonce linkonce_odr";

const CONVENTIONS: [(u64, &str); 17] = [
    (0, ""),
    (8, " fastcc"),
    (9, " coldcc"),
    (75, " spir_func"),
    (76, " spir_kernel"),
    (87, " amdgpu_vs"),
    (88, " amdgpu_gs"),
    (89, " amdgpu_ps"),
    (90, " amdgpu_cs"),
    (91, " amdgpu_kernel"),
    (93, " amdgpu_hs"),
    (95, " amdgpu_ls"),
    (96, " amdgpu_es"),
    (100, " amdgpu_gfx"),
    (104, " amdgpu_cs_chain"),
    (105, " amdgpu_cs_chain_preserve"),
    (124, " amdgpu_gfx_whole_wave"),
];

pub(crate) fn convention(number: u64) -> String {
    CONVENTIONS.iter().find(|row| row.0 == number).map_or(format!(" cc {number}"), |row| row.1.into())
}

/// The next free numbers of a text, which all that is printed into it shares.
#[derive(Default)]
pub struct Numbering {
    group: Cell<u32>,
    node: Cell<u32>,
}

impl Numbering {
    pub fn starting_at(attribute_group: u32, metadata_node: u32) -> Numbering {
        Numbering { group: attribute_group.into(), node: metadata_node.into() }
    }

    pub(crate) fn next_node(&self) -> u32 {
        self.node.replace(self.node.get().saturating_add(1))
    }
}

pub(crate) struct Printer<'a> {
    pub module: &'a Module,
    pub numbering: &'a Numbering,
    pub locals: Locals,
    pub nodes: RefCell<Nodes>,
    /// The globals that have been named since this was last emptied.
    pub named_globals: RefCell<Vec<usize>>,
    groups: RefCell<FxHashMap<String, u32>>,
    /// How each of the file's groups is referred to, by its ID.
    group_references: RefCell<FxHashMap<u64, String>>,
    /// The numbers of the globals that have no name.
    unnamed: FxHashMap<usize, usize>,
    /// A few bits can name a long constant or type again and again, so each piece is counted as it is made.
    size: Cell<usize>,
}

/// The order in which a module lists its globals.
const KINDS: [u64; 3] = [code::VARIABLE, code::ALIAS, code::FUNCTION];

fn globals_of(module: &Module, kind: u64) -> impl Iterator<Item = usize> {
    (0..module.globals.len()).filter(move |&id| module.globals[id].record.code == kind)
}

pub(crate) fn whole(module: &Module) -> Result<String> {
    let numbering = Numbering::default();
    let mut printer = Printer::new(module, &numbering);
    let mut parts = vec![printer.headers(), printer.type_definitions(&|_| true), printer.comdats()?];
    for kind in KINDS {
        let globals = globals_of(module, kind).map(|id| printer.global(id)).collect::<Result<Vec<_>>>()?;
        if kind == code::FUNCTION { parts.extend(globals) } else { parts.push(globals.concat()) }
    }
    parts.extend([printer.group_definitions(), printer.named_metadata()?, printer.node_definitions()?]);
    parts.retain(|part| !part.is_empty());
    Some(parts.join("\n")).filter(|text| text.len() <= limit::INPUT_SIZE).ok_or(Fault::TooLarge)
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, numbering: &'a Numbering) -> Printer<'a> {
        let in_order = KINDS.into_iter().flat_map(|kind| globals_of(module, kind));
        let unnamed = in_order.filter(|&id| module.globals[id].name.is_empty()).zip(0..).collect();
        let (locals, nodes, named_globals, groups, group_references, size) = Default::default();
        Printer { module, numbering, locals, nodes, named_globals, groups, group_references, unnamed, size }
    }

    /// Whether it prints a library's part of another module.
    fn is_linking(&self) -> bool {
        !self.module.suffix.is_empty()
    }

    pub fn counted<Text: AsRef<str>>(&self, text: Text) -> Result<Text> {
        self.size.set(self.size.get() + text.as_ref().len());
        // Not all that is counted is printed, so this is only a bound on the work.
        if self.size.get() > 2 * limit::INPUT_SIZE { Err(Fault::TooLarge) } else { Ok(text) }
    }

    pub fn ty(&self, id: u64) -> Result<&'a Type> {
        let ty = self.module.types.get(id)?;
        self.counted(&ty.text).map(|_| ty)
    }

    /// A global, or a constant of the module or of the current function.
    pub fn value(&self, id: u64) -> Result<&Value> {
        let shared = &self.module.values;
        let own = || self.locals.constants.get(id.checked_sub(self.locals.first_constant)? as usize);
        shared.get(id as usize).or_else(own).ok_or(Fault::Damaged("a value is missing"))
    }

    pub fn global_name(&self, id: usize) -> Result<String> {
        let (global, suffix) = (entry(&self.module.globals, id as u64, "a global is missing")?, &self.module.suffix);
        if self.is_linking() {
            self.named_globals.borrow_mut().push(id);
        }
        self.counted(match self.unnamed.get(&id) {
            Some(number) if self.is_linking() => format!("@unnamed.{number}{suffix}"),
            Some(number) => format!("@{number}"),
            None if global.is_local() => format!("@{}", syntax::name(&[&global.name, suffix.as_bytes()].concat())),
            None => format!("@{}", syntax::name(&global.name)),
        })
    }

    /// ` attribute ...` for a result or a parameter.
    pub fn attributes(&self, list: u64, place: u64) -> Result<String> {
        let all = self.module.attributes.at(list, place)?.map_or(&[][..], |(_, all)| all);
        self.counted(all.iter().map(|text| format!(" {text}")).collect())
    }

    /// ` #N` for the attributes of a function or call.
    pub fn group(&self, list: u64) -> Result<String> {
        let Some((id, all)) = self.module.attributes.at(list, FUNCTION)? else { return Ok(String::new()) };
        if let Some(reference) = self.group_references.borrow().get(&id) {
            return Ok(reference.clone());
        }
        // A library is built for no one processor. What is linked takes the target of the module that it joins.
        let is_target = |text: &str| text.starts_with("\"target-features\"") || text.starts_with("\"target-cpu\"");
        let all = all.iter().map(String::as_str);
        let text = all.filter(|text| !(self.is_linking() && is_target(text))).collect::<Vec<_>>().join(" ");
        let next = || self.numbering.group.replace(self.numbering.group.get().saturating_add(1));
        let reference = match self.counted(text)? {
            text if text.is_empty() => text,
            text => format!(" #{}", self.groups.borrow_mut().entry(text).or_insert_with(next)),
        };
        self.group_references.borrow_mut().insert(id, reference.clone());
        Ok(reference)
    }

    pub fn group_definitions(&self) -> String {
        let mut groups: Vec<(u32, String)> = self.groups.take().into_iter().map(|(text, id)| (id, text)).collect();
        groups.sort_unstable();
        groups.iter().map(|(number, text)| format!("attributes #{number} = {{ {text} }}\n")).collect()
    }

    fn headers(&self) -> String {
        let header = |code| self.module.headers.get(&code).filter(|text| !text.is_empty());
        let keys = [
            (code::SOURCE_NAME, "source_filename"),
            (code::DATA_LAYOUT, "target datalayout"),
            (code::TRIPLE, "target triple"),
        ];
        let mut text: String =
            keys.iter().filter_map(|(code, key)| Some(format!("{key} = {}\n", quoted(header(*code)?)))).collect();
        if let Some(assembly) = header(code::ASSEMBLY) {
            let lines = assembly.strip_suffix(b"\n").unwrap_or(assembly).split(|&byte| byte == b'\n');
            text.extend(lines.map(|line| format!("module asm {}\n", quoted(line))));
        }
        text
    }

    pub fn type_definitions(&self, is_wanted: &dyn Fn(&str) -> bool) -> String {
        let wanted = self.module.types.named.iter().filter(|(name, _)| is_wanted(name));
        wanted.map(|(name, body)| format!("{name} = type {body}\n")).collect()
    }

    fn comdats(&self) -> Result<String> {
        let line = |(name, kind): &(Vec<u8>, u64)| {
            let kind = word("any any exactmatch largest nodeduplicate samesize", *kind, "comdat kind")?;
            Ok(format!("${} = comdat {kind}\n", syntax::name(name)))
        };
        self.module.comdats.iter().map(line).collect()
    }

    fn named_metadata(&self) -> Result<String> {
        let line = |(name, ids): &(String, Vec<u64>)| {
            let nodes = ids.iter().map(|&id| self.metadata(id)).collect::<Result<Vec<_>>>()?;
            Ok(format!("!{name} = !{{{}}}\n", nodes.join(", ")))
        };
        self.module.metadata.named.iter().map(line).collect()
    }

    /// Its definition or declaration, with a newline.
    pub fn global(&mut self, id: usize) -> Result<String> {
        let global = &self.module.globals[id];
        match (global.record.code, &global.body) {
            (code::VARIABLE, _) => self.variable(id, global),
            (code::ALIAS, _) => self.alias(id, global),
            (_, Some(body)) => self.function(id, body),
            (_, None) => {
                let attachments = self.attachments(self.attached_to(id), " ")?;
                Ok(format!("declare{attachments}{}\n", self.signature(id, &[])?))
            }
        }
    }

    fn attached_to(&self, id: usize) -> &'a [u64] {
        self.module.metadata.attachments.get(&(id as u64)).map_or(&[], Vec::as_slice)
    }

    /// Linkage and the words after it. The places are those of the visibility and of `dso_local` in the record.
    fn linkage(&self, global: &Global, [visibility, is_local]: [usize; 2]) -> Result<String> {
        if self.is_linking() {
            return Ok(flag(global.is_definition(), "internal"));
        }
        let (linkage, visibility) = (word(LINKAGES, global.linkage(), "linkage")?, global.record.at(visibility));
        let is_implied = global.is_local() || visibility != 0 && linkage != "extern_weak";
        Ok(flag(linkage != "external", linkage)
            + &flag(global.record.at(is_local) != 0 && !is_implied, "dso_local")
            + &syntax::flags(visibility, &["hidden", "protected"]))
    }

    /// The section, comdat and alignment, from these places in the record.
    fn placement(&self, record: &Record, [section, comdat, align]: [usize; 3], separator: &str) -> Result<String> {
        let mut text = String::new();
        if let Some(index) = record.at(section).checked_sub(1) {
            text +=
                &format!("{separator}section {}", quoted(entry(&self.module.sections, index, "a section is missing")?));
        }
        if let Some(index) = record.at(comdat).checked_sub(1).filter(|_| !self.is_linking()) {
            let (name, _) = entry(&self.module.comdats, index, "a comdat is missing")?;
            text += &format!("{separator}comdat(${})", syntax::name(name));
        }
        self.counted(text + &syntax::alignment(separator, record.at(align)))
    }

    fn variable(&self, id: usize, global: &Global) -> Result<String> {
        let record = &global.record;
        let linkage = self.linkage(global, [8, 15])?;
        let mut text = format!("{} =", self.global_name(id)?);
        text += &flag(!global.is_definition() && !linkage.contains("extern_weak"), "external");
        text += &linkage;
        text += &flag(record.at(9) != 0, "thread_local");
        text += &unnamed_address(record.at(10));
        text += &syntax::address_space(record.at(3) >> 2);
        text += &flag(record.at(11) != 0, "externally_initialized");
        text += &format!(" {} {}", if record.at(3) & 1 == 1 { "constant" } else { "global" }, self.ty(record.at(2))?);
        if let Some(initializer) = record.at(4).checked_sub(1) {
            text += &format!(" {}", self.constant(initializer, 0)?);
        }
        text += &self.placement(record, [7, 13, 6], ", ")?;
        Ok(text + &self.attachments(self.attached_to(id), ", ")? + &self.group(record.at(14))? + "\n")
    }

    fn alias(&self, id: usize, global: &Global) -> Result<String> {
        let record = &global.record;
        let (name, words) = (self.global_name(id)?, self.linkage(global, [6, 10])? + &unnamed_address(record.at(9)));
        Ok(format!("{name} ={words} alias {}, {}\n", self.ty(record.at(2))?, self.typed_constant(record.at(4), 0)?))
    }

    /// All that follows `define` or `declare`, but for metadata. A declaration has no `names` for its parameters.
    pub fn signature(&self, id: usize, names: &[String]) -> Result<String> {
        let global = &self.module.globals[id];
        let (record, list) = (&global.record, global.record.at(6));
        let Shape::Function { ret, params, is_variadic } = &self.ty(record.at(2))?.shape else {
            return Err(Fault::Damaged("a function has no function type"));
        };
        let param = |(index, ty): (usize, &Type)| {
            let name = names.get(index).map_or(String::new(), |name| format!(" {name}"));
            Ok(format!("{ty}{}{name}", self.attributes(list, index as u64 + 1)?))
        };
        let mut params = params.iter().enumerate().map(param).collect::<Result<Vec<_>>>()?;
        params.extend(is_variadic.then(|| "...".into()));
        let mut text = self.linkage(global, [9, 17])? + &convention(record.at(3)) + &self.attributes(list, 0)?;
        text += &format!(" {ret} {}({})", self.global_name(id)?, params.join(", "));
        text += &(unnamed_address(record.at(11)) + &syntax::address_space(record.at(18)) + &self.group(list)?);
        text += &flag(self.is_linking() && global.is_definition(), &format!("\"{INLINE_BY_COST}\""));
        text += &self.placement(record, [8, 14, 7], " ")?;
        for (place, keyword) in [(15, "prefix"), (12, "prologue"), (16, "personality")] {
            if let Some(constant) = record.at(place).checked_sub(1) {
                text += &format!(" {keyword} {}", self.typed_constant(constant, 0)?);
            }
        }
        Ok(text)
    }
}

fn unnamed_address(code: u64) -> String {
    syntax::flags(code, &["unnamed_addr", "local_unnamed_addr"])
}
