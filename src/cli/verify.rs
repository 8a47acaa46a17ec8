//! `karajan verify`: judges the user's own change by the gates.

use std::path::PathBuf;

use super::context;
use super::flags::ExceptionArgs;
use crate::error::{Result, exit};
use crate::pipeline::{self, VerifyOptions};
use crate::process;
use crate::ui::{self, ProgressDisplay, Verbosity};

/// The arguments of `karajan verify`.
#[derive(clap::Args)]
pub struct VerifyArgs {
    /// Judge what changed since the merge base with this [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    /// Also try mutants of every changed function
    #[arg(long)]
    thorough: bool,

    #[command(flatten)]
    exceptions: ExceptionArgs,

    /// Also write what is unproved, and the analysers' findings, to this file as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

pub fn verify(args: VerifyArgs, output: Verbosity) -> Result<u8> {
    process::listen_for_interrupts()?;
    let options = VerifyOptions {
        base: args.base,
        flags: args.exceptions.into(),
        is_thorough: args.thorough,
    };
    let progress = ProgressDisplay::new(output);
    let report =
        pipeline::verify(&context::current_dir()?, &options, &|what| progress.doing(what))?;
    drop(progress);
    ui::verify_summary(&report).print_or_json(&report, output.json)?;
    if let Some(path) = args.sarif {
        let sarif = ui::sarif_report(&report.analysis, &report.lines);
        fs_err::write(path, format!("{sarif:#}\n"))?;
    }
    Ok(if report.accepted { exit::ACCEPTED } else { exit::REJECTED })
}
