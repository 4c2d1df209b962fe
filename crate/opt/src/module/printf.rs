//! OpenCL's `printf`. Each call reserves room with `__printf_alloc`, and writes its number and arguments there. The
//! formats go to the runtime through `!llvm.printf.fmts`, as `NUMBER:COUNT:SIZE:...:FORMAT`.

use std::fmt::Write;

use gfxc_ir::{
    Access, Align, AttrFlags, Attributes, Body, Builder, CallConv, CallSite, Callee, CastOp, Const, Diagnostic, Flags,
    FuncId, Function, Global, IntPred, Metadata, Module, Op, Param, Symbol, Tail, Type, Value, float_from_bits,
    float_to_bits, space,
};

use super::direct_callee;
use crate::analysis::constant_offset;
use crate::rewrite::{Action, if_then, rewrite};

const BUFFER: Type = Type::Ptr(space::GLOBAL);
const FORMATS: &str = "llvm.printf.fmts";
const LONGEST_STRING: u64 = 1 << 16;

pub(super) fn lower_printf(module: &mut Module) -> Result<bool, Diagnostic> {
    let is_builtin = |&id: &FuncId| !module.functions[id].is_definition && module.flag("openmp").is_none();
    let Some(printf) = module.find_function("printf").filter(is_builtin) else { return Ok(false) };
    let allocate = module.find_function("__printf_alloc").unwrap_or_else(|| declare_allocator(module, printf));
    // clang may have lowered some calls itself.
    let listed = module.named_operands(FORMATS).iter().filter_map(|&entry| module.md_operands(entry).first());
    let mut formats: Vec<Vec<u8>> = listed.filter_map(|&format| module.md_bytes(format)).map(<[u8]>::to_vec).collect();
    let mut error = None;
    for (id, mut body) in module.take_bodies() {
        rewrite(&mut body, &mut |b, call| {
            let is_plain = b.body.call_site(call).is_some_and(|site| !site.attrs.has(AttrFlags::NOBUILTIN));
            if direct_callee(b.body, call) != Some(printf) || !is_plain {
                return Action::Keep;
            }
            let Some(format) = b.body[call].args.first().and_then(|&format| constant_string(module, b.body, format))
            else {
                error.get_or_insert(Diagnostic::error(b.span, "the format of `printf` must be a constant string"));
                return Action::Keep;
            };
            lower_call(module, b, call, &format, allocate, &mut formats)
        });
        module.functions[id].body = Some(body);
    }
    if !formats.is_empty() {
        let mut node = |value: Metadata| module.metadata.push(value);
        let strings: Vec<_> = formats.into_iter().map(|format| node(Metadata::String(format))).collect();
        let entries = strings.into_iter().map(|string| node(Metadata::Node(vec![string]))).collect();
        let list = node(Metadata::Node(entries));
        module.named_metadata.0.retain(|(name, _)| name != FORMATS);
        module.named_metadata.0.push((FORMATS.into(), list));
    }
    error.map_or(Ok(true), Err)
}

fn declare_allocator(module: &mut Module, printf: FuncId) -> FuncId {
    module.functions.push(Function {
        global: Global::new("__printf_alloc".into(), module.functions[printf].global.span),
        conv: CallConv::C,
        ret: BUFFER,
        ret_attrs: Attributes::default(),
        params: vec![Param { ty: Type::I32, attrs: Attributes::default(), name: String::new() }],
        variadic: false,
        attrs: Attributes::default(),
        is_definition: false,
        body: None,
    })
}

/// Without its closing zero.
fn constant_string(module: &Module, body: &Body, mut pointer: Value) -> Option<Vec<u8>> {
    if body[pointer].op == Op::Cast(CastOp::AddrSpaceCast) {
        pointer = body[pointer].args[0];
    }
    let (base, offset) = constant_offset(body, pointer);
    let Const::Symbol(Symbol::Variable(id)) = body.as_const(base)? else { return None };
    let variable = Some(&module.variables[id]).filter(|variable| variable.is_constant)?;
    let mut bytes =
        vec![0; module.types.alloc_size(variable.ty).checked_sub(offset as u64)?.min(LONGEST_STRING) as usize];
    variable.init.as_ref()?.read(offset as u64, &mut bytes).then_some(())?;
    bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    Some(bytes)
}

/// The letter that ends each conversion.
fn conversions(format: &[u8]) -> Vec<u8> {
    let (mut letters, mut is_open) = (Vec::new(), false);
    for &byte in format {
        if byte == b'%' {
            is_open = !is_open;
        } else if is_open && b"cdieEfFgGaAosuxXp".contains(&byte) {
            letters.push(byte);
            is_open = false;
        }
    }
    letters
}

/// The values that stand for one argument in the buffer.
fn encode(module: &Module, b: &mut Builder, arg: Value, letter: u8) -> Vec<Value> {
    let (ty, op) = (b.ty(arg), b.body[arg].op);
    match (letter, op) {
        (b's', _) if ty.is_ptr() => {
            let mut text = constant_string(module, b.body, arg).unwrap_or_default();
            text.resize((text.len() + 1).next_multiple_of(4), 0);
            text.chunks(4)
                .map(|word| b.body.const_i32(u32::from_le_bytes([word[0], word[1], word[2], word[3]])))
                .collect()
        }
        // C has widened a `float`, which the runtime takes as it was.
        (b'f', Op::Const(Const::Float(bits))) => {
            vec![b.body.const_bits(Type::Float, float_to_bits(Type::Float, float_from_bits(ty, bits)))]
        }
        (b'f', Op::Cast(CastOp::FpExt)) if b.ty(b.body[arg].args[0]) == Type::Float => vec![b.body[arg].args[0]],
        _ if ty.is_aggregate() || module.types.alloc_size(ty).is_multiple_of(4) => vec![arg],
        _ => {
            let bits = b.reinterpret(arg, ty.with_element(Type::Int(ty.element_bits())));
            vec![b.resize(bits, ty.with_element(Type::I32), !b"xXuo".contains(&letter))]
        }
    }
}

fn lower_call(
    module: &Module,
    b: &mut Builder,
    call: Value,
    format: &[u8],
    allocate: FuncId,
    formats: &mut Vec<Vec<u8>>,
) -> Action {
    let args = b.body[call].args[1..].to_vec();
    let number = formats.len() as u32 + 1;
    let size_of =
        |b: &Builder, values: &[Value]| values.iter().map(|&value| module.types.alloc_size(b.ty(value))).sum::<u64>();
    let mut record = vec![b.body.const_i32(number)];
    let mut header = format!("{number}:{}:", args.len());
    for (arg, letter) in args.into_iter().zip(conversions(format)) {
        let values = encode(module, b, arg, letter);
        _ = write!(header, "{}:", size_of(b, &values));
        record.extend(values);
    }
    let mut entry = header.into_bytes();
    for &byte in format {
        match b"\x07\x08\x0c\n\r\x0b".iter().position(|&special| special == byte) {
            Some(index) => entry.extend([b'\\', b"abfnrv"[index]]),
            None if byte == b':' => entry.extend(b"\\72"),
            None => entry.push(byte),
        }
    }
    formats.push(entry);

    let site = b.body.calls.push(CallSite {
        callee: Callee::Direct(allocate),
        conv: module.functions[allocate].conv,
        tail: Tail::None,
        fixed_args: None,
        attrs: Attributes::default(),
        ret_attrs: Attributes::default(),
        arg_attrs: vec![Attributes::default()],
    });
    let size = b.body.const_i32(size_of(b, &record) as u32);
    let (buffer, null) = (b.emit(Op::Call(site), BUFFER, &[size]), b.body.const_zero(BUFFER));
    let has_room = b.icmp(IntPred::Ne, buffer, null);
    if_then(b, has_room, &mut |b| {
        let mut offset = 0;
        for &value in &record {
            let slot = b.ptr_add_imm(buffer, offset as i64, Flags::empty());
            b.store(slot, value, Access::plain(Align::DWORD));
            offset += size_of(b, &[value]);
        }
    });
    let ty = b.ty(call);
    if !ty.is_int() {
        return Action::Replace(b.body.poison(ty));
    }
    let failed = b.icmp(IntPred::Eq, buffer, null);
    Action::Replace(b.resize(failed, ty, true))
}
