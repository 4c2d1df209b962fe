//! Processors, and the modes that code is compiled for.

mod features;
mod flags;
mod limits;
mod processor;
mod switches;

pub use flags::Features;
pub(crate) use processor::LATEST;
pub use processor::{Generation, InstructionSet, PROCESSORS, Processor, llvm_feature_names};
pub use switches::{FeatureError, Treatment};

/// The state of `xnack` or `sramecc`, numbered as in an ELF header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    Unsupported,
    /// The code must run either way.
    Any,
    Off,
    On,
}

impl Setting {
    pub fn may_be_on(self) -> bool {
        matches!(self, Setting::Any | Setting::On)
    }

    /// Chooses a state, unless the processor has no such mode.
    pub fn set(&mut self, on: bool) {
        if *self != Setting::Unsupported {
            *self = if on { Setting::On } else { Setting::Off };
        }
    }
}

/// A processor, with the features and modes that were chosen for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    pub processor: &'static Processor,
    /// 32 or 64.
    pub wave_size: u8,
    pub xnack: Setting,
    pub sramecc: Setting,
    /// A work-group stays on one compute unit rather than a work-group processor. It matters from gfx10 on.
    pub cumode: bool,
    /// A wave starts with one block of VGPRs, and asks for others with `s_alloc_vgpr`. Only gfx12 has this mode.
    pub dynamic_vgprs: bool,
    /// The size of such a block: 16 or 32.
    pub dynamic_vgpr_block: u8,
    /// The processor's own, as [`Target::set_feature`] has changed them.
    pub features: Features,
    /// A bit for each optional instruction set that was turned off.
    pub withheld_sets: u128,
}

impl Target {
    /// The processor in llc's default modes.
    pub fn new(processor: &'static Processor) -> Target {
        let has = |feature| processor.features.contains(feature);
        let setting = |feature| if has(feature) { Setting::Any } else { Setting::Unsupported };
        Target {
            processor,
            wave_size: if has(Features::WAVE32) { 32 } else { 64 },
            xnack: setting(Features::XNACK),
            sramecc: setting(Features::SRAMECC),
            dynamic_vgprs: false,
            dynamic_vgpr_block: 16,
            cumode: has(Features::WAVE32) && !has(Features::WGP_MODE),
            features: processor.features,
            withheld_sets: 0,
        }
    }

    /// Reads a processor's name, or a target ID such as `gfx90a:xnack+`.
    pub fn from_id(id: &str) -> Option<Target> {
        let mut parts = id.split(':');
        let mut target = Target::new(Processor::by_name(parts.next()?)?);
        for part in parts {
            match part {
                "xnack+" | "xnack-" => target.xnack.set(part.ends_with('+')),
                "sramecc+" | "sramecc-" => target.sramecc.set(part.ends_with('+')),
                _ => return None,
            }
        }
        Some(target)
    }

    /// The target ID, such as `gfx90a:sramecc-:xnack+`.
    pub fn id(&self) -> String {
        let mut id = self.processor.name.to_string();
        for (name, setting) in [(":sramecc", self.sramecc), (":xnack", self.xnack)] {
            if matches!(setting, Setting::On | Setting::Off) {
                id.push_str(name);
                id.push(if setting == Setting::On { '+' } else { '-' });
            }
        }
        id
    }

    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    #[inline]
    pub fn generation(&self) -> Generation {
        self.processor.generation
    }

    #[inline]
    pub fn is_wave32(&self) -> bool {
        self.wave_size == 32
    }

    /// How many SGPRs a lane mask takes.
    #[inline]
    pub fn mask_dwords(&self) -> u8 {
        self.wave_size / 32
    }
}
