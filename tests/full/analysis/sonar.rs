//! SonarQube, played by `stand_ins/sonar.py` and `stand_ins/sonar_scanner.py`.

use serde_json::{Value, json};

use super::rig::{Rig, SERVER, pinned, stand_in};

const TOKEN: &str = "opensesame";

/// A base with this many old issues, and a server with these quirks.
fn rig(old_issues: usize, quirks: &Value, settings: &str) -> Rig {
    let mut rig = Rig::new();
    rig.set("SONAR_TOKEN", TOKEN);
    let scanner = [pinned("python"), stand_in("sonar_scanner.py"), rig.path("server")];
    let scanner = shell_words::join(scanner.iter().map(|path| path.to_str().unwrap()));
    let old: String =
        (0..old_issues).map(|number| format!("old_{number} = 1  # MAJOR\n")).collect();
    rig.write(&[("app.py", &old), ("../server/quirks.json", &quirks.to_string())]);
    rig.commit(&format!(
        "[quality.sonar]\nurl = '{SERVER}/sonar/'\nproject_key = 'shop'\ncommand = {scanner:?}\n{settings}"
    ));
    rig.write(&[("app.py", &format!("moved = True\n{old}"))]);
    rig
}

fn scans(rig: &Rig) -> Vec<Value> {
    let scans = fs_err::read_to_string(rig.path("server/scans.jsonl")).unwrap();
    scans.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn old_issues_pass_and_a_new_one_on_the_last_page_blocks() {
    let rig = rig(1200, &json!({}), "");
    assert_eq!(rig.verify().exits(0).outline("sonar"), "pass");

    rig.write(&[("new.py", "a = 1  # MINOR\nb = 2  # CRITICAL\nc = 3  # HOTSPOT\n")]);
    assert_eq!(
        rig.verify().exits(1).outline("sonar"),
        "fail, (toy:MINOR new.py:1), toy:CRITICAL new.py:2, (toy:HOTSPOT new.py:3)"
    );
}

#[test]
fn with_more_issues_than_can_be_listed_the_changed_files_are_asked_about() {
    let rig = rig(10_001, &json!({}), "");
    rig.it.git(&["checkout", "app.py"]);
    rig.write(&[("new.py", "b = 2  # MAJOR\n")]);
    assert_eq!(rig.verify().exits(1).outline("sonar"), "fail, toy:MAJOR new.py:1");
}

#[test]
fn the_base_is_scanned_first_and_the_main_branch_never() {
    let community = rig(0, &json!({}), "");
    community.verify().exits(0);
    let [base, change] = &scans(&community)[..] else { panic!("not two scans") };
    assert_eq!([&base["projectKey"], &change["projectKey"]], ["shop-karajan"; 2]);
    assert_eq!(
        change["projectVersion"],
        format!("{}-changed", base["projectVersion"].as_str().unwrap())
    );
    assert_eq!(change["branch.name"], Value::Null);

    let cloud = rig(1, &json!({"is_cloud": true}), "organization = 'acme'\nbranch = 'trial'");
    assert_eq!(cloud.verify().exits(0).outline("sonar"), "pass");
    for scan in scans(&cloud) {
        let names = ["projectKey", "organization", "branch.name"].map(|name| &scan[name]);
        assert_eq!(names, ["shop", "acme", "trial"]);
    }
    for (quirk, words) in
        [("is_overtaken", "replaced this one"), ("has_free_plan", "remove quality.sonar.branch")]
    {
        let quirks = json!({"is_cloud": true, quirk: true});
        cloud.write(&[("../server/quirks.json", &quirks.to_string())]);
        cloud.verify().exits(3).says(words);
    }
}

#[test]
fn only_a_gate_that_is_ok_passes() {
    for (quirks, code, expected) in [
        (json!({"failing_metric": "new_coverage"}), 1, "fail, quality-gate:new_coverage"),
        (json!({"failing_metric": "coverage"}), 0, "not_checked"),
        (json!({"no_gate": true}), 0, "not_checked"),
    ] {
        assert_eq!(rig(0, &quirks, "").verify().exits(code).outline("sonar"), expected);
    }
}

#[test]
fn the_servers_trouble_fails_the_run() {
    for (quirk, words) in [
        ("task_fails", "ended with FAILED"),
        ("may_not_browse", "use a user token"),
        ("redirects", "not followed"),
        ("is_overtaken", "another scan of `shop-karajan` replaced this one"),
        ("answers_html", "cannot be read"),
    ] {
        let rig = rig(0, &json!({quirk: true}), "");
        rig.verify().exits(3).says("could not check with `sonar`").says(words);
        assert!(!rig.path("server/strays.txt").exists());
    }
}

#[test]
fn the_token_reaches_no_other_address_no_other_program_and_no_log() {
    let check = "[[security.checks]]\nname = 'nosy'\ncommand = 'test -z \"$SONAR_TOKEN\"'";
    let mut rig = rig(1, &json!({}), check);
    let outcome = rig.verify().exits(0);
    assert_eq!([outcome.outline("sonar"), outcome.outline("nosy")], ["pass"; 2]);
    let log = fs_err::read_to_string(outcome.json()["log"].as_str().unwrap()).unwrap();
    assert!(log.contains("Logging in with [redacted]") && !log.contains(TOKEN), "{log}");
    assert!(!rig.path("server/strays.txt").exists());

    rig.set("SONAR_TOKEN", "");
    rig.verify().exits(3).says("SONAR_TOKEN is not set");
}

#[test]
fn the_scanner_sees_the_trees_own_files_and_the_command_its_dependencies() {
    let mut rig = Rig::new();
    rig.set("SONAR_TOKEN", TOKEN);
    let scanner = [pinned("python"), stand_in("sonar_scanner.py"), rig.path("server")];
    let scanner = shell_words::join(scanner.iter().map(|path| path.to_str().unwrap()));
    let cover = format!(
        "#!/bin/sh\nset -e\nnode -e 'require(\"dependency\")'\n{:?} -Pc 'import app; print(app.__file__)' \
         >coverage.txt\ngrep -q \"^$PWD/\" coverage.txt\n",
        pinned("python"),
    );
    rig.write(&[
        (".gitignore", ".env\nnode_modules/\n"),
        (".env", "DEBUG=1\n"),
        ("node_modules/dependency/index.js", ""),
        ("node_modules/.bin/cover", &cover),
        ("package.json", "{}"),
        ("app.py", ""),
        ("../server/quirks.json", "{}"),
    ]);
    rig.it.shell("ln -s app.py inside; ln -s .env ignored; ln -s \"$HOME\" outside").exits(0);
    let command = format!("node_modules/.bin/cover && {scanner}");
    rig.commit(&format!(
        "workspace.copy = ['.env']\n\
         [quality.sonar]\nurl = '{SERVER}/sonar/'\nproject_key = 'shop'\ncommand = {command:?}"
    ));
    rig.write(&[("new.py", "a = 1\n")]);
    assert_eq!(rig.verify().exits(0).outline("sonar"), "pass");
    let mut own =
        vec![".gitignore", "app.py", "coverage.txt", "inside", "karajan.toml", "package.json"];
    let [base, change] = &scans(&rig)[..] else { panic!("not two scans") };
    assert_eq!(base["files"], json!(own));
    own.insert(5, "new.py");
    assert_eq!(change["files"], json!(own));
}
