//! Exceptions to the gates. There are three kinds: a waiver of red, the [`Retirement`] of an old
//! test, and an [`Allowance`] for a source rule or for suppressions. This file reads those that the
//! author of a change declares, with flags or commit trailers. `remedies.rs` suggests how to let a
//! rejected change pass, and `state/exceptions.rs` has the requests that go to the arbiter.

pub mod remedies;

use crate::error::Result;
use crate::proof::{Allowance, Retirement};
use crate::workspace::Trailer;

/// The flags `--refactor`, `--retire` and `--allow`, as they were typed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ExceptionFlags {
    pub is_refactor: bool,
    pub retired: Vec<String>,
    pub allowed: Vec<String>,
}

/// The exceptions that the proof is to make, each with its reason.
#[derive(Debug, Clone, Default)]
pub struct DeclaredExceptions {
    /// Why no test has to fail first, if the change is declared a refactor.
    pub waiver: Option<String>,
    pub retired: Vec<Retirement>,
    pub allowed: Vec<Allowance>,
    /// Whether the commits have `Karajan-` trailers that do not count, since `verify.trailers` is
    /// off.
    pub has_ignored_trailers: bool,
}

impl ExceptionFlags {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Fails if `--allow` names a rule that does not exist.
    pub fn check(&self) -> Result<()> {
        self.allowed.iter().try_for_each(|name| Allowance::check_name(name, "--allow"))
    }

    /// The exceptions that these flags declare.
    pub fn declarations(&self) -> DeclaredExceptions {
        let retire = |test| Retirement::new(test, "declared with --retire");
        let allow = |rule| Allowance::new(rule, "declared with --allow");
        DeclaredExceptions {
            waiver: self.is_refactor.then(|| "declared a refactor with --refactor".into()),
            retired: self.retired.iter().map(retire).collect(),
            allowed: self.allowed.iter().map(allow).collect(),
            has_ignored_trailers: false,
        }
    }
}

impl DeclaredExceptions {
    /// Adds the exception that a trailer declares, if any. If trailers do not count, this only
    /// notes that one was ignored.
    pub fn add(&mut self, Trailer { commit, key, value }: Trailer, counts: bool) -> Result<()> {
        let reason = format!("declared in commit {commit}");
        // Git itself compares the keys of trailers without regard to case.
        match key.to_ascii_lowercase().as_str() {
            "karajan-refactor" | "karajan-retire" | "karajan-allow" if !counts => {
                self.has_ignored_trailers = true;
            }
            "karajan-refactor" => {
                let why = if value.is_empty() { value } else { format!(": {value}") };
                self.waiver.get_or_insert(format!("declared a refactor in commit {commit}{why}"));
            }
            "karajan-retire" => self.retired.push(Retirement::new(value, reason)),
            "karajan-allow" => {
                Allowance::check_name(&value, &format!("{key} in commit {commit}"))?;
                self.allowed.push(Allowance::new(value, reason));
            }
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_trailer(key: &str, value: &str, counts: bool) -> Result<DeclaredExceptions> {
        let mut declared = DeclaredExceptions::default();
        let trailer = Trailer { commit: "abc".into(), key: key.into(), value: value.into() };
        declared.add(trailer, counts).map(|()| declared)
    }

    #[test]
    fn a_trailer_counts_in_any_case_and_names_its_commit() {
        let waiver = with_trailer("KARAJAN-Refactor", "a rename", true).unwrap().waiver;
        assert_eq!(waiver.unwrap(), "declared a refactor in commit abc: a rename");
        let retired = with_trailer("Karajan-Retire", "test_a", true).unwrap().retired;
        assert_eq!(retired, [Retirement::new("test_a", "declared in commit abc")]);
        assert!(with_trailer("Karajan-Allow", "no-such-rule", true).is_err());
    }

    #[test]
    fn a_trailer_that_does_not_count_is_noted_if_it_is_ours() {
        let ignored = with_trailer("Karajan-Refactor", "", false).unwrap();
        assert!(ignored.has_ignored_trailers && ignored.waiver.is_none());
        assert!(!with_trailer("Signed-off-by", "Ann", false).unwrap().has_ignored_trailers);
    }
}
