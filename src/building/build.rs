//! Builds each tree: with `workspace.build`, or as the project's own settings say.
//!
//! A build starts from none of an earlier one's output, since a file that is left over from
//! another tree, or that an agent edited, would be tested in place of the source.

use std::path::{Path, PathBuf};

use super::commands::CommandResult;
use super::state::set_reason;
use super::{ProgressSink, Readiness, TreeBuilder};
use crate::error::Result;
use crate::languages::build::{
    self, BuildCommand, BuildRequest, TOOLS_FOLDER, has_extension, quoted,
};
use crate::store::file_name;
use crate::text::globs::is_listed;
use crate::workspace::{BuildOutput, TreeId};

/// How many builds are kept for reuse: enough for the trees between which a proof goes back and
/// forth.
const STORED_BUILDS: usize = 3;

/// The build whose output is in the workspace, and the earlier builds that are kept for reuse.
#[derive(Default)]
pub(super) struct Builds {
    /// The build whose output is in the workspace now.
    active: Option<Build>,
    /// Builds whose output was moved out of the workspace, the most recently used first.
    stored: Vec<Build>,
    /// How the detected build went on the base, once it has been tried.
    base: Option<BaseBuild>,
    /// Whether Karajan has already tried to install missing build tools.
    has_sought_tools: bool,
}

/// The output of building one tree.
struct Build {
    tree: TreeId,
    output: BuildOutput,
    stage: BuildStage,
}

/// How far a build has got.
#[derive(Clone, PartialEq, Eq)]
enum BuildStage {
    /// Only `workspace.setup` has run.
    SetUp,
    /// The build commands have run too.
    Built,
    /// The detected build fails on the base too, for this reason.
    Impossible(String),
}

/// How the detected build went on the base.
enum BaseBuild {
    Failed,
    Succeeded { extension_modules: Vec<PathBuf> },
}

impl Builds {
    /// Starts a build with what `workspace.setup` made.
    pub fn begin(&mut self, tree: &TreeId, output: BuildOutput) {
        self.active = Some(Build { tree: tree.clone(), output, stage: BuildStage::SetUp });
    }

    /// Assigns the active build to `tree`, which differs from the tree that was built only by what
    /// the build itself wrote.
    pub fn attribute_to(&mut self, tree: &TreeId) {
        self.active.iter_mut().for_each(|build| build.tree = tree.clone());
    }

    /// Drops every build. Call it when the build commands have changed.
    pub fn forget(&mut self) {
        *self = Self { has_sought_tools: self.has_sought_tools, ..Self::default() };
    }
}

impl TreeBuilder<'_> {
    /// Builds `tree`, or reuses an earlier build of it. It must be checked out, with its
    /// dependencies. Returns the build's output if the tree's code made it fail.
    pub(super) fn build(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Option<String>> {
        if !self.build_holds_for(tree)? {
            self.put_away_build(tree)?;
            self.take_stored_build(tree)?;
        }
        let mut failure = None;
        if self.builds.active.as_ref().is_none_or(|build| build.stage == BuildStage::SetUp) {
            failure = self.run_recipe(tree, sink)?;
        } else {
            tracing::debug!("an earlier build holds for tree {tree:.12}");
        }
        let reason = match self.builds.active.as_ref().map(|build| &build.stage) {
            Some(BuildStage::Impossible(reason)) => Some(reason.clone()),
            _ => None,
        };
        if set_reason(&mut self.state.not_built, tree, reason) {
            self.save()?;
        }
        Ok(failure)
    }

    /// Whether the output in the workspace is what building `tree` would make.
    pub(super) fn build_holds_for(&self, tree: &TreeId) -> Result<bool> {
        let Some(build) = &self.builds.active else { return Ok(false) };
        Ok(self.has_same_inputs(build, tree)? && self.workspace.is_intact(&build.output))
    }

    /// Removes the build output, and restores the files of `tree`.
    pub(super) fn discard_build(&mut self, tree: &TreeId) -> Result<()> {
        self.builds.active = None;
        self.workspace.release_output()?;
        self.workspace.restore(tree)
    }

    /// Whether `build` was made from the same inputs as `tree` has. Tests are not inputs, unless
    /// the build compiles them too. With `workspace.build` every file counts, since what it reads
    /// is unknown.
    fn has_same_inputs(&self, build: &Build, tree: &TreeId) -> Result<bool> {
        let differences = self.workspace.repository().differences(&build.tree, tree)?;
        Ok(differences.is_empty()
            || (self.config.workspace.build.is_none()
                && differences.iter().all(|it| is_only_a_test(&it.path))
                && !build.output.files().any(|it| has_word_in_path(it, "test tests spec specs"))))
    }

    /// Takes the active build's output out of the workspace. Only a detected build is stored for
    /// reuse, because the user's own commands may also write where Karajan cannot see.
    fn put_away_build(&mut self, tree: &TreeId) -> Result<()> {
        let may_store = self.config.workspace.build.is_none()
            && self.state.setup_builds != Some(true)
            && !self.workspace.location.in_place;
        if let Some(mut build) = self.builds.active.take()
            && may_store
            && build.stage != BuildStage::SetUp
            && self.workspace.is_intact(&build.output)
        {
            self.workspace.store_output(&mut build.output)?;
            self.builds.stored.insert(0, build);
        }
        self.discard_build(tree)
    }

    /// Makes a stored build the active one, if one has the inputs of `tree`. Also drops the oldest
    /// builds beyond [`STORED_BUILDS`].
    fn take_stored_build(&mut self, tree: &TreeId) -> Result<()> {
        for mut build in std::mem::take(&mut self.builds.stored) {
            if self.builds.active.is_none() && self.has_same_inputs(&build, tree)? {
                self.workspace.bring_back_output(&mut build.output)?;
                self.builds.active = Some(build);
            } else if self.builds.stored.len() < STORED_BUILDS {
                self.builds.stored.push(build);
            }
        }
        Ok(())
    }

    /// The commands of a build: `workspace.build`, or else the detected commands.
    fn recipe(&self, tree: &TreeId) -> Result<Vec<BuildCommand>> {
        if let Some(script) = &self.config.workspace.build {
            let command = BuildCommand::new(script, &self.workspace.project.prefix);
            return Ok(if script.trim().is_empty() { Vec::new() } else { vec![command] });
        }
        let made = self.builds.active.iter().flat_map(|build| build.output.files()).collect();
        let needed = &self.state.needed_packages;
        let request = BuildRequest { workspace: &self.workspace, tree, needed, made };
        let found = build::all().filter_map(|it| it.commands).map(|find| find(&request));
        let mut commands = found.collect::<Result<Vec<_>>>()?.concat();
        // A command that may fetch its tools comes last, so that nothing is fetched if another
        // fails.
        commands.sort_by_key(|command| !command.tool_installs.is_empty());
        Ok(commands)
    }

    /// Runs the build commands on `tree`. Returns their output if the tree's code made them fail.
    fn run_recipe(&mut self, tree: &TreeId, sink: &mut ProgressSink) -> Result<Option<String>> {
        let recipe = self.recipe(tree)?;
        if recipe.is_empty() {
            tracing::debug!("no build is needed for tree {tree:.12}");
            return Ok(None);
        }
        self.workspace.restore(tree)?;
        let before = self.workspace.untracked_state()?;
        let last = self.run_commands(&recipe, sink)?;
        let output = self.workspace.record_output(&before)?;
        let mut build = self.builds.active.take().unwrap_or_else(|| Build {
            tree: tree.clone(),
            output: BuildOutput::default(),
            stage: BuildStage::SetUp,
        });
        build.output.extend(output);
        let failure = last.as_ref().filter(|result| !result.is_success);
        if self.config.workspace.build.is_some() {
            build.stage = BuildStage::Built;
            self.builds.active = failure.is_none().then_some(build);
            return Ok(failure.map(CommandResult::to_string));
        }
        self.record_detected_build(build, last.as_ref(), sink)
    }

    /// Runs the commands in order, up to the first that fails. Returns the result of the last one
    /// that ran.
    fn run_commands(
        &mut self,
        recipe: &[BuildCommand],
        sink: &mut ProgressSink,
    ) -> Result<Option<CommandResult>> {
        let mut last = None;
        for command in recipe {
            let mut result = self.run_build(command, sink)?;
            if !result.is_success && self.install_tools(command, sink)? {
                result = self.run_build(command, sink)?;
            }
            if !last.insert(result).is_success {
                break;
            }
        }
        Ok(last)
    }

    fn run_build(&self, command: &BuildCommand, sink: &mut ProgressSink) -> Result<CommandResult> {
        let what = self.config.workspace.build.as_ref().map_or("the build", |_| "workspace.build");
        let scratch = self.workspace.scratch()?;
        let mut whole = command.clone();
        for option in command.scratch_options {
            whole.script += &format!(" {option} {}", quoted(scratch.path()));
        }
        Ok(CommandResult { script: command.script.clone(), ..self.run(what, &whole, sink)? })
    }

    /// Installs the tools that a failed command may lack, at most once for a workspace. Returns
    /// whether it installed any.
    fn install_tools(&mut self, command: &BuildCommand, sink: &mut ProgressSink) -> Result<bool> {
        let tools = self.workspace.location.dir.join(TOOLS_FOLDER);
        if self.builds.has_sought_tools || tools.exists() {
            return Ok(false);
        }
        for mut install in command.tool_installs.iter().cloned() {
            self.builds.has_sought_tools = true;
            let draft = self.workspace.scratch()?;
            install.script += &format!(" {}", quoted(draft.path()));
            if self.run("the install of the build's tools", &install, sink)?.is_success {
                fs_err::rename(draft.path(), &tools)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Decides whether a detected build failed because of the tree, and if so returns its output. A
    /// command that Karajan chose counts against a tree only if it works on the base.
    fn record_detected_build(
        &mut self,
        mut build: Build,
        last: Option<&CommandResult>,
        sink: &mut ProgressSink,
    ) -> Result<Option<String>> {
        let (base, tree) = (self.base()?, build.tree.clone());
        let modules = build.output.files().filter(|file| is_native_module(file));
        let modules: Vec<_> = modules.map(Path::to_owned).collect();
        let failure = last.filter(|result| !result.is_success);
        if failure.is_none() && !modules.iter().all(|it| self.state.extension_modules.contains(it))
        {
            self.state.extension_modules.extend(modules.iter().cloned());
            self.save()?;
        }
        if self.has_same_inputs(&build, &base)? {
            self.builds.base = Some(match failure {
                Some(_) => BaseBuild::Failed,
                None => BaseBuild::Succeeded { extension_modules: modules.clone() },
            });
        } else if failure.is_some() && self.builds.base.is_none() {
            self.prepare(&base, sink)?;
            // If the base needs no build, the tree that introduced one is to blame for its failure.
            self.builds.base.get_or_insert(BaseBuild::Succeeded { extension_modules: Vec::new() });
            return Ok(match self.prepare(&tree, sink)? {
                Readiness::Ready => None,
                Readiness::InstallFailed(output) | Readiness::BuildFailed(output) => Some(output),
            });
        }
        if let Some(BaseBuild::Succeeded { extension_modules }) = &self.builds.base {
            let lost = extension_modules.iter().find(|module| !modules.contains(module));
            // A build whose native module is optional exits 0 after the compiler has failed.
            let swallowed = lost.and(last).filter(|it| has_compiler_error(&it.outcome));
            if let Some(failure) = failure.or(swallowed) {
                return Ok(Some(failure.to_string()));
            }
        }
        build.stage = failure.map_or(BuildStage::Built, |it| BuildStage::Impossible(it.summary()));
        self.builds.active = Some(build);
        Ok(None)
    }
}

fn has_compiler_error(output: &str) -> bool {
    ["error:", "failed with exit"].iter().any(|words| output.contains(words))
}

/// Whether the name says that only a test runner reads the file. A test's helper does not count,
/// since a build may compile it.
fn is_only_a_test(path: &Path) -> bool {
    build::all().filter_map(|it| it.is_only_a_test).any(|is_test| is_test(file_name(path)))
}

/// Whether `path` is a native module of a kind that a detected build can make.
pub(super) fn is_native_module(path: &Path) -> bool {
    build::all().any(|it| has_extension(path, it.native_modules))
}

/// Whether one of the listed `words` is in `path` as a whole word, in any case.
pub(super) fn has_word_in_path(path: &Path, words: &str) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    path.split(|c: char| !c.is_ascii_alphabetic()).any(|word| is_listed(words, word))
}
