"""R's grammar for expressions: text to a tree."""

import re
from dataclasses import dataclass
from typing import NamedTuple, NoReturn


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class String:
    value: str


@dataclass(frozen=True)
class Keyword:
    word: str


@dataclass(frozen=True)
class Call:
    """A function or an operator; parentheses are the function ``(``, as in R."""

    function: str
    arguments: tuple["Node", ...]
    names: tuple[str | None, ...] = ()  # empty for an operator
    package: str = ""


Node = Name | Number | String | Keyword | Call

KEYWORDS = ("TRUE", "FALSE", "NA", "NULL", "Inf", "NaN")
_SPECIAL = 8  # the precedence of %in% and its like
_BINARY = {
    "~": 1,
    "|": 2,
    "||": 2,
    "&": 3,
    "&&": 3,
    "+": 6,
    "-": 6,
    "*": 7,
    "/": 7,
    ":": 9,
    "^": 11,
}
_BINARY |= dict.fromkeys(["<", ">", "<=", ">=", "==", "!="], 5)
_UNARY = {"~": 1, "!": 4, "+": 10, "-": 10}
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    | (?P<name>[\w.]+)
    | (?P<quoted>`(?:[^`\\]|\\.)+`)
    | (?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<comment>\#[^\n]*)
    | (?P<symbol>%[^%]*%|::|\*\*|&&|\|\||[<>=!]=|<-|\S)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_ADVICE = {
    "$": "Name the column alone: it is looked up in the data.",
    "[": "Indexing is not supported: select rows and columns before the call.",
    "\N{MINUS SIGN}": "Write a plain hyphen for minus.",
    "=": "Write == to compare.",
    "<-": "Write `< -`, with a space, to compare with a negative number.",
}


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


def parse(text: str) -> Node:
    """The tree of one R expression."""
    parser = _Parser(text)
    tree = parser.expression(0)
    parser.expect("")
    return tree


def is_operator(node: Node, *symbols: str) -> bool:
    """Whether ``node`` applies an operator, and if ``symbols`` are given, one of them."""
    if not isinstance(node, Call) or len(node.names) == len(node.arguments):
        return False
    return not symbols or node.function in symbols


def names_in(node: Node) -> list[str]:
    """The variables that an expression mentions, from left to right."""
    if isinstance(node, Call):
        return [name for argument in node.arguments for name in names_in(argument)]
    return [node.name] if isinstance(node, Name) else []


class _Parser:
    """Precedence climbing over a stack of tokens."""

    def __init__(self, text: str) -> None:
        self.text = text
        matches = _TOKEN.finditer(text.rstrip())
        found = [(str(match.lastgroup), match) for match in matches if not match["comment"]]
        self.tokens = [_Token("end", "", len(text))]
        self.tokens += [_Token(kind, match[kind], match.start(kind)) for kind, match in found[::-1]]

    def accept(self, text: str) -> bool:
        return self.tokens[-1].text == text and bool(self.tokens.pop())

    def expect(self, text: str) -> None:
        if not self.accept(text):
            self.fail(self.tokens[-1])

    def fail(self, token: _Token) -> NoReturn:
        what = f"{token.text!r} at character {token.position + 1}" if token.text else "end"
        advice = _ADVICE.get(token.text, "Put `backticks` around a name with spaces or symbols.")
        raise ValueError(f"formula: unexpected {what} of {self.text!r}. {advice}")

    def expression(self, floor: int) -> Node:
        """The longest expression whose operators bind tighter than ``floor``."""
        left = self.operand()
        while True:
            token = self.tokens[-1]
            symbol = "^" if token.text == "**" else token.text
            special = len(symbol) > 1 and symbol[0] == "%"
            precedence = _SPECIAL if special else _BINARY.get(symbol, 0)
            if precedence <= floor:
                return left
            if precedence == _BINARY["<"] and is_operator(left, "<", ">", "<=", ">=", "==", "!="):
                raise ValueError(f"formula: join comparisons with & or |; got {self.text!r}")
            self.tokens.pop()
            left = Call(symbol, (left, self.expression(precedence - (symbol == "^"))))

    def operand(self) -> Node:
        token = self.tokens.pop()
        if token.kind == "number":
            return Number(float(token.text.rstrip("L")))
        if token.kind == "string":
            return String(_unquoted(token))
        if token.text in KEYWORDS:
            return Keyword(token.text)
        if token.kind in ("name", "quoted"):
            if self.accept("::"):
                function = self.tokens.pop()
                if function.kind != "name":
                    self.fail(function)
                self.expect("(")
                return self.call(function.text, package=token.text)
            return self.call(_unquoted(token)) if self.accept("(") else Name(_unquoted(token))
        if token.text in _UNARY:
            return Call(token.text, (self.expression(_UNARY[token.text]),))
        if token.text != "(":
            self.fail(token)
        inner = self.expression(0)
        self.expect(")")
        return Call("(", (inner,))

    def call(self, function: str, package: str = "") -> Call:
        arguments: list[Node] = []
        names: list[str | None] = []
        while not self.accept(")"):
            if arguments:
                self.expect(",")
            named = len(self.tokens) > 2 and self.tokens[-2].text == "="
            names.append(_unquoted(self.tokens.pop()) if named else None)
            if named:
                self.expect("=")
            arguments.append(self.expression(0))
        return Call(function, tuple(arguments), tuple(names), package)


def _unquoted(token: _Token) -> str:
    if token.kind not in ("quoted", "string"):
        return token.text
    return re.sub(
        r"\\(?:u([0-9a-fA-F]{4})|(.))",
        lambda escape: chr(int(escape[1], 16)) if escape[1] else _ESCAPES.get(escape[2], escape[2]),
        token.text[1:-1],
    )
