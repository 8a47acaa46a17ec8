//! The user's credentials, in variables and in files, other than the model vendors'.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use super::locations::paths;
use super::vendors;
use crate::process::Environment;

/// The forges' tokens, the ssh agent, and what hands out either.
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

const CLOUD_VARIABLES: &[&str] = &[
    "ARM_CLIENT_SECRET",
    "AWS_ACCESS_KEY_ID",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SECURITY_TOKEN",
    "AWS_SESSION_TOKEN",
    "AZURE_CLIENT_SECRET",
    "CLOUDFLARE_API_TOKEN",
    "CLOUDSDK_AUTH_ACCESS_TOKEN",
    "DIGITALOCEAN_ACCESS_TOKEN",
    "DIGITALOCEAN_TOKEN",
    "FLY_ACCESS_TOKEN",
    "FLY_API_TOKEN",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CREDENTIALS",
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

/// Tokens that publish packages.
const REGISTRY_VARIABLES: &[&str] = &[
    "CARGO_REGISTRY_TOKEN",
    "GEM_HOST_API_KEY",
    "NUGET_API_KEY",
    "POETRY_PYPI_TOKEN_PYPI",
    "PYPI_TOKEN",
    "TWINE_PASSWORD",
    "UV_PUBLISH_TOKEN",
];

/// The same, but left empty: Yarn stops if `.npmrc` names a variable that is not set.
const NPM_VARIABLES: &[&str] = &["NODE_AUTH_TOKEN", "NPM_TOKEN"];

const STORES: &[&str] = &[
    "$AWS_SHARED_CREDENTIALS_FILE",
    "$AWS_WEB_IDENTITY_TOKEN_FILE",
    "$AZURE_CONFIG_DIR",
    "$CARGO_HOME/credentials",
    "$CARGO_HOME/credentials.toml",
    "$CLOUDSDK_CONFIG",
    "$DOCKER_CONFIG/config.json",
    "$GH_CONFIG_DIR",
    "$GNUPGHOME",
    "$GOOGLE_APPLICATION_CREDENTIALS",
    "$KUBECONFIG",
    "$NETRC",
    "$XDG_CONFIG_HOME/BraveSoftware",
    "$XDG_CONFIG_HOME/chromium",
    "$XDG_CONFIG_HOME/doctl",
    "$XDG_CONFIG_HOME/gcloud",
    "$XDG_CONFIG_HOME/gh",
    "$XDG_CONFIG_HOME/git/credentials",
    "$XDG_CONFIG_HOME/glab-cli",
    "$XDG_CONFIG_HOME/google-chrome",
    "$XDG_CONFIG_HOME/hub",
    "$XDG_CONFIG_HOME/netlify",
    "$XDG_CONFIG_HOME/op",
    "$XDG_CONFIG_HOME/rclone",
    "$XDG_CONFIG_HOME/sops",
    "$XDG_DATA_HOME/com.vercel.cli",
    "$XDG_DATA_HOME/keyrings",
    "$XDG_DATA_HOME/python_keyring",
    "~/.aws",
    "~/.azure",
    "~/.boto",
    "~/.config/gcloud",
    "~/.config/gh",
    "~/.docker/config.json",
    "~/.fly/config.yml",
    "~/.gem/credentials",
    "~/.git-credentials",
    "~/.gnupg",
    "~/.kube",
    "~/.mozilla",
    "~/.netrc",
    "~/.oci",
    "~/.password-store",
    "~/.pulumi/credentials.json",
    "~/.pypirc",
    "~/.s3cfg",
    "~/.ssh",
    "~/.terraform.d/credentials.tfrc.json",
    "~/.vault-token",
];

/// Whether the variable holds a credential that tests do not get.
pub fn is_credential(name: &str) -> bool {
    let lists = [FORGE_VARIABLES, CLOUD_VARIABLES, REGISTRY_VARIABLES, NPM_VARIABLES];
    vendors::is_key(name) || lists.iter().any(|list| list.contains(&name))
}

/// The files and folders that hold credentials.
pub(super) fn stores() -> Vec<PathBuf> {
    let mut stores = paths(STORES);
    // Some variables are set to `/dev/null` to switch a store off.
    stores.retain(|store| !store.starts_with("/dev"));
    stores
}

/// Whether a git configuration holds a token: in a remote's address, or as a CI job's checkout leaves it.
pub fn is_in_git_config(text: &str) -> bool {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let forms = r"(?im)^\s*extraheader\s*=|https?://([^/@\s]*:[^/@\s]+|[^/@\s]{20,})@";
        Regex::new(forms).expect("a valid pattern")
    });
    (text.contains('@') || text.contains("eader")) && TOKEN.is_match(text)
}

/// Withholds every credential, and the `further` variables, but for the `passed` ones.
pub(super) fn withhold(env: &mut Environment, further: &[String], passed: &[String]) {
    for name in ours(is_credential, further, passed) {
        env.withhold(&name);
        if NPM_VARIABLES.contains(&name.as_str()) {
            env.set(name, "");
        }
    }
}

pub(super) fn withhold_vendors_keys(env: &mut Environment, further: &[String], passed: &[String]) {
    ours(vendors::is_key, further, passed).iter().for_each(|name| env.withhold(name));
}

/// The names of our own variables that are to be withheld.
fn ours(is_secret: fn(&str) -> bool, further: &[String], passed: &[String]) -> Vec<String> {
    let set = std::env::vars_os().filter(|(_, value)| !value.is_empty());
    let names = set.filter_map(|(name, _)| name.into_string().ok());
    names
        .filter(|name| (is_secret(name) || further.contains(name)) && !passed.contains(name))
        .collect()
}
