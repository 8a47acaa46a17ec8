//! The user's git configuration, and the part of it that a workspace's own git directory gets.

use std::path::Path;

use super::git::{Git, fields};
use crate::error::Result;
use crate::workspace::Repository;

/// The keys that a workspace gets from the user. One that ends in a dot stands for its section.
/// They say who the user is and how files are read. Any other key could hold a credential, or lead
/// to the user's repository.
const COPIED_KEYS: &[&str] = &[
    "author.",
    "blame.",
    "committer.",
    "core.abbrev",
    "core.attributesfile",
    "core.autocrlf",
    "core.checkroundtripencoding",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.safecrlf",
    "core.symlinks",
    "core.whitespace",
    "diff.",
    "extensions.objectformat",
    "filter.",
    "i18n.",
    "log.",
    "mailmap.",
    "merge.",
    "user.email",
    "user.name",
];

/// The settings that every workspace's git directory has.
const FIXED: &[(&str, &str)] = &[
    ("core.bare", "false"),
    ("core.logallrefupdates", "true"),
    // Each of these would leave a process behind.
    ("core.fsmonitor", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    // An agent's commits are thrown away, and signing them could wait for a passphrase.
    ("commit.gpgsign", "false"),
    ("tag.gpgsign", "false"),
    // Every address begins with the empty text, so every push is sent to a path that cannot exist.
    ("url./dev/null/a-karajan-workspace-cannot-push/.pushinsteadof", ""),
];

/// Every setting that holds in a repository of the user's, conditional includes resolved.
/// Of two with the same key, the later one counts.
#[derive(Debug)]
pub struct GitConfig {
    settings: Vec<Setting>,
    /// Whether the settings, or the variables that children inherit, mention signing commits or
    /// tags.
    pub mentions_signing: bool,
}

/// One value of git's configuration.
#[derive(Debug)]
struct Setting {
    /// Whether it is the user's or the system's, which git also reads in a workspace.
    is_global: bool,
    key: String,
    value: String,
}

impl GitConfig {
    pub fn read(repository: &Repository) -> Result<Self> {
        let listing = repository.git.run(&["config", "--list", "--show-scope", "-z"])?;
        let mut fields = fields(&listing).map(String::from_utf8_lossy);
        let (mut settings, mut mentions_signing) = (Vec::new(), false);
        while let Some((scope, entry)) = fields.next().zip(fields.next()) {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            mentions_signing |= matches!(key, "commit.gpgsign" | "tag.gpgsign");
            // These are Karajan's own, or come from variables that children inherit.
            if scope != "command" {
                let is_global = scope != "local" && scope != "worktree";
                settings.push(Setting { is_global, key: key.into(), value: value.into() });
            }
        }
        Ok(Self { settings, mentions_signing })
    }

    /// A hash of the settings that decide how git converts a file when it checks it out.
    pub fn conversion_stamp(&self) -> u64 {
        let converts = |key: &str| {
            key.starts_with("filter.")
                || matches!(
                    key,
                    "core.attributesfile" | "core.autocrlf" | "core.eol" | "core.symlinks"
                )
        };
        let settings = self.settings.iter().filter(|it| converts(&it.key));
        crate::text::stable_hash(settings.flat_map(|it| entry(&it.key, &it.value).into_bytes()))
    }

    /// The text of the `config` file of the git directory at `folder`. It names no remote.
    pub fn for_workspace(
        &self,
        repository: &Repository,
        folder: &Path,
        has_file_modes: bool,
    ) -> Result<String> {
        let is_copied = |key: &str| {
            COPIED_KEYS.iter().any(|it| key == *it || (it.ends_with('.') && key.starts_with(it)))
        };
        let copied = self.settings.iter().filter(|it| is_copied(&it.key));
        let settings = copied.map(|it| (&*it.key, &*it.value)).chain(FIXED.iter().copied());
        let mut text: String = settings.map(|(key, value)| entry(key, value)).collect();
        for name in self.settings.iter().filter_map(|it| subsection(&it.key, "submodule", "url")) {
            text += &entry(&format!("submodule.{name}.active"), "true");
        }
        // `core.hooksPath` is set only to overrule the user's, since pre-commit refuses to install
        // if it is set at all.
        if self.settings.iter().any(|it| it.is_global && it.key == "core.hookspath") {
            text += &entry("core.hookspath", &folder.join("hooks").to_string_lossy());
        }
        if has_file_modes {
            text += &entry("core.filemode", "true");
        }
        let promisor = self.promisor_address(repository)?;
        text.extend(promisor.iter().map(|address| entry("extensions.partialclone", address)));
        let is_extended = promisor.is_some()
            || self.settings.iter().any(|it| it.key == "extensions.objectformat");
        Ok(text + &entry("core.repositoryformatversion", if is_extended { "1" } else { "0" }))
    }

    /// Where a partial clone fetches the objects that it lacks. git takes an address in place of a
    /// remote's name, so there is still no remote for `git push` or `gh` to find.
    fn promisor_address(&self, repository: &Repository) -> Result<Option<String>> {
        let remote = self.settings.iter().find_map(|it| match &*it.key {
            "extensions.partialclone" => Some(&*it.value),
            key => subsection(key, "remote", "promisor").filter(|_| it.value != "false"),
        });
        let Some(remote) = remote else { return Ok(None) };
        let address = repository.git.line(&["ls-remote", "--get-url", "--", remote])?;
        let is_path = address.split('/').next().is_some_and(|start| !start.contains(':'));
        Ok(Some(if is_path {
            format!("file://{}", repository.root.join(address).display())
        } else {
            without_credentials(&address)
        }))
    }

    /// The key and the command line of each filter.
    pub fn filter_commands(&self) -> impl Iterator<Item = (&str, &str)> {
        let is_command = |key: &str| {
            ["clean", "smudge", "process"].iter().any(|it| subsection(key, "filter", it).is_some())
        };
        self.settings.iter().filter(move |it| is_command(&it.key)).map(|it| (&*it.key, &*it.value))
    }

    /// Returns `git` with the filters' scripts taken from the checkout. git starts a filter in the
    /// workspace, where a relative path would name a file that an agent can rewrite.
    pub fn with_users_filters(&self, git: Git, users_root: &Path) -> Git {
        let latest: std::collections::BTreeMap<_, _> = self.filter_commands().collect();
        latest.into_iter().fold(git, |git, (key, command)| {
            // git expands `%` in all but the command of a long-running filter.
            let percent = if key.ends_with(".process") { "%" } else { "%%" };
            let anchor = |word: &str| match script_in(users_root, word) {
                Some(path) => shell_words::quote(&path).replace('%', percent),
                None => word.to_owned(),
            };
            let anchored = command.split(' ').map(anchor).collect::<Vec<_>>().join(" ");
            if anchored == command { git } else { git.setting(format!("{key}={anchored}")) }
        })
    }
}

/// The full path of the file under `root` that `word`, from a command line, names by a relative
/// path.
fn script_in(root: &Path, word: &str) -> Option<String> {
    let [word]: [String; 1] = shell_words::split(word).ok()?.try_into().ok()?;
    let is_relative_path = word.contains(['/', '.']) && !word.starts_with('/');
    let file = root.join(word);
    (is_relative_path && file.is_file()).then(|| file.to_string_lossy().into_owned())
}

/// The middle of `section.MIDDLE.name`.
fn subsection<'k>(key: &'k str, section: &str, name: &str) -> Option<&'k str> {
    key.strip_prefix(section)?.strip_prefix('.')?.strip_suffix(name)?.strip_suffix('.')
}

/// One setting, in the syntax of a configuration file.
fn entry(key: &str, value: &str) -> String {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    let (header, name) = key.rsplit_once('.').unwrap_or_default();
    let with_subsection = |(section, sub)| format!("{section} {}", quoted(sub));
    let header = header.split_once('.').map_or(header.into(), with_subsection);
    format!("[{header}]\n\t{name} = {}\n", quoted(value))
}

/// A remote's address without its login. Over HTTP the user's name may be a token too. Over ssh it
/// only chooses the account, so it stays.
fn without_credentials(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.to_owned() };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let user = login.split(':').next().filter(|it| scheme.contains("ssh") && !it.is_empty());
    let user = user.map(|name| format!("{name}@")).unwrap_or_default();
    format!("{scheme}://{user}{host}{}", path.split('?').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_loses_its_credentials() {
        for (address, bare) in [
            ("https://me:p@ss@example.com/a@b.git?token=1", "https://example.com/a@b.git"),
            ("https://token@example.com:8443", "https://example.com:8443"),
            ("ssh://git:word@example.com/a", "ssh://git@example.com/a"),
            ("git@example.com:a.git", "git@example.com:a.git"),
            ("file:///srv/a.git", "file:///srv/a.git"),
        ] {
            assert_eq!(without_credentials(address), bare);
        }
    }

    #[test]
    fn git_reads_back_any_value_that_is_written() {
        let dir = tempfile::tempdir().unwrap();
        let (key, value) = (r#"filter.a."b\.clean"#, " \"x\" \\n\t# ;\n[core] ");
        fs_err::write(dir.path().join("config"), entry(key, value)).unwrap();
        let read = Git::new(dir.path()).run(&["config", "--file=config", "--list", "-z"]).unwrap();
        assert_eq!(String::from_utf8(read).unwrap(), format!("{key}\n{value}\0"));
    }
}
