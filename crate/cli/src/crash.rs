//! What the user is told about a bug of ours: which function met it, and a link that repeats it.

use std::panic::{self, AssertUnwindSafe};

use gfxc_driver::{Request, internal, link};

use crate::{files, terminal};

/// A longer link would flood the terminal, and goes to a file.
const LONGEST_PRINTED_LINK: usize = 4000;

pub fn report_panics() {
    panic::set_hook(Box::new(|panic| terminal::write(&describe(&panic.to_string()))));
}

fn describe(panic: &str) -> String {
    let function = internal::current_function().map(|name| format!("while compiling @{}, gfxc ", name.escape_debug()));
    format!(
        "internal error: {}{panic}\n  = help: this is a bug in gfxc; please report it\n",
        function.unwrap_or_default()
    )
}

/// Does some work on the request. If that panics, adds a link to the report.
pub fn with_link<T>(request: &Request, work: impl FnOnce() -> T) -> T {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        terminal::write(&offer_link(request));
        panic::resume_unwind(panic)
    })
}

fn offer_link(request: &Request) -> String {
    let link = format!("{}{}\n", crate::command::default_base(), link::encode(link::State::new(request.clone())));
    let path = std::env::temp_dir().join(format!("gfxc-link-{}.txt", std::process::id()));
    if link.len() <= LONGEST_PRINTED_LINK {
        format!("  = help: this link holds your IR, and repeats the error: {link}")
    } else if request.source.len() < link::MAX_STATE_SIZE && files::write(&path, link.as_bytes()).is_ok() {
        format!("  = help: a link that holds your IR, and repeats the error, is in {}\n", path.display())
    } else {
        "  = help: attach the input and the flags\n".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_in_the_compiler_names_its_function_and_gets_a_link() {
        let mut request = Request::new("define void @good() { ret void }\ndefine void @bad() { ret void }");
        request.cpu = "gfx1100".into();
        // The callback stands in for a pass with a bug, and says what the hook would at that moment.
        let progress = |name: &str, _| assert!(name != "bad", "{}", describe("panicked"));
        let compile = || internal::compile(&request, internal::Effort { progress, ..Default::default() });
        let panic = panic::catch_unwind(|| with_link(&request, compile)).err().unwrap();
        let said = panic.downcast_ref::<String>().unwrap();
        assert!(said.starts_with("internal error: while compiling @bad, gfxc panicked\n"), "{said}");
        assert_eq!(internal::current_function(), None);
        assert_eq!(link::decode(&offer_link(&request)).unwrap().request, request);
    }
}
