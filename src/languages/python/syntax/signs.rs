//! How Python writes stubs, prints, catch-alls and imports.

use std::collections::HashSet;

use regex::regex;

use crate::syntax::signs::{
    BodyDuty, CatchAll, ModuleUse, OutputKind, RaisedError, ReadTarget, SignRules,
};
use crate::syntax::{NameTable, Node, is_under};

pub static RULES: SignRules = SignRules {
    raised_error,
    body_duty,
    output,
    marks_a_program: |node, _| {
        let libraries = ["argparse", "click", "docopt", "fire", "getopt", "optparse", "typer"];
        let reads_arguments = node.is_member() && node.last_name() == "argv";
        (reads_arguments && node.enclosing_function().is_some())
            || node.imports().into_iter().flatten().any(|it| is_under(&it.origin, &libraries))
    },
    catch_all,
    read_target,
    module_uses,
    exports,
};

const DEBUGGERS: &[&str] = &[
    "breakpoint",
    "pdb.set_trace",
    "ipdb.set_trace",
    "pudb.set_trace",
    "icecream.ic",
    "IPython.embed",
];

fn raised_error(node: Node) -> Option<RaisedError> {
    let error = node.part(0).filter(|_| node.kind() == "raise_statement")?;
    let is_missing = error.callee().unwrap_or(error).text().starts_with("NotImplemented");
    Some(if is_missing { RaisedError::NotImplemented } else { RaisedError::Other })
}

fn body_duty(function: Node) -> BodyDuty {
    let outer = function.parent().filter(|it| it.kind() == "decorated_definition");
    let decorators = outer.into_iter().flat_map(Node::parts).filter(|it| it.is_decorator());
    let owner = function.ancestors().find(|it| it.is_class() || it.is_function());
    let bases = owner.and_then(Node::base_list);
    let mark = regex!(r"abstract|overload|dispatch|ABC|Protocol|Interface");
    let is_conditional = function.ancestors().any(|it| it.is(&["if_statement", "try_statement"]));
    if decorators.chain(bases).any(|it| mark.is_match(it.text())) {
        BodyDuty::Abstract
    } else if outer.is_some()
        || bases.is_some()
        || is_conditional
        || function.name_text().starts_with("__")
    {
        BodyDuty::Optional
    } else {
        BodyDuty::Required
    }
}

fn output(node: Node, names: &NameTable) -> Option<OutputKind> {
    let file = || node.arguments().find(|it| it.field_text("name") == "file");
    match names.callee(node).as_str() {
        "print" | "pprint.pprint" | "pprint.pp" => match file() {
            Some(file) => file.text().ends_with("stderr").then_some(OutputKind::Diagnostic),
            None => Some(OutputKind::Print),
        },
        callee => DEBUGGERS.contains(&callee).then_some(OutputKind::Debugger),
    }
}

fn catch_all<'a>(node: Node<'a>, names: &NameTable) -> Option<CatchAll<'a>> {
    let is_broad = |it: Node| it.words().any(|word| matches!(word, "Exception" | "BaseException"));
    if node.is_call() && node.callee_name() == "suppress" {
        let attempt = node.ancestors().find(|it| it.kind() == "with_statement")?.body();
        let is_all = names.callee(node) == "contextlib.suppress" && node.arguments().any(is_broad);
        return is_all.then(|| CatchAll { attempt, ..CatchAll::default() });
    }
    let attempt = node.parent().filter(|_| node.kind() == "except_clause")?.body()?;
    let caught = node.parts().find(|it| !it.is_block());
    let only_imports = attempt.parts().all(|it| it.imports().is_some());
    let is_finalizer = node.enclosing_function().is_some_and(|it| it.name_text() == "__del__");
    let error = caught.and_then(|it| it.field("alias")).or(node.field("alias"));
    let catch = CatchAll { attempt: Some(attempt), handler: node.child("block"), error };
    (caught.is_none_or(is_broad) && !only_imports && !is_finalizer).then_some(catch)
}

fn read_target<'a>(node: Node<'a>, names: &NameTable) -> Option<ReadTarget<'a>> {
    let is_writing = |it: Node| matches!(it.string_content(), Some("w" | "wb" | "a" | "x"));
    let owner = node.callee().filter(|it| it.is_member()).and_then(|it| it.part(0));
    match (node.callee_name(), names.callee(node).as_str()) {
        (_, "inspect.getsource" | "inspect.getsourcelines") => {
            node.arguments().next().map(ReadTarget::Definition)
        }
        ("open", _) if node.arguments().any(is_writing) => None,
        (_, "open" | "io.open" | "codecs.open") => node.arguments().next().map(ReadTarget::Path),
        ("open" | "read_text" | "read_bytes", _) => owner.map(ReadTarget::Path),
        _ => None,
    }
}

fn module_uses(node: Node) -> Vec<ModuleUse> {
    if !node.is(&["import_statement", "import_from_statement"]) {
        return Vec::new();
    }
    let expects_failure = |it: Node| {
        it.kind() == "with_statement" && it.part(0).is_some_and(|it| it.text().contains("Error"))
    };
    let is_guard = |it: Node| match it.kind() {
        "try_statement" => it.child("except_clause").is_some(),
        "if_statement" => {
            let about_the_system = regex!(r"TYPE_CHECKING|sys\.|os\.name|platform|find_spec");
            it.enclosing_function().is_none()
                || about_the_system.is_match(it.field_text("condition"))
        }
        _ => false,
    };
    if node.ancestors().any(expects_failure) {
        return Vec::new();
    }
    let (from, is_optional) = (node.field("module_name"), node.ancestors().any(is_guard));
    let whole = |module, line| ModuleUse { line, module, is_optional, ..ModuleUse::default() };
    let import = |item: Node| {
        let path = item.field("name").unwrap_or(item).compact();
        let Some(module) = from.map(Node::compact) else { return whole(path, item.line()) };
        let dot = if module.ends_with('.') { "" } else { "." };
        let submodule = Some(format!("{module}{dot}{path}"));
        let name = Some(path).filter(|name| !name.starts_with("__"));
        ModuleUse { name, submodule, ..whole(module, item.line()) }
    };
    let all = from.filter(|_| node.child("wildcard_import").is_some());
    node.fields("name").map(import).chain(all.map(|it| whole(it.compact(), it.line()))).collect()
}

/// The names of a module's functions and classes, and every other name outside them.
fn exports(root: Node<'_>) -> Option<HashSet<&str>> {
    let dynamic = regex!(
        "(?m)import \\*|^def __getattr__|(?-u:\\b)(globals|locals|vars|exec)\\(|sys\\.modules|\
         ^\\s*global |@.*global_enum"
    );
    let is_definition = |it: Node| it.is_function() || it.is_class();
    let name = |it| match it {
        _ if is_definition(it) => Some(Node::name_text(it)),
        _ => it.is_identifier().then(|| it.text()),
    };
    let names = root.walk(|it| !is_definition(it)).filter_map(name);
    (!dynamic.is_match(root.text())).then(|| names.collect())
}
