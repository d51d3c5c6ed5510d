"""Go."""

from .table import EVERYTHING, ImportedName, Language, Modules

GO = Language(
    name="Go",
    suffixes=("go",),
    grammar=("tree_sitter_go", "language"),
    query="""
(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration name: (_)? @self
  type: (_) @owner)) name: (_) @name) @function
(method_elem name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(var_spec (identifier) @name) @variable
((const_spec (identifier) @name value: (_) @_value) @variable (#not-match? @_value "iota"))
; These take their values from their places in the list.
((const_declaration (const_spec (identifier) @name value: (_) @_value) @variable) @group
  (#match? @_value "iota"))
(const_declaration (const_spec (identifier) @name !value) @variable) @group

(import_spec !name path: (_) @source) @import
(import_spec name: (package_identifier) @alias path: (_) @source) @import
((import_spec name: (dot) path: (_) @source) @import (#set! alias "*"))

(call_expression function: [(identifier) (selector_expression)] @call)
(call_expression function: (index_expression operand: [(identifier) (selector_expression)] @call))
(type_conversion_expression type: (generic_type) @call)
(composite_literal type: [(type_identifier) (qualified_type) (generic_type)] @call)
""",
    modules=Modules(
        is_folder=True,
        manifest=("go.mod", r'(?m)^\s*module\s+"?([^\s"]+)'),
        implied=(ImportedName(EVERYTHING, "."),),
    ),
    paths=("selector_expression", "qualified_type"),
    generics=("generic_type",),
    functions=("func_literal",),
)
