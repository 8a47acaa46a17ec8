//! A new run: everything that can be checked for free is checked before it exists.

use std::collections::BTreeMap;

use super::batch::{ITEM_FILE, Identity};
use super::engine::{drive, no_suite};
use super::event::{FORMAT, PullRequest, Start};
use super::history::History;
use super::kit::Kit;
use super::outgoing;
use super::recorder::Recorder;
use super::starting_point::uncommitted_work_message;
use super::{Casting, Event, Pool, Run, StartingPoint, State, Stopped, Watcher};
use crate::agents;
use crate::checks::{self, Planned};
use crate::config::{AgentName, Config, FILE_NAME, KnownFailures, Layers, Role};
use crate::error::{Error, Result, exit};
use crate::languages::Suite;
use crate::proof::check_allowed_rules;
use crate::roles::{Route, Templates};
use crate::runner::{Site, detect};
use crate::secrets;
use crate::store::{Artifact, RunFolder, Store};
use crate::workspace::{CommitId, Place, Project, Repository, TreeId};
use crate::{process, text};

/// What a run began with, and keeps.
pub(super) const CONFIG_FILE: &str = "config.toml";
/// The part of it that flags set.
pub(super) const FLAGS_FILE: &str = "flags.toml";
pub(super) const PROMPTS_FILE: &str = "prompts.json";

/// What the user asked for.
#[derive(Debug, Clone, Default)]
pub struct Order {
    pub task: String,
    pub route: Option<Route>,
    pub pause_after: Option<Role>,
    /// Where to start, if not at `HEAD`.
    pub base: Option<String>,
    /// Takes the place of `base`, once that has been looked up for a pull request or a batch.
    pub start: Option<StartingPoint>,
    pub in_place: bool,
    pub include_uncommitted: bool,
    pub no_wait: bool,
    pub pull_request: Option<PullRequest>,
    pub is_thorough: bool,
    pub has_broken_base: bool,
    pub racers: Vec<AgentName>,
    pub batch: Option<String>,
    /// The item of that list which the task is.
    pub item: Option<Identity>,
    pub pool: Pool,
}

impl Order {
    /// Where its run starts.
    pub fn starting_point(&self, repository: &Repository) -> Result<StartingPoint> {
        self.start.clone().map_or_else(|| StartingPoint::find(repository, self.base.as_deref()), Ok)
    }
}

/// A run that has passed its pre-flight checks.
pub struct Preparation {
    pub casting: Casting,
    pub notices: Vec<String>,
    pub base: CommitId,
    pub order: Order,
    /// The branch that the user is on.
    origin: Option<String>,
    layers: Layers,
    kit: Kit,
    /// The tree that `--include-uncommitted` starts from, which has been scanned.
    uncommitted_work: Option<TreeId>,
}

impl Preparation {
    pub fn check(project: Project, layers: Layers, order: Order) -> Result<Self> {
        let (config, dir, repository) = (layers.config()?, project.dir(), &project.repository);
        let (start, uncommitted) =
            process::both(|| order.starting_point(repository), || repository.uncommitted_work());
        let (StartingPoint { commit: base, origin, .. }, uncommitted) = (start?, uncommitted?);
        let has_uncommitted_work = !uncommitted.is_empty();
        if order.in_place && has_uncommitted_work {
            return Err(unclean_checkout());
        }
        order.in_place.then(|| repository.check_fit_for_run_in_place()).transpose()?;
        super::branch::check_room_for_branches(repository)?;
        check_allowed_rules(&config.tests)?;
        secrets::validate(&config.security)?;
        let copied = secrets::learn_copied(&project, &config, &repository.tree_of(&base)?)?;
        let mut notices = Vec::new();
        let uncommitted_work = if order.include_uncommitted && has_uncommitted_work {
            outgoing::uncommitted_work(&project, &config, &base, &copied, &mut notices)?
        } else {
            None
        };
        let own_prompts =
            config.prompts.dir.as_ref().map(|prompts| Templates::load(&dir.join(prompts)));
        let templates = own_prompts.transpose()?.unwrap_or_default();
        let casting = Casting::choose(&config, &agents::installed(&dir))?;
        let kit = Kit::assemble(project, config, &casting, &order.racers, templates)?;
        let kit = Kit { no_wait: order.no_wait, pool: order.pool.clone(), ..kit };
        notices.extend(kit.notices(order.in_place));
        // The configuration counts, committed or not.
        if !order.include_uncommitted && uncommitted.iter().any(|path| !path.ends_with(FILE_NAME)) {
            notices.push(
                "your uncommitted work is left out; --include-uncommitted takes it in".into(),
            );
        }
        checks::check_settings(&dir, &kit.project.environment(), &kit.config)?;
        Ok(Self { casting, notices, base, order, origin, layers, kit, uncommitted_work })
    }

    pub fn config(&self) -> &Config {
        &self.kit.config
    }

    pub fn project_prefix(&self) -> &str {
        &self.kit.project.prefix
    }

    /// The program behind each agent.
    pub fn agent_commands(&self) -> BTreeMap<String, String> {
        self.kit
            .agents
            .iter()
            .map(|(name, agent)| (name.to_string(), agent.command_line()))
            .collect()
    }

    pub fn suites(&self) -> Result<Vec<Suite>> {
        suites_in_checkout(&self.kit.project, &self.kit.config)
    }

    pub fn checks(&self) -> Result<Vec<Planned>> {
        let project = &self.kit.project;
        checks::planned(&project.dir(), &project.environment(), &self.kit.config)
    }

    pub fn launch(self, watcher: &mut dyn Watcher) -> Result<Stopped> {
        let repository = self.kit.project.repository.clone();
        let _checkout = self.order.in_place.then(|| repository.reserve_checkout()).transpose()?;
        let (folder, lock) = Store::of(&self.kit.project.dir()).create_run()?;
        let ended = self.start(&folder).and_then(|start| {
            let recorder = Recorder::new(folder.open_journal(&lock)?, State::default(), watcher);
            let base = start.base_tree.clone();
            recorder.record(Event::Started(start))?;
            self.notices.into_iter().try_for_each(|notice| recorder.notice(notice))?;
            Ok((drive(&self.kit, &folder, &recorder, &base)?, recorder.state()))
        });
        match ended {
            // The project is not fit for a run, and nothing was paid for, so no trace is left.
            Ok((ending, state))
                if ending.exit_code == exit::USAGE
                    && !state.is_measured()
                    && state.kept_in.is_empty() =>
            {
                let shelf = History { repository: &repository, state: &state }.shelf();
                (!shelf.has_output()).then(|| shelf.discard()).transpose()?;
                state.start.place.remove(&repository)?;
                folder.remove(&lock)?;
                Err(Error::usage(ending.reason, ending.hint.unwrap_or_default()))
            }
            Ok((ending, _)) => Stopped::new(folder, ending, lock),
            Err(error) => {
                if Run::load(folder.clone()).is_err() {
                    let _ = folder.remove(&lock);
                }
                Err(error)
            }
        }
    }

    fn start(&self, folder: &RunFolder) -> Result<Start> {
        let (order, config, repository) =
            (&self.order, &self.kit.config, &self.kit.project.repository);
        folder.write(Artifact::Task.file_name(), format!("{}\n", order.task.trim_end()))?;
        folder.write(CONFIG_FILE, self.layers.to_toml())?;
        folder.write(FLAGS_FILE, self.layers.flags_to_toml())?;
        order.item.iter().try_for_each(|item| folder.write_json(ITEM_FILE, item))?;
        if config.prompts.dir.is_some() {
            folder.write_json(PROMPTS_FILE, &self.kit.templates)?;
        }
        let base = if let Some(tree) = &self.uncommitted_work {
            repository.commit(tree, &self.base, &uncommitted_work_message(&folder.id))?
        } else {
            self.base.clone()
        };
        Ok(Start {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").into(),
            run: folder.id.clone(),
            title: text::headline(order.task.trim_start_matches(['#', ' ', '\n']), 200),
            base_tree: repository.tree_of(&base)?,
            base,
            origin: self.origin.clone(),
            place: Place::new(&folder.id, order.in_place)?,
            casting: self.casting.clone(),
            route: order.route,
            pause_after: order.pause_after,
            max_iterations: config.limits.max_iterations.get(),
            allows_waivers: config.tests.waivers,
            blocks_old_failures: config.tests.known_failures == KnownFailures::Block,
            pull_request: order.pull_request.clone(),
            is_thorough: order.is_thorough,
            racers: order.racers.clone(),
            batch: order.batch.clone(),
            has_broken_base: order.has_broken_base,
            allows_appeals: true,
            sandbox: self.kit.sandbox.mechanism.map(Into::into),
        })
    }
}

/// A forecast: a run looks for them again, in its own worktree.
pub fn suites_in_checkout(project: &Project, config: &Config) -> Result<Vec<Suite>> {
    let site = Site { root: &project.repository.root, env: &project.environment() };
    let suites = detect(&site, &project.prefix, &config.tests)?;
    if suites.is_empty() { Err(no_suite()) } else { Ok(suites) }
}

pub(super) fn unclean_checkout() -> Error {
    Error::usage("a run in place needs a clean checkout", "commit or stash your work first")
}
