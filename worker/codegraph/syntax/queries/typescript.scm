(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(type_alias_declaration name: (_) @name) @value
(function_signature name: (identifier) @name) @function
(method_signature name: (property_identifier) @name) @function
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @function

(extends_clause value: [(identifier) (member_expression)] @name @extends)
(implements_clause (type_identifier) @name @extends)
(extends_type_clause type: (type_identifier) @name @extends)

(required_parameter pattern: (identifier) @name type: (type_annotation (type_identifier) @of)) @binding
(public_field_definition name: (_) @name type: (type_annotation (type_identifier) @of)) @binding
(public_field_definition name: (_) @name value: (new_expression constructor: (identifier) @of)) @binding
