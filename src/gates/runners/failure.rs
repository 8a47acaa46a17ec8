//! How a test failed, as far as its message tells.

use std::sync::LazyLock;

use regex::Regex;

use super::Case;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The test ran its code, and the result was not the expected one.
    Assertion,
    /// The test names a module, a function or an argument that does not exist.
    MissingCode,
    /// The code is there, and says that it is not implemented.
    NotImplemented,
    /// Any other exception, in the test or in its set-up.
    Error,
    /// The runner does not say.
    Unknown,
}

impl Case {
    pub fn failure_kind(&self) -> FailureKind {
        let mut kinds = SIGNS.iter().filter(|(_, signs)| signs.is_match(&self.message));
        kinds.next().map_or(FailureKind::Unknown, |(kind, _)| *kind)
    }
}

static SIGNS: LazyLock<Vec<(FailureKind, Regex)>> = LazyLock::new(|| {
    let missing = [
        "NameError|ImportError|ModuleNotFoundError",
        "AttributeError: (module|type object|'[^N]|'N[^o])",
        "unexpected keyword argument|positional arguments? but",
        "is not (a function|a constructor|defined)|Cannot find module",
    ];
    let signs = [
        (FailureKind::MissingCode, &*missing.join("|")),
        (
            FailureKind::NotImplemented,
            "NotImplementedError|[Nn]ot (yet )?implemented|UnsupportedOperationException",
        ),
        (FailureKind::Assertion, "[Aa]ssert"),
        (FailureKind::Error, "Error|Exception"),
    ];
    signs.into_iter().filter_map(|(kind, signs)| Some((kind, Regex::new(signs).ok()?))).collect()
});

#[cfg(test)]
mod tests {
    use super::super::Status;
    use super::*;

    #[test]
    fn a_missing_name_is_not_a_wrong_result() {
        use FailureKind::*;
        for (kind, message) in [
            (MissingCode, "AttributeError: module 'calc' has no attribute 'mul'"),
            (MissingCode, "TypeError: calc.mul is not a function"),
            (NotImplemented, "panicked at src/lib.rs:2:5:\nnot yet implemented"),
            (Error, "AttributeError: 'NoneType' object has no attribute 'a'"),
            (Assertion, "assert 5 == 6"),
        ] {
            assert_eq!(Case::new("t", None, Status::Failed, message).failure_kind(), kind);
        }
    }
}
