//! The kernel's `Tables` on a py-lmdb transaction.
//!
//! A process may open an LMDB environment through only one copy of the library, so the kernel
//! calls py-lmdb instead of linking its own. Values are read in place, from LMDB's map.
//! The interpreter's lock is taken only for those calls, so the kernel may run without it.

use std::cell::{OnceCell, RefCell};
use std::sync::MutexGuard;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use notelith_graph::{Error, Result, Table, Tables};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PyTuple};
use pyo3::{ffi, intern};

use crate::directory::{Address, Addresses};
use crate::errors::notelith_error;

/// The clock is read once in this many reads.
const READS_PER_CLOCK: usize = 1024;

/// A call's read budget and deadline, shared by all that the call asks of the kernel.
pub struct Allowance {
    pub spent: AtomicUsize,
    pub budget: Option<usize>,
    /// Seconds since the Unix epoch.
    pub deadline: Option<f64>,
    /// The revision that the call has stored notes under. Zero is none.
    pub open_revision: AtomicU64,
}

struct Cursor {
    get: Py<PyAny>,
    object: Py<PyAny>,
}

/// `Tables` on a py-lmdb transaction. It lives for one call from Python, during which nothing else
/// can use the transaction.
pub struct Lmdb<'a> {
    txn: &'a Py<PyAny>,
    /// The database handles, in the order of `Table::NAMES`.
    handles: &'a Py<PyTuple>,
    cursors: [OnceCell<Cursor>; Table::NAMES.len()],
    allowance: &'a Allowance,
    addresses: Option<RefCell<MutexGuard<'a, Addresses>>>,
}

/// Calls Python, with the interpreter's lock.
fn call<T>(work: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
    Python::attach(work).map_err(|error| Error::Tables(Box::new(error)))
}

impl<'a> Lmdb<'a> {
    /// Wraps a transaction, which must have been begun with `buffers=True`. Only one that reads
    /// may be given addresses.
    pub fn new(
        txn: &'a Py<PyAny>,
        handles: &'a Py<PyTuple>,
        allowance: &'a Allowance,
        addresses: Option<MutexGuard<'a, Addresses>>,
    ) -> Self {
        Self {
            txn,
            handles,
            cursors: Default::default(),
            allowance,
            addresses: addresses.map(RefCell::new),
        }
    }

    fn cursor(&self, py: Python, table: Table) -> PyResult<&Cursor> {
        let cell = &self.cursors[table as usize];
        if let Some(cursor) = cell.get() {
            return Ok(cursor);
        }
        let handle = self.handles.bind(py).get_item(table as usize)?;
        let object = self
            .txn
            .call_method1(py, intern!(py, "cursor"), (handle,))?;
        let get = object.getattr(py, intern!(py, "get"))?;
        Ok(cell.get_or_init(|| Cursor { get, object }))
    }

    /// The bytes at an address that the directory gave.
    fn at(&self, address: Address) -> &[u8] {
        // SAFETY: it is of the same map and state as this transaction, which keeps its pages.
        unsafe { address.0.as_ref() }
    }

    /// The bytes that a view from py-lmdb shows.
    fn in_map(&self, view: &Bound<PyAny>) -> PyResult<&[u8]> {
        if !view.is_exact_instance_of::<PyMemoryView>() {
            return Err(PyTypeError::new_err("the transaction needs buffers=True"));
        }
        let mut buffer = ffi::Py_buffer::new();
        // SAFETY: such a view owns nothing: it points into LMDB's map or its dirty pages, which
        // stay as they are until the transaction next writes or ends. The slice borrows `self`,
        // writes need `&mut self`, and Python cannot end the transaction during this call: the
        // store changes its map only while no other thread has a transaction (`store/mapping.py`).
        unsafe {
            if ffi::PyObject_GetBuffer(view.as_ptr(), &mut buffer, ffi::PyBUF_SIMPLE) != 0 {
                return Err(PyErr::fetch(view.py()));
            }
            let (start, length) = (buffer.buf.cast::<u8>(), buffer.len as usize);
            ffi::PyBuffer_Release(&mut buffer);
            Ok(match length {
                0 => &[],
                _ => std::slice::from_raw_parts(start, length),
            })
        }
    }

    /// Returns whether it was written, which an append out of order is not.
    fn write(&self, table: Table, key: &[u8], value: &[u8], append: bool) -> Result<bool> {
        call(|py| {
            let (key, value) = (PyBytes::new(py, key), PyBytes::new(py, value));
            let (dupdata, overwrite) = (true, true);
            let arguments = (key, value, dupdata, overwrite, append);
            let cursor = self.cursor(py, table)?.object.bind(py);
            cursor
                .call_method1(intern!(py, "put"), arguments)?
                .is_truthy()
        })
    }
}

impl Drop for Lmdb<'_> {
    /// Closes the cursors now. Without the lock, PyO3 would put that off.
    fn drop(&mut self) {
        if self.cursors.iter().any(|cell| cell.get().is_some()) {
            Python::attach(|_| self.cursors = Default::default());
        }
    }
}

impl Tables for Lmdb<'_> {
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>> {
        self.spend(1)?;
        let known = self.addresses.as_ref();
        if let Some(address) = known.and_then(|known| known.borrow().record(table, key)) {
            return Ok(Some(self.at(address)));
        }
        let found = call(|py| {
            let get = self.cursor(py, table)?.get.bind(py);
            let view = get.call1((PyBytes::new(py, key),))?;
            (!view.is_none()).then(|| self.in_map(&view)).transpose()
        })?;
        if let Some((known, value)) = known.zip(found) {
            known.borrow_mut().add_record(table, key, value);
        }
        Ok(found)
    }

    fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        self.spend(1)?;
        call(|py| {
            let (cursor, key) = (
                self.cursor(py, table)?.object.bind(py),
                PyBytes::new(py, key),
            );
            if !cursor
                .call_method1(intern!(py, "set_range"), (key,))?
                .is_truthy()?
            {
                return Ok(None);
            }
            let item = cursor.call_method0(intern!(py, "item"))?;
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            Ok(Some((self.in_map(&key)?, self.in_map(&value)?)))
        })
    }

    fn seek_block(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        let Some(known) = &self.addresses else {
            return self.seek(table, key);
        };
        if let Some(block) = known.borrow().block(table, key) {
            self.spend(1)?;
            return Ok(block.map(|(fence, block)| (self.at(fence), self.at(block))));
        }
        let found = self.seek(table, key)?;
        known.borrow_mut().add_block(table, key, found);
        Ok(found)
    }

    fn count(&self, table: Table) -> Result<usize> {
        call(|py| {
            let handle = self.handles.bind(py).get_item(table as usize)?;
            let stat = self
                .txn
                .bind(py)
                .call_method1(intern!(py, "stat"), (handle,))?;
            stat.get_item(intern!(py, "entries"))?.extract()
        })
    }

    fn put(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        self.write(table, key, value, false).map(drop)
    }

    fn append(&mut self, table: Table, key: &[u8], value: &[u8]) -> Result<()> {
        match self.write(table, key, value, true)? {
            true => Ok(()),
            false => self.put(table, key, value),
        }
    }

    fn delete(&mut self, table: Table, key: &[u8]) -> Result<()> {
        call(|py| {
            let (cursor, key) = (&self.cursor(py, table)?.object, PyBytes::new(py, key));
            cursor
                .call_method1(py, intern!(py, "pop"), (key,))
                .map(drop)
        })
    }

    fn open_revision(&self) -> Option<u64> {
        Some(self.allowance.open_revision.load(Relaxed)).filter(|&revision| revision > 0)
    }

    fn spend(&self, reads: usize) -> Result<()> {
        let before = self.allowance.spent.load(Relaxed);
        let spent = before + reads;
        self.allowance.spent.store(spent, Relaxed);
        if self.allowance.budget.is_some_and(|budget| spent > budget) {
            return call(|py| {
                let error = py.import("notelith.core.calls")?.call_method0("TooLong")?;
                Err(PyErr::from_value(error))
            });
        }
        if before / READS_PER_CLOCK != spent / READS_PER_CLOCK {
            call(|py| py.check_signals())?;
            let now = SystemTime::now().duration_since(UNIX_EPOCH);
            let now = now.unwrap_or_default().as_secs_f64();
            if self.allowance.deadline.is_some_and(|end| now > end) {
                let message = "the deadline passed".into();
                return call(|_| Err(notelith_error("DEADLINE_EXCEEDED", message, Vec::new())));
            }
        }
        Ok(())
    }
}
