//! The kernel's `Tables` on a py-lmdb transaction.
//!
//! A process may open an LMDB environment through only one copy of the library, so the kernel
//! calls py-lmdb instead of linking its own. Values are read in place, from LMDB's map.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use notelith_graph::{Error, Result, Table, Tables};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView, PyTuple};
use pyo3::{ffi, intern};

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

struct Cursor<'py> {
    get: Bound<'py, PyAny>,
    object: Bound<'py, PyAny>,
}

/// `Tables` on a py-lmdb transaction. It lives for one call from Python, during which nothing else
/// can use the transaction.
pub struct Lmdb<'a, 'py> {
    txn: &'a Bound<'py, PyAny>,
    /// The database handles, in the order of `Table::NAMES`.
    handles: &'a Bound<'py, PyTuple>,
    cursors: [OnceCell<Cursor<'py>>; Table::NAMES.len()],
    allowance: &'a Allowance,
}

fn failed(error: PyErr) -> Error {
    Error::Tables(Box::new(error))
}

impl<'a, 'py> Lmdb<'a, 'py> {
    /// Wraps a transaction, which must have been begun with `buffers=True`.
    pub fn new(
        txn: &'a Bound<'py, PyAny>,
        handles: &'a Bound<'py, PyTuple>,
        allowance: &'a Allowance,
    ) -> Self {
        Self {
            txn,
            handles,
            cursors: Default::default(),
            allowance,
        }
    }

    fn cursor(&self, table: Table) -> PyResult<&Cursor<'py>> {
        let (py, cell) = (self.txn.py(), &self.cursors[table as usize]);
        if let Some(cursor) = cell.get() {
            return Ok(cursor);
        }
        let handle = self.handles.get_item(table as usize)?;
        let object = self.txn.call_method1(intern!(py, "cursor"), (handle,))?;
        let get = object.getattr(intern!(py, "get"))?;
        Ok(cell.get_or_init(|| Cursor { get, object }))
    }

    fn bytes(&self, bytes: &[u8]) -> Bound<'py, PyBytes> {
        PyBytes::new(self.txn.py(), bytes)
    }

    /// The bytes that a view from py-lmdb shows.
    fn in_map(&self, view: &Bound<'py, PyAny>) -> PyResult<&[u8]> {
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
        let write = || {
            let put = intern!(self.txn.py(), "put");
            let (dupdata, overwrite) = (true, true);
            let arguments = (
                self.bytes(key),
                self.bytes(value),
                dupdata,
                overwrite,
                append,
            );
            let cursor = &self.cursor(table)?.object;
            cursor.call_method1(put, arguments)?.is_truthy()
        };
        write().map_err(failed)
    }
}

impl Tables for Lmdb<'_, '_> {
    fn get(&self, table: Table, key: &[u8]) -> Result<Option<&[u8]>> {
        self.spend(1)?;
        let read = || {
            let view = self.cursor(table)?.get.call1((self.bytes(key),))?;
            (!view.is_none()).then(|| self.in_map(&view)).transpose()
        };
        read().map_err(failed)
    }

    fn seek(&self, table: Table, key: &[u8]) -> Result<Option<(&[u8], &[u8])>> {
        self.spend(1)?;
        let read = || {
            let (py, cursor) = (self.txn.py(), &self.cursor(table)?.object);
            let found = cursor.call_method1(intern!(py, "set_range"), (self.bytes(key),))?;
            if !found.is_truthy()? {
                return Ok(None);
            }
            let item = cursor.call_method0(intern!(py, "item"))?;
            let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
            Ok(Some((self.in_map(&key)?, self.in_map(&value)?)))
        };
        read().map_err(failed)
    }

    fn count(&self, table: Table) -> Result<usize> {
        let read = || {
            let (py, handle) = (self.txn.py(), self.handles.get_item(table as usize)?);
            let stat = self.txn.call_method1(intern!(py, "stat"), (handle,))?;
            stat.get_item(intern!(py, "entries"))?.extract()
        };
        read().map_err(failed)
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
        let delete = || {
            let (py, cursor) = (self.txn.py(), &self.cursor(table)?.object);
            cursor.call_method1(intern!(py, "pop"), (self.bytes(key),))
        };
        delete().map(drop).map_err(failed)
    }

    fn open_revision(&self) -> Option<u64> {
        Some(self.allowance.open_revision.load(Relaxed)).filter(|&revision| revision > 0)
    }

    fn spend(&self, reads: usize) -> Result<()> {
        let before = self.allowance.spent.load(Relaxed);
        let spent = before + reads;
        self.allowance.spent.store(spent, Relaxed);
        if self.allowance.budget.is_some_and(|budget| spent > budget) {
            let calls = self.txn.py().import("notelith.core.calls");
            let error = calls.and_then(|calls| calls.call_method0("TooLong"));
            return Err(failed(error.map_or_else(|e| e, PyErr::from_value)));
        }
        if before / READS_PER_CLOCK != spent / READS_PER_CLOCK {
            self.txn.py().check_signals().map_err(failed)?;
            let now = SystemTime::now().duration_since(UNIX_EPOCH);
            let now = now.unwrap_or_default().as_secs_f64();
            if self.allowance.deadline.is_some_and(|end| now > end) {
                let message = "the deadline passed".into();
                let error = notelith_error("DEADLINE_EXCEEDED", message, Vec::new());
                return Err(failed(error));
            }
        }
        Ok(())
    }
}
