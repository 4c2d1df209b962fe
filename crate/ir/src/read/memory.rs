//! Allocas, loads, stores, atomics and fences.

use super::lexer::Kind;
use super::{Reader, Result, error_with_help};
use crate::{Access, AccessFlags, Align, CastOp, Diagnostic, Op, Ordering, RmwOp, Scope, Type, Value, space};

/// Sets the scope from its name in `syncscope("...")`, and tells whether there is such a scope.
fn set_scope(access: &mut Access, name: &str) -> bool {
    let base = name.strip_suffix("one-as").map(|base| base.strip_suffix('-').unwrap_or(base));
    access.flags.set(AccessFlags::ONE_ADDRESS_SPACE, base.is_some());
    Scope::from_name(base.unwrap_or(name)).map(|scope| access.scope = scope).is_some()
}

impl Reader<'_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let start = self.token.span;
        self.eat_word("inalloca");
        let ty = self.sized_type()?;
        if self.module.types.named_barriers(ty) > 0 {
            return Err(super::types::misplaced_barrier(self.span_from(start)));
        }
        let (mut count, mut align, mut written_space) = (None, self.module.types.abi_align(ty), space::FLAT);
        while self.eat_list_comma() {
            if self.eat_word("align") {
                align = self.alignment()?;
            } else if let Some(space) = self.address_space()? {
                written_space = space;
            } else {
                count = Some(self.typed_value()?);
            }
        }
        if written_space != space::PRIVATE {
            let message = "this alloca is moved to address space 5, where the stack is";
            self.report(Diagnostic::warning(self.span_from(start), message).with_help("add `, addrspace(5)` to it"));
        }
        let mut builder = self.builder();
        let count = match count {
            Some(count) if builder.ty(count).is_int() => builder.resize(count, Type::I32, false),
            Some(count) => count,
            None => builder.body.const_i32(1),
        };
        let alloca = builder.emit(Op::Alloca { ty, align }, Type::Ptr(space::PRIVATE), &[count]);
        Ok(builder.cast(CastOp::AddrSpaceCast, alloca, Type::Ptr(written_space)))
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (mut access, is_atomic) = self.access_prefix();
        let ty = self.value_type()?;
        self.expect(b',')?;
        let pointer = self.typed_value()?;
        if is_atomic {
            self.scope_and_ordering(&mut access)?;
        }
        access.align = self.trailing_alignment()?.unwrap_or_else(|| self.module.types.abi_align(ty));
        Ok(self.builder().load(ty, pointer, access))
    }

    pub(super) fn store(&mut self) -> Result<Value> {
        let (mut access, is_atomic) = self.access_prefix();
        let value = self.typed_value()?;
        self.expect(b',')?;
        let pointer = self.typed_value()?;
        if is_atomic {
            self.scope_and_ordering(&mut access)?;
        }
        let ty = self.function.body.ty(value);
        access.align = self.trailing_alignment()?.unwrap_or_else(|| self.module.types.abi_align(ty));
        Ok(self.builder().store(pointer, value, access))
    }

    pub(super) fn atomic_rmw(&mut self) -> Result<Value> {
        let (mut access, _) = self.access_prefix();
        let op = RmwOp::from_name(self.word()).ok_or_else(|| self.expected("an operation such as `add` or `xchg`"))?;
        self.next();
        let pointer = self.typed_value()?;
        self.expect(b',')?;
        let value = self.typed_value()?;
        self.scope_and_ordering(&mut access)?;
        let ty = self.function.body.ty(value);
        access.align = self.trailing_alignment()?.unwrap_or_else(|| self.natural_alignment(ty));
        self.module.types.intern_struct(vec![ty, Type::I1], false);
        Ok(self.builder().emit(Op::AtomicRmw(op, access), ty, &[pointer, value]))
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        let (mut access, _) = self.access_prefix();
        let pointer = self.typed_value()?;
        self.expect(b',')?;
        let expected = self.typed_value()?;
        self.expect(b',')?;
        let new = self.typed_value()?;
        self.scope_and_ordering(&mut access)?;
        let failure = self.ordering()?;
        let ty = self.function.body.ty(new);
        access.align = self.trailing_alignment()?.unwrap_or_else(|| self.natural_alignment(ty));
        let pair = self.module.types.intern_struct(vec![ty, Type::I1], false);
        Ok(self.builder().emit(Op::CmpXchg(access, failure), pair, &[pointer, expected, new]))
    }

    pub(super) fn fence(&mut self) -> Result<Value> {
        let mut access = Access::plain(Align::BYTE);
        self.scope_and_ordering(&mut access)?;
        Ok(self.builder().emit(Op::Fence(access), Type::Void, &[]))
    }

    pub(super) fn natural_alignment(&self, ty: Type) -> Align {
        Align::covering(self.module.types.store_size(ty))
    }

    /// Also tells whether `atomic` was among the words.
    fn access_prefix(&mut self) -> (Access, bool) {
        let mut access = Access::plain(Align::BYTE);
        let is_atomic = self.eat_word("atomic");
        access.flags.set(AccessFlags::WEAK, self.eat_word("weak"));
        access.flags.set(AccessFlags::VOLATILE, self.eat_word("volatile"));
        (access, is_atomic)
    }

    fn scope_and_ordering(&mut self, access: &mut Access) -> Result<()> {
        if self.eat_word("syncscope") {
            self.expect(b'(')?;
            let name = self.take(Kind::String, "a scope such as \"agent\"")?;
            if !set_scope(access, name.text) {
                let help = "use agent, cluster, workgroup, wavefront or singlethread, with or without `-one-as`";
                return Err(error_with_help(name.span, format!("AMD GPUs have no scope \"{}\"", name.text), help));
            }
            self.expect(b')')?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let ordering = Ordering::from_name(self.word()).filter(|&ordering| ordering != Ordering::NotAtomic);
        let ordering = ordering.ok_or_else(|| self.expected("an ordering such as `monotonic` or `seq_cst`"))?;
        self.next();
        Ok(ordering)
    }

    fn trailing_alignment(&mut self) -> Result<Option<Align>> {
        if self.eat_comma_word("align") { self.alignment().map(Some) } else { Ok(None) }
    }
}
