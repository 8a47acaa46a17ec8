//! What running code does with a constant or a type.

use std::collections::{HashMap, HashSet};

use super::{Node, erasure};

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
pub enum Usage {
    /// At most it is imported, exported or copied to another constant.
    Unused,
    Read,
    /// It is compared, or picks a branch or an item.
    Decides,
}

/// What a file does with a name of its own, and that name with those whose values come from it.
pub fn of_own<'a>(root: Node<'a>, name: &'a str) -> (Usage, Vec<&'a str>) {
    let code = identifiers(root);
    let seeds =
        code.get(name).into_iter().flatten().copied().filter(|it| !is_anothers(*it)).collect();
    let (usage, mut names) = follow(&code, seeds, true);
    names.push(name);
    (usage, names)
}

/// What a file does with the names of the file at `home`. A folder's files may share a scope.
pub fn of_others(root: Node, names: &[&str], home: &str, shares_scope: bool) -> Usage {
    let code = identifiers(root);
    let owners: HashSet<&str> = home.split(['/', '.']).chain(["crate", "super"]).collect();
    let is_home = |origin: &str| {
        origin.starts_with('.')
            || origin.split(['.', '/']).rev().skip(1).any(|it| owners.contains(it))
    };
    let imports: Vec<_> = root.descendants().filter_map(Node::imports).flatten().collect();
    // The last name in a module's path need not be a folder's.
    let is_own_module = |name: &str| {
        let mut named = imports.iter().filter(|it| it.name == name);
        owners.contains(name)
            || named.any(|it| {
                is_home(&format!("{}.", it.origin))
                    || (it.origin.contains('/') && !home.contains('/'))
            })
    };
    let mut seeds = Vec::new();
    for name in names {
        let is_it = |node: &&Node| match node.parent().filter(|_| is_qualified(**node)) {
            Some(member) => member.part(0).is_some_and(|owner| is_own_module(owner.last_name())),
            None => {
                shares_scope
                    || imports
                        .iter()
                        .any(|it| it.name.is_empty() && is_home(&format!("{}.", it.origin)))
            }
        };
        seeds.extend(code.get(name).into_iter().flatten().filter(is_it));
        let brings_it = |origin: &str| origin.rsplit('.').next() == Some(name) && is_home(origin);
        let aliases = imports.iter().filter(|it| brings_it(&it.origin));
        seeds.extend(aliases.filter_map(|it| code.get(it.name.as_str())).flatten());
    }
    follow(&code, seeds, false).0
}

/// The identifiers of the code that runs, imports aside, by their text.
fn identifiers(root: Node<'_>) -> HashMap<&str, Vec<Node<'_>>> {
    let mut found: HashMap<_, Vec<_>> = HashMap::new();
    let mut import: Option<Node> = None;
    for node in erasure::running_code(root) {
        if node.imports().is_some() {
            import = Some(node);
        } else if node.is_identifier() && !import.is_some_and(|it| it.contains(node)) {
            found.entry(node.text()).or_default().push(node);
        }
    }
    found
}

/// Follows values through assignments. Also returns the names outside functions that they reach.
fn follow<'a>(
    code: &HashMap<&str, Vec<Node<'a>>>,
    mut pending: Vec<Node<'a>>,
    is_home: bool,
) -> (Usage, Vec<&'a str>) {
    let (mut usage, mut seen, mut constants) = (Usage::Unused, HashSet::new(), Vec::new());
    while let Some(node) = pending.pop() {
        let is_in_statement =
            |it: &Node| !it.is_block() && !it.is_function() && it.parent().is_some();
        let around: Vec<_> =
            std::iter::once(node).chain(node.ancestors().take_while(is_in_statement)).collect();
        let is_in_function = node.enclosing_function().is_some();
        if around.iter().any(|&it| decides(it)) {
            return (Usage::Decides, constants);
        } else if is_in_function || !is_home {
            usage = Usage::Read;
        }
        let holders = around.iter().filter(|it| it.is_value()).filter_map(|it| it.parent());
        let target = |it: Node<'a>| it.left().or(it.name()).or(it.pattern());
        let targets =
            holders.filter(|it| !it.is_binary()).filter_map(target).filter(|it| !it.is_label());
        let names = targets.flat_map(|it| it.walk(|part| !part.is_member())).map(Node::last_name);
        for name in
            names.filter(|name| code.contains_key(name) && seen.insert(*name)).collect::<Vec<_>>()
        {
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

/// Such as `numpy.__version__`, in a file that has a `__version__` of its own.
fn is_anothers(identifier: Node) -> bool {
    let owner = identifier.parent().and_then(|member| member.part(0)).map_or("", Node::last_name);
    is_qualified(identifier) && !matches!(owner, "crate" | "exports" | "self" | "super" | "this")
}
