//! Instructions from real repositories, for agents that are never started.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;
use crate::workspace::Repository;

/// One call in a repository. A file whose content begins with `-> ` is a link.
#[derive(Default)]
struct InstructionCase<'a> {
    files: &'a [(&'a str, &'a str)],
    /// The agent's program, which is a built-in CLI unless `settings` say otherwise.
    program: &'a str,
    settings: &'a str,
    /// The role, if it is not the coder.
    role: Option<Role>,
    prefix: &'a str,
    /// The files that are written after the commit, as a part of the change or untracked.
    changed: &'a [(&'a str, &'a str)],
    untracked: &'a [(&'a str, &'a str)],
    named: &'a str,
    given_earlier: Option<&'a [String]>,
}

fn write(root: &Path, files: &[(&str, &str)]) {
    for (path, content) in files {
        let path = root.join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        match content.strip_prefix("-> ") {
            Some(target) => symlink(target, path).unwrap(),
            None => fs_err::write(path, content).unwrap(),
        }
    }
}

impl InstructionCase<'_> {
    fn given(&self) -> GivenInstructions {
        let dir = tempfile::tempdir().unwrap();
        let (home, root) = (dir.path(), dir.path().join("repository"));
        let program = if self.program.is_empty() { "claude" } else { self.program };
        write(home, &[(program, ""), ("secret.md", "A SECRET"), ("repository/a", "")]);
        fs_err::set_permissions(home.join(program), PermissionsExt::from_mode(0o755)).unwrap();
        write(&root, self.files);
        let repository = Repository::create(&root).unwrap();
        let tree = repository.tree_of(&repository.head().unwrap()).unwrap();
        write(&root, &[self.changed, self.untracked].concat());
        let changed: Vec<String> = self.changed.iter().map(|it| it.0.into()).collect();
        let tracked = InstructionCache::default().files_of(&repository, &tree).unwrap();
        let untracked = untracked_instructions(&root, self.prefix, &tracked, &changed);
        let env = format!("env = {{ PATH = {home:?}, GEMINI_CLI_HOME = {home:?} }}");
        let config = toml::from_str(&format!("[agents.{program}]\n{env}\n{}", self.settings));
        let agent = Agent::resolve(&program.parse().unwrap(), &config.unwrap(), home).unwrap();
        agent.instructions(&InstructionRequest {
            role: self.role.unwrap_or(Role::Coder),
            files: &Vec::from_iter(tracked.iter().chain(&untracked)),
            root: &root,
            prefix: self.prefix,
            changed: &changed,
            named: &Vec::from_iter(self.named.split_whitespace().map(String::from)),
            files_of_interest: &[],
            is_foreign: |folder| folder.ends_with("vendor"),
            is_of_tests: crate::change::names_tests,
            given_earlier: self.given_earlier,
        })
    }
}

#[track_caller]
fn assert_has(given: &GivenInstructions, once: &str, never: &str) {
    for (words, count) in [(once, 1), (never, 0)] {
        for word in words.split_whitespace() {
            assert_eq!(given.text.matches(word).count(), count, "{word} in {}", given.text);
        }
    }
}

#[test]
fn a_repository_without_instructions_adds_nothing() {
    let given = InstructionCase { files: &[("README.md", "Hello")], ..Default::default() }.given();
    assert_eq!(given.put_into("# Role\n\nWork."), "# Role\n\nWork.");
    assert!(given.withheld.is_empty());
}

#[test]
fn links_imports_and_copies_are_sent_once() {
    let files = [
        ("AGENTS.md", "\u{feff}# Agents\r\n\r\nONE\r\n\r\n## Style\r\n\r\nTWO @docs/a.md\r\n"),
        ("CLAUDE.md", "# Claude\n\n@AGENTS.md\n"),
        ("GEMINI.md", "# Gemini\n\nONE\n\n## Mine\n\nTHREE\n"),
        ("QWEN.md", "-> AGENTS.md"),
        ("docs/a.md", "FOUR @../AGENTS.md"),
        (".claude", "-> shared"),
        ("shared/rules/c.md", "---\npaths: '*.c'\n---\nFIVE"),
        ("x/CLAUDE.md", "SIX"),
        ("y/CLAUDE.md", "SIX"),
    ];
    let given = InstructionCase { files: &files, ..Default::default() }.given();
    assert_has(&given, "ONE TWO THREE FOUR FIVE SIX `y/` `*.c`", "`CLAUDE.md` QWEN");
    assert!(!given.text.contains(['\r', '\u{feff}']));
    assert!(given.put_into("# Role\n\nWork.").starts_with("# Role\n\n## The repository's"));
}

#[test]
fn a_file_in_utf_16_is_read_and_one_that_is_no_text_is_not() {
    let wide = "\u{feff}Rule".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let read = |bytes| files::InstructionText::new(String::new(), Some(bytes)).content;
    assert_eq!(read(wide).unwrap(), "Rule");
    assert_eq!(read(b"A\0\r\0\n\0B\0".to_vec()).unwrap(), "A\nB");
    assert_eq!(read(b"\0GITCRYPT\0".iter().copied().chain(0..=255).collect()).unwrap(), "");
}

#[test]
fn a_file_in_utf_16_is_in_the_prompt_although_the_cli_loads_it() {
    let files =
        [("AGENTS.md", "O\0N\0E\0"), ("c/AGENTS.md", "T\0W\0O\0"), ("b/AGENTS.md", "SIX\0")];
    let case = InstructionCase { files: &files, program: "opencode", ..Default::default() };
    assert_has(&case.given(), "ONE TWO", "SIX");
    assert_has(&InstructionCase { program: "kimi", ..case }.given(), "ONE TWO SIX", "fit");
}

#[test]
fn a_nested_file_is_preloaded_if_it_only_imports_or_has_an_odd_folder() {
    let files =
        [("[id]/AGENTS.md", "ONE"), ("a, b/AGENTS.md", "TWO"), ("a, b/GEMINI.md", "@AGENTS.md")];
    let case = InstructionCase { files: &files, program: "gemini", ..Default::default() };
    assert_has(&case.given(), "ONE", "TWO");
    assert_eq!(case.given().preloaded, ["a, b/GEMINI.md"]);
    let given = InstructionCase { program: "opencode", ..case }.given();
    assert_eq!(given.preloaded, ["[id]/AGENTS.md", "a, b/AGENTS.md"]);
}

#[test]
fn who_writes_tests_gets_their_rules_and_source_comes_before_documents() {
    let owned = [(".github", "ONE"), ("docs", "TWO"), ("src/deep", "THREE"), ("tests/a/b", "FOUR")]
        .map(|(dir, word)| (format!("{dir}/AGENTS.md"), format!("{word} {}", "a".repeat(20_000))));
    let files = owned.each_ref().map(|it| (&*it.0, &*it.1));
    let given = |role| InstructionCase { files: &files, role, ..Default::default() }.given();
    assert_has(&given(None), "THREE", "ONE TWO FOUR");
    assert_has(&given(Some(Role::TestWriter)), "THREE FOUR", "ONE TWO");
    assert_has(&given(Some(Role::Examiner)), "THREE FOUR", "ONE TWO");
}

#[test]
fn nothing_outside_the_repository_is_followed() {
    let files = [
        ("AGENTS.md", "ONE @../secret.md @/etc/passwd @~/secret.md @up/secret.md @loop"),
        ("CLAUDE.md", "-> ../secret.md"),
        ("up", "-> .."),
        ("loop", "-> loop"),
    ];
    let untracked = [("GEMINI.md", "TWO @../secret.md"), ("AGENTS.override.md", "-> ../secret.md")];
    let given =
        InstructionCase { files: &files, untracked: &untracked, ..Default::default() }.given();
    assert_has(&given, "ONE TWO", "SECRET root:");
    assert_eq!(given.withheld, ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]);
}

#[test]
fn a_personal_file_is_left_to_its_cli() {
    let (files, untracked) = (&[("CLAUDE.md", "ONE")], &[("CLAUDE.local.md", "TWO")]);
    let given = InstructionCase { files, untracked, ..Default::default() }.given();
    assert_has(&given, "ONE", "TWO");
    assert_eq!(given.withheld, ["CLAUDE.md"]);
}

#[test]
fn a_project_gets_the_files_above_and_inside_it_and_others_only_if_it_touches_them() {
    let files = [
        ("AGENTS.md", "ONE"),
        ("app/AGENTS.md", "TWO"),
        ("app/src/AGENTS.md", "THREE"),
        ("app/vendor/lib/AGENTS.md", "FOUR"),
        ("other/AGENTS.md", "FIVE"),
    ];
    let case = InstructionCase { files: &files, prefix: "app", ..Default::default() };
    assert_has(&case.given(), "ONE TWO THREE", "FOUR FIVE");
    let case = InstructionCase { named: "vendor/lib/a", changed: &[("other/a", "")], ..case };
    assert_has(&case.given(), "ONE TWO THREE FOUR FIVE", "");
}

#[test]
fn a_large_monorepo_sends_what_the_work_touches_and_names_what_it_leaves_out() {
    let rule = |n| (format!("parts/p{n}/AGENTS.md"), format!("RULE{n}. {}", "word ".repeat(200)));
    let mut owned: Vec<_> = (100..300).map(rule).collect();
    owned.push(("AGENTS.md".into(), format!("START\n{}END", "A long line.\n".repeat(9000))));
    let files: Vec<_> =
        owned.iter().map(|it| (&*it.0, &*it.1)).chain([("GEMINI.md", "ONE")]).collect();
    let case =
        InstructionCase { files: &files, named: "parts/p299/new p298", ..Default::default() };
    let given = case.given();
    assert_has(&given, "START ONE RULE299 RULE298 RULE100", "END RULE297");
    assert!(given.text.contains("rest of that file") && given.text.contains(" more."));
    assert!(given.text.len() < 100 << 10);

    let changed = &[("parts/p297/a", "")];
    let next = InstructionCase { changed, given_earlier: Some(&given.paths), ..case }.given();
    assert_has(&next, "RULE297", "START ONE RULE299 RULE100");
}

#[test]
fn a_change_does_not_instruct_its_reviewer() {
    let case = InstructionCase {
        files: &[("GEMINI.md", "OLD")],
        changed: &[("GEMINI.md", "NEW"), (".claude/rules/a.md", "NEW")],
        role: Some(Role::Reviewer),
        ..Default::default()
    };
    let given = case.given();
    assert_has(&given, "OLD edits", "NEW");
    assert!(
        given.withheld.contains(&".claude/rules/a.md".into()) && given.edited_and_loaded.is_empty()
    );
    let given = InstructionCase { program: "gemini", ..case }.given();
    assert_has(&given, "OLD", "NEW");
    assert_eq!(given.edited_and_loaded, ["GEMINI.md"]);
}

#[test]
fn the_prompt_lacks_what_the_cli_loads_by_itself() {
    let files = [
        ("AGENTS.md", "ONE"),
        ("CLAUDE.md", "TWO"),
        ("GEMINI.md", "THREE"),
        ("x/AGENTS.md", "FOUR"),
        ("x/GEMINI.md", "-> AGENTS.md"),
        (".gemini/settings.json", r#"{"context": {"fileName": ["CLAUDE.md"]}}"#),
    ];
    let trust = [("../.gemini/trustedFolders.json", r#"{"/": "TRUST_FOLDER"}"#)];
    for (program, settings, untracked, once, never) in [
        ("gemini", "", &[][..], "ONE TWO", "THREE FOUR"),
        ("gemini", "", &trust[..], "ONE", "TWO THREE FOUR"),
        ("gemini", "acp = ['gemini', '--acp']", &[], "ONE TWO THREE FOUR", ""),
        ("opencode", "", &[], "TWO THREE", "ONE FOUR"),
        ("qwen", "acp = ['qwen', '--acp']", &[], "TWO THREE FOUR", "ONE"),
        ("claude", "command = ['claude', '-p']", &[], "ONE THREE FOUR", "TWO"),
        ("codex-acp", "acp = ['codex-acp']", &[], "TWO THREE FOUR", "ONE"),
        ("claude-review", "command = ['claude-review']", &[], "ONE TWO THREE FOUR", ""),
    ] {
        let case =
            InstructionCase { files: &files, program, settings, untracked, ..Default::default() };
        let given = case.given();
        assert_has(&given, once, never);
        assert_eq!(given.preloaded.len(), usize::from(never.contains("FOUR")), "{program}");
    }
}
