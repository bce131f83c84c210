"""What the sections of a spec have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

#: Safe in a file name, a column name and an expression.
BandName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_]{0,39}$")]
Label = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,39}$")]
Magnitude = Annotated[float, Field(gt=5, lt=40)]
Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[int, Field(ge=0, le=1_000_000_000)]
Scatter = Annotated[float, Field(ge=0, le=3)]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)
