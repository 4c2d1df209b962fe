//! The kernels that run a module's constructors and destructors.
//!
//! HSA's run time does not walk `.init_array`. It launches the kernel of kind `init`, which does, between two symbols
//! that the linker defines. The kernel is `weak_odr`, so that one serves all the objects of a code object.

use gfxc_ir::{
    Access, Align, Attributes, Body, Builder, CallConv, CallSite, Callee, Chunk, Const, Flags, Function, Global,
    IntPred, Linkage, Module, Op, Span, Symbol, Tail, Type, Variable, Visibility, space,
};

use crate::rewrite::{do_while, if_then};

/// The list in the IR, the kernel's kind, and whether it runs the array backwards.
const KINDS: [(&str, &str, bool); 2] = [("llvm.global_ctors", "init", false), ("llvm.global_dtors", "fini", true)];

const SLOT: Type = Type::Ptr(space::GLOBAL);
const SLOT_BYTES: i64 = 8;

/// Tells whether it added any.
pub fn add_constructor_kernels(module: &mut Module) -> bool {
    let count = module.functions.len();
    for (list, kind, is_backwards) in KINDS {
        let name = format!("amdgcn.device.{kind}");
        let has_entries = |variable: &&Variable| {
            let mut chunks = variable.init.iter().flat_map(|init| &init.chunks);
            variable.global.name == list && chunks.any(|(_, chunk)| matches!(chunk, Chunk::Address { .. }))
        };
        let Some(span) = module.variables.values().find(has_entries).map(|variable| variable.global.span) else {
            continue;
        };
        if module.find_function(&name).is_some() {
            continue;
        }
        let bounds = ["start", "end"].map(|bound| declare(module, format!("__{kind}_array_{bound}"), span));
        let mut attrs = Attributes::default();
        attrs.set_string(&format!("device-{kind}"), "");
        attrs.set_string("amdgpu-flat-work-group-size", "1,1");
        module.functions.push(Function {
            global: Global { linkage: Linkage::WeakOdr, ..Global::new(name, span) },
            conv: CallConv::Kernel,
            ret: Type::Void,
            ret_attrs: Attributes::default(),
            params: Vec::new(),
            variadic: false,
            attrs,
            is_definition: true,
            body: Some(walk(bounds, is_backwards)),
        });
    }
    module.functions.len() > count
}

fn declare(module: &mut Module, name: String, span: Span) -> Symbol {
    let known = module.variables.iter().find(|(_, variable)| variable.global.name == name).map(|(id, _)| id);
    let global = Global { visibility: Visibility::Hidden, address_space: space::GLOBAL, ..Global::new(name, span) };
    let variable = Variable {
        global,
        ty: SLOT,
        is_constant: true,
        externally_initialized: false,
        thread_local: false,
        init: None,
    };
    Symbol::Variable(known.unwrap_or_else(|| module.variables.push(variable)))
}

/// Calls each function whose address lies between two symbols.
fn walk(bounds: [Symbol; 2], is_backwards: bool) -> Body {
    let mut body = Body::default();
    let entry = body.add_block();
    let [start, end] = bounds.map(|bound| body.constant(SLOT, Const::Symbol(bound)));
    let (first, last, step) = if is_backwards { (end, start, -SLOT_BYTES) } else { (start, end, SLOT_BYTES) };
    let b = &mut Builder::at_end(&mut body, entry);
    let has_any = b.icmp(IntPred::Ne, first, last);
    if_then(b, has_any, &mut |b| {
        do_while(b, &[first], &mut |b, at| {
            let next = b.ptr_add_imm(at[0], step, Flags::empty());
            let slot = if is_backwards { next } else { at[0] };
            let callee = b.load(Type::Ptr(space::FLAT), slot, Access::plain(Align::covering(8)));
            let site = b.body.calls.push(CallSite {
                callee: Callee::Indirect,
                conv: CallConv::C,
                tail: Tail::None,
                fixed_args: None,
                attrs: Attributes::default(),
                ret_attrs: Attributes::default(),
                arg_attrs: Vec::new(),
            });
            b.emit(Op::Call(site), Type::Void, &[callee]);
            (vec![next], b.icmp(IntPred::Ne, next, last))
        });
    });
    b.emit(Op::Ret, Type::Void, &[]);
    body
}
