(type_spec name: (type_identifier) @name) @class
(function_declaration name: (identifier) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @of
    (generic_type type: (type_identifier) @of)
    (pointer_type [(type_identifier) @of (generic_type type: (type_identifier) @of)])]))
  name: (field_identifier) @name) @function
(method_elem name: (field_identifier) @name) @function
(const_spec name: (identifier) @name) @value
(source_file (var_declaration (var_spec name: (identifier) @name) @value))
(field_declaration name: (field_identifier) @name) @value
(field_declaration !name type: (_) @name) @extends

(call_expression function: (identifier) @name) @call
(call_expression function: (selector_expression operand: (_) @of field: (field_identifier) @name)) @call
(composite_literal type: (type_identifier) @name) @call

(import_spec name: (package_identifier)? @name path: (_) @of) @import

(parameter_declaration name: (identifier) @name type: [(type_identifier) (pointer_type) (qualified_type)] @of) @binding
(field_declaration name: (field_identifier) @name type: [(type_identifier) (pointer_type) (qualified_type)] @of) @binding
(short_var_declaration
  left: (expression_list . (identifier) @name)
  right: (expression_list . [
    (composite_literal type: (_) @of)
    (unary_expression operand: (composite_literal type: (_) @of))
    (call_expression function: (_) @of)])) @binding

; gin: router.GET("/orders", auth, h.list). net/http: mux.HandleFunc("GET /orders", h.list)
(call_expression
  function: (selector_expression field: (field_identifier) @method)
  arguments: (argument_list . (interpreted_string_literal) @name (_) @handler .)
  (#match? @method "^(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|Any|Handle|HandleFunc)$")
  (#match? @name "^.([A-Z]+ )?(/|.$)")) @route
