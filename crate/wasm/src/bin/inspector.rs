//! What reads and describes anyone's machine code. It is downloaded when it is first needed, and runs nothing.

fn main() {
    #[cfg(target_arch = "wasm32")]
    gfxc_wasm::offer(answer);
}

#[cfg(target_arch = "wasm32")]
fn answer(job: &str, input: wasm_bindgen::JsValue) -> gfxc_wasm::Answer {
    use gfxc_driver::compare::{Strictness, compare_assembly};
    use gfxc_driver::internal::library;
    use gfxc_wasm::{Error, from_value, no_such_job, pack, plain, refusal};
    use gfxc_workbench as workbench;
    use js_sys::Uint8Array;
    use wasm_bindgen::JsCast;

    let part = |index| input.unchecked_ref::<js_sys::Array>().get(index);
    let unreadable = |diagnostics| refusal(workbench::first_error(diagnostics));
    match job {
        "inspect" => Ok(pack(workbench::inspect(from_value(input)?).map_err(refusal)?)),
        "explainCode" => match workbench::inspect(from_value(input)?).map_err(refusal)?.explanation {
            Some(explanation) => plain(&explanation),
            None => Err(Error::new("the code has no such function")),
        },
        "compareCode" => {
            let strictness = if part(2).is_truthy() { Strictness::Exact } else { Strictness::Flow };
            plain(&compare_assembly(&from_value(part(0))?, &from_value(part(1))?, strictness))
        }
        "measure" => plain(&workbench::measure(from_value(input)?).map_err(refusal)?),
        "flow" => plain(&workbench::flow(from_value(input)?).map_err(refusal)?),
        "library" => plain(&library::entries(&Uint8Array::new(&input).to_vec()).map_err(unreadable)?),
        "disassemble" => {
            let (file, function) = (Uint8Array::new(&part(0)).to_vec(), part(2).as_string());
            Ok(library::listing_in(&file, from_value(part(1))?, function.as_deref()).map_err(unreadable)?.into())
        }
        _ => no_such_job(job, input),
    }
}
