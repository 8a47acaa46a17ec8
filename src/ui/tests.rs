//! Tests of how each display shows a line proof.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use super::reading_list::ReadingList;
use super::*;
use crate::checks::Analysis;
use crate::pipeline::{ItemResult, RunStatus};
use crate::proof::UnprovedReason::{Import, Litter, NotChecked, Order, Requirement, Untested};
use crate::proof::{
    LineProof, Mark, PieceCount, ProvedLines, Statement, ToleratedLines, Unproved, UnprovedReason,
};
use crate::text::WORD_JOINER;

const HOSTILE: &str = "<img src=x>\"\x1b[2J\u{202e}\n✓ [a](b) `*c*` __d__ {0} @ann fixes #1";

fn unproved(file: &str, lines: [usize; 2], reason: UnprovedReason) -> Unproved {
    Unproved::at(file, lines, reason, "why")
}

fn proved(file: &str, [start, end]: [usize; 2], test: &str) -> ProvedLines {
    ProvedLines { file: file.into(), start, end, test: test.into() }
}

fn proof(unproved: Vec<Unproved>, proved: Vec<ProvedLines>) -> LineProof {
    let pieces = Some(PieceCount { total: 12, proved: 11 });
    LineProof { pieces, unproved, proved, tolerated: Vec::new() }
}

/// The patch of a file, from a hunk whose lines stand apart by `|`.
fn patch(file: &str, start: usize, lines: &str) -> String {
    format!("diff --git a/{file} b/{file}\n@@ -1 +{start} @@\n{}\n", lines.replace('|', "\n"))
}

/// The marked lines of the first hunk, apart by `|`.
fn marked(diff: &str, proof: &LineProof) -> String {
    let page = diff_page(diff, Some(proof)).plain();
    let lines = page.lines().skip_while(|it| !it.starts_with("  @@")).skip(1);
    lines.take_while(|it| !it.is_empty()).collect::<Vec<_>>().join("|")
}

fn report(proof: &LineProof) -> RunReport {
    RunReport {
        title: "Title".into(),
        changes: Vec::new(),
        decisions: Vec::new(),
        verdict: Statement::new(Mark::Good, "Accepted").into(),
        question: None,
        to_read: ReadingList::of(proof),
        task: "Task".into(),
        plan: Vec::new(),
        requirements: Vec::new(),
        evidence: Vec::new(),
        reviews: Vec::new(),
        notices: Vec::new(),
        cost: Vec::new(),
        identity: Vec::new(),
        timeline: Vec::new(),
    }
}

/// A change whose path, test and details are all hostile.
fn hostile_change() -> (String, LineProof) {
    let name = r#"<img src=x>\"\033\n`%,.c"#;
    let diff =
        format!("diff --git \"a/{name}\" \"b/{name}\"\n@@ -0,0 +1,2 @@\n+</div>\n+\x1b[2J\n");
    let path = "<img src=x>\"\x1b\n`%,.c";
    let entries = vec![
        Unproved::at(path, [2, 2], Untested, HOSTILE),
        Unproved::without_place(Requirement, HOSTILE),
    ];
    (diff, proof(entries, vec![proved(path, [1, 1], HOSTILE)]))
}

#[test]
fn each_changed_line_has_the_mark_of_its_most_exact_entry() {
    let tests = vec![proved("a", [2, usize::MAX], "whole"), proved("a", [5, 5], "part")];
    let mut proof = proof(vec![unproved("a", [4, 4], Untested)], tests);
    proof.tolerated.push(ToleratedLines { file: "a".into(), start: 6, end: 6, detail: "x".into() });
    let expected = "· +1|┌ proved by whole|✓ +2|   3|┌ untested: why|! +4|┌ proved by part|✓ +5|\
                    ┌ tolerated: x|~ +6|┌ proved by whole|✓ +7|✓ +8";
    assert_eq!(marked(&patch("a", 1, "+1|+2| 3|+4|+5|+6|+7|+8"), &proof), expected);
    assert_eq!(marked(&patch("b", 4, "+4"), &proof), "· +4");
}

#[test]
fn a_removed_line_is_marked_where_it_was_or_like_what_replaces_it() {
    let at = |line| proof(vec![unproved("a", [line, line], Untested)], Vec::new());
    for line in [1, 2, 3] {
        assert_eq!(
            marked(&patch("a", 1, " 1|-x| 2| 3"), &at(line)),
            "   1|┌ untested: why|! -x|   2|   3"
        );
    }
    assert_eq!(marked(&patch("a", 0, "-x|-y"), &at(1)), "┌ untested: why|! -x|! -y");
    assert_eq!(marked(&patch("a", 1, "-x| 1|+2"), &at(2)), "· -x|   1|┌ untested: why|! +2");
    let mut proof = proof(vec![unproved("a", [1, 1], Litter)], vec![proved("a", [3, 3], "t")]);
    proof.tolerated.push(ToleratedLines { file: "a".into(), start: 2, end: 2, detail: "x".into() });
    let expected = "┌ proved by t|✓ -x|┌ litter: why|! +1|┌ tolerated: x|~ +2|┌ proved by t|✓ +3";
    assert_eq!(marked(&patch("a", 1, "-x|+1|+2|+3"), &proof), expected);
}

#[test]
fn a_removal_that_may_be_the_untested_one_does_not_look_proved() {
    for line in [2, 3] {
        let proof =
            proof(vec![unproved("a", [line, line], Untested)], vec![proved("a", [1, 1], "t")]);
        let lines = marked(&patch("a", 1, "-x|+1|+2| 3"), &proof);
        assert!(lines.starts_with("┌ untested: why|! -x|┌ proved by t|✓ +1|"), "{lines}");
    }
}

#[test]
fn an_entry_for_no_changed_line_is_still_shown() {
    let entries = [("a", [1, 1], Order), ("a", [90, 2], Import), ("logo", [1, 1], NotChecked)];
    let proof = proof(entries.map(|(file, at, why)| unproved(file, at, why)).into(), Vec::new());
    let diff = patch("a", 1, " 1|+2") + "diff --git a/logo b/logo\nGIT binary patch\n";
    let page = diff_page(&diff, Some(&proof)).plain();
    for lines in [
        "┌ line 90: bad import: why\n! diff --git a/a b/a\n",
        "┌ test depends on order: why\n!  1\n· +2\n",
        "┌ not checked: why\n! diff --git a/logo b/logo\n",
        "! 11 of 12 changed pieces proved; 3 things to read\n",
    ] {
        assert!(page.contains(lines), "{page}");
    }
}

#[test]
fn a_diff_has_no_marks_unless_the_line_proof_ran() {
    let diff = patch("a", 1, "+1");
    assert_eq!(diff_page(&diff, None).plain(), diff);
    for (proof, why) in [
        (LineProof::default(), "has not run on this attempt"),
        (LineProof::of_earlier_release(), "were not checked"),
    ] {
        let page = diff_page(&diff, Some(&proof)).plain();
        assert!(page.starts_with(&diff) && page.contains(why), "{page}");
        assert!(!report(&proof).to_html(&diff, &proof).unwrap().contains("left alone"));
    }
}

#[test]
fn hostile_text_makes_no_line_of_its_own_on_a_terminal() {
    let (diff, proof) = hostile_change();
    let page = diff_page(&diff, Some(&proof)).plain();
    assert!(page.contains("proved by <img src=x>\"\\u{1b}[2J\\u{202e}\\u{a}✓"), "{page}");
    let good: Vec<_> = page.lines().filter(|it| it.trim_start().starts_with('✓')).collect();
    assert_eq!(good.len(), 2, "the proved line and the legend: {page}");
    assert!(page.contains("\n! +\\u{1b}[2J\n") && !page.contains('\u{202e}'), "{page}");
}

#[test]
fn the_page_links_each_entry_to_its_lines_and_keeps_hostile_text_as_text() {
    let (diff, mut proof) = hostile_change();
    proof.unproved.push(unproved("unchanged", [1, 1], Import));
    let page = report(&proof).to_html(&diff, &proof).unwrap();
    assert!(page.find("What to read").unwrap() < page.find("<h2>Task").unwrap());
    assert_eq!(page.matches("href=").count(), 1);
    assert!(page.contains("href=\"#unproved-0\"") && page.contains("id=\"unproved-0\">untested: "));
    assert!(page.contains("data-line=\"1\"><b>✓</b>+&lt;") && page.contains("proved by &lt;img"));
    assert!(!page.contains("<img") && !page.contains(['\x1b', '\u{202e}']));
}

#[test]
fn a_huge_file_does_not_push_unproved_lines_off_the_page() {
    let huge = |name| patch(name, 1, &format!("+{}", "é".repeat(600_000)));
    let diff = huge("a") + &huge("b") + &patch("c", 1, "+1");
    let proof = proof(vec![unproved("c", [1, 1], Untested)], Vec::new());
    let page = report(&proof).to_html(&diff, &proof).unwrap();
    assert!(page.contains("id=\"unproved-0\"") && page.contains("bytes left out"));
    assert!(page.contains("lack of room: 1.") && page.len() < 1_100_000);
}

#[test]
fn the_markdown_leads_with_what_to_read_and_hostile_text_makes_no_markup() {
    let page = report(&hostile_change().1).to_markdown();
    let (list, _) = page.split_once("## Task").unwrap();
    assert!(list.contains("## What to read\n\n11 of 12 changed pieces proved; 2 things to read:"));
    assert!(!list.contains("@ann") && !list.contains("#1"));
    let tags = Parser::new_ext(list, Options::all()).filter_map(|event| match event {
        Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::List(_)) => None,
        Event::Start(tag) => Some(format!("{tag:?}")),
        Event::Html(html) | Event::InlineHtml(html) => Some(html.to_string()),
        _ => None,
    });
    assert_eq!(tags.collect::<Vec<_>>(), ["Strong", "Item", "Strong", "Item", "Strong"]);
    assert!(!report(&proof(Vec::new(), Vec::new())).to_markdown().contains("What to read"));
}

#[test]
fn backticks_inside_quoted_code_stay_on_the_page() {
    let page = |detail| {
        let proof = proof(vec![Unproved::at("a", [1, 1], Untested, detail)], Vec::new());
        report(&proof).to_html("", &proof).unwrap()
    };
    for detail in ["inputs: `a|`x`b`", "without `return `a` + b`", "without `f(`.a`)`"] {
        assert!(page(detail).contains(detail), "{detail}");
    }
    assert!(page("`a`, (`b`)").contains("<code>a</code>, (<code>b</code>)"));
}

#[test]
fn a_long_list_is_cut_but_keeps_the_requirements() {
    let long = |line| Unproved::at(&"p".repeat(5000), [line, line], Untested, "*".repeat(5000));
    let mut proof = proof((1..=1000).map(long).collect(), Vec::new());
    proof.unproved.push(Unproved::without_place(Requirement, "refunds work"));
    let markdown = report(&proof).to_markdown();
    assert!(markdown.len() < 30_000 && markdown.contains("and 971 more"));
    let terminal = Page::default().line_proof(&proof).plain();
    assert!(terminal.ends_with("and 981 more\n"));
    assert!(markdown.contains("refunds work") && terminal.contains("refunds work"));
}

#[test]
fn sarif_puts_each_entry_on_its_lines_or_on_the_root() {
    let sarif = sarif_report(&Analysis::default(), &hostile_change().1);
    let (run, results) = (&sarif["runs"][0], &sarif["runs"][0]["results"]);
    let place = |index: usize| &results[index]["locations"][0]["physicalLocation"];
    assert_eq!(*place(0), json!({"artifactLocation": {"uri": "."}}));
    assert_eq!(place(1)["artifactLocation"]["uri"], "%3Cimg%20src%3Dx%3E%22%1B%0A%60%25%2C.c");
    assert_eq!(place(1)["region"], json!({"startLine": 2, "endLine": 2}));
    assert_eq!(results[1]["ruleId"], run["tool"]["driver"]["rules"][0]["id"]);
    let message = results[1]["message"]["text"].as_str().unwrap();
    assert!(message.contains("{{0}}") && message.contains(&format!("[a]{WORD_JOINER}(b)")));
}

#[test]
fn sarif_tells_a_line_proof_that_found_nothing_from_one_that_did_not_run() {
    let outcome = |proof: &LineProof| {
        let run = sarif_report(&Analysis::default(), proof)["runs"][0].clone();
        json!([
            run["invocations"][0]["executionSuccessful"],
            run["results"].as_array().map(Vec::len)
        ])
    };
    assert_eq!(outcome(&proof(Vec::new(), Vec::new())), json!([true, 0]));
    assert_eq!(outcome(&LineProof::default()), json!([false, null]));
    assert_eq!(outcome(&LineProof::of_earlier_release()), json!([false, 1]));
}

#[test]
fn a_batch_warns_of_an_accepted_item_with_unproved_lines() {
    let mut row = ItemResult::default();
    (row.status, row.exit_code) = (Some(RunStatus::Accepted), Some(0));
    row.lines = proof(vec![unproved("a\nb", [7, 8], Untested)], Vec::new());
    assert_eq!(json!(row)["unproved"][0]["start"], 7);
    let table = batch_table(&[row]).plain();
    assert!(table.starts_with("\n! ") && table.contains("11 of 12"), "{table}");
    assert!(table.contains("a b:7-8: why"), "{table}");
}
