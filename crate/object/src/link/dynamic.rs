//! The tables that a loader reads: exported symbols, their hash tables, and `.dynamic`.

use super::is_exported;
use crate::elf::write::{Entry, add_string, put, put_symbol};
use crate::elf::{Place, Section, Symbol, flag, kind};
use rustc_hash::FxHashMap;

pub(super) struct DynamicSymbols {
    /// In the order of `.dynsym`, without its null entry: each symbol's index in the object, and its name's offset.
    order: Vec<(usize, u64)>,
    indices: FxHashMap<usize, usize>,
    names: Vec<u8>,
    gnu_hash: Vec<u8>,
    hash: Vec<u8>,
}

fn gnu_hash(name: &str) -> u32 {
    name.bytes().fold(5381u32, |hash, byte| hash.wrapping_mul(33).wrapping_add(byte.into()))
}

/// The hash function of the System V ABI.
fn sysv_hash(name: &str) -> u32 {
    name.bytes().fold(0, |hash: u32, byte| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ hash >> 24 & 0xf0) & 0x0fff_ffff
    })
}

fn dwords(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

impl DynamicSymbols {
    pub fn of(symbols: &[Symbol]) -> DynamicSymbols {
        let mut names = vec![0];
        let exported = symbols.iter().enumerate().filter(|(_, symbol)| is_exported(symbol));
        let mut order: Vec<(usize, u64)> =
            exported.map(|(index, symbol)| (index, add_string(&mut names, &symbol.name))).collect();

        // `.gnu.hash` covers only the defined symbols, which come last, bucket by bucket.
        let hash_of = |index: usize| (symbols[index].place != Place::Undefined).then(|| gnu_hash(&symbols[index].name));
        let buckets = (order.iter().filter_map(|entry| hash_of(entry.0)).count() as u32 / 4).max(1);
        order.sort_by_key(|entry| hash_of(entry.0).map(|hash| hash % buckets));
        let hashes: Vec<u32> = order.iter().filter_map(|entry| hash_of(entry.0)).collect();
        let gnu_hash = gnu_hash_table(&hashes, buckets, (1 + order.len() - hashes.len()) as u32);

        let count = order.len() + 1;
        let (mut heads, mut chains) = (vec![0; count], vec![0; count]);
        for (place, &(index, _)) in (1..).zip(&order) {
            chains[place] =
                std::mem::replace(&mut heads[sysv_hash(&symbols[index].name) as usize % count], place as u32);
        }
        let hash = dwords(&[vec![count as u32; 2], heads, chains].concat());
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
        self.order.iter().for_each(|&(index, name)| put_symbol(&mut table, &symbols[index], name, entries));

        let find = |kind: u32| entries.iter().position(|entry| entry.section.kind == kind);
        let address = |kind: u32| find(kind).map_or(0, |index| entries[index].section.address);
        let (symbol_table, name_table) =
            (find(kind::DYNSYM).map_or(0, |index| index + 1), find(kind::STRTAB).map_or(0, |index| index + 1));
        let tags = [
            (DT_RELA, address(kind::RELA)),
            (DT_RELASZ, relocations.len() as u64),
            (DT_RELAENT, if relocations.is_empty() { 0 } else { 24 }),
            (DT_RELACOUNT, relative as u64),
            (DT_SYMTAB, address(kind::DYNSYM)),
            (DT_SYMENT, 24),
            (DT_STRTAB, address(kind::STRTAB)),
            (DT_STRSZ, self.names.len() as u64),
            (DT_GNU_HASH, address(kind::GNU_HASH)),
            (DT_HASH, address(kind::HASH)),
        ];
        let mut dynamic = Vec::new();
        tags.into_iter()
            .filter(|tag| tag.1 != 0)
            .chain([(0, 0)])
            .for_each(|(tag, value)| put(&mut dynamic, &[(tag, 8), (value, 8)]));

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

const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_RELAENT: u64 = 9;
const DT_STRSZ: u64 = 10;
const DT_SYMENT: u64 = 11;
const DT_GNU_HASH: u64 = 0x6fff_fef5;
const DT_RELACOUNT: u64 = 0x6fff_fff9;

/// A Bloom filter, each bucket's first symbol, and each symbol's hash with a last bit that ends its bucket.
fn gnu_hash_table(hashes: &[u32], buckets: u32, first_symbol: u32) -> Vec<u8> {
    const BLOOM_SHIFT: u32 = 26;
    const BLOOM_BITS_PER_SYMBOL: usize = 12;
    let mut bloom = vec![0u64; (hashes.len() * BLOOM_BITS_PER_SYMBOL / 64 + 1).next_power_of_two()];
    let (mut heads, mut chain) = (vec![0; buckets as usize], Vec::new());
    for (index, &hash) in hashes.iter().enumerate() {
        let word = hash as usize / 64 % bloom.len();
        bloom[word] |= 1 << (hash % 64) | 1 << (hash >> BLOOM_SHIFT);
        let head = &mut heads[(hash % buckets) as usize];
        if *head == 0 {
            *head = first_symbol + index as u32;
        }
        let is_last = hashes.get(index + 1).is_none_or(|next| next % buckets != hash % buckets);
        chain.push(hash & !1 | u32::from(is_last));
    }
    let header = dwords(&[buckets, first_symbol, bloom.len() as u32, BLOOM_SHIFT]);
    [header, bloom.into_iter().flat_map(u64::to_le_bytes).collect(), dwords(&heads), dwords(&chain)].concat()
}
