//! Attributes, attribute groups and calling conventions.

use std::sync::Arc;

use super::lexer::Kind;
use super::{Reader, Result, error};
use crate::{Align, AttrFlags, Attributes, CallConv, Range, low_bits};

/// Rarer attributes that cannot change the code that we emit. Some take arguments in parentheses.
const IGNORED: &str = "allocalign allockind allocptr allocsize builtin coro_elide_safe coro_only_destroy_when_complete \
    dead_on_return dead_on_unwind dereferenceable_or_null disable_sanitizer_instrumentation flatten fn_ret_thunk_extern \
    hot hybrid_patchable inaccessiblemem_or_argmemonly inaccessiblememonly argmemonly inalloca initializes \
    inlinehint jumptable nest nocf_check nocreateundeforpoison nodivergencesource noduplicate \
    noext nofreeobj noimplicitfloat noipa nomerge nonlazybind nooutline noprofile noredzone nosanitize_bounds \
    nosanitize_coverage optdebug optforfuzzing preallocated prefalign presplitcoroutine returns_twice safestack \
    sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag \
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type \
    shadowcallstack skipprofile speculative_load_hardening ssp sspreq sspstrong swiftasync swifterror swiftself uwtable \
    vscale_range writable";

const FLOAT_CLASSES: [(&str, u16); 16] = [
    ("all", 0x3ff),
    ("nan", 0x3),
    ("snan", 0x1),
    ("qnan", 0x2),
    ("inf", 0x204),
    ("ninf", 0x4),
    ("pinf", 0x200),
    ("norm", 0x108),
    ("nnorm", 0x8),
    ("pnorm", 0x100),
    ("sub", 0x90),
    ("nsub", 0x10),
    ("psub", 0x80),
    ("zero", 0x60),
    ("nzero", 0x20),
    ("pzero", 0x40),
];

const NUMBERED_CONVENTIONS: [(u64, CallConv); 17] = [
    (0, CallConv::C),
    (8, CallConv::Fast),
    (9, CallConv::Cold),
    (75, CallConv::C),
    (76, CallConv::Kernel),
    (87, CallConv::Vs),
    (88, CallConv::Gs),
    (89, CallConv::Ps),
    (90, CallConv::Cs),
    (91, CallConv::Kernel),
    (93, CallConv::Hs),
    (95, CallConv::Ls),
    (96, CallConv::Es),
    (100, CallConv::Gfx),
    (104, CallConv::CsChain),
    (105, CallConv::CsChainPreserve),
    (124, CallConv::GfxWholeWave),
];

/// Words that follow attributes so often that it pays to rule them out before searching the lists.
fn starts_type_or_value(word: &str) -> bool {
    matches!(word.as_bytes(), [b'i', b'0'..=b'9', ..])
        || matches!(word, "void" | "float" | "ptr" | "half" | "double" | "true" | "false" | "undef" | "poison" | "null")
        || matches!(word, "store" | "call" | "tail" | "br" | "ret" | "define" | "declare" | "attributes")
}

impl Reader<'_> {
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.expect_word("attributes")?;
        let name = self.take(Kind::Hash, "a group such as `#0`")?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let mut group = self.groups.remove(name.text).unwrap_or_default();
        self.attributes_into(&mut group)?;
        // Each release of LLVM brings new attributes, and here an unknown word can be nothing else.
        while self.token.kind == Kind::Word && !self.at_item() {
            let word = self.next();
            self.skip_parentheses()?;
            self.report(crate::Diagnostic::warning(
                word.span,
                format!("the unknown attribute `{}` is ignored", word.text),
            ));
            self.attributes_into(&mut group)?;
        }
        self.groups.insert(name.text, group);
        if self.eat(b'}') { Ok(()) } else { Err(self.expected("an attribute or `}`")) }
    }

    pub(super) fn attributes(&mut self) -> Result<Attributes> {
        let mut attrs = Attributes::default();
        self.attributes_into(&mut attrs)?;
        Ok(attrs)
    }

    pub(super) fn attributes_into(&mut self, attrs: &mut Attributes) -> Result<()> {
        loop {
            let kind = self.token.kind;
            match kind {
                Kind::Word if self.word_attribute(attrs)? => {}
                Kind::Hash if !self.token.text.starts_with("dbg_") => self.group_reference(attrs),
                Kind::String => {
                    let key = self.string()?;
                    let value = if self.eat(b'=') { self.string()? } else { String::new() };
                    attrs.set_string(&key, &value);
                }
                _ => return Ok(()),
            }
        }
    }

    fn group_reference(&mut self, attrs: &mut Attributes) {
        let name = self.next();
        let Some(group) = self.groups.get(name.text) else {
            return self.note_missing(name.span, "it is taken to be empty");
        };
        attrs.flags |= group.flags;
        attrs.align = attrs.align.or(group.align);
        attrs.stack_align = attrs.stack_align.or(group.stack_align);
        match &mut attrs.strings {
            None => attrs.strings.clone_from(&group.strings),
            Some(strings) => Arc::make_mut(strings).extend_from_slice(group.strings()),
        }
    }

    /// Takes nothing, and gives false, if the word is no attribute.
    fn word_attribute(&mut self, attrs: &mut Attributes) -> Result<bool> {
        let word = self.token.text;
        if starts_type_or_value(word) {
            return Ok(false);
        }
        if let Some(flag) = AttrFlags::from_keyword(word) {
            self.next();
            attrs.flags |= flag;
            return Ok(true);
        }
        let start = self.next().span.start;
        match word {
            "align" => attrs.align = Some(self.wrapped_alignment()?),
            "alignstack" => attrs.stack_align = Some(self.wrapped_alignment()?),
            "byval" | "byref" | "sret" | "elementtype" => {
                // Before LLVM 12 the type was the pointer's; only `byval` cannot do without it.
                if word == "sret" && !self.at(b'(') {
                    attrs.sret = Some(crate::Type::I8);
                    return Ok(true);
                }
                self.expect(b'(')?;
                let ty = Some(self.sized_type()?);
                self.expect(b')')?;
                match word {
                    "byval" => attrs.byval = ty,
                    "byref" => attrs.byref = ty,
                    "sret" => attrs.sret = ty,
                    _ => attrs.element_type = ty,
                }
            }
            "dereferenceable" => {
                self.expect(b'(')?;
                attrs.dereferenceable = self.unsigned()?;
                self.expect(b')')?;
            }
            "range" => attrs.range = self.range_attribute()?,
            "captures" | "memory" | "nofpclass" | "denormal_fpenv" => {
                let open = self.token.span.end as usize;
                self.skip_parentheses()?;
                let inside = self.text.get(open..self.last_end as usize - 1).unwrap_or_default();
                describe(attrs, word, inside);
            }
            "nocallback" | "nofree" | "nosync" | "mustprogress" | "immarg" => {}
            _ if IGNORED.as_bytes().split(|&byte| byte == b' ').any(|ignored| ignored == word.as_bytes()) => {
                self.skip_parentheses()?
            }
            _ => {
                self.seek(start);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn range_attribute(&mut self) -> Result<Option<Range>> {
        self.expect(b'(')?;
        let ty = self.ty()?;
        let start = low_bits(self.literal(ty)?[0], ty.bits());
        self.expect(b',')?;
        let end = low_bits(self.literal(ty)?[0], ty.bits());
        self.expect(b')')?;
        Ok((ty.bits() <= 64 && start != end).then_some(Range { start, end }))
    }

    /// `4`, `(4)` or `=4`.
    fn wrapped_alignment(&mut self) -> Result<Align> {
        self.eat(b'=');
        let wrapped = self.eat(b'(');
        let align = self.alignment()?;
        if wrapped {
            self.expect(b')')?;
        }
        Ok(align)
    }

    pub(super) fn alignment(&mut self) -> Result<Align> {
        let span = self.token.span;
        match self.unsigned()? {
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(Align::covering(bytes)),
            _ => Err(error(span, "an alignment must be a power of two, up to 2^32")),
        }
    }

    pub(super) fn calling_convention(&mut self) -> Result<CallConv> {
        let (word, span) = (self.word(), self.token.span);
        let conv = match word {
            "" => return Ok(CallConv::C),
            "spir_kernel" => Some(CallConv::Kernel),
            "spir_func" => Some(CallConv::C),
            _ => CallConv::from_name(word),
        };
        if let Some(conv) = conv {
            self.next();
            return Ok(conv);
        }
        let number = match word.strip_prefix("cc") {
            Some("") => {
                self.next();
                self.token.text.parse().ok()
            }
            Some(digits) => digits.parse().ok(),
            None if word.ends_with("cc") || word.starts_with("ptx_") || word.starts_with("amdgpu_") => None,
            None => return Ok(CallConv::C),
        };
        self.next();
        let known = NUMBERED_CONVENTIONS.iter().find(|&&(known, _)| Some(known) == number);
        known.map(|&(_, conv)| conv).ok_or_else(|| {
            let help = "kernels use `amdgpu_kernel`, shaders `amdgpu_cs` and its kin, and functions need none";
            super::error_with_help(self.span_from(span), format!("AMD GPUs have no calling convention `{word}`"), help)
        })
    }
}

/// Applies an attribute whose parentheses hold a list of words.
fn describe(attrs: &mut Attributes, attribute: &str, inside: &str) {
    let words = || inside.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match attribute {
        "captures" if inside.trim() == "none" => attrs.flags |= AttrFlags::NOCAPTURE,
        "memory" => {
            let does = |what: &str| words().any(|word| word == what || word == "readwrite");
            attrs.flags |= match (does("read"), does("write")) {
                (false, false) => AttrFlags::READNONE,
                (true, false) => AttrFlags::READONLY,
                (false, true) => AttrFlags::WRITEONLY,
                (true, true) => AttrFlags::empty(),
            };
        }
        "nofpclass" => {
            for word in words() {
                let named = FLOAT_CLASSES.iter().find(|(name, _)| *name == word).map(|&(_, mask)| mask);
                attrs.nofpclass |= named.or(word.parse().ok()).unwrap_or(0) & 0x3ff;
            }
        }
        "denormal_fpenv" => {
            for part in inside.split(',') {
                let (key, modes) = match part.split_once(':') {
                    Some((_, modes)) => ("denormal-fp-math-f32", modes),
                    None => ("denormal-fp-math", part),
                };
                let modes = modes.replace(' ', "").replace("preservesign", "preserve-sign");
                let modes = modes.replace("positivezero", "positive-zero");
                let (output, input) = modes.split_once('|').unwrap_or((&modes, &modes));
                attrs.set_string(key, &format!("{output},{input}"));
            }
        }
        _ => {}
    }
}
