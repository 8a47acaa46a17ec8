//! Erases what TypeScript's compiler leaves out of its output.

use std::collections::HashSet;

use crate::syntax::Node;
use crate::syntax::erasure::TypeCuts;

/// The parts of a TypeScript file that only give types.
pub(super) fn cuts(root: Node) -> TypeCuts {
    let mut cuts = TypeCuts::default();
    // A decorator is told the types of what it decorates, and so of whatever those refer to.
    if !root.descendants().any(|node| node.kind() == "decorator") {
        cuts.visit(root, cut);
        cut_imports(&mut cuts, root);
    }
    cuts
}

/// Erases the node, if it only gives a type.
fn cut(cuts: &mut TypeCuts, node: Node) {
    let is_member = matches!(node.parent_kind(), "public_field_definition" | "method_definition");
    match node.kind() {
        _ if is_only_a_type(node) => cuts.replace(node, ";"),
        _ if node.is_type_annotation() => cuts.remove(node),
        "class_heritage" if node.child("extends_clause").is_none() => cuts.remove(node),
        "public_field_definition" if node.child("declare").or(node.child("abstract")).is_some() => {
            cuts.remove(node)
        }
        _ if node.is_cast() => node.children().skip(1).for_each(|part| cuts.replace(part, "")),
        "?" if is_member || node.parent_kind() == "optional_parameter" => cuts.remove(node),
        // On a constructor's parameter, one of these makes a field.
        "accessibility_modifier" | "override_modifier" | "readonly" | "!" if is_member => {
            cuts.remove(node)
        }
        "export_specifier" if node.child("type").is_some() => remove_item(cuts, node),
        _ => {}
    }
}

/// Whether a statement leaves nothing in the output.
fn is_only_a_type(statement: Node) -> bool {
    let is_import_or_export = statement.is(&["import_statement", "export_statement"]);
    let declaration = statement.wrapped().unwrap_or(statement);
    // The values of a `declare const enum` are copied to where they are used.
    let has_enum = || declaration.descendants().any(|it| it.kind() == "enum_declaration");
    (is_import_or_export && statement.child("type").is_some())
        || (declaration.is_type_statement() && !has_enum())
}

/// Erases an item of a list, with the comma after it.
fn remove_item(cuts: &mut TypeCuts, item: Node) {
    cuts.remove(item);
    item.next().filter(|next| next.kind() == ",").into_iter().for_each(|comma| cuts.remove(comma));
}

/// Erases the imported names that are used as types and not as values.
fn cut_imports(cuts: &mut TypeCuts, root: Node) {
    let (imports, code): (Vec<_>, Vec<_>) =
        root.parts().partition(|it| it.kind() == "import_statement");
    let mentioned: HashSet<&str> = code.iter().copied().flat_map(Node::words).collect();
    let rest = code.iter().flat_map(|&it| cuts.rest(it));
    let used: HashSet<&str> = rest.filter(|it| it.is_identifier()).map(Node::text).collect();
    for statement in imports {
        let Some(clause) = statement.child("import_clause") else { continue };
        let Some(list) = clause.child("named_imports") else { continue };
        let is_type = |item: &Node| {
            let name = item.field("alias").or(item.field("name")).map_or("", Node::text);
            item.child("type").is_some() || (mentioned.contains(name) && !used.contains(name))
        };
        let (types, values): (Vec<_>, Vec<_>) = list.parts().partition(is_type);
        if !types.is_empty() && values.is_empty() && clause.part(1).is_none() {
            cuts.replace(statement, ";");
        } else {
            types.into_iter().for_each(|item| remove_item(cuts, item));
        }
    }
}
