//! Everything that people see: progress, summaries and reports. Each is a view of the journal.
//!
//! Start with `terminal.rs`, whose [`Page`] all output goes through. `progress.rs` and `batch.rs`
//! show runs as they go, `summary.rs` and `verify_summary.rs` show results, and `report.rs` gathers
//! what `markdown.rs` and `html.rs` render. `marks.rs` puts the line proof on a diff's lines,
//! and `pause.rs` shows a question or a plan.

mod batch;
mod diff;
mod event_lines;
mod figures;
mod html;
mod live_lines;
mod markdown;
mod marks;
mod opening;
mod patch;
mod pause;
mod progress;
mod reading_list;
mod report;
mod run_lines;
mod sarif;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod trace;
mod verify_summary;
mod wrapping;

pub use batch::{BatchDisplay, batch_table};
pub use diff::diff_page;
pub use event_lines::describe_recipients;
pub use figures::{age, cost};
pub use pause::{plan_json, plan_page, question_page};
pub use progress::{ProgressDisplay, Verbosity};
pub use report::RunReport;
pub use sarif::sarif_report;
pub use summary::{published_page, run_summary, wrong_checkout_warning};
pub use terminal::{Page, check_output, print_bytes, print_error, print_json, warn};
pub use trace::start_tracing;
pub use verify_summary::verify_summary;

use crate::pipeline::Presenter;

/// The functions through which the pipeline renders a report or shows a warning.
pub const PRESENTER: Presenter =
    Presenter { report: |run| Ok(RunReport::of(run)?.to_markdown()), warn };
