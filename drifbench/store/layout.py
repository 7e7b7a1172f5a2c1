"""How results lie on disk: `runs/*.json` says what each run asked for, `trials/*.parquet` has the rows."""

import pyarrow as pa

from drifbench.plan.rows import CURVES, FIGURES

FORMAT = 2
RUNS, TRIALS = "runs", "trials"
METADATA = b"drifbench"
STATUSES = ["ok", "failed", "timeout"]

_NOT_FLOATS = {"mistakes": pa.int64(), "deterministic": pa.bool_()}

SCHEMA = pa.schema(
    [
        ("scenario", pa.string()),
        ("adversary", pa.string()),
        ("learner", pa.string()),
        ("seed", pa.int64()),
        ("steps", pa.int64()),
        ("d", pa.int64()),
        ("gamma", pa.float64()),
        ("delta", pa.float64()),
        ("status", pa.string()),
        ("message", pa.string()),
        *((name, _NOT_FLOATS.get(name, pa.float64())) for name in FIGURES),
        *((name, pa.list_(pa.float32())) for name in CURVES),
        ("scenario_fingerprint", pa.string()),
        ("learner_fingerprint", pa.string()),
        ("run_id", pa.string()),
    ]
)
