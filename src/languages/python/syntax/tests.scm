; The tests of pytest and unittest. src/syntax/captures.rs documents the capture names.

((function_definition name: _ @_name (#match? @_name "^test")) @test (#outside-functions? @test))
(class_definition) @group
definition: _ @wrapped

; A fixture is no test, whatever its name. Some reach tests that never mention them.
((decorated_definition definition: (function_definition name: _ @title)) @helper (#fixture? @helper))
((decorated_definition definition: (function_definition)) @affects_all_tests (#implicit-fixture? @affects_all_tests))

(function_definition) @helper
(type_alias_statement left: _ @title) @helper
((expression_statement (assignment)) @helper (#assigns-to-names? @helper))
[(assignment left: _ @helper.name) (named_expression name: _ @helper.name)]
(if_statement
  condition: _ @_condition (#match? @_condition "^__name__\\s*==\\s*['\"]__main__['\"]$")
  !alternative) @helper

(global_statement) @global_effect

; A method of the test's own class may be inherited from another file.
(call function: (attribute object: (identifier) @_owner (#eq? @_owner "self"))) @assertion
(call
  function: [(identifier) @_function (attribute attribute: _ @_function)]
  (#eq? @_function "deprecated_call")) @assertion

(call
  function: [(identifier) @_function (attribute attribute: _ @_function)]
  (#any-of? @_function "usefixtures" "getfixturevalue")
  arguments: (argument_list (string) @reference))

; Tables of cases
[(for_statement right: _ @table.iterated) (for_in_clause right: _ @table.iterated)]
(call
  function: [(identifier) @_function (attribute attribute: _ @_function)]
  (#any-of? @_function "parametrize" "fixture" "expand" "parameterized")
  arguments: (argument_list (_) @table.iterated)
  (#gives-cases? @table.iterated))
