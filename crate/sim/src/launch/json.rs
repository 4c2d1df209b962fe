//! Launch files.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Argument, Content, Element, Launch, Segment, Space};
use crate::hardware::cluster;

/// The bytes of all `zeros` together.
const MOST_ZEROS: usize = 64 << 20;
const LARGEST_GROUP: u64 = 1024;
const MOST_GROUPS: u64 = 1 << 16;
/// Bytes for each lane; no processor has more.
const LARGEST_STACK: u32 = 2 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    kernel: String,
    #[serde(default = "one_of_each")]
    groups: [u32; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    first_group: Option<u16>,
    #[serde(default = "one_of_each")]
    group_size: [u32; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<[u32; 3]>,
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

/// Python and JavaScript print numbers that JSON does not have.
fn explain(error: &serde_json::Error, text: &str) -> String {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
    if ["NaN", "Infinity", "-Infinity"].iter().any(|word| rest.starts_with(word)) {
        return format!("{error}; write \"nan\", \"inf\" or \"-inf\", in quotes");
    }
    error.to_string()
}

impl Launch {
    pub fn from_json(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{feff}');
        let file: File = serde_json::from_str(text).map_err(|error| explain(&error, text))?;
        let product = |sizes: [u32; 3]| sizes.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
        if !(1..=LARGEST_GROUP).contains(&product(file.group_size)) {
            return Err(format!("`group_size` must give from 1 to {LARGEST_GROUP} work-items"));
        }
        if !(1..=MOST_GROUPS).contains(&product(file.groups)) {
            return Err(format!("`groups` must give from 1 to {MOST_GROUPS} work-groups"));
        }
        if file.cluster.is_some_and(|shape| !cluster::is_valid_shape(shape)) {
            return Err(format!("`cluster` must give from 1 to {} work-groups", cluster::MOST_GROUPS));
        }
        if file.stack > Some(LARGEST_STACK) {
            return Err(format!("`stack` is beyond the limit of {LARGEST_STACK} bytes"));
        }
        let mut zeros_left = MOST_ZEROS;
        let arguments =
            file.args.iter().enumerate().map(|(index, argument)| {
                argument.read(&mut zeros_left).map_err(|why| format!("argument {index}: {why}"))
            });
        Ok(Self {
            arguments: arguments.collect::<Result<_, _>>()?,
            memory: file.memory.iter().map(FileSegment::read).collect::<Result<_, _>>()?,
            cluster: file.cluster,
            exec: file.exec,
            first_group: file.first_group.unwrap_or(0),
            dynamic_lds: file.dynamic_lds.unwrap_or(0),
            stack: file.stack,
            ..Self::new(&file.kernel, file.groups, file.group_size)
        })
    }

    pub fn to_json(&self) -> String {
        let file = File {
            kernel: self.name.clone(),
            groups: self.groups,
            first_group: (self.first_group != 0).then_some(self.first_group),
            group_size: self.group_size,
            cluster: self.cluster,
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
    fn read(&self, zeros_left: &mut usize) -> Result<Argument, String> {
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
            (None, None, None, Some(count)) if count <= *zeros_left / element.size() => {
                *zeros_left -= count * element.size();
                Content::Buffer(vec![0; count * element.size()])
            }
            (None, None, None, Some(_)) => {
                return Err(format!("the buffers pass the limit of {} MiB", MOST_ZEROS >> 20));
            }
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
    fn a_file_may_come_from_windows_or_from_python() {
        let plain = Launch::from_json(r#"{"kernel":"k","args":[{"type":"i32","value":7}]}"#).unwrap();
        let varied = "\u{feff}{\r\n\"args\": [{\"value\": 7.0, \"type\": \"i32\"}],\r\n\"kernel\": \"k\"}\r\n";
        assert_eq!(Launch::from_json(varied), Ok(plain));
        for word in ["NaN", "Infinity", "-Infinity"] {
            let error = Launch::from_json(&format!(r#"{{"args":[{{"value":{word}}}]}}"#)).unwrap_err();
            assert!(error.ends_with("in quotes"), "{error}");
        }
    }

    #[test]
    fn a_launch_beyond_a_limit_is_refused() {
        for (field, limit) in [
            (r#""groups":[4096,4096,1]"#, "65536 work-groups"),
            (r#""stack":4294967295"#, "limit of 2097152 bytes"),
            (r#""args":[{"type":"u8","zeros":9},{"type":"u8","zeros":67108860}]"#, "limit of 64 MiB"),
        ] {
            let error = Launch::from_json(&format!(r#"{{"kernel":"k",{field}}}"#)).unwrap_err();
            assert!(error.contains(limit), "{error}");
        }
    }

    #[test]
    fn a_number_that_does_not_fit_is_refused() {
        let error = Launch::from_json(r#"{"kernel":"k","args":[{"type":"u8","value":256}]}"#).unwrap_err();
        assert_eq!(error, "argument 0: 256 is not a number of type u8");
    }
}
