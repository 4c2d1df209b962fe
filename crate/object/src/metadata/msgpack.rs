//! MessagePack, in its shortest forms.

use super::{MAX_DEPTH, Value};

impl Value {
    pub(crate) fn to_msgpack(&self) -> Vec<u8> {
        let mut out = Vec::new();
        write(self, &mut out);
        out
    }

    pub fn from_msgpack(mut bytes: &[u8]) -> Result<Value, &'static str> {
        read(&mut bytes, 0)
    }
}

/// Writes the first of the tags whose size (1, 2, 4 or 8 bytes, from `first_size` on) holds `bits` bits, then the value.
fn sized(first_tag: u8, first_size: usize, bits: u32, value: u64, out: &mut Vec<u8>) {
    let size = (bits as usize).div_ceil(8).next_power_of_two().max(first_size);
    out.push(first_tag + (size / first_size).ilog2() as u8);
    out.extend(&value.to_be_bytes()[8 - size..]);
}

fn header(short_tag: u8, short_limit: usize, long_tag: u8, first_size: usize, length: usize, out: &mut Vec<u8>) {
    if length < short_limit {
        out.push(short_tag | length as u8);
    } else {
        sized(long_tag, first_size, length.ilog2() + 1, length as u64, out);
    }
}

fn write(value: &Value, out: &mut Vec<u8>) {
    match *value {
        Value::Nil => out.push(0xc0),
        Value::Bool(flag) => out.push(0xc2 + u8::from(flag)),
        Value::UInt(number @ 0..128) => out.push(number as u8),
        Value::UInt(number) => sized(0xcc, 1, number.ilog2() + 1, number, out),
        Value::Int(number @ -32..128) => out.push(number as u8),
        Value::Int(number) => sized(0xd0, 1, 65 - number.leading_ones().max(1), number as u64, out),
        Value::Float(bits) => sized(0xca, 4, 64, bits, out),
        Value::String(ref text) => {
            header(0xa0, 32, 0xd9, 1, text.len(), out);
            out.extend(text.as_bytes());
        }
        Value::Array(ref items) => {
            header(0x90, 16, 0xdc, 2, items.len(), out);
            items.iter().for_each(|item| write(item, out));
        }
        Value::Map(ref entries) => {
            header(0x80, 16, 0xde, 2, entries.len(), out);
            entries.iter().flat_map(|(key, value)| [key, value]).for_each(|item| write(item, out));
        }
    }
}

fn take<'a>(bytes: &mut &'a [u8], count: u64) -> Result<&'a [u8], &'static str> {
    usize::try_from(count).ok().and_then(|count| bytes.split_off(..count)).ok_or("the MessagePack data is cut short")
}

fn number(bytes: &mut &[u8], size: u64) -> Result<u64, &'static str> {
    Ok(take(bytes, size)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

fn read(bytes: &mut &[u8], depth: usize) -> Result<Value, &'static str> {
    if depth > MAX_DEPTH {
        return Err("the MessagePack data is nested too deeply");
    }
    let tag = number(bytes, 1)?;
    let length = match tag {
        0x80..0xa0 => tag & 15,
        0xa0..0xc0 => tag & 31,
        0xd9..=0xdb => number(bytes, 1 << (tag - 0xd9))?,
        0xdc..=0xdf => number(bytes, 2 << (tag & 1))?,
        _ => 0,
    };
    Ok(match tag {
        0..0x80 | 0xe0.. => Value::integer((tag as i8).into()),
        0xc0 => Value::Nil,
        0xc2 | 0xc3 => Value::Bool(tag == 0xc3),
        0xca => Value::Float(f64::from(f32::from_bits(number(bytes, 4)? as u32)).to_bits()),
        0xcb => Value::Float(number(bytes, 8)?),
        0xcc..=0xcf => Value::UInt(number(bytes, 1 << (tag - 0xcc))?),
        0xd0..=0xd3 => {
            let spare = 64 - (8 << (tag - 0xd0));
            Value::integer((number(bytes, 1 << (tag - 0xd0))? << spare) as i64 >> spare)
        }
        0xa0..0xc0 | 0xd9..=0xdb => Value::String(String::from_utf8_lossy(take(bytes, length)?).into_owned()),
        0x90..0xa0 | 0xdc | 0xdd => {
            Value::Array((0..length).map(|_| read(bytes, depth + 1)).collect::<Result<_, _>>()?)
        }
        0x80..0x90 | 0xde | 0xdf => {
            let mut entries = Vec::new();
            for _ in 0..length {
                entries.push((read(bytes, depth + 1)?, read(bytes, depth + 1)?));
            }
            Value::map(entries)
        }
        _ => return Err("the MessagePack data holds a binary or extension value, which metadata cannot"),
    })
}
