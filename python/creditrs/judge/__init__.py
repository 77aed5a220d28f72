"""The one judge: outcomes and answers in, figures with their intervals out."""
