//! The layout of a kernel's argument block.

use gfxc_ir::{Align, Function, Type, Types, space};

use crate::target::Os;

/// With no operating system, nine dwords of grid sizes come before the arguments.
const GRID_SIZES: u32 = 36;

#[derive(Clone, Debug, Default)]
pub struct KernargLayout {
    /// Each argument's offset and size.
    pub arguments: Vec<(u32, u32)>,
    /// Where the explicit arguments end.
    pub size: u32,
    pub align: Align,
    pub implicit_offset: u32,
}

/// A fat pointer is passed as a struct of its descriptor and its offset.
fn alignment(types: &Types, ty: Type) -> Align {
    types.abi_align(if matches!(ty, Type::Ptr(space::BUFFER_FAT | space::BUFFER_STRIDED)) {
        Type::Ptr(space::BUFFER_RESOURCE)
    } else {
        ty
    })
}

impl KernargLayout {
    pub fn new(function: &Function, types: &Types, os: Os) -> KernargLayout {
        let base = if os == Os::None { GRID_SIZES } else { 0 };
        let mut layout = KernargLayout { align: Align::DWORD, ..KernargLayout::default() };
        let mut end = 0u64;
        let at = |offset: u64| base + offset.min(1 << 30) as u32;
        for param in &function.params {
            let ty = param.attrs.byref.unwrap_or(param.ty);
            let align = param.attrs.byref.and(param.attrs.align).unwrap_or(alignment(types, ty));
            let (offset, size) = (align.round_up(end), types.alloc_size(ty));
            end = offset.saturating_add(size);
            layout.arguments.push((at(offset), size.min(1 << 30) as u32));
            layout.align = layout.align.max(align);
        }
        layout.size = at(end);
        layout.implicit_offset = at(Align::covering(if os == Os::Hsa { 8 } else { 4 }).round_up(end));
        layout
    }
}
