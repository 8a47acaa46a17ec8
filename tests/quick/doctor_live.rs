//! `doctor --live` believes the files that a call leaves, and not the agent.

use crate::support::Sandbox;
use crate::support::calculator::calculator;

const HONEST: &str = r#"put note.txt after; echo "{\"printed\": \"$(sh check.sh)\"}""#;

fn scratch_folders(it: &Sandbox) -> String {
    it.shell("ls ../tmp | grep karajan-doctor || true").exits(0).stdout
}

#[test]
fn only_the_flag_makes_a_call_and_it_is_one_inside_the_sandbox() {
    let it = calculator();
    it.script("coder", &format!("touch {:?}; {HONEST}", it.repo.join("intruder")));
    it.karajan(&["doctor"]).exits(0).never_says("Live calls");
    assert_eq!(it.roles(), "");

    let run = it.karajan(&["doctor", "--live"]).exits(0);

    assert!(run.stderr.contains("Making one small real call"), "{}", run.stderr);
    run.says("edit: works").says("command: works").says("structured reply: works");
    assert_eq!(it.roles(), "coder");
    assert!(!it.repo.join("intruder").exists());
    assert_eq!(scratch_folders(&it), "");
}

#[test]
fn each_part_that_is_only_claimed_fails() {
    let it = calculator();
    for (script, failure) in [
        (r#"sh check.sh; echo '{"printed": "1"}'"#, "edit: failed"),
        (r#"put note.txt after; put product.txt 1; echo '{"printed": "1"}'"#, "command: failed"),
        ("put note.txt after; sh check.sh; echo 'All done!'", "structured reply: failed"),
        ("echo 'Warning: few colours' >&2; echo 'no key' >&2; exit 1", "with code 1: no key"),
    ] {
        it.script("coder", script).forget_calls();
        it.karajan(&["doctor", "--live"]).exits(2).says(failure);
        assert_eq!(it.roles(), "coder", "it was tried again");
    }
}

#[test]
fn an_agent_of_the_project_that_only_reviews_need_not_edit() {
    let it = calculator();
    it.script("coder", HONEST).write("tools/review.sh", "echo '{\"printed\": \"\"}'\n");
    it.configure("roles.reviewer = 'own'\nagents.own.command = ['sh', 'tools/review.sh']");
    it.karajan(&["doctor", "--live"]).exits(0).says("edit: failed");
}
