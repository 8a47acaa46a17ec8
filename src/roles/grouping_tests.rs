//! Each error is once in a prompt, and errors that differ are all there.

use super::{Complaint, PromptInput, Question, Templates};
use crate::proof::{Fault, Objection};
use crate::runner::recordings::check_noise;

fn failing(subject: &str, output: &str) -> Complaint {
    (&Objection::new(Fault::Failing, subject, output)).into()
}

fn prompt(complaints: Vec<Complaint>) -> String {
    let input = PromptInput { complaints, ..PromptInput::default() };
    Templates::default().render(Question::Code, &input).unwrap()
}

/// Forty failures, in whose output `NAME` is the test's name and `#` is its number.
fn forty(subject: &str, output: &str) -> Vec<Complaint> {
    let fill = |text: &str, number: u32| {
        text.replace("NAME", &format!("test_no{number}")).replace('#', &number.to_string())
    };
    (10..50).map(|number| failing(&fill(subject, number), &fill(output, number))).collect()
}

#[test]
fn failures_with_one_cause_show_it_once_and_are_all_named() {
    for (subject, output) in [
        (
            "t.py::NAME",
            "t.py:#: in NAME\n    assert f(#)\na.py:2: in f\n    g()\nE   TypeError: SAME",
        ),
        ("t.py::NAME", "t.py:#: in NAME\n    assert f(#) == 1\nE   assert <A at 0x#> == SAME"),
        (
            "NAME.py",
            "ImportError: Failed to import test module: NAME\nTraceback (most recent call last):\n  \
             File \"NAME.py\", line #, in <module>\n    import a#\nModuleNotFoundError: SAME",
        ),
        (
            "t.js > NAME",
            "TypeError: SAME is not a function\n    at f (t.js:#:3)\n    at g (a.js:1)",
        ),
        ("NAME.js", "● Test suite failed to run\n\n    Cannot find module 'SAME' from 'NAME.js'"),
        (
            "t.js > NAME",
            "Error: expect(received).toBe(expected)\n\nExpected: SAME\n    at t.js:#:1",
        ),
        ("NAME", "thread 'NAME' (#) panicked at src/a.rs:#:5:\nnot yet implemented: SAME"),
        ("NAME", "    a_test.go:#: NAME: got SAME"),
        ("NAME", "panic: SAME\n\ngoroutine # [running]:\nm.NAME(0x#)\n\ta_test.go:# +0x1"),
        ("A::NAME", "java.lang.IllegalStateException: SAME\n\tat A.NAME(A.java:#)"),
    ] {
        let prompt = prompt(forty(subject, output));
        assert_eq!(prompt.matches("SAME").count(), 1, "{prompt}");
        assert!((10..50).all(|it| prompt.contains(&format!("test_no{it}"))), "{prompt}");
        assert_eq!(prompt.matches(" fails").count(), 1, "{prompt}");
    }
}

#[test]
fn other_values_make_another_error() {
    for (subject, output) in [
        ("t.py::NAME", "t.py:1: in NAME\n    assert f() == 1\nE   assert v# == 1"),
        ("t.py::NAME", "E   assert [1] == [2]\nE     At index 0 diff: v#"),
        ("t.js > v#", "Error: expect(received).toBe(expected)\n\nExpected: v#\n    at t.js:1:1"),
        ("t.js > NAME", "TypeError: no good\nbecause of v#\n    at t.js:1:1"),
        ("NAME", "thread 'NAME' panicked at a.rs:1:5:\nassertion failed\n  left: v#\n right: 1"),
        ("NAME", "error[E0308]: mismatched types\n --> a.rs:1:1\n1 | f()\n  | ^^^ found v#"),
        ("NAME", "a_test.go:1: got v#\na_test.go:2: done"),
        ("NAME", "./a.go:1:1: undefined: F\n./a.go:2:1: undefined: v#"),
    ] {
        let prompt = prompt(forty(subject, output));
        let values = prompt.split("```").skip(1).step_by(2).collect::<String>();
        assert!((10..18).all(|it| values.contains(&format!("v{it}"))), "{prompt}");
    }
}

#[test]
fn an_error_that_one_output_repeats_is_shown_once() {
    for error in [
        "./a_test.go:#:2: undefined: SAME\n",
        "a.ts(#,1): error TS2304: Cannot find name 'SAME'.\n",
        "error[E0425]: cannot find `SAME`\n  --> a.rs:#:5\n   |\n# |  f(#)\n   |  ^ not found\n\n",
        "TypeError: SAME\n    at f (t.js:#:1)\n\n",
        "Traceback (most recent call last):\n  File \"t.py\", line #, in f\n    g(#)\nKeyError: SAME\n",
    ] {
        let output: String = (10..18).map(|it| error.replace('#', &it.to_string())).collect();
        let prompt = prompt(vec![failing("t", &format!("{output}\nerror: another"))]);
        assert_eq!(prompt.matches("SAME").count(), 1, "{prompt}");
        assert!(prompt.contains("17") && prompt.contains("error: another"), "{prompt}");
    }
}

#[test]
fn no_other_section_repeats_an_error_that_the_prompt_shows() {
    const ERROR: &str = "TypeError: multiply is not a function";
    let failures = vec![failing("t.js > multiply", ERROR), failing("t.js > zero", ERROR)];
    let input = PromptInput {
        red: failures.clone(),
        complaints: failures,
        failure_notes: Some(format!("Export it, to mend `{ERROR}`.")),
        ..PromptInput::default()
    };
    for template in [
        "{{ complaints }} {{ red }} {{ advice }}",
        "{% for it in red %}{{ it.detail }}{% endfor %}",
        "{{ advice }}",
    ] {
        let templates: Templates =
            serde_json::from_value(serde_json::json!({"coder.md": template})).unwrap();
        let prompt = templates.render(Question::Code, &input).unwrap();
        assert_eq!(prompt.matches(ERROR).count(), 1, "{prompt}");
    }
}

#[test]
fn no_output_causes_a_panic() {
    let pieces =
        ["E   ", "TypeError: é", "\n", "    at a.js:1", "a.go:1:2: ", " | ", "panicked at "];
    check_noise(&pieces, |text| drop(prompt(vec![failing("é", text), failing("b", text)])));
}
