//! Compiles one text again and again as it is edited, as the page does.

use gfxc_codegen::Recall;
use gfxc_ir::{EditableModule, Module};

use crate::compile::{self, Compilation, Effort};
use crate::{Report, Request, diagnostic, input, report};

/// Gives the same reports as [`crate::compile`] but for code objects and encodings, which need the assembler. After
/// an edit inside one function, it reads and compiles only what that can change.
#[derive(Default)]
pub struct Session {
    /// Leaves out the metadata, arguments and registers, which take a quarter of the time of an edit to a large module.
    pub omits_metadata: bool,
    /// The last text that was valid as it stood.
    module: Option<EditableModule>,
    recall: Recall,
    /// What else `recall` depends on: the target's flags, the optimisation level and the code object version.
    settings: ([String; 3], u8, u8),
}

impl Session {
    pub fn report(&mut self, request: &Request) -> Report {
        let (mut found, mut compilation) = (Vec::new(), Compilation::default());
        let (module, recall) = match self.follow(request, &mut found) {
            Some(module) => (Some(module), Some(&mut self.recall)),
            None => (input::read_to_compile(request, &mut found), None),
        };
        if let Some(module) = module {
            compile::run_stages(module, request, Effort::default(), recall, &mut compilation, &mut found);
        }
        compilation.diagnostics = diagnostic::locate(&request.source, found);
        report::describe_text(request, compilation, !self.omits_metadata)
    }

    /// How many functions the last report did not have to compile.
    pub fn reused(&self) -> usize {
        self.recall.reused
    }

    /// The module to compile, if the text is valid as it stands.
    fn follow(&mut self, request: &Request, found: &mut Vec<gfxc_ir::Diagnostic>) -> Option<Module> {
        self.recall.reused = 0;
        let edit = self.module.as_mut().and_then(|module| module.edit(&request.source));
        if edit.is_none() {
            // A text with an error is mostly one that is half typed, so the last good one is kept.
            self.module = Some(EditableModule::read(Some(&request.source).filter(|text| !input::is_bundle(text))?)?);
        }
        let settings = (request.target_flags().map(String::from), request.opt_level, request.code_object_version);
        match edit.filter(|_| settings == self.settings) {
            Some((shift, _)) => self.recall.shift(shift),
            None => (self.recall, self.settings) = (Recall::default(), settings),
        }
        let read = self.module.as_mut()?;
        found.clone_from(&read.diagnostics);
        Some(self.recall.copy_to_compile(&mut read.module, edit.and_then(|(_, edited)| edited)))
    }
}
