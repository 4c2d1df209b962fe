//! The assembler, linker, disassembler, simulator and checker, which are downloaded when they are first needed.

fn main() {
    #[cfg(target_arch = "wasm32")]
    gfxc_wasm::offer(answer);
}

#[cfg(target_arch = "wasm32")]
fn answer(job: &str, input: wasm_bindgen::JsValue) -> gfxc_wasm::Answer {
    use gfxc_wasm::{from_value, no_such_job, plain, refusal, tell_progress};
    use gfxc_workbench as workbench;
    use js_sys::Uint8Array;

    match job {
        "assemble" => Ok(Uint8Array::from(&*workbench::code_object(from_value(input)?).map_err(refusal)?).into()),
        "encodings" => plain(&workbench::encodings(from_value(input)?).map_err(refusal)?),
        "lint" => plain(&workbench::lint(from_value(input)?).map_err(refusal)?),
        "profile" => plain(&workbench::profile(from_value(input)?).map_err(refusal)?),
        "signatures" => plain(&workbench::signatures(from_value(input)?).map_err(refusal)?),
        "run" => plain(&workbench::run(from_value(input)?).map_err(refusal)?),
        "trace" => plain(&workbench::trace(from_value(input)?).map_err(refusal)?),
        "step" => plain(&workbench::step(from_value(input)?).map_err(refusal)?),
        "examine" => plain(&workbench::examine(from_value(input)?, &mut tell_progress).map_err(refusal)?),
        "bestInput" => plain(&workbench::best_input(from_value(input)?, &mut tell_progress).map_err(refusal)?),
        _ => no_such_job(job, input),
    }
}
