//! Mutants of Rust, from the declared types.

use std::collections::HashSet;

use super::super::expression::DEPTH;
use super::super::languages::rust::attributes;
use super::super::splice::Splice;
use super::super::tree::Node;
use super::{Change, Mutator, StandIns, early_return};

const DEFAULT: &str = "Default::default()";
const HAVE_DEFAULTS: &[&str] =
    &["Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "PathBuf", "Duration"];

pub struct Rust;

impl Mutator for Rust {
    fn stand_ins(&self, function: Node, _: &HashSet<&str>) -> StandIns {
        match function.field("return_type") {
            _ if function.kind() != "function_item" => StandIns::default(),
            Some(declared) => values(declared, DEPTH).unwrap_or_default(),
            None => StandIns::of(&[""]),
        }
    }

    fn stub(&self, body: Node, value: &str) -> Splice {
        let (bytes, code) = early_return(body, &format!("return {value};"));
        (bytes, code.trim_end_matches(';').to_owned())
    }

    fn wrong_result(&self, node: Node) -> Option<Change> {
        let parent = node.parent().filter(|_| node.is_named())?;
        let is_tail = parent.slot() == "body"
            && parent.parent_kind() == "function_item"
            && parent.tail() == Some(node);
        if !is_tail && parent.kind() != "return_expression" {
            return None;
        }
        match node.enclosing_function()?.field_text("return_type") {
            "bool" => Some(Change::Wrap("!(", ")")),
            "f32" | "f64" => Some(Change::Wrap("1.0 + (", ")")),
            name if is_integer(name) => Some(Change::Wrap("1 ^ (", ")")),
            _ => None,
        }
    }

    fn wrong_field(&self, node: Node, _: &HashSet<&str>) -> Option<Change> {
        match node.kind() {
            "shorthand_field_initializer" => Some(Change::Wrap("", ": Default::default()")),
            "identifier" if node.parent_kind() == "field_initializer" => {
                Some(Change::Replace(DEFAULT.to_owned()))
            }
            _ => None,
        }
    }
}

fn is_integer(name: &str) -> bool {
    name.strip_prefix(['i', 'u']).is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
}

fn values(declared: Node, depth: usize) -> Option<StandIns> {
    let depth = depth.checked_sub(1)?;
    let inner = || values(declared.field("type_arguments")?.part(0)?, depth);
    let wrapped = |constructor: &str, inner: StandIns| {
        let values = inner.values.iter().map(|value| format!("{constructor}({value})")).collect();
        StandIns { values, ..inner }
    };
    let named =
        declared.field("type").filter(|_| declared.kind() == "generic_type").unwrap_or(declared);
    Some(match (declared.kind(), named.field("name").unwrap_or(named).text()) {
        ("unit_type", _) => StandIns::of(&["()"]),
        ("reference_type", _) => match declared.field("type")? {
            target if target.text() == "str" => StandIns::of(&["\"mutant\"", "\"\""]),
            target if target.kind() == "array_type" && target.field("length").is_none() => {
                StandIns::of(&["&[]"])
            }
            _ => return None,
        },
        ("tuple_type", _) => {
            let items: Vec<_> =
                declared.parts().map(|item| values(item, depth)).collect::<Option<_>>()?;
            let firsts: Option<Vec<_>> =
                items.iter().map(|item| item.values.first().cloned()).collect();
            let are_long_shots = items.iter().any(|item| item.are_long_shots);
            StandIns { values: vec![format!("({},)", firsts?.join(", "))], are_long_shots }
        }
        ("never_type" | "abstract_type" | "function_type" | "pointer_type", _) => return None,
        (_, "bool") => StandIns::of(&["false", "true"]),
        (_, "f32" | "f64") => StandIns::of(&["1.0", "0.0"]),
        (_, "char") => StandIns::of(&["'?'"]),
        (_, name) if is_integer(name) => StandIns::of(&["1", "0"]),
        (_, "String" | "Cow") => StandIns::of(&["\"mutant\".into()", DEFAULT]),
        (_, "Ordering") => {
            StandIns::of(&["core::cmp::Ordering::Equal", "core::cmp::Ordering::Less"])
        }
        (_, "Option") => {
            let some =
                inner().filter(|inner| !inner.are_long_shots).map(|it| wrapped("Some", it).values);
            let values = some.into_iter().flatten().take(1).chain(["None".to_owned()]).collect();
            StandIns { values, are_long_shots: false }
        }
        (_, "Result") if declared.field("type_arguments").is_none() => StandIns::of(&["Ok(())"]),
        (_, "Result") => wrapped("Ok", inner()?),
        (_, name) if HAVE_DEFAULTS.contains(&name) => StandIns::of(&[DEFAULT]),
        (_, name) => own_type(declared, name).unwrap_or_else(|| StandIns::long_shot(DEFAULT)),
    })
}

/// For an enum that the file defines, or a type that derives `Default` there.
fn own_type(declared: Node, name: &str) -> Option<StandIns> {
    let implemented = || declared.ancestors().find(|it| it.kind() == "impl_item");
    let name = if name == "Self" { implemented()?.field_text("type") } else { name };
    let definition = declared.type_named(name)?;
    let variants = definition.field("body").into_iter().flat_map(Node::parts);
    let units = variants.filter(|it| it.kind() == "enum_variant" && it.field("body").is_none());
    let values: Vec<_> =
        units.take(2).map(|unit| format!("{name}::{}", unit.field_text("name"))).collect();
    if !values.is_empty() {
        return Some(StandIns { values, are_long_shots: false });
    }
    // A constructor without parameters most likely returns the default already.
    let takes_input = declared.enclosing_function()?.field("parameters")?.part(0).is_some();
    (takes_input && attributes(definition).any(|it| it.text().contains("Default")))
        .then(|| StandIns::of(&[DEFAULT]))
}
