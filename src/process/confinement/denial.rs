//! Tells from a child's error output that the sandbox caused its failure.
//!
//! Landlock reports a denial only to the child, as an ordinary permission error. So the paths in
//! such an error are compared with the policy, and with what the user may do outside the sandbox.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use nix::unistd::{AccessFlags, access};
use regex::{Regex, regex};

use super::{Access, Policy};
use crate::config;
use crate::error::Error;
use crate::text::path::follow_links;
use crate::text::tokens::has_word;

/// Something that the sandbox denied to a child.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SandboxDenial {
    /// A write to this path.
    Write(PathBuf),
    /// A new entry of a folder that is writable, but has a protected path inside it.
    Entry(PathBuf),
    /// A read of this file.
    Read(PathBuf),
    /// A variable that was withheld because it holds a credential.
    Variable(String),
    /// A second sandbox inside Karajan's. bubblewrap has to mount, which nothing may do there.
    Nesting,
    /// An error that names no path. It may or may not be the sandbox's doing.
    Unknown,
}

/// The system's own wordings of a permission error. A web framework's `PermissionDenied`, or a
/// database's, does not match.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"Permission denied|: permission denied\s*$|[Oo]peration not permitted",
        r"\bEACCES\b|\bEPERM\b|kind: PermissionDenied",
        r"file\.AccessDeniedException|UnauthorizedAccessException",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// Whether a text mentions a permission error, as a test does that provokes one on purpose.
pub fn mentions_denial(text: &str) -> bool {
    regex!(r"(?i)permission ?(denied|error)|ErrPermission|EACCES|EPERM").is_match(text)
        || DENIAL.is_match(text)
}

impl SandboxDenial {
    /// Finds the denial that explains a child's `output`, if any. `withheld` has the names of the
    /// variables that the child lacked.
    pub(in crate::process) fn find<'a>(
        output: &str,
        policy: Option<&Policy>,
        mut withheld: impl Iterator<Item = &'a String>,
    ) -> Option<Self> {
        let of_path = policy.and_then(|policy| Self::of_path(output, policy));
        if of_path.as_ref().is_some_and(Self::is_certain) {
            return of_path;
        }
        withheld.find(|name| asks_for(output, name)).cloned().map(Self::Variable).or(of_path)
    }

    /// Finds a permission error in the output, and the denied path that it names.
    fn of_path(output: &str, policy: &Policy) -> Option<Self> {
        let lines: Vec<&str> = output.lines().collect();
        let (mut is_denied, mut is_explained) = (false, false);
        // A program that only warns has gone on, and failed for another reason.
        let warning = regex!(r"(?i)\bwarn(ing)?\b|\wWarning: ");
        let is_denial = |line: &str| DENIAL.is_match(line) && !warning.is_match(line);
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_denial(line)) {
            let paths = paths_in(subject_line(&lines[..index]).unwrap_or(line));
            if let Some(denial) = paths.iter().rev().find_map(|path| Self::of(path, policy)) {
                return Some(denial);
            }
            is_denied = true;
            let leaves_folder = paths.iter().any(|path| path.starts_with(".."));
            // The error is about a path inside the child's own folder.
            let relative_name =
                regex!(r#"denied[:,] (\w+ )?['"]\w|\s[\w.-]+/[\w./-]+: [Pp]ermission"#);
            is_explained |= !leaves_folder && (!paths.is_empty() || relative_name.is_match(line));
        }
        (is_denied && !is_explained).then_some(Self::Unknown)
    }

    /// The denial for a path, if the policy denies what the user's own rights allow.
    fn of(path: &Path, policy: &Policy) -> Option<Self> {
        let path = path.is_absolute().then(|| follow_links(path))?;
        let existing = path.ancestors().find(|it| it.exists())?;
        let user_may = |flags| access(existing, flags).is_ok();
        if policy.access_to(&path) == Access::None && path.is_file() {
            return user_may(AccessFlags::R_OK).then(|| Self::Read(path.clone()));
        }
        let is_allowed = if cfg!(target_os = "linux") {
            policy.allows_all_of(existing, Access::Write)
        } else {
            policy.access_to(&path) == Access::Write
        };
        let denial =
            if policy.access_to(&path) == Access::Write { Self::Entry } else { Self::Write };
        (!is_allowed && user_may(AccessFlags::W_OK)).then(|| denial(path.clone()))
    }

    /// Whether the sandbox is known to be the cause.
    pub fn is_certain(&self) -> bool {
        *self != Self::Unknown
    }

    /// Advice on which setting allows this, and in which file to put it.
    fn remedy(&self) -> String {
        let quoted = |path: &Path| toml::Value::from(path.display().to_string());
        let change = match self {
            Self::Write(path) if path.exists() => {
                format!("add {} to sandbox.allow_write", quoted(path))
            }
            Self::Write(path) | Self::Entry(path) => {
                format!("create {} and add it to sandbox.allow_write", quoted(path))
            }
            Self::Read(path) => format!("add {} to sandbox.allow_read", quoted(path)),
            Self::Variable(name) => format!("add \"{name}\" to sandbox.pass_env"),
            Self::Nesting => "set sandbox.mode to \"off\" for this project".into(),
            Self::Unknown => "add the path to sandbox.allow_write or sandbox.allow_read".into(),
        };
        let file =
            config::user_file().map_or("your own file".into(), |it| it.display().to_string());
        let mut remedy = format!("to allow it, {change} in {file}");
        if let Self::Entry(path) = self
            && let Some(folder) = path.parent()
        {
            remedy += &format!(
                "; nothing new can be made directly in {}, since your checkout or another protected \
                 path is inside it, so if the name varies, use $TMPDIR or move the checkout",
                folder.display()
            );
        }
        remedy
    }

    /// The denial and its remedy in one sentence, for a note or a message.
    pub fn with_remedy(&self) -> String {
        format!("{self}; {}", self.remedy())
    }

    /// The usage error which says that `who` failed because of this denial. Only the user can allow
    /// the access.
    pub fn error(&self, who: impl Display) -> Error {
        Error::usage(format!("{who} failed: {self}"), self.remedy())
    }
}

impl Display for SandboxDenial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(path) | Self::Entry(path) => {
                write!(f, "the sandbox refused a write to {}", path.display())
            }
            Self::Read(path) => write!(f, "the sandbox refused a read of {}", path.display()),
            Self::Variable(name) => write!(f, "the sandbox withheld the variable {name}"),
            Self::Nesting => f.write_str("bubblewrap cannot start inside the sandbox"),
            Self::Unknown => f.write_str("the sandbox may have refused it a file"),
        }
    }
}

/// The earlier line that names the path, if the lines `before` an error end with `Caused by:`.
/// Cargo and other Rust programs report errors in that form.
fn subject_line<'a>(before: &[&'a str]) -> Option<&'a str> {
    let mut latest_first = before.iter().rev().map(|line| line.trim()).filter(|it| !it.is_empty());
    latest_first.next().filter(|line| *line == "Caused by:").and(latest_first.next())
}

/// The paths that an error message names.
fn paths_in(line: &str) -> Vec<PathBuf> {
    // A quoted path, which may have spaces in it, or else a bare one.
    let any_path =
        regex!(r#"['"`‘](\.{0,2}/[^'"`’]*)['"`’]|(?:^|[\s(=\[])(\.{0,2}/[^\s'"`:,;()\]]+)"#);
    let found = any_path.captures_iter(line).filter_map(|it| it.get(1).or(it.get(2)));
    let paths = found.map(|it| PathBuf::from(it.as_str().trim_end_matches('\\')));
    // A shell or a compiler begins its message with its own path or the place in a script, which is
    // skipped.
    let speaker = regex!(r"^\s*/[^\s:]+:(\d+:)? .*: ");
    paths.skip(usize::from(speaker.is_match(line))).collect()
}

/// Whether an error says that the variable is missing. Source code that only names it does not.
fn asks_for(output: &str, name: &str) -> bool {
    let lack = regex!(
        r"(?i)KeyError|NotPresent|unbound variable|missing|required|\bunset\b|\b(not|n't|be) (set|defined|found|provided)|\b(set|setting) the\b"
    );
    let code =
        regex!(r"(?i)assert|expect(ed)?\b|match=|^\W*(\d+\W+)?(raise|throw|def|if|with|#|//|@)");
    output.lines().any(|line| has_word(line, name) && lack.is_match(line) && !code.is_match(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is found in `output`, in which `~` is a home folder with a key and a workspace in it.
    fn found(output: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        fs_err::create_dir(home.join("work")).unwrap();
        fs_err::write(home.join("key"), "").unwrap();
        let mut policy = Policy::default();
        policy.set(home.join("work"), Access::Write);
        policy.set(home.join("key"), Access::None);
        let (home, withheld) = (home.to_str().unwrap(), ["API_KEY".to_owned()]);
        let denial =
            SandboxDenial::find(&output.replace('~', home), Some(&policy), withheld.iter());
        denial.map_or("none".into(), |it| format!("{it:?}").replace(home, "~"))
    }

    #[test]
    fn a_denied_path_is_found_as_each_tool_words_it() {
        for output in [
            "E   PermissionError: [Errno 13] Permission denied: '~/out'",
            "Error: EACCES: permission denied, rename '~/work/a' -> '~/out'",
            "/bin/sh: 1: cannot create ~/out: Permission denied",
            "/bin/bash: line 1: ~/out: Permission denied",
            "mkdir: cannot create directory ‘~/out’: Permission denied",
            "    a_test.go:9: open ~/out: permission denied",
            "java.io.FileNotFoundException: ~/out (Permission denied)",
            "java.nio.file.AccessDeniedException: ~/out",
            "error: failed to create directory `~/out`\n\nCaused by:\n  Permission denied (os error 13)",
            "touch: ~/work/../out: Operation not permitted",
        ] {
            assert_eq!(found(output), "Write(\"~/out\")", "{output}");
        }
        assert_eq!(found("cat: ~/key: Permission denied"), "Read(\"~/key\")");
    }

    #[test]
    fn an_error_about_an_allowed_path_is_not_the_sandboxs() {
        for output in [
            "/bin/sh: 1: ./run.sh: Permission denied",
            "PermissionError: [Errno 13] Permission denied: '~/work/locked'",
            "PermissionError: [Errno 13] Permission denied: 'locked.txt'",
            "    a_test.go:9: open testdata/locked: permission denied",
            "warning: unable to access '~/key': Permission denied",
            "django.core.exceptions.PermissionDenied",
            "InsufficientPrivilege: permission denied for table orders",
            "FileNotFoundError: No such file or directory: '~/out'",
        ] {
            assert_eq!(found(output), "none", "{output}");
        }
    }

    #[test]
    fn an_error_without_a_whole_path_is_unknown() {
        for output in [
            "panicked at ~/lib.rs:3:5:\nOs { code: 13, kind: PermissionDenied }",
            "cp: cannot create regular file '../out': Permission denied",
        ] {
            assert_eq!(found(output), "Unknown", "{output}");
        }
    }

    #[test]
    fn a_withheld_variable_counts_only_where_an_error_asks_for_it() {
        for output in ["E   KeyError: 'API_KEY'", "Error: API_KEY is not set"] {
            assert_eq!(found(output), "Variable(\"API_KEY\")", "{output}");
        }
        for output in [
            "    key = os.environ.get('API_KEY')",
            "E   KeyError: 'OTHER_API_KEY'",
            "    raise ValueError('API_KEY is not set')",
            "AssertionError: 'API_KEY is required' != ''",
        ] {
            assert_eq!(found(output), "none", "{output}");
        }
    }
}
