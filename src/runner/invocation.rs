//! The command that starts a test runner, and the edits that a runner makes to it.

use super::{ShellWord, shell};

const ARGUMENTS: &str = "\"$@\"";

/// A command that starts a known runner, split at the runner's name so that flags can be edited.
#[derive(Debug, Clone)]
pub struct Invocation {
    /// Whether it runs after a `cd`, where the suite's relative paths do not hold.
    pub has_moved: bool,
    /// Up to the runner's name: `X=1 uv run pytest`.
    pub launcher: Vec<ShellWord>,
    pub args: Vec<ShellWord>,
}

impl Invocation {
    /// Whether the option is there, as `--name` or `--name=value`.
    pub fn has(&self, options: &[&str]) -> bool {
        self.args.iter().any(|word| options.contains(&option_name(word)))
    }

    /// Removes `--name`, `--name=value` and `--name false`.
    pub fn remove_switches(&mut self, options: &[&str]) {
        self.remove(|previous, word| {
            let is_setting = options.contains(&previous) && matches!(&*word.text, "true" | "false");
            is_setting || options.contains(&option_name(word))
        });
    }

    /// Removes `--name value` and `--name=value`.
    pub fn remove_options(&mut self, options: &[&str]) {
        self.remove(|previous, word| {
            options.contains(&previous) || options.contains(&option_name(word))
        });
    }

    /// Removes each argument for which `is_unwanted(text before it, argument)` holds.
    pub fn remove(&mut self, is_unwanted: impl Fn(&str, &ShellWord) -> bool) {
        let kept = shell::with_previous(&self.args)
            .filter(|(previous, word)| !is_unwanted(previous, word));
        self.args = kept.map(|(_, word)| word.clone()).collect();
    }

    /// Adds flags after the user's own, so that ours win, and before any `--`.
    pub fn append(&mut self, flags: &[&str]) {
        let end = self.args.iter().position(|word| word.text == "--").unwrap_or(self.args.len());
        self.args.splice(end..end, flags.iter().copied().map(ShellWord::literal));
    }

    /// For runners that take no flag after a file.
    pub fn prepend(&mut self, flags: &[&str]) {
        self.args.splice(..0, flags.iter().copied().map(ShellWord::literal));
    }

    /// Where the arguments given to [`super::TestJob::execute`] go, when that is not at the end.
    pub fn place_arguments(&mut self, index: usize) {
        let word = ShellWord { spelling: ARGUMENTS.into(), text: String::new() };
        self.args.insert(index.min(self.args.len()), word);
    }

    /// The shell text, for [`super::TestJob::execute`].
    pub fn script(&self) -> String {
        let is_placed = self.args.iter().any(|word| word.spelling == ARGUMENTS);
        let script = shell::spell(&[&self.launcher[..], &self.args].concat());
        if is_placed { script } else { format!("{script} {ARGUMENTS}") }
    }
}

fn option_name(word: &ShellWord) -> &str {
    word.text.split_once('=').map_or(&word.text, |(name, _)| name)
}
