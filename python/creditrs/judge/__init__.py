"""The one judge: outcomes and answers in, metrics with intervals and paired tests out."""
