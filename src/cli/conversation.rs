//! Asks the user on the terminal when a run waits for them, and goes on with their reply.
//!
//! The run is paused and unlocked meanwhile, and a reply is an ordinary `resume`. So waiting counts
//! towards no limit, and a kill at any point leaves a run that can be resumed.

use std::ops::ControlFlow;

use tracing::debug;

use super::{context, ending, hook};
use crate::config::Role;
use crate::error::{Result, exit};
use crate::pipeline::{self, ResumeOptions, Resumption, Run, RunStatus, StoppedRun};
use crate::process::{self, Keyboard, StopTarget, TypedText};
use crate::proof::Mark;
use crate::roles::Plan;
use crate::store::Artifact;
use crate::ui::{self, PRESENTER, Page, ProgressDisplay, Verbosity};
use crate::workspace::Project;

/// Resumes the run for as long as it waits for the user and they reply. Returns the run once it has
/// stopped for another reason, or else the exit code, if the user leaves it paused.
pub fn go_on_with_user(
    mut stopped: StoppedRun,
    project: &Project,
    output: Verbosity,
) -> Result<ControlFlow<u8, StoppedRun>> {
    while let Some(keyboard) = keyboard_for(&stopped.run, output) {
        stopped.deliver(project, &mut ProgressDisplay::new(output), PRESENTER)?;
        let (mut run, tracker) = (stopped.run.clone(), stopped.tracker.clone());
        if let Some(later) = hook::on_stop(stopped, project, output) {
            if !waits_for_user(&later) {
                let exit_code = ending::after_hook(&later, run.entries.len(), output);
                return Ok(ControlFlow::Break(exit_code.unwrap_or(exit::PAUSED)));
            }
            run = later;
        }
        keyboard.discard_input()?;
        let _waiting = StopTarget::register(&run.folder.dir)?;
        let reply = match run.state.open_question() {
            Some(_) => ask_for_answer(&run, &keyboard),
            None => offer_plan(&run, &keyboard),
        };
        let Ok(Some(given)) = reply else {
            debug!("the user leaves the run paused");
            Page::default().line("").print_to_stderr();
            ui::run_summary(&run).print_to_stderr();
            return match reply {
                Err(error) if !error.is_interrupt() => Err(error),
                reply => {
                    Ok(ControlFlow::Break(reply.map_or_else(|it| it.exit_code(), |_| exit::PAUSED)))
                }
            };
        };
        let replies_to = Some(run.entries.len());
        let options = ResumeOptions { given, tracker, replies_to, ..Default::default() };
        let (layers, display) = (context::layers(project)?, &mut ProgressDisplay::new(output));
        stopped = pipeline::resume(project.clone(), run.folder, &layers, options, display)?;
    }
    Ok(ControlFlow::Continue(stopped))
}

/// The keyboard, if the run waits for the user and there is one to ask.
fn keyboard_for(run: &Run, output: Verbosity) -> Option<Keyboard> {
    (waits_for_user(run) && !output.json).then(Keyboard::open).flatten()
}

fn waits_for_user(run: &Run) -> bool {
    run.status() == RunStatus::Paused
        && (run.state.open_question().is_some() || run.state.is_paused_at_plan())
}

/// Shows the open question, and reads its answer. It is `None` at the end of the input.
fn ask_for_answer(run: &Run, keyboard: &Keyboard) -> Result<Option<Resumption>> {
    ui::question_page(&run.state).print_to_stderr();
    let answer = read_words(keyboard, "Your answer (Ctrl-D leaves the run paused):")?;
    Ok(answer.map(|note| Resumption { note: Some(note), ..Default::default() }))
}

/// Asks until the user has written something, or has ended the input.
fn read_words(keyboard: &Keyboard, request: &str) -> Result<Option<String>> {
    loop {
        Page::default().prompt(request).print_to_stderr();
        match keyboard.read_text()? {
            TypedText::Whole(text) if text.is_empty() => {}
            TypedText::Whole(text) => return Ok(Some(text)),
            TypedText::Ended => return Ok(None),
            TypedText::Cut => ui::warn(
                "that was not used, since the terminal cuts so long a line; paste it in shorter \
                 lines, or press Ctrl-D and give it to `karajan resume --note`",
            ),
        }
    }
}

/// Shows the plan, and offers to go on, to edit it or to add a note. It is `None` if the user
/// leaves the run paused.
fn offer_plan(run: &Run, keyboard: &Keyboard) -> Result<Option<Resumption>> {
    Page::default().line("").print_to_stderr();
    ui::plan_page(run).print_to_stderr();
    let has_plan = !run.state.plan.is_empty();
    let offer = if has_plan {
        "[g]o on, [e]dit the steps, edit the [d]esign, add a [n]ote, [r]eplan with a note, or \
         [l]eave it paused? (Enter goes on)"
    } else {
        "[g]o on, add a [n]ote, or [l]eave it paused? (Enter goes on)"
    };
    loop {
        Page::default().prompt(offer).print_to_stderr();
        let choice = keyboard.read_line()?;
        let mut given = Resumption::default();
        match choice.as_deref().unwrap_or("l").to_lowercase().as_str() {
            "l" | "leave" | "q" | "quit" => return Ok(None),
            "e" | "edit" if has_plan => edit(run, Artifact::Plan, keyboard)?,
            "d" | "design" if has_plan => edit(run, Artifact::Architecture, keyboard)?,
            "r" | "replan" if has_plan => {
                (given.from, given.pause_after) = (Some(Role::Architect), Some(Role::Planner));
                return with_note(given, keyboard);
            }
            "" | "g" | "y" | "yes" | "n" | "note" if !is_plan_usable(run) => {}
            "n" | "note" => return with_note(given, keyboard),
            "" | "g" | "y" | "yes" => return Ok(Some(given)),
            _ => {
                keyboard.discard_input()?;
                ui::warn("type one of the letters in brackets");
            }
        }
    }
}

fn with_note(given: Resumption, keyboard: &Keyboard) -> Result<Option<Resumption>> {
    let note = read_words(keyboard, "Your note:")?;
    Ok(note.map(|note| Resumption { note: Some(note), ..given }))
}

/// Opens an artifact in the user's editor, and shows the plan as it then is. An editor that fails
/// only gets a warning, since the offer comes again.
fn edit(run: &Run, artifact: Artifact, keyboard: &Keyboard) -> Result<()> {
    let edited = process::open_in_editor(&run.folder.path(artifact.file_name()));
    keyboard.discard_input()?;
    match edited {
        Err(error) if error.is_interrupt() => return Err(error),
        Err(error) => ui::print_error(&error, false),
        Ok(()) if is_plan_usable(run) => {
            Page::default().marked(Mark::Note, "The plan is now:").line("").print_to_stderr();
            ui::plan_page(run).print_to_stderr();
        }
        Ok(()) => {}
    }
    Ok(())
}

/// Whether `resume` would take the artifacts as they are. If not, the error is shown.
fn is_plan_usable(run: &Run) -> bool {
    let read_plan = || run.folder.read_json::<Plan>(Artifact::Plan.file_name());
    let read = run.check_encodings().and_then(|()| read_plan());
    read.inspect_err(|error| ui::print_error(error, false)).is_ok()
}
