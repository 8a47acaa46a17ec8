; What the nodes of Go are. src/syntax/captures.rs documents the capture names.

; Parts
name: _ @name
body: _ @body
left: _ @left
right: _ @value
value: _ @value
function: _ @callee
arguments: _ @arguments
consequence: _ @consequence
(statement_list) @statements

; Basic kinds
(comment) @comment
[(function_declaration) (method_declaration) (func_literal)] @function
(block) @block
(expression_statement) @statement.expression
(return_statement) @return
(assignment_statement) @assignment
(binary_expression) @binary
(call_expression) @call
(selector_expression) @member
(index_expression) @subscript
[(parenthesized_expression) (parenthesized_type)] @parentheses
[(identifier) (field_identifier) (package_identifier) (blank_identifier)] @identifier
(type_identifier) @identifier @identifier.type
[(interpreted_string_literal) (raw_string_literal)] @string @shape.verbatim
[(int_literal) (float_literal)] @number
(true) @true
(false) @false
(nil) @null

; Fingerprints
(for_clause ";" @shape.verbatim)
(empty_statement) @shape.ignored
[(statement_list) (var_spec_list)] @shape.transparent

; Names and scopes
[(function_declaration) (method_declaration) (field_declaration)] @declaration
[(parameter_declaration) (variadic_parameter_declaration) (type_parameter_declaration)] @declaration
[(type_spec) (method_elem)] @definition
[(const_spec name: (identifier) @binding) (var_spec name: (identifier) @binding)] @definition @variable
(source_file (type_declaration [(type_spec) (type_alias)] @definition.type))
[(short_var_declaration left: _ @binding) (range_clause left: _ @binding)]
(parameter_declaration name: _ @binding)
(expression_list) @destructuring @values @tuple
"." @accessor

; Finer kinds
(unary_expression operator: "!") @not
[(argument_list) (variadic_argument)] @argument.holder
(argument_list) @carrier
condition: _ @decision
[(expression_switch_statement value: _ @decision) (type_switch_statement value: _ @decision)]
(expression_case value: _ @decision)
