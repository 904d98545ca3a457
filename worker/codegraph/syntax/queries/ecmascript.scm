; What JavaScript and TypeScript share.

(class_declaration name: (_) @name) @class
(function_declaration name: (identifier) @name) @function
(generator_function_declaration name: (identifier) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: (member_expression property: (property_identifier) @name)
  right: [(arrow_function) (function_expression)]) @function
(arguments (function_expression name: (identifier) @name) @function)
(program (lexical_declaration (variable_declarator name: (identifier) @name value: [(object) (array) (string) (number) (regex) (new_expression)]) @value))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @value))

(call_expression function: (identifier) @name) @call
(call_expression function: (member_expression object: (_) @of property: (_) @name)) @call
(new_expression constructor: (identifier) @name) @call

(import_statement source: (string) @of) @import
(import_statement (import_clause (identifier) @name @import) source: (string) @of)
(import_statement (import_clause (namespace_import (identifier) @name @import)) source: (string) @of)
(export_statement source: (string) @of) @import
(call_expression function: (identifier) @_require arguments: (arguments . (string) @of) (#eq? @_require "require")) @import
(variable_declarator
  name: (identifier) @name
  value: (call_expression function: (identifier) @_require arguments: (arguments . (string) @of))
  (#eq? @_require "require")) @import

(variable_declarator name: (identifier) @name value: (new_expression constructor: (identifier) @of)) @binding
(assignment_expression left: (_) @name right: (new_expression constructor: (identifier) @of)) @binding

; Express: router.get('/orders', auth, orders.list)
(call_expression
  function: (member_expression object: (_) @_router property: (property_identifier) @method)
  arguments: (arguments . (string) @name [(identifier) (member_expression) (call_expression) (arrow_function) (function_expression)] @handler .)
  (#match? @method "^(get|post|put|patch|delete|head|options|all)$")
  (#match? @name "^./")
  (#not-match? @_router "(?i)(axios|client|http)$")) @route

; Express: router.route('/orders').get(orders.list)
(call_expression
  function: (member_expression
    object: (call_expression
      function: (member_expression property: (property_identifier) @_route)
      arguments: (arguments . (string) @name))
    property: (property_identifier) @method)
  arguments: (arguments (_) @handler .)
  (#eq? @_route "route")) @route

; { 'GET /orders': listOrders }
(pair key: (string) @name value: (_) @handler (#match? @name "^.(GET|POST|PUT|PATCH|DELETE) /")) @route
