//! Nothing outlives a run, whichever of Karajan's own processes are killed.

use nix::sys::signal::{SIGKILL, SIGSTOP, Signal, kill};
use nix::unistd::Pid;

use crate::support::calculator::*;
use crate::support::{Background, HOLD, Sandbox, wait_until};

/// A grandchild with no parent, session, variable or open file of the run's, that ignores SIGTERM.
const HIDES: &str = r#"(setsid env -i /bin/sh -c 'trap "" TERM; echo $$ >"$0"; exec sleep 600' "$stage/hidden" \
    <&- >&- 2>&- 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- &)
    until [ -s "$stage/hidden" ]; do sleep 0.02; done; echo $PPID >"$stage/keeper""#;

fn held() -> (Sandbox, Background) {
    let it = calculator();
    let coder = format!("[ -e \"$stage/released\" ] || {{ {HIDES}; {HOLD}; }}; {WRITES_CODE}");
    let run = it.script("coder", &coder).run_until_held(&[]);
    (it, run)
}

fn noted(it: &Sandbox, name: &str) -> Pid {
    Pid::from_raw(it.read(&format!("../stage/{name}")).trim().parse().unwrap())
}

fn command_line(pid: impl std::fmt::Display) -> String {
    std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default()
}

fn all_are_gone(it: &Sandbox) -> bool {
    it.survivors().is_empty() && command_line(noted(it, "hidden")).is_empty()
}

fn reaper_of(run: &Background) -> Pid {
    let stat = |entry: std::fs::DirEntry| std::fs::read_to_string(entry.path().join("stat")).ok();
    let mut table = std::fs::read_dir("/proc").unwrap().flatten().filter_map(stat);
    let line = table.find(|line| line.contains(&format!(" (sh) S {} ", run.pid()))).unwrap();
    let pid = line.split(' ').next().unwrap();
    assert!(command_line(pid).contains("kj-warden"));
    Pid::from_raw(pid.parse().unwrap())
}

/// Karajan is stopped first, so that it cannot act on the others' deaths.
fn kill_with(run: Background, others: &[Pid]) {
    run.signal(SIGSTOP);
    others.iter().for_each(|&pid| kill(pid, Signal::SIGKILL).unwrap());
    run.signal(SIGKILL);
    run.wait();
}

#[test]
fn karajan_ends_what_a_killed_keeper_leaves_and_nothing_of_another_run() {
    let ((it, run), (other, other_run)) = (held(), held());
    kill(noted(&it, "keeper"), SIGKILL).unwrap();
    run.wait().exits(3).says("its keeper process was killed");
    assert!(all_are_gone(&it), "{:?}", it.survivors());
    other.karajan(&["clean"]).exits(0).says("it is running");
    assert!(!command_line(noted(&other, "hidden")).is_empty());
    other.release();
    other_run.wait().exits(0);
    it.release();
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn the_reaper_ends_what_is_left_when_both_are_killed() {
    let (it, run) = held();
    let (keeper, reaper) = (noted(&it, "keeper"), reaper_of(&run));
    kill_with(run, &[keeper]);
    wait_until("all are gone", || all_are_gone(&it) && command_line(reaper).is_empty());
}

#[test]
fn resume_and_clean_end_what_is_left_when_all_three_are_killed() {
    for command in ["resume", "clean"] {
        let (it, run) = held();
        let others = [reaper_of(&run), noted(&it, "keeper")];
        kill_with(run, &others);
        assert!(!all_are_gone(&it));
        it.script("coder", WRITES_CODE).karajan(&[command]).exits(0);
        assert!(all_are_gone(&it), "{command}: {:?}", it.survivors());
    }
}

#[test]
fn git_and_its_filter_end_with_karajan_and_leave_no_lock() {
    let it = calculator();
    let filter = format!("stage=$HOME/../stage; trap '' TERM; {HOLD}; cat");
    it.write(".git/info/attributes", "src/mul.sh filter=slow\n");
    it.git(&["config", "filter.slow.clean", &filter]);
    let run = it.run_until_held(&[]);
    kill_with(run, &[]);
    wait_until("all are gone", || it.survivors().is_empty());
    it.shell("! find .git ../home/karajan-workspaces -name '*.lock' | grep -v family").exits(0);
    it.release();
    it.karajan(&["resume"]).exits(0);
}
