; The tests of jest, vitest, mocha and `node --test`. src/syntax/captures.rs documents the capture
; names. A call may chain any number of modifiers, as in `it.concurrent.each(rows)(…)`. No pattern
; can follow such a chain, so predicates read it.

(expression_statement [(call_expression) (await_expression (call_expression) @wrapped)] @wrapped)
declaration: _ @wrapped

((call_expression arguments: _ @title) @test (#test-call? @test))
((call_expression arguments: _ @title) @group (#group-call? @group))
(call_expression arguments: (arguments (_ body: _ @group.body))) @_call

; These are groups without a name.
([(for_statement) (for_in_statement) (call_expression)] @group (#loop-of-tests? @group))
((if_statement consequence: _ @group.body !alternative) @group (#vitest-guard? @group))

[(function_declaration) (generator_function_declaration) (class_declaration)] @helper
[(lexical_declaration) (variable_declaration)] @helper
(variable_declarator name: _ @helper.name)

(arguments (object (pair key: _ @_key (#any-of? @_key "only" "'only'" "\"only\"")) @global_effect))

([(identifier) (property_identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern)] @assertion
  (#match? @assertion "^(t|done|ok|is|same|match|eq)$|[Ee]qual|getBy|findBy|AllBy"))

; Tables of cases
(for_in_statement right: _ @table.iterated)
(member_expression object: _ @table.iterated property: _ @_method (#any-of? @_method "forEach" "map"))
(call_expression
  function: (member_expression property: _ @_method (#any-of? @_method "each" "for"))
  arguments: [(arguments) @table.iterated (template_string) @table.iterated @table.list])
