//! Which rule each event falls under, and the rules up to the first step.

use super::step::turn_of;
use super::{HeldOutState, Stage, State};
use crate::config::Role;
use crate::pipeline::event::{CallRecord, Event, JournalEntry, RunEnding, RunOutcome};
use crate::roles::{Answer, ArbiterRequest, Question, Route};

impl State {
    pub fn apply(&mut self, entry: &JournalEntry) {
        self.spending.apply(entry);
        if let Some(racer) = entry.racer.filter(|_| !matches!(entry.event, Event::Notice { .. })) {
            return self.apply_to_lane(racer, entry);
        }
        self.note_who_is_running(&entry.event);
        match entry.event.clone() {
            Event::Started(start) => {
                self.progress.tree = start.base_tree.clone();
                self.own_commits.push(start.base.clone());
                (self.started_at, self.pause_after) = (entry.at, start.pause_after);
                self.start = start;
            }
            Event::Resumed(resume) => self.after_resume(resume),
            Event::Replied(reply) => {
                self.replied_at = entry.at;
                self.replies.push(reply);
            }
            Event::Called(call) => self.after_call(call),
            Event::Baseline { commands, failures, .. } => self.after_baseline(commands, failures),
            Event::Screened(screening) => self.after_screening(screening),
            Event::Red { tree, look, has_source } => self.after_red(tree, &look, has_source),
            Event::Green { tree, verdict, .. } => self.after_green(tree, verdict),
            Event::Examined { tree, files, mistake } => {
                self.after_held_out_tests(tree, files, mistake)
            }
            Event::Finished(standing) => self.standing = Some(standing),
            Event::Raced { standings } => self.after_race(standings),
            Event::Mutated(survey) => {
                self.progress.assessment.survey = Some(survey);
                self.begin_review();
            }
            Event::Committed { commit } => self.after_commit(commit),
            Event::Analysed { analysis, test_files, allowed } => {
                self.progress.evidence.note_allowed(allowed);
                self.after_analysis(analysis, test_files);
            }
            Event::Edited { tree, approved } => self.after_users_edit(tree, approved),
            Event::Notice { message, kept_in } if !self.notices.contains(&message) => {
                self.kept_in.extend(kept_in);
                self.notices.push(message);
            }
            Event::Ended(ending) => self.after_ending(ending),
            Event::Published { url } => self.published = Some((self.tip().0.clone(), url)),
            Event::Began { .. }
            | Event::Spawned { .. }
            | Event::Waiting { .. }
            | Event::Notice { .. } => {}
        }
    }

    fn after_ending(&mut self, ending: RunEnding) {
        if ending.state == RunOutcome::Paused && self.pause_due().is_some() {
            self.pause_after = None;
        }
        if ending.state == RunOutcome::Accepted {
            self.was_accepted = true;
            // The branch has moved on, so git may discard the tree that a follow-up started from.
            self.progress.follow_up = None;
        }
        self.ending = Some(ending);
    }

    fn note_who_is_running(&mut self, event: &Event) {
        match event {
            Event::Began { role, .. } => drop(self.running.insert(*role, None)),
            Event::Spawned { role, pid } => drop(self.running.insert(*role, Some(*pid))),
            Event::Replied(reply) => drop(self.running.insert(reply.role, None)),
            Event::Called(call) => drop(self.running.remove(&call.role)),
            Event::Notice { .. } | Event::Waiting { .. } => {}
            _ => self.running.clear(),
        }
    }

    fn after_baseline(&mut self, commands: Vec<String>, failures: Vec<String>) {
        (self.test_commands, self.old_failures) = (commands, failures);
        let blocked = (self.start.blocks_old_failures && !self.old_failures.is_empty())
            .then_some("tests fail before any change, and tests.known_failures is \"block\"");
        let is_first = self.stage == Stage::Baseline;
        self.after_any_baseline(blocked);
        if !is_first || blocked.is_some() {
            return;
        }
        match self.start.route {
            Some(route) => self.take_route(route),
            None => self.stage = Stage::Ask(Question::Triage),
        }
    }

    pub(super) fn take_route(&mut self, route: Route) {
        self.route = Some(route);
        self.plan.clear();
        if route.is_long() {
            self.stage = Stage::Ask(Question::Research);
        } else {
            self.begin_step();
        }
    }

    fn after_call(&mut self, call: CallRecord) {
        self.replies.retain(|reply| reply.role != call.role);
        *self.progress.calls.entry((call.step, call.role)).or_default() += 1;
        let Some(answer) = call.answer else { return };
        self.progress.last_agents.insert(call.role, call.agent);
        match answer {
            Answer::Triage(triage) => self.take_route(triage.route),
            Answer::Research => self.stage = Stage::Ask(Question::Design),
            Answer::Design => self.stage = Stage::Ask(Question::Plan),
            Answer::Plan(plan) => {
                self.plan = plan.steps;
                self.begin_step();
            }
            Answer::Tests(reply) => {
                self.progress.retired.extend(reply.retired);
                let request = reply.untestable.map(|reason| ArbiterRequest::Untestable { reason });
                self.after_edit(Role::TestWriter, call.tree_after, reply.summary, request);
            }
            Answer::Exam => {
                self.progress.work.held_out = HeldOutState::Held;
                self.after_tests();
            }
            Answer::Code(reply) => {
                let coders_reason = &mut self.progress.exceptions.coders_reason;
                *coders_reason = reply.exception.or(coders_reason.take());
                let request = reply
                    .dispute
                    .map(|it| ArbiterRequest::Dispute { test: it.test, reason: it.reason });
                self.after_edit(Role::Coder, call.tree_after, reply.summary, request);
                if let Some(why) = reply.blocked {
                    self.reject(
                        format!("the coder says that it is blocked: {why}"),
                        turn_of(Role::Coder),
                    );
                }
            }
            Answer::Ruling(ruling) => self.after_ruling(ruling),
            Answer::Advice(advice) => {
                self.progress.work.advice = Some(advice);
                self.stage = turn_of(Role::Coder);
            }
            Answer::Review(review) => {
                self.progress.assessment.review = Some(review);
                self.weigh_reviews();
            }
            Answer::Audit(audit) => {
                self.progress.assessment.audit = Some(audit);
                self.weigh_reviews();
            }
        }
    }

    pub(super) fn reject(&mut self, reason: String, retry: Stage) {
        self.stage = Stage::Reject { reason, retry: Box::new(retry) };
    }
}
