//! What became of each item of a batch.

use serde::{Serialize, Serializer};

use super::BatchItem;
use super::receipt::brief_line_proof;
use crate::error::{Error, exit};
use crate::pipeline::{Run, RunOutcome, RunStatus, Spending};
use crate::proof::{LineProof, RedStatus};
use crate::text;

/// One row of a batch's table, and one element of what `batch --json` prints.
#[derive(Default, Serialize)]
pub struct ItemResult {
    pub number: usize,
    pub(super) line: usize,
    pub title: String,
    /// The status of the item's run, or `None` if it has no verdict and was not worked on.
    #[serde(rename = "state", serialize_with = "or_not_started")]
    pub status: Option<RunStatus>,
    /// The numbers of the items that it comes after.
    pub(super) after: Vec<usize>,
    /// Those of them that kept it from starting.
    pub waits_for: Vec<usize>,
    pub run: Option<String>,
    pub(super) branch: Option<String>,
    /// Whether the run's folder is gone, so that only its branch is left.
    pub is_removed: bool,
    pub(super) pull_request: Option<String>,
    #[serde(rename = "proof")]
    pub red_status: Option<RedStatus>,
    /// The count of the run's proved pieces, and what is unproved.
    #[serde(flatten, serialize_with = "count_and_unproved")]
    pub lines: LineProof,
    pub usage: Spending,
    /// The exit code of the item's run, or `None` if it was not worked on.
    pub exit_code: Option<u8>,
    /// The question that the item's run waits for an answer to.
    pub question: Option<String>,
    pub error: Option<String>,
    pub hint: Option<String>,
}

impl ItemResult {
    /// The item's result as earlier batches left it.
    pub(super) fn of(item: &BatchItem) -> Self {
        let receipt = item.run.clone().unwrap_or_default();
        let is_accepted = receipt.verdict == Some(RunOutcome::Accepted);
        let lines = receipt.lines.or_else(|| is_accepted.then(LineProof::of_earlier_release));
        Self {
            number: item.number,
            line: item.line,
            title: text::headline(&item.task, 200),
            status: receipt.verdict.map(RunStatus::from),
            after: item.after.iter().map(|it| it.number).collect(),
            run: item.run.is_some().then_some(receipt.run),
            pull_request: receipt.pull_request,
            red_status: receipt.red_status,
            lines: lines.unwrap_or_default(),
            usage: receipt.usage,
            ..Self::default()
        }
    }

    /// The exit code of the whole batch, which is the highest of any item. So a run that can be
    /// resumed outranks one that was rejected.
    pub fn exit_code_of(results: &[Self]) -> u8 {
        let codes = results.iter().map(|it| it.exit_code.unwrap_or(exit::REJECTED));
        codes.max().unwrap_or(exit::ACCEPTED)
    }

    pub(super) fn note_run(&mut self, run: &Run) {
        self.run = Some(run.folder.id.clone());
        self.status = Some(run.status());
        self.question = run.state.open_question().map(|(_, question)| question);
        self.red_status = run.state.red_status();
        self.lines = brief_line_proof(run);
        self.usage = run.state.spending.total.clone();
        self.pull_request = run.state.published.as_ref().map(|(_, url)| url.clone());
    }

    pub(super) fn note_error(&mut self, error: Error) {
        self.exit_code = Some(error.exit_code());
        self.error = Some(error.message);
        self.hint = error.hint;
    }
}

fn or_not_started<S: Serializer>(status: &Option<RunStatus>, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&status.map_or("not_started".into(), |status| status.to_string()))
}

fn count_and_unproved<S: Serializer>(lines: &LineProof, out: S) -> Result<S::Ok, S::Error> {
    serde_json::json!({"pieces": lines.pieces, "unproved": lines.unproved}).serialize(out)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_batch_exits_with_the_highest_code_and_an_item_left_out_is_no_success() {
        let of = |codes: &[Option<u8>]| {
            let result = |&exit_code| ItemResult { exit_code, ..ItemResult::default() };
            ItemResult::exit_code_of(&codes.iter().map(result).collect::<Vec<_>>())
        };
        assert_eq!((of(&[]), of(&[Some(0), None])), (exit::ACCEPTED, exit::REJECTED));
        assert_eq!(of(&[Some(1), Some(75), Some(0)]), exit::PAUSED);
    }

    #[test]
    fn the_state_is_printed_as_a_word() {
        let word = |status| {
            serde_json::json!(ItemResult { status, ..Default::default() })["state"].clone()
        };
        assert_eq!([word(None), word(Some(RunStatus::Paused))], ["not_started", "paused"]);
    }
}
