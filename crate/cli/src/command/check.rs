//! `gfxc check`: asks whether machine code does what its IR says.

use std::path::{Path, PathBuf};

use gfxc_sim::{Effort, Launch, Verdict};
use serde_json::{Map, json};

use crate::target::TargetFlags;
use crate::{Failed, Result, fail, files, program, terminal};

#[derive(clap::Args)]
pub struct Flags {
    #[arg(value_name = "FILE.ll")]
    input: PathBuf,
    /// The listing or code object to check, in place of gfxc's own code
    #[arg(long, value_name = "FILE")]
    asm: Option<PathBuf>,
    /// The grid and the arguments, in place of invented ones
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn run(flags: Flags) -> Result<()> {
    let Flags { input, asm: assembly, launch, json: as_json, target } = flags;
    let mut request = target.request();
    let module = program::read_module(&input, &mut request)?;
    let program = match assembly {
        Some(assembly) => program::read_program(&assembly, &request)?,
        None => program::compile_program(&input, &request)?,
    };

    let verdicts: Vec<(&str, Verdict)> = match launch.as_deref().map(program::read_launch).transpose()? {
        Some(launch) => {
            let missing = || fail(format!("`{}` defines no function `{}`", input.display(), launch.name()), None);
            let function = module.find_function(launch.name()).ok_or_else(missing)?;
            vec![(
                &module.functions[function].global.name,
                gfxc_sim::check_launch(&module, &program, function, &launch),
            )]
        }
        None => {
            let count = gfxc_sim::checkable(&module).count();
            let check = |id: gfxc_ir::FuncId| {
                let name = &*module.functions[id].global.name;
                terminal::show_progress("checking", name, count);
                (name, gfxc_sim::check(&module, &program, id, Effort::default()))
            };
            gfxc_sim::checkable(&module).map(check).collect()
        }
    };
    terminal::end_progress();

    let mut lines = Vec::new();
    for (name, verdict) in &verdicts {
        lines.push(match verdict {
            Verdict::Differ(_, inputs) if launch.is_none() => {
                format!("{verdict}; repeat it with --launch {}", save(&input, inputs)?.display())
            }
            _ => verdict.to_string(),
        });
        if !as_json {
            files::write_stdout(&format!("{name}: {}\n", lines[lines.len() - 1]))?;
        }
    }
    if as_json {
        let functions: Map<_, _> =
            verdicts.iter().zip(lines).map(|((name, _), line)| (name.to_string(), line.into())).collect();
        files::write_stdout(&format!("{}\n", json!({ "functions": functions })))?;
    }
    if verdicts.iter().any(|(_, verdict)| matches!(verdict, Verdict::Differ(..))) { Err(Failed) } else { Ok(()) }
}

/// Saves the inputs that show a difference, in the folder for temporary files.
fn save(input: &Path, launch: &Launch) -> Result<PathBuf> {
    let stem = input.file_stem().unwrap_or_default().to_string_lossy();
    let name: String = format!("{stem}-{}", launch.name())
        .chars()
        .filter(|&c| c.is_ascii_alphanumeric() || "-_".contains(c))
        .take(100)
        .collect();
    let path = std::env::temp_dir().join(format!("gfxc-{name}-{}.json", std::process::id()));
    files::write(&path, (launch.to_json() + "\n").as_bytes()).map(|()| path)
}
