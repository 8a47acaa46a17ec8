//! What a paused run puts before the user: a role's question, or the plan.

use serde_json::{Value, json};

use super::Page;
use crate::pipeline::{Run, State};
use crate::proof::Mark;
use crate::roles::{Plan, Remarks, StepKind};
use crate::store::Artifact;
use crate::{secrets, text};

/// The most bytes of the design that are shown.
const LONGEST_DESIGN: usize = 12_000;

/// The open question, as it stands above the prompt for its answer.
pub fn question_page(state: &State) -> Page {
    let mut page = Page::default();
    if let Some((role, question)) = state.open_question() {
        page.line("").heading(format!("{} asks:", role.as_subject())).quoted(2, &question).line("");
    }
    page
}

/// The design, the steps and the open decisions, with any edits that the user has made to the
/// artifacts. It is empty unless the run is paused after the planner.
pub fn plan_page(run: &Run) -> Page {
    let (state, mut page) = (&run.state, Page::default());
    if !state.is_paused_at_plan() {
        return page;
    }
    if state.plan.is_empty() {
        let route = state.route.map(|it| format!(" on the route {it}")).unwrap_or_default();
        page.heading("Steps").line(format!("  The task is one step{route}, without a design."));
        page.line("");
    } else {
        write_design(run, &mut page);
        write_steps(run, &mut page);
    }
    let lists =
        [("Requirements", state.requirements.clone()), ("Open decisions", state.assumptions())];
    for (heading, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        page.heading(heading);
        items.iter().fold(&mut page, |page, item| page.quoted(2, &format!("- {item}"))).line("");
    }
    page
}

/// What [`plan_page`] shows, as JSON. It is `None` unless the run is paused after the planner.
pub fn plan_json(run: &Run) -> Option<Value> {
    let state = Some(&run.state).filter(|it| it.is_paused_at_plan())?;
    let edited = run.folder.read_json::<Plan>(Artifact::Plan.file_name()).ok().flatten();
    let has_plan = !state.plan.is_empty();
    Some(json!({
        "design": has_plan.then(|| secrets::redact(&design_of(run)).into_owned()),
        "steps": edited.filter(|_| has_plan).map_or_else(|| state.plan.clone(), |it| it.steps),
        "requirements": state.requirements,
    }))
}

fn design_of(run: &Run) -> String {
    let design = run.folder.read(Artifact::Architecture.file_name()).ok().flatten();
    Remarks::strip_from(&design.unwrap_or_default())
}

fn write_design(run: &Run, page: &mut Page) {
    let design = design_of(run);
    if !design.is_empty() {
        page.heading("Design").quoted(2, &text::excerpt(&design, LONGEST_DESIGN)).line("");
    }
}

fn write_steps(run: &Run, page: &mut Page) {
    page.heading("Steps");
    let edited = run.folder.read_json::<Plan>(Artifact::Plan.file_name()).unwrap_or_else(|error| {
        page.marked(Mark::Bad, format!("{error}\nthese are the steps from before that edit"));
        None
    });
    for (number, step) in (1..).zip(edited.as_ref().map_or(&run.state.plan, |it| &it.steps)) {
        let kind = match step.kind {
            StepKind::Behavior => "",
            StepKind::Refactor => " (a refactor, so no test has to fail first)",
            StepKind::Chore => " (a chore)",
        };
        page.quoted(2, &format!("{number}. {}{kind}", step.title)).quoted(5, &step.description);
    }
    page.line("");
}
