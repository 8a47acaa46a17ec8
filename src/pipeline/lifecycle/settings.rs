//! Compares the settings and the prompts that a run keeps with those that the user has now.

use super::launch::{CONFIG_FILE, FLAGS_FILE, PROMPTS_FILE};
use crate::config::{Config, KnownFailures, Layers, Role, UnprovedPolicy};
use crate::error::Result;
use crate::pipeline::engine::forget_results;
use crate::pipeline::event::NewSettings;
use crate::pipeline::{RoleAssignments, State, survey_agents};
use crate::proof::check_allowed_rules;
use crate::roles::Templates;
use crate::store::RunFolder;
use crate::workspace::Project;
use crate::{checks, secrets, text};

/// The one key under `[limits]` whose value a run keeps from its start. The others are read anew on
/// each `resume`.
const ITERATIONS: &str = "limits.max_iterations";

/// The settings that a run has kept, the user's current ones, and how they differ.
pub struct SettingsComparison {
    kept: Config,
    kept_templates: Templates,
    /// The user's current settings, with the flags that the run began with, which still win over
    /// the files.
    current: Layers,
    /// The user's current templates. An error in them matters only if they are taken.
    current_templates: Result<Templates>,
    /// What has changed: keys like `tests.command`, and templates like `prompts/coder.md`.
    changed: Vec<String>,
}

impl SettingsComparison {
    pub fn compare(folder: &RunFolder, project: &Project, now: &Layers) -> Result<Self> {
        let mut kept = Layers::default();
        kept.add_file(&folder.path(CONFIG_FILE))?;
        let current = match folder.read(FLAGS_FILE)? {
            Some(flags) => now.with_earlier_flags(&flags, FLAGS_FILE)?,
            None => now.with_likely_flags_of(&kept),
        };
        let kept_templates: Templates = folder.read_json(PROMPTS_FILE)?.unwrap_or_default();
        let dir = current.config()?.prompts.dir;
        let load = |dir| Templates::load(&project.dir().join(dir));
        let current_templates = dir.as_ref().map_or_else(|| Ok(Templates::default()), load);
        let mut changed = current.keys_changed_since(&kept);
        // A key that a flag sets now is no change of the files. A batch reassigns its runs' roles
        // that way.
        changed.retain(|key| !now.is_set_by_flag(key));
        // These keys only choose what a run is started for.
        changed.retain(|key| !key.starts_with("revise"));
        let names = match &current_templates {
            Ok(templates) => templates.names_changed_since(&kept_templates),
            Err(_) => vec![String::new()],
        };
        let dir = dir.unwrap_or_else(|| "prompts".into());
        changed.extend(names.iter().map(|name| dir.join(name).display().to_string()));
        Ok(Self { kept: kept.config()?, kept_templates, current, current_templates, changed })
    }

    /// The user's current settings, with the flags that the run began with.
    pub fn into_current(self) -> Layers {
        self.current
    }

    /// The changed keys and templates that apply only with `--new-settings`.
    pub fn ignored_changes(&self) -> Vec<String> {
        let is_kept = |key: &&String| !key.starts_with("limits.") || *key == ITERATIONS;
        self.changed.iter().filter(is_kept).cloned().collect()
    }

    /// The run's own settings and templates. The limits and the sandbox are the current ones, so
    /// that a spent budget can be raised and a refused path allowed.
    pub fn kept_settings(&self) -> Result<(Config, Templates)> {
        let Config { limits, sandbox, .. } = self.current.config()?;
        Ok((Config { limits, sandbox, ..self.kept.clone() }, self.kept_templates.clone()))
    }

    /// The user's current settings and templates, once they have passed the checks of a new run.
    pub fn new_settings(&self, project: &Project, state: &State) -> Result<(Config, Templates)> {
        let config = self.current.config()?;
        check_allowed_rules(&config.tests)?;
        secrets::validate(&config.security)?;
        checks::register_copied_secrets(project, &config, &state.start.base_tree)?;
        checks::check_settings(&project.dir(), &project.environment(), &config)?;
        Ok((config, self.current_templates.clone()?))
    }

    /// What taking the current settings means for the run, or `None` if nothing has changed.
    pub fn change(&self) -> Result<Option<NewSettings>> {
        let config = self.current.config()?;
        let affects_a_gate = |key: &String| {
            let sections = ["tests.", "workspace.", "quality.", "security."];
            sections.iter().any(|it| key.starts_with(it)) && key != "tests.parallel"
        };
        Ok((!self.changed.is_empty()).then(|| NewSettings {
            keys: self.changed.clone(),
            voids_proof: self.changed.iter().any(affects_a_gate),
            voids_workspace: self.has_changed(&["workspace."]),
            max_iterations: config.limits.max_iterations.get(),
            allows_waivers: config.tests.waivers,
            blocks_old_failures: config.tests.known_failures == KnownFailures::Block,
            blocks_unproved: config.tests.unproved == UnprovedPolicy::Block,
        }))
    }

    /// The assignments with new agents for each role that the current settings assign differently
    /// from the kept ones, or `None` if that changes nothing.
    pub fn reassign(
        &self,
        assignments: &RoleAssignments,
        project: &Project,
    ) -> Result<Option<RoleAssignments>> {
        if !self.has_changed(&["roles.", "agents."]) {
            return Ok(None);
        }
        let choose = |config| RoleAssignments::choose(&survey_agents(project, config)?, true);
        let current = self.current.config()?;
        let (before, now) = (choose(&self.kept).unwrap_or_default(), choose(&current)?);
        let mut new = assignments.clone();
        for role in Role::ALL.into_iter().filter(|&role| before.of(role) != now.of(role)) {
            new.set(role, now.of(role).to_vec());
        }
        Ok(Some(new).filter(|new| new != assignments))
    }

    /// Stores the current settings as the run's. Call it after the journal has voided the old
    /// proof: a crash in between then only makes the run prove its change again under the old
    /// settings.
    pub fn store_current(&self, folder: &RunFolder, change: &NewSettings) -> Result<()> {
        if change.voids_proof {
            // Another command or set-up may change an outcome, and that does not make a test flaky.
            let tests_differ = self.has_changed(&["tests.command", "tests.suites", "workspace."]);
            forget_results(folder, tests_differ)?;
        }
        folder.write_json(PROMPTS_FILE, self.current_templates.as_ref().map_err(Clone::clone)?)?;
        folder.write(CONFIG_FILE, self.current.to_toml())
    }

    /// Whether any changed key begins with one of these prefixes.
    fn has_changed(&self, starts: &[&str]) -> bool {
        self.changed.iter().any(|key| starts.iter().any(|start| key.starts_with(start)))
    }
}

/// The warning for changed settings that `resume` did not take.
pub fn kept_settings_notice(keys: &[String]) -> String {
    let keys = text::bounded(keys.iter().cloned(), 20).join(", ");
    let hint = "`karajan resume --new-settings` takes yours";
    format!("the run keeps its own {keys}, which you have since changed; {hint}")
}
