//! Plants failing tests in a Python file: plain functions for pytest, and a `TestCase` for a file
//! in unittest's style.

use super::{django, pytest, unittest};
use crate::runner::PlantTarget;

const PYTEST_STYLES: &[(&str, &str)] = &[
    ("", "assert 1 == 2"),
    ("pytest.raises(", "with __import__('pytest').raises(KeyError): pass"),
    ("pytest.approx(", "assert 1 == __import__('pytest').approx(2)"),
];
const UNITTEST_STYLES: &[(&str, &str)] = &[
    ("", "self.fail()"),
    (" assert ", "assert 1 == 2"),
    ("self.assertEqual(", "self.assertEqual(1, 2)"),
    ("self.assertNotEqual(", "self.assertNotEqual(1, 1)"),
    ("self.assertAlmostEqual(", "self.assertAlmostEqual(1, 2)"),
    ("self.assertTrue(", "self.assertTrue(False)"),
    ("self.assertFalse(", "self.assertFalse(True)"),
    ("self.assertIs(", "self.assertIs(True, False)"),
    ("self.assertIsNone(", "self.assertIsNone(1)"),
    ("self.assertIn(", "self.assertIn(1, [])"),
    ("self.assertRaises(", "self.assertRaises(KeyError, int)"),
];

pub fn plant(target: &PlantTarget) -> Option<String> {
    let has_usual_names = target.matches(r"(?m)^\s*(async )?def test");
    // A file with either of these would decide for itself whether the planted tests run.
    let takes_over = target.matches(r"(?m)^pytestmark\b[^=]*=\s*(\[[^\]]*)?.*(parametrize|xfail)")
        || (target.runner != pytest::RUNNER.name && target.matches(r"(?m)^def load_tests\b"));
    if !has_usual_names || takes_over {
        return None;
    }
    let needs_class = [unittest::RUNNER.name, django::RUNNER.name].contains(&target.runner);
    if needs_class || target.matches(r"self\.assert[A-Z]|TestCase\)") {
        let methods = target.tests(&target.styles(UNITTEST_STYLES), |name, body| {
            format!("\n    def test_{name}(self):\n        {body}\n")
        });
        let class = format!("Test_{}(__import__('unittest').TestCase)", target.marker);
        return target.append(&format!("\n\nclass {class}:{methods}"));
    }
    let function = |name: &str, body: &str| format!("\n\ndef test_{name}():\n    {body}\n");
    target.append(&target.tests(&target.styles(PYTEST_STYLES), function))
}
