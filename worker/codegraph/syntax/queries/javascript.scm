(class_heritage [(identifier) (member_expression)] @name @extends)
(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @function
(field_definition property: (_) @name value: (new_expression constructor: (identifier) @of)) @binding
