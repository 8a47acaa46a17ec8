//! Finds calls of the debugger, and prints that may have been left over from debugging.

use regex::regex;

use super::{
    CodeSign, SignKind, conditions_of, is_whole_body, lines_of, message_of, quoted, wording,
};
use crate::syntax::{NameTable, Node, Syntax};

/// The kind of a call that shows something to whoever runs the code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    /// A call that has no use but debugging.
    Debugger,
    /// A print to the standard output.
    Print,
    /// A print to the standard error, or at a level of logging.
    Diagnostic,
}

impl Syntax {
    /// Whether the file is a program, such as one that reads its command line.
    pub fn is_program(&self) -> bool {
        let names = NameTable::of(self.root());
        let marks_a_program = self.root().grammar().signs.marks_a_program;
        self.text().starts_with("#!/") || self.root().source().any(|it| marks_a_program(it, &names))
    }

    /// Whether the source prints anything when it is used as a library.
    pub fn prints(&self) -> bool {
        let (names, output) = (NameTable::of(self.root()), self.root().grammar().signs.output);
        let mut prints = self.root().source().filter(|it| output(*it, &names).is_some());
        prints.any(|print| !is_in_entry_point(print))
    }
}

pub(super) fn sign_at(node: Node, names: &NameTable) -> Option<CodeSign> {
    let output = (node.grammar().signs.output)(node, names)?;
    let switch = regex!(r"(?i-u)debug|verbos|quiet|silent|trace|dry_?run|log|progress");
    if conditions_of(node).any(|it| switch.is_match(it)) {
        return None;
    }
    let (message, code) = (message_of(node), quoted(node.text()));
    let is_said = wording::says_debugging(&message) && !is_in_function(node, names_a_logger);
    let (kind, detail) = if output == OutputKind::Debugger || is_said {
        (SignKind::Debugging, format!("{code} is left over from debugging"))
    } else if output == OutputKind::Print && !is_meant(node, &message) {
        (SignKind::Print, format!("{code} prints from code that printed nothing before"))
    } else {
        return None;
    };
    Some(CodeSign::new(kind, lines_of(node), node.text(), detail))
}

/// Whether a print is the job of the code around it, or reports a problem.
fn is_meant(print: Node, message: &str) -> bool {
    let job = regex!(
        "(?i-u)print|show|display|report|render|dump|usage|help|banner|prompt|echo|output|warn|\
         notify|greet|^(say|run|cli|cmd|command)($|_|(?-i:[A-Z]))"
    );
    let problem = regex!(r"(?i-u)error|warn|fail|usage|deprecat|could not|cannot");
    let is_handler =
        |it: Node| it.children().next().is_some_and(|it| matches!(it.token(), "except" | "catch"));
    is_in_entry_point(print)
        || is_in_function(print, |name| job.is_match(name) || names_a_logger(name))
        || problem.is_match(message)
        || print.ancestors().any(is_handler)
        || print
            .enclosing_function()
            .is_some_and(|it| it.function_name().is_some() && is_whole_body(print, it))
}

fn names_a_logger(name: &str) -> bool {
    regex!(r"(^|_)(log|debug|trace)(ger|f|ln)?($|_|[A-Z])|(Log|Debug|Trace)(ger|f|ln)?($|[A-Z])")
        .is_match(name)
}

fn is_in_entry_point(node: Node) -> bool {
    let guard = regex!(r"__main__|\.main(?-u:\b)|import\.meta\.url");
    is_in_function(node, |name| name.trim_start_matches('_') == "main")
        || conditions_of(node).any(|it| guard.is_match(it))
}

fn is_in_function(node: Node, has_name: impl Fn(&str) -> bool) -> bool {
    node.ancestors().filter(|it| it.is_function()).filter_map(Node::function_name).any(has_name)
}
