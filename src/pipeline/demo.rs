//! The sample projects and the scripted agent of `karajan demo`, as `demo/script.toml` has them.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::{PreparedRun, RunOptions};
use crate::config::{self, Layers};
use crate::error::{Error, Result};
use crate::languages::WORKSPACE_RULES;
use crate::process::Command;
use crate::workspace::{Project, Repository};

/// How long a sample's one test may take before its tool counts as not working.
const TRIAL_TIME: Duration = Duration::from_secs(60);

/// The text of each file, by its path.
type DemoFiles = BTreeMap<String, String>;

/// A task, what a scripted agent does about it, and the projects in which that can be shown.
#[derive(Deserialize)]
pub struct DemoScript {
    task: String,
    /// A word that a trial prints only if it has run the sample's test.
    trial_prints: String,
    turns: Vec<DemoTurn>,
    samples: Vec<DemoSample>,
}

/// What the scripted agent writes and replies in one role, at one attempt or at any.
#[derive(Deserialize)]
struct DemoTurn {
    role: String,
    attempt: Option<String>,
    /// The name of one of a sample's `edits`.
    edit: Option<String>,
    reply: String,
}

/// The demo's project in one language.
#[derive(Deserialize)]
struct DemoSample {
    name: String,
    /// What the user must install for this sample, in words.
    needs: String,
    /// The names that its tool may have. One of them replaces `{program}` in the two commands.
    programs: Vec<String>,
    test_command: String,
    /// The command that shows whether the tool works. A program on the `PATH` may be a stub, a
    /// version manager's shim with nothing behind it, or too old.
    trial: String,
    files: DemoFiles,
    edits: BTreeMap<String, DemoFiles>,
}

/// The sample whose tool works on this machine.
pub struct DemoChoice<'a> {
    sample: &'a DemoSample,
    /// The command that runs the project's tests, which the demo mentions.
    pub test_command: String,
}

impl DemoScript {
    pub fn load() -> Result<Self> {
        toml::from_str(include_str!("../../demo/script.toml")).map_err(Error::failed)
    }

    /// Finds the first sample whose test really runs here.
    pub fn choose(&self) -> Result<DemoChoice<'_>> {
        let mut problems = String::new();
        for sample in &self.samples {
            for program in &sample.programs {
                let problem = self.try_sample(sample, program)?;
                tracing::debug!(program, problem, "tried a tool for the demo");
                let Some(problem) = problem else {
                    let test_command = sample.test_command.replace("{program}", program);
                    return Ok(DemoChoice { sample, test_command });
                };
                problems += &format!("\n  `{program}` {problem}");
            }
        }
        let needs = Vec::from_iter(self.samples.iter().map(|sample| sample.needs.as_str()));
        Err(Error::usage(
            format!("the demo runs real tests, and found nothing to run them with:{problems}"),
            format!("install one of these: {}", needs.join(", or ")),
        ))
    }

    /// Runs the sample's trial with `program` in a scratch folder, and returns why it failed.
    fn try_sample(&self, sample: &DemoSample, program: &str) -> Result<Option<String>> {
        let dir = tempfile::Builder::new().prefix("karajan-trial-").tempdir()?;
        let trial = Command::shell(&sample.trial.replace("{program}", program), dir.path());
        if trial.env.find_program(program, dir.path()).is_none() {
            return Ok(Some("is not on the PATH".into()));
        }
        write_files(dir.path(), &sample.files)?;
        let ran = trial.merge_stderr().capture(TRIAL_TIME)?;
        if ran.exit.success() && ran.stdout.contains(&self.trial_prints) {
            return Ok(None);
        }
        let first_line = ran.stdout.lines().map(str::trim).find(|line| !line.is_empty());
        let reason = first_line.map_or_else(|| format!("it {}", ran.exit.ending), String::from);
        Ok(Some(format!("could not run the sample's test: {reason}")))
    }

    /// Creates the project in a temporary folder that is not removed, and prepares the run of its
    /// task.
    pub fn prepare(&self, choice: &DemoChoice) -> Result<PreparedRun> {
        let dir = tempfile::Builder::new().prefix("karajan-demo-").tempdir()?.keep();
        let program = std::env::current_exe()?.to_string_lossy().into_owned();
        let agent = toml::Value::from(vec![&program, "demo", "--agent", &choice.sample.name]);
        let tests = toml::Value::from(choice.test_command.as_str());
        // With this much time for the line proof, a slow machine shows the same run.
        let config = format!(
            "roles.default = \"scripted\"\nagents.scripted.command = {agent}\n\
             tests.command = {tests}\nlimits.proof_time = \"5m\"\n"
        );
        fs_err::write(dir.join(config::FILE_NAME), config)?;
        write_files(&dir, &choice.sample.files)?;
        Repository::create(&dir)?;
        // Without the user's own settings, which could name a real agent.
        let mut layers = Layers::default();
        layers.add_file(&dir.join(config::FILE_NAME))?;
        let options = RunOptions { task: self.task.clone(), ..RunOptions::default() };
        PreparedRun::check(Project::around(&dir, WORKSPACE_RULES)?, layers, options)
    }

    /// Plays one call on the named sample in `dir`, by the protocol of any `command` agent, and
    /// returns the reply.
    pub fn play(&self, sample: &str, dir: &Path) -> Result<&str> {
        let lacks = |what: String| Error::failed(format!("the demo's script has no {what}"));
        let found = self.samples.iter().find(|it| it.name == sample);
        let sample = found.ok_or_else(|| lacks(format!("sample `{sample}`")))?;
        let variable = |name| std::env::var(name).unwrap_or_default();
        let (role, attempt) = (variable("KARAJAN_ROLE"), variable("KARAJAN_ATTEMPT"));
        let mut turns = self.turns.iter().filter(|turn| turn.role == role);
        let turn = turns.find(|turn| turn.attempt.as_ref().is_none_or(|it| *it == attempt));
        let turn = turn.ok_or_else(|| lacks(format!("part for `{role}`")))?;
        if let Some(files) = turn.edit.as_ref().and_then(|edit| sample.edits.get(edit)) {
            write_files(dir, files)?;
        }
        Ok(&turn.reply)
    }
}

fn write_files(dir: &Path, files: &DemoFiles) -> Result<()> {
    for (path, text) in files {
        fs_err::create_dir_all(dir.join(path).parent().unwrap_or(dir))?;
        fs_err::write(dir.join(path), text)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_sample_has_each_edit_and_writes_only_its_own_files() {
        let script = DemoScript::load().unwrap();
        let edits = BTreeSet::from_iter(script.turns.iter().flat_map(|turn| &turn.edit));
        assert_eq!((edits.len(), script.samples.len()), (4, 3));
        for sample in &script.samples {
            assert_eq!(BTreeSet::from_iter(sample.edits.keys()), edits, "{}", sample.name);
            assert!(sample.edits.values().flatten().all(|it| sample.files.contains_key(it.0)));
        }
    }
}
