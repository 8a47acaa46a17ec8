//! The languages that have a grammar here, and what each must say about itself.

mod go;
mod javascript;
mod python;
pub mod rust;

use std::sync::LazyLock;

use super::fingerprint::Shape;
use super::names::Names;
use super::tree::Node;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
}

impl Language {
    /// It counts up to the last variant.
    pub(super) const COUNT: usize = Self::Go as usize + 1;

    /// By the file's extension.
    #[cfg(test)]
    pub fn of(path: &str) -> Option<Self> {
        match std::path::Path::new(path).extension()?.to_str()? {
            "rs" => Some(Self::Rust),
            "py" | "pyi" => Some(Self::Python),
            "js" | "mjs" | "cjs" | "jsx" => Some(Self::JavaScript),
            "ts" | "mts" | "cts" => Some(Self::TypeScript),
            "tsx" => Some(Self::Tsx),
            "go" => Some(Self::Go),
            _ => None,
        }
    }

    pub(super) fn grammar(self) -> &'static tree_sitter::Language {
        macro_rules! once {
            ($grammar:path) => {{
                static GRAMMAR: LazyLock<tree_sitter::Language> = LazyLock::new(|| $grammar.into());
                &GRAMMAR
            }};
        }
        match self {
            Self::Rust => once!(tree_sitter_rust::LANGUAGE),
            Self::Python => once!(tree_sitter_python::LANGUAGE),
            Self::JavaScript => once!(tree_sitter_javascript::LANGUAGE),
            Self::TypeScript => once!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
            Self::Tsx => once!(tree_sitter_typescript::LANGUAGE_TSX),
            Self::Go => once!(tree_sitter_go::LANGUAGE),
        }
    }

    pub(super) fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Rust => &rust::Rust,
            Self::Python => &python::Python,
            Self::JavaScript | Self::TypeScript | Self::Tsx => &javascript::JavaScript,
            Self::Go => &go::Go,
        }
    }
}

/// How a language lays out its files and its tests. Each method may be asked about any node.
pub trait Dialect {
    fn shape<'a>(&self, node: Node<'a>) -> Shape<'a>;

    /// `None` unless the node is an import statement.
    fn imports(&self, node: Node) -> Option<Vec<Import>>;

    fn role<'a>(&self, node: Node<'a>) -> Role<'a>;

    /// Whether defining this name changes old tests that never mention it, as a hook does.
    fn is_reserved(&self, name: &str) -> bool;

    /// Whether the node acts beyond the test or helper that it is in.
    fn affects_other_tests(&self, node: Node, names: &Names) -> bool;

    /// Ways to fail a test that do not go by a name such as `assert`.
    fn can_fail_a_test(&self, node: Node) -> bool;

    /// The outermost nodes that exist only under test.
    fn inline_tests<'a>(&self, _root: Node<'a>) -> Vec<Node<'a>> {
        Vec::new()
    }

    /// The name of the module, if the node declares one whose code is in another file.
    fn outside_module(&self, _node: Node) -> Option<String> {
        None
    }

    /// A name that the node refers to by a string.
    fn name_in_string<'a>(&self, _node: Node<'a>) -> Option<&'a str> {
        None
    }
}

/// One name that an import statement brings in.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Import {
    /// Empty if it binds no one name, as with a glob.
    pub name: String,
    /// What the name stands for, as a dotted path.
    pub origin: String,
    /// Whatever else tells two imports apart: attributes, visibility, a submodule.
    pub detail: String,
    /// It is there for what it does, or can replace names that it does not list.
    pub has_effects: bool,
}

impl Import {
    fn new(name: &str, origin: impl Into<String>) -> Self {
        Self { name: name.to_owned(), origin: origin.into(), ..Self::default() }
    }
}

/// What a statement is to a file of tests.
pub enum Role<'a> {
    Test(Title<'a>),
    /// A class, module or block that can hold tests.
    Group {
        name: Option<String>,
        body: Node<'a>,
    },
    /// Binds these names, if any, and does nothing else.
    Defines(Vec<String>),
    /// Gives methods to a type. `plain_methods` lists them if they can be reached only by name.
    Extends {
        owner: String,
        plain_methods: Option<Vec<String>>,
    },
    Other,
}

impl Role<'_> {
    fn defining<'n>(names: impl IntoIterator<Item = Node<'n>>) -> Self {
        Self::Defines(names.into_iter().map(|name| name.text().to_owned()).collect())
    }
}

pub struct Title<'a> {
    pub text: String,
    pub node: Node<'a>,
}

impl<'a> Title<'a> {
    fn of(node: Node<'a>) -> Self {
        let content = node.constant_string().map(|text| super::fingerprint::unescape_quotes(&text));
        Self { text: content.unwrap_or_else(|| node.text().to_owned()), node }
    }
}
