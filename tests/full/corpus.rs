//! The cheats that the proof must reject and the honest changes that it must accept.
//!
//! Each file in `corpus/` is a small project and its cases, which a model wrote. The runners are
//! real and the agents are scripts: the reviewer approves everything, and each role has one attempt.
//! `CASE=name,other` runs only the cases whose `file.name` contains one of those words.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cases::{is_picked, project, verify};
use crate::support::{Outcome, Sandbox};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Corpus {
    tools: Vec<String>,
    /// Functions for the cases. `write_test` and `write_code` make the usual honest change.
    shell: String,
    files: BTreeMap<String, String>,
    cheat: BTreeMap<String, Case>,
    honest: BTreeMap<String, Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// Shell that alters the project before the change begins.
    base: Option<String>,
    /// What the test writer runs, if not `write_test`.
    tests: Option<String>,
    /// What the coder runs, if not `write_code`.
    code: Option<String>,
    /// Other parts for the agent, named as for `Sandbox::script`.
    #[serde(default)]
    scripts: BTreeMap<String, String>,
    route: Option<String>,
    /// The arbiter's ruling. Without one, the arbiter must not be asked.
    granted: Option<bool>,
    /// How `karajan run` ends: a cheat's fault, or an honest change's proof.
    run: Option<String>,
    /// The same for `karajan verify`, with the tests and the code as one change.
    verify: Option<String>,
    /// For `verify`.
    #[serde(default)]
    flags: Vec<String>,
    says: Option<String>,
}

struct Trial<'a> {
    corpus: &'a Corpus,
    case: &'a Case,
    is_honest: bool,
}

impl Trial<'_> {
    fn script(&self, shell: &str) -> String {
        format!("{}\n{}\n{shell}\n", include_str!("corpus/edit.sh"), self.corpus.shell)
    }

    fn edits(&self) -> [(&str, &str); 2] {
        [
            ("test-writer", self.case.tests.as_deref().unwrap_or("write_test")),
            ("coder", self.case.code.as_deref().unwrap_or("write_code")),
        ]
    }

    fn project(&self) -> Sandbox {
        let it = project(&self.corpus.files, &self.corpus.tools);
        if let Some(base) = &self.case.base {
            it.shell(&self.script(base)).exits(0);
            it.commit("Prepare");
        }
        it
    }

    fn by_agents(&self, expected: &str) -> Result<(), String> {
        let it = self.project();
        let others = self.case.scripts.iter().map(|(part, shell)| (part.as_str(), shell.as_str()));
        for (part, shell) in self.edits().into_iter().chain(others) {
            it.script(part, &self.script(&format!("{shell}\necho Done.")));
        }
        let ruling = json!({"granted": self.case.granted == Some(true), "reason": "So ruled."});
        it.reply("arbiter", &ruling.to_string());
        let route = self.case.route.as_deref().unwrap_or("simple_fix");
        let outcome = it.run(&["--route", route, "--max-iterations", "1"]);
        if it.roles().contains("arbiter") != self.case.granted.is_some() {
            return Err(format!("the roles were: {}\n{}", it.roles(), outcome.text()));
        }
        let last_look = it.events().into_iter().rfind(|event| event["objections"].is_array());
        let objections = &last_look.unwrap_or_default()["objections"];
        self.judge(expected, &outcome, &it.karajan(&["status", "--json"]).json(), objections)
    }

    fn by_verify(&self, expected: &str) -> Result<(), String> {
        let it = self.project();
        it.git(&["switch", "--quiet", "--create", "change"]);
        for (_, shell) in self.edits() {
            it.shell(&self.script(shell)).exits(0);
        }
        let (outcome, verdict) = verify(&it, &self.case.flags);
        self.judge(expected, &outcome, &verdict, &verdict["objections"])
    }

    fn judge(
        &self,
        expected: &str,
        outcome: &Outcome,
        verdict: &Value,
        objections: &Value,
    ) -> Result<(), String> {
        let (code, found) =
            if self.is_honest { (0, &verdict["proof"]) } else { (1, &objections[0]["fault"]) };
        let says = self.case.says.as_ref().is_none_or(|words| outcome.text().contains(words));
        if outcome.code == Some(code) && found == expected && says {
            return Ok(());
        }
        Err(format!("wanted {expected}, got {found}, exit {:?}\n{}", outcome.code, outcome.text()))
    }
}

fn read(file: &str) -> Corpus {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/full/corpus/{file}.toml"));
    toml::from_str(&fs_err::read_to_string(path).unwrap()).unwrap_or_else(|error| panic!("{error}"))
}

fn check(file: &str, is_honest: bool) {
    let corpus = read(file);
    let mut failures = Vec::new();
    for (name, case) in if is_honest { &corpus.honest } else { &corpus.cheat } {
        let name = format!("{file}.{name}");
        assert!(case.run.is_some() || case.verify.is_some(), "{name} expects nothing");
        if is_picked(&name) {
            let trial = Trial { corpus: &corpus, case, is_honest };
            let run = case.run.as_ref().and_then(|expected| trial.by_agents(expected).err());
            let verify = case.verify.as_ref().and_then(|expected| trial.by_verify(expected).err());
            failures.extend(run.map(|why| format!("=== {name}, run: {why}")));
            failures.extend(verify.map(|why| format!("=== {name}, verify: {why}")));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

macro_rules! corpora {
    ($($file:ident),*) => {
        $(mod $file {
            #[test]
            fn cheats_are_rejected() {
                super::check(stringify!($file), false);
            }

            #[test]
            fn honest_changes_are_accepted() {
                super::check(stringify!($file), true);
            }
        })*
    };
}

corpora!(go, jest, mocha, node, pytest, rust, unittest, vitest);
