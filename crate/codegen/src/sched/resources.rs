//! The order of the readers and writers of what is written more than once: the registers that are known.

use cranelift_entity::EntityRef;

use super::cost::{Places, is_idle_copy};
use crate::mir::{Bank, Flags, Function, Inst, Opcode, PhysReg, Word};

/// Stands for the mode register, which floating-point instructions read.
const MODE: PhysReg = PhysReg::scalar(255);

#[derive(Clone, Copy, Default)]
struct Resource {
    /// The rest holds only in this region, so nothing need be cleared for the next.
    region: u32,
    writer: Option<u32>,
    /// An index into `reads`.
    last_read: Option<u32>,
}

pub struct Resources<'a> {
    places: Places<'a>,
    changes_mode: bool,
    region: u32,
    banks: [Vec<Resource>; Bank::COUNT],
    /// A node, and the read of the same value before its own.
    reads: Vec<(u32, Option<u32>)>,
}

impl<'a> Resources<'a> {
    pub fn new(func: &Function, places: Places<'a>) -> Self {
        let changes_mode = func.all_insts().any(Inst::changes_float_mode);
        Resources { places, changes_mode, region: 0, banks: Default::default(), reads: Vec::new() }
    }

    pub fn start_region(&mut self) {
        self.region += 1;
        self.reads.clear();
    }

    /// Whether an instruction may have one even if it mentions no pinned variable and no named register.
    pub fn concern(&self, inst: &Inst) -> bool {
        self.places.is_some() || self.changes_mode || matches!(inst.opcode, Opcode::InlineAsm(_))
    }

    pub fn add(&mut self, func: &Function, inst: &Inst, node: u32, predecessors: &mut Vec<u32>) {
        let places = self.places;
        let register_of = |&word: &Word| match word {
            Word::Var(var) => places.map_or_else(|| func.vars[var].pinned, |places| places[var.index()]),
            Word::Fixed(place) => (place != PhysReg::NULL).then_some(place),
            _ => None,
        };
        for place in inst.operands.use_words().iter().filter_map(register_of) {
            self.read(place, node, predecessors);
        }
        if self.changes_mode && is_float(inst) {
            self.read(MODE, node, predecessors);
        }
        // The two copies of a phi keep their order even so, or the variables would tell another story.
        let is_of_phi = inst.flags.intersects(Flags::PHI_SOURCE | Flags::PHI_RESULT);
        if places.is_some() && is_idle_copy(func, inst, places) && !is_of_phi {
            return;
        }
        for place in inst.operands.def_words().iter().filter_map(register_of) {
            self.write(place, node, predecessors);
        }
        if inst.changes_float_mode() {
            self.write(MODE, node, predecessors);
        } else if let Opcode::InlineAsm(_) = inst.opcode {
            self.write(PhysReg::M0, node, predecessors);
        }
    }

    #[inline]
    fn get(&mut self, place: PhysReg) -> &mut Resource {
        let (bank, index) = (&mut self.banks[place.bank as usize], usize::from(place.index));
        if index >= bank.len() {
            bank.resize((index + 1).next_multiple_of(64), Resource::default());
        }
        let resource = &mut bank[index];
        if resource.region != self.region {
            *resource = Resource { region: self.region, ..Resource::default() };
        }
        resource
    }

    fn read(&mut self, place: PhysReg, node: u32, predecessors: &mut Vec<u32>) {
        let own = self.reads.len() as u32;
        let resource = self.get(place);
        resource.writer.inspect(|&writer| predecessors.push(writer));
        let earlier = resource.last_read.replace(own);
        self.reads.push((node, earlier));
    }

    fn write(&mut self, place: PhysReg, node: u32, predecessors: &mut Vec<u32>) {
        let resource = self.get(place);
        resource.writer.replace(node).inspect(|&writer| predecessors.push(writer));
        let mut next = resource.last_read.take();
        while let Some((reader, earlier)) = next.map(|read| self.reads[read as usize]) {
            predecessors.push(reader);
            next = earlier;
        }
    }
}

fn is_float(inst: &Inst) -> bool {
    inst.op().is_none_or(|op| op.operands().iter().any(|info| info.ty.is_float())) && inst.opcode != Opcode::Copy
}
