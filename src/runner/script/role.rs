//! What one command of a test script is for, judged by its program and its options.

use std::sync::LazyLock;

use regex::Regex;

use crate::runner::{Invocation, Runner, Tree, Word, invocation, tree};

pub enum Role {
    /// The start of a package script, which has a shell of its own.
    Enter,
    Leave,
    /// It changes the shell: `cd`, `export`.
    Setting,
    Build,
    /// It reads the code and makes nothing that the tests use.
    Check,
    /// It removes files or stops servers.
    Cleanup,
    /// It shows or uploads the coverage.
    Publication,
    /// A runner whose results can be read test by test.
    Runner(&'static Runner, Invocation),
    /// Any other test runner.
    Tests,
    Unknown,
}

// Each entry is a program, followed by words that must be among its arguments.
const SETTINGS: &str = "., cd, eval, exit, export, popd, pushd, set, source, trap, ulimit, umask, \
    unset";
const CHECKS: &str = "actionlint, attw, bandit, biome, black, cargo audit, cargo check, \
    cargo clippy, cargo deny, cargo fmt, check-manifest, codespell, cspell, deno fmt, deno lint, \
    depcheck, dprint, dtslint, editorconfig-checker, eslint, flake8, flow, go vet, gofmt, \
    golangci-lint, installed-check, isort, jscs, jshint, knip, lockfile-lint, ls-lint, \
    markdownlint, markdownlint-cli2, mypy, next lint, npm audit, oxfmt, oxlint, phpcs, phpstan, \
    pre-commit, prettier, publint, pycodestyle, pydocstyle, pyflakes, pylint, pyright, rubocop, \
    ruff, rustfmt, semistandard, shellcheck, size-limit, standard, staticcheck, stylelint, \
    svelte-check, ts-standard, tsd, tslint, tstyche, ty check, vitest typecheck, xo, \
    c8 check-coverage, nyc check-coverage, coverage report";
const TESTS: &str = "ava, borp, bun test, ctest, cypress run, deno test, dotnet test, jasmine, \
    karma, lab, nox, phpunit, playwright test, qunit, rspec, tap, tape, tox, uvu";
const BUILDS: &str = "babel, cargo build, cmake, dotnet build, esbuild, go build, go generate, \
    mkdir, npm ci, npm install, pip install, pnpm install, rollup, swc, tsdown, tsup, unbuild, \
    vite build, webpack";
const CLEANUPS: &str = "del, del-cli, docker down, docker rm, docker stop, docker-compose down, \
    kill, rimraf, rm";
const PUBLICATIONS: &str = "c8 report, codecov, coverage html, coverage xml, coveralls, nyc report, \
    open";

impl Role {
    /// `words` is `None` for a command with a pipe, a redirection or the like.
    pub fn of(text: &str, words: Option<&[Word]>, tree: &Tree, has_moved: bool) -> Self {
        if let Some((runner, mut invocation)) = words.and_then(|it| Invocation::parse(it, tree)) {
            invocation.has_moved = has_moved;
            return Self::Runner(runner, invocation);
        }
        let loose: Vec<Word> = text.split_whitespace().map(Word::literal).collect();
        if words.is_none() && (text.contains("&&") || text.contains([';', '\n'])) {
            return Self::Unknown;
        }
        let words = words.unwrap_or(&loose);
        let assigns = |word: &Word| word.text.contains("=$(") || word.text.contains("=\"$(");
        let is_setting = words.iter().all(Word::is_assignment)
            || words.first().is_some_and(assigns)
            || is_listed(SETTINGS, words);
        if is_setting {
            return Self::Setting;
        }
        let mut roles = invocation::launched(words).filter_map(|words| Self::listed(words, tree));
        roles.next().unwrap_or(Self::Unknown)
    }

    fn listed(words: &[Word], tree: &Tree) -> Option<Self> {
        let (program, args) = words.split_first()?;
        let mut targets = args.iter().filter(|word| !word.is_flag() && word.text != "run");
        match program.program() {
            "tsc" | "tsgo" | "vue-tsc" if emits_nothing(args, tree) => return Some(Self::Check),
            "tsc" | "tsgo" | "vue-tsc" => return Some(Self::Build),
            "make" | "just" | "npm" | "pnpm" | "yarn"
                if targets.clone().count() == 1
                    && targets.all(|target| is_name_of_check(&target.text)) =>
            {
                return Some(Self::Check);
            }
            _ => {}
        }
        let lists = [
            (CHECKS, Self::Check),
            (TESTS, Self::Tests),
            (BUILDS, Self::Build),
            (CLEANUPS, Self::Cleanup),
            (PUBLICATIONS, Self::Publication),
        ];
        lists.into_iter().find(|(list, _)| is_listed(list, words)).map(|(_, role)| role)
    }
}

fn is_listed(list: &str, words: &[Word]) -> bool {
    let Some((program, args)) = words.split_first() else { return false };
    list.split(", ").any(|entry| {
        let mut entry = entry.split(' ');
        entry.next() == Some(program.program())
            && entry.all(|wanted| args.iter().any(|word| word.text == wanted))
    })
}

/// Whether a script or a target of this name only checks: `lint`, `test:types`, `format:check`.
pub fn is_name_of_check(name: &str) -> bool {
    let checks = ["lint", "eslint", "fmt", "format", "prettier", "typecheck", "spellcheck"];
    let has = |words: &[&str]| name.split([':', '-', '_']).any(|part| words.contains(&part));
    let checks_types = has(&["type", "types"]) && has(&["check", "test"]);
    (has(&checks) || checks_types) && !has(&["build", "generate"])
}

/// Whether the TypeScript compiler, by its options or its configuration, only checks the types.
fn emits_nothing(args: &[Word], tree: &Tree) -> bool {
    static NO_EMIT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^[^/\n]*"noEmit" *: *true"#).expect("a valid pattern"));
    let after = |options: &[&str]| {
        let index = args.iter().position(|word| options.contains(&&*word.text))?;
        Some(args.get(index + 1).map_or("", |word| &word.text))
    };
    if let Some(value) = after(&["--noEmit"]) {
        return value != "false";
    }
    let project = after(&["-p", "--project"]).unwrap_or(".");
    let paths = [project.to_owned(), format!("{project}/tsconfig.json")];
    let mut paths = paths.iter().filter_map(|path| tree::join(&tree.dir, path));
    // With `--build`, the projects that this one refers to may still emit.
    after(&["-b", "--build"]).is_none() && paths.any(|path| NO_EMIT.is_match(&tree.read(&path)))
}
