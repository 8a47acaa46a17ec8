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
        self.is_comment() || self.kind() == "expression_statement" && self.parts().all(is_text)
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
        if node.kind() == "concatenated_string" || node.is(BINARIES) && node.operator_text() == "+"
        {
            let depth = depth.checked_sub(1)?;
            return node.parts().map(|part| part.joined(depth)).collect();
        }
        node.string_content().map(str::to_owned)
    }

    /// Whether an expression is true or false whatever its variables hold.
    pub fn truth(self) -> Option<bool> {
        self.truth_within(DEPTH)
    }

    fn truth_within(self, depth: usize) -> Option<bool> {
        let (node, depth) = (self.bare(), depth.checked_sub(1)?);
        let part = |position| node.part(position)?.truth_within(depth);
        match node.kind() {
            "true" | "false" | "boolean_literal" => {
                Some(node.text() == "true" || node.text() == "True")
            }
            _ if node.is_number() => Some(node.text().parse::<f64>().ok()? != 0.0),
            "string" => Some(!node.string_content()?.is_empty()),
            "not_operator" => part(0).map(|truth| !truth),
            "unary_expression" if node.operator_text() == "!" => part(0).map(|truth| !truth),
            "conditional_expression" => part(0).filter(|_| part(0) == part(2)),
            "ternary_expression" => part(1).filter(|_| part(1) == part(2)),
            "call" | "call_expression" => match node.callee_name() {
                "bool" | "Boolean" => node.arguments().next()?.truth_within(depth),
                "isinstance" => (node.arguments().nth(1)?.text() == "object").then_some(true),
                _ => None,
            },
            _ if node.is(BINARIES) => {
                let same =
                    || node.part(0).zip(node.part(1)).is_some_and(|(a, b)| a.text() == b.text());
                match node.operator_text() {
                    "or" | "||" => either(part(0), part(1), true),
                    "and" | "&&" => either(part(0), part(1), false),
                    "==" | "===" | "is" if same() => Some(true),
                    "!=" | "!==" | "is not" if same() => Some(false),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The expression that a block ends in, as Rust's do.
    pub fn tail(self) -> Option<Self> {
        let last = self.parts().last().filter(|_| self.kind() == "block")?;
        let is_statement = |end| last.kind().ends_with(end);
        (!["statement", "statement_list", "declaration", "definition"]
            .into_iter()
            .any(is_statement))
        .then_some(last)
    }

    /// Whether a function gives this answer on every path.
    pub fn always_returns(self, answer: bool) -> bool {
        let Some(body) = self.field("body") else { return false };
        let gives = |value: Option<Self>| value.and_then(Self::truth) == Some(answer);
        if !body.is(BLOCKS) {
            return gives(Some(body));
        }
        let statements = body.statements();
        let is_return =
            |node: Self| node.is(RETURNS) || node.part(0).is_some_and(|n| n.is(RETURNS));
        let returned = |node: Self| node.part(0).map(|value| value.only_item());
        let ends_so = match (body.tail(), statements.last()) {
            (Some(tail), _) if !tail.is(RETURNS) => gives(Some(tail)),
            (_, Some(&last)) => {
                let has_fallback =
                    last.kind() == "try_statement" || last.child("else_clause").is_some();
                let branches = || last.descendants().filter(|node| node.is(BLOCKS));
                is_return(last)
                    || has_fallback && branches().all(|block| block.parts().any(is_return))
            }
            _ => false,
        };
        let can_fail = |node: Self| {
            node.is(&["raise_statement", "throw_statement", "assert_statement"])
                || node.kind() == "macro_invocation" && node.field_text("macro").contains("assert")
        };
        ends_so
            && self
                .own_code()
                .all(|node| !can_fail(node) && (!node.is(RETURNS) || gives(returned(node))))
    }

    /// Go wraps even one value in a list.
    pub fn only_item(self) -> Self {
        let is_single = self.kind() == "expression_list" && self.part(1).is_none();
        self.part(0).filter(|_| is_single).unwrap_or(self)
    }
}

/// `or` when `decisive` is true, `and` when it is false.
pub fn either(left: Option<bool>, right: Option<bool>, decisive: bool) -> Option<bool> {
    if left == Some(decisive) || right == Some(decisive) { Some(decisive) } else { left.and(right) }
}
