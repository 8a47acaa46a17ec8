//! What a statement imports, and what it is to a file of tests.

use std::iter::successors;

use super::captures::Capture;
use super::{Node, unescape_quotes};

/// One name that an import statement brings in.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImportedName {
    /// The name that is bound. It is empty if there is no single name, as with a glob.
    pub name: String,
    /// The dotted path of what the name stands for.
    pub origin: String,
    /// Whatever else tells two imports apart: attributes, visibility, a submodule.
    pub detail: String,
    /// Whether the import is there for its side effects, or can replace names that it does not
    /// list. Adding such an import to an old test file counts as an edit of its tests, which are
    /// frozen, and not as adding tests. So `true` for every import blames honest work.
    pub has_effects: bool,
}

impl ImportedName {
    pub fn new(name: &str, origin: impl Into<String>) -> Self {
        Self { name: name.to_owned(), origin: origin.into(), ..Self::default() }
    }
}

/// The part that a statement plays in a file of tests, as the language's `tests.scm` says.
pub enum StatementRole<'a> {
    /// A test, with the node of its name.
    Test(Node<'a>),
    /// A class, module or block that can hold tests.
    Group { name: Option<String>, body: Node<'a> },
    /// A statement that binds these names, if any, and does nothing else.
    Defines(Vec<Node<'a>>),
    /// A statement that gives methods to a type. `plain_methods` holds them if they can be reached
    /// only by name.
    Extends { owner: &'a str, plain_methods: Option<Node<'a>> },
}

impl<'a> Node<'a> {
    /// The names that this statement imports. `None` if it is no import statement.
    pub fn imports(self) -> Option<Vec<ImportedName>> {
        (self.grammar().imports)(self)
    }

    /// The part that this statement plays in a file of tests, or `None` if it may do anything.
    pub fn role(self) -> Option<StatementRole<'a>> {
        let mut layers = successors(Some(self).filter(|it| !it.is_wrapped()), |it| it.wrapped());
        let has_role =
            |it: Self| it.is_test() || it.is_group() || it.is_extension() || it.is_helper();
        let node = layers.find(|&it| it.affects_all_tests() || has_role(it))?;
        let title = node.linked(Capture::Title).or(node.name());
        let title = title.and_then(|it| if it.is_argument_list() { it.part(0) } else { Some(it) });
        let body = node.linked(Capture::GroupBody);
        Some(match title {
            _ if node.affects_all_tests() => return None,
            _ if node.is_test() => StatementRole::Test(title?),
            _ if node.is_group() => {
                StatementRole::Group { name: title.map(Self::title), body: body.or(node.body())? }
            }
            _ if node.is_extension() => {
                StatementRole::Extends { owner: title?.type_name(), plain_methods: body }
            }
            Some(name) => StatementRole::Defines(vec![name]),
            None => StatementRole::Defines(node.helper_names()),
        })
    }

    /// The name that this identifier or string gives to a test or a group.
    pub fn title(self) -> String {
        self.constant_string().map_or_else(|| self.text().to_owned(), |it| unescape_quotes(&it))
    }

    fn helper_names(self) -> Vec<Self> {
        let own = self.walk(|it| !it.is_function() && !it.is_block() && !it.is_helper_name());
        let parts = own.filter(|it| it.is_helper_name()).flat_map(Self::descendants);
        parts.filter(|it| it.is_identifier() && !it.is_key()).collect()
    }
}
