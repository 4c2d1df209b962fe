//! Finds the code objects in a file: a code object itself, an offload bundle, or a host program or library.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::ops::Range;

use gfxc_isa::Processor;
use object::LittleEndian as LE;
use object::elf::{EM_AMDGPU, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{ReadCache, ReadRef};

use crate::{Error, Object};

/// The most bytes of a file, and of all that it unpacks to.
pub const MAX_CONTAINER_BYTES: usize = 1 << 30;

const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED: &[u8] = b"CCOB";
const DAMAGED: &str = "the offload bundle is cut short or damaged";

/// Whether the bytes start as one of the files that [`code_objects`] takes.
pub fn is_container(bytes: &[u8]) -> bool {
    Object::is_elf(bytes) || bytes.starts_with(BUNDLE) || bytes.starts_with(COMPRESSED)
}

/// There is at least one.
pub fn code_objects(bytes: &[u8]) -> Result<Vec<Cow<'_, [u8]>>, Error> {
    code_images(bytes)?.into_iter().map(|(image, _)| image.load(bytes)).collect()
}

/// Only those for some processors, which in a library is a small part. The rest of the file is not read.
pub fn objects_for(file: File, processors: &[&Processor]) -> Result<Vec<Object>, Error> {
    let file = &ReadCache::new(file);
    let is_wanted = |machine: u8| Processor::by_elf_mach(machine).is_some_and(|own| processors.contains(&own));
    let wanted = code_images(file)?.into_iter().filter(|&(_, machine)| is_wanted(machine));
    wanted.map(|(image, _)| Object::from_bytes(&image.load(file)?)).collect()
}

/// A file inside a file.
enum Image {
    Stored(Range<u64>),
    Unpacked(Vec<u8>),
}

impl Image {
    fn load<'a>(self, file: impl ReadRef<'a>) -> Result<Cow<'a, [u8]>, Error> {
        match self {
            Image::Stored(place) => read(file, place, u64::MAX).map(Cow::from),
            Image::Unpacked(bytes) => Ok(bytes.into()),
        }
    }
}

/// At most so many bytes from the start of a stretch.
fn read<'a>(file: impl ReadRef<'a>, place: Range<u64>, most: u64) -> Result<&'a [u8], Error> {
    file.read_bytes_at(place.start, place.end.saturating_sub(place.start).min(most)).map_err(|()| DAMAGED.into())
}

/// Each with the number of its processor.
fn code_images<'a>(file: impl ReadRef<'a>) -> Result<Vec<(Image, u8)>, Error> {
    const HEADER_SIZE: u64 = size_of::<FileHeader64<LE>>() as u64;
    let whole = 0..file.len().map_err(|()| DAMAGED)?;
    let bundles = match FileHeader64::<LE>::parse(file) {
        Ok(header) if header.e_machine(LE) != EM_AMDGPU => fat_binary(header, file)?,
        Ok(header) => return Ok(vec![(Image::Stored(whole), header.e_flags(LE).0 as u8)]),
        // The reader of objects can tell what is wrong with it.
        _ if Object::is_elf(read(file, whole.clone(), HEADER_SIZE)?) => return Ok(vec![(Image::Stored(whole), 0)]),
        _ => whole,
    };
    let (mut images, mut has_bitcode) = (Vec::new(), false);
    for image in bundled_images(file, bundles)? {
        let start = match &image {
            Image::Stored(place) => read(file, place.clone(), HEADER_SIZE)?,
            Image::Unpacked(bytes) => bytes,
        };
        has_bitcode |= start.starts_with(b"BC\xc0\xde");
        let header = FileHeader64::<LE>::parse(start).ok().filter(|header| header.e_machine(LE) == EM_AMDGPU);
        images.extend(header.map(|header| header.e_flags(LE).0 as u8).map(|machine| (image, machine)));
    }
    match (images.is_empty(), has_bitcode) {
        (false, _) => Ok(images),
        (true, true) => Err(Error::new("the offload bundle holds bitcode, and no machine code")
            .with_help("take the bitcode out with `clang-offload-bundler --unbundle`, or open the linked program")),
        (true, false) => Err("the offload bundle holds no AMDGCN code".into()),
    }
}

fn fat_binary<'a>(header: &FileHeader64<LE>, file: impl ReadRef<'a>) -> Result<Range<u64>, Error> {
    let Some((_, section)) = header.sections(LE, file)?.section_by_name(LE, b".hip_fatbin") else {
        return Err(Error::new("this ELF file holds no AMDGCN code, and has no `.hip_fatbin` section")
            .with_help("give a code object, or a program or library with HIP kernels in it"));
    };
    let (start, size) = section.file_range(LE).unwrap_or_default();
    let end = start.checked_add(size).filter(|&end| file.len().is_ok_and(|length| end <= length));
    Ok(start..end.ok_or(DAMAGED)?)
}

/// A linker puts the bundles of its inputs one after another, with zeros between them.
fn bundled_images<'a>(file: impl ReadRef<'a>, mut rest: Range<u64>) -> Result<Vec<Image>, Error> {
    const STEP: u64 = 256;
    let (mut images, mut room) = (Vec::new(), MAX_CONTAINER_BYTES);
    while !rest.is_empty() {
        let next = read(file, rest.clone(), STEP)?;
        let zeros = next.iter().take_while(|&&byte| byte == 0).count();
        rest.start += if zeros > 0 {
            zeros as u64
        } else if next.starts_with(COMPRESSED) {
            let (bundle, size) = unpack(file, rest.clone(), &mut room)?;
            let (places, _) = entries(&bundle[..], 0..bundle.len() as u64)?;
            images.extend(
                places.into_iter().map(|at| Image::Unpacked(bundle[at.start as usize..at.end as usize].into())),
            );
            size
        } else {
            let (places, size) = entries(file, rest.clone())?;
            images.extend(places.into_iter().map(Image::Stored));
            size
        };
    }
    Ok(images)
}

struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn number(&mut self, size: usize) -> Result<u64, Error> {
        let bytes = self.0.split_off(..size).ok_or(DAMAGED)?;
        Ok(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }
}

/// The images of the plain bundle at the start of a stretch, and its size.
fn entries<'a>(file: impl ReadRef<'a>, bundle: Range<u64>) -> Result<(Vec<Range<u64>>, u64), Error> {
    const HEADER_SIZE: u64 = BUNDLE.len() as u64 + 8;
    const ENTRY_SIZE: u64 = 24;
    let length = bundle.end - bundle.start;
    let within = |offset: u64, size: u64| {
        let end = offset.checked_add(size).filter(|&end| end <= length).ok_or(DAMAGED)?;
        Ok::<_, Error>(bundle.start + offset..bundle.start + end)
    };
    let header = read(file, bundle.clone(), HEADER_SIZE)?.strip_prefix(BUNDLE).ok_or(DAMAGED)?;
    let (mut images, mut next_entry, mut end, mut unclaimed) = (Vec::new(), HEADER_SIZE, 0, length);
    for _ in 0..Fields(header).number(8)? {
        let mut fields = Fields(read(file, within(next_entry, ENTRY_SIZE)?, ENTRY_SIZE)?);
        let (offset, size, id_size) = (fields.number(8)?, fields.number(8)?, fields.number(8)?);
        next_entry = within(next_entry + ENTRY_SIZE, id_size)?.end - bundle.start;
        // Images do not overlap, so that reading them cannot take longer than reading the file.
        unclaimed = unclaimed.checked_sub(size).ok_or(DAMAGED)?;
        images.push(within(offset, size)?);
        end = end.max(offset + size);
    }
    Ok((images, end.max(next_entry)))
}

/// The contents of the compressed bundle at the start of a stretch, and its size.
fn unpack<'a>(file: impl ReadRef<'a>, rest: Range<u64>, room: &mut usize) -> Result<(Vec<u8>, u64), Error> {
    const LONGEST_HEADER: u64 = 24;
    const HASH_SIZE: usize = 8;
    let header = read(file, rest.clone(), LONGEST_HEADER)?;
    let mut fields = Fields(&header[COMPRESSED.len()..]);
    let (version, method) = (fields.number(2)?, fields.number(2)?);
    let (size, unpacked_size) = match version {
        1 => (rest.end - rest.start, fields.number(4)?),
        2 => (fields.number(4)?, fields.number(4)?),
        3 => (fields.number(8)?, fields.number(8)?),
        _ => return Err(Error::new(format!("this compressed bundle has version {version}, and gfxc reads 1 to 3"))),
    };
    let unpacked_size = usize::try_from(unpacked_size).unwrap_or(usize::MAX);
    let too_large = || Error::new(format!("the file unpacks beyond the limit of {} MiB", MAX_CONTAINER_BYTES >> 20));
    *room = room.checked_sub(unpacked_size).ok_or_else(too_large)?;
    let bundle = Some(read(file, rest, size)?).filter(|bundle| bundle.len() as u64 == size).ok_or(DAMAGED)?;
    let mut packed = bundle.get(header.len() - fields.0.len() + HASH_SIZE..).ok_or(DAMAGED)?;
    let unpacked = match method {
        0 => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, unpacked_size).ok(),
        1 => ruzstd::decoding::StreamingDecoder::new(&mut packed).ok().and_then(|decoder| {
            let mut bytes = Vec::new();
            decoder.take(unpacked_size as u64 + 1).read_to_end(&mut bytes).ok().map(|_| bytes)
        }),
        _ => return Err("the offload bundle is compressed with neither zlib nor zstd".into()),
    };
    // Version 1 does not state its size, but a zstd frame knows its end.
    let size = if (version, method) == (1, 1) { size - packed.len() as u64 } else { size };
    Ok((unpacked.filter(|bytes| bytes.len() == unpacked_size).ok_or(DAMAGED)?, size))
}
