"""Rust. A `use` only gives a path a short name, so its paths are looked up in its own file."""

from .table import COMMENTS, EVERYTHING, ImportedName, Language, Modules

RUST = Language(
    name="Rust",
    suffixes=("rs",),
    grammar=("tree_sitter_rust", "language"),
    query=r"""
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(associated_type name: (_) @name) @type
(const_item name: (_) @name) @variable
(static_item name: (_) @name) @variable
(mod_item name: (_) @name body: (_)) @module
(impl_item type: (_) @owner) @block
(source_file (macro_invocation (token_tree) @code))
(declaration_list (macro_invocation (token_tree) @code))

(scoped_use_list path: (_) @member) @from
(use_declaration argument: (scoped_identifier) @member @import)
(use_list [(identifier) (scoped_identifier)] @member @import)
(use_list (self) @import)
(use_as_clause path: (self) alias: (_) @alias) @import
(use_as_clause path: [(identifier) (scoped_identifier) (crate) (super)] @member
  alias: (_) @alias) @import
(use_wildcard (_)? @member "*" @alias) @import
((mod_item name: (_) @member !body) @import (#set! source "@"))
((mod_item name: (_) @member !body) @import (#set! source ".")) ; In a test or an example.

(call_expression function: [(identifier) (scoped_identifier) (field_expression)
  (generic_function)] @call)
(struct_expression name: (_) @call)
(macro_invocation macro: (_) @call)
; A macro's arguments are not parsed.
(token_tree (identifier) @call . (token_tree . "("))
""",
    modules=Modules(
        indexes=("mod", "lib", "main"),
        is_nested=True,
        manifest=("Cargo.toml", r"""(?ms)^\[package\].*?^name\s*=\s*["']([\w-]+)"""),
        sources=("src", ""),
        tops=("lib.rs", "main.rs"),
        implied=(
            ImportedName("crate", "^"),
            ImportedName("self", "@"),
            ImportedName("super", "@/.."),
            ImportedName("super", "@"),  # From a module that is written inside its parent's file.
            ImportedName(EVERYTHING, "/"),
        ),
    ),
    paths=("scoped_identifier", "scoped_type_identifier", "field_expression"),
    generics=("generic_type", "generic_function", "generic_type_with_turbofish"),
    open_scopes=("module", "function"),
    decorators=("attribute_item",),
    unseen=COMMENTS,  # A semicolon decides what a block returns.
    verbatim=("raw_string_literal",),
    unbraced=("match_arm", "closure_expression"),
)
