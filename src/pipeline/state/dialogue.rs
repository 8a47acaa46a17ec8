//! The rules for a role's questions to the user, and the record of what was decided.
//!
//! A question leaves the stage as it is. The engine pauses while one is open, and the same role
//! then has its turn again, with the question and its answer among the user's notes.

use std::collections::BTreeMap;

use super::decision::Decision;
use super::{State, Trigger};
use crate::config::Role;
use crate::pipeline::{CallRecord, Resumption};
use crate::roles::{Answer, Remarks};
use crate::text;

/// How often one role may put a question to the user in one step. After that it has to decide.
const MOST_QUESTIONS: u32 = 3;
/// How often in a row an agent is told to decide, before it is given up.
const MOST_REFUSALS: u32 = 2;

/// What the roles and the user have said to each other.
#[derive(Debug, Clone, Default)]
pub struct Dialogue {
    /// The question that waits for the user, and the role that asks it.
    open: Option<(Role, String)>,
    pub(super) decisions: Vec<Decision>,
    /// How many questions were put to the user, by step and role.
    asked: BTreeMap<(u32, Role), u32>,
    /// How many questions in a row have been left to the role that asked them.
    refusals: u32,
    /// The questions that have been left to their role since any role last did its work.
    left_open: Vec<(Role, String)>,
    /// The design and the steps as the user left them when they asked for new ones.
    earlier_plan: Option<String>,
    /// The role after which the run is paused, if `--pause-after` has paused it.
    pub(super) paused_after: Option<Role>,
}

impl State {
    /// The question that the run waits for an answer to, and the role that asks it. The questions
    /// of several racers count as one, and none counts once a racer has won.
    pub fn open_question(&self) -> Option<(Role, String)> {
        let racers = || self.racer_states.values();
        let has_winner = racers().flat_map(|it| &it.standing).any(|it| it.failure.is_none());
        let states = [self].into_iter().chain(racers().filter(|_| !has_winner));
        let mut open: Vec<_> = states.filter_map(|it| it.dialogue.open.as_ref()).collect();
        open.dedup();
        let questions: Vec<&str> = open.iter().map(|(_, question)| question.as_str()).collect();
        Some((open.first()?.0, questions.join("\n")))
    }

    /// Whether a question of this role would be put to the user.
    pub fn may_ask(&self, role: Role) -> bool {
        let asked = self.dialogue.asked.get(&(self.step_number(), role));
        !self.start.assumes && asked.is_none_or(|&asked| asked < MOST_QUESTIONS)
    }

    /// Whether the last reply was a question, which its role was then told to decide by itself.
    pub fn was_told_to_decide(&self) -> bool {
        self.dialogue.refusals > 0
    }

    /// Whether `--pause-after planner` has paused the run.
    pub fn is_paused_at_plan(&self) -> bool {
        self.dialogue.paused_after == Some(Role::Planner)
    }

    /// The user's notes for a role. One that plans anew also gets the plan that the user has read,
    /// so that their edits of it are not lost.
    pub fn guidance_for(&self, role: Role) -> Vec<String> {
        let is_planning = matches!(role, Role::Architect | Role::Planner);
        let earlier = self.dialogue.earlier_plan.iter().filter(|_| is_planning).map(|plan| {
            format!(
                "This is the earlier plan, with any edits that the user has made by hand. Keep \
                 all of it that their notes do not change.\n\n{plan}"
            )
        });
        earlier.chain(self.guidance.iter().cloned()).collect()
    }

    /// Records a call's remarks. Returns a trigger if the call only asks, so that its role has the
    /// turn again, and `None` if its answer is to be taken.
    pub(super) fn after_remarks(&mut self, call: &CallRecord) -> Option<Trigger> {
        let (role, Remarks { question, assumptions }) = (call.header.role, call.remarks.clone());
        for text in assumptions {
            self.note_decision(Decision::Assumed { role, text });
        }
        let Some(question) = question else {
            return call.answer.as_ref().and_then(|_| self.end_asking(role));
        };
        self.progress.last_agents.insert(role, call.header.agent.clone());
        self.keep_edits_beside_question(call);
        if self.may_ask(role) {
            *self.dialogue.asked.entry((self.step_number(), role)).or_default() += 1;
            self.dialogue.open = Some((role, question));
            return Some(Trigger::Nothing);
        }
        let is_repeated = self.was_told_to_decide();
        self.leave_to_role(role, question.clone());
        if is_repeated && self.progress.work.tree_before_question.is_some() {
            // There is work to judge, whatever its author still wonders about.
            return self.end_asking(role);
        }
        if self.dialogue.refusals <= MOST_REFUSALS {
            return Some(Trigger::Nothing);
        }
        self.dialogue.refusals = 0;
        let question = text::headline(&question.replace('\n', " "), 300);
        Some(self.give_up_on_agent(
            role,
            format!("{} asks instead of deciding: {question}", role.in_sentence()),
        ))
    }

    /// Makes the edits that came with a question the start of the role's next turn. They are
    /// screened with that turn's edits, since the frozen tree stays as it is.
    fn keep_edits_beside_question(&mut self, call: &CallRecord) {
        if let Some(Answer::Tests(reply)) = &call.answer {
            self.note_covers(&reply.covers);
            let retired = reply.retired.iter().filter(|_| self.progress.lines.round.is_none());
            self.progress.retired.extend(Vec::from_iter(retired.cloned()));
        }
        if call.header.role.edits_files() && call.tree_after != self.progress.tree {
            let before = std::mem::replace(&mut self.progress.tree, call.tree_after.clone());
            let work = &mut self.progress.work;
            work.tree_before_question.get_or_insert(before);
            // Whichever way the user steers the run from here, these two lead it to a screening.
            work.last_editor = Some(call.header.role);
            work.attempts.entry(call.header.role).or_default();
        }
    }

    /// Has the answer that follows count as one turn with the questions before it.
    fn end_asking(&mut self, role: Role) -> Option<Trigger> {
        self.dialogue.refusals = 0;
        self.dialogue.left_open.clear();
        let before = self.progress.work.tree_before_question.take();
        // The answer of these roles brings the new tree, and a gap round compares it with this one.
        if let Some(before) = before.filter(|_| matches!(role, Role::TestWriter | Role::Coder)) {
            self.progress.tree = before;
        }
        None
    }

    /// Tells the roles that a question will get no answer.
    fn leave_to_role(&mut self, role: Role, question: String) {
        self.dialogue.refusals += 1;
        self.dialogue.left_open.push((role, question.clone()));
        let asker = role.as_subject();
        let note = format!(
            "{asker} asked:\n{question}\n\nNobody can answer. {asker} is to choose what \
             fits the task best, do its work, and say what it assumed."
        );
        if !self.guidance.contains(&note) {
            self.guidance.push(note);
        }
        self.note_decision(Decision::Unanswered { role, question });
    }

    fn note_decision(&mut self, decision: Decision) {
        if !self.dialogue.decisions.contains(&decision) {
            self.dialogue.decisions.push(decision);
        }
    }

    /// Settles any open question by what `resume` was given. A note that answers one gets the
    /// question added, so that no prompt has the one without the other.
    pub(super) fn resume_dialogue(&mut self, resume: &mut Resumption) {
        if self.dialogue.paused_after.take() == Some(Role::Planner) {
            let note = resume.note.clone().map(Decision::NoteOnPlan);
            let edit = resume.plan.as_ref().map(|_| Decision::PlanEdited);
            edit.into_iter().chain(note).for_each(|it| self.note_decision(it));
        }
        if let Some(note) = &mut resume.note
            && let Some((role, question)) = self.open_question().or_else(|| self.reopen_questions())
        {
            let asker = role.as_subject();
            let both = format!("{asker} asked:\n{question}\n\nThe user answered:\n{note}");
            let answer = std::mem::replace(note, both);
            let answered = Decision::Answered { role, question, answer };
            self.with_racers(&|state| {
                state.dialogue.open = None;
                state.note_decision(answered.clone());
            });
        }
        self.with_racers(&|state| {
            state.start.assumes |= resume.assumes;
            if let Some((role, question)) = state.dialogue.open.take_if(|_| resume.assumes) {
                state.leave_to_role(role, question);
            }
        });
        if let Some(from) = resume.from {
            let Dialogue { mut decisions, .. } = std::mem::take(&mut self.dialogue);
            decisions.retain(|it| it.assuming_role().is_none_or(|role| role < from));
            self.dialogue.decisions = decisions;
            self.dialogue.earlier_plan = resume.earlier_plan.take();
        }
    }

    /// The questions that a run was rejected over, since their role would not decide them. They no
    /// longer count as left to that role, because the user's note is their answer.
    fn reopen_questions(&mut self) -> Option<(Role, String)> {
        self.stage().retry()?;
        let mut left = std::mem::take(&mut self.dialogue.left_open);
        left.dedup();
        for (role, question) in left.iter().cloned() {
            let unanswered = Decision::Unanswered { role, question };
            self.dialogue.decisions.retain(|it| *it != unanswered);
        }
        let questions = Vec::from_iter(left.iter().map(|(_, question)| question.as_str()));
        Some((left.last()?.0, questions.join("\n")))
    }

    /// Lets every role ask again, for the work that may follow a verdict.
    pub(super) fn renew_questions(&mut self) {
        self.dialogue.asked.clear();
    }

    fn with_racers(&mut self, change: &dyn Fn(&mut Self)) {
        change(self);
        self.racer_states.values_mut().for_each(change);
    }
}
