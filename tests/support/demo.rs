//! The story that `karajan demo` tells in every language.

use super::Sandbox;

impl Sandbox {
    /// Runs the demo, which must use `test_command`, and find no test for the line `untested`.
    #[track_caller]
    pub fn shows_the_demo(&self, test_command: &str, untested: &str) {
        let demo = self.karajan(&["demo"]).exits(0);
        let real = format!("`{test_command}` are real");
        let story = ["calls no model", &real, "games the tests", "; 1 thing to read", untested];
        let mut rest = demo.stderr.as_str();
        for words in story {
            rest = rest.split_once(words).unwrap_or_else(|| panic!("{words}:\n{}", demo.text())).1;
        }
        let count = demo.stdout.lines().nth(1).unwrap();
        assert!(count.starts_with('✓') && count.ends_with("changed pieces proved"), "{count}");
        demo.says("6 agent calls");
        assert_eq!(self.roles(), "", "the user's own agents play no part");
    }
}
