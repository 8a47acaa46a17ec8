//! A child's stdin that stays open, for a protocol in which both sides speak.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};

use nix::fcntl::OFlag;
use nix::sys::stat::Mode;
use nix::unistd::mkfifo;
use tempfile::TempDir;

use crate::error::Result;

const PIPE: &str = "stdin";

/// A pipe to a child's stdin. It is a named pipe, since the keeper opens a child's stdin by its
/// path.
pub struct StdinPipe {
    folder: TempDir,
    /// The queue of the thread that writes to the pipe, until the pipe is closed.
    lines: Option<Sender<String>>,
    /// An open reading end, which lets the pipe be opened and written before the child has started.
    _reader: std::fs::File,
}

impl StdinPipe {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("karajan-").tempdir()?;
        let path = folder.path().join(PIPE);
        mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR).map_err(std::io::Error::from)?;
        let flags = OFlag::O_NONBLOCK.bits();
        let reader = std::fs::File::options().read(true).custom_flags(flags).open(&path)?;
        let mut writer = fs_err::OpenOptions::new().write(true).open(&path)?;
        let (lines, queue) = channel::<String>();
        // A thread does the writing, so that a child that stops reading cannot hold up its
        // deadlines.
        std::thread::spawn(move || {
            queue.iter().try_for_each(|line| writer.write_all(line.as_bytes()))
        });
        Ok(Self { folder, lines: Some(lines), _reader: reader })
    }

    /// The pipe's path, for [`Command::stdin_from`](super::Command::stdin_from).
    pub fn path(&self) -> PathBuf {
        self.folder.path().join(PIPE)
    }

    /// Queues a line for the child, without waiting. If the child has gone, its exit says why.
    pub fn send_line(&self, line: String) {
        if let Some(lines) = &self.lines {
            let _ = lines.send(line + "\n");
        }
    }

    /// Ends the child's input after what was sent. Call it only once the child has started, since
    /// opening a pipe that has no writer waits for one.
    pub fn close(&mut self) {
        self.lines = None;
    }
}
