//! Runs one child to its end: streams its output, enforces its deadlines, and returns only when
//! none of its descendants is left.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Child;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getsid};
use tracing::debug;

use super::child_activity::ChildActivity;
use super::keeper::{self, KeeperMessage};
use super::orphans::ProcessMark;
use super::{
    Captured, Command, Ending, Exit, Flow, Lines, Moment, Observer, Stream, Tail, descendants,
    interrupt, reaper, watchdog,
};
use crate::error::{Error, Result};

/// How long a child that has given its result gets to exit by itself.
const LINGER: Duration = Duration::from_secs(3);

/// The time limits of a supervised child.
#[derive(Debug, Clone, Copy)]
pub struct Deadlines {
    /// How long the child may run in all.
    pub total: Duration,
    /// How long the child may go on while it prints nothing, computes nothing and waits for no
    /// command.
    pub idle: Option<Duration>,
}

impl From<Duration> for Deadlines {
    fn from(total: Duration) -> Self {
        Self { total, idle: None }
    }
}

impl Command {
    /// Runs the child under a keeper, and passes its output to `observer`. It fails if the child
    /// cannot start, if the observer fails, or if Karajan is interrupted.
    pub fn supervise(
        &self,
        deadlines: impl Into<Deadlines>,
        observer: &mut dyn Observer,
    ) -> Result<Exit> {
        interrupt::check_interrupt()?;
        let (_activity, _waiting) = (ChildActivity::begin(), watchdog::BusyGuard::waiting());
        let mut child =
            SupervisedChild::start(self).map_err(|error| self.could_not_start(error))?;
        let ending = child.follow(self, deadlines.into(), observer)?;
        // A child that ended by itself just as the signal came has a result worth keeping.
        if ending != Ending::Exited(0) || child.stopped_because.is_some() {
            interrupt::check_interrupt()?;
        }
        Ok(Exit { ending, duration: child.start.elapsed() })
    }

    /// Supervises a child and returns its output. Only the last 16 MiB of stdout and 64 KiB of
    /// stderr are kept.
    pub fn capture(&self, timeout: Duration) -> Result<Captured> {
        let (mut stdout, mut stderr) = (Tail::new(16 << 20), Tail::new(64 << 10));
        let exit = self.supervise(timeout, &mut |stream, bytes: &[u8]| {
            Stream::pick(stream, &mut stdout, &mut stderr).push(bytes);
            Ok(Flow::Continue)
        })?;
        Ok(Captured { exit, stdout: stdout.text(), stderr: stderr.text() })
    }
}

/// A running child as Karajan sees it: its keeper, its pipes, and the state of its deadlines.
struct SupervisedChild {
    keeper: Child,
    /// The keeper's child, once it has started.
    child: Option<Pid>,
    /// Whether the keeper has been waited for.
    is_over: bool,
    /// The connection to the keeper.
    socket: UnixStream,
    /// The child's output pipes that are still open.
    pipes: Vec<(Stream, PipeReader)>,
    start: Moment,
    last_activity: Moment,
    /// The CPU time of the child's processes at the last check for idleness.
    cpu_time: Duration,
    /// Whether that last check found the child doing nothing.
    seemed_idle: bool,
    /// When the observer said that the result had arrived.
    done_at: Option<Moment>,
    /// How the child ended, once the keeper has reported it.
    ended: Option<Ending>,
    /// Why Karajan stopped the child, if it did.
    stopped_because: Option<Ending>,
}

impl SupervisedChild {
    fn start(command: &Command) -> io::Result<Self> {
        let _lock = super::command::lock_spawning();
        reaper::group();
        let (keepers_env, settings) = keeper::ChildSettings::split(&command.env);
        let settings = serde_json::to_string(&settings)?;
        let (socket, keepers_end) = UnixStream::pair()?;
        let (stdout, stdout_writer) = io::pipe()?;
        let mut pipes = vec![(Stream::Stdout, stdout)];
        let stderr_writer = if command.merge_stderr {
            stdout_writer.try_clone()?
        } else {
            let (stderr, writer) = io::pipe()?;
            pipes.push((Stream::Stderr, stderr));
            writer
        };
        let keeper = Command { env: keepers_env, ..command.clone() }
            .prepare(std::process::Command::new(own_executable()?))
            .arg0(keeper::NAME)
            .arg(command.stdin.as_deref().unwrap_or(Path::new("/dev/null")))
            .arg(&command.program)
            .args(&command.args)
            .stdin(OwnedFd::from(keepers_end))
            .stdout(stdout_writer)
            .stderr(stderr_writer)
            .spawn()?;
        // A keeper that is already gone is noticed as soon as the socket is read.
        let _ = (&socket).write_all(format!("{settings}\n").as_bytes());
        let start = Moment::now();
        Ok(Self {
            keeper,
            child: None,
            is_over: false,
            socket,
            pipes,
            start,
            last_activity: start,
            cpu_time: Duration::ZERO,
            seemed_idle: false,
            done_at: None,
            ended: None,
            stopped_because: None,
        })
    }

    /// Reads the keeper's messages and the child's output until the keeper is gone.
    fn follow(
        &mut self,
        command: &Command,
        deadlines: Deadlines,
        observer: &mut dyn Observer,
    ) -> Result<Ending> {
        let mut buffer = vec![0; 64 << 10];
        let mut messages = Lines::new(buffer.len());
        loop {
            let (socket_is_ready, ready_pipes) = self.wait_for_input(interrupt::TICK)?;
            if socket_is_ready {
                // A reset, like a close, means that the keeper is gone.
                let length = self.socket.read(&mut buffer).unwrap_or(0);
                if length == 0 {
                    break;
                }
                for line in messages.push(&buffer[..length]) {
                    match serde_json::from_str(&line)? {
                        KeeperMessage::Started(pid) => {
                            self.child = Some(Pid::from_raw(pid.cast_signed()));
                            debug!(pid, "started {command}");
                            observer.started(pid)?;
                        }
                        KeeperMessage::CouldNotStart(cause) => {
                            return Err(command.could_not_start(cause));
                        }
                        KeeperMessage::Ended(ending) => self.ended = Some(ending),
                    }
                }
            }
            self.read_pipes(&ready_pipes, &mut buffer, observer)?;
            if observer.is_cancelled() {
                self.stop(Ending::Stopped);
            }
            self.enforce(deadlines);
        }
        self.wait_for_keeper();
        // What the pipes still hold is all there will be, unless a process escaped the keeper.
        let drain_start = Moment::now();
        while drain_start.elapsed() < LINGER
            && let (_, ready_pipes) = self.wait_for_input(Duration::ZERO)?
            && !ready_pipes.is_empty()
        {
            self.read_pipes(&ready_pipes, &mut buffer, observer)?;
        }
        self.stopped_because.or(self.ended).ok_or_else(|| keeper_was_killed(command))
    }

    /// Waits for the keeper. If the keeper was killed, ends the processes that it left.
    fn wait_for_keeper(&mut self) {
        if std::mem::replace(&mut self.is_over, true) {
            return;
        }
        let _ = self.socket.shutdown(std::net::Shutdown::Write);
        if self.keeper.wait().is_ok_and(|status| status.success()) {
            return;
        }
        ProcessMark::own().end_orphans();
        // Where there are no marks, the child's group is the only way to find its descendants.
        if !cfg!(target_os = "linux")
            && let Some(child) = self.child
        {
            let _ = killpg(child, Signal::SIGKILL);
        }
    }

    /// Waits until something can be read. Returns whether the socket can, and which pipes can.
    fn wait_for_input(&self, timeout: Duration) -> io::Result<(bool, Vec<Stream>)> {
        let sources = std::iter::once(self.socket.as_fd())
            .chain(self.pipes.iter().map(|(_, pipe)| pipe.as_fd()));
        let mut fds: Vec<PollFd> = sources.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
        let timeout = PollTimeout::try_from(timeout).unwrap_or(PollTimeout::MAX);
        while let Err(error) = poll(&mut fds, timeout) {
            if error != Errno::EINTR {
                return Err(error.into());
            }
        }
        let mut ready = fds.iter().map(|fd| fd.any().unwrap_or(true));
        let socket_is_ready = ready.next() == Some(true);
        let pipes = self.pipes.iter().zip(ready).filter(|(_, is_ready)| *is_ready);
        Ok((socket_is_ready, pipes.map(|((stream, _), _)| *stream).collect()))
    }

    fn read_pipes(
        &mut self,
        ready: &[Stream],
        buffer: &mut [u8],
        observer: &mut dyn Observer,
    ) -> Result<()> {
        for &stream in ready {
            let Some(index) = self.pipes.iter().position(|it| it.0 == stream) else { continue };
            let length = self.pipes[index].1.read(buffer)?;
            if length == 0 {
                self.pipes.remove(index);
                continue;
            }
            self.last_activity = Moment::now();
            self.seemed_idle = false;
            match observer.output(stream, &buffer[..length])? {
                Flow::Continue => self.done_at = None,
                Flow::Done => self.done_at = self.done_at.or(Some(self.last_activity)),
                Flow::Stop => self.stop(Ending::Stopped),
            }
        }
        Ok(())
    }

    /// Stops the child if Karajan is interrupted or a deadline has passed.
    fn enforce(&mut self, deadlines: Deadlines) {
        if interrupt::is_repeated() {
            let _ = self.socket.write_all(&[keeper::KILL]);
        }
        if interrupt::is_pending() || self.done_at.is_some_and(|at| at.elapsed() > LINGER) {
            self.stop(Ending::Stopped);
        } else if self.start.elapsed() > deadlines.total {
            self.stop(if self.done_at.is_some() { Ending::Stopped } else { Ending::TimedOut });
        } else if let Some(idle) = deadlines.idle
            && self.last_activity.elapsed() > idle / 2
        {
            // Two checks in a row must agree, since one may fall just after a long command has
            // ended.
            let seems_idle = !self.is_working(idle / 2);
            if seems_idle && self.seemed_idle {
                self.stop(Ending::Idle);
            }
            self.last_activity = Moment::now();
            self.seemed_idle = seems_idle;
        }
    }

    /// Whether the child has used the CPU in the last `period`, or waits for a command.
    ///
    /// An event loop at rest uses far less than a twentieth of a core. The agent CLIs give each
    /// shell command a session of its own, so a descendant in another session is a command being
    /// waited for.
    fn is_working(&mut self, period: Duration) -> bool {
        let keeper = Pid::from_raw(self.keeper.id().cast_signed());
        let processes = descendants::of(keeper);
        let cpu_time = processes.iter().map(|process| process.cpu_time).sum();
        let cpu_time_before = std::mem::replace(&mut self.cpu_time, cpu_time);
        let mut sessions = processes.iter().filter_map(|process| getsid(Some(process.pid)).ok());
        cpu_time.saturating_sub(cpu_time_before) > period / 20 || sessions.any(|it| it != keeper)
    }

    /// Asks the keeper to stop the child, unless it has ended or is being stopped already.
    fn stop(&mut self, reason: Ending) {
        if self.ended.is_none() && self.stopped_because.is_none() {
            self.stopped_because = Some(reason);
            // The write fails only if the keeper is gone already.
            let _ = self.socket.write_all(&[keeper::STOP]);
        }
    }
}

impl Drop for SupervisedChild {
    fn drop(&mut self) {
        self.pipes.clear();
        self.wait_for_keeper();
        let ending = self.stopped_because.or(self.ended).unwrap_or(Ending::Stopped);
        self.child.inspect(|pid| debug!(%pid, took = ?self.start.elapsed(), "{ending}"));
    }
}

fn keeper_was_killed(command: &Command) -> Error {
    let (program, keeper) = (command.program.display(), keeper::NAME);
    Error::failed(format!("`{program}` was stopped, because its keeper process was killed"))
        .hint(format!("try again; if you did not kill {keeper}, the system may be short of memory"))
}

/// The path of Karajan's own program. On Linux it is the running image, even if an upgrade has
/// replaced the file since.
pub(super) fn own_executable() -> io::Result<OsString> {
    if cfg!(target_os = "linux") {
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe().map(Into::into)
    }
}
