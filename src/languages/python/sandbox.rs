//! What Python's tools need in the sandbox, and where their credentials are.

use crate::sandbox::SandboxRules;

pub static RULES: SandboxRules = SandboxRules {
    caches: &[
        (&["tox.ini", "noxfile.py"], &["$XDG_DATA_HOME/virtualenv"]),
        (&["Pipfile"], &["$XDG_DATA_HOME/virtualenvs"]),
        (&["hatch"], &["$XDG_DATA_HOME/hatch/env"]),
        (&["pdm"], &["$XDG_STATE_HOME/pdm"]),
    ],
    macos_caches: &[],
    lock_files: &[],
    library_folders: &["site-packages", "dist-packages", "lib/python3*", "lib/pypy3*"],
    credential_stores: &["$XDG_DATA_HOME/python_keyring/", "~/.pypirc"],
    credential_variables: &[
        "POETRY_PYPI_TOKEN_PYPI",
        "PYPI_TOKEN",
        "TWINE_PASSWORD",
        "UV_PUBLISH_TOKEN",
    ],
    emptied_variables: &[],
    settings_files: &[],
    session_variables: &["PYTEST_CURRENT_TEST"],
    build_folder_variables: &[],
    temp_folder_option: None,
};
