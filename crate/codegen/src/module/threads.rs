//! Compiles functions side by side.

use gfxc_ir::{Body, FuncId};

/// Jobs start in their order, so one may wait for any before it. The results are in any order.
pub(super) fn run_all<T: Send>(
    jobs: Vec<(FuncId, Body)>,
    threads: Option<usize>,
    compile: &(dyn Fn(FuncId, Body) -> T + Sync),
) -> Vec<(FuncId, T)> {
    let run = |(id, body)| (id, compile(id, body));
    #[cfg(not(target_arch = "wasm32"))]
    {
        use rayon::iter::{ParallelBridge, ParallelIterator};
        super::heap::grow_ahead();
        if let Some(pool) = pool_for(&jobs, threads) {
            return pool.install(|| jobs.into_iter().par_bridge().map(run).collect());
        }
    }
    #[cfg(target_arch = "wasm32")]
    let _ = threads;
    jobs.into_iter().map(run).collect()
}

#[cfg(not(target_arch = "wasm32"))]
fn pool_for(jobs: &[(FuncId, Body)], threads: Option<usize>) -> Option<rayon::ThreadPool> {
    /// With less work than this, a thread gains nothing: it must wake a core, whose caches are cold.
    const INSTRUCTIONS_PER_THREAD: usize = 400;
    let sizes = || jobs.iter().map(|(_, body)| body.values.len());
    let beside_largest = sizes().sum::<usize>() - sizes().max()?;
    let wanted = Some(1 + beside_largest / INSTRUCTIONS_PER_THREAD).filter(|&wanted| wanted > 1)?;
    // Only now, as asking the system how many cores there are takes as long as compiling a small function.
    let count = wanted.min(threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into)));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).start_handler(|_| super::heap::grow_ahead());
    (count > 1).then(|| pool.build().ok())?
}
