//! Attribute groups, and the lists that put them on a function or a call.

use rustc_hash::FxHashMap;

use crate::stream::{Record, bytes_of};
use crate::types::Types;
use crate::{Fault, Result, entry, syntax, word};

/// By their codes, from 1.
const KEYWORDS: &str = "- align alwaysinline byval inlinehint inreg minsize naked nest noalias nobuiltin nocapture \
    noduplicate noimplicitfloat noinline nonlazybind noredzone noreturn nounwind optsize readnone readonly returned \
    returns_twice signext alignstack ssp sspreq sspstrong sret sanitize_address sanitize_thread sanitize_memory \
    uwtable zeroext builtin cold optnone inalloca nonnull jumptable dereferenceable dereferenceable_or_null convergent \
    safestack argmemonly swiftself swifterror norecurse inaccessiblememonly inaccessiblemem_or_argmemonly allocsize \
    writeonly speculatable strictfp sanitize_hwaddress nocf_check optforfuzzing shadowcallstack \
    speculative_load_hardening immarg willreturn nofree nosync sanitize_memtag preallocated nomerge \
    null_pointer_is_valid noundef byref mustprogress nocallback hot noprofile vscale_range swiftasync \
    nosanitize_coverage elementtype disable_sanitizer_instrumentation nosanitize_bounds allocalign allocptr allockind \
    presplitcoroutine fn_ret_thunk_extern skipprofile memory nofpclass optdebug writable \
    coro_only_destroy_when_complete dead_on_unwind range sanitize_numerical_stability initializes hybrid_patchable \
    sanitize_realtime sanitize_realtime_blocking coro_elide_safe noext nodivergencesource sanitize_type captures \
    dead_on_return sanitize_alloc_token nocreateundeforpoison";

/// The place of the function's own attributes. The result's is 0, and the parameters' follow.
pub const FUNCTION: u64 = u32::MAX as u64;

#[derive(Default)]
pub struct Attributes {
    /// Each group's place and attributes, by its ID.
    groups: FxHashMap<u64, (u64, Vec<String>)>,
    /// For each list, the group at each place.
    lists: Vec<FxHashMap<u64, u64>>,
}

impl Attributes {
    pub fn read(groups: &[Record], lists: &[Record], types: &Types) -> Result<Attributes> {
        let (mut read, mut size) = (Attributes::default(), 0);
        for record in groups {
            let (mut operands, mut group) = (Operands(record.from(2)), Vec::new());
            while !operands.0.is_empty() {
                let text = operands.attribute(types, record.at(1))?;
                size += text.len();
                if size > gfxc_ir::limit::INPUT_SIZE {
                    return Err(Fault::TooLarge);
                }
                group.push(text);
            }
            read.groups.insert(record.at(0), (record.at(1), group));
        }
        for record in lists {
            let placed = record.operands.iter().filter_map(|id| Some((read.groups.get(id)?.0, *id)));
            read.lists.push(placed.collect());
        }
        Ok(read)
    }

    /// The ID and the attributes of the group at a place. `list` counts from 1, and is 0 for none.
    pub fn at(&self, list: u64, place: u64) -> Result<Option<(u64, &[String])>> {
        let Some(index) = list.checked_sub(1) else { return Ok(None) };
        let group = entry(&self.lists, index, "a list of attributes is missing")?.get(&place);
        Ok(group.map(|id| (*id, &self.groups[id].1[..])))
    }
}

struct Operands<'a>(&'a [u64]);

impl<'a> Operands<'a> {
    fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        let split = usize::try_from(count).ok().and_then(|count| self.0.split_at_checked(count));
        let taken;
        (taken, self.0) = split.ok_or(Fault::Damaged("an attribute is cut short"))?;
        Ok(taken)
    }

    fn next(&mut self) -> Result<u64> {
        Ok(self.take(1)?[0])
    }

    fn string(&mut self) -> Result<String> {
        let length = self.0.iter().take_while(|&&operand| operand != 0).count();
        Ok(syntax::quoted(&bytes_of(&self.take(length as u64 + 1)?[..length])))
    }

    fn range(&mut self, bits: u64) -> Result<String> {
        if bits > gfxc_ir::limit::INT_BITS.into() {
            return Err(Fault::Damaged("a range is too wide"));
        }
        let lengths = if bits > 64 { self.next()? } else { 1 << 32 | 1 };
        let (start, end) = (self.take(lengths & 0xffff_ffff)?, self.take(lengths >> 32)?);
        // An `i1` is a number here too.
        Ok(format!("{}, {}", syntax::integer(start, bits.max(2)), syntax::integer(end, bits.max(2))))
    }

    fn attribute(&mut self, types: &Types, place: u64) -> Result<String> {
        const STRING: u64 = 3;
        const STRING_PAIR: u64 = 4;
        let form = self.next()?;
        match form {
            STRING => return self.string(),
            STRING_PAIR => return Ok(format!("{}={}", self.string()?, self.string()?)),
            _ => {}
        }
        let keyword = word(KEYWORDS, self.next()?, "attribute")?;
        Ok(match form {
            0 | 5 => keyword.into(),
            1 => with_number(keyword, self.next()?, place),
            6 => format!("{keyword}({})", types.get(self.next()?)?),
            7 => {
                let bits = self.next()?;
                format!("{keyword}(i{bits} {})", self.range(bits)?)
            }
            8 => {
                let (count, bits) = (self.next()?, self.next()?);
                let ranges = (0..count).map(|_| Ok(format!("({})", self.range(bits)?)));
                format!("{keyword}({})", ranges.collect::<Result<Vec<_>>>()?.join(", "))
            }
            _ => return Err(Fault::Unsupported(format!("attribute form {form}"))),
        })
    }
}

fn with_number(keyword: &str, value: u64, place: u64) -> String {
    let (high, low) = (value >> 32, value as u32);
    let words = |words: &[&str]| syntax::flags(value, words).trim_start().to_owned();
    let inside = match keyword {
        "align" => return format!("align {value}"),
        "alignstack" if place == FUNCTION => return format!("alignstack={value}"),
        "uwtable" if value == 1 => "sync".into(),
        "uwtable" | "dead_on_return" => return keyword.into(),
        "allocsize" if low == u32::MAX => high.to_string(),
        "allocsize" | "vscale_range" => format!("{high},{low}"),
        "allockind" => {
            format!(
                "\"{}\"",
                words(&["alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"]).replace(' ', ",")
            )
        }
        "nofpclass" => words(&["snan", "qnan", "ninf", "nnorm", "nsub", "nzero", "pzero", "psub", "pnorm", "pinf"])
            .replace("snan qnan", "nan"),
        "memory" => memory(value),
        "captures" if value >> 4 == value & 15 => captured(value),
        "captures" if value >> 4 == 0 => format!("ret: {}", captured(value)),
        "captures" => format!("{}, ret: {}", captured(value >> 4), captured(value)),
        _ => value.to_string(),
    };
    format!("{keyword}({inside})")
}

/// Two bits for each kind of memory. The highest byte is a version, of which the first had no `errnomem`.
fn memory(value: u64) -> String {
    let kinds = ["argmem", "inaccessiblemem", "errnomem"];
    let kinds = &kinds[..if value >> 56 == 0 { 2 } else { 3 }];
    let access = |index: usize| ["none", "read", "write", "readwrite"][(value >> (2 * index) & 3) as usize];
    let usual = access(kinds.len());
    let unusual = kinds.iter().enumerate().filter(|&(index, _)| access(index) != usual);
    let mut parts: Vec<String> = unusual.map(|(index, kind)| format!("{kind}: {}", access(index))).collect();
    if usual != "none" || parts.is_empty() {
        parts.insert(0, usual.into());
    }
    parts.join(", ")
}

fn captured(bits: u64) -> String {
    let address = ["", "address_is_null", "address", "address"][(bits & 3) as usize];
    let provenance = ["", "read_provenance", "provenance", "provenance"][(bits >> 2 & 3) as usize];
    match (address, provenance) {
        ("", "") => "none".into(),
        (one, "") | ("", one) => one.into(),
        _ => format!("{address}, {provenance}"),
    }
}
