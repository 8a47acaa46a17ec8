//! The command line: its arguments, a file for each command, and the exit codes.
//!
//! Start with [`dispatch`], which leads to each command. A command reads its arguments, calls the
//! pipeline, and has `ui` show the result. The doc comments on arguments are the text of `--help`.

mod apply;
mod batch;
mod clean;
mod context;
mod conversation;
mod demo;
mod diff;
mod doctor;
mod dry_run;
mod ending;
mod flags;
mod follow_up;
mod hook;
mod init;
mod list;
mod logs;
mod man;
mod mcp;
mod options;
mod report;
mod resume;
mod revise;
mod run;
mod status;
mod stop;
mod sync;
mod task;
mod verify;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::text;
use crate::ui::{self, Verbosity};

const EXIT_CODES: &str = "\
Exit codes:
  0    accepted
  1    rejected
  2    usage, configuration or pre-flight error
  3    failed; resumable
  75   paused by a question, a usage limit, a budget or --pause-after; resumable
  130  interrupted (143 by SIGTERM, 129 by SIGHUP); resumable";

/// Drives AI coding CLIs from a task to a branch whose tests it saw go from red to green
#[derive(Parser)]
#[command(name = "karajan", version, after_help = EXIT_CODES, max_term_width = 100)]
struct KarajanArgs {
    #[command(subcommand)]
    command: CliCommand,

    /// Print JSON: one event a line for the commands that drive a run, one value for the others
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,

    /// Show no progress
    #[arg(long, short, global = true, help_heading = "Output")]
    quiet: bool,
}

/// The subcommands, each with its arguments.
#[derive(Subcommand)]
enum CliCommand {
    /// Take a task to a tested, reviewed branch
    Run(Box<run::RunArgs>),
    /// Continue a stopped run, or run part of one again
    Resume(resume::ResumeArgs),
    /// Interrupt a live run as Ctrl-C would, and wait until it has stopped
    Stop(stop::StopArgs),
    /// Move an accepted run's branch onto the newest commit of its base, and prove it again
    Sync(sync::SyncArgs),
    /// Act on the review comments and the failed checks of a run's pull request
    Revise(revise::ReviseArgs),
    /// Judge your own change by the same gates, with no agent
    Verify(verify::VerifyArgs),
    /// Make a run for each open item of a Markdown checklist
    Batch(Box<batch::BatchArgs>),
    /// Show where a run stands
    Status(context::RunArg),
    /// List this project's runs, newest first
    List,
    /// Show what a run's agents and tests printed
    Logs(logs::LogsArgs),
    /// Show a run's change, or its last attempt
    Diff(diff::DiffArgs),
    /// Print a run's report
    Report(report::ReportArgs),
    /// Bring a run's change into your checkout, uncommitted
    Apply(apply::ApplyArgs),
    /// Write a karajan.toml from what is detected
    Init,
    /// Check the agents, git, the test runner and the analysers; only --live calls a model
    Doctor(doctor::DoctorArgs),
    /// Watch a scripted agent cheat, get caught and then do the work; needs no login
    Demo(demo::DemoArgs),
    /// Remove finished runs and free workspaces; branches stay
    Clean(clean::CleanArgs),
    /// Serve verify, run, status and other commands to your own agent, over MCP on stdio
    Mcp,
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or write one for every command
    Man(man::ManArgs),
    /// Print the JSON Schema of karajan.toml
    Schema,
}

/// Runs the command that the arguments name, and prints any error.
pub fn main() -> ExitCode {
    let KarajanArgs { command, json, quiet } = match KarajanArgs::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let is_encoding = error.kind() == clap::error::ErrorKind::InvalidUtf8;
            let Some(error) = invalid_argument().filter(|_| is_encoding) else { error.exit() };
            ui::print_error(&error, false);
            return ExitCode::from(error.exit_code());
        }
    };
    let result = ui::start_tracing().and_then(|()| dispatch(command, Verbosity { json, quiet }));
    // A code above 128 means a signal. The terminal may then be gone, which is no further failure.
    let check_output =
        |code: u8| if code > 128 { Ok(code) } else { ui::check_output().map(|()| code) };
    ExitCode::from(result.and_then(check_output).unwrap_or_else(|error| {
        ui::print_error(&error, json);
        error.exit_code()
    }))
}

/// The error for an argument that is not UTF-8, since clap does not say which one it is.
fn invalid_argument() -> Option<Error> {
    let arguments: Vec<_> = std::env::args_os().collect();
    // A file's name may be any bytes.
    let is_invalid = |it: &OsString| it.to_str().is_none() && !Path::new(it).exists();
    let number = arguments.iter().position(is_invalid)?;
    let start = text::headline(&arguments[number].to_string_lossy(), 30);
    let origin = format!("argument {number} (`{start}`)");
    let error = text::decode_exactly(arguments[number].as_encoded_bytes(), origin).err()?;
    Some(error.hint("set your terminal to UTF-8, or convert the text with `iconv -t UTF-8`"))
}

/// Runs a command, and returns its exit code.
fn dispatch(command: CliCommand, output: Verbosity) -> Result<u8> {
    let succeeded = |result: Result<()>| result.map(|()| 0);
    match command {
        CliCommand::Run(args) => run::run(&args, output),
        CliCommand::Resume(args) => resume::resume(args, output),
        CliCommand::Stop(args) => succeeded(stop::stop(&args, output)),
        CliCommand::Sync(args) => sync::sync(&args, output),
        CliCommand::Revise(args) => revise::revise(&args, output),
        CliCommand::Verify(args) => verify::verify(args, output),
        CliCommand::Batch(args) => batch::batch(&args, output),
        CliCommand::Status(run) => succeeded(status::status(&run, output)),
        CliCommand::List => succeeded(list::list(output)),
        CliCommand::Logs(args) => succeeded(logs::logs(&args, output)),
        CliCommand::Diff(args) => succeeded(diff::diff(&args, output)),
        CliCommand::Report(args) => succeeded(report::report(&args, output)),
        CliCommand::Apply(args) => succeeded(apply::apply(&args, output)),
        CliCommand::Init => succeeded(init::init(output)),
        CliCommand::Doctor(args) => doctor::doctor(&args, output),
        CliCommand::Demo(args) => demo::demo(&args, output),
        CliCommand::Clean(args) => succeeded(clean::clean(&args, output)),
        CliCommand::Mcp => succeeded(mcp::serve()),
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut KarajanArgs::command(), "karajan", &mut script);
            ui::print_bytes(&script);
            Ok(0)
        }
        CliCommand::Man(args) => succeeded(man::man(&args, KarajanArgs::command(), output)),
        CliCommand::Schema => {
            ui::print_bytes(crate::config::SCHEMA.as_bytes());
            Ok(0)
        }
    }
}
