//! `workspace.format`, with a shell script for a formatter. The real ones are in the full tier.

use crate::support::Sandbox;
use crate::support::calculator::{GRANTED, WRITES_CODE, WRITES_TEST, calculator};

/// Removes the spaces at the ends of lines, and loses the mode of each file.
const TRIMS: &str = r#"for f; do sed 's/ *$//' "$f" >"$f.new" && mv "$f.new" "$f"; done"#;
const UNTIDY_CODE: &str = "put src/mul.sh 'echo $(($1 * $2))  \n'";

/// The calculator, whose agents leave spaces at the ends of lines, with this script as its formatter.
fn with_formatter(script: &str) -> Sandbox {
    let it = calculator();
    it.write("fmt", format!("#!/bin/sh\nstage={:?}\n{script}\n", it.stage()));
    it.configure("workspace.format = './fmt'");
    it.script("test-writer", &format!("{WRITES_TEST}; printf 'true  \\n' >>tests/test_mul.sh"));
    it.script("coder", UNTIDY_CODE);
    it
}

/// The lines of the newest run's branch that end in a space.
fn untidy_lines(it: &Sandbox) -> String {
    it.shell(&format!("git grep ' $' {} || true", it.branch())).stdout
}

#[test]
fn each_edit_is_formatted_at_no_call_and_that_tree_is_proved() {
    let it = with_formatter(&format!(
        "printf '%s\\n' \"$@\" >>$stage/given; echo x >>README.md; touch junk; {TRIMS}"
    ));
    it.write("gone.txt", "old\n").commit("More");
    let names = r#"put ./-n 'a '; put "docs/it's \"b\" \$(c).txt" 'a '; chmod +x src/mul.sh"#;
    it.script("coder", &format!("{UNTIDY_CODE}; {names}; rm gone.txt; ln -s README.md link"));
    it.run(&[]).exits(0).never_says("unformatted");

    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    assert_eq!(untidy_lines(&it), "");
    let given = "tests/test_mul.sh\n./-n\ndocs/it's \"b\" $(c).txt\nsrc/mul.sh\n";
    assert_eq!(it.read("../stage/given"), given);
    assert!(it.delivered_paths().iter().all(|path| path != "README.md" && path != "junk"));
    assert!(it.git(&["ls-tree", &it.branch(), "src/mul.sh"]).starts_with("100755"));
    let green = it.events().into_iter().rfind(|event| event["event"] == "green").unwrap();
    assert_eq!(green["tree"], it.git(&["rev-parse", &format!("{}^{{tree}}", it.branch())]));
}

#[test]
fn a_formatter_that_goes_wrong_loses_nothing_and_is_named() {
    for (script, why) in [
        ("echo garbage >$1; echo no >&2; exit 3", "`workspace.format` exited with code 3: no"),
        (": >$1", "`workspace.format` damaged the code"),
        ("rm $1", "`workspace.format` damaged the code"),
        ("echo >$1; exec sleep 600", "`workspace.format`"),
    ] {
        let it = with_formatter(script);
        it.configure(if script.contains("sleep") { "limits.timeouts.quality = '1s'" } else { "" });
        it.script("test-writer", WRITES_TEST).script("coder", WRITES_CODE);
        it.run(&[]).exits(0).says("left unformatted");
        assert!(it.read(".karajan/report.md").replace('\\', "").contains(why), "{script}");
        assert_eq!(it.delivered("src/mul.sh"), "echo $(($1 * $2))");
    }
}

#[test]
fn a_failure_that_a_later_attempt_mends_is_not_mentioned() {
    // In the manner of a hook, it also fails whenever it changes a file.
    let it = with_formatter(&format!(
        "! grep -q '((( ' \"$@\" || exit 2; grep -q ' $' \"$@\" || exit 0; {TRIMS}; exit 1"
    ));
    it.script("coder.1.1", "put src/mul.sh 'echo ((( '");
    it.run(&[]).exits(0).never_says("unformatted");
    assert_eq!(untidy_lines(&it), "");
}

#[test]
fn a_kill_while_formatting_repeats_no_call() {
    let kills = "if [ $1 = src/mul.sh ] && mkdir $stage/killed; then\n\
                 : >$1; touch junk; kill -9 $(cat $stage/pid); exit; fi";
    let it = with_formatter(&format!("{kills}\n{TRIMS}")).unconfined();
    let karajan = env!("CARGO_BIN_EXE_karajan");
    let killed = it.shell(&format!("echo $$ >../stage/pid; exec {karajan:?} run --task 'Add mul'"));
    assert_eq!(killed.code, None);

    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.roles(), "triage test-writer coder reviewer");
    assert_eq!(it.delivered_paths(), ["src/mul.sh", "tests/test_mul.sh"]);
    assert_eq!(untidy_lines(&it), "");
}

#[test]
fn racers_and_held_out_tests_are_formatted() {
    let it = with_formatter(TRIMS);
    it.script("examiner", r#"put tests/test_more.sh '[ "$(sh src/mul.sh 4 5)" = 20 ]  '"#);
    it.run(&["--thorough", "--race", "fake,spare"]).exits(0);
    assert!(it.delivered_paths().contains(&"tests/test_more.sh".into()));
    assert_eq!(untidy_lines(&it), "");
}

#[test]
fn the_users_edit_of_a_frozen_file_is_formatted_and_not_taken_for_the_coders() {
    let it = with_formatter(TRIMS);
    it.run(&["--pause-after", "test-writer"]).exits(75);
    let workspace = it.status()["worktree"].as_str().unwrap().to_owned();
    it.shell(&format!("printf 'test 1  \\n' >>{workspace:?}/tests/test_add.sh")).exits(0);
    it.script("coder.1.1", "put src/mul.sh 'echo 0'");
    it.karajan(&["resume"]).exits(0);

    assert!(!it.roles().contains("arbiter"), "{}", it.roles());
    assert!(it.delivered("tests/test_add.sh").ends_with("test 1"));
    assert_eq!(untidy_lines(&it), "");
}

#[test]
fn in_place_only_edits_of_other_files_are_set_aside() {
    let it = with_formatter(TRIMS);
    it.run(&["--in-place"]).exits(0).never_says("refs/karajan");
    assert_eq!((untidy_lines(&it), it.git(&["status", "--porcelain"])), Default::default());

    let it = with_formatter(&format!("echo mine >notes.txt; {TRIMS}"));
    it.run(&["--in-place"]).exits(0).says("while the formatter ran");
    assert_eq!(it.git(&["ls-files", "notes.txt"]), "");
    assert!(it.git(&["log", "--all", "--patch", "--", "notes.txt"]).contains("+mine"));
}

#[test]
fn the_formatters_script_is_frozen() {
    for (ruling, is_tidy) in [(GRANTED.replace("true", "false"), true), (GRANTED.into(), false)] {
        let it = with_formatter(TRIMS);
        it.script("coder", &format!("{UNTIDY_CODE}; put fmt '#!/bin/sh'"))
            .reply("arbiter", &ruling);
        it.run(&[]).exits(0);
        assert!(it.roles().contains("arbiter"));
        assert_eq!(untidy_lines(&it).is_empty(), is_tidy);
    }
}

#[test]
fn many_files_are_formatted_but_not_one_with_conflict_markers() {
    let it = with_formatter("sed -i.old 's/ *$//' \"$@\"");
    let conflict = "put notes.txt '<<<<<<< ours\na \n=======\nb\n>>>>>>> theirs'";
    let many = "mkdir docs; for n in $(seq 450); do echo 'a ' >docs/$n.txt; done";
    it.script("coder", &format!("{UNTIDY_CODE}; {many}; {conflict}"));
    it.run(&[]).exits(0).says("left unformatted: notes.txt: it has conflict markers");
    assert!(
        untidy_lines(&it).ends_with(":notes.txt:a \n") && untidy_lines(&it).lines().count() == 1
    );
}

#[test]
fn a_missing_formatter_is_shown_beforehand_and_can_be_turned_off() {
    let it = calculator();
    it.write("pyproject.toml", "[tool.black]\n").write("docs/conf.py", "a = 1\n").commit("Black");
    it.script("coder", &format!("{WRITES_CODE}; put docs/conf.py a=2"));
    it.run(&["--dry-run"]).exits(0).says("`black` is not installed, so files are left unformatted");
    it.karajan(&["doctor"]).exits(0).says("`black` is not installed");
    let warning = "left unformatted: docs/conf.py: `black` is not installed";
    assert_eq!(it.run(&[]).exits(0).text().matches(warning).count(), 1);
    it.karajan(&["status"]).says(warning);

    let settings = it.read("karajan.toml");
    it.write("karajan.toml", format!("{settings}workspace.format = 'no-such-formatter -w'"));
    it.karajan(&["doctor"]).exits(0).says("`no-such-formatter` is not installed");
    it.write("karajan.toml", settings).configure("workspace.format = ''");
    it.run(&["--dry-run"]).exits(0).never_says("black");
    it.run(&[]).exits(0).never_says("unformatted");

    it.git(&["rm", "--quiet", "karajan.toml"]);
    it.karajan(&["init"]).exits(0).says("Detected the formatter `black -q`");
    assert!(it.read("karajan.toml").contains("what is detected: black"));
}

#[test]
fn verify_formats_nothing() {
    let it = with_formatter("touch $stage/formatted");
    it.shell(&format!("put() {{ echo \"$2\" >$1; }}; {WRITES_TEST}; {UNTIDY_CODE}")).exits(0);
    it.karajan(&["verify"]).exits(0);
    assert!(!it.stage().join("formatted").exists());
}
