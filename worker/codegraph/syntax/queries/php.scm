(class_declaration name: (name) @name) @class
(interface_declaration name: (name) @name) @class
(trait_declaration name: (name) @name) @class
(enum_declaration name: (name) @name) @class
(function_definition name: (name) @name) @function
(method_declaration name: (name) @name) @function
(const_element . (name) @name) @value
(property_element (variable_name) @name) @value

(base_clause [(name) (qualified_name)] @name @extends)
(class_interface_clause [(name) (qualified_name)] @name @extends)
(use_declaration [(name) (qualified_name)] @name @extends)

(function_call_expression function: [(name) (qualified_name)] @name) @call
(member_call_expression object: (_) @of name: (name) @name) @call
(nullsafe_member_call_expression object: (_) @of name: (name) @name) @call
(scoped_call_expression scope: (_) @of name: (name) @name) @call
(object_creation_expression [(name) (qualified_name)] @name) @call

(namespace_use_clause . [(name) (qualified_name)] @of) @import

(simple_parameter type: [(named_type) (optional_type)] @of name: (variable_name) @name) @binding
(property_promotion_parameter type: [(named_type) (optional_type)] @of name: (variable_name) @name) @binding
(property_declaration type: [(named_type) (optional_type)] @of (property_element (variable_name) @name)) @binding
(assignment_expression left: (_) @name right: (object_creation_expression [(name) (qualified_name)] @of)) @binding

; Laravel: Route::get('/orders', [OrderController::class, 'index']), or 'OrderController@index'
(scoped_call_expression
  scope: (_) @_router
  name: (name) @method
  arguments: (arguments . (argument [(string) (encapsed_string)] @name) . (argument) @handler)
  (#match? @_router "Route$")
  (#match? @method "^(get|post|put|patch|delete|options|any|resource|apiResource)$")) @route

; $router->get('/orders', ...), and Route::middleware('auth')->get('/orders', ...)
(member_call_expression
  object: (_) @_router
  name: (name) @method
  arguments: (arguments . (argument [(string) (encapsed_string)] @name) . (argument) @handler)
  (#match? @method "^(get|post|put|patch|delete|options|any)$")
  (#match? @_router "^(Route::|[$](app|group|router?|this->router)$)")) @route

; ['GET', '/orders', [OrderController::class, 'index']]
(array_creation_expression
  . (array_element_initializer . [(string) (encapsed_string)] @method .)
  . (array_element_initializer . [(string) (encapsed_string)] @name .)
  . (array_element_initializer) @handler
  (#match? @method "^.(GET|POST|PUT|PATCH|DELETE).$")
  (#match? @name "^./")) @route

; 'GET /orders' => [OrderController::class, 'index']
(array_element_initializer
  . [(string) (encapsed_string)] @name . [(array_creation_expression) (anonymous_function) (arrow_function) (string)] @handler
  (#match? @name "^.([A-Z]+ )?/")
  (#match? @handler "::class|@|^f")) @route
