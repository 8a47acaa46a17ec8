//! How Go writes stubs, prints and catch-alls.

use crate::syntax::signs::{BodyDuty, CatchAll, OutputKind, RaisedError, ReadTarget, SignRules};
use crate::syntax::{NameTable, Node};
use crate::text::globs::is_listed;

/// How many of a file's first declarations are searched for a function, which keeps the work linear.
const MOST_FUNCTIONS: usize = 100;

pub static RULES: SignRules = SignRules {
    raised_error,
    body_duty,
    output,
    marks_a_program: |node, _| node.kind() == "package_clause" && node.text().ends_with(" main"),
    catch_all,
    read_target,
    module_uses: |_| Vec::new(),
    exports: |_| None,
};

fn raised_error(node: Node) -> Option<RaisedError> {
    if node.is_call() && node.callee_name() == "panic" {
        return Some(RaisedError::Other);
    }
    match last_result(node)? {
        error if matches!(error.callee_name(), "New" | "Errorf") => Some(RaisedError::Other),
        error if error.last_name().ends_with("rrNotImplemented") => {
            Some(RaisedError::NotImplemented)
        }
        _ => None,
    }
}

/// The last value of a `return`, which is the error if there is one.
fn last_result(statement: Node<'_>) -> Option<Node<'_>> {
    statement.is_return().then(|| statement.part(0)?.parts().last())?
}

/// A method may be empty to satisfy an interface, and any function in a file for one platform.
fn body_duty(function: Node) -> BodyDuty {
    let mut header = function.root().children().take_while(|it| it.is_comment());
    if header.any(|it| it.text().starts_with("//go:build")) {
        BodyDuty::Abstract
    } else if function.kind() == "function_declaration"
        && function.field_parts("parameters").next().is_some()
    {
        BodyDuty::Required
    } else {
        BodyDuty::Optional
    }
}

fn output(node: Node, names: &NameTable) -> Option<OutputKind> {
    let is_to_stderr = || node.arguments().next().is_some_and(|it| it.text() == "os.Stderr");
    match names.callee(node).as_str() {
        "print" | "println" | "runtime.Breakpoint" => Some(OutputKind::Debugger),
        "fmt.Print" | "fmt.Printf" | "fmt.Println" => Some(OutputKind::Print),
        "fmt.Fprint" | "fmt.Fprintf" | "fmt.Fprintln" if is_to_stderr() => {
            Some(OutputKind::Diagnostic)
        }
        callee => callee.ends_with("spew.Dump").then_some(OutputKind::Debugger),
    }
}

fn catch_all<'a>(node: Node<'a>, names: &NameTable) -> Option<CatchAll<'a>> {
    if discards_an_error(node, names).is_some() {
        return Some(CatchAll { attempt: node.value(), ..CatchAll::default() });
    }
    let is_recover = |it: Node| it.is_call() && it.callee_name() == "recover";
    if node.kind() != "if_statement" {
        let is_blank = node.is_assignment() && node.field_text("left") == "_";
        let value = if is_blank { node.value() } else { node.part(0) };
        let is_dropped = is_blank || node.is_expression_statement();
        return (is_dropped && is_recover(value?.only_item())).then(CatchAll::default);
    }
    let condition = node.field("condition").filter(|it| it.operator_text() == "!=")?;
    let (tested, handler) = (condition.left()?, node.consequence()?);
    let initializer = node.field("initializer").and_then(Node::value).map(Node::only_item);
    let recovers = is_recover(tested) || initializer.is_some_and(is_recover);
    let is_error = tested.text() == "err" && node.field("alternative").is_none();
    let catch = CatchAll { attempt: initializer, handler: Some(handler), error: Some(tested) };
    (condition.value()?.is_null() && (recovers || (is_error && claims_success(handler))))
        .then_some(catch)
}

/// `Some` if a statement gives the name `_` to an error: that of a function in this file, or of a
/// standard function that reads input.
fn discards_an_error(statement: Node, names: &NameTable) -> Option<()> {
    let is_statement = statement.is(&["assignment_statement", "short_var_declaration"]);
    statement.left().filter(|_| is_statement)?.parts().last().filter(|it| it.text() == "_")?;
    let call = Some(statement.value()?.only_item()).filter(|it| it.is_call())?;
    let readers =
        "strconv.Atoi strconv.Parse* time.Parse* os.ReadFile os.WriteFile os.Open json.Unmarshal";
    let is_it = |it: &Node| {
        it.kind() == "function_declaration" && it.name_text() == call.field_text("function")
    };
    let is_own = || {
        let function = statement.root().children().take(MOST_FUNCTIONS).find(is_it)?;
        Some(function.field("result")?.words().last()? == "error")
    };
    (is_listed(readers, &names.callee(call)) || is_own()?).then_some(())
}

/// Whether the block for an error is empty, or only returns `nil` as its last value.
fn claims_success(handler: Node) -> bool {
    match handler.statements()[..] {
        [] => true,
        [only] => last_result(only).is_some_and(Node::is_null),
        _ => false,
    }
}

fn read_target<'a>(node: Node<'a>, names: &NameTable) -> Option<ReadTarget<'a>> {
    let position = match names.callee(node).as_str() {
        "os.ReadFile" | "os.Open" | "io/ioutil.ReadFile" => 0,
        "go/parser.ParseFile" if node.arguments().nth(2).is_some_and(Node::is_null) => 1,
        _ => return None,
    };
    node.arguments().nth(position).map(ReadTarget::Path)
}
