//! The assembler, linker, loader and disassembler, against llvm-mc and ld.lld.

mod llvm;

use gfxc_isa::Target;
use gfxc_object::elf::{Place, SymbolKind};
use gfxc_object::{Object, Options, assemble, disassemble, link, load};

const HSA: &str = "amdgcn-amd-amdhsa";

/// Calls of each kind, data that points at data, a table in a COMDAT group, and a kernel.
const PROGRAM: &str = r#"
@table = addrspace(4) constant [3 x i32] [i32 1, i32 2, i32 3]
@counter = addrspace(1) global i32 0
@pointers = internal addrspace(1) global [2 x ptr addrspace(4)] [ptr addrspace(4) @table, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @secret, i64 4)]
@secret = internal addrspace(4) constant [2 x i32] [i32 7, i32 8]
@shared = common addrspace(1) global [5 x i64] zeroinitializer, align 16
$inline = comdat any
declare void @elsewhere()
define linkonce_odr void @inline() noinline comdat { store volatile i64 1, ptr addrspace(1) @shared
  ret void }
define internal void @helper(i32 %n) noinline {
  br label %loop
loop:
  %i = phi i32 [0, %0], [%next, %loop]
  store volatile i32 %i, ptr addrspace(1) @counter
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define amdgpu_kernel void @main(i32 %n) {
  %pointer = load volatile ptr addrspace(4), ptr addrspace(1) @pointers
  %count = load i32, ptr addrspace(4) %pointer
  call void @helper(i32 %count)
  call void @inline()
  call void @elsewhere()
  ret void
}
"#;

fn program(triple: &str, cpu: &str) -> String {
    String::from_utf8(llvm::run("llc", &["-mtriple", triple, "-mcpu", cpu], PROGRAM.as_bytes())).unwrap()
}

/// Sections, symbols and relocations, whatever their order in the file.
fn meaning(object: &Object) -> Vec<String> {
    let place = |place| {
        if let Place::Section(index) = place { object.sections[index].name.clone() } else { format!("{place:?}") }
    };
    let mut facts = vec![format!("{:?} {:?} {}", object.os, object.target.id(), object.code_object_version)];
    for section in object.sections.iter().filter(|section| section.size() > 0) {
        let group = section.group.map(|signature| &object.symbols[signature].name);
        facts.push(format!(
            "{} {:#x} {} {group:?} {} {:x?}",
            section.name,
            section.flags,
            section.alignment,
            section.size(),
            section.bytes
        ));
        for relocation in &section.relocations {
            let symbol =
                relocation.symbol.map(|index| (&object.symbols[index].name, place(object.symbols[index].place)));
            facts.push(format!(
                "{}+{} {} {symbol:?} {}",
                section.name, relocation.offset, relocation.kind, relocation.addend
            ));
        }
    }
    for symbol in object.symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Section) {
        facts.push(format!(
            "{:?} {}",
            gfxc_object::elf::Symbol { place: Place::Undefined, ..symbol.clone() },
            place(symbol.place)
        ));
    }
    facts.sort();
    facts
}

fn assert_same_object(text: &str, triple: &str, cpu: &str) {
    let theirs = Object::from_bytes(&llvm::their_object(text, triple, cpu)).unwrap();
    let ours = Object::from_bytes(&llvm::our_object(text, triple, cpu).to_bytes()).unwrap();
    let assert_same = |ours: &Object, how: &str| {
        let (ours, theirs) = (meaning(ours), meaning(&theirs));
        ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "{how} for {triple} {cpu}"));
        assert_eq!(ours.len(), theirs.len(), "{how} for {triple} {cpu}");
    };
    assert_same(&ours, "assembled");
    let again = llvm::our_object(&disassemble(&theirs, None).unwrap(), triple, cpu);
    assert_same(&Object::from_bytes(&again.to_bytes()).unwrap(), "disassembled");
}

#[test]
fn llc_output_assembles_as_with_llvm_mc() {
    for triple in [HSA, "amdgcn--amdpal", "amdgcn-mesa-mesa3d", "amdgcn--"] {
        for cpu in ["gfx700", "gfx90a", "gfx10-3-generic", "gfx1100", "gfx1201", "gfx1250"] {
            assert_same_object(&program(triple, cpu), triple, cpu);
        }
    }
}

#[test]
fn hand_written_text_assembles_as_with_llvm_mc() {
    let text = r#"
        base = 4
        .set base, base + 4  // set again
        start: /* a comment
           over two lines */ v_add_f32 v[base], -|v[base + 1]|, 0.5
        1:  s_load_dword s0, s[2:3], s4 offset:0x0
            v_cndmask_b32 v0, v1, v2, vcc
            v_add_f16 v0, 0.333, v1
            v_mov_b32 v0, v1 row_shr:1
            v_add_u32 v0, v1, v2 src0_sel:BYTE_1
            s_waitcnt vmcnt(1) & lgkmcnt(0)
            ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, "01pip")
            exp mrt0 v0, off, v1, off done compr
    image_load [v0,v1], v2, [s0,s1,s2,s3,s4,s5,s6,s7] dmask:3
            s_cbranch_scc1 1b
            s_cbranch_execz 1f
            s_mov_b32 s0, (later - start) >> 2 | 1 << 8
            .p2align 5
        1:  s_endpgm
        later:
        .section .rodata
        .comm zeros, 12, 3
        .quad later + 4, 0x1122334455667788
        .long later - start, elsewhere - .
        .asciz "a;b\n\101"
        .balign 4, 0xee
        .fill 3, 2, 0x1234
    "#;
    assert_same_object(text, HSA, "gfx900");
}

#[test]
fn gfx10_1_never_branches_by_0x3f() {
    let text =
        format!("s_branch far\ns_branch near\n{}far: s_nop 1\ns_nop 2\nnear: s_endpgm\n", "s_nop 0\n".repeat(62));
    assert_same_object(&text, HSA, "gfx1010");
    let sizes = ["gfx1010", "gfx1030"].map(|cpu| llvm::our_object(&text, HSA, cpu).sections[0].size());
    assert_eq!(sizes, [4 * 68, 4 * 67]);
}

#[test]
fn linked_code_loads_as_llds_does() {
    let text = program(HSA, "gfx942");
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("linked_code.o");
    std::fs::write(&path, llvm::their_object(&text, HSA, "gfx942")).unwrap();
    let theirs = llvm::run("ld.lld", &["-shared", path.to_str().unwrap(), "-o", "-"], b"");
    let ours = link(&llvm::our_object(&text, HSA, "gfx942")).unwrap();
    let segment_headers = |file: &[u8]| file[64..][..56 * usize::from(file[56])].to_vec();
    assert_eq!(segment_headers(&ours), segment_headers(&theirs));

    let [ours, theirs] = [ours, theirs].map(|file| {
        let object = Object::from_bytes(&file).unwrap();
        let image = load(&object, 1 << 40, &mut |symbol| (symbol.name == "elsewhere").then_some(0xabcd00)).unwrap();
        (image.address_of(&object, "main.kd").unwrap(), format!("{:x?}", image.segments))
    });
    assert_eq!(ours, theirs);
}

#[test]
fn loading_applies_relocations_and_names_what_is_missing() {
    let object =
        llvm::our_object("s_mov_b32 s0, SCRATCH_RSRC_DWORD0\nend:\n.data\n.quad end + 1", "amdgcn--", "gfx900");
    let image = load(&object, 0x1000, &mut |_| Some(0x55)).unwrap();
    assert_eq!(image.segments[0].bytes[4..], [0x55, 0, 0, 0]);
    assert_eq!(image.segments[1].bytes, 0x1009u64.to_le_bytes());
    assert!(load(&object, 0x1000, &mut |_| None).unwrap_err().message.contains("SCRATCH_RSRC_DWORD0"));
}

fn options(cpu: &str) -> Options<'static> {
    Options { triple: HSA, target: Target::from_id(cpu).unwrap(), any_wave_size: false }
}

#[test]
fn each_instruction_line_has_its_bytes() {
    let assembly = assemble("f:\n  s_nop 1\n\n  s_mov_b32 s0, 0x12345678 ; wide\n", &options("gfx900")).unwrap();
    let lines: Vec<_> =
        assembly.lines.iter().map(|line| (line.number, line.bytes.start, assembly.bytes_of(line))).collect();
    assert_eq!(lines, [(2, 0, &[1, 0, 0x80, 0xbf][..]), (4, 4, &[0xff, 0, 0x80, 0xbe, 0x78, 0x56, 0x34, 0x12])]);
}

#[test]
fn errors_point_at_the_fault() {
    let cases = [
        ("v_mfma_f32_4x4x1f32 a[0:3], v0, v1, 0", "v_mfma_f32_4x4x1f32", "gfx1100 has no"),
        ("v_frobnicate v0", "v_frobnicate", "unknown instruction"),
        ("s_mov_b64 s[1:2], 0", "s[1:2]", "not aligned"),
        ("v_cmp_eq_u32 vcc, v0, v1", "vcc", "wrong width"),
        ("v_fma_f32 v0, s0, s1, s2", "v_fma_f32 v0, s0, s1, s2", "constant bus"),
        ("global_load_b32 v0, v[0:1], off offset:4096", "global_load_b32 v0, v[0:1], off offset:4096", "out of range"),
        ("global_load_b32 v0, v[0:1], off sc1", "sc1", "a modifier that gfx1100 knows"),
        ("s_branch .Lnowhere", "s_branch .Lnowhere", "not defined"),
        ("a:\na:", "a", "already defined"),
        (".set a, b\n.set b, a\n.long a", "a", "in terms of itself"),
        (".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"", "\"amdgcn-amd-amdhsa--gfx900\"", "is for gfx900"),
        (".amdhsa_kernel k\n.amdhsa_tg_split 1\n.end_amdhsa_kernel", ".amdhsa_tg_split 1", "does not apply"),
        (".amdgpu_metadata\n", ".amdgpu_metadata", "no `.end_amdgpu_metadata`"),
        (".zero 1 << 40", ".zero", "limit of 64 MiB"),
        (".amdhsa_kernel k extra\n.end_amdhsa_kernel", "extra", "end of the line"),
        (".amdgpu_metadata extra\n.end_amdgpu_metadata", "extra", "end of the line"),
        (".amd_kernel_code_t extra\n.end_amd_kernel_code_t", "extra", "end of the line"),
        (".set a, a + 1\n.long a", "a", "in terms of itself"),
        (".bss\ns_nop 0", "s_nop 0", "cannot hold instructions"),
        (".section .bss,\"awx\",@progbits\n.lcomm a,8", "a,8", "`@nobits`"),
        ("image_load [v0,v1], v2, s[0:7] dmask:1 dim:2D", "[v0,v1]", "wrong width"),
        ("image_load [v0,v2], v2, s[0:7] dmask:3 dim:1D", "[v0,v2]", "not consecutive"),
        ("v_add_f32 v0, v1.l, v2", "v1.l", "takes no `.l` or `.h`"),
        ("v_pk_add_f16 v0, v1.h, v2", "v1.h", "takes no `.l` or `.h`"),
        ("image_load v0, [v2.h,v3], s[0:7] dmask:1 dim:2D", "v2.h", "a whole register"),
        (
            "v_dual_add_f32 v0, v2, v3 :: v_dual_sub_f32 v1, v2, v4",
            "v_dual_add_f32 v0, v2, v3 :: v_dual_sub_f32 v1, v2, v4",
            "bank",
        ),
        ("ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,3)", "3", "power of two"),
    ];
    for (text, place, message) in cases {
        let text = format!("s_nop 0\n{text}");
        let error = assemble(&text, &options("gfx1100")).unwrap_err();
        assert!(error.message.contains(message), "{text}: {error}");
        assert_eq!(&text[error.span.unwrap()], place);
    }
}

fn code_of(text: &str, cpu: &str) -> Vec<u8> {
    let assembly = assemble(text, &Options { any_wave_size: true, ..options(cpu) });
    assembly
        .unwrap_or_else(|error| panic!("{cpu}: {error} at {:?}", error.span.clone().map(|span| &text[span])))
        .object
        .sections[0]
        .bytes
        .clone()
}

fn listing_of(text: &str, cpu: &str) -> String {
    disassemble(&assemble(text, &options(cpu)).unwrap().object, None).unwrap()
}

#[test]
fn any_code_disassembles_to_text_that_gives_it_back() {
    let mut below = numbers();
    for cpu in ["gfx600", "gfx803", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1251"] {
        let mut dword = || (below(1 << 16) << 16 | below(1 << 16)) as u32;
        // Sparse bits, since most encodings want most of their fields clear.
        let dwords = (0..4000).flat_map(|_| [dword() & (dword() | 0xffff_0000), dword() & dword() & dword()]);
        let text: String = dwords.map(|dword| format!(".long {dword}\n")).collect();
        let listing = listing_of(&text, cpu);
        assert!(listing.matches("\n\tv_").count() > 1000, "{cpu}");
        let (given, again) = (code_of(&text, cpu), code_of(&listing, cpu));
        // A source field that is not used may name the constant 0 or `s0`.
        let unused_sources: u32 = [0, 9, 18].map(|shift| 0x80 << shift).iter().sum();
        for (given, again) in given.as_chunks().0.iter().zip(again.as_chunks().0) {
            let [given, again] = [given, again].map(|dword| u32::from_le_bytes(*dword));
            assert!(given == again || given & !unused_sources == again, "{cpu}: {given:#x} comes back as {again:#x}");
        }
        assert_eq!(given.len(), again.len());
    }
}

#[test]
fn gfx12_shows_halves_where_its_code_needs_them() {
    let lines = ["v_cvt_f16_f32_e32 v1.h, v2", "v_cndmask_b16 v3.h, 0x7fff, v4.l, s7", "v_mov_b16_e32 v9.l, v3.h"];
    for line in lines {
        let listing = listing_of(&format!("{line}\nv_add_f16 v0, v1, v2"), "gfx1201");
        assert!(listing.contains(line) && listing.contains("v_add_f16_e32 v0.l, v1.l, v2.l"), "{listing}");
    }
    assert!(listing_of("v_add_f16 v0.l, v1.l, v2.l", "gfx1201").contains("v_add_f16_e32 v0, v1, v2"));
}

#[test]
fn a_literal_stays_one_whatever_its_value() {
    let text = "s_addc_u32 s5, s5, lit(0xffffffff)\nv_add_f16_e32 v0, lit(0x3c00), v1\n";
    assert_same_object(text, HSA, "gfx900");
    assert!(text.lines().all(|line| listing_of(text, "gfx900").contains(line)));
}

#[test]
fn text_from_after_llvm_22_gets_that_versions_bytes() {
    let multiply =
        |architecture: &str| format!(".amdgcn_target \"{architecture}-amd-amdhsa--gfx1201\"\nv_mul_lo_u32 v1, v2, v3");
    assert_eq!(code_of(&multiply("amdgcn"), "gfx1201")[4..], 0x0002_0702u32.to_le_bytes());
    assert_eq!(code_of(&multiply("amdgpu12.01"), "gfx1201")[4..], 0x0202_0702u32.to_le_bytes());
    assert!(listing_of(&multiply("amdgpu12.01"), "gfx1201").contains("\tv_mul_lo_u32 v1, v2, v3"));
    assert_eq!(code_of("v_dual_add_f32 v0, v2, v3 :: v_dual_sub_f32 v1, v2, v4", "gfx1201").len(), 8);
    let sizes = ".byte instprefsize(128), instprefsize(129), instprefsize(100000), min(3, 2)";
    assert_eq!([code_of(sizes, "gfx1100"), code_of(sizes, "gfx1201")], [[1, 2, 63, 2], [1, 2, 255, 2]]);
}

#[test]
fn an_object_from_after_llvm_22_gives_its_bytes_back() {
    let id = "amdgpu12.50-amd-amdhsa-unknown-gfx1250";
    let text = format!(
        ".amdgcn_target \"{id}\"
        v_mul_lo_u32 v1, v2, v3
        v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:39], v[0:7], v40, v41
        .amdgpu_metadata\namdhsa.target: {id}\n.end_amdgpu_metadata"
    );
    let code = code_of(&text, "gfx1250");
    assert_eq!([&code[4..8], &code[12..16]], [0x0202_0702u32.to_le_bytes(), 0x0202_5328u32.to_le_bytes()]);
    assert_eq!(code_of(&listing_of(&text, "gfx1250"), "gfx1250"), code);
}

#[test]
fn literals_of_64_bits_keep_their_length_and_their_relocations() {
    let text = "
        s_mov_b64 s[0:1], lit64(0x64)
        s_add_nc_u64 s[0:1], 4, lit64(0x4)
        s_mov_b64 s[2:3], far@abs64
        s_add_nc_u64 s[0:1], s[0:1], far@rel64+4
        v_add_f64_e32 v[0:1], 0x3ff199999999999a, v[4:5]
        v_fmamk_f64 v[0:1], 0x40080000, 0x40080000, v[4:5]
        v_max_i64 v[0:1], v[0:1], 0xffffffffffffff9c
        v_mov_b64_e32 v[254:255], 0x80000000";
    assert_same_object(text, HSA, "gfx1250");
    let listing = listing_of(text, "gfx1250");
    assert!(text.lines().all(|line| listing.contains(line.trim())), "{listing}");
}

#[test]
fn high_vgprs_are_named_along_the_control_flow() {
    let text = "
        s_set_vgpr_msb 0x40
        v_mov_b32 v1, v2
        s_cbranch_scc1 .Lagreed
        s_set_vgpr_msb 0x4041
        s_cbranch_vccz .Ldisputed
        s_endpgm
    .Lagreed:
        v_mov_b32 v3, v4
    .Ldisputed:
        v_mov_b32 v5, 0
        v_mov_b32 v6, v7
        s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 0x9001
        v_mov_b32 v8, v9";
    let moves = |cpu: &str| -> Vec<String> {
        listing_of(text, cpu)
            .lines()
            .filter_map(|line| line.strip_prefix("\tv_mov_b32_e32 "))
            .map(String::from)
            .collect()
    };
    let common = ["v1 /*v257*/, v2", "v3 /*v259*/, v4", "v5 /*v261*/, 0", "v6, v7"];
    assert_eq!(moves("gfx1250"), [&common[..], &["v8 /*v264*/, v9 /*v521*/"]].concat());
    // There `s_setreg` writes only the field that it names.
    assert_eq!(moves("gfx1251"), [&common[..], &["v8, v9"]].concat());
}

#[test]
fn metadata_is_yaml_with_the_assemblers_comments() {
    let text = ".amdgpu_metadata\n\t--- ; start\n\ta: [ 1, 'x;y' ] // end\n\tb:\n\t  .name: 007\n\tc: \"é\"\n\t...\n\t.end_amdgpu_metadata";
    let tree = assemble(text, &options("gfx900")).unwrap().object.metadata().unwrap();
    assert_eq!(tree.get("a").unwrap().items(), [1.into(), "x;y".into()]);
    assert_eq!(tree.get("b").unwrap().get(".name"), Some(&"007".into()));
    let faulty = text.replace("...", "d: *alias");
    assert!(faulty[assemble(&faulty, &options("gfx900")).unwrap_err().span.unwrap().start..].starts_with("*alias"));
}

#[test]
fn an_executable_section_of_zeros_is_not_listed_dword_by_dword() {
    let object = assemble(".section .big,\"ax\",@nobits\n.zero 100000", &options("gfx900")).unwrap().object;
    let text = gfxc_object::disassemble(&object, None).unwrap();
    assert!(text.contains(".zero\t100000") && text.len() < 1000, "{text}");
}

#[test]
fn sections_beyond_16_bits_of_index_are_written_as_with_llvm_mc() {
    let section = |index| {
        format!(".section .text.f{index},\"axG\",@progbits,f{index},comdat\n.weak f{index}\nf{index}: s_endpgm\n")
    };
    let text = (0..33_000).map(section).collect::<String>() + ".data\n.quad f32999\n.globl number\nnumber = 5";
    let ours = llvm::our_object(&text, HSA, "gfx900");
    let files = [ours.to_bytes(), llvm::their_object(&text, HSA, "gfx900")];
    let [written, theirs] = files.map(|file| meaning(&Object::from_bytes(&file).unwrap()));
    assert!(written == theirs && written.len() > 66_000);
    assert!(link(&ours).is_ok());
}

#[test]
fn a_small_input_cannot_ask_for_endless_work() {
    let sum = |name: &str| vec![name; 200_000].join("+");
    let object = llvm::our_object(&format!(".quad {}\n.set a, {}\n.set b, 1", sum("a"), sum("b")), HSA, "gfx900");
    assert_eq!(object.sections[0].bytes, 40_000_000_000u64.to_le_bytes());

    let text = format!(".set short, {}\n{}", "x".repeat(100_000), ".long short\n".repeat(1000));
    assert!(disassemble(&llvm::our_object(&text, HSA, "gfx900"), None).unwrap_err().message.contains("64 MiB"));

    let mut object = llvm::our_object(".bss\n.zero 40 << 20", HSA, "gfx900");
    object.is_linked = true;
    object.sections.push(object.sections[1].clone());
    assert!(load(&object, 0, &mut |_| None).is_err_and(|error| error.message.contains("64 MiB")));
}

/// A small, repeatable stream of numbers below a bound.
fn numbers() -> impl FnMut(usize) -> usize {
    let mut state = 1u64;
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}

#[test]
fn damaged_objects_are_refused_or_read_without_a_panic() {
    let object = llvm::our_object(&program(HSA, "gfx1100"), HSA, "gfx1100");
    let mut next = numbers();
    for file in [object.to_bytes(), link(&object).unwrap()] {
        assert!((0..file.len()).step_by(7).all(|length| Object::from_bytes(&file[..length]).is_err()));
        for _ in 0..1500 {
            let mut damaged = file.clone();
            (0..4).for_each(|_| damaged[next(file.len())] = [0, 1, 0x7f, 0xff, next(256) as u8][next(5)]);
            if let Ok(object) = Object::from_bytes(&damaged) {
                _ = (
                    disassemble(&object, None),
                    link(&object),
                    load(&object, 0x1000, &mut |_| Some(0)),
                    object.to_bytes(),
                );
            }
        }
    }
    let mut foreign = object.to_bytes();
    foreign[18] = 62;
    assert!(Object::from_bytes(&foreign).unwrap_err().message.contains("no AMDGCN code"));
}

#[test]
fn damaged_text_gets_an_error_inside_the_text() {
    let (text, mut next) = (program(HSA, "gfx1100"), numbers());
    let scraps = [
        "",
        "\n",
        "\"",
        "'",
        "(",
        "[",
        ":",
        ",",
        "-",
        "é",
        "/*",
        "99999999999",
        "v255",
        ".",
        "@",
        "\\",
        "0x",
        "|",
        " off",
    ];
    let mut refused = 0;
    for _ in 0..3000 {
        let mut damaged = text.clone();
        let at = next(text.len() - 4);
        damaged.replace_range(at..at + next(4), scraps[next(scraps.len())]);
        if let Err(error) = assemble(&damaged, &options("gfx1100")) {
            assert!(damaged.get(error.span.clone().unwrap()).is_some(), "{error}");
            refused += 1;
        }
    }
    assert!(refused > 0);
    let deep = format!(".long {}1", "(".repeat(100_000));
    assert!(assemble(&deep, &options("gfx900")).unwrap_err().message.contains("too deeply"));
    let chain: String = (0..50_000).map(|index| format!(".set s{index}, s{} + 1\n", index + 1)).collect();
    let object = llvm::our_object(&format!(".long s0\n{chain}.set s50000, 0"), HSA, "gfx900");
    assert_eq!(object.sections[0].bytes, 50_000u32.to_le_bytes());
}
