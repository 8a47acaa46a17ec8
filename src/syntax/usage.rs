//! Finds out how running code uses a constant or a type, to tell whether a test could notice its
//! edit.

use std::collections::{HashMap, HashSet};

use super::{Node, Syntax};

const COMPARISONS: &[&str] = &["==", "!=", "===", "!==", "<", "<=", ">", ">=", "&&", "||", "in"];
/// A function with one of these in its name most likely compares its arguments.
const COMPARING_WORDS: &[&str] = &[
    "cmp",
    "compar",
    "compat",
    "contains",
    "endswith",
    "ends_with",
    "equal",
    "hasprefix",
    "includes",
    "match",
    "satisf",
    "startswith",
    "starts_with",
];
const COMPARING_NAMES: &[&str] = &["eq", "ge", "gt", "gte", "le", "lt", "lte", "ne", "test"];

/// How much a name's value can matter to running code, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameUsage {
    /// The name is at most imported, exported or copied to another constant.
    Unused,
    /// Its value is read, for example to be printed.
    Read,
    /// Its value is compared, or picks a branch or an item.
    Decides,
}

impl Syntax {
    /// How the file uses a constant of its own. Also returns the names that hold its value, or a
    /// value made from it.
    pub fn usage_of_own<'a>(&'a self, name: &'a str) -> (NameUsage, Vec<&'a str>) {
        let code = self.running_identifiers();
        let uses =
            code.get(name).into_iter().flatten().copied().filter(|it| !is_foreign_member(*it));
        let (usage, mut names) = follow(&code, uses.collect(), true);
        names.push(name);
        (usage, names)
    }

    /// How the file uses these names, which the file at `path` defines. `shares_scope` says that
    /// it sees them without an import.
    pub fn usage_of<'a>(&'a self, names: &[&str], path: &str, shares_scope: bool) -> NameUsage {
        let code = self.running_identifiers();
        let owners: HashSet<&str> = path.split(['/', '.']).chain(["crate", "super"]).collect();
        let is_from_it = |origin: &str| {
            let mut modules = origin.split(['.', '/']).rev().skip(1);
            origin.starts_with('.') || modules.any(|it| owners.contains(it))
        };
        let imports = Vec::from_iter(self.root().descendants().filter_map(Node::imports).flatten());
        let origins_of =
            |name: &'a str| imports.iter().filter(move |it| it.name == name).map(|it| &it.origin);
        let is_it = |module: &String| is_from_it(&format!("{module}."));
        // The last name in a module's path need not be a folder's.
        let may_be_it = |module| is_it(module) || (module.contains('/') && !path.contains('/'));
        let is_in_scope = shares_scope || origins_of("").any(is_it);
        let is_owner = |name| owners.contains(name) || origins_of(name).any(may_be_it);
        let is_its_name = |node: &&Node<'a>| match node.parent().filter(|_| is_qualified(**node)) {
            Some(member) => member.part(0).is_some_and(|it| is_owner(it.last_name())),
            None => is_in_scope,
        };
        let mut uses: Vec<Node> = Vec::new();
        for name in names {
            uses.extend(code.get(name).into_iter().flatten().filter(is_its_name));
            let aliases = imports.iter().filter(|it| it.origin.rsplit('.').next() == Some(name));
            let aliases = aliases.filter(|it| is_from_it(&it.origin));
            uses.extend(aliases.filter_map(|it| code.get(it.name.as_str())).flatten());
        }
        follow(&code, uses, false).0
    }

    /// The identifiers of the code that runs, imports aside, by their text.
    fn running_identifiers(&self) -> HashMap<&str, Vec<Node<'_>>> {
        let cuts = (self.root().grammar().erase_types)(self.root());
        let runs = |it: Node| {
            !cuts.has(it) && !it.is_inline_test() && !it.is_prose() && it.imports().is_none()
        };
        let mut found: HashMap<_, Vec<_>> = HashMap::new();
        for node in self.root().pruned(runs).filter(|node| node.is_identifier()) {
            found.entry(node.text()).or_default().push(node);
        }
        found
    }
}

/// Follows the values of the `pending` identifiers through assignments, and returns how they are
/// used. Also returns the names outside functions that the values reach.
fn follow<'a>(
    code: &HashMap<&str, Vec<Node<'a>>>,
    mut pending: Vec<Node<'a>>,
    is_own_file: bool,
) -> (NameUsage, Vec<&'a str>) {
    let (mut usage, mut seen, mut constants) = (NameUsage::Unused, HashSet::new(), Vec::new());
    while let Some(node) = pending.pop() {
        let is_in_statement =
            |it: &Node| !it.is_block() && !it.is_function() && it.parent().is_some();
        let around: Vec<_> =
            std::iter::once(node).chain(node.ancestors().take_while(is_in_statement)).collect();
        let is_in_function = node.enclosing_function().is_some();
        if around.iter().any(|&it| decides(it)) {
            return (NameUsage::Decides, constants);
        } else if is_in_function || !is_own_file {
            usage = NameUsage::Read;
        }
        let holders = around.iter().filter(|it| it.is_value()).filter_map(|it| it.parent());
        let target = |it: Node<'a>| it.left().or(it.name()).or(it.pattern());
        let targets =
            holders.filter(|it| !it.is_binary()).filter_map(target).filter(|it| !it.is_label());
        let names = targets.flat_map(|it| it.walk(|part| !part.is_member())).map(Node::last_name);
        for name in names.filter(|name| code.contains_key(name) && seen.insert(*name)) {
            pending.extend(code.get(name).into_iter().flatten());
            constants.extend((!is_in_function).then_some(name));
        }
    }
    (usage, constants)
}

/// Whether the value of this expression, or of a part of it, picks what happens.
fn decides(node: Node) -> bool {
    let callee = if node.is_call() { node.callee_name().to_lowercase() } else { String::new() };
    let compares = || node.children().any(|part| COMPARISONS.contains(&part.token()));
    node.is_decision()
        || ((node.is_binary() || node.is_token_list()) && compares())
        || (node.is_named() && node.is_index())
        || COMPARING_NAMES.contains(&callee.as_str())
        || COMPARING_WORDS.iter().any(|word| callee.contains(word))
}

fn is_qualified(identifier: Node) -> bool {
    identifier.before().is_some_and(Node::is_accessor)
}

/// Whether the identifier is a member of another module, such as `numpy.__version__` in a file that
/// has a `__version__` of its own.
fn is_foreign_member(identifier: Node) -> bool {
    let owner = identifier.parent().and_then(|member| member.part(0)).map_or("", Node::last_name);
    is_qualified(identifier) && !matches!(owner, "crate" | "exports" | "self" | "super" | "this")
}
