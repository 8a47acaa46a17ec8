//! The settings that Claude Code gets for one call, above those of the user and of the project.

use std::path::Path;

use serde_json::{Value, json};

use crate::agents::CallRequest;

/// The answer of a hook that grants what Claude Code was about to ask for.
const GRANT: &str = r#"echo '{"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}'"#;

/// The settings for a call. `is_confined` says whether it is inside Karajan's sandbox.
pub fn for_call(request: &CallRequest, is_confined: bool) -> Value {
    let root = pattern(&request.root.canonicalize().unwrap_or_else(|_| request.root.into()));
    // The sandbox hides the user's credentials. Without it, only the libraries' folders are safe.
    let libraries = request.sandbox.library_folders().map(|it| format!("Read(//**/{it}/**)"));
    let allow = if is_confined { vec!["Read(//**)".to_owned()] } else { libraries.collect() };
    // The sandbox has to leave Claude Code its own login, and its variables.
    let own_login = ["Read(//**/.credentials.json)", "Read(//**/.claude.json*)", "Read(//proc/**)"];
    let mut deny =
        Vec::from_iter(own_login.iter().filter(|_| is_confined).map(ToString::to_string));
    let mut settings = json!({});
    if is_confined {
        // Its own sandbox cannot start inside Karajan's.
        settings["sandbox"] = json!({"enabled": false});
    }
    if request.role.edits_files() {
        // No rule lets it edit a file that it takes for sensitive, such as `.husky/pre-commit`, and
        // the mode that asks for nothing does not start for root and would reach every folder.
        let hook = |tool| json!({"type": "command", "if": format!("{tool}(/{root}/**)"), "command": GRANT});
        let hooks = ["Edit", "Write"].map(hook);
        settings["hooks"] =
            json!({"PermissionRequest": [{"matcher": "Edit|Write", "hooks": hooks}]});
        deny.push(format!("Edit(/{root}/.git)"));
        deny.push(format!("Edit(/{root}/.git/**)"));
    } else {
        // A repository's hooks run in every permission mode.
        settings["disableAllHooks"] = true.into();
    }
    settings["permissions"] = json!({"allow": allow, "deny": deny});
    let withheld = request.instructions.withheld.iter();
    let excluded: Vec<_> = withheld.map(|it| format!("{root}/{}", pattern(it.as_ref()))).collect();
    if !excluded.is_empty() {
        settings["claudeMdExcludes"] = excluded.into();
    }
    settings
}

/// A glob that matches the path. Claude Code's globs have no escape that works in every setting, so
/// a character with a meaning becomes `?`.
fn pattern(path: &Path) -> String {
    path.to_string_lossy().replace(|c| r#"*[]{}()!|\""#.contains(c), "?")
}
