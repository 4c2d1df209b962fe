//! A report in a form that is cheap to send. `web/src/compiler/unpack.ts` undoes it.
//!
//! As JavaScript objects, the report of a large module would take longer to make and to copy between threads than an
//! edit takes to compile. So the instructions go as one array, of which the page decodes what it shows.

use std::mem::take;

use gfxc_driver::Report;
use gfxc_driver::report::Reason;
use js_sys::{Array, Uint32Array};
use serde::Serialize;
use wasm_bindgen::JsValue;

/// The assembly, the instructions, and all the rest as JSON.
pub fn pack(mut report: Report) -> JsValue {
    let assembly = JsValue::from(report.assembly.take());

    // For each function a count, and then three numbers for each instruction.
    let (mut numbers, mut reasons) = (Vec::new(), Vec::<Reason>::new());
    for function in &mut report.functions {
        numbers.push(function.instructions.len() as u32);
        for instruction in take(&mut function.instructions) {
            let reason = reasons.iter().position(|&reason| reason == instruction.reason).unwrap_or_else(|| {
                reasons.push(instruction.reason);
                reasons.len() - 1
            });
            numbers.extend([instruction.line, instruction.ir_line.unwrap_or(0), reason as u32]);
        }
    }

    Array::of3(&assembly, &Uint32Array::from(&*numbers), &json(&(report, reasons)).into()).into()
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("an answer holds only what JSON can")
}
