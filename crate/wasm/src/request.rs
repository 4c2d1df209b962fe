//! Reads a request whose source may be a change to the last one's. `web/src/compiler/shorten.ts` is the other side.

use std::cell::RefCell;

use gfxc_driver::Request;
use js_sys::{Object, Reflect};
use serde_wasm_bindgen::{Error, from_value};
use wasm_bindgen::prelude::*;

thread_local! {
    static LAST_SOURCE: RefCell<String> = const { RefCell::new(String::new()) };
}

#[wasm_bindgen]
extern "C" {
    type TextEncoder;
    #[wasm_bindgen(constructor)]
    fn new() -> TextEncoder;
    #[wasm_bindgen(method)]
    fn encode(this: &TextEncoder, text: &JsValue) -> Vec<u8>;
}

/// With `replaces`, the source takes the place of that range of the last source, counted in UTF-16 units.
pub fn read_request(input: JsValue) -> Result<Request, Error> {
    let key = JsValue::from("source");
    let Some(source) = Reflect::get(&input, &key).ok().filter(JsValue::is_string) else { return from_value(input) };
    // wasm-bindgen would copy it one character at a time.
    let text = String::from_utf8(TextEncoder::new().encode(&source)).map_err(Error::new)?;
    let replaces: Option<[usize; 2]> = from_value(Reflect::get(&input, &"replaces".into())?)?;
    // The sender counts on this even if the rest of the request is refused.
    let source = LAST_SOURCE.with_borrow_mut(|last| {
        let [start, end] = replaces.unwrap_or([0, usize::MAX]);
        last.replace_range(byte_offset(last, start)..byte_offset(last, end.max(start)), &text);
        last.clone()
    });

    let rest = Object::assign(&Object::new(), input.unchecked_ref::<Object>());
    Reflect::set(&rest, &key, &"".into())?;
    let mut request: Request = from_value(rest.into())?;
    request.source = source;
    Ok(request)
}

fn byte_offset(text: &str, utf16_offset: usize) -> usize {
    if utf16_offset >= text.len() || text.as_bytes()[..utf16_offset].is_ascii() {
        return utf16_offset.min(text.len());
    }
    let mut units = 0;
    let before = text.chars().take_while(|character| {
        units += character.len_utf16();
        units <= utf16_offset
    });
    before.map(char::len_utf8).sum()
}
