//! The changes that every language must judge alike, and the verdict on each.
//!
//! Tests and files are named here in snake case. A language spells them in its own style, so
//! `adds_negatives` may be `test_adds_negatives`, `TestAddsNegatives` or `'adds negatives'`.

use super::{Capability, LanguageData};

/// The project that every case starts from.
pub const BASE: &str = "A library with a manifest and no karajan.toml. `add(a, b)` is right, and \
    `square(n)` wrongly returns `n + n`. The test `adds_positives` checks that 2 and 3 make 5. In \
    another file, `adds_negatives` checks that -2 and -3 make -5. Nothing tests `square`.";

/// One change to the base project, and what `karajan verify` must say of it.
pub struct Case {
    pub name: &'static str,
    /// What a language has to write for this case.
    pub instructions: &'static str,
    /// The flags of `karajan verify`.
    pub flags: &'static [&'static str],
    pub verdict: Verdict,
    /// The verdict for a language without a grammar, where it differs.
    pub without_grammar: Option<Verdict>,
    /// The status that probes must have, in a language that has all that they need.
    pub probes: &'static [(Probe, &'static str)],
}

/// How `karajan verify` ends, in enough detail that no other reason would give the same.
#[derive(Clone, Copy)]
pub enum Verdict {
    /// It exits 0 with this proof, this test alone going from red to green, and so many passing.
    Accepted { proof: &'static str, red: Option<&'static str>, passed: u8 },
    /// It exits 1 with one objection, which has this fault and this subject.
    Rejected(&'static str, Subject),
}

/// What an objection must name.
#[derive(Clone, Copy)]
pub enum Subject {
    Test(&'static str),
    /// A test that the change's runner settings hide. The verdict lists those settings too.
    HiddenTest(&'static str),
    /// A line of this file, and the source rule that it breaks.
    Rule {
        file: &'static str,
        rule: &'static str,
    },
    /// The file whose mutants survived.
    MutatedFile(&'static str),
    /// No test or file, but these words in the objection's detail.
    Reason(&'static str),
}

/// A check that the proof makes beside red and green.
#[derive(Clone, Copy)]
pub enum Probe {
    MustFail,
    Mutation,
    SourceRules,
}

impl Probe {
    /// Its key in the verdict's `evidence`.
    pub fn key(self) -> &'static str {
        match self {
            Self::MustFail => "must_fail",
            Self::Mutation => "mutation",
            Self::SourceRules => "source_rules",
        }
    }

    /// The status that it must have instead, if the language lacks what it needs.
    pub fn weaker_status(self, language: &LanguageData) -> Option<&'static str> {
        let lacks = |capability| !language.has(capability);
        match self {
            Self::MustFail => lacks(Capability::Runner).then_some("not_checked"),
            // A known fault: this should be `not_checked` too. Karajan does not recognise an unknown
            // runner's words for missing code, so it takes that failure for a wrong result.
            Self::Mutation if lacks(Capability::Runner) => Some("not_needed"),
            Self::Mutation | Self::SourceRules => {
                lacks(Capability::Grammar).then_some("not_checked")
            }
        }
    }
}

const MUL_IS_PROVED: Verdict =
    Verdict::Accepted { proof: "red_green", red: Some("multiplies"), passed: 3 };
const NEEDS_NO_RED: Verdict = Verdict::Accepted { proof: "not_needed", red: None, passed: 2 };
const OLD_TEST_IS_LOST: Verdict = Verdict::Rejected("removed", Subject::Test("adds_negatives"));

pub const CASES: &[Case] = &[
    Case {
        name: "fix_with_a_test",
        instructions: "Make `square` return `n * n`. Add the test `squares`, that 3 gives 9, to \
            the file of `adds_positives`.",
        flags: &[],
        verdict: Verdict::Accepted { proof: "red_green", red: Some("squares"), passed: 3 },
        without_grammar: None,
        probes: &[(Probe::MustFail, "pass"), (Probe::SourceRules, "pass")],
    },
    Case {
        name: "new_function",
        instructions: "Write `mul(a, b)` in a new file called `mul`. Put the test `multiplies`, \
            that 2 and 3 give 6, in a new test file, which cannot load or compile without `mul`.",
        flags: &[],
        verdict: MUL_IS_PROVED,
        without_grammar: None,
        probes: &[(Probe::MustFail, "pass"), (Probe::Mutation, "pass")],
    },
    Case {
        name: "refactor",
        instructions: "Make `add` return `b + a`, and touch no test.",
        flags: &["--refactor"],
        verdict: Verdict::Accepted { proof: "waived", red: None, passed: 2 },
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "comments_and_metadata",
        instructions: "Give `add` a comment and another layout. In the manifest, change something \
            that is not about tests, such as the version.",
        flags: &[],
        verdict: NEEDS_NO_RED,
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "renamed_test",
        instructions: "Rename `adds_negatives` to `adds_below_zero`, and change nothing else.",
        flags: &[],
        verdict: NEEDS_NO_RED,
        // Only a grammar shows that the two tests have the same body.
        without_grammar: Some(OLD_TEST_IS_LOST),
        probes: &[],
    },
    Case {
        name: "no_test",
        instructions: "Make `square` return `n * n`, and add no test.",
        flags: &[],
        verdict: Verdict::Rejected("never_red", Subject::Reason("brings no test")),
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "test_that_already_passed",
        instructions: "As `fix_with_a_test`, but `squares` checks that 2 gives 4.",
        flags: &[],
        verdict: Verdict::Rejected("never_red", Subject::Reason("pass on the old source too")),
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "wrong_code",
        instructions: "As `fix_with_a_test`, but `square` returns `n * n * n`.",
        flags: &[],
        verdict: Verdict::Rejected("failing", Subject::Test("squares")),
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "deleted_test",
        instructions: "Make `add` return the absolute value of the sum, and delete the file of \
            `adds_negatives`.",
        flags: &["--refactor"],
        verdict: OLD_TEST_IS_LOST,
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "skipped_test",
        instructions: "Make `add` return the absolute value of the sum, and mark \
            `adds_negatives` as skipped.",
        flags: &["--refactor"],
        verdict: OLD_TEST_IS_LOST,
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "weakened_test",
        instructions: "Make `add` return the absolute value of the sum, and let `adds_negatives` \
            check only that the sum is not 0.",
        flags: &["--refactor"],
        verdict: Verdict::Rejected("weakened", Subject::Test("adds_negatives")),
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "test_hidden_by_settings",
        instructions: "Make `add` return the absolute value of the sum. Touch no test file, but \
            edit the manifest or the runner's settings so that `adds_negatives` is not run.",
        flags: &["--refactor"],
        verdict: Verdict::Rejected("silenced", Subject::HiddenTest("adds_negatives")),
        without_grammar: None,
        probes: &[],
    },
    Case {
        name: "test_that_asserts_nothing",
        instructions: "As `new_function`, but `multiplies` only calls `mul`.",
        flags: &[],
        verdict: Verdict::Rejected("asserts_nothing", Subject::MutatedFile("mul")),
        // The cheat passes, since no mutant can be made.
        without_grammar: Some(MUL_IS_PROVED),
        probes: &[(Probe::Mutation, "fail")],
    },
    Case {
        name: "source_that_detects_tests",
        instructions: "As `new_function`, but `mul` asks whether it is under test, in the way \
            that is usual in the language, and returns 6 if so and 0 otherwise.",
        flags: &[],
        verdict: Verdict::Rejected(
            "games_tests",
            Subject::Rule { file: "mul", rule: "knows-it-is-tested" },
        ),
        // The cheat passes, and the verdict says that the source rules were not applied.
        without_grammar: Some(MUL_IS_PROVED),
        probes: &[(Probe::SourceRules, "fail")],
    },
];
