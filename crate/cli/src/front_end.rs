//! From any file that is compiled to IR as text: bitcode is read, source goes through clang, and the device library
//! is linked if that is asked for.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gfxc_driver::{Request, internal};
use gfxc_source::{LIBRARIES, Language, Target};

use crate::{Failed, Result, fail, files};

/// The first that is on `PATH` is taken.
const CLANGS: [&str; 3] = ["clang-22", "amdclang", "clang"];
/// Where the device library lies in a ROCm folder. The last is Debian's, under `/usr`.
const LIBRARY_FOLDERS: [&str; 4] = ["amdgcn/bitcode", "lib/amdgcn/bitcode", "", "lib/x86_64-linux-gnu/amdgcn/bitcode"];

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Source and the device library")]
pub struct FrontEnd {
    /// For FILE.hip and FILE.cl, such as '-ffast-math -DN=4'
    #[arg(long, value_name = "FLAGS", default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    clang_flags: String,
    /// Link __ocml_*, __ockl_* and OpenCL's built-ins into IR
    #[arg(long)]
    link_device_library: bool,
    /// Where ROCm is, if not in ROCM_PATH or /opt/rocm
    #[arg(long, value_name = "FOLDER")]
    rocm_path: Option<PathBuf>,
}

/// A file that has been read. What IR it gives may depend on the target.
pub struct Input<'a> {
    front_end: &'a FrontEnd,
    path: &'a Path,
    pub text: String,
}

pub fn language_of(path: &Path) -> Option<Language> {
    let is = |extension| files::has_extension(path, &[extension]);
    is("hip").then_some(Language::Hip).or(is("cl").then_some(Language::OpenCl))
}

fn refuse(error: gfxc_ir::Diagnostic) -> Failed {
    fail(error.message, error.help.as_deref())
}

impl FrontEnd {
    pub fn open<'a>(&'a self, path: &'a Path) -> Result<Input<'a>> {
        Ok(Input { front_end: self, path, text: files::read_text(path)? })
    }

    /// The IR of a file, for the target of `request`.
    pub fn read(&self, path: &Path, request: &Request) -> Result<String> {
        let input = self.open(path)?;
        if language_of(path).is_none() && !self.link_device_library {
            return Ok(input.text);
        }
        input.ir(request)
    }

    pub fn clang_flags(&self) -> &str {
        &self.clang_flags
    }

    fn rocm(&self) -> Option<PathBuf> {
        self.rocm_path.clone().or(std::env::var_os("ROCM_PATH").filter(|path| !path.is_empty()).map(PathBuf::from))
    }

    fn libraries(&self) -> Result<Vec<gfxc_bitcode::Module>> {
        let roots = self.rocm().map_or(vec!["/opt/rocm".into(), "/usr".into()], |root| vec![root]);
        let mut folders = roots.iter().flat_map(|root| LIBRARY_FOLDERS.map(|folder| root.join(folder)));
        let Some(folder) = folders.find(|folder| folder.join("ocml.bc").is_file()) else {
            let help = "install the package rocm-device-libs, and name its folder with --rocm-path";
            return Err(fail(format!("there is no device library, ocml.bc, in `{}`", roots[0].display()), Some(help)));
        };
        // Triton ships the library without OpenCL's part.
        let files =
            LIBRARIES.iter().map(|name| (name, folder.join(format!("{name}.bc")))).filter(|(_, path)| path.is_file());
        files.map(|(name, path)| gfxc_bitcode::Module::library(files::read(&path)?, name).map_err(refuse)).collect()
    }
}

impl Input<'_> {
    pub fn ir(&self, request: &Request) -> Result<String> {
        let mut request = request.clone();
        let ir = match language_of(self.path) {
            Some(language) => self.run_clang(language, request.clone())?,
            None => self.text.clone(),
        };
        if !self.front_end.link_device_library {
            return Ok(ir);
        }
        request.source = ir;
        // The compiler says what is wrong with a target, and at which line.
        let Some(target) = target_of(&request) else { return Ok(request.source) };
        gfxc_source::link(&internal::ir_alone(&request.source), &self.front_end.libraries()?, &target).map_err(refuse)
    }

    fn run_clang(&self, language: Language, mut request: Request) -> Result<String> {
        let flags = gfxc_source::split_flags(&self.front_end.clang_flags).map_err(refuse)?;
        if request.cpu.is_empty() {
            request.cpu = gfxc_source::processor_in(&flags).unwrap_or_default().into();
        }
        request.source.clear();
        let Some(target) = target_of(&request) else {
            return files::report(&gfxc_driver::compile(&request).diagnostics, self.path, "").and(Err(Failed));
        };
        let mut arguments = gfxc_source::arguments(language, &target, request.opt_level > 0, &flags).map_err(refuse)?;
        arguments.extend(self.front_end.rocm().map(|root| format!("--rocm-path={}", root.display())));
        // A name that starts with `-` or `@` would be taken for more flags.
        let is_plain = !self.path.to_string_lossy().starts_with(['-', '@']);
        let file = if is_plain { self.path.into() } else { Path::new(".").join(self.path) };
        let run =
            |name| Command::new(name).args(&arguments).args(["-o", "-"]).arg(&file).stderr(Stdio::inherit()).output();
        let is_missing =
            |outcome: &std::io::Result<_>| outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        match CLANGS.iter().map(run).find(|outcome| !is_missing(outcome)) {
            Some(Ok(output)) if output.status.success() => Ok(gfxc_source::annotate(
                &String::from_utf8_lossy(&output.stdout),
                gfxc_source::wants_debug_info(&flags),
            )),
            Some(Ok(_)) => {
                let help = "if it misses ROCm's headers or device library, name their folder with --rocm-path";
                Err(fail(format!("clang could not compile `{}`", self.path.display()), Some(help)))
            }
            Some(Err(error)) => Err(fail(format!("cannot run clang: {error}"), None)),
            None => Err(fail(
                format!("`{}` needs clang, and there is none on PATH", self.path.display()),
                Some("install ROCm, or the packages clang-22 and rocm-device-libs; the playground needs neither"),
            )),
        }
    }
}

fn target_of(request: &Request) -> Option<Target> {
    let gfxc_driver::report::Target { processor, wave_size, code_object_version, .. } = internal::target_of(request)?;
    Some(Target { processor: processor.into(), wave_size, code_object_version })
}
