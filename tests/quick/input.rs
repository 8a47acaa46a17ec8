//! Text as people save it, and as agents print it.

use crate::support::calculator::*;
use crate::support::{Outcome, Sandbox};

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn files_with_a_byte_order_mark_crlf_or_utf16_read_like_clean_ones() {
    let it = calculator();
    let (config, task) = (FILES[0].1.replace('\n', "\r\n"), "Añade mul\rto it\r\n");
    for encode in [utf16, |text: &str| format!("\u{feff}{text}").into_bytes()] {
        it.write("karajan.toml", encode(&config)).commit("Save").write("../task.md", encode(task));
        it.karajan(&["run", "--task-file", "../task.md"]).exits(0);
        assert_eq!(it.read(".karajan/task.md"), "Añade mul\nto it\n");
    }
}

#[test]
fn words_that_are_not_valid_in_their_encoding_are_refused_before_any_call() {
    let it = calculator();
    it.link(std::path::Path::new(env!("CARGO_BIN_EXE_karajan")));
    it.write("../ansi.md", b"- [ ] One\r\n- [ ] A\xf1o\r\n");
    it.write("../unmarked.md", &utf16("- [ ] One")[2..]);
    let place = "is not valid UTF-8: line 2, column 8 has 0xF1";
    for (command, origin) in [
        ("run --task-file ../ansi.md", "../ansi.md"),
        ("run --task-file - <../ansi.md", "the task on stdin"),
        ("batch ../ansi.md", "../ansi.md"),
        (r#"run --task "$(cat ../ansi.md)""#, "argument 3 (`- [ ] One`)"),
        (r#"resume --note "$(cat ../ansi.md)""#, "argument 3 (`- [ ] One`)"),
    ] {
        let refusal = it.shell(&format!("karajan {command}")).exits(2);
        refusal.says(&format!("{origin} {place}")).says("iconv");
    }
    it.karajan(&["batch", "../unmarked.md"]).exits(2).says("column 2 has a NUL").says("mark");

    let config = it.read("karajan.toml");
    it.write("karajan.toml", [config.as_bytes(), b"prompts.rules = 'A\xf1o'\n"].concat());
    it.run(&[]).exits(2).says("karajan.toml is not valid UTF-8: line 2, column 19");
    it.write("karajan.toml", config + "prompts.dir = 'own'\n").write("own/coder.md", b"A\xf1o");
    it.run(&[]).exits(2).says("coder.md is not valid UTF-8: line 1, column 2");
    assert_eq!(it.roles(), "");
}

#[test]
fn a_task_that_is_garbled_during_a_pause_is_refused_until_it_is_saved_well() {
    let it = calculator();
    it.run(&["--pause-after", "test-writer"]).exits(75);
    it.write(".karajan/task.md", b"A\xf1ade mul").forget_calls();
    it.karajan(&["resume"]).exits(2).says("task.md is not valid UTF-8");
    assert_eq!(it.roles(), "");
    it.write(".karajan/task.md", utf16("Añade mul")).karajan(&["resume"]).exits(0);
    assert!(it.prompt("coder.1.1").contains("Añade mul"));
}

#[test]
fn the_task_can_come_on_stdin() {
    let it = calculator();
    let task = fs_err::File::open(it.repo.join("README.md")).unwrap().into_file();
    Outcome::from(it.command(&["run", "--task-file", "-"]).stdin(task).output().unwrap()).exits(0);
    assert!(it.prompt("coder.1.1").contains("A calculator."));
}

#[test]
fn paths_may_have_spaces_quotes_and_accents() {
    let mut it = scripted(Sandbox::named("l'été \"2\" $(x)", FILES));
    it.env.insert("XDG_STATE_HOME".into(), it.root.join("a b'c\"é").into());
    it.script("coder", &format!("{WRITES_CODE}; put \"docs/a 'b' é\n😀.md\" x; put ./-rf x; put \"$(printf 'x\\377.txt')\" x"));
    it.run(&[]).exits(0);
    it.karajan(&["apply"]).exits(0);
    assert_eq!(it.read("docs/a 'b' é\n😀.md"), "x\n");
}

#[test]
fn text_reaches_no_shell_template_page_or_terminal_as_anything_but_text() {
    let it = calculator();
    let nasty = "$(touch pwned) `touch pwned` {{ 7 * 7 }} {input} \u{1b}]0;title\u{7}\u{1b}[2J <script>alert(1)</script> ``` 日😀";
    it.script(
        "coder",
        &format!(
            "{WRITES_CODE}; printf '\\033[2J\\377\\376'; put NOTES.md '</pre><script>x</script>'"
        ),
    )
    .reply("reviewer", &finding("minor", nasty, nasty));
    let outcome = it.karajan(&["run", "--task", &format!("--{nasty}")]).exits(0);
    assert!(it.prompt("coder.1.1").contains(nasty));
    let read = |args: &[&str]| it.karajan(args).exits(0);
    for outcome in [outcome, read(&["status"]), read(&["list"]), read(&["logs"]), read(&["report"])]
    {
        outcome.never_says("\u{1b}").never_says("\u{7}");
    }
    read(&["report", "--format", "html"])
        .never_says("<script")
        .says("&lt;script&gt;")
        .says("{{ 7 * 7 }}");
    assert!(it.read(".karajan/report.md").contains("\\<script>"));
    assert_eq!(it.delivered_paths(), ["NOTES.md", "src/mul.sh", "tests/test_mul.sh"]);
    assert!(!it.repo.join("pwned").exists());
}

#[test]
fn a_journal_that_came_with_a_clone_cannot_point_clean_at_other_folders() {
    let it = calculator();
    it.run(&[]).exits(0);
    let home = it.events()[0]["place"]["home"].as_str().unwrap().to_owned();
    let precious = it.root.join("precious");
    it.write("../precious/file", "mine");
    it.write(
        ".karajan/events.jsonl",
        it.read(".karajan/events.jsonl").replace(&home, precious.to_str().unwrap()),
    );
    it.karajan(&["clean", "--force"]).exits(0).says("Removed 1 run");
    assert_eq!(it.read("../precious/file"), "mine");
}
