; The tests of Go. src/syntax/captures.rs documents the capture names.

(function_declaration
  name: _ @_name
  (#match? @_name "^(Test|Example|Fuzz)(\\P{Lowercase}|$)")
  (#not-eq? @_name "TestMain")) @test

(method_declaration receiver: _ @title) @extension

[(function_declaration) (var_declaration) (const_declaration) (type_declaration)] @helper
([(var_spec name: _ @helper.name) (const_spec name: _ @helper.name)] (#not-eq? @helper.name "_"))
([(type_spec name: _ @helper.name) (type_alias name: _ @helper.name)] (#not-eq? @helper.name "_"))
((comment) @helper (#match? @helper "^//go:embed"))

((field_identifier) @assertion (#any-of? @assertion "Error" "Errorf" "Fuzz"))
((comment) @assertion (#match? @assertion "^[/*]*\\s*(?i-u:(unordered )?output:)"))
; Whoever is handed the test can fail it.
((identifier) @assertion (#eq? @assertion "t") (#handed-over? @assertion))

; Tables of cases
(range_clause right: _ @table.iterated)
