//! The flags that `verify` and `resume` share: what the user declares about a change.

use crate::pipeline::ExceptionFlags;

/// The flags with which the user declares exceptions to the gates.
#[derive(clap::Args)]
pub struct ExceptionArgs {
    /// No behaviour changes, so waive red
    #[arg(long)]
    refactor: bool,

    /// This test was removed or weakened on purpose; may be repeated
    #[arg(long, value_name = "TEST")]
    retire: Vec<String>,

    /// Let this source rule, or `suppressions`, pass; may be repeated
    #[arg(long, value_name = "NAME")]
    allow: Vec<String>,
}

impl From<ExceptionArgs> for ExceptionFlags {
    fn from(ExceptionArgs { refactor, retire, allow }: ExceptionArgs) -> Self {
        Self { is_refactor: refactor, retired: retire, allowed: allow }
    }
}
