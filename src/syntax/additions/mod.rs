//! Decides whether a new version of some tests only adds to them, and leaves the old tests meaning
//! what they meant.

pub(super) mod effects;
mod touched;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::names::{NameTable, UsedNames};
use super::statement::StatementRole::{Defines, Extends, Group, Test};
use super::{Fingerprint, ImportedName, Node, Syntax};
use effects::{acts_when_loaded, outlasts_its_test};
pub use touched::TouchedTests;

impl Syntax {
    /// Whether this test file is `old` with only new tests, imports and helpers, in any layout.
    pub fn only_adds_tests_to(&self, old: &Self) -> bool {
        let uses = UsedNames::of(old.root().descendants());
        let (was, is) = (old.root().statements(), self.root().statements());
        self.only_adds_to(old, ScopePair { old: was, new: is, uses, class: None })
    }

    /// Whether the inline tests only add to those of `old`, whatever became of the source.
    pub fn only_adds_inline_tests_to(&self, old: &Self) -> bool {
        let (was, is) = (old.inline_tests(), self.inline_tests());
        let mut uses = UsedNames::of(was.iter().flat_map(|test| test.descendants()));
        // An item that exists only under test must not supply a name to the source either.
        let source = UsedNames::of(self.root().source());
        uses.plain.extend(source.plain);
        // Such an item among the members of a type can also supply a qualified name.
        let is_type = |it: Node| it.is_namespace() && !it.is_group();
        if is.iter().any(|test| test.ancestors().any(is_type)) {
            uses.plain.extend(uses.qualified.iter().chain(&source.qualified));
        }
        self.only_adds_to(old, ScopePair { old: was, new: is, uses, class: None })
    }

    /// The names that this file defines and `old` does not, if it gains nothing but those definitions.
    pub fn definitions_added_to(&self, old: &Self) -> Option<Vec<String>> {
        let [was, is] = [old, self].map(|file| file.root().statements());
        let imports =
            |all: &[Node]| BTreeSet::from_iter(all.iter().filter_map(|it| it.imports()).flatten());
        let known: HashSet<String> = was.iter().copied().flat_map(defined_names).collect();
        let mut added: Vec<String> = is.iter().copied().flat_map(defined_names).collect();
        added.retain(|name| !known.contains(name));
        let is_plain = !added.is_empty() && imports(&was) == imports(&is);
        (is_plain && self.only_adds_tests_to(old)).then_some(added)
    }

    /// Whether this test file changes what the tests of other files see.
    pub fn reaches_other_tests(&self) -> bool {
        *self.cache.reaches_other_tests.get_or_init(|| {
            let (root, names) = (self.root(), NameTable::of(self.root()));
            let mut defined = root.statements().into_iter().flat_map(defined_names);
            defined.any(|name| (root.grammar().is_reserved)(&name))
                || root.descendants().any(|node| outlasts_its_test(node, &names))
        })
    }

    /// Whether `outermost` and each scope in it keep their old statements, and gain only statements
    /// that cannot affect old tests.
    fn only_adds_to(&self, old: &Self, outermost: ScopePair) -> bool {
        let (mut scopes, mut all_added) = (vec![outermost], Vec::new());
        let classes = LazyCell::new(|| ClassMembers::of(old.root()));
        while let Some(scope) = scopes.pop() {
            let Some(added) = align(&scope, &mut scopes) else { return false };
            let is_in_use = |name: &str| match scope.class {
                Some(class) => classes.have_use_for(class, name),
                None => scope.uses.plain.contains(name),
            };
            if !brings_only_fresh_names(&scope, &added, is_in_use) {
                return false;
            }
            all_added.extend(added);
        }
        all_added.is_empty()
            || !(repeats_a_test(old, self) || reaches_old_code(old.root(), self.root(), &all_added))
    }
}

/// Two versions of one list of statements.
struct ScopePair<'a> {
    old: Vec<Node<'a>>,
    new: Vec<Node<'a>>,
    /// The names that the old code which can see this scope refers to.
    uses: UsedNames<'a>,
    /// The class, if the statements are the body of one.
    class: Option<Node<'a>>,
}

/// The names that the classes of a file define and use. They are gathered once for all classes.
struct ClassMembers<'a> {
    /// The names of the classes.
    names: HashSet<&'a str>,
    /// The names of the members of all the classes.
    members: HashSet<String>,
    /// The names that are used after a dot. A base class or a subclass can reach a member through
    /// `self`.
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
    fn of_group(old_body: Node<'a>, new_body: Node<'a>) -> Self {
        let class = old_body.parent().filter(|owner| owner.is_class());
        let uses = match class {
            Some(_) => UsedNames::default(),
            None => UsedNames::of(old_body.descendants()),
        };
        Self { old: old_body.body_statements(), new: new_body.body_statements(), uses, class }
    }
}

/// Whether `new` adds a test with an old test's name, whose pass could hide the old one's failure.
fn repeats_a_test(old: &Syntax, new: &Syntax) -> bool {
    let [old, new] = [old, new].map(|syntax| {
        let mut counts = HashMap::new();
        syntax.tests().iter().for_each(|it| *counts.entry((&it.scope, &it.name)).or_insert(0) += 1);
        counts
    });
    old.iter().any(|(id, old)| new.get(id).is_some_and(|new| new > old))
}

/// Whether any of the statements that `new` has `added` can change what old code does.
fn reaches_old_code(old: Node, new: Node, added: &[Node]) -> bool {
    let names = NameTable::of(new);
    let nodes = || added.iter().flat_map(|statement| statement.descendants());
    let fresh: HashSet<_> = nodes().flat_map(defined_names).collect();
    let mut members = UsedNames::of(old.descendants()).qualified;
    if added.iter().flat_map(|it| it.and_ancestors()).any(Node::is_inline_test) {
        members.extend(UsedNames::of(new.source()).qualified);
    }
    let extends_old_type = |node: Node| match node.role() {
        Some(Extends { owner, plain_methods }) if !fresh.contains(owner) => plain_methods
            .is_none_or(|list| list.parts().any(|method| members.contains(method.name_text()))),
        _ => false,
    };
    added.iter().any(|&statement| acts_when_loaded(statement))
        || nodes().any(|node| extends_old_type(node) || outlasts_its_test(node, &names))
}

/// Finds each old statement among the new ones, in order, and returns the other new ones, imports
/// aside. `None` if an old statement is missing. The bodies of the groups that it pairs are added
/// to `inner`.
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

/// Whether the scope keeps its imports, and its new imports and `added` statements only define
/// names that old code neither defines nor uses.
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

/// The names that a statement of a test file defines.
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
