"""Read a TOML or JSON file into a schema, with errors that say where."""

import json
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from refops_conformance.graph import UsageError

FORMAT = 1
MOST_BYTES = 2**28

_T = TypeVar("_T")


def read_document(path: Path) -> Any:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UsageError(f"{path}: the file is larger than the limit of {MOST_BYTES >> 20} MB")
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text) if path.suffix.lower() == ".json" else tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise UsageError(f"{path}: the brackets are nested too deeply") from None
    except ValueError as error:
        raise UsageError(f"{path}: {error}") from None


def read_versioned(path: Path, newest: int = FORMAT) -> dict[str, Any]:
    return versioned(read_document(path), path, newest)


def versioned(document: Any, path: Path, newest: int = FORMAT) -> dict[str, Any]:
    """Return a document's top table, whose format this release must know."""
    document = lower_keys(document, str(path))
    if not isinstance(document, dict) or "format" not in document:
        raise UsageError(f"{path}: the key `format` is missing; begin with format = {newest}")
    known = [str(number) for number in range(1, newest + 1)]
    if str(document["format"]) not in known:
        raise UsageError(
            f"{path}: format is {document['format']!r}; "
            f"this release of refops reads {' and '.join(known)}"
        )
    return document | {"format": int(document["format"])}


def toml_value(value: Any) -> str:
    """JSON's strings, booleans and lists are TOML too, but for a raw DEL."""
    if (
        isinstance(value, list)
        and len(value) > 1
        and (isinstance(value[0], list) or " " in value[0])
    ):
        return "[\n" + "".join(f"    {toml_value(row)},\n" for row in value) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def lower_keys(table: Any, where: str) -> Any:
    """Return a table whose own keys are in lower case, and anything else as it is."""
    if not isinstance(table, dict):
        return table
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise UsageError(f"{where}: a key is given twice, in different letter case")
    return lowered


def convert(table: Any, schema: type[_T], where: str) -> _T:
    try:
        return msgspec.convert(lower_keys(table, where), schema)
    except UnicodeEncodeError as error:
        raise UsageError(f"{where}: {error.object!a} is not valid Unicode") from None
    except msgspec.ValidationError as error:
        message = str(error).replace("Object contains unknown field", "unknown key")
        message = message.replace("Object missing required field", "missing key")
        if "unknown key" in message and " - at " not in message:
            fields = msgspec.structs.fields(schema)  # type: ignore[arg-type]
            message += f"; the keys are {', '.join(field.encode_name for field in fields)}"
        raise UsageError(f"{where}: {message.replace(' - at `$.', ' at key `')}") from None


def one_of(name: str, allowed: Any, what: str, where: str) -> str:
    """Return the allowed name that `name` spells, in any letter case."""
    for candidate in allowed:
        if candidate.lower() == name.strip().lower():
            return str(candidate)
    raise UsageError(f"{where}: unknown {what} {name!r}; use one of {', '.join(allowed)}")
