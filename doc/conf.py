"""Sphinx settings. Neither the build nor the site that it makes needs a network."""

import importlib
import pkgutil
import re
from pathlib import Path

import matplotlib
from docutils import nodes
from jinja2 import Template

import skdtx

HERE = Path(__file__).parent
# The public modules in reading order, each with its pages of the guide. A module or a
# benchmark that is not listed here comes last.
GUIDES = {
    "skdtx.tree": ["trees", "method", "input", "outcomes", "effects"],
    "skdtx.criteria": ["trees", "plugins"],
    "skdtx.pruning": ["trees", "plugins"],
    "skdtx.outcomes": ["outcomes", "effects", "plugins"],
    "skdtx.preprocessing": ["preprocessing"],
    "skdtx.scorecard": ["scorecard"],
    "skdtx.ensemble": ["ensembles", "xgboost"],
    "skdtx.model_selection": ["search", "scaling"],
    "skdtx.export": ["export", "storage"],
    "skdtx.inspection": ["inspection"],
    "skdtx.plotting": ["plotting"],
    "skdtx.testing": ["plugins"],
}
BENCHMARKS = [
    "speed",
    "memory",
    "evidence",
    "trees",
    "outcomes",
    "inspection",
    "preprocessing",
    "scorecard",
    "ensembles",
    "xgboost",
    "search",
    "export",
    "dask",
]
OKABE_ITO = "#0072B2 #E69F00 #009E73 #CC79A7 #56B4E9 #D55E00 #000000 #F0E442"
# What the docstrings that we inherit from scikit-learn refer to.
SCIKIT_LEARN_PAGES = {
    "accuracy_score": "modules/model_evaluation.html#accuracy-score",
    "r2_score": "modules/model_evaluation.html#r2-score",
    "classes_": "glossary.html#term-classes_",
    "fit": "glossary.html#term-fit",
    "df_output_transform": "modules/df_output_transform.html",
    "metadata_routing": "metadata_routing.html",
    "sphx_glr_auto_examples_miscellaneous_plot_set_output.py": (
        "auto_examples/miscellaneous/plot_set_output.html"
    ),
}

project = "skdtx"
author = copyright = "The skdtx developers"
version = release = skdtx.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.mathjax",
    "sphinx.ext.viewcode",
    "myst_parser",
    "numpydoc",
    "sphinx-mathjax-offline",
    "sphinx_copybutton",
    "sphinx_design",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
default_role = "literal"
nitpicky = True
smartquotes = False  # they would spoil default="text"

html_theme = "pydata_sphinx_theme"
html_title = f"skdtx {version}"
html_static_path = ["_static"]
html_css_files = ["skdtx.css"]
html_favicon = html_logo = "_static/logo.svg"
html_show_sourcelink = False
html_sidebars = {"index": [], "install": [], "benchmarks": [], "changelog": []}
html_theme_options = {
    "logo": {"text": html_title},
    "navbar_align": "left",
    "secondary_sidebar_items": {
        "**": ["page-toc", "sg_download_links"],
        "index": [],
    },
}
copybutton_exclude = ".linenos, .gp, .go"

autodoc_member_order = "groupwise"
autodoc_typehints = "none"
autosummary_context = {"guides": GUIDES}
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": "FileNameSortKey",
    "backreferences_dir": "generated/backreferences",
    "doc_module": ("skdtx",),
    "reference_url": {"skdtx": None},
    "image_srcset": ["2x"],
    "remove_config_comments": True,
    "reset_modules": (),  # keeps the style below
    "download_all_examples": False,
    "write_computation_times": False,
}
matplotlib.rcParams.update(
    {
        "axes.prop_cycle": matplotlib.cycler(color=OKABE_ITO.split()),
        "axes.spines.right": False,
        "axes.spines.top": False,
    }
)


def in_order(names, first):
    return sorted(names, key=lambda name: ([*first, name].index(name), name))


def public_names():
    """Map each public module to its names, less those that an earlier one has."""
    found = [module.name for module in pkgutil.iter_modules(skdtx.__path__, "skdtx.")]
    public = in_order([name for name in found if "._" not in name], GUIDES)
    modules, seen = {}, set()
    for module in map(importlib.import_module, public):
        modules[module] = [name for name in module.__all__ if name not in seen]
        seen.update(module.__all__)
    return modules


def write_module_pages(app, config):
    """Give each public module a page, from which autosummary finds its names."""
    template = Template((HERE / "_templates/module.rst").read_text())
    (HERE / "generated").mkdir(exist_ok=True)
    for module, names in public_names().items():
        page = HERE / f"generated/{module.__name__}.rst"
        page.write_text(template.render(module=module, names=names))


def fill_in_lists(app, docname, source):
    """Render the two pages that list whatever the project holds."""
    if docname in ("api", "benchmarks"):
        stems = [path.stem for path in HERE.glob("benchmarks/*.inc")]
        source[0] = Template(source[0]).render(
            modules=public_names(), fragments=in_order(stems, BENCHMARKS)
        )


def add_aliases(app, env):
    """Let a link use any module that exports a name, such as ``skdtx`` itself."""
    objects, modules = env.domains["py"].objects, public_names()
    homes = {name: m.__name__ for m, names in modules.items() for name in names}
    for module in skdtx, *modules:
        for name in module.__all__:
            entry = objects[f"{homes[name]}.{name}"]._replace(aliased=True)
            objects.setdefault(f"{module.__name__}.{name}", entry)


def skip_boilerplate(app, what, name, member, skip, options):
    """Leave out scikit-learn's metadata routing, and a named tuple's bare fields."""
    routing = re.fullmatch(r"set_\w+_request|get_metadata_routing", name)
    field = str(member.__doc__).startswith("Alias for field")
    return True if routing or field else None


def link_to_scikit_learn(app, env, node, text):
    """Resolve scikit-learn's names, and its docstrings' links, with no inventory."""
    target = node["reftarget"]
    if re.fullmatch(r"sklearn\.\w+\.\w+", target):
        page = f"modules/generated/{target}.html"
    elif target in SCIKIT_LEARN_PAGES:
        page = SCIKIT_LEARN_PAGES[target]
    else:
        return None
    return nodes.reference(
        "", "", text, refuri=f"https://scikit-learn.org/stable/{page}"
    )


def setup(app):
    app.connect("config-inited", write_module_pages)
    app.connect("source-read", fill_in_lists)
    app.connect("autodoc-skip-member", skip_boilerplate)
    app.connect("env-updated", add_aliases)
    app.connect("missing-reference", link_to_scikit_learn)
