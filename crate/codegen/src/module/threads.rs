//! Compiles the functions of one level of the call graph side by side.

use gfxc_ir::{Body, FuncId, SharedSort};

type Job = (FuncId, Body);

/// Its threads start when there is first enough work for them, and serve all later levels.
pub(super) struct Workers {
    /// How many the user allows.
    #[cfg_attr(target_arch = "wasm32", expect(dead_code))]
    limit: Option<usize>,
    #[cfg(not(target_arch = "wasm32"))]
    pool: std::cell::OnceCell<Option<rayon::ThreadPool>>,
}

impl Workers {
    pub fn new(limit: Option<usize>) -> Workers {
        #[cfg(not(target_arch = "wasm32"))]
        super::heap::grow_ahead();
        Workers {
            limit,
            #[cfg(not(target_arch = "wasm32"))]
            pool: Default::default(),
        }
    }

    /// Largest first. The results are in any order.
    pub fn run_all<T: Send>(
        &self,
        mut jobs: Vec<Job>,
        compile: &(dyn Fn(FuncId, Body) -> T + Sync),
    ) -> Vec<(FuncId, T)> {
        jobs.sort_shared_by_key(|(_, body)| std::cmp::Reverse(body.values.len()));
        let run = |(id, body)| (id, compile(id, body));
        #[cfg(not(target_arch = "wasm32"))]
        if let Some(pool) = self.pool_for(&jobs) {
            use rayon::iter::{ParallelBridge, ParallelIterator};
            return pool.install(|| jobs.into_iter().par_bridge().map(run).collect());
        }
        jobs.into_iter().map(run).collect()
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn pool_for(&self, jobs: &[Job]) -> Option<&rayon::ThreadPool> {
        /// With less work than this, a thread gains nothing: it must wake a core, whose caches are cold.
        const INSTRUCTIONS_PER_THREAD: usize = 1000;
        let beside_largest: usize = jobs.iter().skip(1).map(|(_, body)| body.values.len()).sum();
        let wanted = Some(1 + beside_largest / INSTRUCTIONS_PER_THREAD).filter(|&wanted| wanted > 1)?;
        let start = || {
            // Only now, as asking the system how many cores there are takes as long as compiling a small function.
            let count =
                wanted.min(self.limit.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, Into::into)));
            let pool = rayon::ThreadPoolBuilder::new().num_threads(count).start_handler(|_| super::heap::grow_ahead());
            (count > 1).then(|| pool.build().ok())?
        };
        self.pool.get_or_init(start).as_ref()
    }
}
