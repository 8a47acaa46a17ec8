//! What a role may do when its agent asks.

use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, SelectedPermissionOutcome,
    ToolCall, ToolCallContent, ToolKind,
};

use crate::text::path::follow_links;

/// The rules by which a role's requests to use a tool are granted or refused.
pub struct PermissionPolicy {
    /// Whether the role is a writing role.
    pub edits_files: bool,
    /// The folder in which the agent starts.
    pub dir: PathBuf,
    /// The root of the workspace.
    pub root: PathBuf,
}

impl PermissionPolicy {
    /// The reason to refuse this tool call, or `None` if it is allowed.
    pub fn reason_to_refuse(&self, tool: &ToolCall) -> Option<&'static str> {
        if matches!(tool.kind, ToolKind::Read | ToolKind::Search | ToolKind::Think) {
            None
        } else if !self.edits_files {
            Some("this role may only read and search")
        } else if paths(tool).any(|path| !self.is_inside(path)) {
            Some("it reaches outside the worktree")
        } else {
            None
        }
    }

    fn is_inside(&self, path: &Path) -> bool {
        follow_links(&self.dir.join(path)).starts_with(follow_links(&self.root))
    }
}

/// The files that a tool call says it touches.
pub fn paths(tool: &ToolCall) -> impl Iterator<Item = &Path> {
    let diffs = tool.content.iter().filter_map(|content| match content {
        ToolCallContent::Diff(diff) => Some(diff.path.as_path()),
        _ => None,
    });
    tool.locations.iter().map(|location| location.path.as_path()).chain(diffs)
}

/// Picks the option that allows or rejects this one request. It never picks "always", which an
/// agent may save in the user's settings, where it would apply to the other roles too.
pub fn answer(options: &[PermissionOption], is_allowed: bool) -> RequestPermissionOutcome {
    let wanted =
        if is_allowed { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
    let option = options.iter().find(|option| option.kind == wanted);
    option.map_or(RequestPermissionOutcome::Cancelled, |option| {
        RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
    })
}

#[cfg(test)]
mod tests {
    use agent_client_protocol::v1::schema::ToolCallLocation;

    use super::*;

    #[test]
    fn a_writer_stays_in_the_worktree() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("worktree");
        fs_err::create_dir_all(root.join("package")).unwrap();
        std::os::unix::fs::symlink(folder.path(), root.join("link")).unwrap();
        let policy = PermissionPolicy { edits_files: true, dir: root.join("package"), root };
        for (path, is_allowed) in [
            ("new/file", true),
            ("../file", true),
            ("../../file", false),
            ("new/../../../file", false),
            ("../link/file", false),
            ("../../worktree-2/file", false),
        ] {
            let tool = ToolCall::new("id", "Edit")
                .kind(ToolKind::Edit)
                .locations(vec![ToolCallLocation::new(path)]);
            assert_eq!(policy.reason_to_refuse(&tool).is_none(), is_allowed, "{path}");
        }
    }
}
