//! The compiler, which every visit downloads. It must not reach the assembler or the simulator.

fn main() {
    #[cfg(target_arch = "wasm32")]
    gfxc_wasm::offer(answer);
}

#[cfg(target_arch = "wasm32")]
fn answer(job: &str, input: wasm_bindgen::JsValue) -> gfxc_wasm::Answer {
    use gfxc_driver::{internal, link};
    use gfxc_wasm::{from_value, no_such_job, plain, refusal};

    match job {
        "compileToText" => plain(&internal::report_as_text(&from_value(input)?)),
        "decodeFile" => gfxc_driver::decode(js_sys::Uint8Array::new(&input).to_vec()).map(Into::into).map_err(refusal),
        "encodeLink" => Ok(link::encode(from_value(input)?).into()),
        "decodeLink" => plain(&link::decode(&input.as_string().unwrap_or_default()).map_err(refusal)?),
        "catalog" => plain(&internal::catalog()),
        _ => no_such_job(job, input),
    }
}
