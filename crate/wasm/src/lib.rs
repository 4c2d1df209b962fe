//! Internal to gfxc: what its WebAssembly modules share. Each is a program in `bin/` that lists its jobs.
//!
//! This crate only converts between JavaScript's values and those of `gfxc_driver` and `gfxc_workbench`. It must not
//! know how a job is done, or what the page draws. `web/src/compiler/jobs.ts` is the other side.
#![cfg(target_arch = "wasm32")]

mod packed;
mod request;

use std::cell::Cell;

use gfxc_driver::Diagnostic;
use js_sys::Array;
pub use packed::pack;
pub use request::read_request;
use serde::Serialize;
pub use serde_wasm_bindgen::{Error, from_value};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

pub type Answer = Result<JsValue, Error>;
type Jobs = fn(&str, JsValue) -> Answer;

thread_local! {
    static JOBS: Cell<Jobs> = const { Cell::new(no_such_job) };
    static IS_SERVING: Cell<bool> = const { Cell::new(false) };
}

/// A module's `main` calls this.
pub fn offer(jobs: Jobs) {
    JOBS.set(jobs);
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        wasm_bindgen::throw_str(&panic.to_string());
    }));
}

/// Does one job, and gives `["done", value]` or `["refused", why]`. If it throws, the module must not be used again.
#[wasm_bindgen]
pub fn answer(job: &str, input: JsValue) -> Array {
    match JOBS.get()(job, input) {
        Ok(value) => Array::of2(&"done".into(), &value),
        Err(error) => Array::of2(&"refused".into(), &error.to_string().trim_start_matches("Error: ").into()),
    }
}

/// Makes this worker answer each message `[job, input]`. What a job throws becomes the worker's `error` event.
#[wasm_bindgen]
pub fn serve() {
    IS_SERVING.set(true);
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        let message: Array = event.data().unchecked_into();
        post(&answer(&message.get(0).as_string().unwrap_or_default(), message.get(1)));
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(&Array::of1(&"ready".into()));
}

/// Sends `["progress", words]` ahead of a long job's answer.
pub fn tell_progress(words: &str) {
    if IS_SERVING.get() {
        post(&Array::of2(&"progress".into(), &words.into()));
    }
}

/// After a job has thrown: the function that was being compiled, if any.
#[wasm_bindgen]
pub fn culprit() -> Option<String> {
    gfxc_driver::internal::current_function()
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(message: &Array) {
    scope().post_message(message).unwrap_throw();
}

/// One call of `JSON.parse` is quicker than a call into JavaScript for each field.
pub fn plain(value: &impl Serialize) -> Answer {
    Ok(js_sys::JSON::parse(&packed::json(value))?)
}

pub fn refusal(Diagnostic { message, help, location, .. }: Diagnostic) -> Error {
    let place = location.map_or(String::new(), |location| format!("line {}: ", location.start.line));
    Error::new(format!("{place}{message}{}", help.map_or(String::new(), |help| format!(": {help}"))))
}

pub fn no_such_job(job: &str, _: JsValue) -> Answer {
    Err(Error::new(format!("there is no job `{job}`")))
}
