//! Generates image accesses, and in pixel shaders the derivatives that need helper lanes.

use gfxc_ir::Type;

use super::Variable;
use super::flow::Generator;

/// An intrinsic's name, its shape as a descriptor states it before gfx10, and the length of its address.
type Operation = (&'static str, u32, usize);

const LOADS: [Operation; 3] = [("load.1d", 8, 1), ("load.2d", 9, 2), ("load.mip.2darray", 13, 4)];
const EXPLICIT_SAMPLES: [Operation; 5] = [
    ("sample.lz.2d", 9, 2),
    ("sample.l.3d", 10, 4),
    ("sample.c.lz.2d", 9, 3),
    ("sample.d.2d", 9, 6),
    ("gather4.lz.2d", 9, 2),
];
const IMPLICIT_SAMPLES: [Operation; 5] = [
    ("sample.1d", 8, 1),
    ("sample.2d", 9, 2),
    ("sample.cl.cube", 11, 4),
    ("sample.c.2darray", 13, 4),
    ("gather4.2d", 9, 2),
];

const SAMPLER: &str = "<4 x i32> <i32 1, i32 2, i32 3, i32 4>, i1 false";

/// The first word tells images apart. Those that are read are never written.
fn image(first_word: &str, shape: u32) -> String {
    let rest = format!("<i32 0, i32 5, i32 6, i32 {}, i32 7, i32 8, i32 9, i32 10>", (shape << 28) as i32);
    format!("$ti = insertelement <8 x i32> {rest}, i32 {first_word}, i32 0\n")
}

impl Generator<'_> {
    pub fn access_image(&mut self) {
        if self.rng.percent(25) {
            return self.store_texel();
        }
        let operation = if self.rng.percent(40) { self.rng.pick(&LOADS) } else { self.rng.pick(&EXPLICIT_SAMPLES) };
        let mut operands: Vec<_> = (0..operation.2).map(|_| self.value(Type::I32, false)).collect();
        // An image that differs between lanes takes a loop.
        let is_uniform = self.rng.percent(75);
        operands.push(self.value(Type::I32, is_uniform));
        self.read_image(operation, &operands);
    }

    /// Only where all lanes are together. Helper lanes store nothing, so its operands are fresh inputs.
    pub fn take_derivatives(&mut self) {
        let operation = self.rng.pick(&IMPLICIT_SAMPLES);
        let operands: Vec<_> = (0..=operation.2).map(|index| self.fresh_input(index == operation.2)).collect();
        self.read_image(operation, &operands);
    }

    pub fn demote(&mut self) {
        let stays = self.condition();
        self.emit(None, &[stays], "call void @llvm.amdgcn.wqm.demote(i1 $0)".into());
    }

    fn fresh_input(&mut self, is_uniform: bool) -> Variable {
        let variable = self.variable(Type::I32);
        self.load_input(variable, is_uniform);
        variable
    }

    /// The last operand picks the image.
    fn read_image(&mut self, (name, shape, length): Operation, operands: &[Variable]) {
        let is_load = name.starts_with("load");
        let mut template = format!("$tw = and i32 ${length}, 3\n{}", image("$tw", shape));
        let mut address = String::new();
        for index in 0..length {
            template += &format!("$ta{index} = and i32 ${index}, 7\n");
            if !is_load {
                template += &format!("$tf{index} = uitofp i32 $ta{index} to float\n");
            }
            address += &format!("{}{index}, ", if is_load { "i32 $ta" } else { "float $tf" });
        }
        let (types, sampler) = match name {
            _ if is_load => ("i32.v8i32", String::new()),
            "sample.d.2d" => ("f32.f32.v8i32.v4i32", format!("{SAMPLER}, ")),
            _ => ("f32.v8i32.v4i32", format!("{SAMPLER}, ")),
        };
        let channels = if name.starts_with("gather") { 1 << self.rng.below(4) } else { 15 };
        let [first, second] = [(); 2].map(|()| self.rng.below(4));
        template += &format!(
            "$tv = call <4 x float> @llvm.amdgcn.image.{name}.v4f32.{types}(i32 {channels}, {address}\
             <8 x i32> $ti, {sampler}i32 0, i32 0)\n\
             $tx = extractelement <4 x float> $tv, i32 {first}\n\
             $ty = extractelement <4 x float> $tv, i32 {second}\n\
             $ts = fsub float $tx, $ty\n\
             $r = fmul float $ts, 4096.0"
        );
        let result = self.variable(Type::Float);
        self.emit(Some(result), operands, template);
        self.assign_to_any(result);
    }

    /// Each lane has its own column.
    fn store_texel(&mut self) {
        let (data, channel, row) = (self.value(Type::Float, false), 1 << self.rng.below(4), self.rng.below(4));
        let call = format!(
            "call void @llvm.amdgcn.image.store.2d.f32.i32.v8i32(float $0, i32 {channel}, i32 %id, i32 {row}, \
             <8 x i32> $ti, i32 0, i32 0)"
        );
        self.emit(None, &[data], image("4", 9) + &call);
    }
}
