//! How each event moves a run on. Nothing here touches a file, a process or the clock.

use super::event::{CallRecord, Entry, Event, Outcome, Screening};
use super::state::{Commit, Judgement, Progress, Stage, State, Work};
use crate::config::Role;
use crate::gates::analysis::{Analysis, Finding};
use crate::gates::proof::{Fault, FirstLook, Objection, Proof, Retirement, Verdict};
use crate::roles::{Answer, Complaint, Petition, Question, Route, Ruling, StepKind};
use crate::workspace::{CommitId, TreeId};

/// A complaint, and who has to answer it.
type Blame = (Role, Complaint);

impl State {
    pub(super) fn apply(&mut self, entry: &Entry) {
        self.ledger.apply(entry);
        match &entry.event {
            Event::Began { role, .. } => drop(self.running.insert(*role, None)),
            Event::Spawned { role, pid } => drop(self.running.insert(*role, Some(*pid))),
            Event::Called(call) => drop(self.running.remove(&call.role)),
            Event::Notice { .. } | Event::Waiting { .. } => {}
            _ => self.running.clear(),
        }
        match entry.event.clone() {
            Event::Started(start) => {
                self.progress.tree = start.base_tree.clone();
                self.own_commits.push(start.base.clone());
                (self.started_at, self.pause_after) = (entry.at, start.pause_after);
                self.start = start;
            }
            Event::Resumed(resume) => self.after_resume(resume),
            Event::Called(call) => self.after_call(call),
            Event::Baseline { commands, failures, .. } => self.after_baseline(commands, failures),
            Event::Screened(screening) => self.after_screening(screening),
            Event::Red { tree, look, has_source } => self.after_red(tree, &look, has_source),
            Event::Green { tree, verdict, .. } => self.after_green(tree, verdict),
            Event::Committed { commit } => self.after_commit(commit),
            Event::Analysed { analysis, test_files } => self.after_analysis(analysis, test_files),
            Event::Edited { tree } => self.after_users_edit(tree),
            Event::Notice { message } if !self.notices.contains(&message) => {
                self.notices.push(message)
            }
            Event::Ended(ending) => {
                if ending.state == Outcome::Paused && self.pause_due().is_some() {
                    self.pause_after = None;
                }
                self.ending = Some(ending);
            }
            Event::Published { url } => self.published = Some((self.tip().0.clone(), url)),
            Event::Began { .. }
            | Event::Spawned { .. }
            | Event::Waiting { .. }
            | Event::Notice { .. } => {}
        }
    }

    fn after_baseline(&mut self, commands: Vec<String>, failures: Vec<String>) {
        (self.test_commands, self.old_failures) = (commands, failures);
        if self.start.blocks_old_failures && !self.old_failures.is_empty() {
            let reason = "tests fail before any change, and tests.known_failures is \"block\"";
            return self.reject(reason.into(), Stage::Baseline);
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
                let petition = reply.untestable.map(|reason| Petition::Untestable { reason });
                self.after_edit(Role::TestWriter, call.tree_after, reply.summary, petition);
            }
            Answer::Code(reply) => {
                let petition =
                    reply.dispute.map(|it| Petition::Dispute { test: it.test, reason: it.reason });
                self.after_edit(Role::Coder, call.tree_after, reply.summary, petition);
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
                self.progress.judgement.review = Some(review);
                self.weigh_reviews();
            }
            Answer::Audit(audit) => {
                self.progress.judgement.audit = Some(audit);
                self.weigh_reviews();
            }
        }
    }

    pub(super) fn begin_step(&mut self) {
        let step = self.step();
        let has_writer = step.kind == StepKind::Behavior;
        let waiver = (step.kind == StepKind::Refactor).then(|| match self.step_count() {
            1 => "the change is a refactor".to_owned(),
            _ => format!("step {} is a refactor", self.step_number()),
        });
        let approved = self.progress.tree.clone();
        self.progress.work = Work { approved, has_writer, waiver, ..Work::default() };
        self.progress.last_setback = None;
        self.stage = turn_of(if has_writer { Role::TestWriter } else { Role::Coder });
        if self.progress.steps_done == 0 {
            self.before_coder = (!has_writer).then(|| self.progress.clone());
        }
    }

    fn after_edit(
        &mut self,
        role: Role,
        tree: TreeId,
        summary: String,
        petition: Option<Petition>,
    ) {
        self.progress.tree = tree;
        let work = &mut self.progress.work;
        *work.attempts.entry(role).or_default() += 1;
        work.complaints.remove(&role);
        work.has_writer |= role == Role::TestWriter;
        work.coder_is_due &= role != Role::Coder;
        (work.last_editor, work.explanation, work.petition) = (Some(role), Some(summary), petition);
        work.advice = None;
        self.stage = Stage::Screen(role);
    }

    fn after_screening(&mut self, Screening { role, secrets, frozen, put_back }: Screening) {
        if !secrets.is_empty() {
            self.send_back(secrets.iter().map(|secret| (role, secret.into())).collect());
        } else if !frozen.is_empty() {
            self.progress.work.put_back = put_back;
            self.stage = Stage::Arbitrate(Petition::Edit { role, files: frozen });
        } else {
            self.hand_in(role);
        }
    }

    /// The role's edit is within the rules, so the tests get their say.
    fn hand_in(&mut self, role: Role) {
        let Progress { work, tree, .. } = &mut self.progress;
        if role == Role::TestWriter {
            work.approved = tree.clone();
        }
        self.stage = match work.petition.take() {
            // No ruling could help: without waivers, only a change with no source can pass.
            Some(Petition::Untestable { reason }) if !self.start.allows_waivers => {
                return self.waive(&reason);
            }
            Some(petition) => Stage::Arbitrate(petition),
            None if role == Role::Coder => Stage::Green,
            None if work.is_revision || work.waiver.is_some() => return self.after_tests(false),
            None => Stage::Red,
        };
    }

    fn waive(&mut self, reason: &str) {
        self.progress.work.waiver = Some(format!("the change is untestable: {reason}"));
        self.after_tests(false);
    }

    fn after_ruling(&mut self, ruling: Ruling) {
        let Stage::Arbitrate(petition) = self.stage.clone() else { return };
        let (role, Ruling { granted, reason }) = (petition.petitioner(), ruling.clone());
        self.progress.rulings.push((petition.clone(), ruling));
        let Progress { work, tree, retired, .. } = &mut self.progress;
        if !granted {
            let mut refusal = format!("the arbiter refused {petition}");
            if matches!(petition, Petition::Edit { .. }) {
                *tree = work.put_back.clone();
                refusal += ", which was undone";
            }
            work.complaints.entry(role).or_default().push(Complaint::new(refusal, reason));
            return self.hand_in(role);
        }
        match petition {
            Petition::Edit { files, .. } => {
                work.approved = tree.clone();
                let leave = |test| Retirement { test, reason: reason.clone(), whole_file: true };
                retired.extend(files.into_iter().map(leave));
                self.hand_in(role);
            }
            Petition::Untestable { reason } => self.waive(&reason),
            Petition::Dispute { test, reason: case } => {
                // A wrong test costs neither role an attempt, as often as attempts are allowed.
                if work.disputes_upheld < self.start.max_iterations {
                    work.disputes_upheld += 1;
                    work.attempts.values_mut().for_each(|count| *count = count.saturating_sub(1));
                }
                let detail = format!("The coder: {case}\nThe arbiter: {reason}");
                self.send_back(vec![(
                    Role::TestWriter,
                    Complaint::new(format!("{test} is wrong"), detail),
                )]);
            }
        }
    }

    fn after_red(&mut self, tree: TreeId, look: &FirstLook, has_source: bool) {
        self.progress.work.approved = tree.clone();
        self.progress.tree = tree;
        if !look.objections.is_empty() {
            return self.send_back(
                look.objections.iter().map(|it| (Role::TestWriter, it.into())).collect(),
            );
        }
        self.progress.work.red = look.red.iter().map(Complaint::from).collect();
        self.after_tests(has_source && !look.red.is_empty());
    }

    /// Where the code may be there already, the tests are asked before a coder is paid.
    fn after_tests(&mut self, ran_ahead: bool) {
        let work = &self.progress.work;
        let has_code = ran_ahead || !self.is_before_coder();
        if self.before_coder.is_none() {
            self.before_coder = Some(self.progress.clone());
        }
        let can_try = self.has_attempts_left(Role::Coder);
        self.stage = match can_try && (work.coder_is_due || !has_code) {
            true => turn_of(Role::Coder),
            false => Stage::Green,
        };
    }

    fn after_green(&mut self, tree: TreeId, Verdict { objections, evidence }: Verdict) {
        self.progress.tree = tree;
        if objections.is_empty() {
            self.progress.work.complaints.clear();
            self.progress.work.evidence = evidence;
            self.stage = Stage::Commit;
            return;
        }
        if self.is_before_coder() && objections.iter().all(|it| it.fault.is_test_failure()) {
            self.progress.work.red = objections.iter().map(Complaint::from).collect();
            self.stage = turn_of(Role::Coder);
            return;
        }
        self.send_back(objections.iter().map(|it| (self.who_answers_for(it), it.into())).collect());
        let has_failed = objections.iter().any(|objection| objection.fault.is_test_failure());
        if has_failed
            && self.stage == turn_of(Role::Coder)
            && self.progress.work.last_editor == Some(Role::Coder)
        {
            self.stage = Stage::Ask(Question::Advice);
        }
    }

    fn who_answers_for(&self, objection: &Objection) -> Role {
        let work = &self.progress.work;
        // This is how a chore that touches source becomes a fix.
        let lacks_tests =
            matches!(objection.fault, Fault::NeverRed | Fault::NoTests) && work.waiver.is_none();
        match lacks_tests || (work.has_writer && objection.fault.is_in_tests()) {
            true => Role::TestWriter,
            false => Role::Coder,
        }
    }

    fn has_attempts_left(&self, role: Role) -> bool {
        self.progress.work.attempts.get(&role).is_none_or(|&made| made < self.start.max_iterations)
    }

    /// Gives the next turn to the first role that is blamed, unless that is hopeless.
    fn send_back(&mut self, blames: Vec<Blame>) {
        let role = blames.iter().map(|(role, _)| *role).min().unwrap_or(Role::Coder);
        let subjects: Vec<String> = blames.iter().map(|(_, it)| it.what.clone()).collect();
        let Progress { work, tree, last_setback, .. } = &mut self.progress;
        work.coder_is_due = blames.iter().any(|(role, _)| *role == Role::Coder);
        for (role, complaint) in blames {
            let complaints = work.complaints.entry(role).or_default();
            complaints.retain(|earlier| earlier.what != complaint.what);
            complaints.push(complaint);
        }
        let setback = (work.last_editor == Some(role)).then(|| (role, tree.clone(), subjects));
        let is_repeated = setback.is_some() && setback == *last_setback;
        *last_setback = setback;
        self.stage = turn_of(role);
        if !self.has_attempts_left(role) {
            let attempts = crate::text::count(self.start.max_iterations as usize, "attempt");
            self.reject(
                format!("a gate still objects after the {role}'s {attempts}"),
                turn_of(role),
            );
        } else if is_repeated {
            self.give_up_on_agent(role);
        }
    }

    fn give_up_on_agent(&mut self, role: Role) {
        let reason = format!("the {role} handed in the same tree with the same failures twice");
        let agent = self.progress.last_agents.get(&role).cloned();
        self.progress.stuck.extend(agent.map(|agent| (role, agent)));
        self.progress.last_setback = None;
        match self.agents_for(role).first() {
            Some(next) => self.notices.push(format!("{reason}, so {next} takes over")),
            None => self.reject(reason, turn_of(role)),
        }
    }

    fn reject(&mut self, reason: String, retry: Stage) {
        self.stage = Stage::Reject { reason, retry: Box::new(retry) };
    }

    fn after_commit(&mut self, id: CommitId) {
        self.own_commits.push(id.clone());
        let (step, is_new) = (self.commit_subject(), id != *self.tip().0);
        let kept = self.commits_kept();
        let progress = &mut self.progress;
        let mut evidence = std::mem::take(&mut progress.work.evidence);
        if is_new {
            progress.commits.truncate(kept);
            progress.commits.push(Commit { id, tree: progress.tree.clone(), step });
        }
        if progress.work.is_revision {
            // The whole change was proved anew, but that does not prove a step that was waived.
            if progress.evidence.proof == Some(Proof::Waived)
                && evidence.proof == Some(Proof::RedGreen)
            {
                (evidence.proof, evidence.waivers) =
                    (Some(Proof::Waived), progress.evidence.waivers.clone());
            }
            progress.evidence = evidence;
        } else {
            progress.evidence.extend(evidence);
            progress.steps_done += 1;
        }
        progress.judgement = Judgement::default();
        match self.progress.steps_done < self.step_count() {
            true => self.begin_step(),
            false => self.stage = Stage::Analyse,
        }
    }

    /// How many commits stay below the next one. A revision takes the place of the last.
    pub(super) fn commits_kept(&self) -> usize {
        let Progress { work, must_squash, commits, .. } = &self.progress;
        match (work.is_revision, must_squash) {
            (false, _) => commits.len(),
            (true, false) => commits.len().saturating_sub(1),
            (true, true) => 0,
        }
    }

    pub(super) fn commit_subject(&self) -> crate::roles::Step {
        match self.progress.commits.get(self.commits_kept()..).unwrap_or_default() {
            [] => self.step(),
            [replaced] => replaced.step.clone(),
            _ => crate::roles::Step { title: self.start.title.clone(), ..Default::default() },
        }
    }

    fn after_analysis(&mut self, analysis: Analysis, test_files: Vec<String>) {
        let blocking: Vec<Finding> =
            analysis.findings().filter(|it| it.blocking).cloned().collect();
        self.progress.judgement.analysis = Some(analysis);
        self.progress.judgement.test_files = test_files;
        if blocking.is_empty() {
            self.stage = Stage::Review;
            return self.weigh_reviews();
        }
        self.progress.must_squash |= blocking.iter().any(Finding::is_secret);
        self.progress.failed_analyses += 1;
        let blames =
            blocking.iter().map(|it| (self.author_of(it.file.as_deref()), Complaint::new(it, "")));
        self.revise(blames.collect(), self.progress.failed_analyses, "the analysers still object");
    }

    pub(super) fn weigh_reviews(&mut self) {
        if !self.open_reviews().is_empty() {
            return;
        }
        let Judgement { review, audit, .. } = &self.progress.judgement;
        let mut blames = Vec::new();
        for (role, review) in [(Role::Reviewer, review), (Role::Security, audit)] {
            let Some(review) = review.as_ref().filter(|review| review.blocks()) else { continue };
            let blocking = review.findings.iter().filter(|finding| finding.blocks());
            blames.extend(
                blocking.map(|it| (self.author_of(it.file.as_deref()), Complaint::new(it, ""))),
            );
            if review.findings.is_empty() {
                blames.push((
                    Role::Coder,
                    Complaint::new(format!("the {role} role asks for changes"), &review.summary),
                ));
            }
        }
        if blames.is_empty() {
            self.stage = Stage::Accept;
            return;
        }
        self.progress.failed_reviews += 1;
        self.revise(blames, self.progress.failed_reviews, "the review still objects");
    }

    /// An agent may give a path from the project's folder, or an absolute one.
    fn author_of(&self, file: Option<&str>) -> Role {
        let file = std::path::Path::new(file.unwrap_or("/").trim_start_matches("./"));
        let is_it = |test: &String| {
            file.ends_with(test)
                || (file.file_name().is_some() && std::path::Path::new(test).ends_with(file))
        };
        match self.has_test_writer() && self.progress.judgement.test_files.iter().any(is_it) {
            true => Role::TestWriter,
            false => Role::Coder,
        }
    }

    pub(super) fn has_test_writer(&self) -> bool {
        self.progress.last_agents.contains_key(&Role::TestWriter)
    }

    fn revise(&mut self, blames: Vec<Blame>, round: u32, objection: &str) {
        self.begin_revision();
        self.send_back(blames);
        if round >= self.start.max_iterations && matches!(self.stage, Stage::Ask(_)) {
            let rounds = crate::text::count(round as usize, "round");
            self.reject(format!("{objection} after {rounds}"), self.stage.clone());
        }
    }

    /// The work in hand becomes the whole change, to be proved again from the base.
    pub(super) fn begin_revision(&mut self) {
        let has_writer = self.has_test_writer();
        let Progress { work, evidence, tree, .. } = &mut self.progress;
        let is_waived = evidence.proof == Some(Proof::Waived) && evidence.red_green.is_empty();
        *work = Work {
            is_revision: true,
            approved: tree.clone(),
            has_writer,
            waiver: is_waived.then(|| evidence.waivers.join("; ")),
            last_editor: work.last_editor,
            ..Work::default()
        };
        self.stage = Stage::Green;
    }
}

pub(super) fn turn_of(role: Role) -> Stage {
    Stage::Ask(if role == Role::TestWriter { Question::Tests } else { Question::Code })
}
