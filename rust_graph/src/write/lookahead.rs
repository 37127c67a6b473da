//! Work that runs ahead of the one thread that writes: reading and parsing the next batch.
//!
//! The writer sets the pace of an import, and would lose its core for part of the time to a pool
//! with a thread for every core. So this pool's threads have a lower priority.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().start_handler(|_| {
        // Elsewhere, niceness belongs to the whole process.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(8);
    });
    builder.build().ok()
});

/// Runs `work`, with its parallel iterators on the pool.
pub fn ahead<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    match &*POOL {
        Some(pool) => pool.install(work),
        None => work(),
    }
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
