"""One type system for every dialect and language."""

import re
from functools import lru_cache
from typing import Literal

from msgspec import Struct

Kind = Literal[
    "unknown", "boolean", "integer", "decimal", "float", "text", "uuid", "binary",
    "date", "time", "timestamp", "timestamptz", "interval", "json", "array", "struct", "map",
]  # fmt: skip


class Type(Struct, frozen=True, array_like=True, gc=False):
    """`size` is an integer's or float's bits, a decimal's digits or a text's length. None means no stated limit."""

    kind: Kind = "unknown"
    text: str = ""
    size: int | None = None
    scale: int | None = None
    element: "Type | None" = None
    #: The labels of an enum, or of a union of literals, in code or in a schema.
    labels: tuple[str, ...] = ()

    @property
    def family(self) -> str:
        """Values of one family can be compared and combined without a cast."""
        return _FAMILIES.get(self.kind, self.kind)

    @property
    def known(self) -> bool:
        return self.kind != "unknown"

    def same(self, other: "Type") -> bool:
        """Whether both hold the same values, however they are spelt."""
        if (self.kind, self.size, self.scale) != (other.kind, other.size, other.scale):
            return False
        return self.element is None or other.element is None or self.element.same(other.element)

    def holds(self, other: "Type") -> bool:
        """Whether every value of `other` fits in this type. Unknown types are given the benefit of the doubt."""
        if not self.known or not other.known:
            return True
        if self.kind == other.kind == "decimal":
            if self.size is None or other.size is None:
                return self.size is None
            return (self.scale or 0) >= (other.scale or 0) and _whole_digits(self) >= _whole_digits(other)
        if self.kind == other.kind == "array":
            return self.element is None or other.element is None or self.element.holds(other.element)
        if self.kind == other.kind:
            return self.size is None or (other.size is not None and other.size <= self.size)
        if (other.kind, self.kind) == ("integer", "decimal"):
            return self.size is None or _whole_digits(self) >= _whole_digits(other)
        return (other.kind, self.kind) in _WIDENINGS

    def __str__(self) -> str:
        return self.text or self.kind


_FAMILIES = {
    "integer": "number", "decimal": "number", "float": "number",
    "date": "moment", "timestamp": "moment", "timestamptz": "moment",
}  # fmt: skip
_WIDENINGS = {
    ("integer", "float"), ("decimal", "float"),
    ("date", "timestamp"), ("date", "timestamptz"), ("timestamp", "timestamptz"),
}  # fmt: skip


def _whole_digits(number: Type) -> int:
    if number.kind == "integer":
        return len(str(2 ** ((number.size or 128) - 1)))
    return (number.size or 0) - (number.scale or 0)


UNKNOWN = Type()
BOOLEAN = Type("boolean", "boolean")
INTEGER = Type("integer", "integer", 32)
BIGINT = Type("integer", "bigint", 64)
DECIMAL = Type("decimal", "decimal")
DOUBLE = Type("float", "double", 64)
TEXT = Type("text", "text")
UUID = Type("uuid", "uuid")
DATE = Type("date", "date")
TIMESTAMP = Type("timestamp", "timestamp")
TIMESTAMPTZ = Type("timestamptz", "timestamptz")
INTERVAL = Type("interval", "interval")
JSON = Type("json", "json")
STRUCT = Type("struct", "struct")


def array_of(element: Type) -> Type:
    return Type("array", f"{element}[]" if element.known else "array", element=element)


def _names(kind: Kind, size: int | None, names: str) -> dict[str, tuple[Kind, int | None]]:
    return dict.fromkeys(names.split(","), (kind, size))


_SQL_TYPES = {
    **_names("boolean", None, "boolean,bool,bit"),
    **_names("integer", 8, "tinyint,int1,byte,utinyint,uint8"),
    **_names("integer", 16, "smallint,int2,smallserial,serial2,short,int16,usmallint,uint16,year"),
    **_names("integer", 32, "int,integer,int4,serial,serial4,mediumint,int32,uinteger,uint32,signed"),
    **_names("integer", 64, "bigint,int8,bigserial,serial8,long,int64,ubigint,uint64,unsigned"),
    **_names("integer", 128, "hugeint,uhugeint,int128,uint128,int256,uint256"),
    **_names("decimal", None, "decimal,numeric,number,dec,bignumeric,bigdecimal,money,smallmoney"),
    **_names("float", 32, "real,float4,float32"),
    **_names("float", 64, "float,double,double precision,float8,float64"),
    **_names("text", None, "text,varchar,character varying,char,character,nvarchar,nchar,ntext,string,citext,bpchar"),
    **_names("text", None, "tinytext,mediumtext,longtext,clob,varchar2,nvarchar2,fixedstring,enum,enum8,enum16"),
    **_names("uuid", None, "uuid,uniqueidentifier"),
    **_names("binary", None, "bytea,blob,binary,varbinary,bytes,tinyblob,mediumblob,longblob,image"),
    **_names("date", None, "date,date32"),
    **_names("time", None, "time,timetz,time with time zone,time without time zone"),
    **_names("timestamp", None, "timestamp,timestamp without time zone,datetime,datetime2,datetime64"),
    **_names("timestamp", None, "smalldatetime,timestamp_ntz,timestampntz"),
    **_names("timestamptz", None, "timestamptz,timestamp with time zone,timestamp with local time zone"),
    **_names("timestamptz", None, "timestamp_tz,timestamp_ltz,timestampltz,datetimeoffset"),
    **_names("interval", None, "interval"),
    **_names("json", None, "json,jsonb,variant,object,super"),
    **_names("array", None, "array,list,nested"),
    **_names("struct", None, "struct,row,record,tuple"),
    **_names("map", None, "map,hstore"),
}
# These engines have one integer type, whatever it is called.
_ONE_INTEGER = {"bigquery": 64, "sqlite": 64, "snowflake": 128}
_SNOWFLAKE_SYNONYMS: dict[str, tuple[Kind, int | None]] = {
    **{name + size: ("integer", 128) for name in ("number", "numeric", "decimal") for size in ("(38,0)", "(38)")},
    **{f"{name}(16777216)": ("text", None) for name in ("varchar", "string", "text")},
    **_names("float", 64, "real,float4"),
}
_TOO_DEEP = re.compile(r"(?:(?:array|list|nullable|lowcardinality) ?[<(] ?){32}|(?: ?\[\d*\]| array){32}")
_WRAPPED = re.compile(r"(?:nullable|lowcardinality)\((.*)\)")
_ARRAY = re.compile(r"(?:array|list) ?[<(](.*)[>)]|(.*?) ?(?:\[\d*\]| array)")
_SIZE = re.compile(r" ?\( ?(\d+)?(?: ?, ?(\d+))?[^)]*\)")


@lru_cache(maxsize=4096)
def sql_type(spelling: str, dialect: str = "") -> Type:
    """The type that a SQL type name stands for. A name that we do not know keeps its spelling."""
    text = " ".join(spelling.lower().split())
    if "dw__" in text:  # a placeholder
        return UNKNOWN
    if _TOO_DEEP.search(text):
        return Type("unknown", text[:100])
    if wrapped := _WRAPPED.fullmatch(text):
        return sql_type(wrapped[1], dialect)
    if listed := _ARRAY.fullmatch(text):
        return Type("array", text, element=sql_type(listed[1] or listed[2] or "", dialect))
    name = _SIZE.sub("", text.partition("<")[0]).removeprefix("pg_catalog.").strip()
    first = re.split(r"[ (),]", name)[0]
    kind, size = _SQL_TYPES.get(name) or _SQL_TYPES.get(first) or ("unknown", None)
    stated = _SIZE.search(text)
    if dialect == "snowflake" and text.replace(" ", "") in _SNOWFLAKE_SYNONYMS:
        kind, size = _SNOWFLAKE_SYNONYMS[text.replace(" ", "")]
    elif kind == "integer":
        size = 8 if (first, dialect) == ("int8", "clickhouse") else _ONE_INTEGER.get(dialect, size)
    elif kind == "timestamp" and first == "timestamp" and dialect in ("bigquery", "spark", "databricks"):
        kind = "timestamptz"
    elif kind in ("decimal", "text", "binary") and stated and stated[1]:
        return Type(kind, text, int(stated[1]), int(stated[2] or 0) if kind == "decimal" else None)
    return Type(kind, text, size)
