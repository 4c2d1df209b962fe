//! Image intrinsics: `image.OPERATION[.MODIFIER...].SHAPE`, and ray tracing.

use gfxc_ir::{Type, Value};
use gfxc_isa::{Dim, Features, Generation, ImageAddress, Modifiers, Op, Traits, op};

use super::Selected;
use crate::isel::build::Element;
use crate::isel::memory::{VOLATILE, direction_of};
use crate::isel::{Result, Selector};
use crate::mir::{Access, Bank, Flags, Inst, Memories, Operand, PhysReg, Word, Words};

/// In the order of [`Dim::ALL`].
const SHAPES: [&str; 8] = ["1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"];

/// Operations whose instruction has another name.
const RENAMED: [(&str, &str); 5] = [
    ("getresinfo", "get_resinfo"),
    ("getlod", "get_lod"),
    ("msaa.load.x", "msaa_load"),
    ("atomic.min.flt", "atomic_fmin"),
    ("atomic.max.flt", "atomic_fmax"),
];

impl Selector<'_> {
    pub(super) fn image_intrinsic(&mut self, call: Value, name: &str) -> Selected {
        let Some(name) = name.strip_prefix("image.") else { return Ok(None) };
        match name {
            "bvh.intersect.ray" => return Ok(Some(self.intersect_ray(call))),
            "bvh8.intersect.ray" => return Ok(Some(self.transform_ray(call, op::IMAGE_BVH8_INTERSECT_RAY))),
            "bvh.dual.intersect.ray" => return Ok(Some(self.transform_ray(call, op::IMAGE_BVH_DUAL_INTERSECT_RAY))),
            _ => {}
        }
        let name = name.trim_end_matches(".nortn");
        let Some((operation, shape)) = name.rsplit_once('.') else { return Ok(None) };
        let Some(dim) = SHAPES.iter().position(|&known| known == shape).map(|index| Dim::ALL[index]) else {
            return Ok(None);
        };
        let spelling = RENAMED
            .iter()
            .find(|row| row.0 == operation)
            .map_or_else(|| operation.replace('.', "_"), |row| row.1.into());
        let Some(op) = Op::by_name(&format!("image_{spelling}")) else { return Ok(None) };
        if op.is(Traits::SAMPLER) && op != op::IMAGE_SAMPLE && !self.b.has(Features::EXTENDED_IMAGES) {
            let error = self.refuse(format!(
                "{} lacks the extended image instructions, such as {}",
                self.b.target.processor.name,
                op.name()
            ));
            return Err(error.with_help("choose a processor with graphics, such as gfx900 or gfx1100"));
        }
        self.image_access(call, op, dim).map(Some)
    }

    fn image_access(&mut self, call: Value, mut op: Op, dim: Dim) -> Result<Vec<Element>> {
        let inst = &self.body[call];
        let (is_atomic, samples, last) = (op.is(Traits::ATOMIC), op.is(Traits::SAMPLER), inst.args.len() - 1);
        let data_count =
            if op == op::IMAGE_ATOMIC_CMPSWAP { 2 } else { usize::from(is_atomic || op.is(Traits::STORE)) };
        let descriptor_at = last - if samples { 4 } else { 2 };
        // A sample with no result is made for the caches' sake, into registers that nothing reads.
        let only_prefetches = data_count == 0 && inst.ty == Type::Void;
        let data_type = match data_count {
            0 => self.leaves(inst.ty).first().copied().unwrap_or(Type::Float),
            _ => self.body.ty(inst.args[0]),
        };
        if is_atomic && !matches!(data_type.bits(), 32 | 64) {
            return Err(self.refuse("an image atomic works on 32 or 64 bits").with_help("use `i32` or `i64` data"));
        }
        // From gfx12 on, only the sampler's encoding has `unorm` and `lwe`.
        let has_sampler_fields = !self.b.since(Generation::Gfx12) || op.is(Traits::SAMPLER | Traits::GATHER);
        let (failures, aux) =
            (self.immediate(call, last - 1) & if has_sampler_fields { 3 } else { 1 }, self.immediate(call, last));
        let direction = direction_of(data_count > 0, is_atomic);
        let mut mods = Modifiers {
            cache: self.intrinsic_policy(aux, direction),
            d16: data_type.element_bits() == 16 && !is_atomic,
            tfe: failures & 1 != 0,
            lwe: failures & 2 != 0,
            unorm: if samples { self.flag(call, last - 2) } else { has_sampler_fields },
            dmask: if is_atomic {
                (1 << (data_count as u32 * data_type.bits() / 32)) - 1
            } else {
                self.immediate(call, data_count) as u8 & 15
            },
            ..Modifiers::default()
        };
        if self.b.since(Generation::Gfx10) {
            mods.dim = dim;
        } else {
            mods.da = matches!(dim, Dim::Cube | Dim::D1Array | Dim::D2Array | Dim::D2MsaaArray);
        }
        let address = self.image_address(
            &inst.args[data_count + usize::from(!is_atomic)..descriptor_at],
            &mut op,
            dim,
            &mut mods,
        )?;
        let mut scalars = vec![self.scalar_operand(inst.args[descriptor_at])];
        scalars.extend(samples.then(|| self.scalar_operand(inst.args[descriptor_at + 1])));
        mods.r128 = scalars[0].0.len() == 4;

        let has_status = failures != 0 && data_count == 0;
        let (result, defs, data) = if is_atomic {
            let data: Words = (0..data_count).flat_map(|at| self.words(inst.args[at])).collect();
            self.atomic_operands(op, vec![data.into()], data_type.bits() as usize / 32, true)
        } else if data_count > 0 {
            let mut words = self.texel_words(inst.args[0]);
            let components = mods.dmask.count_ones().max(1);
            let is_packed = mods.d16 && !self.b.has(Features::IMAGE_STORE_D16_BUG);
            words.resize(self.texel_dwords(components, is_packed), Word::Undef);
            (Words::new(), Vec::new(), vec![words.into()])
        } else if mods.dmask == 0 && !has_status && !only_prefetches {
            return Ok(self.texel_result(inst.ty, &[], false));
        } else {
            mods.dmask = mods.dmask.max(1);
            let components = if op.is(Traits::GATHER) { 4 } else { mods.dmask.count_ones() };
            // With this bug and its twin for stores, the hardware checks the range of registers as if data were not
            // packed. So we allocate that many, and `emit` spells fewer.
            let is_packed = mods.d16 && !(op.is(Traits::GATHER) && self.b.has(Features::IMAGE_GATHER4_D16_BUG));
            let [used, allocated] =
                [mods.d16, is_packed].map(|d16| self.texel_dwords(components, d16) + usize::from(has_status));
            let result = self.b.new_words(Bank::Vector, allocated);
            (result[..used].into(), vec![result.into()], Vec::new())
        };
        let reads_memory = !matches!(op, op::IMAGE_GET_RESINFO | op::IMAGE_GET_LOD);
        let access = Access::new(if reads_memory { Memories::GLOBAL } else { Memories::empty() }, data_count > 0);
        let mut inst = Inst::real(op, &defs, &data)
            .with(mods)
            .flagged(if only_prefetches { Flags::EFFECT } else { Flags::empty() })
            .accessing(Access {
                ordered: is_atomic || aux & VOLATILE != 0,
                semantics: self.intrinsic_semantics(call, aux, direction),
                ..access
            });
        // Even one dword must be in an even register, which the allocator knows only of tuples.
        let is_unaligned = address.len() == 1 && self.b.has(Features::ALIGNED_VGPR_TUPLES);
        let address = if is_unaligned { self.b.pin(PhysReg::vector(0), &address) } else { address };
        let address = self.address_operands(op, &Modifiers { dim, ..mods }, address);
        self.with_scalars(&scalars, |this, scalars| {
            inst.operands.extend(scalars.iter().map(Operand::from).chain(address));
            let cleared = has_status.then(|| Words::from_elem(Word::ZERO, defs[0].words.len()));
            inst.operands.extend(cleared.map(|zeros| Operand::from(zeros).tied_to(0).hidden()));
            this.b.push(inst);
        });
        let ty = self.body.ty(call);
        Ok(if ty == Type::Void {
            Vec::new()
        } else if is_atomic {
            self.unpack_words(ty, &result)
        } else {
            self.texel_result(ty, &result, has_status)
        })
    }

    /// Sixteen-bit coordinates are packed in pairs, as are the gradients of each screen direction.
    fn image_address(&mut self, args: &[Value], op: &mut Op, dim: Dim, mods: &mut Modifiers) -> Result<Words> {
        let parts = ImageAddress::of(*op);
        let (extras, rest) =
            args.split_at(usize::from(parts.offset) + usize::from(parts.bias) + usize::from(parts.compare));
        let per_direction = usize::from(dim.gradients());
        let (gradients, coordinates) = rest.split_at(if parts.gradients { 2 * per_direction } else { 0 });
        let is_16_bit = |values: &[Value]| values.first().is_some_and(|&value| self.body.ty(value).bits() == 16);
        mods.a16 = is_16_bit(coordinates);
        let g16 =
            Op::by_name(&format!("{}_g16", op.name())).filter(|_| is_16_bit(gradients) && self.b.has(Features::G16));
        let widths_agree = gradients.is_empty() || self.b.has(Features::G16) || is_16_bit(gradients) == mods.a16;
        if (mods.a16 && !self.b.has(Features::A16)) || !widths_agree {
            return Err(self.refuse(format!(
                "{} cannot take these 16-bit image coordinates or gradients",
                self.b.target.processor.name
            )));
        }
        *op = g16.unwrap_or(*op);
        let mut words = Words::new();
        for group in extras
            .chunks(1)
            .chain(gradients.chunks(per_direction))
            .chain([coordinates])
            .filter(|group| !group.is_empty())
        {
            let elements: Vec<Element> = group.iter().map(|&value| self.element(value)).collect();
            words.extend(self.b.pack(&elements, self.body.ty(group[0]).bits()));
        }
        Ok(words)
    }

    /// Separate registers save copies, where the encoding has room to name them.
    fn address_operands(&self, op: Op, mods: &Modifiers, mut words: Words) -> Vec<Operand> {
        let most = if self.b.has(Features::GFX10_3_INSTS) { 13 } else { 5 };
        let is_worthwhile = words.len() >= 3 && (words.len() <= most || self.b.has(Features::PARTIAL_NSA));
        if self.b.has(Features::NSA) && (is_worthwhile || self.b.since(Generation::Gfx12)) {
            let mut rest = words.as_slice();
            let parts = ImageAddress::parts(op, mods, &self.b.target).into_iter();
            return parts.map(|count| rest.split_off(..usize::from(count)).unwrap_or_default().into()).collect();
        }
        if words.len() > 12 {
            words.resize(16, Word::Undef);
        }
        vec![words.into()]
    }

    /// At an instance node the ray is transformed in place, so its origin and direction are results too.
    fn transform_ray(&mut self, call: Value, op: Op) -> Vec<Element> {
        let args = &self.body[call].args;
        let [node, mut extent, origin, direction, offsets] = [0, 1, 3, 4, 5].map(|at| self.words(args[at]));
        let instance_mask = self.element(args[2]);
        extent.extend(self.b.extended(&instance_mask, 8, false));
        let results = [10, 3, 3].map(|count| self.b.new_words(Bank::Vector, count));
        let defs = [(&results[0]).into(), Operand::from(&results[1]).hidden(), Operand::from(&results[2]).hidden()];
        let (origin, direction) = (Operand::from(origin).tied_to(1), Operand::from(direction).tied_to(2));
        let (address, descriptor) =
            ([node.into(), extent.into(), origin, direction, offsets.into()], self.scalar_operand(args[6]));
        self.with_scalars(&[descriptor], |this, scalars| {
            let mut inst = Inst::real(op, &defs, &[(&scalars[0]).into()]);
            inst.operands.extend(address);
            this.b.push(inst.accessing(Access::new(Memories::GLOBAL, false)));
        });
        results.iter().flatten().map(|&word| word.into()).collect()
    }

    fn intersect_ray(&mut self, call: Value) -> Vec<Element> {
        let args = &self.body[call].args;
        let op = if self.body.ty(args[0]) == Type::I64 {
            op::IMAGE_BVH64_INTERSECT_RAY
        } else {
            op::IMAGE_BVH_INTERSECT_RAY
        };
        let a16 = self.body.ty(args[3]).element_bits() == 16;
        let mut words: Words = args[..3].iter().flat_map(|&arg| self.words(arg)).collect();
        let (direction, inverse) = (self.get(args[3]), self.get(args[4]));
        let mut rays: Vec<Element> = direction.iter().chain(inverse.iter()).cloned().collect();
        if a16 && self.b.since(Generation::Gfx11) {
            rays = direction.iter().zip(inverse.iter()).flat_map(|(a, b)| [a.clone(), b.clone()]).collect();
        }
        words.extend(self.b.pack(&rays, if a16 { 16 } else { 32 }));
        let mods = Modifiers { a16, ..Modifiers::default() };
        let (address, descriptor) = (self.address_operands(op, &mods, words), self.scalar_operand(args[5]));
        let result = self.b.new_words(Bank::Vector, 4);
        self.with_scalars(&[descriptor], |this, scalars| {
            let mut inst = Inst::real(op, &[(&result).into()], &[(&scalars[0]).into()]).with(mods);
            inst.operands.extend(address);
            this.b.push(inst.accessing(Access::new(Memories::GLOBAL, false)));
        });
        self.unpack_words(self.body.ty(call), &result)
    }
}
