//! The content of a report, before it is rendered as Markdown or HTML. Every string in it is plain
//! text.

use serde::Serialize;

use super::event_lines::describe_event;
use super::opening::DescribedCommit;
use super::reading_list::ReadingList;
use super::terminal::symbol_of;
use super::{figures, summary};
use crate::config::HumanDuration;
use crate::error::Result;
use crate::pipeline::{Event, Run, Spending, State};
use crate::proof::{CheckedRequirement, Statement};
use crate::text;

/// The most bytes of one text.
const TEXT_LIMIT: usize = 8000;
/// The most characters of one decision.
const DECISION_LIMIT: usize = 1500;
/// The most items of one list.
const ITEMS_LIMIT: usize = 50;

/// The content of a run's report, from which both the Markdown and the HTML are made.
#[derive(Debug, Serialize)]
pub struct RunReport {
    pub(super) title: String,
    /// What changed and why, if the run is accepted.
    pub(super) changes: Vec<DescribedCommit>,
    /// The answers, the assumptions and the exceptions that the result rests on.
    pub(super) decisions: Vec<String>,
    pub(super) verdict: ReportStatement,
    /// The question that the run waits for an answer to.
    pub(super) question: Option<String>,
    /// What the line proof left unproved, if anything.
    pub(super) to_read: Option<ReadingList>,
    pub(super) task: String,
    /// The titles of the steps.
    pub(super) plan: Vec<String>,
    /// The count of the requirements that are met, and then each requirement with its tests.
    pub(super) requirements: Vec<ReportStatement>,
    pub(super) evidence: Vec<ReportStatement>,
    /// The heading and the text of each review.
    pub(super) reviews: Vec<(&'static str, String)>,
    pub(super) notices: Vec<String>,
    /// The rows of the table of costs. The first holds the headings.
    pub(super) cost: Vec<[String; 6]>,
    /// The names and values that identify the run, such as its id and its base.
    pub(super) identity: Vec<(&'static str, String)>,
    pub(super) timeline: Vec<TimelineEntry>,
}

/// A [`Statement`] that is cut to size, with the symbol and the CSS class of its mark.
#[derive(Debug, Serialize)]
pub(super) struct ReportStatement {
    pub symbol: char,
    /// The CSS class.
    pub tone: String,
    pub text: String,
    pub items: Vec<String>,
}

/// One bar of the HTML report's timeline.
#[derive(Debug, Serialize)]
pub(super) struct TimelineEntry {
    label: &'static str,
    point: ReportStatement,
    aside: Option<String>,
    /// Where the bar starts, in percent of the time that the run worked.
    start: f64,
    /// How long the bar is, in the same unit.
    length: f64,
}

impl RunReport {
    pub fn of(run: &Run) -> Result<Self> {
        let state = &run.state;
        let assessment = &state.progress.assessment;
        let (mark, word, rest) = summary::verdict(run);
        let reviews = [("Review", &assessment.review), ("Security audit", &assessment.audit)];
        let reviews = reviews.into_iter().filter_map(|(heading, review)| {
            Some((heading, bounded(&review.as_ref()?.to_string()))).filter(|it| !it.1.is_empty())
        });
        let suspicions = state.progress.evidence.suspicions.iter();
        let notices =
            state.notices.iter().chain(suspicions.filter(|_| assessment.lines.is_none())).cloned();
        let by_role =
            state.spending.by_role.iter().map(|(role, spending)| cost_row(role.name(), spending));
        let headings = ["Role", "Agent", "Calls", "Time", "Tokens", "Cost"].map(String::from);
        let mut total = cost_row("total", &state.spending.total);
        total[1] = String::new();
        total[3] = HumanDuration(state.spending.time).to_string();
        let lines = run.line_proof().unwrap_or_default();
        let to_read = ReadingList::of(&lines);
        // If there is a list to read, the count stands above it.
        let of_lines = lines.statements().into_iter().skip(to_read.is_some().into());
        let evidence = of_lines.chain(summary::statements(state));
        Ok(Self {
            title: state.start.title.clone(),
            changes: DescribedCommit::all_of(run)?,
            decisions: decisions(state),
            verdict: Statement::new(mark, format!("{word}: {rest}")).into(),
            question: state.open_question().map(|(_, question)| bounded(&question)),
            to_read,
            task: bounded(&run.task()?),
            plan: state.plan.iter().map(|step| text::headline(&step.title, 200)).collect(),
            requirements: requirements(state.checked_requirements()),
            evidence: evidence.map(ReportStatement::from).collect(),
            reviews: reviews.collect(),
            notices: text::bounded(notices, ITEMS_LIMIT),
            cost: [headings].into_iter().chain(by_role).chain([total]).collect(),
            identity: vec![
                ("run", state.start.run.clone()),
                ("route", state.route.map_or_else(|| "none yet".into(), |route| route.to_string())),
                ("base", state.start.base.to_string()),
                ("tree", state.progress.tree.to_string()),
            ],
            timeline: timeline(run),
        })
    }
}

/// The decisions of the user and the roles, and then the exceptions that the arbiter granted.
fn decisions(state: &State) -> Vec<String> {
    let granted = state.progress.granted_rulings();
    let granted =
        granted.map(|(request, it)| format!("The arbiter granted {request}: {}", it.reason));
    let all = state.decisions().into_iter().chain(granted);
    text::bounded(all.map(|it| text::printable(&text::abridged(&it, DECISION_LIMIT))), ITEMS_LIMIT)
}

fn requirements(all: &[CheckedRequirement]) -> Vec<ReportStatement> {
    let each = all.iter().map(CheckedRequirement::statement);
    CheckedRequirement::summary(all).into_iter().chain(each).map(Into::into).collect()
}

fn bounded(text: &str) -> String {
    text::printable(&text::excerpt(text, TEXT_LIMIT))
}

fn cost_row(name: &str, spending: &Spending) -> [String; 6] {
    let agents: Vec<_> = spending.agents.iter().map(ToString::to_string).collect();
    let time = figures::milliseconds(spending.duration_ms).to_string();
    let (tokens, cost) = (figures::tokens(spending), figures::cost(spending));
    [name.into(), agents.join(", "), spending.calls.to_string(), time, tokens, cost]
}

/// A bar for each event that the checklist shows. The time between a stop and its `resume` is left
/// out.
fn timeline(run: &Run) -> Vec<TimelineEntry> {
    let (mut bars, mut clock) = (Vec::new(), 0.0);
    let mut began = 0.0;
    for (before, entry) in run.entries.iter().zip(run.entries.iter().skip(1)) {
        // A later process may store a call's files before it records that it has resumed. That gap
        // is no working time either.
        let is_stored = matches!(before.event, Event::Replied(_) | Event::Ended(_))
            && matches!(entry.event, Event::Called(_));
        if !is_stored && !matches!(entry.event, Event::Resumed(_)) {
            clock += entry.time_since(before.at).as_secs_f64();
        }
        let start = match &entry.event {
            Event::Began { agent, .. } => {
                // A call may begin while the baseline runs, and has a duration of its own.
                began = if agent.is_none() { clock } else { began };
                continue;
            }
            Event::Called(call) => (clock - call.header.duration_ms as f64 / 1000.0).max(0.0),
            Event::Baseline { .. }
            | Event::RedPreviewed { .. }
            | Event::ProofFinished { .. }
            | Event::LinesProved { .. }
            | Event::Analysed { .. } => began,
            _ => clock,
        };
        bars.extend(describe_event(&entry.event).map(|line| TimelineEntry {
            label: line.label,
            point: line.statement.into(),
            aside: line.aside,
            start,
            length: clock - start,
        }));
    }
    let percent = |seconds: f64| (1000.0 * seconds / clock.max(0.001)).round() / 10.0;
    for bar in &mut bars {
        bar.start = percent(bar.start);
        bar.length = percent(bar.length);
    }
    bars
}

impl From<Statement> for ReportStatement {
    fn from(statement: Statement) -> Self {
        let Statement { mark, text, items } = statement.bounded(ITEMS_LIMIT);
        let tone = format!("{mark:?}").to_lowercase();
        Self { symbol: symbol_of(mark), tone, text: bounded(&text), items }
    }
}
