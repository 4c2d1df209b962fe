//! The table of processors.

use std::sync::LazyLock;

use super::Features;
use InstructionSet::*;

/// A major version of the architecture. CDNA belongs to gfx9, and from gfx1250 on to gfx12.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    Gfx6 = 6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// Processors that have the same opcodes, named after the first of them. The opcode table runs in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstructionSet {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx810,
    Gfx9Generic,
    Gfx900,
    Gfx904,
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx94Generic,
    Gfx942,
    Gfx950,
    Gfx1010,
    Gfx1013,
    Gfx1011,
    Gfx1030,
    Gfx11,
    Gfx1150,
    Gfx12,
    Gfx1250,
    Gfx1251,
}

/// Where a span of instruction sets ends if no processor has dropped what it describes.
pub(crate) const LATEST: InstructionSet = Gfx1251;

impl InstructionSet {
    pub const COUNT: usize = LATEST as usize + 1;

    const fn generation(self) -> Generation {
        match self {
            Gfx6 => Generation::Gfx6,
            Gfx7 => Generation::Gfx7,
            Gfx8 | Gfx810 => Generation::Gfx8,
            Gfx9Generic | Gfx900 | Gfx904 | Gfx906 | Gfx908 => Generation::Gfx9,
            Gfx90a | Gfx94Generic | Gfx942 | Gfx950 => Generation::Gfx9,
            Gfx1010 | Gfx1013 | Gfx1011 | Gfx1030 => Generation::Gfx10,
            Gfx11 | Gfx1150 => Generation::Gfx11,
            Gfx12 | Gfx1250 | Gfx1251 => Generation::Gfx12,
        }
    }
}

/// One value of `-mcpu`.
#[derive(Debug)]
pub struct Processor {
    pub name: &'static str,
    /// Other names that llc takes, such as `tahiti`.
    pub aliases: &'static [&'static str],
    /// Products built on it.
    pub products: &'static [&'static str],
    pub generation: Generation,
    pub instruction_set: InstructionSet,
    /// The `EF_AMDGPU_MACH` field of an ELF header.
    pub elf_mach: u8,
    pub features: Features,
}

impl PartialEq for Processor {
    fn eq(&self, other: &Self) -> bool {
        self.elf_mach == other.elf_mach
    }
}

impl Eq for Processor {}

const fn row(
    name: &'static str,
    elf_mach: u8,
    instruction_set: InstructionSet,
    aliases: &'static [&'static str],
    products: &'static [&'static str],
) -> Processor {
    let (generation, features) = (instruction_set.generation(), Features::of(instruction_set));
    Processor { name, aliases, products, generation, instruction_set, elf_mach, features }
}

/// Every processor that gfxc supports, oldest first.
pub static PROCESSORS: &[Processor] = &[
    row("gfx600", 0x20, Gfx6, &["tahiti"], &["HD 7970"]).with(Features::FAST_FMA_F32),
    row("gfx601", 0x21, Gfx6, &["pitcairn", "verde"], &["HD 7870", "HD 7770"]),
    row("gfx602", 0x3a, Gfx6, &["hainan", "oland"], &["R7 240"]),
    row("gfx700", 0x22, Gfx7, &["kaveri"], &["A10-7850K"]),
    row("gfx701", 0x23, Gfx7, &["hawaii"], &["FirePro W9100"]).with(Features::FAST_FMA_F32),
    row("gfx702", 0x24, Gfx7, &[], &["R9 290X", "R9 390"]).with(Features::FAST_FMA_F32).with(Features::LDS_16_BANKS),
    row("gfx703", 0x25, Gfx7, &["kabini", "mullins"], &["A4-5000"]).with(Features::LDS_16_BANKS),
    row("gfx704", 0x26, Gfx7, &["bonaire"], &["HD 7790", "R7 260X"]),
    row("gfx705", 0x3b, Gfx7, &[], &[]).with(Features::LDS_16_BANKS),
    row("gfx801", 0x28, Gfx8, &["carrizo"], &["FX-8800P"]).with(Features::FAST_FMA_F32).with(Features::XNACK),
    row("gfx802", 0x29, Gfx8, &["iceland", "tonga"], &["R9 285", "R9 380"]).with(Features::SGPR_INIT_BUG),
    row("gfx805", 0x3c, Gfx8, &["tongapro"], &["FirePro S7150"]).with(Features::SGPR_INIT_BUG),
    row(
        "gfx803",
        0x2a,
        Gfx8,
        &["fiji", "polaris10", "polaris11"],
        &["R9 Fury X", "RX 480", "RX 560", "RX 570", "RX 580"],
    ),
    row("gfx810", 0x2b, Gfx810, &["stoney"], &["A9-9410"]),
    row("gfx9-generic", 0x51, Gfx9Generic, &[], &[]),
    row("gfx900", 0x2c, Gfx900, &[], &["RX Vega 64", "MI25"]),
    row("gfx902", 0x2d, Gfx900, &[], &["Ryzen 5 2400G"]),
    row("gfx909", 0x31, Gfx900, &[], &[]),
    row("gfx90c", 0x32, Gfx900, &[], &["Ryzen 7 4700G", "Ryzen 7 5700G"]),
    row("gfx904", 0x2e, Gfx904, &[], &["Pro Vega 20"]),
    row("gfx906", 0x2f, Gfx906, &[], &["Radeon VII", "MI50", "MI60"]),
    row("gfx908", 0x30, Gfx908, &[], &["MI100"]),
    row("gfx90a", 0x3f, Gfx90a, &[], &["MI210", "MI250", "MI250X"]),
    row("gfx9-4-generic", 0x5f, Gfx94Generic, &[], &[]),
    row("gfx942", 0x4c, Gfx942, &[], &["MI300X", "MI300A", "MI325X"]),
    row("gfx950", 0x4f, Gfx950, &[], &["MI350X", "MI355X"]),
    row("gfx10-1-generic", 0x52, Gfx1010, &[], &[]),
    row("gfx1010", 0x33, Gfx1010, &[], &["RX 5700 XT", "RX 5600 XT"]),
    row("gfx1013", 0x42, Gfx1013, &[], &["BC-250"]),
    row("gfx1011", 0x34, Gfx1011, &[], &["Pro V520"]),
    row("gfx1012", 0x35, Gfx1011, &[], &["RX 5500 XT"]),
    row("gfx10-3-generic", 0x53, Gfx1030, &[], &[]),
    row("gfx1030", 0x36, Gfx1030, &[], &["RX 6900 XT", "RX 6800 XT"]),
    row("gfx1031", 0x37, Gfx1030, &[], &["RX 6700 XT"]),
    row("gfx1032", 0x38, Gfx1030, &[], &["RX 6600 XT"]),
    row("gfx1033", 0x39, Gfx1030, &[], &["Steam Deck"]),
    row("gfx1034", 0x3e, Gfx1030, &[], &["RX 6500 XT"]),
    row("gfx1035", 0x3d, Gfx1030, &[], &["Radeon 680M"]),
    row("gfx1036", 0x45, Gfx1030, &[], &["Ryzen 9 7950X"]),
    row("gfx11-generic", 0x54, Gfx11, &[], &[])
        .with(Features::USER_SGPR_INIT16_BUG)
        .with(Features::REQUIRED_EXPORT_PRIORITY)
        .with(Features::POINT_SAMPLE_ACCELERATION),
    row("gfx1100", 0x41, Gfx11, &[], &["RX 7900 XTX", "RX 7900 XT", "Pro W7900"])
        .with(Features::USER_SGPR_INIT16_BUG)
        .with(Features::LARGE_VGPR_FILE),
    row("gfx1101", 0x46, Gfx11, &[], &["RX 7800 XT", "RX 7700 XT"]).with(Features::LARGE_VGPR_FILE),
    row("gfx1102", 0x47, Gfx11, &[], &["RX 7600"]).with(Features::USER_SGPR_INIT16_BUG),
    row("gfx1103", 0x44, Gfx11, &[], &["Radeon 780M"]),
    row("gfx1150", 0x43, Gfx1150, &[], &["Radeon 890M"]).with(Features::POINT_SAMPLE_ACCELERATION),
    row("gfx1151", 0x4a, Gfx1150, &[], &["Radeon 8060S", "Ryzen AI Max+ 395"])
        .with(Features::LARGE_VGPR_FILE)
        .with(Features::POINT_SAMPLE_ACCELERATION),
    row("gfx1152", 0x55, Gfx1150, &[], &["Radeon 860M"]).with(Features::POINT_SAMPLE_ACCELERATION),
    row("gfx1153", 0x58, Gfx1150, &[], &[]),
    row("gfx12-generic", 0x59, Gfx12, &[], &[]),
    row("gfx1200", 0x48, Gfx12, &[], &["RX 9060 XT"]),
    row("gfx1201", 0x4e, Gfx12, &[], &["RX 9070 XT", "RX 9070", "AI Pro R9700"]),
    row("gfx1250", 0x49, Gfx1250, &[], &["MI450", "MI455X"]),
    row("gfx1251", 0x5a, Gfx1251, &[], &[]),
];

const LLVM_FEATURES: &str = include_str!("../../tables/llvm_features.txt");

/// Each feature name, with the runs of processors that have it.
fn llvm_feature_rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    LLVM_FEATURES.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once(' ').unwrap_or((line, "")))
}

/// Every name that LLVM takes in `-mattr` and `target-features`.
pub fn llvm_feature_names() -> impl Iterator<Item = &'static str> {
    llvm_feature_rows().map(|(name, _)| name)
}

impl Processor {
    const fn with(mut self, features: Features) -> Self {
        self.features = self.features.union(features);
        self
    }

    /// Looks up a name or an alias.
    pub fn by_name(name: &str) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| processor.name == name || processor.aliases.contains(&name))
    }

    pub fn by_elf_mach(mach: u8) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|processor| processor.elf_mach == mach)
    }

    /// Whether it stands for a family. Such code objects need version 6.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// Major version, minor version and stepping; a generic target has those of its family.
    pub fn version(&self) -> (u32, u32, u32) {
        let major = self.generation as u32;
        let digits = &self.name[if major < 10 { 4 } else { 5 }..];
        let mut digits = digits.trim_end_matches("-generic").chars().filter_map(|digit| digit.to_digit(16));
        (major, digits.next().unwrap_or(0), digits.next().unwrap_or(0))
    }

    /// Whether LLVM turns the feature on for this processor. `None` if LLVM has no such feature.
    pub fn implies(&self, feature: &str) -> Option<bool> {
        // Clang names dozens of features on each function.
        static SORTED_ROWS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| llvm_feature_rows().collect());
        let at = SORTED_ROWS.binary_search_by_key(&feature, |row| row.0).ok()?;
        Some(self.is_in(SORTED_ROWS[at].1))
    }

    fn is_in(&self, runs: &str) -> bool {
        // Most names start alike, and their last letters tell them apart without a call.
        let last = |name: &str| name.as_bytes().last_chunk::<2>().copied();
        let is_named = |row: &Processor, name: &str| last(row.name) == last(name) && row.name == name;
        let place = |name: &str| PROCESSORS.iter().position(|row| is_named(row, name)).unwrap_or(PROCESSORS.len());
        let own = place(self.name);
        runs.split_ascii_whitespace().any(|run| match run.bytes().position(|byte| byte == b'.') {
            None => run == self.name,
            Some(dots) => place(&run[..dots]) <= own && (run.ends_with('.') || own <= place(&run[dots + 2..])),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_finds_every_feature_and_nothing_else() {
        let processor = &PROCESSORS[PROCESSORS.len() / 2];
        for (name, runs) in llvm_feature_rows() {
            assert_eq!(processor.implies(name), Some(processor.is_in(runs)), "{name}");
        }
        for name in ["", "#", "0", "dot", "zzz"] {
            assert_eq!(processor.implies(name), None, "{name}");
        }
    }
}
