//! Holds the machine code's calls out of the module against those that the IR made.

use std::rc::Rc;

use gfxc_ir::Function;
use rustc_hash::FxHashMap;

use super::compare::{compare_bytes, contrast};
use crate::interpreter::ForeignCall;
use crate::machine::dispatch::foreign::Callees;
use crate::machine::memory::Byte;

pub(super) struct ExpectedCalls<'a> {
    /// By thread.
    calls: &'a FxHashMap<u16, Vec<ForeignCall>>,
    /// For each thread, how many of those that are not pure it has made.
    made: FxHashMap<u16, usize>,
}

impl<'a> ExpectedCalls<'a> {
    pub fn new(calls: &'a FxHashMap<u16, Vec<ForeignCall>>) -> Self {
        Self { calls, made: FxHashMap::default() }
    }

    fn all(&self, thread: u16) -> impl Iterator<Item = &'a ForeignCall> + use<'a> {
        self.calls.get(&thread).into_iter().flatten()
    }

    fn next(&self, thread: u16) -> Option<&'a ForeignCall> {
        self.all(thread).filter(|call| !call.is_pure).nth(self.made.get(&thread).copied().unwrap_or(0))
    }

    /// Tells which call is missing, if any.
    pub fn finish(&self) -> Result<(), String> {
        match self.calls.keys().filter_map(|&thread| Some((thread, self.next(thread)?))).min_by_key(|call| call.0) {
            Some((thread, call)) => {
                Err(format!("lane {thread} does not call @{}, as it does in the IR", call.signature.global.name))
            }
            None => Ok(()),
        }
    }
}

fn compare_arguments(call: &ForeignCall, actual: &[Vec<Byte>]) -> Result<(), String> {
    for (index, (expected, actual)) in call.arguments.iter().zip(actual).enumerate() {
        compare_bytes(expected, actual).map_err(|byte| {
            format!(
                "in argument {index} of a call of @{}: {}",
                call.signature.global.name,
                contrast(expected, actual, byte).1
            )
        })?;
    }
    Ok(())
}

impl Callees for ExpectedCalls<'_> {
    fn signature(&self, address: u64, thread: u32) -> Option<Rc<Function>> {
        let mut candidates =
            self.next(thread as u16).into_iter().chain(self.all(thread as u16)).chain(self.calls.values().flatten());
        candidates.find(|call| call.address == address).map(|call| call.signature.clone())
    }

    fn call(&mut self, address: u64, thread: u32, arguments: &[Vec<Byte>]) -> Result<Option<Vec<u8>>, String> {
        let thread = thread as u16;
        if let Some(call) = self.next(thread).filter(|call| call.address == address) {
            compare_arguments(call, arguments)?;
            *self.made.entry(thread).or_default() += 1;
            return Ok(Some(call.result.clone()));
        }
        let is_pure = |call: &&ForeignCall| call.is_pure && call.address == address;
        if !self.calls.values().flatten().any(|call| is_pure(&call)) {
            return Err("it makes a call that the IR does not make at this point".into());
        }
        Ok(self
            .all(thread)
            .filter(is_pure)
            .find(|call| compare_arguments(call, arguments).is_ok())
            .map(|call| call.result.clone()))
    }
}
