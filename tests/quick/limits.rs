//! Each limit on input: what is past it is refused by name, and what is honest is not.

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::Sandbox;
use crate::support::calculator::*;

/// The first bytes of an ELF core dump.
const CORE_DUMP: &str = r"printf '\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\4\0memory'";
const TOO_MANY_FILES: &str =
    "mkdir -p src/out; i=0; while [ $i -le 25000 ]; do : >src/out/$i; i=$((i + 1)); done";

/// Makes a file of so many MiB that takes no room.
fn sparse(path: &str, mebibytes: u32) -> String {
    format!("dd if=/dev/null of={path} bs=1048576 seek={mebibytes} 2>/dev/null")
}

#[track_caller]
fn assert_nothing_large_is_stored(it: &Sandbox) {
    let sizes = it.git(&["cat-file", "--batch-all-objects", "--batch-check=%(objectsize)"]);
    assert!(sizes.lines().all(|size| size.parse::<u64>().unwrap() < 10_000), "{sizes}");
}

/// A checkout with the honest change in it, not committed, after `script` has run there.
fn checkout_after(script: &str) -> Sandbox {
    let it = calculator();
    it.git(&["switch", "--quiet", "--create", "change"]);
    it.write("tests/test_mul.sh", "[ \"$(sh src/mul.sh 2 3)\" = 6 ]\n");
    it.write("src/mul.sh", "echo $(($1 * $2))\n").shell(script).exits(0);
    it
}

/// Each objection of a `verify` that rejects, as `FAULT SUBJECT`.
fn objections(it: &Sandbox) -> Vec<String> {
    let verdict = it.karajan(&["verify", "--json"]).exits(1).json();
    let words = |it: &Value| format!("{} {}", it["fault"], it["subject"]).replace('"', "");
    verdict["objections"].as_array().unwrap().iter().map(words).collect()
}

/// The size in MiB of a file that the newest run has set aside.
fn size_set_aside(it: &Sandbox, name: &str) -> u64 {
    let status = it.status();
    let folder = status["kept_in"].as_array().unwrap().last().unwrap().as_str().unwrap();
    fs_err::metadata(format!("{folder}/1/{name}")).unwrap().len() >> 20
}

#[test]
fn what_may_not_be_stored_goes_back_to_the_agent_and_the_rest_of_its_work_stays() {
    let it = calculator();
    let (new, grown) = (sparse("model.bin", 101), sparse("README.md", 3000));
    let litter = format!("{new}; {grown}; {CORE_DUMP} >tests/core; cp /bin/sh app");
    it.script("coder.1.1", &format!("{WRITES_CODE}; {litter}")).script("coder", "true");
    it.run(&[]).exits(0).says("model.bin is too large").never_says("set aside");
    let prompt = it.prompt("coder.1.2");
    for words in ["model.bin", "101 MiB", "README.md", "tests/core", "core dump", ".gitignore"] {
        assert!(prompt.contains(words), "no {words:?} in:\n{prompt}");
    }
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    assert_nothing_large_is_stored(&it);
}

#[test]
fn an_agent_that_insists_is_rejected() {
    let it = calculator();
    it.script("coder", &format!("{WRITES_CODE}; {}", sparse("model.bin", 101)));
    it.run(&[]).exits(1).says("model.bin");
    assert_nothing_large_is_stored(&it);
}

#[test]
fn the_total_counts_what_earlier_attempts_added() {
    let it = calculator();
    let five: Vec<_> = (1..=5).map(|n| sparse(&format!("data/{n}.bin"), 99)).collect();
    it.script("test-writer", &format!("{WRITES_TEST}; {}", sparse("tests/input.bin", 6)));
    it.script("coder.1.1", &format!("{WRITES_CODE}; mkdir data; {}", five.join("; ")));
    it.run(&[]).exits(0).says("data/ is too large").says("It adds 495 MiB");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/input.bin", "tests/test_mul.sh"]);
}

#[test]
fn of_too_many_files_only_their_folder_is_refused() {
    let it = calculator();
    it.script("coder.1.1", &format!("{WRITES_CODE}; {TOO_MANY_FILES}")).script("coder", "true");
    it.run(&[]).exits(0).says("src/out/ is too large").says("25,001");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    assert_nothing_large_is_stored(&it);
}

#[test]
fn images_fixtures_and_declared_binaries_are_delivered() {
    let it = calculator();
    it.shell("mkdir lib; cp /bin/sh lib/old.so; cp /bin/sh tool; echo >>tool").exits(0);
    it.write(".gitattributes", "*.exe binary\n").commit("Ship binaries");
    let honest = format!(
        r"printf '\211PNG\r\n\32\n\0' >logo.png; mkdir tests/fixtures; {CORE_DUMP} >tests/fixtures/core
          cp /bin/sh tests/hello.elf; cp /bin/sh lib/new.so; cp /bin/sh setup.exe; mv tool helper"
    );
    it.script("coder", &format!("{WRITES_CODE}; {honest}"));
    it.run(&[]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    assert_eq!(it.delivered_paths().len(), 8);
}

#[test]
fn verify_refuses_a_large_file_whether_or_not_it_is_committed_and_leaves_it_alone() {
    let it = checkout_after(&sparse("model.bin", 101));
    // Without its filter, Git LFS would not take the file.
    it.write(".gitattributes", "*.bin filter=lfs\n");
    assert_eq!(objections(&it), ["too_large model.bin"]);
    it.run(&["--include-uncommitted"]).exits(2).says("model.bin: It is 101 MiB");
    assert_nothing_large_is_stored(&it);
    assert_eq!(it.repo.join("model.bin").metadata().unwrap().len(), 101 << 20);

    it.commit("Add a model");
    assert_eq!(objections(&it), ["too_large model.bin"]);
}

#[test]
fn a_large_file_of_the_base_may_move_and_shrink_but_not_grow() {
    let it = checkout_after(&format!(
        "{}; git add old.bin; git commit -qm Large; git branch -f main; mv old.bin new.bin",
        sparse("old.bin", 102)
    ));
    // With a second, refused file, the verdict comes before anything is read.
    it.shell(&sparse("other.bin", 101)).exits(0);
    assert_eq!(objections(&it), ["too_large other.bin"]);
    it.shell(&format!("mv new.bin old.bin; {}", sparse("old.bin", 101))).exits(0);
    assert_eq!(objections(&it), ["too_large other.bin"]);
    it.shell(&sparse("old.bin", 103)).exits(0);
    assert_eq!(objections(&it), ["too_large old.bin", "too_large other.bin"]);
}

#[test]
fn a_product_in_the_checkout_is_left_out_unless_it_was_added_to_git() {
    let it = checkout_after(&format!("{CORE_DUMP} >core.12; cp /bin/sh app"));
    it.karajan(&["verify"]).exits(0).says("are left out: app, core.12");
    assert_nothing_large_is_stored(&it);
    it.commit("Add everything");
    assert_eq!(objections(&it), ["build_product app", "build_product core.12"]);
}

#[test]
fn a_large_file_of_the_users_is_moved_and_never_deleted() {
    let it = calculator();
    it.run(&["--pause-after", "test-writer"]).exits(75);
    let worktree = it.status()["worktree"].as_str().unwrap().to_owned();
    it.shell(&format!("cd {worktree}; {}; {}", sparse("mine.bin", 101), sparse("README.md", 102)))
        .exits(0);
    it.karajan(&["resume"]).exits(0).says("(README.md, mine.bin) were set aside");
    assert_eq!(["mine.bin", "README.md"].map(|name| size_set_aside(&it, name)), [101, 102]);
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    assert_nothing_large_is_stored(&it);
}

#[test]
fn so_is_one_that_appears_in_the_checkout_during_a_run_in_place() {
    let it = calculator();
    it.script("coder.1.1", &format!("{WRITES_CODE}; {}", sparse("mine.bin", 101)));
    it.run(&["--in-place"]).exits(0).says("(mine.bin) were set aside");
    assert_eq!(size_set_aside(&it, "mine.bin"), 101);
    assert_nothing_large_is_stored(&it);
}

#[test]
fn an_interrupted_attempt_is_held_to_the_same_limits() {
    let it = calculator();
    let (large, hold) = (sparse("model.bin", 101), crate::support::HOLD);
    it.script("coder", &format!("{WRITES_CODE}; {large}; cp /bin/sh app; {hold}"));
    let run = it.run_until_held(&[]);
    run.signal(Signal::SIGKILL);
    run.wait();
    it.script("coder", WRITES_CODE);
    it.karajan(&["resume"]).exits(0).says("model.bin");
    assert_nothing_large_is_stored(&it);
}

#[test]
fn a_file_that_is_too_dense_to_parse_is_not_checked_and_is_no_evidence() {
    let table = |entry: &str| format!("export default [{}]\n", entry.repeat(250_000));
    let it = checkout_after("true");
    it.write("table.js", table("1,"));
    let evidence = &it.karajan(&["verify", "--json"]).exits(0).json()["evidence"];
    assert_eq!(evidence["not_checked"][0], "code that is too large to parse: table.js");
    assert_eq!(evidence["source_rules"]["status"], "not_checked");

    // Only a parse could show that this is a comment.
    it.commit("Add a table").git(&["branch", "--force", "main"]);
    it.write("table.js", table("1,") + "\n# a\n");
    assert_eq!(objections(&it), ["never_red "]);
}

#[test]
fn a_report_past_the_limit_is_a_refusal_and_blames_no_agent() {
    let it = calculator();
    let more = "[ ! -e src/mul.sh ] || yes '<testcase/>' | head -n 250001\necho '</testsuite>'";
    it.write("run-tests", it.read("run-tests").replace("  echo '</testsuite>'", more));
    it.commit("Report many tests");
    it.run(&[]).exits(2).says("has more than 250,000 tests").says("tests.suites");
    assert_eq!(it.roles(), "triage test-writer coder");
}
