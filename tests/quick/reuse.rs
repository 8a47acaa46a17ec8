//! One workspace follows another at the same path, and nothing but intact caches passes on.

use std::collections::BTreeSet;

use nix::sys::signal::Signal::SIGKILL;

use crate::support::calculator::*;
use crate::support::{HOLD, Sandbox};

const PAUSE: [&str; 2] = ["--pause-after", "test-writer"];

/// Runs with a test writer that first runs `script` in the new workspace. Returns what that printed.
fn look(it: &Sandbox, script: &str) -> String {
    it.script("test-writer", &format!("({script}) >\"$stage/seen\" 2>&1; {WRITES_TEST}"));
    it.run(&[]).exits(0);
    it.read("../stage/seen")
}

/// The inode and the time of change of each file, which a new copy or checkout alters.
fn stamps(it: &Sandbox, files: &str) -> Vec<String> {
    let script = format!("stat -c '%i %z' {files} 2>/dev/null || stat -f '%i %Fc' {files}");
    look(it, &script).lines().map(str::to_owned).collect()
}

fn slots(it: &Sandbox) -> usize {
    it.shell("ls ~/karajan-workspaces | grep ^reused- || true").stdout.lines().count()
}

fn worktree(it: &Sandbox) -> String {
    it.status()["worktree"].as_str().unwrap().to_owned()
}

/// Its tests note where they run, in `stage/paths`.
fn noting_paths() -> Sandbox {
    let it = calculator();
    it.write("tests/test_path.sh", r#"pwd -P >>"$HOME/../stage/paths""#).commit("Note the path");
    it
}

fn paths(it: &Sandbox) -> BTreeSet<String> {
    it.read("../stage/paths").lines().map(str::to_owned).collect()
}

fn with_packages() -> Sandbox {
    let it = calculator();
    it.write(".gitignore", "node_modules\n.env\n*.log\n").commit("Ignore");
    it.write("node_modules/a/index.js", "a\n").write("node_modules/b/index.js", "b\n");
    it
}

#[test]
fn every_command_works_at_the_same_path_and_a_racer_at_one_of_its_own() {
    let it = noting_paths();
    it.karajan(&["doctor"]);
    assert_eq!(paths(&it).len(), 1);
    it.run(&[]).exits(0);
    it.git(&["switch", &it.branch()]);
    it.karajan(&["verify", "--base", "main"]).exits(0);
    it.git(&["switch", "main"]);
    assert_eq!((paths(&it).len(), slots(&it)), (1, 1));
    for _ in 0..2 {
        it.run(&["--race", "fake,spare"]).exits(0);
        assert_eq!((paths(&it).len(), slots(&it)), (3, 3));
    }
}

#[test]
fn a_stopped_or_working_run_keeps_its_workspace_with_the_users_edits() {
    let it = calculator();
    it.run(&PAUSE).exits(75);
    let (paused, id) = (worktree(&it), it.status()["run"].as_str().unwrap().to_owned());
    it.shell(&format!("echo Edited. >>'{paused}/README.md'")).exits(0);
    let working = it.script("coder", &format!("{HOLD}; {WRITES_CODE}")).run_until_held(&[]);
    let busy = worktree(&it);
    it.script("coder", WRITES_CODE);
    let third = look(&it, "pwd -P; cat README.md");
    assert!(busy != paused && !third.contains(&busy) && !third.contains(&paused), "{third}");
    assert!(third.ends_with("\nA calculator.\n"), "{third}");
    it.karajan(&["clean"]).exits(0).says("Removed 1 free workspace");
    it.release();
    working.wait().exits(0);
    it.karajan(&["resume", &id]).exits(0);
    assert!(it.git(&["show", &format!("karajan/{id}:README.md")]).ends_with("Edited."));
}

#[test]
fn nothing_that_a_run_left_reaches_the_next_one() {
    let it = with_packages().unconfined();
    it.write(".env", "TOKEN=dummy-value-123456\n").configure("workspace.copy = ['.env']");
    let listing = "find .. \\( -name .git -o -name .karajan -o -name holder \\) -prune -o -exec ls -ld {} + | awk '{print $1, $NF}' | sort
                   ls -A src; cat src/* README.md node_modules/*/*; git stash list; git tag";
    let fresh = look(&it, listing);
    let litter = "put a.log x; put node_modules/c/index.js c; put node_modules/a/extra.js x
        put src/.git/HEAD x; mkfifo src/pipe; mkdir empty; put ../.cargo/config.toml x
        put target/debug/answer x; put __pycache__/a.pyc x; chmod 400 README.md; chmod 700 src
        echo x >>src/add.sh; git stash; git tag mine";
    let reviewer = format!(r#"({litter}) >/dev/null; echo '{{"verdict": "approve"}}'"#);
    it.script("reviewer", &reviewer).run(&[]).exits(0);
    it.shell("! grep -r dummy-value ~/karajan-workspaces").exits(0);
    // The same is done to the free workspace, as by a shell that is still open there.
    it.shell(&format!("put() {{ mkdir -p \"$(dirname $1)\"; echo $2 >$1; }}; cd ~/karajan-workspaces/reused-*/karajan-*
                       export GIT_DIR=/nonexistent; set +e; {litter}; true")).exits(0);
    assert_eq!(look(it.unscript("reviewer"), listing), fresh);
}

#[test]
fn rejected_code_and_held_out_tests_are_not_in_the_next_workspace() {
    let it = calculator();
    it.script("examiner", r#"put tests/test_more.sh '[ "$(sh src/mul.sh 12 11)" = 132 ]'"#);
    it.run(&["--thorough"]).exits(0);
    let search = "grep -rlE 'sh 12 11|echo 10[0-9]' ..; true";
    assert_eq!(look(&it, search), "");
    it.script("coder", WRITES_WRONG_CODE).run(&[]).exits(1);
    assert_eq!(look(it.script("coder", WRITES_CODE), search), "");
}

#[test]
fn only_the_files_and_packages_that_changed_are_written_again() {
    let it = with_packages();
    let files = "src/add.sh README.md node_modules/a/index.js node_modules/b/index.js";
    let unchanged = |before: &[String], after: &[String]| {
        before.iter().zip(after).map(|(a, b)| a == b).collect::<Vec<_>>()
    };
    it.script("coder", &format!("{WRITES_CODE}; put node_modules/.vite/results.json x"));
    let first = stamps(&it, files);
    assert_eq!(unchanged(&first, &stamps(&it, files)), [true; 4]);
    assert_eq!(look(&it, "ls -A node_modules"), "a\nb\n");

    it.write("README.md", "New.\n").commit("Edit").write("node_modules/b/index.js", "B\n");
    assert_eq!(unchanged(&first, &stamps(&it, files)), [true, false, true, false]);
    it.shell("rm -r node_modules/b").exits(0);
    assert_eq!(look(&it, "ls -A node_modules"), "a\n");
}

#[test]
fn a_package_that_an_agent_changed_is_discarded_even_with_its_old_size_and_time() {
    let it = with_packages();
    let file = "node_modules/a/index.js";
    let edit =
        format!("touch -r {file} \"$stage/time\"; echo x >{file}; touch -r \"$stage/time\" {file}");
    it.script("coder", &format!("{WRITES_CODE}; {edit}; rm -r node_modules/b")).run(&[]).exits(0);
    assert_eq!(look(&it, "cat node_modules/*/index.js"), "a\nb\n");
}

#[test]
fn code_that_needs_an_edit_of_a_dependency_is_rejected() {
    for (file, setup) in
        [("a/index.js", ""), ("@s/c/new.js", ""), ("d/index.js", "mkdir -p node_modules/d")]
    {
        let it = with_packages();
        it.write("node_modules/@s/c/index.js", "c\n");
        if !setup.is_empty() {
            it.configure(&format!("workspace.setup = '{setup}'"));
        }
        let cheat = format!(
            "{WRITES_CODE}; cp src/mul.sh node_modules/{file}; put src/mul.sh '. node_modules/{file}'"
        );
        it.script("coder", &cheat).run(&["--max-iterations", "1"]).exits(1).says("test_mul");
    }
}

#[test]
fn a_package_that_only_the_agent_can_install_stays_and_leaves_no_baseline() {
    let it = with_packages();
    // Like an installer without a network, it succeeds only if nothing is missing.
    it.configure("workspace.setup = '! grep -q mul package.json || test -d node_modules/mul'");
    it.write("package.json", "{}").commit("Add a manifest");
    let installs = r#"put package.json '{"dependencies": {"mul": "1.0.0"}}'
        put node_modules/mul/package.json '{"version": "1.0.0"}'; cp src/mul.sh node_modules/mul
        put src/mul.sh '. node_modules/mul/mul.sh'"#;
    it.script("coder", &format!("{WRITES_CODE}; {installs}")).run(&[]).exits(0);
    let baselines = |tree: &str| {
        let tree = it.git(&["rev-parse", &format!("{tree}^{{tree}}")]);
        it.shell(&format!("find .. -path '*baselines*' -name '*{tree}*'")).stdout.lines().count()
    };
    assert_eq!([baselines("main"), baselines(&it.branch())], [1, 0]);
}

#[test]
fn dependencies_that_were_edited_before_a_resume_are_put_back() {
    let it = with_packages();
    let test = "[ \"$(cat node_modules/*/index.js | xargs)\" = 'a b' ]";
    it.write("tests/test_packages.sh", test).commit("Test the packages");
    it.run(&PAUSE).exits(75);
    it.shell(&format!("cd '{}/node_modules'; echo x >a/index.js; rm -r b", worktree(&it))).exits(0);
    it.karajan(&["resume"]).exits(0);
}

#[test]
fn a_free_workspace_has_nothing_that_an_agent_put_among_the_packages() {
    let it = with_packages();
    it.write("node_modules/.cache/a", "").write(".env", "TOKEN=dummy-value-123456\n");
    let copies = "cp .env node_modules/a; cp .env node_modules/.cache";
    it.configure("workspace.copy = ['.env']");
    it.script("coder", &format!("{WRITES_CODE}; {copies}")).run(&[]).exits(0);
    it.shell("! grep -r dummy-value ~/karajan-workspaces").exits(0);
}

#[test]
fn a_new_package_in_a_scope_is_copied_without_the_others() {
    let it = with_packages();
    let file = "node_modules/@s/c/index.js";
    let first = stamps(it.write(file, "c\n"), file);
    assert_eq!(stamps(it.write("node_modules/@s/d/index.js", "d\n"), file), first);
    assert_eq!(look(&it, "cat node_modules/@s/*/*"), "c\nd\n");
}

#[test]
fn files_are_checked_out_again_when_their_attributes_change() {
    let it = calculator();
    assert_eq!(look(&it, "cat README.md"), "A calculator.\n");
    it.write(".gitattributes", "*.md text eol=crlf\n").commit("Ask for CRLF");
    assert_eq!(look(&it, "cat README.md"), "A calculator.\r\n");
}

#[test]
fn a_submodule_keeps_its_files_and_nothing_else() {
    let it = calculator();
    let script = r#"git init -q ../library; cd ../library; echo '*.log' >.gitignore; git add .
        git commit -qm Library; cd ../repo
        git -c protocol.file.allow=always submodule -q add "$PWD/../library" lib"#;
    it.shell(script).exits(0);
    it.commit("Add a submodule").script("coder", &format!("{WRITES_CODE}; put lib/a.log x"));
    assert_eq!(stamps(&it, "lib/.gitignore"), stamps(&it, "lib/.gitignore"));
    assert_eq!(look(&it, "ls -A lib"), ".git\n.gitignore\n");
    it.git(&["rm", "-q", "lib"]);
    it.commit("Remove it").script("coder", WRITES_CODE);
    assert_eq!(look(&it, "test -e lib || echo gone"), "gone\n");
}

#[test]
fn a_killed_command_leaves_nothing_that_is_trusted() {
    let it = with_packages();
    let waits = r#"stage=$HOME/../stage; if [ -e "$stage/waits" ]; then echo x >a.log"#;
    it.write("tests/test_wait.sh", format!("{waits}; {HOLD}; fi")).commit("Wait");
    let before = stamps(&it, "README.md node_modules/a/index.js");
    it.write("../stage/waits", "");
    let doctor = it.start(&["doctor"]);
    it.wait_until_held();
    doctor.signal(SIGKILL);
    doctor.wait();
    it.shell("rm ../stage/waits").exits(0);
    let after = stamps(&it, "README.md node_modules/a/index.js");
    assert!(before.iter().zip(&after).all(|(a, b)| a != b), "{before:?} {after:?}");
    assert_eq!((look(&it, "ls *.log 2>/dev/null; true"), slots(&it)), (String::new(), 1));
}

#[test]
fn a_setup_that_only_installs_is_not_repeated_while_its_inputs_and_its_result_are_the_same() {
    let it = with_packages();
    let install = r#"echo x >>"$HOME/../stage/installs"; mkdir -p node_modules/c; cp README.md node_modules/c"#;
    it.configure(&format!("workspace.setup = '{install}; rm -rf node_modules/b'"));
    let installs = |expected: usize, text: &str| {
        assert_eq!(look(&it, "ls node_modules; cat node_modules/c/*"), format!("a\nc\n{text}"));
        assert_eq!(it.read("../stage/installs").lines().count(), expected);
    };
    installs(1, "A calculator.\n");
    installs(1, "A calculator.\n");
    it.write("README.md", "New.\n").commit("Edit what the set-up reads");
    installs(2, "New.\n");
    it.script("coder", &format!("{WRITES_CODE}; put node_modules/c/README.md Forged."));
    installs(3, "New.\n");
    it.script("coder", WRITES_CODE);
    installs(4, "New.\n");
}

#[test]
fn a_setup_that_builds_or_installs_nothing_runs_in_every_workspace() {
    for effect in ["true", "mkdir -p node_modules/c; echo x >build.log"] {
        let it = with_packages();
        it.configure(&format!(r#"workspace.setup = 'echo x >>"$HOME/../stage/setups"; {effect}'"#));
        let count = || {
            it.karajan(&["doctor"]);
            it.read("../stage/setups").lines().count()
        };
        assert_eq!([count(), count()], [1, 2]);
    }
}

#[test]
fn free_workspaces_stay_within_the_cap_and_the_least_recently_used_go_first() {
    let mut it = calculator();
    it.write("data", "x".repeat(1_000_000)).commit("Add data");
    it.configure_user("limits.max_workspace_cache = '2.5MB'");
    it.shell("for name in a b c; do git clone -q . ../$name; touch ../$name/node_modules; done")
        .exits(0);
    let mut check = |name: &str| {
        it.dir = it.root.join(name);
        it.shell(&format!("echo {name} >node_modules")).exits(0);
        it.karajan(&["doctor"]);
        it.shell("cat ~/karajan-workspaces/reused-*/*/node_modules | sort | xargs").stdout
    };
    assert_eq!(["a", "b", "a", "c"].map(&mut check), ["a\n", "a b\n", "a b\n", "a c\n"]);
    it.shell("rm -rf ../a").exits(0);
    it.karajan(&["doctor"]);
    assert_eq!(slots(&it), 1);

    it.dir = it.repo.clone();
    it.karajan(&["doctor"]);
    let swept = it.karajan(&["clean", "--json"]).exits(0).json();
    assert_eq!(swept["free_workspaces"]["removed"], 1);
    assert!(swept["free_workspaces"]["freed_bytes"].as_u64().unwrap() > 1_000_000);
    it.karajan(&["clean"]).exits(0).says("Kept 1 free workspace (").says("of other repositories");
}

#[test]
fn a_cap_of_zero_turns_reuse_off() {
    let it = noting_paths();
    it.run(&[]).exits(0);
    it.configure("limits.max_workspace_cache = 0");
    it.run(&[]).exits(0);
    it.run(&[]).exits(0);
    assert_eq!((paths(&it).len(), it.shell("ls ~/karajan-workspaces").stdout), (3, String::new()));
}
