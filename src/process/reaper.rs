//! The reaper: one small process that waits for Karajan to die, and ends the processes left behind.
//! The process list shows it as `kj-warden`.
//!
//! It leads the process group in which all of git's plumbing runs, so it can stop every git process
//! with one signal, and git needs no keeper. Then it ends the [orphans](super::orphans). While it
//! waits it is only a shell, so it survives when every process with Karajan's name or program is
//! killed.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid};

use super::interrupt::TICK;
use super::orphans::ProcessMark;
use super::{Moment, descendants, keeper};

/// The argument by which the reaper's process is recognised.
const NAME: &str = "kj-warden";
/// The variable that passes the [`ProcessMark`] to the reaper.
const MARK: &str = "KJ_WARDEN_MARK";
/// The reaper's shell script. Its stdin is a socket to Karajan, on which a line means that Karajan
/// ended normally. Otherwise it sends its group SIGTERM, on which git removes its lock files, and
/// then runs Karajan's program to finish the job. That program is held open as its stdout, since an
/// upgrade may replace the file.
const SCRIPT: &str = r#"trap '' HUP INT TERM TTIN TTOU
read -r line && exit
kill -s TERM 0
kill -s CONT 0
[ -e /proc/self/fd/1 ] && exec /proc/self/fd/1 "$0""#;

/// The reaper, once a child has needed one.
static REAPER: Mutex<Option<Reaper>> = Mutex::new(None);
/// Whether [`with_reaper`] is running. Outside it, as in unit tests, no reaper is started.
static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// The running reaper, and Karajan's end of the socket that it waits on.
struct Reaper {
    shell: Child,
    socket: UnixStream,
}

/// Runs `work`. The reaper starts with the first child of `work`, and ends after it.
pub fn with_reaper<T>(work: impl FnOnce() -> T) -> T {
    IS_WANTED.store(true, Ordering::SeqCst);
    let result = work();
    IS_WANTED.store(false, Ordering::SeqCst);
    if let Some(mut reaper) = lock().take() {
        // The write fails only if the reaper is gone already.
        let _ = reaper.socket.write_all(b"\n");
        let _ = reaper.shell.wait();
    }
    result
}

/// Starts the reaper if none is running, and returns its process group. Without a reaper the group
/// is 0, which gives a child a group of its own.
pub(super) fn group() -> i32 {
    let mut reaper = lock();
    if IS_WANTED.load(Ordering::SeqCst) && !reaper.as_ref().is_some_and(Reaper::is_alive) {
        // A dead reaper is not waited for, so that its group still exists for a child that is being
        // started.
        *reaper = Reaper::start().ok();
    }
    reaper.as_ref().map_or(0, |reaper| reaper.shell.id().cast_signed())
}

/// Asks the plumbing that is running, and its filters, to stop.
pub(super) fn stop_plumbing() {
    if let Some(reaper) = lock().as_ref() {
        let _ = killpg(Pid::from_raw(reaper.shell.id().cast_signed()), Signal::SIGTERM);
    }
}

fn lock() -> MutexGuard<'static, Option<Reaper>> {
    REAPER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Reaper {
    fn start() -> io::Result<Self> {
        let (socket, reapers_end) = UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let program = std::fs::File::open("/proc/self/exe");
        let shell = std::process::Command::new("/bin/sh")
            .args(["-c", SCRIPT, NAME])
            .env_clear()
            .env(MARK, ProcessMark::own().0.to_string())
            .current_dir("/")
            .process_group(0)
            .stdin(OwnedFd::from(reapers_end))
            .stdout(program.map_or_else(|_| Stdio::null(), Stdio::from))
            .stderr(Stdio::null())
            .spawn()?;
        tracing::debug!(pid = shell.id(), "started the reaper");
        Ok(Self { shell, socket })
    }

    fn is_alive(&self) -> bool {
        (&self.socket).read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}

/// Does the rest of the reaper's work, if this process is the shell that has seen Karajan die.
pub fn run_if_reaper() -> Option<ExitCode> {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let mark = std::env::var(MARK).ok().filter(|_| args == [NAME])?;
    let mark = ProcessMark::parse(&mark)?;
    std::thread::scope(|scope| {
        scope.spawn(end_plumbing);
        // A keeper stops its own child, but may yet be killed while it does.
        let start = Moment::now();
        loop {
            let is_last = !mark.has_keepers() || start.elapsed() > 5 * keeper::GRACE;
            mark.end_orphans();
            if is_last {
                break;
            }
            std::thread::sleep(2 * TICK);
        }
    });
    Some(ExitCode::SUCCESS)
}

/// Kills what is left of this process's group after the grace period, such as a git filter that
/// ignores SIGTERM.
fn end_plumbing() {
    let others = || {
        let living = descendants::process_table().into_iter().filter(|it| !it.has_ended);
        let is_member = |pid: &Pid| *pid != Pid::this() && getpgid(Some(*pid)) == Ok(Pid::this());
        living.map(|process| process.pid).filter(is_member).collect::<Vec<_>>()
    };
    let start = Moment::now();
    while start.elapsed() < 2 * keeper::GRACE
        && let left @ [_, ..] = others().as_slice()
    {
        for &pid in left.iter().filter(|_| start.elapsed() > keeper::GRACE) {
            let _ = kill(pid, Signal::SIGKILL);
        }
        std::thread::sleep(TICK);
    }
}
