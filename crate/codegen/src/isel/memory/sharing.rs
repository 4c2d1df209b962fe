//! Lets allocas whose lifetimes are apart share one place in the frame: interval colouring, by best fit.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use gfxc_ir::{Align, Body, Module, Op, SharedSort, Value};
use rustc_hash::FxHashMap;

use crate::mir::frame::Object;

pub struct Place {
    /// Each alloca with its size, in the order of their lifetimes.
    pub allocas: Vec<(Value, u64)>,
    pub size: u64,
    pub align: Align,
    /// Once the first of them has been selected.
    pub object: Option<Object>,
}

#[derive(Default)]
pub struct Sharing {
    places: Vec<Place>,
    indices: FxHashMap<Value, usize>,
}

impl Sharing {
    pub fn plan(module: &Module, body: &Body) -> Sharing {
        let candidate = |&alloca: &Value| {
            let Op::Alloca { ty, align } = body[alloca].op else { return None };
            let size = body.as_uint(body[alloca].args[0])?.saturating_mul(module.types.alloc_size(ty));
            Some((body[alloca].lifetime()?, alloca, size, align))
        };
        let mut candidates: Vec<_> = body[body.entry()].insts.iter().filter_map(candidate).collect();
        candidates.sort_shared();
        let mut sharing = Sharing::default();
        // The places in use, by when they come free, and the others by size.
        let (mut busy, mut free) = (BinaryHeap::<Reverse<(u32, usize)>>::new(), BTreeSet::new());
        for ((start, end), alloca, size, align) in candidates {
            while let Some(&Reverse((_, index))) = busy.peek().filter(|Reverse((until, _))| *until < start) {
                busy.pop();
                free.insert((sharing.places[index].size, index));
            }
            let best = free.range((size, 0)..).next().or(free.last()).copied();
            let index = best.and_then(|best| free.take(&best)).map_or(sharing.places.len(), |(_, index)| index);
            if index == sharing.places.len() {
                sharing.places.push(Place { allocas: Vec::new(), size, align, object: None });
            }
            let place = &mut sharing.places[index];
            (place.size, place.align) = (place.size.max(size), place.align.max(align));
            place.allocas.push((alloca, size));
            sharing.indices.insert(alloca, index);
            busy.push(Reverse((end, index)));
        }
        sharing
    }

    pub fn place_of(&mut self, alloca: Value) -> Option<&mut Place> {
        self.indices.get(&alloca).map(|&index| &mut self.places[index])
    }

    /// The alloca that stands for all that share this one's bytes.
    pub fn representative(&self, alloca: Value) -> Value {
        self.indices.get(&alloca).map_or(alloca, |&index| self.places[index].allocas[0].0)
    }
}
