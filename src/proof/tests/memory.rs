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

#[test]
fn a_run_of_all_tests_does_not_show_how_some_do_by_themselves() {
    let files: &[String] = vec!["test_new.py".to_owned()].leak();
    assert_eq!(runs_for(|it| [it, it.files(Some(files)).as_control()]), 2);
    assert_eq!(runs_for(|it| [it.files(Some(files)), it.files(Some(files)).as_control()]), 1);
    assert_eq!(runs_for(|it| [it, it.with_script_checks()]), 2);
}

#[test]
fn a_run_with_hints_answers_for_no_other_test_and_leaves_no_failure_in_the_history() {
    let shows = "test_old.py::test_zero fails; test_old.py::test_one passes";
    let example = Example::new(FIX, &[("", shows)]);
    example.with_proof_context(|context, before| {
        let (tests, cases) = (&mut context.tests, Vec::from_iter(before.failed()));
        let whole = TestRequest::new("all", &example.tree);
        for request in [whole.cases(Some(&cases)), whole.until_a_failure(), whole.reversed()] {
            tests.run(request).unwrap();
        }
        assert_eq!(tests.memory.history.failures(cases[0], &example.tree), 0);
        tests.run(whole.cases(Some(&cases))).unwrap();
        tests.run(whole).unwrap();
    });
    assert_eq!(example.runs.borrow().iter().filter(|what| *what == "all").count(), 4);
}

#[test]
fn one_time_limit_serves_all_suites_and_only_a_whole_run_is_timed() {
    let example = Example::new(FIX, &[("", BOTH_PASS)]);
    example.with_proof_context(|context, _| {
        let suite =
            |command: &str| Suite { command: command.into(), ..context.tests.suites[0].clone() };
        let suites = Vec::from(["test", "second", "third"].map(suite));
        context.tests.suites = suites.leak();
        // In the table, each suite takes one second.
        let request = TestRequest::new("all", &example.tree).within(Duration::from_secs(2));
        let results = context.tests.run(request).unwrap();
        assert_eq!((results.passed().count(), results.timed_out()), (4, true));
        context.tests.run(TestRequest::new("all", &example.tree).until_a_failure()).unwrap();
        assert_eq!(context.tests.suite_duration(), None);
        context.tests.run(TestRequest::new("all", &example.tree)).unwrap();
        assert_eq!(context.tests.suite_duration(), Some(Duration::from_secs(3)));
    });
}
