"""Java."""

from .table import EVERYTHING, ImportedName, Language, Modules

JAVA = Language(
    name="Java",
    suffixes=("java",),
    grammar=("tree_sitter_java", "language"),
    query="""
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(annotation_type_declaration name: (_) @name) @class
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(annotation_type_element_declaration name: (_) @name) @function
(field_declaration (variable_declarator name: (_) @name) @variable)
(constant_declaration (variable_declarator name: (_) @name) @variable)
(enum_constant name: (_) @name) @variable

((import_declaration (scoped_identifier) @member . (asterisk) @alias) @import (#set! source "/"))
((import_declaration (identifier) @member . (asterisk) @alias) @import (#set! source "/"))
((import_declaration (scoped_identifier) @member .) @import (#set! source "/"))
; Tests are in the package of the code that they test, under another root.
((package_declaration [(identifier) (scoped_identifier)] @member) @import
  (#set! source "/") (#set! alias "*"))

(method_invocation name: (_) @call)
(method_reference "::" (identifier) @call)
(method_reference . (_) @call "new")
(object_creation_expression type: (_) @call)
(annotation name: (_) @call)
(marker_annotation name: (_) @call)
""",
    modules=Modules(
        is_folder=True,
        is_nested=True,
        has_roots=True,
        implied=(ImportedName(EVERYTHING, "."), ImportedName(EVERYTHING, "/")),
    ),
    paths=("field_access", "scoped_identifier", "scoped_type_identifier"),
    generics=("generic_type",),
    open_scopes=("class",),
    declarators=("variable_declarator",),
)
