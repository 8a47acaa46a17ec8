//! `apply` on file systems that are full, read-only or several, and under kills. These need namespaces.

use nix::sys::signal::{SIGINT, SIGKILL};

use crate::support::calculator::*;
use crate::support::{Outcome, Sandbox};
use crate::toolchains::equip;

/// `state` prints all that is the user's. `refused` runs an `apply` that must fail and change nothing.
const TOOLS: &str = r#"
state() { find . -printf '%p %m %l\n' | sort; find . -type f -exec cksum {} + | sort; }
refused() { before=$(state); "$@" apply && exit 9 || [ $? = 3 ]; [ "$before" = "$(state)" ]; }
small() { mkdir -p "$1"; mount -t tmpfs -o size=4m small "$1"; }
leave() { rm -f "$1"; cat /dev/zero >"$1" 2>/dev/null || truncate -s "-$2" "$1"; }
"#;

/// A run that makes `notes.md` longer, which the user has edited too, and adds a large file.
fn accepted() -> Sandbox {
    let it = calculator();
    it.shell("seq 2000 >notes.md; mkdir docs; echo a >docs/a.md; echo b >docs/b.md").exits(0);
    let edit =
        "seq 3000 >>notes.md; yes filler | head -c 400000 >data.md; put docs/a.md A; rm docs/b.md";
    it.commit("Add notes").script("coder", &format!("{WRITES_CODE}; {edit}")).run(&[]).exits(0);
    it.write("notes.md", format!("mine\n{}", it.read("notes.md")));
    it
}

/// The script has Karajan as `$0`, and must end with the change applied.
fn with_mounts(it: &Sandbox, script: &str) -> Outcome {
    let applied = r#"[ "$(head -n1 notes.md) $(tail -n1 notes.md) $(ls docs) $(cat docs/a.md)" = "mine 3000 a.md A" ]"#;
    let script = format!("{TOOLS}{script}\n{applied}; [ ! -e .karajan-apply ]");
    it.shell_with_mounts(&script).exits(0)
}

#[test]
fn a_full_disk_changes_nothing_wherever_it_fills_up() {
    let script = r#"small ../disk; cp -a . ../disk/repo; cd ../disk/repo
        for room in 0 4K 12K 24K 40K 60K 100K 300K; do leave ../fill $room; refused "$0"; done
        rm ../fill; "$0" apply"#;
    let said = with_mounts(&accepted(), script).stderr;
    assert_eq!(said.matches("nothing was applied").count(), 8, "{said}");
    assert_eq!(said.matches("the disk is full").count(), 8, "{said}");
}

#[test]
fn a_full_git_directory_is_no_hindrance() {
    let script =
        r#"mv .git ../git; small .git; cp -a ../git/. .git; leave .git/fill 0; "$0" apply"#;
    with_mounts(&accepted(), script);
}

#[test]
fn a_folder_on_another_disk_gets_its_files_or_all_is_undone() {
    let script = r#"mv docs ../docs; small docs; cp -a ../docs/. docs
        leave docs/fill 0; refused "$0"; rm docs/fill
        mount -o remount,ro docs; refused "$0"; mount -o remount,rw docs; "$0" apply"#;
    with_mounts(&accepted(), script).says("the disk is full").says("Read-only file system");
}

#[test]
fn a_folder_or_a_file_that_cannot_be_written_changes_nothing() {
    let script = r#"user="setpriv --bounding-set=-all --inh-caps=-all"
        for folder in tests .; do chmod a-w $folder; refused $user "$0"; chmod u+w $folder; done
        mount --bind notes.md notes.md; refused "$0"; umount notes.md
        chmod a-w notes.md; $user "$0" apply"#;
    let outcome = with_mounts(&accepted(), script).says("could not write notes.md");
    outcome
        .says("could not write tests/test_mul.sh: Permission denied")
        .says("its folder writable");
}

#[test]
fn a_signal_among_the_renames_is_undone_at_once_or_by_the_next_apply() {
    let it = calculator();
    let edit = "mkdir docs; for n in $(seq 1000 1400); do echo $n >docs/$n.md; done; echo More. >>README.md";
    it.write("README.md", "1\n2\n3\n").commit("Reword");
    it.script("coder", &format!("{WRITES_CODE}; {edit}")).run(&[]).exits(0);
    for signal in [SIGINT, SIGKILL] {
        // The renames take milliseconds, so a signal may come too late.
        let was_in_time = (0..20).any(|_| {
            it.shell("git clean -qfd").exits(0);
            let before = it.write("README.md", "mine\n1\n2\n3\n").files("");
            let apply = it.start(&["apply"]);
            let start = std::time::Instant::now();
            while !it.repo.join("docs").exists() && start.elapsed().as_secs() < 120 {
                std::thread::sleep(std::time::Duration::from_micros(200));
            }
            apply.signal(signal);
            if apply.wait().code == Some(130) {
                assert_eq!(it.files(""), before);
                return true;
            }
            let again = it.karajan(&["apply"]).exits(0);
            assert_eq!(it.read("README.md"), "mine\n1\n2\n3\nMore.\n");
            assert_eq!(it.git(&["status", "--porcelain", "-uall"]).lines().count(), 404);
            again.stderr.contains("cut short. It was undone.")
        });
        assert!(was_in_time, "{signal}");
    }
}

#[test]
fn git_lfs_fills_in_the_runs_files_and_stores_none_of_the_users() {
    let mut it = calculator();
    equip(&mut it, &["git-lfs"]);
    it.shell("git lfs install --local; git lfs track 'docs/**'").exits(0);
    it.write("docs/a.md", "a\n").write("docs/mine.md", "old\n").commit("Add data");
    it.script("coder", &format!("{WRITES_CODE}; put docs/a.md A")).run(&[]).exits(0);
    it.write("docs/mine.md", "new\n").write("docs/draft.md", "draft\n");
    let stored = it.files(".git/lfs/objects");
    it.karajan(&["apply"]).exits(0);
    assert_eq!((it.read("docs/a.md"), it.files(".git/lfs/objects")), ("A\n".into(), stored));
}
