//! What a batch needs to know of a run. It outlives the run's folder, so that an item is not run
//! again just because its folder was removed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::identity::ItemIdentity;
use crate::error::{Error, Result};
use crate::pipeline::lifecycle::launch::{CONFIG_FILE, PROMPTS_FILE};
use crate::pipeline::state::RunSpending;
use crate::pipeline::{Predecessor, Run, RunOutcome, RunStatus, Spending};
use crate::proof::{LineProof, RedStatus};
use crate::store::{Artifact, Journal, RunFolder, Store, write_atomically};
use crate::workspace::{CommittedChange, Repository};

/// The file in a run's folder that says which item the run is for.
pub const ITEM_FILE: &str = "item.json";

/// The files that a run needs to open its pull request, and to be revised afterwards.
const ESSENTIAL_FILES: [&str; 5] =
    [Journal::FILE_NAME, Artifact::Task.file_name(), CONFIG_FILE, PROMPTS_FILE, ITEM_FILE];

/// What a batch needs to know of a run, which is kept when the run's folder is removed. Earlier
/// releases stored only the first four fields.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunReceipt {
    /// The name of the list.
    pub(super) batch: String,
    pub(super) task: String,
    /// The run's id.
    pub run: String,
    pub verdict: Option<RunOutcome>,
    pub(super) item: Option<ItemIdentity>,
    #[serde(rename = "proof")]
    pub red_status: Option<RedStatus>,
    /// The run's line proof, as [`brief_line_proof`] leaves it. Earlier releases stored none.
    pub(super) lines: Option<LineProof>,
    #[serde(default)]
    pub usage: Spending,
    #[serde(default)]
    time: Duration,
    /// The address of its pull request.
    pub pull_request: Option<String>,
    /// Its result, if it was removed after it had been accepted, for the items that wait for it.
    result: Option<Predecessor>,
    /// The essential files, if the run was removed with its pull request still to open.
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// Whether the receipt was made from a run's folder that still exists.
    #[serde(skip)]
    pub(super) has_folder: bool,
}

impl RunReceipt {
    /// The receipts of the runs of all batches, whether removed or not, newest first.
    pub(super) fn all(store: &Store) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        // In this order, a run that is being removed is found at least once.
        for folder in store.runs()? {
            match Run::load(folder.clone()) {
                Ok(run) => all.extend(Self::of(&run)?),
                Err(_) => all.extend(Self::of_unreadable(&folder)),
            }
        }
        all.extend(Self::stored(store)?);
        // Of two receipts for one run, keep the one with a task: the folder may be half removed.
        all.sort_by_key(|it| (Reverse(it.run.clone()), it.task.is_empty()));
        all.dedup_by(|a, b| a.run == b.run);
        Ok(all)
    }

    /// The receipts of removed runs. One with an unsafe id is skipped, since the id becomes a
    /// folder's name and `.karajan/` may have come with a clone.
    fn stored(store: &Store) -> Result<Vec<Self>> {
        let mut receipts: Vec<Self> = store.receipts()?;
        receipts.retain(|it| it.run.chars().all(|it| it.is_ascii_alphanumeric() || it == '-'));
        Ok(receipts)
    }

    /// The receipt of the removed run whose id starts with `prefix`, unless another run's does too.
    fn of_removed_run(store: &Store, prefix: &str) -> Option<Self> {
        let prefix = prefix.strip_prefix("karajan/").unwrap_or(prefix);
        let mut receipts = Self::stored(store).ok()?;
        receipts.retain(|it| it.run.starts_with(prefix));
        let has_other_match = store.runs().ok()?.iter().any(|it| it.id.starts_with(prefix));
        receipts.pop().filter(|_| receipts.is_empty() && !has_other_match)
    }

    /// The run's receipt, or `None` if the run is not part of a batch.
    fn of(run: &Run) -> Result<Option<Self>> {
        let state = &run.state;
        let Some(batch) = state.start.batch.clone() else { return Ok(None) };
        Ok(Some(Self {
            batch,
            task: run.exact_task()?.trim().to_owned(),
            run: run.folder.id.clone(),
            verdict: state.verdict(),
            item: run.folder.read_json(ITEM_FILE).ok().flatten(),
            red_status: state.red_status(),
            lines: Some(brief_line_proof(run)),
            usage: state.spending.total.clone(),
            time: state.spending.time,
            pull_request: state.published.as_ref().map(|(_, url)| url.clone()),
            result: None,
            files: BTreeMap::new(),
            has_folder: true,
        }))
    }

    /// The receipt of a run whose journal is damaged. It may have cost calls already, so its item
    /// shows the error instead of getting a new run.
    fn of_unreadable(folder: &RunFolder) -> Option<Self> {
        if !Run::has_begun(folder) {
            return None;
        }
        let item = Some(folder.read_json(ITEM_FILE).ok()??);
        Some(Self { run: folder.id.clone(), item, has_folder: true, ..Self::default() })
    }

    /// The id of the run's item. Earlier releases stored none, and then the run's id is used.
    pub(super) fn item_id(&self) -> &str {
        self.item.as_ref().map_or(&self.run, |it| &it.id)
    }

    pub(super) fn spending(&self) -> RunSpending {
        let mut spending = RunSpending::default();
        spending.total = self.usage.clone();
        spending.time = self.time;
        spending
    }

    /// The run's folder, or `None` if it was removed. It is restored from the receipt if the run's
    /// pull request is still to open.
    pub fn folder(&self, store: &Store) -> Result<Option<RunFolder>> {
        if let Ok(folder) = store.find(Some(&self.run)) {
            return Ok(Some(folder));
        }
        let kept = |name: &&'static str| Some((*name, self.files.get(*name)?.as_str()));
        let files: Vec<_> = ESSENTIAL_FILES.iter().filter_map(kept).collect();
        if files.is_empty() { Ok(None) } else { store.restore_run(&self.run, &files).map(Some) }
    }
}

/// The part of a run's line proof that a batch shows: the count, and what is unproved.
pub(super) fn brief_line_proof(run: &Run) -> LineProof {
    let brief = |it: &LineProof| LineProof {
        pieces: it.pieces,
        unproved: it.unproved.clone(),
        ..LineProof::default()
    };
    run.line_proof().as_deref().map(brief).unwrap_or_default()
}

/// Stores the receipt of a batch's run that is about to be removed, if it has had a verdict.
pub fn leave_receipt(run: &Run, store: &Store) -> Result<()> {
    let Some(mut receipt) = RunReceipt::of(run)? else { return Ok(()) };
    // The branch keeps an accepted result until a follow-up is accepted too.
    receipt.verdict = receipt.verdict.or(run.state.was_accepted.then_some(RunOutcome::Accepted));
    if receipt.verdict.is_none() {
        return Ok(());
    }
    if run.status() == RunStatus::Accepted {
        receipt.result = Some(Predecessor::of(run)?);
    }
    for name in ESSENTIAL_FILES.iter().filter(|_| run.is_pull_request_due()) {
        receipt.files.extend(run.folder.read(name)?.map(|text| ((*name).to_owned(), text)));
    }
    write_atomically(&store.receipts_path().join(&receipt.run), &serde_json::to_vec(&receipt)?[..])
}

/// The result of a batch's run that has been removed, or `None` if `prefix` names no such run. Where
/// the receipt has none, as that of an earlier release, the run's branch says what it is.
pub fn predecessor_from_receipt(
    store: &Store,
    repository: &Repository,
    prefix: &str,
) -> Result<Option<Predecessor>> {
    let Some(RunReceipt { run, verdict, result, .. }) = RunReceipt::of_removed_run(store, prefix)
    else {
        return Ok(None);
    };
    if result.is_some() {
        return Ok(result);
    }
    let branch = format!("karajan/{run}");
    let tip = repository.reference(&format!("refs/heads/{branch}"))?;
    let Some(tip) = tip.filter(|_| verdict == Some(RunOutcome::Accepted)) else {
        return explain_removed_run(store, repository, prefix).map_or(Ok(None), Err);
    };
    let base = repository.merge_base(&tip, &repository.head()?)?.unwrap_or_else(|| tip.clone());
    let change = CommittedChange { base, tree: repository.tree_of(&tip)?, tip };
    Ok(Some(Predecessor { run, branch, change, targets: Vec::new(), destination: None }))
}

/// The error for the id of a batch's run that has been removed, which says what is left of the run.
/// It is `None` unless `prefix` matches exactly one such run.
pub fn explain_removed_run(store: &Store, repository: &Repository, prefix: &str) -> Option<Error> {
    let receipt = RunReceipt::of_removed_run(store, prefix)?;
    let (state, branch) = (RunStatus::from(receipt.verdict?), format!("karajan/{}", receipt.run));
    let waived =
        if receipt.red_status == Some(RedStatus::Waived) { " with red waived" } else { "" };
    let has_branch = repository.reference(&format!("refs/heads/{branch}")).ok()?.is_some();
    let mut hints = vec![if has_branch {
        format!("`git diff HEAD...{branch}` shows its work, and `git merge {branch}` takes it")
    } else {
        format!("its branch is gone too; reword its item in {} for a new run", receipt.batch)
    }];
    hints.extend(receipt.pull_request.as_ref().map(|url| format!("its report is at {url}")));
    if !receipt.files.is_empty() {
        hints.push(format!("`karajan batch {}` opens its pull request", receipt.batch));
    }
    let removed = "has been removed by `clean` or limits.keep_runs";
    let problem = format!("run {} was {state}{waived}, and {removed}", receipt.run);
    Some(Error::usage(problem, hints.join("; ")))
}
