//! What Cargo needs in the sandbox, and where its credentials are.

use crate::sandbox::SandboxRules;

pub static RULES: SandboxRules = SandboxRules {
    caches: &[
        (&["cargo"], &["${CARGO_HOME:-~/.cargo}/registry", "${CARGO_HOME:-~/.cargo}/git"]),
        (&["cargo-audit"], &["${CARGO_HOME:-~/.cargo}/advisory-db"]),
    ],
    macos_caches: &[],
    lock_files: &[
        ("${CARGO_HOME:-~/.cargo}/.package-cache", "registry"),
        ("${CARGO_HOME:-~/.cargo}/.package-cache-mutate", "registry"),
        ("${CARGO_HOME:-~/.cargo}/advisory-db..lock", "registry"),
    ],
    library_folders: &["registry/src", "git/checkouts", "rustlib/src"],
    credential_stores: &[
        "${CARGO_HOME:-~/.cargo}/credentials",
        "${CARGO_HOME:-~/.cargo}/credentials.toml",
    ],
    credential_variables: &["CARGO_REGISTRY_TOKEN"],
    emptied_variables: &[],
    settings_files: &[],
    session_variables: &[],
    build_folder_variables: &["CARGO_TARGET_DIR"],
    temp_folder_option: None,
};
