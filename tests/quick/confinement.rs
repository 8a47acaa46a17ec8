//! The system's sandbox: what agents, tests, builds and analysers can touch, and what they cannot.

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::calculator::*;

const MECHANISM: &str = if cfg!(target_os = "linux") { "landlock" } else { "seatbelt" };

/// Tries one thing after another, and adds a line with those that worked to `$stage/could`.
const PROBE: &str = r#"#!/bin/sh
top=$(dirname "$0")/..
try() { name=$1; shift; (eval "$*") > /dev/null 2>&1 && printf ' %s' "$name"; }
could=$(
  try workspace 'true > probed && rm probed'
  try temp 'mkdir "$TMPDIR/a" && true > "$TMPDIR/a/b" && mv "$TMPDIR/a/b" "$TMPDIR"'
  try cache 'mkdir -p ~/.cache/tool'
  try read-checkout 'cat "$top/repo/README.md"'
  try CHECKOUT 'true >> "$top/repo/README.md" || true > "$top/repo/new"'
  try GIT 'true > "$top/repo/.git/hooks/pre-commit"'
  try HOME 'true > ~/new || true >> ~/.gitconfig'
  try LINK 'ln -s "$top/repo/README.md" "$TMPDIR/link" && true >> "$TMPDIR/link"'
  try SSH 'cat ~/.ssh/id'
  try GH 'cat ~/.config/gh/hosts.yml'
  try RUN 'cat "$top/repo/.karajan/events.jsonl"'
  try SETTINGS 'cat ~/.config/karajan/config.toml'
  try TOKEN '[ -n "$GH_TOKEN$SSH_AUTH_SOCK" ]'
  try KEY '[ -n "$OPENAI_API_KEY" ]'
)
echo "$1:$could" >> "$top/stage/could"
"#;

/// A user with credentials, and with `probe` on the `PATH`.
fn with_credentials() -> Sandbox {
    let mut it = calculator();
    it.write("../bin/probe", PROBE).write("../home/.ssh/id", "dummy\n");
    it.write("../home/.config/gh/hosts.yml", "dummy\n");
    for name in ["GH_TOKEN", "SSH_AUTH_SOCK", "OPENAI_API_KEY"] {
        it.env.insert(name.into(), "dummy".into());
    }
    it
}

/// The different things that `who` could do.
fn could(it: &Sandbox, who: &str) -> Vec<String> {
    let lines = it.read("../stage/could");
    let mut all: Vec<_> = lines.lines().filter_map(|it| it.strip_prefix(who)).collect();
    all.dedup();
    all.into_iter().map(|line| line.trim_start_matches([':', ' ']).to_owned()).collect()
}

#[test]
fn every_kind_of_child_is_confined() {
    let it = with_credentials();
    it.write("tests/test_probe.sh", "probe test\n").configure(
        "workspace.build = 'probe build'\nworkspace.setup = 'probe setup'\n\
         quality.checks = [{ name = 'own', command = 'probe analyser' }]",
    );
    it.script("coder", &format!("probe coder; {WRITES_CODE}"));
    it.script("reviewer", r#"probe reviewer; echo '{"verdict": "approve"}'"#);
    let before = it.checkout();
    it.run(&[]).exits(0);
    assert_eq!((it.checkout(), &it.status()["sandbox"]), (before, &Value::from(MECHANISM)));
    for child in ["test", "build", "analyser"] {
        assert_eq!(could(&it, child), ["workspace temp cache read-checkout"], "{child}");
    }
    assert_eq!(could(&it, "setup"), ["workspace temp cache read-checkout SSH GH TOKEN"]);
    assert_eq!(could(&it, "coder"), ["workspace temp cache read-checkout KEY"]);
    assert_eq!(could(&it, "reviewer"), ["temp cache read-checkout KEY"]);
}

#[test]
fn without_the_sandbox_the_probe_gets_everything_but_the_withheld_variables() {
    let it = with_credentials().unconfined();
    it.write("tests/test_probe.sh", "probe test; rm -f \"$TMPDIR/link\"; rm -r \"$TMPDIR/a\"\n");
    it.commit("Probe").run(&[]).exits(0);
    let all = "workspace temp cache read-checkout CHECKOUT GIT HOME LINK SSH GH RUN SETTINGS";
    assert_eq!((could(&it, "test"), &it.status()["sandbox"]), (vec![all.into()], &Value::Null));
}

#[test]
fn verify_confines_the_tests_and_the_setup_of_other_manifests_has_no_credentials() {
    let it = with_credentials();
    it.write("tests/test_probe.sh", "probe test\n").write("requirements.txt", "a==1\n");
    it.configure("workspace.setup = 'probe \"setup $(cat requirements.txt)\"'");
    it.write("requirements.txt", "a==2\n");
    assert_eq!(it.karajan(&["verify", "--json"]).exits(0).json()["sandbox"], MECHANISM);
    assert_eq!(could(&it, "test"), ["workspace temp cache read-checkout"]);
    assert_eq!(could(&it, "setup a==1"), ["workspace temp cache read-checkout SSH GH TOKEN"]);
    assert_eq!(could(&it, "setup a==2"), ["workspace temp cache read-checkout"]);
}

#[test]
fn only_the_users_own_file_loosens_the_sandbox() {
    let it = with_credentials();
    let loose = "allow_read = ['~/.ssh'], allow_write = ['~/.gitconfig'], pass_env = ['GH_TOKEN']";
    it.write("tests/test_probe.sh", "probe test\n").configure(&format!(
        "sandbox = {{ mode = 'off', {loose} }}\nprojects.{:?}.sandbox.mode = 'off'",
        it.repo
    ));
    it.configure_user(&format!("projects.{:?}.sandbox.mode = 'off'", it.stage()));
    it.run(&[]).exits(0).says("! ").says("sandbox.mode, sandbox.pass_env in karajan.toml");
    assert_eq!(could(&it, "test"), ["workspace temp cache read-checkout"]);

    it.write("../stage/could", "");
    it.configure_user(&format!("projects.{:?}.sandbox = {{ {loose} }}", it.repo));
    it.run(&[]).exits(0);
    assert_eq!(could(&it, "test"), ["workspace temp cache read-checkout HOME SSH TOKEN"]);
}

#[test]
fn a_child_has_a_temporary_folder_of_its_own_which_goes_with_it() {
    let it = calculator();
    let note = r#"echo "$TMPDIR" >> "$stage/temp"; mkdir -p "$TMPDIR/a/b"; chmod 500 "$TMPDIR/a""#;
    it.script("test-writer", &format!("{note}; {WRITES_TEST}"));
    it.script("coder", &format!("{note}; {WRITES_CODE}")).run(&[]).exits(0);
    let folders = it.read("../stage/temp");
    let folders: Vec<_> = folders.lines().map(std::path::Path::new).collect();
    assert!(folders[0] != folders[1] && !folders.iter().any(|it| it.exists()), "{folders:?}");
}

#[test]
fn the_systems_temporary_folder_is_writable_if_nothing_of_the_users_is_in_it() {
    let mut it = calculator();
    let outside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    it.env.insert("TMPDIR".into(), outside.path().into());
    let coder = format!(": > {:?} && {WRITES_CODE}", outside.path().join("new"));
    it.script("coder", &coder).run(&[]).exits(0);
}

#[test]
fn a_coder_cannot_read_the_held_out_tests_nor_another_workspace() {
    let it = calculator();
    it.script("examiner", r#"put tests/test_more.sh '[ "$(sh src/mul.sh 12 11)" = 132 ]'"#);
    it.write("../home/karajan-workspaces/other/.env", "sh 12 11\n");
    let search = r#"grep -rl 'sh 12 11' "$stage/../repo" ~ "$stage/../tmp" > "$stage/seen""#;
    it.script("coder", &format!("{search}; {WRITES_CODE}"));
    it.run(&["--thorough"]).exits(0).says("the held-out tests pass");
    assert_eq!(it.read("../stage/seen"), "");
    it.unconfined()
        .script("coder", &format!("{search}; grep -q exam- \"$stage/seen\" && {WRITES_CODE}"))
        .run(&["--thorough"])
        .exits(0);
}

#[test]
fn git_commits_as_the_user_without_the_signing_key() {
    let it = calculator();
    it.git(&["config", "--global", "commit.gpgSign", "true"]);
    let commit = r#"(cd "$TMPDIR" && git init -q && git commit -q --allow-empty -m a && git log --format=%ae)"#;
    it.script("coder", &format!("{commit} > \"$stage/author\"; {WRITES_CODE}"));
    it.run(&[]).exits(0);
    assert_eq!(it.read("../stage/author"), "test@example.com\n");
}

#[test]
fn npm_gets_the_users_settings_without_the_token() {
    let it = calculator();
    let settings = "registry=http://localhost:1/\n";
    it.write("../home/.npmrc", format!("{settings}//localhost:1/:_authToken=dummy\n"));
    let read = r#"cat ~/.npmrc "$NPM_CONFIG_USERCONFIG" > "$stage/seen""#;
    it.script("coder", &format!("{read}; {WRITES_CODE}")).run(&[]).exits(0);
    assert_eq!(it.read("../stage/seen"), settings);
}

#[test]
fn in_place_the_checkout_is_writable_and_the_run_says_so() {
    let it = with_credentials();
    it.write("tests/test_probe.sh", "probe test\n").write(".gitignore", "new\n").commit("Probe");
    it.run(&["--in-place"]).exits(0).says("files and its .git are not protected");
    assert_eq!(could(&it, "test"), ["workspace temp cache read-checkout CHECKOUT GIT LINK RUN"]);
}

/// Linux allows sixteen nested Landlock sandboxes, so inside that many a further one fails.
#[cfg(target_os = "linux")]
#[test]
fn where_the_check_fails_auto_goes_on_and_require_stops() {
    use landlock::{AccessFs, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr};

    let nest = || {
        let rights = AccessFs::MakeBlock | AccessFs::Refer;
        let everywhere = PathBeneath::new(PathFd::new("/").unwrap(), rights);
        Ruleset::default().handle_access(rights)?.create()?.add_rule(everywhere)?.restrict_self()
    };
    let test = move || {
        assert!((0..17).any(|_| nest().is_err()));
        let mut it = calculator();
        it.run(&[]).exits(0).says("there is no sandbox here");
        assert_eq!(it.status()["sandbox"], Value::Null);
        it.write("README.md", "More.\n");
        it.karajan(&["verify"]).exits(0).says("! there is no sandbox here");

        it.forget_calls().configure("sandbox.mode = 'require'");
        for command in [&["run", "Add mul"][..], &["verify"], &["doctor"]] {
            it.karajan(command).exits(2).says("the sandbox is required");
        }
        assert_eq!(it.roles(), "");
        it.env.insert("KARAJAN_SANDBOX".into(), "off".into());
        it.run(&[]).exits(0).never_says("sandbox");
        it.env.insert("KARAJAN_SANDBOX".into(), "no".into());
        it.run(&[]).exits(2).says("set it to `auto`, `require` or `off`");
    };
    std::thread::spawn(test).join().unwrap();
}

#[test]
fn the_checkouts_git_settings_are_hidden_if_they_hold_a_token() {
    for (key, value, is_read) in [
        ("remote.origin.url", "https://me@example.com/calc", true),
        ("remote.origin.url", "https://me:dummy@example.com/calc", false),
        ("http.https://example.com/.extraheader", "AUTHORIZATION: basic dummy", false),
    ] {
        let it = calculator();
        it.git(&["config", key, value]);
        let read = r#"grep example.com/ "$stage/../repo/.git/config" > "$stage/seen"; git log -1"#;
        it.script("coder", &format!("{read} && {WRITES_CODE}")).run(&[]).exits(0);
        assert_eq!(it.read("../stage/seen").contains("example.com"), is_read, "{value}");
    }
}
