//! Metadata as MessagePack, which notes hold.

use rmpv::Value as Packed;

use super::{MAX_DEPTH, Value};

impl Value {
    pub(crate) fn to_msgpack(&self) -> Vec<u8> {
        let mut out = Vec::new();
        rmpv::encode::write_value(&mut out, &pack(self)).expect("a vector takes all that is written");
        out
    }

    pub fn from_msgpack(mut bytes: &[u8]) -> Result<Value, &'static str> {
        // rmpv counts two steps for each level, and three for a string.
        match rmpv::decode::read_value_with_max_depth(&mut bytes, 2 * MAX_DEPTH + 3) {
            Ok(packed) => unpack(packed),
            Err(rmpv::decode::Error::DepthLimitExceeded) => Err("the MessagePack data is nested too deeply"),
            Err(_) => Err("the MessagePack data is cut short"),
        }
    }
}

fn pack(value: &Value) -> Packed {
    match value {
        Value::Nil => Packed::Nil,
        Value::Bool(flag) => (*flag).into(),
        Value::UInt(number) => (*number).into(),
        Value::Int(number) => (*number).into(),
        Value::Float(bits) => f64::from_bits(*bits).into(),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Packed::Array(items.iter().map(pack).collect()),
        Value::Map(entries) => Packed::Map(entries.iter().map(|(key, value)| (pack(key), pack(value))).collect()),
    }
}

fn unpack(packed: Packed) -> Result<Value, &'static str> {
    Ok(match packed {
        Packed::Nil => Value::Nil,
        Packed::Boolean(flag) => Value::Bool(flag),
        Packed::Integer(number) => number.as_u64().map_or(Value::Int(number.as_i64().unwrap_or(0)), Value::UInt),
        Packed::F32(number) => Value::Float(f64::from(number).to_bits()),
        Packed::F64(number) => Value::Float(number.to_bits()),
        Packed::String(text) => Value::String(String::from_utf8_lossy(text.as_bytes()).into_owned()),
        Packed::Array(items) => Value::Array(items.into_iter().map(unpack).collect::<Result<_, _>>()?),
        Packed::Map(entries) => {
            let entries = entries.into_iter().map(|(key, value)| Ok((unpack(key)?, unpack(value)?)));
            Value::map(entries.collect::<Result<_, &str>>()?)
        }
        Packed::Binary(_) | Packed::Ext(..) => {
            return Err("the MessagePack data holds a binary or extension value, which metadata cannot");
        }
    })
}
