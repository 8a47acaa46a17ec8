; What the nodes of Python are. src/syntax/captures.rs documents the capture names.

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
superclasses: _ @bases

; Basic kinds
(comment) @comment
(line_continuation) @layout
[(function_definition) (lambda)] @function
(class_definition) @class @namespace
(block) @block
(expression_statement) @statement.expression
(return_statement) @return
[(raise_statement) (assert_statement)] @throw
[(assignment) (augmented_assignment)] @assignment
[(binary_operator) (boolean_operator) (comparison_operator)] @binary
(call) @call
(attribute) @member
(subscript) @subscript
(parenthesized_expression) @parentheses
(identifier) @identifier
(string) @string @string.plain
[(integer) (float)] @number
(true) @true
(false) @false
(none) @null

; Fingerprints
(format_specifier) @shape.verbatim
[(pass_statement) (line_continuation) (string_start) (string_end)] @shape.ignored
(delete_statement [(tuple) (expression_list)] @shape.transparent)
(concatenated_string (string) @shape.transparent) @string.joined

; Names and scopes. A parameter is no binding, since it may name a fixture.
[(function_definition) (class_definition)] @declaration
(assignment left: (identifier)) @definition @variable
(keyword_argument name: _ @identifier.label)
(assignment left: _ @binding)
[(for_statement left: _ @binding) (for_in_clause left: _ @binding)] @iteration @search
(as_pattern alias: (_ (_) @binding))
[(pattern_list) (tuple_pattern) (list_pattern) (expression_list)] @destructuring
"." @accessor

; Finer kinds
(decorator) @decorator
["try" (else_clause)] @fallback
(not_operator) @not
(conditional_expression) @ternary
(call
  function: (identifier) @_function (#eq? @_function "isinstance")
  arguments: (_ . (_) . (identifier) @_class (#eq? @_class "object"))) @tautology
(call
  function: [(identifier) @_function (attribute attribute: _ @_function)]
  (#eq? @_function "getattr")) @call.member
[(argument_list) (keyword_argument)] @argument.holder
(interpolation) @interpolation
[(tuple) (expression_list)] @tuple
(expression_list) @values
[(tuple) (list) (set) (argument_list)] @carrier
[(comparison_operator) (boolean_operator)] @decision
condition: _ @decision
subject: _ @decision

; Types
[
  (type) (generic_type) (constrained_type) (member_type) (splat_type) (union_type) (type_parameter)
  (attribute) (subscript) (binary_operator) (unary_operator) (parenthesized_expression)
  (list) (list_splat) (tuple) (ellipsis) (integer) (true) (false) (none) (comment)
  (string) (string_start) (string_content) (escape_sequence) (string_end)
] @type.syntax
