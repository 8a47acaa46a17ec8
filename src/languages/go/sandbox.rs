//! What Go needs in the sandbox.

use crate::sandbox::SandboxRules;

pub static RULES: SandboxRules = SandboxRules {
    caches: &[(&["go"], &["${GOPATH:-~/go}/pkg"])],
    macos_caches: &[],
    lock_files: &[],
    library_folders: &["pkg/mod", "go/src", "libexec/src"],
    credential_stores: &[],
    credential_variables: &[],
    emptied_variables: &[],
    settings_files: &[],
    session_variables: &[],
    build_folder_variables: &[],
    temp_folder_option: None,
};
