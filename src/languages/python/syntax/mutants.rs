//! Mutants of Python, from its annotations where it has them.

use crate::syntax::Node;
use crate::syntax::mutants::guessing::{GuessingMutator, ValueType};

/// Python's special methods that may return any value of their type.
const PLAIN_DUNDERS: &[&str] = &[
    "__eq__",
    "__ne__",
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
    "__str__",
    "__repr__",
    "__len__",
    "__bool__",
    "__contains__",
    "__call__",
    "__getitem__",
    "__add__",
    "__sub__",
    "__mul__",
];

pub static MUTATOR: GuessingMutator = GuessingMutator {
    nothing: "None",
    plain_special_methods: PLAIN_DUNDERS,
    fixed_stub_values,
    declared_type,
};

/// The stub values of an abstract method or a generator. Only a generator that is neither decorated
/// nor `async` gets a stub.
fn fixed_stub_values(function: Node) -> Option<&'static [&'static str]> {
    if let [only] = function.body()?.statements()[..]
        && (only.text() == "..." || only.text().starts_with("raise NotImplementedError"))
    {
        return Some(&[]);
    }
    function.own_code().find(|node| node.kind() == "yield")?;
    let is_plain = !function.is_wrapped() && function.child("async").is_none();
    Some(if is_plain { &["iter(())"] } else { &[] })
}

fn declared_type(function: Node, _: bool) -> Option<ValueType> {
    let declared = function.field_text("return_type");
    match declared.split('[').next()? {
        _ if declared.contains('|') => None,
        "None" => Some(ValueType::Nothing),
        "bool" => Some(ValueType::Bool),
        "int" | "float" => Some(ValueType::Number),
        "str" => Some(ValueType::Text),
        "list" | "List" | "Array" | "Sequence" | "Iterable" => Some(ValueType::List),
        "dict" | "Dict" | "Mapping" | "Record" => Some(ValueType::Map),
        "Self" | "Callable" => Some(ValueType::Callable),
        _ => None,
    }
}
