//! The bitstream container: nested blocks of records, which abbreviations compress.

use std::ops::Range;
use std::rc::Rc;

use gfxc_ir::limit;
use rustc_hash::FxHashMap;

use crate::{Fault, Result};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const SET_BLOCK_ID: u64 = 1;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
/// Literal operands take no bits, so their number needs a bound of its own. LLVM's abbreviations have about ten.
const MOST_ENCODINGS: u64 = 64;

pub struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Bits<'a> {
        Bits { bytes, position: 0 }
    }

    fn left(&self) -> u64 {
        (self.bytes.len() as u64 * 8).saturating_sub(self.position)
    }

    /// `width` is at most 32.
    fn fixed(&mut self, width: u32) -> Result<u64> {
        if u64::from(width) > self.left() {
            return Err(Fault::CutShort);
        }
        let window = self.bytes[(self.position / 8) as usize..].iter().take(5);
        let word = window.rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let value = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += u64::from(width);
        Ok(value)
    }

    /// Chunks of `width` bits, of which the highest says that another follows.
    pub fn variable(&mut self, width: u32) -> Result<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
        }
        Err(Fault::Damaged("a number never ends"))
    }

    /// Passes `length` bytes that start at the next dword, and their padding.
    fn take_aligned(&mut self, length: u64) -> Result<Range<usize>> {
        self.position = self.position.next_multiple_of(32);
        if length > self.left() / 8 || self.position > self.bytes.len() as u64 * 8 {
            return Err(Fault::CutShort);
        }
        let start = (self.position / 8) as usize;
        self.position += length.next_multiple_of(4) * 8;
        Ok(start..start + length as usize)
    }
}

#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// Its elements have the next encoding.
    Array,
    Char6,
    Blob,
}

type Abbreviation = Rc<[Encoding]>;

/// The abbreviations that all blocks of an ID start with.
#[derive(Default)]
pub struct BlockInfo(FxHashMap<u64, Vec<Abbreviation>>);

/// A block that has yet to be read.
#[derive(Clone)]
pub struct Block {
    pub id: u64,
    width: u32,
    extent: Range<usize>,
}

#[derive(Clone, Default)]
pub struct Record {
    pub code: u64,
    pub operands: Vec<u64>,
    /// Its place in the file.
    pub blob: Range<usize>,
}

impl Record {
    /// Newer versions add operands at the end, so one that is missing counts as 0.
    pub fn at(&self, index: usize) -> u64 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    pub fn from(&self, index: usize) -> &[u64] {
        self.operands.get(index..).unwrap_or_default()
    }
}

pub fn bytes_of(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&operand| operand as u8).collect()
}

/// The sign is in the lowest bit.
pub fn signed(operand: u64) -> i64 {
    match (operand >> 1, operand & 1) {
        (0, 1) => i64::MIN,
        (magnitude, 1) => -(magnitude as i64),
        (magnitude, _) => magnitude as i64,
    }
}

pub enum Entry {
    Record(Record),
    Block(Block),
}

/// Reads the entries of one block.
pub struct Cursor<'a> {
    bits: Bits<'a>,
    width: u32,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// How many more operands may be read, as each becomes text.
    allowance: u64,
}

impl<'a> Cursor<'a> {
    /// The blocks at the top of a file, which starts with four bytes of magic.
    pub fn top_level(bytes: &'a [u8]) -> Result<Vec<Block>> {
        const SMALLEST_BLOCK: u64 = 96;
        let info = BlockInfo::default();
        let mut cursor = Cursor::new(bytes, &Block { id: u64::MAX, width: 2, extent: 4..bytes.len() }, &info);
        let mut blocks = Vec::new();
        // Padding may follow the last.
        while cursor.bits.left() >= SMALLEST_BLOCK && cursor.bits.fixed(2)? == ENTER_BLOCK {
            blocks.push(cursor.block()?);
        }
        Ok(blocks)
    }

    pub fn new(bytes: &'a [u8], block: &Block, info: &'a BlockInfo) -> Cursor<'a> {
        Cursor {
            bits: Bits { bytes: &bytes[..block.extent.end], position: block.extent.start as u64 * 8 },
            width: block.width,
            inherited: info.0.get(&block.id).map_or(&[], Vec::as_slice),
            own: Vec::new(),
            allowance: limit::INPUT_SIZE as u64,
        }
    }

    /// `None` at the end of the block.
    pub fn next(&mut self) -> Result<Option<Entry>> {
        loop {
            return Ok(Some(match self.bits.fixed(self.width)? {
                END_BLOCK => return Ok(None),
                ENTER_BLOCK => Entry::Block(self.block()?),
                DEFINE_ABBREVIATION => {
                    let abbreviation = self.abbreviation()?;
                    self.own.push(abbreviation);
                    continue;
                }
                id => Entry::Record(self.record(id)?),
            }));
        }
    }

    /// All the records of the block, without the blocks inside it.
    pub fn records(mut self) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        while let Some(entry) = self.next()? {
            if let Entry::Record(record) = entry {
                records.push(record);
            }
        }
        Ok(records)
    }

    /// Reads a `BLOCKINFO` block, whose abbreviations are for other blocks.
    pub fn block_info(mut self) -> Result<BlockInfo> {
        let (mut info, mut block) = (BlockInfo::default(), 0);
        loop {
            match self.bits.fixed(self.width)? {
                END_BLOCK => return Ok(info),
                ENTER_BLOCK => _ = self.block()?,
                DEFINE_ABBREVIATION => info.0.entry(block).or_default().push(self.abbreviation()?),
                id => block = Some(self.record(id)?).filter(|it| it.code == SET_BLOCK_ID).map_or(block, |it| it.at(0)),
            }
        }
    }

    fn block(&mut self) -> Result<Block> {
        let (id, width) = (self.bits.variable(8)?, self.bits.variable(4)?);
        if !(2..=32).contains(&width) {
            return Err(Fault::Damaged("a block has an impossible header"));
        }
        self.bits.take_aligned(0)?;
        let dwords = self.bits.fixed(32)?;
        Ok(Block { id, width: width as u32, extent: self.bits.take_aligned(dwords * 4)? })
    }

    fn abbreviation(&mut self) -> Result<Abbreviation> {
        const IMPOSSIBLE: Fault = Fault::Damaged("an abbreviation is impossible");
        let count = self.bits.variable(5)?;
        if count > MOST_ENCODINGS {
            return Err(IMPOSSIBLE);
        }
        let mut encoding = || {
            if self.bits.fixed(1)? == 1 {
                return Ok(Encoding::Literal(self.bits.variable(8)?));
            }
            let kind = self.bits.fixed(3)?;
            let width = if kind == 1 || kind == 2 { self.bits.variable(5)? } else { 0 };
            Ok(match (kind, width) {
                (1 | 2, 0) => Encoding::Literal(0),
                (1, ..=32) => Encoding::Fixed(width as u32),
                (2, 2..=32) => Encoding::Variable(width as u32),
                (3, _) => Encoding::Array,
                (4, _) => Encoding::Char6,
                (5, _) => Encoding::Blob,
                _ => return Err(IMPOSSIBLE),
            })
        };
        (0..count).map(|_| encoding()).collect()
    }

    fn record(&mut self, id: u64) -> Result<Record> {
        /// A record takes memory even if it has no operands.
        const RECORD_COST: u64 = 8;
        const PLAIN: [Encoding; 3] = [Encoding::Variable(6), Encoding::Array, Encoding::Variable(6)];
        let abbreviation = (id != UNABBREVIATED).then(|| self.defined(id - UNABBREVIATED - 1)).transpose()?;
        let mut encodings = abbreviation.as_deref().unwrap_or(&PLAIN).iter().copied();
        self.spend(RECORD_COST + encodings.len() as u64)?;
        let mut record = Record { code: self.scalar(encodings.next())?, ..Record::default() };
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => {
                    let (length, element) = (self.bits.variable(6)?, encodings.next());
                    if length > self.bits.left() {
                        return Err(Fault::Damaged("a record is longer than its block"));
                    }
                    self.spend(length)?;
                    for _ in 0..length {
                        record.operands.push(self.scalar(element)?);
                    }
                }
                Encoding::Blob => {
                    let length = self.bits.variable(6)?;
                    record.blob = self.bits.take_aligned(length)?;
                }
                _ => record.operands.push(self.scalar(Some(encoding))?),
            }
        }
        Ok(record)
    }

    fn defined(&self, index: u64) -> Result<Abbreviation> {
        let found = match index.checked_sub(self.inherited.len() as u64) {
            Some(index) => crate::entry(&self.own, index, "a record has an unknown abbreviation")?,
            None => &self.inherited[index as usize],
        };
        Ok(found.clone())
    }

    fn spend(&mut self, operands: u64) -> Result<()> {
        self.allowance = self.allowance.checked_sub(operands).ok_or(Fault::TooLarge)?;
        Ok(())
    }

    fn scalar(&mut self, encoding: Option<Encoding>) -> Result<u64> {
        match encoding {
            Some(Encoding::Literal(value)) => Ok(value),
            Some(Encoding::Fixed(width)) => self.bits.fixed(width),
            Some(Encoding::Variable(width)) => self.bits.variable(width),
            Some(Encoding::Char6) => Ok(CHAR6[self.bits.fixed(6)? as usize].into()),
            _ => Err(Fault::Damaged("an abbreviation lacks an encoding")),
        }
    }
}
