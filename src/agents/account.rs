//! The account behind an agent: what pays for its calls, and who gets to see the code.

use regex::regex;
use serde::{Deserialize, Serialize};

use super::{Agent, AgentContext, Diagnosis, SetupProblem};
use crate::sandbox::ToolPath;
use crate::store::Confined;
use crate::text;

/// What pays for an agent's calls. Karajan prefers the kinds in this order when it chooses agents.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payment {
    /// A subscription, so that a call costs nothing more.
    Subscription,
    /// An API key, a cloud account or a provider of the user's own.
    Key,
    /// Karajan cannot tell, or the agent has no login.
    #[default]
    Unknown,
}

impl Diagnosis {
    /// Records how the agent is logged in and what is billed, both in words for the user.
    pub(super) fn set_account(&mut self, payment: Payment, login: &str, billing: &str) {
        (self.payment, self.login, self.billing) = (payment, login.into(), billing.into());
    }

    /// Records that the agent certainly has no login that works, so that no run calls it.
    pub(super) fn set_no_login(&mut self, what: impl Into<String>, fix: impl Into<String>) {
        self.set_account(Payment::Unknown, "not logged in", "nothing");
        self.problems.push(SetupProblem::blocking(what, fix));
    }
}

impl AgentContext<'_> {
    /// The text of a file in the project's folder, if it is there.
    pub(super) fn project_file(self, name: &str) -> Option<String> {
        Confined::to(self.dir).read_text(name).ok()
    }
}

impl Agent {
    /// The value that a variable has for the agent, unless it is empty.
    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let value = self.environment().get(name).filter(|value| !value.is_empty())?;
        Some(value.to_string_lossy().into_owned())
    }

    /// Like [`Self::variable`], for a CLI that falls back on these `.env` files, in their order.
    pub(super) fn variable_or_dotenv(
        &self,
        name: &str,
        files: &[Option<String>],
    ) -> Option<String> {
        self.variable(name).or_else(|| files.iter().flatten().find_map(|it| dotenv_value(it, name)))
    }

    /// The text of one of the CLI's own files, if it is there. `location` is a [`ToolPath`].
    pub(super) fn own_file(&self, location: &'static str) -> Option<String> {
        let file = ToolPath(location).path_with(&self.settings.env)?;
        file.is_file().then(|| text::read(&file).ok())?
    }

    /// Whether one of the user's `args` for the agent contains any of these words.
    pub(super) fn has_argument(&self, words: &[&str]) -> bool {
        self.settings.args.iter().any(|arg| words.iter().any(|word| arg.contains(word)))
    }
}

/// The value that a `.env` file gives a variable, unless it is empty.
fn dotenv_value(file: &str, name: &str) -> Option<String> {
    let assignment = regex!(r#"(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*["']?([^"'\s#]+)"#);
    let found = assignment.captures_iter(file).filter(|it| &it[1] == name).last()?;
    Some(found[2].to_owned())
}

/// The host and port of a server's address, as the name of a vendor. The rest of the address is
/// left out, since it may hold a password.
pub(super) fn host_of(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    text::printable(authority.rsplit('@').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_named_without_its_secrets() {
        assert_eq!(host_of("https://me:secret@proxy.test:8443/v1?key=k"), "proxy.test:8443");
        assert_eq!(host_of("localhost:11434"), "localhost:11434");
    }

    #[test]
    fn a_dotenv_file_is_read_as_people_write_it() {
        let file = "# A=no\r\nexport A = \"one\"\r\nB=\r\nC=old\nC='new' # why\n";
        let values = ["A", "B", "C"].map(|name| dotenv_value(file, name));
        assert_eq!(values, [Some("one".into()), None, Some("new".into())]);
    }
}
