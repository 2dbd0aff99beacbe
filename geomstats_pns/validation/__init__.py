"""The input rules: what is accepted, and the errors for what is not."""

from geomstats_pns.validation.holders import column_names, is_frame, is_lazy
from geomstats_pns.validation.labels import (
    check_columns,
    check_ids,
    check_output_order,
    column_label,
    is_reordered,
    read_labels,
    record_columns,
    words_of,
)
from geomstats_pns.validation.messages import OutlierWarning, abridged, held_warnings, quoted, warn
from geomstats_pns.validation.parameters import (
    as_generator,
    check_choice,
    check_integer,
    check_memory,
    check_real,
    is_integer,
)
from geomstats_pns.validation.rows import as_floats, as_points, as_rows, as_samples, check_row_count
from geomstats_pns.validation.values import (
    UNIT_TOLERANCE,
    are_unit,
    check_directions,
    check_finite,
    check_weights,
    read_direction,
)

__all__ = [
    "UNIT_TOLERANCE",
    "OutlierWarning",
    "abridged",
    "are_unit",
    "as_floats",
    "as_generator",
    "as_points",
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
    "check_row_count",
    "check_weights",
    "column_label",
    "column_names",
    "held_warnings",
    "is_frame",
    "is_integer",
    "is_lazy",
    "is_reordered",
    "quoted",
    "read_direction",
    "read_labels",
    "record_columns",
    "warn",
    "words_of",
]
