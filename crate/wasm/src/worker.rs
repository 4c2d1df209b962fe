//! Answers each `[job, input]` with one `[outcome, value]`. `web/src/compiler/jobs.ts` is the other side.

use gfxc_driver::{Diagnostic, link};
use js_sys::{Array, Uint8Array};
use serde::Serialize;
use serde_wasm_bindgen::{Error, Serializer, from_value};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

pub fn start() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        post("crashed", &panic.to_string().into());
    }));
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        let message = Array::from(&event.data());
        match answer(&message.get(0).as_string().unwrap_or_default(), message.get(1)) {
            Ok(value) => post("done", &value),
            Err(error) => post("refused", &error.to_string().into()),
        }
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post("ready", &JsValue::NULL);
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(outcome: &str, value: &JsValue) {
    scope().post_message(&Array::of2(&outcome.into(), value)).unwrap_throw();
}

fn answer(job: &str, input: JsValue) -> Result<JsValue, Error> {
    let plain = Serializer::json_compatible();
    match job {
        "compile" => gfxc_driver::compile(&from_value(input)?).serialize(&plain),
        "codeObject" => {
            let report = gfxc_driver::compile(&from_value(input)?);
            let first_error = report.diagnostics.into_iter().find(Diagnostic::is_error);
            first_error.map_or_else(
                || Ok(Uint8Array::from(&*report.code_object.unwrap_or_default()).into()),
                |error| Err(refusal(error)),
            )
        }
        "decodeFile" => gfxc_driver::decode(Uint8Array::new(&input).to_vec()).map(JsValue::from).map_err(refusal),
        "encodeLink" => Ok(link::encode(from_value(input)?).into()),
        "decodeLink" => link::decode(&input.as_string().unwrap_or_default()).map_err(refusal)?.serialize(&plain),
        "catalog" => gfxc_driver::internal::catalog().serialize(&plain),
        _ => Err(Error::new("there is no such job")),
    }
}

fn refusal(Diagnostic { message, help, .. }: Diagnostic) -> Error {
    Error::new(help.map_or_else(|| message.clone(), |help| format!("{message}: {help}")))
}
