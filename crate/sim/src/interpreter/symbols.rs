//! What a run starts with: arguments, variables and the areas that the runtime fills.

use gfxc_ir::{Chunk, Linkage, Param, Symbol, VarId, space};

use super::memory::part::{Part, decode};
use super::memory::{Content, LDS_KEYS, Location, ObjectKind, PRIVATE_KEYS};
use super::value::{Scalar, ones};
use super::{Interpreter, Wave, not_modelled};
use crate::Stop;
use crate::hardware::lanes::Lanes;
use crate::interpreter::Subject;
use crate::launch::Space;
use crate::layout;
use crate::runtime::{self, ArgumentLayout};

/// Variables and functions that the code object does not name get addresses from here on.
pub(super) const UNPLACED_VARIABLES: u64 = 1 << 36;

fn parts_of(bytes: &[Option<u8>]) -> Vec<Part> {
    bytes.iter().map(|byte| byte.map_or(Part::UNDEFINED, Part::known)).collect()
}

impl Interpreter<'_> {
    pub(crate) fn preset_inputs(&mut self) {
        let threads = self.launch.threads_per_group(&self.subject.target);
        let segments = self.launch.memory.iter().map(|segment| (segment.space, segment.address, &segment.bytes));
        let buffers = self.launch.buffers().map(|(index, bytes)| (Space::Global, layout::buffer(index), bytes));
        for (space, address, bytes) in segments.chain(buffers) {
            let key = match space {
                Space::Global => address,
                Space::Lds { group } => LDS_KEYS | u64::from(group * threads) << 32 | address,
                Space::Private { lane } => PRIVATE_KEYS | u64::from(lane) << 32 | address,
            };
            let parts: Vec<_> = bytes.iter().copied().map(Part::known).collect();
            self.outcome.memory.preset(Location { key, content: Content::Invented, owner: 0 }, &parts);
        }
    }

    pub(crate) fn enter_subject(&mut self, wave: &mut Wave, lanes: u64) -> Result<(), Stop> {
        let (module, mut arguments) = (self.subject.module, Vec::new());
        for (index, param) in module.functions[self.subject.function].params.iter().enumerate() {
            let mut scalars = Vec::new();
            for lane in Lanes(lanes) {
                self.argument(index, param, lane, &mut scalars)?;
            }
            arguments.push(scalars);
        }
        self.push_frame(wave, self.subject.function, lanes, arguments)
    }

    fn argument(&mut self, index: usize, param: &Param, lane: usize, out: &mut Vec<Scalar>) -> Result<(), Stop> {
        if self.is_kernel() && param.attrs.byref.is_some() {
            if param.ty.bits() != 64 {
                return Err(not_modelled("a 32-bit pointer to the kernel's arguments"));
            }
            let segment = self.runtime_area(layout::KERNEL_ARGUMENTS);
            out.push(Scalar { bits: segment.bits + u128::from(self.argument_layout().slots[index].offset), ..segment });
            return Ok(());
        }
        let parts: Vec<_> = self.launch.argument(index, lane).into_iter().map(Part::known).collect();
        for (leaf, offset) in self.subject.module.types.leaves(param.ty) {
            let own = parts.get(offset as usize..offset as usize + leaf.bits().div_ceil(8) as usize);
            let own =
                own.filter(|_| leaf.element_bits() <= 128).ok_or_else(|| not_modelled("an argument of this type"))?;
            decode(own, leaf, out);
        }
        Ok(())
    }

    pub(crate) fn argument_layout(&self) -> &ArgumentLayout {
        let Subject { module, function, os, arguments, .. } = self.subject;
        arguments.get_or_init(|| ArgumentLayout::of(module, &module.functions[*function], *os))
    }

    /// A pointer to the kernel's explicit or hidden arguments, the dispatch packet or the queue.
    pub(crate) fn runtime_area(&mut self, address: u64) -> Scalar {
        if let Some(&pointer) = self.runtime_areas.get(&address) {
            return pointer;
        }
        let bytes = match address {
            layout::DISPATCH_PACKET => runtime::dispatch_packet(self.launch),
            layout::QUEUE => runtime::queue(),
            _ => {
                // They are two objects, as a kernel that never asks for its hidden arguments need not get them.
                let arguments = self.argument_layout();
                let mut explicit = arguments.fill(self.launch, self.subject.os);
                let hidden = explicit.split_off(arguments.hidden_offset as usize);
                if address == layout::KERNEL_ARGUMENTS && !explicit.is_empty() { explicit } else { hidden }
            }
        };
        let memory = &mut self.outcome.memory;
        let pointer = memory.create(
            address,
            bytes.len() as u64,
            ObjectKind::Global { content: Content::Undefined, writable: false },
        );
        memory.preset(
            Location { key: address, content: Content::Undefined, owner: memory.objects.len() as u32 },
            &parts_of(&bytes),
        );
        self.runtime_areas.insert(address, pointer);
        pointer
    }

    /// The upper half of every 32-bit constant pointer.
    pub(crate) fn high_address_bits(&self) -> u64 {
        runtime::number_attribute(
            &self.subject.module.functions[self.subject.function],
            "amdgpu-32bit-address-high-bits",
        )
        .unwrap_or(0)
            << 32
    }

    /// Creates the symbol's object, and those that its initialiser points to, when it is first used.
    pub(crate) fn address_of(&mut self, symbol: Symbol) -> Result<Scalar, Stop> {
        let mut unfilled = Vec::new();
        let pointer = self.declare(symbol, &mut unfilled)?;
        while let Some((variable, start)) = unfilled.pop() {
            for (offset, chunk) in self.subject.module.variables[variable].init.iter().flat_map(|init| &init.chunks) {
                let parts: Vec<Part> = match *chunk {
                    Chunk::Bytes(ref bytes) => bytes.iter().copied().map(Part::known).collect(),
                    Chunk::Address { base: Some(_), .. } => return Err(not_modelled("a distance between two symbols")),
                    Chunk::Address { symbol, base: None, addend, size } => {
                        let (target, width) = (self.declare(symbol, &mut unfilled)?, 8 * u32::from(size));
                        let moved =
                            Scalar { bits: target.bits.wrapping_add_signed(addend.into()) & ones(width), ..target };
                        (0..size.into()).map(|index| Part::of(moved, width, index)).collect()
                    }
                };
                self.outcome.memory.preset(start.plus(*offset), &parts);
            }
        }
        Ok(pointer)
    }

    fn declare(&mut self, symbol: Symbol, unfilled: &mut Vec<(VarId, Location)>) -> Result<Scalar, Stop> {
        if let Some(&pointer) = self.symbols.get(&symbol) {
            return Ok(pointer);
        }
        let pointer = match symbol {
            Symbol::Alias(alias) => {
                let alias = &self.subject.module.aliases[alias];
                let target = self.declare(alias.target, unfilled)?;
                Scalar { bits: target.bits.wrapping_add_signed(alias.offset.into()), ..target }
            }
            Symbol::Function(function) => {
                let own = &self.subject.module.functions[function];
                let placed = self
                    .subject
                    .program
                    .symbol(&own.global.name)
                    .filter(|_| !own.global.linkage.is_local() && !own.conv.is_entry());
                let address = placed.map_or_else(|| self.reserve(4), |symbol| symbol.address);
                self.outcome.memory.create(address, 0, ObjectKind::Function(function))
            }
            Symbol::Variable(variable) => self.declare_variable(variable, unfilled)?,
        };
        self.symbols.insert(symbol, pointer);
        Ok(pointer)
    }

    fn reserve(&mut self, size: u64) -> u64 {
        let address = self.next_variable;
        self.next_variable = (address + size.min(1 << 30) + 1).next_multiple_of(4096);
        address
    }

    fn declare_variable(&mut self, id: VarId, unfilled: &mut Vec<(VarId, Location)>) -> Result<Scalar, Stop> {
        let variable = &self.subject.module.variables[id];
        let size = self.subject.module.types.alloc_size(variable.ty);
        match variable.global.address_space {
            space::LOCAL if size == 0 => {
                let room = self.subject.free_lds.end - self.subject.free_lds.start;
                if std::mem::replace(&mut self.outcome.uses_free_lds, true) && self.dynamic_lds.is_none() {
                    return Err(not_modelled("dynamic LDS beside LDS arguments"));
                }
                return Ok(*self
                    .dynamic_lds
                    .get_or_insert_with(|| self.outcome.memory.create(1 << 20, room, ObjectKind::Lds)));
            }
            space::LOCAL => {
                let address = self.reserve(size) - UNPLACED_VARIABLES + (1 << 21);
                return Ok(self.outcome.memory.create(address & u64::from(u32::MAX), size, ObjectKind::Lds));
            }
            space::FLAT | space::GLOBAL | space::CONSTANT => {}
            other => return Err(not_modelled(&format!("variables in address space {other}"))),
        }
        let content = match &variable.init {
            None => Content::Invented,
            Some(_) if variable.global.linkage == Linkage::AvailableExternally => {
                return Err(not_modelled("a variable whose copy here is not the one in use"));
            }
            Some(init) if init.is_undef => Content::Undefined,
            Some(_) => Content::Zero,
        };
        let placed = self.subject.program.symbol(&variable.global.name).filter(|_| !variable.global.linkage.is_local());
        if placed.is_none() && content == Content::Invented && variable.global.name.starts_with("__unnamed") {
            return Err(not_modelled("an external variable without a name"));
        }
        let address = placed.map_or_else(|| self.reserve(size), |symbol| symbol.address);
        let size = if size == 0 && content == Content::Invented { 1 << 31 } else { size };
        let pointer =
            self.outcome.memory.create(address, size, ObjectKind::Global { content, writable: !variable.is_constant });
        unfilled.push((id, Location { key: address, content, owner: self.outcome.memory.objects.len() as u32 }));
        Ok(pointer)
    }
}

/// Whether the memory at `key` outlives the run and lies at the same address in the simulator.
pub(crate) fn is_observable(key: u64) -> bool {
    !(UNPLACED_VARIABLES..layout::BUFFER_SPACING).contains(&key)
}

/// Whether the loader, and not the compiler, chose the address of what lies at `key`.
pub(crate) fn is_placed(key: u64) -> bool {
    key >> 32 == layout::IMAGE >> 32 || key >= layout::BUFFER_SPACING
}
