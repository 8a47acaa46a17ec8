//! Finds a known runner in a command, behind its launchers, and adds to it.

use super::{LANGUAGES, Runner, Tree, Word, python, shell};

/// Programs, with their subcommands, that run the command after them on this machine.
const LAUNCHERS: &[&str] = &[
    "bunx",
    "c8",
    "coverage",
    "cross-env",
    "dotenv",
    "env",
    "exec",
    "hatch",
    "node",
    "npm",
    "npx",
    "nyc",
    "pdm",
    "pipenv",
    "pnpm",
    "poetry",
    "run",
    "rye",
    "time",
    "uv",
    "xvfb-run",
    "yarn",
];
/// The launchers' options whose value is the next word.
const VALUED_OPTIONS: &[&str] = &[
    "--env-file",
    "--extra",
    "--group",
    "--import",
    "--loader",
    "--package",
    "--project",
    "--python",
    "--reporter",
    "--require",
    "--with",
    "-W",
    "-X",
    "-e",
    "-p",
    "-r",
    "-u",
];
/// With one of these, a runner only builds, lists or measures.
const OTHER_MODES: &[&str] = &[
    "--clearCache",
    "--collect-only",
    "--listTests",
    "--no-run",
    "--version",
    "-DskipTests",
    "-Dmaven.test.skip",
];
/// These change how the tests run, but not which.
const SETTING_OPTIONS: &[&str] = &["--env", "--environment", "--testEnvironment", "--reporter"];
const SETTING_SWITCHES: &[&str] = &["--coverage", "--run", "-race"];
const ARGUMENTS: &str = "\"$@\"";

#[derive(Debug, Clone)]
pub struct Invocation {
    /// Shell text that sets variables for the runner, with the operator after it.
    pub prelude: String,
    /// Whether it runs after a `cd`, where the suite's relative paths do not hold.
    pub has_moved: bool,
    /// Up to the runner's name: `X=1 uv run pytest`.
    pub launcher: Vec<Word>,
    pub args: Vec<Word>,
}

impl Invocation {
    pub fn parse(words: &[Word], tree: &Tree) -> Option<(&'static Runner, Self)> {
        let (runner, args) = launched(words).find_map(|rest| {
            let mut runners = LANGUAGES.iter().flat_map(|language| language.runners);
            let found = runners.find_map(|runner| Some((runner, (runner.recognise)(rest)?)));
            let by_script = || {
                python::django::is_started_by(rest, tree).then_some((&python::django::RUNNER, 1))
            };
            let (runner, length) = found.or_else(by_script)?;
            Some((runner, rest.get(length..)?))
        })?;
        let launcher = words.get(..words.len() - args.len())?.into();
        let found = Self { prelude: String::new(), has_moved: false, launcher, args: args.into() };
        (!found.has(OTHER_MODES)).then_some((runner, found))
    }

    /// Whether this runs the same tests as an earlier command of the same runner.
    pub fn repeats(&self, earlier: &Self) -> bool {
        let choice = |invocation: &Self| {
            let mut invocation = invocation.clone();
            invocation.remove_options(SETTING_OPTIONS);
            invocation.remove_switches(SETTING_SWITCHES);
            invocation.args
        };
        !self.has_moved && !earlier.has_moved && choice(self) == choice(earlier)
    }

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
    pub fn remove(&mut self, is_unwanted: impl Fn(&str, &Word) -> bool) {
        let kept = shell::with_previous(&self.args)
            .filter(|(previous, word)| !is_unwanted(previous, word));
        self.args = kept.map(|(_, word)| word.clone()).collect();
    }

    /// Adds flags after the user's own, so that ours win, and before any `--`.
    pub fn append(&mut self, flags: &[&str]) {
        let end = self.args.iter().position(|word| word.text == "--").unwrap_or(self.args.len());
        self.args.splice(end..end, flags.iter().copied().map(Word::literal));
    }

    /// For runners that take no flag after a file.
    pub fn prepend(&mut self, flags: &[&str]) {
        self.args.splice(..0, flags.iter().copied().map(Word::literal));
    }

    /// Where the arguments given to [`super::Job::execute`] go, when that is not at the end.
    pub fn place_arguments(&mut self, index: usize) {
        let word = Word { spelling: ARGUMENTS.into(), text: String::new() };
        self.args.insert(index.min(self.args.len()), word);
    }

    pub fn script(&self) -> String {
        let is_placed = self.args.iter().any(|word| word.spelling == ARGUMENTS);
        let (launcher, args) = (shell::spell(&self.launcher), shell::spell(&self.args));
        let parts =
            [self.prelude.as_str(), &launcher, &args, if is_placed { "" } else { ARGUMENTS }];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

fn option_name(word: &Word) -> &str {
    word.text.split_once('=').map_or(&word.text, |(name, _)| name)
}

/// The command from each word on that may name its program: the first, and any after a launcher.
pub fn launched(words: &[Word]) -> impl Iterator<Item = &[Word]> {
    let tails = std::iter::successors(Some(words), |words| {
        let word = words.first()?;
        let launches = LAUNCHERS.contains(&word.program()) || word.program().starts_with("python");
        let length = if VALUED_OPTIONS.contains(&word.text.as_str()) { 2 } else { 1 };
        words.get(length..).filter(|_| launches || word.is_assignment() || word.is_flag())
    });
    tails.filter(|words| words.first().is_some_and(|word| !word.is_assignment()))
}
