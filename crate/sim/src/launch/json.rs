//! Launch files.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Argument, Content, Element, Launch, Segment, Space};

const LARGEST_BUFFER: usize = 1 << 28;
const LARGEST_GROUP: u64 = 1024;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    kernel: String,
    #[serde(default = "one_of_each")]
    groups: [u32; 3],
    #[serde(default = "one_of_each")]
    group_size: [u32; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    exec: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dynamic_lds: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<u32>,
    #[serde(default)]
    args: Vec<FileArgument>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    memory: Vec<FileSegment>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FileArgument {
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lanes: Option<Vec<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    buffer: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    zeros: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FileSegment {
    #[serde(skip_serializing_if = "Option::is_none")]
    lds_of_group: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stack_of_lane: Option<u32>,
    address: u64,
    /// Two hexadecimal digits for each.
    bytes: String,
}

fn one_of_each() -> [u32; 3] {
    [1; 3]
}

impl Launch {
    pub fn from_json(text: &str) -> Result<Self, String> {
        let file: File = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let product = |sizes: [u32; 3]| sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
        if !(1..=LARGEST_GROUP).contains(&product(file.group_size)) {
            return Err(format!("`group_size` must give from 1 to {LARGEST_GROUP} work-items"));
        }
        if !(1..=u64::from(u32::MAX) / LARGEST_GROUP).contains(&product(file.groups)) {
            return Err(format!("`groups` must give from 1 to {} work-groups", u64::from(u32::MAX) / LARGEST_GROUP));
        }
        let arguments = file
            .args
            .iter()
            .enumerate()
            .map(|(index, argument)| argument.read().map_err(|why| format!("argument {index}: {why}")));
        Ok(Self {
            arguments: arguments.collect::<Result<_, _>>()?,
            memory: file.memory.iter().map(FileSegment::read).collect::<Result<_, _>>()?,
            exec: file.exec,
            dynamic_lds: file.dynamic_lds.unwrap_or(0),
            stack: file.stack,
            ..Self::new(&file.kernel, file.groups, file.group_size)
        })
    }

    pub fn to_json(&self) -> String {
        let file = File {
            kernel: self.name.clone(),
            groups: self.groups,
            group_size: self.group_size,
            exec: self.exec,
            dynamic_lds: (self.dynamic_lds != 0).then_some(self.dynamic_lds),
            stack: self.stack,
            args: self.arguments.iter().map(FileArgument::write).collect(),
            memory: self.memory.iter().map(FileSegment::write).collect(),
        };
        serde_json::to_string(&file).unwrap_or_default()
    }
}

impl FileArgument {
    fn read(&self) -> Result<Argument, String> {
        let element =
            Element::named(&self.r#type).ok_or("`type` must be one of i8 to i64, u8 to u64, f16, bf16, f32 and f64")?;
        let bytes = |numbers: &Value| {
            let mut bytes = Vec::new();
            let numbers = numbers.as_array().map_or(std::slice::from_ref(numbers), Vec::as_slice);
            numbers.iter().try_for_each(|number| element.encode(number, &mut bytes)).map(|()| bytes)
        };
        let content = match (&self.value, &self.lanes, &self.buffer, self.zeros) {
            (Some(value), None, None, None) => Content::Value(bytes(value)?),
            (None, Some(lanes), None, None) => Content::Lanes(lanes.iter().map(bytes).collect::<Result<_, _>>()?),
            (None, None, Some(buffer), None) => Content::Buffer(bytes(buffer)?),
            (None, None, None, Some(count)) if count <= LARGEST_BUFFER / element.size() => {
                Content::Buffer(vec![0; count * element.size()])
            }
            (None, None, None, Some(_)) => return Err(format!("a buffer can have at most {LARGEST_BUFFER} bytes")),
            _ => return Err("give exactly one of `value`, `lanes`, `buffer` and `zeros`".into()),
        };
        Ok(Argument { element, content })
    }

    fn write(argument: &Argument) -> Self {
        let element = argument.element;
        let list = |bytes: &[u8]| element.decode_all(bytes);
        let value =
            |bytes: &Vec<u8>| if bytes.len() == element.size() { list(bytes).remove(0) } else { list(bytes).into() };
        let blank = Self { r#type: element.name(), ..Self::default() };
        match &argument.content {
            Content::Value(bytes) => Self { value: Some(value(bytes)), ..blank },
            Content::Lanes(lanes) => Self { lanes: Some(lanes.iter().map(value).collect()), ..blank },
            Content::Buffer(bytes) => Self { buffer: Some(list(bytes).into()), ..blank },
        }
    }
}

impl FileSegment {
    fn read(&self) -> Result<Segment, String> {
        let space = match (self.lds_of_group, self.stack_of_lane) {
            (None, None) if self.address.checked_add(1 << 32).is_some() => Space::Global,
            (Some(group), None) if group < 1 << 16 && self.address < 1 << 20 => Space::Lds { group },
            (None, Some(lane)) if lane < 64 && self.address < 1 << 20 => Space::Private { lane },
            _ => return Err(format!("the memory at {} lies in no address space", self.address)),
        };
        let byte = |at: usize| u8::from_str_radix(self.bytes.get(at..at + 2)?, 16).ok();
        let bytes: Option<_> = (0..self.bytes.len()).step_by(2).map(byte).collect();
        Ok(Segment { space, address: self.address, bytes: bytes.ok_or("`bytes` must be pairs of hexadecimal digits")? })
    }

    fn write(segment: &Segment) -> Self {
        Self {
            lds_of_group: if let Space::Lds { group } = segment.space { Some(group) } else { None },
            stack_of_lane: if let Space::Private { lane } = segment.space { Some(lane) } else { None },
            address: segment.address,
            bytes: segment.bytes.iter().map(|byte| format!("{byte:02x}")).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_survives_being_saved() {
        let text = r#"{"kernel":"f","groups":[1,1,1],"group_size":[2,1,1],"exec":3,"args":[{"type":"f32","lanes":[0.1,"0xffc00001"]},{"type":"f16","value":["-inf","nan"]},{"type":"u64","buffer":[18446744073709551615]}],"memory":[{"stack_of_lane":1,"address":256,"bytes":"00ff"}]}"#;
        assert_eq!(Launch::from_json(text).unwrap().to_json(), text);
    }

    #[test]
    fn a_number_that_does_not_fit_is_refused() {
        let error = Launch::from_json(r#"{"kernel":"k","args":[{"type":"u8","value":256}]}"#).unwrap_err();
        assert_eq!(error, "argument 0: 256 is not a number of type u8");
    }
}
