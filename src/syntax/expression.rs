//! Methods of [`Node`] for the kinds of expression that all the languages have.

use super::Node;

/// How many levels a method looks into an expression, which bounds its recursion.
pub const DEPTH: usize = 8;

impl<'a> Node<'a> {
    /// Whether this is a comment, or a string that stands alone as a docstring does.
    pub fn is_prose(self) -> bool {
        let is_text =
            |part: Self| part.is_plain_string() && !part.children().any(Self::is_interpolation);
        self.is_comment() || (self.is_expression_statement() && self.parts().all(is_text))
    }

    /// The expression inside any parentheses and type assertions.
    pub fn bare(self) -> Self {
        let inner =
            |node: &Self| node.part(0).filter(|_| node.is_parenthesized() || node.is_cast());
        std::iter::successors(Some(self), inner).take(DEPTH).last().unwrap_or(self)
    }

    /// The first keyword, operator or punctuation among the children, or "".
    pub fn operator_text(self) -> &'static str {
        self.children().find(|child| !child.is_named()).map_or("", Self::token)
    }

    /// The arguments of a call.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.argument_list().into_iter().flat_map(Self::parts)
    }

    /// The last name of what a call calls: `c` for `a.b.c()`.
    pub fn callee_name(self) -> &'a str {
        self.callee().map_or("", Self::last_name)
    }

    /// The text of the node's `@name`, or "".
    pub fn name_text(self) -> &'a str {
        self.name().map_or("", Self::text)
    }

    /// The names and numbers in the node's text, including those in its strings.
    pub fn words(self) -> impl Iterator<Item = &'a str> {
        crate::text::tokens::words(self.text())
    }

    /// An identifier's text, or the name of the member that is accessed.
    pub fn last_name(self) -> &'a str {
        let last = if self.is_member() { self.parts().last() } else { Some(self) };
        last.filter(|name| name.is_leaf()).map_or("", Self::text)
    }

    /// Whether this is the left side of an assignment.
    pub fn is_assigned(self) -> bool {
        self.is_left() && self.parent().is_some_and(Self::is_assignment)
    }

    /// Whether this is a child of a subscript other than its owner.
    pub fn is_index(self) -> bool {
        self.parent().is_some_and(|outer| outer.is_subscript() && outer.part(0) != Some(self))
    }

    pub fn enclosing_function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is_function())
    }

    /// A function's own name, or that of the variable or property that it is assigned to.
    pub fn function_name(self) -> Option<&'a str> {
        let assigned = || {
            let holder = self.parent().filter(|_| self.is_value())?;
            holder.name().or(holder.key()).or(holder.left())
        };
        let name = self.name().or_else(assigned)?;
        // The name of an operator, as in `def ==`, is a node around one token.
        let name = name.children().find(|it| it.token() == name.text()).unwrap_or(name);
        Some(name.string_content().unwrap_or(name.last_name())).filter(|name| !name.is_empty())
    }

    /// The nodes of a function's body, less the insides of the functions in it.
    pub fn own_code(self) -> impl Iterator<Item = Self> {
        self.body().into_iter().flat_map(|body| body.walk(|node| !node.is_function()))
    }

    /// The statements of a block or file, less comments and the like.
    pub fn statements(self) -> Vec<Self> {
        let list = self.statement_list().unwrap_or(self);
        list.children().filter(|&node| node.is_named() && !node.is_ignored()).collect()
    }

    /// The statements of a body, which may also be a single expression or statement.
    pub fn body_statements(self) -> Vec<Self> {
        if self.is_block() || self.is_item_list() { self.statements() } else { vec![self] }
    }

    /// The text between a string's quotes, with escapes as they are written.
    pub fn string_content(self) -> Option<&'a str> {
        let text = Some(self).filter(|node| node.is_string())?.text();
        let quoted = text.trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_matches('#');
        let quotes = ["\"\"\"", "'''", "\"", "'", "`"];
        quotes.iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))
    }

    /// The value of a string literal, or of literals that are joined on the spot.
    pub fn constant_string(self) -> Option<String> {
        self.joined(DEPTH)
    }

    fn joined(self, depth: usize) -> Option<String> {
        let node = self.bare();
        let is_sum = node.is_binary() && node.operator_text() == "+";
        if is_sum || node.is_joined_strings() {
            let depth = depth.checked_sub(1)?;
            return node.parts().map(|part| part.joined(depth)).collect();
        }
        node.string_content().map(str::to_owned)
    }

    /// The expression that a block ends in, and whose value it has.
    pub fn tail(self) -> Option<Self> {
        self.parts().last().filter(|last| last.is_tail())
    }

    /// The first type that is named in the node: `A`, for `&A<B>` and `(a *A)`.
    pub fn type_name(self) -> &'a str {
        self.descendants().find(|node| node.is_type_name()).map_or("", Self::text)
    }

    /// The only value of a list of one, or else the node itself. A grammar may wrap even one value
    /// in a list.
    pub fn only_item(self) -> Self {
        let is_single = self.is_value_list() && self.part(1).is_none();
        self.part(0).filter(|_| is_single).unwrap_or(self)
    }
}
