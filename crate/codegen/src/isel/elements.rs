//! The elements of an IR value, in a form that is cheap to hand to each of its users.

use std::ops::Deref;
use std::rc::Rc;

use super::build::Element;

/// Most values are scalars, and those need no allocation.
#[derive(Clone)]
pub enum Elements {
    One(Element),
    Shared(Rc<[Element]>),
}

impl Default for Elements {
    fn default() -> Elements {
        Elements::Shared(Rc::default())
    }
}

impl Deref for Elements {
    type Target = [Element];

    fn deref(&self) -> &[Element] {
        match self {
            Elements::One(element) => std::slice::from_ref(element),
            Elements::Shared(elements) => elements,
        }
    }
}

impl From<Vec<Element>> for Elements {
    fn from(elements: Vec<Element>) -> Elements {
        match <[Element; 1]>::try_from(elements) {
            Ok([only]) => Elements::One(only),
            Err(elements) => Elements::Shared(elements.into()),
        }
    }
}

impl FromIterator<Element> for Elements {
    fn from_iter<I: IntoIterator<Item = Element>>(elements: I) -> Elements {
        Vec::from_iter(elements).into()
    }
}
