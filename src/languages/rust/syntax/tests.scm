; The tests of Rust. src/syntax/captures.rs documents the capture names.
; Each item that nodes.scm captures as a declaration is also a helper there.

; The grammar puts attributes beside their function, and there can be hundreds. A pattern for them
; would take quadratic time.
((function_item) @test (#test-function? @test))
(mod_item body: _) @group

(impl_item type: _ @title body: _) @extension
(impl_item !trait body: _ @group.body) @extension

(macro_invocation
  macro: [(identifier) @_macro (scoped_identifier name: _ @_macro)]
  (#any-of? @_macro "proptest" "quickcheck")) @helper
(token_tree "fn" . (identifier) @helper.name)

[(try_expression) (function_item return_type: _)] @assertion
([(identifier) (field_identifier)] @assertion (#any-of? @assertion "unwrap" "unwrap_err"))
(macro_invocation
  macro: [(identifier) @_macro (scoped_identifier name: _ @_macro)]
  (#not-any-of? @_macro "print" "println" "eprint" "eprintln" "dbg" "format" "vec")) @assertion

(attribute_item
  (attribute . [(identifier) @_name (scoped_identifier name: _ @_name)])
  (#any-of? @_name
    "macro_use" "macro_export" "ctor" "dtor" "global_allocator" "no_mangle" "export_name" "link_section")) @global_effect

; A macro reaches only the code below it.
[(macro_definition) (inner_attribute_item)] @early
((attribute_item) @early (#match? @early "macro_use"))
[(inner_attribute_item) (shebang)] @header

; Tables of cases
(for_expression value: _ @table.iterated)
(field_expression value: _ @table.iterated field: _ @_method (#any-of? @_method "for_each" "all"))
(macro_invocation macro: _ @_macro (#eq? @_macro "vec") (token_tree) @table.list)
(attribute . (identifier) @_name (#eq? @_name "values") (token_tree) @table.list @table.iterated)
((attribute_item) @table.row (#match? @table.row "^#\\[(case(::[A-Za-z0-9_]+)?|test_case)\\("))
((macro_invocation (token_tree) @table.list) @table.row (#among-items? @table.row))
