"""Lists the public surface, a line for each command, flag, route, field, key, setting and Python name.

Run it once for a release, and keep its output:

    python -m tests.releases.surface > tests/stored/VERSION-surface.txt
"""

import inspect
import os
import re

import click
import django
from django.urls import URLResolver, get_resolver

import paribus
from paribus.benchmark.toml_tables import TomlTable
from paribus.cli.main import cli
from paribus.kinds.registry import KINDS, get_kind
from tests.support.needs import ROOT

# The routes of Django's admin and of allauth belong to those projects.
OWN_VIEWS = "apps."


def public_surface():
    return {
        *python_names(),
        *commands(cli, "paribus"),
        *pages(get_resolver()),
        *api_routes(),
        *manifest_keys(),
        *settings(),
    }


def python_names():
    for name in paribus.__all__:
        yield f"python paribus.{name}"
        value = getattr(paribus, name)
        if inspect.isfunction(value):
            for position, parameter in enumerate(inspect.signature(value).parameters.values()):
                place = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at position {position}"
                yield f"python paribus.{name}({parameter.name}){place}"


def commands(command, command_line):
    """Yield a line for a click command, and for each of its arguments, flags, choices and subcommands."""
    yield f"command {command_line}"
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for number in range(len(arguments)):
        yield f"command {command_line} ARGUMENT-{number + 1}"
    for option in command.params:
        if isinstance(option, click.Option):
            for flag in (*option.opts, *option.secondary_opts):
                yield f"command {command_line} {flag}"
                for choice in getattr(option.type, "choices", ()):
                    yield f"command {command_line} {flag} {choice}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{command_line} {name}")


def pages(resolver, prefix="/"):
    for pattern in resolver.url_patterns:
        path = prefix + re.sub(r"<[^>]+>", "*", str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from pages(pattern, path)
        elif pattern.lookup_str.startswith(OWN_VIEWS):
            yield f"page {path}"


def api_routes():
    from apps.api.urls import api

    schema = api.get_openapi_schema()
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            route = f"api {method.upper()} {re.sub(r'{[^}]+}', '*', path)}"
            yield route
            for parameter in operation.get("parameters", ()):
                if parameter["in"] == "query":
                    yield f"{route} ?{parameter['name']}"
            bodies = {"sends": operation.get("requestBody", {}), **operation["responses"]}
            for label, body in bodies.items():
                for content in body.get("content", {}).values():
                    for field in fields(content["schema"], schema["components"]["schemas"]):
                        yield f"{route} {label} {field}"


def fields(schema, components):
    """Yield the dotted path of each field of a JSON schema."""
    if "$ref" in schema:
        schema = components[schema["$ref"].rpartition("/")[2]]
    for name, inner in schema.get("properties", {}).items():
        yield name
        yield from (f"{name}.{field}" for field in fields(inner, components))
    inner_schemas = [*schema.get("anyOf", ()), *schema.get("allOf", ())]
    inner_schemas += [schema.get("items"), schema.get("additionalProperties")]
    for inner in inner_schemas:
        if isinstance(inner, dict):
            yield from fields(inner, components)


def manifest_keys():
    # Getting a kind imports the models of its tables.
    for name in KINDS:
        get_kind(name)
    tables = [TomlTable]
    for table in tables:
        tables += table.__subclasses__()
        yield from (f"manifest {key}" for key in table.key_fields())


def settings():
    for folder in ("paribus", "apps"):
        for file in (ROOT / folder).rglob("*.py"):
            for name in re.findall(r"\b(?:PARIBUS_[A-Z_]*[A-Z]|[A-Z]+_URL(?=\"))", file.read_text()):
                yield f"setting {name}"


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    print("\n".join(sorted(public_surface())))
