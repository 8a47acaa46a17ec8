//! What the package managers of Node.js need in the sandbox, and where their credentials are.

use std::path::{Path, PathBuf};

use crate::sandbox::{SandboxRules, ToolPath, ToolSettingsFile};

pub static RULES: SandboxRules = SandboxRules {
    caches: &[
        (&["npm"], &["~/.npm"]),
        (&["pnpm-lock.yaml"], &["$XDG_DATA_HOME/pnpm", "$XDG_STATE_HOME/pnpm", "$PNPM_HOME"]),
        (&[".yarnrc.yml"], &["~/.yarn/berry"]),
        (&["bun"], &["~/.bun/install/cache"]),
        (&[], &["~/.node-gyp", "~/.pnpm-store"]),
    ],
    macos_caches: &["~/Library/pnpm"],
    lock_files: &[],
    library_folders: &["node_modules"],
    credential_stores: &[],
    credential_variables: &["NODE_AUTH_TOKEN", "NPM_TOKEN"],
    // Yarn stops if `.npmrc` names a variable that is not set.
    emptied_variables: &["NODE_AUTH_TOKEN", "NPM_TOKEN"],
    settings_files: &[NPMRC],
    session_variables: &[
        "NODE_TEST_CONTEXT",
        // With these, `npx karajan` and `npm run` describe the command that they run. An `npx` in
        // the tests would take the options among them for its own.
        "PNPM_PACKAGE_NAME",
        "npm_command",
        "npm_config_call",
        "npm_config_package",
        "npm_config_user_agent",
        "npm_config_workspace",
        "npm_config_workspaces",
        "npm_config_yes",
        "npm_execpath",
        "npm_lifecycle_event",
        "npm_lifecycle_script",
        "npm_package_name",
        "npm_package_version",
    ],
    build_folder_variables: &[],
    temp_folder_option: None,
};

/// npm's user settings, which hold both the registry's address and the token that publishes there.
const NPMRC: ToolSettingsFile = ToolSettingsFile {
    find: find_npmrc,
    without_credentials,
    copy_name: "npmrc",
    use_copy: |env, copy| {
        env.remove("npm_config_userconfig");
        env.set("NPM_CONFIG_USERCONFIG", copy);
    },
    // The error codes that may mean a missing token. Registries answer 404 for private packages.
    auth_errors: &["E401", "E403", "E404", "FETCH_40"],
};

fn find_npmrc(project: &Path) -> Option<PathBuf> {
    // Yarn 1 opens the file whatever the variable says, and stops if it cannot.
    if project.ancestors().any(|folder| folder.join("yarn.lock").exists()) {
        return None;
    }
    let places = ["$npm_config_userconfig", "$NPM_CONFIG_USERCONFIG", "~/.npmrc"];
    places.into_iter().find_map(|place| ToolPath(place).path())
}

fn without_credentials(text: &str) -> Option<String> {
    let is_credential = |line: &str| {
        let key = line.split('=').next().unwrap_or_default().trim();
        ["_auth", "_authToken", "_password"].iter().any(|ending| key.ends_with(ending))
    };
    let kept = text.lines().filter(|line| !is_credential(line));
    text.lines().any(is_credential).then(|| kept.flat_map(|line| [line, "\n"]).collect())
}
