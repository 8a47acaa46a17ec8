//! `karajan demo`: the real engine and real tests, with a script in the place of a model.

use super::{context, ending};
use crate::error::Result;
use crate::pipeline::DemoScript;
use crate::process;
use crate::ui::{self, Page, ProgressDisplay, Verbosity};

/// The arguments of `karajan demo`.
#[derive(clap::Args)]
pub struct DemoArgs {
    /// Play the scripted agent on this sample, as the demo's configuration asks
    #[arg(long, hide = true, value_name = "SAMPLE")]
    agent: Option<String>,
}

pub fn demo(args: &DemoArgs, output: Verbosity) -> Result<u8> {
    let script = DemoScript::load()?;
    if let Some(sample) = &args.agent {
        ui::print_bytes(script.play(sample, &context::current_dir()?)?.as_bytes());
        return Ok(0);
    }
    process::listen_for_interrupts()?;

    let choice = script.choose()?;
    if !output.quiet {
        Page::default()
            .heading("This demo calls no model: its agent is a script that cheats at first.")
            .line(format!("The engine, git and `{}` are real.\n", choice.test_command))
            .print_to_stderr();
    }
    let prepared = script.prepare(&choice)?;
    let project = prepared.context.project.clone();
    let mut stopped = prepared.launch(&mut ProgressDisplay::new(output))?;
    // The demo takes none of the user's own settings.
    stopped.is_hook_due = false;
    let exit_code = ending::finish(stopped, &project, 1, output)?;
    let place = shell_words::quote(&project.dir().to_string_lossy()).into_owned();
    Page::default()
        .line(format!("\nTo try those commands on the demo's project: cd {place}"))
        .print_to_stderr();
    Ok(exit_code)
}
