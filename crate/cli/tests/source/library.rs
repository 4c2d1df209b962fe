use crate::support::{file, gfxc, gfxc_json, llvm};
use crate::{rocm_path, text};

const LINK: &str = "--link-device-library";

/// Two lanes of each, and a name, a group and a node that the library might take too.
const MATHS: &str = r#"
declare i64 @_Z13get_global_idj(
  i32)
define amdgpu_kernel void @k(ptr addrspace(1) %p) #0 !reqd_work_group_size !0 {
  %id = call i64 @_Z13get_global_idj(i32 0)
  %at = getelementptr [4 x double], ptr addrspace(1) %p, i64 %id
  %x = load <2 x double>, ptr addrspace(1) %at
  %first = extractelement <2 x double> %x, i32 0
  %sine = call double @llvm.sin.f64(double %first)
  %power = call <2 x double> @llvm.pow.v2f64(<2 x double> %x, <2 x double> splat (double 0.5))
  %exp = call double @__ocml_exp_f64(double %first)
  %ends = insertelement <2 x double> poison, double %sine, i32 0
  %both = insertelement <2 x double> %ends, double %exp, i32 1
  %all = shufflevector <2 x double> %both, <2 x double> %power, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  store <4 x double> %all, ptr addrspace(1) %at, align 8
  ret void
}
attributes #0 = { nounwind }
!0 = !{i32 2, i32 1, i32 1}
"#;

#[test]
fn maths_on_double_is_right_once_the_library_is_linked() {
    let path = file("maths.ll", format!("From a chat:\n```llvm{MATHS}```\n"));
    let launch = r#"{"kernel": "k", "groups": [1, 1, 1], "group_size": [2, 1, 1],
        "args": [{"type": "f64", "buffer": [1, 9, 0, 0, 100, 2, 0, 0]}]}"#;
    let launch = file("maths.json", launch);
    let unlinked = gfxc(&[&path, "-o", "-"], "gfx900").unwrap_err();
    assert!(unlinked.contains(LINK), "{unlinked}");
    let wanted = [1f64.sin(), 1f64.exp(), 1.0, 3.0, 100f64.sin(), 100f64.exp(), 10.0, 2f64.sqrt()];
    for target in ["gfx803", "gfx942/O0", "gfx1100", "gfx1201/wave64"] {
        let result = gfxc_json(&["run", &path, "--launch", &launch, LINK, &rocm_path()], target).unwrap();
        for (index, wanted) in wanted.iter().enumerate() {
            let found = result["buffers"]["0"][index].as_f64().unwrap();
            assert!((found / wanted - 1.0).abs() < 1e-15, "{target}: {found} is not {wanted}");
        }
    }
}

#[test]
fn linked_text_keeps_its_lines_and_is_valid_to_llvm() {
    let ir = format!("declare double @__ocml_exp_f64(double){MATHS}");
    let linked = text(&[&file("lines.ll", &ir), "--emit-llvm", LINK, &rocm_path()], "gfx90a");
    assert_eq!(linked.lines().nth(4), ir.lines().nth(4));
    llvm("llvm-as", &[&file("linked.ll", linked), "-o", "-"]);
}

#[test]
fn control_constants_follow_the_target_unless_the_ir_sets_them() {
    let ir = "@__oclc_finite_only_opt = addrspace(4) constant i8 1
        define void @f() {
          %a = load i32, ptr addrspace(4) @__oclc_ISA_version
          %b = load i8, ptr addrspace(4) @__oclc_wavefrontsize64
          %c = load i32, ptr addrspace(4) @__oclc_ABI_version
          %d = load i8, ptr addrspace(4) @__oclc_finite_only_opt
          ret void
        }";
    let path = file("controls.ll", ir);
    for (target, values) in [("gfx90a", ["i32 9010", "i8 1", "i32 500"]), ("gfx1151", ["i32 11501", "i8 0", "i32 500"])]
    {
        let linked = text(&[&path, "--emit-llvm", LINK, &rocm_path(), "-amdhsa-code-object-version=5"], target);
        let found: Vec<_> =
            linked.lines().filter_map(|line| Some(line.split_once("internal addrspace(4) constant ")?.1)).collect();
        assert_eq!(found, values);
    }
}

#[test]
fn the_library_takes_the_wave_size_of_its_callers_and_needs_hsa_to_ask_about_the_launch() {
    let function = |name: &str, size: u8| {
        format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %p) \"target-features\"=\"+wavefrontsize{size}\" {{
               %lane = call i32 @__ockl_lane_u32()
               store i32 %lane, ptr addrspace(1) %p
               ret void
             }}\n"
        )
    };
    let listing = text(&[&file("wave64.ll", function("wide", 64)), "-o", "-", LINK, &rocm_path()], "gfx1100");
    assert!(listing.contains("v_mbcnt_hi") && !listing.contains("s_swappc"), "{listing}");
    let mixed = file("two-sizes.ll", function("wide", 64) + &function("narrow", 32));
    let said = gfxc(&[&mixed, LINK, &rocm_path()], "gfx1100").unwrap_err();
    assert!(said.contains("wave"), "{said}");
    let said = gfxc(&[&file("on-mesa.ll", MATHS), LINK, &rocm_path()], "gfx900/mesa").unwrap_err();
    assert!(said.contains("need HSA"), "{said}");
}

#[test]
fn a_call_of_the_wrong_type_and_a_missing_library_are_errors() {
    let ir = "define float @f(float %x) {\n  %y = call float @__ocml_sin_f64(float %x)\n  ret float %y\n}\n";
    let path = file("misfit.ll", ir);
    let said = gfxc(&[&path, LINK, &rocm_path()], "gfx900").unwrap_err();
    assert!(said.contains("misfit.ll:2:") && said.contains("it takes `(double)` and returns `double`"), "{said}");
    let said = gfxc(&[&path, LINK, "--rocm-path", env!("CARGO_MANIFEST_DIR")], "gfx900").unwrap_err();
    assert!(said.contains("there is no device library") && said.contains("rocm-device-libs"), "{said}");
}
