//! The keeper: a second copy of this program that stands between Karajan and each child.
//!
//! On Linux the keeper adopts every orphan below it, so no descendant can escape by forking twice
//! or starting a session, and it signals no other process. Its stdin is a socket to Karajan. When
//! that closes, for whatever reason, the keeper stops the child, so children are stopped even after
//! a SIGKILL to Karajan.
//!
//! The first line on the socket has the child's mark, sandbox policy and variables. The keeper
//! itself stays outside the sandbox, where the child cannot signal it.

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

/// The keeper's process name and first argument. It lacks "karajan", so that `pkill -9 karajan`
/// leaves the keepers to clean up.
pub(super) const NAME: &str = "kj-keeper";
/// The time that a process gets between SIGTERM and SIGKILL.
pub(super) const GRACE: Duration = Duration::from_secs(3);
/// The byte by which Karajan asks the keeper to stop the child, with a grace period.
pub(super) const STOP: u8 = b's';
/// The byte by which Karajan asks the keeper to kill the child at once.
pub(super) const KILL: u8 = b'k';

/// The settings for the child, which Karajan sends to the keeper first.
#[derive(Serialize, Deserialize)]
pub(super) struct ChildSettings {
    mark: ProcessMark,
    policy: Option<Policy>,
    /// The variables to set for the child alone. A project's `LD_PRELOAD` or `TMPDIR` must not act
    /// on the keeper.
    variables: Vec<(OsString, OsString)>,
}

impl ChildSettings {
    /// Splits `env` into the keeper's own environment, which only removes variables, and the
    /// settings for the child.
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

/// A message from the keeper to Karajan, sent as one line of JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum KeeperMessage {
    Started(u32),
    CouldNotStart(String),
    Ended(Ending),
}

/// A message from one of the keeper's threads to its main thread.
enum KeeperEvent {
    ChildEnded,
    /// The child and all its descendants have ended.
    AllGone,
    /// Karajan asked for a stop, or closed the socket.
    Stop,
    Kill,
}

/// Runs the keeper and returns its exit code, if this process was started as one.
pub fn run_if_keeper() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    if args.next()? != NAME {
        return None;
    }
    let (stdin, program) = (args.next()?, args.next()?);
    Some(keep(stdin, program, args.collect()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

/// Starts the child, reports on it, and returns once it and its descendants are gone.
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
            send(&socket, &KeeperMessage::CouldNotStart(error.to_string()));
            return Ok(());
        }
    };
    send(&socket, &KeeperMessage::Started(child));

    let child = Pid::from_raw(child.cast_signed());
    let (sender, events) = channel();
    let (reports, reaper_sender) = (socket, sender.clone());
    std::thread::spawn(move || reap(child, &reports, &reaper_sender));
    std::thread::spawn(move || read_requests(requests, &sender));

    match events.recv() {
        // As a rule nothing is left behind, and the process table need not be read.
        Ok(KeeperEvent::ChildEnded)
            if cfg!(target_os = "linux") && all_gone(&events, Duration::from_millis(20)) => {}
        // A child that is Karajan itself gets longer: it stops its own children, and lets git
        // finish what it is writing.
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

/// Starts the child. Returns its id, and its temporary folder if it is confined.
fn start(
    stdin: &OsStr,
    program: &OsStr,
    args: Vec<OsString>,
    ChildSettings { mark, mut policy, variables }: ChildSettings,
) -> io::Result<(u32, Option<TempFolder>)> {
    mark.apply();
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

/// Sends Karajan a message. A failure is ignored, since the clean-up must go on if Karajan is dead.
fn send(mut socket: &UnixStream, message: &KeeperMessage) {
    if let Ok(line) = serde_json::to_string(message) {
        let _ = socket.write_all(format!("{line}\n").as_bytes());
    }
}

/// Waits for every descendant, and reports the end of the child and of the last of them.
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
        send(socket, &KeeperMessage::Ended(ending));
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

/// Waits for the last descendant to end, and returns whether it did in time. A request to kill cuts
/// the wait short.
fn all_gone(events: &Receiver<KeeperEvent>, timeout: Duration) -> bool {
    let start = Instant::now();
    loop {
        match events.recv_timeout(timeout.saturating_sub(start.elapsed())) {
            Ok(KeeperEvent::AllGone) | Err(RecvTimeoutError::Disconnected) => return true,
            Ok(KeeperEvent::Kill) | Err(RecvTimeoutError::Timeout) => return false,
            Ok(KeeperEvent::ChildEnded | KeeperEvent::Stop) => {}
        }
    }
}

/// Kills every descendant. It repeats for those that forked meanwhile, and gives up on any that it
/// may not signal.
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
    // Where orphans cannot be adopted, the child's group is the only way to find them.
    if !cfg!(target_os = "linux") {
        let _ = killpg(child, signal);
    }
}
