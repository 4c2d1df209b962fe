//! What `abi` writes, against what llc writes for functions with the same resources.

mod llvm;

use gfxc_isa::{Features, Target};
use gfxc_object::Object;
use gfxc_object::abi::{self, Argument, Function, Kernel, Kind, Module, Os, PalMetadata, Stage, UserSgprs};
use gfxc_object::metadata::{Style, Value, registers};

const CPUS: [&str; 11] =
    ["gfx600", "gfx700", "gfx802", "gfx900", "gfx908", "gfx942", "gfx950", "gfx1010", "gfx1100", "gfx1201", "gfx1250"];

fn llc(ir: &str, triple: &str, cpu: &str) -> String {
    String::from_utf8(llvm::run("llc", &["-mtriple", triple, "-mcpu", cpu], ir.as_bytes())).unwrap()
}

/// The number after `label`, in the first line that has it.
fn figure(text: &str, label: &str) -> u32 {
    text.split_once(label).map_or(0, |(_, rest)| rest.split_whitespace().next().unwrap().parse().unwrap())
}

/// A function with the resources that llc reports in `text`.
fn as_reported(name: &str, kind: Kind, text: &str, target: Target) -> Function {
    let mut function = Function::new(name, kind, target);
    function.code_bytes = figure(text, "codeLenInByte =");
    function.uses_vcc = figure(text, ".uses_vcc,") == 1;
    function.uses_flat_scratch = figure(text, ".uses_flat_scratch,") == 1;
    function.sgprs =
        figure(text, "; TotalNumSgprs:") - target.extra_sgprs(function.uses_vcc, function.uses_flat_scratch);
    function.vgprs = figure(text, "; NumVgprs:");
    function.scratch_bytes = figure(text, "; ScratchSize:");
    function.lds_bytes = figure(text, "; LDSByteSize:");
    function.inputs.user_sgpr_count = figure(text, ":USER_SGPR:");
    function.inputs.workgroup_id = ["X", "Y", "Z"].map(|axis| figure(text, &format!(":TGID_{axis}_EN:")) == 1);
    function.inputs.last_work_item_id = figure(text, ":TIDIG_COMP_CNT:");
    function
}

fn text_of(module: &Module) -> String {
    let mut out = String::new();
    abi::write_header(module, &mut out);
    for function in &module.functions {
        abi::write_before_function(module, function, &mut out);
        let mut name = String::new();
        gfxc_object::write_symbol_name(&function.name, &mut name);
        out += &format!(".text\n.globl {name}\n.p2align 8\n{name}:\n");
        abi::write_after_label(module, function, &mut out);
        abi::write_after_function(module, function, &mut out);
    }
    abi::write_text_padding(module, &mut out);
    abi::write_footer(module, &mut out);
    out
}

/// Both texts go through llvm-mc, and must tell the driver the same.
fn assert_same_for_driver(module: &Module, theirs: &str) {
    let cpu = module.target.processor.name;
    let [ours, theirs] = [&text_of(module), theirs]
        .map(|text| Object::from_bytes(&llvm::their_object(text, &module.triple, cpu)).unwrap());
    let kernel_code = |object: &Object| {
        let kernel = object.symbols.iter().find(|symbol| symbol.kind == gfxc_object::elf::SymbolKind::Kernel)?;
        object.bytes_at(kernel, 256).map(<[u8]>::to_vec)
    };
    let descriptors = |object: &Object| object.section(".rodata").map(|section| section.bytes.clone());
    let place = format!("{} {cpu}", module.triple);
    assert_eq!(ours.metadata().unwrap().to_yaml(Style::Pal), theirs.metadata().unwrap().to_yaml(Style::Pal), "{place}");
    assert_eq!(ours.legacy_pal_registers(), theirs.legacy_pal_registers(), "{place}");
    assert_eq!(ours.config(), theirs.config(), "{place}");
    assert_eq!(descriptors(&ours), descriptors(&theirs), "{place}");
    assert_eq!(kernel_code(&ours), kernel_code(&theirs), "{place}");
}

const BODY: &str = r#"{
  %frame = alloca [50 x i32], addrspace(5)
  store volatile i32 %count, ptr addrspace(5) %frame
  store volatile i32 %count, ptr addrspace(3) @tile
  call void asm sideeffect "", "~{v40},~{s50},~{vcc}"()
  ret void
}
@tile = addrspace(3) global [100 x i32] poison
"#;

#[test]
fn kernels_match_llc() {
    let ir = format!("define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %count) {BODY}");
    for (cpu, os) in CPUS.into_iter().flat_map(|cpu| [Os::Hsa, Os::Pal, Os::Mesa, Os::None].map(|os| (cpu, os))) {
        let (target, theirs) = (Target::from_id(cpu).unwrap(), llc(&ir, os.triple(), cpu));
        let arguments = vec![
            Argument { name: "out".into(), size: 8, address_space: Some(1), ..Argument::default() },
            Argument { name: "count".into(), offset: 8, size: 4, ..Argument::default() },
        ];
        let hidden_bytes = if os == Os::Hsa { 256 } else { 16 };
        let hidden = abi::Hidden::all() - abi::Hidden::DYNAMIC_LDS_SIZE;
        let kernel = Kernel { arguments, explicit_bytes: 12, alignment: 8, hidden_bytes, hidden, ..Kernel::default() };
        let mut function = as_reported("k", Kind::Kernel(kernel.into()), &theirs, target);
        let names = [
            "private_segment_buffer",
            "dispatch_ptr",
            "queue_ptr",
            "kernarg_segment_ptr",
            "dispatch_id",
            "flat_scratch_init",
        ];
        for (name, sgprs) in names.into_iter().zip(UserSgprs::all()) {
            let enabled =
                figure(&theirs, &format!("user_sgpr_{name}")) + figure(&theirs, &format!("enable_sgpr_{name} ="));
            function.inputs.user_sgprs.set(sgprs, enabled == 1);
        }
        assert_eq!(function.occupancy(), figure(&theirs, "; Occupancy:"), "{cpu}");
        assert_same_for_driver(&Module { functions: vec![function], ..Module::new(os.triple(), target) }, &theirs);
    }
}

#[test]
fn shaders_match_llc() {
    let version_3 = b"\x81\xaeamdpal.version\x92\x03\x00";
    let brought = [
        (Os::Mesa, "", PalMetadata::Tree(Value::Nil)),
        (Os::Pal, "", PalMetadata::Tree(Value::Nil)),
        (
            Os::Pal,
            "!amdgpu.pal.metadata = !{!0}\n!0 = !{i32 11274, i32 1024}",
            PalMetadata::Legacy(vec![(11274, 1024)]),
        ),
        (
            Os::Pal,
            "!amdgpu.pal.metadata.msgpack = !{!0}\n!0 = !{!\"\\81\\AEamdpal.version\\92\\03\\00\"}",
            PalMetadata::Tree(Value::from_msgpack(version_3).unwrap()),
        ),
    ];
    for (os, metadata, pal) in brought {
        for (stage, convention) in
            [(Stage::Ps, "ps"), (Stage::Vs, "vs"), (Stage::Gs, "gs"), (Stage::Hs, "hs"), (Stage::Cs, "cs")]
        {
            let ir = format!("define amdgpu_{convention} void @main(i32 %count) {BODY}{metadata}");
            for cpu in ["gfx700", "gfx1030", "gfx1201"] {
                let (target, theirs) = (Target::from_id(cpu).unwrap(), llc(&ir, os.triple(), cpu));
                let mut function = as_reported("main", Kind::Shader(stage), &theirs, target);
                (function.inputs.ps_input_ena, function.inputs.ps_input_addr) = (1, 1);
                assert_same_for_driver(
                    &Module { functions: vec![function], pal: pal.clone(), ..Module::new(os.triple(), target) },
                    &theirs,
                );
            }
        }
    }
}

#[test]
fn occupancy_matches_llc() {
    let sizes = [(1, 1024), (64, 64), (1, 256), (192, 192), (320, 640), (1024, 1024)];
    let cases: Vec<_> = (0..120u32)
        .map(|index| {
            (
                index * 37 % 128,
                index * 13 % 80,
                index * index * 97 % 32_000 * (index % 2),
                sizes[index as usize / 2 % 6],
            )
        })
        .collect();
    let define = |(index, (vgpr, sgpr, lds, (least, most)))| {
        format!(
            r#"define amdgpu_kernel void @k{index}() "amdgpu-lds-size"="{lds}" "amdgpu-flat-work-group-size"="{least},{most}" {{
              call void asm sideeffect "", "~{{v{vgpr}}},~{{s{sgpr}}}"()
              ret void
            }}"#
        )
    };
    let ir: String = cases.iter().copied().enumerate().map(define).collect();
    for cpu in CPUS.into_iter().chain(["gfx90a", "gfx1030", "gfx1102"]) {
        let (target, theirs) = (Target::from_id(cpu).unwrap(), llc(&ir, Os::Hsa.triple(), cpu));
        let texts: Vec<&str> = theirs.split("Begin function").skip(1).collect();
        assert_eq!(texts.len(), cases.len());
        for (case, text) in cases.iter().zip(texts) {
            let mut function = as_reported("k", Kind::Kernel(Box::default()), text, target);
            function.group_size = [case.3.0, case.3.1];
            assert_eq!(function.occupancy(), figure(text, "; Occupancy:"), "{cpu} {case:?}");
        }
    }
}

#[test]
fn every_callable_function_reports_its_own_frame() {
    let target = Target::from_id("gfx1030").unwrap();
    let names = ["plain", "true", "0x10", "a: b", "it's; \"odd\"", "größe", "1e5"];
    let callable = |name| Function {
        frame_bytes: 48,
        scratch_bytes: 112,
        frame_is_dynamic: name == "plain",
        ..Function::new(name, Kind::Callable, target)
    };
    let module = Module { functions: names.map(callable).to_vec(), ..Module::new("amdgcn--amdpal", target) };
    let metadata = llvm::our_object(&text_of(&module), &module.triple, "gfx1030").metadata().unwrap();
    assert_eq!(metadata, abi::metadata(&module));
    let functions = metadata.get("amdpal.pipelines").unwrap().items()[0].get(".shader_functions").unwrap();
    for name in names {
        let entry = functions.get(name).unwrap();
        assert_eq!(entry.get(".stack_frame_size_in_bytes"), Some(&Value::UInt(48)));
        assert_eq!(entry.get(".stack_frame_size_dynamic").is_some(), name == "plain");
    }
}

#[test]
fn odd_kernel_names_stay_names_in_both_assemblers() {
    let target = Target::from_id("gfx900").unwrap();
    let names = ["n", "true", "12", "1e5", "inf", "null", "a: b", "x#y", "it's", "größe", "-", "a;b"];
    let module = Module {
        functions: names.map(|name| Function::new(name, Kind::Kernel(Box::default()), target)).to_vec(),
        ..Module::new(Os::Hsa.triple(), target)
    };
    let text = text_of(&module);
    let theirs = Object::from_bytes(&llvm::their_object(&text, &module.triple, "gfx900")).unwrap();
    for object in [theirs, llvm::our_object(&text, &module.triple, "gfx900")] {
        assert_eq!(object.metadata().unwrap(), abi::metadata(&module));
        assert!(names.iter().all(|name| {
            object.symbols.iter().any(|symbol| symbol.name == *name && symbol.place != Default::default())
        }));
    }
}

#[test]
fn register_fields_give_back_the_counts() {
    let target = Target::from_id("gfx90a").unwrap();
    assert!(target.has(Features::UNIFIED_VGPRS));
    let function =
        Function { vgprs: 30, agprs: 8, lds_bytes: 1000, ..Function::new("k", Kind::Shader(Stage::Cs), target) };
    let words = abi::entry_registers(&Module::new(Os::Pal.triple(), target), &function);
    let fields = words.into_iter().flat_map(|(number, bits)| registers::fields(number, bits, &target));
    assert_eq!(fields.filter_map(|field| field.meaning).collect::<Vec<_>>(), ["40 VGPRs", "8 SGPRs", "1024 bytes"]);
}
