//! Writes a journal one event at a time, and folds it as it goes.

use std::ops::Deref;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Question, Role, Stage, State};
use crate::pipeline::wire;

/// A run that a test plays by hand. It reads as its [`State`].
#[derive(Clone, Default)]
pub struct ScriptedRun {
    state: State,
    /// How many events there have been. Each takes a second, and names new trees and commits.
    clock: i64,
    /// The racer whose events are being written.
    racer: Option<usize>,
}

/// A run on this route that has just started, with two iterations and two coders.
pub fn run(route: &str) -> ScriptedRun {
    run_with(json!({"route": route}))
}

/// A run whose `started` event has these fields.
pub fn run_with(fields: Value) -> ScriptedRun {
    let started = json!({
        "event": "started", "format": 1, "version": "0", "run": "id", "title": "The task",
        "base": "base commit", "base_tree": "base", "place": {"home": "/home", "in_place": false},
        "casting": {"test-writer": ["a"], "coder": ["a", "b"]}, "route": "simple_fix",
        "max_iterations": 2, "allows_waivers": true, "allows_appeals": true,
        "blocks_old_failures": false, "is_thorough": false, "racers": [], "proves_lines": true,
    });
    ScriptedRun::default().event(merged(started, fields))
}

pub fn merged(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

pub fn objection(fault: &str) -> Value {
    json!({"fault": fault, "subject": "test_a", "detail": "Its output."})
}

/// An objection for which an exception can be made.
pub fn violation() -> Value {
    merged(objection("games_tests"), json!({"violation": {"rule": "a-rule", "file": "code"}}))
}

pub fn plan(kinds: &[&str]) -> Value {
    let step = |kind| json!({"title": format!("A {kind}"), "description": "", "kind": kind});
    json!({"steps": kinds.iter().map(step).collect::<Vec<_>>()})
}

impl Deref for ScriptedRun {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

/// Events.
impl ScriptedRun {
    pub fn event(mut self, event: Value) -> Self {
        self.clock += 1;
        let head = json!({"at": Timestamp::from_second(self.clock).unwrap(), "racer": self.racer});
        self.state.apply(&wire::decode(merged(head, event)));
        self
    }

    /// The events that `play` writes are this racer's.
    pub fn for_racer(self, racer: usize, play: impl FnOnce(Self) -> Self) -> Self {
        Self { racer: None, ..play(Self { racer: Some(racer), ..self }) }
    }

    pub fn baseline(self, failures: &[&str]) -> Self {
        self.event(json!({"event": "baseline", "commands": [], "passed": 1, "failures": failures}))
    }

    /// A call by the role's first agent that leaves a new tree, unless `fields` says otherwise.
    pub fn call(self, role: Role, fields: Value) -> Self {
        let agent = self.own().agents_for(role).first().map_or("a".into(), ToString::to_string);
        let call = json!({
            "event": "called", "role": role, "agent": agent, "step": self.own().step_number(),
            "attempt": 1, "duration_ms": 1000, "tree_before": self.tree(),
            "tree_after": format!("tree {}", self.clock),
        });
        self.event(merged(call, fields))
    }

    pub fn answer(self, role: Role, answer: Value) -> Self {
        self.call(role, json!({"answer": answer}))
    }

    pub fn tests(self, reply: Value) -> Self {
        let reply = merged(json!({"summary": "", "retired": []}), reply);
        self.answer(Role::TestWriter, json!({"tests": reply}))
    }

    pub fn code(self, reply: Value) -> Self {
        self.answer(Role::Coder, json!({"code": merged(json!({"summary": ""}), reply)}))
    }

    pub fn screened(self, fields: Value) -> Self {
        let screened = json!({
            "event": "screened", "role": self.own().stage().role(), "secrets": [], "frozen": [],
            "put_back": "put back",
        });
        self.event(merged(screened, fields))
    }

    pub fn red(self, fields: Value) -> Self {
        let red = json!({
            "event": "red", "tree": self.tree(), "red": [objection("failing")], "objections": [],
            "has_source": false,
        });
        self.event(merged(red, fields))
    }

    pub fn green(self, objections: &[Value]) -> Self {
        let evidence = match &self.own().progress.work.waiver {
            Some(waiver) => json!({"proof": "waived", "waivers": [waiver]}),
            None => json!({"proof": "red_green", "red_green": ["test_a"]}),
        };
        let green = json!({
            "event": "green", "tree": self.tree(), "objections": objections, "evidence": evidence,
            "is_early": false,
        });
        self.event(green)
    }

    /// The next attempt gets as far as the proof, which has this objection.
    pub fn fails_proof(self, objection: Value) -> Self {
        self.until(Stage::Prove).green(&[objection])
    }

    pub fn examined(self, fields: Value) -> Self {
        let examined = json!({"event": "examined", "tree": "with held", "files": ["held"]});
        self.event(merged(examined, fields))
    }

    /// The analysers have a blocking finding for each check and file.
    pub fn analysed(self, findings: &[(&str, &str)]) -> Self {
        self.analysed_in_order(findings, true)
    }

    /// The same, where earlier releases did not have the coder go first.
    pub fn analysed_in_order(self, findings: &[(&str, &str)], is_coder_first: bool) -> Self {
        let finding = |(check, file): &(&str, &str)| {
            json!({
                "check": check, "rule": "R1", "severity": "major", "file": file, "message": "Bad.",
                "blocking": true,
            })
        };
        let findings: Vec<_> = findings.iter().map(finding).collect();
        self.event(json!({
            "event": "analysed", "quality": [{"name": "lint", "status": "pass", "findings": findings}],
            "security": [], "test_files": ["tests/a"], "coder_first": is_coder_first,
        }))
    }

    /// The line proof has an entry for each of these reasons.
    pub fn lines(self, reasons: &[&str]) -> Self {
        let entry = |it| json!({"file": "code", "start": 1, "end": 1, "reason": it, "detail": it});
        let lines = json!({
            "event": "lines", "tree": self.tree(), "proved": [], "tolerated": [],
            "pieces": {"total": 9, "proved": 9 - reasons.len()},
            "unproved": reasons.iter().map(entry).collect::<Vec<_>>(),
        });
        self.event(lines)
    }

    /// The reviewer or the security agent has a finding for each severity and file.
    pub fn reviewed(self, role: Role, findings: &[(&str, &str)]) -> Self {
        let finding = |(severity, file): &(&str, &str)| json!({"severity": severity, "file": file, "message": "Bad."});
        let findings: Vec<_> = findings.iter().map(finding).collect();
        let kind = if role == Role::Security { "audit" } else { "review" };
        self.answer(
            role,
            json!({kind: {"verdict": "approve", "summary": "", "findings": findings}}),
        )
    }

    pub fn ruling(self, granted: bool) -> Self {
        self.answer(Role::Arbiter, json!({"ruling": {"granted": granted, "reason": "Because."}}))
    }

    pub fn ended(self, state: &str) -> Self {
        self.event(
            json!({"event": "ended", "state": state, "exit_code": 0, "reason": "", "is_tidy": true}),
        )
    }

    pub fn resumed(self, fields: Value) -> Self {
        self.event(merged(json!({"event": "resumed"}), fields))
    }

    pub fn edited(self) -> Self {
        self.event(json!({"event": "edited", "tree": "edited", "approved": "edited"}))
    }
}

/// Playing on, with all going well.
impl ScriptedRun {
    /// Does what the stage asks for. The planner plans one step, and triage picks `simple_fix`.
    pub fn succeed(self) -> Self {
        let role = self.own().stage().role().unwrap_or(Role::TestRun);
        match self.own().stage().clone() {
            Stage::Baseline => self.baseline(&[]),
            Stage::Ask(Question::Triage) => {
                self.answer(role, json!({"triage": {"route": "simple_fix", "reason": ""}}))
            }
            Stage::Ask(Question::Research) => self.answer(role, json!("research")),
            Stage::Ask(Question::Design) => self.answer(role, json!("design")),
            Stage::Ask(Question::Plan) => self.answer(role, json!({"plan": plan(&["behavior"])})),
            Stage::Ask(Question::Tests) => self.tests(json!({})),
            Stage::Ask(Question::HeldOutTests) => self.answer(role, json!("exam")),
            Stage::Ask(Question::Code) => self.code(json!({})),
            Stage::Ask(Question::FailureNotes) => {
                self.answer(Role::Reviewer, json!({"advice": "Look."}))
            }
            Stage::ScreenEdit(_) => self.screened(json!({})),
            Stage::Arbitrate(_) => self.ruling(true),
            Stage::PreviewRed => self.red(json!({})),
            Stage::Prove => self.green(&[]),
            Stage::RunHeldOutTests => self.examined(json!({})),
            Stage::Commit => {
                let is_new = *self.tip().1 != self.progress.tree;
                let id = if is_new { json!(self.tree()) } else { json!(self.tip().0) };
                self.event(json!({"event": "committed", "commit": id}))
            }
            Stage::Analyse => self.analysed(&[]),
            Stage::ProveLines => self.lines(&[]),
            Stage::DropGapTests(reason) => {
                self.event(json!({"event": "gap_tests_dropped", "reason": reason}))
            }
            Stage::Mutate => {
                self.event(json!({"event": "mutated", "caught": 1, "survivors": [], "untried": 0}))
            }
            Stage::Review => {
                let role = self.open_reviews()[0].role();
                self.reviewed(role, &[])
            }
            stage => panic!("the run cannot go on from {stage:?}"),
        }
    }

    pub fn until(mut self, stage: Stage) -> Self {
        while *self.own().stage() != stage {
            self = self.succeed();
        }
        self
    }

    /// Plays a run on a long route until it has a plan with steps of these kinds.
    pub fn planned(self, kinds: &[&str]) -> Self {
        self.until(Stage::Ask(Question::Plan)).answer(Role::Planner, json!({"plan": plan(kinds)}))
    }

    pub fn accepted(self) -> Self {
        self.until(Stage::Accept).ended("accepted")
    }

    /// Plays a run until the coder's two attempts have failed.
    pub fn rejected(self) -> Self {
        self.fails_proof(objection("failing")).fails_proof(objection("failing")).ended("rejected")
    }

    /// The names of the stages from here to `Accept`.
    pub fn path(mut self) -> String {
        let mut names = Vec::new();
        while *self.stage() != Stage::Accept {
            names.push(match self.stage() {
                Stage::Ask(question) => format!("{question:?}"),
                Stage::ScreenEdit(_) => "ScreenEdit".into(),
                stage => format!("{stage:?}"),
            });
            self = self.succeed();
        }
        names.join(" ")
    }
}

/// Reading and asserting.
impl ScriptedRun {
    /// The state of the run, or of the racer whose events are being written.
    fn own(&self) -> State {
        self.racer.map_or_else(|| self.state.clone(), |racer| self.state.racer_state(racer))
    }

    pub fn tree(&self) -> String {
        self.own().progress.tree.to_string()
    }

    /// What the role will be told is wrong.
    pub fn complaints(&self, role: Role) -> Vec<&str> {
        let complaints = self.progress.work.complaints.get(&role);
        complaints.into_iter().flatten().map(|it| it.what.as_str()).collect()
    }

    #[track_caller]
    pub fn assert_at(self, stage: Stage) -> Self {
        assert_eq!(*self.own().stage(), stage);
        self
    }

    #[track_caller]
    pub fn assert_rejected(self, reason: &str, retry: Stage) -> Self {
        self.assert_at(Stage::Reject { reason: reason.into(), retry: Box::new(retry) })
    }

    /// Asserts that the arbiter is to rule on the request with these words.
    #[track_caller]
    pub fn asks_arbiter(self, words: &str) -> Self {
        let Stage::Arbitrate(request) = self.stage() else { panic!("at {:?}", self.stage()) };
        assert_eq!(request.to_string(), words);
        self
    }
}
