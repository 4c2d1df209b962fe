//! Everything that one run of a kernel, shader or function is given.

mod buffers;
mod element;
mod json;

use gfxc_isa::Target;

use crate::layout;
pub(crate) use element::Element;

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The kernel, shader or function to run.
    pub(crate) name: String,
    pub(crate) groups: [u32; 3],
    /// So many groups along x come before those that run.
    pub(crate) first_group: u16,
    pub(crate) group_size: [u32; 3],
    /// The work-groups of a cluster, in place of what the program declares.
    pub(crate) cluster: Option<[u32; 3]>,
    pub(crate) arguments: Vec<Argument>,
    /// The lanes that are on when a shader or function starts; all of them if absent.
    pub(crate) exec: Option<u64>,
    pub(crate) dynamic_lds: u32,
    /// The scratch bytes of each lane, in place of what the program declares.
    pub(crate) stack: Option<u32>,
    /// Memory that arguments point to by address.
    pub(crate) memory: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    pub element: Element,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Value(Vec<u8>),
    /// A value for each lane.
    Lanes(Vec<Vec<u8>>),
    /// The argument points to these bytes.
    Buffer(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Lds { group: u32 },
    Private { lane: u32 },
}

/// In global memory, a segment makes the 4 KB pages that it lies in reachable, even if it is empty.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Segment {
    pub space: Space,
    pub address: u64,
    pub bytes: Vec<u8>,
}

impl Launch {
    pub(crate) fn new(name: &str, groups: [u32; 3], group_size: [u32; 3]) -> Self {
        let (arguments, memory) = Default::default();
        Self {
            name: name.into(),
            groups,
            first_group: 0,
            group_size,
            cluster: None,
            arguments,
            exec: None,
            dynamic_lds: 0,
            stack: None,
            memory,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many work-groups it starts, and how many work-items each has.
    pub fn counts(&self) -> [u32; 2] {
        [self.groups, self.group_size].map(|sizes| sizes.iter().product())
    }

    /// What an argument's buffer holds at the start, as [`crate::Output`] would give it.
    pub fn initial_buffer(&self, index: usize) -> Vec<serde_json::Value> {
        match self.arguments.get(index) {
            Some(Argument { element, content: Content::Buffer(bytes) }) => element.decode_all(bytes),
            _ => Vec::new(),
        }
    }

    /// The bytes that `lane` receives for an argument; none if there is no such argument.
    pub(crate) fn argument(&self, index: usize, lane: usize) -> Vec<u8> {
        match self.arguments.get(index).map(|argument| &argument.content) {
            Some(Content::Value(bytes)) => bytes.clone(),
            Some(Content::Lanes(lanes)) => lanes.get(lane).or(lanes.last()).cloned().unwrap_or_default(),
            Some(Content::Buffer(_)) => layout::buffer(index).to_le_bytes().into(),
            None => Vec::new(),
        }
    }

    /// Each buffer's argument index and contents.
    pub(crate) fn buffers(&self) -> impl Iterator<Item = (usize, &Vec<u8>)> {
        self.arguments.iter().enumerate().filter_map(|(index, argument)| match &argument.content {
            Content::Buffer(bytes) => Some((index, bytes)),
            _ => None,
        })
    }

    pub(crate) fn groups_in_grid(&self) -> [u32; 3] {
        let [x, y, z] = self.groups;
        [u32::from(self.first_group) + x, y, z]
    }

    pub(crate) fn grid_size(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.groups_in_grid()[axis] * self.group_size[axis])
    }

    pub(crate) fn dimensions(&self) -> u16 {
        self.grid_size().iter().rposition(|&size| size > 1).unwrap_or(0) as u16 + 1
    }

    pub(crate) fn group_ids(&self) -> impl Iterator<Item = [u32; 3]> + use<> {
        let (groups, first) = (self.groups, u32::from(self.first_group));
        (0..groups.iter().product())
            .map(move |index| crate::runtime::item_id(index, groups))
            .map(move |[x, y, z]| [first + x, y, z])
    }

    /// The lanes of a group's waves, with those that no work-item uses.
    pub(crate) fn threads_per_group(&self, target: &Target) -> u32 {
        self.group_size.iter().product::<u32>().next_multiple_of(target.wave_size.into())
    }
}
