//! The command that starts a test runner, and the edits that a runner makes to it.

use super::{ShellWord, SuiteContext, shell};

/// The shell word that stands for the arguments given to [`super::TestJob::execute`].
const ARGUMENTS: &str = "\"$@\"";

/// A command that starts a known runner, split at the runner's name so that flags can be edited.
///
/// The methods that look for `options` take their names with spaces between them.
#[derive(Debug, Clone)]
pub struct Invocation {
    /// Whether it runs after a `cd`, where the suite's relative paths do not hold.
    pub has_moved: bool,
    /// The words up to and including the runner's name, such as `X=1 uv run pytest`.
    pub launcher: Vec<ShellWord>,
    /// The words after the runner's name.
    pub args: Vec<ShellWord>,
}

impl Invocation {
    /// Whether the command has one of these options, as `--name` or `--name=value`.
    pub fn has(&self, options: &str) -> bool {
        self.args.iter().any(|word| is_among(options, option_name(word)))
    }

    /// Removes each of these switches, as `--name`, `--name=value` or `--name false`.
    pub fn remove_switches(&mut self, options: &str) {
        self.remove(|previous, word| {
            let is_setting = is_among(options, previous) && matches!(&*word.text, "true" | "false");
            is_setting || is_among(options, option_name(word))
        });
    }

    /// Removes each of these options, as `--name value` or `--name=value`.
    pub fn remove_options(&mut self, options: &str) {
        self.remove(|before, word| {
            is_among(options, before) || is_among(options, option_name(word))
        });
    }

    /// Removes each argument for which `is_unwanted` holds. That function also gets the text of the
    /// argument before it.
    pub fn remove(&mut self, is_unwanted: impl Fn(&str, &ShellWord) -> bool) {
        let kept = shell::with_previous(&self.args)
            .filter(|(previous, word)| !is_unwanted(previous, word));
        self.args = kept.map(|(_, word)| word.clone()).collect();
    }

    /// Removes the arguments that say which tests to run. A word after an option is taken for that
    /// option's value, unless it is a path or a glob and the option is not one of `path_options`.
    pub fn remove_operands(&mut self, path_options: &str, context: &SuiteContext) {
        let is_path = |text: &str| text.contains('*') || context.working_dir().join(text).exists();
        self.remove(|before, word| {
            let may_be_value = before.starts_with('-') && before != "--" && !before.contains('=');
            let is_named = is_path(&word.text) && !is_among(path_options, before);
            !word.is_flag() && (!may_be_value || is_named)
        });
    }

    /// Adds flags after the user's own, so that they override those, and before any `--`.
    pub fn append(&mut self, flags: &[&str]) {
        let end = self.args.iter().position(|word| word.text == "--").unwrap_or(self.args.len());
        self.args.splice(end..end, flags.iter().copied().map(ShellWord::literal));
    }

    /// Adds flags before all other arguments, for runners that take no flag after a file.
    pub fn prepend(&mut self, flags: &[&str]) {
        self.args.splice(..0, flags.iter().copied().map(ShellWord::literal));
    }

    /// Exports a variable to the runner. If the environment or the command gives it a value
    /// already, `value` is added after that and the `separator`, as for a search path.
    pub fn export(&mut self, name: &str, separator: char, value: &str) {
        let assignment = format!("{name}=");
        match self.launcher.iter_mut().rfind(|word| word.spelling.starts_with(&assignment)) {
            Some(word) => word.spelling += &shell_words::quote(&format!("{separator}{value}")),
            None => {
                let old = format!("${{{name}:+${name}{separator}}}");
                let spelling = format!("export {name}=\"{old}\"{} &&", shell_words::quote(value));
                self.launcher.insert(0, ShellWord { spelling, text: String::new() });
            }
        }
    }

    /// Makes the arguments given to [`super::TestJob::execute`] go at this index, not at the end.
    pub fn place_arguments(&mut self, index: usize) {
        let word = ShellWord { spelling: ARGUMENTS.into(), text: String::new() };
        self.args.insert(index.min(self.args.len()), word);
    }

    /// The command as shell text, to be given to [`super::TestJob::execute`].
    pub fn script(&self) -> String {
        let is_placed = self.args.iter().any(|word| word.spelling == ARGUMENTS);
        let script = shell::spell(&[&self.launcher[..], &self.args].concat());
        if is_placed { script } else { format!("{script} {ARGUMENTS}") }
    }
}

fn option_name(word: &ShellWord) -> &str {
    word.text.split_once('=').map_or(&word.text, |(name, _)| name)
}

fn is_among(options: &str, name: &str) -> bool {
    options.split_whitespace().any(|option| option == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exported_value_is_added_to_the_one_that_is_there() {
        for (launcher, expected) in [
            ("run", r#"export A="${A:+$A }"'b c' && run "$@""#),
            ("A=1 run", r#"A=1' b c' run "$@""#),
        ] {
            let word = |text: &str| ShellWord { spelling: text.into(), text: text.into() };
            let launcher = launcher.split(' ').map(word).collect();
            let mut invocation = Invocation { has_moved: false, launcher, args: Vec::new() };
            invocation.export("A", ' ', "b c");
            assert_eq!(invocation.script(), expected);
        }
    }
}
