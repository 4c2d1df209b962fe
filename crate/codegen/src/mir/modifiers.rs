//! Modifiers that take no room in an instruction which has none, as most have.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use gfxc_isa::Modifiers;

static PLAIN: LazyLock<Modifiers> = LazyLock::new(Modifiers::default);

#[derive(Clone, Debug, Default)]
pub struct BoxedModifiers(Option<Box<Modifiers>>);

impl BoxedModifiers {
    pub fn are_plain(&self) -> bool {
        self.0.as_deref().is_none_or(is_plain)
    }
}

#[inline(never)]
fn is_plain(mods: &Modifiers) -> bool {
    *mods == Modifiers::default()
}

impl From<Modifiers> for BoxedModifiers {
    #[inline]
    fn from(mods: Modifiers) -> BoxedModifiers {
        BoxedModifiers((!is_plain(&mods)).then(|| Box::new(mods)))
    }
}

impl Deref for BoxedModifiers {
    type Target = Modifiers;

    fn deref(&self) -> &Modifiers {
        self.0.as_deref().unwrap_or_else(|| &PLAIN)
    }
}

impl DerefMut for BoxedModifiers {
    fn deref_mut(&mut self) -> &mut Modifiers {
        self.0.get_or_insert_default()
    }
}
