//! How JavaScript and TypeScript write stubs, prints, catch-alls and imports.

use std::collections::HashSet;

use crate::syntax::signs::{
    BodyDuty, CatchAll, ModuleUse, OutputKind, RaisedError, ReadTarget, SignRules,
};
use crate::syntax::{Chain, NameTable, Node, is_under};
use crate::text::globs::is_listed;

pub static RULES: SignRules = SignRules {
    raised_error,
    body_duty,
    output,
    marks_a_program: |node, _| {
        let libraries = ["cac", "citty", "commander", "meow", "minimist", "readline", "yargs"];
        let reads_arguments = node.is_member() && node.last_name() == "argv";
        (reads_arguments && node.enclosing_function().is_some())
            || (node.is_call() && node.callee_name() == "listen")
            || node.imports().into_iter().flatten().any(|it| is_under(&it.origin, &libraries))
    },
    catch_all,
    read_target,
    module_uses,
    exports,
};

/// The functions that can refuse their input only by throwing. A `catch` has no way to name an
/// error, so one around nothing but these is as narrow as it can be.
const PROBES: &str = "BigInt RegExp URL access accessSync atob decodeURI decodeURIComponent import \
                      isDirectory isFile lstatSync require require.resolve stat \
                      statSync JSON.parse JSON.stringify";

fn raised_error(node: Node) -> Option<RaisedError> {
    let is_raised = node.is_throw() || (node.is_call() && node.callee_name() == "reject");
    let error = node.part(0).filter(|_| is_raised)?;
    let is_missing = error.field_text("constructor") == "NotImplementedError";
    Some(if is_missing { RaisedError::NotImplemented } else { RaisedError::Other })
}

fn body_duty(function: Node) -> BodyDuty {
    let class = function.parent().filter(|it| it.kind() == "class_body").and_then(Node::parent);
    let is_plain = function.kind() == "function_declaration"
        || class.is_some_and(|it| it.child("class_heritage").is_none());
    let has_parameters = function.field_parts("parameters").next().is_some();
    if class.is_some_and(|it| it.kind() == "abstract_class_declaration") {
        BodyDuty::Abstract
    } else if is_plain && has_parameters && function.name_text() != "constructor" {
        BodyDuty::Required
    } else {
        BodyDuty::Optional
    }
}

fn output(node: Node, names: &NameTable) -> Option<OutputKind> {
    match names.callee(node).as_str() {
        _ if node.kind() == "debugger_statement" => Some(OutputKind::Debugger),
        "console.log" | "console.dir" | "console.trace" => Some(OutputKind::Print),
        "console.debug" | "console.error" | "console.info" | "console.warn" => {
            Some(OutputKind::Diagnostic)
        }
        _ => None,
    }
}

fn catch_all<'a>(node: Node<'a>, _: &NameTable) -> Option<CatchAll<'a>> {
    let catch = if node.kind() == "catch_clause" {
        let attempt = node.parent()?.body();
        CatchAll { attempt, handler: node.body(), error: node.field("parameter") }
    } else if node.is_call() && node.callee_name() == "catch" {
        let callback = node.arguments().next().filter(|it| it.is_function())?;
        let error = callback.field("parameter").or(callback.field("parameters"));
        CatchAll { attempt: node.callee()?.part(0), handler: callback.body(), error }
    } else {
        return None;
    };
    (!is_probe(&catch)).then_some(catch)
}

/// Whether the attempt only asks if something is valid or present.
fn is_probe(catch: &CatchAll) -> bool {
    let Some(attempt) = catch.attempt.filter(|it| it.descendants().len() < 100) else {
        return false;
    };
    let called = |it: Node<'_>| match it.kind() {
        "new_expression" => Some(is_listed(PROBES, it.field_text("constructor"))),
        _ => {
            it.callee().map(|it| is_listed(PROBES, it.last_name()) || is_listed(PROBES, it.text()))
        }
    };
    let probes: Vec<bool> = attempt.descendants().filter_map(called).collect();
    let answers_yes = |it: Node| it.is_return() && it.part(0).is_some_and(Node::is_true);
    (!probes.is_empty() && !probes.contains(&false)) || attempt.parts().any(answers_yes)
}

fn read_target<'a>(node: Node<'a>, names: &NameTable) -> Option<ReadTarget<'a>> {
    let is_imported = |it: &Node| {
        let chain = Chain::of(*it).filter(|chain| !chain.dotted.contains("()"));
        chain.and_then(|it| it.variable).is_some_and(|name| names.is_imported(name))
    };
    let first = node.arguments().next();
    match node.callee_name() {
        "readFile" | "readFileSync" | "readTextFile" => first.map(ReadTarget::Path),
        "toString" if first.is_none() => {
            node.callee()?.part(0).filter(is_imported).map(ReadTarget::TextForm)
        }
        "String" => first.filter(is_imported).map(ReadTarget::TextForm),
        _ => None,
    }
}

fn module_uses(node: Node) -> Vec<ModuleUse> {
    let (source, names) = match node.kind() {
        "import_statement" | "export_statement" => {
            let Some(source) = node.field("source") else { return Vec::new() };
            let listed =
                node.descendants().filter(|it| it.is(&["import_specifier", "export_specifier"]));
            (Some(source), listed.filter_map(|it| it.field("name")).collect())
        }
        "call_expression" if matches!(node.field_text("function"), "require" | "import") => {
            (node.arguments().next(), names_taken_from(node))
        }
        _ => return Vec::new(),
    };
    let expects_failure = |it: Node| matches!(it.callee_name(), "throws" | "rejects" | "expect");
    let module = source.filter(|it| it.is_plain_string()).and_then(Node::string_content);
    let Some(module) = module.filter(|_| !node.ancestors().any(expects_failure)) else {
        return Vec::new();
    };
    let is_guard = |it: Node| it.field("handler").is_some() || it.callee_name() == "catch";
    let is_optional = node.child("type").is_some() || node.ancestors().any(is_guard);
    let whole =
        ModuleUse { line: node.line(), module: module.into(), is_optional, ..Default::default() };
    let named =
        |it: &Node| ModuleUse { line: it.line(), name: Some(it.text().into()), ..whole.clone() };
    let uses: Vec<_> = names.iter().filter(|it| it.text() != "default").map(named).collect();
    if uses.is_empty() { vec![whole] } else { uses }
}

/// The names in `const { a, b: c } = require("d")`.
fn names_taken_from(call: Node<'_>) -> Vec<Node<'_>> {
    let holder = call.ancestors().find(|it| !it.is_await());
    let pattern = holder.and_then(Node::name).filter(|it| it.kind() == "object_pattern");
    let names = pattern.into_iter().flat_map(Node::parts).map(|it| it.key().unwrap_or(it));
    names.filter(|it| it.is_identifier()).collect()
}

/// The names in a file's `export` statements, and those that it assigns to its `exports`.
fn exports(root: Node<'_>) -> Option<HashSet<&str>> {
    let mut names = HashSet::new();
    for statement in root.parts().filter(|it| it.kind() == "export_statement") {
        if statement.child("*").or(statement.child("=")).is_some() {
            return None;
        }
        let outside = statement.walk(|it| !it.is_body() && it.kind() != "formal_parameters");
        names.extend(outside.filter(|it| it.is_identifier()).map(Node::text));
    }
    for word in root.descendants().filter(|it| it.is_identifier() && it.text() == "exports") {
        let exports = if word.is_property() { word.parent()? } else { word };
        let user = exports.parent()?;
        if user.is_member() {
            names.insert(user.last_name());
            continue;
        }
        let object = user.value().filter(|it| exports.is_assigned() && it.kind() == "object");
        for member in
            object.filter(|_| user.parent().is_some_and(Node::is_expression_statement))?.parts()
        {
            let key = member.key().or(member.name()).unwrap_or(member);
            names.insert(key.string_content().or(key.is_identifier().then(|| key.text()))?);
        }
    }
    (!names.is_empty()).then_some(names)
}
