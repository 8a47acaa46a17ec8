//! What the binary says of itself (its help, its manual pages and its schema), and the links
//! between the pages under `docs/`.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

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

/// The Markdown files at the top of the repository and under `docs/`.
fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let entries = [root, &root.join("docs")].map(|dir| fs_err::read_dir(dir).unwrap());
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The targets of a page's links and images, other than web addresses.
fn local_links(page: &Path) -> Vec<String> {
    let text = fs_err::read_to_string(page).unwrap();
    let targets = Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    targets.filter(|target| !target.contains("://")).map(|target| target.to_string()).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs_err::read_to_string(page).unwrap();
    let (mut anchors, mut words) = (Vec::new(), String::new());
    for event in Parser::new(&text) {
        match event {
            Event::Start(Tag::Heading { .. }) => words.clear(),
            Event::Text(part) | Event::Code(part) => words += &part,
            Event::End(TagEnd::Heading(_)) => {
                let is_dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
                anchors.push(words.to_lowercase().replace(is_dropped, "").replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in local_links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_anchor = || anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor);
            if !(target.exists() && has_anchor()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn the_readme_links_to_every_page() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let links = local_links(&root.join("README.md"));
    let mut unlisted = pages();
    unlisted.retain(|page| page.starts_with(root.join("docs")));
    unlisted.retain(|page| !links.iter().any(|link| root.join(link) == *page));
    assert!(unlisted.is_empty(), "the README's table lacks {unlisted:?}");
}
