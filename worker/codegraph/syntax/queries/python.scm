(class_definition name: (identifier) @name) @class
(function_definition name: (identifier) @name) @function
(module (expression_statement (assignment left: (identifier) @name) @value))
(class_definition body: (block (expression_statement (assignment left: (identifier) @name) @value)))
(class_definition superclasses: (argument_list [(identifier) (attribute)] @name @extends))

(call function: (identifier) @name) @call
(call function: (attribute object: (_) @of attribute: (identifier) @name)) @call

(import_statement name: (dotted_name) @of @import)
(import_statement name: (aliased_import name: (dotted_name) @of alias: (identifier) @name) @import)
(import_from_statement module_name: (_) @of name: (dotted_name) @name @import)
(import_from_statement module_name: (_) @of name: (aliased_import name: (dotted_name) @name) @import)
(import_from_statement module_name: (_) @of (wildcard_import) @import)

(assignment left: [(identifier) (attribute)] @name right: (call function: [(identifier) (attribute)] @of)) @binding
(assignment left: [(identifier) (attribute)] @name type: (type (identifier) @of)) @binding
(typed_parameter (identifier) @name type: (type (identifier) @of)) @binding
(typed_default_parameter name: (identifier) @name type: (type (identifier) @of)) @binding

; FastAPI and Flask: @app.get("/orders")
(decorated_definition
  (decorator (call
    function: (attribute attribute: (identifier) @method)
    arguments: (argument_list . (string) @name))) @route
  definition: (function_definition name: (identifier) @handler)
  (#match? @method "^(get|post|put|patch|delete|head|options|websocket)$")
  (#match? @name "^.(/|.$)"))

; Flask: @app.route("/orders", methods=["POST"])
(decorated_definition
  (decorator (call
    function: (attribute attribute: (identifier) @_route)
    arguments: (argument_list . (string) @name (keyword_argument value: [(list) (tuple)] @method)?))) @route
  definition: (function_definition name: (identifier) @handler)
  (#match? @_route "^(api_)?route$"))

; Django: path("orders/", views.orders)
(call
  function: (identifier) @_path
  arguments: (argument_list . (string) @name . [(identifier) (attribute) (call)] @handler)
  (#match? @_path "^(path|re_path|url)$")
  (#not-match? @handler "^include")) @route

; case "GET", ["orders", order_id]:
(case_clause
  . (case_pattern (string) @method) . (case_pattern [(list_pattern) (string)] @name)
  (#match? @method "^.(GET|POST|PUT|PATCH|DELETE).$")) @route
