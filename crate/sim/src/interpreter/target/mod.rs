//! The `llvm.amdgcn` intrinsics. Those that act on the wave or read its inputs are in this file.

mod barrier;
mod buffer;
mod cross_lane;
mod image;
mod instruction;
mod interpolation;
mod matrix;
pub(super) mod mode;
mod narrow;
mod transfer;

use gfxc_ir::{Body, Inst, Type, Value, space};

use super::arithmetic::real::Rules;
use super::arithmetic::rules;
use super::control::frame::index;
use super::value::{Scalar, ones, width_of};
use super::{Interpreter, State, Wave, not_modelled};
use crate::Stop;
use crate::hardware::cluster::{Cluster, Promise};
use crate::hardware::lanes::{Lanes, whole_quads};
use crate::hardware::lookup;
use crate::hardware::narrow::Conversion;
use crate::layout;
use instruction::{as_instruction, scale_for_division};
pub(crate) use matrix::is_matrix_intrinsic;
pub(super) use transfer::Copies;

/// Those that start like this only affect timing, caches or things outside the shader core.
const INERT: [&str; 16] = [
    "s.wait",
    "s.nop",
    "s.setprio",
    "sched.",
    "iglp.",
    "s.dcache",
    "buffer.wbinvl1",
    "s.incperflevel",
    "s.decperflevel",
    "s.ttracedata",
    "s.sendmsg",
    "s.prefetch",
    "s.buffer.prefetch",
    "global.prefetch",
    "flat.prefetch",
    "s.wakeup",
];

/// Whether an intrinsic with side effects leaves nothing behind, for the program or for anyone else.
pub(crate) fn only_takes_time(name: &str) -> bool {
    ["s.wait", "s.nop", "s.barrier", "s.sleep", "wave.barrier", "sched.", "iglp."]
        .iter()
        .any(|start| name.starts_with(start))
}

/// The width of the elements that a transposing load moves.
fn transposed_width(name: &str) -> Option<u32> {
    match name.split_once("load.tr").or_else(|| name.split_once("read.tr"))?.1 {
        ".b64" => Some(8),
        ".b128" => Some(16),
        rest => rest.split_once('.')?.0.parse().ok(),
    }
}

impl Interpreter<'_> {
    pub(crate) fn target_intrinsic(
        &mut self,
        wave: &mut Wave,
        body: &Body,
        value: Value,
        name: &str,
        lanes: u64,
        out: &mut Vec<Scalar>,
    ) -> Result<(), Stop> {
        let inst = &body[value];
        if name.starts_with("s.barrier") || name == "s.cluster.barrier" {
            return self.barrier(wave, inst, name, out);
        }
        if self.transfer(wave, body, inst, name, out)?
            || inst.ty == Type::Void && self.change_wave(wave, body, inst, name)?
        {
            return Ok(());
        }
        if name.ends_with("load.lds")
            || name.ends_with("load.async.lds")
            || matches!(name, "load.to.lds" | "load.async.to.lds")
        {
            return Lanes(lanes).try_for_each(|lane| self.load_to_lds(wave, body, inst, name, lane));
        }
        if name.starts_with("image.") {
            return self.image_intrinsic(wave, body, inst, name, lanes, out);
        }
        if is_matrix_intrinsic(name) {
            return self.multiply_matrices(wave.frame(), body, inst, name, out);
        }
        if let Some(width) = transposed_width(name) {
            return self.read_transposed(wave, body, inst, width, out);
        }
        if let Some(width) = lookup::width_named(name) {
            out.extend(Lanes(lanes).flat_map(|lane| narrow::look_up(wave.frame(), body, inst, width, lane)));
            return Ok(());
        }
        if name.contains("add.m") && inst.args.last().is_some_and(|&clamp| body.as_int(clamp) != Some(0)) {
            return Err(not_modelled(&format!("llvm.amdgcn.{name} with a clamp")));
        }
        if let Some(conversion) =
            name.starts_with("cvt.").then(|| Conversion::named(name, &self.subject.target)).flatten()
        {
            Lanes(lanes).for_each(|lane| narrow::convert(wave.frame(), body, inst, &conversion, lane, out));
            return Ok(());
        }
        if interpolation::interpolate(
            wave.frame(),
            body,
            inst,
            name,
            (lanes, lanes & !wave.doubtful_lanes(value)),
            out,
        )? {
            return Ok(());
        }
        if name.contains("buffer.") && name != "implicit.buffer.ptr" {
            return Lanes(lanes).try_for_each(|lane| self.buffer_intrinsic(wave, body, inst, name, lane, out));
        }
        if self.cross_lane(wave, body, value, name, lanes, out)? {
            return Ok(());
        }
        let source = inst.args.first().map_or(Type::Void, |&argument| body.ty(argument));
        let operation = self.instruction_for(name, source);
        for lane in Lanes(lanes) {
            match operation {
                Some(operation) => as_instruction(wave.frame(), body, inst, name, operation, lane, out),
                None if name == "div.scale" => out.extend(scale_for_division(wave.frame(), inst, source, lane)),
                None => out.push(self.in_one_lane(wave, inst, name, source, lane)?),
            }
        }
        Ok(())
    }

    /// Runs an intrinsic with no result that acts on the wave, and tells whether it was one.
    fn change_wave(&mut self, wave: &mut Wave, body: &Body, inst: &Inst, name: &str) -> Result<bool, Stop> {
        let (active, lane_count) = (wave.frame().active, self.lane_count() as u32);
        match name {
            "s.sleep" | "s.sleep.var" | "s.monitor.sleep" => wave.state = State::Sleeping,
            "wave.barrier" => self.synchronise_wave(wave),
            "endpgm" => remove_lanes(wave, if active == wave.frames[0].unfinished { active } else { return Ok(false) }),
            "kill" | "wqm.demote" => {
                let mut dying = 0;
                for lane in Lanes(active) {
                    dying |= (1 - wave.frame().scalar(inst.args[0], lane).decide("a kill's condition")? as u64) << lane;
                }
                wave.live &= !dying;
                // Helpers go on only while their quad has a live lane. Those on another path may have run it already, as
                // the order of paths is the compiler's choice, so they run it here too.
                remove_lanes(wave, if name == "kill" { dying } else { active & !whole_quads(wave.live) });
            }
            "init.exec" | "init.exec.from.input" => {
                let first = wave.frame().uniform(inst.args[0])?;
                let mask = match inst.args.get(1) {
                    Some(&offset) => ones(first.unbounded_shr(wave.frame().uniform(offset)? as u32) as u32 & 127),
                    None => first,
                };
                if active != ones(lane_count) as u64 || (inst.args.len() == 2 && mask > ones(lane_count)) {
                    return Err(not_modelled("setting exec in a wave that is not full"));
                }
                remove_lanes(wave, !mask as u64);
            }
            "exp" | "exp.compr" => self.export(wave, body, inst, name == "exp.compr")?,
            _ => return Ok(INERT.iter().any(|start| name.starts_with(start))),
        }
        Ok(true)
    }

    fn export(&mut self, wave: &Wave, body: &Body, inst: &Inst, compressed: bool) -> Result<(), Stop> {
        let frame = wave.frame();
        let (target, enabled) = (frame.uniform(inst.args[0])? as u8, frame.uniform(inst.args[1])?);
        if compressed && enabled >> 1 & !enabled & 5 != 0 {
            return Err(not_modelled("a compressed export of only a register's high half"));
        }
        for channel in (0..4).filter(|channel| {
            target != gfxc_isa::export::NULL && enabled >> if compressed { channel & 2 } else { *channel } & 1 == 1
        }) {
            let (source, element): (Value, _) =
                if compressed { (inst.args[2 + channel / 2], channel % 2) } else { (inst.args[2 + channel], 0) };
            if width_of(body.ty(source)) != if compressed { 16 } else { 32 } {
                return Err(not_modelled("an export of this type"));
            }
            for lane in Lanes(frame.active & wave.live) {
                self.outcome.exports.insert(
                    (target, channel as u8, lane),
                    (frame.get(source, lane)[element], width_of(body.ty(source))),
                );
            }
        }
        Ok(())
    }

    fn in_one_lane(&mut self, wave: &Wave, inst: &Inst, name: &str, source: Type, lane: usize) -> Result<Scalar, Stop> {
        let (frame, width, size) = (wave.frame(), width_of(inst.ty), self.launch.group_size);
        let operand = |index: usize| frame.scalar(inst.args[index], lane);
        let exact = |value: u64| Scalar::exact(value.into());
        let renamed = name
            .starts_with("r600")
            .then(|| name.replace("r600.read.tidig", "workitem.id").replace("r600.read.tgid", "workgroup.id"));
        let name = renamed.as_deref().unwrap_or(name);
        let axis = usize::from(name.bytes().last().unwrap_or(0).wrapping_sub(b'x'));
        let stem = if axis < 3 && name.as_bytes()[name.len() - 2] == b'.' { &name[..name.len() - 2] } else { name };
        if lane == wave.frame().active.trailing_zeros() as usize {
            self.check_input_is_passed(wave, name)?;
        }
        Ok(match stem {
            "workitem.id" => exact(crate::runtime::item_id(wave.first_item + lane as u32, size)[axis].into()),
            "workgroup.id" => exact(wave.group[axis].into()),
            "cluster.id" => exact(self.cluster(wave).id[axis].into()),
            "cluster.workgroup.id" => exact(self.cluster(wave).place[axis].into()),
            "cluster.workgroup.max.id" => exact(u64::from(self.cluster(wave).shape[axis]) - 1),
            "cluster.workgroup.flat.id" => exact(self.cluster(wave).flat_place().into()),
            "cluster.workgroup.max.flat.id" => exact(u64::from(self.cluster(wave).groups()) - 1),
            "s.get.barrier.state" | "s.get.named.barrier.state" => Scalar::unknown(width),
            "r600.read.local.size" if self.subject.os == crate::program::Os::None => exact(size[axis].into()),
            "wavefrontsize" => exact(self.lane_count() as u64),
            "wave.id" => exact(u64::from(wave.first_item) / self.lane_count() as u64),
            "dispatch.id" => exact(layout::DISPATCH_ID),
            "dispatch.ptr" => self.runtime_area(layout::DISPATCH_PACKET),
            "queue.ptr" => self.runtime_area(layout::QUEUE),
            "kernarg.segment.ptr" if self.is_kernel() && wave.frames.len() == 1 => {
                self.runtime_area(layout::KERNEL_ARGUMENTS)
            }
            "implicitarg.ptr" => {
                self.runtime_area(layout::KERNEL_ARGUMENTS + u64::from(self.argument_layout().hidden_offset))
            }
            "s.getpc" => Scalar::partly(layout::IMAGE.into(), u32::MAX.into(), 64),
            "groupstaticsize" | "s.memtime" | "s.memrealtime" | "s.getreg" => Scalar::unknown(width),
            "is.shared" | "is.private" if operand(0).undefined != 0 => Scalar::POISON,
            "is.shared" => exact((operand(0).bits as u64 >> 32 == layout::SHARED_APERTURE >> 32).into()),
            "is.private" if self.private_in_flat(operand(0).bits as u64).is_some() => exact(1),
            "is.private" => exact((operand(0).bits as u64 >> 32 == layout::PRIVATE_APERTURE >> 32).into()),
            "addrspacecast.nonnull" if source.address_space() != Some(space::FLAT) || operand(0).bits != 0 => {
                self.cast_pointer(operand(0), source, inst.ty, lane)?
            }
            "class" => operand(1)
                .known()
                .map_or(Scalar::POISON, |mask| rules(frame, inst, source).class_test(operand(0), mask)),
            "fdiv.fast" => Rules { ulps: 2.5, ..rules(frame, inst, source) }.binary(
                gfxc_ir::BinaryOp::FDiv,
                operand(0),
                operand(1),
            ),
            _ => return Err(not_modelled(&format!("llvm.amdgcn.{name}"))),
        })
    }

    fn cluster(&self, wave: &Wave) -> Cluster {
        let declared = Promise::of(&self.subject.module.functions[self.subject.function]).default_shape();
        let has_clusters = self.subject.target.has(gfxc_isa::Features::CLUSTERS);
        Cluster::of(wave.group, self.launch.cluster.or(declared).filter(|_| has_clusters))
    }

    /// Shaders get none of a kernel's inputs, and an `amdgpu-no-` attribute promises that one is not used.
    fn check_input_is_passed(&self, wave: &Wave, name: &str) -> Result<(), Stop> {
        if !(name.contains(".id") || name.ends_with(".ptr")) {
            return Ok(());
        }
        let promise = format!("amdgpu-no-{}", name.replace('.', "-"));
        // Every kernel gets the x ids, whatever it promises.
        let is_always_passed = name.ends_with(".id.x") && self.is_kernel();
        let mut functions = wave
            .frames
            .iter()
            .skip(is_always_passed.into())
            .map(|frame| &self.subject.module.functions[frame.function]);
        let is_compute = |conv| {
            matches!(
                conv,
                gfxc_ir::CallConv::Kernel | gfxc_ir::CallConv::C | gfxc_ir::CallConv::Fast | gfxc_ir::CallConv::Cold
            )
        };
        let in_trap_temporaries = (name.starts_with("workgroup") || name.starts_with("cluster"))
            && self.subject.target.has(gfxc_isa::Features::ARCHITECTED_SGPRS);
        match functions.any(|function| {
            function.attrs.string(&promise).is_some() || !(is_compute(function.conv) || in_trap_temporaries)
        }) {
            true => Err(Stop::Fault(format!("llvm.amdgcn.{name} is used where it is not passed"))),
            false => Ok(()),
        }
    }
}

impl Wave {
    /// The lanes that the compiler may or may not have switched on when it computes `value`.
    fn doubtful_lanes(&self, value: Value) -> u64 {
        let frame = self.frame();
        let helpers = if frame.plan.whole_quad[index(value)] { 0 } else { frame.active & !self.live };
        helpers | if frame.plan.fills_quads { whole_quads(frame.active) & !frame.active } else { 0 }
    }
}

fn remove_lanes(wave: &mut Wave, lanes: u64) {
    wave.live &= !lanes;
    for frame in &mut wave.frames {
        frame.active &= !lanes;
        frame.unfinished &= !lanes;
    }
}
