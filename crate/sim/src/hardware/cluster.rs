//! Where a work-group lies in its cluster.

use gfxc_ir::Function;

/// An attribute of this size on each axis leaves the shape to the launch.
const ANY_SIZE: u32 = 1024;
pub(crate) const MOST_GROUPS: u32 = 16;

#[derive(Clone, Copy)]
pub(crate) struct Cluster {
    /// In work-groups. A launch without clusters behaves as if each group had one to itself.
    pub shape: [u32; 3],
    /// Of the cluster in the grid.
    pub id: [u32; 3],
    /// Of the group in the cluster.
    pub place: [u32; 3],
    pub is_launched: bool,
}

impl Cluster {
    pub fn of(group: [u32; 3], launched: Option<[u32; 3]>) -> Self {
        let shape = launched.unwrap_or([1; 3]);
        let id = [0, 1, 2].map(|axis| group[axis] / shape[axis]);
        Self { shape, id, place: [0, 1, 2].map(|axis| group[axis] % shape[axis]), is_launched: launched.is_some() }
    }

    pub fn groups(&self) -> u32 {
        self.shape.iter().product()
    }

    pub fn flat_place(&self) -> u32 {
        self.place[0] + self.shape[0] * (self.place[1] + self.shape[1] * self.place[2])
    }

    /// What a wave finds in `ttmp6`: four bits each for its place, the last place, and the last flat place.
    pub fn packed(&self) -> u32 {
        let fields = self.place.into_iter().chain(self.shape.map(|size| size - 1)).chain([self.groups() - 1]);
        fields.rev().fold(0, |all, field| all << 4 | field)
    }
}

pub(crate) fn is_valid_shape(shape: [u32; 3]) -> bool {
    shape.iter().all(|size| (1..=MOST_GROUPS).contains(size)) && shape.iter().product::<u32>() <= MOST_GROUPS
}

/// What `amdgpu-cluster-dims` says of a function's launches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Promise {
    Nothing,
    NoClusters,
    AnyShape,
    Shape([u32; 3]),
}

impl Promise {
    pub fn of(function: &Function) -> Self {
        let sizes = function.attrs.string("amdgpu-cluster-dims").unwrap_or_default().split(',');
        match sizes.filter_map(|size| size.trim().parse().ok()).collect::<Vec<u32>>()[..] {
            [0, 0, 0] => Self::NoClusters,
            [ANY_SIZE, ANY_SIZE, ANY_SIZE] => Self::AnyShape,
            [x, y, z] if is_valid_shape([x, y, z]) => Self::Shape([x, y, z]),
            _ => Self::Nothing,
        }
    }

    /// The shape of a launch that names none.
    pub fn default_shape(self) -> Option<[u32; 3]> {
        match self {
            Self::Nothing | Self::NoClusters => None,
            Self::AnyShape => Some([1; 3]),
            Self::Shape(shape) => Some(shape),
        }
    }
}
