//! `karajan doctor`: checks that the project and the agents are ready for a run.

use serde_json::json;

use super::context;
use crate::config::Layers;
use crate::error::{Result, exit};
use crate::pipeline::{self, DoctorCheck};
use crate::process;
use crate::proof::Mark;
use crate::ui::{Page, ProgressDisplay, Verbosity};

/// The arguments of `karajan doctor`.
#[derive(clap::Args)]
pub struct DoctorArgs {
    /// Also make one small real call to each agent, to try an edit, a command and a reply
    #[arg(long)]
    live: bool,
}

/// Prints the checks, and returns the exit code that a run's pre-flight checks would give.
pub fn doctor(args: &DoctorArgs, output: Verbosity) -> Result<u8> {
    process::listen_for_interrupts()?;
    let (project, progress) = (context::project(), ProgressDisplay::new(output));
    let layers = project.as_ref().map_or_else(|_| Layers::of_user(None), context::layers);
    let dir = project.as_ref().map(|it| it.dir()).or_else(|_| context::current_dir())?;
    let announce = |words: &str| Page::default().line(format!("{words}\n")).print_to_stderr();
    let live = args.live.then_some::<&dyn Fn(&str)>(&announce);
    let checks = pipeline::diagnose(project, &dir, layers, move |what| progress.doing(what), live)?;
    let is_ready = !checks.iter().any(DoctorCheck::blocks);
    let value = json!({"ready": is_ready, "checks": checks});
    show(&checks, is_ready).print_or_json(&value, output.json)?;
    Ok(if is_ready { 0 } else { exit::USAGE })
}

fn show(checks: &[DoctorCheck], is_ready: bool) -> Page {
    let (mut page, indent) = (Page::default(), format!("\n{:13}", ""));
    for area in checks.chunk_by(|a, b| a.area == b.area) {
        page.heading(area.first().map_or("", |check| check.area));
        for check in area {
            let unless_blocking = if check.problems.is_empty() { Mark::Good } else { Mark::Weak };
            let mark = if check.blocks() { Mark::Bad } else { unless_blocking };
            let detail = Some(check.detail.clone()).filter(|detail| !detail.is_empty());
            let problems = check.problems.iter().map(|it| format!("{}\nfix: {}", it.what, it.fix));
            let text = detail.into_iter().chain(problems).collect::<Vec<_>>().join("\n");
            page.marked(mark, format!("{:12} {}", check.name, text.replace('\n', &indent)));
        }
        page.line("");
    }
    page.line(if is_ready {
        "Ready to run."
    } else if checks.iter().any(|check| check.blocks() && !check.is_live()) {
        "A run would stop at what is marked ✗."
    } else {
        "What is marked ✗ would fail in a run too."
    });
    page
}
