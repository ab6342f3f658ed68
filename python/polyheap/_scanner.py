"""Lists what a source may define.

C++ has no reflection, so this reads the outline of the declarations. It only proposes names: the
compiler then says which of them exist and what they are, so a wrong guess costs nothing but time.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from ._errors import CompileError

_TOKEN = re.compile(
    r"""//(?:\\\r?\n|[^\n])* | /\*.*?\*/
      | (?P<directive>\#(?:\\\r?\n|/\*.*?\*/|[^\n])*)
      | (?P<token>(?:u8|[uUL])?R"(?P<fence>[^()\s]*)\(.*?\)(?P=fence)"
          | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
          | \.?\d(?:[eEpP][+-]|'\w|[\w.])* | \w+ | :: | -> | && | \.\.\. | \S)""",
    re.DOTALL | re.VERBOSE,
)
_INCLUDE = re.compile(r'#\s*include\s*(?:"([^"\n]+)"|<([^>\n]+)>)')
_KERNEL_MACRO = re.compile(r"#\s*define\s+(\w+).*__global__", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CLASS_KEYS = ("class", "struct", "union")

# Words whose parentheses are no parameter list.
_SPECIFIERS = re.compile(
    r"__\w+__|alignas|decltype|explicit|noexcept|static_assert|throw|POLYHEAP_DESCRIBE"
)
_KEYWORDS = re.compile(r"auto|bool|char|const|double|float|int|long|short|(un)?signed|void")


@dataclass(frozen=True)
class _Group:
    """What is between two brackets."""

    opener: str
    items: list["_Item"]


_Item = str | _Group


@dataclass(frozen=True)
class Text:
    """Code that is valid inside a namespace."""

    code: str
    namespace: tuple[str, ...] = ()


@dataclass(frozen=True)
class Function:
    name: Text
    parameters: Text | None  # unknown for the instance of a template
    is_kernel: bool


@dataclass
class Outline:
    types: list[Text] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    methods: dict[str, int] = field(default_factory=dict)  # with the most parameters seen
    # By method name, and by "" for constructors: lists that their length does not tell apart.
    overloads: dict[str, list[Text]] = field(default_factory=dict)
    files: dict[Path, str] = field(default_factory=dict)  # the user's headers


@dataclass(frozen=True)
class _Scope:
    namespace: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    nested: dict[str, str] = field(default_factory=dict)  # full names of the classes' own types
    template_words: frozenset[str] = frozenset()
    reachable: bool = True

    def qualify(self, name: str) -> str:
        return "::".join((*self.namespace, *self.classes, name))

    def text(self, words: Sequence[str]) -> Text:
        spelt = (
            word if before == "::" else self.nested.get(word, word)
            for before, word in pairwise(["", *words])
        )
        return Text(" ".join(spelt), self.namespace)


def read_source(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")


def _flatten(items: Sequence[_Item]) -> Iterator[str]:
    for item in items:
        if isinstance(item, str):
            yield item
        else:
            yield item.opener
            yield from _flatten(item.items)
            yield _CLOSERS[item.opener]


def _is_group(item: _Item, opener: str) -> bool:
    return isinstance(item, _Group) and item.opener == opener


def _is_word(item: _Item) -> bool:
    return isinstance(item, str) and item.isidentifier()


def _after_angles(items: Sequence[_Item], start: int) -> int:
    """The index after the `>` that closes the `<` at `start`."""
    depth = 0
    for index in range(start, len(items)):
        depth += (items[index] == "<") - (items[index] == ">")
        if depth == 0 or items[index] == ";":
            return index + 1
    return len(items)


def _before(items: Sequence[_Item], *stops: str) -> Sequence[_Item]:
    return items[: next((i for i, item in enumerate(items) if item in stops), len(items))]


def _without_specifiers(head: Sequence[_Item]) -> list[_Item]:
    kept: list[_Item] = []
    for item in head:
        if _is_group(item, "(") and kept and _SPECIFIERS.fullmatch(str(kept[-1])):
            kept.pop()
        elif not _is_group(item, "["):
            kept.append(item)
    return kept


def _parameters(group: _Group) -> tuple[list[list[str]], int]:
    """Each parameter without its default, and how many have none."""
    pieces: list[list[_Item]] = [[]]
    depth = 0
    for item in group.items:
        depth = max(0, depth + (item == "<") - (item == ">"))
        if item == "," and depth == 0:
            pieces.append([])
        else:
            pieces[-1].append(item)
    pieces = [piece for piece in pieces if piece not in ([], ["void"])]
    required = sum("=" not in piece for piece in pieces)
    return [list(_flatten(_before(piece, "="))) for piece in pieces], required


def _joined(parameters: Sequence[list[str]]) -> list[str]:
    return [word for parameter in parameters for word in (",", *parameter)][1:]


class _Scanner:
    def __init__(self, include_dirs: Sequence[Path]) -> None:
        self.outline = Outline()
        self.include_dirs = include_dirs
        self.kernel_words = {"__global__"}
        # By unqualified name: the full name, and "type", "function" or "kernel".
        self.templates = {"class_data": ("polyheap::class_data", "type")}
        self.seen_lists: dict[tuple[str, str, int], list[Text]] = {}

    def tokens(self, text: str, folder: Path | None) -> Iterator[str]:
        for match in _TOKEN.finditer(text):
            if match["token"]:
                yield match["token"]
            elif macro := _KERNEL_MACRO.match(match["directive"] or ""):
                self.kernel_words.add(macro[1])
            elif include := _INCLUDE.match(match["directive"] or ""):
                beside = [folder] if folder and include[1] else []
                yield from self.include(include[1] or include[2], [*beside, *self.include_dirs])

    def include(self, name: str, folders: Sequence[Path]) -> Iterator[str]:
        path = next(((at / name).resolve() for at in folders if (at / name).is_file()), None)
        if path is not None and path not in self.outline.files:
            self.outline.files[path] = read_source(path)
            yield from self.tokens(self.outline.files[path], path.parent)

    def nest(self, text: str) -> list[_Item]:
        open_groups = [_Group("", [])]
        for token in self.tokens(text, None):
            if token in _CLOSERS:
                group = _Group(token, [])
                open_groups[-1].items.append(group)
                open_groups.append(group)
            elif token == _CLOSERS.get(open_groups[-1].opener):
                open_groups.pop()
            else:
                open_groups[-1].items.append(token)
        return open_groups[0].items

    def declarations(self, items: Sequence[_Item], scope: _Scope, public: bool = True) -> None:
        head: list[_Item] = []
        for item in items:
            if item == ":" and head and head[-1] in ("public", "protected", "private"):
                public, head = head[-1] == "public", []
            elif item == ";" or _is_group(item, "{"):
                body = item.items if isinstance(item, _Group) else None
                self.declaration(head, body, replace(scope, reachable=scope.reachable and public))
                head = []
            else:
                head.append(item)

    def declaration(self, whole: list[_Item], body: list[_Item] | None, scope: _Scope) -> None:
        head = _without_specifiers(whole)
        is_template = head[:2] == ["template", "<"] and head[2:3] != [">"]
        if is_template:
            end = _after_angles(head, 1)
            names = {str(a) for a, b in pairwise(head[:end]) if b in (",", ">", "=")}
            scope = replace(scope, template_words=scope.template_words | names)
            head = head[end:]

        if body is not None and "namespace" in head:
            path = [str(word) for word in head if _is_word(word)]
            inner = tuple(word for word in path if word not in ("inline", "namespace"))
            self.declarations(body, replace(scope, namespace=scope.namespace + inner))
            return
        if body is not None and head[-2:] == ["extern", '"C"']:
            self.declarations(body, scope)
            return

        declarator = _before(head, ":", "=", "->")
        if "friend" in head or "operator" in head:
            pass
        elif "using" in head or "typedef" in head or "enum" in head:
            self.alias(head, declarator, scope, is_template)
        elif body is not None and self.class_(declarator, body, scope, is_template):
            body = None
        else:
            self.function(declarator, body is not None, scope, is_template)
        self.instances(list(_flatten([*head, *(body or [])])), scope)

    def add_type(self, name: str, scope: _Scope, is_template: bool) -> None:
        if scope.classes:
            scope.nested[name] = scope.qualify(name)
        if is_template:
            self.templates[name] = (scope.qualify(name), "type")
        elif scope.reachable and not scope.template_words:
            self.outline.types.append(Text(scope.qualify(name)))

    def alias(
        self, head: list[_Item], declarator: Sequence[_Item], scope: _Scope, is_template: bool
    ) -> None:
        if ("using" not in head or "=" in head) and _is_word(name := declarator[-1]):
            if "enum" in head:
                scope = replace(scope, reachable=False)
            if name != "enum":
                self.add_type(str(name), scope, is_template)

    def class_(
        self, declarator: Sequence[_Item], body: list[_Item], scope: _Scope, is_template: bool
    ) -> bool:
        words = [item for item in _before(declarator, "<") if item != "final"]
        if declarator[:3] == ["template", "<", ">"]:
            return self.class_(declarator[3:], body, scope, is_template=True)
        keys = [word for word in words if word in _CLASS_KEYS]
        if not keys or not _is_word(words[-1]) or words[-1] in _CLASS_KEYS:
            return False
        name = str(words[-1])
        self.add_type(name, scope, is_template)
        inner = replace(scope, classes=(*scope.classes, name), nested=dict(scope.nested))
        if is_template:
            inner = replace(inner, template_words=inner.template_words | {name})
        self.declarations(body, inner, public=keys[-1] != "class")
        return True

    def function(
        self, declarator: Sequence[_Item], defined: bool, scope: _Scope, is_template: bool
    ) -> None:
        declarator = _before(declarator, "requires") or declarator
        found = [
            (before, str(name), group)
            for before, name, group in zip(
                ["", *declarator], declarator, declarator[1:], strict=False
            )
            if _is_word(name) and isinstance(group, _Group) and not _KEYWORDS.fullmatch(str(name))
        ]
        if not found or found[-1][0] in ("~", "::"):
            return
        _, name, group = found[-1]
        parameters, required = _parameters(group)
        is_kernel = any(word in declarator for word in self.kernel_words)
        if scope.classes and "static" not in declarator:
            self.member("" if name == scope.classes[-1] else name, parameters, required, scope)
        elif is_template:
            self.templates[name] = (scope.qualify(name), "kernel" if is_kernel else "function")
        elif (defined or scope.classes) and scope.reachable and not scope.template_words:
            listed = scope.text(_joined(parameters))
            self.outline.functions.append(Function(Text(scope.qualify(name)), listed, is_kernel))

    def member(self, name: str, parameters: list[list[str]], required: int, scope: _Scope) -> None:
        if name:
            self.outline.methods[name] = max(len(parameters), self.outline.methods.get(name, 0))
        for count in range(max(required, 1), len(parameters) + 1):
            words = _joined(parameters[:count])
            if scope.template_words.isdisjoint(words):
                rivals = self.seen_lists.setdefault((scope.qualify(""), name, count), [])
                rivals.append(scope.text(words))
                if len(rivals) > 1:
                    self.outline.overloads.setdefault(name, []).extend(rivals)

    def instances(self, words: list[str], scope: _Scope) -> None:
        """Proposes each instance of a template that the source spells out."""
        for index, (name, following) in enumerate(pairwise(words)):
            if name in self.templates and following == "<":
                arguments = words[index + 1 : _after_angles(words, index + 1)]
                if arguments[-1] == ">" and scope.template_words.isdisjoint(arguments):
                    full, kind = self.templates[name]
                    listed = scope.text(arguments)
                    self.propose(replace(listed, code=full + listed.code), kind)

    def propose(self, name: Text, kind: str) -> None:
        if kind == "type":
            self.outline.types.append(name)
        else:
            self.outline.functions.append(Function(name, None, kind == "kernel"))

    def extra(self, name: str) -> None:
        """Proposes a name that the user gave as all that it could be."""
        last = name.partition("<")[0].rpartition(":")[2].strip()
        if "<" in name and last in self.templates:
            self.propose(Text(name), self.templates[last][1])
        else:
            self.propose(Text(name), "type")
            self.propose(Text(name), "function")
            self.outline.methods.setdefault(last, 16)


def scan(text: str, include_dirs: Sequence[Path], names: Sequence[str]) -> Outline:
    """Outlines a source, with the headers that it includes from these folders."""
    scanner = _Scanner(include_dirs)
    try:
        scanner.declarations(scanner.nest(text), _Scope())
    except RecursionError:
        raise CompileError("The source nests its brackets or headers too deeply.") from None
    for name in names:
        scanner.extra(name)
    return scanner.outline
