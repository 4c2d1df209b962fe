//! Compiles the functions of one level of the call graph side by side.

use gfxc_ir::{Body, FuncId};

/// Largest first, on as many threads as there is work for. The results are in any order.
pub(super) fn run_all<T: Send>(
    mut jobs: Vec<(FuncId, Body)>,
    threads: Option<usize>,
    compile: &(dyn Fn(FuncId, Body) -> T + Sync),
) -> Vec<(FuncId, T)> {
    jobs.sort_by_key(|(_, body)| std::cmp::Reverse(body.values.len()));
    let run = |(id, body)| (id, compile(id, body));
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(pool) = pool_for(&jobs, threads) {
        use rayon::iter::{ParallelBridge, ParallelIterator};
        return pool.install(|| jobs.into_iter().par_bridge().map(run).collect());
    }
    #[cfg(target_arch = "wasm32")]
    let _ = threads;
    jobs.into_iter().map(run).collect()
}

#[cfg(not(target_arch = "wasm32"))]
fn pool_for(jobs: &[(FuncId, Body)], threads: Option<usize>) -> Option<rayon::ThreadPool> {
    /// With less work than this, a thread gains nothing: it must wake a core, whose caches are cold.
    const INSTRUCTIONS_PER_THREAD: usize = 2000;
    let beside_largest: usize = jobs.iter().skip(1).map(|(_, body)| body.values.len()).sum();
    let wanted = Some(1 + beside_largest / INSTRUCTIONS_PER_THREAD).filter(|&wanted| wanted > 1)?;
    // Only now, as asking the system how many cores there are takes as long as compiling a small function.
    let count = wanted.min(threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into)));
    (count > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(count).build().ok())?
}
