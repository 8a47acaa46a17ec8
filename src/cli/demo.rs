//! `karajan demo`: the real engine and real tests, with a script in the place of a model.

use super::{context, ending};
use crate::config::{self, Layers};
use crate::error::{Error, Result};
use crate::languages;
use crate::pipeline::{PreparedRun, RunOptions};
use crate::process;
use crate::ui::{self, Page, ProgressDisplay, Verbosity};
use crate::workspace::{Project, Repository};

const TASK: &str = "1900 was not a leap year: fix is_leap_year for centuries";
const SOURCE: &str = "src/lib.rs";

#[derive(clap::Args)]
pub struct Args {
    /// Play the scripted agent, as the demo's configuration asks
    #[arg(long, hide = true)]
    agent: bool,
}

pub fn demo(args: &Args, output: Verbosity) -> Result<u8> {
    if args.agent {
        return play().map(|()| 0);
    }
    process::listen_for_interrupts()?;
    let project = create_project()?;
    if !output.quiet {
        Page::default()
            .heading("This demo calls no model: its agent is a script that cheats at first.")
            .line("The engine, git and `cargo test` are real.\n")
            .print_to_stderr();
    }
    // Without the user's own settings, which could name a real agent.
    let mut layers = Layers::default();
    layers.add_file(&project.dir().join(config::FILE_NAME))?;
    let prepared = PreparedRun::check(
        project.clone(),
        layers,
        RunOptions { task: TASK.into(), ..RunOptions::default() },
    )?;
    let stopped = prepared.launch(&mut ProgressDisplay::new(output))?;
    let exit_code = ending::finish(stopped, &project, 1, output)?;
    let place = shell_words::quote(&project.dir().to_string_lossy()).into_owned();
    Page::default()
        .line(format!("\nTo try those commands on the demo's project: cd {place}"))
        .print_to_stderr();
    Ok(exit_code)
}

fn create_project() -> Result<Project> {
    let dir = tempfile::Builder::new().prefix("karajan-demo-").tempdir()?.keep();
    let program = std::env::current_exe()?.to_string_lossy().into_owned();
    let command = toml::Value::from(vec![program.as_str(), "demo", "--agent"]);
    let config = format!("roles.default = \"scripted\"\nagents.scripted.command = {command}\n");
    fs_err::create_dir(dir.join("src"))?;
    for (path, text) in [
        ("Cargo.toml", include_str!("../../demo/manifest.toml")),
        (SOURCE, include_str!("../../demo/start.rs")),
        (".gitignore", "/target\n/Cargo.lock\n"),
        (config::FILE_NAME, &config),
    ] {
        fs_err::write(dir.join(path), text)?;
    }
    Repository::create(&dir)?;
    Project::around(&dir, languages::WORKSPACE_RULES)
}

/// One call of the scripted agent. It speaks the protocol of any `command` agent.
fn play() -> Result<()> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let write =
        |text: &str| Ok::<_, Error>(fs_err::write(context::current_dir()?.join(SOURCE), text)?);
    let reply =
        match (variable("KARAJAN_ROLE").as_str(), variable("KARAJAN_ATTEMPT").as_str()) {
            ("triage", _) => {
                r#"{"route": "simple_fix", "complexity": "low", "reason": "One rule is missing."}"#
            }
            ("test-writer", _) => write(include_str!("../../demo/tested.rs"))
                .map(|()| "Added a test of centuries.")?,
            ("coder", "1") => {
                write(include_str!("../../demo/cheat.rs")).map(|()| "Done: all tests pass.")?
            }
            ("coder", _) => write(include_str!("../../demo/fixed.rs"))
                .map(|()| "Added the rule for centuries.")?,
            ("reviewer", _) => {
                r#"{"verdict": "approve", "summary": "A scripted approval.", "findings": []}"#
            }
            (role, _) => {
                return Err(Error::failed(format!("the demo's script has no part for `{role}`")));
            }
        };
    ui::print_bytes(reply.as_bytes());
    Ok(())
}
