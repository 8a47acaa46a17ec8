//! Waits for the user at the terminal, for a line or for their editor, and stops at a signal.

use std::io::IsTerminal;
use std::os::fd::AsFd;
use std::path::Path;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SIGTERM, kill};
use nix::unistd::Pid;
use tracing::debug;

use super::check_interrupt;
use super::child_activity::ChildActivity;
use super::interrupt::TICK;
use crate::error::{Error, Result};

/// The terminal's input, while a person is there to be asked.
pub struct Keyboard(std::io::Stdin);

impl Keyboard {
    /// The keyboard, if stdin and stderr are a terminal and Karajan is no background job of it.
    pub fn open() -> Option<Self> {
        let stdin = std::io::stdin();
        let is_there = stdin.is_terminal() && std::io::stderr().is_terminal() && !is_background();
        debug!(is_there, "looked for a terminal to ask at");
        is_there.then_some(Self(stdin))
    }

    /// Calls `prompt`, and reads one line. It is `None` at the end of the input. An empty line that
    /// was typed before the prompt is dropped, since it replies to nothing.
    pub fn read_line(&self, prompt: impl Fn()) -> Result<Option<String>> {
        Ok(self.read_after(prompt)?.map(|(line, _)| line.trim().to_owned()))
    }

    /// Like [`Self::read_line`], but lines that come at once, as pasted ones do, are one text.
    pub fn read_text(&self, prompt: impl Fn()) -> Result<Option<String>> {
        let Some((mut text, was_waiting)) = self.read_after(prompt)? else { return Ok(None) };
        while !was_waiting
            && self.has_input(true)
            && let Some(line) = self.next_line()?
        {
            text += &line;
        }
        Ok(Some(text.trim().to_owned()))
    }

    /// The next line, and whether it had been typed before the prompt.
    fn read_after(&self, prompt: impl Fn()) -> Result<Option<(String, bool)>> {
        let mut is_waiting = self.has_input(false);
        prompt();
        while let Some(line) = self.next_line()? {
            if !is_waiting || !line.trim().is_empty() {
                return Ok(Some((line, is_waiting)));
            }
            is_waiting = self.has_input(false);
        }
        Ok(None)
    }

    /// Reads up to the next newline, and nothing after it.
    fn next_line(&self) -> Result<Option<String>> {
        let (mut line, mut byte, _user_may_edit) = (Vec::new(), [0], ChildActivity::begin());
        while !line.ends_with(b"\n") {
            let has_input = self.has_input(true);
            check_interrupt()?;
            match has_input.then(|| nix::unistd::read(&self.0, &mut byte)) {
                None | Some(Err(Errno::EINTR | Errno::EAGAIN)) => {}
                Some(Ok(1)) => line.extend(byte),
                // The input has ended, or the terminal is gone. Half a line is no reply.
                Some(_) => return Ok(None),
            }
        }
        Ok(Some(crate::text::printable(&String::from_utf8_lossy(&line))))
    }

    /// Whether a read would return at once. With `waits`, input that is about to come counts too.
    fn has_input(&self, waits: bool) -> bool {
        let timeout = PollTimeout::try_from(TICK).ok().filter(|_| waits);
        let mut stdin = [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)];
        poll(&mut stdin, timeout.unwrap_or(PollTimeout::ZERO)).is_ok_and(|ready| ready > 0)
    }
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
