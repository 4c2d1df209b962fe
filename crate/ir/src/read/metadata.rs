//! Metadata. A numbered node is read only once something that we keep refers to it.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token, unescape};
use super::{Reader, Result};
use crate::{AccessFlags, Align, Attachments, Flags, MdId, Metadata, Range, Type, float_from_bits, low_bits, space};

#[derive(Default)]
pub(super) struct Nodes<'a> {
    /// Where each node's text starts, and its id once it has been asked for.
    by_name: FxHashMap<&'a str, (u32, Option<MdId>)>,
    unread: Vec<(MdId, u32)>,
}

impl<'a> Nodes<'a> {
    /// Gives the start of an earlier definition of this name.
    pub fn declare(&mut self, name: &'a str, start: u32) -> Option<u32> {
        self.by_name.insert(name, (start, None)).map(|(earlier, _)| earlier)
    }
}

/// What the attachments of an instruction say.
#[derive(Default)]
pub(super) struct Attached {
    pub loc: Option<MdId>,
    pub access: AccessFlags,
    pub flags: Flags,
    pub range: Option<Range>,
    pub max_ulps: f32,
    pub align: Align,
    pub alias_scopes: Option<MdId>,
    pub noalias: Option<MdId>,
}

impl<'a> Reader<'a> {
    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let name = self.next().text;
        self.expect(b'=')?;
        let node = self.metadata()?;
        match self.module.named_metadata.0.last() {
            // Lines with the same name add up.
            Some((last_name, last)) if last_name == name => {
                let (last, more) = (*last, self.module.md_operands(node).to_vec());
                if let Metadata::Node(operands) = &mut self.module.metadata[last] {
                    operands.extend(more);
                }
            }
            _ => self.module.named_metadata.0.push((name.to_owned(), node)),
        }
        Ok(())
    }

    /// One `!name !node` of a function or variable.
    pub(super) fn attachment(&mut self, attachments: &mut Attachments) -> Result<()> {
        let name = self.next().text;
        attachments.0.push((name.to_owned(), self.metadata()?));
        Ok(())
    }

    /// All the `, !name !node` after an instruction.
    pub(super) fn instruction_attachments(&mut self) -> Result<Attached> {
        let mut attached = Attached::default();
        while self.eat(b',') {
            let name = self.take(Kind::Meta, "metadata such as `!dbg !1`")?.text;
            if name == "dbg" {
                attached.loc = Some(self.metadata()?);
            } else if name == "alias.scope" {
                attached.alias_scopes = Some(self.metadata()?);
            } else if name == "noalias" {
                attached.noalias = Some(self.metadata()?);
            } else if matches!(name, "range" | "fpmath" | "align" | "mmra" | "noalias.addrspace") {
                let node = self.metadata()?;
                self.interpret(name, node, &mut attached);
            } else {
                attached.access |= AccessFlags::from_attachment(name);
                attached.flags |= if name == "gfxc.strict" { Flags::STRICT } else { Flags::empty() };
                if !self.advance_if(self.at_node_name()) {
                    self.metadata()?;
                }
            }
        }
        Ok(attached)
    }

    fn interpret(&self, name: &str, node: MdId, attached: &mut Attached) {
        let module = &self.module;
        let operands = module.md_operands(node);
        let mut ranges = operands.chunks_exact(2).filter_map(|pair| module.md_int(pair[0]).zip(module.md_int(pair[1])));
        match (name, operands.first().map(|&first| &module.metadata[first])) {
            ("range", Some(Metadata::Int(ty, _))) if ty.bits() <= 64 && operands.len() == 2 => {
                attached.range =
                    ranges.next().filter(|(start, end)| start != end).map(|(start, end)| Range { start, end });
            }
            ("fpmath", Some(&Metadata::Float(_, ulps))) => attached.max_ulps = ulps as f32,
            ("align", Some(&Metadata::Int(_, bytes))) => {
                attached.align = Align::from_log2(bytes.max(1).trailing_zeros())
            }
            ("noalias.addrspace", _) if ranges.any(|(start, end)| (start..end).contains(&space::PRIVATE.into())) => {
                attached.access |= AccessFlags::NOT_PRIVATE;
            }
            ("mmra", _) => {
                for &tag in std::iter::once(&node).chain(operands) {
                    let &[key, value] = module.md_operands(tag) else { continue };
                    attached.access |= match (module.md_str(key), module.md_str(value)) {
                        (Some("amdgpu-synchronize-as" | "amdgpu-as"), Some("local")) => AccessFlags::SYNC_LOCAL,
                        (Some("amdgpu-synchronize-as" | "amdgpu-as"), Some("global")) => AccessFlags::SYNC_GLOBAL,
                        _ => AccessFlags::empty(),
                    };
                }
            }
            _ => {}
        }
    }

    /// Reads metadata, and all the nodes that it leads to.
    pub(super) fn metadata(&mut self) -> Result<MdId> {
        let id = self.metadata_operand()?;
        if !self.nodes.unread.is_empty() {
            let resume = (self.token, self.last_end);
            while let Some((node, start)) = self.nodes.unread.pop() {
                self.seek(start);
                self.module.metadata[node] = self.metadata_value()?;
            }
            (self.token, self.last_end) = resume;
        }
        Ok(id)
    }

    fn at_node_name(&self) -> bool {
        self.token.kind == Kind::Meta && self.token.text.as_bytes()[0].is_ascii_digit()
    }

    fn metadata_operand(&mut self) -> Result<MdId> {
        if self.at_node_name() {
            let name = self.next();
            return Ok(self.node_reference(name));
        }
        let value = self.metadata_value()?;
        Ok(self.module.metadata.push(value))
    }

    fn node_reference(&mut self, name: Token<'a>) -> MdId {
        let Some((start, id)) = self.nodes.by_name.get_mut(name.text) else {
            self.note_missing(name.span, "it is ignored");
            return self.module.metadata.push(Metadata::Null);
        };
        *id.get_or_insert_with(|| {
            let id = self.module.metadata.push(Metadata::Null);
            self.nodes.unread.push((id, *start));
            id
        })
    }

    fn metadata_value(&mut self) -> Result<Metadata> {
        self.eat_word("distinct");
        let is_node = self.token.kind == Kind::Meta || self.at(b'!') && self.peek().kind == Kind::Punct(b'{');
        if is_node {
            self.descend()?;
        }
        let value = if self.token.kind == Kind::Meta {
            self.debug_node()?
        } else if self.eat_word("null") {
            Metadata::Null
        } else if !self.eat(b'!') {
            self.metadata_constant()?
        } else if self.token.kind == Kind::String {
            Metadata::String(unescape(self.next().text))
        } else {
            self.expect(b'{')?;
            let mut operands = Vec::new();
            while self.list_item(b'}', operands.is_empty())? {
                operands.push(self.metadata_operand()?);
            }
            Metadata::Node(operands)
        };
        self.depth -= u32::from(is_node);
        Ok(value)
    }

    fn metadata_constant(&mut self) -> Result<Metadata> {
        let ty = self.ty()?;
        if self.at_literal() {
            let bits = low_bits(self.literal(ty)?[0], ty.bits());
            return Ok(if ty.is_int() {
                Metadata::Int(ty, bits)
            } else {
                Metadata::Float(ty, float_from_bits(ty, bits))
            });
        }
        if self.token.kind == Kind::Global {
            let name = self.next().text;
            return Ok(self.symbols.get(name).map_or(Metadata::Null, |&symbol| Metadata::Symbol(symbol)));
        }
        while !matches!(self.token.kind, Kind::Punct(b',' | b'}' | b')') | Kind::End) {
            if self.eat(b'<') {
                while self.token.kind != Kind::End && self.next().kind != Kind::Punct(b'>') {}
            } else if !self.skip_brackets() {
                self.next();
            }
        }
        Ok(if ty == Type::Void { Metadata::Null } else { Metadata::Typed(ty) })
    }

    /// `!DIKind(field: value, ...)`.
    fn debug_node(&mut self) -> Result<Metadata> {
        let kind = self.next().text;
        if !matches!(kind, "DILocation" | "DIFile" | "DISubprogram" | "DILexicalBlock" | "DILexicalBlockFile") {
            self.skip_parentheses()?;
            return Ok(Metadata::Null);
        }
        let (mut line, mut column, mut link, mut name, mut directory) = (0, 0, None, String::new(), String::new());
        self.expect(b'(')?;
        while !self.eat(b')') {
            if self.token.kind == Kind::End {
                return Err(self.expected("`)`"));
            }
            self.skip_parentheses()?;
            if self.token.kind != Kind::Label {
                self.advance_if(!self.at(b')'));
                continue;
            }
            match self.next().text {
                "line" => line = self.unsigned()? as u32,
                "column" => column = self.unsigned()? as u32,
                "scope" if kind == "DILocation" => link = Some(self.metadata_operand()?),
                "file" => link = Some(self.metadata_operand()?),
                "filename" => name = self.string()?,
                "directory" => directory = self.string()?,
                _ => {}
            }
        }
        Ok(match kind {
            "DILocation" => Metadata::Location { line, column, scope: link },
            "DIFile" => Metadata::File { name, directory },
            _ => Metadata::Scope { file: link, line },
        })
    }
}
