//! The interpreter's memory. It invents what the program reads from its inputs, and notices data races.

pub(super) mod access;
pub(super) mod atomic;
mod masked;
pub(crate) mod part;
mod stack;
mod variadic;

use gfxc_ir::{FuncId, Range, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::invent::Inventor;
use super::value::{Note, Scalar};
use crate::Stop;
use crate::hardware::buffer::Descriptor;
use crate::layout;
use crate::pages::Pages;
use crate::runtime::host_byte;
use part::Part;

/// Keys of [`Memory::cells`]: one of these, plus a group's first thread or a lane's own times 2^32.
pub(crate) const LDS_KEYS: u64 = 1 << 60;
pub(crate) const PRIVATE_KEYS: u64 = 2 << 60;

/// About 150 MB of cells.
const MOST_PAGES: usize = 20_000;

/// What a pointer with [`Note::Address`] points into.
pub(crate) struct Object {
    /// The pointer's value in the object's own address space.
    pub base: u64,
    pub size: u64,
    pub kind: ObjectKind,
}

#[derive(Clone, Copy)]
pub(crate) enum ObjectKind {
    Global { content: Content, writable: bool },
    Lds,
    Private,
    Freed,
    Function(FuncId),
    Buffer(Descriptor),
}

/// What memory holds before it is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Undefined,
    Zero,
    Invented,
}

/// Where an access lands: a key of [`Memory::cells`], in which each group's LDS and each lane's stack have a range.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub key: u64,
    pub content: Content,
    /// The object, plus one; zero for memory that only an input points to.
    pub owner: u32,
}

impl Location {
    pub fn plus(self, offset: u64) -> Self {
        Self { key: self.key.wrapping_add(offset), ..self }
    }
}

/// Consecutive threads that can synchronise with each other.
#[derive(Clone, Copy, Default)]
pub(crate) struct Circle {
    pub first_thread: u16,
    pub threads: u16,
    pub synchronised_at: u32,
}

impl Circle {
    fn holds(self, thread: u16) -> bool {
        thread.wrapping_sub(self.first_thread) < self.threads
    }

    fn has_seen(self, access: Mark) -> bool {
        self.holds(access.thread) && access.time < self.synchronised_at
    }
}

/// The lane that makes an access, and what it has synchronised with.
#[derive(Clone, Copy, Default)]
pub(crate) struct Accessor {
    pub thread: u16,
    pub wave: Circle,
    pub group: Circle,
    pub now: u32,
    pub is_atomic: bool,
    /// When the wave last acquired global memory, from its work-group and from all of them. Zero means never.
    pub acquired_at: u32,
    pub agent_acquired_at: u32,
}

#[derive(Clone, Copy)]
struct Mark {
    thread: u16,
    is_atomic: bool,
    /// Threads that were not ordered with each other did this.
    by_several: bool,
    time: u32,
}

impl Accessor {
    fn mark(&self) -> Mark {
        Mark { thread: self.thread, is_atomic: self.is_atomic, by_several: false, time: self.now }
    }

    /// Whether caches must show it a write of global memory.
    fn has_acquired(&self, write: Mark) -> bool {
        let since = if self.group.holds(write.thread) { self.acquired_at } else { self.agent_acquired_at };
        self.wave.holds(write.thread) && !write.by_several || self.is_atomic && write.is_atomic || write.time < since
    }

    /// `released` has, for each earlier work-group, when it last released to the others.
    fn races_with(&self, other: Mark, released: &[u32]) -> bool {
        let released_at = || released.get(usize::from(other.thread / self.group.threads.max(1))).copied().unwrap_or(0);
        if self.agent_acquired_at > 0 && !self.group.holds(other.thread) && other.time < released_at() {
            return false;
        }
        let is_own = other.thread == self.thread && !other.by_several;
        !(is_own || (self.is_atomic && other.is_atomic) || self.wave.has_seen(other) || self.group.has_seen(other))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub part: Part,
    /// As in [`Location`]; `u32::MAX` until the cell is first touched.
    pub owner: u32,
    /// The input byte, if it was read before it was written.
    pub initial: Option<u8>,
    /// Unordered threads wrote different values.
    pub is_disputed: bool,
    written: Option<Mark>,
    read: Option<Mark>,
}

impl Cell {
    const BLANK: Self =
        Self { part: Part::UNDEFINED, owner: u32::MAX, initial: None, is_disputed: false, written: None, read: None };

    pub fn is_written(&self) -> bool {
        self.written.is_some()
    }

    pub fn writer(&self) -> Option<u16> {
        self.written.map(|write| write.thread)
    }

    pub fn is_touched(&self) -> bool {
        self.owner != u32::MAX
    }
}

pub(crate) struct Memory {
    pub cells: Pages<Cell>,
    pub objects: Vec<Object>,
    /// For a byte that unordered threads wrote, what each wrote last. Any of them may be what stays.
    pub rivals: FxHashMap<u64, Vec<(u16, Part)>>,
    /// For each work-group, when it last released its writes to the others.
    pub released: Vec<u32>,
    pub has_unacquired_read: bool,
    /// For each byte that asynchronous copies may not have filled yet, how many of them.
    pub unfilled: FxHashMap<u64, u32>,
    /// The threads and bytes of the stores that helper lanes have left out.
    pub dropped: FxHashSet<(u32, u64)>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            cells: Pages::new(Cell::BLANK),
            objects: Vec::new(),
            rivals: FxHashMap::default(),
            released: Vec::new(),
            has_unacquired_read: false,
            unfilled: FxHashMap::default(),
            dropped: FxHashSet::default(),
        }
    }
}

impl Memory {
    /// A pointer to a new object.
    pub fn create(&mut self, base: u64, size: u64, kind: ObjectKind) -> Scalar {
        self.objects.push(Object { base, size, kind });
        Scalar { bits: base.into(), undefined: 0, note: Note::Address(self.objects.len() as u32 - 1) }
    }

    /// Sets what memory holds when the run starts.
    pub fn preset(&mut self, location: Location, parts: &[Part]) {
        self.cells.visit(location.key, parts.len(), |index, cell| {
            let initial = (location.content == Content::Invented).then_some(parts[index].value);
            *cell = Cell { part: parts[index], owner: location.owner, initial, ..Cell::BLANK };
        });
    }

    /// Gives the untouched bytes of an input the value of a new `ty`.
    pub fn invent(&mut self, location: Location, ty: Type, range: Option<Range>, inventor: &mut Inventor) {
        let size = ty.bits().div_ceil(8) as usize;
        let mut has_blank = false;
        if location.content == Content::Invented {
            self.cells.visit(location.key, size, |_, cell| has_blank |= !cell.is_touched());
        }
        if has_blank {
            let bytes = inventor.leaf(ty, range, true);
            self.cells.visit(location.key, size, |index, cell| {
                if !cell.is_touched() {
                    *cell = Cell {
                        part: Part::known(bytes[index]),
                        owner: location.owner,
                        initial: Some(bytes[index]),
                        ..Cell::BLANK
                    };
                }
            });
        }
    }

    pub fn read(&mut self, location: Location, accessor: &Accessor, parts: &mut [Part]) -> Result<(), Stop> {
        if layout::HOST_CALLS.contains(&location.key) {
            parts.iter_mut().zip(location.key..).for_each(|(part, address)| *part = Part::known(host_byte(address)));
            return Ok(());
        }
        if !self.unfilled.is_empty() && (location.key..).take(parts.len()).any(|key| self.unfilled.contains_key(&key)) {
            return Err(Stop::Fault("LDS is read before the wait for the copy that fills it".into()));
        }
        let mut races = false;
        self.cells.visit(location.key, parts.len(), |index, cell| {
            if cell.owner != location.owner {
                let part = if location.content == Content::Zero { Part::known(0) } else { Part::UNDEFINED };
                *cell = Cell { part, owner: location.owner, ..Cell::BLANK };
            }
            parts[index] = if cell.is_disputed { Part::UNDEFINED } else { cell.part };
            races |= cell.written.is_some_and(|write| accessor.races_with(write, &self.released));
            self.has_unacquired_read |=
                location.key < LDS_KEYS && cell.written.is_some_and(|write| !accessor.has_acquired(write));
            cell.read = Some(match cell.read {
                Some(earlier) if accessor.races_with(Mark { is_atomic: false, ..earlier }, &self.released) => Mark {
                    by_several: true,
                    is_atomic: earlier.is_atomic && accessor.is_atomic,
                    time: accessor.now,
                    ..earlier
                },
                _ => accessor.mark(),
            });
        });
        self.check(races)
    }

    pub fn write(&mut self, location: Location, accessor: &Accessor, parts: &[Part]) -> Result<(), Stop> {
        if layout::HOST_CALLS.contains(&location.key) {
            return Ok(());
        }
        let (mut races, rivals) = (false, &mut self.rivals);
        self.cells.visit(location.key, parts.len(), |index, cell| {
            if cell.owner != location.owner {
                *cell = Cell { owner: location.owner, ..Cell::BLANK };
            }
            let (key, part) = (location.key.wrapping_add(index as u64), parts[index]);
            races |= cell.read.is_some_and(|read| accessor.races_with(read, &self.released));
            match cell.written.filter(|&earlier| accessor.races_with(earlier, &self.released)) {
                Some(earlier) => {
                    let writers = rivals.entry(key).or_insert_with(|| vec![(earlier.thread, cell.part)]);
                    match writers.iter_mut().find(|(thread, _)| *thread == accessor.thread) {
                        Some(own) => own.1 = part,
                        None => writers.push((accessor.thread, part)),
                    }
                    cell.is_disputed |= cell.part != part;
                    cell.written = Some(Mark { by_several: true, is_atomic: false, time: accessor.now, ..earlier });
                }
                None => {
                    if cell.written.is_some_and(|earlier| earlier.by_several) {
                        rivals.remove(&key);
                    }
                    (cell.written, cell.is_disputed) = (Some(accessor.mark()), false);
                }
            }
            cell.part = part;
        });
        self.check(races)
    }

    fn check(&self, races: bool) -> Result<(), Stop> {
        if self.cells.page_count() > MOST_PAGES {
            return Err(Stop::NotModelled("the run touches too much memory".into()));
        }
        if races { Err(Stop::Fault("lanes race for memory".into())) } else { Ok(()) }
    }
}
