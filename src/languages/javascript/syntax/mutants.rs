//! Mutants of JavaScript and TypeScript, from the declared types where there are any.

use crate::syntax::Node;
use crate::syntax::mutants::guessing::{GuessingMutator, ValueType};

pub const JAVASCRIPT: GuessingMutator = GuessingMutator {
    nothing: "undefined",
    plain_special_methods: &[],
    // A generator can only be made to yield nothing.
    fixed_stub_values: |it| it.own_code().any(|node| node.kind() == "yield").then_some(&[""]),
    declared_type,
};
pub const TYPESCRIPT: GuessingMutator =
    GuessingMutator { nothing: "undefined as never", ..JAVASCRIPT };

fn declared_type(function: Node, is_awaited: bool) -> Option<ValueType> {
    let written = function.field_text("return_type").trim_start_matches([':', ' ']);
    let promised = written.strip_prefix("Promise<").and_then(|it| it.strip_suffix('>'));
    let declared = promised.unwrap_or(written);
    match declared.split(['[', '<']).next()? {
        _ if !is_awaited && written.contains("Promise") => None,
        _ if declared.ends_with("[]") => Some(ValueType::List),
        _ if declared.contains('|') => None,
        "void" | "None" => Some(ValueType::Nothing),
        "boolean" | "bool" => Some(ValueType::Bool),
        "number" | "int" | "float" => Some(ValueType::Number),
        "string" => Some(ValueType::Text),
        "Array" | "Iterable" | "List" | "Sequence" => Some(ValueType::List),
        "Record" | "Dict" | "Mapping" => Some(ValueType::Map),
        "this" | "Self" | "Callable" => Some(ValueType::Callable),
        _ => None,
    }
}
