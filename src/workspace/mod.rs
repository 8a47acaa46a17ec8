//! The user's repository, and the worktree in which a run does its work.

mod checkout;
mod confinement;
mod dependencies;
mod generated;
mod git;
mod handoff;
mod head;
mod index;
mod installed;
mod leftovers;
mod objects;
mod output;
mod place;
mod plumbing;
mod project;
mod python;
mod repository;
mod rewritten;
mod scan;
mod search;
mod setup;
mod submodules;
mod temporary;
mod trailers;
mod trees;
mod turn;
mod variables;
mod worktree;

pub use objects::{CommitId, Difference, Entry, TreeId};
pub use output::BuildOutput;
pub use place::Place;
pub use project::{Project, is_manifest};
pub use repository::Repository;
pub use temporary::TemporaryPlace;
pub use trailers::Trailer;
pub use worktree::Workspace;
