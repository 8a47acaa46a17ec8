; Where Python is mutated. src/syntax/captures.rs documents the capture names.

[(decorator) (assert_statement)] @mutate.never
type: _ @mutate.never
return_type: _ @mutate.never
(assignment left: (identifier) @_name (#any-of? @_name "__all__" "__slots__")) @mutate.never
(if_statement
  condition: _ @_condition
  (#match? @_condition "^(typing\\.)*(__name__|TYPE_CHECKING)")) @mutate.never
key: _ @mutate.brittle

[(if_statement condition: _ @mutate.condition) (elif_clause condition: _ @mutate.condition)]
[(conditional_expression "if" (expression) @mutate.condition "else") (if_clause (_) @mutate.condition)]
[(binary_operator) (boolean_operator) (comparison_operator) (augmented_assignment)] @mutate.operation
[(list) (tuple)] @mutate.sequence
(while_statement) @loop

(assignment left: (attribute) @mutate.overwritten)
(assignment
  left: (attribute object: _ @_owner (#any-of? @_owner "self" "this"))
  right: _ @mutate.field)
(comparison_operator) @gives.boolean
[(list) (list_comprehension)] @gives.list
[(dictionary) (dictionary_comprehension)] @gives.map

; Pieces of the line proof
type: _ @piece.never
return_type: _ @piece.never
[(type_alias_statement) (global_statement) (nonlocal_statement) (pass_statement)] @piece.never
(expression_statement (ellipsis)) @piece.never
(assignment !right) @piece.never
(assignment
  right: (call function: _ @_function)
  (#match? @_function "(^|\\.)(TypeVar|ParamSpec|TypeVarTuple|NewType)$")) @piece.never
(class_definition superclasses: (_ (subscript subscript: _ @piece.never)))
(call
  function: _ @piece.never @_function
  arguments: (argument_list "(" @piece.never . (_) @piece.never ")" @piece.never)
  (#match? @_function "^(typing\\.|t\\.)?cast$"))
(assignment left: (identifier) @_name (#any-of? @_name "__all__" "__slots__")) @piece.never
(if_statement condition: _ @_condition (#match? @_condition "^(typing\\.|t\\.)?TYPE_CHECKING$")) @piece.never
(if_statement condition: _ @_condition (#match? @_condition "^__name__")) @piece.entry_point
[(dictionary) (list) (set) (tuple)] @piece.collection
[(break_statement) (continue_statement)] @piece.jump
