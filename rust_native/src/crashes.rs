//! A last message when the process crashes.
//!
//! LMDB follows offsets in a mapped file, so a damaged page can raise SIGBUS or SIGSEGV, or fail an
//! assertion. Python cannot handle those signals, and its `faulthandler` prints only a traceback.

use std::ffi::c_int;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};

use pyo3::prelude::*;

const SIGNALS: [c_int; 3] = [libc::SIGBUS, libc::SIGSEGV, libc::SIGABRT];

/// What to write to standard output and to standard error.
static REPORT: AtomicPtr<[Vec<u8>; 2]> = AtomicPtr::new(ptr::null_mut());
/// The actions that ours replaced.
static REPLACED: Mutex<Vec<libc::sigaction>> = Mutex::new(Vec::new());

extern "C" fn report_and_exit(_signal: c_int) {
    // SAFETY: a report is never freed, and `write` and `_exit` may be called in a signal handler.
    unsafe {
        if let Some(report) = REPORT.load(SeqCst).as_ref() {
            for (descriptor, text) in (1..).zip(report) {
                libc::write(descriptor, text.as_ptr().cast(), text.len());
            }
        }
        libc::_exit(1);
    }
}

/// Sets what a crash writes to standard output and error. `None` restores the earlier handlers.
#[pyfunction]
pub fn set_crash_report(report: Option<(Vec<u8>, Vec<u8>)>) {
    let mut replaced = REPLACED.lock().unwrap_or_else(|lock| lock.into_inner());
    for (signal, action) in SIGNALS.into_iter().zip(replaced.drain(..)) {
        // SAFETY: the system gave us this action for this signal.
        unsafe { libc::sigaction(signal, &action, ptr::null_mut()) };
    }
    let Some(report) = report else { return };
    REPORT.store(Box::into_raw(Box::new(report.into())), SeqCst);
    for signal in SIGNALS {
        // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that it needs.
        unsafe {
            let [mut ours, mut before]: [libc::sigaction; 2] = std::mem::zeroed();
            ours.sa_sigaction = report_and_exit as extern "C" fn(c_int) as libc::sighandler_t;
            libc::sigaction(signal, &ours, &mut before);
            replaced.push(before);
        }
    }
}
