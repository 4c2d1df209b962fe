//! The bitcode reader, the linker of the device library, and what goes before and after clang. It is downloaded when
//! it is first needed, and must not reach the compiler.

fn main() {
    #[cfg(target_arch = "wasm32")]
    gfxc_wasm::offer(answer);
}

#[cfg(target_arch = "wasm32")]
fn answer(job: &str, input: wasm_bindgen::JsValue) -> gfxc_wasm::Answer {
    use gfxc_bitcode::Module;
    use gfxc_driver::internal::ir_alone;
    use gfxc_source as source;
    use gfxc_wasm::{Error, from_value, no_such_job, plain};
    use wasm_bindgen::JsCast;

    thread_local! {
        static LIBRARIES: std::cell::RefCell<Vec<Module>> = Default::default();
    }
    let part = |index| input.unchecked_ref::<js_sys::Array>().get(index);
    let text = |index| part(index).as_string().unwrap_or_default();
    let bytes = |index| js_sys::Uint8Array::new(&part(index)).to_vec();
    let refusal =
        |error: gfxc_ir::Diagnostic| Error::new(format!("{}: {}", error.message, error.help.unwrap_or_default()));
    let flags = |index| source::split_flags(&text(index)).map_err(refusal);
    match job {
        "readBitcode" => Ok(gfxc_bitcode::to_text(bytes(0)).map_err(refusal)?.into()),
        "arguments" => plain(
            &source::arguments(from_value(part(0))?, &from_value(part(1))?, part(2).is_truthy(), &flags(3)?)
                .map_err(refusal)?,
        ),
        "internalize" => Ok(source::internalize(&text(0)).into()),
        "annotate" => Ok(source::annotate(&text(0), source::wants_debug_info(&flags(1)?)).into()),
        "makeOptimizable" => Ok(source::make_optimizable(&ir_alone(&text(0))).into()),
        "addLibrary" => {
            let library = Module::library(bytes(0), &text(1)).map_err(refusal)?;
            LIBRARIES.with_borrow_mut(|libraries| libraries.push(library));
            plain(&())
        }
        "link" => {
            let (ir, target) = (ir_alone(&text(0)), from_value(part(1))?);
            Ok(LIBRARIES.with_borrow(|libraries| source::link(&ir, libraries, &target)).map_err(refusal)?.into())
        }
        _ => no_such_job(job, input),
    }
}
