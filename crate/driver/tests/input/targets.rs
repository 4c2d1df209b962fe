//! Triples and processor names.

use gfxc_driver::{Request, internal};

use crate::{check_refused, messages};

fn module(triple: &str, cpu: &str) -> String {
    format!("target triple = \"{triple}\"\ndefine void @f() \"target-cpu\"=\"{cpu}\" {{ ret void }}")
}

/// The processor, and how many notes came with it.
fn chosen(source: &str, triple: &str, cpu: &str) -> (String, usize) {
    let mut request = Request::new(source);
    (request.triple, request.cpu) = (triple.into(), cpu.into());
    let report = gfxc_driver::compile(&request);
    (report.target.unwrap().processor.into(), report.diagnostics.len())
}

#[test]
fn a_triple_names_a_processor_or_a_family() {
    for (triple, processor) in [
        ("amdgpu-amd-amdhsa", "gfx900"),
        ("amdgpu6--", "gfx600"),
        ("amdgpu8-amd-amdhsa", "gfx801"),
        ("amdgpu8.10-amd-amdhsa", "gfx810"),
        ("amdgpu9-amd-amdhsa", "gfx9-generic"),
        ("amdgpu9.0a-amd-amdhsa", "gfx90a"),
        ("amdgpu9.4-amd-amdhsa", "gfx9-4-generic"),
        ("amdgpu10-amd-amdhsa", "gfx10-1-generic"),
        ("amdgpu10.3-amd-amdpal", "gfx10-3-generic"),
        ("amdgpu11-amd-amdhsa", "gfx11-generic"),
        ("amdgpu12.01", "gfx1201"),
        ("amdgcn-amd-amdhsa--gfx942", "gfx942"),
        ("amdgpu11-amd-amdhsa-unknown-gfx1151", "gfx1151"),
    ] {
        assert_eq!(chosen(&module(triple, ""), "", ""), (processor.into(), 0), "{triple}");
        assert_eq!(chosen("", triple, ""), (processor.into(), 0), "{triple}");
    }
}

#[test]
fn flags_outrank_the_input_and_a_family_yields_to_its_member() {
    let for_gfx950 = module("amdgpu9.4-amd-amdhsa", "gfx950");
    assert_eq!(chosen(&for_gfx950, "", ""), ("gfx950".into(), 0));
    assert_eq!(chosen(&for_gfx950, "amdgpu9.4-amd-amdhsa", ""), ("gfx950".into(), 0));
    assert_eq!(chosen(&for_gfx950, "amdgpu11-amd-amdhsa", ""), ("gfx11-generic".into(), 1));
    assert_eq!(chosen(&module("amdgpu11--", ""), "", "gfx1151"), ("gfx1151".into(), 0));
    assert_eq!(chosen(&module("amdgpu12.50--", ""), "", "gfx1201"), ("gfx1201".into(), 1));
    assert_eq!(chosen(&module("amdgpu11.00--", "gfx942"), "", ""), ("gfx942".into(), 1));
}

#[test]
fn a_processor_that_we_lack_is_the_only_complaint() {
    let body = "define void @g() {\n  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)\n  %x = call i64 @llvm.amdgcn.workitem.id.x()\n  ret void\n}";
    for (version, name) in
        [("13.10", "gfx1310"), ("12.5", "gfx12-5-generic"), ("13", "gfx13-generic"), ("11.70", "gfx1170")]
    {
        let said = messages(&format!("target triple = \"amdgpu{version}-amd-amdhsa\"\n{body}"));
        assert_eq!(
            said,
            [format!("1: `{name}` is not a processor that gfxc knows; gfxc compiles for gfx600 to gfx1251")]
        );
    }
}

#[test]
fn wrong_names_get_the_right_one() {
    check_refused(&module("amdgcn-amd-amdhsa", "gfx940"), "choose `gfx942`");
    check_refused("; RUN: llc -mcpu=gfx941:xnack+", "choose `gfx942`");
    check_refused("; RUN: llc -mcpu=gfx90a:xnack", "with + or -");
    check_refused(&module("amdgcn-amd-amdpla", ""), "did you mean `amdpal`?");
    check_refused(&module("amdgcn9-amd-amdhsa", ""), "is not that of an AMD");
}

#[test]
fn the_assembler_reads_the_same_names() {
    let assemble = |text: &str, triple: &str| {
        let mut request = Request::new(text);
        request.triple = triple.into();
        internal::assemble(&request).map(|object| object.target.processor.name).map_err(|said| said[0].message.clone())
    };
    assert_eq!(assemble("s_nop 0", "amdgpu11.00-amd-amdhsa"), Ok("gfx1100"));
    assert_eq!(assemble(".amdgcn_target \"amdgpu9.4-amd-amdhsa-unknown-gfx950\"", ""), Ok("gfx950"));
    assert!(assemble(".amdgcn_target \"amdgcn-amd-amdhsa--gfx940\"", "").unwrap_err().contains("retired"));
}
