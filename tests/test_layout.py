from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other():
    packages = ("accounts", "dashboard", "memory", "quoth")
    graph = grimp.build_graph(*packages, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 400  # It raises for a cycle.
