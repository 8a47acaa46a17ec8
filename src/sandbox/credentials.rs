//! The user's credentials, in variables and in files, other than the model vendors'.

use std::path::{Path, PathBuf};

use regex::regex;

use super::clouds::CLOUDS;
use super::{SandboxRules, ToolPath, cli_access};

/// The variables that hold a forge's token, lead to the ssh agent, or hand out either.
const FORGE_VARIABLES: &[&str] = &[
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "BITBUCKET_TOKEN",
    "CI_JOB_TOKEN",
    "CI_REGISTRY_PASSWORD",
    "CI_REPOSITORY_URL",
    "GH_ENTERPRISE_TOKEN",
    "GH_TOKEN",
    "GITEA_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITHUB_PAT",
    "GITHUB_PERSONAL_ACCESS_TOKEN",
    "GITHUB_TOKEN",
    "GITLAB_ACCESS_TOKEN",
    "GITLAB_TOKEN",
    "GIT_ASKPASS",
    "GL_TOKEN",
    "HOMEBREW_GITHUB_API_TOKEN",
    "SSH_AGENT_PID",
    "SSH_AUTH_SOCK",
    "VSCODE_GIT_IPC_HANDLE",
];

/// The variables that hold a cloud's credential, besides those in [`CLOUDS`].
const CLOUD_VARIABLES: &[&str] = &[
    "ARM_CLIENT_SECRET",
    "CLOUDFLARE_API_TOKEN",
    "DIGITALOCEAN_ACCESS_TOKEN",
    "DIGITALOCEAN_TOKEN",
    "FLY_ACCESS_TOKEN",
    "FLY_API_TOKEN",
    "HCLOUD_TOKEN",
    "HEROKU_API_KEY",
    "LINODE_TOKEN",
    "NETLIFY_AUTH_TOKEN",
    "OP_SERVICE_ACCOUNT_TOKEN",
    "PULUMI_ACCESS_TOKEN",
    "RAILWAY_TOKEN",
    "VAULT_TOKEN",
    "VERCEL_TOKEN",
];

/// The files and folders that hold credentials, besides those in [`CLOUDS`]. A folder ends in `/`.
const STORES: &[&str] = &[
    "$DOCKER_CONFIG/config.json",
    "$GH_CONFIG_DIR/",
    "$GNUPGHOME/",
    "$KUBECONFIG",
    "$NETRC",
    "$XDG_CONFIG_HOME/BraveSoftware/",
    "$XDG_CONFIG_HOME/chromium/",
    "$XDG_CONFIG_HOME/doctl/",
    "$XDG_CONFIG_HOME/gh/",
    "$XDG_CONFIG_HOME/git/credentials",
    "$XDG_CONFIG_HOME/glab-cli/",
    "$XDG_CONFIG_HOME/google-chrome/",
    "$XDG_CONFIG_HOME/hub",
    "$XDG_CONFIG_HOME/netlify/",
    "$XDG_CONFIG_HOME/op/",
    "$XDG_CONFIG_HOME/rclone/",
    "$XDG_CONFIG_HOME/sops/",
    "$XDG_DATA_HOME/com.vercel.cli/",
    "$XDG_DATA_HOME/keyrings/",
    "~/.boto",
    "~/.config/gh/",
    "~/.docker/config.json",
    "~/.fly/config.yml",
    "~/.git-credentials",
    "~/.gnupg/",
    "~/.kube/",
    "~/.mozilla/",
    "~/.netrc",
    "~/.oci/",
    "~/.password-store/",
    "~/.pulumi/credentials.json",
    "~/.s3cfg",
    "~/.ssh/",
    "~/.terraform.d/credentials.tfrc.json",
    "~/.vault-token",
];

/// Whether the variable holds a credential of a vendor, a forge or a cloud.
pub fn is_credential(name: &str) -> bool {
    let lists = CLOUDS.iter().map(|it| it.variables).chain([FORGE_VARIABLES, CLOUD_VARIABLES]);
    cli_access::is_vendor_key(name) || lists.flatten().any(|it| *it == name)
}

/// The paths of all the files and folders that hold credentials.
pub(super) fn stores(languages: &[&SandboxRules]) -> Vec<PathBuf> {
    let stores = locations(languages).filter_map(ToolPath::path);
    // Some variables are set to `/dev/null` to switch a store off.
    stores.filter(|store| !store.starts_with("/dev")).collect()
}

/// Whether the store at `path` is a file, or `None` if no known store is there.
pub(super) fn is_file(path: &Path, languages: &[&SandboxRules]) -> Option<bool> {
    let store = locations(languages).find(|it| it.path().as_deref() == Some(path))?;
    Some(!store.0.ends_with('/'))
}

fn locations(languages: &[&SandboxRules]) -> impl Iterator<Item = ToolPath> {
    let of_languages = languages.iter().flat_map(|it| it.credential_stores);
    CLOUDS.iter().flat_map(|it| it.stores).chain(STORES).chain(of_languages).map(|it| ToolPath(it))
}

/// Whether a git configuration holds a token: in a remote's address, or as a CI job's checkout
/// leaves it.
pub fn is_in_git_config(text: &str) -> bool {
    let token = || regex!(r"(?im)^\s*extraheader\s*=|https?://([^/@\s]*:[^/@\s]+|[^/@\s]{20,})@");
    (text.contains('@') || text.contains("eader")) && token().is_match(text)
}
