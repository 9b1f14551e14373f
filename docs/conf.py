"""Sphinx's settings for the manual, which `make docs` builds."""

from pygments.lexers import PythonLexer
from sphinx.highlighting import lexers

import attractorlab
from attractorlab.reference import reference_tables

project = "attractorlab"
release = attractorlab.__version__
html_title = f"attractorlab {release}"
html_theme = "furo"
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["manual.css"]

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "sphinxarg.ext",
]
exclude_patterns = ["_build"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
napoleon_use_ivar = True
# scikit-learn adds these to every estimator.
_FROM_SKLEARN = [
    "set_output",
    "get_metadata_routing",
    *(f"set_{name}_request" for name in ("fit", "score", "predict")),
]
_NOT_OUR_BASES = "BaseEstimator, ClassifierMixin, TransformerMixin, OutlierMixin, ValueError"
autodoc_default_options = {
    "exclude-members": ", ".join(_FROM_SKLEARN),
    "inherited-members": _NOT_OUR_BASES,
}
default_role = "literal"
smartquotes = False  # which would make a dash of an option's two hyphens
lexers["snakemake"] = PythonLexer()

nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 600  # the first call after an install compiles the kernels
nb_merge_streams = True


def _add_config_keys(app, page, source):
    if page == "config":
        source[0] += f"\n{reference_tables()}"


def setup(app):
    app.connect("source-read", _add_config_keys)
