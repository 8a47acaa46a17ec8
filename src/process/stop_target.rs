//! Lets `karajan stop` find the process that it is to interrupt.
//!
//! No process id is stored, since a stored id may be stale or given to another process. A process
//! holds a record lock on a file instead, and the system says who holds that lock right now.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::descendants;
use crate::error::{Error, Result};

const FILE_NAME: &str = "stop-target";

/// The files that this process has locked, each with its number of guards. Closing any descriptor
/// of a file would free the process's record lock on it, so each file is opened only once.
static LOCKED: Mutex<BTreeMap<PathBuf, (File, usize)>> = Mutex::new(BTreeMap::new());

/// A guard that a process holds for as long as `karajan stop` should reach it through a folder,
/// which is usually a run's. Any number of guards and processes may share a folder.
#[derive(Debug)]
pub struct StopTarget {
    path: PathBuf,
}

/// Another process, which held a [`StopTarget`] a moment ago.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TargetProcess(Pid);

impl StopTarget {
    /// Makes this process reachable through `folder`. It must be listening for interrupts already.
    pub fn register(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        match locked().entry(path.clone()) {
            Entry::Occupied(mut entry) => entry.get_mut().1 += 1,
            Entry::Vacant(entry) => {
                let mut options = fs_err::File::options();
                let file = options.read(true).append(true).create(true).open(&path)?.into_file();
                let request = whole_file(libc::F_RDLCK as libc::c_short);
                fcntl(&file, FcntlArg::F_SETLK(&request)).map_err(io::Error::from)?;
                entry.insert((file, 1));
            }
        }
        Ok(Self { path })
    }

    /// Whether any process, including this one, is registered for `folder`.
    pub fn is_registered(folder: &Path) -> bool {
        let is_own = locked().contains_key(&folder.join(FILE_NAME));
        is_own || holder_of(folder).is_some()
    }

    /// One of the other processes that are registered for `folder`. A process in another container
    /// or on another machine has no id here, and is not returned.
    pub fn process_of(folder: &Path) -> Option<TargetProcess> {
        holder_of(folder).filter(|&pid| pid > 0).map(|pid| TargetProcess(Pid::from_raw(pid)))
    }
}

impl Drop for StopTarget {
    fn drop(&mut self) {
        if let Entry::Occupied(mut entry) = locked().entry(self.path.clone()) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}

impl TargetProcess {
    pub fn id(self) -> u32 {
        self.0.as_raw().cast_unsigned()
    }

    /// Sends the signal of Ctrl-C. It is no error if the process has just ended.
    pub fn interrupt(self) -> Result<()> {
        tracing::debug!(pid = self.0.as_raw(), "sending SIGINT");
        match kill(self.0, Signal::SIGINT) {
            Ok(()) | Err(nix::Error::ESRCH) => Ok(()),
            Err(error) => Err(Error::usage(
                format!("process {} could not be interrupted: {error}", self.0),
                "run `karajan stop` as the user who started it, and outside any sandbox",
            )),
        }
    }

    /// Lets the process go on if it is suspended, since it could not act on a signal otherwise.
    pub fn wake(self) {
        let _ = kill(self.0, Signal::SIGCONT);
    }

    /// Whether the process has not ended yet.
    pub fn is_running(self) -> bool {
        descendants::process_table().iter().any(|it| it.pid == self.0 && !it.has_ended)
    }

    /// Whether the process is `ancestor`, or was started by it directly or through others.
    pub fn descends_from(self, ancestor: u32) -> bool {
        let ancestor = Pid::from_raw(ancestor.cast_signed());
        self.0 == ancestor || descendants::of(ancestor).iter().any(|it| it.pid == self.0)
    }
}

/// The id that the system gives for another process that has locked the file in `folder`.
fn holder_of(folder: &Path) -> Option<libc::pid_t> {
    let (path, locked) = (folder.join(FILE_NAME), locked());
    let opened;
    let file = match locked.get(&path) {
        Some((file, _)) => file,
        None => {
            // `.karajan/` may have come with a clone, and a link could lead to a stranger's lock.
            let flags = (OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits();
            opened = File::options().read(true).custom_flags(flags).open(&path).ok()?;
            &opened
        }
    };
    let mut found = whole_file(libc::F_WRLCK as libc::c_short);
    fcntl(file, FcntlArg::F_GETLK(&mut found)).ok()?;
    (found.l_type != libc::F_UNLCK as libc::c_short).then_some(found.l_pid)
}

/// A record lock of this kind that covers the whole file.
fn whole_file(kind: libc::c_short) -> libc::flock {
    libc::flock { l_type: kind, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 }
}

fn locked() -> MutexGuard<'static, BTreeMap<PathBuf, (File, usize)>> {
    LOCKED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_registered_until_its_last_guard_is_dropped() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| StopTarget::register(folder.path()).unwrap());
        assert_eq!(StopTarget::process_of(folder.path()), None, "it never finds itself");
        drop(first);
        assert!(StopTarget::is_registered(folder.path()));
        drop(second);
        assert!(!StopTarget::is_registered(folder.path()));
    }
}
