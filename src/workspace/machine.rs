//! A hash of the state of this machine, by which a result of an earlier command is known to hold.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::files::stamp;
use crate::process::Environment;
use crate::text::globs::is_listed;

/// The words in the names of variables that differ between two terminals, or two commands in one.
const PASSING_WORDS: &str = "KARAJAN PWD OLDPWD SHLVL TMPDIR COLUMNS LINES TERM TERMINAL TTY SESSION \
    SESSIONID WINDOW WINDOWID PID SSH TMUX STY ZELLIJ VSCODE KITTY WEZTERM ALACRITTY DBUS DIRENV";

/// A hash of the environment's variables, these shell commands, and the programs that they name.
pub fn machine_stamp<'c>(commands: impl IntoIterator<Item = &'c str>) -> u64 {
    let is_passing = |name: &OsString| {
        name == "_" || name.to_string_lossy().split('_').any(|it| is_listed(PASSING_WORDS, it))
    };
    let variables: BTreeMap<_, _> = std::env::vars_os().filter(|it| !is_passing(&it.0)).collect();
    let (mut hasher, env) = (DefaultHasher::new(), Environment::default());
    variables.hash(&mut hasher);
    for word in commands.into_iter().flat_map(|it| it.split(is_separator)) {
        let program = env.find_program(word, Path::new("/")).and_then(|it| it.metadata().ok());
        (word, program.map(|it| stamp(&it))).hash(&mut hasher);
    }
    hasher.finish()
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ";&|()".contains(c)
}
