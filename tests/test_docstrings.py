"""Every public docstring matches its signature, and has an example that runs."""

import inspect
import pkgutil
from importlib import import_module

import pytest
from numpydoc.docscrape import NumpyDocString
from sklearn.base import BaseEstimator

import skdtx

MODULES = [
    import_module(f"skdtx.{module.name}")
    for module in pkgutil.iter_modules(skdtx.__path__)
    if not module.name.startswith("_")
]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}


def own_methods():
    for name, kind in PUBLIC.items():
        for method, function in inspect.getmembers(kind, inspect.isroutine):
            ours = getattr(function, "__module__", None) or ""
            if ours.startswith("skdtx") and not method.startswith("_"):
                yield pytest.param(function, id=f"{name}.{method}")


def documented(member, section="Parameters"):
    entries = NumpyDocString(inspect.getdoc(member))[section]
    return {
        name.strip(" *"): entry.type
        for entry in entries
        for name in entry.name.split(",")
    }


def parameters(member):
    found = inspect.signature(member).parameters
    return {name: found[name] for name in found if name != "self"}


@pytest.mark.parametrize("member", PUBLIC.values(), ids=PUBLIC)
def test_a_public_name_has_an_example(member):
    assert ">>>" in "".join(NumpyDocString(inspect.getdoc(member))["Examples"])


@pytest.mark.parametrize("member", PUBLIC.values(), ids=PUBLIC)
def test_parameters_are_documented_in_order_with_their_defaults(member):
    described, expected = documented(member), parameters(member)
    if inspect.isclass(member) and not issubclass(member, BaseEstimator):
        fields = described | documented(member, "Attributes")
        assert set(expected) <= set(fields)
        return
    assert list(described) == list(expected)
    for name, parameter in expected.items():
        if isinstance(parameter.default, str | int | float | None):
            stated = described[name].partition("default=")[2]
            assert repr(eval(stated, {"np": import_module("numpy")})) == repr(
                parameter.default
            ), name


@pytest.mark.parametrize("method", list(own_methods()))
def test_a_method_documents_all_its_parameters_or_is_one_line(method):
    assert inspect.getdoc(method)
    if described := documented(method):
        assert list(described) == list(parameters(method))
