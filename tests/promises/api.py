"""The Python API as subjects. A class that is not exported is known only by the way that leads to it."""

import ast
import collections.abc
import inspect
import json
import sys
import textwrap
import types
import typing
from functools import cache, cached_property

_DUNDERS = {"__call__", "__contains__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__"}
_EMPTY = inspect.Parameter.empty


def python_api(*modules):
    walk = _Walk(modules)
    for module in modules:
        for name in module.__all__:
            walk.member(f"python {module.__name__}.{name}", getattr(module, name), ())
    return walk.found


@cache
def _names_of(module):
    """A module's names, with those that it imports only for the type checker."""
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            exec(compile(ast.Module(node.body, []), module.__name__, "exec"), names)
    return names


def _names_around(thing):
    return _names_of(sys.modules[thing.__module__])


def _hints(owner):
    return typing.get_type_hints(owner, _names_around(owner))


def _set_on_self(cls):
    """The types of the public attributes that `__init__` sets, where the assignment tells."""
    if not inspect.isfunction(init := vars(cls).get("__init__")) or init.__code__.co_filename.startswith("<"):
        return {}
    names, found = _names_around(cls) | _hints(init), {}
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(init)))):
        if isinstance(node, ast.AnnAssign) and ast.unparse(node.target).startswith("self."):
            found[node.target.attr] = eval(ast.unparse(node.annotation), _names_around(cls))
        elif isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            is_pairs = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            for one, given in zip(target.elts, value.elts, strict=True) if is_pairs else [(target, value)]:
                if isinstance(one, ast.Attribute) and ast.unparse(one.value) == "self":
                    hint = names.get(ast.unparse(getattr(given, "func", given)), typing.Any)
                    found[one.attr] = typing.Any if inspect.isroutine(hint) else hint
    return found


def _literal(value):
    """Sets and objects have no spelling that stays the same."""
    return json.dumps(
        value, default=lambda one: dict(one) if isinstance(one, collections.abc.Mapping) else "…"
    )


class _Walk:
    def __init__(self, modules):
        self.found, self._package = {}, modules[0].__name__
        exports = [(f"{one.__name__}.{name}", getattr(one, name)) for one in modules for name in one.__all__]
        self._exported = {one: name for name, one in exports if inspect.isclass(one)}

    def member(self, subject, thing, way):
        if inspect.isclass(thing):
            bases = [
                self._exported.get(one, one.__name__) for one in thing.__mro__[1:] if not self._is_hidden(one)
            ]
            needs = sorted(getattr(thing, "__abstractmethods__", ()))
            self.found[subject] = {
                "is": "class",
                "has": sorted({*bases} - {"object", "Generic"}),
                "needs": needs,
            }
            self._constructor(subject, thing)
            self._members(subject, thing, way)
        elif inspect.isfunction(thing):
            self._function(subject, inspect.signature(thing), _hints(thing), way)
        else:
            self._gives(subject, type(thing), way)

    def _is_ours(self, cls):
        return cls.__module__.partition(".")[0] == self._package

    def _is_hidden(self, cls):
        return self._is_ours(cls) and cls not in self._exported

    def _constructor(self, subject, cls):
        """A class that is built from hidden parts is only handed out."""
        if hasattr(cls, "_fields") or hasattr(cls, "__dataclass_fields__"):
            signature, hints = inspect.signature(cls), _hints(cls)
        elif inspect.isfunction(cls.__init__):
            signature, hints = inspect.signature(types.MethodType(cls.__init__, cls)), _hints(cls.__init__)
        else:
            return
        hidden = []
        for name, parameter in signature.parameters.items():
            self._spelled(hints.get(name, _EMPTY), hidden if parameter.default is _EMPTY else [])
        if not hidden:
            self._function(subject, signature, hints | {"return": None}, ())

    def _members(self, subject, cls, way):
        members = {}
        for base in filter(self._is_ours, reversed(cls.__mro__)):
            own = {name: one for name, one in vars(base).items() if name not in getattr(base, "_fields", ())}
            members |= {name: (one, None) for name, one in own.items()}
            members |= {name: (None, hint) for name, hint in (_set_on_self(base) | _hints(base)).items()}
        for name, (one, hint) in members.items():
            inner, at = getattr(one, "__func__", one), f"{subject}.{name}"
            if name.startswith("_") and name not in _DUNDERS:
                continue
            if isinstance(one, property | cached_property):
                hint = _hints(one.fget if isinstance(one, property) else one.func).get("return", _EMPTY)
            if hint is not None:
                self._gives(at, hint, way)
            elif inspect.isfunction(inner):
                bound = inner if isinstance(one, staticmethod) else types.MethodType(inner, cls)
                self._function(at, inspect.signature(bound), _hints(inspect.unwrap(inner)), way)
            else:
                self._gives(at, type(one), way)

    def _function(self, subject, signature, hints, way):
        given = signature.parameters.values()
        named = [one for one in given if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        self._gives(f"{subject}()", hints.get("return", _EMPTY), way)
        self.found[f"{subject}()"] |= {
            "order": [one.name for one in named if one.kind != one.KEYWORD_ONLY],
            "needs": [one.name for one in named if one.default is _EMPTY],
        }
        for one in given:
            name = {one.VAR_POSITIONAL: "*", one.VAR_KEYWORD: "**"}.get(one.kind, one.name)
            entry = self.found[f"{subject}({name})"] = {
                "takes": self._spelled(hints.get(one.name, _EMPTY), [])
            }
            entry |= {"is": "keyword"} if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) else {}
            entry |= {} if one.default is _EMPTY else {"default": _literal(one.default)}

    def _gives(self, subject, hint, way):
        hidden = []
        self.found[subject] = {"gives": self._spelled(hint, hidden)}
        for cls in hidden:
            if cls not in way:
                self._members(subject, cls, (*way, cls))

    def _spelled(self, hint, hidden):
        """A type's alternatives, the same on every Python. Hidden classes are `record`, and are collected."""
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin in (typing.Union, types.UnionType, typing.ClassVar, typing.Final):
            return sorted({word for one in arguments for word in self._spelled(one, hidden)})
        if origin is typing.Literal:
            return sorted(map(json.dumps, arguments))
        if isinstance(hint, list):
            return [f"[{', '.join('|'.join(self._spelled(one, hidden)) for one in hint)}]"]
        if origin:
            origin = list if inspect.isclass(origin) and issubclass(origin, list) else origin
            return [self._spelled(origin, hidden)[0] + self._spelled([*arguments], hidden)[0]]
        if not inspect.isclass(hint) or hint in (_EMPTY, typing.Any, object, types.NoneType):
            return [{None: "None", types.NoneType: "None", ...: "...", typing.Self: "Self"}.get(hint, "any")]
        if self._is_hidden(hint):
            hidden.append(hint)
            return ["record"]
        return [self._exported.get(hint, hint.__name__)]
