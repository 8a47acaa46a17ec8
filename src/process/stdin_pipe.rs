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

/// A named pipe, since the keeper opens a child's stdin by its path.
pub struct StdinPipe {
    folder: TempDir,
    lines: Option<Sender<String>>,
    /// Lets the pipe be opened and written before the child has started.
    _reader: std::fs::File,
}

impl StdinPipe {
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("karajan-").tempdir()?;
        let path = folder.path().join(PIPE);
        mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR).map_err(std::io::Error::from)?;
        let reader = std::fs::File::options()
            .read(true)
            .custom_flags(OFlag::O_NONBLOCK.bits())
            .open(&path)?;
        let mut writer = fs_err::OpenOptions::new().write(true).open(&path)?;
        let (lines, queue) = channel::<String>();
        // A child that stops reading must not hold up its deadlines.
        std::thread::spawn(move || {
            queue.iter().try_for_each(|line| writer.write_all(line.as_bytes()))
        });
        Ok(Self { folder, lines: Some(lines), _reader: reader })
    }

    /// For [`Command::stdin_from`](super::Command::stdin_from).
    pub fn path(&self) -> PathBuf {
        self.folder.path().join(PIPE)
    }

    /// Never waits. A child that has gone says why through its exit.
    pub fn send_line(&self, line: String) {
        if let Some(lines) = &self.lines {
            let _ = lines.send(line + "\n");
        }
    }

    /// Ends the child's input after what was sent. Not before the child has started: opening a pipe
    /// that has no writer waits for one.
    pub fn close(&mut self) {
        self.lines = None;
    }
}
