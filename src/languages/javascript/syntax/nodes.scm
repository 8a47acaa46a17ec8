; What the nodes of JavaScript and TypeScript are. src/syntax/captures.rs documents the capture
; names. The nodes that only one of them has are in javascript.scm and typescript.scm.

; Parts
name: _ @name
body: _ @body
left: _ @left
right: _ @value
value: _ @value
key: _ @key
function: _ @callee
arguments: _ @arguments
consequence: _ @consequence

; Basic kinds
[(comment) (html_comment)] @comment
[(function_declaration) (generator_function_declaration) (method_definition)] @function @declaration
[(function_expression) (generator_function) (arrow_function)] @function
[(class) (class_declaration)] @class
(statement_block) @block
(expression_statement) @statement.expression
(return_statement) @return
(throw_statement) @throw
[(assignment_expression) (augmented_assignment_expression)] @assignment
(binary_expression) @binary
(call_expression) @call
(member_expression) @member
(subscript_expression) @subscript
(parenthesized_expression) @parentheses
[(identifier) (property_identifier) (private_property_identifier) (statement_identifier)] @identifier
[(shorthand_property_identifier) (shorthand_property_identifier_pattern)] @identifier
[(string) @string.plain (template_string)] @string
(number) @number
(true) @true
(false) @false
[(null) (undefined)] @null

; Fingerprints
(for_statement [";" (empty_statement)] @shape.verbatim)
(empty_statement) @shape.ignored
(formal_parameters) @shape.transparent

; Names and scopes
(class_declaration) @declaration
(variable_declarator name: _ @binding) @definition @variable
(assignment_expression left: (member_expression)) @definition
(assignment_expression
  left: [(identifier) (member_expression object: _ @_owner)]
  (#any-of? @_owner "exports" "module.exports")) @variable
key: (property_identifier) @identifier.label
property: _ @identifier.property
parameter: _ @binding
[(assignment_pattern left: _ @binding) (formal_parameters (_) @binding)]
(for_in_statement left: _ @binding) @iteration
(shorthand_property_identifier_pattern) @binding.member
[(object_pattern) (array_pattern) (pair_pattern) (rest_pattern)] @destructuring
(class_body) @namespace
[(this) (meta_property)] @receiver
(super) @scope.outer
"." @accessor

; Finer kinds
(decorator) @decorator
["try" (else_clause)] @fallback
(await_expression) @await
(unary_expression operator: "!") @not
(ternary_expression) @ternary
(arguments) @argument.holder @carrier
(template_substitution) @interpolation
(regex) @regex
(array) @tuple @carrier
condition: _ @decision
[(switch_statement value: _ @decision) (switch_case value: _ @decision)]
