"""Where the names and the rows are in a text table, judged from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from phatz.errors import Refusal
from phatz.tables.ids import is_id_name
from phatz.tables.numbers import is_blank, is_number

#: In order of preference. A space stands for any run of white space.
DELIMITERS = "\t;|, "
_SEXTRACTOR = re.compile(r"#\s*(\d+)\s+([A-Za-z]\S*)")
#: LePhare follows each name with its column's number, or a vector's with its first and last.
_LEPHARE = re.compile(r"([A-Za-z]\w*+)(?:\(\)\s*+|\s++)(\d++)(?:[-\s]++\d++)?[\s,]*+")
_BPZ_GRID = re.compile(r"#\s*ID\s+p_bayes\(z\)\s+where z=arange\(([\d.]+),([\d.]+),([\d.]+)\)")
_FIELD_WORD = re.compile(r"z|z[_a-z].*|.*redshift.*|.*(mag|flux).*|.*_err", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    delimiter: str
    #: Lines before the first row.
    skip: int
    #: The line of names, which recurs where files were joined end to end.
    header: str | None = None


def is_row(line: str) -> bool:
    """Whether a line holds values: it is neither a comment nor blank."""
    start = line.lstrip(' \t,;|"')
    return bool(start) and (start[0] != "#" or start.startswith(("#N/A", "#NUM!", "#DIV/0!", "#VALUE!")))


def split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = single_spaced(line)
    if '"' not in line:
        return [field.strip() for field in line.split(delimiter)] if line else []
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        # Under the wrong delimiter, a wide row is one field, and over the limit of the csv module.
        return [line]


def single_spaced(line: str) -> str:
    """A row of whitespace columns with one space between them, and without any comment at its end."""
    return " ".join(line.partition(" # ")[0].split())


def find_layout(lines: Sequence[str], source: str) -> Layout:
    content = [index for index, line in enumerate(lines) if is_row(line)]
    if not content:
        raise Refusal(f"{source} is empty: it has no rows. Write it again.")
    delimiter, body = find_delimiter([lines[index] for index in content[-40:]])
    count = len(body[0])
    numeric = [at for at in range(count) if 2 * sum(is_number(row[at]) for row in body) >= len(body)]

    before: dict[int, list[str]] = {}
    for first in content:
        fields = split(lines[first], delimiter)
        if not _is_wordy(fields) and len(fields) == count:
            if all(is_number(fields[at]) or is_blank(fields[at]) for at in numeric):
                break
        elif len(fields) == count and not numeric and before:
            break
        before[first] = fields
    else:
        raise Refusal(f"{source} has no rows of numbers: it is empty, or not a table. Is it the right file?")

    wordy = {index: fields for index, fields in before.items() if _is_wordy(fields)}
    comments = {index: _names_in(lines[index], delimiter) for index in range(first) if lines[index].lstrip()[:1] == "#"}
    remarks = [lines[index].strip() for index in comments]
    if names := _numbered_names(remarks, count) or _lephare_names(remarks, count) or _bpz_names(remarks, count):
        return Layout(names, delimiter, content[0])
    for names in comments.values():
        # LePhare ends each row with whatever its input had after the photometry, which may be nothing.
        if names[-1:] == ["STRING_INPUT"] and len(names) <= count + 1:
            names[-1:] = [f"STRING_INPUT{index or ''}" for index in range(count + 1 - len(names))]
    fitting = {index: fields for index, fields in (comments | wordy).items() if len(fields) == count}
    candidates = [index for index, names in fitting.items() if index in wordy or count > 2 or _are_known(names)]
    if candidates:
        header = max(candidates, key=lambda at: (_familiarity(fitting[at]), at in wordy, at))
        may_be_decimal = delimiter == "," and not any("." in field for row in body for field in row)
        if may_be_decimal and "," not in lines[header] and re.search(r"\w[;\t]+\w", lines[header]):
            raise Refusal(
                f"{source}: the header on line {header + 1} is not separated by commas, so those in the rows may be "
                "decimal commas. Separate the header and the rows in the same way."
            )
        # A line of units or dashes may follow the names.
        skip = min(index for index in content if index > header and index not in wordy)
        return Layout(fitting[header], delimiter, skip, lines[header])
    for index, names in sorted((comments | wordy).items(), reverse=True):
        if names and (_is_a_header(names) or (index in wordy and (count != 2 or _are_known(names)))):
            raise Refusal(
                f"{source}: the header on line {index + 1} has {len(names)} names, but the rows have {count} fields. "
                "Give each column one name."
            )
    skip = min(index for index in content if index not in wordy)
    if count > 2:
        raise Refusal(f"{source} has {count} columns and no header. Add a first line that names them.")
    return Layout(["id", "redshift"][:count], delimiter, skip)


def find_delimiter(lines: Sequence[str]) -> tuple[str, list[list[str]]]:
    """The delimiter, and the rows that have the usual number of fields under it."""
    options = []
    for delimiter in DELIMITERS:
        rows = [split(line, delimiter) for line in lines if delimiter == " " or delimiter in line]
        rows = [row for row in rows if not _is_wordy(row)] or rows
        if rows:
            count, times = Counter(len(row) for row in reversed(rows)).most_common(1)[0]
            usual = [row for row in rows if len(row) == count]
            if count > 1 and (2 * times >= len(lines) or (len(lines) < 10 and any(map(is_number, usual[0])))):
                options.append((delimiter, usual))
    for delimiter, rows in sorted(options, key=lambda option: -len(option[1])):
        if all(is_number(field) or is_blank(field) for row in rows for field in row):
            return delimiter, rows
    return options[0] if options else ("\t", [[line.strip()] for line in lines])


def _is_wordy(fields: Sequence[str]) -> bool:
    """Whether these can be names. Names may be redshifts, if those before the first of them include an id."""
    leading = list(takewhile(lambda field: not is_number(field), fields))
    rest = fields[len(leading) :]
    if not rest:
        return True
    ids = [field for field in leading if is_id_name(field) and not any(map(str.isdigit, field))]
    # A title such as "Results by id 2027" has no run of redshifts.
    return fields[0] in ids or (bool(ids) and sum(map(is_number, rest)) >= 3)


def _names_in(comment: str, delimiter: str) -> list[str]:
    text = comment.lstrip("# \t")
    return split(text, next((mark for mark in (delimiter, ",", ";") if mark in text), " "))


def _familiarity(names: Sequence[str]) -> int:
    """How much a line looks like the header of a catalogue rather than a sentence."""
    return 2 * any(map(is_id_name, names)) + any(_FIELD_WORD.fullmatch(name) for name in names)


def _are_known(names: Sequence[str]) -> bool:
    """Any two words of a comment may seem to name two columns, so one must be an id, or both usual names."""
    return any(map(is_id_name, names)) or all(map(_FIELD_WORD.fullmatch, names))


def _is_a_header(names: Sequence[str]) -> bool:
    """Whether a line must be meant as names, although their number is wrong: it has an id, and is not a sentence."""
    likely = [name for name in names if _familiarity([name]) or re.search(r"[_\d]", name)]
    return is_id_name(names[0]) or (any(map(is_id_name, names)) and 2 * len(likely) > len(names))


def _numbered_names(comments: Sequence[str], count: int) -> list[str] | None:
    """SExtractor's header: a line per column, with its number from 1 or 0. A vector's later elements have no line."""
    numbered = {int(match[1]): match[2] for line in comments if (match := _SEXTRACTOR.match(line))}
    if 0 in numbered:
        numbered = {number + 1: name for number, name in numbered.items()}
    if not _numbers_fit(numbered, count):
        return None
    return [f"{name}_{place}" if place else name for name, place in _elements(numbered, count)]


def _lephare_names(comments: Sequence[str], count: int) -> list[str] | None:
    """Over one line or several. A vector's elements are numbered from 0, as in LePhare's own line for TOPCAT."""
    numbered: dict[int, str] = {}
    vectors = set()
    for text in (line.lstrip("# ") for line in comments):
        if _LEPHARE.match(text) and re.fullmatch(f"(?:{_LEPHARE.pattern})++", text):
            numbered.update((int(number), name) for name, number in _LEPHARE.findall(text))
            vectors.update(re.findall(r"\b(\w++)\(\)", text))
    if numbered.get(count + 1) == "STRING_INPUT":
        del numbered[count + 1]
    if "IDENT" not in numbered.values() or not _numbers_fit(numbered, count):
        return None
    return [f"{name}{place}" if place or name in vectors else name for name, place in _elements(numbered, count)]


def _numbers_fit(numbered: dict[int, str], count: int) -> bool:
    return len(numbered) > 1 and min(numbered) == 1 and max(numbered) <= count


def _elements(numbered: dict[int, str], count: int) -> Iterator[tuple[str, int]]:
    """For each column, the last name at or before it, and how many columns after that name it is."""
    start = 1
    for number in range(1, count + 1):
        start = number if number in numbered else start
        yield numbered[start], number - start


def _bpz_names(comments: Sequence[str], count: int) -> list[str] | None:
    """BPZ's file of PDFs states its grid in place of names. Rounding may add a node to NumPy's arange."""
    for match in filter(None, map(_BPZ_GRID.match, comments)):
        start, stop, step = map(float, match.groups())
        if abs(start + step * (count - 1) - stop) < 1.5 * step:
            return ["ID", *(f"P{start + step * node:.4f}" for node in range(count - 1))]
    return None
