"""Preparing new files by a study's spec, as scoring does, without the cost of fitting a model."""

from types import SimpleNamespace

from creditrs.models.scoring.source import Source


def as_scored(data, files, rating=None, **options):
    """Return the rows that a model of the dataset would read. It may read a current `rating`."""
    model = SimpleNamespace(
        spec_=data.spec, firm=data.firm, date=data.date, rating=rating,
        inputs_=data.inputs, day_first_=None, agency_input=None,
    )  # fmt: skip
    return Source.open(model, files, **options).table.frame
