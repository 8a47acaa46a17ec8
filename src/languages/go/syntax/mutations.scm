; Where Go is mutated. src/syntax/captures.rs documents the capture names.

[(type_arguments) (array_type)] @mutate.never
type: _ @mutate.never
tag: _ @mutate.never
key: _ @mutate.brittle

(if_statement condition: _ @mutate.condition)
condition: (parenthesized_expression) @mutate.condition.enclosed
[(binary_expression) (assignment_statement)] @mutate.operation
(iota) @mutate.counter

(for_statement) @loop
(for_statement [(for_clause) (range_clause) @loop.bounded] body: _ @loop.bounded)

; Pieces of the line proof
type: _ @piece.never
result: _ @piece.never
[(package_clause) (type_declaration) (type_parameter_list) (var_spec !value)] @piece.never
(var_spec name: _ @_name (#eq? @_name "_")) @piece.never
[(expression_switch_statement) (type_switch_statement) (select_statement)] @piece.list
[(const_declaration) (var_spec_list)] @piece.list
(literal_value) @piece.collection
[(break_statement) (continue_statement) (fallthrough_statement)] @piece.jump
