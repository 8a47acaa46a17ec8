//! Which requests an earlier test run answers.

use super::*;

/// How many of these two requests for the same tree really run.
fn runs_for(requests: impl Fn(TestRequest) -> [TestRequest; 2]) -> usize {
    let example = Example::new(FIX, &[("", BOTH_PASS)]);
    example.with_proof_context(|context, _| {
        for request in requests(TestRequest::new("the tests", &example.tree)) {
            context.tests.run(request).unwrap();
        }
    });
    example.runs.borrow().iter().filter(|what| *what == "the tests").count()
}

#[test]
fn a_run_answers_a_request_for_the_same_tests_or_fewer() {
    let files: &[String] = vec!["test_new.py".to_owned()].leak();
    assert_eq!(runs_for(|it| [it, it]), 1);
    assert_eq!(runs_for(|it| [it, it.files(Some(files))]), 1);
    assert_eq!(runs_for(|it| [it.files(Some(files)), it]), 2);
    assert_eq!(runs_for(|it| [it, it.afresh()]), 2);
}

#[test]
fn a_variant_that_is_tried_once_is_not_remembered() {
    assert_eq!(runs_for(|it| [it.on(Variant::OldSource), it]), 1);
    for variant in [Variant::Baseline, Variant::Planted, Variant::Spliced, Variant::Mutant] {
        assert_eq!(runs_for(|it| [it.on(variant), it]), 2, "{variant:?}");
    }
}
