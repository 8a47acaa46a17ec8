//! The error messages of JavaScript's runtimes and compilers.

use regex::regex;

use crate::runner::events::ErrorFormat;
use crate::runner::{SuiteContext, TestReport};

pub const ERROR_FORMAT: ErrorFormat = ErrorFormat { is_syntax_error, tidy: without_library_frames };

/// The TypeScript compiler's errors in the output, as load errors. Under a loader that checks
/// types, a test for code that is not there yet stops at the compiler.
pub fn type_errors(output: &str, context: &SuiteContext) -> Option<TestReport> {
    let pattern = regex!(r"(?m)^(.+?)(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .*");
    let mut report = TestReport::default();
    for error in pattern.captures_iter(output) {
        let (line, [file]) = error.extract();
        report.add_load_error(context.locate(file), line, is_syntax_error(line), context);
    }
    report.explains_a_failure().then_some(report)
}

/// Whether a load error says that the file does not parse.
pub fn is_syntax_error(message: &str) -> bool {
    let clues = regex!("SyntaxError|PARSE_ERROR|Parse failure|Transform failed|invalid JS syntax");
    // TypeScript numbers its parser's errors from 1000. From 1190 on they mix with others.
    let typescript = regex!(r"(?-u)\bTS1(0[0-9]|1[0-8])[0-9]\b");
    // Node calls these syntax errors too.
    let others = regex!(r"does not provide an export named|Named export '|at JSON\.parse");
    (clues.is_match(message) || typescript.is_match(message)) && !others.is_match(message)
}

/// The message without the stack frames of dependencies and of Node.js itself.
pub fn without_library_frames(message: &str) -> String {
    let is_noise = |line: &str| {
        line.trim_start().starts_with("at ")
            && ["node_modules/", "node:", "<anonymous>)"].iter().any(|mark| line.contains(mark))
    };
    message.lines().filter(|line| !is_noise(line)).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, project, recording};

    #[test]
    fn the_compiler_before_the_runner_gives_load_errors() {
        let folder = project(&[("a.ts", ""), ("b.ts", "")]);
        let output = "a.ts(1,10): error TS2305: Module '\"./calc\"' has no exported member 'sub'.\n\
                      b.ts(3,1): error TS1005: ')' expected.\n";
        let report = type_errors(output, &recordings::context_in(folder.path())).unwrap();
        assert_eq!(outline(&report), ["load error in a.ts", "syntax error in b.ts"]);
    }

    #[test]
    fn a_missing_export_is_not_a_syntax_error() {
        let bytes = recording!("node.jsonl");
        assert_eq!(
            outline(&crate::runner::events::parse(bytes, &recordings::context(), &ERROR_FORMAT)),
            [
                "Passed passes (passes in test/calc.test.js)",
                "Failed calc > fails (fails in test/calc.test.js)",
                "Skipped todo (todo in test/calc.test.js)",
                "syntax error in test/broken.test.js",
                "load error in test/new.test.js",
            ]
        );
    }
}
