//! The linters that Karajan knows.

use super::tool::Tool;

pub(super) const TOOLS: &[Tool] = &[];
