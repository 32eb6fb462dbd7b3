"""Adding topics to a user's DataFrame. It is a plain function of each row, so it works on streams too."""

import uuid
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from pyspark import Broadcast
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mtm.engine.spark.frames import find_column, require_columns
from mtm.errors import UserError
from mtm.model.files import parse_model
from mtm.model.fitted import Model
from mtm.runs.folder import MODEL
from mtm.runs.post_tables import score_texts
from mtm.runs.run import Run

_SCORES = "theta array<float>, topic int, status string"
_parsed: dict[str, Model] = {}  # a worker's last model, by its identity


class ShippedModel:
    """It holds the run's own files and broadcasts them, so a stream outlives the replacing of the folder."""

    def __init__(self, run: Run) -> None:
        self.files, self._identity, self._topics = run.without_posts(), run.identity, run.manifest["config"]["topics"]
        self._broadcasts: dict[str, Broadcast[dict[str, bytes]]] = {}

    def transform(self, frame: DataFrame, text: str, lang: str | None, outputs: Mapping[str, str]) -> DataFrame:
        """`outputs` names the columns `theta`, `topic`, `vector` and `status`; an empty name leaves one out."""
        require_columns(frame, [text, lang] if lang else [text])
        taken = [name.casefold() for name in (*frame.columns, *outputs.values())]
        for kind, name in outputs.items():
            if name and taken.count(name.casefold()) > 1:
                raise UserError(f"the DataFrame has a column {name} already: set {kind}Col to another name")
        texts, langs = find_column(frame, text), None if lang == "" else find_column(frame, lang or "lang")
        assert texts is not None
        broadcast = self._broadcast(frame)

        def score(batches: Iterator[tuple[pd.Series, pd.DataFrame]]) -> Iterator[pd.DataFrame]:
            return map(partial(_score, identity, broadcast), batches)

        # The language is wrapped, so that it may be of any type.
        identity, scores = self._identity, f"_mtm_{uuid.uuid4().hex}"
        wrapped = F.struct((F.lit(None).cast("string") if langs is None else langs).alias("lang"))
        scored = frame.withColumn(scores, F.pandas_udf(score, _SCORES)(texts.cast("string"), wrapped))  # type: ignore[call-overload]
        columns = {kind: F.col(scores)[kind] for kind in ("theta", "topic", "status")}
        even = F.array_repeat(F.lit(1 / self._topics).cast("float"), self._topics)
        columns["vector"] = array_to_vector(F.coalesce(columns["theta"], even))
        return scored.withColumns({name: columns[kind] for kind, name in outputs.items() if name}).drop(scores)

    def _broadcast(self, frame: DataFrame) -> Broadcast[dict[str, bytes]]:
        context, prefix = frame.sparkSession.sparkContext, f"{MODEL}/"
        if context.applicationId not in self._broadcasts:
            model = {name.removeprefix(prefix): data for name, data in self.files.items() if name.startswith(prefix)}
            self._broadcasts[context.applicationId] = context.broadcast(model)
        return self._broadcasts[context.applicationId]


def _score(identity: str, files: Broadcast[dict[str, bytes]], batch: tuple[pd.Series, pd.DataFrame]) -> pd.DataFrame:
    if identity not in _parsed:
        _parsed.clear()
        _parsed[identity] = parse_model(files.value.__getitem__)
    langs = [lang.tolist() if isinstance(lang, np.ndarray) else lang for lang in batch[1]["lang"]]
    scores = score_texts(_parsed[identity], batch[0].tolist(), langs)
    return scores.select(["theta", "top_topic", "status"]).rename_columns(["theta", "topic", "status"]).to_pandas()
