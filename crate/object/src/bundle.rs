//! Finds the code objects in a file: a code object itself, an offload bundle, or a host program or library.

use std::borrow::Cow;
use std::io::Read;

use object::LittleEndian as LE;
use object::elf::{EM_AMDGPU, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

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
    let mut rest = match FileHeader64::<LE>::parse(bytes) {
        Ok(header) if header.e_machine(LE) != EM_AMDGPU => fat_binary(header, bytes)?,
        _ if Object::is_elf(bytes) => return Ok(vec![bytes.into()]),
        _ => bytes,
    };
    let (mut images, mut room) = (Vec::<Cow<[u8]>>::new(), MAX_CONTAINER_BYTES);
    // A linker puts the bundles of its inputs one after another, with zeros between them.
    while let Some(start) = rest.iter().position(|&byte| byte != 0) {
        rest = &rest[start..];
        let size = if rest.starts_with(COMPRESSED) {
            let (bundle, size) = unpack(rest, &mut room)?;
            images.extend(entries(&bundle)?.0.into_iter().map(|image| image.to_vec().into()));
            size
        } else {
            let (found, size) = entries(rest)?;
            images.extend(found.into_iter().map(Cow::from));
            size
        };
        rest = &rest[size..];
    }
    let has_bitcode = images.iter().any(|image| image.starts_with(b"BC\xc0\xde"));
    images.retain(|image| FileHeader64::<LE>::parse(&**image).is_ok_and(|header| header.e_machine(LE) == EM_AMDGPU));
    match (images.is_empty(), has_bitcode) {
        (false, _) => Ok(images),
        (true, true) => Err(Error::new("the offload bundle holds bitcode, and no machine code")
            .with_help("take the bitcode out with `clang-offload-bundler --unbundle`, or open the linked program")),
        (true, false) => Err("the offload bundle holds no AMDGCN code".into()),
    }
}

fn fat_binary<'a>(header: &FileHeader64<LE>, bytes: &'a [u8]) -> Result<&'a [u8], Error> {
    let Some((_, section)) = header.sections(LE, bytes)?.section_by_name(LE, b".hip_fatbin") else {
        return Err(Error::new("this ELF file holds no AMDGCN code, and has no `.hip_fatbin` section")
            .with_help("give a code object, or a program or library with HIP kernels in it"));
    };
    Ok(section.data(LE, bytes)?)
}

struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn number(&mut self, size: usize) -> Result<usize, Error> {
        let bytes = self.0.split_off(..size).ok_or(DAMAGED)?;
        let number = bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
        Ok(number.try_into().unwrap_or(usize::MAX))
    }
}

/// The images of the plain bundle that starts here, and its size.
fn entries(bundle: &[u8]) -> Result<(Vec<&[u8]>, usize), Error> {
    let mut fields = Fields(bundle.strip_prefix(BUNDLE).ok_or(DAMAGED)?);
    let (mut images, mut end, mut unclaimed) = (Vec::new(), 0, bundle.len());
    for _ in 0..fields.number(8)? {
        let (offset, size, id_size) = (fields.number(8)?, fields.number(8)?, fields.number(8)?);
        fields.0.split_off(..id_size).ok_or(DAMAGED)?;
        // Images do not overlap, so that reading them cannot take longer than reading the file.
        unclaimed = unclaimed.checked_sub(size).ok_or(DAMAGED)?;
        images.push(bundle.get(offset..).and_then(|rest| rest.get(..size)).ok_or(DAMAGED)?);
        end = end.max(offset + size);
    }
    Ok((images, end.max(bundle.len() - fields.0.len())))
}

/// The contents of the compressed bundle that starts here, and its size.
fn unpack(bundle: &[u8], room: &mut usize) -> Result<(Vec<u8>, usize), Error> {
    const HASH_SIZE: usize = 8;
    let mut fields = Fields(&bundle[COMPRESSED.len()..]);
    let (version, method) = (fields.number(2)?, fields.number(2)?);
    let (size, unpacked_size) = match version {
        1 => (bundle.len(), fields.number(4)?),
        2 => (fields.number(4)?, fields.number(4)?),
        3 => (fields.number(8)?, fields.number(8)?),
        _ => return Err(Error::new(format!("this compressed bundle has version {version}, and gfxc reads 1 to 3"))),
    };
    let too_large = || Error::new(format!("the file unpacks beyond the limit of {} MiB", MAX_CONTAINER_BYTES >> 20));
    *room = room.checked_sub(unpacked_size).ok_or_else(too_large)?;
    let mut packed = bundle.get(bundle.len() - fields.0.len() + HASH_SIZE..size).ok_or(DAMAGED)?;
    let unpacked = match method {
        0 => miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, unpacked_size).ok(),
        1 => ruzstd::decoding::StreamingDecoder::new(&mut packed).ok().and_then(|decoder| {
            let mut bytes = Vec::new();
            decoder.take(unpacked_size as u64 + 1).read_to_end(&mut bytes).ok().map(|_| bytes)
        }),
        _ => return Err("the offload bundle is compressed with neither zlib nor zstd".into()),
    };
    // Version 1 does not state its size, but a zstd frame knows its end.
    let size = if (version, method) == (1, 1) { size - packed.len() } else { size };
    Ok((unpacked.filter(|bytes| bytes.len() == unpacked_size).ok_or(DAMAGED)?, size))
}
