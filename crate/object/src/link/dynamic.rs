//! The tables that a loader reads: exported symbols, their hash tables, and `.dynamic`.

use super::is_exported;
use crate::elf::write::{Entry, add_string, encoder, put_symbol};
use crate::elf::{Place, Section, SectionType, Symbol, flag, kind};
use object::elf;
use object::write::elf::GnuHashTable;
use rustc_hash::FxHashMap;

pub(super) struct DynamicSymbols {
    /// In the order of `.dynsym`, without its null entry: each symbol's index in the object, and its name's offset.
    order: Vec<(usize, u32)>,
    indices: FxHashMap<usize, usize>,
    names: Vec<u8>,
    gnu_hash: Vec<u8>,
    hash: Vec<u8>,
}

impl DynamicSymbols {
    pub fn of(symbols: &[Symbol]) -> DynamicSymbols {
        let mut names = vec![0];
        let exported = symbols.iter().enumerate().filter(|(_, symbol)| is_exported(symbol));
        let mut order: Vec<(usize, u32)> =
            exported.map(|(index, symbol)| (index, add_string(&mut names, &symbol.name))).collect();

        // `.gnu.hash` covers only the defined symbols, which come last, bucket by bucket.
        let hash_of = |index: usize| {
            (symbols[index].place != Place::Undefined).then(|| elf::gnu_hash(symbols[index].name.as_bytes()))
        };
        let buckets = (order.iter().filter_map(|entry| hash_of(entry.0)).count() as u32 / 4).max(1);
        order.sort_by_key(|entry| hash_of(entry.0).map(|hash| hash % buckets));
        let hashes: Vec<u32> = order.iter().filter_map(|entry| hash_of(entry.0)).collect();
        let gnu_hash = gnu_hash_table(&hashes, buckets, (1 + order.len() - hashes.len()) as u32);

        let (count, mut hash) = (order.len() as u32 + 1, Vec::new());
        let name_at = |place: u32| Some(&symbols[order[place.checked_sub(1)? as usize].0].name);
        encoder().hash_table(&mut hash, count, count, |place| name_at(place).map(|name| elf::hash(name.as_bytes())));
        let indices = order.iter().zip(1..).map(|(entry, place)| (entry.0, place)).collect();
        DynamicSymbols { order, indices, names, gnu_hash, hash }
    }

    /// The index in `.dynsym` of one of the object's symbols.
    pub fn index_of(&self, symbol: usize) -> usize {
        self.indices.get(&symbol).copied().unwrap_or(0)
    }

    /// The tables at their final sizes. Those that hold addresses are zero.
    pub fn blank_tables(&self, relocations: usize, relative: usize) -> impl Iterator<Item = Section> {
        let tags = 7 + 3 * usize::from(relocations > 0) + usize::from(relative > 0);
        let tables = [
            Entry::table(".dynsym", kind::DYNSYM, 8, 24, vec![0; 24 * (self.order.len() + 1)]),
            Entry::table(".gnu.hash", kind::GNU_HASH, 8, 0, self.gnu_hash.clone()),
            Entry::table(".hash", kind::HASH, 4, 4, self.hash.clone()),
            Entry::table(".dynstr", kind::STRTAB, 1, 0, self.names.clone()),
            Entry::table(".rela.dyn", kind::RELA, 8, 24, vec![0; 24 * relocations]),
            Entry::table(".dynamic", kind::DYNAMIC, 8, 16, vec![0; 16 * tags]),
        ];
        let flags =
            |section: &Section| if section.kind == kind::DYNAMIC { flag::ALLOC | flag::WRITE } else { flag::ALLOC };
        tables
            .into_iter()
            .map(move |entry| Section { flags: flags(&entry.section), ..entry.section })
            .filter(|section| section.size() > 0)
    }

    pub fn fill_tables(&self, entries: &mut [Entry], symbols: &[Symbol], relocations: Vec<u8>, relative: usize) {
        let mut table = vec![0; 24];
        self.order.iter().for_each(|&(index, name)| _ = put_symbol(&mut table, &symbols[index], name, entries));

        let find = |kind: SectionType| entries.iter().position(|entry| entry.section.kind == kind);
        let address = |kind: SectionType| find(kind).map_or(0, |index| entries[index].section.address);
        let (symbol_table, name_table) =
            (find(kind::DYNSYM).map_or(0, |index| index + 1), find(kind::STRTAB).map_or(0, |index| index + 1));
        let tags = [
            (elf::DT_RELA, address(kind::RELA)),
            (elf::DT_RELASZ, relocations.len() as u64),
            (elf::DT_RELAENT, if relocations.is_empty() { 0 } else { 24 }),
            (elf::DT_RELACOUNT, relative as u64),
            (elf::DT_SYMTAB, address(kind::DYNSYM)),
            (elf::DT_SYMENT, 24),
            (elf::DT_STRTAB, address(kind::STRTAB)),
            (elf::DT_STRSZ, self.names.len() as u64),
            (elf::DT_GNU_HASH, address(kind::GNU_HASH)),
            (elf::DT_HASH, address(kind::HASH)),
        ];
        let mut dynamic = Vec::new();
        tags.into_iter()
            .filter(|tag| tag.1 != 0)
            .chain([(elf::DT_NULL, 0)])
            .for_each(|(tag, value)| encoder().dynamic(&mut dynamic, tag, value).expect("ELF64 holds any value"));

        for entry in entries {
            match entry.section.kind {
                kind::DYNSYM => (entry.link, entry.info, entry.section.bytes) = (name_table, 1, table.clone()),
                kind::GNU_HASH | kind::HASH => entry.link = symbol_table,
                kind::RELA => (entry.link, entry.section.bytes) = (symbol_table, relocations.clone()),
                kind::DYNAMIC => (entry.link, entry.section.bytes) = (name_table, dynamic.clone()),
                _ => {}
            }
        }
    }
}

/// Sized as lld sizes it.
fn gnu_hash_table(hashes: &[u32], bucket_count: u32, symbol_base: u32) -> Vec<u8> {
    const BLOOM_BITS_PER_SYMBOL: u32 = 12;
    let symbol_count = hashes.len() as u32;
    let bloom_count = (symbol_count * BLOOM_BITS_PER_SYMBOL / 64 + 1).next_power_of_two();
    let shape = GnuHashTable { bucket_count, bloom_count, bloom_shift: 26, symbol_base, symbol_count };
    let mut table = Vec::new();
    encoder().gnu_hash_table(&mut table, &shape, |index| hashes[index as usize]);
    table
}
