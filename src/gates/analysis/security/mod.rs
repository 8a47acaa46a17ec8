//! The security scanners that Karajan knows.

use super::check::Check;
use super::tool::Tool;

pub(super) const TOOLS: &[Tool] = &[];

pub(super) fn choose_audits(_checks: &mut Vec<Check>) {}
