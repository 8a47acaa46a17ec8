//! Replays what the real CLIs printed. `tests/recordings/agents/README.md` has the format.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use walkdir::WalkDir;

use super::{AgentCli, CLIS};
use crate::agents::built_in::CliCall;
use crate::agents::{CallResult, FailureKind, Tokens};
use crate::config::Role;
use crate::process::{Ending, Exit, Flow, Stream};

const VERSIONS: &str = "this is 9.0; Karajan was tested with 1.0";

#[derive(Debug, Clone)]
struct Recording {
    cli: &'static AgentCli,
    name: String,
    expected: String,
    ending: Ending,
    stderr: String,
    stdout: String,
}

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings/agents");

/// Reads a recording by its name, such as `claude/plain`.
fn recording(name: &str) -> Recording {
    let (cli, _) = name.split_once('/').unwrap();
    let text = fs_err::read_to_string(format!("{FOLDER}/{name}.txt")).unwrap();
    let (header, streams) = text.split_once("--- stderr\n").unwrap();
    let (stderr, stdout) = streams.split_once("--- stdout\n").unwrap();
    let (expected, ending) = match header.split_whitespace().collect::<Vec<_>>()[..] {
        [_, expected, _, "exit", code] => (expected, Ending::Exited(code.parse().unwrap())),
        [_, expected, _, "signal", number] => {
            (expected, Ending::Signalled(number.parse().unwrap()))
        }
        [_, expected, _, "silence"] => (expected, Ending::Idle),
        [_, expected, _, "deadline"] => (expected, Ending::TimedOut),
        _ => panic!("{name} has a bad header"),
    };
    Recording {
        cli: CLIS.iter().find(|known| known.name == cli).unwrap(),
        name: name.into(),
        expected: expected.into(),
        ending,
        stderr: stderr.into(),
        stdout: stdout.into(),
    }
}

fn all() -> Vec<Recording> {
    let read = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(FOLDER).unwrap().with_extension("");
        recording(name.to_str().unwrap())
    };
    let files = WalkDir::new(FOLDER).min_depth(2).sort_by_file_name().into_iter();
    files.map(|file| read(file.unwrap())).collect()
}

impl Recording {
    /// Replays the output in pieces of `size` bytes, and returns the call and its log. As under
    /// supervision, the CLI is stopped when its reader gives up.
    fn replay_in_pieces(&self, size: usize) -> (CallResult, String) {
        let mut session = CliCall::new(self.cli, Role::Coder);
        let (mut ending, mut whole_log) = (self.ending, String::new());
        let stderr = self.stderr.as_bytes().chunks(size).map(|bytes| (Stream::Stderr, bytes));
        let stdout = self.stdout.as_bytes().chunks(size).map(|bytes| (Stream::Stdout, bytes));
        for (stream, bytes) in stderr.chain(stdout) {
            let mut log = String::new();
            let flow = session.listen(stream, bytes, &mut log);
            whole_log.push_str(&log);
            if flow == Flow::Stop {
                ending = Ending::Stopped;
                break;
            }
        }
        let exit = Exit { ending, duration: Duration::from_secs(60) };
        let (call, log) = session.finish(exit, &|| VERSIONS.into());
        (call, whole_log + &log)
    }

    fn replay(&self) -> CallResult {
        self.replay_in_pieces(61).0
    }

    fn with(mut self, old: &str, new: &str) -> Self {
        assert!(self.stdout.contains(old), "{} lacks {old}", self.name);
        self.stdout = self.stdout.replace(old, new);
        self
    }
}

fn kind(call: &CallResult) -> String {
    call.outcome.as_ref().map_or_else(|failure| format!("{:?}", failure.kind), |_| "Reply".into())
}

#[test]
fn every_recording_is_classified_rightly() {
    let mut wrong = Vec::new();
    for recording in all() {
        for size in [7, 1 << 16] {
            let (call, _) = recording.replay_in_pieces(size);
            let is_mute = call.outcome.as_ref().is_err_and(|failure| failure.message.is_empty());
            if kind(&call) != recording.expected || is_mute || !call.warnings.is_empty() {
                wrong.push(format!("{}: {:?} {:?}", recording.name, call.outcome, call.warnings));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_reply_is_the_last_answer() {
    for (name, reply) in [
        ("claude/background-two-results", "second"),
        ("claude/structured", r#"{"verdict":"approve","notes":["fine"]}"#),
        ("codex/stream-cut-recovers", "Done."),
        ("gemini/plain", "The answer is 42."),
        ("opencode/context-recovered", "Done."),
        ("aider/write", "Done.\n"),
    ] {
        assert_eq!(recording(name).replay().outcome.unwrap(), reply, "{name}");
    }
}

#[test]
fn a_reply_that_quotes_a_limit_is_a_reply() {
    let quote = "You've hit your usage limit. TerminalQuotaError litellm.RateLimitError 401";
    for recording in all().into_iter().filter(|recording| recording.name.ends_with("/write")) {
        let name = recording.name.clone();
        assert_eq!(
            recording.with("Done.", quote).replay().outcome.unwrap().trim(),
            quote,
            "{name}"
        );
    }
}

#[test]
fn the_models_last_words_do_not_classify_a_crash() {
    for cli in ["claude", "codex", "gemini", "opencode"] {
        let talk = "Next comes the authentication.";
        let mut cut = recording(&format!("{cli}/write")).with("Done.", talk);
        let start = cut.stdout.find(talk).unwrap();
        cut.stdout.truncate(start + cut.stdout[start..].find('\n').unwrap());
        let crashed = Recording { ending: Ending::Exited(1), stderr: String::new(), ..cut };
        assert_eq!(kind(&crashed.replay()), "Crash", "{cli}");
    }
}

#[test]
fn a_machine_readable_reset_beats_the_sentence() {
    let failure = recording("claude/usage-limit").replay().outcome.unwrap_err();
    assert!(failure.message.contains("resets 7:02pm (UTC)"));
    assert_eq!(failure.resets_at, Some("2026-12-25T19:02:17Z".parse().unwrap()));
}

/// Each request had 1000 tokens in and 50 out, in its API's own way of counting.
#[test]
fn tokens_are_counted_once_and_alike() {
    for (name, requests, cached, has_cost) in [
        ("claude/write", 3, 700, true),
        ("claude/background-two-results", 3, 700, true),
        ("codex/write", 3, 700, false),
        ("gemini/write", 4, 200, false),
        ("opencode/write", 4, 200, true),
        ("aider/write", 2, 0, true),
    ] {
        let usage = recording(name).replay().usage;
        let each = Tokens { input: 1000 - cached, cached, output: 50 };
        assert_eq!(usage.tokens, (0..requests).map(|_| each).reduce(|a, b| a + b), "{name}");
        assert_eq!(usage.cost_usd.is_some(), has_cost, "{name}");
    }
    assert_eq!(recording("codex/usage-limit").replay().usage.tokens, None);
}

#[test]
fn the_log_shows_edits_commands_and_words() {
    for cli in ["claude", "codex", "gemini", "opencode"] {
        let (_, log) = recording(&format!("{cli}/write")).replay_in_pieces(61);
        let has =
            |start, end| log.lines().any(|line| line.starts_with(start) && line.contains(end));
        assert!(has("> edit ", "hello.txt") && has("$ ", "shell.txt") && has("Done.", ""), "{log}");
        assert!(!log.contains('{'), "{log}");
    }
}

#[test]
fn aider_has_failed_if_it_dropped_the_edits() {
    let call = recording("aider/write").with("Applied edit to ", "").replay();
    assert_eq!(call.outcome.unwrap_err().kind, FailureKind::UnusableReply);
}

#[test]
fn a_cli_that_would_retry_in_vain_is_stopped() {
    for name in [
        "claude/http-401",
        "codex/http-401",
        "codex/conn-refused",
        "gemini/500",
        "opencode/usage-limit-logged",
        "opencode/unknown-agent",
        "aider/429-quota",
    ] {
        assert_eq!(recording(name).replay().exit_code, None, "{name}");
        assert_ne!(kind(&recording(name).replay()), "Timeout", "{name}");
    }
}

#[test]
fn unknown_events_and_fields_are_ignored() {
    for recording in all().into_iter().filter(|recording| recording.stdout.starts_with('{')) {
        let mut newer = recording.clone().with("}\n", ",\"new\":[1]}\n");
        newer.stdout.insert_str(0, "{\"type\":\"novelty\"}\n");
        assert_eq!(kind(&newer.replay()), recording.expected, "{}", recording.name);
    }
}

#[test]
fn a_changed_format_yields_the_last_text_and_a_warning() {
    for cli in ["claude", "codex", "gemini", "opencode"] {
        let newer = recording(&format!("{cli}/write")).with(r#""type":""#, r#""type":"v2."#);
        let call = newer.replay();
        assert_eq!(call.outcome.unwrap(), "Done.", "{cli}");
        assert!(call.warnings[0].contains(VERSIONS));

        let mute = Recording { stdout: "{\"type\":\"v2.end\"}\n".into(), ..newer };
        let failure = mute.replay().outcome.unwrap_err();
        assert_eq!(failure.kind, FailureKind::UnusableReply);
        assert!(failure.message.contains(VERSIONS));
    }
}

#[test]
fn a_result_is_kept_though_the_cli_has_to_be_stopped() {
    for cli in ["claude", "codex", "gemini", "opencode"] {
        let lingering = Recording { ending: Ending::Stopped, ..recording(&format!("{cli}/write")) };
        assert_eq!(lingering.replay().outcome.unwrap(), "Done.", "{cli}");
    }
}

#[test]
fn the_result_after_an_overlong_line_is_read() {
    let mut flood = recording("claude/plain");
    flood.stdout.insert_str(0, &("x".repeat(9 << 20) + "\n"));
    assert_eq!(flood.replay_in_pieces(1 << 16).0.outcome.unwrap(), "Done.");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn damaged_output_causes_no_panic_and_a_killed_cli_no_new_reply(
        whole in prop::sample::select(all()),
        cut: Index,
        insert in "[日🎻\u{1b}\"{}\n-]{1,4}",
    ) {
        let cut = whole.stdout.floor_char_boundary(cut.index(whole.stdout.len() + 1));
        let mut garbled = whole.clone();
        garbled.stdout.insert_str(cut, &insert);
        garbled.replay();

        let stdout = whole.stdout[..cut].to_owned();
        let killed = Recording { stdout, ending: Ending::Signalled(9), ..whole.clone() };
        prop_assert!(killed.replay().outcome.is_err() || whole.expected == "Reply", "{}", whole.name);
    }
}
