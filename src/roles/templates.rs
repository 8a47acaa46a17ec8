//! The prompts' templates: the built-in ones, and those that a project replaces them with.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::{Deserialize, Serialize};

use super::{Feedback, PromptInput, Question, samples};
use crate::error::{Error, Result};
use crate::text;

macro_rules! templates {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../prompts/", $name)))),*]
    };
}

/// The name and the text of each built-in template.
const BUILT_IN: &[(&str, &str)] = templates![
    "arbiter.md",
    "architect.md",
    "coder.md",
    "examiner.md",
    "follow-up.md",
    "parts.md",
    "planner.md",
    "questions.md",
    "researcher.md",
    "reviewer-notes.md",
    "reviewer.md",
    "security.md",
    "test-writer.md",
    "triage.md",
];

/// The project's own templates, by file name. The built-in ones are used for the rest.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Templates(BTreeMap<String, String>);

impl Templates {
    /// Reads and tries every `.md` file in `dir`, so that a mistake shows before any agent is
    /// called.
    pub fn load(dir: &Path) -> Result<Self> {
        let unreadable = |error| Error::usage(error, "correct prompts.dir in karajan.toml");
        let mut templates = Self::default();
        for entry in fs_err::read_dir(dir).map_err(unreadable)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if BUILT_IN.iter().any(|(known, _)| *known == name) {
                let bytes = fs_err::read(&path).map_err(unreadable)?;
                templates.0.insert(name, text::decode_exactly(&bytes, path.display())?);
            } else if name.ends_with(".md") && name != "README.md" {
                let names: Vec<_> = BUILT_IN.iter().map(|(name, _)| *name).collect();
                let problem = format!("{} is not a prompt that Karajan uses", path.display());
                return Err(Error::usage(problem, format!("the prompts are {}", names.join(", "))));
            }
        }
        for question in Question::ALL {
            for (shape, input) in samples::inputs_for(question) {
                let explain =
                    |error: Error| Error { message: format!("{error}, {shape}"), ..error };
                templates.render(question, &input).map_err(explain)?;
            }
        }
        templates.follow_up_task("", "main", &[])?;
        templates.follow_up_task("", "", &[Feedback::default()])?;
        Ok(templates)
    }

    /// The names of the templates that differ from those in `earlier`.
    pub fn names_changed_since(&self, earlier: &Self) -> Vec<String> {
        let names = BUILT_IN.iter().map(|(name, _)| (*name).to_owned());
        names.filter(|name| self.0.get(name) != earlier.0.get(name)).collect()
    }

    /// Whether the project's own template for the question, or its own parts, have this word.
    pub fn own_mentions(&self, question: Question, word: &str) -> bool {
        let names = [question.template(), "parts.md".into()];
        names.iter().filter_map(|name| self.0.get(name)).any(|text| text.contains(word))
    }

    /// The whole prompt for a question.
    pub fn render(&self, question: Question, input: &PromptInput) -> Result<String> {
        let (body, correction) = (self.body(question, input)?, input.correction_notice());
        Ok(format!("{}\n{body}\n{}", heading_for(question), correction.unwrap_or_default()))
    }

    /// The task of a follow-up run, as its roles get it. There is `feedback` for `revise`, and for
    /// `sync` the name of the new base.
    pub fn follow_up_task(&self, task: &str, onto: &str, feedback: &[Feedback]) -> Result<String> {
        let input = serde_json::json!({"task": task, "onto": onto, "feedback": feedback});
        self.fill("follow-up.md", &input)
    }

    /// The part of the prompt that comes from the question's template.
    pub(super) fn body(&self, question: Question, input: &PromptInput) -> Result<String> {
        let (template, mut input) = (question.template(), input.clone().bounded());
        if !input.complaints.is_empty() {
            let (red, failure_notes, explanation) = (Vec::new(), None, None);
            let alone = PromptInput { red, failure_notes, explanation, ..input.clone() };
            input = input.without_errors_of(&self.fill(&template, &alone).unwrap_or_default());
        }
        Ok(self.fill(&template, &input)?.trim().to_owned())
    }

    /// Renders the template with this name.
    fn fill(&self, name: &str, input: &impl Serialize) -> Result<String> {
        let own = self.0.clone();
        let mut environment = Environment::new();
        environment.set_loader(move |name| {
            let built_in = BUILT_IN.iter().find(|(known, _)| *known == name);
            let source = own.get(name).map(String::as_str).or(built_in.map(|(_, text)| *text));
            Ok(source.map(str::to_owned))
        });
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).build().unwrap_or_default());
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.add_filter("fenced", |text: &str| text::fenced(text));
        environment.get_template(name).and_then(|it| it.render(Serde(input))).map_err(|error| {
            Error::usage(format!("the prompt {name}: {error}"), "see docs/prompts.md")
        })
    }
}

/// The line with which every message to a role begins.
pub(super) fn heading_for(question: Question) -> String {
    format!("# Your role: {}\n", question.role())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(name: &str, template: &str) -> Result<Templates> {
        let dir = tempfile::tempdir().unwrap();
        fs_err::write(dir.path().join(name), template).unwrap();
        Templates::load(dir.path())
    }

    #[test]
    fn a_mistake_that_only_some_calls_would_meet_shows_at_once() {
        for (name, template, shape) in [
            ("coder.md", "{% if step %}{{ step.titel }}{% endif %}", "every value set"),
            ("coder.md", "{{ step.title }}", "optional value missing"),
            ("reviewer.md", "{{ diff.text }}", "in a file"),
            ("arbiter.md", "{{ petition.reason }}", "another kind of petition"),
            ("parts.md", "", "every value set"),
        ] {
            let message = load(name, template).unwrap_err().message;
            assert!(message.ends_with(shape), "{template}: {message}");
        }
    }

    #[test]
    fn what_a_role_always_gets_needs_no_guard() {
        assert!(load("arbiter.md", "{{ petition.kind }}").is_ok());
        assert!(load("reviewer.md", "{{ diff.text if diff.text else diff.file.path }}").is_ok());
    }
}
