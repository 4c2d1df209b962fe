//! Internal to gfxc: what its two WebAssembly modules share. Each is a program in `bin/` that lists its jobs.
//!
//! This crate only converts between JavaScript's values and those of `gfxc_driver` and `gfxc_workbench`.
//! `web/src/compiler/jobs.ts` is the other side.
#![cfg(target_arch = "wasm32")]

use std::cell::Cell;
use std::panic::PanicHookInfo;

use gfxc_driver::Diagnostic;
use js_sys::Array;
use serde::Serialize;
pub use serde_wasm_bindgen::{Error, from_value};
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

pub type Answer = Result<JsValue, Error>;
type Jobs = fn(&str, JsValue) -> Answer;

thread_local! {
    static JOBS: Cell<Jobs> = const { Cell::new(no_such_job) };
}

/// A module's `main` calls this.
pub fn offer(jobs: Jobs) {
    JOBS.set(jobs);
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&describe(panic))));
}

/// Does one job, and gives `["done", value]` or `["refused", why]`. If it throws, the module must not be used again.
#[wasm_bindgen]
pub fn answer(job: &str, input: JsValue) -> Array {
    match JOBS.get()(job, input) {
        Ok(value) => Array::of2(&"done".into(), &value),
        Err(error) => Array::of2(&"refused".into(), &error.to_string().trim_start_matches("Error: ").into()),
    }
}

/// Makes this worker answer each message `[job, input]`.
#[wasm_bindgen]
pub fn serve() {
    std::panic::set_hook(Box::new(|panic| {
        console_error_panic_hook::hook(panic);
        post(&Array::of2(&"crashed".into(), &describe(panic).into()));
    }));
    let on_message = Closure::<dyn Fn(MessageEvent)>::new(|event: MessageEvent| {
        let message: Array = event.data().unchecked_into();
        post(&answer(&message.get(0).as_string().unwrap_or_default(), message.get(1)));
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    post(&Array::of1(&"ready".into()));
}

fn describe(panic: &PanicHookInfo) -> String {
    format!("internal error: {panic}")
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(message: &Array) {
    scope().post_message(message).unwrap_throw();
}

/// As JSON would have it: objects rather than maps, and `null` rather than `undefined`.
pub fn plain(value: &impl Serialize) -> Answer {
    value.serialize(&serde_wasm_bindgen::Serializer::json_compatible())
}

pub fn refusal(Diagnostic { message, help, location, .. }: Diagnostic) -> Error {
    let place = location.map_or(String::new(), |location| format!("line {}: ", location.start.line));
    Error::new(format!("{place}{message}{}", help.map_or(String::new(), |help| format!(": {help}"))))
}

pub fn no_such_job(job: &str, _: JsValue) -> Answer {
    Err(Error::new(format!("there is no job `{job}`")))
}
