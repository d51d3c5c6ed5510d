"""JavaScript and TypeScript, with JSX. They import each other, so they share their modules."""

from dataclasses import replace

from .table import Language, Modules

_SCRIPT = """
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @class
(variable_declarator name: (identifier) @name !value) @variable
((variable_declarator name: (identifier) @name value: (_) @_value) @variable
  (#not-match? @_value "^require\\\\s*\\\\([^()]*\\\\)$"))
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(expression_statement (assignment_expression left: (member_expression) @name
  right: [(arrow_function) (function_expression) (class)]) @function)
(export_statement "default" @name value: [(arrow_function) (function_expression) (class) (object)
  (call_expression)]) @function

(import_statement source: (_) @source) @from
(export_statement source: (_) @source) @from
(import_clause (identifier) @alias @import (#set! member "default"))
(namespace_import (_) @alias) @import
(namespace_export (_) @alias) @import
(import_specifier name: _ @member alias: _? @alias) @import
(export_specifier name: _ @member alias: _? @alias) @import
(export_statement "*" @alias @import)
(export_statement "default" @alias @import
  [declaration: (_ name: (_) @member) value: (identifier) @member])
((variable_declarator value: (call_expression function: (identifier) @_f
  arguments: (arguments . (_) @source))) @from (#eq? @_f "require"))
((variable_declarator
  name: [(identifier) @alias @import
    (object_pattern [(shorthand_property_identifier_pattern) @member
      (pair_pattern key: (_) @member value: (identifier) @alias)] @import)]
  value: (call_expression function: (identifier) @_f)) (#eq? @_f "require"))

(call_expression function: [(identifier) (member_expression)] @call)
(new_expression constructor: [(identifier) (member_expression)] @call)
(decorator [(identifier) (member_expression)] @call)
"""
_TYPES = """
(abstract_class_declaration name: (_) @name) @class
(public_field_definition name: (_) @name) @variable
(function_signature name: (_) @name) @function
(method_signature name: (_) @name) @function
(abstract_method_signature name: (_) @name) @function
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (_) @name) @type
"""
_JSX = """
(jsx_opening_element name: (_) @call (#match? @call "^[A-Z]"))
(jsx_self_closing_element name: (_) @call (#match? @call "^[A-Z]"))
"""

JAVASCRIPT = Language(
    name="JavaScript",
    suffixes=("js", "jsx", "mjs", "cjs"),
    grammar=("tree_sitter_javascript", "language"),
    query=_SCRIPT + _JSX + "(field_definition property: (_) @name) @variable",
    # `@/` and `~/` are the usual aliases for a package's sources.
    modules=Modules(rewrites=(("^@/", "~/"),), indexes=("index",), sources=("src", "")),
    paths=("member_expression",),
    decorators=("decorator",),
    declarators=("variable_declarator",),
    functions=("arrow_function", "function_expression", "generator_function"),
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="TypeScript",
    suffixes=("ts", "mts", "cts"),
    grammar=("tree_sitter_typescript", "language_typescript"),
    query=_SCRIPT + _TYPES,
)
TSX = replace(
    TYPESCRIPT,
    suffixes=("tsx",),
    grammar=("tree_sitter_typescript", "language_tsx"),
    query=_SCRIPT + _TYPES + _JSX,
)
