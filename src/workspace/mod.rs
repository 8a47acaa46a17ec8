//! The user's repository, and the workspace in which a run does its work.
//!
//! Start at [`Workspace`] and [`Repository`]. This layer knows git and no language.
//! [`WorkspaceRules`] tell it what to copy, to keep and to ignore.
//!
//! | Folder | Job |
//! |---|---|
//! | `repository/` | Runs git on the user's repository: objects, references, remotes and settings |
//! | `location/` | Where a workspace is on the disk, and which run it belongs to |
//! | `worktree/` | Reads a workspace as a tree, sets it to a tree, and confines its children |
//! | `untracked/` | The files in no tree: dependencies, generated code and build output |
//! | `reuse/` | What one workspace leaves to the next, and the caches of test runs |
//! | `admission/` | Holds back the files of a change that are too large, or are compiled |
//! | `in_place/` | A workspace that is the user's own checkout |
//! | `backup/` | Saves the user's work before a workspace is overwritten or removed |
//! | `apply/` | Brings a run's change into the user's checkout |
//! | `merged/` | Tells whether a change has been merged into a branch, in any way |
//!
//! The methods of [`Repository`] are in `repository/`, a file for each topic. Those of
//! [`Workspace`] are in the folder of their job, and the central ones are here:
//!
//! | Methods | File |
//! |---|---|
//! | `create`, `open`, `files`, `scratch` | `worktree/mod.rs` |
//! | `snapshot`, `restore`, `edit_tree` | `worktree/trees.rs` |
//! | `confine`, `environment` | `worktree/confinement.rs` |
//! | `detach_at`, `hand_back` | `worktree/head.rs` |
//! | `finish_setup`, `record_by_products` | `untracked/setup.rs` |
//! | `take_over` | `backup/guard.rs` |

mod admission;
mod apply;
mod backup;
mod covering;
mod files;
mod in_place;
mod location;
mod machine;
mod merged;
mod project;
mod repository;
mod reuse;
mod rules;
mod untracked;
mod worktree;

pub use admission::{ExcludedPath, ExclusionCause};
pub use apply::Applier;
pub use backup::guard::BackupGuard;
pub use backup::{Backup, BackupItem};
pub use covering::CoveredFiles;
pub use location::WorkspaceLocation;
pub use location::orphans::OrphanedRun;
pub use location::pool::PoolCleanup;
pub use location::temporary::TemporaryLocation;
pub use machine::machine_stamp;
pub use merged::CommittedChange;
pub use project::Project;
pub use repository::Repository;
pub use repository::merging::{LoggedCommit, MergedTree};
pub use repository::objects::{CommitId, Difference, TreeEdit, TreeEntry, TreeId};
pub use repository::recent::RecentCommit;
pub use repository::trailers::Trailer;
pub use reuse::build_folders::{BuildFolderReview, FileOrigin, KeptBuilds, ReviewOccasion};
pub use reuse::edits::PartsByStore;
pub use rules::{
    BuildFolder, DependencyStore, LayeredStore, TestCacheRules, WorkspaceRuleSet, WorkspaceRules,
};
pub use untracked::output::BuildOutput;
pub use worktree::Workspace;
pub use worktree::readers::ReadersCopy;
