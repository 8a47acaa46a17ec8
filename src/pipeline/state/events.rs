//! The fold: hands each event to the code that records its facts, and then advances the stage.

use super::{HeldOutState, OutdatedSetup, Stage, State, Trigger};
use crate::config::Role;
use crate::pipeline::{CallRecord, Event, JournalEntry, RunEnding, RunOutcome};
use crate::roles::{Answer, Route};

impl State {
    /// Folds one entry of the journal into the state.
    pub fn apply(&mut self, entry: &JournalEntry) {
        self.spending.apply(entry);
        // A notice belongs to the run, whichever racer gave it.
        if let Some(racer) = entry.racer
            && !matches!(entry.event, Event::Notice { .. })
        {
            self.running.clear();
            return self.apply_to_racer(racer, entry);
        }
        self.note_who_is_running(&entry.event);
        self.note_sessions(&entry.event);
        match entry.event.clone() {
            Event::Started(start) => {
                self.own_commits.push(start.base.clone());
                self.started_at = entry.at;
                self.pause_after = start.pause_after;
                self.start = start;
                self.inherit();
            }
            // One `resume` can ask for several things, and advances the stage after each.
            Event::Resumed(resume) => {
                self.callable_agents = None;
                self.after_resume(resume);
            }
            Event::Replied(reply) => {
                self.replied_at = entry.at;
                self.replies.push(reply);
            }
            Event::RunnerChosen { commands, one_file_commands } => {
                (self.test_commands, self.one_file_commands) = (commands, one_file_commands);
            }
            Event::Agents { recipients } => {
                self.callable_agents = Some(recipients.into_iter().map(|it| it.agent).collect());
            }
            Event::Finished(standing) => self.standing = Some(standing),
            Event::Notice { message, backup_location } if !self.notices.contains(&message) => {
                self.backup_locations.extend(backup_location);
                self.notices.push(message);
            }
            Event::Ended(ending) => self.after_ending(ending),
            Event::Published { url } => self.published = Some((self.tip().0.clone(), url)),
            event => {
                let trigger = self.after_stage(event);
                self.advance(trigger);
            }
        }
    }

    /// Records the facts of an event that ends a stage, and returns what it means for the next
    /// stage.
    fn after_stage(&mut self, event: Event) -> Trigger {
        match event {
            Event::Called(call) => self.after_call(call),
            Event::TestsLoaded { commands } => self.after_tests_loaded(commands),
            Event::Baseline { commands, one_file_commands, failures, .. } => {
                self.one_file_commands = one_file_commands;
                self.after_baseline(commands, failures)
            }
            Event::Screened(screening) => self.after_screening(screening),
            Event::RedPreviewed { tree, preview, has_source } => {
                self.after_red_preview(tree, preview, has_source)
            }
            Event::ProofFinished { tree, proof, .. } => self.after_proof(tree, proof),
            Event::HeldOutTestsRan { tree, files, failure } => {
                self.after_held_out(tree, files, failure)
            }
            Event::Raced { standings } => self.after_race(standings),
            Event::Committed { commit } => self.after_commit(commit),
            Event::Reworded { commits } => self.after_rewording(commits),
            Event::Analysed { analysis, test_files, allowed, is_coder_first } => {
                self.progress.assessment.is_coder_first = is_coder_first;
                self.progress.evidence.note_allowed(allowed);
                self.after_analysis(analysis, test_files)
            }
            Event::Mutated(mutants) => {
                self.progress.assessment.mutants = Some(mutants);
                Trigger::ChecksPassed
            }
            Event::LinesProved { tree, lines, requirements } => {
                self.after_line_proof(tree, lines, requirements)
            }
            Event::GapTestsDropped { reason } => self.after_gap_tests_dropped(&reason),
            Event::Formatted { tree, frozen_tree, unformatted } => {
                self.after_formatting(tree, frozen_tree, unformatted)
            }
            Event::Edited { tree, frozen_tree } => self.after_users_edit(tree, frozen_tree),
            _ => Trigger::Nothing,
        }
    }

    fn after_ending(&mut self, ending: RunEnding) {
        if ending.outcome == RunOutcome::Paused && self.pause_due().is_some() {
            self.dialogue.paused_after = self.pause_after.take();
        }
        if ending.outcome.is_final() {
            self.renew_questions();
        }
        if ending.outcome == RunOutcome::Accepted {
            self.was_accepted = true;
            self.note_sync_commits();
            self.progress.accepted_commits = self.progress.commits.len();
            // The branch has moved on, so git may discard the tree that a follow-up started from.
            self.progress.follow_up = None;
        }
        self.ending = Some(ending);
    }

    fn note_who_is_running(&mut self, event: &Event) {
        match event {
            Event::Began { role, .. } => {
                // The set-up has no event for its end, and only the baseline runs beside a call.
                if !self.is_baseline_due {
                    self.running.remove(&Role::TestRun);
                }
                self.running.insert(*role, None);
            }
            Event::Spawned { role, pid } => drop(self.running.insert(*role, Some(*pid))),
            Event::Replied(reply) => drop(self.running.insert(reply.header.role, None)),
            Event::Called(call) => drop(self.running.remove(&call.header.role)),
            Event::RunnerChosen { .. } => {}
            Event::Baseline { .. } => drop(self.running.remove(&Role::TestRun)),
            Event::Notice { .. } | Event::Waiting { .. } | Event::TestsLoaded { .. } => {}
            _ => self.running.clear(),
        }
    }

    fn after_baseline(&mut self, commands: Vec<String>, failures: Vec<String>) -> Trigger {
        self.test_commands = commands;
        self.old_failures = failures;
        if self.start.blocks_old_failures && !self.old_failures.is_empty() {
            return Trigger::BaselineBlocked;
        }
        self.outdated = OutdatedSetup::Nothing;
        self.is_baseline_due = false;
        // The run is further on if its reading roles began early, or if new settings had the
        // baseline measured again.
        if *self.stage() == Stage::Baseline {
            self.leave_baseline_stage()
        } else {
            Trigger::Nothing
        }
    }

    pub(super) fn leave_baseline_stage(&mut self) -> Trigger {
        if let Some(trigger) = self.begin_sync() {
            return trigger;
        }
        match self.start.route {
            Some(route) => self.take_route(route),
            None => Trigger::BaselineMeasured,
        }
    }

    /// Sets the route, and drops any plan that was made for another.
    pub(super) fn take_route(&mut self, route: Route) -> Trigger {
        self.route = Some(route);
        self.plan.clear();
        Trigger::RouteChosen
    }

    fn after_call(&mut self, call: CallRecord) -> Trigger {
        let asked = self.after_remarks(&call);
        let CallRecord { header, answer, tree_after, failure, .. } = call;
        self.note_failure_in_gap_round(failure.as_ref());
        self.replies.retain(|reply| reply.header.role != header.role);
        *self.progress.calls.entry((header.step, header.role)).or_default() += 1;
        let Some(answer) = answer.filter(|_| asked.is_none()) else {
            return asked.unwrap_or(Trigger::Nothing);
        };
        self.progress.last_agents.insert(header.role, header.agent);
        match answer {
            Answer::Triage(triage) => {
                self.requirements = triage.requirements;
                self.take_route(triage.route)
            }
            Answer::Research => Trigger::Researched,
            Answer::Design => Trigger::Designed,
            Answer::Plan(plan) => {
                self.plan = plan.steps;
                Trigger::Planned
            }
            Answer::Tests(reply) => self
                .after_answers(Role::TestWriter, &reply.answers, &tree_after)
                .unwrap_or_else(|| self.after_tests(reply, tree_after)),
            Answer::HeldOutTests => {
                self.progress.work.held_out = HeldOutState::Hidden;
                Trigger::TestsReady
            }
            Answer::Code(reply) => self
                .after_answers(Role::Coder, &reply.answers, &tree_after)
                .unwrap_or_else(|| self.after_code(reply, tree_after)),
            Answer::Ruling(ruling) => self.after_ruling(ruling),
            Answer::FailureNotes(failure_notes) => {
                self.progress.work.failure_notes = Some(failure_notes);
                Trigger::SentTo(Role::Coder)
            }
            Answer::Review(review) => {
                self.progress.assessment.review = Some(review);
                Trigger::Reviewed
            }
            Answer::Audit(audit) => {
                self.progress.assessment.audit = Some(audit);
                Trigger::Reviewed
            }
        }
    }
}
