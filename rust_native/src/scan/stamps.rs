//! Hashes of a file's status, which detect changes and renames without reading it. Zero means
//! unknown.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// How long a file system's clock may stand still: where it shows fractions of a second, and
/// where it does not (FAT counts in twos).
const FINE_TICK: Duration = Duration::from_millis(25);
const COARSE_TICK: Duration = Duration::from_millis(2_025);

/// A hash that differs after any write that follows `now`, which must be read before the status is.
///
/// A file stamped within the clock's present tick has none: a second write of the same size could
/// leave its status as it is.
pub fn signature(metadata: &Metadata, now: SystemTime) -> u64 {
    let modified = metadata.modified().unwrap_or(UNIX_EPOCH);
    let (changed, inode) = status_change(metadata).unwrap_or((modified, 0));
    if [modified, changed].iter().any(|&t| within_a_tick(t, now)) {
        return 0;
    }
    digest((metadata.len(), modified, changed, inode))
}

/// A hash that stays the same through renames and writes. The inode alone would not do: that of a
/// deleted file goes to the next new one.
pub fn identity(metadata: &Metadata) -> u64 {
    match (status_change(metadata), metadata.created()) {
        (Some((_, inode)), Ok(born)) if born > UNIX_EPOCH => digest((inode, born)),
        _ => 0,
    }
}

fn within_a_tick(stamp: SystemTime, now: SystemTime) -> bool {
    let since_epoch = stamp.duration_since(UNIX_EPOCH).unwrap_or_default();
    let tick = match since_epoch.subsec_nanos() {
        0 => COARSE_TICK,
        _ => FINE_TICK,
    };
    match now.duration_since(stamp) {
        Ok(age) => age < tick,
        // Later than `now`: by a write during the scan, or else by a date that was set.
        Err(_) => stamp <= SystemTime::now() + tick,
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish() | 1
}

#[cfg(unix)]
fn status_change(metadata: &Metadata) -> Option<(SystemTime, u64)> {
    use std::os::unix::fs::MetadataExt;
    let seconds = metadata.ctime().try_into().ok()?;
    let since_epoch = Duration::new(seconds, metadata.ctime_nsec().try_into().ok()?);
    Some((UNIX_EPOCH.checked_add(since_epoch)?, metadata.ino()))
}

#[cfg(not(unix))]
fn status_change(_: &Metadata) -> Option<(SystemTime, u64)> {
    None
}
