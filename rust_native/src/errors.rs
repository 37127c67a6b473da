//! Conversion of the kernel's errors to Python exceptions.

use notelith_graph::Error;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

/// The Python exception for a kernel error.
pub fn raise(error: Error) -> PyErr {
    match error {
        Error::Refused {
            reason,
            message,
            metadata,
        } => notelith_error(reason, message, metadata),
        Error::Damaged(problem) => {
            let message = format!(
                "the store is damaged ({problem}): try `notelith check --repair`, or restore a backup"
            );
            notelith_error("STORE_DAMAGED", message, Vec::new())
        }
        Error::Tables(cause) => match cause.downcast::<PyErr>() {
            Ok(error) => *error,
            Err(other) => PyRuntimeError::new_err(other.to_string()),
        },
    }
}

/// A `NotelithError` with the reason of this name.
pub fn notelith_error(reason: &str, message: String, metadata: Vec<(&str, String)>) -> PyErr {
    let build = |py: Python| -> PyResult<PyErr> {
        let errors = py.import("notelith.core.errors")?;
        let reason = errors.getattr("Reason")?.get_item(reason)?;
        let metadata = metadata.into_py_dict(py)?;
        let error = errors.call_method("NotelithError", (reason, message), Some(&metadata))?;
        Ok(PyErr::from_value(error))
    };
    Python::attach(build).unwrap_or_else(|error| error)
}
