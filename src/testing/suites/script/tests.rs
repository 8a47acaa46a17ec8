use super::*;
use crate::runner::recordings::{self, check_noise, project};
use crate::runner::{ScriptAction, ScriptPlan};

const FILES: &[(&str, &str)] = &[
    (
        "package.json",
        r#"{"scripts": {
            "test": "npm run lint && npm run unit", "unit": "NODE_ENV=test mocha 't/**'",
            "lint": "eslint . && node rules.js", "loop": "npm run loop",
            "prebuilt": "tsc", "built": "node --test dist/*.js", "postbuilt": "tsd && codecov",
            "all": "run-s lint env:*", "env:a": "jest --env node", "env:b": "jest --env jsdom"}}"#,
    ),
    ("types/tsconfig.json", r#"{"compilerOptions": {"noEmit": true}}"#),
    ("runtests.py", "from django.core import management\nrun(['', 'test'])"),
    ("Makefile", "test:\n\t@python runtests.py\n"),
];

fn parse(command: &str) -> TestScript {
    TestScript::parse(command, &recordings::context_in(project(FILES).path()))
}

fn outline(plan: &ScriptPlan) -> String {
    let commands = plan
        .commands
        .iter()
        .filter(|command| !matches!(command.0, ScriptAction::Enter | ScriptAction::Leave));
    commands.map(|(action, text)| format!("{action:?}[{text}]")).collect::<Vec<_>>().join(" ")
}

fn plans(command: &str) -> String {
    let parts = parse(command).parts();
    parts.iter().map(|part| outline(&part.plan)).collect::<Vec<_>>().join(" THEN ")
}

fn runner(command: &str) -> Option<&'static str> {
    parse(command).parts().first().map(|part| part.runner.name)
}

#[test]
fn runners_are_found_behind_their_launchers() {
    for (command, name) in [
        ("A=/x/pytest .venv/bin/python -W error -m unittest discover", "unittest"),
        ("uv run --with pytest python3.12 -m unittest", "unittest"),
        ("poetry run coverage run -m pytest tests", "pytest"),
        ("python src/manage.py test shop", "django"),
        ("python -m django test --settings=a", "django"),
        ("coverage run runtests.py", "django"),
        ("make test", "django"),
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
        let part = parse(command).parts().remove(0);
        assert_eq!(part.runner.name, name);
        assert_eq!(part.invocation.script(), format!("{command} \"$@\""));
    }
}

#[test]
fn each_step_is_a_build_a_check_or_the_runner() {
    for (command, expected) in [
        (
            "A=1 pnpm test a.js",
            "Prepare[export A=1] Check[eslint .] Check[node rules.js] \
             Runner[NODE_ENV=test mocha 't/**' a.js]",
        ),
        ("npm run -s built", "Prepare[tsc] Runner[node --test dist/*.js] Check[tsd]"),
        (
            "npm run all",
            "Check[eslint .] Check[node rules.js] Runner[jest --env node] Check[jest --env jsdom]",
        ),
        ("tsc -p types && jest && rm -r t", "Check[tsc -p types] Runner[jest] Try[rm -r t]"),
        ("python -m ruff check && pytest", "Check[python -m ruff check] Runner[pytest]"),
        ("make\npytest", "Try[make] Runner[pytest]"),
        ("set -e; make; pytest", "Try[set -e] Prepare[make] Runner[pytest]"),
        ("cd t && rm *; cd ..; pytest", "Try[cd t && rm *] Try[cd ..] Runner[pytest]"),
        ("cargo test --no-run && cargo t", "Prepare[cargo test --no-run] Runner[cargo t]"),
        (
            "xo && tsc && mocha a && mocha b && ./smoke",
            "Check[xo] Prepare[tsc] Runner[mocha a] THEN \
             Prepare[tsc] Runner[mocha b] Check[./smoke]",
        ),
    ] {
        assert_eq!(plans(command), expected);
    }
}

#[test]
fn a_command_without_a_known_runner_has_steps_too() {
    let plan = |command| parse(command).by_exit_code().map(|(plan, _)| outline(&plan));
    assert_eq!(plan("xo && ava && tsd").unwrap(), "Check[xo] Runner[ava] Check[tsd]");
    assert_eq!(
        plan("./gen && ./test && ./b").unwrap(),
        "Prepare[./gen] EarlierTests[./test] Runner[./b]"
    );
    for command in ["ava", "eslint .", "xo && ava; code=$?; rm t; exit $code"] {
        assert_eq!(plan(command), None, "{command}");
    }
    let script = parse("cmake --build b && ctest --output-junit /r && ./upload");
    assert_eq!(
        outline(&script.by_report("/r").unwrap().0),
        "Prepare[cmake --build b] Runner[ctest --output-junit /r] Check[./upload]"
    );
}

#[test]
fn a_script_of_another_folder_is_not_looked_up_in_this_one() {
    assert_eq!(runner("make && cd web && npm run unit"), None);
    for command in ["(cd web && make) && npm run unit", "cd web; make; cd ..; npm run unit"] {
        assert_eq!(runner(command), Some("mocha"), "{command}");
    }
}

#[test]
fn a_runner_that_is_only_mentioned_is_not_taken_for_one() {
    for command in [
        "docker run image pytest",
        "python run_tests.py pytest",
        "python manage.py migrate",
        "pytest | tee log",
        "pytest && a || true",
        "if a; then b; pytest; fi",
        "npm test --workspaces",
        "npm run loop",
        "node script.js --test",
        "mvn compile",
    ] {
        assert_eq!(runner(command), None, "{command}");
    }
}

#[test]
fn no_command_causes_a_panic() {
    let words = "npm run test -- node --test go cargo nextest pytest -m unittest uv env -p \
                 A=1 && || | ; # $( ` -- if fi { } << tsc run-s cd";
    let folder = project(FILES);
    check_noise(&Vec::from_iter(words.split_inclusive(' ')), |command| {
        let script = TestScript::parse(command, &recordings::context_in(folder.path()));
        drop((script.parts(), script.by_exit_code(), script.by_report("test")));
    });
}
