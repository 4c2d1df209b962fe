//! `llvm.amdgcn.cs.chain`: a jump with a new exec mask, which never comes back.

use gfxc_ir::{Attributes, Type, Value};
use gfxc_isa::op;

use super::call::Placed;
use super::{Result, Selector};
use crate::mir::{PhysReg, Word, Words};

impl Selector<'_> {
    /// After its target and its arguments, the `leave` gets the mask. With dynamic VGPRs it also gets how many to ask
    /// for, and the mask and the target to take if the hardware has not got them.
    pub(super) fn chain(&mut self, call: Value) -> Result<()> {
        let args = &self.body[call].args;
        let mut further = vec![self.lane_mask(args[1])];
        match (self.body.as_uint(args[4]), &args[5..]) {
            (Some(0), []) => {}
            (Some(1), &[count, mask, target])
                if [count, mask].map(|arg| self.body.ty(arg)) == [Type::I32; 2] && self.is_code_pointer(target) =>
            {
                self.require(op::S_ALLOC_VGPR, "cs.chain")?;
                if !self.b.target.is_wave32() {
                    return Err(self.refuse("a chain call can ask for VGPRs only in wave32"));
                }
                further.extend([count, mask, target].map(|arg| self.in_sgprs(arg)));
            }
            _ => {
                let help = "pass the flags 0 and nothing more, or 1 and then `i32 vgprs, i32 exec, ptr fallback`";
                return Err(self
                    .refuse("these arguments do not suit the flags of llvm.amdgcn.cs.chain")
                    .with_help(help));
            }
        }
        if !self.is_code_pointer(args[0]) {
            return Err(self.refuse("llvm.amdgcn.cs.chain needs a 64-bit pointer to jump to"));
        }
        let mut placed = Placed::new();
        let sgprs =
            if self.b.func.frame.uses_descriptor(&self.b.target) { PhysReg::CHAIN_DESCRIPTOR.index } else { 100 };
        for (value, first, room) in [(args[2], PhysReg::scalar(0), sgprs), (args[3], PhysReg::vector(8), 248)] {
            let elements = self.get(value);
            let words = self.pack_abi(self.body.ty(value), &elements, &Attributes::default());
            if words.len() > room.into() {
                return Err(self.refuse(format!("a chain call can pass at most {sgprs} SGPRs and 248 VGPRs")));
            }
            placed.extend(first.run(words.len()).zip(words));
        }
        self.interface.results.extend(placed.iter().map(|&(place, _)| place));
        let frame = &mut self.b.func.frame;
        frame.hands_on_inactive_lanes = frame.is_chain && self.exec.entry_lanes.is_none();
        let target = self.words(args[0]);
        self.jump_away(&target, placed, &further);
        // What the IR has after this is `unreachable`, in a block that nothing enters.
        let rest = self.b.new_block();
        self.b.start_block(rest);
        Ok(())
    }

    fn is_code_pointer(&self, value: Value) -> bool {
        self.body.ty(value).is_ptr() && self.body.ty(value).bits() == 64
    }

    fn in_sgprs(&mut self, value: Value) -> Words {
        let words = self.words(value);
        self.b.as_scalars(&words)
    }

    fn lane_mask(&mut self, value: Value) -> Words {
        let mut words = self.in_sgprs(value);
        words.resize(self.b.func.mask_words(), Word::ZERO);
        words
    }
}
