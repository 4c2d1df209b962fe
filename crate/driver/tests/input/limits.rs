//! A few bytes never buy unbounded work, and what is within the limits compiles on a small stack.

use gfxc_driver::{Request, internal, link};
use gfxc_ir::limit;

use crate::{check_refused, compile, function, messages};

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

fn operation(opcode: &str, ty: &str) -> String {
    function(&format!("%a = load {ty}, ptr %p\n%b = {opcode} {ty} %a, %a\nstore {ty} %b, ptr %p"))
}

#[test]
fn sizes() {
    check_refused(&operation("add", "i8388607"), "4096 bits");
    check_refused(&function("%a = load [1099511627776 x i8], ptr %p"), "limit of 16384 members");
    let alloca = "%a = alloca [1099511627776 x i8], addrspace(5)\nstore volatile i8 0, ptr addrspace(5) %a";
    check_refused(&function(alloca), "gives each lane at most");
}

#[test]
fn objects() {
    check_refused("@g = addrspace(1) global [1099511627776 x i8] zeroinitializer", "limit of 1024 MiB");
    check_refused("@g = addrspace(1) constant [1000000000 x i8] zeroinitializer", "limit of 64 MiB");
    check_refused("@g = addrspace(1) global i8 1, align 4294967296", "limit of 16 MiB");
    let mut padded = Request::new(repeat(99, |index| format!(".section .s{index}\n.p2align 24\n.byte 1")));
    padded.cpu = "gfx900".into();
    assert!(internal::assemble(&padded).unwrap_err()[0].message.contains("limit of 64 MiB"));
}

#[test]
fn growth() {
    let types = repeat(20, |level| format!("%t{} = type {{ %t{level}, %t{level} }}", level + 1));
    check_refused(&format!("%t0 = type {{}}\n{types}define void @f(%t20 %x) {{ ret void }}"), "limit of 16384 members");
    check_refused(&operation("mul", "<64 x i4096>"), "limit of about 262144 machine instructions");
    check_refused(
        &operation("sdiv", "<4096 x i64>").repeat(2).replacen("@f", "@g", 1),
        "limit of about 262144 machine instructions",
    );
    check_refused(&function(&"store <4096 x i64> splat (i64 7), ptr %p\n".repeat(99)), "limit of 524288 dwords");
    let doubling = repeat(40, |level| {
        let call = format!("call void @f{}()\n", level + 1);
        format!("define void @f{level}() alwaysinline {{\n{call}{call}ret void\n}}")
    });
    check_refused(&doubling, "limit of 1000000 added instructions");
}

#[test]
fn only_the_first_diagnostics_are_kept() {
    let said = messages(&repeat(99, |index| {
        format!(r#"define void @f{index}() "target-features"="+zz{index}" {{ ret void }}"#)
    }));
    assert_eq!((said.len(), &*said[20]), (21, "0: 79 more diagnostics are not shown; "));
}

/// Input at the limit compiles, and input that is one past it gets an error that names the limit.
#[track_caller]
fn check_edge(limit: usize, words: &str, source: impl Fn(usize) -> String) {
    assert_eq!(messages(&source(limit)), [""; 0]);
    check_refused(&source(limit + 1), words);
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + inner + &close.repeat(depth)
}

#[test]
fn the_edge_of_nesting() {
    let copy = |ty: &str| function(&format!("%a = load {ty}, ptr %p\nstore {ty} %a, ptr null"));
    let deepest = nested("{", "i32", "}", 48);
    let sources: [&dyn Fn(usize) -> String; 8] = [
        &|depth| copy(&nested("{", "i32", "}", depth)),
        &|depth| copy(&nested("[1 x ", "<2 x i32>", "]", depth)),
        &|depth| {
            repeat(depth, |n| format!("%t{n} = type {{ %t{} }}", n + 1)).replace(&format!("%t{depth}"), "i8")
                + &copy("%t0")
        },
        &|depth| {
            function(&format!(
                "store i64 {}, ptr %p",
                nested("add (i64 ", "ptrtoint (ptr @f to i64)", ", i64 1)", depth - 1)
            ))
        },
        &|depth| format!("@g = addrspace(1) global i64 {}", nested("add (i64 ", "1", ", i64 1)", depth)),
        &|depth| {
            function(&format!(
                "store ptr {}, ptr %p",
                nested(&format!("getelementptr ({deepest}, ptr "), "@f", ", i64 1)", depth)
            ))
        },
        &|depth| {
            format!(
                "@g = addrspace(1) global {}",
                (0..depth)
                    .fold(("i8".to_string(), "i8 1".to_string()), |(ty, value), _| (
                        format!("{{{ty}}}"),
                        format!("{{{ty}}} {{{value}}}")
                    ))
                    .1
            )
        },
        &|depth| format!("!llvm.ident = !{{!0}}\n!0 = {}", nested("!{", "i32 1", "}", depth)),
    ];
    sources.into_iter().for_each(|source| check_edge(48, "limit of 48 levels", source));
}

#[test]
fn the_edges_of_types() {
    let unused = |ty: String| function(&format!("%a = load {ty}, ptr %p"));
    check_edge(4096, "4096 bits", |bits| operation("add", &format!("i{bits}")));
    check_edge(4096, "4096 elements", |count| unused(format!("<{count} x i8>")));
    check_edge(2048, "262144 bits", |count| unused(format!("<{count} x i128>")));
    check_edge(16384, "limit of 16384 members", |count| unused(format!("[{count} x i8]")));
    check_edge(1024, "256 KiB", |count| unused(format!("[{count} x <64 x i32>]")));
    check_edge(1 << 48, "limit of 2^48 bytes", |size| format!("@g = external addrspace(1) global [{size} x i8]"));
}

#[test]
fn the_edges_of_functions() {
    check_edge(200, "limit of 200 operands", |count| {
        function(&format!(
            r#"call void asm sideeffect "", "{}"({})"#,
            vec!["i"; count].join(","),
            vec!["i32 1"; count].join(",")
        ))
    });
    check_edge(16384, "limit of 16384 vector elements", |lanes| {
        function(&repeat(512, |n| {
            let ty = format!("<{} x i32>", if n == 0 { lanes - 511 * 32 } else { 32 });
            let sum = format!("%s{n} = call i32 @llvm.vector.reduce.add({ty} %v{n})");
            format!("%v{n} = load volatile {ty}, ptr %p\n{sum}\nstore volatile i32 %s{n}, ptr %p")
        }))
    });
}

#[test]
fn the_edges_of_files_and_objects() {
    check_edge(limit::INPUT_SIZE, "limit of 64 MiB", |size| " ".repeat(size));
    check_edge(64 << 20, "limit of 64 MiB", |size| format!("@g = addrspace(1) constant [{size} x i8] zeroinitializer"));
    check_edge(1 << 30, "limit of 1024 MiB", |size| format!("@g = addrspace(1) global [{size} x i8] zeroinitializer"));
    check_edge(24, "limit of 16 MiB", |bits| format!("@g = addrspace(1) global i8 1, align {}", 1 << bits));
}

#[test]
fn the_edge_of_a_link() {
    let state = |size| link::State::new(Request::new(" ".repeat(size)));
    let sizes: Vec<usize> = (link::MAX_STATE_SIZE - 1024..link::MAX_STATE_SIZE).collect();
    let first_refused = sizes[sizes.partition_point(|&size| link::encode_within_limit(state(size)).is_some())];
    assert!(link::decode(&link::encode(state(first_refused - 1))).is_ok());
    assert!(link::decode(&link::encode(state(first_refused))).unwrap_err().message.contains("limit of 8 MiB"));
}

#[test]
fn long_chains_need_no_stack() {
    const LENGTH: usize = 3000;
    let values = repeat(LENGTH, |n| {
        format!("%v{} = xor i32 %v{n}, %i\n%p{} = getelementptr i8, ptr %p{n}, i32 4", n + 1, n + 1)
    });
    let blocks = repeat(LENGTH, |n| {
        format!("b{n}: store volatile i32 {n}, ptr %p\nbr i1 %c, label %b{}, label %b{LENGTH}", n + 1)
    });
    let sources = [
        function(&format!(
            "%v0 = load i32, ptr %p\n%p0 = load ptr, ptr %p\n{values}store i32 %v{LENGTH}, ptr %p{LENGTH}"
        )),
        function(&format!("%c = icmp eq i32 %i, 0\nbr label %b0\n{blocks}b{LENGTH}:")),
        repeat(LENGTH, |n| format!("define void @f{n}() {{\ncall void @f{}()\nret void\n}}", (n + 1) % LENGTH)),
        repeat(LENGTH, |n| format!("!{n} = !{{!{}}}", (n + 1) % LENGTH)) + "!llvm.module.flags = !{!0}",
    ];
    for source in sources {
        let report = compile(&source);
        assert!(report.code_object.is_some(), "{:?}", report.diagnostics);
    }
}

#[test]
fn thousands_of_dwords_in_one_value_compile() {
    let sources = [
        "define void @f(ptr addrspace(4) %p) noinline optnone {
           %all = load volatile [8191 x i32], ptr addrspace(4) %p
           ret void
         }",
        "define [4000 x half] @f([4000 x half] %a, [4000 x half] %b) {\nret [4000 x half] %b\n}",
    ];
    for source in sources {
        let report = compile(source);
        assert!(report.code_object.is_some(), "{:?}", report.diagnostics);
    }
}
