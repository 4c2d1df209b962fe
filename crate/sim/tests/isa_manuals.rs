//! Both judges compute an `llvm.amdgcn` intrinsic with the same code, so here it is held against a third: layouts and
//! values worked out from AMD's CDNA and RDNA ISA manuals, and from the OCP's specifications of small floats.

mod support;

use gfxc_sim::{Launch, Verdict};
use serde_json::{Value, json};

/// Runs llc's code for `call` with a value of each argument for each lane, and gives each lane's result. The
/// interpreter must agree. The arguments are `%a`, `%b` and so on, each with its IR type and its type in a launch.
fn results(target: &str, result: &str, call: &str, arguments: &[(&str, &str, Vec<Value>)]) -> Vec<Value> {
    let parameters: Vec<_> = arguments.iter().zip('a'..).map(|((ty, ..), name)| format!("{ty} %{name}")).collect();
    let ir = format!(
        "define {result} @f({}) {{\n%r = call {result} @llvm.amdgcn.{call}\nret {result} %r\n}}",
        parameters.join(", ")
    );
    let args: Vec<_> = arguments.iter().map(|(_, element, lanes)| json!({ "type": element, "lanes": lanes })).collect();
    let launch = json!({ "kernel": "f", "group_size": [arguments[0].2.len(), 1, 1], "args": args });
    let (module, program) = (support::module(&ir), support::compiled_by_llc(&ir, target));
    let launch = Launch::from_json(&launch.to_string()).unwrap();
    let verdict = gfxc_sim::check_launch(&module, &program, module.find_function("f").unwrap(), &launch).verdict;
    assert!(matches!(verdict, Verdict::Agree), "{call}: {verdict}");
    gfxc_sim::run(&program, Some(&module), &launch).unwrap().results
}

/// The lanes that hold an element of a matrix, and its index in each.
type Layout = fn(usize, usize) -> (Vec<usize>, usize);

fn a(row: usize, k: usize) -> f64 {
    ((row * 5 + k * 3 + row * k) % 7) as f64 - 3.0
}

fn b(k: usize, column: usize) -> f64 {
    ((k * 2 + column * 3 + k * column / 2) % 5) as f64 - 2.0
}

fn spread(
    lanes: usize,
    [rows, columns]: [usize; 2],
    layout: Layout,
    element: impl Fn(usize, usize) -> f64,
) -> Vec<Value> {
    let mut registers = vec![Vec::new(); lanes];
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        let (holders, item) = layout(row, column);
        for lane in holders {
            let length = registers[lane].len().max(item + 1);
            registers[lane].resize(length, 0.0);
            registers[lane][item] = element(row, column);
        }
    }
    registers.into_iter().map(|items| json!(items)).collect()
}

/// `types` are those of a factor and of the result; B is laid out as A's transpose.
#[track_caller]
fn multiplies(
    target: &str,
    name: &str,
    types: [(&str, &str); 2],
    [lanes, size, depth]: [usize; 3],
    factor: Layout,
    result: Layout,
) {
    let [(input, input_element), (output, output_element)] = types;
    let c = |row: usize, column: usize| (row * size + column) as f64;
    let arguments = [
        (input, input_element, spread(lanes, [size, depth], factor, a)),
        (input, input_element, spread(lanes, [size, depth], factor, |column, k| b(k, column))),
        (output, output_element, spread(lanes, [size, size], result, c)),
    ];
    let controls = if name.starts_with("mfma") { ", i32 0, i32 0, i32 0" } else { "" };
    let got = results(target, output, &format!("{name}({input} %a, {input} %b, {output} %c{controls})"), &arguments);
    let d = |row, column| c(row, column) + (0..depth).map(|k| a(row, k) * b(k, column)).sum::<f64>();
    assert_eq!(got, spread(lanes, [size, size], result, d), "{name}");
}

const HALVES: (&str, &str) = ("<4 x half>", "f16");
const RESULT_16X16: Layout = |row, column| (vec![column + 16 * (row / 4)], row % 4);

#[test]
fn mfma_layouts() {
    let result_32x32: Layout = |row, column| (vec![column + 32 * (row / 4 % 2)], row % 4 + 4 * (row / 8));
    let (four, sixteen) = (("<4 x float>", "f32"), ("<16 x float>", "f32"));
    multiplies(
        "gfx90a",
        "mfma.f32.32x32x8f16",
        [HALVES, sixteen],
        [64, 32, 8],
        |row, k| (vec![row + 32 * (k / 4)], k % 4),
        result_32x32,
    );
    multiplies(
        "gfx942",
        "mfma.f32.16x16x16f16",
        [HALVES, four],
        [64, 16, 16],
        |row, k| (vec![row + 16 * (k / 4)], k % 4),
        RESULT_16X16,
    );
    multiplies(
        "gfx908",
        "mfma.f32.32x32x2f32",
        [("float", "f32"), sixteen],
        [64, 32, 2],
        |row, k| (vec![row + 32 * k], 0),
        result_32x32,
    );
    let wide = [("<8 x half>", "f16"), four];
    multiplies(
        "gfx950",
        "mfma.f32.16x16x32.f16",
        wide,
        [64, 16, 32],
        |row, k| (vec![row + 16 * (k / 8)], k % 8),
        RESULT_16X16,
    );
    let doubles = [("double", "f64"), ("<4 x double>", "f64")];
    let interleaved: Layout = |row, column| (vec![column + 16 * (row % 4)], row / 4);
    multiplies("gfx90a", "mfma.f64.16x16x4f64", doubles, [64, 16, 4], |row, k| (vec![row + 16 * k], 0), interleaved);
}

#[test]
fn wmma_layouts() {
    let (name, eight) = ("wmma.f32.16x16x16.f16", ("<8 x float>", "f32"));
    let alternating: Layout = |row, column| (vec![column + 16 * (row % 2)], row / 2);
    multiplies(
        "gfx1100",
        name,
        [("<16 x half>", "f16"), eight],
        [32, 16, 16],
        |row, k| (vec![row, row + 16], k),
        alternating,
    );
    let in_fours: Layout = |row, k| (vec![row + 16 * (k / 4 % 2)], k % 4 + 4 * (k / 8));
    let in_halves: Layout = |row, column| (vec![column + 16 * (row / 8)], row % 8);
    multiplies("gfx1201", name, [("<8 x half>", "f16"), eight], [32, 16, 16], in_fours, in_halves);
}

#[test]
fn a_sparse_product_takes_two_of_every_four() {
    // Even rows keep columns 0 and 2 of each four, and odd rows 1 and 3. Those are the second set of indices.
    let column_of = |row: usize, kept: usize| kept / 2 * 4 + kept % 2 * 2 + row % 2;
    let indices = (0..64).map(|lane| json!(if lane % 2 == 0 { 0x8800 } else { 0xdd00 })).collect();
    let arguments = [
        ("<4 x half>", "f16", spread(64, [16, 16], |row, kept| (vec![row + 16 * (kept / 4)], kept % 4), a)),
        (
            "<8 x half>",
            "f16",
            spread(64, [16, 32], |column, k| (vec![column + 16 * (k / 8)], k % 8), |column, k| b(k, column)),
        ),
        ("i32", "i32", indices),
    ];
    let call =
        "smfmac.f32.16x16x32.f16(<4 x half> %a, <8 x half> %b, <4 x float> zeroinitializer, i32 %c, i32 0, i32 1)";
    let d = |row, column| (0..16).map(|kept| a(row, kept) * b(column_of(row, kept), column)).sum::<f64>() + 0.0;
    assert_eq!(results("gfx942", "<4 x float>", call, &arguments), spread(64, [16, 16], RESULT_16X16, d));
}

#[test]
fn a_scale_serves_32_elements_of_one_row() {
    // In fp4, 0x3 is 1.5 and 0xc is -2. Byte 1 of a lane's scale is 2^(lane / 16), and doubles again in odd rows.
    let all = |dword: u32| vec![json!([dword, dword, dword, dword]); 64];
    let scales = (0..64).map(|lane| json!((127 + lane / 16 + lane % 2) << 8)).collect();
    let arguments = [
        ("<4 x i32>", "u32", all(0x3333_3333)),
        ("<4 x i32>", "u32", all(0xcccc_cccc)),
        ("i32", "u32", scales),
        ("i32", "u32", vec![json!(126); 64]),
    ];
    let call = "mfma.scale.f32.16x16x128.f8f6f4(<4 x i32> %a, <4 x i32> %b, <4 x float> zeroinitializer, i32 4, i32 4, i32 1, i32 %c, i32 0, i32 %d)";
    let d = |row: usize, _| 32.0 * 1.5 * -2.0 * 0.5 * (1.0 + 2.0 + 4.0 + 8.0) * (1 + row % 2) as f64;
    assert_eq!(results("gfx950", "<4 x float>", call, &arguments), spread(64, [16, 16], RESULT_16X16, d));
}

#[track_caller]
fn converts(target: &str, result: &str, call: &str, (ty, element): (&str, &str), pairs: Value) {
    let (inputs, expected): (Vec<_>, Vec<_>) =
        pairs.as_array().unwrap().iter().map(|pair| (pair[0].clone(), pair[1].clone())).unzip();
    assert_eq!(results(target, result, call, &[(ty, element, inputs)]), expected, "{call} on {target}");
}

#[test]
fn conversions() {
    let (float, word) = (("float", "f32"), ("i32", "u32"));
    // E4M3 has a bias of 7, and of 8 on gfx942. 17 and 19 lie halfway between two values, and go to the even one.
    let to_fp8 = "cvt.pk.fp8.f32(float %a, float 0.0, i32 0, i1 false)";
    converts(
        "gfx1201",
        "i32",
        to_fp8,
        float,
        json!([[1, 0x38], [448, 0x7e], [-0.001953125, 0x81], [17, 0x58], [19, 0x5a]]),
    );
    converts("gfx942", "i32", to_fp8, float, json!([[1, 0x40], [240, 0x7f], [-0.0009765625, 0x81], [-0.0, 0]]));
    let to_bf8 = "cvt.pk.bf8.f32(float 0.0, float %a, i32 4660, i1 true)";
    converts("gfx950", "i32", to_bf8, float, json!([[1, 0x3c00_1234], [57344, 0x7b00_1234], ["inf", 0x7c00_1234]]));
    converts("gfx950", "float", "cvt.f32.fp8(i32 %a, i32 2)", word, json!([[0x7e_0000, 448.0], [0xb8_0000, -1.0]]));
    converts("gfx942", "float", "cvt.f32.bf8(i32 %a, i32 1)", word, json!([[0x4000, 1.0], [0x7f00, 57344.0]]));
    converts("gfx1201", "<2 x float>", "cvt.pk.f32.fp8(i32 %a, i1 true)", word, json!([[0x4038_0000, [1.0, 2.0]]]));
    // E2M1 counts 0, 0.5, 1, 1.5, 2, 3, 4, 6.
    let from_fp4 = "cvt.scalef32.pk.f32.fp4(i32 %a, float 2.0, i32 1)";
    converts(
        "gfx950",
        "<2 x float>",
        from_fp4,
        word,
        json!([[0x1000, [0.0, 1.0]], [0x5300, [3.0, 6.0]], [0xf600, [8.0, -12.0]]]),
    );
    let to_fp4 = "cvt.scalef32.pk.fp4.f32(i32 0, float %a, float 0.0, float 4.0, i32 2)";
    converts("gfx950", "i32", to_fp4, float, json!([[6, 0x3_0000], [10, 0x4_0000], [-100, 0xf_0000]]));
    converts(
        "gfx900",
        "<2 x half>",
        "cvt.pkrtz(float %a, float 1.0)",
        float,
        json!([[2047.9, [2047.0, 1.0]], [1e6, [65504.0, 1.0]]]),
    );
    converts(
        "gfx900",
        "<2 x i16>",
        "cvt.pknorm.i16(float %a, float 2.0)",
        float,
        json!([[-1, [-32767, 32767]], [0.25, [8192, 32767]]]),
    );
}

/// Each lane holds its own number, and `source` gives the lane that it should read, or -1.
#[track_caller]
fn moves(target: &str, lanes: i32, call: &str, source: impl Fn(i32) -> i32) {
    let got = results(target, "i32", call, &[("i32", "i32", (0..lanes).map(Value::from).collect())]);
    assert_eq!(got, (0..lanes).map(source).map(Value::from).collect::<Vec<_>>(), "{call}");
}

#[test]
fn cross_lane_operations() {
    let dpp =
        |control: u32, rows: u32| format!("update.dpp(i32 -1, i32 %a, i32 {control}, i32 {rows}, i32 15, i1 false)");
    moves("gfx900", 64, &dpp(0b00_01_10_11, 15), |lane| lane / 4 * 4 + 3 - lane % 4);
    moves("gfx900", 64, &dpp(0x103, 15), |lane| if lane % 16 < 13 { lane + 3 } else { -1 });
    moves("gfx900", 64, &dpp(0x112, 0b0101), |lane| if lane % 16 >= 2 && lane / 16 % 2 == 0 { lane - 2 } else { -1 });
    moves("gfx900", 64, &dpp(0x121, 15), |lane| if lane % 16 == 0 { lane + 15 } else { lane - 1 });
    moves("gfx900", 64, &dpp(0x138, 15), |lane| lane - 1);
    moves("gfx900", 64, &dpp(0x141, 15), |lane| lane / 8 * 8 + 7 - lane % 8);
    moves("gfx900", 64, &dpp(0x142, 0b1010), |lane| [-1, 15, -1, 47][lane as usize / 16]);
    moves("gfx900", 64, &dpp(0x143, 0b1100), |lane| if lane < 32 { -1 } else { 31 });
    moves("gfx1100", 32, &dpp(0x155, 15), |lane| lane / 16 * 16 + 5);
    // The swizzle's fields are and, or and xor, from the lowest up.
    moves("gfx900", 64, "ds.swizzle(i32 %a, i32 16446)", |lane| lane / 32 * 32 + ((lane & 30 | 1) ^ 16));
    moves("gfx1100", 32, "permlanex16(i32 -1, i32 %a, i32 1985229328, i32 0, i1 false, i1 false)", |lane| {
        (16 - lane / 16 * 16) + if lane % 16 < 8 { lane % 16 } else { 0 }
    });
    moves("gfx1100 +wavefrontsize64", 64, "permlane64(i32 %a)", |lane| (lane + 32) % 64);
    moves("gfx900", 64, "ds.bpermute(i32 %a, i32 %a)", |lane| lane / 4);
}
