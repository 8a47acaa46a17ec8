//! `karajan report`: prints a run's report.

use serde_json::json;

use super::context::RunArg;
use super::status;
use crate::error::Result;
use crate::ui::{self, RunReport, Verbosity};

/// The arguments of `karajan report`.
#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(flatten)]
    run: RunArg,

    #[arg(long, default_value = "markdown")]
    format: ReportFormat,
}

/// The formats in which a report can be printed.
#[derive(Clone, Copy, clap::ValueEnum)]
enum ReportFormat {
    /// Fit to be the body of a pull request
    #[value(alias = "md")]
    Markdown,
    /// One static page, with the marked diff and a timeline
    Html,
    /// What is unproved, and the analysers' findings
    Sarif,
    /// The same as --json
    Json,
}

pub fn report(args: &ReportArgs, output: Verbosity) -> Result<()> {
    let (project, run) = args.run.load()?;
    run.register_copied_secrets(&project)?;
    let (report, progress) = (RunReport::of(&run)?, &run.state.progress);
    let lines = run.line_proof().unwrap_or_default();
    let text = match args.format {
        ReportFormat::Sarif => {
            let analysis = progress.assessment.analysis.clone().unwrap_or_default();
            return ui::print_json(&ui::sarif_report(&analysis, &lines));
        }
        ReportFormat::Markdown if !output.json => report.to_markdown(),
        ReportFormat::Html if !output.json => {
            report.to_html(&String::from_utf8_lossy(&run.diff(&project.repository)?), &lines)?
        }
        _ => {
            let mut value = status::describe(&run, &project);
            value["task"] = json!(run.task()?);
            value["plan"] = json!(run.state.plan);
            value["evidence"] = json!(progress.evidence);
            value["proved"] = json!(lines.proved);
            value["tolerated"] = json!(lines.tolerated);
            value["requirements"] = json!(run.state.checked_requirements());
            value["analysis"] = json!(progress.assessment.analysis);
            value["mutants"] = json!(progress.assessment.mutants);
            value["review"] = json!(progress.assessment.review);
            value["audit"] = json!(progress.assessment.audit);
            value["notices"] = json!(run.state.notices);
            value["markdown"] = json!(report.to_markdown());
            return ui::print_json(&value);
        }
    };
    ui::print_bytes(text.as_bytes());
    Ok(())
}
