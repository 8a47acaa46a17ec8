; Where Rust is mutated. src/syntax/captures.rs documents the capture names.

[(attribute_item) (inner_attribute_item) (macro_definition) (extern_modifier)] @mutate.never
[(type_arguments) (array_type)] @mutate.never
type: _ @mutate.never
return_type: _ @mutate.never
length: _ @mutate.never
field: (integer_literal) @mutate.never
(macro_invocation
  macro: [(identifier) @_macro (scoped_identifier name: _ @_macro)]
  (#not-any-of? @_macro "format" "vec" "write" "writeln")) @mutate.never

(if_expression condition: _ @mutate.condition)
[(let_condition) (let_chain)] @mutate.condition.binding
condition: (parenthesized_expression) @mutate.condition.enclosed
[(binary_expression) (compound_assignment_expr)] @mutate.operation
["+" "+="] @mutate.unsigned
[(while_expression) (loop_expression)] @loop

; Pieces of the line proof
type: _ @piece.never
return_type: _ @piece.never
[(attribute_item) (inner_attribute_item) (visibility_modifier) (mutable_specifier)] @piece.never
[(type_arguments) (type_parameters) (where_clause) (lifetime) (function_modifiers)] @piece.never
[(struct_item) (enum_item) (union_item) (type_item) (associated_type)] @piece.never
[(function_signature_item) (foreign_mod_item)] @piece.never
(macro_invocation
  macro: [(identifier) @_macro (scoped_identifier name: _ @_macro)]
  (#match? @_macro "^(trace|debug|info|warn|error|eprint|eprintln|debug_assert.*)$")) @piece.never
(match_block) @piece.list
(array_expression) @piece.collection
[(break_expression) (continue_expression)] @piece.jump
