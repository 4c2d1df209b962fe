//! Intrinsics that read what the wave was started with: ids, the dispatch's pointers, sizes and apertures.

use super::{Selected, one};
use crate::isel::Selector;
use crate::isel::inputs::has_implicit_inputs;
use crate::isel::memory::Pointer;
use crate::mir::{PhysReg, Relocation, Word, Words};
use crate::target::Os;
use crate::target::abi::Needs;
use gfxc_ir::{Access, Align, CallConv, Value, space};
use gfxc_isa::Features;

fn axis_of(name: &str) -> usize {
    usize::from(name.as_bytes()[name.len() - 1] - b'x')
}

impl Selector<'_> {
    pub(super) fn input_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let stem = name.strip_suffix(['x', 'y', 'z']).and_then(|stem| stem.strip_suffix('.')).unwrap_or(name);
        let is_kernel = self.cx.function.conv == CallConv::Kernel;
        let has_packet = self.cx.os == Os::Hsa || (self.cx.os == Os::Mesa && !self.cx.function.conv.is_shader());
        let words: Option<Words> = match stem {
            "workitem.id" | "r600.read.tidig" => self.item_id(axis_of(name)).map(|id| [id][..].into()),
            "workgroup.id" | "r600.read.tgid" => self.group_id(axis_of(name)).map(|id| [id][..].into()),
            "dispatch.ptr" | "queue.ptr" if !has_packet => {
                let error =
                    self.refuse(format!("llvm.amdgcn.{name} needs an HSA dispatch, which this target has none of"));
                return Err(error.with_help("use the amdhsa operating system, or a mesa3d kernel"));
            }
            "dispatch.ptr" => self.scalar_input(Needs::DISPATCH_PTR),
            "queue.ptr" => self.scalar_input(Needs::QUEUE_PTR),
            "dispatch.id" => self.scalar_input(Needs::DISPATCH_ID),
            "lds.kernel.id" if self.cx.function.conv.is_entry() => {
                let lacking = || self.refuse("this entry point has no !llvm.amdgcn.lds.kernel.id to give");
                Some(self.scalar_input(Needs::LDS_KERNEL_ID).ok_or_else(lacking)?)
            }
            "lds.kernel.id" => self.scalar_input(Needs::LDS_KERNEL_ID),
            "implicitarg.ptr" => self.implicit_arguments(),
            "kernarg.segment.ptr" => {
                return Ok(Some(
                    self.scalar_input(Needs::KERNARG_PTR).map_or_else(Self::null_pointer, |words| vec![words.into()]),
                ));
            }
            "implicit.buffer.ptr" if self.inputs.implicit_buffer.is_empty() => {
                let error = self.refuse("llvm.amdgcn.implicit.buffer.ptr exists only in mesa3d shaders");
                return Err(
                    error.with_help("amdhsa and amdpal pass no such pointer; use the triple amdgcn-mesa-mesa3d")
                );
            }
            "implicit.buffer.ptr" => Some(self.inputs.implicit_buffer.clone()),
            "r600.read.ngroups" | "r600.read.global.size" | "r600.read.local.size"
                if is_kernel && self.cx.os == Os::None =>
            {
                let first =
                    ["r600.read.ngroups", "r600.read.global.size"].iter().position(|&size| size == stem).unwrap_or(2);
                let pointer =
                    |segment| Pointer::new(space::CONSTANT, segment, (12 * first + 4 * axis_of(name)) as i64, true);
                self.scalar_input(Needs::KERNARG_PTR)
                    .map(|segment| self.scalar_load(&pointer(segment), 1, 1, Access::plain(Align::DWORD)))
            }
            _ => return self.constant_input(call, name),
        };
        match words {
            Some(words) => Ok(Some(vec![words.into()])),
            None if has_implicit_inputs(self.cx.function.conv) && !stem.starts_with("r600") => {
                let error =
                    self.refuse(format!("an attribute says that this function does not get llvm.amdgcn.{name}"));
                Err(error.with_help("remove the function's \"amdgpu-no-\" attribute for it"))
            }
            None => {
                Err(self
                    .refuse(format!("llvm.amdgcn.{name} is not passed to {} functions", self.cx.function.conv.name())))
            }
        }
    }

    fn constant_input(&mut self, call: Value, name: &str) -> Selected {
        Ok(Some(match name {
            "wavefrontsize" => one(Word::Const(self.b.target.wave_size.into())),
            "groupstaticsize" if matches!(self.cx.os, Os::Hsa | Os::Pal) => {
                one(self.cx.plan.lds.static_size_seen_by(self.cx.id).into())
            }
            "groupstaticsize" => one(self.relocated("llvm.amdgcn.groupstaticsize", Relocation::AbsoluteLow)),
            "reloc.constant" => {
                let Some(symbol) = self.metadata_text(self.arg(call, 0)) else { return Ok(None) };
                one(self.relocated(&crate::target::quoted(symbol), Relocation::AbsoluteLow))
            }
            "wave.id" if self.b.has(Features::ARCHITECTED_SGPRS) => {
                one(self.b.extract(Word::Fixed(PhysReg::TRAP_TEMPORARY.plus(8)), 25, 5, false))
            }
            "dead" => {
                let count = self.register_kinds(self.body.ty(call)).len();
                self.unpack_registers(self.body.ty(call), &vec![Word::Undef; count])
            }
            "is.shared" | "is.private" => {
                let (high, segment) =
                    (self.words(self.arg(call, 0))[1], if name == "is.shared" { space::LOCAL } else { space::PRIVATE });
                one(self.is_in_segment(segment, high)?)
            }
            "addrspacecast.nonnull" => {
                let (from, pointer) = (self.body.ty(self.arg(call, 0)), self.element(self.arg(call, 0)));
                vec![self.cast_pointer(&pointer, from, self.body.ty(call), true)?]
            }
            _ => return Ok(None),
        }))
    }
}
