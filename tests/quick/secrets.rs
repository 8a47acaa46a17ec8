//! The secret values of copied files stay in those files, and nothing is pushed unscanned.

use crate::publishing::on_github;
use crate::support::Sandbox;
use crate::support::calculator::*;

/// No pattern knows these for secrets.
const PASSWORD: &str = "Tr0ub4dor!3x";
const IN_URL: &str = "plum-Tree-77";
const DELIVERED: [&str; 2] = ["src/mul.sh", "tests/test_mul.sh"];

fn token() -> String {
    ["ghp_", "Zx81mQw7Lr4Tn0Vb6Yc2Hd9Jk3Ps5Fg8Ae1U"].concat()
}

/// Its `.env` is copied, and saved as on Windows.
fn with_env() -> Sandbox {
    let it = calculator();
    it.write(".gitignore", ".env\n").configure("workspace.copy = ['.env']");
    let url = format!("DB_URL=pg://app:{IN_URL}@db/app");
    it.write(".env", format!("\u{feff}DB_PASS=\"{PASSWORD}\"\r\n{url}\r\nHOST=localhost\r\n"));
    it
}

/// The run's files, the prompts, every commit, and what the commands show of the run.
fn everything_kept(it: &Sandbox) -> String {
    let files = "find -L .karajan -type f -exec cat {} +; cat ../stage/*.prompt; git log -p --all";
    let commands = [&["diff"][..], &["logs", "--raw"], &["report", "--format", "html"]];
    let shown = commands.map(|args| it.karajan(args).exits(0).stdout);
    it.shell(files).exits(0).stdout + &shown.concat()
}

#[track_caller]
fn assert_hidden(text: &str) {
    let line = text.lines().find(|line| line.contains(PASSWORD) || line.contains(IN_URL));
    assert_eq!(line, None);
}

#[test]
fn a_coder_is_told_which_value_it_handed_in_and_mends_it() {
    let it = with_env();
    it.script("coder.1.1", &format!("{WRITES_CODE}; cp .env tests/example.env; cat .env"))
        .script("coder", "put tests/example.env HOST=localhost; mv tests/example.env .env.example");
    let outcome = it.run(&[]).exits(0).says("tests/example.env:1 holds a secret");
    let prompt = it.prompt("coder.1.2");
    assert!(prompt.contains("DB_PASS in .env") && prompt.contains("DB_URL in .env"), "{prompt}");
    assert_eq!(it.delivered(".env.example"), "HOST=localhost");
    assert_hidden(&(outcome.text() + &everything_kept(&it)));
}

#[test]
fn what_tests_and_agents_quote_is_hidden_after_a_resume_too() {
    let it = with_env();
    let quote = "$(tr -d '\"\\r\\n' <.env)";
    let step = format!(
        r#"{{\"title\": \"Use {quote}\", \"description\": \"{quote}\", \"kind\": \"behavior\"}}"#
    );
    let review =
        format!(r#"{{\"verdict\": \"approve\", \"summary\": \"{quote}\", \"findings\": []}}"#);
    it.write("tests/test_old.sh", format!("echo {quote}; exit 1")).commit("Fail loudly");
    it.reply("triage", FEATURE)
        .script("researcher", "cat .env")
        .script("planner", &format!(r#"echo "{{\"steps\": [{step}]}}""#))
        .script("coder.1.1", WRITES_WRONG_CODE)
        .script("coder", &format!("cp .karajan/handoff/tests.log $stage/log.prompt; {WRITES_CODE}"))
        .script("reviewer", &format!("echo \"{review}\""));
    let paused = it.run(&["--pause-after", "triage"]).exits(75);
    let outcome = it.karajan(&["resume"]).exits(0);
    let kept = everything_kept(&it);
    assert!(kept.contains("DB_PASS=[redacted]") && kept.contains("HOST=localhost"));
    assert_hidden(&(paused.text() + &outcome.text() + &kept));
}

#[test]
fn a_rejected_attempt_is_shown_without_the_values() {
    let it = with_env();
    it.script("coder", &format!("{WRITES_CODE}; cp .env settings"));
    it.run(&["--max-iterations", "1"]).exits(1);
    assert!(it.karajan(&["diff"]).stdout.contains("DB_PASS=\"removed-secret-"));
    assert_hidden(&everything_kept(&it));
}

#[test]
fn verify_rejects_a_copied_value_unless_the_base_has_it_or_allows_it() {
    let it = with_env();
    let verify = |path: &str| {
        it.write(path, format!("Log in with {PASSWORD}.\n"));
        let outcome = it.karajan(&["verify"]);
        fs_err::remove_file(it.repo.join(path)).unwrap();
        outcome
    };
    let refusal = verify("NOTES.md").exits(1).says("DB_PASS in .env").never_says(PASSWORD).text();
    let id = &refusal[refusal.find("\"id:").unwrap()..][..13];
    it.configure(&format!("security.allow_secrets = [{id}]"));
    verify("NOTES.md").exits(0);
    it.git(&["reset", "--hard", "HEAD^"]);
    it.write(".env.example", format!("DB_PASS={PASSWORD}\n")).commit("Show the default");
    verify("NOTES.md").exits(0);
}

#[test]
fn a_credential_of_the_environment_is_hidden() {
    let mut it = calculator();
    it.env.insert("GH_TOKEN".into(), PASSWORD.into());
    it.script("coder", &format!("{WRITES_CODE}; printf 'I found Tr0ub'; echo '4dor!3x'"));
    let outcome = it.run(&[]).exits(0);
    assert!(it.read(".karajan/coder.log").contains("I found [redacted]"));
    assert_hidden(&(outcome.text() + &it.read(".karajan/events.jsonl")));
}

#[test]
fn tests_get_no_withheld_key_and_a_passed_one_is_hidden() {
    let mut it = calculator();
    it.env.insert("ANTHROPIC_API_KEY".into(), PASSWORD.into());
    it.env.insert("GH_TOKEN".into(), IN_URL.into());
    let own = "../home/.config/karajan/config.toml";
    it.write(own, format!("{}\n[sandbox]\npass_env = ['GH_TOKEN']\n", it.read(own)));
    let test = "echo key=${ANTHROPIC_API_KEY:-unset} token=$GH_TOKEN; exit 1";
    it.write("tests/test_old.sh", test).commit("Fail loudly");
    let outcome = it.run(&[]).exits(0);
    assert!(it.read(".karajan/tester.log").contains("key=unset token=[redacted]"));
    assert_hidden(&(outcome.text() + &everything_kept(&it)));
}

#[test]
fn a_pull_request_has_no_value_that_a_reviewer_quotes() {
    let it = on_github(with_env());
    let review = format!(r#"{{"verdict": "approve", "summary": "It is {PASSWORD}."}}"#);
    it.reply("reviewer", &review).run(&["--pr"]).exits(0);
    let body = it.read("../home/body");
    assert!(body.contains("redacted"), "{body}");
    assert_hidden(&body);
}

#[test]
fn a_copy_is_found_in_utf16_too() {
    let it = with_env();
    let text = format!("\u{feff}DB_PASS={PASSWORD}\r\n");
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    it.write(".env", &bytes).write("settings.txt", &bytes);
    it.karajan(&["verify"]).exits(1).says("DB_PASS in .env");
}

#[test]
fn uncommitted_work_with_a_secret_is_refused_before_any_call() {
    let it = with_env();
    for secret in [token(), PASSWORD.into()] {
        it.write("notes.txt", &secret);
        it.run(&["--include-uncommitted"]).exits(2).says("notes.txt:1").never_says(&secret);
    }
    assert_eq!((it.roles(), it.git(&["branch", "--list", "karajan/*"])), ("".into(), "".into()));
}

#[test]
fn a_copied_file_that_git_does_not_ignore_is_in_no_commit() {
    let it = calculator();
    it.configure("workspace.copy = ['.env']").write(".env", format!("TOKEN={}\n", token()));
    it.write("README.md", "Edited.\n").karajan(&["verify"]).exits(0);
    it.script("coder", &format!("[ -f .env ] && {WRITES_CODE}"));
    it.run(&["--include-uncommitted"]).exits(0);
    assert_eq!(it.delivered_paths(), [&["README.md"][..], &DELIVERED].concat());
}

#[test]
fn a_secret_in_an_edit_during_a_pause_is_in_no_commit() {
    let it = with_env();
    it.run(&["--pause-after", "coder"]).exits(75);
    let worktree = it.status()["worktree"].as_str().unwrap().to_owned();
    fs_err::write(format!("{worktree}/NOTES.md"), PASSWORD).unwrap();
    it.script("coder", "rm NOTES.md").karajan(&["resume"]).exits(0).says("holds a secret");
    assert_hidden(&it.git(&["log", "--patch", &it.branch()]));
}

/// A value can become a secret between the commit and the push, which is how these get that far.
#[test]
fn no_commit_is_pushed_with_a_secret_that_a_later_one_removes_or_in_its_message() {
    let plan =
        r#"{"steps": [{"title": "Add mul", "description": "Use SECRET.", "kind": "behavior"}]}"#;
    for is_in_message in [false, true] {
        let it = two_steps();
        it.write(".gitignore", ".env\n").configure("workspace.copy = ['.env']");
        let it = on_github(it);
        if is_in_message {
            it.reply("planner", &plan.replace("SECRET", PASSWORD));
        } else {
            it.script("coder.1", &format!("{WRITES_CODE}; put NOTES.md '{PASSWORD}'"))
                .script("coder.2", "rm NOTES.md; put src/neg.sh 'echo $((0 - $1))'");
        }
        it.write("../home/offline", "").run(&["--pr"]).exits(3);
        it.git(&["push", "--quiet", "--delete", "origin", &it.branch()]);
        it.write(".env", format!("DB_PASS={PASSWORD}\n"));
        let place = if is_in_message { "its message:3" } else { "NOTES.md:1" };
        it.karajan(&["resume"]).exits(3).says("nothing was pushed").says(place);
        assert_eq!(it.git(&["ls-remote", "origin", "refs/heads/karajan/*"]), "");
    }
}
