//! The addresses of functions and variables.

use gfxc_ir::{Access, Align, Linkage, Symbol, Visibility, space};
use smallvec::smallvec;

use super::Selector;
use super::memory::Pointer;
use crate::mir::{self, Bank, Inst, Opcode, Relocation, Word, Words};
use crate::target::Os;

impl Selector<'_> {
    pub(super) fn relocated(&mut self, name: &str, relocation: Relocation) -> Word {
        let (symbols, symbol) = (&mut self.b.func.symbols, mir::Symbol { name: name.into(), relocation });
        let recent =
            symbols.iter().rev().take(32).position(|known| *known == symbol).map(|back| symbols.len() - 1 - back);
        Word::Symbol(recent.unwrap_or_else(|| {
            symbols.push(symbol);
            symbols.len() - 1
        }) as u32)
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol) -> Words {
        let global = self.module.global(symbol);
        let name = crate::target::symbol_name(global);
        if matches!(global.address_space, space::LOCAL | space::REGION) {
            let address = self.cx.plan.lds.address(self.module, self.cx.id, symbol);
            return smallvec![address.map_or_else(|| self.relocated(&name, Relocation::AbsoluteLow), Word::Const)];
        }
        let count = space::pointer_bits(global.address_space).div_ceil(32).min(2) as usize;
        if let Some((words, _)) = self.addresses.get(&symbol).filter(|(_, end)| self.position < *end) {
            return words[..count].into();
        }
        let words: Words = if matches!(self.cx.os, Os::Pal | Os::Mesa) {
            [Relocation::AbsoluteLow, Relocation::AbsoluteHigh]
                .into_iter()
                .map(|half| self.relocated(&name, half))
                .collect()
        } else {
            // A symbol that another module may define is found through the global offset table.
            let is_bound = global.linkage.is_local()
                || global.dso_local
                || (global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak);
            let relocated =
                self.relocated(&name, if is_bound { Relocation::Relative } else { Relocation::OffsetTable });
            let near = self.b.new_words(Bank::Scalar, 2);
            self.b.push(Inst::new(Opcode::Address, &[(&near).into()], &[relocated.into()]));
            match is_bound {
                true => near,
                false => self.scalar_load(
                    &Pointer::new(space::CONSTANT, near, 0, true),
                    2,
                    2,
                    Access::plain(Align::covering(8)),
                ),
            }
        };
        if let Symbol::Variable(id) = symbol {
            self.b.with_zeros(words[0], (self.module.variables[id].align(&self.module.types).bytes() - 1) as u32);
        }
        self.addresses.insert(symbol, (words.clone(), self.b.scope.1));
        words[..count].into()
    }
}
