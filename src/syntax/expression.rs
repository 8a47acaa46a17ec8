//! The expressions that all the languages have, under the names that each grammar gives them.

use super::tree::Node;

/// Questions about an expression look this many levels into it, which bounds their recursion.
pub const DEPTH: usize = 8;

const FUNCTIONS: &[&str] = &[
    "function_definition",
    "lambda",
    "function_item",
    "closure_expression",
    "function_declaration",
    "function_expression",
    "generator_function",
    "generator_function_declaration",
    "arrow_function",
    "method_definition",
    "method_declaration",
    "func_literal",
];
const STRINGS: &[&str] = &[
    "string",
    "template_string",
    "string_literal",
    "raw_string_literal",
    "interpreted_string_literal",
];
const NUMBERS: &[&str] =
    &["integer", "float", "number", "integer_literal", "int_literal", "float_literal"];
const MEMBERS: &[&str] = &[
    "attribute",
    "member_expression",
    "selector_expression",
    "field_expression",
    "scoped_identifier",
];
const WRAPPERS: &[&str] =
    &["parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"];
pub const BINARIES: &[&str] =
    &["binary_expression", "binary_operator", "boolean_operator", "comparison_operator"];
pub const BLOCKS: &[&str] = &["block", "statement_block"];
pub const RETURNS: &[&str] = &["return_statement", "return_expression"];
pub const THROWS: &[&str] = &["raise_statement", "throw_statement", "assert_statement"];
pub const SUBSCRIPTS: &[&str] = &["subscript", "subscript_expression", "index_expression"];
pub const ASSIGNMENTS: &[&str] = &[
    "assignment",
    "augmented_assignment",
    "assignment_expression",
    "augmented_assignment_expression",
    "assignment_statement",
];

impl<'a> Node<'a> {
    pub fn is_function(self) -> bool {
        self.is_named() && self.is(FUNCTIONS)
    }

    pub fn is_string(self) -> bool {
        self.is_named() && self.is(STRINGS)
    }

    pub fn is_number(self) -> bool {
        self.is_named() && self.is(NUMBERS)
    }

    pub fn is_member(self) -> bool {
        self.is(MEMBERS)
    }

    pub fn is_call(self) -> bool {
        self.is(&["call", "call_expression"])
    }

    pub fn is_identifier(self) -> bool {
        self.is_leaf() && self.kind().contains("identifier")
    }

    /// A comment, or a string that stands alone as a docstring does.
    pub fn is_prose(self) -> bool {
        let is_text = |part: Self| part.kind() == "string" && part.child("interpolation").is_none();
        self.is_comment() || (self.kind() == "expression_statement" && self.parts().all(is_text))
    }

    /// Without parentheses and type assertions.
    pub fn bare(self) -> Self {
        let inner = |node: &Self| node.part(0).filter(|_| node.is(WRAPPERS));
        std::iter::successors(Some(self), inner).take(DEPTH).last().unwrap_or(self)
    }

    pub fn operator(self) -> Option<Self> {
        self.children().find(|child| !child.is_named())
    }

    pub fn operator_text(self) -> &'static str {
        self.operator().map_or("", Self::kind)
    }

    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.field("arguments").into_iter().flat_map(Self::parts)
    }

    /// The last name of what a call calls: `c` for `a.b.c()`.
    pub fn callee_name(self) -> &'a str {
        self.field("function").map_or("", Self::last_name)
    }

    pub fn last_name(self) -> &'a str {
        let last = if self.is_member() { self.parts().last() } else { Some(self) };
        last.filter(|name| name.is_leaf()).map_or("", Self::text)
    }

    pub fn enclosing_function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is_function())
    }

    /// A function's own name, or that of the variable or property that it is assigned to.
    pub fn function_name(self) -> Option<&'a str> {
        let assigned = || {
            let holder = self.parent().filter(|_| matches!(self.slot(), "value" | "right"))?;
            ["name", "key", "left", "property"].iter().find_map(|slot| holder.field(slot))
        };
        let name = self.field("name").or_else(assigned)?;
        Some(name.string_content().unwrap_or(name.last_name())).filter(|name| !name.is_empty())
    }

    /// A function's body, without the insides of the functions in it.
    pub fn own_code(self) -> impl Iterator<Item = Self> {
        self.field("body").into_iter().flat_map(|body| body.walk(|node| !node.is_function()))
    }

    /// The statements of a block or file, less comments and the like.
    pub fn statements(self) -> Vec<Self> {
        let list = self.child("statement_list").unwrap_or(self);
        list.children().filter(|&node| node.is_named() && !node.is_ignored()).collect()
    }

    /// What is between a string's quotes, with escapes as they are written.
    pub fn string_content(self) -> Option<&'a str> {
        let text = Some(self).filter(|node| node.is_string())?.text();
        let quoted = text.trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_matches('#');
        ["\"\"\"", "'''", "\"", "'", "`"]
            .iter()
            .find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))
    }

    /// A string, or strings that are joined on the spot.
    pub fn constant_string(self) -> Option<String> {
        self.joined(DEPTH)
    }

    fn joined(self, depth: usize) -> Option<String> {
        let node = self.bare();
        let is_sum = node.is(BINARIES) && node.operator_text() == "+";
        if is_sum || node.kind() == "concatenated_string" {
            let depth = depth.checked_sub(1)?;
            return node.parts().map(|part| part.joined(depth)).collect();
        }
        node.string_content().map(str::to_owned)
    }

    /// The expression that a block ends in, as Rust's do.
    pub fn tail(self) -> Option<Self> {
        let last = self.parts().last().filter(|_| self.kind() == "block")?;
        let statement_endings = ["statement", "statement_list", "declaration", "definition"];
        let is_statement = statement_endings.iter().any(|end| last.kind().ends_with(end));
        (!is_statement).then_some(last)
    }

    /// The first type that is named in the node: `A`, for `&A<B>` and `(a *A)`.
    pub fn type_name(self) -> &'a str {
        self.descendants().find(|node| node.kind() == "type_identifier").map_or("", Self::text)
    }

    /// Go wraps even one value in a list.
    pub fn only_item(self) -> Self {
        let is_single = self.kind() == "expression_list" && self.part(1).is_none();
        self.part(0).filter(|_| is_single).unwrap_or(self)
    }
}
