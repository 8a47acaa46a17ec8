; Where Go is mutated. src/syntax/captures.rs documents the capture names.

[(type_arguments) (array_type)] @mutate.never
type: _ @mutate.never
tag: _ @mutate.never
key: _ @mutate.brittle

(if_statement condition: _ @mutate.condition)
condition: (parenthesized_expression) @mutate.condition.enclosed
[(binary_expression) (assignment_statement)] @mutate.operation
(iota) @mutate.counter

(for_statement) @loop
(for_statement [(for_clause) (range_clause) @loop.bounded] body: _ @loop.bounded)
