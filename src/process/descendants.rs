//! The processes below a given one, read from the operating system's process table.

use std::time::Duration;

use nix::unistd::Pid;

/// One entry of the process table.
#[derive(Debug, Clone, Copy)]
pub(super) struct ProcessEntry {
    pub pid: Pid,
    parent: Pid,
    /// The CPU time of the process, and on Linux also of the children it has waited for.
    pub cpu_time: Duration,
    /// Whether it is a zombie, which only waits for its parent to ask how it ended. It is false
    /// where the system does not say.
    pub has_ended: bool,
    /// Whether the process has the name of a keeper.
    pub is_named_keeper: bool,
}

/// Every process below `ancestor`.
pub(super) fn of(ancestor: Pid) -> Vec<ProcessEntry> {
    take_subtrees(&mut process_table(), |process| process.parent == ancestor)
}

/// Removes from `others` the processes that `is_root` picks and all their descendants, and returns
/// them.
pub(super) fn take_subtrees(
    others: &mut Vec<ProcessEntry>,
    is_root: impl Fn(&ProcessEntry) -> bool,
) -> Vec<ProcessEntry> {
    let mut found: Vec<ProcessEntry> = others.extract_if(.., |process| is_root(process)).collect();
    let mut parents: Vec<Pid> = found.iter().map(|process| process.pid).collect();
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            parents.push(child.pid);
            found.push(child);
        }
    }
    found
}

#[cfg(target_os = "linux")]
pub(super) fn process_table() -> Vec<ProcessEntry> {
    /// The unit of the times in `/proc`, which is fixed whatever the kernel's own tick.
    const CLOCK_TICK: Duration = Duration::from_millis(10);

    let read = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name, in brackets, may itself hold spaces and brackets.
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<&str> = fields.split_whitespace().collect();
        let ticks = fields.get(11..15)?.iter().filter_map(|field| field.parse::<u32>().ok());
        Some(ProcessEntry {
            pid: Pid::from_raw(pid),
            parent: Pid::from_raw(fields.get(1)?.parse().ok()?),
            cpu_time: ticks.map(|ticks| CLOCK_TICK * ticks).sum(),
            // The state is that of the first thread, which others may outlive.
            has_ended: matches!(*fields.first()?, "Z" | "X")
                && matches!(*fields.get(17)?, "0" | "1"),
            is_named_keeper: name == super::keeper::NAME,
        })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn process_table() -> Vec<ProcessEntry> {
    let columns = ["-o", "pid=", "-o", "ppid=", "-o", "time="];
    let ps = std::process::Command::new("/bin/ps").arg("-ax").args(columns).output();
    let table = ps.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&table).lines().filter_map(read_ps_line).collect()
}

/// Reads a line of `ps` with the process's id, its parent's and its CPU time. A process whose time
/// cannot be read is still listed, since it may have to be stopped.
#[cfg(any(test, not(target_os = "linux")))]
fn read_ps_line(line: &str) -> Option<ProcessEntry> {
    let mut fields = line.split_whitespace();
    let mut pid = || fields.next()?.parse().ok().map(Pid::from_raw);
    Some(ProcessEntry {
        pid: pid()?,
        parent: pid()?,
        cpu_time: fields.next().and_then(read_ps_time).unwrap_or_default(),
        has_ended: false,
        is_named_keeper: false,
    })
}

/// Reads a time as macOS prints it, `minutes:seconds.hundredths`, or as POSIX has it,
/// `[days-]hours:minutes:seconds`.
#[cfg(any(test, not(target_os = "linux")))]
fn read_ps_time(time: &str) -> Option<Duration> {
    let parts = time.rsplit([':', '-']).zip([1.0, 60.0, 3600.0, 86_400.0]);
    // Some locales have a decimal comma.
    let seconds =
        parts.map(|(part, unit)| Some(part.replace(',', ".").parse::<f64>().ok()? * unit));
    Duration::try_from_secs_f64(seconds.sum::<Option<f64>>()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_ps_gives_the_cpu_time_in_either_form() {
        let read = |line| read_ps_line(line).map(|it| (it.pid.as_raw(), it.cpu_time.as_millis()));
        assert_eq!(read("  501     1   0:01.25"), Some((501, 1250)));
        assert_eq!(read("77 1 125:00,50"), Some((77, 7_500_500)));
        assert_eq!(read("77 1 1-02:00:03"), Some((77, 93_603_000)));
        for line in ["77 1", "77 1 -", "77 1 inf", "77 1 1e99"] {
            assert_eq!(read(line), Some((77, 0)), "{line}");
        }
        assert_eq!(read("PID PPID TIME"), None);
    }
}
