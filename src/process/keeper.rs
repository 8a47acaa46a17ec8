//! The keeper: a second copy of this program that stands between Karajan and each child.
//!
//! On Linux it adopts every orphan below it, so no descendant can slip away by forking twice or
//! starting a session, and it signals nothing else. Its stdin is a socket to Karajan. When that
//! closes, for whatever reason, it stops the child: this is what outlives a SIGKILL to Karajan.
//!
//! The first line on the socket is the child's mark, sandbox policy and variables. The keeper itself
//! stays outside the sandbox, where the child cannot signal it.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{ExitCode, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::{Pid, setsid};
use serde::{Deserialize, Serialize};

use super::confinement::{self, Policy, TempFolder};
use super::orphans::ProcessMark;
use super::{Ending, Environment, descendants, supervisor};

/// Without "karajan" in it, so that `pkill -9 karajan` leaves the keepers to clean up.
pub(super) const NAME: &str = "kj-keeper";
/// Between SIGTERM and SIGKILL.
pub(super) const GRACE: Duration = Duration::from_secs(3);
pub(super) const STOP: u8 = b's';
pub(super) const KILL: u8 = b'k';

/// The settings for the child, which Karajan sends to the keeper first.
#[derive(Serialize, Deserialize)]
pub(super) struct ChildSettings {
    mark: ProcessMark,
    policy: Option<Policy>,
    /// Only the child gets these. A project's `LD_PRELOAD` or `TMPDIR` must not act on the keeper.
    variables: Vec<(OsString, OsString)>,
}

impl ChildSettings {
    /// The keeper's own environment, which only lacks variables, and the rest of `env`.
    pub(super) fn split(env: &Environment) -> (Environment, Self) {
        let (mut own, mut variables) = (Environment::default(), Vec::new());
        for (name, value) in &env.variables {
            match value {
                Some(value) => variables.push((name.clone(), value.clone())),
                None => own.remove(name),
            }
        }
        (own, Self { mark: ProcessMark::own(), policy: env.policy.clone(), variables })
    }
}

/// What the keeper tells Karajan, one JSON value a line.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum KeeperMessage {
    Started(u32),
    CouldNotStart(String),
    Ended(Ending),
}

/// What the keeper's threads tell its main thread.
enum KeeperEvent {
    ChildEnded,
    AllGone,
    Stop,
    Kill,
}

/// Plays the keeper if this process was started as one.
pub fn run_if_keeper() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    if args.next()? != NAME {
        return None;
    }
    let (stdin, program) = (args.next()?, args.next()?);
    Some(match keep(stdin, program, args.collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    })
}

fn keep(stdin: OsString, program: OsString, args: Vec<OsString>) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // With no controlling terminal, a child that opens /dev/tty fails instead of freezing.
    setsid()?;
    #[cfg(target_os = "linux")]
    adopt_orphans()?;
    let is_karajan = supervisor::own_executable().is_ok_and(|own| own == program);
    let (mut requests, mut settings) = (BufReader::new(socket.try_clone()?), String::new());
    requests.read_line(&mut settings)?;
    let settings = serde_json::from_str(&settings)?;
    let (child, _temp_folder) = match start(&stdin, &program, args, settings) {
        Ok(started) => started,
        Err(error) => {
            tell(&socket, &KeeperMessage::CouldNotStart(error.to_string()));
            return Ok(());
        }
    };
    tell(&socket, &KeeperMessage::Started(child));

    let child = Pid::from_raw(child.cast_signed());
    let (sender, events) = channel();
    let (reports, reaper_sender) = (socket, sender.clone());
    std::thread::spawn(move || reap(child, &reports, &reaper_sender));
    std::thread::spawn(move || read_requests(requests, &sender));

    match events.recv() {
        // As a rule nothing is left behind, and the process table need not be read.
        Ok(KeeperEvent::ChildEnded)
            if cfg!(target_os = "linux") && all_gone(&events, Duration::from_millis(20)) => {}
        // Karajan stops its own children, and lets git finish what it is writing.
        Ok(KeeperEvent::Stop)
            if is_karajan
                && kill(child, Signal::SIGTERM).is_ok()
                && all_gone(&events, 3 * GRACE) => {}
        Ok(KeeperEvent::Kill) => kill_all(child, &events),
        _ => {
            signal_all(child, Signal::SIGTERM);
            if !all_gone(&events, GRACE) || !cfg!(target_os = "linux") {
                kill_all(child, &events);
            }
        }
    }
    Ok(())
}

/// Returns the child's id, and its temporary folder if it is confined.
fn start(
    stdin: &OsStr,
    program: &OsStr,
    args: Vec<OsString>,
    ChildSettings { mark, mut policy, variables }: ChildSettings,
) -> io::Result<(u32, Option<TempFolder>)> {
    mark.put_on();
    let temp_folder = policy.as_mut().map(TempFolder::new).transpose()?;
    let mut command = confinement::command(program, policy.as_ref());
    if supervisor::own_executable().is_ok_and(|own| own == program) {
        command.arg0("karajan");
    }
    let value_of = |name: &str| {
        let set = variables.iter().find(|(it, _)| it == name);
        set.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
    };
    command.envs(variables.iter().cloned());
    command.envs(temp_folder.iter().flat_map(|folder| folder.variables(&value_of)));
    command.args(args).stdin(Stdio::from(std::fs::File::open(stdin)?)).process_group(0);
    Ok((confinement::spawn(&mut command, policy.as_ref())?.id(), temp_folder))
}

#[cfg(target_os = "linux")]
fn adopt_orphans() -> nix::Result<()> {
    nix::sys::prctl::set_name(c"kj-keeper")?;
    nix::sys::prctl::set_child_subreaper(true)
}

/// Karajan may be dead by now, and the clean-up must go on without it.
fn tell(mut socket: &UnixStream, message: &KeeperMessage) {
    if let Ok(line) = serde_json::to_string(message) {
        let _ = socket.write_all(format!("{line}\n").as_bytes());
    }
}

fn reap(child: Pid, socket: &UnixStream, events: &Sender<KeeperEvent>) {
    loop {
        let ending = match wait() {
            Ok(WaitStatus::Exited(pid, code)) if pid == child => Ending::Exited(code),
            Ok(WaitStatus::Signaled(pid, signal, _)) if pid == child => {
                Ending::Signalled(signal as i32)
            }
            Err(Errno::ECHILD) => break,
            _ => continue,
        };
        tell(socket, &KeeperMessage::Ended(ending));
        let _ = events.send(KeeperEvent::ChildEnded);
    }
    let _ = events.send(KeeperEvent::AllGone);
}

fn read_requests(mut socket: impl Read, events: &Sender<KeeperEvent>) {
    let mut request = [0];
    while socket.read_exact(&mut request).is_ok() {
        let _ = events.send(if request == [KILL] { KeeperEvent::Kill } else { KeeperEvent::Stop });
    }
    let _ = events.send(KeeperEvent::Stop);
}

/// Waits for the last descendant to end. A request to kill cuts the wait short.
fn all_gone(events: &Receiver<KeeperEvent>, patience: Duration) -> bool {
    let start = Instant::now();
    loop {
        match events.recv_timeout(patience.saturating_sub(start.elapsed())) {
            Ok(KeeperEvent::AllGone) | Err(RecvTimeoutError::Disconnected) => return true,
            Ok(KeeperEvent::Kill) | Err(RecvTimeoutError::Timeout) => return false,
            Ok(KeeperEvent::ChildEnded | KeeperEvent::Stop) => {}
        }
    }
}

/// Goes round again for what forked meanwhile, and gives up on what it may not signal.
fn kill_all(child: Pid, events: &Receiver<KeeperEvent>) {
    for _ in 0..100 {
        signal_all(child, Signal::SIGKILL);
        if all_gone(events, Duration::from_millis(20)) {
            return;
        }
    }
}

fn signal_all(child: Pid, signal: Signal) {
    for process in descendants::of(Pid::this()) {
        let _ = kill(process.pid, signal);
    }
    // Where orphans cannot be adopted, the child's group is the only trace of them.
    if !cfg!(target_os = "linux") {
        let _ = killpg(child, signal);
    }
}
