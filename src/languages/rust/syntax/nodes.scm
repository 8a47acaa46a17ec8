; What the nodes of Rust are. src/syntax/captures.rs documents the capture names.

; Parts
name: _ @name
body: _ @body
left: _ @left
right: _ @value
value: _ @value
pattern: _ @pattern
function: _ @callee
arguments: _ @arguments
consequence: _ @consequence

; Basic kinds
[(line_comment) (block_comment) (doc_comment)] @comment
[(attribute_item) (line_comment outer: _) (block_comment outer: _)] @preamble
[(function_item) (closure_expression)] @function
(block) @block
(expression_statement) @statement.expression
(return_expression) @return
(assignment_expression) @assignment
(binary_expression) @binary
(call_expression) @call
[(field_expression) (scoped_identifier)] @member
(index_expression) @subscript
(parenthesized_expression) @parentheses
[(identifier) (field_identifier) (shorthand_field_identifier)] @identifier
(type_identifier) @identifier @identifier.type
[(string_literal) (raw_string_literal)] @string @shape.verbatim
[(integer_literal) (float_literal)] @number
[(boolean_literal "true") @true (boolean_literal "false") @false]
(empty_statement) @shape.ignored

; Names and scopes
[
  (const_item) (enum_item) (function_item) (function_signature_item) (macro_definition)
  (mod_item) (static_item) (struct_item) (trait_item) (type_item) (union_item)
] @declaration @helper
[(field_declaration) (extern_crate_declaration)] @declaration
(enum_variant) @definition
[(const_item) (static_item)] @variable
(source_file [(struct_item) (enum_item)] @definition.type)
[(let_declaration pattern: _ @binding) (parameter pattern: _ @binding) (closure_parameters (_) @binding)]
(for_expression pattern: _ @binding) @iteration
[(tuple_pattern) (mut_pattern)] @destructuring
[(impl_item) (mod_item)] @namespace
[(impl_item trait: _ @namespace.name) (impl_item type: _ @namespace.name)]
(declaration_list) @items
(self) @receiver
[(super) (crate)] @scope.outer
["." "::"] @accessor

; Finer kinds
[(attribute_item) (inner_attribute_item)] @attribute
(block [(_expression) (macro_invocation)] @tail)
(macro_invocation macro: _ @_macro (#match? @_macro "assert")) @may_fail
(await_expression) @await
(unary_expression "!") @not
(arguments) @argument.holder @carrier
[(tuple_expression) (array_expression)] @tuple
condition: _ @decision
[(match_expression value: _ @decision) (match_arm pattern: _ @decision value: _ @decision)]
(token_tree) @tokens
