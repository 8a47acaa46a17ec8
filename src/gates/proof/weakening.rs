//! An edited test that was not red, and whose old version the new source fails, has been weakened.

use std::collections::HashSet;

use super::lineage::{Heir, Lineage};
use super::overlay::{Overlay, changed_tests_on, edits_shared_test_side};
use super::results::files_of;
use super::{Fault, Prover, Results};
use crate::error::Result;
use crate::gates::change::{File, Kind};
use crate::gates::runners::{Case, Status};
use crate::gates::syntax::{Language, Syntax, TestItem};
use crate::text;
use crate::workspace::TreeId;

/// Each costs a build. Past this many, the tests are named for the reviewer instead.
const MOST_SPLICES: usize = 12;

impl Prover<'_, '_> {
    pub(super) fn check_weakening(
        &mut self,
        lineage: &Lineage,
        overlay: &mut Overlay,
    ) -> Result<()> {
        let suspects = self.suspects(lineage);
        if suspects.is_empty() {
            return Ok(());
        }
        let edits = self.change.underlay(self.lab.workspace.repository())?;
        let underlay = self.lab.workspace.edit_tree(self.claim.tree, &edits)?;
        let files = files_of(suspects.iter().map(|(heir, _)| heir.old));
        let old_versions =
            self.lab.run("the old tests on the new source", &underlay, files.as_deref())?;
        let is_in_doubt = |heir: &Heir| match old_versions.status_of(heir.old) {
            Some(status) => status == Status::Failed,
            None => heir.is_edited,
        };
        let suspects: Vec<_> = suspects.into_iter().filter(|(heir, _)| is_in_doubt(heir)).collect();
        if suspects.is_empty() {
            return Ok(());
        }
        let files = files_of(suspects.iter().map(|(_, new)| *new));
        let (tree, mut new_versions) = self.on_old_source(overlay, &files)?;
        if suspects.iter().any(|(_, new)| new_versions.get(new).is_none()) {
            let tree = self.without_new_tests(&tree, lineage)?;
            new_versions =
                self.lab.run("the edited tests on the old source", &tree, files.as_deref())?;
        }
        let weakened = self.weakened(suspects, lineage, &old_versions, &new_versions)?;
        for case in self.failing_again(&underlay, weakened)? {
            let detail =
                "Its new version passes with or without the change; its old one fails now.";
            self.object(Fault::Weakened, &case.id, detail);
        }
        Ok(())
    }

    /// The source is that of the step's start: on the base, an earlier step's tests all fail.
    fn on_old_source(
        &mut self,
        overlay: &mut Overlay,
        files: &Option<Vec<String>>,
    ) -> Result<(TreeId, Results)> {
        let tree = changed_tests_on(self.lab, self.claim.start, self.change, self.claim.frozen)?;
        let results = if self.claim.start == self.claim.base {
            overlay.results(self, files.clone())?.clone()
        } else {
            self.lab.run("the tests on the last step's source", &tree, files.as_deref())?
        };
        Ok((tree, results))
    }

    /// The suspects that pass on the old source as they are now, and are not retired.
    fn weakened<'r>(
        &mut self,
        suspects: Vec<(&Heir<'r>, &'r Case)>,
        lineage: &Lineage,
        old_versions: &Results,
        new_versions: &Results,
    ) -> Result<Vec<&'r Case>> {
        let mut weakened = Vec::new();
        let mut splices = 0;
        for (heir, new) in suspects {
            let mut on_old_source = new_versions.status_of(new);
            let mut old_on_new_source = old_versions.status_of(heir.old);
            // Where a whole file or crate did not load, try the one test among those that do.
            if on_old_source.is_none() || old_on_new_source.is_none() {
                splices += 1;
                if splices > MOST_SPLICES {
                    self.evidence().signs.push(format!("{} was edited and may be weaker", new.id));
                    continue;
                }
            }
            let (old_item, new_item) = (lineage.old_item(heir.old), lineage.new_item(new));
            if on_old_source.is_none() {
                on_old_source =
                    self.splice(self.claim.start, heir.old, old_item, new_item, Side::New)?;
            }
            if on_old_source == Some(Status::Passed) && old_on_new_source.is_none() {
                old_on_new_source =
                    self.splice(self.claim.tree, new, new_item, old_item, Side::Old)?;
            }
            let is_weakened =
                on_old_source == Some(Status::Passed) && old_on_new_source != Some(Status::Passed);
            if is_weakened && !self.retire(heir.old) {
                weakened.push(heir.old);
            }
        }
        Ok(weakened)
    }

    /// New tests that name new code keep a whole file, crate or package from loading.
    fn without_new_tests(&self, overlay: &TreeId, lineage: &Lineage) -> Result<TreeId> {
        let repository = self.lab.workspace.repository();
        let heirs = lineage.heirs.iter().filter_map(|heir| lineage.new_item(heir.new?));
        let old: HashSet<_> = heirs.map(|(file, it)| (&file.path, &it.scope, &it.name)).collect();
        let mut edits = Vec::new();
        for file in self.change.files.iter().filter(|file| file.changes_tests()) {
            let text = repository.file_in(overlay, &file.path)?.map(|it| text::decode(&it));
            let parse = |(language, text)| Syntax::parse(language, text);
            let Some(syntax) = Language::of(&file.path).zip(text).and_then(parse) else { continue };
            let (kept, new): (Vec<_>, Vec<_>) = (syntax.tests().into_iter())
                .partition(|test| old.contains(&(&file.path, &test.scope, &test.name)));
            if file.old.is_none() && kept.is_empty() && !new.is_empty() {
                edits.push(file.set_to(None));
            } else {
                let mut text = syntax.text().to_owned();
                new.into_iter().rev().for_each(|test| text.replace_range(test.range, ""));
                edits.push(file.rewrite(repository, &text)?);
            }
        }
        self.lab.workspace.edit_tree(overlay, &edits)
    }

    /// Old tests that still pass, though they or what they rest on were altered.
    fn suspects<'l, 'r>(&self, lineage: &'l Lineage<'r>) -> Vec<(&'l Heir<'r>, &'r Case)> {
        let files = &self.change.files;
        if files.iter().all(|file| file.kind.is_test_side()) {
            return Vec::new();
        }
        // Data that only gained a field or a row asks no less of the code.
        let is_extended = |file: &File| file.kind == Kind::TestData && file.only_gains_words();
        let altered: Vec<&File> =
            files.iter().filter(|it| self.change.alters_tests(it) && !is_extended(it)).collect();
        let meddles = |file: &File| {
            file.kind == Kind::Test
                && file.changes_tests()
                && (file.old.is_none() || self.change.alters_tests(file))
                && file.new_syntax().is_some_and(Syntax::reaches_other_tests)
        };
        let alters_any = !altered.is_empty() || files.iter().any(File::changes_runner);
        let alters_all =
            (alters_any && edits_shared_test_side(self.change)) || files.iter().any(meddles);
        let is_altered = |case: &Case| {
            altered.iter().any(|file| case.file.as_ref().is_none_or(|path| *path == file.path))
        };
        let heirs = lineage.heirs.iter().filter(|heir| heir.old.status == Status::Passed);
        heirs
            .filter(|heir| alters_all || heir.is_edited || is_altered(heir.old))
            .filter_map(|heir| Some((heir, heir.new.filter(|new| new.status == Status::Passed)?)))
            .collect()
    }

    /// Runs `case` on `tree` with the other side's version of that one test. `None` if it does not load.
    fn splice(
        &mut self,
        tree: &TreeId,
        case: &Case,
        host: Option<(&File, &TestItem)>,
        donor: Option<(&File, &TestItem)>,
        donor_side: Side,
    ) -> Result<Option<Status>> {
        let spliced = host.zip(donor).and_then(|((host, item), (donor, donated))| {
            let (host_syntax, donor_syntax): (&Syntax, &Syntax) = match donor_side {
                Side::New => (host.old_syntax()?, donor.new_syntax()?),
                Side::Old => (host.new_syntax()?, donor.old_syntax()?),
            };
            let (before, after) = (..item.range.start, item.range.end..);
            let moved = || {
                let (text, body) =
                    (host_syntax.text(), donor_syntax.text().get(donated.range.clone())?);
                Some([text.get(before)?, body, text.get(after)?].concat())
            };
            Some((
                host,
                host_syntax.with_test_from(donor_syntax, &item.scope, &item.name).or_else(moved)?,
            ))
        });
        let Some((file, text)) = spliced else { return Ok(None) };
        let edit = file.rewrite(self.lab.workspace.repository(), &text)?;
        let tree = self.lab.workspace.edit_tree(tree, &[edit])?;
        let what = format!("the other version of {}", case.id);
        Ok(self.lab.run(&what, &tree, Some(std::slice::from_ref(&file.path)))?.status_of(case))
    }
}

#[derive(Clone, Copy)]
enum Side {
    Old,
    New,
}
