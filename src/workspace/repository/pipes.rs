//! Keeps git from waiting for ever on a named pipe that a child has left under one of git's names.

use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use nix::fcntl::OFlag;
use walkdir::{DirEntry, WalkDir};

/// The files that git opens in a working tree, or in a repository nested there, without checking
/// their type.
const NAMES: &[&str] = &[".gitattributes", ".gitignore", ".gitmodules", "HEAD", "commondir"];
/// How long git may take before pipes are searched for. A search looks at every file, so it is not
/// done for every command.
const FIRST_WAIT: Duration = Duration::from_secs(2);

/// Runs `git`, and if it is slow, removes the pipes under `root` that it may be waiting on.
pub fn without_waiting<T>(root: &Path, git: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_is_running, end) = channel::<()>();
        scope.spawn(move || {
            let mut wait = FIRST_WAIT;
            while end.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                remove_pipes(root);
                wait = wait.saturating_mul(8);
            }
        });
        git()
    })
}

fn remove_pipes(root: &Path) {
    let is_pipe = |entry: &DirEntry| {
        entry.file_type().is_fifo() && NAMES.iter().any(|name| entry.file_name() == *name)
    };
    for pipe in WalkDir::new(root).follow_root_links(false).into_iter().flatten().filter(is_pipe) {
        // A writer that comes and goes ends the wait. Removal alone would not.
        let flags = (OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW).bits();
        let _writer = std::fs::File::options().write(true).custom_flags(flags).open(pipe.path());
        let _ = std::fs::remove_file(pipe.path());
    }
}
