//! Mutants of Rust, from the declared types.

use std::collections::HashSet;

use super::attributes;
use crate::syntax::mutants::{Mutator, StubValues, ValueEdit, early_return};
use crate::syntax::{DEPTH, Node, Splice};

const DEFAULT: &str = "Default::default()";
const HAVE_DEFAULTS: &[&str] =
    &["Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "PathBuf", "Duration"];

/// The maker of wrong values for Rust.
pub struct RustMutator;

impl Mutator for RustMutator {
    fn stub_values(&self, function: Node, _: &HashSet<&str>) -> StubValues {
        match function.field("return_type") {
            _ if function.kind() != "function_item" => StubValues::default(),
            Some(declared) => values(declared, DEPTH).unwrap_or_default(),
            None => StubValues::of(&[""]),
        }
    }

    fn stub(&self, body: Node, value: &str) -> Splice {
        let (bytes, code) = early_return(body, &format!("return {value};"));
        (bytes, code.trim_end_matches(';').to_owned())
    }

    fn wrong_result(&self, node: Node) -> Option<ValueEdit> {
        let parent = node.parent().filter(|_| node.is_named())?;
        let is_tail = parent.field_name() == "body"
            && parent.parent_kind() == "function_item"
            && parent.tail() == Some(node);
        if !is_tail && parent.kind() != "return_expression" {
            return None;
        }
        match node.enclosing_function()?.field_text("return_type") {
            "bool" => Some(ValueEdit::Wrap("!(", ")")),
            "f32" | "f64" => Some(ValueEdit::Wrap("1.0 + (", ")")),
            name if is_integer(name) => Some(ValueEdit::Wrap("1 ^ (", ")")),
            _ => None,
        }
    }

    fn wrong_field(&self, node: Node, _: &HashSet<&str>) -> Option<ValueEdit> {
        match node.kind() {
            "shorthand_field_initializer" => Some(ValueEdit::Wrap("", ": Default::default()")),
            "identifier" if node.parent_kind() == "field_initializer" => {
                Some(ValueEdit::Replace(DEFAULT.to_owned()))
            }
            _ => None,
        }
    }
}

fn is_integer(name: &str) -> bool {
    name.strip_prefix(['i', 'u']).is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
}

/// Stub values of a declared type, or `None` if no value of it can be written.
fn values(declared: Node, depth: usize) -> Option<StubValues> {
    let depth = depth.checked_sub(1)?;
    let inner = || values(declared.field("type_arguments")?.part(0)?, depth);
    let wrapped = |constructor: &str, inner: StubValues| {
        let values = inner.values.iter().map(|value| format!("{constructor}({value})")).collect();
        StubValues { values, ..inner }
    };
    let named = declared.inside("generic_type", "type");
    Some(match (declared.kind(), named.field("name").unwrap_or(named).text()) {
        ("unit_type", _) => StubValues::of(&["()"]),
        ("reference_type", _) => match declared.field("type")? {
            it if it.text() == "str" => StubValues::of(&["\"mutant\"", "\"\""]),
            it if it.is(&["array_type"]) && it.field("length").is_none() => {
                StubValues::of(&["&[]"])
            }
            _ => return None,
        },
        ("tuple_type", _) => {
            let items: Vec<_> =
                declared.parts().map(|item| values(item, depth)).collect::<Option<_>>()?;
            let firsts: Option<Vec<_>> =
                items.iter().map(|item| item.values.first().cloned()).collect();
            let may_not_compile = items.iter().any(|item| item.may_not_compile);
            StubValues { values: vec![format!("({},)", firsts?.join(", "))], may_not_compile }
        }
        ("never_type" | "abstract_type" | "function_type" | "pointer_type", _) => return None,
        (_, "bool") => StubValues::of(&["false", "true"]),
        (_, "f32" | "f64") => StubValues::of(&["1.0", "0.0"]),
        (_, "char") => StubValues::of(&["'?'"]),
        (_, name) if is_integer(name) => StubValues::of(&["1", "0"]),
        (_, "String" | "Cow") => StubValues::of(&["\"mutant\".into()", DEFAULT]),
        (_, "Ordering") => {
            StubValues::of(&["core::cmp::Ordering::Equal", "core::cmp::Ordering::Less"])
        }
        (_, "Option") => {
            let some =
                inner().filter(|inner| !inner.may_not_compile).map(|it| wrapped("Some", it).values);
            let values = some.into_iter().flatten().take(1).chain(["None".to_owned()]).collect();
            StubValues { values, may_not_compile: false }
        }
        (_, "Result") if declared.field("type_arguments").is_none() => StubValues::of(&["Ok(())"]),
        (_, "Result") => wrapped("Ok", inner()?),
        (_, name) if HAVE_DEFAULTS.contains(&name) => StubValues::of(&[DEFAULT]),
        (_, name) => own_type(declared, name).unwrap_or_else(|| StubValues::unlikely(DEFAULT)),
    })
}

/// Stub values of an enum that the file defines, or of a type that derives `Default` there.
fn own_type(declared: Node, name: &str) -> Option<StubValues> {
    let implemented = || declared.ancestors().find(|it| it.kind() == "impl_item");
    let name = if name == "Self" { implemented()?.field_text("type") } else { name };
    let definition = declared.type_named(name)?;
    let variants = definition.field_parts("body");
    let units = variants.filter(|it| it.kind() == "enum_variant" && it.field("body").is_none());
    let values: Vec<_> =
        units.take(2).map(|unit| format!("{name}::{}", unit.field_text("name"))).collect();
    if !values.is_empty() {
        return Some(StubValues { values, may_not_compile: false });
    }
    // A constructor without parameters most likely returns the default already.
    let takes_input = declared.enclosing_function()?.field("parameters")?.part(0).is_some();
    (takes_input && attributes(definition).any(|it| it.text().contains("Default")))
        .then(|| StubValues::of(&[DEFAULT]))
}
