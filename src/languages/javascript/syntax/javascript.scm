; The nodes that JavaScript has and TypeScript does not.

(field_definition property: _ @key)
