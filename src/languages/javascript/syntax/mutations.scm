; Where JavaScript and TypeScript are mutated. src/syntax/captures.rs documents the capture names.

(decorator) @mutate.never
source: _ @mutate.never
key: _ @mutate.brittle

[(if_statement condition: _ @mutate.condition) (ternary_expression condition: _ @mutate.condition)]
condition: (parenthesized_expression) @mutate.condition.enclosed
[(binary_expression) (augmented_assignment_expression)] @mutate.operation

[(while_statement) (do_statement) (for_statement)] @loop
(for_statement increment: _ body: _ @loop.bounded)

(assignment_expression left: (member_expression) @mutate.overwritten)
(assignment_expression
  left: (_ object: _ @_owner (#any-of? @_owner "self" "this"))
  right: _ @mutate.field)
(member_expression property: _ @_name (#eq? @_name "length")) @gives.number
(array) @gives.list
(object) @gives.map

; Pieces of the line proof
[(hash_bang_line) (export_statement (export_clause)) (export_statement source: _)] @piece.never
["const" "let" "var" "export"] @piece.never
(object (shorthand_property_identifier) @piece.never (#in-exports? @piece.never))
(assignment_expression
  left: (member_expression object: _ @_owner)
  right: (identifier)
  (#any-of? @_owner "exports" "module.exports")) @piece.never
(if_statement
  condition: _ @_condition
  (#match? @_condition "require\\.main|import\\.meta\\.(main|url|filename)")) @piece.entry_point
[(class_body) (switch_body) (switch_case) (switch_default)] @piece.list
[(object) (array)] @piece.collection
[(break_statement) (continue_statement)] @piece.jump
