//! `llvm.amdgcn.cs.chain`: the wave gives up its function, and goes on in another with other lanes.

use gfxc_ir::{AttrFlags, Body, Inst, Type};

use crate::Stop;
use crate::hardware::bits::ones;
use crate::hardware::lanes::Lanes;
use crate::interpreter::value::Scalar;
use crate::interpreter::{Interpreter, State, Wave, not_modelled};
use crate::runtime::DynamicVgprs;

impl Interpreter<'_> {
    pub(super) fn chain(&mut self, wave: &mut Wave, body: &Body, inst: &Inst) -> Result<(), Stop> {
        let (frame, module) = (wave.frame(), self.subject.module);
        if wave.frames.len() > 1 || frame.active != frame.unfinished {
            return Err(Stop::Fault("not all lanes reach a chain call together".into()));
        }
        let (target, mask) = match inst.args[5..] {
            [count, mask, target] => match DynamicVgprs::of(&module.functions[self.subject.function]) {
                Some(vgprs) if vgprs.grant(frame.uniform(count)? as u32).is_none() => (target, mask),
                Some(_) => (inst.args[0], inst.args[1]),
                None => return Err(not_modelled("a request for VGPRs in a wave whose VGPRs are fixed")),
            },
            _ => (inst.args[0], inst.args[1]),
        };
        let (first, lanes) = (frame.active.trailing_zeros() as usize, frame.uniform(mask)? as u64);
        let lanes = lanes & ones(self.lane_count() as u32);
        let callee = self.function_at(frame.scalar(target, first))?;
        let Some(callee) = callee.filter(|&callee| module.functions[callee].conv.is_chain() && lanes != 0) else {
            return Err(not_modelled("a chain call without lanes, or to no chain function of the module"));
        };
        let varies = |value| Lanes(frame.active).any(|lane| frame.get(value, lane) != frame.get(value, first));
        if varies(target) || varies(inst.args[2]) {
            return Err(Stop::Fault("a chain call's target or `inreg` argument is not uniform".into()));
        }

        // The parameters in SGPRs share out one argument, and those in VGPRs another.
        let elements = |ty| -> Vec<Type> {
            let leaves = module.types.leaves(ty).into_iter();
            leaves.flat_map(|(leaf, _)| (0..leaf.lanes()).map(move |_| leaf.element())).collect()
        };
        let (mut taken, mut arguments) = ([0; 2], Vec::new());
        for param in &module.functions[callee].params {
            let file = usize::from(!param.attrs.has(AttrFlags::INREG));
            let (given, wanted) = (inst.args[2 + file], elements(param.ty));
            let range = taken[file]..taken[file] + wanted.len();
            taken[file] = range.end;
            if elements(body.ty(given)).get(range.clone()) != Some(&wanted) || wanted.iter().any(|ty| ty.bits() == 16) {
                return Err(not_modelled("a chain call whose arguments the callee takes apart in another way"));
            }
            let of_lane = |lane: usize| match file {
                0 => frame.get(given, first)[range.clone()].to_vec(),
                _ if frame.active >> lane & 1 == 1 => frame.get(given, lane)[range.clone()].to_vec(),
                _ => vec![Scalar::POISON; range.len()],
            };
            arguments.push(Lanes(lanes).flat_map(of_lane).collect());
        }
        self.pop_frame(wave);
        (wave.state, wave.live) = (State::Running, lanes);
        self.push_frame(wave, callee, lanes, arguments)
    }
}
