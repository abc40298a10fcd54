"""import-linter checks the packages. This checks every single module."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_is_part_of_an_import_circle():
    """Imports inside functions and for the type checker count too."""
    graph = grimp.build_graph("duetbench", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules)
