//! The compiler, which every visit downloads. It must not reach the assembler or the simulator.

fn main() {
    #[cfg(target_arch = "wasm32")]
    gfxc_wasm::offer(answer);
}

#[cfg(target_arch = "wasm32")]
fn answer(job: &str, input: wasm_bindgen::JsValue) -> gfxc_wasm::Answer {
    use gfxc_driver::{compare, internal, link};
    use gfxc_wasm::{Error, from_value, no_such_job, pack, plain, read_request, refusal};
    use wasm_bindgen::JsCast;

    let part = |index| input.unchecked_ref::<js_sys::Array>().get(index);
    let text = |index| part(index).as_string().unwrap_or_default();
    match job {
        "compileToText" => Ok(pack(report(input)?)),
        "explain" => match report(input)?.explanation {
            Some(explanation) => plain(&explanation),
            None => Err(Error::new("the function was not compiled")),
        },
        "stats" => plain(&internal::stats_without_loops(&read_request(input)?)),
        "compare" => {
            let strictness = if part(2).is_truthy() { compare::Strictness::Exact } else { compare::Strictness::Flow };
            plain(&compare::compare_ir(&from_value(part(0))?, &from_value(part(1))?, strictness))
        }
        "target" => plain(&internal::target_of(&read_request(input)?)),
        "diff" => plain(&compare::listings(&text(0), &text(1))),
        "decodeFile" => {
            internal::refuse_binary(&js_sys::Uint8Array::new(&input).to_vec()).map_err(refusal)?;
            let file = web_sys::Blob::new_with_buffer_source_sequence(&js_sys::Array::of1(&input))?;
            Ok(web_sys::FileReaderSync::new()?.read_as_text(&file)?.into())
        }
        "encodeLink" => Ok(link::encode_within_limit(from_value(input)?).unwrap_or_default().into()),
        "decodeLink" => plain(&link::decode(&input.as_string().unwrap_or_default()).map_err(refusal)?),
        "catalog" => plain(&internal::catalog()),
        _ => no_such_job(job, input),
    }
}

/// After an edit to one function, it compiles only what that can change.
#[cfg(target_arch = "wasm32")]
fn report(request: wasm_bindgen::JsValue) -> Result<gfxc_driver::Report, gfxc_wasm::Error> {
    thread_local! {
        static SESSION: std::cell::RefCell<gfxc_driver::internal::Session> = Default::default();
    }
    let omits_metadata = js_sys::Reflect::get(&request, &"omitsMetadata".into())?.is_truthy();
    let request = gfxc_wasm::read_request(request)?;
    SESSION.with_borrow_mut(|session| {
        session.omits_metadata = omits_metadata;
        Ok(session.report(&request))
    })
}
