//! Finds out how the repository words its commits, so that the reviewer can word the run's alike.

use regex::regex;

use super::RunRepository;
use crate::error::Result;
use crate::languages::is_manifest;
use crate::pipeline::StartingPoint;
use crate::text::globs::is_listed;
use crate::workspace::RecentCommit;
use crate::{secrets, text};

/// How many commits are searched for subjects that people wrote, and how many of those are shown.
const MOST_SEARCHED: usize = 300;
const MOST_SUBJECTS: usize = 15;
/// The files that hold nothing but rules for commit messages.
const RULE_FILES: &str = ".commitlintrc* commitlint.config.* .gitlint .cz.* cz.json cz.toml cz.yaml \
                          .czrc cog.toml committed.toml .gitmessage*";
/// The files, besides the manifests, in which some lines may be about commit messages.
const OTHER_FILES: &str = "CONTRIBUTING* .pre-commit-config.yaml lefthook.yml";
/// The most bytes of a file that is searched, and of what is quoted from it.
const LONGEST_FILE: usize = 1 << 20;
const LONGEST_QUOTATION: usize = 1500;
const MOST_FILES: usize = 3;

impl RunRepository<'_> {
    /// The subjects of the newest commits below the run's, less those that show no convention.
    pub fn recent_subjects(&self) -> Result<Vec<String>> {
        let start = StartingPoint::of_run(self.repository, &self.state.start)?.commit;
        let mut subjects: Vec<String> = Vec::new();
        for commit in self.repository.recent_commits(&start, MOST_SEARCHED)? {
            // The forge adds the pull request's number, which a model would otherwise make up.
            let subject = regex!(r" \([#!]\d+\)$").replace(&commit.subject, "");
            let subject = text::headline(&secrets::redact(&subject), 200);
            if !(is_noise(&commit) || subjects.contains(&subject)) {
                subjects.push(subject);
            }
            if subjects.len() == MOST_SUBJECTS {
                break;
            }
        }
        Ok(subjects)
    }

    /// What the files at the top of the base say about commit messages, each under its name.
    pub fn commit_rules(&self) -> Result<Option<String>> {
        let (tree, mut found) = (&self.state.start.base_tree, Vec::new());
        let mut names = self.repository.list_top(tree)?;
        names.sort_by_key(|name| !is_listed(RULE_FILES, name));
        names.push(".github/CONTRIBUTING.md".into());
        for name in &names {
            let is_all_rules = is_listed(RULE_FILES, name);
            if !(is_all_rules || is_listed(OTHER_FILES, name) || is_manifest(name.as_ref())) {
                continue;
            }
            let bytes = self.repository.small_file_in(tree, name, LONGEST_FILE)?;
            let content = text::decode(&bytes.unwrap_or_default());
            let rules = if is_all_rules { content } else { lines_about_commits(&content) };
            if !rules.trim().is_empty() && found.len() < MOST_FILES {
                let rules = text::printable(&secrets::redact(rules.trim()));
                found.push(format!("{name}:\n{}", text::abridged(&rules, LONGEST_QUOTATION)));
            }
        }
        Ok((!found.is_empty()).then(|| found.join("\n\n")))
    }
}

/// Whether a program wrote the commit's subject.
fn is_noise(commit: &RecentCommit) -> bool {
    let bot = regex!(r"(?i-u)\bbot\b|dependabot|renovate|greenkeeper|github-actions|pre-commit-ci");
    let generated = regex!(
        r#"^(Merge (branch|pull|remote|tag)|Revert "|(fixup|squash|amend)! |v?\d+(\.\d+)+\S*$|$)"#
    );
    bot.is_match(&commit.author) || generated.is_match(&commit.subject)
}

/// The sections whose heading is about commits, and the other lines that name a convention.
fn lines_about_commits(text: &str) -> String {
    let heading =
        regex!(r"(?i)^#+ (.* )?commit(s|[ -](messages?|conventions?|style|guidelines))?\s*$");
    let convention = regex!(
        r"(?i-u)commitlint|commitizen|gitlint|conventional[ _-]?(pre-)?commit|commit messages?"
    );
    let mut is_in_section = false;
    let is_about_commits = |line: &&str| {
        if line.starts_with('#') {
            is_in_section = heading.is_match(line);
        }
        is_in_section || convention.is_match(line)
    };
    text.lines().filter(is_about_commits).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_about_commits_is_quoted() {
        let guide = "# Guide\nBe kind.\n## Commit messages\nName the package.\n## Tests\nRun them.\n\
                     We use Conventional Commits.\n# Run pre-commit\nOften.";
        assert_eq!(
            lines_about_commits(guide),
            "## Commit messages\nName the package.\nWe use Conventional Commits."
        );
    }
}
