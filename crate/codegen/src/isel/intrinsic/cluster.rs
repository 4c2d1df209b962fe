//! Clusters of work-groups, on gfx12.5. The hardware then numbers clusters, and each work-group within its own.

use gfxc_ir::IntPred;
use gfxc_isa::hwreg::{Hwreg, IB_STS2};
use gfxc_isa::{Features, op};

use super::{Selected, one};
use crate::isel::Selector;
use crate::mir::{PhysReg, Word};
use crate::target::ClusterSize;

/// Seven fields of four bits: the group's place in x, y and z, the largest of each, and the largest flat id.
const PLACE_IN_CLUSTER: Word = Word::Fixed(PhysReg::TRAP_TEMPORARY.plus(6));
const LARGEST_IDS: usize = 3;
const LARGEST_FLAT_ID: usize = 6;
/// Zero if the dispatch has no clusters.
const PHYSICAL_CLUSTER: Hwreg = Hwreg { id: IB_STS2, offset: 6, width: 4 };
const FLAT_ID: Hwreg = Hwreg { id: IB_STS2, offset: 21, width: 4 };

impl Selector<'_> {
    pub(super) fn cluster_intrinsic(&mut self, _: gfxc_ir::Value, name: &str) -> Selected {
        let Some(asked) = name.strip_prefix("cluster.").filter(|asked| !asked.starts_with("load")) else {
            return Ok(None);
        };
        if !self.b.has(Features::CLUSTERS) {
            let error = self
                .refuse(format!("{} has no clusters, which llvm.amdgcn.{name} needs", self.b.target.processor.name));
            return Err(error.with_help("choose gfx1250 or gfx1251"));
        }
        let axis = usize::from(name.as_bytes()[name.len() - 1].saturating_sub(b'x'));
        Ok(match (asked.trim_end_matches(['x', 'y', 'z']), self.cx.settings.cluster_size) {
            ("id.", _) => self.dispatched_id(axis),
            ("workgroup.id.", _) => Some(self.id_in_cluster(axis)),
            ("workgroup.max.id.", _) => Some(self.largest_id_in_cluster(axis)),
            ("workgroup.flat.id", _) => Some(self.unchanging_register(FLAT_ID)),
            (_, ClusterSize::Fixed(sizes)) => Some((sizes.iter().product::<u32>() - 1).into()),
            _ => Some(self.cluster_field(LARGEST_FLAT_ID)),
        }
        .map(one))
    }

    pub(in crate::isel) fn group_id(&mut self, axis: usize) -> Option<Word> {
        let (cluster, size) = (self.dispatched_id(axis)?, self.cx.settings.cluster_size);
        if size == ClusterSize::None {
            return Some(cluster);
        }
        let (own, largest) = (self.id_in_cluster(axis), self.largest_id_in_cluster(axis));
        let count = self.b.add(largest, 1);
        let first = self.b.mul(cluster, count);
        let id = self.b.add(first, own);
        if size != ClusterSize::Unknown {
            return Some(id);
        }
        let physical = self.unchanging_register(PHYSICAL_CLUSTER);
        let is_alone = self.b.compare(IntPred::Eq, physical, 0);
        Some(self.b.select(is_alone, cluster, id))
    }

    fn id_in_cluster(&mut self, axis: usize) -> Word {
        match self.cx.settings.cluster_size {
            ClusterSize::Fixed(sizes) if sizes[axis] == 1 => Word::ZERO,
            _ => self.cluster_field(axis),
        }
    }

    fn largest_id_in_cluster(&mut self, axis: usize) -> Word {
        match self.cx.settings.cluster_size {
            ClusterSize::Fixed(sizes) => (sizes[axis] - 1).into(),
            _ => self.cluster_field(LARGEST_IDS + axis),
        }
    }

    fn cluster_field(&mut self, index: usize) -> Word {
        self.b.extract(PLACE_IN_CLUSTER, 4 * index as u32, 4, false)
    }

    fn unchanging_register(&mut self, field: Hwreg) -> Word {
        self.b.scalar_op(op::S_GETREG_B32, &[u32::from(field.pack()).into()])
    }
}
