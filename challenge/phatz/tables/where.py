"""Cuts such as `mag_i < 24 and flag == 0`: arithmetic and comparisons on columns, and nothing else."""

import ast
import io
import operator
import re
import tokenize
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from phatz.arrays import Array, Bools
from phatz.errors import Refusal
from phatz.tables.numbers import as_text, numbers

LONGEST = 1000
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.float_power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_NODES = (ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Name, ast.Load, *_OPERATORS)
#: pandas's spellings, given the precedence of the words.
_WORDS = {"&": "and", "|": "or", "~": "not", "AND": "and", "OR": "or", "NOT": "not"}
#: Text in quotes, which is left alone; or a name that Python's grammar has no room for: in back quotes, or with dots.
_ODD_NAME = re.compile(r"""('[^']*'|"[^"]*")|`([^`]+)`|(?<![\w.])([^\W\d]\w*(?:\.\w+)+)""")


class Expression:
    def __init__(self, text: str) -> None:
        self.text = text
        odd_names: dict[str, str] = {}

        def stand_in(match: re.Match[str]) -> str:
            if match[1]:
                return match[1]
            odd_names[name := f"__column_{len(odd_names)}"] = match[2] or match[3]
            return f" {name} "

        try:
            tokens = tokenize.generate_tokens(io.StringIO(_ODD_NAME.sub(stand_in, text[:LONGEST]).strip()).readline)
            self._tree = ast.parse(" ".join(_WORDS.get(t.string, t.string) for t in tokens).strip(), mode="eval").body
        except (SyntaxError, ValueError, tokenize.TokenError, RecursionError, MemoryError) as error:
            raise self._refusal("is not an expression") from error
        nodes = list(ast.walk(self._tree))
        plain = (
            isinstance(n.value, int | float | str) if isinstance(n, ast.Constant) else isinstance(n, _NODES)
            for n in nodes
        )
        if len(text) > LONGEST or len(nodes) > 300 or not all(plain):
            raise self._refusal("may only compare columns and numbers, and can call nothing")
        named = [node for node in nodes if isinstance(node, ast.Name)]
        for node in named:
            node.id = odd_names.get(node.id, node.id)
        self.names = sorted({node.id for node in named})

    def values(self, columns: Mapping[str, Array]) -> Array:
        for name in self.names:
            if name not in columns:
                raise self._refusal(f"names {name!r}, which is not among the columns ({', '.join(columns)})")
            if columns[name].ndim > 1:
                raise self._refusal(f"names {name!r}, which has several values a row")
        try:
            with np.errstate(all="ignore"):
                return np.asarray(self._value(self._tree, columns))
        except (TypeError, OverflowError) as error:
            raise self._refusal("does arithmetic on text") from error

    def mask(self, columns: Mapping[str, Array]) -> Bools:
        values = self.values(columns)
        if not values.ndim or not np.isin(values, (0, 1)).all():
            raise self._refusal("is not true or false for each row")
        return values.astype(bool)

    def _value(self, node: Any, columns: Mapping[str, Array], as_words: bool = False) -> Any:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            values = columns[node.id]
            if as_words:
                return np.array([as_text(value) for value in values])
            return values if values.dtype.kind in "ib" else numbers(values, node.id, f"The cut {self.text!r}")
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            words = any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides)
            terms = [self._value(side, columns, words) for side in sides]
            tests = (_OPERATORS[type(op)](*terms[at : at + 2]) for at, op in enumerate(node.ops))
            return reduce(np.logical_and, tests)
        function = _OPERATORS[type(node.op)]
        if isinstance(node, ast.UnaryOp):
            return function(self._value(node.operand, columns))
        operands = node.values if isinstance(node, ast.BoolOp) else [node.left, node.right]
        return reduce(function, (self._value(operand, columns) for operand in operands))

    def _refusal(self, cause: str) -> Refusal:
        return Refusal(f"The cut {self.text[:80]!r} {cause}. Write it like: mag_i < 24 and redshift > 0.2")
