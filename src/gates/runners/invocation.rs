//! Finds a known runner in a command line, behind launchers and package scripts, and adds to it.

use super::{LANGUAGES, Runner, Tree, Word, javascript, shell};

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
/// Scripts may call each other in a circle.
const SCRIPT_DEPTH: usize = 8;
const ARGUMENTS: &str = "\"$@\"";

#[derive(Debug, Clone)]
pub struct Invocation {
    /// Commands that come first, with the operator after them: `tsc &&`.
    pub prelude: String,
    /// Up to the runner's name: `X=1 uv run pytest`.
    pub launcher: Vec<Word>,
    pub args: Vec<Word>,
}

impl Invocation {
    pub fn parse(command: &str, tree: &Tree) -> Option<(&'static Runner, Self)> {
        let mut line = command.to_owned();
        for _ in 0..SCRIPT_DEPTH {
            let (prelude, words) = shell::last_command(&line)?;
            // After a `cd`, the script is another package's.
            let script = javascript::expand_script(&words, tree);
            match script.filter(|_| !shell::changes_folder(prelude)) {
                Some(script) => line = format!("{prelude} {script}"),
                None => return Self::find_runner(prelude, &words),
            }
        }
        None
    }

    fn find_runner(prelude: &str, words: &[Word]) -> Option<(&'static Runner, Self)> {
        let mut index = 0;
        loop {
            let rest = words.get(index..)?;
            let word = rest.first()?;
            let mut runners = LANGUAGES.iter().flat_map(|language| language.runners);
            let found = runners.find_map(|runner| Some((runner, (runner.recognise)(rest)?)));
            if let Some((runner, length)) = found.filter(|_| !word.is_assignment()) {
                let (launcher, args) = words.split_at_checked(index + length)?;
                let prelude = prelude.trim_start().to_owned();
                return Some((
                    runner,
                    Self { prelude, launcher: launcher.into(), args: args.into() },
                ));
            }
            let launches =
                LAUNCHERS.contains(&word.program()) || word.program().starts_with("python");
            if !(launches || word.is_assignment() || word.is_flag()) {
                return None;
            }
            index += if VALUED_OPTIONS.contains(&word.text.as_str()) { 2 } else { 1 };
        }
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

#[cfg(test)]
mod tests {
    use super::super::recordings::project;
    use super::*;

    const PACKAGE: &str = r#"{"scripts": {
        "test": "npm run lint && npm run unit", "unit": "NODE_ENV=test mocha 't/**'",
        "prebuilt": "tsc", "built": "node --test dist/*.js", "loop": "npm run loop"}}"#;

    fn parse(command: &str) -> Option<(&'static str, String)> {
        let folder = project(&[("package.json", PACKAGE)]);
        let (runner, invocation) = Invocation::parse(command, &Tree::new(folder.path(), ""))?;
        Some((runner.name, invocation.script()))
    }

    #[test]
    fn runners_are_found_behind_their_launchers() {
        for (command, runner) in [
            ("A=/x/pytest .venv/bin/python -W error -m unittest discover", "unittest"),
            ("uv run --with pytest python3.12 -m unittest", "unittest"),
            ("poetry run coverage run -m pytest tests", "pytest"),
            ("cargo +nightly test --workspace", "cargo"),
            ("cargo nextest run", "nextest"),
            ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
            ("yarn jest", "jest"),
            ("pnpm exec vitest", "vitest"),
            ("npx -y nyc --reporter text mocha", "mocha"),
            ("node --import tsx --test", "node"),
            ("CGO_ENABLED=0 go test -race ./...", "go"),
            ("./mvnw -q clean verify", "maven"),
        ] {
            assert_eq!(parse(command), Some((runner, format!("{command} \"$@\""))));
        }
    }

    #[test]
    fn package_scripts_are_followed() {
        let script = "export A=1 && npm run lint && NODE_ENV=test mocha 't/**' a.js \"$@\"";
        assert_eq!(parse("A=1 pnpm test a.js"), Some(("mocha", script.into())));
        let script = "( tsc ) && node --test dist/*.js \"$@\"";
        assert_eq!(parse("npm run -s built"), Some(("node", script.into())));
    }

    #[test]
    fn a_line_break_still_ends_the_command_before_the_runner() {
        assert_eq!(parse("make\npytest"), Some(("pytest", "make\n pytest \"$@\"".into())));
    }

    #[test]
    fn a_script_of_another_folder_is_not_looked_up_in_this_one() {
        assert_eq!(parse("make && cd web && npm run unit"), None);
        for command in ["(cd web && make) && npm run unit", "cd web; make; cd ..; npm run unit"] {
            assert_eq!(parse(command).unwrap().0, "mocha", "{command}");
        }
    }

    #[test]
    fn a_runner_that_is_only_mentioned_is_not_taken_for_one() {
        for command in [
            "docker run image pytest",
            "python run_tests.py pytest",
            "pytest | tee log",
            "pytest && echo done",
            "npm test --workspaces",
            "npm run loop",
            "node script.js --test",
            "mvn compile",
        ] {
            assert_eq!(parse(command), None, "{command}");
        }
    }

    #[test]
    fn no_command_causes_a_panic() {
        let words = "npm run test -- node --test go cargo nextest pytest -m unittest uv env -p \
                     A=1 && | ; # $( ` --";
        let pieces: Vec<&str> = words.split_inclusive(' ').collect();
        super::super::recordings::check_noise(&pieces, |command| drop(parse(command)));
    }
}
