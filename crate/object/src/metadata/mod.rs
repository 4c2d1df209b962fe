//! Driver metadata as a tree, in YAML and in MessagePack, and the hardware registers that it names.

mod msgpack;
pub mod registers;
mod yaml_in;
mod yaml_out;

pub use yaml_out::Style;

/// The deepest nesting that the readers take.
const MAX_DEPTH: usize = 48;

/// Variants are in the order in which LLVM sorts keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// Only negative numbers; others are `UInt`.
    Int(i64),
    UInt(u64),
    #[default]
    Nil,
    Bool(bool),
    /// The bits of an `f64`.
    Float(u64),
    String(String),
    Array(Vec<Value>),
    /// Sorted by key.
    Map(Vec<(Value, Value)>),
}

impl Value {
    /// A map of these entries. Of two with one key, the later stays.
    pub fn map(mut entries: Vec<(Value, Value)>) -> Value {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|later, earlier| later.0 == earlier.0);
        Value::Map(entries)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries().iter().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &entry.1)
    }

    /// A map's entries; of anything else, none.
    pub fn entries(&self) -> &[(Value, Value)] {
        if let Value::Map(entries) = self { entries } else { &[] }
    }

    /// An array's items; of anything else, none.
    pub fn items(&self) -> &[Value] {
        if let Value::Array(items) = self { items } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    pub fn as_u64(&self) -> Option<u64> {
        if let Value::UInt(number) = *self { Some(number) } else { None }
    }

    /// The value at `key`, added as `Nil` if it is missing. What is not a map becomes an empty one first.
    pub fn entry(&mut self, key: impl Into<Value>) -> &mut Value {
        self.entry_at(key.into())
    }

    fn entry_at(&mut self, key: Value) -> &mut Value {
        let Value::Map(entries) = self else {
            *self = Value::Map(Vec::new());
            return self.entry_at(key);
        };
        let found = entries.binary_search_by(|entry| entry.0.cmp(&key));
        let index = found.unwrap_or_else(|index| {
            entries.insert(index, (key, Value::Nil));
            index
        });
        &mut entries[index].1
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        *self.entry(key) = value.into();
    }

    /// The first item, added as `Nil` if it is missing. What is not an array becomes one first.
    pub(crate) fn first_item(&mut self) -> &mut Value {
        if self.items().is_empty() {
            *self = Value::Array(vec![Value::Nil]);
        }
        match self {
            Value::Array(items) => &mut items[0],
            other => other,
        }
    }

    fn integer(number: i64) -> Value {
        u64::try_from(number).map_or(Value::Int(number), Value::UInt)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.to_string())
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Value {
        Value::UInt(number.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<&[u32]> for Value {
    fn from(numbers: &[u32]) -> Value {
        Value::Array(numbers.iter().map(|&number| number.into()).collect())
    }
}
