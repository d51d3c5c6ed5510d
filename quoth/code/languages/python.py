"""Python."""

from .table import Language, Modules

PYTHON = Language(
    name="Python",
    suffixes=("py", "pyi"),
    grammar=("tree_sitter_python", "language"),
    query="""
(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @class
(expression_statement (assignment left: (identifier) @name) @variable)
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type

(import_statement name: (dotted_name) @source @alias @import)
(import_statement name: (aliased_import name: (_) @source alias: (_) @alias) @import)
(import_from_statement module_name: (_) @source) @from
(import_from_statement name: (dotted_name) @member @import)
(import_from_statement name: (aliased_import name: (_) @member alias: (_) @alias) @import)
(wildcard_import) @alias @import

(call function: [(identifier) (attribute)] @call)
(decorator [(identifier) (attribute)] @call)
""",
    modules=Modules(
        rewrites=((r"(?<=\w)\.", "/"), (r"(?<=\.)\.", "/.."), (r"\.(?=\w)", "./")),
        indexes=("__init__",),
        is_nested=True,
        has_roots=True,
    ),
    paths=("attribute",),
    decorators=("decorator",),
    verbatim=("format_specifier",),
)
