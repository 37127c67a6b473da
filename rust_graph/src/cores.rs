//! How the one thread that writes shares the cores with the work that runs ahead of it: reading and
//! parsing the next batch.
//!
//! The writer sets the pace of an import, and would lose its core for part of the time to a pool
//! with a thread for every core. So this pool's threads have a lower priority.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};

static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().start_handler(|_| {
        // Elsewhere, niceness belongs to the whole process.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(8);
    });
    builder.build().ok()
});

/// How many pieces of work are running ahead.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Relaxed);
    }
}

/// Runs `work`, with its parallel iterators on the pool.
pub fn ahead<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    RUNNING.fetch_add(1, Relaxed);
    let _running = Running;
    match &*POOL {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Whether the writer gains by spreading its own work over threads. With two cores, the work ahead
/// keeps the second busy, and handing work over would only cost.
pub(crate) fn are_spare() -> bool {
    rayon::current_num_threads() > 2 || RUNNING.load(Relaxed) == 0
}

/// Runs `write` on this thread, and `work` on the pool meanwhile.
pub(crate) fn beside<W, T: Send>(
    write: impl FnOnce() -> W,
    work: impl FnOnce() -> T + Send,
) -> (W, T) {
    std::thread::scope(|scope| {
        let working = scope.spawn(|| ahead(work));
        let written = write();
        let done = working.join();
        (
            written,
            done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    })
}
