//! Erases Python's annotations where nothing reads them, and the aliases and imports that only
//! serve them.

use std::collections::{HashMap, HashSet};

use crate::syntax::erasure::TypeCuts;
use crate::syntax::{Fingerprint, NameTable, Node, is_under};

const TYPING: &[&str] = &["typing", "typing_extensions"];
/// The modules whose import has no effect on a program.
const EFFECT_FREE_MODULES: &[&str] = &[
    "abc",
    "collections",
    "datetime",
    "decimal",
    "fractions",
    "io",
    "numbers",
    "os",
    "pathlib",
    "re",
    "types",
    "typing",
    "typing_extensions",
    "uuid",
];
/// The decorators that do not read the annotations of the function that they decorate.
const PLAIN_DECORATORS: &[&str] = &[
    "abc.abstractmethod",
    "classmethod",
    "functools.cached_property",
    "property",
    "staticmethod",
    "typing.final",
    "typing.overload",
    "typing.override",
];
/// The class decorators that do not read the annotations of methods.
const PLAIN_CLASS_DECORATORS: &[&str] = &[
    "dataclasses.dataclass",
    "functools.total_ordering",
    "typing.final",
    "typing.runtime_checkable",
];
/// The base classes that make no fields from the annotations of attributes.
const PLAIN_BASES: &[&str] =
    &["Exception", "abc.ABC", "object", "typing.Generic", "typing.Protocol"];
/// The names that suggest reading annotations. A file that has one may read any annotation.
const READERS: &[&str] = &[
    "__annotate__",
    "__annotations__",
    "annotationlib",
    "beartype",
    "fastapi",
    "get_annotations",
    "get_type_hints",
    "getfullargspec",
    "singledispatch",
    "singledispatchmethod",
    "typeguard",
    "typer",
];

/// The facts about a file that decide whether an annotation in it may be read.
struct AnnotationReaders<'a> {
    names: NameTable<'a>,
    /// The indices of the classes that make no fields from the annotations of their attributes.
    plain_classes: HashSet<usize>,
    /// The names that are passed to a call as the module loads, as in `app.add_route(index)`.
    handed_over: HashSet<&'a str>,
}

/// The parts of a Python file that only give types.
pub(super) fn cuts(root: Node) -> TypeCuts {
    let mut cuts = TypeCuts::default();
    let module = AnnotationReaders::of(root);
    let reads = |node: Node| {
        (node.is_identifier() && READERS.contains(&node.text()))
            || (node.is_call() && module.names.callee(node) == "inspect.signature")
    };
    if !root.descendants().any(reads) {
        cuts.visit(root, |cuts, node| module.cut(cuts, node));
        module.cut_aliases(&mut cuts, root);
        cut_imports(&mut cuts, root);
    }
    cuts
}

impl<'a> AnnotationReaders<'a> {
    fn of(root: Node<'a>) -> Self {
        let loaded = root.walk(|node| !node.is_function()).filter(|node| node.is_call());
        let arguments = loaded.flat_map(Node::arguments).map(|it| it.field("value").unwrap_or(it));
        let handed_over = arguments.map(Node::last_name).collect();
        let mut module =
            Self { names: NameTable::of(root), plain_classes: HashSet::new(), handed_over };
        let mut plain_names = HashSet::new();
        for class in root.descendants().filter(|node| node.kind() == "class_definition") {
            let is_plain = |base: Node| {
                let base = base.inside("subscript", "value");
                plain_names.contains(base.text()) || PLAIN_BASES.contains(&&*module.origin(base))
            };
            let name = class.field_text("name");
            if class.field_name() != "definition"
                && !module.handed_over.contains(name)
                && class.field_parts("superclasses").all(is_plain)
            {
                plain_names.insert(name);
                module.plain_classes.insert(class.index());
            }
        }
        module
    }

    /// The dotted path that an expression names, with `typing_extensions` spelt as `typing`.
    fn origin(&self, node: Node) -> String {
        self.names.resolve(node).replacen("typing_extensions.", "typing.", 1)
    }

    /// The dotted paths of a definition's decorators.
    fn decorators(&self, definition: Node<'a>) -> Vec<String> {
        let holder = definition.parent().filter(|_| definition.field_name() == "definition");
        let decorators = holder.into_iter().flat_map(Node::parts).filter(|it| it.is_decorator());
        let origin = |it: Node| match it.last_name() {
            "setter" | "deleter" if it.is_member() => "property".to_owned(),
            _ => self.origin(it).trim_end_matches(".()").to_owned(),
        };
        decorators.filter_map(|it| it.part(0)).map(origin).collect()
    }

    /// Erases the node or its annotations, if they only give types.
    fn cut(&self, cuts: &mut TypeCuts, node: Node<'a>) {
        match node.kind() {
            "module" | "block" => self.cut_overloads(cuts, node),
            "if_statement" if self.is_type_checking(node) => {
                let is_whole = node.field("alternative").is_none();
                let block = if is_whole { Some(node) } else { node.consequence() };
                block.into_iter().for_each(|it| cuts.replace(it, "pass"));
            }
            "function_definition" if self.is_unread(node) => cut_signature(cuts, node),
            "assignment" if self.is_unread_variable(node) => match node.field("right") {
                Some(_) => cut_annotation(cuts, node, "type"),
                None => cuts.replace(node, "pass"),
            },
            "call" if node.field("function").is_some_and(|it| self.origin(it) == "typing.cast") => {
                if let [kind, _] = node.arguments().collect::<Vec<_>>()[..]
                    && is_plain_type(kind)
                {
                    let parts = [node.callee(), Some(kind), kind.next()];
                    parts.into_iter().flatten().for_each(|it| cuts.replace(it, ""));
                }
            }
            _ => {}
        }
    }

    /// Whether the statement is `if TYPE_CHECKING:`.
    fn is_type_checking(&self, statement: Node) -> bool {
        statement.field("condition").is_some_and(|it| {
            self.origin(it) == "typing.TYPE_CHECKING" && !self.names.is_assigned(it.text())
        })
    }

    /// Erases each `@overload` stub that a later function of the same name replaces.
    fn cut_overloads(&self, cuts: &mut TypeCuts, block: Node<'a>) {
        let mut defined_later = HashSet::new();
        for statement in block.parts().collect::<Vec<_>>().into_iter().rev() {
            let function = statement.field("definition").unwrap_or(statement);
            if function.kind() != "function_definition" {
                continue;
            }
            let (name, decorators) = (function.field_text("name"), self.decorators(function));
            if !decorators.iter().any(|it| it == "typing.overload") {
                defined_later.insert(name);
            } else if defined_later.contains(name)
                && decorators.iter().all(|it| PLAIN_DECORATORS.contains(&it.as_str()))
                && !statement.descendants().any(|it| it.is(&["call", "named_expression"]))
            {
                cuts.replace(statement, "pass");
            }
        }
    }

    /// Whether nothing can read the annotations of this function.
    fn is_unread(&self, function: Node<'a>) -> bool {
        let are_all = |node, known: &[&str]| {
            self.decorators(node).iter().all(|it| known.contains(&it.as_str()))
        };
        let is_plain_class = |class: Node<'a>| {
            are_all(class, PLAIN_CLASS_DECORATORS)
                && !self.handed_over.contains(class.field_text("name"))
        };
        are_all(function, PLAIN_DECORATORS)
            && !self.handed_over.contains(function.field_text("name"))
            && class_around(function).is_none_or(is_plain_class)
    }

    /// Whether the assignment has an annotation that nothing can read.
    fn is_unread_variable(&self, assignment: Node) -> bool {
        let is_name = assignment.left().is_some_and(is_plain_type);
        let is_plain = |it| is_plain_type(it) && !self.marks_an_alias(it);
        is_name
            && assignment.field("type").is_some_and(is_plain)
            && class_around(assignment).is_none_or(|it| self.plain_classes.contains(&it.index()))
    }

    fn marks_an_alias(&self, annotation: Node) -> bool {
        annotation.part(0).is_some_and(|it| self.origin(it) == "typing.TypeAlias")
    }

    /// Erases the aliases and type variables that no running code of the file uses.
    fn cut_aliases(&self, cuts: &mut TypeCuts, root: Node<'a>) {
        let mut aliases: HashMap<&str, Vec<Node>> = HashMap::new();
        for statement in root.parts().filter(|&it| !cuts.has(it)) {
            if let Some(name) = self.alias_in(statement) {
                aliases.entry(name).or_default().push(statement);
            }
        }
        let skipped: HashSet<usize> = aliases.values().flatten().map(|it| it.index()).collect();
        let others = root.parts().filter(|it| !skipped.contains(&it.index()));
        let mut used: Vec<&str> = others.flat_map(|it| used_names(cuts, it)).collect();
        while let Some(name) = used.pop() {
            used.extend(aliases.remove(name).into_iter().flatten().flat_map(Node::words));
        }
        for (name, statements) in aliases {
            cuts.types.push((name.to_owned(), Fingerprint::of_all(statements.iter().copied())));
            statements.into_iter().for_each(|statement| cuts.replace(statement, "pass"));
        }
    }

    /// The name that a statement gives to a type, if that is all it does.
    fn alias_in(&self, statement: Node<'a>) -> Option<&'a str> {
        if statement.kind() == "type_alias_statement" {
            return statement.left()?.words().next();
        } else if statement.is_class() {
            return self.is_only_a_type(statement).then(|| statement.name_text());
        }
        let assignment = statement.part(0).filter(|it| it.kind() == "assignment")?;
        let (name, value) = (assignment.field("left")?, assignment.field("right")?);
        let is_from_typing = |node: Node| is_under(&self.origin(node), TYPING);
        let is_alias = if value.is_call() {
            let makers = ["NewType", "ParamSpec", "TypeVar", "TypeVarTuple"];
            makers.contains(&value.callee_name())
                && is_from_typing(value)
                && value.arguments().all(|it| is_plain_type(it.inside("keyword_argument", "value")))
        } else {
            let is_marked = assignment.field("type").is_some_and(|it| self.marks_an_alias(it));
            is_plain_type(value)
                && (is_marked || (value.kind() == "subscript" && is_from_typing(value)))
        };
        (is_alias && name.is_identifier()).then(|| name.text())
    }

    /// Whether the class is a `Protocol` or a `TypedDict` whose definition runs nothing.
    fn is_only_a_type(&self, class: Node) -> bool {
        let is_type = |it| is_under(&self.origin(it), &["typing.Protocol", "typing.TypedDict"]);
        let runs = |it: Node| it.is(&["call", "decorator", "named_expression", "return_statement"]);
        let mut bases = class.field_parts("superclasses");
        bases.next().is_some_and(is_type)
            && bases.all(|it| it.kind() == "keyword_argument" && it.field_text("name") == "total")
            && !class.descendants().any(runs)
            && class.field_parts("body").all(is_declaration)
    }
}

/// Whether a statement in a class only declares a member, or does nothing.
fn is_declaration(statement: Node) -> bool {
    let inner = statement.part(0).filter(|_| statement.kind() == "expression_statement");
    statement.is(&["function_definition", "pass_statement"])
        || inner.is_some_and(|it| {
            it.is(&["ellipsis", "string"])
                || (it.kind() == "assignment" && it.field("right").is_none())
        })
}

/// The class in whose own body a statement stands.
fn class_around(node: Node<'_>) -> Option<Node<'_>> {
    let scope = node.ancestors().find(|it| it.is(&["class_definition", "function_definition"]));
    scope.filter(|it| it.kind() == "class_definition")
}

/// Whether a type is written without anything that could act when it is evaluated, such as a call.
fn is_plain_type(node: Node) -> bool {
    node.descendants().all(|part| !part.is_named() || part.is_identifier() || part.is_type_syntax())
}

fn cut_signature(cuts: &mut TypeCuts, function: Node) {
    for parameter in function.field_parts("parameters") {
        cut_annotation(cuts, parameter, "type");
    }
    cut_annotation(cuts, function, "return_type");
    function.field("type_parameters").into_iter().for_each(|it| cuts.remove(it));
}

/// Erases the annotation in a field of `holder`, and the `:` or `->` before it.
fn cut_annotation(cuts: &mut TypeCuts, holder: Node, field: &str) {
    let annotation = holder.field(field).filter(|&it| is_plain_type(it));
    let mark = holder.children().find(|it| !it.is_comment() && it.next() == annotation);
    if let Some((mark, annotation)) = mark.zip(annotation) {
        cuts.splices.push((mark.bytes().start..annotation.bytes().end, String::new()));
        cuts.nodes.insert(annotation.index());
    }
}

/// The names that the code which is left refers to, imports aside.
fn used_names<'a>(cuts: &TypeCuts, top: Node<'a>) -> Vec<&'a str> {
    let counts = |node: Node| !cuts.has(node) && !node.is_prose() && node.imports().is_none();
    // A string may name a type, or be in `__all__`.
    let names = |node: &Node| node.is_identifier() || node.kind() == "string_content";
    top.pruned(counts).filter(names).flat_map(Node::words).collect()
}

/// The name that an item of an import statement binds.
fn bound_name(item: Node<'_>) -> &str {
    item.field("alias").unwrap_or(item).text().split('.').next().unwrap_or_default()
}

/// Erases the imported names that only annotations use, if the program is the same without them.
fn cut_imports(cuts: &mut TypeCuts, root: Node) {
    let used: HashSet<&str> = used_names(cuts, root).into_iter().collect();
    let code = root.parts().filter(|it| it.imports().is_none());
    let mentioned: HashSet<&str> = code.flat_map(Node::words).collect();
    let has_annotations = cuts.rest(root).any(|node| node.kind() == "type");
    let statements = || root.parts().filter(|it| it.kind().contains("import_"));
    let is_used = |item| used.contains(bound_name(item));
    let in_use = statements().filter(|it| it.fields("name").any(is_used));
    let loaded: HashSet<&str> = in_use.map(|it| it.field_text("module_name")).collect();
    for statement in statements() {
        let module = statement.field_text("module_name");
        let has_no_effect = is_under(module, EFFECT_FREE_MODULES) || loaded.contains(module);
        let (idle, kept): (Vec<_>, Vec<_>) =
            statement.fields("name").partition(|&item| match statement.kind() {
                "future_import_statement" => item.text() == "annotations" && !has_annotations,
                _ if is_used(item) => false,
                "import_statement" => {
                    is_under(item.name().unwrap_or(item).text(), EFFECT_FREE_MODULES)
                }
                _ if is_under(module, TYPING) || module == "collections.abc" => true,
                // A name that the file does not use at all is there for others to import.
                _ => mentioned.contains(item.text()) && has_no_effect,
            });
        let kept = kept.into_iter().map(Node::text).collect::<Vec<_>>().join(", ");
        let rest = match statement.kind() {
            _ if idle.is_empty() => continue,
            _ if kept.is_empty() => "pass".to_owned(),
            "import_statement" => format!("import {kept}"),
            "future_import_statement" => format!("from __future__ import {kept}"),
            _ => format!("from {module} import {kept}"),
        };
        cuts.replace(statement, rest);
    }
}
