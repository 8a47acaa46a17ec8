//! The checks that projects often run and Karajan does not, so that it can at least name them.

use crate::checks::automation::ToolSigns;

/// The ids of the hooks, and the words in a hook's command, that leave nothing to name: Karajan does
/// the same work, reads the task that is called, or the hook is not about the files.
pub(in crate::checks) const COVERED_HOOKS: &str = "biome biome-* black black-jupyter cargo-check \
    cargo-clippy cargo-fmt cargo-test check-hooks-apply check-useless-excludes clippy commitizen* \
    commitlint conventional-pre-commit eslint fmt gitlint go-build* go-fmt go-test* go-unit-tests \
    go-vet* gofmt identity jest just lint-staged make mypy no-commit-to-branch prettier pyright \
    pytest ruff ruff-check ruff-format rustfmt test tsc unittest vet vitest";

const fn signs(commands: &'static [&'static str], hooks: &'static str) -> ToolSigns {
    let valued_options = "--config --exclude --ignore --ignore-path --ignore-words --rcfile \
                          --settings-path --skip --toml -c";
    ToolSigns { commands, hooks, other_modes: "--exit-zero", valued_options }
}

/// Patterns for some files, and the tools that read those.
pub(in crate::checks) const OTHER_TOOLS: &[(&str, ToolSigns)] = &[
    (
        "*.py *.pyi",
        signs(
            &[
                "autoflake",
                "autopep8",
                "bandit",
                "basedpyright",
                "docformatter",
                "flake8",
                "interrogate",
                "isort",
                "pycodestyle",
                "pydocstyle",
                "pyflakes",
                "pylint",
                "pyrefly check",
                "pyupgrade",
                "ty check",
                "vulture",
                "yapf",
            ],
            "add-trailing-comma autoflake autopep8 bandit basedpyright check-ast \
             check-builtin-literals check-docstring-first debug-statements django-upgrade \
             docformatter double-quote-string-fixer flake8 interrogate isort name-tests-test pycln \
             pycodestyle pydocstyle pyflakes pylint python-* pyupgrade reorder-python-imports ty \
             vulture yapf yesqa",
        ),
    ),
    (
        "*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx *.vue *.svelte *.astro",
        signs(
            &[
                "astro check",
                "deno fmt",
                "deno lint",
                "jshint",
                "knip",
                "next lint",
                "oxlint",
                "standard",
                "svelte-check",
                "tslint",
                "vue-tsc",
                "xo",
            ],
            "jshint oxlint standard",
        ),
    ),
    (
        "*.go",
        signs(
            &["gofumpt", "goimports", "golangci-lint", "gosec", "revive", "staticcheck"],
            "go-critic go-imports go-lint gofumpt golangci-lint* staticcheck",
        ),
    ),
    ("*.rb", signs(&["rubocop", "standardrb"], "rubocop")),
    (
        "*.c *.cc *.cpp *.h *.hpp",
        signs(&["clang-format", "clang-tidy", "cppcheck"], "clang-* cppcheck"),
    ),
    ("*.css *.scss *.less", signs(&["stylelint"], "stylelint")),
    ("*.sh *.bash", signs(&["shellcheck", "shfmt"], "shellcheck shfmt")),
    (
        "*.md",
        signs(
            &["markdownlint", "markdownlint-cli2", "mdformat"],
            "blacken-docs markdownlint* mdformat",
        ),
    ),
    ("*.rst", signs(&["doc8", "sphinx-lint"], "doc8 rst-* rstcheck sphinx-lint")),
    ("*.yaml *.yml", signs(&["yamllint"], "check-yaml yamlfmt yamllint")),
    ("workflows/*.y*ml", signs(&["actionlint", "zizmor"], "actionlint* check-github-* zizmor")),
    ("*.json", signs(&[], "check-json pretty-format-json")),
    ("*.toml", signs(&["taplo"], "check-toml taplo* toml-sort*")),
    ("*.xml", signs(&[], "check-xml")),
    ("*.ipynb", signs(&[], "nbqa-* nbstripout")),
    ("Dockerfile*", signs(&["hadolint"], "hadolint*")),
    ("pyproject.toml *.lock", signs(&[], "poetry-* pyproject-fmt uv-* validate-pyproject")),
    ("*requirements*.txt", signs(&[], "requirements-txt-fixer")),
    ("tox.ini setup.cfg", signs(&[], "setup-cfg-fmt tox-ini-fmt")),
    (
        "*",
        signs(
            &[
                "codespell",
                "cspell",
                "dprint",
                "editorconfig-checker",
                "gitleaks",
                "semgrep",
                "typos",
            ],
            "codespell cspell editorconfig-checker gitleaks semgrep typos",
        ),
    ),
];
