//! Runs machine code on the inputs of a launch file.

use std::collections::BTreeMap;

use gfxc_ir::{CallConv, Module};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::Stop;
use crate::hardware::bits::ones;
use crate::hardware::lanes::Lanes;
use crate::launch::{Element, Launch};
use crate::layout;
use crate::lint::Finding;
use crate::machine::Log;
use crate::machine::dispatch::entry::{Entry, Source};
use crate::machine::dispatch::{Conditions, simulate};
use crate::machine::memory::{Byte, join};
use crate::machine::step::Code;
use crate::machine::watch::Watcher;
use crate::program::Program;

/// A run that takes more instructions than this is taken to be endless.
pub(crate) const MOST_STEPS: u64 = 10_000_000;

/// What a run left. An element with undefined bits is `null`.
pub struct Output {
    /// By argument index.
    pub buffers: Vec<(usize, Numbers)>,
    /// For each active lane of a shader or function that returns something: a number, or a list of them.
    pub results: Vec<Value>,
    /// The most scratch memory that any lane used, in bytes.
    pub deepest_stack: u32,
    /// Executed by all waves, without waits, no-ops and hints.
    pub instructions: u64,
    /// The rules that it broke without being stopped.
    pub findings: Vec<Finding>,
}

/// A buffer's elements. They are decoded as they are read, since a JSON value takes many times the room of its number.
pub struct Numbers {
    element: Element,
    bytes: Vec<Byte>,
}

impl Numbers {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value> {
        self.bytes.chunks(self.element.size()).map(|bytes| self.element.decode(join(bytes)))
    }
}

impl Serialize for Numbers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl Output {
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Printed<'a> {
            buffers: BTreeMap<String, &'a Numbers>,
            deepest_stack: u32,
            instructions: u64,
            #[serde(skip_serializing_if = "<[Value]>::is_empty")]
            results: &'a [Value],
        }
        let Output { buffers, results, deepest_stack, instructions, .. } = self;
        let buffers = buffers.iter().map(|(index, numbers)| (index.to_string(), numbers)).collect();
        let printed = Printed { buffers, deepest_stack: *deepest_stack, instructions: *instructions, results };
        serde_json::to_string(&printed).expect("an output holds only what JSON can")
    }
}

/// `module` is the IR that `program` was compiled from. Only HSA kernels can do without it.
pub fn run(program: &Program, module: Option<&Module>, launch: &Launch) -> Result<Output, Stop> {
    run_watched(program, module, launch, None)
}

/// Like [`run`], but `watcher` follows one wave, and may pause the run there.
pub fn run_watched(
    program: &Program,
    module: Option<&Module>,
    launch: &Launch,
    mut watcher: Option<&mut Watcher>,
) -> Result<Output, Stop> {
    let source = module
        .and_then(|module| Some(Source { module, function: &module.functions[module.find_function(&launch.name)?] }));
    let entry = Entry::find(program, &launch.name, source)?;
    check_arguments(&entry, launch)?;
    watcher.iter_mut().for_each(|watcher| watcher.start(&entry));
    let (mut code, mut log) = (Code::new(program, entry.target), Log::default());
    let run = simulate(
        &mut code,
        &entry,
        launch,
        Conditions { most_steps: MOST_STEPS, models_caches: true, callees: None, watcher },
        &mut log,
    );
    let findings: Vec<_> = log.breaches.into_iter().map(|breach| Finding::new(&mut code, breach)).collect();
    let run = run.map_err(|stop| stop.with_suspect(&findings))?;

    let numbers = |element: Element, bytes: &[Byte]| {
        bytes.chunks(element.size()).map(|bytes| element.decode(join(bytes))).collect::<Vec<_>>()
    };
    let buffers = launch.buffers().map(|(index, initial)| {
        let bytes = (0..initial.len() as u64).map(|offset| run.memory.pages.get(layout::buffer(index) + offset));
        (index, Numbers { element: launch.arguments[index].element, bytes: bytes.collect() })
    });
    let lanes = Lanes(ones(launch.group_size.iter().product()) & launch.exec.unwrap_or(u64::MAX));
    let returned = source.map_or(gfxc_ir::Type::Void, |source| source.function.ret);
    let results =
        lanes.filter_map(|lane| run.results.get(lane)).filter(|bytes| !bytes.is_empty()).map(|bytes| {
            match (returned, numbers(Element::of(returned), bytes)) {
                (gfxc_ir::Type::Int(1), _) => Element::of(returned).decode(join(bytes).low(1)),
                (_, mut numbers) if numbers.len() == 1 => numbers.remove(0),
                (_, numbers) => numbers.into(),
            }
        });
    Ok(Output {
        buffers: buffers.collect(),
        results: results.collect(),
        deepest_stack: run.deepest_stack,
        instructions: run.instructions,
        findings,
    })
}

fn check_arguments(entry: &Entry, launch: &Launch) -> Result<(), Stop> {
    let sizes: Vec<u64> = match entry.source.filter(|_| entry.conv != CallConv::Kernel) {
        Some(source) => source.function.params.iter().map(|param| source.module.types.alloc_size(param.ty)).collect(),
        None => entry.arguments.explicit().map(|slot| slot.size.into()).collect(),
    };
    let (name, given) = (&launch.name, launch.arguments.len());
    if sizes.len() != given {
        return Err(Stop::NotModelled(format!(
            "`{name}` takes {} arguments, but the launch gives {given}",
            sizes.len()
        )));
    }
    let is_one_wave =
        launch.groups == [1; 3] && launch.threads_per_group(&entry.target) == u32::from(entry.target.wave_size);
    if entry.conv != CallConv::Kernel && !is_one_wave {
        return Err(Stop::NotModelled(format!("`{name}` is no kernel, so it can only be run as one wave")));
    }
    // A vector of three elements takes the room of four.
    let fits = |index: usize| (sizes[index] / 2 + 1..=sizes[index]).contains(&(launch.argument(index, 0).len() as u64));
    match (0..given).find(|&index| sizes[index] > 0 && !fits(index)) {
        Some(index) => Err(Stop::NotModelled(format!(
            "argument {index} of `{name}` has {} bytes, but the launch gives {}",
            sizes[index],
            launch.argument(index, 0).len()
        ))),
        None => Ok(()),
    }
}
