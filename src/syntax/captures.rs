//! The capture names that a language's query files may use. This module reads nothing else of a
//! grammar, so the list below is all that a new language has to describe.
//!
//! A capture marks a node, wherever it stands in a pattern: `(lambda) @function` makes
//! `Node::is_function` true of every lambda. A language leaves out what it does not have. The first
//! three sections are enough for fingerprints and tests, and the others make the proof finer.
//!
//! - A name that begins with `_` is private to its pattern, for a predicate to refer to.
//! - Besides tree-sitter's predicates, a pattern may use those in `Grammar::predicates`, as in
//!   `(#fixture? @helper)`. They run after all other patterns, and do not see each other's results.
//! - tree-sitter keeps at most three captures on one node of a pattern. More need a second pattern.
//! - Patterns of one node, such as `(call)` and `body: _`, cost least to compile and to run. Avoid
//!   capturing two siblings of a list that can be long: each pair of them is a match.

use super::Node;

/// Declares each capture: its variant, its name, the method of [`Node`] that tests for it, and for
/// a part, the method that finds it among the children of a node.
macro_rules! captures {
    ($($(#[$doc:meta])* $variant:ident = $name:literal $(, $is:ident $(, $part:ident)?)?;)*) => {
        /// What a query file can say of a node.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Capture { $($(#[$doc])* $variant,)* }

        /// Every capture, with its name in the query files.
        pub const CAPTURES: &[(&str, Capture)] = &[$(($name, Capture::$variant),)*];
        const PARTS: u128 = $((!stringify!($($($part)?)?).is_empty() as u128) << Capture::$variant as u8)|*;

        impl Node<'_> {$($(
            pub fn $is(self) -> bool {
                self.captures().contains(Capture::$variant)
            }
            $(pub fn $part(self) -> Option<Self> {
                self.find_part(Self::$is)
            })?
        )?)*}
    };
}

captures! {
    // nodes.scm: the parts of a node. Each must be a child of the node that it is a part of.

    /// The name that a definition gives: `f` in `def f()`.
    Name = "name", is_name, name;
    /// The body of a function, a class, a module or a loop.
    Body = "body", is_body, body;
    /// The left side of an assignment or an operation.
    Left = "left", is_left, left;
    /// The right side of an assignment or an operation, or the value of a declaration or a pair.
    Value = "value", is_value, value;
    /// The key of a pair, which names a function that is its value.
    Key = "key", is_key, key;
    /// The pattern that a value is matched against: `Some(a)` in `if let Some(a) = b`.
    Pattern = "pattern", is_pattern, pattern;
    /// What a call calls: `a.f` in `a.f(1)`, or only `f` if the call has a `@call.owner`.
    Callee = "callee", is_callee, callee;
    /// What a method is called on, where the grammar has no `@member` inside the call: `a` in
    /// `a.f(1)`, if `a`, `f` and `(1)` are all children of one node.
    CallOwner = "call.owner", is_call_owner, call_owner;
    /// The list of a call's arguments.
    Arguments = "arguments", is_argument_list, argument_list;
    /// What a branch runs if its condition holds.
    Consequence = "consequence", is_consequence, consequence;
    /// The list of the classes that a class inherits from.
    Bases = "bases", is_base_list, base_list;
    /// The list of a block's statements, where they are not the block's own children.
    Statements = "statements", is_statement_list, statement_list;

    // nodes.scm: the basic kinds of node.

    /// Any comment.
    Comment = "comment", is_comment;
    /// A node that belongs to the item after it, although the grammar puts it beside that item.
    /// It becomes the item's first child: `#[test]` before a function.
    Preamble = "preamble", is_preamble;
    /// A named node that is only layout: a backslash that continues a line.
    Layout = "layout", is_layout;
    /// Any named or anonymous function, or method. A `@return` in it leaves only this node, so a
    /// block whose `return` leaves the method around it is no function. The source rules take a
    /// callback for part of the code around it only if its parent is an `@argument.holder`.
    Function = "function", is_function;
    /// A class.
    Class = "class", is_class;
    /// A list of statements that runs: the body of a function or of a branch.
    Block = "block", is_block;
    /// A statement that consists of an expression.
    ExpressionStatement = "statement.expression", is_expression_statement;
    /// A `return`. Its first named child is the value, or a list of `@values`.
    Return = "return", is_return;
    /// A statement that raises an error, or may: `throw`, `raise`, `assert`.
    Throw = "throw", is_throw;
    /// An assignment, plain or with an operator. It has a `@left`.
    Assignment = "assignment", is_assignment;
    /// An operation with two operands, which includes comparisons.
    Binary = "binary", is_binary;
    /// A call. It has a `@callee` and `@arguments`.
    Call = "call", is_call;
    /// Access to a member, with the owner as its first named child and the name as its last: `a.b`.
    Member = "member", is_member;
    /// Access by index, whose first two named children are the owner and the index: `a[b]`.
    Subscript = "subscript", is_subscript;
    /// An expression or a type in parentheses.
    Parentheses = "parentheses", is_parenthesized;
    /// Any name: of a variable, a field or a type. It has no children.
    Identifier = "identifier", is_identifier;
    /// A string literal of any form. Its text is read and mutated only if it stands in quotes.
    String = "string", is_string;
    /// A number literal.
    Number = "number", is_number;
    /// The literal for truth.
    True = "true", is_true;
    /// The literal for falsehood.
    False = "false", is_false;
    /// A literal for no value: `None`, `null`, `nil`.
    Null = "null", is_null;

    // tests.scm: what each statement is to a file of tests. If a node has several of the first five
    // captures, the earliest in this list counts. A statement that has none of them may do
    // anything.

    /// A statement that can change old tests, although another pattern captures it: a fixture that
    /// every test uses without naming it.
    AffectsAllTests = "affects_all_tests", affects_all_tests;
    /// A test, with all that belongs to it, such as its decorators.
    Test = "test", is_test;
    /// A class, module or block that can hold tests.
    Group = "group", is_group;
    /// A statement that gives methods to the type in its `@title`. It has a `@group.body` if
    /// those methods can be reached only by their names.
    Extension = "extension", is_extension;
    /// A statement that defines names and does nothing else.
    Helper = "helper", is_helper;
    /// The name of the outermost node that the same pattern captures, if that is not its `@name`.
    /// A list of `@arguments` stands for the first argument.
    Title = "title";
    /// The body of the outermost node that the same pattern captures, if that is not its `@body`.
    /// Of several, the last counts.
    GroupBody = "group.body";
    /// A name, or a pattern of names, that the `@helper` around it defines, if that has no `@name`.
    HelperName = "helper.name", is_helper_name;
    /// A child that decides what its parent is, and is nothing by itself: the function under a
    /// decorator, or the declaration after `export`.
    Wrapped = "wrapped", is_wrapped, wrapped;
    /// A way to fail a test whose name has no word such as `assert` or `expect` in it: `t.Error`.
    Assertion = "assertion", is_assertion;
    /// Code that acts beyond the test or the helper that it is in: `global a`, `#[macro_use]`.
    GlobalEffect = "global_effect", has_global_effect;
    /// A string that holds the name of a helper, as in `usefixtures("db")`.
    Reference = "reference", is_reference;
    /// An inline test, or a part of one, that must come before the source: a macro's definition.
    Early = "early", is_early;
    /// What must stay at the top of a file or a module, even above `@early` nodes: a `#!` line.
    Header = "header", is_header;

    // tests.scm: tables of cases. Each `@piece.collection` is a list that may be one.

    /// An expression whose items are taken one by one: what a loop runs through, or the argument
    /// that gives a test its parameters.
    Iterated = "table.iterated", is_iterated;
    /// Another list that may be a table: `@tokens` with commas or semicolons between the rows, or a
    /// `@string` with a row of `@interpolation`s on each line.
    RowList = "table.list", is_row_list;
    /// A row that stands among other code: an attribute such as `#[case(1)]`, or a call of a macro
    /// among a file's items. The `@table.list` of such a call may be a table too.
    LooseRow = "table.row", is_loose_row;

    // nodes.scm: what a formatter may change. `Grammar::shape` decides for the other nodes.

    /// A node whose exact text counts in a fingerprint.
    Verbatim = "shape.verbatim", is_verbatim;
    /// A node that does not count in a fingerprint: an empty statement.
    Ignored = "shape.ignored", is_always_ignored;
    /// A node of which only the children count in a fingerprint.
    Transparent = "shape.transparent", is_transparent;

    // nodes.scm: names and scopes.

    /// A node whose `@name` is defined there and not used: a function, a class, a type.
    Declaration = "declaration", is_declaration;
    /// Another node whose `@name` or `@left` a change can rename: a variable, a variant of an enum.
    Definition = "definition", is_definition;
    /// A node that gives a `@value` to a variable or a constant, which may be a version number.
    Variable = "variable", is_variable;
    /// A type that the top of the file defines, which `Node::type_named` finds by its `@name`.
    TypeDefinition = "definition.type", is_type_definition;
    /// An identifier that names a type.
    TypeName = "identifier.type", is_type_name;
    /// An identifier that refers to nothing: the name of an argument, or a key.
    Label = "identifier.label", is_label;
    /// An identifier that can name an environment variable: `A` in `process.env.A`.
    Property = "identifier.property", is_property;
    /// An identifier or a `@destructuring` that its parent makes a variable.
    Binding = "binding", is_binding;
    /// An identifier that is bound to the member of the same name: `a` in `const { a } = b`.
    MemberBinding = "binding.member", is_member_binding;
    /// A pattern that takes a value apart into several variables.
    Destructuring = "destructuring", is_destructuring;
    /// A loop whose `@binding` takes each item of its `@value`, and so is no alias of that value.
    Iteration = "iteration", is_iteration;
    /// A class or a module, whose constants are not the file's own. Unless it is also a `@group`,
    /// what it holds is reached through a type.
    Namespace = "namespace", is_namespace;
    /// A child that tells a `@namespace` without a `@name` from others: the type of an `impl`.
    NamespaceName = "namespace.name", is_namespace_name;
    /// A list of items, in braces, that can hold inline tests.
    Items = "items", is_item_list;
    /// A keyword at which a chain of members can start: `this`.
    Receiver = "receiver", is_receiver;
    /// A keyword whose members are plain names of the same file: `super`.
    OuterScope = "scope.outer", is_outer_scope;
    /// The token between an owner and its member: `.` or `::`.
    Accessor = "accessor", is_accessor;

    // nodes.scm: the finer kinds of node.

    /// An attribute, in which a linter can be switched off as it can in a comment.
    Attribute = "attribute", is_attribute;
    /// A decorator. The calls in it are not effects of loading the file.
    Decorator = "decorator", is_decorator;
    /// An expression in a `@block`, which is the block's value if it comes last. A function returns
    /// the value of its `@body` without a `return`.
    Tail = "tail", is_tail;
    /// A child by which its statement covers every path: an `else` clause, or the keyword `try`.
    Fallback = "fallback", is_fallback;
    /// An expression that ends its function if a check fails: `assert!(a)`.
    MayFail = "may_fail", may_fail;
    /// An expression that has the value of its first named child: `a as B`.
    Cast = "cast", is_cast;
    /// An `await`, through which a chain of members goes on.
    Await = "await", is_await;
    /// A logical negation.
    Not = "not", is_negation;
    /// An expression that picks one of two values by its `@mutate.condition`.
    Ternary = "ternary", is_ternary;
    /// An expression other than `@true` that is always true. A `@number` that is zero counts as
    /// false unless it has this capture too.
    Tautology = "tautology", is_tautology;
    /// A `@call` that gets from its first argument the member that its second names: `getattr`.
    MemberCall = "call.member", is_member_call;
    /// Any node between an argument and its call: the list, or a named argument.
    ArgumentHolder = "argument.holder", is_argument_holder;
    /// A `@string` that is true unless it is empty, and is documentation if it stands alone.
    PlainString = "string.plain", is_plain_string;
    /// Strings that are joined by standing side by side.
    JoinedStrings = "string.joined", is_joined_strings;
    /// An expression inside a string, with its braces.
    Interpolation = "interpolation", is_interpolation;
    /// A regular expression literal. Its first named child is the pattern.
    Regex = "regex", is_regex;
    /// A literal in which a version can be written part by part: `(1, 2)`.
    Tuple = "tuple", is_tuple;
    /// Values with commas between them and no brackets around them. A list of one is that value.
    ValueList = "values", is_value_list;
    /// A collection or an argument list that hands its strings on to what is around it.
    Carrier = "carrier", is_carrier;
    /// A call or a loop that looks for the strings which are its children, or are in a `@carrier`
    /// that is: `a.include?("b")`, `for a in ["b"]`. The source rules then take those strings as
    /// compared. Comparisons, and the calls that `rules/lookups.rs` lists, need no capture.
    Search = "search", is_search;
    /// An expression whose value picks what happens: a condition, or the subject of a `switch`.
    Decision = "decision", is_decision;
    /// Tokens that the grammar does not parse, among which may be a comparison: a macro's input.
    Tokens = "tokens", is_token_list;

    // nodes.scm, for a language whose `Grammar::erase_types` leaves types out.

    /// A statement that only declares a type: an interface.
    TypeStatement = "type.statement", is_type_statement;
    /// A part of a statement that only gives a type: an annotation.
    TypeAnnotation = "type.annotation", is_type_annotation;
    /// A node, other than an identifier, with which a type is written. Any other node in a type,
    /// such as a call, might act when the type is evaluated.
    TypeSyntax = "type.syntax", is_type_syntax;

    // mutations.scm: where mutants are made. Every `@function`, `@string`, `@number`, `@true` and
    // `@false` is such a place too.

    /// Code that does not run, or that a change would only break: a type, a decorator.
    Immutable = "mutate.never", is_immutable;
    /// Code in which a wrong operator or constant would more likely crash than give a wrong answer.
    Brittle = "mutate.brittle", is_brittle;
    /// The condition of a branch, as a child of that branch. It is negated or made false.
    Condition = "mutate.condition", is_condition;
    /// A condition that binds variables, and so cannot be negated.
    BindingCondition = "mutate.condition.binding", is_binding_condition;
    /// A condition whose parentheses belong to the syntax of the branch, and so have to stay.
    EnclosedCondition = "mutate.condition.enclosed", is_enclosed_condition;
    /// An expression or an assignment whose operator is swapped for another.
    Operation = "mutate.operation", is_operation;
    /// A `+` or `+=` that must not become a subtraction, since that could panic below zero.
    UnsignedSum = "mutate.unsigned", is_unsigned_sum;
    /// A literal, other than a string, that `+` or `*` joins or repeats. That operator stays.
    Sequence = "mutate.sequence", is_sequence;
    /// A keyword that stands for a number, to which one is added: `iota`.
    Counter = "mutate.counter", is_counter;
    /// A `@member` that is assigned to, so that nothing relies on its old value there.
    Overwritten = "mutate.overwritten", is_overwritten;
    /// A loop that a mutant could keep from ending, so that little in it is mutated.
    Loop = "loop", is_loop;
    /// A child of a `@loop` that does not decide when it ends: the body of a counted loop.
    Bounded = "loop.bounded", is_bounded;

    // mutations.scm: how the line proof divides code into pieces.

    /// Code that the line proof leaves alone, be it a statement or a part of one: a type, a list of
    /// exports, a macro that logs. Imports and calls of loggers need no capture.
    LeftAlone = "piece.never", is_left_alone;
    /// A node, other than a `@block` or `@items`, whose children can be changed one by one, and have
    /// no commas between them: the body of a class or of a `switch`.
    UnitList = "piece.list", is_unit_list;
    /// A literal whose entries can be changed one by one, and have commas between them.
    Collection = "piece.collection", is_collection;
    /// A statement that goes on elsewhere in its function: `break`, `continue`.
    Jump = "piece.jump", is_jump;
    /// A branch that runs only if its file is started as a program.
    EntryPoint = "piece.entry_point", is_entry_point;

    // mutations.scm, for a language whose mutator is a `GuessingMutator`. It knows the results of
    // some common calls by name, and a `@gives` capture on a call overrides that.

    /// The value in an assignment to a field of the object itself: `a` in `self.b = a`.
    FieldValue = "mutate.field", is_field_value;
    /// An expression that gives a truth value, other than a literal or a `@not`.
    GivesBoolean = "gives.boolean", gives_boolean;
    /// An expression that gives a number, other than a literal.
    GivesNumber = "gives.number", gives_number;
    /// An expression that gives a list.
    GivesList = "gives.list", gives_list;
    /// An expression that gives a map.
    GivesMap = "gives.map", gives_map;
}

/// The captures of one node. It is packed, since a change may have millions of nodes.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(4))]
pub struct CaptureSet(u128);

impl CaptureSet {
    pub fn insert(&mut self, capture: Capture) {
        self.0 |= 1 << capture as u8;
    }

    pub fn contains(self, capture: Capture) -> bool {
        self.0 & (1 << capture as u8) != 0
    }

    /// Whether the node is a part that its parent can be asked for.
    pub fn is_part(self) -> bool {
        self.0 & PARTS != 0
    }
}
