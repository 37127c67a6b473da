//! File system calls that a bound folder needs and Python's `os` lacks.

use std::io;
use std::path::PathBuf;

use pyo3::prelude::*;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

/// Swaps two files in one step. Returns false if the file system cannot.
#[pyfunction]
pub fn exchange_files(py: Python, one: PathBuf, other: PathBuf) -> io::Result<bool> {
    py.detach(|| rename(one, other, RenameFlags::EXCHANGE))
}

/// Renames a file unless the new name is taken. Returns false if the file system cannot.
#[pyfunction]
pub fn rename_to_new(py: Python, old: PathBuf, new: PathBuf) -> io::Result<bool> {
    py.detach(|| rename(old, new, RenameFlags::NOREPLACE))
}

fn rename(old: PathBuf, new: PathBuf, flags: RenameFlags) -> io::Result<bool> {
    match renameat_with(CWD, old, CWD, new, flags) {
        Ok(()) => Ok(true),
        Err(error) if [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP].contains(&error) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// The number by which `statfs` names the kind of file system that holds a path.
#[pyfunction]
pub fn file_system_type(path: PathBuf) -> io::Result<u32> {
    Ok(rustix::fs::statfs(path)?.f_type as u32)
}
