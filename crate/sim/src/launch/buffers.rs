//! Restates an invented launch with a buffer for each pointer, as a person would write it.

use super::{Argument, Content, Element, Launch, Space};

/// Memory further than this from a pointer is not taken to be its buffer.
const LONGEST_BUFFER: u64 = 1 << 24;
const PAGE: u64 = 4096;

impl Launch {
    /// `elements` names a type of number for each argument that is to be a buffer. Bytes that the run never read are
    /// zero. All other memory, and the choice of lanes, are dropped.
    pub fn with_buffers(&self, elements: &[Option<&str>]) -> Self {
        let argument = |(index, own): (usize, &Argument)| {
            let element = elements.get(index).copied().flatten().and_then(Element::named);
            let pointer = self.argument(index, 0).try_into().ok().map(u64::from_le_bytes);
            match element.zip(pointer) {
                Some((element, pointer)) => Argument { element, content: Content::Buffer(self.pointee(pointer)) },
                None => own.clone(),
            }
        };
        let arguments = self.arguments.iter().enumerate().map(argument).collect();
        Self { arguments, dynamic_lds: self.dynamic_lds, ..Self::new(&self.name, self.groups, self.group_size) }
    }

    fn pointee(&self, pointer: u64) -> Vec<u8> {
        let mut bytes = vec![0; 8];
        for segment in self.memory.iter().filter(|segment| segment.space == Space::Global) {
            let page_end = (segment.address + (segment.bytes.len() as u64).max(1)).next_multiple_of(PAGE);
            let Some(end) = page_end.checked_sub(pointer).filter(|&end| end <= LONGEST_BUFFER) else { continue };
            bytes.resize(bytes.len().max(end.next_multiple_of(8) as usize), 0);
            if let Some(offset) = segment.address.checked_sub(pointer) {
                bytes[offset as usize..][..segment.bytes.len()].copy_from_slice(&segment.bytes);
            }
        }
        bytes
    }
}
