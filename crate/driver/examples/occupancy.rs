//! gfxc's occupancy for another compiler's resource counts. `tools/check_occupancy.py` drives it.
//!
//! Usage: occupancy FILE TRIPLE CPU MATTR. Each line of standard input is `VGPRS AGPRS SGPRS LDS NAME`, and is answered
//! by the waves per SIMD and the least that any one resource allows, or by `-` if there is no such entry point.

use gfxc_analysis::{Assumptions, occupancy};
use gfxc_driver::Request;
use gfxc_driver::internal::{Effort, compile};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, triple, cpu, mattr] = <[String; 5]>::try_from(std::env::args().collect::<Vec<_>>())
        .map_err(|_| "usage: occupancy FILE TRIPLE CPU MATTR")?;
    let mut request = Request::new(std::fs::read_to_string(path)?);
    (request.triple, request.cpu, request.mattr, request.opt_level) = (triple, cpu, mattr, 0);
    let output = compile(&request, Effort { verify: false, ..Effort::default() }).output;
    let functions = output.map(|output| output.abi.functions).unwrap_or_default();
    for line in std::io::stdin().lines() {
        let line = line?;
        let [vgprs, agprs, sgprs, lds, name] = line.splitn(5, ' ').collect::<Vec<_>>()[..] else {
            return Err("a line needs five fields".into());
        };
        let Some(mut function) =
            functions.iter().find(|function| function.name == name && function.is_entry()).cloned()
        else {
            println!("-");
            continue;
        };
        (function.vgprs, function.agprs, function.lds_bytes) = (vgprs.parse()?, agprs.parse()?, lds.parse()?);
        // The count that we are given includes vcc and the like.
        (function.sgprs, function.uses_vcc, function.uses_flat_scratch) = (0, false, false);
        function.sgprs = sgprs.parse::<u32>()?.saturating_sub(function.total_sgprs());
        let found = occupancy::describe(&function, &Assumptions::default()).ok_or("an entry point has an occupancy")?;
        println!("{} {}", found.waves, found.limits.iter().map(|limit| limit.waves).min().unwrap_or(0));
    }
    Ok(())
}
