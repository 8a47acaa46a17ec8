//! Starts a new run. All that can be checked without a call is checked before the run exists.

use super::starting_point::uncommitted_work_message;
use crate::change::has_code;
use crate::config::{AgentName, Config, FILE_NAME, KnownFailures, Layers, Role, UnprovedPolicy};
use crate::error::{Error, Result, exit};
use crate::languages::{Suite, suite_context};
use crate::pipeline::batch::{ITEM_FILE, ItemIdentity};
use crate::pipeline::engine::{check_is_new_project, drive};
use crate::pipeline::event::FORMAT;
use crate::pipeline::forge::preflight;
use crate::pipeline::git::branch::check_room_for_branches;
use crate::pipeline::git::secret_scan::scan_uncommitted_work;
use crate::pipeline::{
    Destination, Event, Lineup, PullRequest, Recorder, RoleAssignments, Run, RunContext, RunParent,
    RunRepository, RunStart, StartingPoint, State, StoppedRun, UsageTracker, Watcher,
};
use crate::proof::check_allowed_rules;
use crate::roles::{Route, Templates, is_called};
use crate::store::{Artifact, RunFolder, Store};
use crate::testing::{check_installed, detect_suites};
use crate::workspace::{
    CommitId, Project, Repository, TemporaryLocation, TreeId, WorkspaceLocation,
};
use crate::{checks, process, secrets, text};

/// The file in a run's folder that stores the settings which the run keeps.
pub const CONFIG_FILE: &str = "config.toml";
/// The file that stores the part of those settings which flags set.
pub const FLAGS_FILE: &str = "flags.toml";
/// The file that stores the project's own templates.
pub const PROMPTS_FILE: &str = "prompts.json";

/// The task of a new run, and how the user wants it to be run.
#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    pub task: String,
    pub route: Option<Route>,
    pub pause_after: Option<Role>,
    /// Whether nobody can be asked, so that the roles decide what the task leaves open.
    pub assumes: bool,
    /// The branch or commit to start from, or `None` for `HEAD`.
    pub base: Option<String>,
    /// The starting point, if `base` has been looked up already for a pull request or a batch.
    pub start: Option<StartingPoint>,
    /// The ids of the runs whose results `start` holds.
    pub after: Vec<String>,
    /// The accepted run that this one continues, for `sync` and `revise`.
    pub parent: Option<RunParent>,
    /// The agents of the roles, if the settings are not to choose them.
    pub assignments: Option<RoleAssignments>,
    pub in_place: bool,
    pub include_uncommitted: bool,
    pub pull_request: Option<PullRequest>,
    pub is_thorough: bool,
    pub has_broken_base: bool,
    pub racers: Vec<AgentName>,
    /// The name of the list that the task is from, if the run is part of a batch.
    pub batch: Option<String>,
    /// The item of that list which the task is.
    pub item: Option<ItemIdentity>,
    pub tracker: UsageTracker,
}

impl RunOptions {
    /// Settles where the run starts and where its pull request goes, if it is to have one. Fails if
    /// the push would publish commits of the user's.
    pub fn find_destination(&mut self, repository: &Repository) -> Result<()> {
        if self.pull_request.as_ref().is_some_and(|it| it.destination.is_none()) {
            let start = self.starting_point(repository)?;
            let destination = Some(Destination::find(repository, &start)?);
            self.pull_request =
                self.pull_request.take().map(|it| PullRequest { destination, ..it });
            self.start = Some(start);
        }
        Ok(())
    }

    /// Gives each role its agents, and puts them into `context`. Fails if a role that the run may
    /// call has none that can work.
    fn choose_agents(&self, context: &mut RunContext, tree: TreeId) -> Result<RoleAssignments> {
        let is_current = self.base.is_none() && self.parent.is_none() && self.after.is_empty();
        let survey = context.survey((!self.in_place).then_some(tree), is_current);
        let choose = || RoleAssignments::choose(&survey, self.is_thorough);
        let assignments = self.assignments.clone().map_or_else(choose, Ok)?;
        let may_call = |role| {
            is_called(role, self.route, self.is_thorough)
                && (self.parent.is_none() || role >= Role::TestWriter)
        };
        let lineup = Lineup::of(&survey, &assignments, may_call)?;
        // A `sync` that meets no conflict calls no agent.
        if self.parent.as_ref().is_none_or(|parent| parent.sync.is_none()) {
            lineup.check(&self.racers)?;
        }
        context.lineup = lineup;
        Ok(assignments)
    }

    /// The starting point that was looked up earlier, or else the one that `base` names.
    fn starting_point(&self, repository: &Repository) -> Result<StartingPoint> {
        self.start.clone().map_or_else(|| StartingPoint::find(repository, self.base.as_deref()), Ok)
    }
}

/// A run that has passed its pre-flight checks.
pub struct PreparedRun {
    pub assignments: RoleAssignments,
    /// The warnings that the run will begin with.
    pub notices: Vec<String>,
    pub base: CommitId,
    pub options: RunOptions,
    /// The full name of the branch or tag that gave `base`.
    base_reference: Option<String>,
    /// The branch that the user is on.
    original_branch: Option<String>,
    layers: Layers,
    pub context: RunContext,
    /// The tree that `--include-uncommitted` starts from, which has been scanned.
    uncommitted_work: Option<TreeId>,
}

impl PreparedRun {
    /// Makes the pre-flight checks: of the checkout, the settings, the templates and the agents.
    /// Uncommitted work is left out with a notice, unless `--include-uncommitted` makes it the
    /// run's base. With `--in-place`, it is an error.
    pub fn check(project: Project, layers: Layers, options: RunOptions) -> Result<Self> {
        let (config, dir, repository) = (layers.config()?, project.dir(), &project.repository);
        let (start, uncommitted) =
            process::both(|| options.starting_point(repository), || repository.uncommitted_work());
        let (
            StartingPoint { commit: base, reference: base_reference, original_branch },
            uncommitted,
        ) = (start?, uncommitted?);
        let has_uncommitted_work = !uncommitted.is_empty();
        if options.in_place && has_uncommitted_work {
            return Err(unclean_checkout_error());
        }
        if options.in_place {
            repository.check_fit_for_run_in_place()?;
        }
        check_room_for_branches(repository)?;
        check_allowed_rules(&config.tests)?;
        secrets::validate(&config.security)?;
        let tree = repository.tree_of(&base)?;
        let copied = checks::register_copied_secrets(&project, &config, &tree)?;
        let (mut notices, mut uncommitted_work) = (Vec::new(), None);
        if options.include_uncommitted && has_uncommitted_work {
            uncommitted_work =
                scan_uncommitted_work(&project, &config, &base, &copied, &mut notices)?;
        }
        let own_prompts = config.prompts.dir.as_ref().map(|it| Templates::load(&dir.join(it)));
        let templates = own_prompts.transpose()?.unwrap_or_default();
        let mut context = RunContext::new(project, config, templates, options.tracker.clone())?;
        let tree = uncommitted_work.clone().unwrap_or(tree);
        let assignments = options.choose_agents(&mut context, tree)?;
        notices.extend(context.notices(options.in_place));
        // An uncommitted `karajan.toml` needs no warning, since it is used all the same.
        let has_own_work = uncommitted.iter().any(|path| !path.ends_with(FILE_NAME));
        if has_own_work && !options.include_uncommitted && options.parent.is_none() {
            let notice = "your uncommitted work is left out; --include-uncommitted takes it in";
            notices.push(notice.into());
        }
        checks::check_settings(&dir, &context.project.environment(), &context.config)?;
        notices.extend(preflight::check_new_run(&context.project.repository, &options, &base)?);
        Ok(Self {
            assignments,
            notices,
            base,
            options,
            base_reference,
            original_branch,
            layers,
            context,
            uncommitted_work,
        })
    }

    /// Creates the run, and runs it until it ends or stops.
    pub fn launch(self, watcher: &mut dyn Watcher) -> Result<StoppedRun> {
        let repository = self.context.project.repository.clone();
        let _checkout = self.options.in_place.then(|| repository.reserve_checkout()).transpose()?;
        TemporaryLocation::remove_abandoned(&repository)?;
        let (folder, lock) = Store::of(&self.context.project.dir()).create_run()?;
        let ended = self.start(&folder).and_then(|start| {
            let recorder = Recorder::open(&folder, &lock, State::default(), watcher)?;
            let base = start.base_tree.clone();
            recorder.record(Event::Started(start))?;
            self.context.announce_agents(&recorder)?;
            recorder.notify(self.notices)?;
            Ok((drive(&self.context, &recorder, &base)?, recorder.state()))
        });
        match ended {
            // The project is not fit for a run and no agent was called, so the run is removed
            // again.
            Ok((ending, state))
                if ending.exit_code == exit::USAGE
                    && !state.has_baseline()
                    && state.spending.total.calls == 0
                    && state.backup_locations.is_empty() =>
            {
                let backup = RunRepository { repository: &repository, state: &state }.backup();
                if !backup.has_output() {
                    backup.discard()?;
                }
                state.start.location.release(&repository)?;
                folder.remove(&lock)?;
                Err(Error::usage(ending.reason, ending.hint.unwrap_or_default()))
            }
            Ok((ending, _)) => {
                Ok(StoppedRun::new(folder, ending, lock)?.with_tracker(self.context.tracker))
            }
            Err(error) => {
                if Run::load(folder.clone()).is_err() {
                    let _ = folder.remove(&lock);
                }
                Err(error)
            }
        }
    }

    /// Writes the task and the settings to the run's folder, and returns its first event's facts.
    fn start(&self, folder: &RunFolder) -> Result<RunStart> {
        let (options, config) = (&self.options, &self.context.config);
        let repository = &self.context.project.repository;
        folder.write(Artifact::Task.file_name(), format!("{}\n", options.task.trim_end()))?;
        folder.write(CONFIG_FILE, self.layers.to_toml())?;
        folder.write(FLAGS_FILE, self.layers.flags_to_toml())?;
        if let Some(item) = &options.item {
            folder.write_json(ITEM_FILE, item)?;
        }
        if config.prompts.dir.is_some() {
            folder.write_json(PROMPTS_FILE, &self.context.templates)?;
        }
        let base = match &self.uncommitted_work {
            Some(tree) => {
                repository.commit(tree, &self.base, &uncommitted_work_message(&folder.id))?
            }
            None => self.base.clone(),
        };
        let base_tree = repository.tree_of(&base)?;
        let may_research = options.route.is_none_or(Route::is_long) && options.parent.is_none();
        Ok(RunStart {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            run: folder.id.clone(),
            title: text::headline(text::from_title(&options.task), 200),
            skips_researcher: may_research && !has_code(repository, &base_tree)?,
            base_tree,
            base,
            base_reference: self.base_reference.clone(),
            after: options.after.clone(),
            parent: options.parent.clone().map(Box::new),
            original_branch: self.original_branch.clone(),
            location: WorkspaceLocation::new(&folder.id, options.in_place)?,
            assignments: self.assignments.clone(),
            route: options.route,
            pause_after: options.pause_after,
            assumes: options.assumes,
            max_iterations: config.limits.max_iterations.get(),
            allows_waivers: config.tests.waivers,
            blocks_old_failures: config.tests.known_failures == KnownFailures::Block,
            pull_request: options.pull_request.clone(),
            is_thorough: options.is_thorough,
            racers: options.racers.clone(),
            batch: options.batch.clone(),
            has_broken_base: options.has_broken_base,
            may_request_exceptions: true,
            proves_lines: true,
            blocks_unproved: config.tests.unproved == UnprovedPolicy::Block,
            sandbox: self.context.sandbox.mechanism.map(Into::into),
        })
    }
}

/// The test suites in the user's checkout. They are only a forecast, since a run detects them again
/// in its own workspace. There are none only in a new project.
pub fn suites_in_checkout(project: &Project, config: &Config) -> Result<Vec<Suite>> {
    let context = suite_context(&project.repository.root, &project.prefix, project.environment());
    let suites = detect_suites(&context, &config.tests)?;
    suites.iter().try_for_each(|suite| check_installed(suite, &context))?;
    if suites.is_empty() {
        let repository = &project.repository;
        check_is_new_project(repository, &repository.tree_of(&repository.head()?)?)?;
    }
    Ok(suites)
}

/// The error for a run in place whose checkout has uncommitted work.
pub fn unclean_checkout_error() -> Error {
    Error::usage("a run in place needs a clean checkout", "commit or stash your work first")
}
