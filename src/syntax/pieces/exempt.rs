//! Recognises the code that the line proof leaves alone, and the code that it tolerates untested.
//!
//! Few projects test such code, so naming it would put a warning on nearly every change.

use std::fmt::{self, Display};

use super::tokens;
use super::units;
use crate::syntax::{Chain, DEPTH, Node, versions};
use crate::text::globs::is_listed;

/// The objects that write a log, in lower case.
const LOGGERS: &str =
    "*logger log *_log slog klog glog logging tracing console warnings stderr logrus zap";
/// The methods with which they do so, in lower case.
const LOG_METHODS: &str = "debug* info* warn* error* trace* exception critical log logf print* \
                           verbose msg* getlogger basicconfig";
/// The names with which an expression that makes or passes on an error begins.
const ERRORS: &str = "Err* err *Err *Error Errorf errors";
/// The words of an error that refuses access, in lower case.
const DENIALS: &str = "*permission* *forbidden* *denied* *unauthori* 401 403";
/// The names of values that are true or false, in lower case.
const FLAGS: &str = "is* has* can* *ed active admin open paid valid";
const EXITS: &str = "panic unreachable bail exit Exit Fatal*";
/// The calls that read a clock, or put a value into words.
const MEASURES: &str = "time now Now Since elapsed perf_counter monotonic round type str repr join format \
                        sum stringify toFixed Sprintf";
const CLEAN_UPS: &str = "close Close Lock RLock Unlock RUnlock cancel release Stop clearTimeout";
/// The calls that only ask whether a value is there and has the right type.
const TYPE_CHECKS: &str = "isinstance callable hasattr isArray isFinite isfinite isInteger isNaN \
                           isnan is_nan is_finite isSafeInteger is_empty is_none is_err IsZero len \
                           strip trim TrimSpace";

/// The reason why a piece need not be proved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tolerance {
    DefensiveCheck,
    ErrorHandling,
    CleanUp,
    EntryPoint,
    Description,
    UnusedCode,
    MovedCode,
    Declaration,
}

impl Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DefensiveCheck => "a defensive check",
            Self::ErrorHandling => "an error that is passed on or reworded",
            Self::CleanUp => "a lock or a clean-up",
            Self::EntryPoint => "an entry point",
            Self::Description => "a method that describes or identifies an object",
            Self::UnusedCode => "the removal of unused code",
            Self::Declaration => "a declaration that no proved code uses",
            Self::MovedCode => "the removal of code that has moved",
        })
    }
}

/// Whether a unit only brings in names.
pub fn is_import(unit: Node) -> bool {
    let loaded = || {
        let mut value = units::core(unit).value()?;
        while value.is_member() {
            value = value.part(0)?;
        }
        (unit.grammar().loaded_module)(value)
    };
    unit.imports().is_some() || loaded().is_some()
}

/// Whether a unit is only a comment, a test, a type, an import, logging or a version number.
pub fn is_left_alone(unit: Node) -> bool {
    let core = units::core(unit);
    let is_type = core.is_left_alone() || core.is_type_statement() || core.is_type_annotation();
    let is_version = unit.enclosing_function().is_none() && versions::is_version_number(core);
    let is_aside = unit.is_prose() || unit.is_inline_test() || unit.is_always_ignored();
    is_aside || is_type || is_version || is_import(unit) || is_logging(core) || only_logs(unit)
}

fn is_logging(core: Node) -> bool {
    let call = if core.is_variable() { core.value().unwrap_or(core) } else { core };
    let chain = call.callee().filter(|_| call.is_call()).and_then(Chain::of);
    let Some(path) = chain.map(|it| it.dotted.to_lowercase()) else { return false };
    let is_to_stderr = || {
        call.arguments()
            .any(|it| it.words().last().is_some_and(|it| is_listed("stderr Stderr", it)))
    };
    match path.rsplit_once('.').unwrap_or(("", &path)) {
        // That is how a command prints its results.
        ("console", "log") => false,
        (owner, "write") => owner.ends_with("stderr"),
        ("", "debug" | "warn") => true,
        (_, method) if method.contains("print") && is_to_stderr() => true,
        (owner, method) => {
            is_listed(LOG_METHODS, method) && owner.split('.').any(|it| is_listed(LOGGERS, it))
        }
    }
}

/// Whether a unit is a branch or a loop with nothing but logging in it.
fn only_logs(unit: Node) -> bool {
    let core = units::core(unit);
    let body = core.consequence().or(core.body().filter(|_| core.is_iteration()));
    let is_last = |body: &Node| core.parts().last() == Some(*body);
    let logs = |it: &Node| is_logging(units::core(*it)) || units::core(*it).is_left_alone();
    let statements = body.filter(is_last).map(Node::body_statements).unwrap_or_default();
    let does_work = |it: Node| {
        let name = it.callee_name();
        it.is_call() && !is_listed(TYPE_CHECKS, name) && !is_listed("*nabled* items values", name)
    };
    let mut heading = core.parts().filter(|it| Some(*it) != body).flat_map(Node::descendants);
    !statements.is_empty()
        && statements.iter().all(logs)
        && !does_work_first(core)
        && !heading.any(does_work)
}

/// Whether a call only measures or describes something, so that it may be there for a log alone.
pub fn is_harmless_call(call: Node) -> bool {
    is_listed(TYPE_CHECKS, call.callee_name()) || is_listed(MEASURES, call.callee_name())
}

/// Whether a branch does something before it looks at its condition, such as binding a variable.
pub fn does_work_first(branch: Node) -> bool {
    let first = branch.part(0).filter(|_| branch.consequence().is_some());
    first.is_some_and(|it| !it.is_condition() || it.is_binding_condition())
}

/// Whether a statement raises an error, returns one, or ends the program.
pub fn fails(statement: Node) -> bool {
    let core = units::core(statement);
    let is_named = |names: &str, it: Node| {
        let callee = it.callee().unwrap_or(it);
        let mut words = [callee.words().next(), Some(callee.last_name())].into_iter().flatten();
        words.any(|word| is_listed(names, word))
    };
    let result = if core.is_return() {
        core.part(0)
    } else {
        Some(core).filter(|it| it.is_tail() || it.is_value())
    };
    let last = result.and_then(|it| if it.is_value_list() { it.parts().last() } else { Some(it) });
    core.is_throw()
        || core.may_fail()
        || ((core.is_call() || core.callee().is_none())
            && !core.is_assignment()
            && is_named(EXITS, core))
        || last.is_some_and(|it| is_named(ERRORS, it))
}

/// The only statement of a branch, apart from its logging.
fn only_statement(branch: Node<'_>) -> Option<Node<'_>> {
    let mut statements = branch.consequence()?.body_statements();
    statements.retain(|it| !is_left_alone(*it));
    statements.pop().filter(|_| statements.is_empty())
}

/// Whether a statement leaves its function or its round of a loop with no result, or a constant.
pub fn gives_up(statement: Node) -> bool {
    let core = units::core(statement);
    let is_computed = |it: Node| it.is_call() || it.is_binary() || it.is_ternary();
    core.is_jump() || (core.is_return() && !core.descendants().any(is_computed))
}

/// Whether a unit is there to stop something: an assertion, or a branch that fails or gives up.
pub fn is_check(unit: Node) -> bool {
    let core = units::core(unit);
    core.is_throw()
        || core.may_fail()
        || only_statement(core).is_some_and(|it| fails(it) || gives_up(it))
}

/// The tolerance of the branch on this condition.
pub fn of_branch(condition: Node) -> Option<Tolerance> {
    let branch = condition.parent()?;
    if branch.is_entry_point() {
        return Some(Tolerance::EntryPoint);
    }
    let denies_access = |it: Node| it.words().any(|word| is_listed(DENIALS, &word.to_lowercase()));
    let only_stops =
        only_statement(branch).is_some_and(|it| (fails(it) || gives_up(it)) && !denies_access(it));
    let is_default =
        branch.is_ternary() && !matches!(condition.bare().operator_text(), "<" | "<=" | ">" | ">=");
    let is_defensive = (only_stops || is_default) && is_sanity_check(condition);
    is_defensive.then_some(Tolerance::DefensiveCheck)
}

/// Whether a condition only asks if a value is missing, empty, negative, unknown or of a wrong type.
/// A rule of the product compares with something else, or asks for a flag.
pub fn is_sanity_check(condition: Node) -> bool {
    checks_sanity(condition, DEPTH)
}

fn checks_sanity(condition: Node, depth: usize) -> bool {
    let (node, Some(depth)) = (condition.bare(), depth.checked_sub(1)) else { return false };
    let is_type_check = |it: Node| it.is_call() && is_listed(TYPE_CHECKS, it.callee_name());
    if node.is_negation() {
        let Some(operand) = node.part(0).map(Node::bare) else { return false };
        let is_flag = is_listed(FLAGS, &operand.last_name().to_lowercase());
        let is_value = operand.is_identifier() || operand.is_member() || operand.is_subscript();
        let is_lookup = operand.is_binary() && operand.operator_text() == "in";
        return (is_value && !is_flag) || is_lookup || checks_sanity(operand, depth);
    } else if !node.is_binary() {
        return is_type_check(node) || (node.is_identifier() && is_listed(ERRORS, node.text()));
    }
    let is_nothing = |it: Node| {
        let is_empty = it.string_content() == Some("") || matches!(it.text(), "0" | "0.0");
        it.is_null() || is_empty || it.words().next() == Some("typeof")
    };
    match node.operator_text() {
        "&&" | "||" | "and" | "or" => node.parts().all(|it| checks_sanity(it, depth)),
        "not in" | "instanceof" => true,
        // A result of arithmetic, such as a remainder, is compared with zero for the product's sake.
        _ => node.parts().any(is_nothing) && !node.parts().any(|it| it.bare().is_binary()),
    }
}

/// The tolerance of a simple statement.
pub fn of_statement(unit: Node) -> Option<Tolerance> {
    let call = unit.walk(|it| !it.is_call()).find(|it| it.is_call());
    let is_bare_call = !units::core(unit).is_return() && units::bound_names(unit).is_empty();
    if fails(unit) {
        Some(Tolerance::ErrorHandling)
    } else {
        (is_bare_call && call.is_some_and(|it| is_listed(CLEAN_UPS, it.callee_name())))
            .then_some(Tolerance::CleanUp)
    }
}

/// The tolerance of all that is in or below this node, going by the function or branch around it.
pub fn of_surroundings(node: Node) -> Option<Tolerance> {
    node.and_ancestors().find_map(|it| {
        let name = it.function_name().filter(|_| it.is_function()).unwrap_or_default();
        if it.is_entry_point() || name == "main" {
            return Some(Tolerance::EntryPoint);
        }
        (name == "fmt" || it.grammar().seldom_tested.contains(&name))
            .then_some(Tolerance::Description)
    })
}

/// Whether a function has no code of its own to prove, as an abstract method has none.
pub fn is_empty_function(function: Node) -> bool {
    let mut statements = function.body().map(Node::body_statements).unwrap_or_default();
    statements.retain(|it| !is_left_alone(*it) && !tokens::of_units(&[*it]).is_empty());
    let is_abstract = |it: &Node| {
        units::core(*it).is_throw()
            && it.text().to_lowercase().replace(' ', "").contains("notimplemented")
    };
    statements.is_empty() || (statements.len() == 1 && statements.iter().all(is_abstract))
}
