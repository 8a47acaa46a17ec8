//! Passes on what running a tree's tests has shown, to a workspace in which they have not run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::TreeBuilder;
use crate::error::Result;
use crate::secrets;

/// All that a workspace learns by running the base's tests: the files that they write, and those
/// that they need. Paths are from the repository's root.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TestSideEffects {
    /// The ignored files to copy from the checkout before the tests can load.
    generated: Vec<PathBuf>,
    /// A hash of what those files held.
    generated_stamp: u64,
    /// The packages to build before the tests can load.
    packages: BTreeSet<PathBuf>,
    /// The build output that the tests need, and that no known command makes.
    unmade_output: BTreeSet<PathBuf>,
    /// Why the base was tested without its own dependencies, if it was.
    not_installed: Option<String>,
    by_products: BTreeSet<PathBuf>,
    /// The tracked files that the tests rewrite, each as they left it, in Base64.
    rewritten: BTreeMap<PathBuf, String>,
    /// Whether the tests load without further files. Earlier releases stored nothing in that case.
    needs_no_files: bool,
    writes_files: bool,
}

impl TestSideEffects {
    /// Whether the tests neither write nor need files, so that a new workspace has nothing to
    /// learn.
    pub fn is_empty(&self) -> bool {
        self.needs_no_files && !self.writes_files
    }
}

/// The record by which [`TreeBuilder::adopt_needs`] is undone.
pub struct AdoptedNeeds {
    /// The generated files that were not known before.
    generated: Vec<PathBuf>,
    earlier_packages: BTreeSet<PathBuf>,
    earlier_output: BTreeSet<PathBuf>,
    had_asked_for_files: bool,
}

impl TreeBuilder<'_> {
    /// What the tests that have run here write and need, along with all that was adopted.
    pub fn side_effects(&self) -> Result<TestSideEffects> {
        let (workspace, state) = (&self.workspace, &self.state);
        let is_text = |path: &&Path| path.to_str().is_some();
        let generated: Vec<_> =
            workspace.generated_files().filter(is_text).map(Into::into).collect();
        let encoded = |(path, sample): (&Path, Vec<u8>)| {
            let masked = str::from_utf8(&sample).map(|text| secrets::redact(text).into_owned());
            let bytes = masked.as_ref().map_or(&*sample, String::as_bytes);
            (path.into(), BASE64_STANDARD.encode(bytes))
        };
        Ok(TestSideEffects {
            generated_stamp: workspace.repository().stamp_of_files(&generated),
            generated,
            packages: state.needed_packages.clone(),
            unmade_output: state.unmade_output.clone(),
            not_installed: state.not_installed.get(&self.base()?).cloned(),
            by_products: workspace.by_products().filter(is_text).map(Into::into).collect(),
            rewritten: workspace.rewritten_files().map(encoded).collect(),
            needs_no_files: !state.has_asked_for_files,
            writes_files: state.has_seen_by_products,
        })
    }

    /// Whether the ignored files that the tests needed are still the same in the checkout. If they
    /// are not, the results that came with `effects` say nothing about the tree.
    pub fn has_files_of(&self, effects: &TestSideEffects) -> bool {
        self.workspace.repository().stamp_of_files(&effects.generated) == effects.generated_stamp
    }

    /// Takes over what the tests were seen to write and need in another workspace. The files and
    /// builds that they need are there from the next [`Self::prepare`] on.
    pub fn adopt(&mut self, effects: &TestSideEffects) -> Result<()> {
        self.adopt_needs(effects)?;
        self.adopt_by_products(effects)
    }

    /// The half of [`Self::adopt`] without which the tests cannot run. It can be withdrawn.
    pub fn adopt_needs(&mut self, effects: &TestSideEffects) -> Result<AdoptedNeeds> {
        let is_package = |path: &&PathBuf| path.as_os_str().is_empty() || is_inside(path);
        let mut generated: Vec<_> = effects.generated.iter().filter(is_inside).cloned().collect();
        generated.retain(|path| {
            self.workspace.generated_files().all(|known| known != path)
                && self.workspace.repository().is_ignored(path)
        });
        let state = &mut self.state;
        let adopted = AdoptedNeeds {
            generated,
            earlier_packages: state.needed_packages.clone(),
            earlier_output: state.unmade_output.clone(),
            had_asked_for_files: state.has_asked_for_files,
        };
        state.needed_packages.extend(effects.packages.iter().filter(is_package).cloned());
        if state.needed_packages != adopted.earlier_packages {
            self.builds.forget();
        }
        state.unmade_output.extend(effects.unmade_output.iter().filter(is_inside).cloned());
        state.has_asked_for_files |= !effects.needs_no_files;
        self.workspace.bring_generated(&adopted.generated)?;
        self.save().map(|()| adopted)
    }

    /// Undoes [`Self::adopt_needs`], once the results that came with them have proved stale.
    pub fn withdraw_needs(&mut self, adopted: AdoptedNeeds) -> Result<()> {
        if self.state.needed_packages != adopted.earlier_packages {
            self.builds.forget();
        }
        self.state.needed_packages = adopted.earlier_packages;
        self.state.unmade_output = adopted.earlier_output;
        self.state.has_asked_for_files = adopted.had_asked_for_files;
        self.workspace.withdraw_generated(&adopted.generated)?;
        self.save()
    }

    /// The other half of [`Self::adopt`]: what the tests write, and why they lacked dependencies.
    pub fn adopt_by_products(&mut self, effects: &TestSideEffects) -> Result<()> {
        let (base, state) = (self.base()?, &mut self.state);
        state.not_installed.extend(effects.not_installed.clone().map(|reason| (base, reason)));
        state.has_seen_by_products |= effects.writes_files;
        for (path, sample) in effects.rewritten.iter().filter(|(path, _)| is_inside(path)) {
            let sample = BASE64_STANDARD.decode(sample).unwrap_or_default();
            self.workspace.note_rewritten_file(path, &sample)?;
        }
        for path in effects.by_products.iter().filter(is_inside) {
            self.workspace.note_by_product(path);
        }
        self.workspace.save_if_set_up()?;
        self.save()
    }
}

/// Whether a path stays inside the workspace. The paths of side effects are not trusted: they were
/// read from a file, which may have come with a clone.
fn is_inside(path: &&PathBuf) -> bool {
    path.file_name().is_some() && path.components().all(|it| matches!(it, Component::Normal(_)))
}
