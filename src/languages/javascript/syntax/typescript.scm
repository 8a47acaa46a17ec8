; The nodes that TypeScript has and JavaScript does not.

[(required_parameter pattern: _ @pattern @binding) (optional_parameter pattern: _ @pattern @binding)]
(type_identifier) @identifier
(parenthesized_type) @parentheses
[(as_expression) (satisfies_expression) (non_null_expression)] @cast
"?." @accessor

[
  (abstract_class_declaration) (enum_declaration) (interface_declaration) (type_alias_declaration)
] @declaration @helper
(public_field_definition) @declaration
[(function_signature) (method_signature) (abstract_method_signature)] @definition
[(property_signature) (index_signature)] @definition

[(ambient_declaration) (function_signature) (interface_declaration) (type_alias_declaration)] @type.statement
[(type_annotation) (type_predicate_annotation) (asserts_annotation)] @type.annotation
[(type_arguments) (type_parameters) (implements_clause)] @type.annotation
[(abstract_method_signature) (index_signature) (method_signature)] @type.annotation

[(type_annotation) (type_arguments) (literal_type) (array_type)] @mutate.never
type: _ @mutate.never
return_type: _ @mutate.never

[(accessibility_modifier) (override_modifier) "readonly" "as" "satisfies"] @piece.never
[(as_expression (_) (_) @piece.never) (satisfies_expression (_) (_) @piece.never)]
(non_null_expression "!" @piece.never)
[(enum_declaration) (public_field_definition !value)] @piece.never
