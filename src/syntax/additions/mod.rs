//! Whether a new version of some tests leaves the old ones meaning what they meant.

mod effects;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::names::{NameTable, UsedNames};
use super::statement::StatementRole::{Defines, Extends, Group, Test};
use super::{Fingerprint, ImportedName, Node, inline, outline};
use effects::{acts_when_loaded, outlasts_its_test};

pub fn to_test_file(old: Node, new: Node) -> bool {
    let scope =
        ScopePair::new(old.statements(), new.statements(), UsedNames::of(old.descendants()));
    FilePair::new(old, new).holds(scope)
}

pub fn to_inline_tests(old: Node, new: Node) -> bool {
    let old_tests = inline::tests(old);
    let mut uses = UsedNames::of(old_tests.iter().flat_map(|test| test.descendants()));
    // An item that exists only under test must not supply a name to the source either.
    let source = UsedNames::of(new.source());
    uses.plain.extend(source.plain);
    // One among the members of a type is reached through that type.
    let is_type = |it: Node| it.is_namespace() && !it.is_group();
    if inline::tests(new).iter().any(|test| test.ancestors().any(is_type)) {
        uses.plain.extend(uses.qualified.iter().chain(&source.qualified));
    }
    FilePair::new(old, new).holds(ScopePair::new(old_tests, inline::tests(new), uses))
}

pub fn reaches_other_files(root: Node) -> bool {
    let names = NameTable::of(root);
    let mut defined = root.statements().into_iter().flat_map(defined_names);
    defined.any(|name| (root.grammar().is_reserved)(&name))
        || root.descendants().any(|node| outlasts_its_test(node, &names))
}

/// Two versions of one list of statements.
struct ScopePair<'a> {
    old: Vec<Node<'a>>,
    new: Vec<Node<'a>>,
    /// What the old code that can see this scope refers to.
    uses: UsedNames<'a>,
    /// For the body of a class: the class.
    class: Option<Node<'a>>,
}

/// What the classes of a file have and use. It is the same for each, so it is gathered once.
struct ClassMembers<'a> {
    names: HashSet<&'a str>,
    members: HashSet<String>,
    /// Members are reached through `self`, from any class of the family.
    used: HashSet<&'a str>,
}

impl<'a> ClassMembers<'a> {
    fn of(root: Node<'a>) -> Self {
        let classes = || root.descendants().filter(|node| node.is_class());
        let members = classes().filter_map(Node::body).flat_map(Node::parts);
        Self {
            names: classes().map(Node::name_text).collect(),
            members: members.flat_map(defined_names).collect(),
            used: UsedNames::of(root.descendants()).qualified,
        }
    }

    /// Whether a new member of this name could change what old code means. If one of the class's
    /// bases is in the file, any class there may be an ancestor.
    fn have_use_for(&self, class: Node, name: &str) -> bool {
        let mut bases = class.base_list().into_iter().flat_map(Node::parts);
        self.used.contains(name)
            || (self.members.contains(name) && bases.any(|base| self.names.contains(base.text())))
    }
}

impl<'a> ScopePair<'a> {
    fn new(old: Vec<Node<'a>>, new: Vec<Node<'a>>, uses: UsedNames<'a>) -> Self {
        Self { old, new, uses, class: None }
    }

    fn of_group(old_body: Node<'a>, new_body: Node<'a>) -> Self {
        let class = old_body.parent().filter(|owner| owner.is_class());
        let uses = if class.is_some() {
            UsedNames::default()
        } else {
            UsedNames::of(old_body.descendants())
        };
        Self { old: old_body.body_statements(), new: new_body.body_statements(), uses, class }
    }
}

/// Two versions of a file, and the statements that the new one has been found to add.
struct FilePair<'a> {
    old: Node<'a>,
    new: Node<'a>,
    added: Vec<Node<'a>>,
}

impl<'a> FilePair<'a> {
    fn new(old: Node<'a>, new: Node<'a>) -> Self {
        Self { old, new, added: Vec::new() }
    }

    fn holds(mut self, outermost: ScopePair<'a>) -> bool {
        let mut scopes = vec![outermost];
        let classes = LazyCell::new(|| ClassMembers::of(self.old));
        while let Some(scope) = scopes.pop() {
            let Some(added) = align(&scope, &mut scopes) else { return false };
            let is_in_use = |name: &str| match scope.class {
                Some(class) => classes.have_use_for(class, name),
                None => scope.uses.plain.contains(name),
            };
            if !brings_only_fresh_names(&scope, &added, is_in_use) {
                return false;
            }
            self.added.extend(added);
        }
        self.added.is_empty() || !(self.repeats_a_test() || self.reaches_old_code())
    }

    /// A second test of one name could report a pass for the first.
    fn repeats_a_test(&self) -> bool {
        let count = |root| {
            let mut counts = HashMap::new();
            for test in outline::tests(root) {
                *counts.entry((test.scope, test.title.title())).or_insert(0) += 1;
            }
            counts
        };
        let new = count(self.new);
        count(self.old).iter().any(|(id, old)| new.get(id).is_some_and(|new| new > old))
    }

    fn reaches_old_code(&self) -> bool {
        let names = NameTable::of(self.new);
        let nodes = || self.added.iter().flat_map(|statement| statement.descendants());
        let fresh: HashSet<_> = nodes().flat_map(defined_names).collect();
        let mut members = UsedNames::of(self.old.descendants()).qualified;
        if self.added.iter().any(in_inline_test) {
            members.extend(UsedNames::of(self.new.source()).qualified);
        }
        let extends_old_type = |node: Node| match node.role() {
            Some(Extends { owner, plain_methods }) if !fresh.contains(owner) => plain_methods
                .is_none_or(|list| list.parts().any(|method| members.contains(method.name_text()))),
            _ => false,
        };
        self.added.iter().any(|&statement| acts_when_loaded(statement))
            || nodes().any(|node| extends_old_type(node) || outlasts_its_test(node, &names))
    }
}

fn in_inline_test(node: &Node) -> bool {
    node.is_inline_test() || node.ancestors().any(Node::is_inline_test)
}

/// Finds each old statement among the new ones, in order, and returns the rest, imports aside.
/// The insides of the groups that it pairs are added to `inner`.
fn align<'a>(scope: &ScopePair<'a>, inner: &mut Vec<ScopePair<'a>>) -> Option<Vec<Node<'a>>> {
    let body = |node: Node<'a>| match node.role() {
        Some(Group { body, .. }) => Some(body),
        _ => None,
    };
    let identity = |node: Node<'a>| {
        let body = body(node);
        Fingerprint::without(node, |part| Some(part) == body)
    };
    let is_code = |node: &Node| node.imports().is_none();
    let mut added = Vec::new();
    let mut candidates = scope.new.iter().copied().filter(is_code);
    for old in scope.old.iter().copied().filter(is_code) {
        let wanted = identity(old);
        let new = loop {
            match candidates.next()? {
                new if identity(new) == wanted => break new,
                other => added.push(other),
            }
        };
        inner.extend(body(old).zip(body(new)).map(|(was, is)| ScopePair::of_group(was, is)));
    }
    added.extend(candidates);
    Some(added)
}

fn brings_only_fresh_names(
    scope: &ScopePair,
    added: &[Node],
    is_in_use: impl Fn(&str) -> bool,
) -> bool {
    let imports = |statements: &[Node]| -> BTreeSet<ImportedName> {
        statements.iter().filter_map(|node| node.imports()).flatten().collect()
    };
    let (old_imports, new_imports) = (imports(&scope.old), imports(&scope.new));
    let Some(grammar) = scope.new.first().map(|node| node.grammar()) else {
        return scope.old.is_empty();
    };
    let mut defined: HashSet<_> = scope.old.iter().copied().flat_map(defined_names).collect();
    defined.extend(old_imports.iter().map(|import| import.name.clone()));
    let is_fresh =
        |name: &String| !(defined.contains(name) || is_in_use(name) || (grammar.is_reserved)(name));
    let is_harmless = |import: &ImportedName| {
        let repeats = |old: &ImportedName| old.name == import.name && old.origin == import.origin;
        !import.has_effects
            && (import.name.is_empty() || is_fresh(&import.name) || old_imports.iter().any(repeats))
    };
    old_imports.is_subset(&new_imports)
        && new_imports.difference(&old_imports).all(is_harmless)
        && added
            .iter()
            .all(|&node| node.role().is_some() && defined_names(node).iter().all(is_fresh))
}

fn defined_names(node: Node) -> Vec<String> {
    match node.role() {
        Some(Defines(names)) => names.iter().map(|name| name.text().to_owned()).collect(),
        // A title in a string defines nothing.
        _ if node.is_call() || node.is_expression_statement() => Vec::new(),
        Some(Test(title)) => vec![title.title()],
        Some(Group { name, .. }) => Vec::from_iter(name),
        Some(Extends { .. }) | None => Vec::new(),
    }
}

#[cfg(test)]
mod tests;
