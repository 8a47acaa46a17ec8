//! What the binary says of itself: its help, its manual pages and its schema.

use crate::support::{Sandbox, assert_current};

const INTRODUCTION: &str = "\
# Commands

This is each command's `--help`. `UPDATE_DOCS=1 cargo test` writes it from `src/cli`.
";

/// In the order of `karajan --help`.
fn command_names(it: &Sandbox) -> Vec<String> {
    let overview = it.karajan(&["--help"]).exits(0).stdout;
    let list = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let entries = list.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = entries.filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn the_reference_of_commands_is_current() {
    let it = Sandbox::new(&[]);
    let help = |args: &[&str]| {
        let text = it.karajan(args).exits(0).stdout;
        let lines: Vec<_> = text.lines().map(str::trim_end).collect();
        format!("\n```text\n{}\n```\n", lines.join("\n"))
    };
    let mut page = format!("{INTRODUCTION}{}", help(&["--help"]));
    for name in command_names(&it) {
        page += &format!("\n## karajan {name}\n{}", help(&[&name, "--help"]));
    }
    assert_current("docs/commands.md", &page);
}

#[test]
fn every_command_has_a_manual_page() {
    let it = Sandbox::new(&[]);
    let names = command_names(&it);
    let written = it.karajan(&["man", "share/man1", "--json"]).exits(0).json();
    assert_eq!(written["pages"].as_array().unwrap().len(), names.len() + 1);
    let overview = it.karajan(&["man"]).exits(0).says(".SH \"EXIT STATUS\"").stdout;
    assert_eq!(overview, it.read("share/man1/karajan.1"));
    for name in names {
        assert!(overview.contains(&format!("karajan\\-{name}(1)")), "{name}");
        let page = it.read(&format!("share/man1/karajan-{name}.1"));
        assert!(page.contains(&format!("karajan {name}")) && page.contains(r"\-\-json"), "{page}");
    }
    it.karajan(&["man", "share/man1/karajan.1"]).exits(2).says("a folder that you can write to");
}

#[test]
fn the_schema_is_printed_outside_a_repository_too() {
    let mut it = Sandbox::new(&[]);
    it.dir = it.root.clone();
    let schema = it.karajan(&["schema"]).exits(0).json();
    assert_eq!(schema["properties"]["limits"]["properties"]["timeout"]["default"], "20m");
}
