//! An artifact that was edited by hand is set aside before Karajan writes it again.

use crate::support::Sandbox;
use crate::support::calculator::*;

const AGAIN: [&str; 5] = ["resume", "--from", "researcher", "--pause-after", "planner"];

fn planned() -> Sandbox {
    let it = calculator();
    it.run(&["--route", "feature", "--pause-after", "planner"]).exits(75);
    it
}

/// Every version of an artifact that was set aside, oldest first.
fn kept(it: &Sandbox, name: &str) -> String {
    let folder = it.status()["kept_in"][0].as_str().unwrap().to_owned();
    it.shell(&format!("cat '{folder}'/*/.karajan/{name}")).exits(0).stdout
}

#[test]
fn going_back_sets_edited_artifacts_aside_and_no_others() {
    let it = planned();
    it.reply("architect", "Another design.").karajan(&AGAIN).exits(75).never_says("set aside");
    let edit = "echo First. >.karajan/architecture.md
        sed 's/All of it/Mine/' .karajan/plan.json >new; mv new .karajan/plan.json";
    it.shell(edit).exits(0);
    it.karajan(&AGAIN).exits(75).says(".karajan/plan.json) were set aside");
    assert!(kept(&it, "plan.json").contains("Mine"));
    assert_eq!(it.read(".karajan/architecture.md"), "Another design.\n");
    it.write(".karajan/architecture.md", "Second.\n");
    it.karajan(&AGAIN).exits(75).says("is kept in");
    assert_eq!(kept(&it, "architecture.md"), "First.\nSecond.\n");
}

#[test]
fn an_edited_report_is_set_aside() {
    let it = planned();
    it.write(".karajan/report.md", "My notes.\n");
    it.karajan(&["resume"]).exits(0).says("(.karajan/report.md) were set aside");
    assert_eq!(kept(&it, "report.md"), "My notes.\n");
}

#[test]
fn an_edit_in_a_run_of_an_earlier_release_is_set_aside() {
    let it = planned();
    it.shell("rm .karajan/latest/written.txt; echo Mine. >.karajan/architecture.md").exits(0);
    it.karajan(&AGAIN).exits(75).says("(.karajan/architecture.md) were").never_says("report.md)");
    assert_eq!(kept(&it, "architecture.md"), "Mine.\n");
}

#[test]
fn a_save_by_renaming_in_the_runs_folder_outlasts_git_clean() {
    let it = planned();
    it.shell("echo Mine. >new; mv new .karajan/latest/architecture.md; git clean -xffdq").exits(0);
    it.status();
    assert_eq!(it.read(".karajan/architecture.md"), "Mine.\n");
}
