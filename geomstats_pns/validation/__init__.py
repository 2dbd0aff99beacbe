"""The input rules: what is accepted, and the errors for what is not."""

from geomstats_pns.validation.arrays import as_floats
from geomstats_pns.validation.frames import column_names, is_frame, is_lazy
from geomstats_pns.validation.labels import check_ids, is_reordered, read_labels
from geomstats_pns.validation.memory import check_memory
from geomstats_pns.validation.messages import OutlierWarning, abridged, held_warnings, warn
from geomstats_pns.validation.names import (
    check_columns,
    check_output_order,
    column_label,
    record_columns,
    words_of,
)
from geomstats_pns.validation.parameters import (
    as_generator,
    check_choice,
    check_integer,
    check_real,
    is_integer,
)
from geomstats_pns.validation.rows import as_rows, as_samples
from geomstats_pns.validation.values import (
    UNIT_TOLERANCE,
    are_unit,
    check_directions,
    check_finite,
    check_weights,
)

__all__ = [
    "UNIT_TOLERANCE",
    "OutlierWarning",
    "abridged",
    "are_unit",
    "as_floats",
    "as_generator",
    "as_rows",
    "as_samples",
    "check_choice",
    "check_columns",
    "check_directions",
    "check_finite",
    "check_ids",
    "check_integer",
    "check_memory",
    "check_output_order",
    "check_real",
    "check_weights",
    "column_label",
    "column_names",
    "held_warnings",
    "is_frame",
    "is_integer",
    "is_lazy",
    "is_reordered",
    "read_labels",
    "record_columns",
    "warn",
    "words_of",
]
