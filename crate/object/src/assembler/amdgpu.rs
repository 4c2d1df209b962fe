//! AMDGPU's own directives: targets, kernel descriptors and metadata.

use super::directive::usual_section;
use super::resolve::{Setting, Use};
use super::{Assembler, fail};
use crate::abi::Os;
use crate::elf::note::{self, NoteKind};
use crate::elf::{Section, SymbolKind, Visibility, flag};
use crate::metadata::Value;
use crate::{descriptor, kernel_code};
use gfxc_isa::{Cursor, Expression, Features, Operator, Parsed, Reloc, Symbols, Target, Term};
use std::ops::Range;

/// Splits `amdgcn-amd-amdhsa--gfx90a:xnack+` into its triple and its target ID.
pub(super) fn split_target_id(id: &str) -> Option<(&str, &str)> {
    let (end, _) = id.match_indices('-').nth(3)?;
    Some((id[..end].trim_end_matches('-'), &id[end + 1..]))
}

impl Assembler<'_> {
    pub(super) fn amdgpu_directive(&mut self, name: &str, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        match name {
            ".amdgcn_target" => _ = self.target(cursor)?,
            ".amd_amdgpu_isa" => {
                let id = self.target(cursor)?;
                self.note(note::ISA_NAME, id.as_bytes());
            }
            ".amdhsa_code_object_version" => match self.number(cursor, u64::MAX)? {
                version @ 4..=6 => self.object.code_object_version = version as u32,
                _ => return fail(cursor.since(span.start), "gfxc writes code object versions 4, 5 and 6"),
            },
            ".amdgpu_hsa_kernel" => {
                let id = self.symbol(cursor)?;
                self.symbols[id].symbol.kind = SymbolKind::Kernel;
            }
            ".amdhsa_kernel" => self.descriptor(span, cursor)?,
            ".amd_kernel_code_t" => {
                cursor.expect_end()?;
                let settings = self.settings("", "=", ".end_amd_kernel_code_t")?;
                self.postpone(Use::KernelCode(settings), self.here(), Expression::default(), 0..0);
                self.emit(&[0], kernel_code::SIZE as u64, 0..0)?;
            }
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" => {
                cursor.expect_end()?;
                self.metadata(name, span)?;
            }
            ".amd_amdgpu_pal_metadata" => {
                let mut words = Vec::new();
                while words.is_empty() || cursor.eat(",") {
                    words.extend((self.number(cursor, u32::MAX.into())? as u32).to_le_bytes());
                }
                if words.len() % 8 != 0 {
                    return cursor.expected("a value for the last register");
                }
                self.note(note::LEGACY_PAL, &words);
            }
            _ => return fail(span, format!("unknown directive `{name}`")),
        }
        Ok(())
    }

    fn target(&mut self, cursor: &mut Cursor) -> Parsed<String> {
        let start = cursor.position();
        let id = String::from_utf8_lossy(&cursor.string()?).into_owned();
        let Some((triple, declared)) =
            split_target_id(&id).and_then(|(triple, id)| Some((triple, Target::from_id(id)?)))
        else {
            return fail(
                cursor.since(start),
                "expected a triple and a known processor, such as \"amdgcn-amd-amdhsa--gfx90a\"",
            );
        };
        self.is_after_llvm_22 = triple.starts_with("amdgpu");
        let target = &mut self.object.target;
        if declared.processor != target.processor || Os::of_triple(triple) != self.object.os {
            let asked = format!("{} on {}", target.processor.name, self.object.os.triple());
            return fail(
                cursor.since(start),
                format!("this code is for {} on {triple}, not {asked}", declared.processor.name),
            );
        }
        for (setting, declared) in [(&mut target.xnack, declared.xnack), (&mut target.sramecc, declared.sramecc)] {
            match (*setting, declared) {
                (gfxc_isa::Setting::Any, _) => *setting = declared,
                (asked, _) if asked == declared || declared == gfxc_isa::Setting::Any => {}
                _ => {
                    return fail(
                        cursor.since(start),
                        "this contradicts the xnack or sramecc setting that was asked for",
                    );
                }
            }
        }
        // The assembler that comes with Triton knows no modes of xnack on gfx1250.
        let is_gfx1250 = target.has(Features::GFX1250_INSTS);
        self.object.omits_xnack = self.is_after_llvm_22 && is_gfx1250 && target.xnack == gfxc_isa::Setting::Any;
        Ok(id)
    }

    fn note(&mut self, kind: NoteKind, contents: &[u8]) {
        let flags = if self.object.os == Os::Hsa { flag::ALLOC } else { 0 };
        let index = self.section_index(Section { flags, alignment: 4, ..usual_section(".note") });
        note::write(kind, contents, &mut self.object.sections[index].bytes);
    }

    fn metadata(&mut self, name: &str, span: Range<usize>) -> Parsed<()> {
        let end = format!(".end_{}", &name[1..]);
        let Some(yaml) = self.lines.raw_until(&end) else { return fail(span, format!("there is no `{end}`")) };
        let mut tree = Value::from_yaml(&yaml).or_else(|error| fail(error.offset..error.offset, error.reason))?;
        if name == ".amdgpu_pal_metadata" && tree.get("amdpal.pipelines").is_some() {
            number_registers(tree.entry("amdpal.pipelines").first_item());
        }
        self.note(note::METADATA, &tree.to_msgpack());
        Ok(())
    }

    /// The lines up to `end`, each a name after `prefix`, then `separator` and a value.
    fn settings(&mut self, prefix: &str, separator: &str, end: &str) -> Parsed<Vec<Setting>> {
        let mut settings = Vec::new();
        while let Some(line) = self.lines.next() {
            let cursor = &mut Cursor::new(&line, 0);
            if cursor.eat_word(end) {
                return cursor.expect_end().map(|()| settings);
            }
            if !cursor.is_at_end() {
                let start = cursor.position();
                let Some(name) = cursor.peek_word().strip_prefix(prefix) else {
                    return cursor.expected(&format!("`{prefix}...` or `{end}`"));
                };
                cursor.word();
                cursor.expect(separator)?;
                let value = self.expression(cursor)?;
                cursor.expect_end()?;
                settings.push(Setting {
                    name: name.to_string(),
                    value,
                    span: self.lines.absolute(cursor.since(start)),
                });
            }
        }
        fail(0..0, format!("there is no `{end}`"))
    }

    fn descriptor(&mut self, span: Range<usize>, cursor: &mut Cursor) -> Parsed<()> {
        let name = cursor.name()?;
        let span = cursor.since(span.start);
        cursor.expect_end()?;
        let kernel = self.symbols.id(&name);
        let label = self
            .symbols
            .define_label(&format!("{name}.kd"))
            .or_else(|reason| fail(span.clone(), format!("`{name}.kd` {reason}")))?;
        let (binding, visibility) = (self.symbols[kernel].symbol.binding, self.symbols[kernel].symbol.visibility);
        let symbol = &mut self.symbols[label].symbol;
        (symbol.binding, symbol.visibility) = (binding, visibility);
        (symbol.kind, symbol.size) = (SymbolKind::Object, descriptor::SIZE as u64);
        // The descriptor holds the distance to the code, so no other object may replace the code.
        if visibility == Visibility::Default {
            self.symbols[kernel].symbol.visibility = Visibility::Protected;
        }

        let (offset, block) = (self.here(), self.pending.len());
        self.postpone(Use::Descriptor(Vec::new()), offset, Expression::default(), span.clone());
        let entry = descriptor::ENTRY_OFFSET as u64;
        let distance = [Term::Symbol(kernel, Reloc::Rel64), Term::Number(entry as i64), Term::Apply(Operator::Add, 2)];
        self.postpone(Use::Data { width: 8 }, offset + entry, Expression(distance.into()), span.clone());
        self.emit(&[0], descriptor::SIZE as u64, span)?;
        self.pending[block].usage = Use::Descriptor(self.settings(".amdhsa_", "", ".end_amdhsa_kernel")?);
        Ok(())
    }
}

/// Turns keys such as `0x2e12 (COMPUTE_PGM_RSRC1)` into their numbers.
fn number_registers(pipeline: &mut Value) {
    let Some(registers @ Value::Map(_)) = pipeline.get(".registers") else { return };
    let number = |key: &Value| u64::from_str_radix(key.as_str()?.split(' ').next()?.strip_prefix("0x")?, 16).ok();
    let entries = registers
        .entries()
        .iter()
        .map(|(key, value)| (number(key).map_or_else(|| key.clone(), Value::UInt), value.clone()));
    let registers = Value::map(entries.collect());
    pipeline.set(".registers", registers);
}
