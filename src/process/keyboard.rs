//! Waits for the user at the terminal, for a line or for their editor, and stops at a signal.

use std::cell::Cell;
use std::io::IsTerminal;
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SIGTERM, kill};
use nix::sys::termios::{LocalFlags, SetArg, SpecialCharacterIndices, tcgetattr, tcsetattr};
use nix::unistd::Pid;
use tracing::debug;

use super::check_interrupt;
use super::child_activity::ChildActivity;
use super::interrupt::TICK;
use crate::error::{Error, Result};

/// The most bytes that a terminal keeps of one line. It drops the rest without a sign.
const LONGEST_LINE: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };
/// The longest gap between two lines of one pasted text.
const PASTE_GAP: Duration = Duration::from_millis(150);
/// The most lines that are discarded at once, so that endless input cannot keep a prompt away.
const MOST_DISCARDED: usize = 10_000;

/// The terminal's input, while a person is there to be asked.
pub struct Keyboard {
    stdin: std::io::Stdin,
    /// Whether the input has ended, by Ctrl-D or because the terminal is gone.
    has_ended: Cell<bool>,
}

/// What the user gave in reply to a request for a text.
pub enum TypedText {
    Whole(String),
    /// A text with a line so long that the terminal has cut it.
    Cut,
    /// The end of the input.
    Ended,
}

impl Keyboard {
    /// The keyboard, if stdin and stderr are a terminal and Karajan is no background job of it.
    pub fn open() -> Option<Self> {
        let stdin = std::io::stdin();
        let is_there = stdin.is_terminal() && std::io::stderr().is_terminal() && !is_background();
        debug!(is_there, "looked for a terminal to ask at");
        is_there.then(|| Self { stdin, has_ended: Cell::new(false) })
    }

    /// Drops all that has been typed so far, since it cannot reply to what is about to be shown.
    /// Only the end of the input is kept, because no reply may ever follow it.
    pub fn discard_input(&self) -> Result<()> {
        let mut lines = 0;
        while lines < MOST_DISCARDED
            && self.has_input(Duration::ZERO)
            && self.next_line()?.is_some()
        {
            lines += 1;
        }
        let bytes = self.take_unfinished_line().len();
        debug!(lines, bytes, "discarded what was typed ahead");
        Ok(())
    }

    /// Reads one line. It is `None` at the end of the input.
    pub fn read_line(&self) -> Result<Option<String>> {
        Ok(self.next_line()?.map(|line| as_text(&line)))
    }

    /// Reads a text, of which lines that come at once are all a part, as pasted ones do. If the
    /// last of them is unfinished, the text goes on until the user presses Enter.
    pub fn read_text(&self) -> Result<TypedText> {
        let mut text = Vec::new();
        loop {
            match self.next_line()? {
                Some(line) => text.extend(line),
                None if text.ends_with(b"\n") => break,
                None => return Ok(TypedText::Ended),
            }
            if !self.has_input(PASTE_GAP) {
                text.extend(self.take_unfinished_line());
                if text.ends_with(b"\n") && !self.has_input(Duration::ZERO) {
                    break;
                }
            }
        }
        let is_cut = text.split(|&byte| byte == b'\n').any(|line| line.len() >= LONGEST_LINE);
        debug!(bytes = text.len(), is_cut, "read a text from the terminal");
        Ok(if is_cut { TypedText::Cut } else { TypedText::Whole(as_text(&text)) })
    }

    /// Reads up to the next newline, and nothing after it. Half a line is no reply.
    fn next_line(&self) -> Result<Option<Vec<u8>>> {
        let (mut line, mut byte, _user_may_edit) = (Vec::new(), [0], ChildActivity::begin());
        while !line.ends_with(b"\n") && !self.has_ended.get() {
            let has_input = self.has_input(TICK);
            check_interrupt()?;
            match has_input.then(|| nix::unistd::read(&self.stdin, &mut byte)) {
                None | Some(Err(Errno::EINTR | Errno::EAGAIN)) => {}
                Some(Ok(1)) => line.extend(byte),
                Some(_) => self.has_ended.set(true),
            }
        }
        Ok((!self.has_ended.get()).then_some(line))
    }

    /// Takes what has been typed since the last Enter. A terminal holds that back for editing, so
    /// its editing is turned off for one read, which does not wait.
    fn take_unfinished_line(&self) -> Vec<u8> {
        let Ok(usual) = tcgetattr(&self.stdin) else { return Vec::new() };
        let (mut direct, mut bytes) = (usual.clone(), vec![0; LONGEST_LINE + 1]);
        direct.local_flags.remove(LocalFlags::ICANON);
        for index in [SpecialCharacterIndices::VMIN, SpecialCharacterIndices::VTIME] {
            direct.control_chars[index as usize] = 0;
        }
        let count = tcsetattr(&self.stdin, SetArg::TCSANOW, &direct)
            .and_then(|()| nix::unistd::read(&self.stdin, &mut bytes));
        let _ = tcsetattr(&self.stdin, SetArg::TCSANOW, &usual);
        bytes.truncate(count.unwrap_or(0));
        bytes
    }

    /// Whether a read would return at once, now or within `time`.
    fn has_input(&self, time: Duration) -> bool {
        let timeout = PollTimeout::try_from(time).unwrap_or(PollTimeout::ZERO);
        let mut stdin = [PollFd::new(self.stdin.as_fd(), PollFlags::POLLIN)];
        poll(&mut stdin, timeout).is_ok_and(|ready| ready > 0)
    }
}

fn as_text(typed: &[u8]) -> String {
    crate::text::printable(&String::from_utf8_lossy(typed)).trim().to_owned()
}

/// Whether another process group has the terminal, as with `karajan run &`. Only Linux says so.
fn is_background() -> bool {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let fields: Vec<_> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
    matches!(fields[..], [_, _, own, _, _, front, ..] if own != front && !["-1", "0"].contains(&front))
}

/// Opens a file in `$VISUAL`, `$EDITOR` or `vi`, and waits until that ends. The editor is the user's
/// own program, so it gets their terminal and is not confined.
pub fn open_in_editor(file: &Path) -> Result<()> {
    let named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor = named.into_iter().find(|it| !it.trim().is_empty()).unwrap_or("vi".into());
    let (mut shell, _user_edits) = (std::process::Command::new("/bin/sh"), ChildActivity::begin());
    let mut child = shell.args(["-c", &format!("exec {editor} \"$@\""), "sh"]).arg(file).spawn()?;
    debug!(pid = child.id(), "started the editor `{editor}`");
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if let Err(interrupt) = super::sleep(TICK) {
            // Ctrl-C has reached the editor too, which may well go on with the user's unsaved text.
            if interrupt.exit_code() != Error::interrupted(nix::libc::SIGINT).exit_code() {
                let _ = i32::try_from(child.id()).map(|pid| kill(Pid::from_raw(pid), SIGTERM));
            }
            child.wait()?;
            return Err(interrupt);
        }
    };
    if status.success() {
        return Ok(());
    }
    let hint = format!("set VISUAL or EDITOR, or edit {} by other means", file.display());
    Err(Error::usage(format!("the editor `{editor}` ended with {status}"), hint))
}
