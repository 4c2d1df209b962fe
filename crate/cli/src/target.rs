//! The flags that make a request, which all commands share.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::{Arg, Args, Command, value_parser};
use gfxc_driver::Request;
use gfxc_isa::PROCESSORS;

use crate::front_end::FrontEnd;

#[derive(Args)]
#[command(next_help_heading = "Target")]
pub struct TargetFlags {
    /// Such as amdgcn-amd-amdhsa or amdgcn-amd-amdpal
    #[arg(long, value_name = "TRIPLE", value_parser = triples(), hide_possible_values = true)]
    mtriple: Option<String>,
    /// Such as gfx942 or MI300X; `gfxc -mcpu=help` lists them
    #[arg(long, value_name = "PROCESSOR", value_parser = processors(), hide_possible_values = true)]
    mcpu: Option<String>,
    /// Features, such as +wavefrontsize64
    #[arg(long, value_name = "+A,-B")]
    mattr: Vec<String>,
    #[arg(long, hide = true, value_parser = ["amdgcn", "amdgpu"])]
    march: Option<String>,
    /// 4, 5 or 6
    #[arg(long, value_name = "N")]
    amdhsa_code_object_version: Option<u8>,
    /// 0 does not optimise; 1 to 3 all do
    #[arg(short = 'O', default_value_t = 2, value_parser = value_parser!(u8).range(0..=3))]
    level: u8,
    #[command(flatten)]
    pub front_end: FrontEnd,
}

impl TargetFlags {
    /// A request with no source yet.
    pub fn request(&self) -> Request {
        let mut request = Request::default();
        request.triple = self.mtriple.clone().unwrap_or_default();
        request.cpu = self.mcpu.clone().unwrap_or_default();
        request.mattr = self.mattr.join(",");
        request.code_object_version = self.amdhsa_code_object_version.unwrap_or(0);
        request.opt_level = self.level;
        request
    }
}

// What only the driver knows.
#[derive(Args)]
#[command(next_help_heading = "Assumptions, which change the figures and never the code")]
pub struct Assumptions {
    /// The LDS that a launch adds to each group
    #[arg(long, value_name = "BYTES")]
    dynamic_lds: Option<u32>,
    /// The work-items in a group
    #[arg(long, value_name = "N")]
    group_size: Option<u32>,
    /// The most frames of one cycle of calls that are live
    #[arg(long, value_name = "N")]
    recursion_depth: Option<u32>,
    /// All that a call through a pointer can reach
    #[arg(long, value_name = "F,G")]
    indirect_callees: Option<String>,
}

impl Assumptions {
    pub fn add_to(self, mut request: Request) -> Request {
        request.dynamic_lds_bytes = self.dynamic_lds.unwrap_or(0);
        request.group_size = self.group_size.unwrap_or(0);
        request.recursion_depth = self.recursion_depth.unwrap_or(0);
        let names = |list: String| list.split(',').filter(|name| !name.is_empty()).map(function_name).collect();
        request.indirect_callees = self.indirect_callees.map(names);
        request
    }
}

pub fn function_name(word: &str) -> String {
    word.strip_prefix('@').unwrap_or(word).into()
}

/// Takes any text, and offers these words to a shell's completion.
#[derive(Clone)]
pub struct Offered(Vec<&'static str>);

pub fn triples() -> Offered {
    Offered(vec!["amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"])
}

pub fn processors() -> Offered {
    Offered(PROCESSORS.iter().map(|processor| processor.name).collect())
}

impl TypedValueParser for Offered {
    type Value = String;

    fn parse_ref(&self, command: &Command, flag: Option<&Arg>, value: &OsStr) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}

/// For `-mcpu=help`.
pub fn list_of_processors() -> String {
    let line = |processor: &gfxc_isa::Processor| {
        let others = [processor.aliases, processor.products].concat().join(", ");
        format!("{:16} {others}", processor.name).trim_end().to_owned() + "\n"
    };
    PROCESSORS.iter().map(line).collect()
}
